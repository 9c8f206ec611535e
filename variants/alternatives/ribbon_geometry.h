/* Divides the slots of a ribbon filter into layers, shards and columns. */
#pragma once

#include "kernels/alternatives/ribbon.h"

#define BL_RIBBON_MAX_BLOCKS (UINT64_C(1) << 31)

/* With bumping, the seeded layer has about one block in this many. */
#define BL_RIBBON_SEEDED_LAYER_DIVISOR 28

/* A build tries the partition seeds below this. */
#define BL_RIBBON_PARTITION_SEED_COUNT 64

static inline uint64_t bl_get_ribbon_min_block_count(bool has_bumping) {
    return has_bumping ? 2 * BL_RIBBON_WINDOW_BLOCKS : BL_RIBBON_WINDOW_BLOCKS;
}

/* Part of the stored format. `word_count` is that of the solution, from 1 to 32 * block_count. It
 * may be rounded up, for alignment or so that a second layer has no narrow block. */
bl_ribbon_geometry bl_compute_ribbon_geometry(uint64_t block_count, uint64_t word_count,
                                              bool has_bumping);

/* The offset of the zero bytes that end the cells. */
uint64_t bl_get_ribbon_padding_offset(const bl_ribbon_geometry *geometry);

/* The size of the cells after the solution. */
uint64_t bl_get_ribbon_metadata_bytes(const bl_ribbon_geometry *geometry);

/* The most distinct keys that a build accepts. It increases with `block_count`. */
uint64_t bl_get_ribbon_capacity(uint64_t block_count, bool has_bumping);

static inline bool bl_has_bumping_layer(const bl_ribbon_geometry *geometry) {
    return geometry->bumping_layer.shard_count != 0;
}

/* The layer in which a lookup starts. */
static inline bl_ribbon_layer bl_get_first_layer(const bl_ribbon_geometry *geometry) {
    return bl_has_bumping_layer(geometry) ? geometry->bumping_layer : geometry->seeded_layer;
}

double bl_compute_ribbon_fpr(const bl_ribbon_geometry *geometry);
