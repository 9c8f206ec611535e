/* Helpers for the figures of timings. The caller frees every returned list. */
#pragma once

#include "common/format.h"
#include "plots/figures/panels.h"

/* The interval of an absolute time omits what differs between processes, so it has no level. */
#define TIMING_NOTE "Medians, with their spread within the run."

#define QUERY_TIME_AXIS_LABEL "Time per query (ns)" /* with several filters */

typedef struct timing_lines {
    dimension_set x_dimension;
    /* If nullptr, the x axis has a category for each value of get_category(). */
    row_value_function *get_x;
    formatted_text (*get_category)(const result_row *row);
    /* If set, y is the throughput relative to the row of each series that has the minimum rank. */
    row_value_function *get_rank;
} timing_lines;

formatted_text format_category(const char *name);

/* A marker at the median time, with its interval within the run. */
chart_point make_timing_point(const figure_context *context, guint panel_index,
                              const result_row *row, double x);

/* Returns the timings of the figure's call mode that vary in `x_dimension`, with the other
 * conditions fixed. */
GPtrArray *select_timings(const figure_context *context, dimension_set x_dimension);

/* Returns the matching lookups for which another variant was timed under the same conditions, from
 * the sweep section with the most values of `dimensions`. They are of the first call mode that the
 * run has, which is batch calls by default. */
GPtrArray *select_competing_lookups(const figure_context *context, row_predicate *predicate,
                                    dimension_set dimensions);

/* Plots a line for each variant and run. Returns the rows of each panel. */
GPtrArray *plot_timing_lines(const figure_context *context, chart *figure,
                             const timing_lines *lines, const GPtrArray *rows);
