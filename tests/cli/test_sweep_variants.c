/* How `sweep` handles static, growing, exact, unseeded and compatible variants. */
#include "bloomlab.h"
#include "tests/harness/results/fixtures.h"
#include "tests/support/sweeps.h"

static void test_sweep_measures_every_variant(void **) {
    g_autoptr(json_t) output = capture_json(SWEEP "--variant all --keys ids:4M -n 20k --fpr 2%% "
                                                  "--max-queries 2M --repetitions 1 --json -o out");
    g_autofree char *speed_csv = read_text("out/speed.csv");
    size_t variant_count = 0;
    for (size_t i = 0; bl_variant_at(i); i++) {
        if (bl_variant_at(i)->capabilities & BL_GROWS)
            continue;
        const json_t *row = get_json_row(output, "accuracy", variant_count++);
        assert_contains(get_json_string(row, "variant"), bl_variant_at(i)->name);
        assert_contains(speed_csv, bl_variant_at(i)->name);
        if (!(bl_variant_at(i)->capabilities & BL_IS_FOREIGN))
            assert_string_equal(get_json_string(row, "verdict"), "pass");
        assert_int_equal(json_is_null(json_object_get(row, "fpr_model")),
                         !(bl_variant_at(i)->capabilities & BL_HAS_MODEL));
    }
    assert_int_equal(count_json_rows(output, "skipped"), 0);
    g_autofree char *summary = read_text("out/summary.md");
    assert_contains(summary, "For hbase, the rules were read");
    assert_contains(summary, "For choices, the lookups are judged");
}

static void test_sweep_gives_unseeded_filters_distinct_keys(void **) {
    assert_succeeds(SWEEP "--variant guava -n 1000 --fpr 1%% --measure accuracy -o generated");
    g_autoptr(run_results) generated_results = read_results("generated");
    const fpr_counts *counts = &get_case(generated_results, 0)->counts;
    assert_between(counts->fill_fpr_deviation / counts->model_deviation, 0.8, 1.2);

    assert_succeeds("seq 4000 >keys;" SWEEP
                    "--variant guava,classic --keys keys --measure accuracy -o file");
    g_autoptr(run_results) file_results = read_results("file");
    assert_int_equal(get_case(file_results, 0)->counts.filter_count, 1);
    assert_int_equal(get_case(file_results, 0)->counts.query_count, 2000);
    assert_true(get_case(file_results, 1)->counts.query_count > 2000);
}

static void test_sweep_skips_cases_beyond_variant_capacity(void **) {
    g_autoptr(json_t) output =
        capture_json(SWEEP "--variant bitmap,cuckoo,classic -n 1000 --fpr 5%% "
                           "--load 3 --measure accuracy --json -o out");
    assert_int_equal(count_json_rows(output, "accuracy"), 1);
    assert_contains(get_json_string(get_json_row(output, "skipped", 0), "reason"), "ids:");
    assert_string_equal(get_json_string(get_json_row(output, "skipped", 1), "variant"), "cuckoo");
}

static void test_sweep_reports_final_size_of_growing_filter(void **) {
    g_autoptr(json_t) output = capture_json(
        SWEEP "--variant scalable -n 1000 --load 1,10 --measure accuracy --check --json -o out");
    const json_t *grown_row = get_json_row(output, "accuracy", 1);
    assert_true(get_json_number(grown_row, "bytes") >
                8 * get_json_number(get_json_row(output, "accuracy", 0), "bytes"));
    assert_between(get_json_number(grown_row, "fpr_measured"), 0.001, 0.01);
}

static void test_sweep_fails_verdict_of_weak_hash(void **) {
    g_autoptr(json_t) output =
        capture_json(SWEEP "--variant classic -n 50 -m 1024 -k 14 --hash weak-double --queries 1M "
                           "--measure accuracy --json -o out");
    assert_string_equal(get_json_string(get_json_row(output, "accuracy", 0), "verdict"), "fail");
}

static void test_report_lists_compat_model_mismatch_as_finding(void **) {
    run_builder builder = create_run_builder();
    case_record narrow_hash = make_fpr_case("narrow", 10, 0.01);
    narrow_hash.shape.capabilities |= BL_IS_FOREIGN;
    case_record matching = narrow_hash;
    matching.shape.variant = "matching";
    case_record mismatching = narrow_hash;
    mismatching.shape.variant = "mismatching";
    narrow_hash.shape.fpr_floor = 0.01;
    mismatching.counts.false_positive_count = narrow_hash.counts.false_positive_count *= 2;
    add_case(&builder, narrow_hash);
    add_case(&builder, matching);
    add_case(&builder, mismatching);
    save_run(&builder, "out");
    assert_succeeds("env PATH=/none \"$BLOOMLAB\" report out");
    g_autofree char *summary = read_text("out/summary.md");
    assert_contains(summary, "2 times the formula's 1%. The width of its hash adds 1%.");
    assert_contains(summary, "**System:** mismatching");
    assert_not_contains(summary, "**System:** matching");
    assert_not_contains(summary, "**Failure:**");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_sweep_measures_every_variant),
        temp_dir_test(test_sweep_gives_unseeded_filters_distinct_keys),
        temp_dir_test(test_sweep_skips_cases_beyond_variant_capacity),
        temp_dir_test(test_sweep_reports_final_size_of_growing_filter),
        temp_dir_test(test_sweep_fails_verdict_of_weak_hash),
        temp_dir_test(test_report_lists_compat_model_mismatch_as_finding),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
