/* The parts of a Parquet footer that locate and type its Bloom filters. */
#pragma once

#include "datasets/parquet/schema.h"

constexpr uint32_t PARQUET_MAX_FOOTER_BYTES = 256 << 20;

#define PARQUET_ENCRYPTED_ERROR "encrypted Parquet files are not supported"

typedef struct parquet_chunk {
    int64_t filter_offset;       /* of the filter's header; 0 if there is no filter */
    int32_t filter_length_bytes; /* header and bitset; 0 if it is not stored */
    int32_t physical_type;
} parquet_chunk;

typedef struct parquet_row_group {
    int64_t row_count;
    uint32_t chunk_count;
} parquet_row_group;

typedef struct parquet_footer {
    GArray *columns;    /* of parquet_column */
    GArray *row_groups; /* of parquet_row_group */
    GArray *chunks;     /* of parquet_chunk: one for each column, row group by row group */
    char *writer;       /* `created_by` as valid UTF-8, or null */
} parquet_footer;

/* Parses a FileMetaData of 1 to PARQUET_MAX_FOOTER_BYTES bytes. Clear `footer` after a failure too.
 */
[[nodiscard]] bool parse_parquet_footer(const uint8_t *bytes, size_t size_bytes,
                                        parquet_footer *footer, GError **error);
void clear_parquet_footer(parquet_footer *footer);

static inline const parquet_column *get_parquet_column(const parquet_footer *footer, size_t index) {
    return &g_array_index(footer->columns, parquet_column, index);
}

static inline const parquet_row_group *get_parquet_row_group(const parquet_footer *footer,
                                                             size_t index) {
    return &g_array_index(footer->row_groups, parquet_row_group, index);
}

static inline const parquet_chunk *get_parquet_chunk(const parquet_footer *footer,
                                                     size_t row_group_index, size_t column_index) {
    return &g_array_index(footer->chunks, parquet_chunk,
                          row_group_index * footer->columns->len + column_index);
}
