/* Reads stored runs together: merges shards, computes verdicts, and creates a row for each result.
 */
#pragma once

#include "harness/results/rows.h"

/* One run of one sweep, with all of its shards that were read. */
typedef struct merged_run {
    char *label;       /* unique in the result set */
    GPtrArray *shards; /* of run_results, by ascending shard */
} merged_run;

typedef struct result_set {
    GPtrArray *paths; /* that were read */
    GPtrArray *runs;  /* of merged_run, in the order given */

    /* Lists of rows, in the order of the runs and their cases. Timings from shards on
     * different CPUs have different values of DIMENSION_RUN. */
    GPtrArray *rows[MEASUREMENT_COUNT];
    GPtrArray *fpr_rows;      /* rows[MEASUREMENT_FPR] */
    GPtrArray *timing_rows;   /* rows[MEASUREMENT_TIMING] */
    GPtrArray *measured_rows; /* fpr_rows, then timing_rows */
    GPtrArray *skipped_rows;

    uint64_t false_negative_count;
    uint64_t plugin_fault_count; /* skipped rows with is_plugin_fault */
    dimension_labels *labels;
} result_set;

/* Each of `arguments`, which ends with nullptr, is a run directory or a results file. An
 * argument that is not an existing path may be LABEL=PATH. */
result_set *read_result_set(const char *const *arguments, GError **error);
void free_result_set(result_set *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(result_set, free_result_set)

/* The labels of its runs, as a phrase. The caller frees the result. */
char *format_result_set_name(const result_set *results);

static inline const run_record *get_run_record(const merged_run *run) {
    return &((const run_results *)run->shards->pdata[0])->run;
}

/* The shards that the run lacks, as "1, 4 to 7", or nullptr. The caller frees the result. */
char *format_missing_shards(const merged_run *run);

/* Counts the FPR rows of each verdict. */
void count_verdicts(const GPtrArray *rows, guint counts[VERDICT_COUNT]);
