/* The ratio of the measured FPR to a formula's. A log axis of the FPR itself hides a 10% error. */
#include <math.h>
#include <string.h>

#include "common/format.h"
#include "plots/figures/dimension_names.h"
#include "plots/figures/figure_functions.h"
#include "plots/figures/fpr_plot.h"

/* More markers would only overlap and enlarge the HTML report. */
static constexpr guint MAX_MARKER_COUNT = 4000;

static constexpr dimension_set SCATTER_PANEL_DIMENSIONS = DIMENSION_BIT(RUN) | DIMENSION_BIT(HASH);

/* If one hash has a larger share of the points, the panels of the others would be nearly empty. */
static constexpr double MAX_HASH_PANEL_SHARE = 0.8;

typedef struct fpr_formula {
    const char *x_label;
    const char *y_label;
    row_value_function *get_fpr;
    double min_expected_hits; /* with fewer, a point's wide interval would only stretch the axis */
} fpr_formula;

static double get_model_fpr(const result_row *row) {
    return has_exact_model(row->record) ? row->fpr_test.expected_fpr : NAN;
}

static const fpr_formula exact_model = {"False-positive rate by the exact model",
                                        "Measured FPR / model FPR", get_model_fpr, 200};
static const fpr_formula textbook_formula = {"False-positive rate by the formula (1 - e^(-kn/m))^k",
                                             "Measured FPR / textbook FPR", get_row_textbook_fpr,
                                             50};

static bool is_informative(const fpr_formula *formula, const result_row *row) {
    const double expected_hits =
        row->fpr_test.expected_fpr * (double)row->record->counts.query_count;
    return formula->get_fpr(row) > 0 &&
           (expected_hits >= formula->min_expected_hits || is_failed_row(row));
}

/* x is the formula's FPR, and y the ratio. */
static chart_point make_ratio_point(const figure_context *context, const fpr_formula *formula,
                                    guint panel_index, const result_row *row) {
    chart_point point = make_fpr_point(context, panel_index, row, formula->get_fpr(row));
    point.y /= point.x;
    point.low /= point.x;
    point.high /= point.x;
    point.line_y = NAN;
    return point;
}

static void add_markers(const figure_context *context, chart *figure, const fpr_formula *formula,
                        guint panel_index, const GPtrArray *rows) {
    if (rows->len > MAX_MARKER_COUNT && !strstr(figure->note->str, "sample"))
        add_chart_note(figure,
                       "A panel shows every failure, and an even sample of %s other points.",
                       format_count(MAX_MARKER_COUNT).text);
    for (guint i = 0; i < rows->len; i++) {
        const result_row *row = get_row(rows, i);
        if (!is_failed_row(row) && !is_sampled_index(i, rows->len, MAX_MARKER_COUNT))
            continue;
        add_chart_point(figure, make_ratio_point(context, formula, panel_index, row));
    }
}

static void plot_ratios_by_fpr(const figure_context *context, chart *figure,
                               const fpr_formula *formula, const GPtrArray *rows) {
    figure->x_axis = (chart_axis){formula->x_label, TICKS_PERCENT, .is_log = true};
    figure->y_axis = (chart_axis){formula->y_label, TICKS_FACTOR, .is_log = true};
    add_reference_line(figure, (reference_line){.value = 1});
    g_autoptr(GPtrArray) main_hash_rows = copy_rows(rows);
    fix_dimensions(main_hash_rows, DIMENSION_BIT(HASH));
    const bool merges_hashes = main_hash_rows->len > MAX_HASH_PANEL_SHARE * rows->len;
    if (merges_hashes && main_hash_rows->len < rows->len)
        add_chart_note(figure, "The points are of %u hashes.",
                       count_row_groups(rows, DIMENSION_BIT(HASH)));
    g_autoptr(GPtrArray) panels = add_panels(
        context, figure, rows,
        ALL_DIMENSIONS & ~(merges_hashes ? DIMENSION_BIT(RUN) : SCATTER_PANEL_DIMENSIONS));
    append_subtitle(figure, format_plural(rows->len, "point").text);
    for (guint p = 0; p < panels->len; p++)
        add_markers(context, figure, formula, p, panels->pdata[p]);
    add_variant_legend(context, figure, panels, 0);
}

/* Spreads the results of one variant over the height of its row. A sole result gets a label. */
static void add_dot_row(const figure_context *context, chart *figure, const fpr_formula *formula,
                        guint panel_index, const GPtrArray *rows) {
    const guint category =
        intern_category(figure->y_categories, get_variant_name(get_row(rows, 0)));
    for (guint i = 0; i < rows->len; i++) {
        const result_row *row = get_row(rows, i);
        chart_point point = make_ratio_point(context, formula, panel_index, row);
        g_autofree char *label = g_strdup_printf(
            "%s / %s", format_real_fpr(get_measured_fpr(row)).text, format_percent(point.x).text);
        point.label = rows->len == 1 ? label : nullptr;
        point.x = point.y;
        point.y = category + 0.7 * ((i + 0.5) / rows->len - 0.5);
        add_chart_point(figure, point);
    }
}

/* At a few targets or sizes, markers over an FPR axis would coincide. */
static void plot_ratios_by_variant(const figure_context *context, chart *figure,
                                   const fpr_formula *formula, const GPtrArray *rows,
                                   dimension_set panel_dimensions) {
    figure->kind = CHART_BARS;
    figure->is_dot_plot = true;
    figure->x_axis = (chart_axis){formula->y_label, TICKS_FACTOR, .is_log = true};
    g_autoptr(GPtrArray) panels =
        add_panels(context, figure, rows, ALL_DIMENSIONS & ~panel_dimensions);
    g_autoptr(GPtrArray) all_variants = group_rows(rows, DIMENSION_BIT(VARIANT));
    for (guint i = 0; i < all_variants->len; i++) /* a panel that lacks one would disorder them */
        intern_category(figure->y_categories, get_variant_name(get_first_row(all_variants, i)));
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) variants = group_rows(panels->pdata[p], DIMENSION_BIT(VARIANT));
        for (guint i = 0; i < variants->len; i++)
            add_dot_row(context, figure, formula, p, variants->pdata[i]);
    }
    g_autofree char *columns = format_dimension_columns(
        get_varying_dimensions(rows) & ~panel_dimensions & ~DIMENSION_BIT(VARIANT), nullptr);
    if (*columns)
        add_chart_note(figure, "The markers of one row differ in %s.", columns);
}

/* The dimensions on which the FPR depends. In a filter of a fixed size, n is one of them. */
static dimension_set get_dot_panel_dimensions(const GPtrArray *rows) {
    const dimension_unit unit = get_row(rows, 0)->dimensions[DIMENSION_BITS_OR_FPR].unit;
    return SCATTER_PANEL_DIMENSIONS | DIMENSION_BIT(BITS_OR_FPR) | DIMENSION_BIT(K) |
           DIMENSION_BIT(LOAD) |
           (unit == UNIT_CELLS || unit == UNIT_BYTES ? DIMENSION_BIT(SIZE) : 0);
}

/* The variants of other systems can deviate so far that the tolerance band would shrink to a line.
 * So they get a second figure, `is_compat`, unless there are no other variants. */
static void plot_ratios(const figure_context *context, chart *figure, const fpr_formula *formula) {
    const GPtrArray *all_rows = context->results->fpr_rows;
    g_autoptr(GPtrArray) compat_rows = filter_rows(all_rows, is_compat_row);
    const bool is_split = compat_rows->len < all_rows->len;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    guint omitted_count = 0;
    for (guint i = 0; i < all_rows->len; i++) {
        if ((is_split && is_compat_row(get_row(all_rows, i))) != context->options.is_compat)
            continue;
        if (is_informative(formula, get_row(all_rows, i)))
            g_ptr_array_add(rows, all_rows->pdata[i]);
        else
            omitted_count++;
    }
    if (rows->len == 0)
        return;
    figure->tolerance = VERDICT_TOLERANCE;
    add_chart_note(figure, "Each marker is one point of the sweep, with its 95%% confidence "
                           "interval. The band is ±5%%.");
    if (omitted_count > 0)
        add_chart_note(figure, "Left out: %s with too few false positives, or no such formula.",
                       format_plural(omitted_count, "point").text);
    const dimension_set panel_dimensions = get_dot_panel_dimensions(rows);
    const guint max_panel_count =
        MIN(get_max_bar_panel_count(rows), count_row_groups(rows, DIMENSION_BIT(VARIANT)));
    if (count_row_groups(rows, panel_dimensions & ~SCATTER_PANEL_DIMENSIONS) <= max_panel_count &&
        count_row_groups(rows, panel_dimensions) <= MAX_PANEL_COUNT &&
        rows->len <= MAX_MARKER_COUNT)
        plot_ratios_by_variant(context, figure, formula, rows, panel_dimensions);
    else
        plot_ratios_by_fpr(context, figure, formula, rows);
    add_annotation_legend(figure);
}

void plot_ratio_to_model(const figure_context *context, chart *figure) {
    plot_ratios(context, figure, &exact_model);
}

void plot_ratio_to_textbook(const figure_context *context, chart *figure) {
    plot_ratios(context, figure, &textbook_formula);
}
