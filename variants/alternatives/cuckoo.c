/* The cuckoo filter of Fan, Andersen, Kaminsky and Mitzenmacher, for any even number of buckets. */
#include <math.h>

#include "kernels/alternatives/alternatives.h"
#include "variants/alternatives/slot_sizing.h"
#include "variants/core/filter.h"
#include "variants/model/fpr.h"

constexpr uint64_t BUCKET_PAIR_SLOTS = 8;
constexpr double DESIGN_LOAD_FACTOR = 0.95;
constexpr uint64_t SPARE_SLOTS = 32;

/* The load factor at which a small table first rejects a key varies widely, hence the square root
 * term and SPARE_SLOTS. */
static uint64_t get_min_slot_count(const bl_config *, uint64_t key_count) {
    const double n = (double)key_count;
    return key_count <= BUCKET_PAIR_SLOTS
               ? BUCKET_PAIR_SLOTS
               : (uint64_t)(n / DESIGN_LOAD_FACTOR + 3 * sqrt(n)) + SPARE_SLOTS;
}

static uint64_t round_slot_count(uint64_t slot_count) {
    return bl_round_up(slot_count, BUCKET_PAIR_SLOTS);
}

/* The kernel loads a 6-byte bucket as 8 bytes, so the last one needs padding. */
static uint64_t get_size_bytes(const bl_config *config, const bl_spec *, uint64_t slot_count) {
    const uint32_t fingerprint_bits = config->layout.cell_bits;
    return slot_count * fingerprint_bits / 8 + (fingerprint_bits == 12 ? 2 : 0);
}

/* A key maps to an entry: a nonzero fingerprint and a bucket pair. A query hits if a key has the
 * same entry, so the model is a classic filter with k = 1 and one cell per possible entry. */
static uint64_t count_possible_entries(const bl_config *config) {
    return config->shape.m / BUCKET_PAIR_SLOTS * ((UINT64_C(1) << config->layout.cell_bits) - 1);
}

static double compute_model_fpr(const bl_config *config) {
    return bl_compute_classic_fpr(config->shape.n, count_possible_entries(config), 1);
}

static double compute_fpr_deviation(const bl_config *config) {
    return bl_compute_classic_fpr_deviation(config->shape.n, count_possible_entries(config), 1);
}

static void compute_stats(const bl_filter *filter, bl_stats *stats) {
    const bl_cuckoo_occupancy occupancy =
        bl_compute_cuckoo_occupancy(filter->isa, filter->config.layout, &filter->storage);
    stats->cells_set = occupancy.used_slot_count;
    stats->keys_estimated = (double)occupancy.used_slot_count;
    stats->fpr_now =
        (double)occupancy.distinct_entry_count / (double)count_possible_entries(&filter->config);
}

static const bl_variant_ops cuckoo_ops = {
    .compute_shape = bl_compute_slot_shape,
    .compute_model_fpr = compute_model_fpr,
    .compute_fpr_deviation = compute_fpr_deviation,
    .compute_stats = compute_stats,
    .costs = {.lookup_cache_lines = 2, .duplicates_use_capacity = true, .supports_tiling = true},
};

const bl_variant bl_variant_cuckoo = {
    .info.name = "cuckoo",
    .info.summary = "a fingerprint in one of two buckets of four; can remove keys, and be full",
    .info.parameters = "bits=8|12|16 (12)",
    .info.forms = (const char *const[]){"cuckoo", "cuckoo:bits=8", "cuckoo:bits=16", nullptr},
    .info.capabilities = BL_CAN_REMOVE | BL_MAY_REFUSE | BL_HAS_SEED | BL_HAS_MODEL,
    .ops = &cuckoo_ops,
    .params = {BL_PARAM("bits", layout.cell_bits, .default_value = 12)},
    .select_kernel = bl_select_cuckoo_kernel,
    .slot_sizing = &(const bl_slot_sizing){(UINT64_C(1) << 34) - BUCKET_PAIR_SLOTS,
                                           get_min_slot_count, round_slot_count, get_size_bytes},
    .max_k = 2,
};
