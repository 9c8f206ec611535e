/* The arguments of an engine's calls on keys. */
#pragma once

#include "bloomlab.h"

/* The values of these two enums are format-stable: sweep_id hashes bit masks of them. */
typedef enum timed_op : unsigned { OP_INSERT, OP_LOOKUP, OP_REMOVE } timed_op;
typedef enum call_mode : unsigned { CALL_BATCH, CALL_SINGLE, CALL_LATENCY, CALL_INLINE } call_mode;

typedef enum key_kind { KEY_KIND_INTEGERS, KEY_KIND_STRINGS } key_kind;

/* A borrowed batch of keys. `kind` selects the member of the union. */
typedef struct key_view {
    key_kind kind;
    size_t count;
    union {
        const uint64_t *integers;
        const bl_key *strings;
    };
    /* The strings once more, as a column: key i is the bytes from offsets[i] to offsets[i + 1].
     * Both are null unless the view is of a key_buffer. */
    const char *bytes;
    const int64_t *offsets;
    size_t width_bytes; /* the size of every string; 0 if they differ */
} key_view;

static inline key_view slice_key_view(key_view keys, size_t first, size_t count) {
    if (keys.kind == KEY_KIND_INTEGERS)
        keys.integers += first;
    else
        keys.strings += first;
    if (keys.offsets)
        keys.offsets += first;
    keys.count = count;
    return keys;
}

static inline bool has_key_column(key_view keys) {
    return keys.kind == KEY_KIND_INTEGERS || keys.offsets;
}

/* Requires has_key_column(). Strings of 8 bytes keep their offsets: that width means integers. */
static inline bl_column get_key_column(key_view keys) {
    if (keys.kind == KEY_KIND_INTEGERS)
        return (bl_column){BL_COLUMN_FIXED_WIDTH, keys.count, .data = keys.integers,
                           .width_bytes = sizeof *keys.integers};
    if (keys.width_bytes == 0 || keys.width_bytes == sizeof *keys.integers)
        return (bl_column){BL_COLUMN_OFFSETS64, keys.count, .data = keys.bytes,
                           .offsets = keys.offsets};
    return (bl_column){BL_COLUMN_FIXED_WIDTH, keys.count, .data = keys.bytes + keys.offsets[0],
                       .width_bytes = keys.width_bytes};
}
