/* The columns of each kind of result row. docs/reports.md describes them. */
#pragma once

#include "plots/report/columns.h"

#define BOUND_FOOTNOTE                                                                             \
    "bound: log2(1/p), the fewest bits per key that any filter needs at this FPR."

const column *get_result_columns(measurement_kind kind);
extern const column fpr_columns[];
extern const column timing_columns[];
extern const column skipped_columns[];

extern const column timing_case_columns[];  /* what was built and timed */
extern const column swept_timing_columns[]; /* what the sweep requested, and the workload */

extern const cell_severity verdict_severities[VERDICT_COUNT];

/* Appends the cells that identify `row` among rows that differ in the dimensions `shown`. */
void add_case_cells(table *target, const result_row *row, dimension_set shown);

/* The measured FPR divided by the expected FPR; NaN if either is 0. */
double get_row_fpr_ratio(const result_row *row);
