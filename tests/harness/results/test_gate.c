/* The regression gate, through `compare`. */
#include "harness/results/timing_metrics.h"
#include "tests/harness/results/fixtures.h"

static void assert_gate(const char *arguments, int status, const char *message) {
    g_autoptr(shell_result) result = run_shell("bloomlab compare %s", arguments);
    assert_contains(result->err, message);
    assert_int_equal(result->status, status);
}

static void save_samples(const char *directory, const double samples_ns[static 9]) {
    run_builder builder = create_run_builder();
    builder.probe_ns = 0;
    add_lookup_case(&builder, make_timing_case("a", 1000), CALL_BATCH, samples_ns, 9);
    save_run(&builder, directory);
}

static run_builder create_steady_run(unsigned timing_count, double ns) {
    run_builder builder = create_run_builder();
    for (unsigned i = 0; i < timing_count; i++)
        add_steady_case(&builder, make_timing_case("a", UINT64_C(1000) << i), CALL_BATCH, ns);
    return builder;
}

static void save_steady_run(const char *directory, unsigned timing_count, double ns) {
    run_builder builder = create_steady_run(timing_count, ns);
    save_run(&builder, directory);
}

static void test_gate_passes_and_fails_clear_results(void **) {
    save_steady_run("old", 4, 10);
    save_steady_run("same", 4, 10.5);
    save_steady_run("slow", 4, 20);
    assert_gate("old same --fail-if-slower 10%", 0, "");
    assert_gate("slow old --fail-if-slower 10%", 0, "");
    assert_gate("old slow --fail-if-slower 10%", 1, "5 checks failed: the mean time is 2 times");
    assert_prints("bloomlab compare old same --fail-if-slower 10% --json | jq -c .gate",
                  "{\"verdict\":\"pass\",\"passed\":5,\"failed\":[],\"undecided\":[]}\n");
}

static void test_gate_is_undecided_on_insignificant_slowdown(void **) {
    save_samples("old", (double[]){2, 2, 2, 2, 2, 2, 2, 20, 20});
    save_samples("new", (double[]){10, 10, 10, 10, 10, 10, 10, 28, 28});
    assert_gate("old new --fail-if-slower 10%", 3, "5 times as high, but that is within the noise");
    assert_gate("old new", 0, "");
}

static void test_gate_is_undecided_if_noise_could_hide_twofold_slowdown(void **) {
    save_samples("noisy", (double[]){2, 2, 2, 2, 10, 10, 10, 10, 10});
    save_steady_run("new", 1, 10);
    assert_gate("noisy new --fail-if-slower 10%", 3, "too uncertain");
}

/* The first timing stays at 20 ns and the second halves; the third shows the machine's noise. */
static void test_gate_distrusts_speedups_on_noisy_machine(void **) {
    for (int i = 0; i < 3; i++) {
        static const char *const names[] = {"calm", "noisy", "new"};
        const double high_ns = i == 1 ? 20 : 10;
        run_builder builder = create_steady_run(1, 20);
        add_steady_case(&builder, make_timing_case("b", 1000), CALL_BATCH, i == 2 ? 9 : 20);
        add_lookup_case(&builder, make_timing_case("c", 1000), CALL_BATCH,
                        (double[]){10, 10, 10, 10, high_ns, high_ns, high_ns}, 7);
        builder.probe_ns = 0;
        save_run(&builder, names[i]);
    }
    assert_gate("calm calm vs new new --fail-if-slower 10%", 0, "");
    assert_gate("noisy new --fail-if-slower 10%", 3,
                "the time of a (n = 1k, sized for 1%) is too uncertain");
}

/* A neighbour slows the first `contended_count` repetitions, and the probe less than the filter. */
static void save_contended_run(const char *directory, double ns, unsigned contended_count) {
    double samples_ns[7];
    for (unsigned i = 0; i < 7; i++)
        samples_ns[i] = i < contended_count ? 1.9 * ns : ns;
    run_builder builder = create_run_builder();
    builder.probe_ns = 0;
    timing_series *series =
        add_lookup_case(&builder, make_timing_case("a", 1000), CALL_BATCH, samples_ns, 7);
    for (unsigned i = 0; i < 7; i++)
        add_metric_sample(&series->metrics, METRIC_CPU_PROBE_NS, i < contended_count ? 1300 : 1000);
    save_run(&builder, directory);
}

static void test_gate_ignores_contended_repetitions_and_runs(void **) {
    save_contended_run("idle", 10, 0);
    save_contended_run("mostly-contended", 10, 6);
    save_contended_run("contended", 10, 7);
    save_contended_run("slower", 12.5, 1);
    save_contended_run("twofold", 20, 4);
    assert_gate("idle mostly-contended --fail-if-slower 10%", 0, "");
    assert_gate("idle slower --fail-if-slower 10%", 1, "1.25 times");
    assert_gate("mostly-contended twofold --fail-if-slower 10%", 1, "2 times");
    assert_gate("idle vs contended mostly-contended --fail-if-slower 10%", 0, "");
}

static void test_gate_is_undecided_if_one_whole_run_is_contended(void **) {
    save_contended_run("idle", 10, 0);
    save_contended_run("contended", 10, 7);
    save_contended_run("twofold", 20, 0);
    assert_gate("idle contended --fail-if-slower 10%", 3, "within the noise");
    assert_gate("contended twofold --fail-if-slower 10%", 3, "within the noise");
    assert_gate("contended contended --fail-if-slower 10%", 0, "");
}

static void test_gate_allows_for_unobserved_load_without_probe(void **) {
    save_steady_run("probed", 1, 10);
    save_samples("slower", (double[]){14, 14, 14, 14, 14, 14, 14, 14, 14});
    assert_gate("probed slower --fail-if-slower 10%", 3, "within the noise");
    assert_gate("probed probed vs slower slower --fail-if-slower 10%", 1, "1.4 times");
}

static void test_gate_is_undecided_on_missing_timings(void **) {
    save_steady_run("four", 4, 10);
    save_steady_run("one", 1, 10);
    save_steady_run("one-slow", 1, 20);
    assert_gate("four one --fail-if-slower 10%", 3,
                "3 checks undecided: the time of a (n = 2k, sized for 1%) is missing from one");
    assert_gate("one four --fail-if-slower 10%", 3, "missing from one");
    assert_gate("four one-slow --fail-if-slower 10%", 1, "1 check failed");
    save_steady_run("none", 0, 10);
    assert_gate("four none --fail-if-slower 10% -o out --format svg", 3, "4 checks undecided");
    assert_gate("none none --fail-if-slower 10% --json", 3, "neither side has any timing");
}

static void test_gate_is_undecided_on_incomplete_runs(void **) {
    save_steady_run("old", 2, 10);
    run_builder builder = create_steady_run(2, 10);
    builder.run.repetition_count = 9;
    save_run(&builder, "unfinished");
    assert_gate("old unfinished --fail-if-slower 10%", 3, "unfinished is unfinished");
    builder = create_steady_run(2, 10);
    builder.run.shard_count = 2;
    save_run(&builder, "run/shard-0");
    assert_gate("run/shard-0 old --fail-if-slower 10%", 3, "lacks a shard");
}

static void test_gate_matches_only_equal_workloads(void **) {
    save_steady_run("old", 1, 10);
    for (unsigned i = 0; i < 4; i++) {
        case_record record = make_timing_case("a", 1000);
        record.request.query_distribution = i == 0 ? "zipf:1" : "uniform";
        record.request.batch_size = i == 1 ? 16 : 0;
        record.request.filter_count = i == 2 ? 8 : 1;
        record.request.filters_per_query = i == 3 ? 2 : 1;
        run_builder builder = create_run_builder();
        add_steady_case(&builder, record, CALL_BATCH, 10);
        assert_succeeds("rm -rf new");
        save_run(&builder, "new");
        assert_gate("old new --fail-if-slower 10%", 3, "2 checks undecided");
        assert_gate("new new --fail-if-slower 10%", 0, "");
    }
}

static void test_gate_separates_latencies_without_barrier(void **) {
    for (int is_serialized = 0; is_serialized < 2; is_serialized++) {
        case_record record = make_timing_case("a", 1000);
        record.is_latency_serialized = is_serialized;
        run_builder builder = create_run_builder();
        add_steady_case(&builder, record, CALL_LATENCY, is_serialized ? 250 : 88);
        save_run(&builder, is_serialized ? "new" : "old");
    }
    assert_gate("old new --fail-if-slower 10%", 3, "missing");
}

static void save_fpr_run(const char *directory, double fpr, uint64_t size_bytes) {
    case_record record = make_fpr_case("a", 10, fpr);
    record.shape.size_bytes = size_bytes;
    record.shape.m = 8 * size_bytes;
    run_builder builder = create_run_builder();
    add_case(&builder, record);
    save_run(&builder, directory);
}

static void test_gate_checks_fpr(void **) {
    save_fpr_run("old", 0.01, 1250);
    save_fpr_run("close", 0.0104, 1250);
    save_fpr_run("worse", 0.012, 1250);
    assert_gate("old close --fail-if-fpr-higher 10%", 0, "");
    assert_gate("old worse --fail-if-fpr-higher 10%", 1,
                "the FPR of a (n = 1k, 10 bits per key) is 1.2 times");
    save_fpr_run("rare", 2e-6, 1250);
    save_fpr_run("less-rare", 3e-6, 1250);
    save_fpr_run("unseen", 1e-9, 1250);
    assert_gate("rare less-rare --fail-if-fpr-higher 10%", 3, "within the noise");
    assert_gate("unseen unseen --fail-if-fpr-higher 10%", 3, "too uncertain");
    assert_gate("unseen old --fail-if-fpr-higher 10% --json", 1, "failed");
    assert_gate("old unseen --fail-if-fpr-higher 10%", 0, "");
    save_steady_run("timings", 1, 10);
    assert_gate("timings timings --fail-if-fpr-higher 10%", 3,
                "neither side has any accuracy case");
    assert_gate("old timings --fail-if-fpr-higher 10%", 3, "is missing from timings");
    assert_rejected("bloomlab compare old old --fail-if-fpr-higher 10", "--fail-if-fpr-higher",
                    "10%");
}

static void test_gate_checks_memory_of_changed_shapes(void **) {
    save_fpr_run("old", 0.01, 1250);
    save_fpr_run("larger", 0.01, 1300);
    assert_gate("old old --fail-if-larger 0", 0, "");
    assert_gate("old larger --fail-if-larger 5%", 0, "");
    assert_gate("old larger --fail-if-larger 1% --fail-if-fpr-higher 10%", 1,
                "the memory of a (n = 1k, 10 bits per key) is 1.04 times");
}

/* Every pass has another speed, which pairing cancels. */
static void save_variant_run(const char *directory, double factor, unsigned candidate_count) {
    run_builder builder = create_run_builder();
    for (unsigned i = 0; i < 4; i++) {
        add_timed_case(&builder, make_timing_case("old", 1000 << i), 10, 0.5);
        case_record record = make_timing_case("new", 1000 << i);
        if (i < candidate_count) {
            add_timed_case(&builder, record, 10 * factor, 0.5);
        } else {
            record.skip_reason = "refused";
            add_case(&builder, record);
        }
    }
    save_run(&builder, directory);
}

static void test_variant_gate_checks_paired_ratios(void **) {
    save_variant_run("equal", 1.02, 4);
    save_variant_run("slower", 1.2, 4);
    assert_gate("equal --baseline old --fail-if-slower 10% --fail-if-larger 0", 0, "");
    assert_gate("slower --baseline old --fail-if-slower 10%", 1,
                "9 checks failed: the mean time of new is 1.2 times");
    assert_gate("slower --baseline new --fail-if-slower 10%", 0, "");
    assert_gate("slower --baseline old --fail-if-slower 30%", 0, "");
}

static void test_variant_gate_is_undecided_on_skipped_cases(void **) {
    save_variant_run("partial", 1, 3);
    save_variant_run("skipped", 1, 0);
    assert_gate("partial --baseline old --fail-if-slower 10%", 3, "2 checks undecided");
    assert_gate("skipped --baseline old --fail-if-slower 10% -o out --format svg", 3,
                "is missing from new");
    assert_gate("partial --baseline old --fail-if-fpr-higher 10%", 3, "any accuracy case");
}

static void test_variant_gate_checks_fpr_and_memory(void **) {
    run_builder builder = create_run_builder();
    add_case(&builder, make_fpr_case("old", 10, 0.01));
    case_record record = make_fpr_case("new", 10, 0.012);
    record.shape.size_bytes += 50;
    add_case(&builder, record);
    save_run(&builder, "run");
    assert_gate("run --baseline old --fail-if-fpr-higher 10%", 1, "the FPR of new");
    assert_gate("run --baseline old --fail-if-larger 1% --json", 1, "the memory of new");
    assert_gate("run --baseline new --fail-if-fpr-higher 10% --fail-if-larger 0", 0, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_gate_passes_and_fails_clear_results),
        temp_dir_test(test_gate_is_undecided_on_insignificant_slowdown),
        temp_dir_test(test_gate_is_undecided_if_noise_could_hide_twofold_slowdown),
        temp_dir_test(test_gate_distrusts_speedups_on_noisy_machine),
        temp_dir_test(test_gate_is_undecided_on_missing_timings),
        temp_dir_test(test_gate_is_undecided_on_incomplete_runs),
        temp_dir_test(test_gate_matches_only_equal_workloads),
        temp_dir_test(test_gate_separates_latencies_without_barrier),
        temp_dir_test(test_gate_checks_fpr),
        temp_dir_test(test_gate_ignores_contended_repetitions_and_runs),
        temp_dir_test(test_gate_is_undecided_if_one_whole_run_is_contended),
        temp_dir_test(test_gate_allows_for_unobserved_load_without_probe),
        temp_dir_test(test_variant_gate_checks_paired_ratios),
        temp_dir_test(test_variant_gate_is_undecided_on_skipped_cases),
        temp_dir_test(test_variant_gate_checks_fpr_and_memory),
        temp_dir_test(test_gate_checks_memory_of_changed_shapes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
