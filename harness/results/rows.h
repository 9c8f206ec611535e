/* A row is one result with its value in each dimension. Tables, figures and comparisons all select
 * and group rows by dimension, so that none of them mixes rows that differ in a hidden one.
 *
 * A row list is a GPtrArray that does not own its rows. The caller frees each returned list and
 * string. */
#pragma once

#include "harness/results/dimensions.h"
#include "harness/results/verdict.h"

typedef struct result_row {
    dimension_value dimensions[DIMENSION_COUNT];
    const run_results *shard; /* the shard that measured it; nullptr for a mean over several */
    const case_record *record;
    fpr_test_result fpr_test;    /* of an FPR case that ran */
    const timing_series *series; /* of a timing case that ran; otherwise nullptr */
    interval_estimate
        ns; /* the median of `series`; its interval omits what differs between processes */
} result_row;

/* The optional axes, which describe the workload. */
constexpr dimension_set WORKLOAD_DIMENSIONS = 0
#define OPTIONAL_AXIS(NAME, ...) | DIMENSION_BIT(NAME)
#include "harness/results/sweep_axes.def"
    ;

/* Variants are ranked only among timings that agree in these. */
constexpr dimension_set CONDITION_DIMENSIONS = DIMENSION_BIT(LOAD) | DIMENSION_BIT(HASH) |
                                               DIMENSION_BIT(HIT_RATE) | DIMENSION_BIT(THREADS) |
                                               DIMENSION_BIT(ISA) | WORKLOAD_DIMENSIONS;

typedef bool row_predicate(const result_row *row);
typedef double row_value_function(const result_row *row);

double get_row_bits_per_key(const result_row *row); /* allocated bits per inserted key */
double get_row_textbook_fpr(const result_row *row); /* NaN if the formula does not apply */
double get_row_median_ns(const result_row *row);
double get_row_size_bytes(const result_row *row);
double get_row_total_bytes(const result_row *row); /* of all the filters of a timing */

/* The model FPR, which may be calibrated. For a plugin without a model: the measured FPR of an FPR
 * row, and the target of a timing, or else NaN. */
double get_row_expected_fpr(const result_row *row);

/* The metrics of a timing's series, or else of the row's case. */
const GArray *get_row_metrics(const result_row *row);
double get_row_metric(const result_row *row, const char *name); /* the median, or NaN */

/* The fraction of a lookup's time that a pre-hashed lookup saves; NaN if that was not timed. */
double get_row_hash_share(const result_row *row);
interval_estimate estimate_hash_share(const result_row *row); /* requires has_hash_share() */

double get_min_bits_per_key(double fpr); /* log2(1 / fpr), the lower bound for any filter */

bool is_failed_row(const result_row *row);
bool has_false_negatives(const result_row *row);
bool is_compat_row(const result_row *row);
bool is_plugin_row(const result_row *row);
bool is_at_design_load(const result_row *row);
bool is_lookup_row(const result_row *row);
bool is_unserialized_latency(const result_row *row); /* of a release without the barrier */
bool has_weighted_fpr(const result_row *row);
bool has_tail_latency(const result_row *row);
bool has_hash_share(const result_row *row);

/* Selects the timing by which variants are ranked. Excludes filters with false negatives. */
bool is_batch_lookup_row(const result_row *row);

/* Returns the nonempty, comma-separated labels of the row's values in `dimensions`. */
char *describe_row(const result_row *row, dimension_set dimensions);

/* Returns a text such as "classic (n = 1M, 8 bits per key)", with the dimensions that distinguish
 * `row` from the rest of `rows`. */
char *format_case_name(const result_row *row, const GPtrArray *rows);

/* Returns a phrase that names at most `max_count` of the variants in `rows`. */
char *format_variant_list(const GPtrArray *rows, guint max_count);

/* Ignores dimensions that do not apply to both rows. */
bool have_equal_dimensions(const result_row *a, const result_row *b, dimension_set dimensions);

static inline const result_row *get_row(const GPtrArray *rows, guint index) {
    return rows->pdata[index];
}

GPtrArray *copy_rows(const GPtrArray *rows);
GPtrArray *filter_rows(const GPtrArray *rows, row_predicate *predicate);
GPtrArray *filter_rows_by_value(const GPtrArray *rows, dimension index, double value);
void sort_rows(GPtrArray *rows, row_value_function *get_score); /* stable, ascending */

/* Returns the first of `rows` that equals `row` in `dimensions`, or nullptr. */
const result_row *find_matching_row(const GPtrArray *rows, const result_row *row,
                                    dimension_set dimensions);

/* Returns a sorted list that owns one row list for each combination of values in `dimensions`. */
GPtrArray *group_rows(const GPtrArray *rows, dimension_set dimensions);
GPtrArray *flatten_row_groups(const GPtrArray *groups);
guint count_row_groups(const GPtrArray *rows, dimension_set dimensions);

/* Returns the dimensions that have several values, ignoring rows to which they do not apply. */
dimension_set get_varying_dimensions(const GPtrArray *rows);

/* Returns the WORKLOAD_DIMENSIONS in which the row differs from the default. */
dimension_set get_workload_dimensions(const result_row *row);

/* Returns the union of the two above: what a description of any of the rows must name. */
dimension_set get_notable_dimensions(const GPtrArray *rows);

/* Removes rows until each of `dimensions` has one value: the one with the most rows, or on a tie
 * the most typical. The ISA is fixed separately for each run, since machines differ in ISA. */
void fix_dimensions(GPtrArray *rows, dimension_set dimensions);

/* Returns the rows that can be plotted against `plotted`: those of each group that agrees in all
 * other dimensions but `series`, if `plotted` varies within one of its series. */
GPtrArray *select_varying_rows(const GPtrArray *rows, dimension_set plotted, dimension_set series);

/* Keeps one section of the config file for each run: the one with the most combinations of values
 * in `dimensions`, or on a tie the most rows. */
void keep_largest_section(GPtrArray *rows, dimension_set dimensions);

/* Keeps at most `max_count` evenly spaced combinations of values in `dimensions`. */
void downsample_rows(GPtrArray *rows, dimension_set dimensions, guint max_count);

/* Whether `index` is one of `max_count` evenly spaced indexes from 0 to count - 1, inclusive. */
bool is_sampled_index(guint index, guint count, guint max_count);

/* These ignore NaN scores, return the first of tied rows, and return nullptr if there is none. */
const result_row *find_min_row(const GPtrArray *rows, row_value_function *get_score);
const result_row *find_max_row(const GPtrArray *rows, row_value_function *get_score);

/* The time of `a` over that of `b`: a paired ratio if one shard measured both. */
interval_estimate estimate_row_ratio(const result_row *a, const result_row *b);

/* Returns the fastest timing row of a variant other than that of `fastest`, or nullptr. */
const result_row *find_second_fastest_row(const GPtrArray *rows, const result_row *fastest);

/* Returns the best row of each other variant that is not significantly slower than `fastest`, by
 * ascending time. */
GPtrArray *find_tied_rows(const GPtrArray *rows, const result_row *fastest);
