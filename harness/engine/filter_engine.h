/* The interface through which the harness uses filters, like fio's ioengine_ops. Every call on keys
 * takes a whole batch, so a timed loop has one indirect call and none per key. Operations are
 * required unless marked optional, and mean the same as their counterparts in bloomlab.h. */
#pragma once

#include <glib.h>

#include "harness/engine/filter_calls.h"
#include "harness/engine/filter_traits.h"

typedef struct filter_info {
    const bl_shape *shape;
    const char *isa;
    const uint8_t *cells; /* shape->bytes of memory; if null, the CPU caches are not warmed */
} filter_info;

typedef struct filter_engine {
    const bl_variant_info *(*find_variant)(const char *name); /* null if not this engine's */
    bl_status (*compute_shape)(const bl_spec *spec, bl_shape *shape, bl_error *error);
    filter_traits (*get_traits)(const bl_shape *shape);
    /* Optional: called only for filters with has_model. */
    bl_status (*compute_fpr_deviation)(const bl_spec *spec, double *deviation, bl_error *error);

    bl_status (*create)(const bl_spec *spec, void **handle, bl_error *error);
    void (*destroy)(void *handle);
    void (*reset)(void *handle, uint64_t seed);
    filter_info (*inspect)(const void *handle);
    /* Optional: updates the size and the FPRs in that shape for a filter that holds these keys. */
    void (*update_shape)(void *handle, uint64_t key_count);
    /* Optional: the FPR of the current cells. Without it, records store 0. */
    double (*compute_fill_fpr)(const void *handle);
    /* Optional. Without it, filters are not cached, and each repetition inserts every key. */
    bl_status (*copy)(void *target, const void *source);
    /* Called only for filters with costs.supports_tiling. */
    bl_status (*fill_by_tiling)(void *target, const void *tile);

    /* With INSERT_STATIC, `keys` replace the contents of the filter. */
    bl_status (*insert)(void *handle, key_view keys, uint32_t thread_count);
    size_t (*lookup)(const void *handle, key_view keys, uint8_t *hit_bits); /* the hit count */
    size_t (*remove)(void *handle, key_view keys); /* the count removed; only with can_remove */
    /* Applies `op` to one key at a time, and returns the number of keys inserted, found or removed.
     * CALL_LATENCY calls run_speculation_barrier() after each key. The barrier may not wait for
     * stores, so each insert or removal is then followed by a lookup of its key. */
    size_t (*run_single_key_loop)(void *handle, key_view keys, timed_op op, call_mode call);
    /* Optional: whether run_single_key_loop and run_hash_loop take CALL_INLINE for such a filter.
     * They get it only for inserts and lookups of integer keys. */
    bool (*has_inline_calls)(const bl_spec *spec);
    /* Optional: looks up key i in the `probe_count` filters from handles[i * probe_count], and
     * returns the hit count. The filters share a seed, so each key is hashed once. `call` is not
     * CALL_BATCH; CALL_LATENCY has a barrier after the last probe of each key. */
    size_t (*run_probe_loop)(const void *const *handles, size_t probe_count, key_view keys,
                             call_mode call);

    /* Optional, all or none. Without them, a static build holds all its keys in memory, and the
     * time of hashing is not measured. The last two are the pre-hashed forms of the lookups. */
    void (*hash_keys)(const void *handle, key_view keys, uint64_t *hashes);
    bl_status (*build_from_hashes)(void *handle, const uint64_t *hashes, size_t key_count);
    size_t (*lookup_hashes)(const void *handle, const uint64_t *hashes, size_t key_count,
                            uint8_t *hit_bits);
    size_t (*run_hash_loop)(const void *handle, const uint64_t *hashes, size_t key_count,
                            call_mode call);
} filter_engine;

typedef struct engine_filter {
    const filter_engine *engine;
    void *handle; /* null if there is no filter */
} engine_filter;

static inline filter_info inspect_filter(engine_filter filter) {
    return filter.engine->inspect(filter.handle);
}

static inline void clear_engine_filter(engine_filter *filter) {
    if (filter->handle)
        filter->engine->destroy(g_steal_pointer(&filter->handle));
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(engine_filter, clear_engine_filter)

/* The library's variants. Its handles are bl_filter pointers. */
extern const filter_engine builtin_engine;
