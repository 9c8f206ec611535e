/* The state of one repetition of the timing measurement, and the helpers that its phases share. */
#pragma once

#include "harness/bench/filter_cache.h"
#include "harness/bench/region_timer.h"

static constexpr unsigned CALL_MODE_COUNT = CALL_INLINE + 1;

typedef struct timing_run {
    const bench_case *benchmark;
    const bench_context *context;
    uint32_t repetition_index;
    engine_filter filter;
    case_record *result;
    filter_cache *cache;
} timing_run;

/* Why the case omits the CALL_INLINE of its workload, or null. */
const char *get_inline_skip_reason(const bench_case *benchmark);

/* With several threads, only batch inserts and lookups are timed. The insert of a static filter is
 * its whole build. */
bool is_series_timed(const bench_case *benchmark, timed_op op, call_mode call);

/* Replaces the contents of run->filter with the first `key_count` keys, and unpins the thread. */
[[nodiscard]] bool fill_filter(const timing_run *run, uint64_t key_count, GError **error);

/* Whether the case's filters are too large for L2, and small enough for L3. */
bool uses_shared_cache(const timing_run *run);

/* These load the CPU caches. Keys that a preemption evicted would slow the fastest loops. */
void warm_keys(key_view keys);
void warm_filter(const timing_run *run);

/* Applies series->op to every key, and returns the number inserted, found or removed. A batch call
 * takes `batch_size` keys, or all if that is 0. Only a batch insert uses `thread_count`. Only a
 * batch lookup writes `hit_bits`, each call from bit 0. */
size_t apply_series_op(engine_filter filter, key_view keys, const timing_series *series,
                       size_t batch_size, uint32_t thread_count, uint8_t *hit_bits);

/* Times `region`, and adds the sample and its metrics to the series of run->result that has the op,
 * call and hit rate of `series`. Sets series->key_count. */
[[nodiscard]] bool time_series_region(const timing_run *run, const timed_region *region,
                                      timing_series *series, GError **error);

/* The metrics of that series in run->result, valid until another series is added. */
GArray **get_series_metrics(const timing_run *run, const timing_series *series);
