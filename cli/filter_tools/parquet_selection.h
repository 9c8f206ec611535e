/* The options that select the columns and row groups of a Parquet file. */
#pragma once

#include "common/options/options.h"
#include "datasets/parquet/parquet_file.h"

extern const option_spec parquet_options[]; /* --parquet-column --row-group */

typedef struct index_range {
    size_t start;
    size_t end;
} index_range;

typedef struct parquet_selection {
    parquet_file *file;
    index_range columns;
    index_range row_groups;
} parquet_selection;

/* Whether `path` is to be read as a whole Parquet file: by its content, or since one of
 * parquet_options or `parquet_only_option` is set. */
bool is_parquet_input(const option_set *options, const char *path, const char *parquet_only_option);

/* Without the options, it selects everything. `selection` is initially zero. */
[[nodiscard]] bool open_parquet_selection(const option_set *options, const char *path,
                                          parquet_selection *selection, GError **error);
void clear_parquet_selection(parquet_selection *selection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(parquet_selection, clear_parquet_selection)

/* Returns a column's path for a terminal, escaped and abbreviated. The caller frees it. */
char *format_column_path(const parquet_column *column);

/* Returns "the columns with filters are a and b", or that there are none. The caller frees it. */
char *describe_filtered_columns(const parquet_footer *footer);
