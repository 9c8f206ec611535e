/* A filter holds XXH64, with seed 0, of each value's plain encoding without a length prefix. */
#include "datasets/parquet/value_hasher.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "datasets/parquet/date_time.h"
#include "datasets/parquet/decimal.h"
#include "datasets/parquet/text_cursor.h"
#include "datasets/reader/key_decoder.h"

static constexpr int64_t EPOCH_JULIAN_DAY = 2'440'588;
static constexpr size_t MAX_FLOAT_LENGTH = 200; /* 2^-149 has 149 decimal places */
static constexpr size_t STACK_BUFFER_BYTES = 256;
static constexpr size_t DECIMAL128_BYTES = 16;

/* Hashes the low 2, 4 or 8 bytes. Constant sizes let the compiler specialize XXH64. */
[[gnu::flatten]] static uint64_t hash_word(uint64_t word, int32_t size_bytes) {
    const uint64_t bytes = GUINT64_TO_LE(word);
    if (size_bytes == 8)
        return XXH64(&bytes, 8, 0);
    return size_bytes == 4 ? XXH64(&bytes, 4, 0) : XXH64(&bytes, 2, 0);
}

static bool decode_word(bl_key_type key_type, bl_key text, uint64_t *word) {
    size_t size_bytes = 0;
    uint64_t words[DECODED_KEY_MIN_BYTES / sizeof(uint64_t)] = {};
    const bool is_valid = decode_key(key_type, text, (uint8_t *)words, &size_bytes);
    *word = GUINT64_FROM_LE(words[0]);
    return is_valid && size_bytes > 0;
}

/* An integer narrower than its physical type is extended to it. */
static size_t hash_integer(const parquet_type *type, bl_key text, uint64_t *hashes) {
    const int32_t stored_bytes = type->physical == PHYSICAL_INT32 ? 4 : 8;
    const int32_t bit_width = type->logical == LOGICAL_NONE ? 8 * stored_bytes : type->bit_width;
    uint64_t word = 0;
    if (!decode_word(type->is_unsigned ? BL_KEY_U64 : BL_KEY_I64, text, &word))
        return 0;
    const uint64_t bias = type->is_unsigned ? 0 : UINT64_C(1) << (bit_width - 1);
    hashes[0] = hash_word(word, stored_bytes);
    return word + bias <= UINT64_MAX >> (64 - bit_width);
}

/* Rounds once: through a double, a value close to the midpoint of two floats could round twice. */
static bool parse_float(bl_key text, float *value) {
    const text_cursor cursor = create_text_cursor(text);
    const size_t length = (size_t)(cursor.end - cursor.next);
    char copy[MAX_FLOAT_LENGTH + 1];
    if (length == 0 || length > MAX_FLOAT_LENGTH)
        return false;
    *(char *)mempcpy(copy, cursor.next, length) = '\0';
    char *end = nullptr;
    errno = 0;
    *value = strtof(copy, &end);
    return end == copy + length && !(errno == ERANGE && (isinf(*value) || *value == 0));
}

/* Sets *value to the number, and *bits to its encoding in `size_bytes`. */
static bool encode_floating_point(bl_key text, int32_t size_bytes, double *value, uint64_t *bits) {
    if (size_bytes == 4) {
        union {
            float value;
            uint32_t bits;
        } single = {};
        const bool is_valid = parse_float(text, &single.value);
        *value = single.value;
        *bits = single.bits;
        return is_valid;
    }
    if (!decode_word(BL_KEY_F64, text, bits))
        return false;
    memcpy(value, bits, sizeof *value);
    if (size_bytes == 8)
        return true;
    const union {
        _Float16 value;
        uint16_t bits;
    } half = {(_Float16)*value};
    *bits = half.bits;
    const double rounded = (double)half.value;
    return !isinf(rounded) == !isinf(*value) && (rounded == 0) == (*value == 0);
}

/* Writers hash the bits unchanged, whereas SQL equates both zeros, and all NaNs. */
static size_t hash_floating_point(const parquet_type *type, bl_key text, uint64_t *hashes) {
    const int32_t size_bytes = get_stored_bytes(type);
    double value = 0;
    uint64_t bits = 0;
    if (!encode_floating_point(text, size_bytes, &value, &bits))
        return 0;
    if (isnan(value))
        return UNBOUNDED_HASH_COUNT;
    hashes[0] = hash_word(bits, size_bytes);
    if (value != 0)
        return 1;
    hashes[1] = hash_word(bits ^ UINT64_C(1) << (8 * size_bytes - 1), size_bytes);
    return 2;
}

/* In an array, the unscaled value is big-endian two's complement. A BYTE_ARRAY should have the
 * minimum length, but may be sign-extended, so each length up to the writer's word size counts. */
static size_t hash_decimal(const parquet_type *type, bl_key text, uint64_t *hashes) {
    unscaled_decimal value = 0;
    if (!parse_decimal(text, type->precision, type->scale, &value))
        return 0;
    const int32_t stored_bytes = get_stored_bytes(type);
    if (type->physical == PHYSICAL_INT32 || type->physical == PHYSICAL_INT64) {
        hashes[0] = hash_word((uint64_t)value, stored_bytes);
        return value == (stored_bytes == 4 ? (int32_t)value : (int64_t)value);
    }
    uint8_t bytes[PARQUET_MAX_DECIMAL_BYTES];
    for (size_t offset = sizeof bytes; offset > 0; offset -= sizeof(uint64_t), value >>= 64)
        memcpy(bytes + offset - sizeof(uint64_t), &(uint64_t){GUINT64_TO_BE((uint64_t)value)},
               sizeof(uint64_t));
    const uint8_t *end = bytes + sizeof bytes;
    size_t min_bytes = sizeof bytes;
    while (min_bytes > 1 && *(end - min_bytes) == (*(end - min_bytes + 1) < 0x80 ? 0 : 0xff))
        min_bytes--;
    const size_t word_bytes = type->precision <= 38 ? DECIMAL128_BYTES : sizeof bytes;
    const size_t max_bytes = stored_bytes > 0 ? (size_t)stored_bytes : word_bytes;
    size_t count = 0;
    for (size_t size_bytes = MAX(min_bytes, (size_t)stored_bytes); size_bytes <= max_bytes;
         size_bytes++)
        hashes[count++] = XXH64(end - size_bytes, size_bytes, 0);
    return count;
}

/* DuckDB stores an infinite date or timestamp as the largest integer, or as its negation. */
static size_t hash_date(const parquet_type *, bl_key text, uint64_t *hashes) {
    date_time value;
    if (!parse_timestamp(text, &value) || value.time_ns != 0 || value.has_offset)
        return 0;
    const int64_t day = value.infinity_sign ? (int64_t)value.infinity_sign * INT32_MAX : value.day;
    hashes[0] = hash_word((uint64_t)day, 4);
    return day >= INT32_MIN && day <= INT32_MAX;
}

static size_t hash_time_units(const parquet_type *type, const date_time *value, uint64_t *hashes) {
    const int64_t unit_ns = type->scale == 3 ? 1'000'000 : type->scale == 6 ? 1000 : 1;
    const __int128 total = (__int128)value->day * (NS_PER_DAY / unit_ns) + value->time_ns / unit_ns;
    const int64_t unit_count =
        value->infinity_sign ? value->infinity_sign * INT64_MAX : (int64_t)total;
    hashes[0] = hash_word((uint64_t)unit_count, get_stored_bytes(type));
    return value->time_ns % unit_ns == 0 && total == (int64_t)total;
}

static size_t hash_time(const parquet_type *type, bl_key text, uint64_t *hashes) {
    date_time value;
    return parse_time(text, &value) ? hash_time_units(type, &value, hashes) : 0;
}

/* Nanoseconds since midnight in 8 bytes, and the Julian day in 4. */
static size_t hash_int96(const date_time *value, uint64_t *hashes) {
    const int64_t julian_day = value->day + EPOCH_JULIAN_DAY;
    const uint64_t words[] = {GUINT64_TO_LE((uint64_t)value->time_ns),
                              GUINT64_TO_LE((uint64_t)julian_day)};
    hashes[0] = XXH64(words, 12, 0);
    return !value->infinity_sign && julian_day == (int32_t)julian_day;
}

/* Without an offset, the time zone of the text is unknown; with one, that of a local column is. */
static size_t hash_timestamp(const parquet_type *type, bl_key text, uint64_t *hashes) {
    date_time value;
    if (!parse_timestamp(text, &value) ||
        (!value.infinity_sign && type->zone == (value.has_offset ? ZONE_LOCAL : ZONE_UTC)))
        return 0;
    if (value.is_inexact)
        return UNBOUNDED_HASH_COUNT;
    return type->physical == PHYSICAL_INT96 ? hash_int96(&value, hashes)
                                            : hash_time_units(type, &value, hashes);
}

static size_t hash_bytes(const parquet_type *type, bl_key bytes, uint64_t *hashes) {
    hashes[0] = XXH64(bytes.data, bytes.size_bytes, 0);
    return type->physical == PHYSICAL_BYTE_ARRAY || bytes.size_bytes == (size_t)type->length_bytes;
}

static size_t hash_uuid(const parquet_type *type, bl_key text, uint64_t *hashes) {
    uint8_t bytes[DECODED_KEY_MIN_BYTES];
    size_t size_bytes = 0;
    return decode_key(BL_KEY_UUID, text, bytes, &size_bytes) && size_bytes > 0
               ? hash_bytes(type, (bl_key){bytes, sizeof bytes}, hashes)
               : 0;
}

/* `bytes` holds text.size_bytes, and at least DECODED_KEY_MIN_BYTES. */
typedef bool byte_decoder(bl_key text, uint8_t *bytes, size_t *size_bytes);

static size_t hash_decoded_bytes(const parquet_type *type, byte_decoder *decode, bl_key text,
                                 uint64_t *hashes) {
    uint8_t stack_buffer[STACK_BUFFER_BYTES];
    g_autofree uint8_t *heap_buffer =
        text.size_bytes > sizeof stack_buffer ? g_malloc(text.size_bytes) : nullptr;
    uint8_t *bytes = heap_buffer ? heap_buffer : stack_buffer;
    size_t size_bytes = 0;
    return decode(text, bytes, &size_bytes) ? hash_bytes(type, (bl_key){bytes, size_bytes}, hashes)
                                            : 0;
}

static bool decode_hex(bl_key text, uint8_t *bytes, size_t *size_bytes) {
    return decode_key(BL_KEY_HEX, text, bytes, size_bytes);
}

static size_t hash_hex(const parquet_type *type, bl_key text, uint64_t *hashes) {
    return hash_decoded_bytes(type, decode_hex, text, hashes);
}

/* DuckDB's BLOB syntax, in which every backslash starts \xHH. */
static bool decode_escapes(bl_key text, uint8_t *bytes, size_t *size_bytes) {
    text_cursor cursor = {text.data, (const char *)text.data + text.size_bytes};
    uint8_t *output = bytes;
    while (!is_at_end(&cursor)) {
        if (*cursor.next != '\\') {
            *output++ = (uint8_t)*cursor.next++;
            continue;
        }
        if (!accept_token(&cursor, "\\x") || cursor.end - cursor.next < 2 ||
            !g_ascii_isxdigit(cursor.next[0]) || !g_ascii_isxdigit(cursor.next[1]))
            return false;
        *output++ = (uint8_t)(16 * g_ascii_xdigit_value(cursor.next[0]) +
                              g_ascii_xdigit_value(cursor.next[1]));
        cursor.next += 2;
    }
    *size_bytes = (size_t)(output - bytes);
    return true;
}

/* SQL dialects print binary values differently, so each valid interpretation gets a hash: DuckDB's
 * escapes; the text itself; and hexadecimal digits after \x or 0x, or inside X'...'. At a
 * fixed length the digits are unambiguous without a prefix. */
static size_t hash_binary(const parquet_type *type, bl_key text, uint64_t *hashes) {
    const bool has_escapes = text.size_bytes > 0 && memchr(text.data, '\\', text.size_bytes);
    size_t count = has_escapes ? hash_decoded_bytes(type, decode_escapes, text, hashes) : 0;
    count += hash_bytes(type, text, hashes + count);
    text_cursor digits = {text.data, (const char *)text.data + text.size_bytes};
    if (text.size_bytes >= 3 && digits.end[-1] == '\'' && accept_token(&digits, "x'"))
        digits.end--;
    else if (!accept_token(&digits, "\\x") && !accept_token(&digits, "0x") &&
             type->physical == PHYSICAL_BYTE_ARRAY)
        return count;
    return count + hash_hex(type, (bl_key){digits.next, (size_t)(digits.end - digits.next)},
                            hashes + count);
}

#define FRACTION_SYNTAX ", with no more fraction digits than the type"

value_hasher select_value_hasher(const parquet_type *type) {
    static const char *const timestamp_syntaxes[] = {
        [ZONE_UNSPECIFIED] = "a timestamp such as 2024-02-29 13:45:00" FRACTION_SYNTAX,
        [ZONE_LOCAL] =
            "a timestamp without a UTC offset, such as 2024-02-29 13:45:00" FRACTION_SYNTAX,
        [ZONE_UTC] =
            "a timestamp with a UTC offset, such as 2024-02-29 13:45:00+00" FRACTION_SYNTAX,
    };
    const value_hasher hashers[] = {
        [VALUE_UNSUPPORTED] = {},
        [VALUE_INTEGER] = {hash_integer, "a decimal integer in the range of the type"},
        [VALUE_FLOATING_POINT] = {hash_floating_point,
                                  "a number in the range of the type, such as -1.5 or 2e-3"},
        [VALUE_DECIMAL] = {hash_decimal, "a number in the range of the type" FRACTION_SYNTAX},
        [VALUE_DATE] = {hash_date, "a date such as 2024-02-29"},
        [VALUE_TIME] = {hash_time, "a time such as 13:45:00" FRACTION_SYNTAX},
        [VALUE_TIMESTAMP] = {hash_timestamp, timestamp_syntaxes[type->zone]},
        [VALUE_UUID] = select_byte_hasher(BL_KEY_UUID),
        [VALUE_STRING] = select_byte_hasher(BL_KEY_TEXT),
        [VALUE_BINARY] = {hash_binary,
                          "the column's number of bytes, as text with \\xHH escapes or in hex"},
    };
    return hashers[get_value_kind(type)];
}

value_hasher select_byte_hasher(bl_key_type key_type) {
    switch (key_type) {
    case BL_KEY_TEXT:
        return (value_hasher){hash_bytes, "text of the column's length"};
    case BL_KEY_HEX:
        return (value_hasher){hash_hex, "two hexadecimal digits for each byte of the value"};
    case BL_KEY_UUID:
        return (value_hasher){hash_uuid,
                              "32 hexadecimal digits, in groups of 8-4-4-4-12 or in one"};
    default:
        return (value_hasher){};
    }
}
