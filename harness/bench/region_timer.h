/* Times a loop over keys on pinned threads, without the time that other processes take.
 *
 * A pass over the keys is timed in slices. A slice in which any thread was preempted is discarded,
 * and so is the next, which refills the CPU caches. If too few keys remain, the pass is repeated.
 */
#pragma once

#include "harness/system/cpu_topology.h"
#include "harness/system/perf_counters.h"

/* A region runs at most this many times its pass_count. */
static constexpr uint32_t MAX_ATTEMPT_COUNT = 3;

typedef struct timed_region {
    const cpu_topology *topology;
    uint32_t thread_count;
    size_t key_count;       /* of one thread in one pass; positive */
    size_t slice_key_count; /* 0 for a pass that cannot be divided */

    /* Optional and untimed: sets up `key_count` keys before each pass. A pass that read the same
     * cache lines as the last would be too fast, so they must depend on `pass_index`. */
    void (*prepare)(void *context, uint32_t thread_index, uint32_t pass_index, size_t key_count);
    /* Optional and untimed: refills the CPU caches, after `prepare` and after a preemption. It may
     * be called several times in a row. */
    void (*warm)(void *context, uint32_t thread_index);
    void (*run)(void *context, uint32_t thread_index, size_t first, size_t count);
    void *context;

    /* Optional: called on thread 0 after each slice that is not discarded. */
    void (*keep_slice)(void *context, size_t first, size_t count);
    uint32_t pass_count;         /* without any preemption; 0 means 1 */
    uint32_t inner_thread_count; /* if `run` starts threads itself; needs a thread_count of 1 */
    bool is_unrepeatable;
    bool uses_shared_cache; /* its data is in L3, so `warm` is repeated after a preemption */
    /* The time per key changes along a pass, as when a filter fills. Slow slices are preempted most
     * often, so omitting them would bias the result. Needs a thread_count of 1. */
    bool has_uneven_slices;
} timed_region;

typedef struct region_timing {
    double ns_per_key;                  /* the slowest thread's time over the keys of all threads */
    double events_per_key[EVENT_COUNT]; /* NaN for an event that was not counted */
    double discarded_fraction;          /* of the keys; if 1, ns_per_key is CPU time */
    double preempted_fraction;          /* of the wall time, in the thread that lost most */
    double probe_ns;      /* time_cpu_probe() after the slices, in the slowest thread */
    uint32_t retry_count; /* passes beyond pass_count */
    bool is_pinned;
} region_timing;

/* A slice length for `key_count` keys that is a multiple of `batch_size`, and also of 64 if
 * `batch_size` divides 64, so that slices of a bitmap are whole words. */
size_t get_slice_key_count(size_t key_count, size_t batch_size);

/* The caller is thread 0. Fails with ERROR_UNSUPPORTED if a thread cannot be started. */
[[nodiscard]] bool time_region(const timed_region *region, region_timing *timing, GError **error);

/* Append samples under the names in timing_metrics.h. */
void add_disturbance_metrics(GArray **metrics, const region_timing *timing);
void add_counter_metrics(GArray **metrics, const region_timing *timing);
