/* MurmurHash3 x64 128, with its 32-bit seed, and the variations that Guava and Cassandra use. */
#include "variants/hash/bytes.h"
#include "variants/hash/hasher.h"

constexpr size_t PREFETCH_DISTANCE_KEYS = 256;

constexpr uint64_t FACTOR_1 = UINT64_C(0x87c37b91114253d5);
constexpr uint64_t FACTOR_2 = UINT64_C(0x4cf5ad432745937f);

static uint64_t rotate_left(uint64_t x, unsigned bits) {
    return x << bits | x >> (64 - bits);
}

static uint64_t mix_first_word(uint64_t word) {
    return rotate_left(word * FACTOR_1, 31) * FACTOR_2;
}

static uint64_t mix_second_word(uint64_t word) {
    return rotate_left(word * FACTOR_2, 33) * FACTOR_1;
}

static uint64_t finalize_word(uint64_t x) {
    x = (x ^ x >> 33) * UINT64_C(0xff51afd7ed558ccd);
    x = (x ^ x >> 33) * UINT64_C(0xc4ceb9fe1a85ec53);
    return x ^ x >> 33;
}

static uint64_t load_tail(const uint8_t *bytes, size_t count, bool is_signed) {
    const uint64_t word = bl_load_partial_u64(bytes, count);
    return is_signed ? bl_sign_extend_bytes(word) : word;
}

static inline bl_hash compute_murmur3(uint32_t seed, const void *key, size_t size_bytes,
                                      bool has_signed_tail) {
    const uint8_t *bytes = key;
    uint64_t h1 = seed;
    uint64_t h2 = h1;
    size_t remaining_bytes = size_bytes;
    for (; remaining_bytes >= 16; remaining_bytes -= 16, bytes += 16) {
        h1 = (rotate_left(h1 ^ mix_first_word(bl_load_u64(bytes)), 27) + h2) * 5 + 0x52dce729;
        h2 = (rotate_left(h2 ^ mix_second_word(bl_load_u64(bytes + 8)), 31) + h1) * 5 + 0x38495ab5;
    }
    if (remaining_bytes > 8)
        h2 ^= mix_second_word(load_tail(bytes + 8, remaining_bytes - 8, has_signed_tail));
    h1 ^= mix_first_word(
        load_tail(bytes, remaining_bytes < 8 ? remaining_bytes : 8, has_signed_tail));

    h1 = (h1 ^ size_bytes) + (h2 ^ size_bytes);
    h2 = finalize_word((h2 ^ size_bytes) + h1);
    h1 = finalize_word(h1) + h2;
    return (bl_hash){.low = h1, .high = h1 + h2};
}

static bl_hash hash_murmur3_key(const bl_hash_context *context, const void *key,
                                size_t size_bytes) {
    return compute_murmur3((uint32_t)context->seed, key, size_bytes, false);
}

BL_DEFINE_HASH_LOOP(hash_keys_scalar, hash_murmur3_key, 2, bl_key, keys[i].data, keys[i].size_bytes)

static void hash_murmur3_u64_batch(const bl_hash_context *context, const uint64_t *keys,
                                   size_t count, uint64_t *hashes) {
    context->compat_ops->hash_murmur3((uint32_t)context->seed, keys, sizeof *keys, count, hashes);
}

/* Returns false unless every key has `key_bytes` bytes. */
static inline bool try_hash_keys_vectorized(const bl_hash_context *context, const bl_key *keys,
                                            size_t count, size_t key_bytes, uint64_t *hashes) {
    uint64_t words[BL_HASH_CHUNK_KEYS];
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(keys + i + PREFETCH_DISTANCE_KEYS); /* harmless past the end */
        if (keys[i].size_bytes != key_bytes)
            return false;
        words[i] =
            key_bytes == sizeof(uint32_t) ? bl_load_u32(keys[i].data) : bl_load_u64(keys[i].data);
    }
    if (count > 0)
        context->compat_ops->hash_murmur3((uint32_t)context->seed, words, key_bytes, count, hashes);
    return true;
}

static void hash_murmur3_batch(const bl_hash_context *context, const bl_key *keys, size_t count,
                               uint64_t *hashes) {
    if (!try_hash_keys_vectorized(context, keys, count, sizeof(uint32_t), hashes) &&
        !try_hash_keys_vectorized(context, keys, count, sizeof(uint64_t), hashes))
        hash_keys_scalar(context, keys, count, hashes);
}

/* Guava's strategy 0: the halves of the low word are a and b; the start is a + b, the step b. */
static bl_hash hash_guava32_key(const bl_hash_context *context, const void *key,
                                size_t size_bytes) {
    const uint64_t low_word = hash_murmur3_key(context, key, size_bytes).low;
    const uint64_t step = low_word >> 32;
    return (bl_hash){.low = (low_word + step) << 32 | step};
}

/* Cassandra starts at the second word, and steps by the first. */
static inline bl_hash hash_partition_key(const void *key, size_t size_bytes) {
    const bl_hash hash = compute_murmur3(0, key, size_bytes, true);
    return (bl_hash){.low = hash.high, .high = hash.low};
}

/* Cassandra serializes a number in big-endian order. `size_bytes` is 4 or 8. */
static inline bl_hash hash_big_endian_key(const bl_hash_context *, const void *key,
                                          size_t size_bytes) {
    const uint64_t word = size_bytes == sizeof(uint32_t) ? __builtin_bswap32(bl_load_u32(key))
                                                         : __builtin_bswap64(bl_load_u64(key));
    return hash_partition_key(&word, size_bytes);
}

/* A key with the size of a numeric key type is a number, as is every key of the integer calls. A
 * UUID is already in Cassandra's order. */
static bl_hash hash_signed_tail_key(const bl_hash_context *context, const void *key,
                                    size_t size_bytes) {
    const bool is_number = (size_bytes == sizeof(uint32_t) || size_bytes == sizeof(uint64_t)) &&
                           size_bytes == bl_get_numeric_key_bytes(context->key_type);
    return is_number ? hash_big_endian_key(context, key, size_bytes)
                     : hash_partition_key(key, size_bytes);
}

BL_DEFINE_HASH_LOOPS(guava32, 1)
BL_DEFINE_HASH_LOOP(hash_signed_tail_batch, hash_signed_tail_key, 2, bl_key, keys[i].data,
                    keys[i].size_bytes)
BL_DEFINE_HASH_LOOP(hash_signed_tail_u64_batch, hash_big_endian_key, 2, uint64_t, &keys[i],
                    sizeof keys[i])

const bl_hasher bl_hasher_murmur3 = {BL_HASHER("murmur3", murmur3, 2)};
const bl_hasher bl_hasher_murmur3_64 = {BL_HASHER("murmur3-64", guava32, 1)};
const bl_hasher bl_hasher_murmur3_signed = {BL_HASHER("murmur3-signed", signed_tail, 2),
                                            .encodes_integers = true};
