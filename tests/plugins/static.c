/* An exact static set in a sorted array of hashes, whose size is unknown until it is built. */
#include <stdlib.h>

#include "bloomlab_plugin.h"

typedef struct hash_array {
    size_t count;
    uint64_t *hashes;
} hash_array;

static uint64_t hash_key(bl_key key) {
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (size_t i = 0; i < key.size_bytes; i++)
        hash = (hash ^ ((const uint8_t *)key.data)[i]) * 0x100000001b3;
    return hash;
}

static int compare_hashes(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static bl_status create_filter(const bl_spec *, void **filter) {
    *filter = calloc(1, sizeof(hash_array));
    return *filter ? BL_OK : BL_NO_MEMORY;
}

static void destroy_filter(void *filter) {
    free(((hash_array *)filter)->hashes);
    free(filter);
}

static uint64_t get_size_bytes(const void *filter) {
    return ((const hash_array *)filter)->count * sizeof(uint64_t);
}

static bl_status build_column(void *filter, const bl_column *keys) {
    hash_array *array = filter;
    if (array->hashes)
        abort(); /* a build must get an empty filter */
    *array = (hash_array){keys->count, malloc(keys->count * sizeof(uint64_t))};
    if (!array->hashes)
        return BL_NO_MEMORY;
    for (size_t i = 0; i < keys->count; i++)
        array->hashes[i] = hash_key(bl_get_column_key(keys, i));
    qsort(array->hashes, array->count, sizeof(uint64_t), compare_hashes);
    return BL_OK;
}

static bool may_contain_key(const void *filter, const void *key, size_t size_bytes) {
    const hash_array *array = filter;
    const uint64_t hash = hash_key((bl_key){key, size_bytes});
    return bsearch(&hash, array->hashes, array->count, sizeof hash, compare_hashes) != nullptr;
}

BL_DEFINE_PLUGIN(.name = "sorted", .create = create_filter, .destroy = destroy_filter,
                 .get_size_bytes = get_size_bytes, .may_contain = may_contain_key,
                 .build_column = build_column)
