#pragma once

#include "harness/results/result_set.h"

/* The nullptr-terminated names of all figures. */
extern const char *const figure_names[];

/* Returns a chart list with each figure for which `results` has data. `series` is the dimension
 * that distinguishes the lines of a figure, or 0 for the default. */
GPtrArray *build_figures(const result_set *results, dimension_set series);
