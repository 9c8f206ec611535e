/* The internals of a filter, and its life cycle. */
#pragma once

#include "bloomlab_inline.h"
#include "variants/variant.h"

struct bl_filter {
    bl_storage storage;
    /* Unless the kernel computes this filter's hash, only may_contain is set. */
    bl_integer_ops integer_ops;
    bl_hash_ops hash_ops;
    const bl_key_ops *key_ops; /* if not nullptr, overrides hash_ops when the keys are available */
    bool has_fused_mixer;      /* integer_ops is the fastest path for any 8-byte key */
    /* The kinds of call that added keys, for bl_infer_key_type(). Loaded cells count as other keys.
     */
    _Atomic bool has_u64_keys;
    _Atomic bool has_i32_keys;
    _Atomic bool has_other_keys;
    /* For bl_add_u64(). At first it is a function that sets has_u64_keys and replaces itself. */
    bl_status (*add_u64)(bl_storage *storage, uint64_t key);
    bl_hash_context hash_context;
    bl_view_state view_state; /* its paths are 0 for a shape without inline calls */
    const bl_isa *isa;
    bl_config config;
    const bl_filter *parent; /* of a stage; otherwise nullptr */

    bool owns_cells; /* false if they are in the file mapping of this filter or of its parent */
    void *mapping;   /* owned: a whole file, or nullptr */
    size_t mapping_bytes;
};

/* Creates a filter on `borrowed_cells` or, if that is nullptr, on zeroed cells that it owns. On
 * failure *filter is nullptr. */
[[nodiscard]] bl_status bl_create_from_config(const bl_config *config, const bl_isa *isa,
                                              uint8_t *borrowed_cells, bl_filter **filter,
                                              bl_error *error);

/* Returns `status`. Unless that is BL_OK, destroys *filter and sets it to nullptr. */
[[nodiscard]] bl_status bl_destroy_on_failure(bl_status status, bl_filter **filter);

/* Does nothing without BL_HAS_SEED. */
void bl_set_seed(bl_filter *filter, uint64_t seed);

/* Reallocates the cells, and zeroes any new ones. Returns false if out of memory. */
bool bl_resize_cells(bl_filter *filter, uint64_t size_bytes);

/* Checks a filter whose cells come from a file. */
[[nodiscard]] bl_status bl_validate_filter(const bl_filter *filter, bl_error *error);

static inline const bl_variant_ops *bl_get_ops(const bl_filter *filter) {
    return filter->config.variant->ops;
}

/* For an empty filter. */
void bl_clear_key_kinds(bl_filter *filter);

static inline bl_hash bl_hash_key(const bl_filter *filter, const void *key, size_t size_bytes) {
    return filter->config.hasher->hash_key(&filter->hash_context, key, size_bytes);
}

static inline bl_hash bl_hash_integer(const bl_filter *filter, const uint64_t *key) {
    if (!filter->config.hasher->encodes_integers)
        return bl_hash_key(filter, key, sizeof *key);
    uint64_t words[2];
    filter->config.hasher->hash_u64_batch(&filter->hash_context, key, 1, words);
    return bl_load_hash(words, filter->storage.hash_words);
}

static inline bl_status bl_insert_hashed_key(bl_filter *filter, bl_key key, bl_hash hash) {
    return filter->key_ops != nullptr ? filter->key_ops->add(&filter->storage, key, hash)
                                      : filter->hash_ops.add(&filter->storage, hash);
}

static inline bool bl_look_up_hashed_key(const bl_filter *filter, bl_key key, bl_hash hash) {
    return filter->key_ops != nullptr ? filter->key_ops->may_contain(&filter->storage, key, hash)
                                      : filter->hash_ops.may_contain(&filter->storage, hash);
}
