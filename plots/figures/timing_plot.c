#include "plots/figures/timing_plot.h"

#include <math.h>

#include "plots/figures/figure_functions.h"

#define TIME_AXIS_LABEL "Time per key (ns)"

/* A figure holds these dimensions at one value, unless it plots them. */
static constexpr dimension_set CONDITIONS =
    CONDITION_DIMENSIONS | DIMENSION_BIT(K) | DIMENSION_BIT(BITS_OR_FPR);

static void note_unserialized_latency(chart *figure, const GPtrArray *rows) {
    g_autoptr(GPtrArray) unserialized = filter_rows(rows, is_unserialized_latency);
    if (unserialized->len > 0)
        add_chart_note(figure, "%s of these were timed without a barrier, and can be too low.",
                       unserialized->len == rows->len ? "All" : "Some");
}

chart_point make_timing_point(const figure_context *context, guint panel_index,
                              const result_row *row, double x) {
    chart_point point = make_variant_point(context, panel_index, row, x, row->ns.value);
    point.low = row->ns.low;
    point.high = row->ns.high;
    return point;
}

/* Includes the ISA if `rows` differ in it. The caller frees the result. */
static char *format_run_name(const GPtrArray *rows, const result_row *row) {
    return describe_row(row,
                        DIMENSION_BIT(RUN) | (get_varying_dimensions(rows) & DIMENSION_BIT(ISA)));
}

/* `runs` is a list of row lists, of which one has the run of `row`. */
static guint find_run_index(const GPtrArray *runs, const result_row *row) {
    guint index = 0;
    while (!have_equal_dimensions(get_first_row(runs, index), row, DIMENSION_BIT(RUN)))
        index++;
    return index;
}

/* ---- Bars ---- */

static bool is_unstable_row(const result_row *row) {
    return is_unstable_timing(row->ns);
}

static void add_timing_bar(const figure_context *context, chart *figure, guint panel_index,
                           const GPtrArray *rows, const result_row *row) {
    g_autoptr(GPtrArray) runs = group_rows(rows, DIMENSION_BIT(RUN));
    g_autofree char *run_name = runs->len > 1 ? format_run_name(rows, row) : nullptr;
    g_autofree char *category = g_strjoin(" · ", get_variant_name(row), run_name, nullptr);
    g_autofree char *label =
        g_strconcat(format_number(row->ns.value).text, is_unstable_row(row) ? "*" : "", nullptr);
    chart_point bar = make_timing_point(context, panel_index, row, row->ns.value);
    bar.y = intern_category(figure->y_categories, category);
    bar.style.color =
        blend_colors(bar.style.color, COLOR_WHITE, 0.9 * find_run_index(runs, row) / runs->len);
    bar.label = label;
    add_chart_point(figure, bar);
}

void plot_time_by_variant(const figure_context *context, chart *figure) {
    const dimension_set plotted = DIMENSION_BIT(VARIANT) | DIMENSION_BIT(RUN) | DIMENSION_BIT(ISA);
    g_autoptr(GPtrArray) rows =
        filter_rows_by_value(context->results->timing_rows, DIMENSION_CALL, context->options.call);
    if (rows->len == 0)
        return;
    keep_largest_section(rows, DIMENSION_BIT(VARIANT) | DIMENSION_BIT(OP));
    prefer_common_targets(rows, get_max_bar_panel_count(rows) /
                                    count_row_groups(rows, DIMENSION_BIT(OP)));
    fix_dimensions(rows, (CONDITIONS | DIMENSION_BIT(SIZE)) & ~DIMENSION_BIT(BITS_OR_FPR));
    if (count_row_groups(rows, DIMENSION_BIT(OP) | DIMENSION_BIT(BITS_OR_FPR)) >
        get_max_bar_panel_count(rows))
        fix_dimensions(rows, DIMENSION_BIT(BITS_OR_FPR));
    figure->x_axis = (chart_axis){TIME_AXIS_LABEL, .starts_at_zero = true, .is_per_panel = true};
    if (get_row(rows, 0)->record->request.filter_count > 1)
        figure->x_axis.label = QUERY_TIME_AXIS_LABEL;
    figure->ranks_bars = !(get_varying_dimensions(rows) & DIMENSION_BIT(RUN));
    add_chart_note(figure, TIMING_NOTE " Hashing is included.");
    g_autoptr(GPtrArray) unstable_rows = filter_rows(rows, is_unstable_row);
    if (unstable_rows->len)
        add_chart_note(figure, "* marks an unstable timing.");
    note_unserialized_latency(figure, rows);
    g_autoptr(GPtrArray) panels = add_panels(context, figure, rows, plotted);
    if (panels->len > 1)
        add_chart_note(figure, "Each panel has its own scale.");
    g_autoptr(GPtrArray) variants = group_rows(rows, DIMENSION_BIT(VARIANT));
    g_autoptr(GPtrArray) sorted_rows = flatten_row_groups(variants);
    for (guint i = 0; i < sorted_rows->len; i++)
        for (guint p = 0; p < panels->len; p++)
            if (g_ptr_array_find(panels->pdata[p], sorted_rows->pdata[i], nullptr))
                add_timing_bar(context, figure, p, rows, get_row(sorted_rows, i));
    add_skipped_bars(context, figure, panels, plotted);
}

/* ---- Lines ---- */

formatted_text format_category(const char *name) {
    formatted_text category;
    g_strlcpy(category.text, name, sizeof category.text);
    return category;
}

static bool is_removal(const result_row *row) {
    return row->series->op == OP_REMOVE;
}

GPtrArray *select_timings(const figure_context *context, dimension_set x_dimension) {
    g_autoptr(GPtrArray) all_rows =
        filter_rows_by_value(context->results->timing_rows, DIMENSION_CALL, context->options.call);
    g_autoptr(GPtrArray) candidates = select_series_rows(all_rows, x_dimension);
    keep_largest_section(candidates, x_dimension);
    fix_dimensions(candidates, CONDITIONS & ~x_dimension & ~context->series);
    GPtrArray *rows = select_series_rows(candidates, x_dimension);
    /* If only one of several variants supports removal, its line is not worth a panel. */
    g_autoptr(GPtrArray) removals = filter_rows(rows, is_removal);
    if (count_row_groups(removals, DIMENSION_BIT(VARIANT)) == 1 &&
        (get_varying_dimensions(rows) & DIMENSION_BIT(VARIANT)))
        for (guint i = 0; i < removals->len; i++)
            g_ptr_array_remove(rows, removals->pdata[i]);
    return rows;
}

static bool is_correct_lookup(const result_row *row) {
    return is_lookup_row(row) && !has_false_negatives(row);
}

GPtrArray *select_competing_lookups(const figure_context *context, row_predicate *predicate,
                                    dimension_set dimensions) {
    g_autoptr(GPtrArray) lookups = filter_rows(context->results->timing_rows, is_correct_lookup);
    g_autoptr(GPtrArray) call_groups = group_rows(lookups, DIMENSION_BIT(CALL));
    g_autoptr(GPtrArray) rows =
        filter_rows(call_groups->len ? call_groups->pdata[0] : lookups, predicate);
    keep_largest_section(rows, dimensions);
    fix_dimensions(rows, CONDITION_DIMENSIONS);
    return select_varying_rows(rows, DIMENSION_BIT(VARIANT), DIMENSION_BIT(K));
}

/* Names the reference of the relative throughputs, if all series have the same one. */
static void name_reference(chart *figure, const char *name) {
    g_autofree char *label = g_strconcat("Throughput relative to ", name, nullptr);
    figure->y_axis.label = figure->points->len == 0 || g_str_equal(figure->y_axis.label, label)
                               ? g_intern_string(label)
                               : "Throughput relative to the first point";
}

static void add_series(const figure_context *context, chart *figure, const timing_lines *lines,
                       guint panel_index, const GPtrArray *rows, int dash, double category_offset) {
    const result_row *reference = lines->get_rank ? find_min_row(rows, lines->get_rank) : nullptr;
    if (reference) {
        g_autofree char *name = describe_row(reference, lines->x_dimension);
        name_reference(figure, name);
    }
    for (guint i = 0; i < rows->len; i++) {
        const result_row *row = get_row(rows, i);
        chart_point point = make_timing_point(context, panel_index, row, 0);
        point.is_secondary |= is_compat_row(row);
        point.x = lines->get_x
                      ? lines->get_x(row)
                      : intern_category(figure->x_categories, lines->get_category(row).text) +
                            category_offset;
        if (reference) {
            const interval_estimate speedup = estimate_row_ratio(reference, row);
            point.y = speedup.value;
            point.low = row == reference ? NAN : speedup.low;
            point.high = row == reference ? NAN : speedup.high;
        }
        point.line_y = point.y;
        point.style.dash = dash;
        add_chart_point(figure, point);
    }
}

/* Runs share a panel if there are enough dash types to distinguish them. */
GPtrArray *plot_timing_lines(const figure_context *context, chart *figure,
                             const timing_lines *lines, const GPtrArray *rows) {
    figure->y_axis = lines->get_rank ? (chart_axis){"", TICKS_FACTOR, .starts_at_zero = true}
                                     : (chart_axis){TIME_AXIS_LABEL, .is_log = true};
    if (!lines->get_rank && get_row(rows, 0)->record->request.filter_count > 1)
        figure->y_axis.label = QUERY_TIME_AXIS_LABEL;
    add_chart_note(
        figure,
        lines->get_rank
            ? "Paired ratios with 95%% confidence intervals; hashing is included. Higher is faster."
            : TIMING_NOTE " Hashing is included. Lower is faster.");
    figure->is_higher_better = lines->get_rank != nullptr;
    note_unserialized_latency(figure, rows);
    g_autoptr(GPtrArray) runs = group_rows(rows, DIMENSION_BIT(RUN));
    const bool overlays_runs =
        runs->len > 1 && runs->len <= DASH_TYPE_COUNT && lines->x_dimension != DIMENSION_BIT(ISA);
    const dimension_set series_dimension =
        context->series & get_varying_dimensions(rows) & ~lines->x_dimension
            ? context->series
            : DIMENSION_BIT(VARIANT);
    g_autoptr(GPtrArray) series_groups = group_rows(rows, series_dimension);
    const dimension_set plotted = lines->x_dimension | series_dimension |
                                  (overlays_runs ? DIMENSION_BIT(RUN) | DIMENSION_BIT(ISA) : 0);
    GPtrArray *panels = add_panels(context, figure, rows, plotted);
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) series =
            group_rows(panels->pdata[p], DIMENSION_BIT(RUN) | series_dimension);
        for (guint i = 0; i < series->len; i++) {
            const guint run_index =
                overlays_runs ? find_run_index(runs, get_first_row(series, i)) : 0;
            /* Spreads the markers of one category, so that their error bars stay apart. */
            const double category_offset = 0.2 * ((i + 0.5) / series->len - 0.5);
            const guint first_point = figure->points->len;
            add_series(context, figure, lines, p, series->pdata[i], DASH_SOLID + (int)run_index,
                       category_offset);
            apply_series_style(figure, first_point, series_groups, series_dimension,
                               get_first_row(series, i));
        }
    }
    if (series_dimension == DIMENSION_BIT(VARIANT))
        add_variant_legend(context, figure, panels, DASH_SOLID);
    for (guint i = 0; overlays_runs && i < runs->len; i++) {
        g_autofree char *name = format_run_name(rows, get_first_row(runs, i));
        add_legend_entry(figure, name, (series_style){COLOR_TEXT, 0, DASH_SOLID + (int)i});
    }
    return panels;
}
