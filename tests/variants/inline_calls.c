#include "tests/variants/inline_calls.h"

/* With the calls inlined together, wrong alias assumptions would reuse the first lookup's loads. */
#define DEFINE_ADD_MISSING_KEYS(name)                                                              \
    static size_t add_missing_##name##_keys(const bl_view *view, uint64_t key_count) {             \
        size_t miss_count = 0;                                                                     \
        for (uint64_t key = 0; key < key_count; key++) {                                           \
            if (!bl_##name##_may_contain_u64(view, key))                                           \
                bl_##name##_add_u64(view, key);                                                    \
            miss_count += !bl_##name##_may_contain_u64(view, key);                                 \
        }                                                                                          \
        return miss_count;                                                                         \
    }

DEFINE_ADD_MISSING_KEYS(classic)
DEFINE_ADD_MISSING_KEYS(blocked)
DEFINE_ADD_MISSING_KEYS(register)
DEFINE_ADD_MISSING_KEYS(split_block)

#define LAYOUT_CALLS(name)                                                                         \
    {{bl_##name##_add_u64, bl_##name##_add_u64_mulfold},                                           \
     {bl_##name##_may_contain_u64, bl_##name##_may_contain_u64_mulfold},                           \
     bl_##name##_add_hash,                                                                         \
     bl_##name##_may_contain_hash,                                                                 \
     add_missing_##name##_keys}

const inline_calls INLINE_CALLS_NAME = {
    [BL_VIEW_CLASSIC] = LAYOUT_CALLS(classic),
    [BL_VIEW_BLOCKED] = LAYOUT_CALLS(blocked),
    [BL_VIEW_REGISTER] = LAYOUT_CALLS(register),
    [BL_VIEW_SPLIT_BLOCK] = LAYOUT_CALLS(split_block),
};
