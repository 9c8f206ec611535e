#include "plots/figures/fpr_plot.h"

chart_point make_fpr_point(const figure_context *context, guint panel_index, const result_row *row,
                           double x) {
    const fpr_test_result *result = &row->fpr_test;
    chart_point point = make_variant_point(context, panel_index, row, x, result->fpr.high);
    point.is_upper_bound = result->is_upper_bound;
    point.is_secondary |= is_compat_row(row);
    point.has_failed = is_failed_row(row);
    if (!point.is_upper_bound) {
        point.y = result->fpr.value;
        point.low = result->fpr.low;
        point.high = result->fpr.high;
    }
    if (has_exact_model(row->record))
        point.line_y = result->expected_fpr;
    else if (!point.is_upper_bound)
        point.line_y = point.y;
    return point;
}

void add_annotation_legend(chart *figure) {
    bool has_best = false;
    bool has_upper_bound = false;
    bool has_failure = false;
    for (guint i = 0; i < figure->points->len; i++) {
        has_best |= get_chart_point(figure, i)->is_best;
        has_upper_bound |= get_chart_point(figure, i)->is_upper_bound;
        has_failure |= get_chart_point(figure, i)->has_failed;
    }
    if (has_best)
        add_legend_entry(figure, "best k tried",
                         figure->kind == CHART_HEAT_MAP
                             ? (series_style){COLOR_BEST_CELL, MARKER_BOX, 0}
                             : (series_style){COLOR_TEXT, MARKER_CIRCLE, 0});
    if (has_upper_bound) {
        add_legend_entry(figure, "upper bound", (series_style){COLOR_TEXT, MARKER_ARROW, 0});
        add_chart_note(figure, "An upper bound (95%%) stands where no false positive was seen.");
    }
    if (has_failure)
        add_legend_entry(figure, "failed verdict", (series_style){COLOR_ERROR, MARKER_BOX, 0});
}
