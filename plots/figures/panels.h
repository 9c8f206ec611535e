/* Splits result rows into panels. The rows of one panel differ only in the dimensions that the
 * figure shows, `plotted`. The caller frees every returned list. */
#pragma once

#include "plots/figures/figure_context.h"

constexpr guint MAX_PANEL_COUNT = 6;

/* Adds a panel for each combination of the other dimensions, or for those with the most rows if
 * there are too many. Describes each in its title and the subtitle, and notes what was omitted or
 * skipped. `rows` must not be empty. Returns the rows of each panel. */
GPtrArray *add_panels(const figure_context *context, chart *figure, const GPtrArray *rows,
                      dimension_set plotted);

/* Returns the skipped cases that belong in `panel`. */
GPtrArray *find_skipped_rows(const figure_context *context, const GPtrArray *panel,
                             dimension_set plotted);

/* Adds an empty bar for each variant that was skipped in a panel and has no result there. */
void add_skipped_bars(const figure_context *context, chart *figure, const GPtrArray *panels,
                      dimension_set plotted);

/* Names the variants whose position in the figure rests on an FPR that the run did not measure. */
void note_nominal_fprs(const figure_context *context, chart *figure, const GPtrArray *panels);

/* If `rows` have more than `max_target_count` targets or sizes per key, keeps only the rows with
 * one of the common_targets, provided that there are any. */
void prefer_common_targets(GPtrArray *rows, guint max_target_count);

/* Two rows of panels fit on a slide only with few bars. */
static inline guint get_max_bar_panel_count(const GPtrArray *rows) {
    return count_row_groups(rows, DIMENSION_BIT(VARIANT)) > 9 ? 3 : 6;
}

void append_subtitle(chart *figure, const char *text);

/* Returns the rows that form series: those in which only `x_dimensions` and the variant vary. */
static inline GPtrArray *select_series_rows(const GPtrArray *rows, dimension_set x_dimensions) {
    return select_varying_rows(rows, x_dimensions, DIMENSION_BIT(VARIANT));
}
