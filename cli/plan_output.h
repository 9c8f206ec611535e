/* The advisor's result as text. `candidates` are ranked, and the caller frees each string. */
#pragma once

#include "common/table.h"
#include "harness/advisor/advisor.h"

/* False if the best filter costs more than it saves. */
bool is_filter_worthwhile(const GArray *candidates, const advisor_request *request);

table *build_candidate_table(const GArray *candidates, const advisor_request *request);
char *format_plan_choice(const filter_candidate *best);
char *format_plan_reason(const GArray *candidates, const advisor_request *request);
void explain_limits(GString *text, const filter_candidate *best); /* appends its caveats */
char *format_spec_line(const filter_candidate *candidate);
char *format_build_command(const filter_candidate *candidate); /* null if it cannot be saved */

/* `fpr_record` is the FPR measurement of the best candidate, or null. */
void print_plan(const GArray *candidates, const advisor_request *request,
                const case_record *fpr_record);
