/* Iterates over Thrift's compact protocol in untrusted memory, in linear time.
 *
 * The first error is stored, and ends every iteration; later reads return zeros. Each struct and
 * list must be iterated to its end. A value that the caller does not read is skipped. */
#pragma once

#include <glib.h>
#include <stdint.h>

constexpr uint32_t THRIFT_MAX_DEPTH = 64; /* of structs and containers */

typedef struct thrift_reader thrift_reader;

/* The current value is initially the outermost struct. `bytes` must outlive the reader, and
 * `size_bytes` is from 1 to INT32_MAX. */
thrift_reader *create_thrift_reader(const uint8_t *bytes, size_t size_bytes);
void free_thrift_reader(thrift_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(thrift_reader, free_thrift_reader)

void set_thrift_error(thrift_reader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *get_thrift_error(const thrift_reader *reader); /* null if there is none */
size_t get_thrift_offset(const thrift_reader *reader);     /* the bytes consumed */

typedef struct thrift_struct {
    int16_t field_id;
    uint32_t field_mask; /* bit i is set once field i has occurred, for i below 32 */
    bool is_open;
} thrift_struct;

/* for (thrift_struct fields = begin_thrift_struct(reader); find_thrift_field(reader, &fields);) */
thrift_struct begin_thrift_struct(thrift_reader *reader);
[[nodiscard]] bool find_thrift_field(thrift_reader *reader, thrift_struct *fields);

static inline bool has_thrift_field(const thrift_struct *fields, uint32_t field_id) {
    return fields->field_mask >> field_id & 1;
}

typedef struct thrift_list {
    uint64_t remaining_count;
    uint8_t element_types[2]; /* alternating; they differ only in a map */
    bool is_open;
} thrift_list;

thrift_list begin_thrift_list(thrift_reader *reader);
[[nodiscard]] bool find_thrift_element(thrift_reader *reader, thrift_list *list);

bool is_thrift_integer(const thrift_reader *reader);

/* These consume the current value. One of another type is an error. */
int64_t read_thrift_i64(thrift_reader *reader);
int32_t read_thrift_i32(thrift_reader *reader);
bool read_thrift_bool(thrift_reader *reader);

/* Returns the bytes inside the reader's input, without a terminator. */
const char *read_thrift_string(thrift_reader *reader, size_t *size_bytes);
