/* Looks values up in the Bloom filters of one column of a Parquet file. */
#pragma once

#include "common/options/options.h"
#include "datasets/reader/key_reader.h"

typedef struct parquet_lookup parquet_lookup;

/* Loads the selected filters, and sets `format` to the syntax of the files of values. */
parquet_lookup *create_parquet_lookup(const option_set *options, const char *path,
                                      key_format *format, GError **error);
void free_parquet_lookup(parquet_lookup *lookup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(parquet_lookup, free_parquet_lookup)

/* Prints nothing if every row group has a filter. */
void warn_of_missing_filters(const parquet_lookup *lookup);

/* A CSV row with an empty field has no key, but may denote the empty string. */
bool may_contain_empty_value(const parquet_lookup *lookup);

/* Writes one bit for each key, which is set if any row group may contain it. Thread-safe. */
[[nodiscard]] bool look_up_parquet_batch(const parquet_lookup *lookup, const record_batch *batch,
                                         uint8_t *hit_bits, size_t *hit_count, GError **error);

/* Prints each record that any row group may contain, after the list of those row groups and a tab.
 * A batch without a reader has records without a terminator, so they get `terminator`. */
[[nodiscard]] bool print_row_group_lists(const parquet_lookup *lookup, const record_batch *batch,
                                         char terminator, GError **error);
