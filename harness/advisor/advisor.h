/* Recommends a filter: sizes every parameter set of every suitable variant, and ranks them.
 * advisor_benchmark.h replaces the estimated times with measured ones. */
#pragma once

#include "harness/bench/bench_case.h"
#include "harness/engine/real_fpr.h"
#include "harness/results/statistics.h"

/* Without a memory budget, a candidate may use this many times the memory of the smallest. */
#define ADVISOR_MEMORY_RATIO 2

typedef enum advisor_goal {
    GOAL_SPEED, /* the fastest lookup at the target FPR */
    GOAL_FPR,   /* the lowest FPR within the memory budget */
    GOAL_COST,  /* the minimum of lookup time + FPR x fp_cost_ns, over all FPRs */
} advisor_goal;

typedef struct advisor_request {
    advisor_goal goal;
    uint64_t n;            /* of one filter, like the next two */
    double fpr;            /* the maximum; 0 for no limit */
    uint64_t memory_bytes; /* the maximum; 0 for no limit */
    double fp_cost_ns;     /* the time wasted on one false positive */
    double hit_rate;
    call_mode call;
    case_request axes; /* only the query distribution, the batch size and the two filter counts */
    bl_key_type key_type; /* for the spec of every candidate; an exact set takes that of `keys` */
    bool needs_removal;
    bool is_static;              /* built once, so the insert time does not matter */
    const char *const *variants; /* null-terminated full names; must outlive the candidates */
    const dataset *keys;         /* determines the size of an exact set */
} advisor_request;

typedef struct filter_candidate {
    bl_spec spec;
    bl_shape shape;
    filter_traits traits;
    real_fpr fpr;
    bool is_too_large; /* see ADVISOR_MEMORY_RATIO; compared at the same target FPR */
    bool is_default;   /* the library chooses it if the request names no variant */
    bool is_measured;
    bool is_tied;                /* with the best score */
    const char *skip_reason;     /* why it was not timed: static, interned or null */
    interval_estimate lookup_ns; /* estimated from the layout, unless is_measured */
    GArray *lookup_samples;      /* if is_measured, by repetition; owned by the advisor_benchmark */
    /* Its time, with that lost to false positives, over that of the candidate with the best score.
     * If both are measured, a paired ratio with its 95% confidence interval. */
    interval_estimate time_ratio;
    double insert_ns; /* NaN unless timed */
    double remove_ns;
} filter_candidate;

/* The sampled FPR if it rejects the model, and otherwise the model's. */
static inline double get_candidate_fpr(const filter_candidate *candidate) {
    return candidate->fpr.is_sampled ? candidate->fpr.value : get_expected_fpr(&candidate->shape);
}

static inline filter_candidate *get_candidate(const GArray *candidates, guint index) {
    return &g_array_index(candidates, filter_candidate, index);
}

/* The value that the goal minimizes. */
interval_estimate compute_candidate_score(const filter_candidate *candidate,
                                          const advisor_request *request);

/* The GOAL_COST score of using no filter: that of every probe without the key. */
double get_unfiltered_ns(const advisor_request *request);

/* Returns the candidates that meet the request, ranked by estimated times. If there are none,
 * returns null, and the error names the nearest request that can be met. */
GArray *list_candidates(const advisor_request *request, GError **error);

/* For a variant that list_candidates() did not return. The text is static. */
const char *find_exclusion_reason(const advisor_request *request, const char *variant);

/* Candidates tied with the best come first, by ascending size; then the others, by score.
 * Measured times are compared by paired ratios, which cancel the machine's drift. */
void rank_candidates(GArray *candidates, const advisor_request *request);
