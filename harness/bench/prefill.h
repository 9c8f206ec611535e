/* Synthetic prefill: brings a large filter near its load without inserting each key, by tiling it
 * with the cells of a small filter that has as many keys per cell. The size and the occupancy are
 * real, so the timings are too. Only keys that are inserted afterwards are positive keys. */
#pragma once

#include "harness/bench/bench_case.h"

/* Large enough that no timed loop looks up a positive key twice. */
static constexpr uint64_t PREFILL_REAL_KEY_COUNT = 1 << 19;

/* The number of inserts that tiling replaces: n - PREFILL_REAL_KEY_COUNT, or 0 without tiling. */
uint64_t get_prefill_key_count(const bench_case *benchmark);

/* The same, and also for any case whose Bloom filter is so large that filling it would take longer
 * than timing it: then all keys are tiled but those whose inserts may be timed. The cost model
 * ignores this, since the shards of stored runs depend on it. */
uint64_t get_tiled_key_count(const bench_case *benchmark);

/* Gives the case's empty `filter` the occupancy that those inserts would. */
[[nodiscard]] bool prefill_by_tiling(const bench_case *benchmark, const bench_context *context,
                                     engine_filter filter, GError **error);
