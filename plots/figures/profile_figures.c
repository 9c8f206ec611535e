/* Where the time of a lookup goes: its tail, and its hashing. */
#include "harness/results/timing_metrics.h"
#include "plots/figures/figure_functions.h"
#include "plots/figures/timing_plot.h"

typedef void bar_function(chart *figure, chart_point bar, const result_row *row);

/* Plots the smallest and the largest size. `add_bar` gets a bar that lacks its length and label. */
static void plot_profile(const figure_context *context, chart *figure, row_predicate *has_profile,
                         bar_function *add_bar) {
    g_autoptr(GPtrArray) rows = filter_rows(context->results->timing_rows, has_profile);
    if (rows->len == 0)
        return;
    keep_largest_section(rows, DIMENSION_BIT(SIZE) | DIMENSION_BIT(CALL));
    fix_dimensions(rows, CONDITION_DIMENSIONS | DIMENSION_BIT(K) | DIMENSION_BIT(BITS_OR_FPR) |
                             DIMENSION_BIT(CALL));
    downsample_rows(rows, DIMENSION_BIT(SIZE), 2);
    figure->ranks_bars = true;
    g_autoptr(GPtrArray) panels = add_panels(context, figure, rows, DIMENSION_BIT(VARIANT));
    for (guint p = 0; p < panels->len; p++) {
        for (guint i = 0; i < ((const GPtrArray *)panels->pdata[p])->len; i++) {
            const result_row *row = get_row(panels->pdata[p], i);
            const guint category = intern_category(figure->y_categories, get_variant_name(row));
            add_bar(figure, make_variant_point(context, p, row, 0, category), row);
        }
    }
    add_skipped_bars(context, figure, panels, DIMENSION_BIT(VARIANT));
}

static void add_percentile_bars(chart *figure, chart_point bar, const result_row *row) {
    bar.x = get_row_metric(row, METRIC_NS_P50);
    add_chart_point(figure, bar);
    const double p99 = get_row_metric(row, METRIC_NS_P99);
    g_autofree char *label = g_strdup_printf("%.0f / %.0f", bar.x, p99);
    bar.x = p99;
    bar.label = label;
    /* A series without a marker is drawn first, and so lies behind the median. */
    bar.style = (series_style){.color = blend_colors(bar.style.color, COLOR_WHITE, 0.6)};
    add_chart_point(figure, bar);
}

void plot_tail_latency(const figure_context *context, chart *figure) {
    figure->x_axis =
        (chart_axis){"Time of one lookup (ns)", .starts_at_zero = true, .is_per_panel = true};
    add_chart_note(figure, "Dark: the median (p50). Light: the 99th percentile (p99). Each lookup "
                           "is timed alone, less the timer's own cost.");
    plot_profile(context, figure, has_tail_latency, add_percentile_bars);
}

static void add_hash_share_bar(chart *figure, chart_point bar, const result_row *row) {
    const interval_estimate share = estimate_hash_share(row);
    bar.x = 100 * share.value;
    bar.low = 100 * share.low;
    bar.high = 100 * share.high;
    g_autofree char *label = g_strdup_printf("%.0f%% of %s", bar.x, format_ns(row->ns.value).text);
    bar.label = label;
    add_chart_point(figure, bar);
}

void plot_hash_share(const figure_context *context, chart *figure) {
    figure->x_axis = (chart_axis){"Share of the lookup time (%)", .starts_at_zero = true};
    add_chart_note(
        figure,
        "The time that a lookup saves if its key is already hashed, from a paired ratio "
        "with its 95%% confidence interval. Hashing that overlaps a cache miss saves none.");
    plot_profile(context, figure, has_hash_share, add_hash_share_bar);
}
