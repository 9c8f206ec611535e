/* Apache Thrift decodes the protocol. Two parts of the library are unsafe on untrusted input, and
 * are not used: ThriftMemoryBuffer moves all remaining bytes on each read, which takes quadratic
 * time, and thrift_protocol_skip() recurses without a limit. */
#include "datasets/parquet/thrift_reader.h"

#include <inttypes.h>
#include <string.h>
#include <thrift/c_glib/protocol/thrift_compact_protocol.h>

#include "common/error.h"

typedef struct span_transport {
    ThriftTransport parent;
    const uint8_t *bytes;
    size_t size_bytes;
    size_t offset;
} span_transport;

struct thrift_reader {
    span_transport *transport;
    ThriftProtocol *protocol;
    ThriftType value_type; /* of the current value; T_VOID once it is consumed */
    uint32_t depth;
    GError *error;
};

static gboolean check_available_bytes(ThriftTransport *transport, glong size_bytes,
                                      GError **error) {
    const span_transport *span = (span_transport *)transport;
    return (size_t)size_bytes <= span->size_bytes - span->offset ||
           set_error(error, "a value extends past the end");
}

static gint32 read_span(ThriftTransport *transport, void *buffer, guint32 size_bytes,
                        GError **error) {
    span_transport *span = (span_transport *)transport;
    if (!check_available_bytes(transport, size_bytes, error))
        return -1;
    if (size_bytes == 1) /* nearly every call */
        *(uint8_t *)buffer = span->bytes[span->offset];
    else
        memcpy(buffer, span->bytes + span->offset, size_bytes);
    span->offset += size_bytes;
    return (gint32)size_bytes;
}

static void init_span_class(void *class_data, void *) {
    ThriftTransportClass *transport_class = class_data;
    transport_class->read = transport_class->read_all = read_span;
    transport_class->checkReadBytesAvailable = check_available_bytes;
}

static GType span_transport_type;

static void *register_span_transport(void *) {
    span_transport_type = g_type_register_static_simple(
        THRIFT_TYPE_TRANSPORT, "BloomlabSpanTransport", sizeof(ThriftTransportClass),
        init_span_class, sizeof(span_transport), nullptr, 0);
    return nullptr;
}

thrift_reader *create_thrift_reader(const uint8_t *bytes, size_t size_bytes) {
    static GOnce registration = G_ONCE_INIT;
    g_once(&registration, register_span_transport, nullptr);
    thrift_reader *reader = g_new0(thrift_reader, 1);
    reader->transport = g_object_new(span_transport_type, nullptr);
    reader->transport->bytes = bytes;
    reader->transport->size_bytes = size_bytes;
    /* The library allocates a string before it reads it, so the limit bounds that allocation. */
    reader->protocol =
        g_object_new(THRIFT_TYPE_COMPACT_PROTOCOL, "transport", reader->transport, "string_limit",
                     (gint32)size_bytes, "container_limit", (gint32)size_bytes, nullptr);
    reader->value_type = T_STRUCT;
    return reader;
}

void free_thrift_reader(thrift_reader *reader) {
    g_object_unref(reader->protocol);
    g_object_unref(reader->transport);
    g_clear_error(&reader->error);
    g_free(reader);
}

void set_thrift_error(thrift_reader *reader, const char *format, ...) {
    if (reader->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    reader->error = g_error_new_valist(BLOOMLAB_ERROR, ERROR_INVALID_ARGUMENT, format, arguments);
    va_end(arguments);
}

const char *get_thrift_error(const thrift_reader *reader) {
    return reader->error ? reader->error->message : nullptr;
}

size_t get_thrift_offset(const thrift_reader *reader) {
    return reader->transport->offset;
}

/* Returns true if the caller must now read a value of `type` from the protocol. */
static bool consume_value(thrift_reader *reader, ThriftType type) {
    if (reader->value_type != type)
        set_thrift_error(reader, "the value at byte %zu has Thrift type %d; expected %d",
                         get_thrift_offset(reader), reader->value_type, type);
    reader->value_type = T_VOID;
    return !reader->error;
}

static bool enter_container(thrift_reader *reader, ThriftType type) {
    if (reader->depth == THRIFT_MAX_DEPTH)
        set_thrift_error(reader, "Thrift nesting exceeds the limit of %" PRIu32 " levels",
                         THRIFT_MAX_DEPTH);
    const bool success = consume_value(reader, type);
    reader->depth += success;
    return success;
}

/* A set is encoded as a list. */
static thrift_list begin_collection(thrift_reader *reader, ThriftType type) {
    if (!enter_container(reader, type))
        return (thrift_list){};
    ThriftType key_type = T_STOP;
    ThriftType value_type = T_STOP;
    guint32 count = 0;
    if (type != T_MAP) {
        thrift_protocol_read_list_begin(reader->protocol, &value_type, &count, &reader->error);
        return (thrift_list){count, {(uint8_t)value_type, (uint8_t)value_type}, true};
    }
    thrift_protocol_read_map_begin(reader->protocol, &key_type, &value_type, &count,
                                   &reader->error);
    return (thrift_list){2 * (uint64_t)count, {(uint8_t)key_type, (uint8_t)value_type}, true};
}

thrift_list begin_thrift_list(thrift_reader *reader) {
    return begin_collection(reader, T_LIST);
}

thrift_struct begin_thrift_struct(thrift_reader *reader) {
    if (!enter_container(reader, T_STRUCT))
        return (thrift_struct){};
    thrift_protocol_read_struct_begin(reader->protocol, &(char *){}, nullptr);
    return (thrift_struct){.is_open = true};
}

static void skip_value(thrift_reader *reader) {
    const ThriftType type = reader->error ? T_VOID : reader->value_type;
    switch (type) {
    case T_VOID:
        return;
    case T_BOOL:
        read_thrift_bool(reader);
        return;
    case T_DOUBLE:
        if (consume_value(reader, T_DOUBLE))
            thrift_protocol_read_double(reader->protocol, &(double){}, &reader->error);
        return;
    case T_STRING:
        read_thrift_string(reader, &(size_t){});
        return;
    case T_STRUCT:
        for (thrift_struct fields = begin_thrift_struct(reader);
             find_thrift_field(reader, &fields);) {
        }
        return;
    case T_LIST:
    case T_SET:
    case T_MAP:
        for (thrift_list list = begin_collection(reader, type);
             find_thrift_element(reader, &list);) {
        }
        return;
    default: /* also rejects a list of T_STOP, whose elements would take no bytes */
        read_thrift_i64(reader);
    }
}

bool find_thrift_field(thrift_reader *reader, thrift_struct *fields) {
    if (!fields->is_open)
        return false;
    skip_value(reader);
    ThriftType type = T_STOP;
    if (!reader->error)
        thrift_protocol_read_field_begin(reader->protocol, &(char *){}, &type, &fields->field_id,
                                         &reader->error);
    if (!reader->error && type != T_STOP && fields->field_id >= 0 && fields->field_id < 32) {
        if (has_thrift_field(fields, (uint32_t)fields->field_id))
            set_thrift_error(reader, "field %d occurs twice in a struct", fields->field_id);
        fields->field_mask |= UINT32_C(1) << fields->field_id;
    }
    fields->is_open = !reader->error && type != T_STOP;
    if (fields->is_open) {
        reader->value_type = type;
        return true;
    }
    /* After an error too, since it frees the protocol's stack entry. */
    thrift_protocol_read_struct_end(reader->protocol, nullptr);
    reader->depth--;
    return false;
}

bool find_thrift_element(thrift_reader *reader, thrift_list *list) {
    if (!list->is_open)
        return false;
    skip_value(reader);
    list->is_open = !reader->error && list->remaining_count > 0;
    if (list->is_open)
        reader->value_type = list->element_types[list->remaining_count-- % 2];
    else
        reader->depth--;
    return list->is_open;
}

bool is_thrift_integer(const thrift_reader *reader) {
    const ThriftType type = reader->value_type;
    return type == T_BYTE || type == T_I16 || type == T_I32 || type == T_I64;
}

int64_t read_thrift_i64(thrift_reader *reader) {
    const ThriftType type = is_thrift_integer(reader) ? reader->value_type : T_I64;
    if (!consume_value(reader, type))
        return 0;
    if (type == T_BYTE) {
        gint8 byte = 0;
        thrift_protocol_read_byte(reader->protocol, &byte, &reader->error);
        return byte;
    }
    gint64 value = 0; /* every wider integer has the same encoding */
    thrift_protocol_read_i64(reader->protocol, &value, &reader->error);
    return value;
}

int32_t read_thrift_i32(thrift_reader *reader) {
    const int64_t value = read_thrift_i64(reader);
    if (value >= INT32_MIN && value <= INT32_MAX)
        return (int32_t)value;
    set_thrift_error(reader, "a 32-bit field has the value %" PRId64, value);
    return 0;
}

bool read_thrift_bool(thrift_reader *reader) {
    gboolean value = false;
    if (consume_value(reader, T_BOOL))
        thrift_protocol_read_bool(reader->protocol, &value, &reader->error);
    return value;
}

const char *read_thrift_string(thrift_reader *reader, size_t *size_bytes) {
    void *copy = nullptr;
    guint32 length = 0;
    if (consume_value(reader, T_STRING) &&
        thrift_protocol_read_binary(reader->protocol, &copy, &length, &reader->error) >= 0)
        g_free(copy);
    *size_bytes = reader->error ? 0 : length;
    return (const char *)reader->transport->bytes + reader->transport->offset - *size_bytes;
}
