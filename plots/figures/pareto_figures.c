/* The Pareto fronts of lookup time against memory, and against the FPR. */
#include <math.h>

#include "plots/figures/figure_functions.h"
#include "plots/figures/pareto_plot.h"
#include "plots/figures/timing_plot.h"

static bool has_explicit_size(const result_row *row) {
    return !has_target_fpr(row);
}

static GArray *list_pareto_entries(const figure_context *context, guint panel_index,
                                   const GPtrArray *rows) {
    GArray *entries = g_array_new(false, false, sizeof(pareto_entry));
    const bool has_several_ks = get_varying_dimensions(rows) & DIMENSION_BIT(K);
    for (guint i = 0; i < rows->len; i++) {
        const result_row *row = get_row(rows, i);
        const double target_fpr = row->record->request.fpr;
        const real_fpr fpr = get_real_rate(context->deviating_rows, row);
        pareto_entry entry = {
            make_timing_point(context, panel_index, row,
                              target_fpr > 0 ? get_row_bits_per_key(row) : fpr.value),
            target_fpr > 0 ? fpr : (real_fpr){.value = NAN},
            has_several_ks ? row->record->shape.k : 0};
        if (target_fpr == 0 && fpr.is_upper_bound)
            entry.fpr = fpr; /* the position alone would pass for a measurement */
        entry.point.has_failed =
            target_fpr > 0 && misses_target(context->deviating_rows, row, target_fpr);
        if (entry.point.x > 0)
            g_array_append_val(entries, entry);
    }
    return entries;
}

static void plot_pareto_front(const figure_context *context, chart *figure,
                              row_predicate *predicate) {
    const dimension_set bits_or_fpr = DIMENSION_BIT(BITS_OR_FPR);
    g_autoptr(GPtrArray) rows =
        select_competing_lookups(context, predicate, bits_or_fpr | DIMENSION_BIT(VARIANT));
    for (guint i = rows->len; i-- > 0;)
        if (!has_target_fpr(get_row(rows, i)) &&
            !(get_real_rate(context->deviating_rows, get_row(rows, i)).value > 0))
            g_ptr_array_remove_index(rows, i);
    /* Labels need space, so many variants get two panels at most. */
    const bool is_crowded = count_row_groups(rows, DIMENSION_BIT(VARIANT) | DIMENSION_BIT(K)) > 9;
    const guint max_target_count = is_crowded ? 2 : 3;
    prefer_common_targets(rows, max_target_count);
    if (rows->len == 0)
        return;
    const bool has_several_runs = count_row_groups(rows, DIMENSION_BIT(RUN)) > 1;
    downsample_rows(rows, bits_or_fpr, has_several_runs ? 1 : max_target_count);
    const bool has_several_panels = has_several_runs || count_row_groups(rows, bits_or_fpr) > 1;
    if (is_crowded && has_several_panels)
        fix_dimensions(rows, DIMENSION_BIT(SIZE));
    downsample_rows(rows, DIMENSION_BIT(SIZE), has_several_panels || is_crowded ? 2 : 3);
    init_pareto_chart(figure);
    if (get_row(rows, 0)->record->request.filter_count > 1)
        figure->y_axis.label = QUERY_TIME_AXIS_LABEL;
    add_chart_note(figure, TIMING_NOTE);
    const bool has_target = has_target_fpr(get_row(rows, 0));
    if (has_target)
        add_chart_note(figure, PARETO_LABEL_NOTE);
    g_autoptr(GPtrArray) panels =
        add_panels(context, figure, rows, DIMENSION_BIT(VARIANT) | DIMENSION_BIT(K));
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GArray) entries = list_pareto_entries(context, p, panels->pdata[p]);
        add_pareto_panel(figure, entries, get_first_row(panels, p)->record->request.fpr);
    }
    note_nominal_fprs(context, figure, panels);
}

void plot_pareto_at_equal_fpr(const figure_context *context, chart *figure) {
    figure->x_axis = (chart_axis){"Memory (bits per key)", .is_per_panel = true};
    plot_pareto_front(context, figure, has_target_fpr);
}

void plot_pareto_at_equal_memory(const figure_context *context, chart *figure) {
    figure->x_axis = (chart_axis){"False-positive rate (FPR)", TICKS_PERCENT, .is_log = true,
                                  .is_per_panel = true};
    plot_pareto_front(context, figure, has_explicit_size);
}
