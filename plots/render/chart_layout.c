#include "plots/render/chart_layout.h"

#include <math.h>

#include "common/text.h"
#include "plots/render/text_width.h"

static constexpr int DEFAULT_HEIGHT = 675; /* 16:9; the height grows if the contents need it */
static constexpr int TITLE_FONT_SIZE = 24;
static constexpr int BODY_FONT_SIZE = 15;
static constexpr int TICK_FONT_SIZE = 14;
static constexpr int NOTE_FONT_SIZE = 13;
static constexpr int MAX_WORD_LENGTH = 60;

/* Smaller values, which a model can give, do not extend a log axis. */
static constexpr double MIN_LOG_AXIS_VALUE = 1e-40;

/* On a linear axis, one wide confidence interval would flatten every line. An interval is clipped
 * at this multiple of the highest point. */
static constexpr double MAX_OVERSHOOT = 1.5;

/* Outliers are drawn at this multiple of the largest other x. */
static constexpr double OUTLIER_GAP = 1.12;

/* A heat map with more rows does not grow to fit a line of text in each. */
static constexpr int MAX_LABELED_ROW_COUNT = 16;

/* The row height of a heat map with few rows, whose cells would otherwise be mostly empty. */
static constexpr int MAX_CELL_HEIGHT = 120;

static double get_line_width(const char *line, const void *font_size) {
    return estimate_text_width(line, *(const double *)font_size);
}

static GPtrArray *wrap_chart_text(const char *text, double font_size, double max_width) {
    g_autofree char *line = sanitize_line(text);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *original = *word;
        *word =
            abbreviate_text(original, (guint)fmin(MAX_WORD_LENGTH, max_width / (0.6 * font_size)));
    }
    g_autofree char *abbreviated = g_strjoinv(" ", words);
    return wrap_text(abbreviated, max_width, get_line_width, &font_size);
}

/* Breaks a long subtitle at its first separator, and not within the name of a CPU. */
static GPtrArray *wrap_subtitle(const char *subtitle, double max_width) {
    g_autoptr(GPtrArray) lines = wrap_chart_text(subtitle, BODY_FONT_SIZE, max_width);
    g_auto(GStrv) parts = g_strsplit(subtitle, SUBTITLE_SEPARATOR, lines->len > 1 ? 2 : 1);
    g_ptr_array_set_size(lines, 0);
    for (char **part = parts; *part; part++)
        g_ptr_array_extend_and_steal(lines, wrap_chart_text(*part, BODY_FONT_SIZE, max_width));
    return g_steal_pointer(&lines);
}

static double get_name_width(const char *name) {
    g_autofree char *abbreviated = abbreviate_text(name, MAX_NAME_LENGTH);
    return estimate_text_width(abbreviated, BODY_FONT_SIZE);
}

static double get_max_category_width(const GPtrArray *categories) {
    double width = 0;
    for (guint i = 0; i < categories->len; i++)
        width = fmax(width, get_name_width(categories->pdata[i]));
    return width;
}

static double get_max_label_width(const chart *figure, double font_size) {
    double width = 0;
    for (guint i = 0; i < figure->points->len; i++)
        width = fmax(width, estimate_text_width(get_chart_point(figure, i)->label, font_size));
    return width;
}

static void lay_out_horizontally(const chart *figure, chart_layout *layout) {
    double legend_width = 0;
    for (guint i = 0; i < figure->legend->len; i++)
        legend_width = fmax(legend_width, 66 + get_name_width(get_legend_entry(figure, i)->label));
    const double y_axis_width =
        figure->kind == CHART_BARS ? get_max_category_width(figure->y_categories) + 10 : 84;
    const double grid_right = CHART_WIDTH - CHART_MARGIN - round(legend_width);
    layout->column_count = figure->panel_titles->len == 4 ? 2 : MIN(figure->panel_titles->len, 3);
    layout->grid_left = CHART_MARGIN + round(y_axis_width);
    layout->legend_left = grid_right + 24;
    const double total_width = grid_right - layout->grid_left + COLUMN_GAP;
    layout->panel_width = floor(total_width / layout->column_count) - COLUMN_GAP;
}

static void wrap_panel_titles(const chart *figure, chart_layout *layout) {
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < figure->panel_titles->len; i++) {
        GPtrArray *lines = wrap_chart_text(figure->panel_titles->pdata[i], 1.08 * BODY_FONT_SIZE,
                                           layout->panel_width + 20);
        layout->title_line_count = MAX(layout->title_line_count, lines->len);
        g_ptr_array_add(titles, lines);
    }
    layout->title_lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < titles->len; i++) {
        const GPtrArray *lines = titles->pdata[i];
        for (guint j = 0; j < layout->title_line_count; j++)
            g_ptr_array_add(layout->title_lines, g_strdup(j < lines->len ? lines->pdata[j] : ""));
    }
}

static void lay_out_vertically(const chart *figure, chart_layout *layout) {
    const double row_count = ceil((double)figure->panel_titles->len / layout->column_count);
    const double title_height = layout->title_line_count ? 10 + 18.0 * layout->title_line_count : 0;
    layout->grid_top = 74 + 20.0 * layout->subtitle_lines->len + title_height;
    layout->row_gap = 40 + title_height;
    layout->legend_line_height = figure->legend->len > 16 ? 22 : 26;
    const double total_gap = (row_count - 1) * layout->row_gap;
    const double frame_height = layout->grid_top + 84 + 17.0 * layout->note_lines->len + total_gap;
    const double category_count = figure->y_categories->len;
    double height = fmax((DEFAULT_HEIGHT - frame_height) / row_count, 190);
    if (figure->kind == CHART_BARS)
        height = CLAMP(height, 22 * category_count, 64 * category_count + 20);
    if (figure->kind == CHART_HEAT_MAP && category_count <= MAX_LABELED_ROW_COUNT)
        height = CLAMP(height, 19 * category_count, MAX_CELL_HEIGHT * category_count);
    height =
        fmax(height, (layout->legend_line_height * figure->legend->len - total_gap) / row_count);
    layout->panel_height = floor(height);
    layout->height = round(frame_height + row_count * height);
}

typedef struct data_range {
    bool is_log;
    double low;
    double high;
} data_range;

static void extend_range(data_range *range, double value) {
    if (isfinite(value) && (value > MIN_LOG_AXIS_VALUE || !range->is_log)) {
        range->low = fmin(range->low, value);
        range->high = fmax(range->high, value);
    }
}

static void include_tolerance_band(const chart *figure, data_range *range) {
    if (figure->tolerance > 0) {
        extend_range(range, 1 - 1.2 * figure->tolerance);
        extend_range(range, 1 + 1.2 * figure->tolerance);
    }
}

static data_range compute_x_range(const chart *figure, guint panel_index, bool *has_outlier) {
    data_range range = {figure->x_axis.is_log, INFINITY, -INFINITY};
    const bool is_shared = !figure->x_axis.is_per_panel;
    for (guint i = 0; i < figure->points->len; i++) {
        const chart_point *point = get_chart_point(figure, i);
        if (point->is_clipped || (!is_shared && point->panel_index != panel_index))
            continue;
        *has_outlier |= point->is_outlier;
        if (point->is_outlier)
            continue;
        extend_range(&range, point->x);
        if (figure->is_dot_plot)
            extend_range(&range, point->low);
        if (figure->kind == CHART_BARS && !isnan(point->high))
            extend_range(&range, figure->x_axis.is_per_panel
                                     ? fmin(point->high, MAX_OVERSHOOT * point->x)
                                     : point->high);
    }
    for (guint i = 0; i < figure->reference_lines->len; i++) {
        const reference_line *line = &g_array_index(figure->reference_lines, reference_line, i);
        if (line->is_vertical && (is_shared || line->panel_index == panel_index))
            extend_range(&range, line->value);
    }
    if (figure->is_dot_plot)
        include_tolerance_band(figure, &range);
    return range;
}

static data_range compute_y_range(const chart *figure) {
    data_range range = {figure->y_axis.is_log, INFINITY, -INFINITY};
    data_range intervals = range;
    for (guint i = 0; i < figure->points->len; i++) {
        const chart_point *point = get_chart_point(figure, i);
        if (point->is_clipped)
            continue;
        extend_range(&range, point->y);
        extend_range(&range, point->line_y);
        extend_range(&range, point->low);
        extend_range(&intervals, point->high);
    }
    extend_range(&range,
                 range.is_log ? intervals.high : fmin(intervals.high, MAX_OVERSHOOT * range.high));
    for (guint i = 0; i < figure->reference_lines->len; i++) {
        const reference_line *line = &g_array_index(figure->reference_lines, reference_line, i);
        if (!line->is_vertical)
            extend_range(&range, line->value);
    }
    include_tolerance_band(figure, &range);
    return range;
}

/* Returns the axis maximum at which the label of every bar fits. */
static double fit_bar_labels(const chart *figure, const chart_layout *layout, guint panel_index,
                             double max_x) {
    double axis_max = max_x;
    for (guint i = 0; i < figure->points->len; i++) {
        const chart_point *bar = get_chart_point(figure, i);
        const double label_fraction =
            estimate_text_width(bar->label, TICK_FONT_SIZE) / layout->panel_width;
        if (!figure->x_axis.is_per_panel || bar->panel_index == panel_index)
            axis_max = fmax(axis_max, fmin(bar->x, max_x) / fmax(0.3, 1 - label_fraction));
    }
    return axis_max;
}

/* Returns the maximum of a dot plot's log axis at which its labels lie to the right of `range`. */
static double fit_label_column(const chart *figure, const chart_layout *layout, data_range range) {
    const double label_fraction = get_max_label_width(figure, TICK_FONT_SIZE) / layout->panel_width;
    return range.low * pow(range.high / range.low, 1 / fmax(0.3, 1 - 1.12 * label_fraction));
}

static void fit_x_scale(const chart *figure, chart_layout *layout, guint panel_index) {
    bool has_outlier = false;
    data_range x = compute_x_range(figure, panel_index, &has_outlier);
    if (has_outlier)
        x.high *= OUTLIER_GAP;
    layout->outlier_xs[panel_index] = x.high;
    if (figure->is_dot_plot)
        x.high = fit_label_column(figure, layout, x);
    else if (figure->kind == CHART_BARS)
        x.high = fit_bar_labels(figure, layout, panel_index, x.high);
    const tick_format format = figure->x_axis.format;
    double tick_width = format == TICKS_BYTES || format == TICKS_PERCENT ? 72 : 48;
    if (figure->x_categories->len)
        tick_width = get_max_category_width(figure->x_categories) + 6;
    const double tick_limit = layout->panel_width / tick_width;
    layout->x_scales[panel_index] =
        figure->x_categories->len
            ? fit_category_scale(figure->x_categories, tick_limit)
            : fit_numeric_scale(&figure->x_axis, x.low, x.high, fmin(tick_limit, 14));
}

static void fit_scales(const chart *figure, chart_layout *layout) {
    layout->x_scales = g_new(axis_scale, figure->panel_titles->len);
    layout->outlier_xs = g_new(double, figure->panel_titles->len);
    for (guint p = 0; p < figure->panel_titles->len; p++)
        fit_x_scale(figure, layout, p);
    const data_range y = compute_y_range(figure);
    layout->y_scale = figure->y_categories->len
                          ? fit_category_scale(figure->y_categories, layout->panel_height / 17)
                          : fit_numeric_scale(&figure->y_axis, y.low, y.high,
                                              fmin(layout->panel_height / 30, 11));
    if (figure->kind == CHART_BARS) /* bars.gp prints the categories, which ticks would shorten */
        layout->y_scale.tick_count = 0;
}

static void fit_cell_labels(const chart *figure, chart_layout *layout) {
    for (guint i = 0; i < figure->points->len; i++) {
        g_auto(GStrv) lines = g_strsplit(get_chart_point(figure, i)->label, "\n", -1);
        layout->cell_line_count = MAX(layout->cell_line_count, g_strv_length(lines));
    }
    const double width = layout->panel_width / figure->x_categories->len - 6;
    const double height = layout->panel_height / figure->y_categories->len - 3;
    const double font_size = floor(
        fmin(width / get_max_label_width(figure, 1), height / (1.4 * layout->cell_line_count)));
    layout->cell_font_size = font_size >= 10 ? fmin(font_size, BODY_FONT_SIZE) : 0;
}

chart_layout *compute_chart_layout(const chart *figure) {
    const double text_width = CHART_WIDTH - 2 * CHART_MARGIN;
    chart_layout *layout = g_new0(chart_layout, 1);
    const double title_fraction =
        text_width / estimate_text_width(figure->title, 1.08 * TITLE_FONT_SIZE);
    layout->title = abbreviate_text(
        figure->title,
        (guint)(fmin(1, title_fraction) * (double)g_utf8_strlen(figure->title, -1)) + 2);
    layout->subtitle_lines = wrap_subtitle(figure->subtitle->str, text_width);
    layout->note_lines = wrap_chart_text(figure->note->str, NOTE_FONT_SIZE, text_width);
    lay_out_horizontally(figure, layout);
    wrap_panel_titles(figure, layout);
    lay_out_vertically(figure, layout);
    fit_scales(figure, layout);
    if (figure->kind == CHART_HEAT_MAP)
        fit_cell_labels(figure, layout);
    return layout;
}

void free_chart_layout(chart_layout *layout) {
    g_free(layout->x_scales);
    g_free(layout->outlier_xs);
    g_free(layout->title);
    g_ptr_array_unref(layout->subtitle_lines);
    g_ptr_array_unref(layout->note_lines);
    g_ptr_array_unref(layout->title_lines);
    g_free(layout);
}
