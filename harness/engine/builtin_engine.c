/* The filter engine for the library's own variants, on the public API. */
#include "harness/engine/filter_engine.h"
#include "harness/engine/inline_calls.h"
#include "harness/system/speculation_barrier.h"

/* Inlined with constant arguments, so that each timed loop contains only its own library call. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

static filter_traits get_traits(const bl_shape *shape) {
    filter_traits traits = decode_capabilities(shape->capabilities);
    (void)bl_get_cost_hints(shape, &traits.costs, nullptr); /* the variant is known */
    return traits;
}

static bl_status create_filter(const bl_spec *spec, void **handle, bl_error *error) {
    bl_filter *filter = nullptr;
    const bl_status status = bl_create(spec, &filter, error);
    *handle = filter;
    return status;
}

static void destroy_filter(void *filter) {
    bl_free(filter);
}

static void reset_filter(void *filter, uint64_t seed) {
    bl_reset(filter, seed);
}

static filter_info get_filter_info(const void *filter) {
    return (filter_info){bl_shape_of(filter), bl_isa_of(filter), bl_cells_of(filter)};
}

static double compute_fill_fpr(const void *filter) {
    bl_stats stats;
    bl_stats_of(filter, &stats);
    return stats.fpr_now;
}

static bl_status copy_filter(void *target, const void *source) {
    return bl_copy(target, source, nullptr);
}

static bl_status fill_by_tiling(void *target, const void *tile) {
    return bl_fill_by_tiling(target, tile, nullptr);
}

/* A column is the library's fastest form of strings, but costs more to check than one key saves. */
static bool uses_column_calls(key_view keys) {
    return keys.kind == KEY_KIND_STRINGS && has_key_column(keys) && keys.count > 1;
}

static bl_status insert_column(bl_filter *filter, bl_column column, uint32_t thread_count) {
    if (bl_shape_of(filter)->capabilities & BL_IS_STATIC)
        return bl_build_column_parallel(filter, &column, thread_count);
    return thread_count > 1 ? bl_add_column_parallel(filter, &column, thread_count)
                            : bl_add_column(filter, &column);
}

static bl_status insert_keys(void *filter, key_view keys, uint32_t thread_count) {
    if (uses_column_calls(keys))
        return insert_column(filter, get_key_column(keys), thread_count);
    const bool is_integer = keys.kind == KEY_KIND_INTEGERS;
    if (bl_shape_of(filter)->capabilities & BL_IS_STATIC)
        return is_integer ? bl_build_u64_parallel(filter, keys.integers, keys.count, thread_count)
                          : bl_build_parallel(filter, keys.strings, keys.count, thread_count);
    if (thread_count > 1)
        return is_integer
                   ? bl_add_u64_many_parallel(filter, keys.integers, keys.count, thread_count)
                   : bl_add_many_parallel(filter, keys.strings, keys.count, thread_count);
    return is_integer ? bl_add_u64_many(filter, keys.integers, keys.count)
                      : bl_add_many(filter, keys.strings, keys.count);
}

static size_t lookup_keys(const void *filter, key_view keys, uint8_t *hit_bits) {
    if (uses_column_calls(keys))
        return bl_may_contain_column(filter, (bl_column[]){get_key_column(keys)}, hit_bits);
    return keys.kind == KEY_KIND_INTEGERS
               ? bl_may_contain_u64_many(filter, keys.integers, keys.count, hit_bits)
               : bl_may_contain_many(filter, keys.strings, keys.count, hit_bits);
}

static size_t remove_keys(void *filter, key_view keys) {
    size_t removed_count = 0;
    if (keys.kind == KEY_KIND_INTEGERS)
        bl_remove_u64_many(filter, keys.integers, keys.count, &removed_count);
    else
        bl_remove_many(filter, keys.strings, keys.count, &removed_count);
    return removed_count;
}

static void hash_keys(const void *filter, key_view keys, uint64_t *hashes) {
    if (keys.kind == KEY_KIND_INTEGERS)
        bl_hash_u64_many(filter, keys.integers, keys.count, hashes);
    else if (uses_column_calls(keys))
        bl_hash_column(filter, (bl_column[]){get_key_column(keys)}, hashes);
    else
        bl_hash_many(filter, keys.strings, keys.count, hashes);
}

static bl_status build_from_hashes(void *filter, const uint64_t *hashes, size_t key_count) {
    return bl_build_hash(filter, hashes, key_count);
}

static size_t lookup_hashes(const void *filter, const uint64_t *hashes, size_t key_count,
                            uint8_t *hit_bits) {
    return bl_may_contain_hash_many(filter, hashes, key_count, hit_bits);
}

static size_t run_hash_loop(const void *filter, const uint64_t *hashes, size_t key_count,
                            call_mode call) {
    if (call == CALL_INLINE)
        return select_inline_loops(filter)->run_hash_loop((bl_filter *)filter, hashes, key_count);
    const size_t word_count = bl_shape_of(filter)->hash_words;
    size_t hit_count = 0;
    for (size_t i = 0; i < key_count; i++) {
        hit_count += bl_may_contain_hash(filter, hashes + i * word_count);
        if (call == CALL_LATENCY)
            run_speculation_barrier();
    }
    return hit_count;
}

ALWAYS_INLINE bool apply_op(bl_filter *filter, key_view keys, size_t index, timed_op op,
                            key_kind kind) {
    if (kind == KEY_KIND_INTEGERS) {
        const uint64_t key = keys.integers[index];
        if (op == OP_LOOKUP)
            return bl_may_contain_u64(filter, key);
        return (op == OP_INSERT ? bl_add_u64(filter, key) : bl_remove_u64(filter, key)) == BL_OK;
    }
    const void *key = keys.strings[index].data;
    const size_t size = keys.strings[index].size_bytes;
    if (op == OP_LOOKUP)
        return bl_may_contain(filter, key, size);
    return (op == OP_INSERT ? bl_add(filter, key, size) : bl_remove(filter, key, size)) == BL_OK;
}

ALWAYS_INLINE size_t run_specialized_loop(bl_filter *filter, key_view keys, timed_op op,
                                          call_mode call, key_kind kind) {
    size_t success_count = 0;
    if (call == CALL_SINGLE) {
        for (size_t i = 0; i < keys.count; i++)
            success_count += apply_op(filter, keys, i, op, kind);
        return success_count;
    }
    for (size_t i = 0; i < keys.count; i++) {
        success_count += apply_op(filter, keys, i, op, kind);
        if (op != OP_LOOKUP)
            (void)apply_op(filter, keys, i, OP_LOOKUP, kind);
        run_speculation_barrier();
    }
    return success_count;
}

ALWAYS_INLINE size_t dispatch_kind(bl_filter *filter, key_view keys, timed_op op, call_mode call) {
    return keys.kind == KEY_KIND_INTEGERS
               ? run_specialized_loop(filter, keys, op, call, KEY_KIND_INTEGERS)
               : run_specialized_loop(filter, keys, op, call, KEY_KIND_STRINGS);
}

static size_t run_single_key_loop(void *filter, key_view keys, timed_op op, call_mode call) {
    if (call == CALL_INLINE)
        return select_inline_loops(filter)->run_key_loop(filter, keys.integers, keys.count, op);
    return op == OP_INSERT   ? dispatch_kind(filter, keys, OP_INSERT, call)
           : op == OP_LOOKUP ? dispatch_kind(filter, keys, OP_LOOKUP, call)
                             : dispatch_kind(filter, keys, OP_REMOVE, call);
}

static size_t run_probe_loop(const void *const *filters, size_t probe_count, key_view keys,
                             call_mode call) {
    const bool is_prehashed =
        keys.count > 0 && probe_count > 1 && !(bl_shape_of(*filters)->capabilities & BL_IS_EXACT);
    size_t hit_count = 0;
    for (size_t i = 0; i < keys.count; i++, filters += probe_count) {
        uint64_t hash[2];
        if (is_prehashed)
            hash_keys(*filters, slice_key_view(keys, i, 1), hash);
        for (size_t probe = 0; probe < probe_count; probe++)
            hit_count += is_prehashed
                             ? bl_may_contain_hash(filters[probe], hash)
                             : apply_op((bl_filter *)filters[probe], keys, i, OP_LOOKUP, keys.kind);
        if (call == CALL_LATENCY)
            run_speculation_barrier();
    }
    return hit_count;
}

const filter_engine builtin_engine = {
    .find_variant = bl_variant_named,
    .compute_shape = bl_size,
    .get_traits = get_traits,
    .compute_fpr_deviation = bl_fpr_deviation,
    .create = create_filter,
    .destroy = destroy_filter,
    .reset = reset_filter,
    .inspect = get_filter_info,
    .compute_fill_fpr = compute_fill_fpr,
    .copy = copy_filter,
    .fill_by_tiling = fill_by_tiling,
    .insert = insert_keys,
    .lookup = lookup_keys,
    .remove = remove_keys,
    .run_single_key_loop = run_single_key_loop,
    .has_inline_calls = has_inline_u64_calls,
    .run_probe_loop = run_probe_loop,
    .hash_keys = hash_keys,
    .build_from_hashes = build_from_hashes,
    .lookup_hashes = lookup_hashes,
    .run_hash_loop = run_hash_loop,
};
