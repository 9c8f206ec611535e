/* The records of results.jsonl.
 *
 * The first line is the run record. Each later line is an FPR case, a skipped case, or one
 * repetition of a repeated case or of the memory baseline.
 *
 * Records hold raw counts; intervals, verdicts and medians are derived after reading. Strings are
 * valid UTF-8 and never nullptr, unless a comment says otherwise. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "harness/engine/filter_calls.h"
#include "harness/engine/filter_traits.h"
#include "harness/results/case_request.h"
#include "harness/results/metrics.h"
#include "harness/system/machine_record.h"

#define RECORDS_FILE_NAME "results.jsonl"
#define RECORDS_FORMAT_VERSION 1

/* The memory that a plugin's filter of n keys really allocated; a metric of its FPR case. */
#define METRIC_HEAP_BYTES "heap_bytes"

/* ---- The run ---- */

typedef struct keys_record {
    const char *source;          /* a generator or a path, as specified */
    const char *type;            /* "u64", "text" and so on */
    const char *negative_origin; /* a phrase that completes "Absent keys are ..." */
    uint64_t positive_count;     /* distinct positive keys of a file; 0 for a generator */
    uint64_t negative_count;     /* distinct negative keys of a file; 0 for a generator */
} keys_record;

typedef struct run_record {
    const char *command;    /* quoted for a shell; repeats the run */
    const char *label;      /* the user's name for the run, or "" */
    const char *start_time; /* ISO 8601, UTC */
    /* A digest of the cases, keys and seed. Shards and repeats of one sweep share it. */
    const char *sweep_id;
    uint64_t seed;
    uint32_t shard_index;      /* from 0 */
    uint32_t shard_count;      /* 1 for an unsplit sweep */
    uint64_t sweep_case_count; /* in all shards, skipped ones included */
    uint64_t shard_case_count; /* in this file, once the run is complete */
    uint32_t repetition_count; /* of each timing, once the run is complete */
    machine_record machine;
    software_record software;
    keys_record keys;
} run_record;

/* ---- A case ---- */

typedef enum measurement_kind : unsigned {
#define MEASUREMENT(suffix, ...) MEASUREMENT_##suffix,
#include "harness/results/measurements.def"
#undef MEASUREMENT
    MEASUREMENT_COUNT
} measurement_kind;

/* The filter that was built. The FPRs are for the n keys actually inserted. */
typedef struct case_shape {
    const char *variant; /* the canonical name, with parameters that differ from the defaults */
    const char *hash;
    const char *isa;
    uint64_t n;
    uint64_t design_n; /* the key count used for sizing: n = design_n * load */
    uint64_t m;
    uint64_t size_bytes;
    uint32_t k;
    uint32_t cell_bits;
    uint32_t block_bits;
    uint32_t capabilities; /* bl_capability flags */
    double fpr_model;
    double fpr_floor;
    double fpr_textbook;
    /* Of a plugin, whose k is 0 if unknown, and whose fpr_model is 0 without a model. The strings
     * are "" for other variants, or nullptr before the record is stored. */
    const char *plugin_version;
    const char *plugin_sha256;
    bool is_unoptimized; /* the plugin was compiled without -O */
} case_shape;

/* Why there were fewer queries than the verdict procedure requires. */
typedef enum query_limit : unsigned {
    QUERY_LIMIT_NONE,
    QUERY_LIMIT_BUDGET,        /* the default budget, or --queries */
    QUERY_LIMIT_NEGATIVE_KEYS, /* the key file has too few negative keys */
} query_limit;

/* F is the FPR of one built filter, computed from its cells. */
typedef struct fpr_counts {
    uint64_t planned_filter_count; /* if fewer were built, the test of F cannot fail the case */
    uint64_t filter_count;
    uint64_t planned_query_count;
    uint64_t query_count; /* of negative keys, over all filters */
    uint64_t false_positive_count;
    double fill_fpr_mean;          /* the mean of F */
    double fill_fpr_deviation;     /* the sample standard deviation of F; 0 for one filter */
    double model_deviation;        /* the standard deviation of F that the model predicts */
    double measured_fpr_deviation; /* for a plugin, which has no F; see black_box_test.h */
    query_limit limit;
} fpr_counts;

/* One row of speed.csv. Each repetition comes from another pass over the whole sweep, on a newly
 * allocated filter, so their spread includes the machine's drift during the run. */
typedef struct timing_series {
    timed_op op;
    call_mode call;
    double hit_rate;    /* the fraction of lookups with positive keys; 0 for other ops */
    uint64_t key_count; /* timed in each repetition, over all threads */
    GArray *ns_per_key; /* of double, in the order measured: wall time per key */
    GArray *metrics;    /* optional; see metrics.h */
} timing_series;

typedef struct case_record {
    uint64_t index; /* in the whole sweep, regardless of the shard */
    measurement_kind kind;
    const char *section; /* the section of the config file that defines the case, or "" */
    case_request request;
    const char *skip_reason; /* nullptr if the case ran; if set, the members below are zero */
    bool is_plugin_fault;    /* except this one: it was skipped since its plugin crashed or hung */

    uint64_t seed;
    case_shape shape;
    uint64_t false_negative_count; /* counted by every measurement; any one fails the run */

    GArray *metrics; /* optional; the only result of a measurement other than the two below */

    fpr_counts counts; /* MEASUREMENT_FPR */

    GArray *timings;           /* MEASUREMENT_TIMING: of timing_series; otherwise nullptr */
    uint32_t repetition_count; /* measured so far; below the run's count if it was interrupted */
    bool has_huge_pages;       /* huge pages backed most of the filter in every repetition */
    /* False without latency timings, and for those of releases that had no speculation barrier. */
    bool is_latency_serialized;
} case_record;

/* The memory baseline: the time to read one random cache line of a buffer. A run measures it near
 * each size and at each thread count of its timing cases. */
typedef struct baseline_record {
    uint64_t size_bytes;
    uint32_t thread_count;
    bool has_huge_pages;
    GArray *ns_per_line; /* of double, one per repetition: independent, prefetched reads */
    GArray *metrics;     /* optional */
} baseline_record;

/* These free the arrays in a record. */
void clear_case_record(case_record *record);
void clear_baseline_record(baseline_record *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(case_record, clear_case_record)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(baseline_record, clear_baseline_record)

static inline filter_traits get_case_traits(const case_record *record) {
    return decode_capabilities(record->shape.capabilities);
}

/* Whether a case is measured once in each repetition of the sweep, with results that depend on the
 * CPU. Otherwise they depend only on the seed, and the case is measured once. */
bool is_repeated_measurement(measurement_kind kind);

/* False only for a repeated case that lacks repetitions. */
bool is_case_complete(const case_record *record, const run_record *run);

/* The names used in results.jsonl and the CSV files. The lists end with nullptr. */
extern const char *const measurement_names[];
extern const char *const timed_op_names[];
extern const char *const call_mode_names[];
const char *get_measurement_name(measurement_kind kind);
const char *get_timed_op_name(timed_op op);
const char *get_call_mode_name(call_mode call);

/* Returns an empty array of timing_series that frees the samples of its elements. */
GArray *create_timing_list(void);

/* Appends `ns_per_key` and copies of series->metrics to the element of `timings` that has the op,
 * call and hit rate of `series`, creating it if necessary. Ignores series->ns_per_key. Returns the
 * element, which is valid until the next call. */
timing_series *add_timing_sample(GArray *timings, const timing_series *series, double ns_per_key);

/* Adds the repetitions in `source` to `record`, which is zeroed or holds earlier ones of the same
 * case. Copies arrays but not strings. A `source` that is skipped, or differs in
 * is_latency_serialized, discards the earlier repetitions. */
void merge_case_record(case_record *record, const case_record *source);

/* ---- A file ---- */

/* One results file. It owns everything that it points to. */
typedef struct run_results {
    run_record run;
    GPtrArray *cases;        /* of case_record, by ascending index */
    GPtrArray *baselines;    /* of baseline_record, by ascending threads, then bytes */
    bool has_truncated_line; /* an incomplete last line was dropped */
    GStringChunk *strings;   /* holds the strings of all the records */
} run_results;

void free_run_results(run_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(run_results, free_run_results)

/* Whether every case of the shard is present, with all its repetitions. */
bool is_run_complete(const run_results *results);
