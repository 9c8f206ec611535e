/* Batch operations on a bl_key_view. Unless the kernel hashes the keys itself, they are hashed here
 * in chunks. This is the only part of the core that depends on the key kind. */
#pragma once

#include "variants/core/column.h"

/* The capacity for the hashes of one chunk, at two words each. */
#define BL_HASH_CHUNK_WORDS (2 * BL_HASH_CHUNK_KEYS)

/* Removes up to `max_count` keys from the front of `keys`, and returns them. */
static inline bl_key_view bl_pop_keys(bl_key_view *keys, size_t max_count) {
    const bl_key_view front = bl_slice_keys(*keys, 0, bl_min_u64(keys->count, max_count));
    *keys = bl_slice_keys(*keys, front.count, keys->count - front.count);
    return front;
}

/* Hashes up to BL_HASH_CHUNK_KEYS keys, and returns the number of hashes: a null gets none. */
static inline size_t bl_hash_key_range(const bl_filter *filter, const bl_key_view *keys,
                                       size_t first, size_t count, uint64_t *hashes) {
    const bl_hasher *hasher = filter->config.hasher;
    if (keys->kind == BL_KEY_KIND_COLUMN)
        return bl_hash_rows(filter, &(bl_row_range){keys->column, keys->first_row + first, count},
                            hashes);
    if (keys->kind == BL_KEY_KIND_STRINGS)
        hasher->hash_batch(&filter->hash_context, keys->strings + first, count, hashes);
    else
        hasher->hash_u64_batch(&filter->hash_context, keys->integers + first, count, hashes);
    return count;
}

/* Pops up to BL_HASH_CHUNK_KEYS keys, writes their hashes, and returns those keys. For a column
 * with nulls, only the returned count is meaningful, which is that of the hashes. */
static inline bl_key_view bl_hash_next_chunk(const bl_filter *filter, bl_key_view *keys,
                                             uint64_t *hashes) {
    bl_key_view chunk = bl_pop_keys(keys, BL_HASH_CHUNK_KEYS);
    chunk.count = bl_hash_key_range(filter, &chunk, 0, chunk.count, hashes);
    return chunk;
}

/* Prefetches up to `max_count` integer keys. A hasher prefetches string keys itself. */
static inline void bl_prefetch_keys(bl_key_view keys, size_t max_count) {
    const size_t count = keys.kind == BL_KEY_KIND_INTEGERS ? bl_min_u64(keys.count, max_count) : 0;
    for (size_t i = 0; i < count; i += BL_CACHE_LINE_BYTES / sizeof *keys.integers)
        __builtin_prefetch(keys.integers + i);
}

/* Returns the number of hashes, which excludes nulls. */
size_t bl_hash_keys(const bl_filter *filter, bl_key_view keys, uint64_t *hashes);

/* The calls on the path of a small batch take a view by address. A copy loads the members that were
 * just stored as vectors, and that stall costs as much as several lookups. */

/* Hashes the keys and passes the hashes to `add`, or to filter->key_ops if that overrides it. */
[[nodiscard]] bl_status bl_hash_and_insert(bl_filter *filter, const bl_key_view *keys,
                                           bl_add_batch_fn *add);

/* Returns the hit count. `hit_bits` may be nullptr. A column must have no validity bitmap. */
size_t bl_hash_and_look_up(const bl_filter *filter, const bl_key_view *keys, uint8_t *hit_bits);

/* Stops at the first absent key, and returns the number of keys removed. */
size_t bl_hash_and_remove(bl_filter *filter, bl_key_view keys);

static inline size_t bl_look_up_keys(const bl_filter *filter, const bl_key_view *keys,
                                     uint8_t *hit_bits) {
    if (keys->kind == BL_KEY_KIND_INTEGERS && filter->integer_ops.batch.may_contain != nullptr)
        return filter->integer_ops.batch.may_contain(&filter->storage, keys->integers, keys->count,
                                                     hit_bits);
    return bl_hash_and_look_up(filter, keys, hit_bits);
}

/* Inserts the keys in order, on the calling thread. */
static inline bl_status bl_insert_serial(bl_filter *filter, const bl_key_view *keys) {
    if (keys->kind == BL_KEY_KIND_INTEGERS && filter->integer_ops.batch.add != nullptr)
        return filter->integer_ops.batch.add(&filter->storage, keys->integers, keys->count);
    return bl_hash_and_insert(filter, keys, filter->hash_ops.batch.add);
}
