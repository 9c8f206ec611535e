/* The phases of a timing run, defined in lookup_timing.c and update_timing.c. */
#pragma once

#include "harness/bench/filter_array.h"
#include "harness/bench/timing_run.h"

/* The keys of one thread in one timed loop, for the cost model, on which the shards of stored runs
 * depend. A loop over one filter is half as long. */
size_t get_lookup_key_count(const dataset *keys, call_mode call);

/* `filters` is null for one filter; otherwise run->filter is the first of them. */
[[nodiscard]] bool time_lookups(const timing_run *run, const filter_array *filters, GError **error);

/* What skew, a trace or many filters add to the lookups' memory, and to their time for `call`. */
uint64_t estimate_workload_memory_bytes(const bench_case *benchmark, const dataset *keys);
double estimate_workload_cost_ns(const bench_case *benchmark, const dataset *keys, call_mode call);

/* The keys that the filter must hold before the timed inserts, and the
 * approximate keys of one series. OP_INSERT leaves n keys in the filter, even if it is not timed.
 */
uint64_t get_untimed_key_count(const bench_case *benchmark, const dataset *keys);
uint64_t get_update_key_count(const bench_case *benchmark, const dataset *keys, call_mode call);
[[nodiscard]] bool time_updates(const timing_run *run, timed_op op, GError **error);
