#include "plots/figures/pareto_plot.h"

#include <math.h>

#include "common/format.h"
#include "common/text.h"
#include "plots/figures/figure_context.h"

/* In a panel with more entries, those off the front are muted. */
static constexpr guint MAX_UNMUTED_ENTRY_COUNT = 7;

/* In a panel with more entries, the muted variants with parameters have no label. */
static constexpr guint MAX_LABELED_ENTRY_COUNT = 26;

/* An entry is an outlier above this multiple of the lowest cost, unless it is on the front. */
static constexpr double OUTLIER_COST_RATIO = 2.6;

/* Costs within this ratio are equal, so that rounding to blocks puts no entry on the front. */
static constexpr double COST_TOLERANCE = 1.002;

static constexpr guint MAX_LABEL_NAME_LENGTH = 34;

static const pareto_entry *get_entry(const GArray *entries, guint index) {
    return &g_array_index(entries, pareto_entry, index);
}

static bool is_on_front(const GArray *entries, const chart_point *point) {
    for (guint i = 0; i < entries->len; i++) {
        const chart_point *other = &get_entry(entries, i)->point;
        if (!other->has_failed && other->x <= COST_TOLERANCE * point->x && other->y < point->y)
            return false;
    }
    return !point->has_failed;
}

static char *format_entry_label(const pareto_entry *entry, bool is_outlier, double target_fpr) {
    g_autofree char *name = abbreviate_text(entry->point.series, MAX_LABEL_NAME_LENGTH);
    GString *label = g_string_new(name);
    if (entry->k)
        g_string_append_printf(label, ", k = %u", entry->k);
    if (is_outlier)
        g_string_append_printf(label, ": %.0f bits →", entry->point.x);
    else if (entry->fpr.value == 0)
        g_string_append(label, " (exact)");
    else if (entry->point.has_failed || entry->fpr.is_upper_bound ||
             entry->fpr.value < NOTABLE_FPR_FRACTION * target_fpr)
        g_string_append_printf(label, " (%s)", format_fpr_label(entry->fpr).text);
    return g_string_free(label, false);
}

void init_pareto_chart(chart *figure) {
    figure->y_axis = (chart_axis){"Lookup time per key (ns)", .is_log = true};
    add_chart_note(figure, "Lower left is better. The dashed line is the Pareto front.");
}

static int compare_front_points(const void *a, const void *b) {
    return COMPARE(((const chart_point *)a)->x, ((const chart_point *)b)->x);
}

void add_pareto_panel(chart *figure, const GArray *entries, double target_fpr) {
    if (target_fpr > 0 && entries->len > 0)
        add_reference_line(figure, (reference_line){true, get_min_bits_per_key(target_fpr),
                                                    get_entry(entries, 0)->point.panel_index,
                                                    "lower bound"});
    double min_cost = INFINITY;
    for (guint i = 0; i < entries->len; i++)
        min_cost = fmin(min_cost, get_entry(entries, i)->point.x);
    const bool is_crowded = entries->len > MAX_UNMUTED_ENTRY_COUNT;
    g_autoptr(GArray) front = g_array_new(false, false, sizeof(chart_point));
    for (guint i = 0; i < entries->len; i++) {
        chart_point point = get_entry(entries, i)->point;
        const bool is_front = is_on_front(entries, &point);
        point.is_outlier = target_fpr > 0 && !is_front && point.x > OUTLIER_COST_RATIO * min_cost;
        g_autofree char *label =
            format_entry_label(get_entry(entries, i), point.is_outlier, target_fpr);
        point.is_label_optional = is_crowded && !is_front && !point.is_pinned && !point.has_failed;
        const bool is_unlabeled =
            point.is_label_optional && point.is_secondary && entries->len > MAX_LABELED_ENTRY_COUNT;
        point.label = is_unlabeled ? "" : label;
        if (point.is_label_optional) {
            point.style = (series_style){COLOR_MUTED, MARKER_DOT, 0};
            point.low = point.high = NAN;
        }
        add_chart_point(figure, point);
        chart_point front_point = make_chart_point(point.panel_index, THEORY_STYLE, point.x, NAN);
        front_point.line_y = point.y;
        front_point.series = "Pareto front";
        if (is_front)
            g_array_append_val(front, front_point);
    }
    g_array_sort(front, compare_front_points);
    for (guint i = 0; i < front->len; i++)
        add_chart_point(figure, g_array_index(front, chart_point, i));
}
