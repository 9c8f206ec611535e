#include "variants/compat/rocksdb_ribbon_sizing.h"

#include <math.h>

#include "variants/compat/compat.h"
#include "variants/compat/rocksdb_block.h"
#include "variants/core/config.h"
#include "variants/model/fpr.h"

extern const bl_variant bl_variant_rocksdb;

constexpr uint64_t MAX_RIBBON_KEYS = 950'000'000;
constexpr uint64_t MIN_SLOTS = (uint64_t)BL_ROCKSDB_MIN_GROUPS * BL_RIBBON_WIDTH;
constexpr uint64_t MAX_SLOTS = (uint64_t)BL_ROCKSDB_MAX_GROUPS * BL_RIBBON_WIDTH;
constexpr uint64_t MIN_SLOTS_WITHOUT_BLOOM = 1024;
constexpr double LINE_BITS = 8 * BL_ROCKSDB_LINE_BYTES;

/* The setting, in Bloom bits per key, is from 1 to 100. A target FPR selects a multiple of 0.01. */
constexpr double MAX_BITS_PER_KEY = 100;
constexpr uint32_t STEPS_PER_BIT = 100;

/* ---- RocksDB's rules. Each expression keeps its order of rounding. ---- */

/* The keys for which a seed succeeds 19 times in 20, with 2^log2_slots slots. */
static double get_key_capacity(uint32_t log2_slots) {
    constexpr uint32_t FIRST_MEASURED = 8;
    constexpr uint32_t LAST_MEASURED = 17;
    constexpr double OVERHEAD_PER_DOUBLING = 0.0038;
    static const double capacities[] = {248.851, 499.532, 1001.26, 2003.97, 4005.59,
                                        8000.39, 15966.6, 31828.1, 63447.3, 126506};
    if (log2_slots >= FIRST_MEASURED && log2_slots <= LAST_MEASURED)
        return capacities[log2_slots - FIRST_MEASURED];
    const double base_ratio = ldexp(1, LAST_MEASURED) / capacities[LAST_MEASURED - FIRST_MEASURED] -
                              LAST_MEASURED * OVERHEAD_PER_DOUBLING;
    return ldexp(1, (int)log2_slots) / (base_ratio + log2_slots * OVERHEAD_PER_DOUBLING);
}

uint64_t bl_get_rocksdb_slot_count(uint64_t key_count) {
    uint32_t log2_slots = (uint32_t)__builtin_ctzll(MIN_SLOTS);
    if ((double)key_count < get_key_capacity(log2_slots))
        return MIN_SLOTS;
    while ((double)key_count >= get_key_capacity(log2_slots + 1))
        log2_slots++;
    const double capacity = get_key_capacity(log2_slots);
    const double fraction =
        ((double)key_count - capacity) / (get_key_capacity(log2_slots + 1) - capacity);
    const double slot_count = ldexp(1, (int)log2_slots);
    return bl_round_up((uint64_t)(fraction * slot_count + slot_count + 0.999999999),
                       BL_RIBBON_WIDTH);
}

/* RocksDB's estimate for a Bloom filter: the mean FPR of two lines, whose loads are one standard
 * deviation above and below the mean. */
static double estimate_bloom_fpr(double bits_per_key, double k) {
    const double load = LINE_BITS / bits_per_key;
    double sum = 0;
    for (int sign = -1; sign <= 1; sign += 2)
        sum += pow(1 - exp(-k / (LINE_BITS / (load + sign * sqrt(load)))), k);
    return sum / 2;
}

static bl_rocksdb_plan plan_for_setting(double bits_per_key, uint64_t key_count,
                                        uint64_t slot_count) {
    bits_per_key = fmin(fmax(1, bits_per_key), MAX_BITS_PER_KEY);
    const bl_dimensions bloom =
        bl_variant_rocksdb.sizing->size_for_bits_per_key(key_count, bits_per_key);
    bl_rocksdb_plan plan = {.slot_count = (uint32_t)slot_count,
                            .column_count = BL_RIBBON_MAX_COLUMNS,
                            .bloom_bytes =
                                (uint32_t)fmin(ceil(bloom.bits / LINE_BITS) * BL_ROCKSDB_LINE_BYTES,
                                               BL_ROCKSDB_MAX_BLOOM_BYTES),
                            .bloom_k = (uint8_t)bloom.k};
    const double inverse_fpr = 1 / estimate_bloom_fpr(bits_per_key, bloom.k);
    if (slot_count == 0 || inverse_fpr > UINT32_MAX)
        return plan;
    plan.column_count = (uint32_t)ilogb(inverse_fpr) + 1;
    plan.narrow_start_count = (ldexp(1 / inverse_fpr, (int)plan.column_count) - 1) *
                              (double)bl_get_rocksdb_start_count(plan.slot_count);
    return plan;
}

uint64_t bl_get_rocksdb_solution_bytes(bl_rocksdb_contents contents) {
    return sizeof(uint32_t) *
           bl_get_ribbon_word_index(contents.layout, contents.slot_count / BL_RIBBON_BLOCK_SLOTS);
}

bl_rocksdb_contents bl_select_rocksdb_contents(const bl_rocksdb_plan *plan, uint64_t first_hash) {
    const double rounding_bias = ((double)(first_hash >> 32) + 0.5) / 0x1p32;
    const uint32_t narrow_group_count =
        (uint32_t)((plan->narrow_start_count + rounding_bias) / BL_RIBBON_WIDTH);
    const bl_rocksdb_contents ribbon = {
        .slot_count = plan->slot_count,
        .layout = {plan->column_count, narrow_group_count * BL_ROCKSDB_GROUP_BLOCKS}};
    const bool is_bloom =
        plan->slot_count == 0 ||
        (plan->prefers_smaller_bloom && plan->bloom_bytes < bl_get_rocksdb_solution_bytes(ribbon));
    return is_bloom ? (bl_rocksdb_contents){} : ribbon;
}

/* ---- The model ---- */

/* A negative key passes each column with probability 1/2, whatever the solution. */
double bl_compute_rocksdb_solution_fpr(bl_rocksdb_contents contents) {
    const double narrow_fraction = (double)contents.layout.narrow_block_count *
                                   BL_RIBBON_BLOCK_SLOTS /
                                   (double)bl_get_rocksdb_start_count(contents.slot_count);
    return ldexp(1 + narrow_fraction, -(int)contents.layout.column_count);
}

bl_config bl_get_rocksdb_bloom_config(const bl_rocksdb_plan *plan, uint64_t key_count) {
    const bl_spec spec = {.n = key_count, .m = UINT64_C(8) * plan->bloom_bytes, .k = plan->bloom_k};
    bl_config config;
    /* Cannot fail: a plan has a valid size and k. */
    if (bl_init_config(&bl_variant_rocksdb, "", &config, nullptr) == BL_OK)
        (void)bl_resolve_config(&spec, &config, nullptr);
    return config;
}

/* Rounds a number of words to a precision that survives the conversion to slot_bits and back. */
static double round_word_count(double word_count) {
    return round(word_count * 0x1p20) / 0x1p20;
}

/* The probability that the first key rounds the narrow groups up, which saves one word. */
static double get_round_up_probability(const bl_rocksdb_plan *plan) {
    return round_word_count(
        fmax(0, fmod(plan->narrow_start_count, BL_RIBBON_WIDTH) - (BL_RIBBON_WIDTH - 1)));
}

typedef struct fpr_moments {
    double mean;
    double variance;
} fpr_moments;

static fpr_moments compute_outcome_fpr(const bl_rocksdb_plan *plan, uint64_t key_count,
                                       uint64_t first_hash) {
    const bl_rocksdb_contents contents = bl_select_rocksdb_contents(plan, first_hash);
    if (contents.slot_count != 0)
        return (fpr_moments){.mean = bl_compute_rocksdb_solution_fpr(contents)};
    const bl_config bloom = bl_get_rocksdb_bloom_config(plan, key_count);
    const double deviation = bloom.variant->ops->compute_fpr_deviation(&bloom);
    return (fpr_moments){bloom.shape.fpr_model, deviation * deviation};
}

/* A mixture of the two filters between which the first key chooses. Most plans have only one. */
static fpr_moments compute_plan_fpr(const bl_rocksdb_plan *plan, uint64_t key_count) {
    const fpr_moments down = compute_outcome_fpr(plan, key_count, 0);
    const double weight = get_round_up_probability(plan);
    if (weight == 0)
        return down;
    const fpr_moments up = compute_outcome_fpr(plan, key_count, UINT64_MAX);
    const double difference = up.mean - down.mean;
    return (fpr_moments){down.mean + weight * difference,
                         (1 - weight) * (down.variance + weight * difference * difference) +
                             weight * up.variance};
}

double bl_compute_rocksdb_ribbon_fpr(const bl_config *config) {
    const bl_rocksdb_plan plan = bl_get_rocksdb_state(&config->state).plan;
    return compute_plan_fpr(&plan, config->shape.n).mean;
}

double bl_compute_rocksdb_ribbon_fpr_deviation(const bl_config *config) {
    const bl_rocksdb_plan plan = bl_get_rocksdb_state(&config->state).plan;
    return sqrt(compute_plan_fpr(&plan, config->shape.n).variance);
}

double bl_compute_rocksdb_ribbon_collision_fpr(const bl_config *config) {
    const bl_rocksdb_state state = bl_get_rocksdb_state(&config->state);
    if (state.contents.slot_count != 0)
        return bl_compute_collision_fpr(config->shape.n, 0x1p64);
    const bl_config bloom = bl_get_rocksdb_bloom_config(&state.plan, config->shape.n);
    return bloom.variant->ops->compute_collision_fpr(&bloom);
}

/* ---- Sizing ---- */

/* The last start is aligned, so its window has one block after the solution. */
static uint64_t get_padding_bytes(uint64_t column_count) {
    return bl_round_up(column_count * sizeof(uint32_t) + BL_RIBBON_OVERREAD_BYTES,
                       BL_ROCKSDB_WORD_BYTES);
}

uint64_t bl_get_rocksdb_cell_bytes(const bl_rocksdb_plan *plan, bl_rocksdb_contents contents) {
    return contents.slot_count == 0 ? plan->bloom_bytes
                                    : bl_get_rocksdb_solution_bytes(contents) +
                                          get_padding_bytes(contents.layout.column_count);
}

double bl_fit_rocksdb_slot_bits(uint64_t slot_count, uint64_t cell_bytes) {
    const uint64_t group_count = bl_max_u64(slot_count / BL_RIBBON_WIDTH, 1);
    uint64_t word_count =
        bl_min_u64(cell_bytes / BL_ROCKSDB_WORD_BYTES, group_count * BL_RIBBON_MAX_COLUMNS);
    while (word_count > 0 && word_count * BL_ROCKSDB_WORD_BYTES +
                                     get_padding_bytes(bl_div_ceil(word_count, group_count)) >
                                 cell_bytes)
        word_count--;
    return (double)word_count / (double)group_count;
}

/* `slot_bits` is a mean over first keys, so it may stand for a fraction of a word. */
static bl_rocksdb_plan plan_for_slot_bits(uint64_t slot_count, double slot_bits) {
    const double group_count = (double)slot_count / BL_RIBBON_WIDTH;
    const double word_count = fmax(1, round_word_count(slot_bits * group_count));
    const double column_count = ceil(word_count / group_count);
    const double narrow_count = fmin(column_count * group_count - word_count, group_count - 1);
    const double fraction = narrow_count - floor(narrow_count);
    return (bl_rocksdb_plan){.slot_count = (uint32_t)slot_count,
                             .column_count = (uint32_t)column_count,
                             .narrow_start_count = ceil(narrow_count) * BL_RIBBON_WIDTH -
                                                   (fraction > 0 ? 1 - fraction : 0)};
}

/* With spec->m, the slots stand whatever RocksDB would choose. */
static bl_rocksdb_plan plan_for_request(const bl_spec *spec, double bits_per_key,
                                        uint64_t slot_count) {
    const bool is_bloom = spec->m == 0 && spec->n > MAX_RIBBON_KEYS;
    bl_rocksdb_plan plan = plan_for_setting(bits_per_key, spec->n, is_bloom ? 0 : slot_count);
    plan.prefers_smaller_bloom = spec->m == 0 && slot_count < MIN_SLOTS_WITHOUT_BLOOM;
    return plan;
}

static bl_status plan_for_fpr(const bl_spec *spec, const bl_config *config, uint64_t slot_count,
                              bl_rocksdb_plan *plan, bl_error *error) {
    uint32_t lower_bound = STEPS_PER_BIT - 1;
    uint32_t upper_bound = (uint32_t)MAX_BITS_PER_KEY * STEPS_PER_BIT;
    *plan = plan_for_request(spec, MAX_BITS_PER_KEY, slot_count);
    const double min_fpr = compute_plan_fpr(plan, spec->n).mean;
    if (min_fpr > spec->fpr)
        return bl_fail_unsupported(error, config,
                                   "cannot reach fpr %g for %" PRIu64
                                   " keys: at %g bits per key it gives %.3g",
                                   spec->fpr, spec->n, MAX_BITS_PER_KEY, min_fpr);
    while (upper_bound - lower_bound > 1) {
        const uint32_t middle = lower_bound + (upper_bound - lower_bound) / 2;
        const bl_rocksdb_plan candidate =
            plan_for_request(spec, (double)middle / STEPS_PER_BIT, slot_count);
        if (compute_plan_fpr(&candidate, spec->n).mean > spec->fpr) {
            lower_bound = middle;
        } else {
            upper_bound = middle;
            *plan = candidate;
        }
    }
    return BL_OK;
}

/* Without n, a memory budget buys slots of about the default setting's width. */
static uint64_t get_requested_slot_count(const bl_spec *spec) {
    constexpr uint64_t DEFAULT_COLUMN_COUNT = 7;
    if (spec->m != 0)
        return bl_round_up(bl_min_u64(bl_max_u64(spec->m, MIN_SLOTS), MAX_SLOTS + 1),
                           BL_RIBBON_WIDTH);
    if (spec->n != 0)
        return bl_get_rocksdb_slot_count(spec->n);
    const uint64_t group_count = spec->bytes / (DEFAULT_COLUMN_COUNT * BL_ROCKSDB_WORD_BYTES);
    return BL_RIBBON_WIDTH *
           bl_min_u64(bl_max_u64(group_count, BL_ROCKSDB_MIN_GROUPS), BL_ROCKSDB_MAX_GROUPS + 1);
}

static bl_status plan_ribbon(const bl_spec *spec, const bl_config *config, bl_rocksdb_plan *plan,
                             bl_error *error) {
    const uint64_t slot_count = get_requested_slot_count(spec);
    const double requested_bits =
        config->shape.slot_bits != 0 ? config->shape.slot_bits : spec->slot_bits;
    const bool has_slot_bits = spec->m != 0 && requested_bits != 0;
    if (spec->k > 1)
        return bl_fail_unsupported(error, config, "has k = 1, not %" PRIu32, spec->k);
    if (!(spec->slot_bits >= 0 && spec->slot_bits <= BL_RIBBON_MAX_COLUMNS) ||
        (spec->slot_bits != 0 && spec->m == 0))
        return bl_fail_unsupported(error, config, "takes slot_bits up to %d, and only with m",
                                   BL_RIBBON_MAX_COLUMNS);
    if (slot_count > MAX_SLOTS && (spec->m != 0 || spec->bytes != 0))
        return bl_fail_unsupported(error, config, "holds at most %" PRIu64 " slots", MAX_SLOTS);
    /* m and slot_bits describe an existing filter, whose n is only stored. */
    if (!has_slot_bits && slot_count < bl_get_rocksdb_slot_count(spec->n))
        return bl_fail_unsupported(error, config, "needs %" PRIu64 " slots for %" PRIu64 " keys",
                                   bl_get_rocksdb_slot_count(spec->n), spec->n);
    if (has_slot_bits || spec->bytes != 0) {
        const double slot_bits =
            has_slot_bits ? requested_bits : bl_fit_rocksdb_slot_bits(slot_count, spec->bytes);
        *plan = plan_for_slot_bits(slot_count, slot_bits);
        return slot_bits != 0
                   ? BL_OK
                   : bl_fail_unsupported(error, config, "does not fit in %" PRIu64 " bytes",
                                         spec->bytes);
    }
    if (spec->bits_per_key == 0 && spec->fpr != 0)
        return plan_for_fpr(spec, config, slot_count, plan, error);
    *plan = plan_for_request(
        spec, spec->bits_per_key != 0 ? spec->bits_per_key : BL_ROCKSDB_DEFAULT_BITS_PER_KEY,
        slot_count);
    return BL_OK;
}

static bl_status plan_bloom(const bl_spec *spec, const bl_config *config, bl_rocksdb_plan *plan,
                            bl_error *error) {
    if (spec->k == 0 || spec->m == 0 || spec->m % (uint64_t)LINE_BITS != 0 ||
        spec->m / 8 > BL_ROCKSDB_MAX_BLOOM_BYTES)
        return bl_fail_unsupported(error, config,
                                   "has no Bloom filter with m = %" PRIu64 " and k = %" PRIu32,
                                   spec->m, spec->k);
    *plan = (bl_rocksdb_plan){.bloom_bytes = (uint32_t)(spec->m / 8), .bloom_k = (uint8_t)spec->k};
    return BL_OK;
}

bl_status bl_compute_rocksdb_ribbon_shape(const bl_spec *spec, bl_config *config, bl_error *error) {
    bl_rocksdb_state state = bl_get_rocksdb_state(&config->state);
    /* The shape of a Bloom filter has slots of one bit, and must resolve to itself. */
    const bool is_bloom = state.plan.bloom_k != 0 || (spec->slot_bits == 1 && spec->k > 1);
    BL_RETURN_IF_ERROR((is_bloom ? plan_bloom : plan_ribbon)(spec, config, &state.plan, error));
    const bl_rocksdb_contents contents = bl_select_rocksdb_contents(&state.plan, 0);
    state.contents = contents;
    bl_set_rocksdb_state(&config->state, state);
    bl_shape *shape = &config->shape;
    shape->bytes = bl_get_rocksdb_cell_bytes(&state.plan, contents);
    if (contents.slot_count == 0) {
        shape->m = 8 * shape->bytes;
        shape->k = state.plan.bloom_k;
        shape->slot_bits = shape->cell_bits = 1;
        return BL_OK;
    }
    shape->m = contents.slot_count;
    shape->k = 1;
    shape->cell_bits = contents.layout.column_count;
    const double mean_bytes = (double)bl_get_rocksdb_solution_bytes(contents) -
                              get_round_up_probability(&state.plan) * BL_ROCKSDB_WORD_BYTES;
    shape->slot_bits = 8 * mean_bytes / (double)shape->m;
    return BL_OK;
}
