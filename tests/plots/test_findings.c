/* The findings about timings and workloads, and the columns that identify a row. */
#include "harness/results/timing_metrics.h"
#include "plots/report/findings.h"
#include "tests/harness/results/fixtures.h"

/* Returns a line of "topic: text" for each finding. */
static char *save_and_format_findings(run_builder *builder) {
    assert_succeeds("rm -rf run");
    save_run(builder, "run");
    g_autoptr(result_set) results = read_runs("run");
    g_autoptr(GArray) findings = collect_findings(results, results);
    GString *text = g_string_new("");
    for (guint i = 0; i < findings->len; i++)
        g_string_append_printf(text, "%s: %s\n", g_array_index(findings, finding, i).topic,
                               g_array_index(findings, finding, i).text);
    return g_string_free(text, false);
}

static void test_fastest_finding_cancels_drift_between_passes(void **) {
    run_builder builder = create_run_builder();
    add_lookup_case(&builder, make_timing_case("a", 1000), CALL_BATCH,
                    (double[]){2, 3, 4, 5, 6, 7, 8}, 7);
    add_lookup_case(&builder, make_timing_case("b", 1000), CALL_BATCH,
                    (double[]){3, 4.5, 6, 7.5, 9, 10.5, 12}, 7);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(text, "b takes 1.50 times as long (95% CI");
}

static void test_fastest_finding_names_all_ties_within_process_variance(void **) {
    run_builder builder = create_run_builder();
    add_steady_case(&builder, make_timing_case("a", 1000), CALL_BATCH, 10);
    add_steady_case(&builder, make_timing_case("b", 1000), CALL_BATCH, 10.1);
    add_steady_case(&builder, make_timing_case("c", 1000), CALL_BATCH, 10.2);
    add_steady_case(&builder, make_timing_case("d", 1000), CALL_BATCH, 20);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(text, "though b and c are within the noise");
    assert_not_contains(text, "Recommendation");
    assert_not_contains(text, "Busy");
}

static void test_findings_report_disturbances(void **) {
    run_builder builder = create_run_builder();
    builder.run.machine.counter_error = "the kernel has no hardware events";
    timing_series *series = add_steady_case(&builder, make_timing_case("a", 1000), CALL_BATCH, 10);
    for (int i = 0; i < 2; i++) {
        add_metric_sample(&series->metrics, METRIC_PREEMPTED_FRACTION, 0.7);
        add_metric_sample(&series->metrics, METRIC_DISCARDED_FRACTION, 0.5);
    }
    add_metric_sample(&series->metrics, METRIC_UNPINNED, 1);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(text, "for 20% of the time, and disturbed 2 of 7 repetitions");
    assert_contains(text, "could not be pinned to its core in 1 of 7 repetitions");
    assert_contains(text, "No hardware counters: the kernel has no hardware events.\n");
}

static void test_findings_report_barrier_or_its_absence(void **) {
    for (int is_serialized = 0; is_serialized < 2; is_serialized++) {
        case_record record = make_timing_case("a", 1000);
        record.is_latency_serialized = is_serialized;
        run_builder builder = create_run_builder();
        timing_series *series = add_steady_case(&builder, record, CALL_LATENCY, 50);
        if (is_serialized)
            add_metric_sample(&series->metrics, METRIC_BARRIER_NS, 8);
        g_autofree char *text = save_and_format_findings(&builder);
        assert_contains(text, is_serialized ? "barrier alone takes 8 ns" : "without a barrier");
        assert_not_contains(text, is_serialized ? "without a barrier" : "barrier alone");
    }
}

static void test_findings_explain_speed_by_hashing_and_tail(void **) {
    run_builder builder = create_run_builder();
    for (int i = 1; i <= 2; i++) {
        const case_record record = make_timing_case(i == 1 ? "a" : "b", 1000);
        add_metric_sample(&add_steady_case(&builder, record, CALL_BATCH, 4 * i)->metrics,
                          METRIC_PREHASHED_NS, 4 * i - 2);
        timing_series *single = add_steady_case(&builder, record, CALL_SINGLE, 10);
        add_metric_sample(&single->metrics, METRIC_NS_P50, 10 * i);
        add_metric_sample(&single->metrics, METRIC_NS_P99, 90 * i);
    }
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(text, "a spends 2 ns (50%) on hashing and 2 ns on the filter; b spends 2 ns "
                          "(25%) on hashing and 6 ns");
    assert_contains(text, "10 ns at p50 and 90 ns at p99. That is the lowest p99; b has the "
                          "highest, with 20 ns and 180 ns");
}

static void test_findings_report_weighted_fpr_range(void **) {
    case_record record = make_fpr_case("a", 10, 0.01);
    record.request.query_distribution = "zipf:1";
    add_metric_sample(&record.metrics, "fpr_weighted", 0.011);
    add_metric_sample(&record.metrics, "fpr_weighted_min", 0.004);
    add_metric_sample(&record.metrics, "fpr_weighted_max", 0.12);
    add_metric_sample(&record.metrics, "fpr_weighted_seeds", 32);
    run_builder builder = create_run_builder();
    add_case(&builder, record);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(text, "zipf:1 queries) passes 1% of distinct negative keys, and 0.4% to 12% of "
                          "negative queries over 32 seeds");
}

/* Times the variant with batches of 16 and, unless `large_batch_ns` is 0, of 1,024. */
static void add_batch_cases(run_builder *builder, case_record record, double small_batch_ns,
                            double large_batch_ns) {
    record.request.batch_size = 16;
    add_steady_case(builder, record, CALL_BATCH, small_batch_ns);
    record.request.batch_size = 1024;
    if (large_batch_ns > 0)
        add_steady_case(builder, record, CALL_BATCH, large_batch_ns);
}

static void test_recommendation_uses_geometric_mean_of_all_workloads(void **) {
    run_builder builder = create_run_builder();
    add_batch_cases(&builder, make_timing_case("even", 1000), 4, 4);
    add_batch_cases(&builder, make_timing_case("uneven", 1000), 32, 2);
    add_batch_cases(&builder, make_timing_case("partial", 1000), 1, 0);
    case_record inaccurate = make_timing_case("inaccurate", 1000);
    inaccurate.shape.fpr_model = 0.05;
    add_batch_cases(&builder, inaccurate, 1, 1);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(
        text, "Use even (sized for 1%): a lookup takes 4 ns, as the geometric mean of 2 workloads");
    assert_contains(text, "uneven, takes 2.00 times as long");
    assert_true(g_str_has_suffix(text, "batches of 1024) takes 0.50 times as long.\n"));
}

static void test_recommendation_breaks_ties_by_size_and_flags_static_filters(void **) {
    run_builder builder = create_run_builder();
    add_batch_cases(&builder, make_timing_case("large", 1000), 4, 4);
    case_record small = make_timing_case("small", 1000);
    small.shape.size_bytes = 1000;
    small.shape.capabilities |= BL_IS_STATIC;
    add_batch_cases(&builder, small, 4.1, 4.1);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(text, "Use small");
    assert_contains(text, "ties for the lowest time");
    assert_contains(text, "small is static: it is built from all keys at once. The choice if keys "
                          "arrive later, large,");
}

/* Prints the row count, and the count of distinct combinations of the columns named in `keys`. */
#define COUNT_ROWS(keys, file)                                                                     \
    "awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i ~ "                                       \
    "/^(variant|section|bits_per_key|fpr_target|load|.*_requested|query_distribution" keys         \
    ")$/) swept[i]; next } { key = \"\"; for (i in swept) key = key FS $i; count += !seen[key]++ " \
    "} END { print NR - 1, count }' run/" file

static void test_swept_columns_identify_each_row(void **) {
    write_text("sweep.ini",
               "variant = split-block\nn = 10, 11\nqueries = 100\nrepetitions = 1\n"
               "[sizes]\nmeasure = accuracy\nbits-per-key = 8, 9\nload = 0.1, 0.11\nhash = "
               "default, xxh3\n"
               "[skew]\nmeasure = accuracy\nn = 10\nquery-distribution = uniform, zipf:1\n"
               "[targets]\nmeasure = accuracy\nfpr = 1%, 2%\n"
               "[cells]\nmeasure = accuracy\nm = 100, 101\n"
               "[bytes]\nmeasure = accuracy\nmemory = 64, 65\n"
               "[workloads]\nmeasure = speed\nn = 10\nop = lookup\ncall = batch\nbatch-size = 8, "
               "16\nfilter-count = 2, 3\nfilters-per-query = 1, 2\n");
    assert_succeeds("env PATH=/none \"$BLOOMLAB\" sweep --config sweep.ini -o run");
    assert_prints(COUNT_ROWS("", "accuracy.csv"), "29 29\n");
    assert_prints(
        COUNT_ROWS("|isa|threads|op|call|hit_rate|batch_size|filter_count|filters_per_query",
                   "speed.csv"),
        "8 8\n");
}

static void test_csv_headers_do_not_depend_on_results(void **) {
    run_builder builder = create_run_builder();
    save_run(&builder, "run");
#define SWEPT                                                                                      \
    "bits_per_key,fpr_target,load,n_requested,m_requested,bytes_requested,k_requested,hash_"       \
    "requested,section,query_distribution,"
    assert_succeeds("bloomlab report run");
    assert_prints("cut -d, -f17- run/accuracy.csv",
                  "verdict," SWEPT
                  "bits_per_key_allocated,fpr_weighted,fpr_weighted_sd,fpr_weighted_min,fpr_"
                  "weighted_median,fpr_weighted_max,fpr_weighted_seeds,heap_bytes\n");
    assert_prints(
        "cut -d, -f14- run/speed.csv",
        "ns_high," SWEPT
        "batch_size,filter_count,filters_per_query,bits_per_key_allocated,ns_p50,ns_p99,"
        "prehashed_ns_per_key,hash_share,barrier_ns,cycles_per_key,instructions_per_key,"
        "cache_misses_per_key,branch_misses_per_key,disturbed_repetitions,cpu_probe_ns\n");
}

static void test_report_gives_absolute_times_no_confidence_level(void **) {
    run_builder builder = create_run_builder();
    for (uint64_t n = 1000; n <= 100000; n *= 10)
        add_timed_case(&builder, make_timing_case("a", n), 5, 0.2);
    save_run(&builder, "run");
    assert_succeeds("bloomlab report run --format svg >out && grep -q 'within the run' "
                    "run/plots/time-by-size.svg && ! grep -r '95%% interval' out run");
}

/* A plugin without a model, sized for 1%. */
static case_record make_plugin_case(uint64_t false_positive_count) {
    case_record record = make_fpr_case("mine", 10, 0);
    record.request.bits_per_key = 0;
    record.request.fpr = 0.01;
    record.shape.capabilities = CAPABILITY_IS_PLUGIN;
    record.counts.false_positive_count = false_positive_count;
    return record;
}

static void test_findings_quote_upper_bound_as_such(void **) {
    run_builder builder = create_run_builder();
    case_record record = make_plugin_case(0);
    add_case(&builder, record);
    record.kind = MEASUREMENT_TIMING;
    add_batch_cases(&builder, record, 1, 1);
    add_batch_cases(&builder, make_timing_case("slow", 1000), 4, 4);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(text, "The FPR of mine is under 7.67e-7.");
    assert_contains(text, "and an FPR of under 7.67e-7.");
}

static void test_findings_do_not_blame_fpr_for_false_negatives(void **) {
    run_builder builder = create_run_builder();
    case_record record = make_plugin_case(20000);
    record.false_negative_count = 3;
    add_case(&builder, record);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(text, "Broken: Inserted keys were reported absent: 3 false negatives");
    assert_not_contains(text, "exceeded");
    assert_not_contains(text, "Failure");
}

static void test_recommendation_excludes_variant_measured_above_target(void **) {
    run_builder builder = create_run_builder();
    case_record record = make_fpr_case("calibrated", 10, 0.02);
    record.shape.capabilities = BL_IS_BLOOM;
    record.shape.fpr_model = 0.01;
    add_case(&builder, record);
    record = make_timing_case("calibrated", 1000);
    record.shape.capabilities = BL_IS_BLOOM;
    add_batch_cases(&builder, record, 1, 1);
    add_batch_cases(&builder, make_timing_case("a", 1000), 4, 4);
    add_batch_cases(&builder, make_timing_case("b", 1000), 8, 8);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_contains(text, "Use a ");
    assert_contains(text, "the fastest batch lookup is a:");
}

static void test_system_finding_needs_reference_fpr_and_more_than_chance(void **) {
    case_record without_formula = make_fpr_case("system", 2, 0.39);
    without_formula.shape.capabilities = BL_HAS_MODEL | BL_IS_FOREIGN;
    without_formula.shape.fpr_textbook = 0;
    case_record one_hit = make_fpr_case("other-system", 40, 4e-9);
    one_hit.shape.capabilities |= BL_IS_FOREIGN;
    one_hit.counts.false_positive_count = 1;
    run_builder builder = create_run_builder();
    add_case(&builder, without_formula);
    add_case(&builder, one_hit);
    g_autofree char *text = save_and_format_findings(&builder);
    assert_not_contains(text, "System:");
    assert_not_contains(text, "too low");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_fastest_finding_cancels_drift_between_passes),
        temp_dir_test(test_fastest_finding_names_all_ties_within_process_variance),
        temp_dir_test(test_findings_report_disturbances),
        temp_dir_test(test_findings_report_barrier_or_its_absence),
        temp_dir_test(test_findings_explain_speed_by_hashing_and_tail),
        temp_dir_test(test_findings_report_weighted_fpr_range),
        temp_dir_test(test_recommendation_uses_geometric_mean_of_all_workloads),
        temp_dir_test(test_recommendation_breaks_ties_by_size_and_flags_static_filters),
        temp_dir_test(test_swept_columns_identify_each_row),
        temp_dir_test(test_csv_headers_do_not_depend_on_results),
        temp_dir_test(test_report_gives_absolute_times_no_confidence_level),
        temp_dir_test(test_findings_quote_upper_bound_as_such),
        temp_dir_test(test_findings_do_not_blame_fpr_for_false_negatives),
        temp_dir_test(test_recommendation_excludes_variant_measured_above_target),
        temp_dir_test(test_system_finding_needs_reference_fpr_and_more_than_chance),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
