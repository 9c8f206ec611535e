#include "harness/bench/range_calls.h"

#include <stdatomic.h>

#include "common/arithmetic.h"
#include "common/parallel_for.h"

static constexpr uint64_t CHUNK_KEY_COUNT = 16'384;
static constexpr uint64_t SLICE_KEY_COUNT = 65'536; /* one worker's part of a shared insert batch */
static constexpr uint64_t INSERT_SCRATCH_BYTES_PER_KEY = 24; /* allocated by the library */
static constexpr uint64_t MAX_HASH_BYTES = 2 * sizeof(uint64_t);

size_t get_chunk_key_count(const dataset *keys) {
    return div_ceil(CHUNK_KEY_COUNT, get_key_cost_factor(keys));
}

typedef struct range_scan {
    const bench_context *context;
    engine_filter filter;
    key_range range;
    uint64_t offset;
    uint64_t key_count;
    uint64_t *hashes; /* receives the hashes of all keys; null to count hits instead */
    atomic_uint_fast64_t hit_count;
} range_scan;

static void scan_chunk(void *argument, uint32_t, uint64_t chunk_index) {
    range_scan *scan = argument;
    const engine_filter filter = scan->filter;
    const uint64_t chunk_key_count = get_chunk_key_count(scan->context->keys);
    const uint64_t position = chunk_index * chunk_key_count;
    const size_t key_count = MIN(chunk_key_count, scan->key_count - position);
    g_auto(key_buffer) buffer = create_key_buffer(scan->context->keys, key_count);
    load_key_buffer(&buffer, scan->range, scan->offset + position, key_count);
    if (scan->hashes)
        filter.engine->hash_keys(filter.handle, get_key_view(&buffer),
                                 scan->hashes +
                                     position * inspect_filter(filter).shape->hash_words);
    else
        scan->hit_count += filter.engine->lookup(filter.handle, get_key_view(&buffer), nullptr);
}

static uint64_t scan_range(range_scan *scan) {
    const uint64_t chunk_count =
        div_ceil(scan->key_count, get_chunk_key_count(scan->context->keys));
    parallel_for(scan->context->worker_count, chunk_count, scan_chunk, scan);
    return scan->hit_count;
}

uint64_t count_range_hits(const bench_context *context, engine_filter filter, key_range range,
                          uint64_t offset, uint64_t count) {
    return scan_range(&(range_scan){context, filter, range, offset, .key_count = count});
}

/* Hashes need less memory than long keys. */
static bl_status build_from_hashes(const bench_context *context, engine_filter filter,
                                   key_range range) {
    const uint64_t word_count = range.count * inspect_filter(filter).shape->hash_words;
    g_autofree uint64_t *hashes = g_try_new(uint64_t, word_count + 1);
    if (!hashes)
        return BL_NO_MEMORY;
    scan_range(&(range_scan){context, filter, range, .key_count = range.count, .hashes = hashes});
    return filter.engine->build_from_hashes(filter.handle, hashes, range.count);
}

typedef struct batch_load {
    const key_buffer *buffer;
    uint64_t first_index;
} batch_load;

static void load_slice(void *argument, uint32_t, uint64_t slice_index) {
    const batch_load *load = argument;
    const size_t position = slice_index * SLICE_KEY_COUNT;
    const size_t key_count = MIN(SLICE_KEY_COUNT, load->buffer->count - position);
    load_keys_at(load->buffer, position, (key_range){load->first_index + position, key_count});
}

bl_status insert_key_range(const bench_context *context, engine_filter filter, key_range range) {
    const bool is_static =
        decode_capabilities(inspect_filter(filter).shape->capabilities).insert_mode ==
        INSERT_STATIC;
    if (is_static && filter.engine->build_from_hashes)
        return build_from_hashes(context, filter, range);
    const size_t capacity =
        is_static ? range.count : MIN(range.count, context->fill_batch_key_count);
    g_auto(key_buffer) buffer = create_key_buffer(context->keys, capacity);
    bl_status status = BL_OK;
    for (uint64_t offset = 0; offset < range.count && status == BL_OK; offset += buffer.count) {
        buffer.count = MIN(capacity, range.count - offset);
        const uint64_t slice_count = div_ceil(buffer.count, SLICE_KEY_COUNT);
        parallel_for(context->worker_count, slice_count, load_slice,
                     &(batch_load){&buffer, range.first + offset});
        pack_key_buffer(&buffer);
        status = filter.engine->insert(filter.handle, get_key_view(&buffer),
                                       (uint32_t)MIN(context->worker_count, slice_count));
    }
    return status;
}

uint64_t estimate_insert_memory_bytes(const dataset *keys, const filter_engine *engine,
                                      const filter_traits *traits, uint64_t n) {
    const uint64_t bytes_per_key = get_buffer_bytes_per_key(keys);
    if (traits->insert_mode == INSERT_STATIC)
        return n * (engine->build_from_hashes ? MAX_HASH_BYTES : bytes_per_key) +
               traits->costs.build_scratch_bytes;
    return MIN(n, get_max_buffer_key_count(keys)) * (bytes_per_key + INSERT_SCRATCH_BYTES_PER_KEY);
}
