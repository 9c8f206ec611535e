/* A result set as a report, as JSON and as CSV files. */
#pragma once

#include <jansson.h>

#include "harness/results/result_set.h"
#include "plots/render/report.h"

/* Reports on `results`, a selection of `all_results`, whose strings it borrows. `series` is that of
 * build_figures(). */
report_document build_result_report(const result_set *all_results, const result_set *results,
                                    dimension_set series);
json_t *build_results_json(const result_set *results, const GArray *findings);

/* Writes NAME.csv for each measurement. */
[[nodiscard]] bool save_result_csvs(const result_set *results, const char *directory,
                                    GError **error);
