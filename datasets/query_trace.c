#include "datasets/query_trace.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/error.h"
#include "common/format.h"
#include "common/splitmix.h"
#include "datasets/reader/key_reader.h"

static constexpr size_t SEARCH_CHUNK_KEY_COUNT = 1024;

static bool append_queries(query_trace *trace, const record_batch *batch, size_t *capacity) {
    if (trace->query_count + batch->count > *capacity) {
        *capacity = 2 * trace->query_count + batch->count;
        uint32_t *key_indexes = g_try_renew(uint32_t, trace->key_indexes, *capacity);
        if (!key_indexes)
            return false;
        trace->key_indexes = key_indexes;
    }
    for (size_t i = 0; i < batch->count; i++) {
        const bl_key key = batch->keys[i];
        trace->digest = mix_splitmix64(trace->digest) + XXH3_64bits(key.data, key.size_bytes);
        trace->key_indexes[trace->query_count] = intern_key(&trace->table, key);
        if (trace->key_indexes[trace->query_count++] == KEY_NOT_FOUND)
            return false;
    }
    return true;
}

static bool count_queries_by_key(query_trace *trace) {
    const size_t key_count = trace->set.count;
    trace->keys = g_try_new0(trace_key, key_count);
    if (!trace->keys)
        return false;
    for (size_t i = 0; i < key_count; i++)
        trace->keys[i] = (trace_key){.dataset_index = UINT64_MAX};
    for (size_t i = 0; i < trace->query_count; i++)
        trace->keys[trace->key_indexes[i]].query_count++;
    return true;
}

static bool read_queries(query_trace *trace, const char *path, const key_format *format,
                         GError **error) {
    g_autoptr(key_reader) reader = open_key_reader(path, format, error);
    size_t capacity = 0;
    bool has_memory = true;
    for (record_batch batch = {}; has_memory && !batch.is_last;) {
        if (!reader || !read_record_batch(reader, &batch, error))
            return false;
        has_memory = append_queries(trace, &batch, &capacity);
    }
    trace->input_summary = format_input_summary(reader);
    if (has_memory && trace->query_count == 0)
        return set_error(error, "%s: the file contains no keys", path);
    return (has_memory && count_queries_by_key(trace)) ||
           set_error(error, "%s: the trace does not fit in memory; use a part of it", path);
}

query_trace *open_query_trace(const char *path, const key_format *format, dataset *keys,
                              GError **error) {
    const dataset_info *info = get_dataset_info(keys);
    if (is_stdin_path(path) && is_stdin_path(info->name)) {
        set_error(error, "--keys and --query-trace cannot both read standard input");
        return nullptr;
    }
    key_format trace_format = *format;
    trace_format.type = info->key_type;
    g_autoptr(query_trace) trace = g_new(query_trace, 1);
    *trace = (query_trace){.benchmark_keys = keys, .table.set = &trace->set};
    if (!read_queries(trace, path, &trace_format, error)) {
        g_prefix_error(error, "--query-trace, read as %s keys like those of --keys: ",
                       key_type_names[info->key_type]);
        return nullptr;
    }
    trace->distinct_keys = wrap_key_set(&trace->set, info->key_type);
    if (info->negative_source == NEGATIVES_HELD_OUT &&
        !use_trace_negatives(keys, &trace->set, path, error))
        return nullptr;
    return g_steal_pointer(&trace);
}

void free_query_trace(query_trace *trace) {
    if (!trace)
        return;
    clear_key_table(&trace->table);
    g_free(trace->distinct_keys);
    clear_key_set(&trace->set);
    g_free(trace->key_indexes);
    g_free(trace->keys);
    g_free(trace->input_summary);
    g_free(trace);
}

bool check_trace_key_count(const query_trace *trace, uint64_t positive_count, GError **error) {
    return positive_count <= TRACE_MAX_GENERATED_KEY_COUNT ||
           get_dataset_info(trace->benchmark_keys)->negative_source != NEGATIVES_GENERATED ||
           set_error_with_code(error, ERROR_UNSUPPORTED,
                               "--query-trace allows at most %s generated keys; lower -n",
                               format_quantity(TRACE_MAX_GENERATED_KEY_COUNT).text);
}

uint64_t find_trace_positives(query_trace *trace, uint64_t positive_count) {
    const dataset *source = trace->benchmark_keys;
    g_autofree void *storage = g_malloc(SEARCH_CHUNK_KEY_COUNT * get_storage_bytes_per_key(source));
    while (trace->searched_key_count < positive_count) {
        bl_key keys[SEARCH_CHUNK_KEY_COUNT];
        const size_t count =
            MIN(SEARCH_CHUNK_KEY_COUNT, positive_count - trace->searched_key_count);
        load_dataset_keys(source, trace->searched_key_count, count, keys, storage);
        for (size_t i = 0; i < count; i++, trace->searched_key_count++) {
            const uint32_t found_index = find_key(&trace->table, keys[i]);
            if (found_index != KEY_NOT_FOUND)
                trace->keys[found_index].dataset_index = trace->searched_key_count;
        }
    }
    uint64_t positive_query_count = 0;
    for (size_t i = 0; i < trace->set.count; i++)
        if (trace->keys[i].dataset_index < positive_count)
            positive_query_count += trace->keys[i].query_count;
    return positive_query_count;
}
