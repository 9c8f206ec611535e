#include "plots/render/chart_simplifier.h"

#include <math.h>

#include "common/text.h"

static constexpr guint MAX_UNMUTED_SERIES_COUNT = 12;
static constexpr guint MAX_BAR_COUNT = 22;
static constexpr double SECONDARY_PENALTY = 0.15;
static constexpr double COINCIDENCE_RATIO = 1.08;

/* A series or a bar category. A lower score is better. */
typedef struct ranked_name {
    const char *name;
    double score;
    guint index; /* before sorting */
} ranked_name;

static int compare_scores(const void *left, const void *right) {
    const ranked_name *a = left;
    const ranked_name *b = right;
    return (a->score > b->score) - (a->score < b->score);
}

static guint find_name_index(const GArray *names, const char *name) {
    guint index = 0;
    while (index < names->len && !g_str_equal(g_array_index(names, ranked_name, index).name, name))
        index++;
    return index;
}

/* ---- Lines ---- */

static int compare_x(const void *left, const void *right) {
    const chart_point *a = *(const chart_point *const *)left;
    const chart_point *b = *(const chart_point *const *)right;
    return a->panel_index != b->panel_index ? (int)a->panel_index - (int)b->panel_index
                                            : (a->x > b->x) - (a->x < b->x);
}

/* An upper bound says less about a series than its line does. */
static double get_ranked_y(const chart_point *point) {
    return point->line_y > 0 ? point->line_y : point->y;
}

/* Returns the series' y at the x of `point`, or NaN outside its range. `series` is sorted. */
static double interpolate_y(const GPtrArray *series, const chart_point *point) {
    for (guint i = 1; i < series->len; i++) {
        const chart_point *a = series->pdata[i - 1];
        const chart_point *b = series->pdata[i];
        if (a->panel_index == point->panel_index && b->panel_index == point->panel_index &&
            a->x <= point->x && point->x <= b->x && a->x < b->x)
            return get_ranked_y(a) *
                   pow(get_ranked_y(b) / get_ranked_y(a), (point->x - a->x) / (b->x - a->x));
    }
    return NAN;
}

/* The mean share of the other series that are better at the same x. With a tolerance band, the
 * series that deviate most come first. */
static double score_series(const chart *figure, const GPtrArray *all_series, guint index) {
    const GPtrArray *series = all_series->pdata[index];
    double better_count = 0;
    double comparison_count = 1;
    double max_deviation = 0;
    for (guint i = 0; i < series->len; i++) {
        const chart_point *point = series->pdata[i];
        if (point->is_pinned)
            return -INFINITY;
        max_deviation = fmax(max_deviation, fmax(point->low - 1, 1 - point->high));
        for (guint j = 0; j < all_series->len && figure->tolerance == 0; j++) {
            const double y = j == index ? NAN : interpolate_y(all_series->pdata[j], point);
            better_count +=
                figure->is_higher_better ? y > get_ranked_y(point) : y < get_ranked_y(point);
            comparison_count += !isnan(y);
        }
    }
    const bool is_secondary = ((const chart_point *)series->pdata[0])->is_secondary;
    return figure->tolerance > 0
               ? -max_deviation
               : (better_count + 0.5) / comparison_count + is_secondary * SECONDARY_PENALTY;
}

static bool are_series_coincident(const GPtrArray *a, const GPtrArray *b) {
    double log_distance = 0;
    guint count = 0;
    for (guint i = 0; i < a->len; i++) {
        const chart_point *point = a->pdata[i];
        const double distance = fabs(log(interpolate_y(b, point) / get_ranked_y(point)));
        log_distance += isfinite(distance) ? distance : 0;
        count += isfinite(distance) ? 1 : 0;
    }
    return log_distance < count * log(COINCIDENCE_RATIO);
}

/* A series that would be hidden behind a better one ranks last. `names` is sorted. */
static void demote_coincident_series(GArray *names, const GPtrArray *all_series) {
    for (guint i = 0; i < names->len; i++) {
        ranked_name *entry = &g_array_index(names, ranked_name, i);
        for (guint j = 0; j < i && isfinite(entry->score); j++) {
            const ranked_name *better = &g_array_index(names, ranked_name, j);
            if (better->score < INFINITY && are_series_coincident(all_series->pdata[entry->index],
                                                                  all_series->pdata[better->index]))
                entry->score = INFINITY;
        }
    }
    g_array_sort(names, compare_scores);
}

/* Returns the series that have markers and a legend entry, the best first. */
static GArray *rank_series(const chart *figure) {
    GArray *names = g_array_new(false, false, sizeof(ranked_name));
    g_autoptr(GPtrArray) all_series =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < figure->points->len; i++) {
        const chart_point *point = get_chart_point(figure, i);
        if (!point->style.marker || !find_legend_entry(figure, point->series))
            continue;
        const guint index = find_name_index(names, point->series);
        if (index == names->len) {
            g_array_append_vals(names, &(ranked_name){.name = point->series, .index = index}, 1);
            g_ptr_array_add(all_series, g_ptr_array_new());
        }
        g_ptr_array_add(all_series->pdata[index], (void *)point);
    }
    for (guint i = 0; i < names->len; i++)
        g_ptr_array_sort(all_series->pdata[i], compare_x);
    for (guint i = 0; i < names->len && names->len > MAX_UNMUTED_SERIES_COUNT; i++)
        g_array_index(names, ranked_name, i).score = score_series(figure, all_series, i);
    g_array_sort(names, compare_scores);
    if (names->len > MAX_UNMUTED_SERIES_COUNT && figure->tolerance == 0)
        demote_coincident_series(names, all_series);
    return names;
}

static guint count_kept_names(const GArray *names, guint min_count) {
    guint count = MIN(min_count, names->len);
    while (count < names->len && g_array_index(names, ranked_name, count).score == -INFINITY)
        count++;
    return count;
}

static void remove_unused_failure_legend(chart *figure) {
    for (guint i = 0; i < figure->points->len; i++)
        if (is_failure_marked(figure, get_chart_point(figure, i)))
            return;
    for (guint i = figure->legend->len; i-- > 0;)
        if (get_legend_entry(figure, i)->style.color == COLOR_ERROR &&
            get_legend_entry(figure, i)->style.marker == MARKER_BOX)
            g_array_remove_index(figure->legend, i);
}

static void mute_series(chart *figure) {
    g_autoptr(GArray) names = rank_series(figure);
    const guint kept_count = count_kept_names(names, HIGHLIGHTED_SERIES_COUNT);
    if (names->len <= MAX(MAX_UNMUTED_SERIES_COUNT, kept_count))
        return;
    g_array_remove_range(names, 0, kept_count);
    for (guint i = 0; i < figure->points->len; i++) {
        chart_point *point = &g_array_index(figure->points, chart_point, i);
        if (find_name_index(names, point->series) < names->len)
            point->style = (series_style){COLOR_MUTED, MARKER_DOT, point->style.dash};
    }
    int dash = 0;
    for (guint i = figure->legend->len; i-- > 0;) {
        if (find_name_index(names, get_legend_entry(figure, i)->label) < names->len) {
            dash = get_legend_entry(figure, i)->style.dash;
            g_array_remove_index(figure->legend, i);
        }
    }
    g_autofree char *label = g_strdup_printf("%u others", names->len);
    const legend_entry entry = {g_string_chunk_insert(figure->strings, label),
                                {COLOR_MUTED, MARKER_DOT, dash}};
    g_array_insert_val(figure->legend, kept_count, entry);
    remove_unused_failure_legend(figure);
    add_chart_note(figure, "The CSV file of this figure names the gray series.");
}

/* ---- Bars ---- */

/* Scores each category by its shortest bar in the first panel that has one. One with only missing
 * results ranks last. */
static GArray *rank_categories(const chart *figure) {
    GArray *names = g_array_new(false, false, sizeof(ranked_name));
    for (guint category = 0; category < figure->y_categories->len; category++) {
        const chart_point *first = nullptr;
        for (guint i = 0; i < figure->points->len; i++) {
            const chart_point *bar = get_chart_point(figure, i);
            if (bar->y == category && !bar->is_missing &&
                (!first || bar->panel_index < first->panel_index))
                first = bar;
        }
        const ranked_name entry = {figure->y_categories->pdata[category],
                                   first ? 1e12 * first->panel_index + first->x : INFINITY,
                                   category};
        g_array_append_val(names, entry);
    }
    g_array_sort(names, compare_scores);
    return names;
}

/* A category is essential if it is pinned, or has the shortest bar of some panel. */
static bool is_essential_category(const chart *figure, guint category) {
    for (guint i = 0; i < figure->points->len; i++) {
        const chart_point *bar = get_chart_point(figure, i);
        if (bar->y != category)
            continue;
        bool is_shortest = !bar->is_missing;
        for (guint j = 0; j < figure->points->len && is_shortest; j++) {
            const chart_point *other = get_chart_point(figure, j);
            is_shortest =
                other->panel_index != bar->panel_index || other->is_missing || other->x >= bar->x;
        }
        if (is_shortest || bar->is_pinned)
            return true;
    }
    return false;
}

static bool is_secondary_category(const chart *figure, guint category) {
    for (guint i = 0; i < figure->points->len; i++)
        if (get_chart_point(figure, i)->y == category && get_chart_point(figure, i)->is_secondary)
            return true;
    return false;
}

static void omit_longest_bars(const chart *figure, GArray *names, bool is_secondary,
                              GPtrArray *omitted) {
    for (guint i = names->len; i-- > 0 && names->len > MAX_BAR_COUNT;) {
        const ranked_name entry = g_array_index(names, ranked_name, i);
        if ((isinf(entry.score) || is_secondary_category(figure, entry.index) == is_secondary) &&
            !is_essential_category(figure, entry.index)) {
            g_ptr_array_insert(omitted, 0, (void *)entry.name);
            g_array_remove_index(names, i);
        }
    }
}

static void rank_bars(chart *figure) {
    g_autoptr(GArray) names = rank_categories(figure);
    g_autoptr(GPtrArray) omitted = g_ptr_array_new();
    omit_longest_bars(figure, names, true, omitted);
    omit_longest_bars(figure, names, false, omitted);
    g_autofree char *list = join_as_list(omitted, 3);
    if (omitted->len)
        add_chart_note(figure, "Omitted: %s.", list);
    g_autoptr(GPtrArray) categories = figure->y_categories;
    figure->y_categories = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < names->len; i++)
        intern_category(figure->y_categories, g_array_index(names, ranked_name, i).name);
    for (guint i = figure->points->len; i-- > 0;) {
        chart_point *bar = &g_array_index(figure->points, chart_point, i);
        bar->y = find_name_index(names, categories->pdata[lround(bar->y)]);
        if (bar->y == names->len)
            g_array_remove_index(figure->points, i);
    }
}

void simplify_chart(chart *figure) {
    if (figure->kind == CHART_LINES)
        mute_series(figure);
    else if (figure->ranks_bars)
        rank_bars(figure);
}
