/* One timing over the runs of one side of a comparison. All statistics are of log(time). */
#pragma once

#include "harness/results/rows.h"

/* A time is proportional to the CPU probe's, raised to between 0 and twice this power. */
constexpr double PROBE_SENSITIVITY = 1.4;

typedef struct timing_summary {
    double run_count; /* of the runs that count */
    double mean;      /* of the runs' medians, at log_probe */
    double excess;    /* of the mean over the fastest repetition, which load may have caused */
    double log_probe; /* 0 without the probe */
    double within_variance;  /* of a run's median, from its repetitions */
    double between_variance; /* of the runs' medians; 0 for one run */
} timing_summary;

bool has_cpu_probe(const result_row *row);

/* `rows` hold one timing. With `uses_probe`, which requires has_cpu_probe() of each, only the
 * repetitions and runs count in which the CPU was least contended. */
timing_summary summarize_timing(const GPtrArray *rows, bool uses_probe);
