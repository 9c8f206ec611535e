/* The statistics of a filter that cannot report its cells, such as a plugin. The false positives of
 * one filter are correlated, since filters differ in FPR, so the queries are a cluster sample. They
 * count as a smaller number of independent queries: the effective sample size. */
#pragma once

#include "harness/results/records.h"
#include "harness/results/statistics.h"

/* The filters of n keys to build for a precise mean, if the FPR is near `fpr`. */
uint64_t compute_black_box_filter_count(uint64_t n, double fpr);

/* The sample standard deviation of the FPRs that were measured in each filter. Filter i had
 * hit_counts[i] false positives in its partition of counts->query_count. */
double compute_measured_fpr_deviation(const double *hit_counts, const fpr_counts *counts);

/* With no false positive, value and low are 0, and high is one-sided. */
interval_estimate estimate_black_box_fpr(const case_record *record);

/* Tests the hypothesis that the mean FPR of all such filters is from min_fpr to max_fpr. */
double compute_black_box_p_value(const case_record *record, double min_fpr, double max_fpr);
