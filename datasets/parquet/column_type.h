/* The type of a Parquet column. */
#pragma once

#include <stdint.h>

#include "common/format.h"

constexpr int32_t PARQUET_MAX_DECIMAL_PRECISION = 76;
constexpr int32_t PARQUET_MAX_DECIMAL_BYTES = 32;

/* The values of the format's Type. */
typedef enum physical_type {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTE_ARRAY,
    PHYSICAL_FIXED_LEN_BYTE_ARRAY,
    PHYSICAL_TYPE_COUNT,
} physical_type;

/* The field IDs of the format's LogicalType. */
typedef enum logical_type {
    LOGICAL_NONE,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTERVAL,
    LOGICAL_INTEGER,
    LOGICAL_NULL,
    LOGICAL_JSON,
    LOGICAL_BSON,
    LOGICAL_UUID,
    LOGICAL_FLOAT16,
    LOGICAL_VARIANT,
    LOGICAL_GEOMETRY,
    LOGICAL_GEOGRAPHY,
    LOGICAL_UNRECOGNIZED,
} logical_type;

typedef enum time_zone_kind { ZONE_UNSPECIFIED, ZONE_LOCAL, ZONE_UTC } time_zone_kind;

typedef struct parquet_type {
    physical_type physical;
    logical_type logical;
    int32_t length_bytes; /* of a FIXED_LEN_BYTE_ARRAY */
    int32_t precision;    /* of a DECIMAL */
    int32_t scale;        /* fraction digits of a DECIMAL, or of the seconds of a time */
    int32_t bit_width;    /* of an INTEGER */
    bool is_unsigned;
    time_zone_kind zone;
} parquet_type;

/* How text becomes the stored bytes. */
typedef enum value_kind {
    VALUE_UNSUPPORTED,
    VALUE_INTEGER,
    VALUE_FLOATING_POINT,
    VALUE_DECIMAL,
    VALUE_DATE,
    VALUE_TIME,
    VALUE_TIMESTAMP,
    VALUE_UUID,
    VALUE_STRING,
    VALUE_BINARY,
} value_kind;

/* VALUE_UNSUPPORTED also for an annotation that is invalid for the physical type. */
value_kind get_value_kind(const parquet_type *type);

/* The size of a stored value; 0 for a BYTE_ARRAY or a BOOLEAN. */
int32_t get_stored_bytes(const parquet_type *type);

/* "UINT16", "DECIMAL(9,2)", "TIMESTAMP(6) UTC", "BINARY(16)". */
formatted_text format_parquet_type(const parquet_type *type);
const char *get_physical_type_name(physical_type type);
