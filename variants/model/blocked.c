/* The FPR of blocked layouts. It is convex in a block's load, and blocks fill unevenly, so it is
 * the expectation over the key count i of the query's block:
 *
 *     sum_i Binomial(i; n, 1 / block_count) * P(all probes of a sector hit | i keys)^sector_count
 *
 * The inner probability is also exact. Substituting Bloom's formula (Putze et al. 2007) is biased
 * low: with 64-bit blocks, k = 5 and 10 bits per key it gives 1.71% instead of 1.78%. */
#include <math.h>

#include "variants/model/distributions.h"
#include "variants/model/fpr.h"

/* Below saturation a block holds fewer than 50 * 512 keys, and the binomial spans fewer values. */
constexpr uint32_t MAX_LOAD_COUNT = 4608;

/* Up to this count the variance uses the exact joint load of two blocks; beyond it, a linear
 * approximation from the covariance of their loads. */
constexpr uint64_t MAX_EXACT_COVARIANCE_BLOCKS = 10000;

typedef struct fpr_table {
    uint64_t first_load;
    uint32_t count;
    double fprs[MAX_LOAD_COUNT];
} fpr_table;

static bool is_saturated(bl_blocked_model model) {
    const double p_hit = 1 - bl_pow_uint(1 - 1.0 / model.cells_per_sector, model.probes_per_sector);
    return (double)model.key_count / (double)model.block_count * p_hit > 50;
}

static bl_binomial_iterator iterate_block_loads(bl_blocked_model model) {
    return bl_iterate_binomial(model.key_count, 1 / (double)model.block_count,
                               4 * model.sector_count * model.probes_per_sector);
}

/* For each significant load, the probability that `query_count` queries all hit a block. */
static void tabulate_block_fprs(bl_blocked_model model, uint32_t query_count, fpr_table *table) {
    double p_distinct[BL_MAX_PROBES + 1];
    const uint32_t max_distinct = bl_compute_distinct_cell_distribution(
        model.cells_per_sector, query_count * model.probes_per_sector, p_distinct);
    double p_all_set[BL_MAX_PROBES + 1] = {1}; /* [j]: P(j given cells are all set) */
    const double p_cell = 1.0 / model.cells_per_sector;

    const bl_binomial_iterator loads = iterate_block_loads(model);
    table->first_load = loads.value;
    table->count = 0;
    for (uint64_t load = 0;
         table->count == 0 || (load <= loads.last_value && table->count < MAX_LOAD_COUNT); load++) {
        if (load >= loads.value) {
            double sector_fpr = 0;
            for (uint32_t j = 1; j <= max_distinct; j++)
                sector_fpr += p_distinct[j] * p_all_set[j];
            table->fprs[table->count++] = bl_pow_uint(sector_fpr, model.sector_count);
        }
        for (uint32_t probe = 0; probe < model.probes_per_sector; probe++) {
            for (uint32_t j = max_distinct; j > 0; j--)
                p_all_set[j] += j * p_cell * (p_all_set[j - 1] - p_all_set[j]);
        }
    }
}

static double get_fpr_at_load(const fpr_table *table, uint64_t load) {
    const uint64_t index = load > table->first_load ? load - table->first_load : 0;
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): count is in [1, MAX_LOAD_COUNT] */
    return table->fprs[index < table->count ? index : table->count - 1];
}

static double compute_mean_fpr(const fpr_table *table, bl_binomial_iterator loads) {
    double sum = 0;
    double total_weight = 0;
    for (; loads.value <= loads.last_value; bl_advance_binomial(&loads)) {
        sum += loads.weight * get_fpr_at_load(table, loads.value);
        total_weight += loads.weight;
    }
    return sum / total_weight;
}

static bool are_models_equal(bl_blocked_model a, bl_blocked_model b) {
    return a.key_count == b.key_count && a.block_count == b.block_count &&
           a.sector_count == b.sector_count && a.cells_per_sector == b.cells_per_sector &&
           a.probes_per_sector == b.probes_per_sector;
}

double bl_compute_blocked_fpr(bl_blocked_model model) {
    /* The table takes longer than creating a small filter, and programs create many of one shape.
     */
    static thread_local bl_blocked_model last_model;
    static thread_local double last_fpr;
    if (is_saturated(model))
        return 1;
    if (!are_models_equal(model, last_model)) {
        fpr_table table;
        tabulate_block_fprs(model, 1, &table);
        last_fpr = fmin(compute_mean_fpr(&table, iterate_block_loads(model)), 1);
        last_model = model;
    }
    return last_fpr;
}

/* The covariance of the FPRs of two blocks. It is negative, since their loads have a fixed sum. */
static double compute_block_covariance(bl_blocked_model model, const fpr_table *table,
                                       double mean) {
    const double block_count = (double)model.block_count;
    const double mean_load = (double)model.key_count / block_count;
    const bool is_exact = model.block_count <= MAX_EXACT_COVARIANCE_BLOCKS;
    double sum = 0;
    double total_weight = 0;
    for (bl_binomial_iterator loads = iterate_block_loads(model); loads.value <= loads.last_value;
         bl_advance_binomial(&loads)) {
        bl_blocked_model other_blocks = model;
        other_blocks.key_count -= loads.value;
        other_blocks.block_count--;
        const double other_deviation =
            is_exact ? compute_mean_fpr(table, iterate_block_loads(other_blocks)) - mean
                     : (double)loads.value - mean_load;
        sum += loads.weight * (get_fpr_at_load(table, loads.value) - mean) * other_deviation;
        total_weight += loads.weight;
    }
    const double covariance = sum / total_weight;
    return is_exact
               ? covariance
               : -covariance * covariance / (mean_load * (1 - 1 / block_count)) / (block_count - 1);
}

double bl_compute_blocked_fpr_deviation(bl_blocked_model model) {
    if (model.key_count == 0 || is_saturated(model))
        return 0;
    fpr_table table;
    tabulate_block_fprs(model, 2, &table);
    const double mean_square = compute_mean_fpr(&table, iterate_block_loads(model));
    tabulate_block_fprs(model, 1, &table);
    const double mean = compute_mean_fpr(&table, iterate_block_loads(model));

    const double block_count = (double)model.block_count;
    double variance = (mean_square - mean * mean) / block_count;
    if (model.block_count > 1)
        variance += (1 - 1 / block_count) * compute_block_covariance(model, &table, mean);
    return sqrt(fmax(0, variance));
}
