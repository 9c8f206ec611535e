#include "plots/render/point_labels.h"

#include <math.h>

#include "plots/render/text_width.h"

static constexpr int LABEL_FONT_SIZE = 15; /* as in lines.gp */
static constexpr int OPTIONAL_LABEL_FONT_SIZE = 13;
static constexpr double MARKER_RADIUS = 6;
static constexpr double MIN_DISTANCE = 9;
static constexpr double DISTANCE_STEP = 14;
static constexpr int MAX_RING_COUNT = 12;
static constexpr int OPTIONAL_RING_COUNT = 3;

/* Two labels that overlap are unreadable, so their common area counts this many times. */
static constexpr int LABEL_OVERLAP_WEIGHT = 4;

/* A line hides less than a label or a marker does, so it is sampled by small boxes. */
static constexpr int LINE_SAMPLE_COUNT = 24;

/* From the marker to the label, in order of preference. y points down. */
static const struct {
    double x;
    double y;
} directions[] = {{1, 0}, {-1, 0}, {0.7, -0.7},  {-0.7, 0.7},  {0.7, 0.7},  {-0.7, -0.7},
                  {0, 1}, {0, -1}, {0.9, -0.45}, {-0.9, 0.45}, {0.9, 0.45}, {-0.9, -0.45}};

static double get_axis_fraction(const chart_axis *axis, const axis_scale *scale, double value) {
    return axis->is_log ? log(value / scale->min) / log(scale->max / scale->min)
                        : (value - scale->min) / (scale->max - scale->min);
}

static pixel_box get_panel_box(const chart_layout *layout, guint panel_index) {
    const guint row = panel_index / layout->column_count;
    return (pixel_box){layout->grid_left +
                           panel_index % layout->column_count * (layout->panel_width + COLUMN_GAP),
                       layout->grid_top + row * (layout->panel_height + layout->row_gap),
                       layout->panel_width, layout->panel_height};
}

/* Returns an empty box at the point's x and at `y`. */
static pixel_box locate_point(const chart *figure, const chart_layout *layout,
                              const chart_point *point, double y) {
    const pixel_box panel = get_panel_box(layout, point->panel_index);
    const double x_fraction = get_axis_fraction(
        &figure->x_axis, &layout->x_scales[point->panel_index], get_drawn_x(layout, point));
    const double y_fraction = get_axis_fraction(&figure->y_axis, &layout->y_scale, y);
    return (pixel_box){.left = panel.left + panel.width * x_fraction,
                       .top = panel.top + panel.height * (1 - y_fraction)};
}

static pixel_box grow_box(pixel_box box, double margin) {
    return (pixel_box){box.left - margin, box.top - margin, box.width + 2 * margin,
                       box.height + 2 * margin};
}

static double get_overlap_area(pixel_box a, pixel_box b) {
    return fmax(0, fmin(a.left + a.width, b.left + b.width) - fmax(a.left, b.left)) *
           fmax(0, fmin(a.top + a.height, b.top + b.height) - fmax(a.top, b.top));
}

static double sum_overlap_areas(const GArray *obstacles, pixel_box box) {
    double area = 0;
    for (guint i = 0; i < obstacles->len; i++)
        area += get_overlap_area(box, g_array_index(obstacles, pixel_box, i));
    return area;
}

static pixel_box sample_line(pixel_box from, pixel_box to, int index) {
    const double fraction = (double)index / LINE_SAMPLE_COUNT;
    return grow_box((pixel_box){.left = from.left + (to.left - from.left) * fraction,
                                .top = from.top + (to.top - from.top) * fraction},
                    1);
}

static void add_line_obstacles(GArray *obstacles, pixel_box from, pixel_box to) {
    for (int i = 1; i < LINE_SAMPLE_COUNT; i++)
        g_array_append_vals(obstacles, (pixel_box[]){sample_line(from, to, i)}, 1);
}

static pixel_box find_nearest_point(pixel_box box, double x, double y) {
    return (pixel_box){.left = CLAMP(x, box.left - 2, box.left + box.width + 2),
                       .top = CLAMP(y, box.top, box.top + box.height)};
}

/* What a label at `box` would cover, with its leader line beyond its own marker. */
static double compute_obstruction(const placed_label *label, pixel_box box,
                                  const GArray *obstacles) {
    const pixel_box marker = {.left = label->marker_x, .top = label->marker_y};
    const pixel_box end = find_nearest_point(box, marker.left, marker.top);
    double area = sum_overlap_areas(obstacles, box);
    for (int i = 1; i < LINE_SAMPLE_COUNT; i++) {
        const pixel_box sample = sample_line(marker, end, i);
        if (hypot(sample.left - marker.left, sample.top - marker.top) > 2 * MARKER_RADIUS)
            area += sum_overlap_areas(obstacles, sample);
    }
    return area;
}

/* Markers, error bars, lines through consecutive points, and reference lines with their labels. */
static GArray *list_obstacles(const chart *figure, const chart_layout *layout) {
    GArray *obstacles = g_array_new(false, false, sizeof(pixel_box));
    for (guint i = 0; i < figure->points->len; i++) {
        const chart_point *point = get_chart_point(figure, i);
        const chart_point *previous = get_chart_point(figure, i > 0 ? i - 1 : 0);
        const pixel_box marker = locate_point(figure, layout, point, point->y);
        if (point->style.marker)
            g_array_append_vals(obstacles, (pixel_box[]){grow_box(marker, MARKER_RADIUS)}, 1);
        if (isfinite(point->low + point->high))
            add_line_obstacles(obstacles, locate_point(figure, layout, point, point->low),
                               locate_point(figure, layout, point, point->high));
        if (isfinite(previous->line_y + point->line_y) &&
            previous->panel_index == point->panel_index)
            add_line_obstacles(obstacles, locate_point(figure, layout, previous, previous->line_y),
                               locate_point(figure, layout, point, point->line_y));
    }
    for (guint i = 0; i < figure->reference_lines->len; i++) {
        const reference_line *line = &g_array_index(figure->reference_lines, reference_line, i);
        const chart_point point = {.panel_index = line->panel_index, .x = line->value};
        pixel_box box = locate_point(figure, layout, &point, layout->y_scale.max);
        box.width = 5 + estimate_text_width(line->label, OPTIONAL_LABEL_FONT_SIZE);
        box.height = 5 + OPTIONAL_LABEL_FONT_SIZE;
        const pixel_box line_box = {box.left, box.top, 1, layout->panel_height};
        if (line->is_vertical)
            g_array_append_vals(obstacles, (pixel_box[]){box, line_box}, 2);
    }
    return obstacles;
}

/* Sets label->box to the nearest free position, or else to the least obstructed one. Returns
 * whether it is free. */
static bool find_label_position(placed_label *label, const GArray *obstacles, pixel_box panel) {
    const bool is_optional = label->point->is_label_optional;
    const double font_size = is_optional ? OPTIONAL_LABEL_FONT_SIZE : 1.08 * LABEL_FONT_SIZE;
    pixel_box box = {.width = estimate_text_width(label->point->label, font_size),
                     .height = font_size};
    double min_area = INFINITY;
    for (int ring = 0; ring < (is_optional ? OPTIONAL_RING_COUNT : MAX_RING_COUNT); ring++) {
        const double distance = MIN_DISTANCE + ring * DISTANCE_STEP;
        for (size_t i = 0; i < G_N_ELEMENTS(directions) && min_area > 0; i++) {
            const double x = directions[i].x;
            const double y = directions[i].y;
            if (x == 0 && ring > 0) /* a vertical leader line would pass for an error bar */
                continue;
            box.left = label->marker_x + x * distance + (round(x) - 1) * box.width / 2;
            box.top = label->marker_y + y * distance + (round(y) - 1) * box.height / 2;
            const double outside_area = box.width * box.height - get_overlap_area(box, panel);
            const double area =
                floor(compute_obstruction(label, box, obstacles) + 4 * outside_area + 0.01);
            if (area < min_area) {
                min_area = area;
                label->box = box;
                label->has_leader_line = ring > 0;
            }
        }
    }
    return min_area == 0;
}

pixel_box get_leader_end(const placed_label *label) {
    return find_nearest_point(label->box, label->marker_x, label->marker_y);
}

GArray *place_point_labels(const chart *figure, const chart_layout *layout) {
    GArray *labels = g_array_new(false, false, sizeof(placed_label));
    g_autoptr(GArray) obstacles = nullptr;
    for (guint i = 0; figure->kind == CHART_LINES && i < 2 * figure->points->len; i++) {
        const chart_point *point = get_chart_point(figure, i % figure->points->len);
        if (!*point->label || point->is_label_optional != (i >= figure->points->len))
            continue;
        if (!obstacles)
            obstacles = list_obstacles(figure, layout);
        const pixel_box marker = locate_point(figure, layout, point, point->y);
        placed_label label = {point, .marker_x = marker.left, .marker_y = marker.top};
        if (!find_label_position(&label, obstacles, get_panel_box(layout, point->panel_index)) &&
            point->is_label_optional)
            continue;
        g_array_append_val(labels, label);
        for (int copy = 0; copy < LABEL_OVERLAP_WEIGHT; copy++)
            g_array_append_vals(obstacles, (pixel_box[]){grow_box(label.box, 2)}, 1);
        if (label.has_leader_line)
            add_line_obstacles(obstacles, marker, get_leader_end(&label));
    }
    return labels;
}
