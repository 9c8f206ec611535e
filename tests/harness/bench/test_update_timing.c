/* Times real inserts and removals on simulated clocks, with injected preemptions. */
#include "harness/results/timing_metrics.h"
#include "tests/harness/bench/fixtures.h"
#include "tests/harness/bench/simulated_clock.h"

static constexpr uint32_t SLICE_COUNT = 32;
static constexpr size_t SLICE_KEY_COUNT = 8192;
static constexpr uint64_t KEY_NS = 10;
static constexpr uint64_t PREEMPTION_NS = 12'000'000;

#define WRAP(name) typeof(name) __real_##name, __wrap_##name
WRAP(clock_gettime);
WRAP(getrusage);
WRAP(bl_add_u64_many);
WRAP(bl_remove_u64_many);

static uint32_t insert_count;           /* of whole slices */
static uint32_t preempted_insert_count; /* the slices of two attempts */
static uint32_t removal_count;
static double max_key_count;

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    return read_simulated_clock(clock, time);
}

int __wrap_getrusage(__rusage_who_t, struct rusage *usage) {
    return read_simulated_usage(usage);
}

/* The cache refill doubles the CPU time of a preempted call. */
static void simulate_call(size_t key_count, bool is_preempted) {
    simulate_work(key_count * KEY_NS * (is_preempted ? 2 : 1));
    if (is_preempted)
        simulate_preemption(PREEMPTION_NS);
}

bl_status __wrap_bl_add_u64_many(bl_filter *filter, const uint64_t *keys, size_t count) {
    const bl_status status = __real_bl_add_u64_many(filter, keys, count);
    simulate_call(count, count == SLICE_KEY_COUNT && insert_count++ < preempted_insert_count);
    bl_stats stats;
    bl_stats_of(filter, &stats);
    max_key_count = MAX(max_key_count, stats.keys_estimated);
    return status;
}

bl_status __wrap_bl_remove_u64_many(bl_filter *filter, const uint64_t *keys, size_t count,
                                    size_t *removed_count) {
    simulate_call(count, ++removal_count % 16 == 0);
    return __real_bl_remove_u64_many(filter, keys, count, removed_count);
}

static void assert_preemption_is_excluded(uint64_t n) {
    g_auto(bench_context) context = open_test_context("random");
    workload case_workload = default_workload;
    case_workload.op_mask = 1U << OP_INSERT | 1U << OP_REMOVE;
    case_workload.call_mask = 1U << CALL_BATCH;
    const case_request request = {.variant = "counting", .n = n, .bits_per_key = 32};
    const bench_case benchmark =
        resolve_test_case(&context, MEASUREMENT_TIMING, request, &case_workload);
    insert_count = removal_count = 0;
    max_key_count = 0;
    g_auto(case_record) result = run_test_case(&context, &benchmark);
    assert_int_equal(result.timings->len, 2);
    for (guint i = 0; i < 2; i++) {
        const timing_series *series = &g_array_index(result.timings, timing_series, i);
        assert_between(g_array_index(series->ns_per_key, double, 0), KEY_NS, KEY_NS);
        assert_non_null(get_metric_samples(series->metrics, METRIC_PREEMPTED_FRACTION));
    }
    assert_between(max_key_count / (double)n, 0.98, 1.02);
}

static void test_small_filter_updates_exclude_preemption(void **) {
    preempted_insert_count = (size_t)2 * 2 * (100'000 / SLICE_KEY_COUNT); /* of two passes each */
    assert_preemption_is_excluded(100'000);
}

/* A repeated window must find the filter as the first one did: a key that was not restored is a
 * false negative in the removals, and one that stayed would exceed the load. */
static void test_large_filter_is_refilled_for_repeated_window(void **) {
    preempted_insert_count = 2 * SLICE_COUNT;
    assert_preemption_is_excluded(600'000);
    assert_int_equal(insert_count, 3 * SLICE_COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_small_filter_updates_exclude_preemption),
        cmocka_unit_test(test_large_filter_is_refilled_for_repeated_window),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
