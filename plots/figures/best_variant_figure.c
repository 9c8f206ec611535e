/* The map of the fastest variant. */
#include <string.h>

#include "common/text.h"
#include "plots/figures/figure_functions.h"
#include "plots/figures/timing_plot.h"
#include "plots/render/chart_layout.h"

static constexpr guint MAX_CELL_NAME_LENGTH = 36;
static constexpr size_t CELL_LINE_LENGTH = 22; /* that of the line with the time */

static guint intern_size_category(chart *figure, const result_row *row) {
    return intern_category(figure->x_categories, row->dimensions[DIMENSION_SIZE].text);
}

static guint intern_fpr_category(chart *figure, const result_row *row) {
    return intern_category(figure->y_categories, format_percent(row->record->request.fpr).text);
}

/* Wraps a long name before its parameters, since one label that is too wide hides them all. */
static char *format_cell_name(const char *variant) {
    char *name = abbreviate_text(variant, MAX_CELL_NAME_LENGTH);
    char *colon = strchr(name, ':');
    if (colon && strlen(name) > CELL_LINE_LENGTH)
        *colon = '\n';
    return name;
}

static uint32_t lighten_color(uint32_t color) {
    return blend_colors(color, COLOR_WHITE, 0.45);
}

static bool is_color_in_legend(const chart *figure, uint32_t color) {
    for (guint i = 0; i < figure->legend->len; i++)
        if (get_legend_entry(figure, i)->style.color == color)
            return true;
    return false;
}

/* Variants can share a color and differ only in their markers, which cells do not have. */
static series_style choose_cell_style(const figure_context *context, const chart *figure,
                                      const result_row *row) {
    const legend_entry *entry = find_legend_entry(figure, get_variant_name(row));
    if (entry)
        return entry->style;
    uint32_t color = lighten_color(get_variant_style(context, row).color);
    for (guint i = 0; i <= figure->legend->len && is_color_in_legend(figure, color); i++)
        color = lighten_color(get_palette_style(i).color);
    return (series_style){color, MARKER_FILLED_BOX, 0};
}

static void add_fastest_cell(const figure_context *context, chart *figure, guint panel_index,
                             const GPtrArray *rows) {
    const result_row *fastest = find_min_row(rows, get_row_median_ns);
    g_autoptr(GPtrArray) tied = find_tied_rows(rows, fastest);
    g_autofree char *name = format_cell_name(get_variant_name(fastest));
    g_autofree char *tied_name =
        format_cell_name(tied->len ? get_variant_name(get_row(tied, 0)) : "");
    g_autofree char *more = tied->len > 1 ? g_strdup_printf(" +%u", tied->len - 1) : g_strdup("");
    g_autofree char *label =
        g_strdup_printf("%s\n%s, %.1f bits/key%s%s%s", name, format_ns(fastest->ns.value).text,
                        get_row_bits_per_key(fastest), tied->len ? "\n≈ " : "", tied_name, more);
    chart_point cell = make_chart_point(panel_index, choose_cell_style(context, figure, fastest),
                                        intern_size_category(figure, fastest),
                                        intern_fpr_category(figure, fastest));
    cell.label = label;
    cell.series = get_variant_name(fastest);
    cell.line_y = fastest->ns.value;
    add_chart_point(figure, cell);
    add_legend_entry(figure, get_variant_name(fastest), cell.style);
}

/* Cells that have space for their labels name their variants, and can use the legend's width. */
static void remove_redundant_legend(chart *figure) {
    GArray *legend = figure->legend;
    figure->legend = g_array_new(false, false, sizeof(legend_entry));
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    if (layout->cell_font_size == 0)
        g_array_append_vals(figure->legend, legend->data, legend->len);
    g_array_unref(legend);
}

void plot_best_variant(const figure_context *context, chart *figure) {
    const dimension_set cell_dimensions = DIMENSION_BIT(SIZE) | DIMENSION_BIT(BITS_OR_FPR);
    g_autoptr(GPtrArray) rows = select_competing_lookups(context, has_target_fpr, cell_dimensions);
    for (guint i = rows->len; i-- > 0;)
        if (misses_target(context->deviating_rows, get_row(rows, i),
                          get_row(rows, i)->record->request.fpr))
            g_ptr_array_remove_index(rows, i);
    if (!(get_varying_dimensions(rows) & cell_dimensions))
        return;
    figure->x_axis.label = "Size";
    figure->y_axis.label = "Target FPR";
    add_chart_note(figure,
                   "By median lookup time. ≈ names a runner-up that is not slower by the "
                   "95%% confidence interval of their paired ratio; + counts further ones.");
    g_autoptr(GPtrArray) panels = add_panels(
        context, figure, rows, cell_dimensions | DIMENSION_BIT(VARIANT) | DIMENSION_BIT(K));
    g_autoptr(GPtrArray) sizes = group_rows(rows, DIMENSION_BIT(SIZE));
    g_autoptr(GPtrArray) targets = group_rows(rows, DIMENSION_BIT(BITS_OR_FPR));
    for (guint i = 0; i < sizes->len; i++)
        intern_size_category(figure, get_first_row(sizes, i));
    for (guint i = targets->len; i-- > 0;)
        intern_fpr_category(figure, get_first_row(targets, i));
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) cells = group_rows(panels->pdata[p], cell_dimensions);
        for (guint i = 0; i < cells->len; i++)
            add_fastest_cell(context, figure, p, cells->pdata[i]);
    }
    note_nominal_fprs(context, figure, panels);
    remove_redundant_legend(figure);
}
