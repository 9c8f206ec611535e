/* Tests a measured FPR against its model. docs/method.md has the procedure. */
#pragma once

#include "harness/results/records.h"
#include "harness/results/statistics.h"

/* The probability that a sweep of correct filters has any `fail`, whatever its case count. */
#define VERDICT_LEVEL 0.01

/* A case passes only if its whole interval is within this fraction of the expected FPR. */
#define VERDICT_TOLERANCE 0.05

typedef enum verdict {
    VERDICT_PASS,
    VERDICT_INCONCLUSIVE,
    VERDICT_FAIL,
    VERDICT_MEASURED, /* there is nothing to test against */
    VERDICT_COUNT
} verdict;

/* What a measured FPR is tested against. Only a plugin can lack a model, exact or of its cells. */
typedef enum fpr_reference {
    REFERENCE_MODEL,
    REFERENCE_TARGET, /* one-sided: a lower FPR passes */
    REFERENCE_NONE,
} fpr_reference;

typedef struct fpr_test_result {
    verdict verdict;
    fpr_reference reference;
    bool is_upper_bound; /* no false positive was seen */
    const char *reason;  /* static; "" for a pass */

    /* The FPR over all filters of this shape. For an upper bound, value and low are 0 and high is
     * one-sided. */
    interval_estimate fpr;

    /* The model FPR, or else the cells' FPR, plus the collision FPR. For the other references, the
     * target FPR and NaN. */
    double expected_fpr;
    double lookup_p_value; /* test A: do the lookups agree with the cells, or else the reference? */
    double cell_p_value;   /* test B: do the cells agree with the model? 1 if there is no model */
} fpr_test_result;

const char *get_verdict_name(verdict outcome);

bool has_exact_model(const case_record *record);

/* Of any case that ran: its model FPR, or for a plugin without one, the target that applies to its
 * load, or NaN. */
double get_reference_fpr(const case_record *record);

/* Tests the FPR cases of one sweep together, with Holm's correction for multiple tests. None of
 * `records` may be skipped. Fills results[0..count). */
void test_sweep_fprs(const case_record *const *records, size_t count, fpr_test_result *results);

/* Tests one case, as a sweep of its own. */
fpr_test_result test_fpr(const case_record *record);
