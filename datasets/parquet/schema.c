#include "datasets/parquet/schema.h"

#include <inttypes.h>
#include <string.h>

/* Field IDs of parquet.thrift. */
enum {
    ELEMENT_TYPE = 1,
    ELEMENT_TYPE_LENGTH = 2,
    ELEMENT_NAME = 4,
    ELEMENT_NUM_CHILDREN = 5,
    ELEMENT_CONVERTED_TYPE = 6,
    ELEMENT_SCALE = 7,
    ELEMENT_PRECISION = 8,
    ELEMENT_LOGICAL_TYPE = 10,
};

/* Indexed by ConvertedType, the annotation that preceded LogicalType. Writers of that time used
 * its timestamps for both UTC and local time. */
static const parquet_type converted_types[] = {
    {.logical = LOGICAL_STRING},
    {.logical = LOGICAL_MAP},
    {.logical = LOGICAL_MAP},
    {.logical = LOGICAL_LIST},
    {.logical = LOGICAL_ENUM},
    {.logical = LOGICAL_DECIMAL},
    {.logical = LOGICAL_DATE},
    {.logical = LOGICAL_TIME, .scale = 3},
    {.logical = LOGICAL_TIME, .scale = 6},
    {.logical = LOGICAL_TIMESTAMP, .scale = 3},
    {.logical = LOGICAL_TIMESTAMP, .scale = 6},
    {.logical = LOGICAL_INTEGER, .bit_width = 8, .is_unsigned = true},
    {.logical = LOGICAL_INTEGER, .bit_width = 16, .is_unsigned = true},
    {.logical = LOGICAL_INTEGER, .bit_width = 32, .is_unsigned = true},
    {.logical = LOGICAL_INTEGER, .bit_width = 64, .is_unsigned = true},
    {.logical = LOGICAL_INTEGER, .bit_width = 8},
    {.logical = LOGICAL_INTEGER, .bit_width = 16},
    {.logical = LOGICAL_INTEGER, .bit_width = 32},
    {.logical = LOGICAL_INTEGER, .bit_width = 64},
    {.logical = LOGICAL_JSON},
    {.logical = LOGICAL_BSON},
    {.logical = LOGICAL_INTERVAL},
};

typedef struct schema_element {
    const char *name;
    size_t name_bytes;
    int32_t child_count;
    bool has_type;
    parquet_type type;
} schema_element;

typedef struct schema_parser {
    thrift_reader *reader;
    thrift_list elements;
    GString *path; /* of the current element */
    size_t total_path_bytes;
    GArray *columns;
} schema_parser;

/* Returns the fraction digits of a TimeUnit, whose members are MILLIS, MICROS and NANOS, or 0. */
static int32_t read_time_unit(thrift_reader *reader) {
    int32_t scale = 0;
    for (thrift_struct fields = begin_thrift_struct(reader); find_thrift_field(reader, &fields);)
        scale = fields.field_id >= 1 && fields.field_id <= 3 ? 3 * fields.field_id : 0;
    return scale;
}

/* Each of the parameterized types has two required fields. */
static void read_type_parameters(thrift_reader *reader, parquet_type *type) {
    thrift_struct fields = begin_thrift_struct(reader);
    while (find_thrift_field(reader, &fields)) {
        const bool is_first = fields.field_id == 1;
        if (!is_first && fields.field_id != 2)
            continue;
        if (type->logical == LOGICAL_DECIMAL)
            *(is_first ? &type->scale : &type->precision) = read_thrift_i32(reader);
        else if (type->logical == LOGICAL_INTEGER && is_first)
            type->bit_width = read_thrift_i32(reader);
        else if (type->logical == LOGICAL_INTEGER)
            type->is_unsigned = !read_thrift_bool(reader);
        else if (is_first)
            type->zone = read_thrift_bool(reader) ? ZONE_UTC : ZONE_LOCAL;
        else
            type->scale = read_time_unit(reader);
    }
    if (!has_thrift_field(&fields, 1) || !has_thrift_field(&fields, 2))
        set_thrift_error(reader, "a logical type lacks a parameter");
}

static parquet_type read_logical_type(thrift_reader *reader) {
    parquet_type type = {};
    for (thrift_struct fields = begin_thrift_struct(reader); find_thrift_field(reader, &fields);) {
        const int16_t id = fields.field_id;
        if (type.logical != LOGICAL_NONE)
            set_thrift_error(reader, "a column has two logical types");
        type.logical =
            id > 0 && id < LOGICAL_UNRECOGNIZED ? (logical_type)id : LOGICAL_UNRECOGNIZED;
        if (id == LOGICAL_DECIMAL || id == LOGICAL_INTEGER || id == LOGICAL_TIME ||
            id == LOGICAL_TIMESTAMP)
            read_type_parameters(reader, &type);
    }
    return type;
}

static parquet_type translate_converted_type(int32_t converted_type, int32_t precision,
                                             int32_t scale) {
    if ((size_t)converted_type >= G_N_ELEMENTS(converted_types))
        return (parquet_type){.logical = LOGICAL_UNRECOGNIZED};
    if (converted_types[converted_type].logical == LOGICAL_DECIMAL)
        return (parquet_type){.logical = LOGICAL_DECIMAL, .precision = precision, .scale = scale};
    return converted_types[converted_type];
}

static schema_element read_schema_element(thrift_reader *reader) {
    schema_element element = {};
    int32_t integers[ELEMENT_PRECISION + 1] = {}; /* indexed by field ID */
    thrift_struct fields = begin_thrift_struct(reader);
    while (find_thrift_field(reader, &fields)) {
        if (fields.field_id == ELEMENT_NAME)
            element.name = read_thrift_string(reader, &element.name_bytes);
        else if (fields.field_id == ELEMENT_LOGICAL_TYPE)
            element.type = read_logical_type(reader);
        else if (fields.field_id >= ELEMENT_TYPE && fields.field_id <= ELEMENT_PRECISION)
            integers[fields.field_id] = read_thrift_i32(reader);
    }
    if (element.type.logical == LOGICAL_NONE && has_thrift_field(&fields, ELEMENT_CONVERTED_TYPE))
        element.type = translate_converted_type(
            integers[ELEMENT_CONVERTED_TYPE], integers[ELEMENT_PRECISION], integers[ELEMENT_SCALE]);
    element.has_type = has_thrift_field(&fields, ELEMENT_TYPE);
    element.child_count = integers[ELEMENT_NUM_CHILDREN];
    element.type.length_bytes = integers[ELEMENT_TYPE_LENGTH];
    if (!element.name || element.child_count < 0)
        set_thrift_error(reader, "a schema element has no name, or a negative child count");
    if (integers[ELEMENT_TYPE] >= 0 && integers[ELEMENT_TYPE] < PHYSICAL_TYPE_COUNT)
        element.type.physical = (physical_type)integers[ELEMENT_TYPE];
    else
        set_thrift_error(reader, "unknown physical type %" PRId32, integers[ELEMENT_TYPE]);
    return element;
}

static void add_column(schema_parser *parser, const parquet_type *type) {
    const parquet_column column = {g_utf8_make_valid(parser->path->str, (gssize)parser->path->len),
                                   *type};
    g_array_append_val(parser->columns, column);
    parser->total_path_bytes += parser->path->len;
    if (parser->columns->len > PARQUET_MAX_COLUMN_COUNT)
        set_thrift_error(parser->reader, "the schema exceeds the limit of %" PRIu32 " columns",
                         PARQUET_MAX_COLUMN_COUNT);
    if (parser->total_path_bytes > PARQUET_MAX_TOTAL_PATH_BYTES)
        set_thrift_error(parser->reader, "the column paths exceed the limit of %s in total",
                         format_bytes(PARQUET_MAX_TOTAL_PATH_BYTES).text);
}

/* The list holds the tree in preorder. The root, at depth 0, is not part of any path. */
static void read_subtree(schema_parser *parser, uint32_t depth) {
    thrift_reader *reader = parser->reader;
    if (depth > PARQUET_MAX_SCHEMA_DEPTH)
        set_thrift_error(reader, "schema nesting exceeds the limit of %" PRIu32 " levels",
                         PARQUET_MAX_SCHEMA_DEPTH);
    if (!find_thrift_element(reader, &parser->elements))
        set_thrift_error(reader, "the schema has fewer elements than its groups declare");
    const schema_element element = read_schema_element(reader);
    const size_t parent_bytes = parser->path->len;
    if (parent_bytes + (depth > 1) + element.name_bytes > PARQUET_MAX_PATH_BYTES)
        set_thrift_error(reader, "a column path exceeds the limit of %zu bytes",
                         PARQUET_MAX_PATH_BYTES);
    if (get_thrift_error(reader))
        return;
    if (depth > 0) {
        g_string_append(parser->path, depth > 1 ? "." : "");
        g_string_append_len(parser->path, element.name, (gssize)element.name_bytes);
        if (element.has_type && element.child_count == 0)
            add_column(parser, &element.type);
    }
    for (int32_t i = 0; i < element.child_count && !get_thrift_error(reader); i++)
        read_subtree(parser, depth + 1);
    g_string_truncate(parser->path, parent_bytes);
}

static void clear_column(void *column) {
    g_free(((parquet_column *)column)->path);
}

GArray *read_parquet_schema(thrift_reader *reader) {
    g_autoptr(GString) path = g_string_new(nullptr);
    schema_parser parser = {reader, begin_thrift_list(reader), path,
                            .columns = g_array_new(false, false, sizeof(parquet_column))};
    g_array_set_clear_func(parser.columns, clear_column);
    read_subtree(&parser, 0);
    while (find_thrift_element(reader, &parser.elements))
        set_thrift_error(reader, "the schema has more elements than its groups declare");
    return parser.columns;
}
