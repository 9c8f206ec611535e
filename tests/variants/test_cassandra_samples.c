/* Filter.db files that Cassandra wrote, in the directory $BLOOMLAB_CASSANDRA_SAMPLES.
 * tests/data/systems/README.md lists them. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/variants/fixtures.h"

/* Reads a file that may be compressed. */
static byte_buffer read_sample_file(const char *name, size_t size_bytes) {
    char command[256];
    (void)snprintf(command, sizeof command, "gzip -dcf \"$BLOOMLAB_CASSANDRA_SAMPLES/%s\"", name);
    FILE *stream = popen(command, "r"); /* NOLINT(cert-env33-c,bugprone-command-processor) */
    fail_unless(stream != nullptr, "cannot run %s", command);
    const byte_buffer file = {malloc(size_bytes + 1), size_bytes};
    assert_int_equal(fread(file.bytes, 1, size_bytes + 1, stream), size_bytes);
    assert_int_equal(pclose(stream), 0);
    return file;
}

static void check_sample_file(byte_buffer file, bl_spec spec, const bl_key *keys, size_t count) {
    bl_filter *rebuilt = create_filter(spec);
    assert_int_equal(bl_add_many(rebuilt, keys, count), BL_OK);
    const byte_buffer exported = export_to_buffer(rebuilt);
    assert_int_equal(exported.size_bytes, file.size_bytes);
    assert_memory_equal(exported.bytes, file.bytes, file.size_bytes);
    bl_filter *imported;
    assert_int_equal(bl_import_memory(&spec, file.bytes, file.size_bytes, &imported, nullptr),
                     BL_OK);
    assert_int_equal(bl_may_contain_many(imported, keys, count, nullptr), count);
    bl_free(imported);
    bl_free(rebuilt);
    free(exported.bytes);
    free(file.bytes);
}

static void test_cassandra_matches_samples_in_both_word_orders(void **) {
    const bl_key keys[] = {{"0", 1}, {"1", 1}, {"2", 1}, {"3", 1}, {"4", 1}};
    bl_spec spec = {.variant = "cassandra:version=3", .n = ARRAY_LENGTH(keys), .fpr = 0.01};
    check_sample_file(read_sample_file("ma-simple-Filter.db", 24), spec, keys, spec.n);
    spec.variant = "cassandra:version=4";
    check_sample_file(read_sample_file("oa-simple-Filter.db", 24), spec, keys, spec.n);
}

static void test_cassandra_matches_sample_with_int_keys(void **) {
    constexpr size_t KEY_COUNT = 1000;
    uint32_t integers[KEY_COUNT];
    bl_key keys[KEY_COUNT];
    for (uint32_t i = 0; i < KEY_COUNT; i++) {
        integers[i] = i;
        keys[i] = (bl_key){&integers[i], sizeof integers[i]};
    }
    const bl_spec spec = {
        .variant = "cassandra:version=4", .n = 1'000'000, .fpr = 1e-4, .key_type = BL_KEY_I32};
    check_sample_file(read_sample_file("4.0-BloomFilter1000.bin.gz", 2'500'016), spec, keys,
                      KEY_COUNT);
}

int main(void) {
    /* Meson reads a skip by cmocka 1.1.5 as a failure, so print the TAP lines directly. */
    if (getenv("BLOOMLAB_CASSANDRA_SAMPLES") == nullptr)
        return puts("1..1\nok 1 # SKIP BLOOMLAB_CASSANDRA_SAMPLES is not set") < 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cassandra_matches_samples_in_both_word_orders),
        cmocka_unit_test(test_cassandra_matches_sample_with_int_keys),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
