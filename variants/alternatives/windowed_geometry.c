#include "variants/alternatives/windowed_geometry.h"

constexpr uint32_t MIN_STASH_CAPACITY = 8;
/* Costs 0.004 bits a slot. It is 30 times what distinct keys need with the shortest fingerprints,
 * and suffices for two copies of every key in a half-empty table with slots of 7 bits or more. */
constexpr uint64_t SLOTS_PER_STASH_RECORD = 1 << 14;

uint32_t bl_get_windowed_width(const bl_config *config) {
    return (uint32_t)(config->shape.slot_bits * BL_WIDTH_UNITS_PER_BIT);
}

bl_windowed_geometry bl_compute_windowed_geometry(const bl_config *config, uint64_t slot_count) {
    const uint32_t slot_bits = config->layout.cell_bits;
    const uint64_t pair_count = (slot_count - BL_WINDOWED_TABLE_COUNT) / 2;
    const uint64_t wide_pair_count = pair_count *
                                     (bl_get_windowed_width(config) % BL_WIDTH_UNITS_PER_BIT) /
                                     BL_WIDTH_UNITS_PER_BIT;
    return (bl_windowed_geometry){
        .window_counts = {(uint32_t)(2 * (pair_count - wide_pair_count)),
                          (uint32_t)(2 * wide_pair_count)},
        .slot_bits = slot_bits,
        .stash_capacity = MIN_STASH_CAPACITY + (uint32_t)(slot_count / SLOTS_PER_STASH_RECORD),
    };
}

uint64_t bl_get_windowed_slots_end(bl_windowed_geometry geometry) {
    const uint64_t wide_count = geometry.window_counts[1];
    return bl_get_windowed_table_offset(geometry, 1) +
           (wide_count + (wide_count != 0)) * (geometry.slot_bits + 1);
}
