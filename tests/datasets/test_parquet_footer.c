#include "tests/support/parquet_writer.h"

#include "datasets/parquet/footer.h"

/* A root without children, and an empty list of row groups. */
#define EMPTY_TABLE "\x29\x1c\x48\x00\x00\x29\x0c"

/* `reason` is null if the footer must be valid. */
static void check_footer(const char *bytes, size_t size_bytes, const char *reason) {
    g_autofree uint8_t *copy = g_memdup2(bytes, size_bytes);
    g_autoptr(GError) error = nullptr;
    parquet_footer footer;
    const bool success = parse_parquet_footer(copy, size_bytes, &footer, &error);
    clear_parquet_footer(&footer);
    assert_contains(error ? error->message : "valid", reason ? reason : "valid");
    assert_int_equal(success, reason == nullptr);
}

#define check_literal_footer(literal, reason) check_footer(literal, sizeof(literal) - 1, reason)

static void test_parquet_footer_skips_unknown_fields_of_every_type(void **) {
    check_literal_footer(EMPTY_TABLE "\xf1"                          /* true */
                                     "\x13\xff"                      /* byte */
                                     "\x14\x81\x01"                  /* i16 */
                                     "\x17\0\0\0\0\0\0\xf0\x3f"      /* double */
                                     "\x19\x21\x01\x02"              /* list of bool */
                                     "\x1a\x18\x01z"                 /* set of string */
                                     "\x1b\x02\x85\x01k\x02\x00\x04" /* map of string to i32 */
                                     "\x1b\x00"                      /* empty map */
                                     "\x1c\x12\x00"                  /* struct */
                                     "\x00",
                         nullptr);
}

static void test_parquet_footer_rejects_invalid_thrift(void **) {
    check_literal_footer("\x00", "the schema or the list of row groups is missing");
    check_literal_footer(EMPTY_TABLE, "past the end");
    check_literal_footer(EMPTY_TABLE "\x28\xff\xff\xff\xff\x07", "over limit");
    check_literal_footer(EMPTY_TABLE "\x28\xff\xff\xff\xff\x0f", "negative size");
    check_literal_footer(EMPTY_TABLE "\xf9\xfc\xff\xff\xff\xff\x07", "over limit");
    check_literal_footer(EMPTY_TABLE "\xfb\xff\xff\xff\xff\x07\x55", "over limit");
    check_literal_footer(EMPTY_TABLE "\xf9\x50\x00", "Thrift type 0");
    check_literal_footer(EMPTY_TABLE "\xfe\x00", "unrecognized type");
    check_literal_footer(EMPTY_TABLE "\x09\x04\x0c\x00", "field 2 occurs twice");
    check_literal_footer("\x25\x02\x00", "Thrift type");
}

static void test_parquet_footer_rejects_inconsistent_schema(void **) {
    check_literal_footer("\x29\x1c\x48\x00\x15\x02\x00\x29\x0c\x00", "fewer elements");
    check_literal_footer("\x29\x2c\x48\x00\x00\x48\x00\x00\x29\x0c\x00", "more elements");
    check_literal_footer("\x29\x1c\x15\x10\x38\x00\x00\x29\x0c\x00", "physical type 8");
#define ONE_COLUMN "\x29\x2c\x48\x00\x15\x02\x00\x15\x02\x38\x01x\x00"
    check_literal_footer(ONE_COLUMN "\x29\x1c\x19\x1c\x3c\x15\x02\0\0\x26\x02\0\0", nullptr);
    check_literal_footer(ONE_COLUMN "\x29\x1c\x19\x1c\x3c\x15\x04\0\0\x26\x02\0\0", "type of 'x'");
    check_literal_footer(ONE_COLUMN "\x29\x1c\x19\x1c\0\x26\x02\0\0", "chunk has no type");
    check_literal_footer(ONE_COLUMN "\x29\x1c\x19\x0c\x26\x02\0\0", "has 0 columns");
}

static void check_thrift_depth(size_t depth, const char *reason) {
    g_autoptr(GString) bytes = g_string_new_len(EMPTY_TABLE "\xf9", sizeof EMPTY_TABLE);
    for (size_t i = 2; i < depth; i++)
        g_string_append_c(bytes, 0x19);
    g_string_append_c(bytes, 0x09);
    check_footer(bytes->str, bytes->len + 1, reason);
}

/* The leaves are below a chain of `depth` - 1 groups. */
static void check_schema_size(size_t depth, size_t name_bytes, size_t leaf_count,
                              const char *reason) {
    g_autofree char *name = g_strnfill(name_bytes, 'g');
    g_autoptr(GString) bytes = g_string_new(nullptr);
    begin_struct_list(bytes, 2, depth + leaf_count);
    for (size_t i = 0; i < depth; i++)
        append_group(bytes, name, i + 1 < depth ? 1 : (int64_t)leaf_count);
    for (size_t i = 0; i < leaf_count; i++)
        g_string_append_len(bytes, "\x15\x02\x38\x00\x00", 5);
    begin_struct_list(bytes, 4, 0);
    check_footer(bytes->str, bytes->len + 1, reason);
}

static void test_parquet_footer_enforces_limits(void **) {
    check_thrift_depth(64, nullptr);
    check_thrift_depth(65, "limit of 64 levels");
    check_thrift_depth(1'000'000, "limit of 64 levels");
    check_schema_size(128, 1, 1, nullptr);
    check_schema_size(129, 1, 1, "limit of 128 levels");
    check_schema_size(2, 4095, 1, nullptr);
    check_schema_size(2, 4096, 1, "limit of 4096 bytes");
    check_schema_size(2, 4095, 16385, "limit of 64 MiB");
    check_schema_size(1, 0, 1'000'001, "limit of 1000000 columns");
}

static void test_parquet_footer_rejects_every_truncation(void **) {
    g_autofree char *path =
        g_build_filename(g_getenv("BLOOMLAB_TEST_DATA"), "parquet", "types.parquet", nullptr);
    g_autofree char *bytes = nullptr;
    size_t size_bytes = 0;
    assert_true(g_file_get_contents(path, &bytes, &size_bytes, nullptr));
    uint32_t footer_bytes = 0;
    memcpy(&footer_bytes, bytes + size_bytes - 8, sizeof footer_bytes);
    const char *footer = bytes + size_bytes - 8 - footer_bytes;
    check_footer(footer, footer_bytes, nullptr);
    for (size_t length = 1; length < footer_bytes; length++)
        check_footer(footer, length, "damaged Parquet footer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_parquet_footer_skips_unknown_fields_of_every_type),
        cmocka_unit_test(test_parquet_footer_rejects_invalid_thrift),
        cmocka_unit_test(test_parquet_footer_rejects_inconsistent_schema),
        cmocka_unit_test(test_parquet_footer_enforces_limits),
        cmocka_unit_test(test_parquet_footer_rejects_every_truncation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
