/* The timings of two sets of runs, matched and compared. docs/reports.md has the method. */
#pragma once

#include "harness/results/result_set.h"

typedef enum change { CHANGE_SLOWER, CHANGE_FASTER, CHANGE_NONE, CHANGE_COUNT } change;

/* Extends a row, so that matches can be grouped and tabulated as rows are. */
typedef struct matched_timing {
    result_row after; /* of the first run of each side that has it */
    const result_row *before;
    double before_ns; /* between runs: from summarize_timing(), at equal contention */
    double after_ns;
    interval_estimate ratio; /* after / before; the intervals of all matches are simultaneous */
    double max_ratio;        /* between runs: a one-sided 95% bound for this timing alone */
} matched_timing;

static inline const matched_timing *get_row_match(const result_row *row) {
    return (const matched_timing *)row;
}

/* Borrows the two result sets. */
typedef struct comparison {
    const result_set *before;
    const result_set *after;
    char *before_name; /* the labels of the side's runs */
    char *after_name;
    GPtrArray *matches;     /* of matched_timing */
    GPtrArray *only_before; /* rows without a match */
    GPtrArray *only_after;
    interval_estimate overall; /* the geometric mean of the ratios; NaN without any */
    double baseline_ratio;     /* after / before of the memory baseline; 1 if unknown */
    double probe_ratio;        /* likewise, of the CPU probe in the repetitions that count */
    bool uses_probe;
    double drift;           /* the standard deviation allowed for one timing between runs */
    bool is_drift_measured; /* from several runs per side, instead of assumed */
} comparison;

/* Fails if one side has a timing from two CPUs. */
comparison *create_comparison(const result_set *before, const result_set *after, GError **error);
void free_comparison(comparison *compared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(comparison, free_comparison)

/* Fails if the sides have no timing in common. */
[[nodiscard]] bool check_common_timings(const comparison *compared, GError **error);

change classify_change(interval_estimate ratio);
const char *get_change_name(change kind); /* "slower", "faster", "within the noise" */
