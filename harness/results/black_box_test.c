#include "harness/results/black_box_test.h"

#include <math.h>

#include "common/arithmetic.h"

static constexpr double TARGET_FILTER_ERROR = 0.005;
static constexpr double MAX_FILTER_COUNT = 10'000;

/* A weak hash varies more than the bound allows, which only several filters show. */
static constexpr double MIN_FILTER_COUNT = 16;
static constexpr uint64_t MAX_REPEATED_KEY_COUNT = 4'000'000; /* beyond it, they take too long */

/* The FPR of small filters is skewed, so fewer filters than this often underestimate its variance.
 */
static constexpr uint64_t MIN_RELIABLE_FILTER_COUNT = 1000;

/* A bound on the coefficient of variation of the FPR among filters with an ideal hash. A classic
 * filter has about a tenth of it; blocks add to that. */
static double bound_fpr_variation(uint64_t n, double fpr) {
    return -2 * log(fpr) / sqrt((double)n);
}

uint64_t compute_black_box_filter_count(uint64_t n, double fpr) {
    const double ratio = bound_fpr_variation(n, fpr) / TARGET_FILTER_ERROR;
    const double min_count = n <= MAX_REPEATED_KEY_COUNT ? MIN_FILTER_COUNT : 1;
    return (uint64_t)CLAMP(ceil(ratio * ratio), min_count, MAX_FILTER_COUNT);
}

double compute_measured_fpr_deviation(const double *hit_counts, const fpr_counts *counts) {
    const double filter_count = (double)counts->filter_count;
    const double fpr = (double)counts->false_positive_count / (double)counts->query_count;
    double sum_of_squares = 0;
    for (uint64_t i = 0; i < counts->filter_count; i++) {
        const uint64_t size = get_partition_size(counts->query_count, counts->filter_count, i);
        sum_of_squares += pow(hit_counts[i] - fpr * (double)size, 2);
    }
    return sqrt(sum_of_squares / fmax(filter_count - 1, 1)) * filter_count /
           (double)counts->query_count;
}

static double get_measured_fpr(const fpr_counts *counts) {
    return (double)counts->false_positive_count / (double)counts->query_count;
}

/* The query count divided by the design effect, which is the variance of the measured FPR over that
 * of a binomial proportion. It is the larger of the observed one and the bound at `fpr`. */
static double count_effective_queries(const case_record *record, double fpr) {
    const fpr_counts *counts = &record->counts;
    const double queries_per_filter = (double)counts->query_count / (double)counts->filter_count;
    const double measured_fpr = get_measured_fpr(counts);
    double design_effect = 1;
    if (counts->filter_count < MIN_RELIABLE_FILTER_COUNT && fpr > 0 && fpr < 1)
        design_effect += (queries_per_filter - 1) * fpr / (1 - fpr) *
                         pow(bound_fpr_variation(record->shape.n, fpr), 2);
    if (measured_fpr > 0 && measured_fpr < 1)
        design_effect =
            fmax(design_effect, queries_per_filter * pow(counts->measured_fpr_deviation, 2) /
                                    (measured_fpr * (1 - measured_fpr)));
    return ceil((double)counts->query_count / fmax(design_effect, 1));
}

interval_estimate estimate_black_box_fpr(const case_record *record) {
    const double fpr = get_measured_fpr(&record->counts);
    if (fpr == 0) {
        const double bound = compute_zero_hit_bound(record->counts.query_count);
        return (interval_estimate){
            0, 0, compute_zero_hit_bound((uint64_t)count_effective_queries(record, bound))};
    }
    const double query_count = count_effective_queries(record, fpr);
    const uint64_t trial_count = (uint64_t)query_count;
    return (interval_estimate){
        fpr, estimate_proportion((uint64_t)floor(fpr * query_count), trial_count).low,
        estimate_proportion((uint64_t)ceil(fpr * query_count), trial_count).high};
}

/* The least favorable FPR of the hypothesis is the nearest. Hit counts are rounded toward it. */
double compute_black_box_p_value(const case_record *record, double min_fpr, double max_fpr) {
    const double fpr = get_measured_fpr(&record->counts);
    const double nearest_fpr = CLAMP(fpr, min_fpr, max_fpr);
    const double query_count = count_effective_queries(record, nearest_fpr);
    const double hit_count = (fpr > max_fpr ? floor : ceil)(fpr * query_count);
    if (max_fpr == 0)
        return fpr == 0;
    if ((hit_count - nearest_fpr * query_count) * (fpr - nearest_fpr) <= 0)
        return 1;
    return compute_binomial_p_value((uint64_t)hit_count, (uint64_t)query_count, nearest_fpr);
}
