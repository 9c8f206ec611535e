#include "tests/variants/api_paths.h"

#include <string.h>

api_path pick_random_path(uint64_t *rng_state, key_batch batch) {
    return (api_path)get_random_below(rng_state, batch.integers != nullptr ? PATH_COUNT : PATH_U64);
}

const uint64_t *hash_batch(const bl_filter *filter, key_batch batch) {
    static uint64_t hashes[2 * MAX_BATCH_KEYS];
    if (batch.integers != nullptr)
        bl_hash_u64_many(filter, batch.integers, batch.count, hashes);
    else
        bl_hash_many(filter, batch.keys, batch.count, hashes);
    return hashes;
}

static bool is_column_path(api_path path) {
    return path == PATH_COLUMN || path == PATH_SELECTION || path == PATH_U64_COLUMN;
}

/* Returns the batch as a column, which is valid until the next call. For PATH_SELECTION, key i is
 * row 2 * i, and the odd rows are null. */
static const bl_column *convert_to_column(key_batch batch, api_path path) {
    alignas(8) static uint8_t bytes[1 + MAX_BATCH_KEYS * (MAX_KEY_BYTES + 1)];
    static int32_t offsets32[MAX_BATCH_KEYS + 1] = {1};
    static int64_t offsets64[2 * MAX_BATCH_KEYS + 1] = {1};
    static uint8_t validity[MAX_BATCH_KEYS / 4 + 2];
    static bl_column column;
    int32_t end = 1;
    for (size_t i = 0; i < batch.count; i++) {
        if (batch.keys[i].size_bytes > 0)
            memcpy(bytes + end, batch.keys[i].data, batch.keys[i].size_bytes);
        end += (int32_t)batch.keys[i].size_bytes;
        offsets64[2 * i + 1] = offsets32[i + 1] = end;
        end += path == PATH_SELECTION && i % 3 == 0;
        offsets64[2 * i + 2] = end;
    }
    memset(validity, 0xaa, sizeof validity);
    if (path == PATH_U64_COLUMN)
        column = (bl_column){BL_COLUMN_FIXED_WIDTH, batch.count, bytes + 1, .width_bytes = 8};
    else if (path == PATH_COLUMN)
        column = (bl_column){BL_COLUMN_OFFSETS32, batch.count, bytes, .offsets = offsets32};
    else
        column = (bl_column){BL_COLUMN_OFFSETS64, 2 * batch.count,      bytes,
                             offsets64,           .validity = validity, .validity_offset = 3};
    return &column;
}

static size_t select_keys(const bl_filter *filter, key_batch batch, uint8_t *hit_bits) {
    static uint32_t rows[2 * MAX_BATCH_KEYS];
    const size_t hit_count =
        bl_select_column(filter, convert_to_column(batch, PATH_SELECTION), rows);
    memset(hit_bits, 0, (batch.count + 7) / 8);
    for (size_t i = 0; i < hit_count; i++) {
        assert_int_equal(rows[i] % 2, 0);
        hit_bits[rows[i] / 16] |= 1 << rows[i] / 2 % 8;
    }
    return hit_count;
}

static bl_status build_from_keys(bl_filter *filter, key_batch batch, api_path path) {
    if (is_column_path(path))
        return bl_build_column(filter, convert_to_column(batch, path));
    if (path == PATH_BYTES || path == PATH_BYTES_BATCH)
        return bl_build(filter, batch.keys, batch.count);
    return path == PATH_HASH || path == PATH_HASH_BATCH
               ? bl_build_hash(filter, hash_batch(filter, batch), batch.count)
               : bl_build_u64(filter, batch.integers, batch.count);
}

bl_status add_keys(bl_filter *filter, key_batch batch, api_path path) {
    if ((bl_shape_of(filter)->capabilities & BL_IS_STATIC) != 0)
        return build_from_keys(filter, batch, path);
    if (is_column_path(path))
        return bl_add_column(filter, convert_to_column(batch, path));
    const uint64_t *hash = hash_batch(filter, batch);
    if (path == PATH_BYTES_BATCH)
        return bl_add_many(filter, batch.keys, batch.count);
    if (path == PATH_HASH_BATCH)
        return bl_add_hash_many(filter, hash, batch.count);
    if (path == PATH_U64_BATCH)
        return bl_add_u64_many(filter, batch.integers, batch.count);
    bl_status status = BL_OK;
    for (size_t i = 0; i < batch.count && status == BL_OK;
         i++, hash += bl_shape_of(filter)->hash_words)
        status = path == PATH_BYTES  ? bl_add(filter, batch.keys[i].data, batch.keys[i].size_bytes)
                 : path == PATH_HASH ? bl_add_hash(filter, hash)
                                     : bl_add_u64(filter, batch.integers[i]);
    return status;
}

size_t lookup_keys(const bl_filter *filter, key_batch batch, api_path path, uint8_t *hit_bits) {
    if (path == PATH_SELECTION)
        return select_keys(filter, batch, hit_bits);
    if (is_column_path(path))
        return bl_may_contain_column(filter, convert_to_column(batch, path), hit_bits);
    const uint64_t *hash = hash_batch(filter, batch);
    if (path == PATH_BYTES_BATCH)
        return bl_may_contain_many(filter, batch.keys, batch.count, hit_bits);
    if (path == PATH_HASH_BATCH)
        return bl_may_contain_hash_many(filter, hash, batch.count, hit_bits);
    if (path == PATH_U64_BATCH)
        return bl_may_contain_u64_many(filter, batch.integers, batch.count, hit_bits);
    size_t hit_count = 0;
    memset(hit_bits, 0, (batch.count + 7) / 8);
    for (size_t i = 0; i < batch.count; i++, hash += bl_shape_of(filter)->hash_words) {
        const bool is_hit = path == PATH_BYTES  ? bl_may_contain(filter, batch.keys[i].data,
                                                                 batch.keys[i].size_bytes)
                            : path == PATH_HASH ? bl_may_contain_hash(filter, hash)
                                                : bl_may_contain_u64(filter, batch.integers[i]);
        hit_bits[i / 8] |= is_hit << i % 8;
        hit_count += is_hit;
    }
    return hit_count;
}

bl_status remove_keys(bl_filter *filter, key_batch batch, api_path path, size_t *removed_count) {
    if (is_column_path(path))
        path = path == PATH_U64_COLUMN ? PATH_U64 : PATH_BYTES;
    const uint64_t *hash = hash_batch(filter, batch);
    if (path == PATH_BYTES_BATCH)
        return bl_remove_many(filter, batch.keys, batch.count, removed_count);
    if (path == PATH_HASH_BATCH)
        return bl_remove_hash_many(filter, hash, batch.count, removed_count);
    if (path == PATH_U64_BATCH)
        return bl_remove_u64_many(filter, batch.integers, batch.count, removed_count);
    bl_status status = BL_OK;
    *removed_count = 0;
    for (size_t i = 0; i < batch.count && status == BL_OK;
         i++, hash += bl_shape_of(filter)->hash_words) {
        status = path == PATH_BYTES
                     ? bl_remove(filter, batch.keys[i].data, batch.keys[i].size_bytes)
                 : path == PATH_HASH ? bl_remove_hash(filter, hash)
                                     : bl_remove_u64(filter, batch.integers[i]);
        *removed_count += status == BL_OK;
    }
    return status;
}

key_batch slice_batch(key_batch batch, size_t first, size_t count) {
    return (key_batch){count, batch.keys + first,
                       batch.integers != nullptr ? batch.integers + first : nullptr};
}

key_batch generate_random_batch(uint64_t *rng_state) {
    static uint64_t words[MAX_BATCH_KEYS + MAX_KEY_BYTES];
    static bl_key keys[MAX_BATCH_KEYS];
    const bool has_integer_keys = get_random_below(rng_state, 2) == 0;
    const size_t count =
        2 +
        get_random_below(rng_state, get_random_below(rng_state, 8) == 0 ? MAX_BATCH_KEYS - 1 : 200);
    const uint64_t size_limit_bytes = get_random_below(rng_state, 2) == 0 ? 20 : MAX_KEY_BYTES;
    for (size_t i = 0; i < count + MAX_KEY_BYTES / 8 + 1; i++)
        words[i] = get_random_u64(rng_state);
    for (size_t i = 0; i < count; i++)
        keys[i] = (bl_key){&words[i],
                           has_integer_keys ? 8 : get_random_below(rng_state, size_limit_bytes)};
    return (key_batch){count, keys, has_integer_keys ? words : nullptr};
}
