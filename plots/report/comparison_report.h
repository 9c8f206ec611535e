/* A comparison as a report, as JSON and as compare.csv. */
#pragma once

#include <jansson.h>

#include "harness/results/gate.h"
#include "plots/render/report.h"

/* The report borrows strings from `compared`. `gate` is nullptr if there is none. */
report_document build_comparison_report(const comparison *compared, const gate_result *gate);
json_t *build_comparison_json(const comparison *compared, const gate_result *gate,
                              const GArray *findings);
[[nodiscard]] bool save_comparison_csv(const GPtrArray *matches, const char *directory,
                                       GError **error);

/* The same for the result of match_baseline_variant(). */
report_document build_variant_ratio_report(const result_set *results, const char *baseline,
                                           const GPtrArray *matches, const gate_result *gate);
json_t *build_variant_ratio_json(const GPtrArray *matches, const gate_result *gate,
                                 const GArray *findings);
