/* Tests what keeps a chart with many series readable. */
#include "plots/render/chart_simplifier.h"
#include "plots/render/csv.h"
#include "plots/render/point_labels.h"
#include "tests/harness/results/fixtures.h"

enum { SERIES_COUNT = 30 };

static chart *create_one_panel_chart(chart_kind kind) {
    chart *figure = create_chart(kind, "name", "title");
    g_ptr_array_add(figure->panel_titles, g_strdup("panel"));
    return figure;
}

/* Adds series `index` and its legend entry, with copies of `point` at x = 1 to `point_count`. */
static void add_constant_series(chart *figure, guint index, int point_count, chart_point point) {
    g_autofree char *name = g_strdup_printf("s%u", index);
    point.style = (series_style){index, MARKER_BOX, DASH_SOLID};
    point.series = name;
    for (int x = 1; x <= point_count; x++) {
        point.x = x;
        add_chart_point(figure, point);
    }
    add_legend_entry(figure, name, point.style);
}

static void test_simplifier_mutes_all_but_best_distinct_and_pinned_series(void **) {
    g_autoptr(chart) figure = create_one_panel_chart(CHART_LINES);
    for (guint i = 0; i < SERIES_COUNT; i++) {
        chart_point point = make_chart_point(0, (series_style){}, 0, pow(1.5, i == 1 ? 0.01 : i));
        point.is_pinned = i == SERIES_COUNT - 1;
        add_constant_series(figure, i, 3, point);
    }
    simplify_chart(figure);
    g_autoptr(GString) legend = g_string_new("");
    for (guint i = 0; i < figure->legend->len; i++)
        g_string_append_printf(legend, "%s,", get_legend_entry(figure, i)->label);
    assert_string_equal(legend->str, "s0,s2,s3,s4,s5,s6,s7,s29,22 others,");
    assert_int_equal(get_chart_point(figure, 3)->style.color, COLOR_MUTED);
    g_autoptr(GString) csv = format_chart_csv(figure);
    assert_contains(csv->str, "\npanel,s20,3,");
}

static void test_simplifier_sorts_bars_and_keeps_best_of_each_panel(void **) {
    g_autoptr(chart) figure = create_one_panel_chart(CHART_BARS);
    g_ptr_array_add(figure->panel_titles, g_strdup("second"));
    figure->ranks_bars = true;
    for (guint i = 0; i < SERIES_COUNT; i++) {
        g_autofree char *name = g_strdup_printf("s%u", i);
        const guint category = intern_category(figure->y_categories, name);
        add_chart_point(figure, make_chart_point(0, (series_style){}, 100 - i, category));
        add_chart_point(figure, make_chart_point(1, (series_style){}, 1 + i, category));
    }
    simplify_chart(figure);
    assert_int_equal(figure->y_categories->len, 22);
    assert_string_equal(figure->y_categories->pdata[0], "s29");
    assert_string_equal(figure->y_categories->pdata[21], "s0");
    assert_contains(figure->note->str, "Omitted: s8, s7, s6 and 5 more.");
}

static void test_point_labels_never_overlap_and_stay_in_their_panel(void **) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(chart) figure = create_one_panel_chart(CHART_LINES);
    for (guint i = 0; i < SERIES_COUNT; i++) {
        chart_point point = make_chart_point(0, (series_style){.marker = MARKER_DOT},
                                             pow(g_rand_double(random), 3), g_rand_double(random));
        point.label = "split-block:block=512";
        point.is_label_optional = i >= 6;
        add_chart_point(figure, point);
    }
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    g_autoptr(GArray) labels = place_point_labels(figure, layout);
    assert_true(labels->len > 12);
    for (guint i = 0; i < labels->len; i++) {
        const placed_label *label = &g_array_index(labels, placed_label, i);
        const pixel_box a = label->box;
        assert_int_equal(label->point->is_label_optional, i >= 6);
        assert_false(label->has_leader_line && get_leader_end(label).left == label->marker_x);
        assert_true(a.left >= layout->grid_left - 1 &&
                    a.left + a.width <= layout->grid_left + layout->panel_width + 1);
        for (guint j = 0; j < i; j++) {
            const pixel_box b = g_array_index(labels, placed_label, j).box;
            assert_true(a.left >= b.left + b.width || b.left >= a.left + a.width ||
                        a.top >= b.top + b.height || b.top >= a.top + a.height);
        }
    }
}

static void test_layout_gives_each_panel_a_scale_that_ignores_outliers(void **) {
    g_autoptr(chart) figure = create_one_panel_chart(CHART_BARS);
    g_ptr_array_add(figure->panel_titles, g_strdup("second"));
    intern_category(figure->y_categories, "a");
    figure->x_axis = (chart_axis){"", .starts_at_zero = true, .is_per_panel = true};
    add_chart_point(figure, make_chart_point(0, (series_style){}, 2, 0));
    add_chart_point(figure, make_chart_point(1, (series_style){}, 200, 0));
    chart_point outlier = make_chart_point(0, (series_style){}, 90, 0);
    outlier.is_outlier = true;
    add_chart_point(figure, outlier);
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    assert_true(layout->x_scales[0].max < 3 && layout->x_scales[1].max > 200);
    assert_true(get_drawn_x(layout, &outlier) > 2 &&
                get_drawn_x(layout, &outlier) < layout->x_scales[0].max);
}

static void test_simplifier_ranks_zero_first_and_omits_missing_results_first(void **) {
    g_autoptr(chart) figure = create_one_panel_chart(CHART_BARS);
    figure->ranks_bars = true;
    for (guint i = 0; i < 23; i++) {
        g_autofree char *name = g_strdup_printf("s%u", i);
        chart_point bar = make_chart_point(0, (series_style){}, i < 2 ? 0 : i,
                                           intern_category(figure->y_categories, name));
        bar.is_missing = i == 0;
        bar.is_secondary = i == 5;
        add_chart_point(figure, bar);
    }
    simplify_chart(figure);
    assert_string_equal(figure->y_categories->pdata[0], "s1");
    assert_string_equal(figure->note->str, "Omitted: s0.");
}

static void test_simplifier_ranks_series_by_their_lines(void **) {
    g_autoptr(chart) figure = create_one_panel_chart(CHART_LINES);
    for (guint i = 0; i < SERIES_COUNT; i++) {
        chart_point point = make_chart_point(0, (series_style){}, 0, 1); /* the same upper bound */
        point.line_y = pow(0.5, i);
        add_constant_series(figure, i, 2, point);
    }
    simplify_chart(figure);
    assert_string_equal(get_legend_entry(figure, 0)->label, "s22");
}

static void test_simplifier_marks_only_failures_of_colored_lines(void **) {
    for (guint failed_index = 0; failed_index < SERIES_COUNT; failed_index += SERIES_COUNT - 1) {
        g_autoptr(chart) figure = create_one_panel_chart(CHART_LINES);
        for (guint i = 0; i < SERIES_COUNT; i++) {
            chart_point point = make_chart_point(0, (series_style){}, 0, pow(2, i));
            point.has_failed = i == failed_index;
            add_constant_series(figure, i, 2, point);
        }
        add_legend_entry(figure, "failed verdict", (series_style){COLOR_ERROR, MARKER_BOX, 0});
        simplify_chart(figure);
        const bool is_colored = failed_index == 0;
        assert_int_equal(is_failure_marked(figure, get_chart_point(figure, 2 * failed_index)),
                         is_colored);
        assert_int_equal(find_legend_entry(figure, "failed verdict") != nullptr, is_colored);
        g_autoptr(GString) csv = format_chart_csv(figure);
        assert_contains(csv->str, "failed");
    }
}

static void test_point_labels_avoid_reference_lines(void **) {
    g_autoptr(chart) figure = create_one_panel_chart(CHART_LINES);
    for (int i = 0; i < 3; i++) {
        chart_point point = make_chart_point(0, (series_style){.marker = MARKER_DOT}, i, i);
        point.label = i == 1 ? "split-block" : "";
        add_chart_point(figure, point);
    }
    add_reference_line(figure, (reference_line){.is_vertical = true, .value = 1.05});
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    g_autoptr(GArray) labels = place_point_labels(figure, layout);
    const placed_label *label = &g_array_index(labels, placed_label, 0);
    assert_true(label->box.left + label->box.width < label->marker_x);
}

static void test_layout_breaks_long_subtitle_at_separator(void **) {
    g_autoptr(chart) figure = create_one_panel_chart(CHART_LINES);
    for (int i = 0; i < 12; i++)
        g_string_append(figure->subtitle, "condition, ");
    g_string_append(figure->subtitle,
                    "last" SUBTITLE_SEPARATOR "A CPU with a long name (family 25, model 1)");
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    assert_int_equal(layout->subtitle_lines->len, 2);
    assert_string_equal(layout->subtitle_lines->pdata[1],
                        "A CPU with a long name (family 25, model 1)");
}

static void test_narrow_log_axis_has_three_ticks(void **) {
    const chart_axis axis = {"", TICKS_PERCENT, .is_log = true};
    assert_true(fit_numeric_scale(&axis, 0.0218, 0.072, 7).tick_count >= 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_simplifier_mutes_all_but_best_distinct_and_pinned_series),
        cmocka_unit_test(test_simplifier_sorts_bars_and_keeps_best_of_each_panel),
        cmocka_unit_test(test_point_labels_never_overlap_and_stay_in_their_panel),
        cmocka_unit_test(test_layout_gives_each_panel_a_scale_that_ignores_outliers),
        cmocka_unit_test(test_simplifier_ranks_zero_first_and_omits_missing_results_first),
        cmocka_unit_test(test_simplifier_ranks_series_by_their_lines),
        cmocka_unit_test(test_simplifier_marks_only_failures_of_colored_lines),
        cmocka_unit_test(test_point_labels_avoid_reference_lines),
        cmocka_unit_test(test_layout_breaks_long_subtitle_at_separator),
        cmocka_unit_test(test_narrow_log_axis_has_three_ticks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
