/* The C interface of the kernel of the ribbon variant. docs/layouts.md specifies the format. */
#pragma once

#include <string.h>

#include "kernels/alternatives/ribbon_system.h"

#ifdef __cplusplus
extern "C" {
#endif

bl_select_kernel_fn bl_select_ribbon_kernel;
bl_select_kernel_fn bl_select_bumped_ribbon_kernel;

/* Consecutive shards of equal size, each an independent linear system. */
typedef struct bl_ribbon_layer {
    uint32_t shard_count;
    uint32_t shard_block_count;
} bl_ribbon_layer;

/* The bl_variant_state of a ribbon filter. It depends only on the shape, so no address that a
 * lookup reads can be moved outside the cells by their contents. */
typedef struct bl_ribbon_geometry {
    bl_ribbon_layout layout;
    bl_ribbon_layer bumping_layer; /* comes first; has no shard without bumping */
    bl_ribbon_layer seeded_layer;
    uint64_t trailer_offset; /* in bytes */
} bl_ribbon_geometry;

static inline bl_ribbon_geometry bl_get_ribbon_geometry(const bl_variant_state *state) {
    bl_ribbon_geometry geometry;
    memcpy(&geometry, state, sizeof geometry);
    return geometry;
}

/* Follows the solution, unaligned. After it come the shard seeds, then the bump codes. */
typedef struct bl_ribbon_trailer {
    uint64_t key_count;
    uint64_t partition_seed; /* selects the assignment of keys to shards */
} bl_ribbon_trailer;

static inline bl_ribbon_trailer bl_read_ribbon_trailer(const bl_ribbon_geometry *geometry,
                                                       const uint8_t *cells) {
    bl_ribbon_trailer trailer;
    memcpy(&trailer, cells + geometry->trailer_offset, sizeof trailer);
    return trailer;
}

static inline uint64_t bl_get_shard_seeds_offset(const bl_ribbon_geometry *geometry) {
    return geometry->trailer_offset + sizeof(bl_ribbon_trailer);
}

static inline uint64_t bl_get_bump_codes_offset(const bl_ribbon_geometry *geometry) {
    return bl_get_shard_seeds_offset(geometry) + geometry->seeded_layer.shard_count;
}

static inline uint64_t bl_get_layer_block_count(bl_ribbon_layer layer) {
    return (uint64_t)layer.shard_count * layer.shard_block_count;
}

static inline uint64_t bl_get_shard_slot_count(bl_ribbon_layer layer) {
    return (uint64_t)layer.shard_block_count * BL_RIBBON_BLOCK_SLOTS;
}

/* One fewer than possible, so that the window of the last start ends with its shard. */
static inline uint64_t bl_get_shard_start_count(bl_ribbon_layer layer) {
    return bl_get_shard_slot_count(layer) - BL_RIBBON_WIDTH;
}

/* Each bucket of the bumping layer has a 2-bit code. Bit 8 * code + i of BL_BUMPED_BLOCK_MASKS is
 * set if the keys that start in block i of the bucket are in the seeded layer instead. */
#define BL_BUCKET_BLOCKS 8
#define BL_BUMP_CODES_PER_BYTE 4
#define BL_BUMPED_BLOCK_MASKS UINT32_C(0xff030100)

static inline bool bl_is_block_bumped(uint32_t code, uint64_t block) {
    return (BL_BUMPED_BLOCK_MASKS >>
                (BL_BUCKET_BLOCKS * (uint64_t)code + block % BL_BUCKET_BLOCKS) &
            1) != 0;
}

static inline uint32_t bl_get_bump_code(const uint8_t *codes, uint64_t block) {
    const uint64_t bucket = block / BL_BUCKET_BLOCKS;
    return codes[bucket / BL_BUMP_CODES_PER_BYTE] >> bucket % BL_BUMP_CODES_PER_BYTE * 2 & 3;
}

/* No byte has codes of two shards, so threads write disjoint bytes. */
static inline uint64_t bl_get_shard_code_bytes(bl_ribbon_layer layer) {
    const uint32_t blocks_per_byte = BL_BUCKET_BLOCKS * BL_BUMP_CODES_PER_BYTE;
    return (layer.shard_block_count + blocks_per_byte - 1) / blocks_per_byte;
}

typedef struct bl_ribbon_builder {
    /* Gives each hash a shard, and a digest that identifies it within that shard. */
    void (*assign_shards)(uint64_t partition_seed, uint32_t shard_count, const uint64_t *hashes,
                          uint32_t hash_words, size_t count, uint64_t *shards, uint64_t *digests);
    /* Turns digests into the words of a system. The bumping layer uses seed 0. */
    void (*seed_digests)(uint8_t shard_seed, const uint64_t *digests, size_t count,
                         uint64_t *words);
    bl_band_ribbon_fn *band;
} bl_ribbon_builder;

const bl_ribbon_builder *bl_select_ribbon_builder(const bl_isa *isa);

#ifdef __cplusplus
}
#endif
