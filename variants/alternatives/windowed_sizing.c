#include "variants/alternatives/windowed_sizing.h"

#include <math.h>

#include "variants/alternatives/windowed_geometry.h"
#include "variants/alternatives/windowed_model.h"
#include "variants/arithmetic.h"
#include "variants/core/error.h"

constexpr uint32_t MIN_WIDTH = 5 * BL_WIDTH_UNITS_PER_BIT;
constexpr uint32_t MAX_WIDTH = 32 * BL_WIDTH_UNITS_PER_BIT;
constexpr uint32_t DEFAULT_WIDTH = 12 * BL_WIDTH_UNITS_PER_BIT;

/* A large table rejects a key at a load factor of about 0.954. At 0.94 an insert already takes
 * three times as long as at the design load factor. */
constexpr double DESIGN_LOAD_FACTOR = 0.925;

/* A table of up to 30,000 slots needs a margin beyond that. Its capacity has about this mean and
 * this variance, by measurement. */
constexpr double SMALL_TABLE_LOAD_FACTOR = 0.958;
constexpr double CAPACITY_VARIANCE_PER_KEY = 0.06;
constexpr double MARGIN_DEVIATION_COUNT = 5;
/* Four keys fall into three of w slots with a probability of up to 11 / w^3. */
constexpr double MIN_MARGIN_KEY_COUNT = 96;

/* The smaller table determines the count. Its number of keys is binomial. */
static uint64_t get_min_slot_count(const bl_config *config, uint64_t key_count) {
    const double wide_share =
        (double)(bl_get_windowed_width(config) % BL_WIDTH_UNITS_PER_BIT) / BL_WIDTH_UNITS_PER_BIT;
    const double share = wide_share == 0 ? 1 : fmin(wide_share, 1 - wide_share);
    const double mean = (double)key_count * share;
    const double variance = mean * (CAPACITY_VARIANCE_PER_KEY + 1 - share);
    const double margin = sqrt(MARGIN_DEVIATION_COUNT * MARGIN_DEVIATION_COUNT * variance +
                               MIN_MARGIN_KEY_COUNT * MIN_MARGIN_KEY_COUNT);
    return (uint64_t)ceil(fmax((double)key_count / DESIGN_LOAD_FACTOR,
                               (mean + margin) / SMALL_TABLE_LOAD_FACTOR / share));
}

static uint64_t round_slot_count(uint64_t slot_count) {
    return bl_max_u64(bl_round_up(slot_count, 2), 2 + BL_WINDOWED_TABLE_COUNT);
}

static uint64_t get_size_bytes(const bl_config *config, const bl_spec *, uint64_t slot_count) {
    const bl_windowed_geometry geometry = bl_compute_windowed_geometry(config, slot_count);
    return (bl_div_ceil(bl_get_windowed_slots_end(geometry), 64) + geometry.stash_capacity) *
           sizeof(uint64_t);
}

const bl_slot_sizing bl_windowed_slot_sizing = {(UINT64_C(1) << 32) - 2, get_min_slot_count,
                                                round_slot_count, get_size_bytes};

static bl_status compute_shape_at_width(const bl_spec *spec, uint32_t width, bl_config *config,
                                        bl_error *error) {
    config->shape.slot_bits = (double)width / BL_WIDTH_UNITS_PER_BIT;
    config->shape.cell_bits = config->layout.cell_bits = width / BL_WIDTH_UNITS_PER_BIT;
    return bl_compute_slot_shape(spec, config, error);
}

typedef struct width_choice {
    uint32_t width;
    double cost;
} width_choice;

/* Minimizes the FPR for a given memory, and otherwise the memory that meets the target FPR. */
static width_choice try_width(const bl_spec *spec, uint32_t width, bl_config *config,
                              width_choice best) {
    if (width < MIN_WIDTH || width > MAX_WIDTH ||
        compute_shape_at_width(spec, width, config, nullptr) != BL_OK)
        return best;
    double cost = bl_compute_windowed_fpr(config);
    if (spec->bytes == 0 && spec->bits_per_key == 0)
        cost = cost <= spec->fpr ? (double)config->shape.bytes : INFINITY;
    return cost < best.cost ? (width_choice){width, cost} : best;
}

/* If no width meets the request, returns the one that comes closest, for the error message. */
static uint32_t select_width(const bl_spec *spec, bl_config *config) {
    const bool has_memory_size = spec->bytes != 0 || spec->bits_per_key != 0;
    if (has_memory_size ? spec->n == 0 : spec->fpr == 0)
        return DEFAULT_WIDTH;
    width_choice best = {has_memory_size ? MIN_WIDTH : MAX_WIDTH, INFINITY};
    for (uint32_t width = MIN_WIDTH; width <= MAX_WIDTH; width += BL_WIDTH_UNITS_PER_BIT)
        best = try_width(spec, width, config, best);
    const uint32_t whole_width = best.width;
    for (uint32_t distance = 1; distance < BL_WIDTH_UNITS_PER_BIT; distance++) {
        best = try_width(spec, whole_width - distance, config, best);
        best = try_width(spec, whole_width + distance, config, best);
    }
    return best.width;
}

bl_status bl_compute_windowed_shape(const bl_spec *spec, bl_config *config, bl_error *error) {
    const double width = ceil(spec->slot_bits * BL_WIDTH_UNITS_PER_BIT);
    if (spec->slot_bits != 0 && !(width >= MIN_WIDTH && width <= MAX_WIDTH))
        return bl_fail_unsupported(error, config, "takes slot_bits from 5 to 32, not %g",
                                   spec->slot_bits);
    return compute_shape_at_width(spec, width != 0 ? (uint32_t)width : select_width(spec, config),
                                  config, error);
}
