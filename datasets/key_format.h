/* Describes a source of keys. A zero key_format means one text key per line. */
#pragma once

#include <string.h>

#include "bloomlab.h"

constexpr size_t KEY_MAX_BYTES = 16 << 20;

/* By default quotes are special, but a doubtful use of them in TSV is an error. */
typedef enum quoting_mode { QUOTING_DEFAULT, QUOTING_ON, QUOTING_OFF } quoting_mode;

typedef struct key_format {
    bl_key_type type;
    const char *column;      /* a column name or 1-based number; null if each line is a key */
    char separator;          /* between columns; 0 to detect it */
    bool has_header;         /* with a column number: the first row is a header */
    bool keeps_spaces;       /* around an unquoted field */
    bool keeps_blank_fields; /* a field of only padding gives an empty key, not a row without one */
    quoting_mode quoting;
    const char *comment_prefix;  /* optional */
    uint64_t skipped_line_count; /* at the start of each file */
    bool is_nul_terminated;
    bool is_binary; /* NUL and a bare CR are ordinary bytes of a key */
} key_format;

/* The input that yielded no key, or a changed one. */
typedef struct input_counts {
    uint64_t keyless_row_count; /* table rows whose key is empty */
    uint64_t title_line_count;  /* before a table, or skipped by skipped_line_count */
    uint64_t comment_line_count;
    uint64_t blank_line_count;
    uint64_t trimmed_key_count;
} input_counts;

typedef struct dataset_request {
    const char *name;          /* one of GENERATOR_NAMES, or a path; null means "random" */
    const char *negative_path; /* optional; requires the positive keys to be a file too */
    key_format format;         /* of both files */
    uint64_t seed;             /* seeds the generator, or shuffles a file */
} dataset_request;

/* `count` consecutive integers from `first`, which is cast to unsigned if negative. */
typedef struct key_span {
    uint64_t first;
    uint64_t count;
} key_span;

static inline bool is_stdin_path(const char *path) {
    return !path || strcmp(path, "-") == 0;
}

static inline bool is_integer_key_type(bl_key_type type) {
    return type == BL_KEY_I32 || type == BL_KEY_U32 || type == BL_KEY_I64 || type == BL_KEY_U64;
}

/* Returns 0 if the size varies. */
static inline size_t get_key_type_bytes(bl_key_type type) {
    static const uint8_t sizes[] = {[BL_KEY_I32] = 4, [BL_KEY_I64] = 8, [BL_KEY_U64] = 8,
                                    [BL_KEY_U32] = 4, [BL_KEY_F64] = 8, [BL_KEY_UUID] = 16};
    return sizes[type];
}

extern const char *const key_type_names[]; /* indexed by bl_key_type; null-terminated */
