#include "variants/core/insert_batch.h"

#include <stdckdint.h>

#include "variants/core/error.h"
#include "variants/core/memory.h"

/* A hash may be that of a text key. */
static void record_hashes(bl_filter *filter, size_t count) {
    if (count > 0)
        bl_record_key_type(filter, BL_KEY_TEXT);
}

bl_status bl_insert_hashes(bl_filter *filter, const uint64_t *hashes, size_t count) {
    record_hashes(filter, count);
    return filter->hash_ops.batch.add(&filter->storage, hashes, count);
}

static bl_status build_static_filter(bl_filter *filter, bl_key_view keys, const uint64_t *hashes,
                                     uint32_t thread_count) {
    BL_RETURN_IF_ERROR(bl_get_ops(filter)->build(filter, keys, hashes, thread_count));
    bl_clear_key_kinds(filter);
    return BL_OK;
}

/* A static build needs the key count in advance, and may read the keys by index. */
static bl_status build_from_valid_rows(bl_filter *filter, bl_key_view rows, uint32_t thread_count) {
    uint64_t scratch_bytes;
    if (ckd_mul(&scratch_bytes, rows.count, filter->storage.hash_words * sizeof(uint64_t)))
        return BL_NO_MEMORY;
    uint64_t *hashes = bl_allocate_zeroed(scratch_bytes);
    if (hashes == nullptr)
        return BL_NO_MEMORY;
    const bl_key_view keys = {.count = bl_hash_keys(filter, rows, hashes)};
    const bl_status status = build_static_filter(filter, keys, hashes, thread_count);
    bl_free_memory(hashes, scratch_bytes);
    return status;
}

bl_status bl_build_from_keys(bl_filter *filter, bl_key_view keys, uint32_t thread_count) {
    if (!bl_is_valid_thread_count(thread_count))
        return BL_INVALID;
    if (bl_get_ops(filter)->build == nullptr) {
        bl_reset(filter, filter->config.shape.seed);
        return bl_insert_parallel(filter, bl_record_keys(filter, keys), thread_count);
    }
    const bool may_have_nulls =
        keys.kind == BL_KEY_KIND_COLUMN && keys.column->validity != nullptr && keys.count > 0;
    BL_RETURN_IF_ERROR(may_have_nulls ? build_from_valid_rows(filter, keys, thread_count)
                                      : build_static_filter(filter, keys, nullptr, thread_count));
    bl_record_keys(filter, keys);
    return BL_OK;
}

bl_status bl_build_from_hashes(bl_filter *filter, const uint64_t *hashes, size_t count,
                               uint32_t thread_count) {
    if (!bl_is_valid_thread_count(thread_count))
        return BL_INVALID;
    if (bl_get_ops(filter)->build != nullptr) {
        BL_RETURN_IF_ERROR(
            build_static_filter(filter, (bl_key_view){.count = count}, hashes, thread_count));
        record_hashes(filter, count);
        return BL_OK;
    }
    /* A kernel that needs the keys would reject the hashes only after the filter is cleared. */
    if (hashes != nullptr && filter->key_ops != nullptr)
        return BL_UNSUPPORTED;
    bl_reset(filter, filter->config.shape.seed);
    return bl_insert_hashes(filter, hashes, count);
}
