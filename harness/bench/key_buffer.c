#include "harness/bench/key_buffer.h"

#include "common/arithmetic.h"

static constexpr uint64_t MAX_BUFFER_BYTES = 32 * MIB;
static constexpr uint64_t SHORT_KEY_BYTES = 256;

key_buffer create_key_buffer(const dataset *source, size_t capacity) {
    if (get_dataset_info(source)->is_u64)
        return (key_buffer){source, KEY_KIND_INTEGERS, .capacity = capacity,
                            .integers = g_new(uint64_t, capacity + 1)};
    return (key_buffer){source, KEY_KIND_STRINGS, .capacity = capacity,
                        .strings = g_new(bl_key, capacity + 1),
                        .storage = g_malloc(capacity * get_storage_bytes_per_key(source) + 1)};
}

void clear_key_buffer(key_buffer *buffer) {
    g_free(buffer->kind == KEY_KIND_INTEGERS ? (void *)buffer->integers : buffer->strings);
    g_free(buffer->storage);
    g_free(buffer->offsets);
    g_free(buffer->packed_bytes);
    *buffer = (key_buffer){};
}

key_view get_key_view(const key_buffer *buffer) {
    return buffer->kind == KEY_KIND_INTEGERS
               ? (key_view){buffer->kind, buffer->count, .integers = buffer->integers}
               : (key_view){buffer->kind,  buffer->count,   .strings = buffer->strings,
                            buffer->bytes, buffer->offsets, buffer->width_bytes};
}

void pack_key_buffer(key_buffer *buffer) {
    if (buffer->kind == KEY_KIND_INTEGERS)
        return;
    if (!buffer->offsets)
        buffer->offsets = g_new(int64_t, buffer->capacity + 1);
    const bl_key *keys = buffer->strings;
    const bl_key first = buffer->count > 0 ? keys[0] : (bl_key){"", 0};
    int64_t *offsets = buffer->offsets;
    bool is_consecutive = true;
    bool is_uniform = true;
    size_t total_bytes = 0;
    for (size_t i = 0; i < buffer->count; total_bytes += keys[i++].size_bytes) {
        offsets[i] = (int64_t)total_bytes;
        is_consecutive &= (uintptr_t)keys[i].data == (uintptr_t)first.data + total_bytes;
        is_uniform &= keys[i].size_bytes == first.size_bytes;
    }
    offsets[buffer->count] = (int64_t)total_bytes;
    buffer->width_bytes = is_uniform ? first.size_bytes : 0;
    buffer->bytes = first.data;
    if (is_consecutive)
        return;
    buffer->bytes = buffer->packed_bytes = g_realloc(buffer->packed_bytes, total_bytes + 1);
    for (size_t i = 0; i < buffer->count; i++)
        memcpy(buffer->packed_bytes + offsets[i], keys[i].data, keys[i].size_bytes);
}

void load_keys_at(const key_buffer *buffer, size_t position, key_range range) {
    if (buffer->kind == KEY_KIND_INTEGERS)
        load_dataset_u64(buffer->source, range.first, range.count, buffer->integers + position);
    else
        load_dataset_keys(buffer->source, range.first, range.count, buffer->strings + position,
                          buffer->storage + position * get_storage_bytes_per_key(buffer->source));
}

void load_key_buffer(key_buffer *buffer, key_range range, uint64_t offset, size_t count) {
    offset %= range.count;
    for (buffer->count = 0; buffer->count < count; offset = 0) {
        const size_t part_key_count = MIN(count - buffer->count, range.count - offset);
        load_keys_at(buffer, buffer->count, (key_range){range.first + offset, part_key_count});
        buffer->count += part_key_count;
    }
    pack_key_buffer(buffer);
}

uint64_t get_gathered_bytes_per_key(const dataset *source) {
    const dataset_info *info = get_dataset_info(source);
    return info->is_u64 ? sizeof(uint64_t)
                        : sizeof(bl_key) + sizeof(int64_t) + 2 * info->mean_key_bytes;
}

void gather_keys(key_buffer *buffer, const uint64_t *indexes, size_t count) {
    const dataset *source = buffer->source;
    buffer->count = count;
    if (buffer->kind == KEY_KIND_INTEGERS) {
        for (size_t i = 0; i < count; i++)
            load_dataset_u64(source, indexes[i], 1, &buffer->integers[i]);
        return;
    }
    const size_t storage_bytes = buffer->capacity * 2 * get_dataset_info(source)->mean_key_bytes;
    buffer->storage = g_realloc(buffer->storage, storage_bytes + 1);
    g_autofree void *scratch = g_malloc(get_storage_bytes_per_key(source));
    for (size_t i = 0, offset = 0; i < count; i++) {
        bl_key *key = &buffer->strings[i];
        load_dataset_keys(source, indexes[i], 1, key, scratch);
        /* Generated keys always fit. A file's key that does not stays in the dataset. */
        if (key->size_bytes <= storage_bytes - offset) {
            key->data = memcpy(buffer->storage + offset, key->data, key->size_bytes);
            offset += key->size_bytes;
        }
    }
    pack_key_buffer(buffer);
}

static uint64_t get_loaded_bytes_per_key(const dataset *source) {
    return get_dataset_info(source)->is_u64 ? sizeof(uint64_t)
                                            : sizeof(bl_key) + get_storage_bytes_per_key(source);
}

uint64_t get_buffer_bytes_per_key(const dataset *source) {
    const uint64_t column_bytes =
        get_dataset_info(source)->is_u64 ? 0 : sizeof(int64_t) + get_storage_bytes_per_key(source);
    return get_loaded_bytes_per_key(source) + column_bytes;
}

size_t get_max_buffer_key_count(const dataset *source) {
    return div_ceil(MAX_BUFFER_BYTES, get_loaded_bytes_per_key(source));
}

uint64_t get_key_cost_factor(const dataset *source) {
    return 1 + get_dataset_info(source)->mean_key_bytes / SHORT_KEY_BYTES;
}
