/* The hash functions that a filter can use. */
#pragma once

#include "bloomlab_inline.h"
#include "kernels/columns/columns.h"
#include "kernels/hash/xxh3.h"
#include "variants/arithmetic.h"

/* The maximum `count` of a batch call. A multiple of 8. */
#define BL_HASH_CHUNK_KEYS 1024

typedef struct bl_hash_context {
    uint64_t seed;
    bl_mix_batch_fn *mix_batch;
    const bl_compat_hash_ops *compat_ops;
    const bl_xxh3_ops *xxh3_ops;
    const bl_column_ops *column_ops;
    uint64_t first_key;
    bl_key_type key_type;
} bl_hash_context;

typedef struct bl_hasher {
    const char *name;
    bl_hash (*hash_key)(const bl_hash_context *context, const void *key, size_t size_bytes);
    void (*hash_batch)(const bl_hash_context *context, const bl_key *keys, size_t count,
                       uint64_t *hashes);
    void (*hash_u64_batch)(const bl_hash_context *context, const uint64_t *keys, size_t count,
                           uint64_t *hashes);
    /* Optional: hash_batch for consecutive keys of `width_bytes` each, and for those between
     * count + 1 offsets. */
    void (*hash_fixed_width)(const bl_hash_context *context, const uint8_t *data,
                             size_t width_bytes, size_t count, uint64_t *hashes);
    void (*hash_offsets)(const bl_hash_context *context, const uint8_t *data,
                         const uint32_t *offsets, size_t count, uint64_t *hashes);
    bl_view_hash view_hash;
    uint32_t word_count;   /* 1 or 2 */
    uint8_t entropy_bits;  /* log2 of the number of distinct hashes; 0 for 64 * word_count */
    bool mixes_integers;   /* 8-byte keys use the kernels' mixer */
    bool encodes_integers; /* an integer key does not hash like its 8 bytes */

    /* A deliberately flawed scheme, for studies. Only those set the remaining members. */
    bool is_weak;
    bool ignores_seed;
    bool requires_double_hashing; /* with `scheme`, and so the classic layout */
    bl_double_hashing_scheme scheme;
    uint32_t default_k; /* 0 to optimize k */
} bl_hasher;

extern const bl_hasher bl_hasher_default;
extern const bl_hasher bl_hasher_xxh3;
extern const bl_hasher bl_hasher_xxh3_128;
extern const bl_hasher bl_hasher_xxh64;
extern const bl_hasher bl_hasher_murmur3;
extern const bl_hasher bl_hasher_mulfold;

/* The hashes of other systems. Each returns the format that its variant's kernel expects. */
extern const bl_hasher bl_hasher_murmur3_64;
extern const bl_hasher bl_hasher_murmur3_signed;
extern const bl_hasher bl_hasher_murmur2;
extern const bl_hasher bl_hasher_leveldb;
extern const bl_hasher bl_hasher_xxph3;
extern const bl_hasher bl_hasher_highwayhash_string;
extern const bl_hasher bl_hasher_highwayhash_kryo5;

/* Returns nullptr if `name` is nullptr or not the name of a weak hash. */
const bl_hasher *bl_find_weak_hasher(const char *name);

/* Derives the hash seed from a user's seed, by one step of SplitMix64. Hashes XOR their seed into
 * the key, so adjacent raw seeds would permute a range of keys and build the same filter. */
static inline uint64_t bl_scramble_seed(uint64_t seed) {
    uint64_t x = seed + UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static inline bl_key_view bl_view_strings(const bl_key *keys, size_t count) {
    return (bl_key_view){.kind = BL_KEY_KIND_STRINGS, .strings = keys, .count = count};
}

static inline bl_key_view bl_view_integers(const uint64_t *keys, size_t count) {
    return (bl_key_view){.kind = BL_KEY_KIND_INTEGERS, .integers = keys, .count = count};
}

static inline bl_hash bl_load_hash(const uint64_t *words, size_t word_count) {
    return (bl_hash){.low = words[0], .high = word_count == 2 ? words[1] : 0};
}

/* Initializes the required members from hash_ID_key, hash_ID_batch and hash_ID_u64_batch. */
#define BL_HASHER(public_name, id, words)                                                          \
    .name = (public_name), .hash_key = hash_##id##_key, .hash_batch = hash_##id##_batch,           \
    .hash_u64_batch = hash_##id##_u64_batch, .word_count = (words)

/* Defines hash_ID_batch and hash_ID_u64_batch as loops that inline hash_ID_key. */
#define BL_DEFINE_HASH_LOOPS(id, words)                                                            \
    BL_DEFINE_HASH_LOOP(hash_##id##_batch, hash_##id##_key, words, bl_key, keys[i].data,           \
                        keys[i].size_bytes)                                                        \
    BL_DEFINE_HASH_LOOP(hash_##id##_u64_batch, hash_##id##_key, words, uint64_t, &keys[i],         \
                        sizeof keys[i])

#define BL_DEFINE_HASH_LOOP(name, hash_key, words, key_type, data, size_bytes)                     \
    [[gnu::flatten]] static void name(const bl_hash_context *context, const key_type *keys,        \
                                      size_t count, uint64_t *hashes) {                            \
        const bl_hash_context local_context = *context;                                            \
        for (size_t i = 0; i < count; i++) {                                                       \
            const bl_hash hash = hash_key(&local_context, data, size_bytes);                       \
            hashes[i * (words)] = hash.low;                                                        \
            if ((words) == 2)                                                                      \
                hashes[i * 2 + 1] = hash.high;                                                     \
        }                                                                                          \
    }
