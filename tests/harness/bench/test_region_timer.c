/* Times a mock loop on simulated clocks. */
#include <sys/resource.h>

#include "harness/bench/region_timer.h"
#include "harness/results/metrics.h"
#include "harness/results/timing_metrics.h"
#include "tests/harness/bench/simulated_clock.h"
#include "tests/support/sweeps.h"

static constexpr uint64_t KEY_NS = 100;
static constexpr uint64_t REFILL_NS = 50'000;
static constexpr uint64_t PREEMPTION_NS = 12'000'000;
static constexpr size_t SLICE_KEY_COUNT = 1000;
static constexpr size_t SLICE_COUNT = 16;
static constexpr uint64_t EVERY_SLICE = UINT64_MAX;

#define WRAP(name) typeof(name) __real_##name, __wrap_##name
WRAP(clock_gettime);
WRAP(getrusage);
WRAP(pin_thread);
WRAP(getpriority);
WRAP(setpriority);

static int nice_value;

int __wrap_getpriority(__priority_which_t, id_t) {
    return nice_value;
}

int __wrap_setpriority(__priority_which_t, id_t, int value) {
    nice_value = value;
    return 0;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
    return read_simulated_clock(clock, time);
}

int __wrap_getrusage(__rusage_who_t, struct rusage *usage) {
    return read_simulated_usage(usage);
}

static bool is_pinning_forbidden;

/* Pins nothing, so that a test may have more threads than the machine. */
bool __wrap_pin_thread(const cpu_topology *, uint32_t, uint32_t) {
    return !is_pinning_forbidden;
}

typedef enum disturbance { PREEMPTION, STEAL_TIME, BRIEF_SWITCH, BLOCKING } disturbance;

typedef struct mock_loop {
    uint64_t disturbed_slices; /* bit i: slice i of the disturbed thread, over all passes */
    uint32_t disturbed_thread;
    disturbance kind;
    uint64_t slice_index;
    bool is_cache_cold;
    uint32_t last_pass_index;
    uint32_t warm_count;
    size_t kept_key_count;
} mock_loop;

static void disturb_thread(disturbance kind) {
    simulated.wall_ns += kind == BRIEF_SWITCH ? 0 : PREEMPTION_NS;
    simulated.involuntary_switch_count += kind == PREEMPTION || kind == BRIEF_SWITCH;
    simulated.voluntary_switch_count += kind == BLOCKING;
}

/* A disturbance costs CPU time too: in its own slice, and in the next one. */
static void run_mock_slice(void *argument, uint32_t thread_index, size_t, size_t count) {
    mock_loop *loop = argument;
    simulate_work(count * KEY_NS);
    if (thread_index != loop->disturbed_thread)
        return;
    const bool is_disturbed = loop->disturbed_slices >> loop->slice_index++ & 1;
    if (is_disturbed)
        disturb_thread(loop->kind);
    if (loop->kind != BLOCKING && (is_disturbed || loop->is_cache_cold))
        simulate_work(REFILL_NS);
    loop->is_cache_cold = is_disturbed;
}

static void prepare_mock_pass(void *argument, uint32_t thread_index, uint32_t pass_index, size_t) {
    mock_loop *loop = argument;
    simulate_work(1'000'000);
    if (thread_index == loop->disturbed_thread) {
        loop->last_pass_index = pass_index;
        loop->is_cache_cold = false;
    }
}

static void warm_mock_cache(void *loop, uint32_t thread_index) {
    simulate_work(1'000'000);
    if (thread_index == 0)
        ((mock_loop *)loop)->warm_count++;
}

static void count_kept_keys(void *loop, size_t, size_t count) {
    ((mock_loop *)loop)->kept_key_count += count;
}

static timed_region create_mock_region(mock_loop *loop) {
    return (timed_region){.thread_count = 1,
                          .key_count = SLICE_COUNT * SLICE_KEY_COUNT,
                          .slice_key_count = SLICE_KEY_COUNT,
                          .prepare = prepare_mock_pass,
                          .warm = warm_mock_cache,
                          .run = run_mock_slice,
                          .keep_slice = count_kept_keys,
                          .context = loop};
}

static region_timing time_mock_region(timed_region region) {
    g_autoptr(cpu_topology) topology = load_cpu_topology(nullptr);
    region.topology = topology;
    region_timing timing;
    assert_true(time_region(&region, &timing, nullptr));
    return timing;
}

static void assert_near(double actual, double expected) {
    assert_between(actual, expected - 1e-9, expected + 1e-9);
}

static double get_disturbance_metric(const region_timing *timing, const char *name) {
    g_autoptr(GArray) metrics = nullptr;
    add_disturbance_metrics(&metrics, timing);
    const GArray *samples = get_metric_samples(metrics, name);
    return samples ? g_array_index(samples, double, 0) : 0;
}

static void test_region_times_only_its_loop(void **) {
    mock_loop loop = {};
    timed_region region = create_mock_region(&loop);
    region.key_count += 7; /* a short last slice */
    region.pass_count = 2;
    const region_timing timing = time_mock_region(region);
    assert_near(timing.ns_per_key, KEY_NS);
    assert_int_equal(loop.kept_key_count, 2 * region.key_count);
    g_autoptr(GArray) metrics = nullptr;
    add_disturbance_metrics(&metrics, &timing);
    assert_null(metrics);
}

static void test_region_discards_disturbed_slice_and_cache_refill(void **) {
    for (disturbance kind = PREEMPTION; kind <= BRIEF_SWITCH; kind++) {
        mock_loop loop = {1 << 5, .kind = kind};
        const region_timing timing = time_mock_region(create_mock_region(&loop));
        assert_near(timing.ns_per_key, KEY_NS);
        assert_near(get_disturbance_metric(&timing, METRIC_DISCARDED_FRACTION), 2.0 / SLICE_COUNT);
        assert_int_equal(get_disturbance_metric(&timing, METRIC_PREEMPTED_FRACTION) > 0.8,
                         kind != BRIEF_SWITCH);
        assert_int_equal(timing.retry_count, 0);
        assert_int_equal(loop.warm_count, 2);
        assert_int_equal(loop.kept_key_count, (SLICE_COUNT - 2) * SLICE_KEY_COUNT);
    }
}

static void test_region_counts_time_for_which_loop_blocks(void **) {
    mock_loop loop = {1 << 5, .kind = BLOCKING};
    assert_near(time_mock_region(create_mock_region(&loop)).ns_per_key,
                KEY_NS + (double)PREEMPTION_NS / (SLICE_COUNT * SLICE_KEY_COUNT));
}

static void test_region_repeats_mostly_disturbed_pass(void **) {
    mock_loop loop = {.disturbed_slices = 0x4444};
    const region_timing timing = time_mock_region(create_mock_region(&loop));
    assert_near(timing.ns_per_key, KEY_NS);
    assert_near(get_disturbance_metric(&timing, METRIC_RETRY_COUNT), 1);
    assert_int_equal(loop.last_pass_index, 1);

    loop = (mock_loop){.disturbed_slices = 0x4444};
    timed_region region = create_mock_region(&loop);
    region.is_unrepeatable = true;
    assert_near(time_mock_region(region).ns_per_key, KEY_NS);
    assert_int_equal(loop.last_pass_index, 0);
}

static void run_with_longer_refills(void *loop, uint32_t thread_index, size_t first, size_t count) {
    run_mock_slice(loop, thread_index, first, count);
    simulate_work(((const mock_loop *)loop)->last_pass_index == 1 ? 0 : REFILL_NS);
}

static void test_region_falls_back_to_cpu_time_of_fastest_pass(void **) {
    mock_loop loop = {.disturbed_slices = EVERY_SLICE};
    timed_region region = create_mock_region(&loop);
    region.slice_key_count = 0;
    region.run = run_with_longer_refills;
    const region_timing timing = time_mock_region(region);
    assert_near(timing.ns_per_key, KEY_NS + (double)REFILL_NS / (double)region.key_count);
    assert_near(get_disturbance_metric(&timing, METRIC_CPU_TIME_FALLBACK), 1);
    assert_int_equal(timing.retry_count, MAX_ATTEMPT_COUNT - 1);
}

static void run_preempted_unless_prioritized(void *, uint32_t, size_t, size_t count) {
    simulate_work(count * KEY_NS);
    if (nice_value >= 0) {
        disturb_thread(PREEMPTION);
        simulate_work(REFILL_NS);
    }
}

static void test_region_repeats_undivided_pass_at_higher_priority(void **) {
    const timed_region region = {
        .thread_count = 1, .key_count = 10'000, .run = run_preempted_unless_prioritized};
    const region_timing timing = time_mock_region(region);
    assert_near(timing.ns_per_key, KEY_NS);
    assert_int_equal(timing.retry_count, 1);
    assert_int_equal(nice_value, 0);

    nice_value = 5; /* the user's choice */
    assert_near(time_mock_region(region).discarded_fraction, 1);
    assert_int_equal(nice_value, 5);
    nice_value = 0;
}

/* One warm-up takes 1 ms, and the shared cache settles in 3 ms. */
static void test_region_warms_shared_cache_longer_after_preemption(void **) {
    mock_loop loop = {};
    timed_region region = create_mock_region(&loop);
    region.uses_shared_cache = true;
    time_mock_region(region); /* consumes the preemptions of earlier tests */
    loop = (mock_loop){};
    time_mock_region(region);
    assert_int_equal(loop.warm_count, 1);
    loop = (mock_loop){.disturbed_slices = 1 << 5};
    time_mock_region(region);
    assert_int_equal(loop.warm_count, 2 + 3);
    assert_int_equal(nice_value, 0);
}

static void run_with_slow_last_slice(void *loop, uint32_t thread_index, size_t first,
                                     size_t count) {
    run_mock_slice(loop, thread_index, first, count);
    if (first == (SLICE_COUNT - 1) * SLICE_KEY_COUNT)
        simulate_work(SLICE_COUNT * SLICE_KEY_COUNT * KEY_NS);
}

static void test_region_keeps_weight_of_slow_disturbed_slice(void **) {
    mock_loop loop = {.disturbed_slices = 1 << (SLICE_COUNT - 1)};
    timed_region region = create_mock_region(&loop);
    region.run = run_with_slow_last_slice;
    region.has_uneven_slices = true;
    assert_near(time_mock_region(region).ns_per_key,
                2 * KEY_NS + (double)REFILL_NS / (double)region.key_count);

    loop = (mock_loop){.disturbed_slices = 1 << (SLICE_COUNT - 1)};
    region.pass_count = 2;
    assert_near(time_mock_region(region).ns_per_key, 2 * KEY_NS);
}

static void test_region_discards_slice_in_all_threads(void **) {
    mock_loop loop = {1 << 5, .disturbed_thread = 2};
    timed_region region = create_mock_region(&loop);
    region.thread_count = 3;
    const region_timing timing = time_mock_region(region);
    assert_near(timing.ns_per_key, KEY_NS / 3.0);
    assert_int_equal(loop.kept_key_count, (SLICE_COUNT - 2) * SLICE_KEY_COUNT);
}

typedef struct parallel_call {
    uint64_t active_thread_count;
    uint64_t join_ns;
    uint64_t preempted_ns;
} parallel_call;

static void run_parallel_call(void *argument, uint32_t, size_t, size_t count) {
    const parallel_call *call = argument;
    simulate_work(count * KEY_NS);
    simulated.other_threads_cpu_ns += (call->active_thread_count - 1) * count * KEY_NS;
    simulated.wall_ns += call->join_ns;
    simulated.voluntary_switch_count++;
    if (call->preempted_ns > 0)
        simulate_preemption(call->preempted_ns);
}

static double time_parallel_call(parallel_call call) {
    return time_mock_region((timed_region){.thread_count = 1,
                                           .key_count = 10'000,
                                           .run = run_parallel_call,
                                           .context = &call,
                                           .inner_thread_count = 8})
        .ns_per_key;
}

static void test_region_excludes_preemption_of_inner_threads(void **) {
    assert_near(time_parallel_call((parallel_call){8, .join_ns = 500'000}), KEY_NS + 50);
    assert_near(time_parallel_call((parallel_call){8, .preempted_ns = PREEMPTION_NS}), KEY_NS);
    /* A call that uses fewer threads than it may must not appear to scale to all of them. */
    assert_near(time_parallel_call((parallel_call){2, .preempted_ns = PREEMPTION_NS}), KEY_NS);
    assert_near(time_parallel_call((parallel_call){1, .preempted_ns = PREEMPTION_NS}), KEY_NS);
}

static void run_without_cpu_clock(void *, uint32_t, size_t, size_t count) {
    simulated.wall_ns += count * KEY_NS;
}

static void test_region_uses_wall_time_if_cpu_clock_stands_still(void **) {
    const timed_region region = {
        .thread_count = 1, .key_count = 10'000, .run = run_without_cpu_clock};
    assert_near(time_mock_region(region).ns_per_key, KEY_NS);
}

static void test_region_records_unpinned_thread(void **) {
    is_pinning_forbidden = true;
    const region_timing timing = time_mock_region(create_mock_region(&(mock_loop){}));
    is_pinning_forbidden = false;
    assert_near(get_disturbance_metric(&timing, METRIC_UNPINNED), 1);
}

static void test_slice_holds_whole_batches(void **) {
    assert_int_equal(get_slice_key_count(1 << 19, 1), 1 << 14);
    assert_int_equal(get_slice_key_count(5, 16), 64);
    assert_int_equal(get_slice_key_count(1 << 19, 1000), 17'000);
    assert_int_equal(get_slice_key_count(1 << 19, 1 << 20), 1 << 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_region_times_only_its_loop),
        cmocka_unit_test(test_region_discards_disturbed_slice_and_cache_refill),
        cmocka_unit_test(test_region_counts_time_for_which_loop_blocks),
        cmocka_unit_test(test_region_repeats_mostly_disturbed_pass),
        cmocka_unit_test(test_region_falls_back_to_cpu_time_of_fastest_pass),
        cmocka_unit_test(test_region_repeats_undivided_pass_at_higher_priority),
        cmocka_unit_test(test_region_warms_shared_cache_longer_after_preemption),
        cmocka_unit_test(test_region_keeps_weight_of_slow_disturbed_slice),
        cmocka_unit_test(test_region_discards_slice_in_all_threads),
        cmocka_unit_test(test_region_excludes_preemption_of_inner_threads),
        cmocka_unit_test(test_region_uses_wall_time_if_cpu_clock_stands_still),
        cmocka_unit_test(test_region_records_unpinned_thread),
        cmocka_unit_test(test_slice_holds_whole_batches),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
