/* The state of rocksdb-ribbon, and its kernels. */
#pragma once

#include <string.h>

#include "kernels/alternatives/ribbon_system.h"

#ifdef __cplusplus
extern "C" {
#endif

/* RocksDB stores BL_RIBBON_WIDTH slots together. Such a group is this many blocks of the cells. */
#define BL_ROCKSDB_GROUP_BLOCKS (BL_RIBBON_WIDTH / BL_RIBBON_BLOCK_SLOTS)

/* What the cells hold. */
typedef struct bl_rocksdb_contents {
    uint32_t slot_count; /* 0 if the cells are a Bloom filter */
    bl_ribbon_layout layout;
    uint8_t seed;
    bool has_keys; /* without any, nothing matches */
} bl_rocksdb_contents;

/* What a build may choose from. The hash of the first key decides. */
typedef struct bl_rocksdb_plan {
    uint32_t slot_count; /* 0 if it always builds a Bloom filter */
    uint32_t column_count;
    double narrow_start_count; /* before it is rounded to whole groups */
    uint32_t bloom_bytes;      /* 0 if it never builds one */
    uint8_t bloom_k;
    bool prefers_smaller_bloom;
} bl_rocksdb_plan;

typedef struct bl_rocksdb_state {
    bl_rocksdb_contents contents;
    bl_rocksdb_plan plan;
    const bl_hash_ops *bloom_ops;
} bl_rocksdb_state;

static inline bl_rocksdb_state bl_get_rocksdb_state(const bl_variant_state *source) {
    bl_rocksdb_state state;
    static_assert(sizeof state <= sizeof *source, "the state is stored inline");
    memcpy(&state, source, sizeof state);
    return state;
}

/* Reads field by field. GCC would copy a whole struct to the stack, which stalls a lookup. */
static inline bl_rocksdb_contents bl_get_rocksdb_contents(const bl_variant_state *source) {
    const char *bytes = (const char *)source + offsetof(bl_rocksdb_state, contents);
    bl_rocksdb_contents contents;
#define BL_READ_FIELD(name)                                                                        \
    memcpy(&contents.name, bytes + offsetof(bl_rocksdb_contents, name), sizeof contents.name)
    BL_READ_FIELD(slot_count);
    BL_READ_FIELD(layout.column_count);
    BL_READ_FIELD(layout.narrow_block_count);
    BL_READ_FIELD(seed);
    BL_READ_FIELD(has_keys);
#undef BL_READ_FIELD
    return contents;
}

static inline void bl_set_rocksdb_state(bl_variant_state *target, bl_rocksdb_state state) {
    memcpy(target, &state, sizeof state);
}

static inline uint64_t bl_get_rocksdb_start_count(uint32_t slot_count) {
    return slot_count - (BL_RIBBON_WIDTH - 1);
}

/* Returns the value that a seed contributes to each hash. */
static inline uint32_t bl_expand_rocksdb_seed(uint8_t seed) {
    const uint32_t product = seed * UINT32_C(0x3eeadd03);
    return product ^ (product & UINT32_C(0xf0f0f0f0)) >> 4;
}

/* The word of a key is its hash, xor the expanded seed, times this. */
#define BL_ROCKSDB_WORD_FACTOR UINT64_C(0x6193d459236a3a0d)

bl_select_kernel_fn bl_select_rocksdb_ribbon_kernel;
bl_band_ribbon_fn *bl_select_rocksdb_banding_kernel(const bl_isa *isa);

#ifdef __cplusplus
}
#endif
