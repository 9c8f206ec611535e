/* Lets `bloomlab sweep` and `bloomlab plan` measure your own filter. The header is C11 and C++20,
 * and a plugin need not link with libbloomlab.
 *
 *   cc -O2 -shared -fPIC mine.c $(pkg-config --cflags bloomlab) -o mine.so
 *   bloomlab sweep --plugin ./mine.so --variant mine,blocked
 *
 * A key is a byte string, and an integer key is its 8 little-endian bytes. No function may throw.
 */
#ifndef BLOOMLAB_PLUGIN_H
#define BLOOMLAB_PLUGIN_H

#include "bloomlab.h"

/* Changes only if existing plugins stop working. A new optional member does not change it. */
#define BL_PLUGIN_ABI_VERSION 1

typedef enum bl_plugin_flag {
    /* Calls may overlap if they are on different filters, or if all take a const filter. Without
     * this flag, no two calls overlap. */
    BL_PLUGIN_THREAD_SAFE = 1 << 0,
} bl_plugin_flag;

/* C++ requires the initializers in this order. New members are appended. */
typedef struct bl_plugin {
    const char *name; /* letters, digits, '-', '_' and '.'; at most 63 bytes */

    /* Makes an empty filter for spec->n keys. Exactly one of spec->m, the size in bits, and
     * spec->fpr is nonzero. spec->k is 0 unless the sweep sets it; spec->seed may be ignored.
     * Any status but BL_OK skips the case. */
    bl_status (*create)(const bl_spec *spec, void **filter);
    void (*destroy)(void *filter);
    uint64_t (*get_size_bytes)(const void *filter); /* it may grow as keys are added */
    /* Any status but BL_OK skips the case. A static filter has build_column instead. */
    bl_status (*add)(void *filter, const void *key, size_t size_bytes);
    bool (*may_contain)(const void *filter, const void *key, size_t size_bytes);

    /* ---- The rest is optional ---- */

    const char *version; /* stored in the results */
    uint64_t flags;      /* bl_plugin_flag values */

    /* The mean FPR of such filters with key_count keys. The verdict tests it. */
    double (*get_model_fpr)(const void *filter, uint64_t key_count);
    uint32_t (*get_probe_count)(const void *filter); /* the k of a Bloom filter */

    /* Called only for keys that were added. */
    bl_status (*remove)(void *filter, const void *key, size_t size_bytes);

    /* Batch calls, for a filter that does better than a loop. A column has no nulls, and is
     * BL_COLUMN_FIXED_WIDTH or has offsets; bl_get_column_key() reads any kind. */
    bl_status (*add_column)(void *filter, const bl_column *keys);
    /* Returns the hit count. Unless hit_bits is NULL, writes its (count + 7) / 8 bytes: one bit a
     * key, least significant first, and zero past the last. */
    size_t (*may_contain_column)(const void *filter, const bl_column *keys, uint8_t *hit_bits);
    size_t (*remove_column)(void *filter, const bl_column *keys); /* returns the number removed */
    /* Like add_column, from several threads on one filter at once. */
    bl_status (*add_column_concurrently)(void *filter, const bl_column *keys);
    /* Gives an empty static filter all its keys, which are distinct. */
    bl_status (*build_column)(void *filter, const bl_column *keys);

    /* Makes the filter as create would with this seed. It is otherwise destroyed and created. */
    void (*reset)(void *filter, uint64_t seed);
    /* The filter's get_size_bytes() bytes, if they are contiguous. They are read into the CPU
     * caches before a timing; otherwise untimed lookups do that. */
    const void *(*get_cells)(const void *filter);

    /* Both or neither. They let a query hash its key once for several filters of one seed. */
    uint64_t (*hash_key)(const void *filter, const void *key, size_t size_bytes);
    bool (*may_contain_hash)(const void *filter, uint64_t hash);
} bl_plugin;

#define BL_PLUGIN_INLINE static inline __attribute__((always_inline))

BL_PLUGIN_INLINE bl_key bl_get_column_key(const bl_column *keys, size_t index) {
    bl_key key;
    size_t start;
    if (keys->kind == BL_COLUMN_FIXED_WIDTH) {
        start = index * keys->width_bytes;
        key.size_bytes = keys->width_bytes;
    } else if (keys->kind == BL_COLUMN_OFFSETS32) {
        start = ((const uint32_t *)keys->offsets)[index];
        key.size_bytes = ((const uint32_t *)keys->offsets)[index + 1] - start;
    } else {
        start = (size_t)((const uint64_t *)keys->offsets)[index];
        key.size_bytes = (size_t)((const uint64_t *)keys->offsets)[index + 1] - start;
    }
    key.data = (const char *)keys->data + start;
    return key;
}

/* Use it once, at file scope, with designated initializers of bl_plugin and no semicolon. It also
 * generates loops and 8-byte forms of add and may_contain, into which the compiler inlines those
 * functions if they are static and in the same file. */
#define BL_DEFINE_PLUGIN(...)                                                                      \
    _Pragma("GCC diagnostic push")                                                                 \
        _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"") static const bl_plugin  \
            bl_this_plugin = {__VA_ARGS__};                                                        \
    _Pragma("GCC diagnostic pop") BL_PLUGIN_FLAT bl_status bl_plugin_add_u64(void *filter,         \
                                                                             uint64_t key) {       \
        return bl_plugin_add_key(&bl_this_plugin, filter, &key, sizeof key);                       \
    }                                                                                              \
    BL_PLUGIN_FLAT bool bl_plugin_may_contain_u64(const void *filter, uint64_t key) {              \
        return bl_this_plugin.may_contain(filter, &key, sizeof key);                               \
    }                                                                                              \
    BL_PLUGIN_FLAT bl_status bl_plugin_add_in_loop(void *filter, const bl_column *keys) {          \
        return bl_plugin_has_words(keys)                                                           \
                   ? bl_plugin_add_each(&bl_this_plugin, filter, *keys, true)                      \
                   : bl_plugin_add_each(&bl_this_plugin, filter, *keys, false);                    \
    }                                                                                              \
    BL_PLUGIN_FLAT size_t bl_plugin_look_up_in_loop(const void *filter, const bl_column *keys,     \
                                                    uint8_t *hit_bits) {                           \
        return bl_plugin_has_words(keys)                                                           \
                   ? bl_plugin_look_up_each(&bl_this_plugin, filter, *keys, true, hit_bits)        \
                   : bl_plugin_look_up_each(&bl_this_plugin, filter, *keys, false, hit_bits);      \
    }                                                                                              \
    BL_PLUGIN_LINKAGE __attribute__((visibility("default")))                                       \
    const bl_plugin_entry bloomlab_plugin;                                                         \
    const bl_plugin_entry bloomlab_plugin = {BL_PLUGIN_ABI_VERSION, sizeof(bl_plugin),             \
                                             &bl_this_plugin,       BL_PLUGIN_IS_OPTIMIZED,        \
                                             bl_plugin_add_u64,     bl_plugin_may_contain_u64,     \
                                             bl_plugin_add_in_loop, bl_plugin_look_up_in_loop};

/* ---- The implementation of BL_DEFINE_PLUGIN ---- */

/* The one symbol that bloomlab looks up. abi_version is first in every version. */
typedef struct bl_plugin_entry {
    uint32_t abi_version;
    uint32_t plugin_bytes;
    const bl_plugin *plugin;
    uint64_t is_optimized;
    bl_status (*add_u64)(void *filter, uint64_t key);
    bool (*may_contain_u64)(const void *filter, uint64_t key);
    bl_status (*add_in_loop)(void *filter, const bl_column *keys);
    size_t (*look_up_in_loop)(const void *filter, const bl_column *keys, uint8_t *hit_bits);
} bl_plugin_entry;

#define BL_PLUGIN_FLAT static __attribute__((flatten))

#ifdef __cplusplus
#define BL_PLUGIN_LINKAGE extern "C"
#else
#define BL_PLUGIN_LINKAGE extern
#endif

#ifdef __OPTIMIZE__
#define BL_PLUGIN_IS_OPTIMIZED 1
#else
#define BL_PLUGIN_IS_OPTIMIZED 0
#endif

BL_PLUGIN_INLINE bool bl_plugin_has_words(const bl_column *keys) {
    return keys->kind == BL_COLUMN_FIXED_WIDTH && keys->width_bytes == sizeof(uint64_t);
}

/* has_words is a constant, which gives the plugin's function a constant size. */
BL_PLUGIN_INLINE bl_key bl_plugin_get_key(const bl_column *keys, bool has_words, size_t index) {
    if (!has_words)
        return bl_get_column_key(keys, index);
    const bl_key word = {(const char *)keys->data + index * sizeof(uint64_t), sizeof(uint64_t)};
    return word;
}

BL_PLUGIN_INLINE bl_status bl_plugin_add_key(const bl_plugin *plugin, void *filter, const void *key,
                                             size_t size_bytes) {
    return plugin->add ? plugin->add(filter, key, size_bytes) : BL_UNSUPPORTED;
}

BL_PLUGIN_INLINE bl_status bl_plugin_add_each(const bl_plugin *plugin, void *filter, bl_column keys,
                                              bool has_words) {
    bl_status status = BL_OK;
    for (size_t i = 0; i < keys.count && status == BL_OK; i++) {
        const bl_key key = bl_plugin_get_key(&keys, has_words, i);
        status = bl_plugin_add_key(plugin, filter, key.data, key.size_bytes);
    }
    return status;
}

BL_PLUGIN_INLINE size_t bl_plugin_count_hits(const bl_plugin *plugin, const void *filter,
                                             const bl_column *keys, bool has_words, size_t index) {
    const bl_key key = bl_plugin_get_key(keys, has_words, index);
    return plugin->may_contain(filter, key.data, key.size_bytes) ? 1 : 0;
}

BL_PLUGIN_INLINE size_t bl_plugin_look_up_each(const bl_plugin *plugin, const void *filter,
                                               bl_column keys, bool has_words, uint8_t *hit_bits) {
    size_t hit_count = 0;
    for (size_t i = 0; !hit_bits && i < keys.count; i++)
        hit_count += bl_plugin_count_hits(plugin, filter, &keys, has_words, i);
    for (size_t first = 0; hit_bits && first < keys.count; first += 8) {
        size_t bits = 0;
        for (size_t i = 0; i < 8 && first + i < keys.count; i++) {
            const size_t hit = bl_plugin_count_hits(plugin, filter, &keys, has_words, first + i);
            bits |= hit << i;
            hit_count += hit;
        }
        hit_bits[first / 8] = (uint8_t)bits;
    }
    return hit_count;
}

#endif
