#include "plots/figures/figure_context.h"

#include <string.h>

#include "bloomlab.h"
#include "plots/render/chart_simplifier.h"

/* Okabe and Ito's color-blind-safe palette, then Paul Tol's, then others. The lengths of the two
 * arrays are coprime, so 435 variants get distinct pairs, and the first 15 get distinct markers. */
static const uint32_t colors[] = {0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x56b4e9,
                                  0x332288, 0x999933, 0x882255, 0x44aa99, 0x000000, 0xaa4499,
                                  0x117733, 0x6699cc, 0xb08968, 0x661100, 0xee3377, 0x004488,
                                  0x5b8c00, 0x7b2fd0, 0x00a0c6, 0x8c6d1f, 0xcc6677, 0xff7f50,
                                  0x4d5d9e, 0x8f4a2a, 0xc9a000, 0x006d6f, 0xb5007d};
static const int markers[] = {7, 5, 9, 13, 11, 15, 6, 4, 8, 12, 10, 14, 1, 2, 3};

series_style get_palette_style(guint index) {
    return (series_style){colors[index % G_N_ELEMENTS(colors)],
                          markers[index % G_N_ELEMENTS(markers)], DASH_SOLID};
}

bool find_variant_index(const char *name, guint *index) {
    const bl_variant_info *variant = bl_variant_named(name);
    for (*index = 0; variant && bl_variant_at(*index) != variant;)
        ++*index;
    return variant != nullptr;
}

/* Returns the first index that holds `name`, which may be nullptr, or else the palette's length. */
static guint find_palette_index(const GPtrArray *palette, const char *name) {
    guint index = 0;
    while (index < palette->len && g_strcmp0(palette->pdata[index], name) != 0)
        index++;
    return index;
}

/* The last free index that has a color of its own, so that a plugin does not look like a built-in
 * variant of another report. */
static guint find_plugin_index(const GPtrArray *palette) {
    for (guint index = G_N_ELEMENTS(colors); index-- > 0;)
        if (!palette->pdata[index])
            return index;
    return find_palette_index(palette, nullptr);
}

/* Plugins, and then variants with parameters, take the indexes that the others leave free. */
figure_context create_figure_context(const result_set *results) {
    g_autoptr(GPtrArray) variants = group_rows(results->measured_rows, DIMENSION_BIT(VARIANT));
    GPtrArray *palette = g_ptr_array_new();
    for (guint i = 0; i < variants->len + G_N_ELEMENTS(colors) || bl_variant_at(i); i++)
        g_ptr_array_add(palette, nullptr);
    for (guint i = 0, index = 0; i < variants->len; i++) {
        const char *name = get_variant_name(get_first_row(variants, i));
        if (find_variant_index(name, &index) && g_str_equal(bl_variant_at(index)->name, name))
            palette->pdata[index] = (void *)name;
    }
    for (guint i = 0; i < variants->len; i++)
        if (is_plugin_row(get_first_row(variants, i)))
            palette->pdata[find_plugin_index(palette)] =
                (void *)get_variant_name(get_first_row(variants, i));
    for (guint i = 0; i < variants->len; i++) {
        const char *name = get_variant_name(get_first_row(variants, i));
        if (find_palette_index(palette, name) == palette->len)
            palette->pdata[find_palette_index(palette, nullptr)] = (void *)name;
    }
    return (figure_context){results, palette, select_deviating_rows(results),
                            .charts = create_chart_list()};
}

void clear_figure_context(figure_context *context) {
    g_ptr_array_unref(context->palette_variants);
    g_ptr_array_unref(context->deviating_rows);
    g_ptr_array_unref(context->charts);
}

series_style get_variant_style(const figure_context *context, const result_row *row) {
    return get_palette_style(find_palette_index(context->palette_variants, get_variant_name(row)));
}

chart_point make_variant_point(const figure_context *context, guint panel_index,
                               const result_row *row, double x, double y) {
    chart_point point = make_chart_point(panel_index, get_variant_style(context, row), x, y);
    point.series = get_variant_name(row);
    /* The first variant of the registry is the reference that every reader knows. */
    point.is_pinned = is_plugin_row(row) || g_str_equal(point.series, bl_variant_at(0)->name);
    point.is_secondary = !point.is_pinned && strchr(point.series, ':'); /* it has parameters */
    return point;
}

dimension_set choose_series_dimension(const figure_context *context, const GPtrArray *rows,
                                      dimension_set x_dimensions) {
    static const dimension_set candidates[] = {DIMENSION_BIT(VARIANT), DIMENSION_BIT(BITS_OR_FPR),
                                               DIMENSION_BIT(K), DIMENSION_BIT(HASH),
                                               DIMENSION_BIT(SIZE)};
    const dimension_set varying = get_varying_dimensions(rows) & ~x_dimensions;
    if (context->series & varying)
        return context->series;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++)
        if (candidates[i] & varying)
            return candidates[i];
    return DIMENSION_BIT(VARIANT);
}

void apply_series_style(chart *figure, guint first_point, const GPtrArray *series_groups,
                        dimension_set series, const result_row *row) {
    if (series == DIMENSION_BIT(VARIANT))
        return;
    guint index = 0;
    while (!have_equal_dimensions(get_first_row(series_groups, index), row, series))
        index++;
    g_autofree char *name = describe_row(row, series);
    const series_style style = get_palette_style(index);
    add_legend_entry(figure, name, style);
    for (guint i = first_point; i < figure->points->len; i++) {
        chart_point *point = &g_array_index(figure->points, chart_point, i);
        point->style = (series_style){style.color, style.marker, point->style.dash};
        point->series = find_legend_entry(figure, name)->label;
        /* Values on a scale are sampled evenly, since the best few would all be alike. */
        point->is_pinned = is_sampled_index(index, series_groups->len, HIGHLIGHTED_SERIES_COUNT);
    }
}

void add_variant_legend(const figure_context *context, chart *figure, const GPtrArray *panels,
                        int dash) {
    g_autoptr(GPtrArray) rows = flatten_row_groups(panels);
    g_autoptr(GPtrArray) variants = group_rows(rows, DIMENSION_BIT(VARIANT));
    for (guint i = 0; i < variants->len; i++) {
        series_style style = get_variant_style(context, get_first_row(variants, i));
        style.dash = dash;
        add_legend_entry(figure, get_variant_name(get_first_row(variants, i)), style);
    }
}
