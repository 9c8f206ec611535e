#include "harness/bench/region_timer.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "common/arithmetic.h"
#include "common/clock.h"
#include "harness/results/metrics.h"
#include "harness/results/timing_metrics.h"
#include "harness/system/cpu_probe.h"
#include "harness/system/cpu_usage.h"
#include "harness/system/pinned_threads.h"

/* A slice then takes under 0.5 ms, well within a scheduler time slice of about 3 ms. */
static constexpr size_t SLICES_PER_PASS = 32;
static constexpr double MIN_KEPT_FRACTION = 0.75;

/* A slice is disturbed if its preempted time exceeds both limits; the second covers the skew
 * between the clocks. Any context switch counts as at least SWITCH_COST_NS. */
static constexpr double MAX_PREEMPTED_FRACTION = 0.05;
static constexpr uint64_t MAX_PREEMPTED_NS = 5'000;
static constexpr uint64_t SWITCH_COST_NS = 20'000;

/* After a core has not used L3 for some milliseconds, a loop over data in L3 is 45% slower on a
 * Zen 3, until the data has been read continuously for about SETTLE_NS. */
static constexpr uint64_t SETTLE_NS = 3'000'000;
static constexpr uint32_t MAX_WARM_ROUND_COUNT = 1000; /* bounds the loop whatever the clock does */
static constexpr uint64_t MIN_UNSETTLING_NS = 1'000'000;

typedef struct slice_totals {
    uint64_t key_count;
    uint64_t elapsed_ns; /* without the preempted time */
    double probe_ns;     /* the sum over the keys */
    counter_reading events[EVENT_COUNT];
} slice_totals;

typedef struct thread_state {
    perf_counters counters;
    slice_totals kept;
    slice_totals fastest_pass; /* with all its slices; it had the fewest cache refills */
    uint64_t wall_ns;
    uint64_t preempted_ns;
    uint64_t slice_count;
    uint32_t pass_count;
    bool is_priority_raised;
} thread_state;

/* The slices at one position of a pass, over all passes. */
typedef struct slice_position {
    uint64_t kept_count;
    uint64_t kept_ns;
    uint64_t min_ns;
} slice_position;

typedef struct region_state {
    const timed_region *region;
    thread_state *threads;
    slice_position *positions; /* of thread 0 */
    spin_barrier barrier;
    atomic_uint_fast64_t last_disturbed_slice; /* counted from 1, over all passes */
} region_state;

size_t get_slice_key_count(size_t key_count, size_t batch_size) {
    const size_t unit = 64 % batch_size == 0 ? 64 : batch_size;
    return div_ceil(key_count, SLICES_PER_PASS * unit) * unit;
}

static void add_slice(slice_totals *totals, const slice_totals *slice) {
    totals->key_count += slice->key_count;
    totals->elapsed_ns += slice->elapsed_ns;
    totals->probe_ns += slice->probe_ns;
    for (perf_event event = 0; event < EVENT_COUNT; event++)
        add_counter_interval(&totals->events[event], (counter_reading){}, slice->events[event]);
}

/* A single-key call takes up to 75% longer if the stack and the filter have the same page offset
 * (4K aliasing). That would bias a whole process, so each slice runs at a different stack depth. */
[[gnu::noinline]] static uint64_t run_slice(const timed_region *region, uint32_t thread_index,
                                            size_t first, size_t count) {
    static _Atomic uint32_t call_count;
    volatile char *padding = g_alloca(1 + (call_count++ * UINT32_C(0x9e3779b9) >> 20));
    const uint64_t start_ns = get_monotonic_ns();
    region->run(region->context, thread_index, first, count);
    const uint64_t end_ns = get_monotonic_ns();
    *padding = 0;
    return end_ns - start_ns;
}

/* Returns whether any thread was disturbed. The threads start each slice together, and one that is
 * preempted at the barrier counts too: the others would run without its memory traffic. */
static bool time_slice(region_state *state, uint32_t thread_index, size_t first,
                       slice_totals *slice) {
    thread_state *thread = &state->threads[thread_index];
    const uint32_t inner_count = MAX(state->region->inner_thread_count, 1);
    counter_reading start_events[EVENT_COUNT];
    counter_reading end_events[EVENT_COUNT];
    const cpu_usage arrival = start_cpu_usage(inner_count);
    wait_at_barrier(&state->barrier);
    read_perf_counters(&thread->counters, start_events);
    const cpu_usage start = start_cpu_usage(inner_count);
    const uint64_t wall_ns = run_slice(state->region, thread_index, first, slice->key_count);
    const cpu_usage usage = stop_cpu_usage(start, inner_count);
    read_perf_counters(&thread->counters, end_events);
    slice->probe_ns = time_cpu_probe() * (double)slice->key_count;
    const cpu_usage outer_usage = stop_cpu_usage(arrival, inner_count);

    slice->elapsed_ns = MIN(wall_ns, usage.wall_ns - get_preempted_ns(usage, inner_count));
    for (perf_event event = 0; event < EVENT_COUNT; event++)
        add_counter_interval(&slice->events[event], start_events[event], end_events[event]);
    const uint64_t preempted_ns = get_preempted_ns(outer_usage, inner_count);
    const uint64_t lost_ns =
        MAX(preempted_ns, outer_usage.involuntary_switch_count * SWITCH_COST_NS);
    thread->slice_count++;
    thread->wall_ns += outer_usage.wall_ns;
    if (lost_ns > MAX_PREEMPTED_NS && (double)lost_ns > MAX_PREEMPTED_FRACTION * (double)wall_ns) {
        thread->preempted_ns += preempted_ns;
        state->last_disturbed_slice = thread->slice_count;
    }
    wait_at_barrier(&state->barrier);
    return state->last_disturbed_slice == thread->slice_count;
}

static void update_position(slice_position *position, uint64_t elapsed_ns, bool is_kept) {
    position->kept_count += is_kept;
    position->kept_ns += is_kept ? elapsed_ns : 0;
    if (position->min_ns == 0 || elapsed_ns < position->min_ns)
        position->min_ns = elapsed_ns;
}

/* A position with no kept slice counts with its least CPU time. */
static double estimate_pass_ns(const slice_position *positions, size_t position_count) {
    double total_ns = 0;
    for (const slice_position *position = positions; position < positions + position_count;
         position++)
        total_ns += position->kept_count > 0
                        ? (double)position->kept_ns / (double)position->kept_count
                        : (double)position->min_ns;
    return fmax(total_ns, 1);
}

/* Does nothing without the permission, or if the user lowered the priority. On Linux, the priority
 * is that of this thread and those that it starts. */
static void raise_priority(thread_state *thread) {
    if (!thread->is_priority_raised && getpriority(PRIO_PROCESS, 0) == 0)
        thread->is_priority_raised = setpriority(PRIO_PROCESS, 0, PRIO_MIN) == 0;
}

/* Whether this thread lost its CPU for long since the last call, which may be of another region. */
static bool poll_long_preemption(void) {
    static thread_local cpu_usage last_poll;
    const bool was_preempted =
        last_poll.wall_ns > 0 &&
        get_preempted_ns(stop_cpu_usage(last_poll, 1), 1) > MIN_UNSETTLING_NS;
    last_poll = start_cpu_usage(1);
    return was_preempted;
}

static void warm_caches(const timed_region *region, thread_state *thread, uint32_t thread_index) {
    uint64_t end_ns = 0;
    uint32_t attempt_count = 0;
    uint32_t round_count = 0;
    do {
        region->warm(region->context, thread_index);
        if (region->uses_shared_cache && poll_long_preemption() &&
            attempt_count++ < MAX_ATTEMPT_COUNT) {
            raise_priority(thread);
            end_ns = get_monotonic_ns() + SETTLE_NS;
        }
    } while (get_monotonic_ns() < end_ns && ++round_count < MAX_WARM_ROUND_COUNT);
}

static void time_pass(region_state *state, uint32_t thread_index) {
    const timed_region *region = state->region;
    thread_state *thread = &state->threads[thread_index];
    if (region->prepare)
        region->prepare(region->context, thread_index, thread->pass_count, region->key_count);
    thread->pass_count++;
    const size_t step = region->slice_key_count ? region->slice_key_count : region->key_count;
    slice_totals pass = {};
    bool is_cache_cold = false;
    for (size_t first = 0; first < region->key_count; first += step) {
        if (region->warm && (first == 0 || is_cache_cold))
            warm_caches(region, thread, thread_index);
        slice_totals slice = {.key_count = MIN(step, region->key_count - first)};
        const bool is_disturbed = time_slice(state, thread_index, first, &slice);
        add_slice(&pass, &slice);
        const bool is_kept = !is_disturbed && !is_cache_cold;
        if (thread_index == 0)
            update_position(&state->positions[first / step], slice.elapsed_ns, is_kept);
        if (is_kept) {
            add_slice(&thread->kept, &slice);
            if (region->keep_slice && thread_index == 0)
                region->keep_slice(region->context, first, slice.key_count);
        }
        is_cache_cold = is_disturbed;
    }
    if (thread->pass_count == 1 || pass.elapsed_ns < thread->fastest_pass.elapsed_ns)
        thread->fastest_pass = pass;
}

/* All threads keep the same slices, so they run the same number of passes. */
static void time_passes(void *argument, uint32_t thread_index) {
    region_state *state = argument;
    const timed_region *region = state->region;
    thread_state *thread = &state->threads[thread_index];
    const uint32_t min_pass_count = MAX(region->pass_count, 1);
    const uint32_t max_pass_count =
        min_pass_count * (region->is_unrepeatable ? 1 : MAX_ATTEMPT_COUNT);
    const double min_key_count = MIN_KEPT_FRACTION * min_pass_count * (double)region->key_count;
    thread->counters = open_perf_counters();
    while (thread->pass_count < min_pass_count)
        time_pass(state, thread_index);
    while (thread->pass_count < max_pass_count && (double)thread->kept.key_count < min_key_count) {
        /* An undivided pass that outlasts the scheduler's time slice is preempted every time. */
        if (region->slice_key_count == 0)
            raise_priority(thread);
        time_pass(state, thread_index);
    }
    if (thread->is_priority_raised)
        (void)setpriority(PRIO_PROCESS, 0, 0);
    close_perf_counters(&thread->counters);
}

bool time_region(const timed_region *region, region_timing *timing, GError **error) {
    g_autofree thread_state *threads = g_new0(thread_state, region->thread_count);
    const size_t position_count =
        region->slice_key_count ? div_ceil(region->key_count, region->slice_key_count) : 1;
    g_autofree slice_position *positions = g_new0(slice_position, position_count);
    region_state state = {region, threads, positions, .barrier.thread_count = region->thread_count};
    *timing = (region_timing){};
    if (!run_pinned_threads(region->topology, region->thread_count,
                            MAX(region->inner_thread_count, 1), time_passes, &state,
                            &timing->is_pinned, error))
        return false;
    timing->retry_count = threads->pass_count - MAX(region->pass_count, 1);
    timing->discarded_fraction =
        1 - (double)threads->kept.key_count / ((double)region->key_count * threads->pass_count);
    for (const thread_state *thread = threads; thread < threads + region->thread_count; thread++) {
        const slice_totals *totals =
            thread->kept.key_count > 0 ? &thread->kept : &thread->fastest_pass;
        const double key_count = (double)totals->key_count * region->thread_count;
        timing->ns_per_key =
            fmax(timing->ns_per_key, (double)MAX(totals->elapsed_ns, 1) / key_count);
        timing->probe_ns = fmax(timing->probe_ns, totals->probe_ns / (double)totals->key_count);
        timing->preempted_fraction =
            fmax(timing->preempted_fraction,
                 (double)thread->preempted_ns / (double)MAX(thread->wall_ns, 1));
        for (perf_event event = 0; event < EVENT_COUNT; event++)
            timing->events_per_key[event] +=
                estimate_event_count(totals->events[event]) / key_count;
    }
    if (region->has_uneven_slices)
        timing->ns_per_key =
            estimate_pass_ns(positions, position_count) / (double)region->key_count;
    return true;
}

static void add_nonzero_sample(GArray **metrics, const char *name, double sample) {
    if (sample != 0)
        add_metric_sample(metrics, name, sample);
}

void add_disturbance_metrics(GArray **metrics, const region_timing *timing) {
    add_nonzero_sample(metrics, METRIC_DISCARDED_FRACTION, timing->discarded_fraction);
    add_nonzero_sample(metrics, METRIC_RETRY_COUNT, timing->retry_count);
    add_nonzero_sample(metrics, METRIC_CPU_TIME_FALLBACK, timing->discarded_fraction == 1);
    add_nonzero_sample(metrics, METRIC_PREEMPTED_FRACTION, timing->preempted_fraction);
    add_nonzero_sample(metrics, METRIC_UNPINNED, !timing->is_pinned);
}

void add_counter_metrics(GArray **metrics, const region_timing *timing) {
    static const char *const names[EVENT_COUNT] = {[EVENT_CYCLES] = METRIC_CYCLES,
                                                   [EVENT_INSTRUCTIONS] = METRIC_INSTRUCTIONS,
                                                   [EVENT_CACHE_MISSES] = METRIC_CACHE_MISSES,
                                                   [EVENT_BRANCH_MISSES] = METRIC_BRANCH_MISSES};
    for (perf_event event = 0; event < EVENT_COUNT; event++)
        if (isfinite(timing->events_per_key[event]))
            add_metric_sample(metrics, names[event], timing->events_per_key[event]);
}
