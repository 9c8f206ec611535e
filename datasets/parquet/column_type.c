#include "datasets/parquet/column_type.h"

#include <glib.h>

static const struct {
    const char *name;
    int32_t stored_bytes;
    value_kind kind; /* without an annotation */
} physical_types[PHYSICAL_TYPE_COUNT] = {
    [PHYSICAL_BOOLEAN] = {"BOOLEAN", 0, VALUE_UNSUPPORTED},
    [PHYSICAL_INT32] = {"INT32", 4, VALUE_INTEGER},
    [PHYSICAL_INT64] = {"INT64", 8, VALUE_INTEGER},
    [PHYSICAL_INT96] = {"INT96", 12, VALUE_TIMESTAMP},
    [PHYSICAL_FLOAT] = {"FLOAT", 4, VALUE_FLOATING_POINT},
    [PHYSICAL_DOUBLE] = {"DOUBLE", 8, VALUE_FLOATING_POINT},
    [PHYSICAL_BYTE_ARRAY] = {"BYTE_ARRAY", 0, VALUE_BINARY},
    [PHYSICAL_FIXED_LEN_BYTE_ARRAY] = {"FIXED_LEN_BYTE_ARRAY", 0, VALUE_BINARY},
};

static constexpr uint32_t INTEGER_MASK = 1 << PHYSICAL_INT32 | 1 << PHYSICAL_INT64;
static constexpr uint32_t FIXED_MASK = 1 << PHYSICAL_FIXED_LEN_BYTE_ARRAY;
static constexpr uint32_t ARRAY_MASK = 1 << PHYSICAL_BYTE_ARRAY | FIXED_MASK;

static const struct {
    const char *name;
    value_kind kind;
    uint32_t physical_mask; /* the physical types that it may annotate */
    int32_t stored_bytes;   /* required, unless it is 0 */
} logical_types[] = {
    [LOGICAL_NONE] = {.name = ""},
    [LOGICAL_STRING] = {"STRING", VALUE_STRING, ARRAY_MASK, 0},
    [LOGICAL_MAP] = {.name = "MAP"},
    [LOGICAL_LIST] = {.name = "LIST"},
    [LOGICAL_ENUM] = {"ENUM", VALUE_STRING, ARRAY_MASK, 0},
    [LOGICAL_DECIMAL] = {"DECIMAL", VALUE_DECIMAL, INTEGER_MASK | ARRAY_MASK, 0},
    [LOGICAL_DATE] = {"DATE", VALUE_DATE, INTEGER_MASK, 4},
    [LOGICAL_TIME] = {"TIME", VALUE_TIME, INTEGER_MASK, 0},
    [LOGICAL_TIMESTAMP] = {"TIMESTAMP", VALUE_TIMESTAMP, INTEGER_MASK, 8},
    [LOGICAL_INTERVAL] = {.name = "INTERVAL"},
    [LOGICAL_INTEGER] = {"INT", VALUE_INTEGER, INTEGER_MASK, 0},
    [LOGICAL_NULL] = {.name = "NULL"},
    [LOGICAL_JSON] = {"JSON", VALUE_STRING, ARRAY_MASK, 0},
    [LOGICAL_BSON] = {"BSON", VALUE_BINARY, ARRAY_MASK, 0},
    [LOGICAL_UUID] = {"UUID", VALUE_UUID, FIXED_MASK, 16},
    [LOGICAL_FLOAT16] = {"FLOAT16", VALUE_FLOATING_POINT, FIXED_MASK, 2},
    [LOGICAL_VARIANT] = {.name = "VARIANT"},
    [LOGICAL_GEOMETRY] = {.name = "GEOMETRY"},
    [LOGICAL_GEOGRAPHY] = {.name = "GEOGRAPHY"},
    [LOGICAL_UNRECOGNIZED] = {.name = "UNRECOGNIZED"},
};

int32_t get_stored_bytes(const parquet_type *type) {
    return type->physical == PHYSICAL_FIXED_LEN_BYTE_ARRAY
               ? type->length_bytes
               : physical_types[type->physical].stored_bytes;
}

static bool has_valid_parameters(const parquet_type *type) {
    const int32_t stored_bytes = get_stored_bytes(type);
    switch (type->logical) {
    case LOGICAL_DECIMAL:
        return type->precision >= 1 && type->precision <= PARQUET_MAX_DECIMAL_PRECISION &&
               type->scale >= 0 && type->scale <= type->precision &&
               stored_bytes <= PARQUET_MAX_DECIMAL_BYTES;
    case LOGICAL_INTEGER:
        return type->bit_width >= 8 && type->bit_width <= 8 * stored_bytes;
    case LOGICAL_TIME:
        return type->scale > 0 && stored_bytes == (type->scale == 3 ? 4 : 8);
    case LOGICAL_TIMESTAMP:
        return type->scale > 0;
    default:
        return true;
    }
}

value_kind get_value_kind(const parquet_type *type) {
    if (type->physical == PHYSICAL_FIXED_LEN_BYTE_ARRAY && type->length_bytes <= 0)
        return VALUE_UNSUPPORTED;
    if (type->logical == LOGICAL_NONE)
        return physical_types[type->physical].kind;
    const int32_t required_bytes = logical_types[type->logical].stored_bytes;
    const bool is_valid = (logical_types[type->logical].physical_mask >> type->physical & 1) &&
                          (required_bytes == 0 || required_bytes == get_stored_bytes(type)) &&
                          has_valid_parameters(type);
    return is_valid ? logical_types[type->logical].kind : VALUE_UNSUPPORTED;
}

const char *get_physical_type_name(physical_type type) {
    return physical_types[type].name;
}

formatted_text format_parquet_type(const parquet_type *type) {
    formatted_text result;
    char *text = result.text;
    const size_t capacity = sizeof result.text;
    const char *name = logical_types[type->logical].name;
    if (type->logical == LOGICAL_DECIMAL)
        g_snprintf(text, capacity, "%s(%d,%d)", name, type->precision, type->scale);
    else if (type->logical == LOGICAL_INTEGER)
        g_snprintf(text, capacity, "%s%s%d", type->is_unsigned ? "U" : "", name, type->bit_width);
    else if (type->logical == LOGICAL_TIME || type->logical == LOGICAL_TIMESTAMP)
        g_snprintf(text, capacity, "%s(%d)%s", name, type->scale,
                   type->zone == ZONE_UTC ? " UTC" : "");
    else if (type->logical != LOGICAL_NONE)
        g_strlcpy(text, name, capacity);
    else if (type->physical == PHYSICAL_FIXED_LEN_BYTE_ARRAY)
        g_snprintf(text, capacity, "BINARY(%d)", type->length_bytes);
    else if (type->physical == PHYSICAL_BYTE_ARRAY)
        g_strlcpy(text, "BINARY", capacity);
    else
        g_strlcpy(text, get_physical_type_name(type->physical), capacity);
    return result;
}
