/* Keys of a dataset, loaded into memory: as integers if the dataset has them, else as strings. */
#pragma once

#include "datasets/dataset.h"
#include "harness/engine/filter_calls.h"

typedef struct key_buffer {
    const dataset *source;
    key_kind kind;
    size_t count;
    size_t capacity;
    union {
        uint64_t *integers;
        bl_key *strings;
    };
    char *storage; /* the bytes of generated or gathered strings */

    /* The column of the strings, from pack_key_buffer(). See key_view. */
    const char *bytes;
    int64_t *offsets;
    size_t width_bytes;
    char *packed_bytes; /* a copy, for strings that are not consecutive */
} key_buffer;

key_buffer create_key_buffer(const dataset *source, size_t capacity);
void clear_key_buffer(key_buffer *buffer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(key_buffer, clear_key_buffer)

key_view get_key_view(const key_buffer *buffer);

/* Loads `count` keys, starting at `offset` within `range` and wrapping around at its end. */
void load_key_buffer(key_buffer *buffer, key_range range, uint64_t offset, size_t count);

/* Loads `range` at `position`; buffer->count is unchanged. Threads may load disjoint parts. */
void load_keys_at(const key_buffer *buffer, size_t position, key_range range);

/* Rebuilds the column. Call it after load_keys_at(), or after changing `strings`. */
void pack_key_buffer(key_buffer *buffer);

/* Loads the keys at `count` indexes. Their bytes are consecutive too, as in a caller's batch, so
 * that cache misses in the dataset are not charged to the filter. */
void gather_keys(key_buffer *buffer, const uint64_t *indexes, size_t count);

uint64_t get_buffer_bytes_per_key(const dataset *source);
uint64_t get_gathered_bytes_per_key(const dataset *source);

/* Bounds a buffer's memory, but is large enough for the library's bulk insert paths. */
size_t get_max_buffer_key_count(const dataset *source);

/* The time for one key of `source`, relative to a short key. Key budgets are divided by it. */
uint64_t get_key_cost_factor(const dataset *source);
