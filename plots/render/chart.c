#include "plots/render/chart.h"

#include <math.h>

chart *create_chart(chart_kind kind, const char *name, const char *title) {
    chart *figure = g_new(chart, 1);
    *figure = (chart){
        .kind = kind,
        .name = g_strdup(name),
        .title = g_strdup(title),
        .subtitle = g_string_new(""),
        .note = g_string_new(""),
        .x_axis = {.label = ""},
        .y_axis = {.label = ""},
        .x_categories = g_ptr_array_new_with_free_func(g_free),
        .y_categories = g_ptr_array_new_with_free_func(g_free),
        .panel_titles = g_ptr_array_new_with_free_func(g_free),
        .points = g_array_new(false, false, sizeof(chart_point)),
        .legend = g_array_new(false, false, sizeof(legend_entry)),
        .reference_lines = g_array_new(false, false, sizeof(reference_line)),
        .strings = g_string_chunk_new(1024),
    };
    return figure;
}

void free_chart(chart *figure) {
    g_free(figure->name);
    g_free(figure->title);
    g_string_free(figure->subtitle, true);
    g_string_free(figure->note, true);
    g_ptr_array_unref(figure->x_categories);
    g_ptr_array_unref(figure->y_categories);
    g_ptr_array_unref(figure->panel_titles);
    g_array_unref(figure->points);
    g_array_unref(figure->legend);
    g_array_unref(figure->reference_lines);
    g_string_chunk_free(figure->strings);
    g_free(figure);
}

GPtrArray *create_chart_list(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)free_chart);
}

chart *find_chart(const GPtrArray *charts, const char *name) {
    for (guint i = 0; i < charts->len; i++)
        if (g_str_equal(((const chart *)charts->pdata[i])->name, name))
            return charts->pdata[i];
    return nullptr;
}

static const char *intern_label(chart *figure, const char *label) {
    return g_string_chunk_insert_const(figure->strings, label ? label : "");
}

chart_point make_chart_point(guint panel_index, series_style style, double x, double y) {
    return (chart_point){panel_index, style, x, y, .low = NAN, .high = NAN, .line_y = NAN};
}

void add_chart_point(chart *figure, chart_point point) {
    point.label = intern_label(figure, point.label);
    point.series = intern_label(figure, point.series);
    g_array_append_val(figure->points, point);
}

void add_reference_line(chart *figure, reference_line line) {
    line.label = intern_label(figure, line.label);
    g_array_append_val(figure->reference_lines, line);
}

const legend_entry *find_legend_entry(const chart *figure, const char *label) {
    for (guint i = 0; i < figure->legend->len; i++)
        if (g_str_equal(get_legend_entry(figure, i)->label, label))
            return get_legend_entry(figure, i);
    return nullptr;
}

const char *get_series_name(const chart *figure, const chart_point *point) {
    for (guint i = 0; i < figure->legend->len && !*point->series; i++) {
        const legend_entry *entry = get_legend_entry(figure, i);
        if (entry->style.color == point->style.color && entry->style.marker == point->style.marker)
            return entry->label;
    }
    return point->series;
}

void add_legend_entry(chart *figure, const char *label, series_style style) {
    const legend_entry entry = {intern_label(figure, label), style};
    if (!find_legend_entry(figure, entry.label))
        g_array_append_val(figure->legend, entry);
}

void add_chart_note(chart *figure, const char *format, ...) {
    if (figure->note->len)
        g_string_append_c(figure->note, ' ');
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(figure->note, format, arguments);
    va_end(arguments);
}

guint intern_category(GPtrArray *categories, const char *name) {
    guint index = categories->len;
    if (!g_ptr_array_find_with_equal_func(categories, name, g_str_equal, &index))
        g_ptr_array_add(categories, g_strdup(name));
    return index;
}

uint32_t blend_colors(uint32_t from, uint32_t to, double fraction) {
    uint32_t color = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        const double start = from >> shift & 0xff;
        const double end = to >> shift & 0xff;
        color |= (uint32_t)lround(start + (end - start) * fraction) << shift;
    }
    return color;
}
