#include "plots/render/csv.h"

#include <math.h>
#include <string.h>

#include "common/format.h"

void append_csv_text(GString *csv, const char *text) {
    g_autoptr(GString) field = g_string_new(text);
    const char first = text[strspn(text, " \t\r\n")];
    if (first && strchr("=+-@", first))
        g_string_prepend_c(field, '\'');
    const char *quote = strpbrk(text, "\",;\t\r\n") ? "\"" : "";
    g_string_replace(field, "\"", "\"\"", 0);
    g_string_append_printf(csv, "%s%s%s", quote, field->str, quote);
}

void append_csv_number(GString *csv, double value) {
    if (!isnan(value))
        g_string_append(csv, format_exact(value).text);
}

static void append_text_field(GString *csv, const char *text) {
    append_csv_text(g_string_append_c(csv, ','), text);
}

static void append_number_field(GString *csv, double value) {
    append_csv_number(g_string_append_c(csv, ','), value);
}

static void append_coordinate(GString *csv, const GPtrArray *categories, double value) {
    if (categories->len)
        append_text_field(csv, categories->pdata[lround(value)]);
    else
        append_number_field(csv, value);
}

static void append_header(GString *csv, const chart *figure) {
    static const char *const last_headings[] = {
        [CHART_LINES] = ",low,high,line", [CHART_BARS] = ",low,high", [CHART_HEAT_MAP] = ",value"};
    g_string_append(csv, CHART_CSV_PREFIX);
    append_text_field(csv, figure->x_axis.label);
    if (figure->kind != CHART_BARS)
        append_text_field(csv, figure->y_axis.label);
    g_string_append_printf(csv, "%s,label,mark\n", last_headings[figure->kind]);
}

static void append_point(GString *csv, const chart *figure, const chart_point *point) {
    append_csv_text(csv, figure->panel_titles->pdata[point->panel_index]);
    if (figure->kind == CHART_BARS)
        append_coordinate(csv, figure->y_categories, point->y);
    else
        append_text_field(csv, figure->kind == CHART_LINES ? get_series_name(figure, point)
                                                           : point->series);
    append_coordinate(csv, figure->x_categories, point->x);
    if (figure->kind != CHART_BARS)
        append_coordinate(csv, figure->y_categories, point->y);
    if (figure->kind != CHART_HEAT_MAP) {
        append_number_field(csv, point->low);
        append_number_field(csv, point->high);
    }
    if (figure->kind != CHART_BARS)
        append_number_field(csv, point->line_y);
    append_text_field(csv, point->label);
    const char *other_mark = point->is_upper_bound ? "upper bound" : point->is_best ? "best k" : "";
    append_text_field(csv, point->has_failed ? "failed" : other_mark);
    g_string_append_c(csv, '\n');
}

GString *format_chart_csv(const chart *figure) {
    GString *csv = g_string_new("");
    append_header(csv, figure);
    for (guint i = 0; i < figure->points->len; i++)
        if (!get_chart_point(figure, i)->is_clipped)
            append_point(csv, figure, get_chart_point(figure, i));
    return csv;
}
