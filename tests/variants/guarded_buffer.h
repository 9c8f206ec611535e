/* Memory between two inaccessible pages, so that an access past either end crashes the test. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct guarded_buffer {
    uint8_t *begin;
    uint8_t *end;
} guarded_buffer;

/* Returns at least `size_bytes` random bytes. They are never unmapped. */
guarded_buffer map_guarded_buffer(size_t size_bytes, uint64_t *rng_state);

/* Returns `size_bytes` of the buffer that touch one of the two guard pages. */
static inline void *get_guarded_range(guarded_buffer buffer, size_t size_bytes, bool is_at_end) {
    return is_at_end ? buffer.end - size_bytes : buffer.begin;
}
