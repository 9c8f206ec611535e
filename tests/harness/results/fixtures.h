/* Records with chosen counts and times, for tests of what is derived from them. */
#pragma once

#include <math.h>

#include "harness/results/result_set.h"
#include "tests/support/support.h"

#define assert_near(value, expected, relative_error)                                               \
    do {                                                                                           \
        const double actual = (value);                                                             \
        if (!(fabs(actual - (expected)) <= fabs((double)(expected)) * (relative_error)))           \
            fail_msg("%s is %.12g, not %.12g", #value, actual, (double)(expected));                \
    } while (0)

/* 100 filters of 1,000 keys, whose cells and 4M lookups give exactly the model FPR, `fpr`. */
case_record make_fpr_case(const char *variant, double bits_per_key, double fpr);

/* A filter of n keys that was sized for 1%, without timings. */
case_record make_timing_case(const char *variant, uint64_t n);

/* A run that is being written. */
typedef struct run_builder {
    run_record run;
    GArray *cases;
    double probe_ns; /* the CPU probe of every timing; 0 adds none */
} run_builder;

run_builder create_run_builder(void);
void add_case(run_builder *builder, case_record record);

/* Adds the case with seven samples each of batch lookups and inserts, evenly spaced from
 * ns * (1 - spread) to ns * (1 + spread). */
void add_timed_case(run_builder *builder, case_record record, double ns, double spread);

/* Adds the case with one series of lookups, and returns that for further changes. */
timing_series *add_lookup_case(run_builder *builder, case_record record, call_mode call,
                               const double *samples_ns, size_t count);

/* The same with seven equal samples. */
timing_series *add_steady_case(run_builder *builder, case_record record, call_mode call, double ns);

void save_run(run_builder *builder, const char *directory); /* also frees its cases */

#define read_runs(...) read_run_list((const char *[]){__VA_ARGS__, nullptr})
result_set *read_run_list(const char *const *arguments);
