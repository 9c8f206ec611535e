/* A case: one measurement of one filter configuration. */
#pragma once

#include "datasets/query_distribution.h"
#include "harness/bench/bench_context.h"
#include "harness/engine/filter_engine.h"

#define WORKLOAD_MAX_HIT_RATES 101
constexpr uint64_t DEFAULT_MULTI_FILTER_BATCH_SIZE = 32;
constexpr double_range hit_rate_range = {.unit = NUMBER_FRACTION, .max = 1};

/* How much to measure. Many cases share one workload. */
typedef struct workload {
    uint64_t query_count;     /* FPR: the exact query count; 0 for as many as the verdict needs */
    uint64_t max_query_count; /* the budget, if the exact count is 0 */
    unsigned op_mask;         /* timing: bit 1 << op for each timed_op */
    unsigned call_mask;       /* bit 1 << call for each call_mode */
    bool allows_prefill;      /* see prefill.h */
    size_t hit_rate_count;
    double hit_rates[WORKLOAD_MAX_HIT_RATES];
} workload;

extern const workload default_workload;

typedef struct bench_case {
    /* The caller sets the record's kind and request, and the workload; resolve_case() sets the
     * rest. Strings are interned or belong to the caller. */
    case_record record;
    const workload *workload;
    const struct measurement_ops *measurement;
    const filter_engine *engine;
    filter_traits traits;
    bl_spec spec; /* fully specified, so that creating the filter needs no search */
    /* Why this filter or these keys rule out the CALL_INLINE of the workload, or null. */
    const char *inline_skip_reason;
    query_distribution queries;
    query_trace *trace; /* null unless queries.kind is QUERIES_TRACE */
} bench_case;

/* The positive keys of all filters of the case. Filter i holds the n keys from index i * n. */
static inline uint64_t count_positive_keys(const bench_case *benchmark) {
    return benchmark->record.shape.n * benchmark->record.request.filter_count;
}

/* Identifies the case's filter, regardless of ISA and thread count. The caller frees it. */
char *format_case_key(const bench_case *benchmark);

/* Whether the series was requested, and the case's batch size and filter count apply to it. */
bool is_series_in_workload(const bench_case *benchmark, timed_op op, call_mode call);

/* Creates the case's filter, empty, on the requested ISA. */
[[nodiscard]] bool create_case_filter(const bench_case *benchmark, engine_filter *filter,
                                      GError **error);

/* Stores what only a filled filter can report: its ISA, the size that it has grown to, and a
 * plugin's FPRs. */
void record_filter_shape(case_shape *shape, engine_filter filter);
