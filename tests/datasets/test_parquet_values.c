#include "tests/support/support.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "datasets/parquet/date_time.h"
#include "datasets/parquet/value_hasher.h"
#include "datasets/reader/key_decoder.h"

static size_t hash_text(parquet_type type, const char *text, uint64_t *hashes) {
    return select_value_hasher(&type).hash_value(&type, (bl_key){text, strlen(text)}, hashes);
}

/* Called indirectly, since the static analyzer cannot bound the loops of xxHash. */
static typeof(XXH64) *volatile compute_xxh64 = XXH64;

static uint64_t hash_hex_bytes(const char *hex) {
    uint8_t bytes[64];
    size_t size_bytes = 0;
    assert_true(decode_key(BL_KEY_HEX, (bl_key){hex, strlen(hex)}, bytes, &size_bytes));
    return compute_xxh64(bytes, size_bytes, 0);
}

/* `expected` lists every encoding of the value, in hexadecimal and between commas. */
static void assert_encodings(parquet_type type, const char *text, const char *expected) {
    uint64_t hashes[MAX_VALUE_HASH_COUNT];
    const size_t count = hash_text(type, text, hashes);
    g_auto(GStrv) encodings = g_strsplit(expected, ",", -1);
    if (count != g_strv_length(encodings))
        fail_msg("'%s' has %zu encodings; expected '%s'", text, count, expected);
    for (size_t i = 0; i < count; i++)
        if (hashes[i] != hash_hex_bytes(encodings[i]))
            fail_msg("'%s' lacks the encoding %s", text, encodings[i]);
}

#define assert_invalid(type, ...)                                                                  \
    for (const char *const *text = (const char *[]){__VA_ARGS__, nullptr}; *text; text++)          \
    assert_encodings(type, *text, "")

static void assert_unbounded(parquet_type type, const char *text) {
    uint64_t hashes[MAX_VALUE_HASH_COUNT];
    assert_int_equal(hash_text(type, text, hashes), UNBOUNDED_HASH_COUNT);
}

static void test_parquet_integers_extend_to_physical_type(void **) {
    const parquet_type int8 = {PHYSICAL_INT32, LOGICAL_INTEGER, .bit_width = 8};
    assert_encodings(int8, "-128", "80ffffff");
    assert_encodings(int8, " 127 ", "7f000000");
    assert_invalid(int8, "128", "-129", "", " ", "1.5", "NULL");
    const parquet_type uint32 = {PHYSICAL_INT32, LOGICAL_INTEGER, .bit_width = 32,
                                 .is_unsigned = true};
    assert_encodings(uint32, "4294967295", "ffffffff");
    assert_invalid(uint32, "4294967296", "-1");
    const parquet_type int64 = {.physical = PHYSICAL_INT64};
    assert_encodings(int64, "-9223372036854775808", "0000000000000080");
    assert_invalid(int64, "9223372036854775808");
}

static void test_parquet_floats_cover_both_zeros_and_all_nans(void **) {
    const parquet_type single = {.physical = PHYSICAL_FLOAT};
    const parquet_type full = {.physical = PHYSICAL_DOUBLE};
    const parquet_type half = {PHYSICAL_FIXED_LEN_BYTE_ARRAY, LOGICAL_FLOAT16, .length_bytes = 2};
    assert_encodings(single, "0.1", "cdcccc3d");
    assert_encodings(single, "1.00000005960464477539062501", "0100803f"); /* not rounded twice */
    assert_encodings(single, "-0.0", "00000080,00000000");
    assert_encodings(single, "-Infinity", "000080ff");
    assert_encodings(full, "0", "0000000000000000,0000000000000080");
    assert_encodings(half, "1.5", "003e");
    assert_invalid(single, "1e39", "1e-50", "1,5", "");
    assert_invalid(half, "70000", "1e-9");
    assert_unbounded(single, "NaN");
    assert_unbounded(full, "-nan");
}

static void test_parquet_decimals_are_exact(void **) {
    parquet_type type = {PHYSICAL_INT32, LOGICAL_DECIMAL, .precision = 5, .scale = 2};
    const char *const equal_texts[] = {"1.5", "1.50", "+001.500000", "15e-1", ".015E+2"};
    for (size_t i = 0; i < G_N_ELEMENTS(equal_texts); i++)
        assert_encodings(type, equal_texts[i], "96000000");
    assert_encodings(type, "-999.99", "6179feff");
    assert_encodings(type, "-0E+999999999", "00000000");
    assert_invalid(type, "1.505", "1000", "1e999999999", ".", "-", "1e", "1.2.3", "");
    type.physical = PHYSICAL_FIXED_LEN_BYTE_ARRAY;
    type.length_bytes = 3;
    assert_encodings(type, "-1.29", "ffff7f");
    type.length_bytes = 1;
    assert_encodings(type, "-1.28", "80");
    assert_invalid(type, "1.28");
    type = (parquet_type){PHYSICAL_FIXED_LEN_BYTE_ARRAY, LOGICAL_DECIMAL, 17, .precision = 40};
    assert_encodings(type, "-340282366920938463463374607431768211456",
                     "ff00000000000000000000000000000000");
}

static void test_parquet_byte_array_decimals_may_be_sign_extended(void **) {
    const parquet_type type = {PHYSICAL_BYTE_ARRAY, LOGICAL_DECIMAL, .precision = 9, .scale = 2};
    uint64_t hashes[MAX_VALUE_HASH_COUNT];
    assert_int_equal(hash_text(type, "1.28", hashes), 15);
    assert_int_equal(hashes[0], hash_hex_bytes("0080"));
    assert_int_equal(hashes[14], hash_hex_bytes("00000000000000000000000000000080"));
    assert_int_equal(hash_text(type, "0", hashes), 16);
    assert_int_equal(hashes[0], hash_hex_bytes("00"));
}

static void test_parquet_dates_agree_with_glib(void **) {
    g_autoptr(GDate) date = g_date_new_dmy(1, 1, 1970);
    const int64_t epoch_day = g_date_get_julian(date);
    for (guint32 day = 1; day < 4'000'000; day += 37) {
        g_date_set_julian(date, day);
        char text[32];
        g_snprintf(text, sizeof text, "%04d-%02d-%02d", g_date_get_year(date),
                   g_date_get_month(date), g_date_get_day(date));
        date_time value;
        assert_true(parse_timestamp((bl_key){text, strlen(text)}, &value));
        assert_int_equal(value.day, day - epoch_day);
    }
    const parquet_type type = {.physical = PHYSICAL_INT32, .logical = LOGICAL_DATE};
    assert_encodings(type, "0001-12-31 (BC)", "c506f5ff");
    assert_encodings(type, "0001-12-31 BC", "c506f5ff");
    assert_encodings(type, "1970-01-02 00:00:00", "01000000");
    assert_encodings(type, "-infinity", "01000080");
    assert_invalid(type, "2023-02-29", "1900-02-29", "2024-13-01", "2024-04-31", "24-01-01",
                   "19000", "1970-01-02 00:00:01", "9999999-01-01");
}

static void test_parquet_timestamps_respect_unit_and_zone(void **) {
    parquet_type type = {PHYSICAL_INT64, LOGICAL_TIMESTAMP, .scale = 3, .zone = ZONE_UTC};
    assert_encodings(type, "1970-01-01T00:00:01.5Z", "dc05000000000000");
    assert_encodings(type, "1970-01-01 05:30:00+05:30", "0000000000000000");
    assert_encodings(type, "1969-12-31 16:59:59.999000-07:00:00", "ffffffffffffffff");
    assert_encodings(type, "1970-01-01 00:19:32+00:19:32", "0000000000000000");
    assert_encodings(type, "1969-12-31 23:59:59.999+00", "ffffffffffffffff");
    assert_unbounded(type, "1800-01-01 05:41:16+05:41");
    assert_unbounded(type, "1900-01-01 02:30:17+02:30");
    assert_unbounded(type, "1899-12-31 19:59:56-04");
    assert_unbounded(type, "1970-12-31 23:15:30-00:44");
    assert_invalid(type, "1970-01-01 00:00:00", "1970-01-01 00:00:00.0001Z", "1970-01-01 00:00:60Z",
                   "1970-01-01 00:00:00+05:", "1970-01-01 00:00:00 CET");
    type = (parquet_type){PHYSICAL_INT64, LOGICAL_TIMESTAMP, .scale = 9, .zone = ZONE_LOCAL};
    assert_encodings(type, "2262-04-11 23:47:16.854775807", "ffffffffffffff7f");
    assert_invalid(type, "2262-04-11 23:47:16.854775808", "1970-01-01 00:00:00+00");
    type = (parquet_type){.physical = PHYSICAL_INT96};
    assert_encodings(type, "1969-12-31 23:59:59.999999999", "ffff4e91944e00008b3d2500");
    assert_encodings(type, "1970-01-01 01:00:00+01", "00000000000000008c3d2500");
    type = (parquet_type){PHYSICAL_INT32, LOGICAL_TIME, .scale = 3};
    assert_encodings(type, "00:00:01.5", "dc050000");
    assert_invalid(type, "24:00:01", "01:00:00+01");
}

static void test_parquet_binary_covers_sql_dialects(void **) {
    parquet_type type = {.physical = PHYSICAL_BYTE_ARRAY};
    assert_encodings(type, "a\\x00\\xFF", "6100ff,615c7830305c784646");
    assert_encodings(type, "\\xab12", "ab3132,5c7861623132,ab12");
    assert_encodings(type, "0x41", "30783431,41");
    assert_encodings(type, "X'41'", "5827343127,41");
    assert_encodings(type, "a\\b", "615c62");
    assert_encodings(type, "41", "3431");
    type = (parquet_type){PHYSICAL_FIXED_LEN_BYTE_ARRAY, .length_bytes = 2};
    assert_encodings(type, "ab12", "ab12");
    assert_encodings(type, "\\xab12", "ab12");
    assert_invalid(type, "abc", "");
    type = (parquet_type){.physical = PHYSICAL_BYTE_ARRAY, .logical = LOGICAL_STRING};
    assert_encodings(type, " \\x41", "205c783431");
}

static void test_parquet_invalid_annotations_are_unsupported(void **) {
    const parquet_type types[] = {
        {.physical = PHYSICAL_BOOLEAN},
        {.physical = PHYSICAL_FIXED_LEN_BYTE_ARRAY},
        {.physical = PHYSICAL_INT64, .logical = LOGICAL_DATE},
        {.physical = PHYSICAL_INT64, .logical = LOGICAL_TIMESTAMP},
        {.physical = PHYSICAL_BYTE_ARRAY, .logical = LOGICAL_UNRECOGNIZED},
        {PHYSICAL_FIXED_LEN_BYTE_ARRAY, LOGICAL_UUID, .length_bytes = 15},
        {PHYSICAL_FIXED_LEN_BYTE_ARRAY, LOGICAL_DECIMAL, .length_bytes = 33, .precision = 9},
        {PHYSICAL_BYTE_ARRAY, LOGICAL_DECIMAL, .precision = 77},
        {PHYSICAL_INT32, LOGICAL_INTEGER, .bit_width = 64},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        assert_null(select_value_hasher(&types[i]).hash_value);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_parquet_integers_extend_to_physical_type),
        cmocka_unit_test(test_parquet_floats_cover_both_zeros_and_all_nans),
        cmocka_unit_test(test_parquet_decimals_are_exact),
        cmocka_unit_test(test_parquet_byte_array_decimals_may_be_sign_extended),
        cmocka_unit_test(test_parquet_dates_agree_with_glib),
        cmocka_unit_test(test_parquet_timestamps_respect_unit_and_zone),
        cmocka_unit_test(test_parquet_binary_covers_sql_dialects),
        cmocka_unit_test(test_parquet_invalid_annotations_are_unsupported),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
