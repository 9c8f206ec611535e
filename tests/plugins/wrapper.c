/* A built-in variant, with every optional member that it can have. -DVARIANT names it. */
#include "library_calls.h"

static bl_status create_filter(const bl_spec *spec, void **filter) {
    return create_variant(VARIANT, *spec, filter);
}

static uint32_t get_probe_count(const void *filter) {
    return bl_shape_of(filter)->k;
}

static bl_status add_column(void *filter, const bl_column *keys) {
    return bl_add_column(filter, keys);
}

static size_t may_contain_column(const void *filter, const bl_column *keys, uint8_t *hit_bits) {
    return bl_may_contain_column(filter, keys, hit_bits);
}

#ifdef CAN_REMOVE
static bl_status remove_key(void *filter, const void *key, size_t size_bytes) {
    return bl_remove(filter, key, size_bytes);
}
#define UPDATE_CALLS .remove = remove_key
#else
static bl_status add_column_concurrently(void *filter, const bl_column *keys) {
    return bl_add_column_concurrent(filter, keys);
}
#define UPDATE_CALLS .add_column_concurrently = add_column_concurrently
#endif

static const void *get_cells(const void *filter) {
    return bl_cells_of(filter);
}

static uint64_t hash_key(const void *filter, const void *key, size_t size_bytes) {
    uint64_t hash[2];
    bl_hash_many(filter, &(bl_key){key, size_bytes}, 1, hash);
    return hash[0];
}

static bool may_contain_hash(const void *filter, uint64_t hash) {
    return bl_may_contain_hash(filter, &hash);
}

BL_DEFINE_PLUGIN(.name = "wrapped-" VARIANT, .create = create_filter, .destroy = destroy_filter,
                 .get_size_bytes = get_size_bytes, .add = add_key, .may_contain = may_contain_key,
                 .version = "1.2", .flags = BL_PLUGIN_THREAD_SAFE, .get_model_fpr = get_model_fpr,
                 .get_probe_count = get_probe_count, .add_column = add_column,
                 .may_contain_column = may_contain_column, UPDATE_CALLS, .reset = reset_filter,
                 .get_cells = get_cells, .hash_key = hash_key, .may_contain_hash = may_contain_hash)
