#include "tests/variants/reference_compat.h"

#include <stdlib.h>
#include <string.h>

#include "tests/variants/fixtures.h"

static uint64_t compute_blocked_probe(const bl_shape *shape, uint64_t hash, uint32_t probe) {
    static const uint32_t salts[] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                     0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
    if (is_variant(shape, "parquet"))
        return ((hash >> 32) * (shape->m / 256) >> 32) * 256 + UINT64_C(32) * probe +
               ((uint32_t)hash * salts[probe] >> 27);
    assert_true(is_variant(shape, "rocksdb"));
    uint32_t x = hash >> 32;
    for (uint32_t i = 0; i < probe; i++)
        x *= 0x9e3779b9;
    return ((hash & UINT32_MAX) * (shape->m / 512) >> 32) * 512 + (x >> 23);
}

uint64_t compute_compat_probe(const bl_shape *shape, const uint64_t *hash, uint32_t probe) {
    const int64_t m = (int64_t)shape->m;
    if (shape->block_bits != 0)
        return compute_blocked_probe(shape, hash[0], probe);
    if (shape->hash_words == 1) {
        const int32_t sum = (int32_t)((uint32_t)(hash[0] >> 32) + probe * (uint32_t)hash[0]);
        if (is_variant(shape, "guava"))
            return (sum < 0 ? ~sum : sum) % m;
        return is_variant(shape, "leveldb") ? (uint32_t)sum % m : llabs(sum % m);
    }
    if (strcmp(shape->hash, "weak-double") == 0)
        return (hash[0] % m + probe * (hash[1] % m)) % m;
    uint64_t sum = hash[0];
    for (uint32_t i = 0; i < probe; i++)
        sum += is_variant(shape, "redisson") && i % 2 == 1 ? hash[0] : hash[1];
    return is_variant(shape, "cassandra") ? llabs((int64_t)sum % m)
                                          : (int64_t)(sum & INT64_MAX) % m;
}

static bool lookup_in_ribbon_block(const uint8_t *block, const uint8_t *trailer, uint64_t hash) {
    const uint64_t group_count = trailer[2] | trailer[3] << 8 | trailer[4] << 16;
    const uint64_t word_count = (trailer - block) / 16;
    const uint64_t column_count = (word_count + group_count - 1) / group_count;
    const uint64_t narrow_count = column_count * group_count - word_count;
    const uint64_t seed = trailer[1] * UINT64_C(0xc78219a23eeadd03);
    const uint64_t word = (hash ^ (uint32_t)(seed ^ (seed & UINT64_C(0xf0f0f0f0f0f0f0f0)) >> 4)) *
                          UINT64_C(0x6193d459236a3a0d);
    const uint64_t start = (__uint128_t)word * (128 * group_count - 127) >> 64;
    const uint64_t high = word * UINT64_C(0xc28f82822b650bed);
    const uint64_t coefficients[] = {(high ^ UINT64_C(0xc367844a6e52731d)) | 1, high};
    for (uint64_t column = 0; column < column_count - (start / 128 < narrow_count); column++) {
        uint64_t parity = __builtin_bswap64(high) >> column;
        for (uint64_t i = 0; i < 128; i++) {
            const uint64_t group = (start + i) / 128;
            const uint64_t first_word =
                group * column_count - (group < narrow_count ? group : narrow_count);
            parity ^= coefficients[i / 64] >> i % 64 &
                      is_bit_set(block + 16 * (first_word + column), (start + i) % 128);
        }
        if (parity & 1)
            return false;
    }
    return true;
}

bool lookup_in_rocksdb_block(const uint8_t *block, size_t size_bytes, uint64_t hash) {
    if (size_bytes <= 5)
        return false;
    const uint8_t *trailer = block + size_bytes - 5;
    if (trailer[0] == 0xfe)
        return lookup_in_ribbon_block(block, trailer, hash);
    const bl_shape shape = {.variant = "rocksdb", .m = 8 * (size_bytes - 5)};
    bool is_hit = true;
    for (uint32_t probe = 0; probe < trailer[2]; probe++)
        is_hit &= is_bit_set(block, compute_blocked_probe(&shape, hash, probe));
    return is_hit;
}
