/* The calls of a plugin whose filter is one of the library's. */
#pragma once

#include "bloomlab_plugin.h"

static inline bl_status create_variant(const char *variant, bl_spec spec, void **filter) {
    spec.variant = variant;
    return bl_create(&spec, (bl_filter **)filter, nullptr);
}

static inline void destroy_filter(void *filter) {
    bl_free(filter);
}

static inline uint64_t get_size_bytes(const void *filter) {
    return bl_shape_of(filter)->bytes;
}

static inline bl_status add_key(void *filter, const void *key, size_t size_bytes) {
    return bl_add(filter, key, size_bytes);
}

static inline bool may_contain_key(const void *filter, const void *key, size_t size_bytes) {
    return bl_may_contain(filter, key, size_bytes);
}

static inline void reset_filter(void *filter, uint64_t seed) {
    bl_reset(filter, seed);
}

static inline double get_model_fpr(const void *filter, uint64_t key_count) {
    const bl_shape *shape = bl_shape_of(filter);
    const bl_spec spec = {shape->variant, key_count, shape->m, .k = shape->k};
    bl_shape loaded;
    return bl_size(&spec, &loaded, nullptr) == BL_OK ? loaded.fpr_model : 1;
}
