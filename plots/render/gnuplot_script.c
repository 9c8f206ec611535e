#include "plots/render/gnuplot_script.h"

#include <math.h>
#include <string.h>

#include "common/text.h"
#include "plots/render/point_labels.h"

static const char frame_template[] = {
#embed "templates/frame.gp" suffix(, 0)
};
static const char lines_template[] = {
#embed "templates/lines.gp" suffix(, 0)
};
static const char bars_template[] = {
#embed "templates/bars.gp" suffix(, 0)
};
static const char dots_template[] = {
#embed "templates/dots.gp" suffix(, 0)
};
static const char heat_map_template[] = {
#embed "templates/heat_map.gp" suffix(, 0)
};

/* gnuplot runs `commands` inside double quotes, and single quotes cannot hold every string. So all
 * but a safe set of characters become octal escapes, which gnuplot decodes last. */
static void write_quoted(GString *script, const char *text) {
    g_autoptr(GString) svg_text = g_string_new(text);
    g_string_replace(svg_text, "]]>", "]] >", 0); /* invalid in SVG, and gnuplot would copy it */
    g_string_append_c(script, '"');
    bool follows_escape = false; /* a digit would be parsed as part of the escape */
    for (const char *cursor = svg_text->str; *cursor; cursor++) {
        const bool is_safe = g_ascii_isalpha(*cursor) || strchr(" .,:=+-/()%", *cursor) ||
                             (g_ascii_isdigit(*cursor) && !follows_escape);
        g_string_append_printf(script, is_safe ? "%c" : "\\%03o", (unsigned char)*cursor);
        follows_escape = !is_safe;
    }
    g_string_append_c(script, '"');
}

static void assign_string(GString *script, const char *variable, const char *text) {
    g_string_append_printf(script, "%s = ", variable);
    write_quoted(script, text);
    g_string_append_c(script, '\n');
}

/* gnuplot has no empty arrays, so each has a spare element, and `count_name` is its length. */
static void declare_arrays(GString *script, const char *count_name, guint count,
                           const char *arrays) {
    g_string_append_printf(script, "\n%s = %u", count_name, count);
    g_auto(GStrv) names = g_strsplit(arrays, " ", -1);
    for (char **name = names; *name; name++)
        g_string_append_printf(script, "; array %s[%u]", *name, count + 1);
    g_string_append_c(script, '\n');
}

/* `index` counts from 0, and gnuplot from 1. */
static void assign_element(GString *script, const char *array, guint index, const char *text) {
    g_autofree char *element = g_strdup_printf("%s[%u]", array, index + 1);
    assign_string(script, element, text);
}

static void assign_abbreviated(GString *script, const char *array, guint index, const char *name) {
    g_autofree char *abbreviated = abbreviate_text(name, MAX_NAME_LENGTH);
    assign_element(script, array, index, abbreviated);
}

static void assign_array(GString *script, const char *array, const GPtrArray *strings) {
    g_autofree char *count_name = g_strconcat(array, "_count", nullptr);
    declare_arrays(script, count_name, strings->len, array);
    for (guint i = 0; i < strings->len; i++)
        assign_element(script, array, i, strings->pdata[i]);
}

static void write_ticks(GString *script, char axis_name, const axis_scale *scale, bool has_labels) {
    g_string_append_printf(script, scale->tick_count ? "set %ctics (" : "unset %ctics", axis_name);
    for (guint i = 0; i < scale->tick_count; i++) {
        g_autoptr(GString) label = g_string_new(has_labels ? scale->ticks[i].label.text : "");
        g_string_replace(label, "%", "%%", 0); /* gnuplot reads a tick label as a format */
        write_quoted(script, label->str);
        g_string_append_printf(script, " %.12e%s", scale->ticks[i].value,
                               i + 1 < scale->tick_count ? ", " : ")");
    }
}

static void write_axis(GString *script, char name, const chart_axis *axis) {
    g_autofree char *label_variable = g_strdup_printf("\n%c_label", name);
    assign_string(script, label_variable, axis->label);
    g_string_append_printf(script, "%c_log = %d\n", name, axis->is_log);
}

static void write_axes(GString *script, const chart *figure, const chart_layout *layout) {
    write_axis(script, 'x', &figure->x_axis);
    declare_arrays(script, "x_scale_count", figure->panel_titles->len, "x_mins x_maxes x_tics");
    for (guint p = 1; p <= figure->panel_titles->len; p++) {
        const axis_scale *scale = &layout->x_scales[p - 1];
        g_string_append_printf(script, "x_mins[%u] = %.12e; x_maxes[%u] = %.12e\nx_tics[%u] = '", p,
                               scale->min, p, scale->max, p);
        write_ticks(script, 'x', scale, true);
        g_string_append(script, "'\n");
    }
    write_axis(script, 'y', &figure->y_axis);
    g_string_append_printf(script, "y_min = %.12e; y_max = %.12e\n", layout->y_scale.min,
                           layout->y_scale.max);
    g_string_append(script, "y_tics = '");
    write_ticks(script, 'y', &layout->y_scale, true);
    g_string_append(script, "'\ny_tics_unlabeled = '");
    write_ticks(script, 'y', &layout->y_scale, false);
    g_string_append(script, "'\n");
    if (figure->kind != CHART_BARS)
        return;
    declare_arrays(script, "category_count", figure->y_categories->len, "category");
    for (guint i = 0; i < figure->y_categories->len; i++)
        assign_abbreviated(script, "category", i, figure->y_categories->pdata[i]);
}

static void write_frame(GString *script, const chart *figure, const chart_layout *layout) {
    assign_string(script, "name", figure->name);
    assign_string(script, "title", layout->title);
    assign_array(script, "subtitle", layout->subtitle_lines);
    assign_array(script, "note", layout->note_lines);
    assign_array(script, "panel_title", layout->title_lines);
    g_string_append_printf(
        script,
        "title_line_count = %u\n\nwidth = %d; height = %g; margin = %d\n"
        "panel_count = %u; column_count = %u; panel_width = %g; panel_height = %g\n"
        "grid_left = %g; grid_top = %g; column_gap = %d; row_gap = %g\n"
        "legend_left = %g; legend_line_height = %g\n",
        layout->title_line_count, CHART_WIDTH, layout->height, CHART_MARGIN,
        figure->panel_titles->len, layout->column_count, layout->panel_width, layout->panel_height,
        layout->grid_left, layout->grid_top, COLUMN_GAP, layout->row_gap, layout->legend_left,
        layout->legend_line_height);
}

static void write_point_sizes(GString *script, const chart *figure, const chart_layout *layout) {
    if (figure->kind == CHART_HEAT_MAP) {
        /* gnuplot anchors a label at its first line, so centering needs an offset. */
        const double offset_px =
            0.6 * (MAX(layout->cell_line_count, 1) - 1) * layout->cell_font_size;
        g_string_append_printf(script, "cell_font_size = %g; text_lift = %g\n",
                               fmax(layout->cell_font_size, 1),
                               offset_px * figure->y_categories->len / layout->panel_height);
    } else if (figure->is_dot_plot) {
        g_string_append_printf(script, "tolerance = %g\n", figure->tolerance);
    } else if (figure->kind == CHART_LINES) {
        double marker_count = 1;
        for (guint i = 0; i < figure->points->len; i++)
            marker_count += get_chart_point(figure, i)->style.marker != 0;
        const double spacing_px = layout->panel_width * figure->panel_titles->len / marker_count;
        g_string_append_printf(script, "marker_size = %.2f; error_bar_width = %g; tolerance = %g\n",
                               CLAMP(0.45 * sqrt(spacing_px), 0.6, 1.3), spacing_px < 3 ? 0.5 : 1.2,
                               figure->tolerance);
    }
}

static void write_legend(GString *script, const chart *figure) {
    declare_arrays(script, "legend_count", figure->legend->len,
                   "legend_label legend_color legend_marker legend_size legend_dash");
    for (guint i = 1; i <= figure->legend->len; i++) {
        const legend_entry *entry = get_legend_entry(figure, i - 1);
        const series_style *style = &entry->style;
        const bool is_large = figure->kind == CHART_HEAT_MAP || style->color == COLOR_ERROR ||
                              (style->color == COLOR_TEXT && style->marker == MARKER_CIRCLE);
        assign_abbreviated(script, "legend_label", i - 1, entry->label);
        g_string_append_printf(script,
                               "legend_color[%u] = 0x%06x; legend_marker[%u] = %d; "
                               "legend_size[%u] = %g; legend_dash[%u] = %d\n",
                               i, style->color, i, style->marker, i, is_large ? 2 : 1.1, i,
                               style->dash);
    }
}

static void write_reference_lines(GString *script, const chart *figure) {
    declare_arrays(script, "ref_count", figure->reference_lines->len,
                   "ref_label ref_is_vertical ref_value ref_panel");
    for (guint i = 1; i <= figure->reference_lines->len; i++) {
        const reference_line *line = &g_array_index(figure->reference_lines, reference_line, i - 1);
        const bool is_in_one_panel = figure->kind == CHART_BARS || figure->x_axis.is_per_panel;
        assign_element(script, "ref_label", i - 1, line->label);
        g_string_append_printf(
            script, "ref_is_vertical[%u] = %d; ref_value[%u] = %.12e; ref_panel[%u] = %u\n", i,
            line->is_vertical, i, line->value, i, is_in_one_panel ? line->panel_index + 1 : 0);
    }
}

static void write_point_labels(GString *script, const chart *figure, const chart_layout *layout) {
    g_autoptr(GArray) labels = place_point_labels(figure, layout);
    declare_arrays(script, "label_count", labels->len,
                   "label_text label_x label_y label_color label_is_optional label_is_left "
                   "leader_x0 leader_y0 leader_x1 leader_y1");
    for (guint i = 1; i <= labels->len; i++) {
        const placed_label *label = &g_array_index(labels, placed_label, i - 1);
        const chart_point *point = label->point;
        /* The width is an estimate, so the end that is nearest to the marker is the anchor. */
        const bool is_left = label->box.left + label->box.width < label->marker_x;
        const pixel_box end = get_leader_end(label);
        assign_element(script, "label_text", i - 1, point->label);
        g_string_append_printf(script,
                               "label_x[%u] = %.1f; label_y[%u] = %.1f; label_color[%u] = 0x%06x; "
                               "label_is_optional[%u] = %d; label_is_left[%u] = %d\n",
                               i, label->box.left + (is_left ? label->box.width : 0), i,
                               label->box.top + label->box.height / 2, i,
                               point->is_label_optional
                                   ? COLOR_GRAY
                                   : blend_colors(point->style.color, COLOR_TEXT, 0.25),
                               i, point->is_label_optional, i, is_left);
        if (label->has_leader_line)
            g_string_append_printf(script,
                                   "leader_x0[%u] = %.1f; leader_y0[%u] = %.1f; "
                                   "leader_x1[%u] = %.1f; leader_y1[%u] = %.1f\n",
                                   i, label->marker_x, i, label->marker_y, i, end.left, i, end.top);
        else
            g_string_append_printf(script, "leader_x0[%u] = 0\n", i);
    }
}

/* A dotted line stays visible on a solid one that it coincides with. */
static bool is_overlay(const chart_point *point) {
    return !point->style.marker && point->style.dash == DASH_DOTTED;
}

/* All the cells of a heat map's panel are one series. */
static int compare_series(const chart *figure, const chart_point *a, const chart_point *b) {
    if (a->panel_index != b->panel_index)
        return a->panel_index < b->panel_index ? -1 : 1;
    if (figure->kind == CHART_HEAT_MAP)
        return 0;
    if ((a->style.color == COLOR_MUTED) != (b->style.color == COLOR_MUTED))
        return a->style.color == COLOR_MUTED ? -1 : 1;
    if (is_overlay(a) != is_overlay(b))
        return is_overlay(a) ? 1 : -1;
    if (a->style.marker != b->style.marker) /* other lines without markers are drawn first */
        return a->style.marker < b->style.marker ? -1 : 1;
    if (a->style.color != b->style.color)
        return a->style.color < b->style.color ? -1 : 1;
    return a->style.dash != b->style.dash ? a->style.dash - b->style.dash
                                          : strcmp(a->series, b->series);
}

static int compare_points(const void *left, const void *right, void *figure) {
    const chart_point *a = left;
    const chart_point *b = right;
    const int order = compare_series(figure, a, b);
    return order ? order : (a->x > b->x) - (a->x < b->x);
}

/* A label starts to the right of the bar and of the panel's reference lines. */
static double get_bar_label_x(const chart *figure, const chart_point *bar) {
    double x = bar->x;
    for (guint i = 0; i < figure->reference_lines->len; i++) {
        const reference_line *line = &g_array_index(figure->reference_lines, reference_line, i);
        x = line->panel_index == bar->panel_index ? fmax(x, line->value) : x;
    }
    return x;
}

/* Writes a data row, with the columns that write_series_header() names. */
static void write_point(GString *data, const chart *figure, const chart_point *point,
                        bool is_only_point, guint label_index) {
    const bool has_lines = figure->kind == CHART_LINES;
    double line = figure->y_axis.is_log && point->line_y <= 0 ? NAN : point->line_y;
    if (figure->kind == CHART_BARS)
        line = get_bar_label_x(figure, point);
    const double values[] = {
        point->x,
        has_lines && point->is_upper_bound ? NAN : point->y,
        point->low,
        point->high,
        line,
        has_lines && is_only_point && point->style.marker && line != point->y ? line : NAN,
        point->is_upper_bound ? point->y : NAN,
        point->is_best ? (has_lines ? line : point->y) : NAN,
        is_failure_marked(figure, point) ? point->y : NAN,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        g_string_append_printf(data, isfinite(values[i]) ? "%.9g\t" : "NaN\t", values[i]);
    g_string_append_printf(data, "%u\t%u\n", point->style.color, label_index + 1);
}

static void write_series_header(GString *script, GString *data, const chart *figure,
                                const chart_point *point, guint number) {
    const series_style *style = &point->style;
    g_string_append_printf(script, "color[%u] = 0x%06x; marker[%u] = %d; dash[%u] = %d\n", number,
                           style->color, number, style->marker, number,
                           MAX(style->dash, DASH_SOLID));
    const char *panel_title = figure->panel_titles->pdata[point->panel_index];
    const char *series_name = figure->kind == CHART_HEAT_MAP ? "" : get_series_name(figure, point);
    g_autofree char *name =
        g_strconcat(panel_title, *panel_title && *series_name ? ", " : "", series_name, nullptr);
    g_autofree char *comment = sanitize_line(name);
    g_string_append_printf(
        data, "%s# Series %u: %s\nx\ty\tlow\thigh\tline\tlone\tbound\tbest\tfailed\tcolour\ttext\n",
        number > 1 ? "\n\n" : "", number, comment);
}

static void write_series(GString *script, GString *data, const chart *figure,
                         const chart_layout *layout) {
    const bool has_labels = figure->kind == CHART_BARS || layout->cell_font_size > 0;
    g_autoptr(GArray) sorted = g_array_copy(figure->points);
    for (guint i = 0; i < sorted->len; i++) {
        chart_point *point = &g_array_index(sorted, chart_point, i);
        point->x = get_drawn_x(layout, point);
        if (point->is_outlier && figure->kind == CHART_BARS)
            point->low = point->high = NAN;
    }
    g_array_sort_with_data(sorted, compare_points, (void *)figure);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) assignments = g_string_new("");
    guint series_count = 0;
    for (guint i = 0; i < sorted->len; i++) {
        const chart_point *point = &g_array_index(sorted, chart_point, i);
        const bool is_first = i == 0 || compare_series(figure, point - 1, point) != 0;
        const bool is_last = i + 1 == sorted->len || compare_series(figure, point, point + 1) != 0;
        if (i == 0 || point[-1].panel_index != point->panel_index)
            g_string_append_printf(assignments, "first_series[%u] = %u\n", point->panel_index + 1,
                                   series_count + 1);
        if (is_first)
            write_series_header(assignments, data, figure, point, ++series_count);
        write_point(data, figure, point, is_first && is_last,
                    intern_category(labels, has_labels ? point->label : ""));
    }
    declare_arrays(script, "series_count", series_count, "color marker dash first_series");
    g_string_append_printf(script, "%sfirst_series[%u] = %u\n", assignments->str,
                           figure->panel_titles->len + 1, series_count + 1);
    assign_array(script, "text", labels);
}

void write_gnuplot_script(const chart *figure, GString *script, GString *data) {
    static const char *const templates[] = {[CHART_LINES] = lines_template,
                                            [CHART_BARS] = bars_template,
                                            [CHART_HEAT_MAP] = heat_map_template};
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    g_string_append_printf(script, SCRIPT_HEADER_FORMAT, figure->name);
    g_string_append_printf(script,
                           "# To redraw it, in this directory, as svg, png or pdf:\n"
                           "#     gnuplot -e \"format='png'\" %s.gp\n\n",
                           figure->name);
    write_frame(script, figure, layout);
    write_point_sizes(script, figure, layout);
    write_axes(script, figure, layout);
    write_legend(script, figure);
    write_reference_lines(script, figure);
    write_point_labels(script, figure, layout);
    write_series(script, data, figure, layout);
    g_string_append(script, frame_template);
    g_string_append(script, figure->is_dot_plot ? dots_template : templates[figure->kind]);
}
