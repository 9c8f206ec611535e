#include "bloomlab.h"
#include "tests/support/sweeps.h"

#define PLAN_UNTIMED "bloomlab plan --no-measure --json "

static uint32_t get_capabilities(const json_t *candidate) {
    return bl_variant_named(get_json_string(candidate, "variant"))->capabilities;
}

static uint32_t get_offered_capabilities(const char *arguments) {
    g_autoptr(json_t) output = capture_json(PLAN_UNTIMED "-n 1M --fpr 1%% %s", arguments);
    uint32_t capabilities = 0;
    for (size_t i = 0; i < count_json_rows(output, "candidates"); i++) {
        const json_t *candidate = get_json_row(output, "candidates", i);
        assert_true(get_json_number(candidate, "fpr_model") +
                        get_json_number(candidate, "fpr_floor") <=
                    0.01);
        capabilities |= get_capabilities(candidate);
    }
    return capabilities;
}

static void test_plan_offers_some_variants_only_on_request(void **) {
    const uint32_t opt_in = BL_IS_FOREIGN | BL_IS_UNVERIFIED | BL_IS_STATIC | BL_HAS_RANGE;
    assert_int_equal(get_offered_capabilities("") & (opt_in | BL_STORES_KEYS), BL_STORES_KEYS);
    assert_int_equal(get_offered_capabilities("--static") & opt_in, BL_IS_STATIC);
    assert_int_equal(get_offered_capabilities("--keys ids:2M") & opt_in, BL_HAS_RANGE);
    assert_int_equal(get_offered_capabilities("--variant all") & opt_in,
                     BL_IS_FOREIGN | BL_IS_UNVERIFIED);
    assert_rejected(PLAN_UNTIMED "-n 1M --fpr 1% --variant fuse", "--static");
    assert_rejected(PLAN_UNTIMED "-n 1M --fpr 1% --variant guav", "--variant", "systems");
}

static void test_plan_recommends_bitmap_for_dense_ids(void **) {
    g_autofree char *text = capture_output("bloomlab plan -n 50k --fpr 1%% --keys ids:100k");
    assert_contains(text, "Use bitmap");
    assert_contains(text, "--variant bitmap -n 50000 -m 100000 --key-type u64");
    assert_contains(text, "Verdict: pass");
}

static void test_plan_times_candidates_and_verifies_fpr(void **) {
    g_autoptr(json_t) output =
        capture_json("bloomlab plan -n 3000 --fpr 5%% --deletes --check --json");
    const json_t *best = json_object_get(output, "recommended");
    assert_true(json_equal(best, get_json_row(output, "candidates", 0)));
    assert_between(get_json_number(best, "lookup_ns"), get_json_number(best, "lookup_ns_low"),
                   get_json_number(best, "lookup_ns_high"));
    assert_true(get_json_number(best, "insert_ns") > 0 && get_json_number(best, "remove_ns") > 0);
    assert_between(get_json_number(json_object_get(output, "check"), "fpr_measured") /
                       get_json_number(best, "fpr_model"),
                   0.96, 1.04);
    for (size_t i = 0; i < count_json_rows(output, "candidates"); i++) {
        const json_t *candidate = get_json_row(output, "candidates", i);
        assert_true(get_capabilities(candidate) & BL_CAN_REMOVE);
        assert_true(json_is_true(json_object_get(candidate, "too_large")) ||
                    get_json_number(candidate, "lookup_ns") > 0);
    }
}

static void test_plan_candidates_match_model_command(void **) {
    g_autoptr(json_t) output = capture_json(PLAN_UNTIMED "-n 100M --fpr 0.1%% --static");
    assert_true(count_json_rows(output, "candidates") > 10);
    for (size_t i = 0; i < count_json_rows(output, "candidates"); i++) {
        const json_t *candidate = get_json_row(output, "candidates", i);
        g_autoptr(json_t) model =
            capture_json("bloomlab model --json -n 100M --fpr 0.1%% --variant %s --key-type %s",
                         get_json_string(candidate, "variant"),
                         get_capabilities(candidate) & BL_IS_EXACT ? "u64" : "text");
        const char *key = nullptr;
        json_t *value = nullptr;
        json_object_foreach(model, key, value) {
            assert_true(json_equal(value, json_object_get(candidate, key)));
        }
        assert_true(json_is_null(json_object_get(candidate, "lookup_ns")));
    }
}

static void test_plan_prints_reason_spec_and_build_command(void **) {
    g_autofree char *text = capture_output("bloomlab plan -n 1M --memory 1MiB --no-measure");
    assert_contains(text, "Use classic: 1 MiB for 1,000,000 keys, k = 6, FPR 1.78%");
    assert_contains(text, "is the lowest in 1 MiB");
    assert_contains(text, "{.variant = \"classic\", .n = 1000000, .bytes = 1048576};");
    assert_contains(text, "bloomlab build --variant classic -n 1000000 --memory 1048576 -o");
}

static void test_plan_matches_build_default_or_explains(void **) {
    static const char *const requests[] = {"-n 1k --fpr 1%", "-n 1M --fpr 1%", "-n 20M --fpr 1%",
                                           "-n 100M --fpr 0.1%", "-n 1M --fpr 1e-4"};
    for (size_t i = 0; i < G_N_ELEMENTS(requests); i++) {
        g_autoptr(json_t) output = capture_json(PLAN_UNTIMED "%s", requests[i]);
        g_autoptr(json_t) model = capture_json("bloomlab model --json %s", requests[i]);
        assert_string_equal(get_json_string(json_object_get(output, "recommended"), "variant"),
                            get_json_string(model, "variant"));
    }
    g_autoptr(json_t) output = capture_json(PLAN_UNTIMED "-n 1M --fpr 1e-7");
    assert_contains(get_json_string(output, "reason"),
                    "'bloomlab build' takes classic, by a fixed rule");
}

static double get_recommended_fpr(const char *arguments) {
    g_autoptr(json_t) output = capture_json(PLAN_UNTIMED "-n 1M %s", arguments);
    return get_json_number(json_object_get(output, "recommended"), "fpr_model");
}

static void test_plan_lowers_fpr_as_fp_cost_rises(void **) {
    assert_between(get_recommended_fpr("--fp-cost 100ns"), 1e-4, 0.1);
    assert_between(get_recommended_fpr("--fp-cost 10ms"), 1e-10, 1e-6);
    assert_between(get_recommended_fpr("--fp-cost 100ns --fpr 1e-5"), 0, 1e-5);
    assert_between(get_recommended_fpr("--fp-cost 10ms --memory 2MiB"), 7e-5, 1e-4);
}

static void assert_recommends(const char *arguments, const char *expected_variant) {
    g_autoptr(json_t) output = capture_json(PLAN_UNTIMED "-n 1M %s", arguments);
    assert_string_equal(get_json_string(json_object_get(output, "recommended"), "variant"),
                        expected_variant);
}

static void test_plan_recommends_smallest_variants_in_tight_memory(void **) {
    assert_recommends("--static --memory 2MiB", "ribbon:bumping=on");
    assert_recommends("--static --memory 2MiB --fp-cost 10ms", "ribbon:bumping=on");
    assert_recommends("--static --memory 1.3MiB --fpr 0.1% --variant layouts,ribbon:bumping=off",
                      "ribbon");
    assert_recommends("--memory 2MiB", "windowed-cuckoo");
    assert_recommends("--deletes --memory 1.6MiB --fpr 0.1%", "windowed-cuckoo");
    /* No FPR of the grid uses the whole budget. */
    assert_true(get_recommended_fpr("--fp-cost 10ms --memory 2MiB") ==
                get_recommended_fpr("--memory 2MiB"));
}

static void test_plan_builds_no_large_static_filter_that_cannot_win(void **) {
    g_autoptr(json_t) output =
        capture_json("bloomlab plan -n 17M --fpr 10%% --static --variant register,ribbon --json");
    assert_contains(get_json_string(json_object_get(output, "recommended"), "variant"), "register");
    const json_t *last =
        get_json_row(output, "candidates", count_json_rows(output, "candidates") - 1);
    assert_contains(get_json_string(last, "not_timed"), "slow to build");
}

static void test_plan_may_recommend_no_filter(void **) {
    g_autoptr(json_t) output = capture_json(PLAN_UNTIMED "-n 1M --fp-cost 1ns");
    assert_true(json_is_null(json_object_get(output, "recommended")));
    g_autofree char *text =
        capture_output("bloomlab plan -n 1M --fp-cost 1s --hit-rate 1 --no-measure");
    assert_contains(text, "No filter is worth having");
}

static void assert_suggestion_works(const char *request, const char *pattern,
                                    const char *other_arguments) {
    g_autoptr(shell_result) rejected =
        run_shell(PLAN_UNTIMED "--variant layouts -n 1M %s", request);
    assert_int_equal(rejected->status, 2);
    g_auto(GStrv) matches = g_regex_split_simple(pattern, rejected->err, 0, 0);
    assert_int_equal(g_strv_length(matches), 3);
    assert_succeeds(PLAN_UNTIMED "--variant layouts -n 1M %s %s", matches[1], other_arguments);
}

static void test_plan_suggests_feasible_request(void **) {
    assert_rejected(PLAN_UNTIMED "-n 1M --fpr 0.1% --memory 1MiB", "--memory '1.55 MiB'",
                    "--fpr 1.79%");
    assert_suggestion_works("--fpr 0.1% --memory 1MiB", "(--memory '.*')", "--fpr 0.1%");
    assert_suggestion_works("--fpr 0.1% --memory 1MiB", "(--fpr \\S*)", "--memory 1MiB");
    assert_suggestion_works("--fpr 1e-200", "(--fpr \\S*)", "");
    assert_suggestion_works("--memory 10", "(--memory '.*')", "");
}

static void test_plan_skips_timing_beyond_available_memory(void **) {
    g_autoptr(json_t) output = capture_json("bloomlab plan -n 1e13 --fpr 1%% --json");
    assert_contains(get_json_string(json_object_get(output, "recommended"), "not_timed"),
                    "of memory");
    assert_contains(get_json_string(output, "reason"), "Nothing was timed");
}

static void test_plan_rejects_invalid_requests(void **) {
    assert_rejected("bloomlab plan --fpr 1%", "-n");
    assert_rejected("bloomlab plan -n 10", "--fpr", "--memory", "--fp-cost");
    assert_rejected("bloomlab plan -n 10 --fp-cost 20", "--fp-cost", "us");
    assert_rejected("bloomlab plan -n 10 --fpr 1% --deletes --static", "--deletes", "--static");
}

static void test_plan_times_key_file_with_exactly_n_keys(void **) {
    assert_succeeds("seq -f 'user-%%g' 3000 >keys");
    for (int n = 2999; n <= 3000; n++) {
        g_autoptr(json_t) output =
            capture_json("bloomlab plan -n %d --fpr 1%% --keys keys --variant classic --json", n);
        assert_true(get_json_number(json_object_get(output, "recommended"), "lookup_ns") > 0);
        assert_string_equal(get_json_string(json_object_get(output, "check"), "verdict"), "pass");
    }
}

static void test_plan_takes_hit_rate_and_weighted_fpr_from_trace(void **) {
    assert_succeeds("seq 2000 >keys; (seq 1001 9000; yes x | head -n 2000) >trace");
    g_autoptr(json_t) output = capture_json(
        "bloomlab plan -n 2000 --fpr 5%% --variant classic --keys keys --query-trace trace --json");
    assert_true(get_json_number(output, "hit_rate") == 0.1);
    assert_true(get_json_number(json_object_get(output, "check"), "fpr_weighted_max") >
                2000 / 9000.0);
    assert_rejected("bloomlab plan -n 2001 --fpr 5% --keys keys --query-trace trace", "2,001",
                    "-n");
}

static void test_plan_times_many_filters(void **) {
    g_autofree char *text =
        capture_output("bloomlab plan -n 100 --fpr 5%% --variant classic,counting --filter-count "
                       "20 --filters-per-query 3 --keys bytes:12");
    assert_contains(text, "for single calls");
    assert_contains(text, "probes 3 of 20 filters");
    assert_contains(text, "1.00 (1.00-1.00)");
    assert_contains(text, "--key-type hex");
}

static void test_plan_rejects_invalid_workloads(void **) {
#define PLAN "bloomlab plan -n 10 --fpr 1% "
    assert_rejected(PLAN "--filters-per-query 2", "--filters-per-query", "--filter-count");
    assert_rejected(PLAN "--batch-size 8 --call single", "--batch-size", "--call batch");
    assert_rejected(PLAN "--query-distribution zipf:0", "--query-distribution", "above 0");
    assert_rejected(PLAN "--query-distribution trace", "--query-trace");
    assert_rejected(PLAN "--query-trace t --hit-rate 1%", "--query-trace", "--hit-rate");
}

static void test_plan_states_sampled_fpr_of_dependent_probes(void **) {
    g_autoptr(json_t) output =
        capture_json(PLAN_UNTIMED "-n 200k --memory 375000 --variant leveldb");
    assert_between(get_json_number(json_object_get(output, "recommended"), "fpr_real"), 0.002,
                   0.003);
}

static void test_plan_spec_has_key_type(void **) {
    g_autoptr(json_t) output = capture_json(PLAN_UNTIMED "-n 1M --fpr 1%% --key-type uuid");
    assert_contains(get_json_string(output, "spec"), ".key_type = BL_KEY_UUID");
    assert_contains(get_json_string(output, "build"), "--key-type uuid");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_plan_times_candidates_and_verifies_fpr),
        cmocka_unit_test(test_plan_offers_some_variants_only_on_request),
        cmocka_unit_test(test_plan_recommends_bitmap_for_dense_ids),
        cmocka_unit_test(test_plan_candidates_match_model_command),
        cmocka_unit_test(test_plan_prints_reason_spec_and_build_command),
        cmocka_unit_test(test_plan_matches_build_default_or_explains),
        cmocka_unit_test(test_plan_lowers_fpr_as_fp_cost_rises),
        cmocka_unit_test(test_plan_recommends_smallest_variants_in_tight_memory),
        cmocka_unit_test(test_plan_builds_no_large_static_filter_that_cannot_win),
        cmocka_unit_test(test_plan_may_recommend_no_filter),
        cmocka_unit_test(test_plan_suggests_feasible_request),
        cmocka_unit_test(test_plan_skips_timing_beyond_available_memory),
        cmocka_unit_test(test_plan_rejects_invalid_requests),
        temp_dir_test(test_plan_times_key_file_with_exactly_n_keys),
        temp_dir_test(test_plan_takes_hit_rate_and_weighted_fpr_from_trace),
        temp_dir_test(test_plan_times_many_filters),
        temp_dir_test(test_plan_rejects_invalid_workloads),
        cmocka_unit_test(test_plan_states_sampled_fpr_of_dependent_probes),
        cmocka_unit_test(test_plan_spec_has_key_type),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
