#include "harness/results/statistics.h"

#include <math.h>
#include <stdlib.h>

/* Rmath.h defines macros with common names, so no other file includes it. */
#define MATHLIB_STANDALONE
#include <Rmath.h>

static constexpr double TAIL_PROBABILITY = 0.025;

/* One process cannot observe how log(ratio) differs between processes. For a paired ratio, that
 * standard deviation is a constant and a fraction of the one between passes, added in quadrature:
 * load that lasts for a process also varies within it. docs/reports.md has the calibration. */
static constexpr double PAIRED_PROCESS_DEVIATION = 0.03;
static constexpr double PROCESS_TO_PASS_DEVIATION = 0.5;
static constexpr double UNPAIRED_PROCESS_DEVIATION = 0.2;

/* Stands in for the standard deviation of log(ratio) between passes, if there was only one. */
static constexpr double ASSUMED_PASS_DEVIATION = 0.05;

/* The step of a 24 MHz Arm timer is 42 ns. Readings that are further apart are distinct modes. */
static constexpr double MAX_CLOCK_STEP_NS = 45;

enum { UPPER_TAIL = 0, LOWER_TAIL = 1, NOT_LOG = 0 };

interval_estimate estimate_proportion(uint64_t hit_count, uint64_t trial_count) {
    const double successes = (double)hit_count;
    const double failures = (double)(trial_count - hit_count);
    return (interval_estimate){
        .value = successes / (double)trial_count,
        .low = hit_count == 0
                   ? 0
                   : qbeta(TAIL_PROBABILITY, successes, failures + 1, LOWER_TAIL, NOT_LOG),
        .high = hit_count == trial_count
                    ? 1
                    : qbeta(TAIL_PROBABILITY, successes + 1, failures, UPPER_TAIL, NOT_LOG),
    };
}

double compute_zero_hit_bound(uint64_t trial_count) {
    return -expm1(log(2 * TAIL_PROBABILITY) / (double)trial_count);
}

double compute_binomial_p_value(uint64_t hit_count, uint64_t trial_count, double probability) {
    const double lower_tail =
        pbinom((double)hit_count, (double)trial_count, probability, LOWER_TAIL, NOT_LOG);
    const double upper_tail =
        pbinom((double)hit_count - 1, (double)trial_count, probability, UPPER_TAIL, NOT_LOG);
    return fmin(1, 2 * fmin(lower_tail, upper_tail));
}

static int compare_doubles(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

static double *copy_sorted(const double *values, size_t count) {
    double *copy = g_memdup2(values, count * sizeof *values);
    if (count > 0)
        qsort(copy, count, sizeof *copy, compare_doubles);
    return copy;
}

double compute_holm_threshold(const double *p_values, size_t count, double alpha) {
    g_autofree double *sorted = copy_sorted(p_values, count);
    double threshold = -1;
    for (size_t i = 0; i < count && sorted[i] <= alpha / (double)(count - i); i++)
        threshold = sorted[i];
    return threshold;
}

interval_estimate estimate_median(const double *samples, size_t count) {
    g_autofree double *sorted = copy_sorted(samples, count);
    /* The median lies below sorted[j] only if at most j samples fell below it. */
    size_t j = 0;
    while (pbinom((double)j + 1, (double)count, 0.5, LOWER_TAIL, NOT_LOG) <= TAIL_PROBABILITY)
        j++;
    return (interval_estimate){
        .value = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
        .low = sorted[j],
        .high = sorted[count - 1 - j],
    };
}

void sort_samples(GArray *samples) {
    g_array_sort(samples, compare_doubles);
}

double estimate_clock_quantile(const GArray *sorted_ns, double probability) {
    const double *samples = &g_array_index(sorted_ns, double, 0);
    const double rank = probability * sorted_ns->len;
    double previous_rank = 0;
    double previous_ns = samples[0];
    for (guint first = 0, end = 0; first < sorted_ns->len; first = end) {
        double sum_ns = 0;
        /* Rounding to whole nanoseconds splits one step into two adjacent values. */
        while (end < sorted_ns->len && samples[end] <= samples[first] + 1)
            sum_ns += samples[end++];
        const double mid_rank = (first + end) / 2.0;
        const double mean_ns = sum_ns / (end - first);
        if (mid_rank >= rank && mean_ns - previous_ns > MAX_CLOCK_STEP_NS)
            return rank < first ? previous_ns : mean_ns;
        if (mid_rank >= rank)
            return previous_ns +
                   (mean_ns - previous_ns) * (rank - previous_rank) / (mid_rank - previous_rank);
        previous_rank = mid_rank;
        previous_ns = mean_ns;
    }
    return previous_ns;
}

double compute_variance(const double *samples, size_t count, double *mean) {
    double sum = 0;
    double sum_of_squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += samples[i];
    *mean = sum / (double)count;
    for (size_t i = 0; i < count; i++)
        sum_of_squares += pow(samples[i] - *mean, 2);
    return count > 1 ? sum_of_squares / (double)(count - 1) : 0;
}

interval_estimate estimate_mean(const double *samples, size_t count) {
    double mean = 0;
    const double margin =
        STATISTICS_Z * sqrt(compute_variance(samples, count, &mean) / (double)count);
    return (interval_estimate){mean, mean - margin, mean + margin};
}

interval_estimate estimate_ratio(interval_estimate a, interval_estimate b) {
    const double ratio = a.value / b.value;
    return (interval_estimate){ratio,
                               ratio / exp(hypot(log(a.low / a.value), log(b.high / b.value))),
                               ratio * exp(hypot(log(a.high / a.value), log(b.low / b.value)))};
}

double estimate_log_deviation(const double *samples, size_t count) {
    g_autofree double *sorted = copy_sorted(samples, count);
    return log(sorted[count - 1 - count / 6] / sorted[count / 6]) / 2;
}

static interval_estimate make_log_interval(double value, double log_margin) {
    return (interval_estimate){value, value / exp(log_margin), value * exp(log_margin)};
}

interval_estimate estimate_paired_ratio(const GArray *numerator_ns, const GArray *denominator_ns) {
    const guint count = MIN(numerator_ns->len, denominator_ns->len);
    g_autofree double *ratios = g_new(double, count);
    for (guint i = 0; i < count; i++)
        ratios[i] =
            g_array_index(numerator_ns, double, i) / g_array_index(denominator_ns, double, i);
    const double deviation =
        count > 1 ? estimate_log_deviation(ratios, count) : ASSUMED_PASS_DEVIATION;
    const double t = qt(TAIL_PROBABILITY, fmax(count - 1.0, 1), UPPER_TAIL, NOT_LOG);
    const double median_error = deviation * sqrt(M_PI_2 / count);
    const double process_deviation =
        hypot(PAIRED_PROCESS_DEVIATION, PROCESS_TO_PASS_DEVIATION * deviation);
    return make_log_interval(estimate_median(ratios, count).value,
                             hypot(t * median_error, STATISTICS_Z * process_deviation));
}

interval_estimate estimate_unpaired_ratio(const GArray *numerator_ns,
                                          const GArray *denominator_ns) {
    const double deviation = hypot(
        estimate_log_deviation(&g_array_index(numerator_ns, double, 0), numerator_ns->len),
        estimate_log_deviation(&g_array_index(denominator_ns, double, 0), denominator_ns->len));
    return make_log_interval(estimate_array_median(numerator_ns).value /
                                 estimate_array_median(denominator_ns).value,
                             STATISTICS_Z * hypot(deviation, UNPAIRED_PROCESS_DEVIATION));
}

bool is_unstable_timing(interval_estimate timing) {
    return fmax(timing.high - timing.value, timing.value - timing.low) >
           STATISTICS_UNSTABLE_FRACTION * timing.value;
}

double compute_bonferroni_z(size_t count) {
    return qnorm(TAIL_PROBABILITY / (double)count, 0, 1, UPPER_TAIL, NOT_LOG);
}
