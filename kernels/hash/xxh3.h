/* XXH3 (64 bits) of many keys at once. A call reads only the bytes of its keys. */
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The minimum `count` of hash_fixed_width. */
#define BL_XXH3_MIN_KEYS 8

/* The hash of the keys that have 8 bytes. */
typedef enum bl_word_hash : uint8_t {
    BL_WORD_HASH_XXH3,
    BL_WORD_HASH_MIXER,
    BL_WORD_HASH_MULFOLD,
} bl_word_hash;

typedef struct bl_xxh3_ops {
    void (*hash_keys)(uint64_t seed, bl_word_hash word_hash, const bl_key *keys, size_t count,
                      uint64_t *hashes);
    /* The same for consecutive keys of `width_bytes` each. */
    void (*hash_fixed_width)(uint64_t seed, bl_word_hash word_hash, const uint8_t *data,
                             size_t width_bytes, size_t count, uint64_t *hashes);
    /* The same for the keys between count + 1 offsets, which do not decrease. */
    void (*hash_offsets)(uint64_t seed, bl_word_hash word_hash, const uint8_t *data,
                         const uint32_t *offsets, size_t count, uint64_t *hashes);
} bl_xxh3_ops;

const bl_xxh3_ops *bl_select_xxh3_kernel(const bl_isa *isa);

#ifdef __cplusplus
}
#endif
