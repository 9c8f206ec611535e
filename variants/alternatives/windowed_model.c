#include "variants/alternatives/windowed_model.h"

#include <math.h>

#include "variants/alternatives/windowed_geometry.h"

bl_windowed_table_model bl_get_windowed_table_model(const bl_config *config, uint32_t table_index) {
    const bl_windowed_geometry geometry = bl_compute_windowed_geometry(config, config->shape.m);
    const double window_count = (double)geometry.window_counts[0] + geometry.window_counts[1];
    const uint64_t fingerprint_count = (UINT64_C(1) << (geometry.slot_bits + table_index - 1)) - 1;
    return (bl_windowed_table_model){geometry.window_counts[table_index] / window_count,
                                     2 / (window_count * (double)fingerprint_count)};
}

/* 1 - (1 - probability)^trial_count, without cancellation and without libm. */
static double compute_union_probability(double probability, uint64_t trial_count) {
    double result = 0;
    for (; trial_count != 0; trial_count /= 2) {
        if (trial_count % 2 != 0)
            result += probability * (1 - result);
        probability *= 2 - probability;
    }
    return result;
}

double bl_compute_windowed_fpr(const bl_config *config) {
    double fpr = 0;
    for (uint32_t i = 0; i < BL_WINDOWED_TABLE_COUNT; i++) {
        const bl_windowed_table_model table = bl_get_windowed_table_model(config, i);
        fpr += table.share * compute_union_probability(table.entry_probability, config->shape.n);
    }
    return fpr;
}

/* The FPR is the sum of the probabilities p of the used entries. An entry is unused with
 * probability u = (1 - p)^n, and two entries have the covariance (1 - p - p')^n - u u'. */
double bl_compute_windowed_fpr_deviation(const bl_config *config) {
    const double n = (double)config->shape.n;
    double variance = 0;
    for (uint32_t i = 0; i < BL_WINDOWED_TABLE_COUNT; i++) {
        const bl_windowed_table_model a = bl_get_windowed_table_model(config, i);
        const double p = a.entry_probability;
        const double p_used = compute_union_probability(p, config->shape.n);
        variance += a.share * p * p_used * (1 - p_used);
        for (uint32_t j = 0; j < BL_WINDOWED_TABLE_COUNT; j++) {
            const bl_windowed_table_model b = bl_get_windowed_table_model(config, j);
            const double q = b.entry_probability;
            const double covariance =
                (1 - p_used) * exp(n * log1p(-q)) * expm1(n * log1p(-p * q / ((1 - p) * (1 - q))));
            variance += a.share * (i == j ? b.share - p : b.share) * covariance;
        }
    }
    return sqrt(fmax(variance, 0));
}
