/* Tests the charts that the figures build, and their layout. */
#include <pthread.h>

#include "bloomlab.h"
#include "harness/results/timing_metrics.h"
#include "plots/figures/figure_context.h"
#include "plots/figures/figure_list.h"
#include "plots/render/chart_layout.h"
#include "plots/render/gnuplot_runner.h"
#include "tests/harness/results/fixtures.h"

/* Takes ownership of `results`. */
static GPtrArray *build_charts(result_set *results) {
    GPtrArray *charts = build_figures(results, 0);
    free_result_set(results);
    return charts;
}

static GPtrArray *save_and_build(run_builder *builder, const char *directory) {
    save_run(builder, directory);
    return build_charts(read_runs(directory));
}

static const chart *get_chart(const GPtrArray *charts, const char *name) {
    const chart *figure = find_chart(charts, name);
    assert_non_null(figure);
    return figure;
}

static const chart_point *get_point(const chart *figure, guint index) {
    assert_in_range(index, 0, figure->points->len - 1);
    return get_chart_point(figure, index);
}

static bool is_same_series(const chart_point *a, const chart_point *b) {
    return a->panel_index == b->panel_index && a->style.marker &&
           a->style.marker == b->style.marker && a->style.color == b->style.color &&
           a->style.dash == b->style.dash;
}

/* The tests give each combination of hidden dimensions its own y, so a series that mixes two
 * combinations is not horizontal. */
static void assert_series_are_horizontal(const chart *figure) {
    guint pair_count = 0;
    for (guint i = 0; i < figure->points->len; i++) {
        for (guint j = 0; j < i; j++) {
            if (is_same_series(get_point(figure, i), get_point(figure, j))) {
                assert_true(get_point(figure, i)->line_y == get_point(figure, j)->line_y);
                assert_true(get_point(figure, i)->x != get_point(figure, j)->x);
                pair_count++;
            }
        }
    }
    assert_true(pair_count > 0);
}

static void test_series_never_mix_hidden_dimensions(void **) {
    run_builder builder = create_run_builder();
    for (unsigned i = 0; i < 64; i++) {
        const unsigned x = i & 1;
        const unsigned hidden_bits = i >> 1;
        const char *variant = hidden_bits & 1 ? "a" : "b";
        case_record fpr_case = make_fpr_case(variant, 8 + x, 0.01 + 0.001 * hidden_bits);
        case_record timing_case = make_timing_case(variant, x ? 1000 : 100000);
        fpr_case.request.hash = timing_case.request.hash = hidden_bits & 2 ? "default" : "other";
        fpr_case.request.k = timing_case.request.k = hidden_bits & 4 ? 3 : 4;
        fpr_case.request.n = 1000 + (hidden_bits >> 3);
        timing_case.shape.isa = hidden_bits & 8 ? "wide" : "narrow";
        timing_case.request.threads = hidden_bits & 16 ? 1 : 2;
        add_case(&builder, fpr_case);
        add_timed_case(&builder, timing_case, 1 + hidden_bits, 0.01);
    }
    g_autoptr(GPtrArray) charts = save_and_build(&builder, "run");
    assert_series_are_horizontal(get_chart(charts, "fpr-by-bits"));
    assert_contains(get_chart(charts, "fpr-by-bits")->note->str, "6 of 16 panels");
    assert_series_are_horizontal(get_chart(charts, "time-by-size"));
    assert_contains(get_chart(charts, "time-by-size")->subtitle->str, "1 thread, wide, k = 3");
}

static void test_variant_style_is_independent_of_other_variants(void **) {
    run_builder alone = create_run_builder();
    add_case(&alone, make_fpr_case("register", 10, 0.01));
    g_autoptr(GPtrArray) first = save_and_build(&alone, "alone");
    run_builder many_variants = create_run_builder();
    g_auto(GStrv) names = g_strsplit("d e f g h i j k l m n register", " ", -1);
    for (char **name = names; *name; name++)
        add_case(&many_variants, make_fpr_case(*name, 10, 0.01));
    g_autoptr(GPtrArray) second = save_and_build(&many_variants, "crowd");
    const chart *figure = get_chart(second, "fpr-by-bits");
    assert_true(
        is_same_series(get_point(get_chart(first, "fpr-by-bits"), 0), get_point(figure, 11)));
    for (guint i = 0; i < 12; i++)
        for (guint j = 0; j < i; j++)
            assert_int_not_equal(get_point(figure, i)->style.marker,
                                 get_point(figure, j)->style.marker);
}

static void test_fpr_figure_shows_zero_hits_as_upper_bound(void **) {
    run_builder builder = create_run_builder();
    add_case(&builder, make_fpr_case("a", 40, 4.5e-9));
    g_autoptr(GPtrArray) charts = save_and_build(&builder, "run");
    assert_int_equal(charts->len, 1);
    const chart *figure = get_chart(charts, "fpr-by-bits");
    assert_true(get_point(figure, 0)->is_upper_bound);
    assert_near(get_point(figure, 0)->y, 7.489e-7, 1e-3);
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    assert_true(layout->y_scale.min > 0 && layout->y_scale.min < 4.5e-9 &&
                layout->y_scale.max > 7.5e-7);
    assert_true(layout->y_scale.tick_count >= 2);
}

static void test_fpr_figures_mark_model_best_k_and_skipped_cases(void **) {
    static const double fprs[] = {0.03, 0.02, 0.0201, 0.04};
    run_builder builder = create_run_builder();
    for (uint32_t i = 0; i < 8; i++) {
        case_record record = make_fpr_case("a", i < 4 ? 8 : 9, fprs[i % 4]);
        record.request.k = record.shape.k = 1 + i % 4;
        record.counts.false_positive_count -=
            i == 2 ? 500 : 0; /* below the best k by sampling noise */
        record.skip_reason = i == 7 ? "out of memory" : nullptr;
        add_case(&builder, record);
    }
    case_record unrelated = make_fpr_case("b", 8, 0.03);
    unrelated.request.k = 1;
    unrelated.section = "another";
    unrelated.skip_reason = "out of memory";
    add_case(&builder, unrelated);
    g_autoptr(GPtrArray) charts = save_and_build(&builder, "run");
    const chart *figure = get_chart(charts, "fpr-by-k");
    for (guint i = 0; i < figure->points->len; i++)
        assert_int_equal(get_point(figure, i)->is_best,
                         get_point(figure, i)->x == 2 && get_point(figure, i)->style.marker);
    assert_contains(figure->note->str, "Skipped: 1 case of a.");
    const chart_point *cell = get_point(get_chart(charts, "fpr-map"), 7);
    assert_true(cell->x == 1 && cell->y == 3 && cell->style.color == COLOR_EMPTY_CELL);
}

static void test_memory_figure_interpolates_only_close_sizes(void **) {
    run_builder builder = create_run_builder();
    add_case(&builder, make_fpr_case("a", 8, 0.02));
    add_case(&builder, make_fpr_case("a", 12, 0.00125));
    add_case(&builder, make_fpr_case("b", 4, 0.2));
    add_case(&builder, make_fpr_case("b", 16, 0.002));
    g_autoptr(GPtrArray) charts = save_and_build(&builder, "run");
    const chart *figure = get_chart(charts, "memory-at-equal-fpr");
    assert_near(get_point(figure, 0)->x, 9, 1e-12);
    assert_string_equal(get_point(figure, 1)->label, "16.0 at 0.2%");
}

static void test_pareto_front_excludes_dominated_variants(void **) {
    static const char *const names[] = {"a", "b", "c"};
    static const double times_ns[] = {5, 6, 2};
    run_builder builder = create_run_builder();
    for (uint64_t i = 0; i < 3; i++) {
        case_record record = make_timing_case(names[i], 1000);
        record.shape.size_bytes = 1000 * (i + 1);
        add_timed_case(&builder, record, times_ns[i], 0.01);
    }
    g_autoptr(GPtrArray) charts = save_and_build(&builder, "run");
    assert_null(find_chart(charts, "fpr-by-bits"));
    const chart *figure = get_chart(charts, "pareto-at-equal-fpr");
    g_autoptr(GString) front = g_string_new("");
    for (guint i = 0; i < figure->points->len; i++)
        if (get_point(figure, i)->style.marker == 0)
            g_string_append_printf(front, "%g:%g ", get_point(figure, i)->x,
                                   get_point(figure, i)->line_y);
    assert_string_equal(front->str, "8:5 24:2 ");
}

static void save_size_sweep(const char *directory, const char *isa, double target_fpr, double ns) {
    run_builder builder = create_run_builder();
    for (uint64_t n = 1000; n <= 100000; n *= 10) {
        case_record record = make_timing_case("a", n);
        record.shape.isa = isa;
        record.request.fpr = target_fpr;
        add_timed_case(&builder, record, ns, 0.01);
    }
    save_run(&builder, directory);
}

static void test_timing_figure_overlays_runs_and_notes_missing_ones(void **) {
    save_size_sweep("x86", "wide", 0.01, 2);
    save_size_sweep("arm", "narrow", 0.01, 3);
    save_size_sweep("odd", "wide", 0.05, 4);
    g_autoptr(GPtrArray) charts = build_charts(read_runs("x86", "arm", "odd"));
    const chart *figure = get_chart(charts, "time-by-size");
    assert_int_equal(figure->panel_titles->len, 2);
    assert_int_equal(figure->points->len, 12);
    assert_series_are_horizontal(figure);
    assert_string_equal(get_legend_entry(figure, 2)->label, "arm, narrow");
    assert_contains(figure->note->str, "Not in this figure: odd.");
}

static chart *create_wide_interval_chart(void) {
    chart *figure = create_chart(CHART_LINES, "wide", "");
    g_ptr_array_add(figure->panel_titles, g_strdup(""));
    chart_point point = make_chart_point(0, (series_style){.marker = MARKER_CIRCLE}, 1, 2);
    point.low = 1;
    point.high = 50;
    add_chart_point(figure, point);
    return figure;
}

static void test_layout_clips_wide_interval_on_linear_axis(void **) {
    g_autoptr(chart) figure = create_wide_interval_chart();
    g_autoptr(chart_layout) linear_layout = compute_chart_layout(figure);
    assert_true(linear_layout->y_scale.min < 1 && linear_layout->y_scale.max > 3 &&
                linear_layout->y_scale.max < 4);
    figure->y_axis.is_log = true;
    g_autoptr(chart_layout) log_layout = compute_chart_layout(figure);
    assert_true(log_layout->y_scale.max > 50);
}

static void test_render_succeeds_if_thread_creation_fails(void **) {
    g_autoptr(GPtrArray) charts = create_chart_list();
    g_ptr_array_add(charts, create_wide_interval_chart());
    pthread_attr_t default_attributes;
    pthread_attr_t huge_stack;
    pthread_getattr_default_np(&default_attributes);
    pthread_attr_init(&huge_stack);
    pthread_attr_setstacksize(&huge_stack, SIZE_MAX / 4);
    assert_int_equal(pthread_setattr_default_np(&huge_stack), 0);
    const bool is_rendered = save_figures(charts, ".", nullptr, nullptr);
    pthread_setattr_default_np(&default_attributes);
    assert_true(is_rendered);
    assert_succeeds("grep '</svg>' plots/wide.svg");
}

static void test_best_variant_map_uses_distinct_colors(void **) {
    enum { VARIANT_COUNT = 20, SIZE_COUNT = 5 }; /* one more than the palette has colors */
    char names[VARIANT_COUNT][40];
    run_builder builder = create_run_builder();
    for (int i = 0; i < VARIANT_COUNT; i++) {
        g_snprintf(names[i], sizeof names[i], "split-block:block=512:sectors=%d", 10 + i);
        for (int size = 0; size < SIZE_COUNT; size++) {
            const bool is_fastest = i == (size == 0 ? 0 : VARIANT_COUNT - 1);
            add_timed_case(&builder, make_timing_case(names[i], UINT64_C(1000) << size),
                           is_fastest ? 1 : 2, 0.01);
        }
    }
    g_autoptr(GPtrArray) charts = save_and_build(&builder, "run");
    const chart *figure = get_chart(charts, "best-variant");
    assert_int_not_equal(get_point(figure, 0)->style.color, get_point(figure, 1)->style.color);
    assert_int_equal(get_point(figure, 1)->style.color, get_point(figure, 4)->style.color);
    g_autoptr(chart_layout) layout = compute_chart_layout(figure);
    assert_true(layout->cell_font_size > 0);
}

static void test_ratio_figures_separate_compat_variants(void **) {
    case_record compat_case = make_fpr_case("system", 10, 0.001);
    compat_case.shape.capabilities |= BL_IS_FOREIGN;
    compat_case.counts.false_positive_count *= 100;
    run_builder builder = create_run_builder();
    add_case(&builder, compat_case);
    add_case(&builder, make_fpr_case("own", 10, 0.01));
    g_autoptr(GPtrArray) both = save_and_build(&builder, "both");
    assert_int_equal(get_chart(both, "ratio-to-model")->points->len, 1);
    assert_float_equal(get_point(get_chart(both, "ratio-to-model"), 0)->x, 1, 0.01);
    assert_float_equal(get_point(get_chart(both, "ratio-to-model-of-systems"), 0)->x, 100, 1);

    builder = create_run_builder();
    add_case(&builder, compat_case);
    g_autoptr(GPtrArray) alone = save_and_build(&builder, "alone");
    assert_non_null(find_chart(alone, "ratio-to-model"));
    assert_null(find_chart(alone, "ratio-to-model-of-systems"));
}

static void test_variant_index_is_registry_index_ignoring_parameters(void **) {
    guint index = 0;
    assert_true(find_variant_index("cuckoo:bits=16", &index));
    assert_string_equal(bl_variant_at(index)->name, "cuckoo");
    assert_false(find_variant_index("unknown", &index));
    assert_int_equal(index, 0);
}

static void test_figure_list_omits_figures_without_data(void **) {
    run_builder builder = create_run_builder();
    add_timed_case(&builder, make_timing_case("a", 1000), 5, 0.01);
    g_autoptr(GPtrArray) charts = save_and_build(&builder, "run");
    assert_int_equal(charts->len, 2);
    assert_ptr_equal(charts->pdata[0], get_chart(charts, "memory-at-equal-fpr"));
    assert_ptr_equal(charts->pdata[1], get_chart(charts, "time-by-variant"));
}

static void test_workload_figures_never_mix_other_axes(void **) {
    static const char *const names[] = {"time-by-distribution", "time-by-batch-size",
                                        "time-by-filter-count", "time-by-size"};
    for (unsigned axis = 0; axis < G_N_ELEMENTS(names); axis++) {
        run_builder builder = create_run_builder();
        for (unsigned i = 0; i < 32; i++) {
            case_record record = make_timing_case("a", i & 8 ? 1000 : 100000);
            record.request.query_distribution = i & 1 ? "uniform" : "zipf:1";
            record.request.batch_size = i & 2 ? 0 : 16;
            record.request.filter_count = i & 4 ? 4 : 8;
            record.request.filters_per_query = i & 16 ? 1 : 2;
            add_steady_case(&builder, record, CALL_BATCH, 1 + (i & ~(1U << axis)));
        }
        g_autoptr(GPtrArray) charts = save_and_build(&builder, names[axis]);
        assert_series_are_horizontal(get_chart(charts, names[axis]));
        assert_string_equal(get_chart(charts, names[0])->x_categories->pdata[0], "uniform");
        assert_string_equal(get_chart(charts, names[1])->x_categories->pdata[0], "16");
    }
}

static void test_profile_figures_show_percentiles_and_hash_share(void **) {
    run_builder builder = create_run_builder();
    timing_series *series = add_steady_case(&builder, make_timing_case("a", 1000), CALL_SINGLE, 8);
    add_metric_sample(&series->metrics, METRIC_NS_P50, 7);
    add_metric_sample(&series->metrics, METRIC_NS_P99, 90);
    add_metric_sample(&series->metrics, METRIC_PREHASHED_NS, 6);
    g_autoptr(GPtrArray) charts = save_and_build(&builder, "run");
    assert_true(get_point(get_chart(charts, "tail-latency"), 0)->x == 7);
    assert_true(get_point(get_chart(charts, "tail-latency"), 1)->x == 90);
    assert_string_equal(get_point(get_chart(charts, "hash-share"), 0)->label, "25% of 8 ns");
}

static void test_weighted_fpr_figure_shows_range_over_seeds(void **) {
    case_record record = make_fpr_case("a", 10, 0.01);
    add_metric_sample(&record.metrics, "fpr_weighted", 0.02);
    add_metric_sample(&record.metrics, "fpr_weighted_min", 0.005);
    add_metric_sample(&record.metrics, "fpr_weighted_max", 0.25);
    run_builder builder = create_run_builder();
    add_case(&builder, record);
    g_autoptr(GPtrArray) charts = save_and_build(&builder, "run");
    const chart *figure = get_chart(charts, "fpr-weighted");
    assert_true(get_point(figure, 0)->x == 1 && get_point(figure, 1)->x == 2);
    assert_true(get_point(figure, 1)->low == 0.5 && get_point(figure, 1)->high == 25);
}

static void test_latency_figure_shows_dependent_load(void **) {
    run_builder builder = create_run_builder();
    add_steady_case(&builder, make_timing_case("a", 1000), CALL_LATENCY, 20);
    add_steady_case(&builder, make_timing_case("a", 100000), CALL_LATENCY, 30);
    save_run(&builder, "run");
    assert_succeeds(
        "echo '{\"record\":\"floor\",\"bytes\":1024,\"threads\":1,\"huge_pages\":false,"
        "\"ns_per_line\":[1],\"metrics\":{\"dependent_load_ns\":[3]}}' >>run/results.jsonl");
    g_autoptr(GPtrArray) charts = build_charts(read_runs("run"));
    const chart *figure = get_chart(charts, "latency-by-size");
    assert_non_null(find_legend_entry(figure, "one dependent load"));
    assert_true(get_point(figure, 2)->line_y == 3);
    assert_contains(figure->note->str, "All of these were timed without a barrier");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_series_never_mix_hidden_dimensions),
        temp_dir_test(test_variant_style_is_independent_of_other_variants),
        temp_dir_test(test_fpr_figure_shows_zero_hits_as_upper_bound),
        temp_dir_test(test_fpr_figures_mark_model_best_k_and_skipped_cases),
        temp_dir_test(test_memory_figure_interpolates_only_close_sizes),
        temp_dir_test(test_pareto_front_excludes_dominated_variants),
        temp_dir_test(test_timing_figure_overlays_runs_and_notes_missing_ones),
        temp_dir_test(test_layout_clips_wide_interval_on_linear_axis),
        temp_dir_test(test_render_succeeds_if_thread_creation_fails),
        temp_dir_test(test_best_variant_map_uses_distinct_colors),
        temp_dir_test(test_ratio_figures_separate_compat_variants),
        temp_dir_test(test_variant_index_is_registry_index_ignoring_parameters),
        temp_dir_test(test_figure_list_omits_figures_without_data),
        temp_dir_test(test_workload_figures_never_mix_other_axes),
        temp_dir_test(test_profile_figures_show_percentiles_and_hash_share),
        temp_dir_test(test_weighted_fpr_figure_shows_range_over_seeds),
        temp_dir_test(test_latency_figure_shows_dependent_load),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
