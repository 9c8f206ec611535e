/* How far the timings can be trusted, and what they consist of. */
#pragma once

#include "harness/results/rows.h"

/* Reports a busy machine and unpinned threads, for each run in the timing rows. */
void add_disturbance_findings(GArray *findings, const GPtrArray *rows);

/* Reports those, and the tail, the barrier, the hardware counters and the stability. */
void add_timing_findings(GArray *findings, const GPtrArray *rows);

/* Contrasts the time that the fastest of `rows` spends on hashing with that of the next that is
 * significantly slower. */
void add_cause_finding(GArray *findings, const GPtrArray *rows);
