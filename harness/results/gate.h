/* The regression gate, which passes only what it has checked. docs/reports.md has its rules. */
#pragma once

#include "harness/results/comparison.h"

typedef enum gate_quantity { GATE_TIME, GATE_FPR, GATE_MEMORY, GATE_QUANTITY_COUNT } gate_quantity;

typedef struct gate_result {
    guint passed_count;
    GPtrArray *failures;  /* a phrase for each check that failed */
    GPtrArray *undecided; /* likewise */
} gate_result;

/* `max_increases` has the allowed fraction for each quantity, or NaN for one that is not gated. */
gate_result evaluate_gate(const comparison *compared,
                          const double max_increases[GATE_QUANTITY_COUNT]);
/* Gates every other variant of one run against `baseline_variant`. */
gate_result evaluate_variant_gate(const result_set *results, const char *baseline_variant,
                                  const double max_increases[GATE_QUANTITY_COUNT]);
void clear_gate_result(gate_result *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gate_result, clear_gate_result)

/* VERDICT_INCONCLUSIVE if nothing failed, but a check is undecided. */
verdict get_gate_verdict(const gate_result *result);
