/* Reads the schema in a Parquet footer. */
#pragma once

#include "datasets/parquet/column_type.h"
#include "datasets/parquet/thrift_reader.h"

constexpr uint32_t PARQUET_MAX_SCHEMA_DEPTH = 128;
constexpr uint32_t PARQUET_MAX_COLUMN_COUNT = 1'000'000;
constexpr size_t PARQUET_MAX_PATH_BYTES = 4096;
constexpr size_t PARQUET_MAX_TOTAL_PATH_BYTES = 64 << 20; /* each path repeats its groups' names */

typedef struct parquet_column {
    /* The names from the root to the leaf, joined by dots. Untrusted, but valid UTF-8: each other
     * byte, and NUL, is U+FFFD. */
    char *path;
    parquet_type type;
} parquet_column;

/* Consumes a list of SchemaElement. Returns its leaves, as an array of parquet_column that owns
 * their paths. Errors are stored in `reader`. */
GArray *read_parquet_schema(thrift_reader *reader);
