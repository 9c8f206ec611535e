/* The paired ratios between the variants of one run. */
#pragma once

#include "harness/results/comparison.h"

/* The variant names of the measured and the skipped rows. The list does not own them. */
GPtrArray *list_run_variants(const result_set *results);
GPtrArray *select_variant_rows(const GPtrArray *rows, const char *variant);

/* Fails unless the run measured `baseline_variant`, and has another variant. */
[[nodiscard]] bool check_baseline_variant(const result_set *results, const char *baseline_variant,
                                          GError **error);

/* Returns the first of `rows` that was timed in the conditions of `row`, or nullptr. */
const result_row *find_paired_row(const GPtrArray *rows, const result_row *row);

/* The baseline is the `before` side. The caller frees the result. */
matched_timing *create_paired_match(const result_row *row, const result_row *baseline);

/* Returns a list that owns a matched_timing for each timing of another variant whose conditions
 * `baseline_variant` was timed in too. */
GPtrArray *match_baseline_variant(const result_set *results, const char *baseline_variant);

/* The geometric mean of the ratios of one or more `matches`. */
interval_estimate estimate_mean_paired_ratio(const GPtrArray *matches);
