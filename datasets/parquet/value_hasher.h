/* Converts a value, as SQL prints it, to the hashes under which a Parquet filter may hold it. */
#pragma once

#include "bloomlab.h"
#include "datasets/parquet/column_type.h"

/* A value has several hashes if it has several encodings, as zero has 0.0 and -0.0. */
constexpr size_t MAX_VALUE_HASH_COUNT = PARQUET_MAX_DECIMAL_BYTES;

/* In place of a count: the text has too many possible encodings to look up, as NaN has. */
constexpr size_t UNBOUNDED_HASH_COUNT = SIZE_MAX;

/* Writes up to MAX_VALUE_HASH_COUNT hashes, and returns their count. Returns 0 if `text` is
 * malformed, or if the type cannot represent it. Thread-safe. */
typedef size_t value_hash_function(const parquet_type *type, bl_key text, uint64_t *hashes);

typedef struct value_hasher {
    value_hash_function *hash_value; /* null for an unsupported type */
    const char *syntax;              /* follows "expected " in a message */
} value_hasher;

value_hasher select_value_hasher(const parquet_type *type);

/* For a string or binary column whose values are given as `key_type`: text, hex or uuid. */
value_hasher select_byte_hasher(bl_key_type key_type);
