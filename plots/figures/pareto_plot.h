/* Plots filters by a cost and their lookup time, and labels those on the Pareto front. */
#pragma once

#include "plots/figures/real_rate.h"
#include "plots/render/chart.h"

#define PARETO_LABEL_NOTE                                                                          \
    "A label gives the FPR if it is far below the target or, in a red box, above it."

typedef struct pareto_entry {
    chart_point point; /* x is the cost; `has_failed` excludes it from the front */
    real_fpr fpr;      /* NaN if it is unknown or need not be stated */
    uint32_t k;        /* 0 unless it distinguishes the entries of one series */
} pareto_entry;

/* Sets the y axis and the note. Call once, before add_pareto_panel(). */
void init_pareto_chart(chart *figure);

/* Adds the entries of one panel. With a `target_fpr` other than 0, the cost is in bits per key, the
 * panel gets its lower bound, and an entry that is far larger than the smallest is drawn at the
 * edge. */
void add_pareto_panel(chart *figure, const GArray *entries, double target_fpr);
