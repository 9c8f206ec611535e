/* The FPR against memory, k and load. */
#include <math.h>

#include "plots/figures/figure_functions.h"
#include "plots/figures/fpr_plot.h"
#include "plots/render/chart_simplifier.h"

/* With more values of k, fpr-by-bits shows only the best k, in place of a panel for each. */
static constexpr guint MAX_K_PANEL_COUNT = 4;

/* The lower bound is drawn from 0.01 to 950 bits per key, where 2^-x is still a normal double. */
static constexpr int LOWER_BOUND_STEP_COUNT = 82;

/* Over a wider range of loads, a linear axis would crowd the points below the capacity. */
static constexpr double MAX_LINEAR_LOAD_RATIO = 8;

static constexpr series_style TEXTBOOK_STYLE = {COLOR_TEXT, 0, DASH_DOTTED};

/* With more lines, the formula's would hide the measurements. */
static constexpr guint MAX_TEXTBOOK_LINE_COUNT = 12;

/* Returns false if the formula does not apply to `rows`. */
static bool add_textbook_line(chart *figure, guint panel_index, const GPtrArray *rows,
                              dimension_set series, row_value_function *get_x) {
    if (rows->len < 2 || isnan(get_row_textbook_fpr(get_row(rows, 0))))
        return false;
    g_autofree char *subject = describe_row(get_row(rows, 0), series);
    g_autofree char *name = g_strconcat("textbook formula: ", subject, nullptr);
    for (guint i = 0; i < rows->len; i++) {
        chart_point point =
            make_chart_point(panel_index, TEXTBOOK_STYLE, get_x(get_row(rows, i)), NAN);
        point.line_y = get_row_textbook_fpr(get_row(rows, i));
        point.series = name;
        add_chart_point(figure, point);
    }
    return true;
}

/* The formula ignores the layout, so among variants one line stands for all. Returns the row of a
 * line, or nullptr if there is none. */
static const result_row *add_textbook_lines(chart *figure, const GPtrArray *panels,
                                            dimension_set series, row_value_function *get_x) {
    const result_row *subject = nullptr;
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) groups = group_rows(panels->pdata[p], series);
        for (guint i = 0; i < groups->len; i++) {
            const result_row *row = get_first_row(groups, i);
            const bool is_shown = series == DIMENSION_BIT(VARIANT)
                                      ? !subject || have_equal_dimensions(row, subject, series)
                                      : groups->len <= MAX_TEXTBOOK_LINE_COUNT;
            if (is_shown && add_textbook_line(figure, p, groups->pdata[i], series, get_x))
                subject = row;
        }
    }
    return subject;
}

static void add_fpr_line(const figure_context *context, chart *figure, guint panel_index,
                         const GPtrArray *rows, row_value_function *get_x, bool marks_best_k) {
    const result_row *best = marks_best_k && rows->len > 1 ? find_best_k_row(rows) : nullptr;
    for (guint i = 0; i < rows->len; i++) {
        const result_row *row = get_row(rows, i);
        chart_point point = make_fpr_point(context, panel_index, row, get_x(row));
        point.is_best = row == best;
        add_chart_point(figure, point);
    }
}

static bool has_measured_line(const result_row *row) {
    return !has_exact_model(row->record) && !row->fpr_test.is_upper_bound;
}

/* With k as the only x dimension, marks the best k of each line. */
static void plot_fpr_lines(const figure_context *context, chart *figure, const GPtrArray *rows,
                           dimension_set x_dimensions, row_value_function *get_x) {
    figure->y_axis = (chart_axis){"False-positive rate (FPR)", TICKS_PERCENT, .is_log = true};
    add_chart_note(figure, "Solid lines: the exact model. Markers: measurements, with 95%% "
                           "confidence intervals.");
    const dimension_set series = choose_series_dimension(context, rows, x_dimensions);
    g_autoptr(GPtrArray) panels = add_panels(context, figure, rows, x_dimensions | series);
    g_autoptr(GPtrArray) series_groups = group_rows(rows, series);
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) lines = group_rows(panels->pdata[p], series);
        for (guint i = 0; i < lines->len; i++) {
            const guint first_point = figure->points->len;
            add_fpr_line(context, figure, p, lines->pdata[i], get_x,
                         x_dimensions == DIMENSION_BIT(K));
            apply_series_style(figure, first_point, series_groups, series, get_first_row(lines, i));
        }
    }
    if (series == DIMENSION_BIT(VARIANT))
        add_variant_legend(context, figure, panels, DASH_SOLID);
    g_autoptr(GPtrArray) unmodeled = filter_rows(rows, has_measured_line);
    g_autofree char *names = format_variant_list(unmodeled, 3);
    if (unmodeled->len > 0)
        add_chart_note(figure, "For %s, without a model, the line joins the measurements.", names);
    g_autoptr(GPtrArray) failed = filter_rows(rows, is_failed_row);
    g_autofree char *failed_names = format_variant_list(failed, 5);
    if (failed->len > 0 && series_groups->len > HIGHLIGHTED_SERIES_COUNT)
        add_chart_note(figure, "Failed verdicts: %s.", failed_names);
    const result_row *subject = add_textbook_lines(figure, panels, series, get_x);
    if (subject) {
        add_legend_entry(figure, "textbook formula", TEXTBOOK_STYLE);
        const bool is_shared = series == DIMENSION_BIT(VARIANT);
        add_chart_note(figure, "Dotted: (1 - e^(-kn/m))^k%s%s.",
                       is_shared ? " at the m and k of " : "",
                       is_shared ? get_variant_name(subject) : "");
    }
    add_annotation_legend(figure);
}

static bool has_automatic_k(const result_row *row) {
    return row->record->request.k == 0;
}

static GPtrArray *select_best_k_rows(const GPtrArray *rows) {
    g_autoptr(GPtrArray) groups = group_rows(rows, ALL_DIMENSIONS & ~DIMENSION_BIT(K));
    GPtrArray *best_rows = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_add(best_rows, (void *)find_best_k_row(groups->pdata[i]));
    return best_rows;
}

/* Only the bound's point at the highest FPR extends the axes, which brings the line into view. */
static void add_lower_bound(chart *figure) {
    double max_fpr = 0;
    for (guint i = 0; i < figure->points->len; i++)
        max_fpr =
            fmax(max_fpr, fmax(get_chart_point(figure, i)->y, get_chart_point(figure, i)->line_y));
    for (guint p = 0; p < figure->panel_titles->len; p++) {
        for (int step = 0; step <= LOWER_BOUND_STEP_COUNT; step++) {
            const double bits = step ? 0.01 * pow(1.15, step) : get_min_bits_per_key(max_fpr);
            chart_point point = make_chart_point(p, THEORY_STYLE, bits, NAN);
            point.line_y = exp2(-bits);
            point.is_clipped = step > 0;
            add_chart_point(figure, point);
        }
    }
    add_legend_entry(figure, "limit for any filter", THEORY_STYLE);
}

/* At equal target FPRs, a few large variants would compress the others on a linear axis. */
static bool needs_log_memory_axis(const GPtrArray *rows) {
    return has_target_fpr(get_row(rows, 0)) &&
           get_row_bits_per_key(find_max_row(rows, get_row_bits_per_key)) >
               5 * get_row_bits_per_key(find_min_row(rows, get_row_bits_per_key));
}

/* Bits per key vary with the requested size, or with n in a filter of a fixed size. */
static dimension_set get_memory_dimension(const GPtrArray *rows) {
    const dimension_unit unit = get_row(rows, 0)->dimensions[DIMENSION_BITS_OR_FPR].unit;
    const bool is_fixed_size = unit == UNIT_CELLS || unit == UNIT_BYTES;
    return is_fixed_size && count_row_groups(rows, DIMENSION_BIT(SIZE)) >
                                count_row_groups(rows, DIMENSION_BIT(BITS_OR_FPR))
               ? DIMENSION_BIT(SIZE)
               : DIMENSION_BIT(BITS_OR_FPR);
}

static void add_fpr_bar(const figure_context *context, chart *figure, guint panel_index,
                        const result_row *row, dimension_set series) {
    const real_fpr fpr = get_measured_fpr(row);
    g_autofree char *category = describe_row(row, series);
    g_autofree char *label =
        g_strdup_printf("%s, %.1f bits per key%s", format_real_fpr(fpr).text,
                        get_row_bits_per_key(row), is_failed_row(row) ? ", failed verdict" : "");
    chart_point bar = make_fpr_point(context, panel_index, row, fpr.value);
    bar.y = intern_category(figure->y_categories, category);
    bar.label = label;
    add_chart_point(figure, bar);
}

/* With one size for each series there are no curves, and markers at one target would coincide. */
static void plot_fpr_bars(const figure_context *context, chart *figure, const GPtrArray *rows,
                          dimension_set series, dimension_set hidden) {
    figure->kind = CHART_BARS;
    g_free(figure->title);
    figure->title = g_strdup("Measured false-positive rate and memory");
    figure->x_axis = (chart_axis){"False-positive rate (FPR)", TICKS_PERCENT,
                                  .starts_at_zero = true, .is_per_panel = true};
    add_chart_note(figure, "Measurements, with 95%% confidence intervals.");
    g_autoptr(GPtrArray) panels = add_panels(context, figure, rows, series | hidden);
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) groups = group_rows(panels->pdata[p], series);
        for (guint i = 0; i < groups->len; i++)
            add_fpr_bar(context, figure, p, get_first_row(groups, i), series);
    }
}

void plot_fpr_by_bits(const figure_context *context, chart *figure) {
    g_autoptr(GPtrArray) all_rows = filter_rows(context->results->fpr_rows, is_at_design_load);
    if (all_rows->len == 0)
        return;
    keep_largest_section(all_rows, DIMENSION_BIT(BITS_OR_FPR));
    fix_dimensions(all_rows, DIMENSION_BIT(QUERY_DISTRIBUTION)); /* distinct keys ignore it */
    const dimension_set memory = get_memory_dimension(all_rows);
    g_autoptr(GPtrArray) line_rows = select_series_rows(all_rows, memory);
    const GPtrArray *candidates = line_rows->len ? line_rows : all_rows;
    const bool has_k_series = context->series == DIMENSION_BIT(K);
    g_autoptr(GPtrArray) rows =
        has_k_series ? copy_rows(candidates) : filter_rows(candidates, has_automatic_k);
    const bool uses_best_k =
        rows->len == 0 && count_row_groups(candidates, DIMENSION_BIT(K)) > MAX_K_PANEL_COUNT;
    if (rows->len == 0)
        g_ptr_array_extend_and_steal(rows, uses_best_k ? select_best_k_rows(candidates)
                                                       : copy_rows(candidates));
    const dimension_set hidden = uses_best_k ? DIMENSION_BIT(K) : 0;
    const dimension_set series = choose_series_dimension(context, rows, memory | hidden);
    if (count_row_groups(rows, memory) == 1 && count_row_groups(rows, series) > 1) {
        plot_fpr_bars(context, figure, rows, series, hidden);
    } else {
        figure->x_axis =
            (chart_axis){"Memory (bits per key)", .is_log = needs_log_memory_axis(rows)};
        plot_fpr_lines(context, figure, rows, memory | hidden, get_row_bits_per_key);
        add_lower_bound(figure);
    }
    if (uses_best_k)
        add_chart_note(figure, "Each point has the best k of those tried.");
}

static bool has_explicit_k(const result_row *row) {
    return !has_automatic_k(row);
}

void plot_fpr_by_k(const figure_context *context, chart *figure) {
    g_autoptr(GPtrArray) candidates = filter_rows(context->results->fpr_rows, has_explicit_k);
    g_autoptr(GPtrArray) rows = select_series_rows(candidates, DIMENSION_BIT(K));
    keep_largest_section(rows, DIMENSION_BIT(K));
    figure->x_axis = (chart_axis){"Hash functions (k)", .format = TICKS_INTEGER};
    if (rows->len)
        plot_fpr_lines(context, figure, rows, DIMENSION_BIT(K), get_probe_count);
}

static double get_load(const result_row *row) {
    return row->record->request.load;
}

void plot_fpr_by_load(const figure_context *context, chart *figure) {
    GPtrArray *all_rows = context->results->fpr_rows;
    g_autoptr(GPtrArray) rows = select_series_rows(all_rows, DIMENSION_BIT(LOAD));
    keep_largest_section(rows, DIMENSION_BIT(LOAD));
    if (rows->len == 0 && context->charts->len == 0) /* one load other than 1: no figure shows it */
        g_ptr_array_extend(rows, all_rows, nullptr, nullptr);
    if (rows->len == 0)
        return;
    const double load_ratio =
        get_load(find_max_row(rows, get_load)) / get_load(find_min_row(rows, get_load));
    figure->x_axis = (chart_axis){"Load: keys inserted / capacity", TICKS_FACTOR,
                                  .is_log = load_ratio > MAX_LINEAR_LOAD_RATIO};
    add_reference_line(figure,
                       (reference_line){.is_vertical = true, .value = 1, .label = "capacity"});
    plot_fpr_lines(context, figure, rows, DIMENSION_BIT(LOAD), get_load);
}
