/* The geometry of a chart, in SVG pixels from the top left corner. The margins are computed here,
 * not by gnuplot, so that SVG, PNG and PDF look alike. */
#pragma once

#include "plots/render/axis_scale.h"

constexpr int CHART_WIDTH = 1200;
constexpr int CHART_MARGIN = 32;
constexpr int COLUMN_GAP = 36;

/* Longer legend labels and bar categories are abbreviated. */
constexpr guint MAX_NAME_LENGTH = 44;

typedef struct chart_layout {
    double height;
    guint column_count;
    double grid_left;
    double grid_top;
    double panel_width;
    double panel_height;
    double row_gap;
    double legend_left;
    double legend_line_height;
    double cell_font_size; /* CHART_HEAT_MAP only; 0 if the labels do not fit */
    guint cell_line_count;
    axis_scale *x_scales; /* one for each panel */
    double *outlier_xs;   /* where each panel draws its outliers */
    axis_scale y_scale;

    char *title;
    GPtrArray *subtitle_lines;
    GPtrArray *note_lines;
    GPtrArray *title_lines; /* of the panels, title_line_count for each */
    guint title_line_count;
} chart_layout;

static inline double get_drawn_x(const chart_layout *layout, const chart_point *point) {
    return point->is_outlier ? MIN(point->x, layout->outlier_xs[point->panel_index]) : point->x;
}

chart_layout *compute_chart_layout(const chart *figure);
void free_chart_layout(chart_layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(chart_layout, free_chart_layout)
