#include "cli/report_selection.h"

#include "common/text.h"
#include "plots/figures/dimension_names.h"
#include "plots/figures/figure_list.h"
#include "plots/report/result_report.h"

const option_spec report_selection_options[] = {
    {"title", "TEXT", "The title of the page; with one --figure, also of that figure",
     .short_name = 0},
    {"where", "COLUMN=LIST",
     "Show only the results with one of these values in a column of the CSV files, which stay "
     "complete",
     .is_repeatable = true},
    {"figure", "LIST", "Draw only these figures, named as their files are", .is_repeatable = true},
    {"series", "COLUMN", "Draw a line for each value of this column, in place of each variant",
     .short_name = 0},
    {},
};

static bool apply_conditions(const option_set *options, selected_results *selection,
                             GError **error) {
    const char *const *conditions = get_option_texts(options, "where");
    for (; conditions && *conditions; conditions++) {
        if (!apply_row_condition(selection, *conditions, error)) {
            g_autofree char *printable = escape_unprintable(*conditions);
            g_prefix_error(error, "--where %s: ", printable);
            return false;
        }
    }
    return true;
}

static bool read_series(const option_set *options, const result_set *results, dimension_set *series,
                        GError **error) {
    const char *column = get_option_text(options, "series");
    if (!column)
        return true;
    *series = find_column_dimension(column);
    const dimension_set varying = get_varying_dimensions(results->measured_rows);
    g_autofree char *columns = format_dimension_columns(varying, nullptr);
    return (*series & varying) != 0 ||
           set_option_error(options, "series", error,
                            "expected a swept column that has several values: %s",
                            *columns ? columns : "there is none");
}

static bool keep_named_figures(const option_set *options, report_document *report, GError **error) {
    g_auto(GStrv) names = nullptr;
    if (!get_option_string_list(options, "figure", figure_names, &names, error))
        return false;
    if (!names)
        return true;
    g_autoptr(GPtrArray) available = g_ptr_array_new();
    for (guint i = 0; i < report->charts->len; i++)
        g_ptr_array_add(available, ((chart *)report->charts->pdata[i])->name);
    g_autofree char *list = join_as_list(available, available->len);
    for (char **name = names; *name; name++)
        if (!find_chart(report->charts, *name))
            return set_option_error(options, "figure", error,
                                    "the results have no data for %s; they have for: %s", *name,
                                    *list ? list : "no figure");
    for (guint i = report->charts->len; i-- > 0;) {
        const chart *figure = report->charts->pdata[i];
        if (g_strv_contains((const char *const *)names, figure->name))
            continue;
        if (figure == report->decision_chart)
            report->decision_chart = nullptr;
        g_ptr_array_remove_index(report->charts, i);
    }
    return true;
}

static void set_titles(const option_set *options, report_document *report) {
    if (has_option(options, "where")) {
        g_autofree char *conditions = g_strjoinv("; ", (char **)get_option_texts(options, "where"));
        g_autofree char *subtitle = g_strjoin(" · ", conditions, report->subtitle, nullptr);
        g_free(report->subtitle);
        report->subtitle = sanitize_line(subtitle);
    }
    if (!has_option(options, "title"))
        return;
    g_free(report->title);
    report->title = sanitize_line(get_option_text(options, "title"));
    if (has_option(options, "figure") && report->charts->len == 1) {
        chart *figure = report->charts->pdata[0];
        g_free(figure->title);
        figure->title = g_strdup(report->title);
    }
}

bool build_selected_report(const result_set *results, const option_set *options,
                           selected_results *selection, report_document *report, GError **error) {
    *selection = select_all_rows(results);
    dimension_set series = 0;
    if (options && !(apply_conditions(options, selection, error) &&
                     read_series(options, selection, &series, error)))
        return false;
    *report = build_result_report(results, selection, series);
    if (!options)
        return true;
    if (!keep_named_figures(options, report, error))
        return false;
    set_titles(options, report);
    return true;
}
