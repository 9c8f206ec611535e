/* Public single-key calls. */
#include "variants/core/filter.h"
#include "variants/core/key_type.h"
#include "variants/hash/bytes.h"

static bool uses_fused_mixer(const bl_filter *filter, size_t size_bytes) {
    return filter->has_fused_mixer && size_bytes == sizeof(uint64_t);
}

bl_status bl_add(bl_filter *filter, const void *key, size_t size_bytes) {
    bl_record_key_kind(filter, BL_KEY_KIND_STRINGS);
    if (uses_fused_mixer(filter, size_bytes))
        return filter->integer_ops.add(&filter->storage, bl_load_u64(key));
    return bl_insert_hashed_key(filter, (bl_key){key, size_bytes},
                                bl_hash_key(filter, key, size_bytes));
}

bl_status bl_add_u64(bl_filter *filter, uint64_t key) {
    return filter->add_u64(&filter->storage, key);
}

bl_status bl_add_hash(bl_filter *filter, const uint64_t *hash) {
    bl_record_key_kind(filter, BL_KEY_KIND_STRINGS); /* the key may be text */
    return filter->hash_ops.add(&filter->storage, bl_load_hash(hash, filter->storage.hash_words));
}

bool bl_may_contain(const bl_filter *filter, const void *key, size_t size_bytes) {
    if (uses_fused_mixer(filter, size_bytes))
        return filter->integer_ops.may_contain(&filter->storage, bl_load_u64(key));
    return bl_look_up_hashed_key(filter, (bl_key){key, size_bytes},
                                 bl_hash_key(filter, key, size_bytes));
}

bool bl_may_contain_u64(const bl_filter *filter, uint64_t key) {
    return filter->integer_ops.may_contain(&filter->storage, key);
}

bool bl_may_contain_hash(const bl_filter *filter, const uint64_t *hash) {
    return filter->hash_ops.may_contain(&filter->storage,
                                        bl_load_hash(hash, filter->storage.hash_words));
}

bl_status bl_remove(bl_filter *filter, const void *key, size_t size_bytes) {
    if (filter->hash_ops.remove == nullptr)
        return BL_UNSUPPORTED;
    return filter->hash_ops.remove(&filter->storage, bl_hash_key(filter, key, size_bytes));
}

bl_status bl_remove_u64(bl_filter *filter, uint64_t key) {
    if (filter->integer_ops.remove != nullptr)
        return filter->integer_ops.remove(&filter->storage, key);
    return bl_remove(filter, &(uint64_t){key}, sizeof key);
}

bl_status bl_remove_hash(bl_filter *filter, const uint64_t *hash) {
    if (filter->hash_ops.remove == nullptr)
        return BL_UNSUPPORTED;
    return filter->hash_ops.remove(&filter->storage,
                                   bl_load_hash(hash, filter->storage.hash_words));
}
