/* XXPH3, the preview version of XXH3 that RocksDB froze. Only its constants come from xxhash.h. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "variants/hash/bytes.h"
#include "variants/hash/hasher.h"

constexpr size_t PREFETCH_DISTANCE_KEYS = 64;

constexpr size_t STRIPE_BYTES = 64;
constexpr size_t STRIPE_WORDS = 8;
constexpr size_t BLOCK_STRIPES = 16;

static uint64_t load_secret(size_t offset) {
    return bl_load_u64(XXH3_kSecret + offset);
}

static uint64_t multiply_and_fold(uint64_t a, uint64_t b) {
    const __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t finalize_hash(uint64_t x) {
    x = (x ^ x >> 37) * XXH_PRIME64_3;
    return x ^ x >> 32;
}

static uint64_t mix_16_bytes(const uint8_t *bytes, size_t offset) {
    return multiply_and_fold(bl_load_u64(bytes) ^ load_secret(offset),
                             bl_load_u64(bytes + 8) ^ load_secret(offset + 8));
}

static uint64_t hash_up_to_16_bytes(const uint8_t *bytes, size_t size_bytes) {
    if (size_bytes > 8) {
        const uint64_t head = bl_load_u64(bytes) ^ load_secret(0);
        const uint64_t tail = bl_load_u64(bytes + size_bytes - 8) ^ load_secret(8);
        return finalize_hash(size_bytes + head + tail + multiply_and_fold(head, tail));
    }
    if (size_bytes >= 4) {
        uint64_t x = (bl_load_u32(bytes) | (uint64_t)bl_load_u32(bytes + size_bytes - 4) << 32) ^
                     load_secret(0);
        x = size_bytes + (x ^ x >> 51) * XXH_PRIME32_1;
        return finalize_hash((x ^ x >> 47) * XXH_PRIME64_2);
    }
    if (size_bytes == 0)
        return multiply_and_fold(load_secret(0), XXH_PRIME64_2);
    const uint64_t packed = bytes[0] | (uint64_t)bytes[size_bytes / 2] << 8 |
                            (uint64_t)bytes[size_bytes - 1] << 16 | size_bytes << 24;
    return finalize_hash((packed ^ (uint32_t)load_secret(0)) * XXH_PRIME64_1);
}

static uint64_t hash_up_to_128_bytes(const uint8_t *bytes, size_t size_bytes) {
    uint64_t sum = size_bytes * XXH_PRIME64_1;
    for (size_t i = 0; i <= (size_bytes - 1) / 32; i++)
        sum += mix_16_bytes(bytes + 16 * i, 32 * i) +
               mix_16_bytes(bytes + size_bytes - 16 * i - 16, 32 * i + 16);
    return finalize_hash(sum);
}

static uint64_t hash_up_to_240_bytes(const uint8_t *bytes, size_t size_bytes) {
    uint64_t sum = size_bytes * XXH_PRIME64_1;
    for (size_t i = 0; i < 8; i++)
        sum += mix_16_bytes(bytes + 16 * i, 16 * i);
    sum = finalize_hash(sum) + mix_16_bytes(bytes + size_bytes - 16, 119);
    for (size_t i = 8; i < size_bytes / 16; i++)
        sum += mix_16_bytes(bytes + 16 * i, 16 * (i - 8) + 3);
    return finalize_hash(sum);
}

static void accumulate_stripe(uint64_t accumulators[STRIPE_WORDS], const uint8_t *bytes,
                              size_t offset) {
    for (size_t i = 0; i < STRIPE_WORDS; i++) {
        const uint64_t word = bl_load_u64(bytes + 8 * i);
        const uint64_t keyed = word ^ load_secret(offset + 8 * i);
        accumulators[i] += word + (keyed & UINT32_MAX) * (keyed >> 32);
    }
}

[[gnu::noinline]] static uint64_t hash_long_key(const uint8_t *bytes, size_t size_bytes) {
    uint64_t accumulators[STRIPE_WORDS] = {XXH_PRIME32_3, XXH_PRIME64_1, XXH_PRIME64_2,
                                           XXH_PRIME64_3, XXH_PRIME64_4, XXH_PRIME32_2,
                                           XXH_PRIME64_5, XXH_PRIME32_1};
    for (size_t stripe = 0; stripe < size_bytes / STRIPE_BYTES; stripe++) {
        accumulate_stripe(accumulators, bytes + stripe * STRIPE_BYTES,
                          8 * (stripe % BLOCK_STRIPES));
        for (size_t i = 0; stripe % BLOCK_STRIPES == BLOCK_STRIPES - 1 && i < STRIPE_WORDS; i++)
            accumulators[i] = (accumulators[i] ^ accumulators[i] >> 47 ^ load_secret(128 + 8 * i)) *
                              XXH_PRIME32_1;
    }
    if (size_bytes % STRIPE_BYTES != 0)
        accumulate_stripe(accumulators, bytes + size_bytes - STRIPE_BYTES, 121);
    uint64_t sum = size_bytes * XXH_PRIME64_1;
    for (size_t i = 0; i < STRIPE_WORDS; i += 2)
        sum += multiply_and_fold(accumulators[i] ^ load_secret(11 + 8 * i),
                                 accumulators[i + 1] ^ load_secret(19 + 8 * i));
    return finalize_hash(sum);
}

static bl_hash hash_xxph3_key(const bl_hash_context *, const void *key, size_t size_bytes) {
    if (size_bytes <= 16)
        return (bl_hash){.low = hash_up_to_16_bytes(key, size_bytes)};
    if (size_bytes <= 128)
        return (bl_hash){.low = hash_up_to_128_bytes(key, size_bytes)};
    return (bl_hash){.low = size_bytes <= 240 ? hash_up_to_240_bytes(key, size_bytes)
                                              : hash_long_key(key, size_bytes)};
}

BL_DEFINE_HASH_LOOP(hash_xxph3_u64_batch, hash_xxph3_key, 1, uint64_t, &keys[i], sizeof keys[i])

/* Prefetches beyond the batch, where the keys of the next one usually are. */
[[gnu::flatten]] static void hash_xxph3_batch(const bl_hash_context *, const bl_key *keys,
                                              size_t count, uint64_t *hashes) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(keys + i + PREFETCH_DISTANCE_KEYS);
        const bl_key key = keys[i];
        hashes[i] = __builtin_expect(key.size_bytes - 9 < 8, true)
                        ? hash_up_to_16_bytes(key.data, key.size_bytes)
                        : hash_xxph3_key(nullptr, key.data, key.size_bytes).low;
    }
}

[[gnu::always_inline]] static inline void
hash_consecutive_keys(const uint8_t *data, size_t width_bytes, size_t count, uint64_t *hashes) {
    for (size_t i = 0; i < count; i++, data += width_bytes) {
        __builtin_prefetch(data + PREFETCH_DISTANCE_KEYS * width_bytes);
        hashes[i] = hash_xxph3_key(nullptr, data, width_bytes).low;
    }
}

[[gnu::flatten]] static void hash_xxph3_fixed_width(const bl_hash_context *, const uint8_t *data,
                                                    size_t width_bytes, size_t count,
                                                    uint64_t *hashes) {
    if (width_bytes == 16) /* a constant width removes every branch */
        hash_consecutive_keys(data, 16, count, hashes);
    else
        hash_consecutive_keys(data, width_bytes, count, hashes);
}

const bl_hasher bl_hasher_xxph3 = {BL_HASHER("xxph3", xxph3, 1),
                                   .hash_fixed_width = hash_xxph3_fixed_width};
