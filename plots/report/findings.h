/* The conclusions of a report, as sentences. */
#pragma once

#include <jansson.h>

#include "harness/results/result_set.h"
#include "plots/render/report.h"

/* Returns a new list of findings on `results`, a selection of `all_results`. Those that invalidate
 * the results come first, and consider them all. */
GArray *collect_findings(const result_set *all_results, const result_set *results);

/* Reports false negatives, missing shards and incomplete runs. */
void add_integrity_findings(GArray *findings, const result_set *results);

json_t *build_findings_json(const GArray *findings);
