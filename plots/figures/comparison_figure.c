#include "plots/figures/comparison_figure.h"

#include <math.h>

#include "plots/figures/panels.h"

/* Returns a chart list with `figure`, to which it adds a marker for each matched_timing. */
static GPtrArray *plot_matches(chart *figure, const result_set *results, const GPtrArray *rows) {
    g_auto(figure_context) context = create_figure_context(results);
    g_ptr_array_add(context.charts, figure);
    figure->x_axis = (chart_axis){"Filter size", TICKS_BYTES, .is_log = true};
    add_reference_line(figure, (reference_line){.value = 1});
    add_chart_note(
        figure, "Above 1× is slower. Markers of one size are spread a little, to tell them apart.");
    const guint variant_count = count_row_groups(rows, DIMENSION_BIT(VARIANT));
    const double x_spread = get_varying_dimensions(rows) & DIMENSION_BIT(SIZE) ? 2 : 1.2;
    g_autoptr(GPtrArray) panels = add_panels(&context, figure, rows,
                                             ALL_DIMENSIONS & ~DIMENSION_BIT(OP) &
                                                 ~DIMENSION_BIT(CALL) & ~WORKLOAD_DIMENSIONS);
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) variants = group_rows(panels->pdata[p], DIMENSION_BIT(VARIANT));
        for (guint i = 0; i < variants->len; i++) {
            const GPtrArray *series = variants->pdata[i];
            const double x_factor = pow(x_spread, (i + 0.5) / variant_count - 0.5);
            for (guint j = 0; j < series->len; j++) {
                const result_row *row = get_row(series, j);
                const interval_estimate *ratio = &get_row_match(row)->ratio;
                chart_point point = make_variant_point(
                    &context, p, row, x_factor * get_row_total_bytes(row), ratio->value);
                point.low = ratio->low;
                point.high = ratio->high;
                add_chart_point(figure, point);
            }
        }
    }
    add_variant_legend(&context, figure, panels, 0);
    return g_ptr_array_ref(context.charts);
}

GPtrArray *build_comparison_figures(const comparison *compared) {
    if (compared->matches->len == 0)
        return create_chart_list();
    chart *figure = create_chart(CHART_LINES, "time-ratio", "Time after, over time before");
    figure->y_axis = (chart_axis){"Time after / time before", TICKS_FACTOR, .is_log = true};
    g_string_printf(figure->subtitle, "Before: %s  ·  After: %s", compared->before_name,
                    compared->after_name);
    add_chart_note(
        figure,
        "The intervals allow for drift between runs, and hold for all timings at once at 95%%.");
    return plot_matches(figure, compared->after, compared->matches);
}

GPtrArray *build_variant_ratio_figures(const result_set *results, const GPtrArray *matches) {
    chart *figure = create_chart(CHART_LINES, "time-ratio", "Time over that of the baseline");
    figure->y_axis = (chart_axis){"Time / time of the baseline", TICKS_FACTOR, .is_log = true};
    g_string_printf(figure->subtitle, "Baseline: %s",
                    get_variant_name(get_row_match(get_row(matches, 0))->before));
    add_chart_note(figure, "Paired ratios with 95%% confidence intervals.");
    return plot_matches(figure, results, matches);
}
