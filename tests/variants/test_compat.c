/* Test vectors from Parquet, LevelDB and RocksDB, the hash of every compatible variant, and the
 * sizing rules of Cassandra and HBase. The argument "large" selects the test with 40 million
 * keys. */
#include <stdlib.h>
#include <string.h>

#include "tests/variants/compat_vectors.h"

static void hash_key(bl_spec spec, bl_key key, uint64_t hash[2]) {
    spec.m = 512;
    bl_filter *filter = create_filter(spec);
    bl_hash_many(filter, &key, 1, hash);
    bl_free(filter);
}

static void test_compat_hashes_match_vectors(void **) {
    static const struct {
        const char *variant;
        const char *column;
        size_t word_index;
        int shift_bits;
    } cases[] = {
        {"guava", "murmur3_h1", 0, 0},
        {"guava", "murmur3_h2", 1, 0},
        {"parquet", "xxh64", 0, 0},
        {"redisson:codec=string", "highway_h1", 0, 0},
        {"redisson:codec=string", "highway_h2", 1, 0},
        {"leveldb", "leveldb", 0, 32},
        {"rocksdb", "xxph3", 0, 0},
        {"cassandra", "cassandra_h1", 1, 0},
    };
    bl_spec spec = {};
    FOR_EACH_ROW(row, "hashes") {
        for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
            spec.variant = cases[i].variant;
            FOR_EACH_ISA(spec.isa) {
                uint64_t hash[2];
                hash_key(spec, get_sample_key(get_u64_field(&row, "id")), hash);
                assert_int_equal(hash[cases[i].word_index] >> cases[i].shift_bits,
                                 get_hex_u64_field(&row, cases[i].column));
            }
        }
    }
}

/* One call with KEY_COUNT keys uses the partitioned insert. add_key_range() makes calls of a few
 * thousand keys, which do not. */
static void test_compat_partitioned_insert_matches_direct_insert(void **) {
    constexpr size_t KEY_COUNT = 40'000'000;
    uint64_t *keys = malloc(KEY_COUNT * sizeof *keys);
    for (size_t i = 0; i < KEY_COUNT; i++)
        keys[i] = i;
    static const char *const forms[] = {"guava", "parquet", "leveldb", "rocksdb"};
    for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
        const bl_spec spec = {.variant = forms[i], .n = KEY_COUNT, .bits_per_key = 8};
        bl_filter *partitioned_filter = create_filter(spec);
        bl_filter *direct_filter = create_filter(spec);
        assert_int_equal(bl_add_u64_many_parallel(partitioned_filter, keys, KEY_COUNT, 2), BL_OK);
        add_key_range(direct_filter, 0, KEY_COUNT);
        assert_cells_equal(partitioned_filter, bl_cells_of(direct_filter));
        bl_free(partitioned_filter);
        bl_free(direct_filter);
    }
    free(keys);
}

static void check_filter_vector(const tsv_reader *row, bl_spec spec, const char *bytes_column) {
    FOR_EACH_ISA(spec.isa) {
        bl_filter *filter = create_filter(spec);
        visit_key_set(get_text_field(row, "insert"), false, add_chunk, filter);
        assert_export_round_trip(filter, decode_hex_field(row, bytes_column));
        if (!is_field_equal(row, "probe", "-"))
            assert_int_equal(
                visit_key_set(get_text_field(row, "probe"), false, count_chunk_hits, filter),
                get_u64_field(row, "hits"));
        bl_free(filter);
    }
}

static size_t count_keys(bl_filter *, const bl_key *, size_t count) {
    return count;
}

static uint64_t count_inserted_keys(const tsv_reader *row) {
    return visit_key_set(get_text_field(row, "insert"), false, count_keys, nullptr);
}

static void test_parquet_filters_match_vectors(void **) {
    FOR_EACH_ROW(row, "parquet_filters") {
        bl_spec spec = {.variant = "parquet", .n = get_u64_field(&row, "ndv")};
        /* Arrow shrinks (folds) a filter that received fewer keys than its ndv. */
        if (count_inserted_keys(&row) < spec.n)
            spec.bytes = get_u64_field(&row, "num_bytes");
        else
            spec.fpr = get_double_field(&row, "fpp");
        check_filter_vector(&row, spec, "header_and_bitset");
    }
}

static void check_bits_per_key_vectors(const char *variant, const char *tsv_name) {
    FOR_EACH_ROW(row, tsv_name) {
        const uint64_t n = count_inserted_keys(&row);
        const bl_spec spec = {.variant = variant,
                              .n = n == 0 ? 1 : n,
                              .bits_per_key = get_double_field(&row, "bits_per_key")};
        assert_int_equal(compute_shape(spec).k, get_u64_field(&row, "k"));
        check_filter_vector(&row, spec, "filter");
    }
}

static void test_leveldb_filters_match_vectors(void **) {
    check_bits_per_key_vectors("leveldb", "leveldb_filters");
}

static void test_rocksdb_filters_match_vectors(void **) {
    check_bits_per_key_vectors("rocksdb", "rocksdb_filters");
    FOR_EACH_ROW(row, "rocksdb_probes") {
        const bl_spec spec = {.variant = "rocksdb",
                              .n = 1,
                              .bits_per_key = get_double_field(&row, "millibits_per_key") / 1000};
        assert_int_equal(compute_shape(spec).k, get_u64_field(&row, "k"));
    }
}

static void test_compat_sizing_finds_min_bits_per_key_for_fpr(void **) {
    bl_spec spec = {.variant = "leveldb", .n = 100'000, .fpr = 0.01};
    assert_int_equal(compute_shape(spec).m, 1'000'000); /* 9 bits per key give 1.3% */
    spec.variant = "rocksdb";
    assert_between(compute_shape(spec).fpr_model, 0.0099, 0.01);

    /* Ten million keys occupy 0.23% of LevelDB's 32-bit hash space. */
    spec = (bl_spec){.variant = "leveldb", .n = 10'000'000, .fpr = 0.01};
    assert_close(compute_shape(spec).fpr_floor, 0.00231, 0.01);
    assert_int_equal(compute_shape(spec).m, 110'000'000);
    spec.fpr = 0.002;
    bl_shape shape;
    bl_error error;
    assert_int_equal(bl_size(&spec, &shape, &error), BL_UNSUPPORTED);
    assert_message_contains(error, "collision FPR of 0.00233");
}

static void test_cassandra_and_hbase_sizing_matches_upstream_source(void **) {
    static const struct {
        bl_spec spec;
        uint64_t m;
        uint32_t k;
    } cases[] = {
        {{.variant = "cassandra", .n = 1000, .fpr = 0.01}, 10048, 5},
        {{.variant = "cassandra", .n = 1024, .fpr = 0.1}, 5184, 3},
        {{.variant = "cassandra", .n = 1000, .fpr = 0.5}, 1024, 2},
        {{.variant = "cassandra", .n = 1000, .fpr = 6.71e-5}, 20032, 14},
        {{.variant = "hbase", .n = 109'306, .fpr = 0.01}, 1 << 20, 7},
        {{.variant = "hbase", .n = 109'307, .fpr = 0.01}, (1 << 20) + 1024, 7},
        {{.variant = "hbase", .n = 54653, .fpr = 0.01}, 1 << 20, 7},
        {{.variant = "hbase", .n = 54652, .fpr = 0.01}, 1 << 19, 7},
        {{.variant = "hbase", .n = 1, .fpr = 0.01}, 16, 7},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        assert_int_equal(compute_shape(cases[i].spec).m, cases[i].m);
        assert_int_equal(compute_shape(cases[i].spec).k, cases[i].k);
    }
    bl_shape shape;
    assert_int_equal(
        bl_size(&(bl_spec){.variant = "cassandra", .n = 9, .fpr = 6e-5}, &shape, nullptr),
        BL_UNSUPPORTED);
}

static void test_cassandra_hashes_numbers_in_big_endian_order(void **) {
    const uint8_t bytes[16] = {0x81, 2, 3, 0xf4, 5, 6, 7, 0x98, 9};
    const uint8_t reversed[8] = {0x98, 7, 6, 5, 0xf4, 3, 2, 0x81};
    const struct {
        bl_key_type type;
        bl_key serialized;
    } cases[] = {
        {BL_KEY_I32, {reversed + 4, 4}}, {BL_KEY_U32, {reversed + 4, 4}},
        {BL_KEY_I64, {reversed, 8}},     {BL_KEY_U64, {reversed, 8}},
        {BL_KEY_F64, {reversed, 8}},     {BL_KEY_UUID, {bytes, 16}},
        {BL_KEY_HEX, {bytes, 8}},        {BL_KEY_I64, {bytes, 4}},
    };
    uint64_t expected[2];
    uint64_t actual[2];
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        hash_key((bl_spec){.variant = "cassandra"}, cases[i].serialized, expected);
        hash_key((bl_spec){.variant = "cassandra", .key_type = cases[i].type},
                 (bl_key){bytes, cases[i].serialized.size_bytes}, actual);
        assert_memory_equal(actual, expected, sizeof actual);
    }
    bl_filter *filter = create_filter((bl_spec){.variant = "cassandra", .m = 512});
    bl_hash_many(filter, &(bl_key){reversed, 8}, 1, expected);
    bl_hash_u64_many(filter, &(uint64_t){0x98070605f4030281}, 1, actual);
    assert_memory_equal(actual, expected, sizeof actual);
    assert_int_equal(bl_export_memory(filter, (uint8_t[72]){}, 72, nullptr), BL_INVALID);
    bl_free(filter);
}

static uint32_t compute_reference_murmur2(uint32_t seed, bl_key key) {
    const uint32_t multiplier = 0x5bd1e995;
    const int8_t *bytes = key.data;
    uint32_t hash = seed ^ key.size_bytes;
    size_t offset = 0;
    for (uint32_t word; offset + 4 <= key.size_bytes; offset += 4) {
        memcpy(&word, bytes + offset, 4);
        word *= multiplier;
        word ^= word >> 24;
        hash = hash * multiplier ^ word * multiplier;
    }
    for (size_t i = offset; i < key.size_bytes; i++)
        hash ^= (uint32_t)(int32_t)bytes[i] << 8 * (i - offset);
    hash *= offset < key.size_bytes ? multiplier : 1;
    hash = (hash ^ hash >> 13) * multiplier;
    return hash ^ hash >> 15;
}

static void test_hbase_hash_sign_extends_bytes(void **) {
    for (uint64_t id = 0; id < 60; id++) {
        uint64_t hash[2];
        hash_key((bl_spec){.variant = "hbase"}, get_sample_key(id), hash);
        const uint32_t first_hash = compute_reference_murmur2(0, get_sample_key(id));
        assert_int_equal(hash[0], (uint64_t)first_hash << 32 |
                                      compute_reference_murmur2(first_hash, get_sample_key(id)));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest large_tests[] = {
        cmocka_unit_test(test_compat_partitioned_insert_matches_direct_insert)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_compat_hashes_match_vectors),
        cmocka_unit_test(test_parquet_filters_match_vectors),
        cmocka_unit_test(test_leveldb_filters_match_vectors),
        cmocka_unit_test(test_rocksdb_filters_match_vectors),
        cmocka_unit_test(test_compat_sizing_finds_min_bits_per_key_for_fpr),
        cmocka_unit_test(test_cassandra_and_hbase_sizing_matches_upstream_source),
        cmocka_unit_test(test_cassandra_hashes_numbers_in_big_endian_order),
        cmocka_unit_test(test_hbase_hash_sign_extends_bytes),
    };
    if (argc > 1 && strcmp(argv[1], "large") == 0)
        return cmocka_run_group_tests(large_tests, nullptr, nullptr);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
