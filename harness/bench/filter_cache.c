#include "harness/bench/filter_cache.h"

#include <inttypes.h>

#include "harness/bench/cost_model.h"
#include "harness/bench/range_calls.h"

static void free_entry(void *entry) {
    clear_engine_filter(entry);
    g_free(entry);
}

filter_cache create_filter_cache(uint64_t budget_bytes) {
    return (filter_cache){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry),
                          .budget_bytes = budget_bytes};
}

void clear_filter_cache(filter_cache *cache) {
    g_hash_table_unref(cache->filters);
}

/* The seed is a digest of all that defines the filter. */
static char *format_entry_name(const bench_case *benchmark, key_range keys) {
    return g_strdup_printf("%" PRIu64 " %" PRIu64 " %" PRIu64, benchmark->record.seed, keys.first,
                           keys.count);
}

cache_reservation reserve_cache_entry(filter_cache *cache, const bench_case *benchmark,
                                      key_range keys) {
    const uint64_t filter_bytes = benchmark->record.shape.size_bytes;
    const uint64_t entry_bytes = filter_bytes + FILTER_HEADER_BYTES;
    g_autofree char *name = format_entry_name(benchmark, keys);
    if (g_hash_table_contains(cache->filters, name))
        return CACHE_SHARED;
    if (!benchmark->engine->copy || benchmark->traits.insert_mode == INSERT_GROWING ||
        (double)keys.count * estimate_positive_probes_ns(benchmark) <=
            estimate_scan_ns(filter_bytes) ||
        entry_bytes > cache->budget_bytes - cache->reserved_bytes)
        return CACHE_NONE;
    cache->reserved_bytes += entry_bytes;
    g_hash_table_insert(cache->filters, g_steal_pointer(&name), g_new0(engine_filter, 1));
    return CACHE_NEW;
}

/* A copy leaves no cache line in another core, which a timed insert would have to invalidate. A
 * filter that cannot be copied is filled on the timing core for the same result. */
static bl_status fill_on_timing_core(const bench_context *context, engine_filter filter,
                                     key_range keys) {
    bench_context serial_context = *context;
    serial_context.worker_count = 1;
    pin_thread(context->topology, 0, 1);
    const bl_status status = insert_key_range(&serial_context, filter, keys);
    unpin_thread(context->topology);
    return status;
}

bl_status fill_from_cache(filter_cache *cache, const bench_case *benchmark,
                          const bench_context *context, key_range keys, engine_filter filter) {
    g_autofree char *name = format_entry_name(benchmark, keys);
    engine_filter *entry = g_hash_table_lookup(cache->filters, name);
    const bool is_cached = entry && entry->handle;
    /* A page comes from the NUMA node of the thread that first touches it. */
    pin_thread(context->topology, 0, 1);
    bl_status status = BL_OK;
    if (is_cached)
        status = filter.engine->copy(filter.handle, entry->handle);
    else
        filter.engine->reset(filter.handle, benchmark->spec.seed);
    unpin_thread(context->topology);
    if (is_cached || keys.count == 0)
        return status;

    const uint64_t dram_bytes =
        get_memory_level_bytes(get_machine_record(context->topology), LEVEL_DRAM);
    if (!filter.engine->copy)
        return (benchmark->record.shape.size_bytes < dram_bytes
                    ? fill_on_timing_core
                    : insert_key_range)(context, filter, keys);
    status = insert_key_range(context, filter, keys);
    if (status == BL_OK && entry && create_case_filter(benchmark, entry, nullptr))
        return filter.engine->copy(entry->handle, filter.handle);
    return status;
}
