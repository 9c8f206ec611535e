/* The time against each axis of the workload, and the FPR under skewed queries. */
#include <math.h>
#include <string.h>

#include "common/format.h"
#include "plots/figures/figure_functions.h"
#include "plots/figures/timing_plot.h"

/* Returns the timings that vary in `x_dimension`, of any call mode. They may differ in
 * `panel_dimensions`, and in the operation and size. */
static GPtrArray *select_workload_timings(const GPtrArray *timings, dimension_set x_dimension,
                                          dimension_set panel_dimensions) {
    g_autoptr(GPtrArray) rows = select_series_rows(timings, x_dimension);
    keep_largest_section(rows, x_dimension);
    fix_dimensions(rows, (CONDITION_DIMENSIONS | DIMENSION_BIT(K) | DIMENSION_BIT(BITS_OR_FPR)) &
                             ~x_dimension & ~panel_dimensions);
    downsample_rows(rows, DIMENSION_BIT(SIZE), 2);
    return select_series_rows(rows, x_dimension);
}

static const char *get_distribution_name(const result_row *row) {
    return row->record->request.query_distribution;
}

/* The Zipf exponent, which is 0 for uniform queries. */
static double get_skew(const result_row *row) {
    const char *colon = strchr(get_distribution_name(row), ':');
    return colon ? g_ascii_strtod(colon + 1, nullptr) : 0;
}

/* Categories are numbered by first appearance, which a series that lacks one would disorder. */
static void plot_categories(const figure_context *context, chart *figure, timing_lines lines,
                            GPtrArray *rows, row_value_function *get_order) {
    sort_rows(rows, get_order);
    for (guint i = 0; i < rows->len; i++)
        intern_category(figure->x_categories, lines.get_category(get_row(rows, i)).text);
    if (rows->len)
        g_ptr_array_unref(plot_timing_lines(context, figure, &lines, rows));
}

static formatted_text format_distribution(const result_row *row) {
    return format_category(get_distribution_name(row));
}

void plot_time_by_distribution(const figure_context *context, chart *figure) {
    const timing_lines lines = {DIMENSION_BIT(QUERY_DISTRIBUTION),
                                .get_category = format_distribution};
    g_autoptr(GPtrArray) lookups = filter_rows(context->results->timing_rows, is_lookup_row);
    g_autoptr(GPtrArray) rows = select_workload_timings(lookups, lines.x_dimension, 0);
    figure->x_axis.label = "Query distribution";
    plot_categories(context, figure, lines, rows, get_skew);
}

static double get_batch_size(const result_row *row) {
    return row->record->request.batch_size ? (double)row->record->request.batch_size : INFINITY;
}

static formatted_text format_batch_size(const result_row *row) {
    const uint64_t batch_size = row->record->request.batch_size;
    return batch_size ? format_count(batch_size) : format_category("default");
}

void plot_time_by_batch_size(const figure_context *context, chart *figure) {
    const timing_lines lines = {DIMENSION_BIT(BATCH_SIZE), .get_category = format_batch_size};
    g_autoptr(GPtrArray) rows =
        select_workload_timings(context->results->timing_rows, lines.x_dimension, 0);
    figure->x_axis.label = "Batch size (keys)";
    plot_categories(context, figure, lines, rows, get_batch_size);
}

static double get_filter_count(const result_row *row) {
    return row->record->request.filter_count;
}

void plot_time_by_filter_count(const figure_context *context, chart *figure) {
    const timing_lines lines = {DIMENSION_BIT(FILTER_COUNT), .get_x = get_filter_count};
    g_autoptr(GPtrArray) rows = select_workload_timings(
        context->results->timing_rows, lines.x_dimension, DIMENSION_BIT(FILTERS_PER_QUERY));
    if (rows->len == 0)
        return;
    figure->x_axis = (chart_axis){"Number of filters", TICKS_INTEGER, .is_log = true};
    g_ptr_array_unref(plot_timing_lines(context, figure, &lines, rows));
    figure->y_axis.label = QUERY_TIME_AXIS_LABEL;
    add_chart_note(figure, "A query hashes its key once, for all the filters that it probes.");
}

static void add_weighted_fpr_bars(const figure_context *context, chart *figure, guint panel_index,
                                  const result_row *row) {
    const fpr_test_result *distinct = &row->fpr_test;
    g_autofree char *keys_category = g_strconcat(get_variant_name(row), " · keys", nullptr);
    g_autofree char *keys_label = g_strconcat(
        distinct->is_upper_bound ? "< " : "",
        format_percent(distinct->is_upper_bound ? distinct->fpr.high : distinct->fpr.value).text,
        nullptr);
    chart_point bar =
        make_chart_point(panel_index, get_variant_style(context, row), 100 * distinct->fpr.value,
                         intern_category(figure->y_categories, keys_category));
    bar.style.color = blend_colors(bar.style.color, COLOR_WHITE, 0.6);
    bar.label = keys_label;
    add_chart_point(figure, bar);

    const double mean = get_row_metric(row, "fpr_weighted");
    const double max = get_row_metric(row, "fpr_weighted_max");
    g_autofree char *category = g_strconcat(get_variant_name(row), " · queries", nullptr);
    g_autofree char *label =
        g_strdup_printf("%s, up to %s", format_percent(mean).text, format_percent(max).text);
    bar = make_chart_point(panel_index, get_variant_style(context, row), 100 * mean,
                           intern_category(figure->y_categories, category));
    bar.low = 100 * get_row_metric(row, "fpr_weighted_min");
    bar.high = 100 * max;
    bar.label = label;
    add_chart_point(figure, bar);
}

void plot_weighted_fpr(const figure_context *context, chart *figure) {
    g_autoptr(GPtrArray) rows = filter_rows(context->results->fpr_rows, has_weighted_fpr);
    if (rows->len == 0)
        return;
    keep_largest_section(rows, DIMENSION_BIT(QUERY_DISTRIBUTION) | DIMENSION_BIT(VARIANT));
    fix_dimensions(rows, DIMENSION_BIT(SIZE) | DIMENSION_BIT(BITS_OR_FPR) | DIMENSION_BIT(K) |
                             DIMENSION_BIT(LOAD) | DIMENSION_BIT(HASH));
    figure->x_axis = (chart_axis){"False-positive rate (FPR, %)", .starts_at_zero = true};
    add_chart_note(figure, "Keys: the share of distinct negative keys that pass. Queries: the "
                           "share of negative queries, as the mean and the range over filter "
                           "seeds. A frequent key that passes does so every time.");
    g_autoptr(GPtrArray) panels = add_panels(context, figure, rows, DIMENSION_BIT(VARIANT));
    for (guint p = 0; p < panels->len; p++)
        for (guint i = 0; i < ((const GPtrArray *)panels->pdata[p])->len; i++)
            add_weighted_fpr_bars(context, figure, p, get_row(panels->pdata[p], i));
}
