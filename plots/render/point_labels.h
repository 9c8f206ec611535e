/* Places the labels of markers so that they cover no marker and no other label. */
#pragma once

#include "plots/render/chart_layout.h"

/* In the pixels of chart_layout. */
typedef struct pixel_box {
    double left;
    double top;
    double width;
    double height;
} pixel_box;

typedef struct placed_label {
    const chart_point *point;
    pixel_box box;
    double marker_x;
    double marker_y;
    bool has_leader_line; /* it is not adjacent to its marker */
} placed_label;

/* Returns an empty box at the point of the label that is nearest to its marker. */
pixel_box get_leader_end(const placed_label *label);

/* Returns an array of placed_label, which borrows from `figure`. */
GArray *place_point_labels(const chart *figure, const chart_layout *layout);
