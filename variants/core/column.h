/* Reads the rows of a bl_column. */
#pragma once

#include "variants/core/filter.h"

/* The maximum number of rows that are converted to bl_key at a time. A multiple of 8. */
#define BL_ROW_CHUNK_KEYS 512

typedef struct bl_row_range {
    const bl_column *column;
    size_t first_row;
    size_t count;
} bl_row_range;

static inline bl_key_type bl_infer_column_key_type(const bl_column *column) {
    const size_t width_bytes = column->kind == BL_COLUMN_FIXED_WIDTH ? column->width_bytes : 0;
    return width_bytes == sizeof(uint64_t)  ? BL_KEY_U64
           : width_bytes == sizeof(int32_t) ? BL_KEY_I32
                                            : BL_KEY_TEXT;
}

[[nodiscard]] bl_status bl_validate_column(const bl_column_ops *ops, const bl_column *column,
                                           bl_error *error);

/* Returns rows of a valid column: as integers if possible, which the kernels hash inline. */
bl_key_view bl_view_rows(const bl_filter *filter, const bl_column *column, size_t first_row,
                         size_t count);

/* These two skip the nulls among `rows`, and return the number of other rows. They take up to
 * BL_ROW_CHUNK_KEYS and BL_HASH_CHUNK_KEYS rows, and their output has capacity for all of them. */
size_t bl_convert_rows(const bl_filter *filter, const bl_row_range *rows, bl_key *keys);
size_t bl_hash_rows(const bl_filter *filter, const bl_row_range *rows, uint64_t *hashes);
