/* Tests the form, the conditions and the caveats that each figure chooses for its results. */
#include "bloomlab.h"
#include "plots/figures/figure_list.h"
#include "plots/render/chart_layout.h"
#include "plots/render/csv.h"
#include "plots/render/gnuplot_runner.h"
#include "tests/harness/results/fixtures.h"

static const char *const names[] = {"a", "b", "c"};

/* Returns the figure `name`, which the caller frees. */
static chart *build_chart(run_builder *builder, const char *name) {
    assert_succeeds("rm -rf run");
    save_run(builder, "run");
    g_autoptr(result_set) results = read_runs("run");
    g_autoptr(GPtrArray) charts = build_figures(results, 0);
    guint index = 0;
    assert_true(g_ptr_array_find(charts, find_chart(charts, name), &index));
    return g_ptr_array_steal_index(charts, index);
}

static case_record make_target_case(const char *variant, double target_fpr) {
    case_record record = make_fpr_case(variant, 10, target_fpr);
    record.request.bits_per_key = 0;
    record.request.fpr = target_fpr;
    return record;
}

/* Three variants at 1%, of which the last has twice that FPR. */
static run_builder create_one_target_run(void) {
    run_builder builder = create_run_builder();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        case_record record = make_target_case(names[i], 0.01);
        record.counts.false_positive_count *= i == 2 ? 2 : 1;
        add_case(&builder, record);
    }
    return builder;
}

static void test_ratio_figure_has_row_for_each_variant_at_one_target(void **) {
    run_builder builder = create_one_target_run();
    g_autoptr(GPtrArray) charts = create_chart_list();
    chart *figure = build_chart(&builder, "ratio-to-model");
    g_ptr_array_add(charts, figure);
    assert_true(figure->is_dot_plot);
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_near(get_chart_point(figure, i)->x, i == 2 ? 2 : 1, 1e-9);
        assert_true(get_chart_point(figure, i)->y == i);
    }
    g_autoptr(GString) csv = format_chart_csv(figure);
    assert_contains(csv->str, "\n,c,2,");
    assert_contains(csv->str, ",2% / 1%,failed\n");
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    assert_true(layout->x_scales[0].min < 0.95 && layout->x_scales[0].max > 2.2);
    assert_true(save_figures(charts, ".", nullptr, nullptr));
    assert_succeeds("grep '2%% / 1%%' plots/ratio-to-model.svg");
}

static void test_ratio_figure_has_fpr_axis_for_many_sizes(void **) {
    run_builder builder = create_run_builder();
    for (int bits = 4; bits < 12; bits++)
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            add_case(&builder, make_fpr_case(names[i], bits, pow(0.62, bits)));
    g_autoptr(chart) figure = build_chart(&builder, "ratio-to-model");
    assert_int_equal(figure->kind, CHART_LINES);
    assert_near(get_chart_point(figure, 0)->x, pow(0.62, 4), 1e-9);
}

static void test_fpr_figure_has_bars_at_one_target(void **) {
    run_builder builder = create_one_target_run();
    g_autoptr(chart) figure = build_chart(&builder, "fpr-by-bits");
    assert_int_equal(figure->kind, CHART_BARS);
    assert_string_equal(figure->y_categories->pdata[2], "c");
    assert_string_equal(get_chart_point(figure, 2)->label, "2%, 10.0 bits per key, failed verdict");
}

static void test_load_figure_joins_measurements_without_model_on_log_axis(void **) {
    run_builder builder = create_run_builder();
    for (int i = 0; i < 2; i++) {
        case_record record = make_target_case("a", 0.01);
        record.shape.capabilities = BL_IS_BLOOM;
        record.request.load = i ? 10 : 0.5;
        add_case(&builder, record);
    }
    g_autoptr(chart) figure = build_chart(&builder, "fpr-by-load");
    assert_true(figure->x_axis.is_log);
    assert_near(get_chart_point(figure, 1)->line_y, 0.01, 1e-9);
    assert_contains(figure->note->str, "For a, without a model, the line joins the measurements.");
}

static void test_bar_figures_prefer_common_targets(void **) {
    static const double targets[] = {0.1, 0.01, 0.001, 1e-4, 1e-5};
    for (int is_memory = 0; is_memory < 2; is_memory++) {
        run_builder builder = create_run_builder();
        for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
            case_record record = make_timing_case("a", 1000);
            record.request.fpr = record.shape.fpr_model = targets[i];
            add_timed_case(&builder, record, 5, 0.01);
        }
        g_autoptr(chart) figure =
            build_chart(&builder, is_memory ? "memory-at-equal-fpr" : "time-by-variant");
        assert_contains(figure->panel_titles->pdata[0], "sized for 1%");
        assert_contains(figure->panel_titles->pdata[1], "sized for 0.1%");
        assert_true(figure->x_axis.is_per_panel);
    }
}

static void test_figures_hold_largest_batch_size_and_filter_count(void **) {
    run_builder builder = create_run_builder();
    for (unsigned i = 0; i < 4; i++) {
        case_record record = make_timing_case("a", 1000);
        record.request.batch_size = i & 1 ? 512 : 1;
        record.request.filter_count = i & 2 ? 2000 : 8;
        add_steady_case(&builder, record, CALL_BATCH, 5);
    }
    g_autoptr(chart) figure = build_chart(&builder, "time-by-variant");
    assert_contains(figure->subtitle->str, "batches of 512, 2000 filters");
    assert_not_contains(figure->subtitle->str, "batches,");
}

static void test_pareto_figure_uses_single_calls_and_names_unmeasured_fprs(void **) {
    run_builder builder = create_run_builder();
    case_record compat_case = make_timing_case("system", 1000);
    compat_case.shape.capabilities |= BL_IS_FOREIGN;
    add_steady_case(&builder, compat_case, CALL_SINGLE, 5);
    add_steady_case(&builder, make_timing_case("a", 1000), CALL_SINGLE, 6);
    g_autoptr(chart) figure = build_chart(&builder, "pareto-at-equal-fpr");
    assert_contains(figure->subtitle->str, "single calls");
    assert_contains(figure->note->str, "FPR not measured in this run: system.");
}

static void test_pareto_figure_labels_failures_among_many_variants(void **) {
    enum { VARIANT_COUNT = 30 };
    char variants[VARIANT_COUNT][16];
    run_builder builder = create_run_builder();
    for (int i = 0; i < VARIANT_COUNT; i++) {
        g_snprintf(variants[i], sizeof variants[i], "v:x=%d", i);
        case_record record = make_timing_case(variants[i], 1000);
        record.shape.fpr_model = i == 1 ? 0.02 : 0.01;
        add_steady_case(&builder, record, CALL_BATCH, 1 + i);
    }
    g_autoptr(chart) figure = build_chart(&builder, "pareto-at-equal-fpr");
    assert_false(get_chart_point(figure, 1)->is_label_optional);
    assert_string_equal(get_chart_point(figure, 1)->label, "v:x=1 (2%)");
    assert_string_equal(get_chart_point(figure, 2)->label, "");
}

static void test_memory_figure_labels_upper_bound(void **) {
    case_record record = make_target_case("a", 0.01);
    record.shape.capabilities = 0;
    record.counts.false_positive_count = 0;
    run_builder builder = create_run_builder();
    add_case(&builder, record);
    g_autoptr(chart) figure = build_chart(&builder, "memory-at-equal-fpr");
    assert_string_equal(get_chart_point(figure, 0)->label, "10.0 at < 7.5e-7");
}

static void test_throughput_figure_names_its_reference(void **) {
    run_builder builder = create_run_builder();
    for (uint32_t threads = 1; threads <= 2; threads++) {
        case_record record = make_timing_case("a", 1000);
        record.request.threads = threads;
        add_steady_case(&builder, record, CALL_BATCH, 8.0 / threads);
    }
    g_autoptr(chart) figure = build_chart(&builder, "speed-by-threads");
    assert_string_equal(figure->y_axis.label, "Throughput relative to 1 thread");
}

static void test_timing_bars_mark_only_unstable_timings(void **) {
    for (int is_unstable = 0; is_unstable < 2; is_unstable++) {
        run_builder builder = create_run_builder();
        add_timed_case(&builder, make_timing_case("a", 1000), 5, is_unstable ? 0.5 : 0.01);
        g_autoptr(chart) figure = build_chart(&builder, "time-by-variant");
        assert_string_equal(get_chart_point(figure, 0)->label, is_unstable ? "5*" : "5");
        assert_int_equal(strstr(figure->note->str, "* marks") != nullptr, is_unstable);
    }
}

static void test_best_variant_map_with_one_row_is_short_and_has_no_legend(void **) {
    run_builder builder = create_run_builder();
    for (unsigned i = 0; i < 4; i++)
        add_steady_case(&builder, make_timing_case(names[i & 1], i & 2 ? 1000 : 9000), CALL_BATCH,
                        1 + i);
    g_autoptr(chart) figure = build_chart(&builder, "best-variant");
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    assert_true(layout->panel_height <= 120 && layout->cell_font_size > 0);
    assert_int_equal(figure->legend->len, 0);
}

/* The run measured 1.1 times the calibrated FPR at 9 bits per key and k = 6. */
static void test_real_fpr_scales_measurement_of_another_size_and_k(void **) {
    case_record measured = make_fpr_case("a", 9, 0.022);
    measured.shape.fpr_model = 0.02;
    measured.shape.k = 6;
    case_record timed = make_timing_case("a", 1000);
    measured.shape.capabilities = timed.shape.capabilities = BL_IS_BLOOM;
    run_builder builder = create_run_builder();
    add_case(&builder, measured);
    add_steady_case(&builder, timed, CALL_BATCH, 5);
    g_autoptr(chart) figure = build_chart(&builder, "memory-at-equal-fpr");
    assert_string_equal(get_chart_point(figure, 0)->label, "10.0, misses: 1.1%");
}

static void test_ratio_figure_has_no_panel_for_hash_with_few_points(void **) {
    run_builder builder = create_run_builder();
    for (int bits = 4; bits < 14; bits++) {
        case_record record = make_fpr_case("a", bits, pow(0.62, bits));
        record.request.hash = bits == 4 ? "other" : "default";
        add_case(&builder, record);
    }
    g_autoptr(chart) figure = build_chart(&builder, "ratio-to-model");
    assert_int_equal(figure->panel_titles->len, 1);
    assert_contains(figure->note->str, "2 hashes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_ratio_figure_has_row_for_each_variant_at_one_target),
        temp_dir_test(test_ratio_figure_has_fpr_axis_for_many_sizes),
        temp_dir_test(test_fpr_figure_has_bars_at_one_target),
        temp_dir_test(test_load_figure_joins_measurements_without_model_on_log_axis),
        temp_dir_test(test_bar_figures_prefer_common_targets),
        temp_dir_test(test_figures_hold_largest_batch_size_and_filter_count),
        temp_dir_test(test_pareto_figure_uses_single_calls_and_names_unmeasured_fprs),
        temp_dir_test(test_pareto_figure_labels_failures_among_many_variants),
        temp_dir_test(test_memory_figure_labels_upper_bound),
        temp_dir_test(test_throughput_figure_names_its_reference),
        temp_dir_test(test_timing_bars_mark_only_unstable_timings),
        temp_dir_test(test_best_variant_map_with_one_row_is_short_and_has_no_legend),
        temp_dir_test(test_real_fpr_scales_measurement_of_another_size_and_k),
        temp_dir_test(test_ratio_figure_has_no_panel_for_hash_with_few_points),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
