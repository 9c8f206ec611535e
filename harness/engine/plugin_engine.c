/* The filter engine for plugins. Like a built-in filter, a plugin pays for one indirect call in a
 * single-key call, and for none per key in a batch. */
#include "harness/engine/plugin_engine.h"

#include "common/arithmetic.h"
#include "common/parallel_for.h"
#include "harness/engine/plugin_guard.h"
#include "harness/engine/plugin_sizing.h"
#include "harness/system/speculation_barrier.h"

/* Inlined with constant arguments, so that each timed loop contains only its own call. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

static constexpr uint64_t STATIC_SCRATCH_BYTES_PER_KEY = 32;

static const bl_variant_info *find_variant(const char *name) {
    const loaded_plugin *plugin = find_plugin(name);
    return plugin ? &plugin->variant : nullptr;
}

static bl_status compute_shape(const bl_spec *spec, bl_shape *shape, bl_error *error) {
    return compute_plugin_shape(spec, spec->n, shape, error);
}

/* The costs are unknown, so these are those of a typical scalar filter. */
static filter_traits get_traits(const bl_shape *shape) {
    filter_traits traits = decode_capabilities(shape->capabilities);
    const bool is_static = traits.insert_mode == INSERT_STATIC;
    traits.costs = (bl_cost_hints){.build_scratch_bytes =
                                       is_static ? STATIC_SCRATCH_BYTES_PER_KEY * shape->n : 0,
                                   .extra_hash_ns = 3,
                                   .build_cost_factor = is_static ? 4 : 1,
                                   .positive_lookup_cache_lines = 3,
                                   .negative_lookup_cache_lines = 2};
    return traits;
}

static bl_status create_filter(const bl_spec *spec, void **handle, bl_error *error) {
    plugin_filter *filter = nullptr;
    const bl_status status = create_plugin_filter(spec, &filter, error);
    *handle = filter;
    return status;
}

static void destroy_filter(void *filter) {
    free_plugin_filter(filter);
}

static void reset_filter(void *filter, uint64_t seed) {
    reset_plugin_filter(filter, seed);
}

static void update_shape(void *filter, uint64_t key_count) {
    update_plugin_shape(filter, key_count);
}

/* A plugin has the ISA of the unrestricted built-in filters, so that it is compared with those. */
static filter_info get_filter_info(const void *handle) {
    const plugin_filter *filter = handle;
    const bl_plugin *calls = &filter->plugin->calls;
    return (filter_info){&filter->shape, bl_isa_name_at(0),
                         calls->get_cells ? calls->get_cells(filter->state) : nullptr};
}

typedef struct parallel_insert {
    plugin_filter *filter;
    key_view keys;
    uint32_t thread_count;
    atomic_bool has_failed;
} parallel_insert;

static void insert_partition(void *argument, uint32_t, uint64_t index) {
    parallel_insert *insert = argument;
    const size_t count = insert->keys.count;
    const bl_column column = get_key_column(
        slice_key_view(insert->keys, get_partition_start(count, insert->thread_count, index),
                       get_partition_size(count, insert->thread_count, index)));
    note_plugin_call();
    if (insert->filter->plugin->calls.add_column_concurrently(insert->filter->state, &column) !=
        BL_OK)
        insert->has_failed = true;
}

static bl_status insert_keys(void *handle, key_view keys, uint32_t thread_count) {
    plugin_filter *filter = handle;
    if (thread_count > 1 && filter->plugin->calls.add_column_concurrently) {
        parallel_insert insert = {filter, keys, .thread_count = thread_count};
        parallel_for(thread_count, thread_count, insert_partition, &insert);
        return insert.has_failed ? BL_FULL : BL_OK;
    }
    const bl_column column = get_key_column(keys);
    return insert_plugin_column(filter, &column);
}

static size_t lookup_keys(const void *filter, key_view keys, uint8_t *hit_bits) {
    const bl_column column = get_key_column(keys);
    return look_up_plugin_column(filter, &column, hit_bits);
}

/* Locals, which the compiler keeps in registers across the calls. */
typedef struct key_loop {
    const loaded_plugin *plugin;
    bl_column keys;
    bool is_integer;
} key_loop;

ALWAYS_INLINE bool apply_op(const key_loop *loop, void *state, size_t index, timed_op op) {
    const loaded_plugin *plugin = loop->plugin;
    if (loop->is_integer && op != OP_REMOVE) {
        const uint64_t key = ((const uint64_t *)loop->keys.data)[index];
        return op == OP_LOOKUP ? plugin->entry.may_contain_u64(state, key)
                               : plugin->entry.add_u64(state, key) == BL_OK;
    }
    const bl_key key = bl_plugin_get_key(&loop->keys, loop->is_integer, index);
    if (op == OP_LOOKUP)
        return plugin->calls.may_contain(state, key.data, key.size_bytes);
    return (op == OP_INSERT ? plugin->calls.add : plugin->calls.remove)(state, key.data,
                                                                        key.size_bytes) == BL_OK;
}

ALWAYS_INLINE size_t run_specialized_loop(key_loop loop, void *state, timed_op op, call_mode call) {
    size_t success_count = 0;
    if (call != CALL_LATENCY) {
        for (size_t i = 0; i < loop.keys.count; i++)
            success_count += apply_op(&loop, state, i, op);
        return success_count;
    }
    for (size_t i = 0; i < loop.keys.count; i++) {
        success_count += apply_op(&loop, state, i, op);
        if (op != OP_LOOKUP)
            (void)apply_op(&loop, state, i, OP_LOOKUP);
        run_speculation_barrier();
    }
    return success_count;
}

ALWAYS_INLINE size_t dispatch_kind(const plugin_filter *filter, key_view keys, timed_op op,
                                   call_mode call) {
    const bl_column column = get_key_column(keys);
    return keys.kind == KEY_KIND_INTEGERS
               ? run_specialized_loop((key_loop){filter->plugin, column, true}, filter->state, op,
                                      call)
               : run_specialized_loop((key_loop){filter->plugin, column, false}, filter->state, op,
                                      call);
}

static bool has_inline_calls(const bl_spec *) {
    return true;
}

/* The generated loops, even if the plugin has batch calls. */
static size_t run_inline_loop(const plugin_filter *filter, key_view keys, timed_op op) {
    const bl_plugin_entry *entry = &filter->plugin->entry;
    const bl_column column = get_key_column(keys);
    if (op == OP_LOOKUP)
        return entry->look_up_in_loop(filter->state, &column, nullptr);
    return entry->add_in_loop(filter->state, &column) == BL_OK ? keys.count : 0;
}

static size_t run_single_key_loop(void *filter, key_view keys, timed_op op, call_mode call) {
    note_plugin_call();
    if (call == CALL_INLINE)
        return run_inline_loop(filter, keys, op);
    return op == OP_INSERT   ? dispatch_kind(filter, keys, OP_INSERT, call)
           : op == OP_LOOKUP ? dispatch_kind(filter, keys, OP_LOOKUP, call)
                             : dispatch_kind(filter, keys, OP_REMOVE, call);
}

static size_t remove_keys(void *handle, key_view keys) {
    const plugin_filter *filter = handle;
    if (!filter->plugin->calls.remove_column)
        return run_single_key_loop(handle, keys, OP_REMOVE, CALL_SINGLE);
    const bl_column column = get_key_column(keys);
    note_plugin_call();
    return filter->plugin->calls.remove_column(filter->state, &column);
}

static void *get_state(const void *handle) {
    return ((const plugin_filter *)handle)->state;
}

static size_t run_probe_loop(const void *const *filters, size_t probe_count, key_view keys,
                             call_mode call) {
    if (keys.count == 0)
        return 0;
    const key_loop loop = {((const plugin_filter *)*filters)->plugin, get_key_column(keys),
                           keys.kind == KEY_KIND_INTEGERS};
    const bl_plugin *calls = &loop.plugin->calls;
    const bool is_prehashed = probe_count > 1 && calls->hash_key;
    note_plugin_call();
    size_t hit_count = 0;
    for (size_t i = 0; i < keys.count; i++, filters += probe_count) {
        const bl_key key = bl_get_column_key(&loop.keys, i);
        const uint64_t hash =
            is_prehashed ? calls->hash_key(get_state(*filters), key.data, key.size_bytes) : 0;
        for (size_t probe = 0; probe < probe_count; probe++)
            hit_count += is_prehashed ? calls->may_contain_hash(get_state(filters[probe]), hash)
                                      : apply_op(&loop, get_state(filters[probe]), i, OP_LOOKUP);
        if (call == CALL_LATENCY)
            run_speculation_barrier();
    }
    return hit_count;
}

const filter_engine plugin_engine = {
    .find_variant = find_variant,
    .compute_shape = compute_shape,
    .get_traits = get_traits,
    .create = create_filter,
    .destroy = destroy_filter,
    .reset = reset_filter,
    .inspect = get_filter_info,
    .update_shape = update_shape,
    .insert = insert_keys,
    .lookup = lookup_keys,
    .remove = remove_keys,
    .run_single_key_loop = run_single_key_loop,
    .has_inline_calls = has_inline_calls,
    .run_probe_loop = run_probe_loop,
};
