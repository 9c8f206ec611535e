/* The inline calls as function pointers. inline_calls.c is compiled once for each instruction set.
 */
#pragma once

#include "bloomlab_inline.h"

typedef struct layout_calls {
    /* The calls of the default hash, and those of mulfold. */
    void (*add_u64[2])(const bl_view *view, uint64_t key);
    bool (*may_contain_u64[2])(const bl_view *view, uint64_t key);
    void (*add_hash)(const bl_view *view, const uint64_t *hash);
    bool (*may_contain_hash)(const bl_view *view, const uint64_t *hash);
    /* Adds each key below `key_count` that misses. Returns how many then still miss. */
    size_t (*add_missing_keys)(const bl_view *view, uint64_t key_count);
} layout_calls;

/* Indexed by bl_view_layout. */
typedef layout_calls inline_calls[BL_VIEW_SPLIT_BLOCK + 1];

extern const inline_calls inline_calls_baseline;
extern const inline_calls inline_calls_scalar;
extern const inline_calls inline_calls_sse4;
extern const inline_calls inline_calls_avx2;
extern const inline_calls inline_calls_avx512;
