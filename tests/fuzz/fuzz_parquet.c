/* Reads the input as a Parquet file and as a bare footer, and parses text as each column's type. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "datasets/parquet/parquet_file.h"
#include "datasets/parquet/value_hasher.h"

static void check_value(const parquet_type *type, const char *text) {
    const value_hasher hasher = select_value_hasher(type);
    if (!hasher.hash_value)
        return;
    /* Without the terminator, so that ASan detects a read past the end. */
    const size_t size_bytes = strlen(text);
    g_autofree char *copy = g_memdup2(text, MAX(size_bytes, 1));
    uint64_t hashes[MAX_VALUE_HASH_COUNT];
    const size_t count = hasher.hash_value(type, (bl_key){copy, size_bytes}, hashes);
    g_assert(count <= MAX_VALUE_HASH_COUNT || count == UNBOUNDED_HASH_COUNT);
}

static void check_footer(const parquet_footer *footer) {
    g_assert(footer->chunks->len == (size_t)footer->columns->len * footer->row_groups->len);
    for (size_t i = 0; i < footer->columns->len; i++) {
        const parquet_column *column = get_parquet_column(footer, i);
        g_assert(g_utf8_validate(column->path, -1, nullptr));
        g_assert(*format_parquet_type(&column->type).text);
        check_value(&column->type, column->path);
        check_value(&column->type, footer->writer ? footer->writer : "");
    }
}

static void check_file(const char *path) {
    g_autoptr(GError) error = nullptr;
    g_autoptr(parquet_file) file = open_parquet_file(path, &error);
    g_assert((file == nullptr) == (error != nullptr));
    if (!file)
        return;
    check_footer(&file->footer);
    const size_t column_count = file->footer.columns->len;
    for (size_t i = 0; i < file->footer.chunks->len && !error; i++) {
        bl_filter *filter = nullptr;
        const bool success =
            read_parquet_filter(file, i / column_count, i % column_count, &filter, &error);
        g_assert(success == (error == nullptr));
        bl_free(filter);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (size_bytes == 0 || data[0] == 'P') {
        check_file(write_memory_file(data, size_bytes));
        return 0;
    }
    g_autoptr(GError) error = nullptr;
    parquet_footer footer;
    const bool success = parse_parquet_footer(data, size_bytes, &footer, &error);
    g_assert(success == (error == nullptr));
    if (success)
        check_footer(&footer);
    clear_parquet_footer(&footer);
    return 0;
}
