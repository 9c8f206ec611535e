/* The advisor's result as a page, for `plan -o`. */
#pragma once

#include "common/options/options.h"
#include "harness/advisor/advisor.h"

/* `candidates` are ranked. `fpr_record` is the FPR measurement of the best one, or nullptr. */
[[nodiscard]] bool save_plan_report(const GArray *candidates, const advisor_request *request,
                                    const case_record *fpr_record, const option_set *options,
                                    GError **error);
