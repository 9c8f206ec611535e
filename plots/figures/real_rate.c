#include "plots/figures/real_rate.h"

#include <math.h>

/* A measurement says nothing about a filter whose bits per key differ by a larger factor. */
static constexpr double MAX_MEMORY_RATIO = 1.15;

/* The weight of a ratio of key counts, relative to one of bits per key. */
static constexpr double KEY_COUNT_WEIGHT = 0.02;

/* A flaw that shows at one key count can vanish at another. */
static constexpr double MAX_KEY_COUNT_RATIO = 16;

static bool is_deviating_row(const result_row *row) {
    const fpr_test_result *test = &row->fpr_test;
    /* Without an exact model, the verdict expects the FPR of the cells, and a timing that of the
     * calibration. */
    const double calibrated_fpr = get_reference_fpr(row->record);
    const bool is_within_interval = test->fpr.low <= fmin(test->expected_fpr, calibrated_fpr) &&
                                    fmax(test->expected_fpr, calibrated_fpr) <= test->fpr.high;
    return is_failed_row(row) || test->reference != REFERENCE_MODEL ||
           (!has_exact_model(row->record) && !is_within_interval);
}

GPtrArray *select_deviating_rows(const result_set *results) {
    g_autoptr(GPtrArray) variants = group_rows(results->fpr_rows, DIMENSION_BIT(VARIANT));
    for (guint i = variants->len; i-- > 0;) {
        g_autoptr(GPtrArray) rows = filter_rows(variants->pdata[i], is_deviating_row);
        if (rows->len == 0)
            g_ptr_array_remove_index(variants, i);
    }
    return flatten_row_groups(variants);
}

real_fpr get_measured_fpr(const result_row *row) {
    const fpr_test_result *test = &row->fpr_test;
    return (real_fpr){.value = test->is_upper_bound ? test->fpr.high : test->fpr.value,
                      .is_upper_bound = test->is_upper_bound};
}

real_fpr get_tested_fpr(const result_row *row) {
    return is_deviating_row(row) ? get_measured_fpr(row)
                                 : (real_fpr){.value = row->fpr_test.expected_fpr};
}

static bool has_same_filter_kind(const result_row *a, const result_row *b) {
    return have_equal_dimensions(a, b, DIMENSION_BIT(VARIANT) | DIMENSION_BIT(HASH));
}

static double get_distance(const result_row *a, const result_row *b) {
    /* An automatic k changes with the size, which the ratio of the two models allows for. */
    const bool is_k_comparable = a->record->shape.k == b->record->shape.k ||
                                 (a->record->request.k == 0 && b->record->request.k == 0 &&
                                  b->fpr_test.reference == REFERENCE_MODEL);
    if (!has_same_filter_kind(a, b) || !is_k_comparable ||
        !have_equal_dimensions(a, b, DIMENSION_BIT(RUN)))
        return INFINITY;
    const double memory = fabs(log(get_row_bits_per_key(a) / get_row_bits_per_key(b)));
    const double keys = fabs(log((double)a->record->shape.n / (double)b->record->shape.n));
    return memory <= log(MAX_MEMORY_RATIO) &&
                   (keys <= log(MAX_KEY_COUNT_RATIO) || b->fpr_test.reference != REFERENCE_MODEL)
               ? memory + KEY_COUNT_WEIGHT * keys
               : INFINITY;
}

real_fpr get_real_rate(const GPtrArray *deviating_rows, const result_row *row) {
    if (row->record->kind == MEASUREMENT_FPR)
        return get_tested_fpr(row);
    const result_row *nearest = nullptr;
    double min_distance = INFINITY;
    for (guint i = 0; i < deviating_rows->len; i++) {
        const double distance = get_distance(row, get_row(deviating_rows, i));
        if (distance < min_distance) {
            nearest = get_row(deviating_rows, i);
            min_distance = distance;
        }
    }
    const double model = get_reference_fpr(row->record);
    if (!nearest)
        return (real_fpr){.value = model};
    const double scale = nearest->fpr_test.reference == REFERENCE_MODEL
                             ? model / get_reference_fpr(nearest->record)
                             : 1;
    real_fpr fpr = get_tested_fpr(nearest);
    fpr.value *= isfinite(scale) && scale > 0 ? scale : 1;
    return fpr;
}

formatted_text format_fpr_label(real_fpr fpr) {
    formatted_text label;
    g_snprintf(label.text, sizeof label.text, "%s%s", fpr.is_upper_bound ? "< " : "",
               format_rough_percent(fpr.value).text);
    return label;
}

bool misses_target(const GPtrArray *deviating_rows, const result_row *row, double target_fpr) {
    /* A filter that was sized for the target gets the verdict's tolerance for sampling noise. */
    const double tolerance = row->record->request.fpr == target_fpr ? VERDICT_TOLERANCE : 0;
    return get_real_rate(deviating_rows, row).value > target_fpr * (1 + tolerance);
}

bool is_fpr_nominal(const result_set *results, const result_row *row) {
    const filter_traits traits = get_case_traits(row->record);
    if (!is_compat_row(row) && (traits.has_model || traits.is_exact))
        return false;
    for (guint i = 0; i < results->fpr_rows->len; i++)
        if (has_same_filter_kind(row, get_row(results->fpr_rows, i)))
            return false;
    return true;
}
