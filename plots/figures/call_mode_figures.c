/* The time of each call mode against the filter size. */
#include <math.h>

#include "harness/results/timing_metrics.h"
#include "plots/figures/figure_functions.h"
#include "plots/figures/timing_plot.h"

static void add_cache_sizes(chart *figure, const GPtrArray *rows) {
    static const char *const names[] = {"L1", "L2", "L3"};
    const machine_record *machine = &get_row(rows, 0)->shard->run.machine;
    const uint64_t cache_bytes[] = {machine->l1_bytes, machine->l2_bytes, machine->l3_bytes};
    for (guint i = 0; i < rows->len; i++) {
        const machine_record *other = &get_row(rows, i)->shard->run.machine;
        if (other->l1_bytes != cache_bytes[0] || other->l2_bytes != cache_bytes[1] ||
            other->l3_bytes != cache_bytes[2]) {
            add_chart_note(figure, "The caches are not marked, since the machines differ in them.");
            return;
        }
    }
    const double min_bytes = get_row_total_bytes(find_min_row(rows, get_row_total_bytes));
    const double max_bytes = get_row_total_bytes(find_max_row(rows, get_row_total_bytes));
    for (size_t i = 0; i < G_N_ELEMENTS(cache_bytes); i++) {
        const reference_line line = {
            .is_vertical = true, .value = (double)cache_bytes[i], .label = names[i]};
        if (line.value >= min_bytes / 4 && line.value <= 4 * max_bytes)
            add_reference_line(figure, line);
    }
}

/* Considers the baselines with the row's thread count and within a factor of 2 of its size. */
static const baseline_record *find_nearest_baseline(const result_row *row) {
    const baseline_record *nearest = nullptr;
    double min_distance = log(2);
    for (guint i = 0; i < row->shard->baselines->len; i++) {
        const baseline_record *baseline = row->shard->baselines->pdata[i];
        const double distance = fabs(log((double)baseline->size_bytes / get_row_total_bytes(row)));
        if (baseline->thread_count == row->record->request.threads && distance < min_distance) {
            nearest = baseline;
            min_distance = distance;
        }
    }
    return nearest;
}

/* Plots the memory baseline at each size of the panel's first series, from that series' run. */
static void add_memory_baseline(chart *figure, guint panel_index, const GPtrArray *rows) {
    const series_style style = {COLOR_GRAY, 0, DASH_SOLID};
    g_autoptr(GPtrArray) series = group_rows(rows, DIMENSION_BIT(RUN) | DIMENSION_BIT(VARIANT));
    const GPtrArray *first_series = series->pdata[0];
    for (guint i = 0; i < first_series->len; i++) {
        const baseline_record *baseline = find_nearest_baseline(get_row(first_series, i));
        const bool is_latency = get_row(rows, 0)->series->call == CALL_LATENCY;
        const GArray *samples =
            !baseline    ? nullptr
            : is_latency ? get_metric_samples(baseline->metrics, METRIC_DEPENDENT_LOAD_NS)
                         : baseline->ns_per_line;
        if (!samples)
            continue;
        chart_point point = make_chart_point(panel_index, style, (double)baseline->size_bytes, NAN);
        point.line_y = estimate_array_median(samples).value;
        add_chart_point(figure, point);
        add_legend_entry(figure, is_latency ? "one dependent load" : "hardware floor", style);
    }
}

/* Whether the sizes of some variant span a factor of 2. */
static bool has_size_range(const GPtrArray *rows) {
    g_autoptr(GPtrArray) variants = group_rows(rows, DIMENSION_BIT(VARIANT));
    for (guint i = 0; i < variants->len; i++)
        if (get_row_total_bytes(find_max_row(variants->pdata[i], get_row_total_bytes)) >=
            2 * get_row_total_bytes(find_min_row(variants->pdata[i], get_row_total_bytes)))
            return true;
    return false;
}

static bool has_explicit_size(const result_row *row) {
    return row->record->request.fpr == 0;
}

/* The filter size varies with n, or else with the memory given to one n. Timings at several target
 * FPRs have the figure time-by-fpr. */
void plot_time_by_size(const figure_context *context, chart *figure) {
    timing_lines lines = {DIMENSION_BIT(SIZE), .get_x = get_row_total_bytes};
    g_autoptr(GPtrArray) rows = select_timings(context, lines.x_dimension);
    if (!has_size_range(rows)) {
        lines.x_dimension = DIMENSION_BIT(BITS_OR_FPR);
        g_ptr_array_unref(rows);
        g_autoptr(GPtrArray) candidates = select_timings(context, lines.x_dimension);
        rows = filter_rows(candidates, has_explicit_size);
        fix_dimensions(rows, DIMENSION_BIT(SIZE));
        if (!has_size_range(rows))
            return;
    }
    figure->x_axis = (chart_axis){
        get_row(rows, 0)->record->request.filter_count > 1 ? "Size of all filters" : "Filter size",
        TICKS_BYTES, .is_log = true};
    g_autoptr(GPtrArray) panels = plot_timing_lines(context, figure, &lines, rows);
    add_cache_sizes(figure, rows);
    const guint entry_count = figure->legend->len;
    const bool has_baseline =
        context->options.call == CALL_BATCH || context->options.call == CALL_LATENCY;
    for (guint p = 0; p < panels->len && has_baseline; p++)
        add_memory_baseline(figure, p, panels->pdata[p]);
    if (figure->legend->len > entry_count)
        add_chart_note(
            figure,
            context->options.call == CALL_LATENCY
                ? "The gray line is a pointer chase through as much memory%s, without the barrier."
                : "The floor is the time to read one random cache line%s, with many reads under "
                  "way.",
            get_varying_dimensions(rows) & DIMENSION_BIT(RUN) ? " in the first run" : "");
}
