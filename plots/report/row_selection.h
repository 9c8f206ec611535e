/* Selects result rows by the values of their CSV columns. */
#pragma once

#include "harness/results/result_set.h"

/* A result set whose row lists are its own, and which borrows everything else. */
typedef result_set selected_results;
void clear_selected_results(selected_results *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(selected_results, clear_selected_results)

selected_results select_all_rows(const result_set *results);

/* Keeps the rows that have one of the values of `condition`, which is COLUMN=LIST, and those that
 * lack the column. Fails if it is malformed, or if a value matches no row. */
[[nodiscard]] bool apply_row_condition(selected_results *selection, const char *condition,
                                       GError **error);
