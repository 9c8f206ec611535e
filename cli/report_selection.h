/* The options of `report` that select what its page and figures show. */
#pragma once

#include "common/options/options.h"
#include "harness/results/result_set.h"
#include "plots/render/report.h"
#include "plots/report/row_selection.h"

extern const option_spec report_selection_options[];

/* Builds the report of `results`. `options` has report_selection_options, or is nullptr. The caller
 * clears `selection` and `report`, also after a failure. */
[[nodiscard]] bool build_selected_report(const result_set *results, const option_set *options,
                                         selected_results *selection, report_document *report,
                                         GError **error);
