/* The FPR that a run supports for a filter: the model's, unless the run measured another. Figures
 * and findings use it, so that none contradicts the run's own measurements. */
#pragma once

#include "harness/engine/real_fpr.h"
#include "harness/results/result_set.h"

/* A real FPR below this fraction of the target is worth stating. */
constexpr double NOTABLE_FPR_FRACTION = 0.7;

/* The targets that stand for the rest if a sweep has many, or none. */
constexpr double common_targets[] = {0.01, 0.001};

static inline bool has_target_fpr(const result_row *row) {
    return row->record->request.fpr > 0;
}

static inline bool has_common_target(const result_row *row) {
    const double target_fpr = row->record->request.fpr;
    return target_fpr == common_targets[0] || target_fpr == common_targets[1];
}

/* Returns the FPR rows of each variant for which some measurement replaces the model. */
GPtrArray *select_deviating_rows(const result_set *results);

/* Of an FPR row: the measurement, or its upper bound if there was no false positive. */
real_fpr get_measured_fpr(const result_row *row);

real_fpr get_tested_fpr(const result_row *row); /* the real FPR of an FPR row */

/* For any row. A timing takes the deviation of the most similar filter in `deviating_rows`. NaN if
 * there is neither a model nor a measurement. */
real_fpr get_real_rate(const GPtrArray *deviating_rows, const result_row *row);

formatted_text format_fpr_label(real_fpr fpr); /* "0.24%", or "< 2.1e-7" */

/* Whether the real FPR is known to exceed `target_fpr`. */
bool misses_target(const GPtrArray *deviating_rows, const result_row *row, double target_fpr);

/* Whether the row's FPR rests on a formula that the variant may miss, since the run has no FPR row
 * of the same variant and hash. */
bool is_fpr_nominal(const result_set *results, const result_row *row);
