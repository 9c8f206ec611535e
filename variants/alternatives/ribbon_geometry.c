#include "variants/alternatives/ribbon_geometry.h"

#include <math.h>

#include "variants/arithmetic.h"

/* A shard of 32,768 to 65,536 slots is solved within the caches, and its load varies by at most
 * 0.55%, a sixth of its spare slots. So all shards can have the same size. */
constexpr uint64_t MAX_SHARD_BLOCKS = 2048;

constexpr uint64_t ALIGNMENT_WORDS = 8;

/* Leaves fewer than one block a shard unused. */
static bl_ribbon_layer divide_into_shards(uint64_t block_count) {
    const uint64_t shard_count = bl_div_ceil(block_count, MAX_SHARD_BLOCKS);
    return (bl_ribbon_layer){(uint32_t)shard_count, (uint32_t)(block_count / shard_count)};
}

bl_ribbon_geometry bl_compute_ribbon_geometry(uint64_t block_count, uint64_t word_count,
                                              bool has_bumping) {
    bl_ribbon_geometry geometry = {};
    if (has_bumping)
        geometry.bumping_layer = divide_into_shards(block_count - BL_RIBBON_WINDOW_BLOCKS -
                                                    block_count / BL_RIBBON_SEEDED_LAYER_DIVISOR);
    const uint64_t bumping_block_count = bl_get_layer_block_count(geometry.bumping_layer);
    geometry.seeded_layer = divide_into_shards(block_count - bumping_block_count);
    const uint64_t column_count = bl_div_ceil(word_count, block_count);
    uint64_t narrow_block_count = bl_min_u64(column_count * block_count - word_count,
                                             has_bumping ? bumping_block_count : block_count);
    /* For at most 28 bytes, this aligns the vectors of wide blocks, and saves a tenth of a lookup.
     */
    if (column_count % ALIGNMENT_WORDS == 0)
        narrow_block_count -= narrow_block_count % ALIGNMENT_WORDS;
    geometry.layout = (bl_ribbon_layout){(uint32_t)column_count, (uint32_t)narrow_block_count};
    geometry.trailer_offset =
        bl_get_ribbon_word_index(geometry.layout, block_count) * sizeof(uint32_t);
    return geometry;
}

uint64_t bl_get_ribbon_padding_offset(const bl_ribbon_geometry *geometry) {
    const bl_ribbon_layer layer = geometry->bumping_layer;
    return bl_get_bump_codes_offset(geometry) + layer.shard_count * bl_get_shard_code_bytes(layer);
}

uint64_t bl_get_ribbon_metadata_bytes(const bl_ribbon_geometry *geometry) {
    const uint64_t used_bytes = bl_get_ribbon_padding_offset(geometry) - geometry->trailer_offset;
    return bl_max_u64(bl_round_up(used_bytes, sizeof(uint32_t)), BL_RIBBON_OVERREAD_BYTES);
}

/* Without bumping, 3.1% of spare slots leave about one shard in eight unsolvable under its first
 * seed. With bumping, the terms cover the slots that stay free in both layers, then their
 * variation.
 */
uint64_t bl_get_ribbon_capacity(uint64_t block_count, bool has_bumping) {
    const uint64_t slot_count = block_count * BL_RIBBON_BLOCK_SLOTS;
    if (!has_bumping)
        return (slot_count - 16) * 32 / 33;
    return slot_count - slot_count / 320 - 160 - (uint64_t)sqrt((double)slot_count) / 2;
}

/* The result of a negative key is uniform and independent of its coefficients, so each column
 * halves the FPR, whatever the solution. */
double bl_compute_ribbon_fpr(const bl_ribbon_geometry *geometry) {
    const bl_ribbon_layer layer = bl_get_first_layer(geometry);
    const uint64_t shard_slot_count = bl_get_shard_slot_count(layer);
    const uint64_t shard_start_count = bl_get_shard_start_count(layer);
    const uint64_t start_count = layer.shard_count * shard_start_count;
    const uint64_t narrow_slot_count =
        (uint64_t)geometry->layout.narrow_block_count * BL_RIBBON_BLOCK_SLOTS;
    const uint64_t narrow_start_count =
        bl_min_u64(narrow_slot_count / shard_slot_count * shard_start_count +
                       bl_min_u64(narrow_slot_count % shard_slot_count, shard_start_count),
                   start_count);
    return ldexp(1 + (double)narrow_start_count / (double)start_count,
                 -(int)geometry->layout.column_count);
}
