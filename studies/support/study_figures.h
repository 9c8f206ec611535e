/* The figures of a study. Each has one panel, and the file name STUDY-`name`. A series or bar that
 * is named after a variant gets that variant's color. */
#pragma once

#include "harness/results/result_set.h"
#include "plots/render/chart.h"
#include "studies/support/study.h"

chart *add_line_chart(study_run *run, const char *name, const char *title, chart_axis x_axis,
                      chart_axis y_axis);
chart *add_bar_chart(study_run *run, const char *name, const char *title, const char *x_label);

/* Adds a marker at `y` with its interval, and a line through `line_y`. Either may be NaN. */
void add_series_point(chart *figure, const char *series, double x, interval_estimate y,
                      double line_y);

void add_labeled_bar(chart *figure, const char *category, interval_estimate length,
                     const char *label);

/* Labels the bar with its length. */
void add_bar(chart *figure, const char *category, interval_estimate length, claim_unit unit);

/* Adds the figure `name` of a sweep's own report. */
void add_sweep_figure(study_run *run, const result_set *results, const char *name);
