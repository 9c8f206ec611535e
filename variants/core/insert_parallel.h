/* Bulk inserts: selects a strategy, and distributes the keys among threads. The cells do not depend
 * on the insertion order, so every strategy produces the same ones. */
#pragma once

#include "variants/core/filter.h"

/* A smaller batch gains nothing from threads or partitioning. */
#define BL_MIN_PARALLEL_KEYS 16384

static inline bool bl_is_valid_thread_count(uint32_t thread_count) {
    return thread_count >= 1 && thread_count <= BL_MAX_THREADS;
}

[[nodiscard]] bl_status bl_insert_parallel(bl_filter *filter, bl_key_view keys,
                                           uint32_t thread_count);
