/* A recorded sequence of lookups, duplicates included, held in memory. */
#pragma once

#include "datasets/dataset.h"
#include "datasets/key_table.h"

/* Deciding membership generates every positive key once, which bounds their count. */
constexpr uint64_t TRACE_MAX_GENERATED_KEY_COUNT = 1'000'000'000;

typedef struct trace_key {
    uint64_t query_count;
    /* Its index in the benchmark's dataset; UINT64_MAX unless find_trace_positives() found it. */
    uint64_t dataset_index;
} trace_key;

typedef struct query_trace {
    size_t query_count;
    uint32_t *key_indexes;  /* by query: the index of its key in the next two members */
    dataset *distinct_keys; /* in order of first appearance */
    trace_key *keys;
    uint64_t digest;     /* of the sequence */
    char *input_summary; /* see format_input_summary(); may be null */

    const dataset *benchmark_keys;
    uint64_t searched_key_count; /* of benchmark_keys */
    key_set set;                 /* behind distinct_keys */
    key_table table;
} query_trace;

/* Reads `path` in `format`, with the key type of `keys`, which must outlive the trace. A key file
 * without a negative file then holds out no keys: those that only the trace has are negative. */
query_trace *open_query_trace(const char *path, const key_format *format, dataset *keys,
                              GError **error);
void free_query_trace(query_trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(query_trace, free_query_trace)

/* Fails with ERROR_UNSUPPORTED beyond TRACE_MAX_GENERATED_KEY_COUNT. */
[[nodiscard]] bool check_trace_key_count(const query_trace *trace, uint64_t positive_count,
                                         GError **error);

/* Makes `dataset_index < positive_count` the exact membership test of every trace key. Returns the
 * number of positive queries. No key is searched twice. Not thread-safe. */
uint64_t find_trace_positives(query_trace *trace, uint64_t positive_count);
