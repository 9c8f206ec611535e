#include "common/cleanup.h"
#include "tests/support/plugins.h"

#define FPR_SWEEP SWEEP "--json --measure accuracy "
#define TIMING_SWEEP SWEEP "--json --measure speed --repetitions 1 "

static double get_fpr_number(const json_t *output, const char *variant, size_t index,
                             const char *name) {
    return get_json_number(get_variant_row(output, "accuracy", variant, index), name);
}

static void test_verdict_follows_what_plugin_declares(void **) {
    g_autoptr(json_t) output = capture_json(
        FPR_SWEEP "-n 200k --bits-per-key 6 --load 1,2 --variant split-block" PLUGIN("split-block")
            PLUGIN("faulty"));
    for (size_t i = 0; i < 2; i++) {
        assert_row_verdict(output, "wrapped-split-block", i, "pass");
        assert_row_verdict(output, "sound", i, "measured");
        assert_true(json_is_null(
            json_object_get(get_variant_row(output, "accuracy", "sound", i), "fpr_model")));
        static const char *const names[] = {"n", "m", "k", "fpr_model"};
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            assert_true(get_fpr_number(output, "wrapped-split-block", i, names[j]) ==
                        get_fpr_number(output, "split-block", i, names[j]));
    }
}

static void test_plugin_fills_memory_at_target_fpr(void **) {
    g_autoptr(json_t) output = capture_json(
        "%s", FPR_SWEEP "--memory 16KiB --fpr 5% --queries 4 --variant split-block,classic" PLUGIN(
                  "split-block") PLUGIN("faulty") PLUGIN("static"));
    assert_true(get_fpr_number(output, "wrapped-split-block", 0, "n") ==
                get_fpr_number(output, "split-block", 0, "n"));
    assert_between(get_fpr_number(output, "sound", 0, "n") /
                       get_fpr_number(output, "classic", 0, "n"),
                   0.999, 1.001);
    assert_true(get_fpr_number(output, "sorted", 0, "n") == 2048);
    assert_true(get_fpr_number(output, "sorted", 0, "bytes") == 16384);
}

/* Filters that ignore the seed are identical, so a key file's negative keys count only once. */
static void test_key_file_is_reused_only_with_effective_seed(void **) {
    g_autoptr(json_t) output =
        capture_json("%s", "seq 4000 >keys.txt && " FPR_SWEEP
                           "--keys keys.txt --fpr 10% --variant sound" PLUGIN("faulty")
                               FAULTY_PLUGIN("seedless"));
    assert_row_verdict(output, "sound", 0, "pass");
    assert_true(get_fpr_number(output, "sound", 0, "queries") > 100'000);
    assert_row_verdict(output, "seedless", 0, "inconclusive");
    assert_true(get_fpr_number(output, "seedless", 0, "queries") == 2000);
}

static void test_small_seedless_filters_pass(void **) {
    g_autoptr(json_t) output = capture_json(
        "%s", FPR_SWEEP "-n 8,100 --fpr 10% --variant seedless" FAULTY_PLUGIN("seedless"));
    assert_row_verdict(output, "seedless", 0, "pass");
    assert_row_verdict(output, "seedless", 1, "pass");
}

static size_t count_series(const json_t *output, const char *variant, const char *op) {
    size_t count = 0;
    for (size_t i = 0; i < count_json_rows(output, "speed"); i++) {
        const json_t *row = get_json_row(output, "speed", i);
        count += g_str_equal(get_json_string(row, "variant"), variant) &&
                 g_str_equal(get_json_string(row, "op"), op);
    }
    return count;
}

static void test_plugin_has_every_timing_that_it_supports(void **) {
    static const char *const key_sources[] = {"random", "strings", "uuid"};
    for (size_t i = 0; i < G_N_ELEMENTS(key_sources); i++) {
        g_autoptr(json_t) output = capture_json(
            TIMING_SWEEP "-n 100 --keys %s --variant sorted" PLUGIN("counting") PLUGIN("static"),
            key_sources[i]);
        assert_int_equal(count_series(output, "wrapped-counting", "insert"), 3);
        assert_int_equal(count_series(output, "wrapped-counting", "lookup"), 3);
        assert_int_equal(count_series(output, "wrapped-counting", "remove"), 3);
        assert_int_equal(count_series(output, "sorted", "insert"), 1);
        assert_int_equal(count_series(output, "sorted", "lookup"), 3);
        assert_int_equal(count_series(output, "sorted", "remove"), 0);
    }
}

static void test_plugin_runs_traces_and_many_filters(void **) {
    g_autoptr(json_t) output = capture_json(
        "%s", "seq 3000 >keys.txt && (seq 2000 4000; yes 9999 | head -500) >trace.txt && " SWEEP
              "--json --repetitions 1 --keys keys.txt --query-trace trace.txt -n 100 --fpr 10% "
              "--filter-count 20 "
              "--filters-per-query 4 --variant sound" PLUGIN("faulty") PLUGIN("split-block"));
    static const char *const names[] = {"sound", "wrapped-split-block"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_int_equal(count_series(output, names[i], "lookup"), 3);
        assert_true(get_fpr_number(output, names[i], 0, "fpr_weighted_seeds") >= 16);
    }
}

static void test_plugin_skips_what_it_cannot_do(void **) {
    g_autoptr(json_t) output = capture_json(
        FPR_SWEEP "-n 100k --queries 4 -k 4 --hash default,xxh64 --variant sound" PLUGIN("faulty")
            PLUGIN("split-block"));
    assert_true(get_fpr_number(output, "sound", 0, "k") == 4);
    assert_contains(get_json_string(get_variant_row(output, "skipped", "sound", 0), "reason"),
                    "its own hash");
    assert_contains(
        get_json_string(get_variant_row(output, "skipped", "wrapped-split-block", 0), "reason"),
        "create refused n = 100,000, fpr = 1%, k = 4");
}

static void test_threads_need_plugin_declaration(void **) {
    g_autoptr(json_t) output = capture_json(
        TIMING_SWEEP
        "-n 1000 --threads 1,2 --call batch --op insert,lookup --variant sound" PLUGIN("faulty")
            PLUGIN("split-block") PLUGIN("counting"));
    const char *reason = get_json_string(get_variant_row(output, "skipped", "sound", 0), "reason");
    if (strstr(reason, "hardware threads")) /* this machine has only one */
        return;
    assert_contains(reason, "BL_PLUGIN_THREAD_SAFE");
    assert_int_equal(count_series(output, "wrapped-split-block", "insert"), 2);
    assert_int_equal(count_series(output, "wrapped-counting", "insert"), 1);
    assert_int_equal(count_series(output, "wrapped-counting", "lookup"), 2);
}

static void test_plan_measures_plugins(void **) {
    g_autoptr(json_t) output = capture_json(
        "%s", "bloomlab plan --json -n 20k --fpr 10% --variant wrapped-split-block" PLUGIN(
                  "split-block"));
    assert_string_equal(get_json_string(json_object_get(output, "recommended"), "variant"),
                        "wrapped-split-block");
    assert_string_equal(get_json_string(json_object_get(output, "check"), "verdict"), "pass");
    assert_true(json_is_null(json_object_get(output, "spec")));

    /* Neither has a model, so only sampling can rank them. */
    g_autoptr(json_t) ranked = capture_json(
        "bloomlab plan --json --no-measure -n 50k --memory 64KiB --variant narrow" FAULTY_PLUGIN(
            "narrow") PLUGIN("faulty"));
    assert_string_equal(get_json_string(get_json_row(ranked, "candidates", 0), "variant"), "sound");
    assert_between(get_json_number(get_json_row(ranked, "candidates", 1), "fpr_real"), 0.045, 0.06);
}

static void test_plan_names_reason_for_excluding_plugin(void **) {
    assert_exits_with(
        0, "bloomlab plan --no-measure -n 50k --fpr 1% --variant classic" PLUGIN("static"),
        "is not a candidate: a static variant needs --static");
    assert_exits_with(
        2,
        "bloomlab plan --no-measure -n 50k --fpr 1% --deletes --variant narrow" FAULTY_PLUGIN(
            "narrow"),
        "narrow: it cannot remove keys");
}

#ifndef __SANITIZE_ADDRESS__ /* it does not allow RTLD_DEEPBIND */
static void test_plugin_function_takes_precedence_over_library_function(void **) {
    assert_succeeds(FPR_SWEEP "-n 1000 --variant interposed" FAULTY_PLUGIN("interposed"));
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_verdict_follows_what_plugin_declares),
        temp_dir_test(test_plugin_fills_memory_at_target_fpr),
        temp_dir_test(test_key_file_is_reused_only_with_effective_seed),
        temp_dir_test(test_small_seedless_filters_pass),
        temp_dir_test(test_plugin_has_every_timing_that_it_supports),
        temp_dir_test(test_plugin_runs_traces_and_many_filters),
        temp_dir_test(test_plugin_skips_what_it_cannot_do),
        temp_dir_test(test_threads_need_plugin_declaration),
        temp_dir_test(test_plan_measures_plugins),
        temp_dir_test(test_plan_names_reason_for_excluding_plugin),
#ifndef __SANITIZE_ADDRESS__
        temp_dir_test(test_plugin_function_takes_precedence_over_library_function),
#endif
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
