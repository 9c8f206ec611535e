/* The stored names of the metrics of a timing series or a memory baseline. docs/method.md defines
 * them. */
#pragma once

/* These have a sample only for a repetition in which they are not 0. */
#define METRIC_DISCARDED_FRACTION "discarded_fraction"
#define METRIC_RETRY_COUNT "retry_count"
#define METRIC_CPU_TIME_FALLBACK "cpu_time_fallback"
#define METRIC_PREEMPTED_FRACTION "preempted_fraction"
#define METRIC_UNPINNED "unpinned"

#define METRIC_CPU_PROBE_NS "cpu_probe_ns"
#define METRIC_BARRIER_NS "barrier_ns" /* included in a latency */
#define METRIC_DEPENDENT_LOAD_NS "dependent_load_ns"

#define METRIC_NS_P50 "ns_p50"
#define METRIC_NS_P99 "ns_p99"
#define METRIC_TIMER_NS "timer_ns" /* already subtracted from the two above */
#define METRIC_PREHASHED_NS "prehashed_ns_per_key"

#define METRIC_CYCLES "cycles_per_key"
#define METRIC_INSTRUCTIONS "instructions_per_key"
#define METRIC_CACHE_MISSES "cache_misses_per_key"
#define METRIC_BRANCH_MISSES "branch_misses_per_key"
