/* The batch time against the hit rate, target FPR, k, hash, ISA and thread count. */
#include <math.h>

#include "plots/figures/figure_functions.h"
#include "plots/figures/timing_plot.h"

static void plot_batch_time(const figure_context *context, chart *figure, timing_lines lines) {
    g_autoptr(GPtrArray) rows = select_timings(context, lines.x_dimension);
    downsample_rows(rows, DIMENSION_BIT(SIZE), 2);
    if (lines.get_rank)
        sort_rows(rows, lines.get_rank);
    if (rows->len)
        g_ptr_array_unref(plot_timing_lines(context, figure, &lines, rows));
}

static double get_hit_percent(const result_row *row) {
    return 100 * row->series->hit_rate;
}

void plot_time_by_hit_rate(const figure_context *context, chart *figure) {
    figure->x_axis.label = "Hit rate: lookups of inserted keys (%)";
    plot_batch_time(context, figure,
                    (timing_lines){DIMENSION_BIT(HIT_RATE), .get_x = get_hit_percent});
}

static double get_target_fpr(const result_row *row) {
    return row->record->request.fpr;
}

void plot_time_by_fpr(const figure_context *context, chart *figure) {
    const timing_lines lines = {DIMENSION_BIT(BITS_OR_FPR), .get_x = get_target_fpr};
    g_autoptr(GPtrArray) candidates = select_timings(context, lines.x_dimension);
    g_autoptr(GPtrArray) rows = filter_rows(candidates, has_target_fpr);
    downsample_rows(rows, DIMENSION_BIT(SIZE), 2);
    figure->x_axis = (chart_axis){"Target FPR", TICKS_PERCENT, .is_log = true};
    if (count_row_groups(rows, lines.x_dimension) > 2)
        g_ptr_array_unref(plot_timing_lines(context, figure, &lines, rows));
}

void plot_time_by_k(const figure_context *context, chart *figure) {
    figure->x_axis = (chart_axis){"Hash functions (k)", .format = TICKS_INTEGER};
    plot_batch_time(context, figure, (timing_lines){DIMENSION_BIT(K), .get_x = get_probe_count});
}

static formatted_text format_hash(const result_row *row) {
    return format_category(row->record->request.hash);
}

void plot_time_by_hash(const figure_context *context, chart *figure) {
    figure->x_axis.label = "Hash function";
    plot_batch_time(context, figure,
                    (timing_lines){DIMENSION_BIT(HASH), .get_category = format_hash});
}

static formatted_text format_isa(const result_row *row) {
    return format_category(row->dimensions[DIMENSION_ISA].text);
}

/* Ascends to the machine's best ISA. A sweep of every ISA lists them in the opposite order. */
static double get_isa_rank(const result_row *row) {
    const bool is_best =
        g_str_equal(row->dimensions[DIMENSION_ISA].text, row->shard->run.machine.best_isa);
    return is_best ? 1 : -row->dimensions[DIMENSION_ISA].value;
}

void plot_speed_by_isa(const figure_context *context, chart *figure) {
    figure->x_axis.label = "Instruction set";
    plot_batch_time(context, figure,
                    (timing_lines){DIMENSION_BIT(ISA), nullptr, format_isa, get_isa_rank});
}

static double get_thread_count(const result_row *row) {
    return row->record->request.threads;
}

void plot_speed_by_threads(const figure_context *context, chart *figure) {
    const timing_lines lines = {DIMENSION_BIT(THREADS), get_thread_count, nullptr,
                                get_thread_count};
    g_autoptr(GPtrArray) rows = select_timings(context, lines.x_dimension);
    downsample_rows(rows, DIMENSION_BIT(SIZE), 2);
    if (rows->len == 0)
        return;
    figure->x_axis = (chart_axis){"Threads", .format = TICKS_INTEGER};
    g_autoptr(GPtrArray) panels = plot_timing_lines(context, figure, &lines, rows);
    g_autoptr(GPtrArray) groups = group_rows(rows, DIMENSION_BIT(THREADS));
    for (guint p = 0; p < panels->len; p++) {
        for (guint i = 0; i < groups->len; i++) {
            chart_point point =
                make_chart_point(p, THEORY_STYLE, get_thread_count(get_first_row(groups, i)), NAN);
            point.line_y = point.x / get_thread_count(find_min_row(rows, get_thread_count));
            add_chart_point(figure, point);
        }
    }
    add_legend_entry(figure, "perfect scaling", THEORY_STYLE);
}
