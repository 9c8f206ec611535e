/* The CSV columns that stand for each dimension, by which users name it. */
#pragma once

#include "harness/results/dimensions.h"

/* Returns 0 if `column` is not that of a dimension. */
dimension_set find_column_dimension(const char *column);

/* Returns a phrase with a column for each of `dimensions`, which the caller frees. `row_values` may
 * be nullptr; otherwise their units select among the columns of a dimension. */
char *format_dimension_columns(dimension_set dimensions, const dimension_value *row_values);
