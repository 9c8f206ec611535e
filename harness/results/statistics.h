/* Confidence intervals, all at 95%, and hypothesis tests. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* The two-sided and one-sided 95% quantiles of the normal distribution. */
#define STATISTICS_Z 1.96
#define STATISTICS_ONE_SIDED_Z 1.645

/* A timing whose interval extends beyond this fraction of its median is unstable. */
#define STATISTICS_UNSTABLE_FRACTION 0.10

/* With fewer samples, the interval of a median is their range. */
#define STATISTICS_MIN_SAMPLES 6

/* The result of a comparison function for sorting: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef struct interval_estimate {
    double value;
    double low;
    double high;
} interval_estimate;

/* hit_count / trial_count with its Clopper-Pearson limits. Requires trial_count >= 1 and
 * hit_count <= trial_count. */
interval_estimate estimate_proportion(uint64_t hit_count, uint64_t trial_count);

/* The one-sided upper bound on a probability after no hits: about 3 / trial_count. */
double compute_zero_hit_bound(uint64_t trial_count);

/* The two-sided p-value of `hit_count` under Binomial(trial_count, probability). */
double compute_binomial_p_value(uint64_t hit_count, uint64_t trial_count, double probability);

/* Holm's procedure: returns the largest rejected p-value, or -1 if none is rejected. The
 * probability of any false rejection is at most `alpha`. */
double compute_holm_threshold(const double *p_values, size_t count, double alpha);

/* The median of count >= 1 samples, with a distribution-free interval from order statistics.
 * Below STATISTICS_MIN_SAMPLES, the interval is the range of the samples. */
interval_estimate estimate_median(const double *samples, size_t count);

static inline interval_estimate estimate_array_median(const GArray *samples) {
    return estimate_median(&g_array_index(samples, double, 0), samples->len);
}

void sort_samples(GArray *samples); /* of doubles */

/* A quantile of one or more sorted durations in ns, from a clock whose step may be coarse. A
 * duration between two steps reads as either one, in proportion to its distance from the other, so
 * this interpolates between the mid-ranks of equal readings (Parzen's mid-quantile). */
double estimate_clock_quantile(const GArray *sorted_ns, double probability);

/* Returns the sample variance, or 0 for one sample. */
double compute_variance(const double *samples, size_t count, double *mean);

/* The mean of count >= 2 samples, with the interval of the normal approximation. */
interval_estimate estimate_mean(const double *samples, size_t count);

/* The quotient a / b of two independent positive estimates, whose relative errors add in
 * quadrature. */
interval_estimate estimate_ratio(interval_estimate a, interval_estimate b);

/* The ratio of two timings of one process, whose samples with equal indexes come from one pass.
 * Pairing cancels the machine's drift; the interval also allows for what lasts for a whole process.
 * Both arrays hold at least one positive double; the excess of the longer one is ignored. */
interval_estimate estimate_paired_ratio(const GArray *numerator_ns, const GArray *denominator_ns);

/* The same for timings of different processes, between which nothing cancels. */
interval_estimate estimate_unpaired_ratio(const GArray *numerator_ns, const GArray *denominator_ns);

/* The standard deviation of the samples' logarithms, from the middle two thirds of them, so that
 * one interrupted repetition does not count and a second mode does. */
double estimate_log_deviation(const double *samples, size_t count);

bool is_unstable_timing(interval_estimate timing);

/* The replacement for STATISTICS_Z in `count` simultaneous intervals. */
double compute_bonferroni_z(size_t count);
