#include "tests/support/sweeps.h"

#define SPEED_SWEEP SWEEP "--measure speed --repetitions 1 "

static size_t count_inline_series(const case_record *record) {
    size_t count = 0;
    for (guint i = 0; i < record->timings->len; i++)
        count += g_array_index(record->timings, timing_series, i).call == CALL_INLINE;
    return count;
}

/* The sweep itself compares the hit count of each inline loop with that of a batch call. */
static void test_sweep_times_inline_calls_on_each_isa(void **) {
    assert_succeeds(SPEED_SWEEP "--variant classic,blocked,register,split-block -n 3000 "
                                "--isa all --call inline -o out");
    g_autoptr(run_results) results = read_results("out");
    assert_true(results->cases->len >= 4);
    for (guint i = 0; i < results->cases->len; i++) {
        const case_record *record = get_case(results, i);
        assert_null(record->skip_reason);
        assert_int_equal(record->timings->len, 2);
        assert_int_equal(count_inline_series(record), 2);
        assert_int_equal(record->false_negative_count, 0);
    }
    assert_succeeds("grep -q ,inline, out/speed.csv");
}

/* At this n, each call mode inserts its own window of keys. */
static void test_sweep_omits_inline_series_of_other_shapes(void **) {
    assert_succeeds(SPEED_SWEEP "--variant register,register:block=32 -n 500k --hit-rate 100%% "
                                "--call single,inline -o out");
    g_autoptr(run_results) results = read_results("out");
    for (guint i = 0; i < 2; i++) {
        const case_record *record = get_case(results, i);
        assert_int_equal(record->timings->len, i == 0 ? 4 : 2);
        assert_int_equal(count_inline_series(record), i == 0 ? 2 : 0);
        assert_int_equal(record->false_negative_count, 0);
    }
}

static void test_sweep_names_reason_for_skipping_inline_calls(void **) {
    static const struct {
        const char *arguments;
        const char *reason;
    } cases[] = {
        {"--variant cuckoo", "cuckoo with hash default has no inline calls"},
        {"--variant blocked --hash xxh3", "blocked with hash xxh3 has no inline calls"},
        {"--variant blocked --keys uuid", "inline calls take only 64-bit integer keys"},
        {"--variant blocked --filter-count 2", "inline calls are not timed with --filter-count"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *output = capture_output(
            SPEED_SWEEP "-n 200 --call inline %s -o out%zu 2>&1; true", cases[i].arguments, i);
        assert_contains(output, cases[i].reason);
    }
}

static void test_plan_times_only_candidates_with_inline_calls(void **) {
    g_autofree char *output =
        capture_output("bloomlab plan -n 1000 --fpr 1%% --variant blocked,cuckoo --call inline");
    assert_contains(output, "for inline calls");
    assert_contains(output, "has no inline calls");
}

int main() {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_sweep_times_inline_calls_on_each_isa),
        temp_dir_test(test_sweep_omits_inline_series_of_other_shapes),
        temp_dir_test(test_sweep_names_reason_for_skipping_inline_calls),
        temp_dir_test(test_plan_times_only_candidates_with_inline_calls),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
