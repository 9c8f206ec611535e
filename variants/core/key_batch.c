#include "variants/core/key_batch.h"

size_t bl_hash_keys(const bl_filter *filter, bl_key_view keys, uint64_t *hashes) {
    size_t count = 0;
    while (keys.count > 0)
        count +=
            bl_hash_next_chunk(filter, &keys, hashes + count * filter->storage.hash_words).count;
    return count;
}

/* Returns up to BL_ROW_CHUNK_KEYS keys for bl_key_ops, with rows converted to `strings`. */
static bl_key_view slice_stored_keys(const bl_filter *filter, const bl_key_view *keys, size_t first,
                                     size_t count, bl_key *strings) {
    if (keys->kind != BL_KEY_KIND_COLUMN)
        return bl_slice_keys(*keys, first, count);
    const bl_row_range rows = {keys->column, keys->first_row + first, count};
    return bl_view_strings(strings, bl_convert_rows(filter, &rows, strings));
}

static size_t get_chunk_size(const bl_filter *filter, const bl_key_view *keys, size_t first) {
    const bool converts_rows = filter->key_ops != nullptr && keys->kind == BL_KEY_KIND_COLUMN;
    return bl_min_u64(keys->count - first, converts_rows ? BL_ROW_CHUNK_KEYS : BL_HASH_CHUNK_KEYS);
}

bl_status bl_hash_and_insert(bl_filter *filter, const bl_key_view *keys, bl_add_batch_fn *add) {
    uint64_t hashes[BL_HASH_CHUNK_WORDS];
    bl_key strings[BL_ROW_CHUNK_KEYS];
    bl_status status = BL_OK;
    for (size_t first = 0, count; first < keys->count && status == BL_OK; first += count) {
        count = get_chunk_size(filter, keys, first);
        const size_t hash_count = bl_hash_key_range(filter, keys, first, count, hashes);
        status = filter->key_ops != nullptr
                     ? filter->key_ops->add_batch(
                           &filter->storage, slice_stored_keys(filter, keys, first, count, strings),
                           hashes)
                     : add(&filter->storage, hashes, hash_count);
    }
    return status;
}

size_t bl_hash_and_look_up(const bl_filter *filter, const bl_key_view *keys, uint8_t *hit_bits) {
    const bl_storage *storage = &filter->storage;
    uint64_t hashes[BL_HASH_CHUNK_WORDS];
    bl_key strings[BL_ROW_CHUNK_KEYS];
    size_t hit_count = 0;
    for (size_t first = 0, count; first < keys->count; first += count) {
        count = get_chunk_size(filter, keys, first);
        bl_hash_key_range(filter, keys, first, count, hashes);
        uint8_t *chunk_bits = hit_bits != nullptr ? hit_bits + first / 8 : nullptr;
        hit_count += filter->key_ops != nullptr
                         ? filter->key_ops->may_contain_batch(
                               storage, slice_stored_keys(filter, keys, first, count, strings),
                               hashes, chunk_bits)
                         : filter->hash_ops.batch.may_contain(storage, hashes, count, chunk_bits);
    }
    return hit_count;
}

size_t bl_hash_and_remove(bl_filter *filter, bl_key_view keys) {
    uint64_t hashes[BL_HASH_CHUNK_WORDS];
    size_t removed_count = 0;
    for (size_t hashed_count = 0; keys.count > 0 && removed_count == hashed_count;) {
        const size_t count = bl_hash_next_chunk(filter, &keys, hashes).count;
        hashed_count += count;
        removed_count += filter->hash_ops.batch.remove(&filter->storage, hashes, count);
    }
    return removed_count;
}
