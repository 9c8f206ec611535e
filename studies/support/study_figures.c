#include "studies/support/study_figures.h"

#include <math.h>

#include "plots/figures/figure_context.h"
#include "plots/figures/figure_list.h"

static chart *add_chart(study_run *run, chart *figure) {
    g_autofree char *name = figure->name;
    figure->name = g_strconcat(run->descriptor->name, "-", name, nullptr);
    if (figure->panel_titles->len == 0)
        g_ptr_array_add(figure->panel_titles, g_strdup(""));
    g_ptr_array_add(run->charts, figure);
    return figure;
}

chart *add_line_chart(study_run *run, const char *name, const char *title, chart_axis x_axis,
                      chart_axis y_axis) {
    chart *figure = add_chart(run, create_chart(CHART_LINES, name, title));
    figure->x_axis = x_axis;
    figure->y_axis = y_axis;
    return figure;
}

chart *add_bar_chart(study_run *run, const char *name, const char *title, const char *x_label) {
    chart *figure = add_chart(run, create_chart(CHART_BARS, name, title));
    figure->x_axis = (chart_axis){x_label, .starts_at_zero = true};
    return figure;
}

void add_sweep_figure(study_run *run, const result_set *results, const char *name) {
    g_autoptr(GPtrArray) charts = build_figures(results, 0);
    guint index = 0;
    if (g_ptr_array_find(charts, find_chart(charts, name), &index))
        add_chart(run, g_ptr_array_steal_index(charts, index));
}

static void add_point_with_interval(chart *figure, chart_point point, interval_estimate estimate) {
    if (!point.is_upper_bound && estimate.low < estimate.high) {
        point.low = estimate.low;
        point.high = estimate.high;
    }
    add_chart_point(figure, point);
}

void add_series_point(chart *figure, const char *series, double x, interval_estimate y,
                      double line_y) {
    const legend_entry *entry = find_legend_entry(figure, series);
    guint index = 0;
    const series_style style =
        isnan(y.value) ? THEORY_STYLE
        : entry
            ? entry->style
            : get_palette_style(find_variant_index(series, &index) ? index : figure->legend->len);
    const bool is_upper_bound = figure->y_axis.is_log && y.value == 0;
    chart_point point = make_chart_point(0, style, x, is_upper_bound ? y.high : y.value);
    point.is_upper_bound = is_upper_bound;
    point.line_y = line_y;
    add_point_with_interval(figure, point, y);
    add_legend_entry(
        figure, series,
        (series_style){style.color, style.marker, entry || !isnan(line_y) ? style.dash : 0});
}

void add_labeled_bar(chart *figure, const char *category, interval_estimate length,
                     const char *label) {
    guint index = 0;
    const bool is_variant = find_variant_index(category, &index);
    chart_point bar = make_chart_point(0, get_palette_style(index), length.value,
                                       intern_category(figure->y_categories, category));
    bar.style.color = is_variant ? bar.style.color : COLOR_GRAY;
    bar.label = label;
    add_point_with_interval(figure, bar, length);
}

void add_bar(chart *figure, const char *category, interval_estimate length, claim_unit unit) {
    figure->x_axis.format = unit == AS_RATE ? TICKS_PERCENT : TICKS_NUMBER;
    add_labeled_bar(figure, category, length, format_claim_value(unit, length.value).text);
}
