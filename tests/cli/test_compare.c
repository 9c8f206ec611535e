#include "tests/harness/results/fixtures.h"

/* Eight filters, each with a lookup and an insert. The first takes `first_ns`, the others `ns`. */
static run_builder create_timed_run(const char *isa, double first_ns, double ns, double spread) {
    run_builder builder = create_run_builder();
    for (uint64_t i = 0; i < 8; i++) {
        case_record record = make_timing_case("a", UINT64_C(1000) << i);
        record.shape.isa = isa;
        add_timed_case(&builder, record, i == 0 ? first_ns : ns, spread);
    }
    return builder;
}

static void save_timed_run(const char *directory, double first_ns, double ns, double spread) {
    run_builder builder = create_timed_run("wide", first_ns, ns, spread);
    save_run(&builder, directory);
}

static void assert_comparison(const char *arguments, int status, const char *substring) {
    g_autoptr(shell_result) result = run_shell("bloomlab compare %s", arguments);
    assert_contains(result->out, substring);
    assert_int_equal(result->status, status);
}

static void test_compare_detects_one_slower_case(void **) {
    save_timed_run("old", 10, 10, 0);
    save_timed_run("new", 13, 10, 0);
    assert_comparison("old new", 0, "2 slower, 0 faster, 14 within the noise");
    assert_comparison("old new --fail-if-slower 10%", 1, "slower");
    assert_comparison("old new --json", 0, "confirm these with more runs");
    assert_comparison("old new --fail-if-slower 40%", 0, "slower");
    assert_comparison("new old --fail-if-slower 0", 0, "0 slower, 2 faster");

    /* A drift of 3% and seven repetitions of 5% per side, and z = 2.9552 for 16 simultaneous
     * intervals. */
    json_auto_t *comparison_json =
        capture_json("bloomlab compare old new --json -o out --format svg");
    const json_t *first = json_array_get(json_object_get(comparison_json, "matched"), 0);
    assert_near(json_real_value(json_object_get(first, "ratio")), 1.3, 1e-12);
    assert_near(json_real_value(json_object_get(first, "ratio_high")),
                1.3 * exp(2.9552 * hypot(0.03, 0.05 / sqrt(7)) * M_SQRT2), 1e-5);
    assert_succeeds("test -s out/plots/time-ratio.svg && test -s out/report.html");
    g_autofree char *slower = capture_output("grep -c ,slower, out/compare.csv");
    assert_string_equal(slower, "2\n");
}

/* The fake gnuplot sends SIGTERM to its parent, and then sleeps. */
static void test_compare_defers_sigterm_while_rendering(void **) {
    save_timed_run("old", 10, 10, 0);
    write_text("gnuplot", "#!/bin/sh\nkill $PPID; sleep 0.2; touch ../../finished\n");
    assert_prints("chmod +x gnuplot; PATH=$PWD:$PATH bloomlab compare old old -o out --format svg "
                  ">text; echo $?; ls finished",
                  "143\nfinished\n");

    /* The signal goes to the whole process group, as one from a terminal does. */
    write_text("gnuplot", "#!/bin/sh\nkill -TERM -$PPID; sleep 0.2; touch ../../survived\n");
    assert_succeeds(
        "PATH=$PWD:$PATH setsid -w bloomlab compare old old -o out --format svg; ls survived");

    write_text("gnuplot",
               "#!/bin/sh\nkill $PPID; sleep 0.5; kill $PPID; sleep 5; touch ../../late\n");
    assert_prints("PATH=$PWD:$PATH bloomlab compare old old -o out --format svg >text; echo $?;"
                  "test ! -e late",
                  "143\n");
}

static void test_compare_ignores_shift_within_run_variance(void **) {
    save_timed_run("old", 10, 10, 0.15);
    run_builder builder = create_timed_run("wide", 12, 12, 0.15);
    builder.probe_ns = 0;
    save_run(&builder, "new");
    assert_comparison("old new --fail-if-slower 10%", 3, "0 slower, 0 faster, 16 within the noise");
}

static void test_compare_uses_variance_between_runs(void **) {
    save_timed_run("old", 10, 10, 0);
    save_timed_run("new", 11, 10, 0);
    assert_comparison("old new", 0, "0 slower");
    assert_comparison("old old old vs new new new", 0, "2 slower");

    save_timed_run("slow-day", 14, 14, 0);
    save_timed_run("later", 15, 15, 0);
    assert_comparison("old later --fail-if-slower 10%", 1, "16 slower");
    assert_comparison("old slow-day vs later --fail-if-slower 10%", 3, "0 slower");
}

static void save_run_with_baseline(const char *directory, double ns, double baseline_ns) {
    run_builder builder = create_timed_run("wide", ns, ns, 0);
    for (guint i = 0; i < builder.cases->len; i++)
        g_array_index(builder.cases, case_record, i).shape.size_bytes = 1 << 30;
    save_run(&builder, directory);
    assert_succeeds("echo '{\"record\":\"floor\",\"bytes\":4096,\"threads\":1,\"huge_pages\":false,"
                    "\"ns_per_line\":[%g]}' >>%s/results.jsonl",
                    baseline_ns, directory);
}

static void test_compare_allows_for_baseline_change(void **) {
    save_run_with_baseline("old", 10, 2);
    save_run_with_baseline("busy", 15, 3);
    assert_comparison("old busy --fail-if-slower 10%", 3, "0 slower, 0 faster");
    assert_comparison("busy old", 0, "0 slower, 0 faster");
    assert_comparison("old busy --json", 0, "without a filter, take 1.50 times as long");

    save_run_with_baseline("worse", 15, 2);
    assert_comparison("old worse --fail-if-slower 10%", 1, "16 slower");
    save_run_with_baseline("busy-and-worse", 23, 3);
    assert_comparison("old busy-and-worse --fail-if-slower 10%", 1, "16 slower");
}

static void test_compare_matches_across_isas_and_lists_unmatched(void **) {
    save_timed_run("old", 10, 10, 0.01);
    run_builder builder = create_timed_run("narrow", 25, 25, 0.01);
    add_timed_case(&builder, make_timing_case("newcomer", 1000), 1, 0.01);
    save_run(&builder, "new");
    assert_comparison("old new --fail-if-slower 10%", 1, "wide before, narrow after");
    assert_comparison("old new", 0, "takes 2.50 times as long");
    assert_comparison("old new", 0, "newcomer");

    builder = create_timed_run("narrow", 25, 25, 0.01);
    add_timed_case(&builder, make_timing_case("a", 1000), 10, 0.01);
    save_run(&builder, "both");
    assert_comparison("old both", 0, "14 slower, 0 faster, 2 within the noise");
}

static void test_compare_pairs_variants_with_baseline(void **) {
    run_builder builder = create_run_builder();
    add_timed_case(&builder, make_timing_case("a", 1000), 10, 0.5);
    add_timed_case(&builder, make_timing_case("b", 1000), 15, 0.5);
    add_timed_case(&builder, make_timing_case("c", 1000), 10.1, 0.5);
    add_timed_case(&builder, make_timing_case("b", 2000), 15, 0.5);
    save_run(&builder, "run");
    assert_comparison("run --baseline a -o out --format svg", 0,
                      "2 slower than a, 0 faster, 2 within the noise");
    assert_prints("grep -c ,1.5, out/compare.csv && test -s out/plots/time-ratio.svg", "2\n");
    assert_rejected("bloomlab compare run --baseline d", "--baseline d", "a, b and c");
    assert_rejected("bloomlab compare run run --baseline a", "--baseline", "one run");
    assert_rejected("bloomlab compare run", "two runs", "--baseline");
}

static void test_compare_rejects_invalid_inputs(void **) {
    save_timed_run("old", 10, 10, 0);
    run_builder builder = create_timed_run("wide", 10, 10, 0);
    builder.run.machine.cpu = "Other CPU";
    save_run(&builder, "other");
    assert_comparison("old other", 0, "Test CPU before, Other CPU after");
    assert_rejected("bloomlab compare old other vs old", "Test CPU", "Other CPU");

    builder = create_run_builder();
    add_timed_case(&builder, make_timing_case("b", 1000), 1, 0);
    save_run(&builder, "unrelated");
    assert_rejected("bloomlab compare old unrelated", "no timing in common");
    assert_rejected("bloomlab compare old old old", "`vs`");
    assert_rejected("bloomlab compare old old --fail-if-slower 10", "--fail-if-slower", "10%");
    assert_rejected("bloomlab compare old old -o old", "run directory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_compare_detects_one_slower_case),
        temp_dir_test(test_compare_defers_sigterm_while_rendering),
        temp_dir_test(test_compare_ignores_shift_within_run_variance),
        temp_dir_test(test_compare_uses_variance_between_runs),
        temp_dir_test(test_compare_allows_for_baseline_change),
        temp_dir_test(test_compare_matches_across_isas_and_lists_unmatched),
        temp_dir_test(test_compare_pairs_variants_with_baseline),
        temp_dir_test(test_compare_rejects_invalid_inputs),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
