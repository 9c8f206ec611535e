/* A heat map of the FPR over memory and k, with a panel for each variant. */
#include <math.h>

#include "plots/figures/figure_functions.h"
#include "plots/figures/fpr_plot.h"
#include "plots/render/axis_scale.h"

static constexpr dimension_set CELL_DIMENSIONS = DIMENSION_BIT(BITS_OR_FPR) | DIMENSION_BIT(K);

/* Viridis, which stays monotonic in grayscale and for color-blind readers. Low FPRs are dark. */
static uint32_t get_fpr_color(const axis_scale *scale, double fpr) {
    static const uint32_t stops[] = {0x440154, 0x414487, 0x2a788e, 0x22a884, 0x7ad151, 0xfde725};
    const size_t segment_count = G_N_ELEMENTS(stops) - 1;
    const double fraction = log(fpr / scale->min) / log(scale->max / scale->min);
    const double position = fmin(fmax(fraction, 0), 1) * (double)segment_count;
    const size_t segment = MIN((size_t)position, segment_count - 1);
    return blend_colors(stops[segment], stops[segment + 1], position - (double)segment);
}

static double get_cell_fpr(const result_row *row) {
    return get_measured_fpr(row).value;
}

static guint intern_memory_category(chart *figure, const result_row *row) {
    const dimension_value *memory = &row->dimensions[DIMENSION_BITS_OR_FPR];
    return intern_category(figure->x_categories, memory->unit == UNIT_BITS_PER_KEY
                                                     ? format_exact(memory->value).text
                                                     : memory->text);
}

static guint intern_k_category(chart *figure, const result_row *row) {
    return intern_category(figure->y_categories, format_count(row->record->request.k).text);
}

static chart_point make_cell(chart *figure, guint panel_index, series_style style,
                             const result_row *row) {
    return make_chart_point(panel_index, style, intern_memory_category(figure, row),
                            intern_k_category(figure, row));
}

static void set_axes(chart *figure, const GPtrArray *rows) {
    g_autoptr(GPtrArray) memory_groups = group_rows(rows, DIMENSION_BIT(BITS_OR_FPR));
    g_autoptr(GPtrArray) k_groups = group_rows(rows, DIMENSION_BIT(K));
    for (guint i = 0; i < memory_groups->len; i++)
        intern_memory_category(figure, get_first_row(memory_groups, i));
    for (guint i = 0; i < k_groups->len; i++)
        intern_k_category(figure, get_first_row(k_groups, i));
    const dimension_unit unit = get_row(rows, 0)->dimensions[DIMENSION_BITS_OR_FPR].unit;
    figure->x_axis.label = unit == UNIT_BITS_PER_KEY ? "Memory (bits per key)" : "Memory";
    figure->y_axis.label = "Hash functions (k)";
}

static void add_column(chart *figure, guint panel_index, const GPtrArray *rows,
                       const axis_scale *scale) {
    const result_row *best = rows->len > 1 ? find_best_k_row(rows) : nullptr;
    for (guint i = 0; i < rows->len; i++) {
        const result_row *row = get_row(rows, i);
        const bool is_upper_bound = row->fpr_test.is_upper_bound;
        const double fpr = get_cell_fpr(row);
        const series_style style = {.color =
                                        is_upper_bound ? COLOR_GRAY : get_fpr_color(scale, fpr)};
        g_autofree char *label =
            g_strconcat(is_upper_bound ? "<" : "", format_percent(fpr).text, nullptr);
        chart_point cell = make_cell(figure, panel_index, style, row);
        cell.label = label;
        cell.series = get_variant_name(row);
        cell.line_y = fpr;
        cell.is_best = row == best;
        cell.has_failed = is_failed_row(row);
        add_chart_point(figure, cell);
        if (is_upper_bound)
            add_legend_entry(figure, "none seen", (series_style){COLOR_GRAY, MARKER_FILLED_BOX, 0});
    }
}

/* Adds only the cells whose k and memory both occur among the `measured` rows. */
static void add_skipped_cells(chart *figure, guint panel_index, const GPtrArray *skipped,
                              const GPtrArray *measured) {
    const series_style style = {COLOR_EMPTY_CELL, MARKER_FILLED_BOX, 0};
    for (guint i = 0; i < skipped->len; i++) {
        const result_row *row = get_row(skipped, i);
        if (find_matching_row(measured, row, DIMENSION_BIT(K)) &&
            find_matching_row(measured, row, DIMENSION_BIT(BITS_OR_FPR))) {
            add_chart_point(figure, make_cell(figure, panel_index, style, row));
            add_legend_entry(figure, "skipped", style);
        }
    }
}

static bool is_map_cell(const result_row *row) {
    return row->record->request.k > 0 && row->record->request.fpr == 0;
}

void plot_fpr_map(const figure_context *context, chart *figure) {
    static const chart_axis color_axis = {"", TICKS_PERCENT, .is_log = true};
    g_autoptr(GPtrArray) candidates = filter_rows(context->results->fpr_rows, is_map_cell);
    g_autoptr(GPtrArray) rows = select_series_rows(candidates, CELL_DIMENSIONS);
    keep_largest_section(rows, CELL_DIMENSIONS);
    fix_dimensions(rows, DIMENSION_BIT(SIZE) | CONDITION_DIMENSIONS);
    const result_row *min_row = find_min_row(rows, get_cell_fpr);
    if (!min_row)
        return;
    add_chart_note(figure, "The best k in each column is that of the exact model.");
    g_autoptr(GPtrArray) panels = add_panels(context, figure, rows, CELL_DIMENSIONS);
    g_autoptr(GPtrArray) shown_rows = flatten_row_groups(panels);
    set_axes(figure, shown_rows);
    const axis_scale scale = fit_numeric_scale(&color_axis, get_cell_fpr(min_row),
                                               get_cell_fpr(find_max_row(rows, get_cell_fpr)), 9);
    for (guint i = scale.tick_count; i-- > 0;)
        add_legend_entry(
            figure, scale.ticks[i].label.text,
            (series_style){get_fpr_color(&scale, scale.ticks[i].value), MARKER_FILLED_BOX, 0});
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) columns = group_rows(panels->pdata[p], DIMENSION_BIT(BITS_OR_FPR));
        for (guint i = 0; i < columns->len; i++)
            add_column(figure, p, columns->pdata[i], &scale);
        g_autoptr(GPtrArray) skipped =
            find_skipped_rows(context, panels->pdata[p], CELL_DIMENSIONS);
        add_skipped_cells(figure, p, skipped, shown_rows);
    }
    add_annotation_legend(figure);
}
