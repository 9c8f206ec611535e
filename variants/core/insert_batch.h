/* Batch inserts and builds, from any kind of key or from hashes. They record the key type. */
#pragma once

#include "variants/core/insert_parallel.h"
#include "variants/core/key_batch.h"
#include "variants/core/key_type.h"

static inline void bl_record_inserted_keys(bl_filter *filter, const bl_key_view *keys) {
    if (keys->count > 0 && keys->kind == BL_KEY_KIND_COLUMN)
        bl_record_key_type(filter, bl_infer_column_key_type(keys->column));
    else if (keys->count > 0)
        bl_record_key_kind(filter, keys->kind);
}

/* Returns `keys`, which are about to be inserted. */
static inline bl_key_view bl_record_keys(bl_filter *filter, bl_key_view keys) {
    bl_record_inserted_keys(filter, &keys);
    return keys;
}

static inline bl_status bl_insert_keys(bl_filter *filter, const bl_key_view *keys) {
    bl_record_inserted_keys(filter, keys);
    return keys->count < BL_MIN_PARALLEL_KEYS ? bl_insert_serial(filter, keys)
                                              : bl_insert_parallel(filter, *keys, 1);
}

[[nodiscard]] bl_status bl_insert_hashes(bl_filter *filter, const uint64_t *hashes, size_t count);

/* These two replace the contents of the filter. */
[[nodiscard]] bl_status bl_build_from_keys(bl_filter *filter, bl_key_view keys,
                                           uint32_t thread_count);
[[nodiscard]] bl_status bl_build_from_hashes(bl_filter *filter, const uint64_t *hashes,
                                             size_t count, uint32_t thread_count);
