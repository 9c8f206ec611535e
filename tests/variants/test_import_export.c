/* Export and import of other systems' formats: round trips, file offsets and corrupt input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/variants/fixtures.h"

static constexpr size_t KEY_COUNT = 50;

/* Without its version, cassandra has no format. */
#define FOR_EACH_EXPORTABLE_FORM(form)                                                             \
    FOR_EACH_FORM(form, BL_CAN_EXPORT)                                                             \
    if (strcmp(form, "cassandra") != 0)

static bl_filter *create_filled_filter(const char *form, uint64_t n) {
    bl_filter *filter = create_filter((bl_spec){.variant = form, .n = n, .fpr = 0.01});
    add_key_range(filter, 0, n);
    return filter;
}

static bl_spec create_import_spec(const bl_filter *filter) {
    const bl_shape *shape = bl_shape_of(filter);
    const bool has_config = (shape->capabilities & BL_HAS_CONFIG) != 0;
    return (bl_spec){
        .variant = shape->variant, .m = has_config ? shape->m : 0, .k = has_config ? shape->k : 0};
}

/* Imports from a copy of exactly size_bytes, so that AddressSanitizer detects an over-read. */
static bl_error try_import(bl_spec spec, const void *bytes, size_t size_bytes) {
    uint8_t *exact_copy = malloc(size_bytes + (size_bytes == 0));
    memcpy(exact_copy, bytes, size_bytes);
    bl_filter *filter;
    bl_error error = {};
    const bl_status status = bl_import_memory(&spec, exact_copy, size_bytes, &filter, &error);
    assert_int_equal(status, error.status);
    assert_int_equal(filter != nullptr, status == BL_OK);
    if (filter != nullptr)
        count_hits_in_range(filter, 0, KEY_COUNT);
    bl_free(filter);
    free(exact_copy);
    return error;
}

/* Writes `file` with padding_bytes of 0xa5 before and after it. */
static void write_padded_file(const char *path, byte_buffer file, size_t padding_bytes) {
    FILE *stream = open_file(path, "wb");
    for (size_t i = 0; i < 2 * padding_bytes + file.size_bytes; i++)
        (void)fputc(i - padding_bytes < file.size_bytes ? file.bytes[i - padding_bytes] : 0xa5,
                    stream);
    assert_int_equal(fclose(stream), 0);
}

static void test_export_round_trips_through_file(void **) {
    char path[] = "export-XXXXXX";
    close(mkstemp(path));
    const char *form;
    FOR_EACH_EXPORTABLE_FORM(form) {
        bl_filter *original = create_filled_filter(form, 60'000); /* exceeds one write chunk */
        const byte_buffer expected = export_to_buffer(original);
        assert_int_equal(
            bl_export_memory(original, expected.bytes, expected.size_bytes - 1, nullptr),
            BL_INVALID);
        assert_int_equal(bl_export(original, "no/such/file", nullptr), BL_IO);
        assert_int_equal(bl_export(original, path, nullptr), BL_OK);
        const byte_buffer file = read_file(path);
        assert_int_equal(file.size_bytes, expected.size_bytes);
        assert_memory_equal(file.bytes, expected.bytes, file.size_bytes);

        bl_spec spec = create_import_spec(original);
        spec.key_type = BL_KEY_U64;
        spec.n = 7;
        spec.fpr = 1e-30;
        bl_filter *imported;
        assert_int_equal(bl_import(&spec, path, &imported, nullptr), BL_OK);
        assert_int_equal(count_hits_in_range(imported, 0, 60'000), 60'000);
        assert_true(bl_shape_of(imported)->key_type == BL_KEY_U64 &&
                    bl_shape_of(imported)->n == 7 && bl_shape_of(imported)->fpr_target == 1e-30);
        bl_free(imported);

        write_padded_file(path, file, 13);
        const bool has_length_field = strncmp(form, "guava", 5) == 0 ||
                                      strncmp(form, "cassandra", 9) == 0 ||
                                      strcmp(form, "parquet") == 0;
        assert_int_equal(bl_import_at(&spec, path, 13, &imported, nullptr),
                         has_length_field ? BL_OK : BL_UNSUPPORTED);
        if (imported != nullptr)
            assert_cells_equal(imported, bl_cells_of(original));
        bl_free(imported);
        assert_int_not_equal(bl_import_at(&spec, path, 12, &imported, nullptr), BL_OK);
        assert_int_equal(bl_import_at(&spec, path, UINT64_MAX, &imported, nullptr), BL_INVALID);
        assert_int_equal(bl_import(&spec, path, &imported, nullptr), BL_CORRUPT);
        free(file.bytes);
        free(expected.bytes);
        bl_free(original);
    }
    unlink(path);
}

/* These formats have no checksum, so an import may accept corrupt bytes. It must not crash or
 * attempt a huge allocation. */
static void test_import_handles_truncation_and_bit_flips(void **) {
    const char *form;
    FOR_EACH_EXPORTABLE_FORM(form) {
        bl_filter *filter = create_filled_filter(form, KEY_COUNT);
        const bl_spec spec = create_import_spec(filter);
        const byte_buffer file = export_to_buffer(filter);
        const bool detects_truncation =
            strcmp(form, "leveldb") != 0 && !has_any_capability(form, BL_HAS_CONFIG);
        for (size_t size_bytes = 0; size_bytes <= file.size_bytes + 1; size_bytes++) {
            const bl_status status = try_import(spec, file.bytes, size_bytes).status;
            const bool is_empty_block = size_bytes == 0 && strncmp(form, "rocksdb", 7) == 0;
            if ((detects_truncation && !is_empty_block) || size_bytes == file.size_bytes)
                assert_int_equal(status, size_bytes == file.size_bytes ? BL_OK : BL_CORRUPT);
        }
        for (size_t bit = 0; bit < 8 * file.size_bytes; bit++) {
            file.bytes[bit / 8] ^= 1 << bit % 8;
            assert_int_not_equal(try_import(spec, file.bytes, file.size_bytes).status,
                                 BL_NO_MEMORY);
            file.bytes[bit / 8] ^= 1 << bit % 8;
        }
        free(file.bytes);
        bl_free(filter);
    }
}

/* Expands to the pointer and the size of a string literal, without its terminator. */
#define BYTES(text) text, sizeof(text) - 1
/* The Thrift fields of Parquet's BloomFilterHeader after numBytes: algorithm, hash, compression. */
#define THRIFT_TAIL "\x1c\x1c\0\0\x1c\x1c\0\0\x1c\x1c\0\0\0"

static const struct {
    bl_spec spec;
    const char *bytes;
    size_t size_bytes;
    bl_status status;
    const char *message_substring;
} invalid_imports[] = {
    {{.variant = "guava"}, BYTES("\2\1\0\0\0\1........"), BL_CORRUPT, "not a Guava filter"},
    {{.variant = "guava"}, BYTES("\1\0\0\0\0\1........"), BL_CORRUPT, "not a Guava filter"},
    {{.variant = "guava"}, BYTES("\1\1\0\0\0\0"), BL_CORRUPT, "not a Guava filter"},
    {{.variant = "guava"}, BYTES("\1\1\x7f\xff\xff\xff"), BL_CORRUPT, "6 of 17179869182 bytes"},
    {{.variant = "parquet"}, BYTES("PAR1\x15\0"), BL_CORRUPT, "give the offset"},
    {{.variant = "parquet"}, BYTES("\x15\x42" THRIFT_TAIL), BL_CORRUPT, "multiple of 32"},
    {{.variant = "parquet"}, BYTES("\x15\x3f" THRIFT_TAIL), BL_CORRUPT, "multiple of 32"},
    {{.variant = "parquet"}, BYTES("\x15\0" THRIFT_TAIL), BL_CORRUPT, "multiple of 32"},
    {{.variant = "parquet"},
     BYTES("\x15\x80\x80\x80\x80\x08" THRIFT_TAIL),
     BL_CORRUPT,
     "truncated"},
    {{.variant = "parquet"},
     BYTES("\x15\x80\x80\x80\x80\x80\1" THRIFT_TAIL),
     BL_CORRUPT,
     "not a Parquet"},
    {{.variant = "parquet"}, BYTES("\x15\x40\x1c\x2c" THRIFT_TAIL), BL_UNSUPPORTED, "split blocks"},
    {{.variant = "leveldb"}, BYTES("\6"), BL_CORRUPT, "not a LevelDB filter"},
    {{.variant = "leveldb"}, BYTES("........\x1f"), BL_CORRUPT, "not a LevelDB filter"},
    {{.variant = "rocksdb"}, BYTES("....\xfe\0\6\0\0"), BL_CORRUPT, "multiple of 16"},
    {{.variant = "rocksdb"}, BYTES("\xfe\0\6\0\0"), BL_CORRUPT, "solution of 0 bytes"},
    {{.variant = "rocksdb"}, BYTES("................\xfe\0\1\0\0"), BL_CORRUPT, "num_blocks is 1"},
    {{.variant = "rocksdb"}, BYTES("\0\0\0"), BL_CORRUPT, "shorter than a trailer"},
    {{.variant = "rocksdb"}, BYTES("....\xff\0\6\0\0"), BL_CORRUPT, "multiple of 64"},
    {{.variant = "rocksdb"}, BYTES("\xff\0\x1f\0\0"), BL_CORRUPT, "not a RocksDB filter"},
    {{.variant = "cassandra"}, BYTES("\0\0\0\1\0\0\0\1........"), BL_INVALID, "word order"},
    {{.variant = "cassandra:version=3"},
     BYTES("\0\0\0\x41\0\0\0\1........"),
     BL_CORRUPT,
     "k from 1 to 64"},
    {{.variant = "cassandra:version=4"}, BYTES("\0\0\0\1\0\0\0\0"), BL_CORRUPT, "not a Cassandra"},
    {{.variant = "cassandra:version=4"},
     BYTES("\0\0\0\1\x7f\xff\xff\xff"),
     BL_CORRUPT,
     "8 of 17179869184 bytes"},
    {{.variant = "redisson"}, BYTES("\1"), BL_INVALID, "m and k"},
    {{.variant = "redisson", .m = 9, .k = 1}, BYTES("\0\0\0"), BL_CORRUPT, "3 bytes exceed m = 9"},
    {{.variant = "redisson", .m = 9, .k = 1}, BYTES("\0\x40"), BL_CORRUPT, "after the last cell"},
    {{.variant = "classic"}, BYTES(""), BL_UNSUPPORTED, "no import or export format"},
    {{}, BYTES(""), BL_INVALID, "spec.variant"},
};

static void test_import_errors_name_their_cause(void **) {
    for (size_t i = 0; i < ARRAY_LENGTH(invalid_imports); i++) {
        const bl_error error = try_import(invalid_imports[i].spec, invalid_imports[i].bytes,
                                          invalid_imports[i].size_bytes);
        if (error.status != invalid_imports[i].status ||
            strstr(error.message, invalid_imports[i].message_substring) == nullptr)
            fail_msg("case %zu: unexpected status %d or message '%s'", i, error.status,
                     error.message);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_export_round_trips_through_file),
        cmocka_unit_test(test_import_handles_truncation_and_bit_flips),
        cmocka_unit_test(test_import_errors_name_their_cause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
