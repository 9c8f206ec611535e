/* Builds a filter from keys, which it counts or measures first if the size depends on them. */
#pragma once

#include "datasets/reader/key_reader.h"

typedef struct build_result {
    bl_filter *filter;        /* the caller frees it, even after a failure */
    uint64_t min_key_count;   /* a lower bound on the distinct keys */
    uint64_t exact_key_count; /* the distinct keys, if they were counted; else 0 */
} build_result;

/* May change or reject the size. It is called before the keys are read, and once they are counted.
 */
typedef bool size_adjuster(bl_spec *spec, GError **error);

/* `adjust_size` may be null. */
[[nodiscard]] bool build_filter_from_keys(bl_spec spec, size_adjuster *adjust_size,
                                          key_reader *reader, build_result *result, GError **error);
