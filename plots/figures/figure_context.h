/* What the figures of one report share: the results, and a color and marker for each variant. */
#pragma once

#include "plots/figures/real_rate.h"
#include "plots/render/chart.h"

/* What distinguishes the figures that share a plot function. */
typedef struct figure_options {
    call_mode call;
    bool is_compat;            /* plots the variants of other systems */
    const char *superseded_by; /* the name of an earlier figure that makes this one redundant */
} figure_options;

typedef struct figure_context {
    const result_set *results;
    GPtrArray *palette_variants; /* the name of the variant at each palette index, or nullptr */
    GPtrArray *deviating_rows;   /* see real_rate.h */
    dimension_set series;        /* the dimension that the user chose for the lines; 0 if none */
    GPtrArray *charts;           /* the figures built so far */
    figure_options options;      /* of the figure being built */
} figure_context;

figure_context create_figure_context(const result_set *results);
void clear_figure_context(figure_context *context);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(figure_context, clear_figure_context)

/* For limits and other lines that are computed, not measured. */
constexpr series_style THEORY_STYLE = {COLOR_GRAY, 0, DASH_LONG};

/* A color and a marker, with a solid line. */
series_style get_palette_style(guint index);

/* A variant's palette index is its registry index, so that it looks the same in every report.
 * Ignores parameters in `name`. Returns false and sets *index to 0 for an unknown variant. */
bool find_variant_index(const char *name, guint *index);

series_style get_variant_style(const figure_context *context, const result_row *row);

/* A marker with the style and the name of the row's variant. */
chart_point make_variant_point(const figure_context *context, guint panel_index,
                               const result_row *row, double x, double y);

/* Adds a legend entry for each variant in `panels`, a list of row lists. */
void add_variant_legend(const figure_context *context, chart *figure, const GPtrArray *panels,
                        int dash);

/* Returns the dimension that distinguishes the lines: the user's choice; else the variant; else,
 * with a single variant, the first other one that varies. */
dimension_set choose_series_dimension(const figure_context *context, const GPtrArray *rows,
                                      dimension_set x_dimensions);

/* Gives the points from `first_point` on the style and name of the value that `row` has among the
 * sorted groups `series_groups`, and adds their legend entry. Does nothing for variants. */
void apply_series_style(chart *figure, guint first_point, const GPtrArray *series_groups,
                        dimension_set series, const result_row *row);

static inline const char *get_variant_name(const result_row *row) {
    return row->dimensions[DIMENSION_VARIANT].text;
}

static inline double get_probe_count(const result_row *row) {
    return row->record->shape.k;
}

static inline const result_row *get_first_row(const GPtrArray *groups, guint group_index) {
    return get_row(groups->pdata[group_index], 0);
}
