/* rocksdb-ribbon: RocksDB's bytes, its fallback to Bloom, and blocks of every width. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/variants/compat_vectors.h"
#include "tests/variants/reference_compat.h"

#define VARIANT "rocksdb-ribbon"

static constexpr size_t TRAILER_BYTES = 5;
static constexpr uint8_t BLOOM_MARKER = 0xff;
static constexpr uint8_t RIBBON_MARKER = 0xfe;

static bl_filter *import_block(const void *bytes, size_t size_bytes, const char *isa) {
    bl_filter *filter;
    bl_error error;
    fail_unless(bl_import_memory(&(bl_spec){.variant = "rocksdb", .isa = isa}, bytes, size_bytes,
                                 &filter, &error) == BL_OK,
                "%s", error.message);
    return filter;
}

static void assert_exports_as(const bl_filter *filter, byte_buffer expected) {
    const byte_buffer actual = export_to_buffer(filter);
    assert_int_equal(actual.size_bytes, expected.size_bytes);
    assert_memory_equal(actual.bytes, expected.bytes, actual.size_bytes);
    free(actual.bytes);
}

/* Checks that the block survives an import, a save and a copy. Returns the marker of its trailer.
 */
static uint8_t check_round_trips(const bl_filter *filter, bl_spec spec, const uint64_t *hashes,
                                 size_t count) {
    const byte_buffer block = export_to_buffer(filter);
    const byte_buffer file = save_to_buffer(filter);
    bl_filter *copies[] = {import_block(block.bytes, block.size_bytes, nullptr),
                           create_filter(spec), nullptr};
    assert_int_equal(bl_copy(copies[1], filter, nullptr), BL_OK);
    assert_int_equal(bl_load_memory(file.bytes, file.size_bytes, &copies[2], nullptr), BL_OK);
    for (size_t i = 0; i < ARRAY_LENGTH(copies); i++) {
        assert_exports_as(copies[i], block);
        assert_int_equal(bl_may_contain_hash_many(copies[i], hashes, count, nullptr), count);
        assert_true(bl_may_contain_hash(copies[i], hashes));
        assert_true(get_stats(copies[i]).fpr_now == get_stats(filter).fpr_now);
        bl_free(copies[i]);
    }
    const uint8_t marker = block.bytes[block.size_bytes - TRAILER_BYTES];
    free(block.bytes);
    free(file.bytes);
    return marker;
}

static void test_rocksdb_ribbon_matches_vectors(void **) {
    constexpr size_t KEY_BYTES = 12;
    FOR_EACH_ROW(row, "rocksdb_ribbon_filters") {
        bl_spec spec = {.variant = VARIANT,
                        .n = get_u64_field(&row, "n"),
                        .bits_per_key = get_double_field(&row, "bits_per_key")};
        char *text = malloc(spec.n * KEY_BYTES + 1);
        for (uint32_t i = 0; i < spec.n; i++)
            (void)snprintf(text + i * KEY_BYTES, KEY_BYTES + 1, "key%09u", i % 1'000'000'000);
        const bl_column column = {
            .kind = BL_COLUMN_FIXED_WIDTH, .count = spec.n, .data = text, .width_bytes = KEY_BYTES};
        FOR_EACH_ISA(spec.isa) {
            bl_filter *filter = create_filter(spec);
            assert_int_equal(bl_build_column(filter, &column), BL_OK);
            assert_export_sha256(filter, get_text_field(&row, "sha256"));
            if (!is_field_equal(&row, "filter", "-"))
                assert_export_round_trip(filter, decode_hex_field(&row, "filter"));
            assert_int_equal(bl_may_contain_column(filter, &column, nullptr), spec.n);
            assert_close(get_stats(filter).keys_estimated, spec.n, 0.05);
            bl_free(filter);
        }
        free(text);
    }
}

static void test_rocksdb_ribbon_lookups_match_reference_for_every_width(void **) {
    constexpr size_t GROUP_COUNT = 3;
    constexpr size_t QUERY_COUNT = 131;
    constexpr size_t KEY_COUNT = 60;
    uint64_t rng_state = 1;
    for (size_t word_count = 1; word_count <= 32 * GROUP_COUNT; word_count++) {
        uint64_t *hashes = generate_random_keys(&rng_state, QUERY_COUNT);
        bl_filter *built = create_filter((bl_spec){.variant = VARIANT,
                                                   .m = 128 * GROUP_COUNT,
                                                   .slot_bits = (double)word_count / GROUP_COUNT});
        assert_int_equal(bl_build_hash(built, hashes, KEY_COUNT), BL_OK);
        const byte_buffer block = export_to_buffer(built);
        assert_int_equal(block.size_bytes, 16 * word_count + TRAILER_BYTES);
        uint8_t expected_bits[QUERY_COUNT / 8 + 1] = {};
        for (size_t i = 0; i < QUERY_COUNT; i++) {
            const bool is_hit = lookup_in_rocksdb_block(block.bytes, block.size_bytes, hashes[i]);
            assert_true(is_hit || i >= KEY_COUNT);
            expected_bits[i / 8] |= is_hit << i % 8;
        }
        const char *isa;
        FOR_EACH_ISA(isa) {
            bl_filter *filter = import_block(block.bytes, block.size_bytes, isa);
            uint8_t hit_bits[sizeof expected_bits];
            bl_may_contain_hash_many(filter, hashes, QUERY_COUNT, hit_bits);
            assert_memory_equal(hit_bits, expected_bits, sizeof hit_bits);
            for (size_t i = 0; i < QUERY_COUNT; i++)
                assert_int_equal(bl_may_contain_hash(filter, hashes + i),
                                 is_bit_set(expected_bits, i));
            bl_free(filter);
        }
        bl_free(built);
        free(block.bytes);
        free(hashes);
    }
}

static void assert_equals_bloom_filter(const bl_filter *filter, bl_spec spec,
                                       const uint64_t *hashes) {
    spec.variant = "rocksdb";
    bl_filter *bloom = create_filter(spec);
    assert_int_equal(bl_build_hash(bloom, hashes, spec.n), BL_OK);
    const byte_buffer block = export_to_buffer(bloom);
    assert_exports_as(filter, block);
    assert_true(get_stats(filter).fpr_now == get_stats(bloom).fpr_now);
    free(block.bytes);
    bl_free(bloom);
}

static void test_rocksdb_ribbon_falls_back_to_smaller_bloom(void **) {
    uint64_t rng_state = 2;
    uint64_t *hashes = generate_random_keys(&rng_state, 154);
    for (uint64_t n = 153; n <= 154; n++) {
        const bl_spec spec = {.variant = VARIANT, .n = n, .bits_per_key = 10};
        bl_filter *filter = create_filter(spec);
        assert_int_equal(bl_build_hash(filter, hashes, n), BL_OK);
        assert_int_equal(bl_add_u64(filter, 1), BL_UNSUPPORTED);
        assert_int_equal(check_round_trips(filter, spec, hashes, n),
                         n == 153 ? BLOOM_MARKER : RIBBON_MARKER);
        if (n == 153)
            assert_equals_bloom_filter(filter, spec, hashes);
        bl_free(filter);
    }
    free(hashes);
}

static void test_rocksdb_ribbon_falls_back_above_key_limit(void **) {
    bl_spec spec = {.variant = VARIANT, .n = 950'000'000, .bits_per_key = 10};
    assert_between(8.0 * compute_shape(spec).bytes / spec.n, 7, 7.5);
    spec.n++;
    const bl_shape shape = compute_shape(spec);
    spec.variant = "rocksdb";
    assert_int_equal(shape.bytes, compute_shape(spec).bytes);
    assert_true(shape.fpr_model == compute_shape(spec).fpr_model);
}

/* Under every seed these hashes start within 16 slots, and outnumber the slots that they span. */
static void test_rocksdb_ribbon_falls_back_if_every_seed_fails(void **) {
    constexpr size_t KEY_COUNT = 300;
    constexpr uint32_t FACTOR = 0x236a3a0d;
    uint32_t inverse = FACTOR;
    for (int i = 0; i < 4; i++)
        inverse *= 2 - FACTOR * inverse;
    uint64_t hashes[KEY_COUNT];
    for (uint32_t i = 0; i < KEY_COUNT; i++)
        hashes[i] = (uint64_t)(i * 899981 * inverse) << 32;
    const bl_spec spec = {.variant = VARIANT, .n = KEY_COUNT, .bits_per_key = 10};
    bl_filter *filter = create_filter(spec);
    assert_int_equal(bl_build_hash(filter, hashes, KEY_COUNT), BL_OK);
    assert_int_equal(check_round_trips(filter, spec, hashes, KEY_COUNT), BLOOM_MARKER);
    assert_equals_bloom_filter(filter, spec, hashes);
    assert_int_equal(bl_build_hash(filter, hashes, 9), BL_OK);
    assert_int_equal(check_round_trips(filter, spec, hashes, 9), RIBBON_MARKER);
    bl_free(filter);
}

/* At a few settings the first hash chooses between two sizes, and the model is their mixture. */
static void test_rocksdb_ribbon_first_hash_rounds_size(void **) {
    constexpr size_t KEY_COUNT = 900;
    constexpr size_t BUILD_COUNT = 64;
    bl_spec spec = {.variant = VARIANT, .n = KEY_COUNT, .bits_per_key = 9};
    double deviation = 0;
    for (; deviation == 0 && spec.bits_per_key < 12;) {
        spec.bits_per_key += 0.001;
        assert_int_equal(bl_fpr_deviation(&spec, &deviation, nullptr), BL_OK);
    }
    uint64_t rng_state = 3;
    uint64_t *hashes = generate_random_keys(&rng_state, KEY_COUNT);
    bl_filter *filter = create_filter(spec);
    const uint64_t planned_bytes = bl_shape_of(filter)->bytes;
    double fprs[BUILD_COUNT + 1];
    double mean_fpr = 0;
    for (size_t i = 0; i <= BUILD_COUNT; i++) {
        hashes[0] = i * (UINT64_MAX / BUILD_COUNT);
        assert_int_equal(bl_build_hash(filter, hashes, KEY_COUNT), BL_OK);
        fprs[i] = get_stats(filter).fpr_now;
        mean_fpr += i < BUILD_COUNT ? fprs[i] / BUILD_COUNT : 0;
    }
    assert_int_equal(bl_shape_of(filter)->bytes, planned_bytes - 16);
    assert_int_equal(check_round_trips(filter, spec, hashes, KEY_COUNT), RIBBON_MARKER);
    assert_between(bl_shape_of(filter)->fpr_model, mean_fpr * (1 - 1e-12),
                   mean_fpr + (fprs[BUILD_COUNT] - fprs[0]) / BUILD_COUNT);
    bl_free(filter);
    free(hashes);
}

static void test_rocksdb_ribbon_ignores_duplicates_and_refuses_excess_keys(void **) {
    constexpr size_t KEY_COUNT = 1001; /* the capacity of 1,024 slots */
    uint64_t rng_state = 4;
    uint64_t *keys = generate_random_keys(&rng_state, 8 * KEY_COUNT);
    bl_filter *filter = create_filter((bl_spec){.variant = VARIANT, .n = KEY_COUNT, .fpr = 0.01});
    assert_int_equal(bl_build_u64(filter, keys, KEY_COUNT), BL_OK);
    const byte_buffer block = export_to_buffer(filter);
    assert_int_equal(bl_build_u64(filter, keys, KEY_COUNT + 1), BL_FULL);
    assert_exports_as(filter, block);
    for (size_t i = KEY_COUNT; i < 8 * KEY_COUNT; i++)
        keys[i] = keys[get_random_below(&rng_state, KEY_COUNT)];
    assert_int_equal(bl_build_u64(filter, keys, 8 * KEY_COUNT), BL_OK);
    assert_exports_as(filter, block);
    assert_int_equal(bl_build_u64(filter, keys, 0), BL_OK);
    assert_int_equal(bl_exported_bytes(filter), 0);
    assert_int_equal(count_hits_in_range(filter, 0, 10'000), 0);
    bl_free(filter);
    free(block.bytes);
    free(keys);
}

static void test_rocksdb_ribbon_sizing_meets_request(void **) {
    for (uint64_t n = 1; n < 10'000'000; n *= 7) {
        for (int exponent = 1; exponent < 10; exponent += 2) {
            bl_spec spec = {.variant = VARIANT, .n = n, .fpr = 3 * pow(10, -exponent)};
            const bl_shape shape = compute_shape(spec);
            assert_between(shape.fpr_model, n > 10'000 ? 0.95 * spec.fpr : 0, spec.fpr);
            if (n < 1000)
                continue;
            spec.fpr = 0;
            spec.bytes = shape.bytes + 15;
            assert_int_equal(compute_shape(spec).bytes, shape.bytes);
        }
    }
    assert_create_fails((bl_spec){.variant = VARIANT, .n = 5000, .fpr = 1e-10}, BL_UNSUPPORTED,
                        "cannot reach");
    assert_create_fails((bl_spec){.variant = VARIANT, .n = 5000, .m = 4096}, BL_UNSUPPORTED,
                        "needs 5120 slots");
    assert_create_fails((bl_spec){.variant = VARIANT, .m = UINT64_MAX}, BL_UNSUPPORTED, "at most");
    assert_create_fails((bl_spec){.variant = VARIANT, .m = 512, .k = 6}, BL_UNSUPPORTED, "k = 1");
    assert_create_fails((bl_spec){.variant = VARIANT, .bytes = 48}, BL_UNSUPPORTED, "does not fit");
}

static void test_rocksdb_import_reads_constant_and_oversized_blocks(void **) {
    uint8_t bytes[(size_t)16 * 70 + TRAILER_BYTES] = {};
    for (size_t size_bytes = 0; size_bytes <= 6; size_bytes += 6) {
        bl_filter *filter = import_block(bytes, size_bytes, nullptr);
        assert_int_equal(count_hits_in_range(filter, 0, 1000), size_bytes == 0 ? 0 : 1000);
        bl_free(filter);
    }
    /* Two groups use at most 64 words. */
    memcpy(bytes + sizeof bytes - TRAILER_BYTES, (uint8_t[]){RIBBON_MARKER, 7, 2}, 3);
    bl_filter *filter = import_block(bytes, sizeof bytes, nullptr);
    assert_string_equal(bl_shape_of(filter)->variant, VARIANT);
    assert_int_equal(bl_exported_bytes(filter), (size_t)16 * 64 + TRAILER_BYTES);
    bl_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rocksdb_ribbon_matches_vectors),
        cmocka_unit_test(test_rocksdb_ribbon_lookups_match_reference_for_every_width),
        cmocka_unit_test(test_rocksdb_ribbon_falls_back_to_smaller_bloom),
        cmocka_unit_test(test_rocksdb_ribbon_falls_back_above_key_limit),
        cmocka_unit_test(test_rocksdb_ribbon_falls_back_if_every_seed_fails),
        cmocka_unit_test(test_rocksdb_ribbon_first_hash_rounds_size),
        cmocka_unit_test(test_rocksdb_ribbon_ignores_duplicates_and_refuses_excess_keys),
        cmocka_unit_test(test_rocksdb_ribbon_sizing_meets_request),
        cmocka_unit_test(test_rocksdb_import_reads_constant_and_oversized_blocks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
