#pragma once

#include "harness/results/result_set.h"

/* Returns a finding list that explains each variant and verdict in `results`. */
GArray *collect_definitions(const result_set *results);

/* `name` may have parameters. Adds nothing for a variant that is unknown or in the list already. */
void add_variant_definition(GArray *definitions, const char *name);
