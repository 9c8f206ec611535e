#include "harness/results/verdict.h"

#include <math.h>

#include "harness/results/black_box_test.h"

/* Keeps a negligible difference from failing when the filter count is large. */
static constexpr double MIN_FILL_ERROR = 0.001;

const char *get_verdict_name(verdict outcome) {
    static const char *const names[VERDICT_COUNT] = {"pass", "inconclusive", "fail", "measured"};
    return names[outcome];
}

bool has_exact_model(const case_record *record) {
    return get_case_traits(record).has_model;
}

static fpr_reference get_fpr_reference(const case_record *record) {
    if (!get_case_traits(record).is_plugin || has_exact_model(record))
        return REFERENCE_MODEL;
    return record->request.fpr > 0 && record->request.load <= 1 ? REFERENCE_TARGET : REFERENCE_NONE;
}

double get_reference_fpr(const case_record *record) {
    const fpr_reference reference = get_fpr_reference(record);
    return reference == REFERENCE_MODEL    ? get_expected_fpr(&record->shape)
           : reference == REFERENCE_TARGET ? record->request.fpr
                                           : NAN;
}

/* The FPR with an ideal hash: the model's, or else the one computed from the cells. */
static double get_ideal_hash_fpr(const case_record *record) {
    return has_exact_model(record) ? record->shape.fpr_model : record->counts.fill_fpr_mean;
}

static double add_collision_fpr(const case_record *record, double fpr) {
    return fmin(1, fpr + record->shape.fpr_floor);
}

/* The relative standard error of the filters' mean FPR. Taking the larger of the predicted and the
 * observed deviation guards against a sample with no outlier, or with an extreme one. */
static double compute_fill_error(const case_record *record) {
    const fpr_counts *counts = &record->counts;
    const double deviation = fmax(counts->model_deviation, counts->fill_fpr_deviation);
    const double scale = get_ideal_hash_fpr(record) * sqrt((double)counts->filter_count);
    return scale > 0 ? fmax(deviation / scale, MIN_FILL_ERROR) : MIN_FILL_ERROR;
}

/* The FPR of a fingerprint table does not depend on where its keys are stored, so its lookups are
 * tested against the model itself. */
static bool has_cell_test(const case_record *record) {
    return get_case_traits(record).is_bloom || !has_exact_model(record);
}

/* FPRs are skewed, so this compares logarithms; error / 2 is the bias of the logarithm. */
static double compute_cell_p_value(const case_record *record) {
    if (!has_exact_model(record) || !has_cell_test(record) || record->shape.fpr_model == 0)
        return 1;
    const double error = compute_fill_error(record);
    const double z =
        log(record->counts.fill_fpr_mean / record->shape.fpr_model) / error + error / 2;
    return erfc(fabs(z) / M_SQRT2);
}

static double compute_lookup_p_value(const case_record *record) {
    const fpr_counts *counts = &record->counts;
    const double fpr = has_cell_test(record) ? counts->fill_fpr_mean : record->shape.fpr_model;
    return compute_binomial_p_value(counts->false_positive_count, counts->query_count,
                                    add_collision_fpr(record, fpr));
}

/* Clopper-Pearson covers the filters that were built; the variation between filters widens it. */
static interval_estimate estimate_fpr(const case_record *record) {
    const fpr_counts *counts = &record->counts;
    if (counts->false_positive_count == 0)
        return (interval_estimate){0, 0, compute_zero_hit_bound(counts->query_count)};
    const interval_estimate proportion =
        estimate_proportion(counts->false_positive_count, counts->query_count);
    const double margin = STATISTICS_Z * compute_fill_error(record);
    return (interval_estimate){
        .value = proportion.value,
        .low = proportion.value * exp(-hypot(log(proportion.low / proportion.value), margin)),
        .high =
            fmin(1, proportion.value * exp(hypot(log(proportion.high / proportion.value), margin))),
    };
}

static bool has_all_planned_filters(const case_record *record) {
    return record->counts.filter_count >= record->counts.planned_filter_count;
}

static fpr_test_result test_against_cells(const case_record *record) {
    return (fpr_test_result){
        .fpr = estimate_fpr(record),
        .expected_fpr = add_collision_fpr(record, get_ideal_hash_fpr(record)),
        .lookup_p_value = compute_lookup_p_value(record),
        .cell_p_value = compute_cell_p_value(record),
    };
}

static double get_min_tolerated_fpr(const fpr_test_result *result) {
    return result->reference == REFERENCE_MODEL ? result->expected_fpr * (1 - VERDICT_TOLERANCE)
                                                : 0;
}

static double get_max_tolerated_fpr(const fpr_test_result *result) {
    return result->expected_fpr * (1 + VERDICT_TOLERANCE);
}

/* A plugin's model and sizing are usually approximations, so only a difference beyond the tolerance
 * fails. */
static fpr_test_result test_black_box(const case_record *record) {
    fpr_test_result result = {.reference = get_fpr_reference(record),
                              .fpr = estimate_black_box_fpr(record),
                              .expected_fpr = get_reference_fpr(record),
                              .lookup_p_value = 1,
                              .cell_p_value = 1};
    if (result.reference != REFERENCE_NONE)
        result.lookup_p_value = compute_black_box_p_value(record, get_min_tolerated_fpr(&result),
                                                          get_max_tolerated_fpr(&result));
    return result;
}

static const char *get_failure_reason(const case_record *record, const fpr_test_result *result,
                                      double threshold) {
    const bool is_lookup_test_rejected = result->lookup_p_value <= threshold;
    const bool is_cell_test_rejected =
        has_all_planned_filters(record) && result->cell_p_value <= threshold;
    if (record->false_negative_count > 0)
        return "an inserted key was reported absent";
    if (is_lookup_test_rejected && result->reference == REFERENCE_TARGET)
        return "the FPR exceeds the target";
    if (is_lookup_test_rejected && (get_case_traits(record).is_plugin || !has_cell_test(record)))
        return "lookups disagree with the model";
    if (is_lookup_test_rejected && is_cell_test_rejected)
        return "lookups disagree with the cells, and the cells with the model";
    if (is_lookup_test_rejected)
        return "lookups disagree with the cells";
    return is_cell_test_rejected ? "the cells disagree with the model" : nullptr;
}

static const char *get_inconclusive_reason(const case_record *record,
                                           const fpr_test_result *result) {
    const filter_traits traits = get_case_traits(record);
    if ((traits.is_exact || (traits.is_plugin && result->expected_fpr == 0)) &&
        result->is_upper_bound)
        return nullptr;
    if (!has_all_planned_filters(record) && result->cell_p_value <= VERDICT_LEVEL)
        return "the cells stray from the model, but too few filters were built to tell";
    if (result->fpr.low >= get_min_tolerated_fpr(result) &&
        result->fpr.high <= get_max_tolerated_fpr(result))
        return nullptr;
    if (record->counts.limit == QUERY_LIMIT_NEGATIVE_KEYS)
        return "the key file has too few absent keys";
    if (record->counts.limit == QUERY_LIMIT_BUDGET)
        return "too few false positives within the query budget";
    return result->reference == REFERENCE_TARGET
               ? "the interval reaches more than 5% above the target"
               : "the interval reaches more than 5% from the model";
}

static void set_verdict(const case_record *record, double threshold, fpr_test_result *result) {
    const char *failure_reason = get_failure_reason(record, result, threshold);
    if (!failure_reason && result->reference == REFERENCE_NONE) {
        result->verdict = VERDICT_MEASURED;
        result->reason = "the plugin has no model, and the case no target FPR";
        return;
    }
    const char *inconclusive_reason = get_inconclusive_reason(record, result);
    result->verdict = failure_reason        ? VERDICT_FAIL
                      : inconclusive_reason ? VERDICT_INCONCLUSIVE
                                            : VERDICT_PASS;
    result->reason = failure_reason        ? failure_reason
                     : inconclusive_reason ? inconclusive_reason
                                           : "";
}

void test_sweep_fprs(const case_record *const *records, size_t count, fpr_test_result *results) {
    g_autofree double *p_values = g_new(double, 2 * count);
    for (size_t i = 0; i < count; i++) {
        const case_record *record = records[i];
        results[i] =
            get_case_traits(record).is_plugin ? test_black_box(record) : test_against_cells(record);
        results[i].is_upper_bound = record->counts.false_positive_count == 0;
        p_values[2 * i] = results[i].lookup_p_value;
        p_values[2 * i + 1] = has_all_planned_filters(record) ? results[i].cell_p_value : 1;
    }
    const double threshold = compute_holm_threshold(p_values, 2 * count, VERDICT_LEVEL);
    for (size_t i = 0; i < count; i++)
        set_verdict(records[i], threshold, &results[i]);
}

fpr_test_result test_fpr(const case_record *record) {
    fpr_test_result result;
    test_sweep_fprs(&record, 1, &result);
    return result;
}
