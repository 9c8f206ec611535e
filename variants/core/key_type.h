/* Infers a key type from the calls that filled a filter. */
#pragma once

#include <stdatomic.h>

#include "variants/core/filter.h"

/* Whether the filter would be saved as `type`, an integer type, after an insert of such a key. */
bool bl_can_infer_key_type(const bl_filter *filter, bl_key_type type);

/* The key type that a file records. */
bl_key_type bl_infer_key_type(const bl_filter *filter);

/* Thread-safe. It stores only once, so that concurrent inserts share the cache line. */
static inline void bl_record_key_type(bl_filter *filter, bl_key_type type) {
    _Atomic bool *flag = type == BL_KEY_U64   ? &filter->has_u64_keys
                         : type == BL_KEY_I32 ? &filter->has_i32_keys
                                              : &filter->has_other_keys;
    if (!atomic_load_explicit(flag, memory_order_relaxed))
        atomic_store_explicit(flag, true, memory_order_relaxed);
}

static inline void bl_record_key_kind(bl_filter *filter, bl_key_kind kind) {
    bl_record_key_type(filter, kind == BL_KEY_KIND_INTEGERS ? BL_KEY_U64 : BL_KEY_TEXT);
}
