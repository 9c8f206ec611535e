/* Writes Parquet files that have a footer and Bloom filters, but no data pages. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "bloomlab.h"
#include "datasets/parquet/column_type.h"
#include "tests/support/support.h"

enum {
    COMPACT_I32 = 5,
    COMPACT_I64 = 6,
    COMPACT_BINARY = 8,
    COMPACT_LIST = 9,
    COMPACT_STRUCT = 12
};

/* Raw bytes, as an initializer of a bl_key. */
#define LITERAL_BYTES(literal) {literal, sizeof(literal) - 1}

static inline void append_varint(GString *output, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(output, (char)(value | 0x80));
    g_string_append_c(output, (char)value);
}

/* The long form of a field header, which is independent of the previous field. */
static inline void append_field(GString *output, int type, uint64_t field_id) {
    g_string_append_c(output, (char)type);
    append_varint(output, 2 * field_id);
}

static inline void append_integer(GString *output, int type, uint64_t field_id, int64_t value) {
    append_field(output, type, field_id);
    append_varint(output, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

static inline void append_string(GString *output, uint64_t field_id, const char *text) {
    append_field(output, COMPACT_BINARY, field_id);
    append_varint(output, strlen(text));
    g_string_append(output, text);
}

static inline void begin_struct_list(GString *output, uint64_t field_id, size_t count) {
    append_field(output, COMPACT_LIST, field_id);
    g_string_append_c(output, (char)(0xf0 | COMPACT_STRUCT));
    append_varint(output, count);
}

static inline void end_struct(GString *output, bl_key extra_fields) {
    if (extra_fields.data)
        g_string_append_len(output, extra_fields.data, (gssize)extra_fields.size_bytes);
    g_string_append_c(output, 0);
}

static inline void append_group(GString *output, const char *name, int64_t child_count) {
    append_string(output, 4, name);
    append_integer(output, COMPACT_I32, 5, child_count);
    end_struct(output, (bl_key){});
}

/* In row group g, the filter has `key_count` integers from 10000 g: as decimal text in a BYTE_ARRAY
 * column, and otherwise as 8 bytes. */
typedef struct test_column {
    const char *name; /* null ends the list */
    physical_type physical;
    uint32_t key_count;
    uint64_t filter_bytes;       /* 0 selects 1024 */
    uint32_t missing_group_mask; /* the row groups without a filter */
    const char *extra_key;       /* in the last row group */
    bl_key schema_fields;
} test_column;

typedef struct test_file {
    test_column columns[8];
    uint32_t row_group_count;
    bool omits_lengths;
    int64_t offset_error; /* added to each filter's offset */
    int64_t length_error;
    bool shares_one_filter;
    long data_bytes; /* a hole before the filters */
    bl_key chunk_fields;
    bl_key file_fields;
} test_file;

static inline void write_test_filter(FILE *stream, const test_column *column, uint64_t group,
                                     bool is_last) {
    bl_filter *filter = nullptr;
    const bl_spec spec = {.variant = "parquet",
                          .m = 8 * (column->filter_bytes ? column->filter_bytes : 1024)};
    assert_int_equal(bl_create(&spec, &filter, nullptr), BL_OK);
    for (uint64_t key = 10000 * group; key < 10000 * group + column->key_count; key++) {
        g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, key);
        if (column->physical == PHYSICAL_BYTE_ARRAY)
            bl_add(filter, text, strlen(text));
        else
            bl_add_u64(filter, key);
    }
    if (is_last && column->extra_key)
        bl_add(filter, column->extra_key, strlen(column->extra_key));
    const size_t size_bytes = bl_exported_bytes(filter);
    g_autofree char *bytes = g_malloc(size_bytes);
    assert_int_equal(bl_export_memory(filter, bytes, size_bytes, nullptr), BL_OK);
    assert_int_equal(fwrite(bytes, 1, size_bytes, stream), size_bytes);
    bl_free(filter);
}

static inline void append_test_chunk(GString *footer, FILE *stream, const test_file *file,
                                     const test_column *column, uint32_t group) {
    append_field(footer, COMPACT_STRUCT, 3);
    append_integer(footer, COMPACT_I32, 1, column->physical);
    if (group >= 32 || !(column->missing_group_mask >> group & 1)) {
        if (file->shares_one_filter)
            assert_int_equal(fseek(stream, 4, SEEK_SET), 0);
        const long offset = ftell(stream);
        write_test_filter(stream, column, group, group + 1 == file->row_group_count);
        append_integer(footer, COMPACT_I64, 14, offset + file->offset_error);
        if (!file->omits_lengths)
            append_integer(footer, COMPACT_I32, 15, ftell(stream) - offset + file->length_error);
    }
    end_struct(footer, (bl_key){});
    end_struct(footer, file->chunk_fields);
}

static inline void write_parquet_file(const char *path, const test_file *file) {
    FILE *stream = fopen(path, "wb");
    g_assert(stream);
    fputs("PAR1", stream);
    assert_int_equal(fseek(stream, file->data_bytes, SEEK_CUR), 0);
    size_t column_count = 0;
    while (file->columns[column_count].name)
        column_count++;
    g_autoptr(GString) footer = g_string_new(nullptr);
    begin_struct_list(footer, 2, column_count + 1);
    append_group(footer, "root", (int64_t)column_count);
    for (const test_column *column = file->columns; column->name; column++) {
        append_integer(footer, COMPACT_I32, 1, column->physical);
        append_string(footer, 4, column->name);
        end_struct(footer, column->schema_fields);
    }
    begin_struct_list(footer, 4, file->row_group_count);
    for (uint32_t group = 0; group < file->row_group_count; group++) {
        begin_struct_list(footer, 1, column_count);
        for (const test_column *column = file->columns; column->name; column++)
            append_test_chunk(footer, stream, file, column, group);
        append_integer(footer, COMPACT_I64, 3, 5000);
        end_struct(footer, (bl_key){});
    }
    end_struct(footer, file->file_fields);
    fwrite(footer->str, 1, footer->len, stream);
    fwrite(&(uint32_t){GUINT32_TO_LE((uint32_t)footer->len)}, sizeof(uint32_t), 1, stream);
    fputs("PAR1", stream);
    assert_int_equal(fclose(stream), 0);
}
