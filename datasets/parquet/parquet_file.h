/* Reads the footer and the Bloom filters of a Parquet file, and none of its data. Error messages
 * include the path. */
#pragma once

#include "bloomlab.h"
#include "datasets/parquet/footer.h"

#define PARQUET_VARIANT "parquet"

typedef struct parquet_file {
    const char *path; /* borrowed */
    int descriptor;
    uint64_t footer_offset;
    uint64_t loaded_bytes; /* of all filters read so far */
    parquet_footer footer;
    GArray *section_offsets; /* of uint64_t, ascending: those of the filters and of the footer */
} parquet_file;

/* Whether `path` is a regular file that starts like a Parquet file. A pipe is left unread. */
bool is_parquet_file(const char *path);

parquet_file *open_parquet_file(const char *path, GError **error);
void close_parquet_file(parquet_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(parquet_file, close_parquet_file)

/* Sets *filter, which the caller frees, to null if the chunk has none. */
[[nodiscard]] bool read_parquet_filter(parquet_file *file, size_t row_group_index,
                                       size_t column_index, bl_filter **filter, GError **error);
