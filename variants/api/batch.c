/* Public batch calls. */
#include "variants/core/error.h"
#include "variants/core/insert_batch.h"
#include "variants/core/insert_concurrent.h"

void bl_hash_many(const bl_filter *filter, const bl_key *keys, size_t count, uint64_t *hashes) {
    bl_hash_keys(filter, bl_view_strings(keys, count), hashes);
}

void bl_hash_u64_many(const bl_filter *filter, const uint64_t *keys, size_t count,
                      uint64_t *hashes) {
    bl_hash_keys(filter, bl_view_integers(keys, count), hashes);
}

bl_status bl_add_many(bl_filter *filter, const bl_key *keys, size_t count) {
    const bl_key_view view = bl_view_strings(keys, count);
    return bl_insert_keys(filter, &view);
}

bl_status bl_add_u64_many(bl_filter *filter, const uint64_t *keys, size_t count) {
    const bl_key_view view = bl_view_integers(keys, count);
    return bl_insert_keys(filter, &view);
}

bl_status bl_add_hash_many(bl_filter *filter, const uint64_t *hashes, size_t count) {
    return bl_insert_hashes(filter, hashes, count);
}

bl_status bl_add_many_parallel(bl_filter *filter, const bl_key *keys, size_t count,
                               uint32_t threads) {
    return bl_insert_parallel(filter, bl_record_keys(filter, bl_view_strings(keys, count)),
                              threads);
}

bl_status bl_add_u64_many_parallel(bl_filter *filter, const uint64_t *keys, size_t count,
                                   uint32_t threads) {
    return bl_insert_parallel(filter, bl_record_keys(filter, bl_view_integers(keys, count)),
                              threads);
}

bl_status bl_add_many_concurrent(bl_filter *filter, const bl_key *keys, size_t count) {
    return bl_insert_concurrent(filter, bl_record_keys(filter, bl_view_strings(keys, count)));
}

bl_status bl_add_u64_many_concurrent(bl_filter *filter, const uint64_t *keys, size_t count) {
    return bl_insert_concurrent(filter, bl_record_keys(filter, bl_view_integers(keys, count)));
}

bl_status bl_add_new_hash_many(bl_filter *filter, const uint64_t *hashes, size_t count,
                               uint8_t *new_bits, size_t *added) {
    *added = 0;
    if (bl_get_ops(filter)->add_new == nullptr)
        return BL_UNSUPPORTED;
    bl_record_keys(filter, bl_view_strings(nullptr, count)); /* a hash may be that of a text key */
    return bl_get_ops(filter)->add_new(&filter->storage, hashes, count, new_bits, added);
}

bl_status bl_add_new_many(bl_filter *filter, const bl_key *keys, size_t count, uint8_t *new_bits,
                          size_t *added) {
    *added = 0;
    if (bl_get_ops(filter)->add_new == nullptr)
        return BL_UNSUPPORTED;
    bl_key_view remaining = bl_record_keys(filter, bl_view_strings(keys, count));
    for (size_t first = 0; first < count; first += BL_HASH_CHUNK_KEYS) {
        uint64_t hashes[BL_HASH_CHUNK_WORDS];
        const size_t chunk_count = bl_hash_next_chunk(filter, &remaining, hashes).count;
        BL_RETURN_IF_ERROR(bl_get_ops(filter)->add_new(
            &filter->storage, hashes, chunk_count,
            new_bits != nullptr ? new_bits + first / 8 : nullptr, added));
    }
    return BL_OK;
}

bl_status bl_build_parallel(bl_filter *filter, const bl_key *keys, size_t count, uint32_t threads) {
    return bl_build_from_keys(filter, bl_view_strings(keys, count), threads);
}

bl_status bl_build_u64_parallel(bl_filter *filter, const uint64_t *keys, size_t count,
                                uint32_t threads) {
    return bl_build_from_keys(filter, bl_view_integers(keys, count), threads);
}

bl_status bl_build_hash_parallel(bl_filter *filter, const uint64_t *hashes, size_t count,
                                 uint32_t threads) {
    return bl_build_from_hashes(filter, hashes, count, threads);
}

bl_status bl_build(bl_filter *filter, const bl_key *keys, size_t count) {
    return bl_build_parallel(filter, keys, count, 1);
}

bl_status bl_build_u64(bl_filter *filter, const uint64_t *keys, size_t count) {
    return bl_build_u64_parallel(filter, keys, count, 1);
}

bl_status bl_build_hash(bl_filter *filter, const uint64_t *hashes, size_t count) {
    return bl_build_hash_parallel(filter, hashes, count, 1);
}

size_t bl_may_contain_many(const bl_filter *filter, const bl_key *keys, size_t count,
                           uint8_t *hit_bits) {
    const bl_key_view view = bl_view_strings(keys, count);
    return bl_hash_and_look_up(filter, &view, hit_bits);
}

size_t bl_may_contain_u64_many(const bl_filter *filter, const uint64_t *keys, size_t count,
                               uint8_t *hit_bits) {
    const bl_key_view view = bl_view_integers(keys, count);
    return bl_look_up_keys(filter, &view, hit_bits);
}

size_t bl_may_contain_hash_many(const bl_filter *filter, const uint64_t *hashes, size_t count,
                                uint8_t *hit_bits) {
    return filter->hash_ops.batch.may_contain(&filter->storage, hashes, count, hit_bits);
}

/* Passes `words` to the kernel operation `remove_words`; if that is nullptr, hashes `keys`. */
static bl_status remove_keys(bl_filter *filter, bl_remove_batch_fn *remove_words,
                             const uint64_t *words, bl_key_view keys, size_t *removed) {
    const bool can_remove = filter->hash_ops.remove != nullptr;
    size_t removed_count = 0;
    if (can_remove)
        removed_count = remove_words != nullptr ? remove_words(&filter->storage, words, keys.count)
                                                : bl_hash_and_remove(filter, keys);
    if (removed != nullptr)
        *removed = removed_count;
    if (!can_remove)
        return BL_UNSUPPORTED;
    return removed_count == keys.count ? BL_OK : BL_ABSENT;
}

bl_status bl_remove_many(bl_filter *filter, const bl_key *keys, size_t count, size_t *removed) {
    return remove_keys(filter, nullptr, nullptr, bl_view_strings(keys, count), removed);
}

bl_status bl_remove_u64_many(bl_filter *filter, const uint64_t *keys, size_t count,
                             size_t *removed) {
    return remove_keys(filter, filter->integer_ops.batch.remove, keys,
                       bl_view_integers(keys, count), removed);
}

bl_status bl_remove_hash_many(bl_filter *filter, const uint64_t *hashes, size_t count,
                              size_t *removed) {
    return remove_keys(filter, filter->hash_ops.batch.remove, hashes, (bl_key_view){.count = count},
                       removed);
}
