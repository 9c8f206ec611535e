/* Merging runs, and the findings and summary tables derived from them. */
#include "bloomlab.h"
#include "plots/report/findings.h"
#include "plots/report/summary_tables.h"
#include "tests/harness/results/fixtures.h"

static char *join_finding_texts(const result_set *results) {
    g_autoptr(GArray) findings = collect_findings(results, results);
    GString *text = g_string_new("");
    for (guint i = 0; i < findings->len; i++)
        g_string_append_printf(text, "%s\n", g_array_index(findings, finding, i).text);
    return g_string_free(text, false);
}

static void save_shard(uint32_t index, const char *cpu, uint64_t false_positives) {
    run_builder builder = create_run_builder();
    builder.run.shard_index = index;
    builder.run.shard_count = 8;
    builder.run.machine.cpu = cpu;
    case_record record = make_fpr_case("a", 10 + index, 0.01);
    record.counts.false_positive_count = false_positives;
    add_case(&builder, record);
    add_timed_case(&builder, make_timing_case("a", UINT64_C(1000) << index), 2, 0.01);
    g_autofree char *directory = g_strdup_printf("big/%u", index);
    save_run(&builder, directory);
}

static void test_result_set_tests_shards_together_and_lists_missing_ones(void **) {
    save_shard(0, "one", 40600); /* p = 0.0026: under 0.01 / 2, over 0.01 / 6 */
    save_shard(2, "one", 40000);
    save_shard(3, "one", 40000);
    g_autoptr(result_set) single_shard = read_runs("big/0");
    assert_int_equal(get_row(single_shard->fpr_rows, 0)->fpr_test.verdict, VERDICT_FAIL);

    g_autoptr(result_set) results = read_runs("big/3", "big/0", "big/2/results.jsonl");
    assert_int_equal(results->runs->len, 1);
    assert_int_equal(get_row(results->fpr_rows, 0)->record->counts.false_positive_count, 40600);
    assert_int_equal(get_row(results->fpr_rows, 0)->fpr_test.verdict, VERDICT_PASS);
    assert_int_equal(count_row_groups(results->timing_rows, DIMENSION_BIT(RUN)), 1);
    g_autofree char *text = join_finding_texts(results);
    assert_contains(text, "big has 3 of its 8 shards, numbered from 0. Missing: 1, 4 to 7.");
}

static void test_result_set_separates_timings_by_cpu(void **) {
    save_shard(0, "one", 40000);
    save_shard(1, "two", 40000);
    g_autoptr(result_set) results = read_runs("big/0", "big/1");
    assert_int_equal(count_row_groups(results->fpr_rows, DIMENSION_BIT(RUN)), 1);
    assert_string_equal(get_row(results->timing_rows, 0)->dimensions[DIMENSION_RUN].text,
                        "big on one");
    assert_string_equal(get_row(results->timing_rows, 3)->dimensions[DIMENSION_RUN].text,
                        "big on two");
}

static void test_result_set_gives_duplicate_runs_unique_labels(void **) {
    run_builder builder = create_run_builder();
    builder.run.shard_case_count = 5;
    add_case(&builder, make_fpr_case("a", 10, 0.01));
    save_run(&builder, "k=7");
    g_autoptr(result_set) results = read_runs("k=7", "k=7", "x=1=k=7");
    g_autofree char *name = format_result_set_name(results);
    assert_string_equal(name, "k=7, k=7 (2) and x=1");
    g_autofree char *text = join_finding_texts(results);
    assert_contains(text, "x=1 did not finish: it has begun 1 of 5 cases");
}

static void test_findings_report_best_tied_and_unstable_timings(void **) {
    run_builder builder = create_run_builder();
    case_record small = make_timing_case("small", 1000);
    small.shape.size_bytes = 1200;
    add_timed_case(&builder, small, 3, 0.01);
    add_timed_case(&builder, make_timing_case("fast", 1000), 2, 0.01);
    add_timed_case(&builder, make_timing_case("small", 1000000), 9, 0.2);
    add_timed_case(&builder, make_timing_case("fast", 1000000), 10, 0.01);
    save_run(&builder, "run");
    g_autoptr(result_set) results = read_runs("run");
    g_autofree char *text = join_finding_texts(results);
    assert_contains(text, "at n = 1k, the fastest batch lookup is fast: 2 ns per key with 10.0 "
                          "bits per key, and small takes 1.50 times");
    assert_contains(text, "at n = 1M, it is small: 9 ns per key with 10.0 bits per key, though "
                          "fast is within the noise");
    assert_contains(text,
                    "at n = 1M, small takes the least memory: 10.0 bits per key, tied with fast");
    assert_contains(text, "2 of 8 timings vary by more than 10% within the run");
    assert_not_contains(text, "0.1%");
}

static void test_findings_report_deviations_from_model(void **) {
    run_builder builder = create_run_builder();
    case_record failing = make_fpr_case("wrong", 8, 0.01);
    failing.counts.false_positive_count = 48000;
    case_record above_textbook = make_fpr_case("crowded", 10, 0.01);
    above_textbook.shape.fpr_textbook = 0.005;
    case_record narrow_hash = make_fpr_case("narrow", 12, 0.01);
    narrow_hash.shape.fpr_floor = 0.002;
    narrow_hash.counts.false_positive_count = 48000;
    add_case(&builder, failing);
    add_case(&builder, above_textbook);
    add_case(&builder, narrow_hash);
    save_run(&builder, "run");
    g_autoptr(result_set) results = read_runs("run");
    g_autofree char *text = join_finding_texts(results);
    assert_contains(text,
                    "wrong (n = 1k, 8 bits per key) measured 1.2% where 1% was expected (+20.0%)");
    assert_contains(text, "at 2 of 3 points, and contradicts it at 1.");
    assert_contains(text, "crowded (n = 1k, 10 bits per key) measured 1%, which is 2 times");
    assert_contains(text, "adds 0.2% to the FPR of narrow");
    assert_contains(text, "crowded takes the least memory tried: 10.0 bits per key");
}

static void test_findings_use_lower_limit_of_wide_interval(void **) {
    run_builder builder = create_run_builder();
    case_record low_fpr = make_fpr_case("rare", 40, 1e-13);
    low_fpr.shape.capabilities |= BL_IS_FOREIGN;
    low_fpr.counts.false_positive_count = 1;
    add_case(&builder, low_fpr);
    save_run(&builder, "run");
    g_autoptr(result_set) results = read_runs("run");
    g_autofree char *text = join_finding_texts(results);
    /* One event has the exact interval from 0.0253 to 5.57. */
    assert_contains(text, "measured 2.5e-7 (6.33e-9 to 1.39e-6), which is at least 6.3e4 times");
}

static void test_summary_of_large_sweep_is_short_and_lists_failures(void **) {
    run_builder builder = create_run_builder();
    for (unsigned i = 0; i < 1000; i++) {
        case_record record = make_fpr_case(i % 2 ? "a" : "b", 1 + i, 0.01);
        record.false_negative_count = i == 777;
        add_case(&builder, record);
    }
    save_run(&builder, "run");
    g_autoptr(result_set) results = read_runs("run");
    g_autoptr(GPtrArray) tables = build_summary_tables(results);
    assert_int_equal(tables->len, 2);
    assert_int_equal(get_table_row_count(tables->pdata[0]), 2);
    assert_int_equal(get_table_row_count(tables->pdata[1]), 1);
    assert_string_equal(get_table_cell(tables->pdata[1], 0, 4)->text, "778.0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_result_set_tests_shards_together_and_lists_missing_ones),
        temp_dir_test(test_result_set_separates_timings_by_cpu),
        temp_dir_test(test_result_set_gives_duplicate_runs_unique_labels),
        temp_dir_test(test_findings_report_best_tied_and_unstable_timings),
        temp_dir_test(test_findings_report_deviations_from_model),
        temp_dir_test(test_findings_use_lower_limit_of_wide_interval),
        temp_dir_test(test_summary_of_large_sweep_is_short_and_lists_failures),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
