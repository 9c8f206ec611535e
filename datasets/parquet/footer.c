#include "datasets/parquet/footer.h"

#include <inttypes.h>

#include "common/error.h"

/* Field IDs of parquet.thrift. */
enum { FILE_SCHEMA = 2, FILE_ROW_GROUPS = 4, FILE_CREATED_BY = 6, FILE_ENCRYPTION_ALGORITHM = 8 };
enum { ROW_GROUP_COLUMNS = 1, ROW_GROUP_NUM_ROWS = 3 };
enum { CHUNK_FILE_PATH = 1, CHUNK_META_DATA = 3, CHUNK_CRYPTO_METADATA = 8 };
enum { METADATA_TYPE = 1, METADATA_FILTER_OFFSET = 14, METADATA_FILTER_LENGTH = 15 };

static constexpr size_t MAX_WRITER_BYTES = 256;

typedef struct footer_parser {
    thrift_reader *reader;
    parquet_footer *footer;
    bool is_encrypted;
    bool has_external_chunks;
} footer_parser;

static parquet_chunk read_column_metadata(thrift_reader *reader) {
    parquet_chunk chunk = {.physical_type = -1};
    for (thrift_struct fields = begin_thrift_struct(reader); find_thrift_field(reader, &fields);) {
        if (fields.field_id == METADATA_TYPE)
            chunk.physical_type = read_thrift_i32(reader);
        else if (fields.field_id == METADATA_FILTER_OFFSET)
            chunk.filter_offset = read_thrift_i64(reader);
        /* Thrift's own readers skip a field of another type, and the length is only a check. */
        else if (fields.field_id == METADATA_FILTER_LENGTH && is_thrift_integer(reader))
            chunk.filter_length_bytes = read_thrift_i32(reader);
    }
    return chunk;
}

static void read_column_chunk(footer_parser *parser) {
    thrift_reader *reader = parser->reader;
    parquet_chunk chunk = {.physical_type = -1};
    size_t path_bytes = 0;
    thrift_struct fields = begin_thrift_struct(reader);
    while (find_thrift_field(reader, &fields)) {
        if (fields.field_id == CHUNK_FILE_PATH)
            read_thrift_string(reader, &path_bytes);
        else if (fields.field_id == CHUNK_META_DATA)
            chunk = read_column_metadata(reader);
    }
    parser->has_external_chunks |= path_bytes > 0;
    parser->is_encrypted |=
        !get_thrift_error(reader) && has_thrift_field(&fields, CHUNK_CRYPTO_METADATA);
    if (chunk.physical_type < 0)
        set_thrift_error(reader, "a column chunk has no type");
    g_array_append_val(parser->footer->chunks, chunk);
}

static void read_row_group(footer_parser *parser) {
    thrift_reader *reader = parser->reader;
    parquet_row_group row_group = {.row_count = -1};
    for (thrift_struct fields = begin_thrift_struct(reader); find_thrift_field(reader, &fields);) {
        if (fields.field_id == ROW_GROUP_NUM_ROWS)
            row_group.row_count = read_thrift_i64(reader);
        else if (fields.field_id == ROW_GROUP_COLUMNS)
            for (thrift_list list = begin_thrift_list(reader); find_thrift_element(reader, &list);
                 row_group.chunk_count++)
                read_column_chunk(parser);
    }
    if (row_group.row_count < 0)
        set_thrift_error(reader, "row group %u has no valid row count",
                         parser->footer->row_groups->len);
    g_array_append_val(parser->footer->row_groups, row_group);
}

static void read_file_metadata(footer_parser *parser) {
    thrift_reader *reader = parser->reader;
    parquet_footer *footer = parser->footer;
    thrift_struct fields = begin_thrift_struct(reader);
    while (find_thrift_field(reader, &fields)) {
        if (fields.field_id == FILE_SCHEMA) {
            footer->columns = read_parquet_schema(reader);
        } else if (fields.field_id == FILE_ROW_GROUPS) {
            for (thrift_list list = begin_thrift_list(reader); find_thrift_element(reader, &list);)
                read_row_group(parser);
        } else if (fields.field_id == FILE_CREATED_BY) {
            size_t size_bytes = 0;
            const char *writer = read_thrift_string(reader, &size_bytes);
            footer->writer = g_utf8_make_valid(writer, (gssize)MIN(size_bytes, MAX_WRITER_BYTES));
        }
    }
    if (!footer->columns || !has_thrift_field(&fields, FILE_ROW_GROUPS))
        set_thrift_error(reader, "the schema or the list of row groups is missing");
    parser->is_encrypted |=
        !get_thrift_error(reader) && has_thrift_field(&fields, FILE_ENCRYPTION_ALGORITHM);
}

/* Chunks are matched to columns by position. */
static void check_chunks(thrift_reader *reader, const parquet_footer *footer) {
    for (size_t group = 0; group < footer->row_groups->len && !get_thrift_error(reader); group++) {
        const uint32_t chunk_count = get_parquet_row_group(footer, group)->chunk_count;
        if (chunk_count != footer->columns->len)
            set_thrift_error(reader, "row group %zu has %" PRIu32 " columns, and the schema has %u",
                             group, chunk_count, footer->columns->len);
        for (size_t i = 0; i < chunk_count && !get_thrift_error(reader); i++) {
            const parquet_column *column = get_parquet_column(footer, i);
            if (get_parquet_chunk(footer, group, i)->physical_type !=
                (int32_t)column->type.physical)
                set_thrift_error(reader, "row group %zu and the schema differ in the type of '%s'",
                                 group, column->path);
        }
    }
}

bool parse_parquet_footer(const uint8_t *bytes, size_t size_bytes, parquet_footer *footer,
                          GError **error) {
    *footer = (parquet_footer){.row_groups = g_array_new(false, false, sizeof(parquet_row_group)),
                               .chunks = g_array_new(false, false, sizeof(parquet_chunk))};
    g_autoptr(thrift_reader) reader = create_thrift_reader(bytes, size_bytes);
    footer_parser parser = {.reader = reader, .footer = footer};
    read_file_metadata(&parser);
    if (parser.is_encrypted)
        return set_error(error, PARQUET_ENCRYPTED_ERROR ": it has encrypted columns");
    if (footer->columns)
        check_chunks(reader, footer);
    if (get_thrift_error(reader))
        return set_error(error, "damaged Parquet footer: %s", get_thrift_error(reader));
    return !parser.has_external_chunks ||
           set_error(error, "Parquet summary files are not supported: the column chunks and their "
                            "filters are in other files");
}

void clear_parquet_footer(parquet_footer *footer) {
    g_clear_pointer(&footer->columns, g_array_unref);
    g_clear_pointer(&footer->row_groups, g_array_unref);
    g_clear_pointer(&footer->chunks, g_array_unref);
    g_clear_pointer(&footer->writer, g_free);
}
