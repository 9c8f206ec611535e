/* Builds and lookups of the ribbon variant. The argument "large" runs 10,000 seeded builds. */
#include <math.h>
#include <string.h>

#include "tests/variants/fixtures.h"
#include "tests/variants/reference_ribbon.h"

static const char *const forms[] = {"ribbon", "ribbon:bumping=on"};
static size_t seeded_build_count = 300;

static uint64_t get_partition_seed(const bl_filter *filter) {
    uint64_t seed;
    memcpy(&seed, bl_cells_of(filter) + get_ribbon_trailer_offset(bl_shape_of(filter)) + 8,
           sizeof seed);
    return seed;
}

/* Half of the queries are the last of the `key_count` keys, and half follow them. */
static void check_against_reference(bl_spec spec, const uint64_t *hashes, size_t key_count) {
    constexpr size_t QUERY_COUNT = 203;
    uint8_t *expected_cells = nullptr;
    uint8_t expected_bits[QUERY_COUNT / 8 + 1] = {};
    FOR_EACH_ISA(spec.isa) {
        bl_filter *filter = create_filter(spec);
        const size_t hash_words = bl_shape_of(filter)->hash_words;
        const uint64_t *queries = hashes + (key_count - QUERY_COUNT / 2) * hash_words;
        assert_int_equal(bl_build_hash(filter, hashes, key_count), BL_OK);
        if (expected_cells == nullptr) {
            expected_cells = build_ribbon_cells(bl_shape_of(filter), get_partition_seed(filter),
                                                hashes, key_count);
            fail_unless(expected_cells != nullptr, "the reference finds no solution");
            for (size_t i = 0; i < QUERY_COUNT; i++)
                expected_bits[i / 8] |= lookup_ribbon(filter, queries + i * hash_words) << i % 8;
        }
        assert_cells_equal(filter, expected_cells);
        uint8_t hit_bits[sizeof expected_bits];
        bl_may_contain_hash_many(filter, queries, QUERY_COUNT, hit_bits);
        assert_memory_equal(hit_bits, expected_bits, sizeof hit_bits);
        for (size_t i = 0; i < QUERY_COUNT; i++)
            assert_int_equal(bl_may_contain_hash(filter, queries + i * hash_words),
                             is_bit_set(expected_bits, i));
        assert_int_equal(bl_may_contain_hash_many(filter, hashes, key_count, nullptr), key_count);
        bl_free(filter);
    }
    free(expected_cells);
}

static void test_ribbon_matches_reference_at_every_column_count(void **) {
    uint64_t rng_state = 1;
    uint64_t *hashes = generate_random_keys(&rng_state, 2000);
    for (uint32_t column_count = 1; column_count <= 32; column_count++) {
        for (size_t form = 0; form < ARRAY_LENGTH(forms); form++) {
            const bl_spec spec = {.variant = forms[form],
                                  .n = 110 + get_random_below(&rng_state, 700),
                                  .fpr = 0.999999,
                                  .hash = column_count % 3 == 0 ? "xxh3-128" : "default",
                                  .slot_bits =
                                      column_count - (double)get_random_below(&rng_state, 8) / 16};
            check_against_reference(spec, hashes, spec.n);
        }
    }
    free(hashes);
}

static void test_ribbon_matches_reference_with_several_shards(void **) {
    constexpr size_t KEY_COUNT = 70'000;
    uint64_t rng_state = 2;
    uint64_t *hashes = generate_random_keys(&rng_state, KEY_COUNT + 200);
    for (size_t form = 0; form < ARRAY_LENGTH(forms); form++)
        check_against_reference((bl_spec){.variant = forms[form], .n = KEY_COUNT, .fpr = 0.6},
                                hashes, KEY_COUNT);
    free(hashes);
}

/* A batch evaluates the columns after the eighth differently where hits are frequent. */
static void test_ribbon_batch_matches_single_lookups_at_every_hit_rate(void **) {
    constexpr size_t KEY_COUNT = 1000;
    constexpr size_t QUERY_COUNT = 4096;
    static const double slot_widths[] = {8.5, 9.5, 16.5, 30};
    static const uint64_t hit_percents[] = {5, 100, 0, 20};
    uint64_t rng_state = 8;
    uint64_t *keys = generate_random_keys(&rng_state, KEY_COUNT);
    uint64_t *queries = generate_random_keys(&rng_state, QUERY_COUNT);
    for (size_t i = 0; i < QUERY_COUNT; i++) {
        if (get_random_below(&rng_state, 100) < hit_percents[i / 512 % ARRAY_LENGTH(hit_percents)])
            queries[i] = keys[i % KEY_COUNT];
    }
    for (size_t i = 0; i < ARRAY_LENGTH(slot_widths) * ARRAY_LENGTH(forms); i++) {
        bl_spec spec = {.variant = forms[i % 2], .n = KEY_COUNT, .fpr = exp2(-slot_widths[i / 2])};
        FOR_EACH_ISA(spec.isa) {
            bl_filter *filter = create_filter(spec);
            assert_int_equal(bl_build_u64(filter, keys, KEY_COUNT), BL_OK);
            uint8_t hit_bits[QUERY_COUNT / 8];
            bl_may_contain_u64_many(filter, queries, QUERY_COUNT, hit_bits);
            for (size_t index = 0; index < QUERY_COUNT; index++)
                assert_int_equal(is_bit_set(hit_bits, index),
                                 bl_may_contain_u64(filter, queries[index]));
            bl_free(filter);
        }
    }
    free(queries);
    free(keys);
}

static void test_ribbon_builds_at_random_small_sizes(void **) {
    constexpr size_t MAX_KEY_COUNT = 5000;
    static uint64_t keys[MAX_KEY_COUNT];
    uint64_t rng_state = 3;
    for (size_t round = 0; round < seeded_build_count; round++) {
        const size_t key_count = round < 2 ? round : get_random_below(&rng_state, MAX_KEY_COUNT);
        const uint64_t stride = get_random_u64(&rng_state) >> round % 64 | 1;
        for (size_t i = 0; i < key_count; i++)
            keys[i] = i * stride;
        for (size_t form = 0; form < ARRAY_LENGTH(forms); form++) {
            bl_filter *filter = create_filter(
                (bl_spec){.variant = forms[form],
                          .n = key_count > 0 ? key_count : 1,
                          .fpr = 0.3 / (double)(3 + get_random_below(&rng_state, 2 << round % 27)),
                          .seed = round});
            assert_int_equal(bl_build_u64(filter, keys, key_count), BL_OK);
            assert_int_equal(bl_may_contain_u64_many(filter, keys, key_count, nullptr), key_count);
            assert_int_equal(get_stats(filter).cells_set, key_count);
            bl_free(filter);
        }
    }
}

static void test_ribbon_cells_ignore_threads_order_and_duplicates(void **) {
    constexpr size_t KEY_COUNT = 140'000;
    constexpr size_t INPUT_COUNT = 3 * KEY_COUNT;
    uint64_t rng_state = 4;
    uint64_t *keys = malloc(INPUT_COUNT * sizeof *keys);
    for (size_t i = 0; i < INPUT_COUNT; i++)
        keys[INPUT_COUNT - 1 - i] = i < KEY_COUNT ? i : get_random_below(&rng_state, KEY_COUNT);
    for (size_t form = 0; form < ARRAY_LENGTH(forms); form++) {
        bl_filter *filter =
            create_filter((bl_spec){.variant = forms[form], .n = KEY_COUNT, .fpr = 0.013});
        add_key_range(filter, 0, KEY_COUNT);
        const byte_buffer expected = save_to_buffer(filter);
        bl_reset(filter, 0);
        assert_int_equal(bl_build_u64_parallel(filter, keys, INPUT_COUNT, 3), BL_OK);
        assert_saved_bytes_equal(filter, expected);
        assert_int_equal(count_hits_in_range(filter, 0, KEY_COUNT), KEY_COUNT);
        free(expected.bytes);
        bl_free(filter);
    }
    free(keys);
}

static void test_ribbon_rejects_too_many_keys_unchanged(void **) {
    constexpr size_t MAX_KEY_COUNT = 100'000;
    uint64_t rng_state = 5;
    uint64_t *keys = generate_random_keys(&rng_state, MAX_KEY_COUNT);
    static const uint64_t capacities[] = {1, 300, 70'000};
    for (size_t i = 0; i < ARRAY_LENGTH(capacities) * ARRAY_LENGTH(forms); i++) {
        bl_filter *filter =
            create_filter((bl_spec){.variant = forms[i % 2], .n = capacities[i / 2], .fpr = 0.01});
        assert_int_equal(bl_build_u64(filter, keys, 1), BL_OK);
        const byte_buffer expected = save_to_buffer(filter);
        assert_int_equal(bl_build_u64(filter, keys, bl_shape_of(filter)->m), BL_FULL);
        assert_int_equal(bl_build_u64_parallel(filter, keys, MAX_KEY_COUNT, 2), BL_FULL);
        assert_saved_bytes_equal(filter, expected);
        free(expected.bytes);
        bl_free(filter);
    }
    free(keys);
}

/* The low words select the last shard or the first, under every partition seed. The first shard is
 * solved before the last turns out to have more keys than slots. */
static void test_ribbon_failed_build_restores_written_shards(void **) {
    constexpr size_t KEY_COUNT = 34'500;
    static uint64_t hashes[KEY_COUNT][2];
    uint64_t rng_state = 7;
    for (size_t index = 0; index < KEY_COUNT; index++) {
        hashes[index][0] = index < 100 ? 0 : UINT64_C(1) << 63;
        hashes[index][1] = get_random_u64(&rng_state);
    }
    uint64_t *keys = generate_random_keys(&rng_state, 100);
    for (size_t key_count = 0; key_count <= 100; key_count += 100) {
        bl_filter *filter = create_filter(
            (bl_spec){.variant = "ribbon", .n = 64'000, .fpr = 0.001, .hash = "xxh3-128"});
        assert_int_equal(bl_build_u64(filter, keys, key_count), BL_OK);
        const byte_buffer expected = save_to_buffer(filter);
        assert_int_equal(bl_build_hash(filter, hashes[0], KEY_COUNT), BL_FULL);
        assert_saved_bytes_equal(filter, expected);
        free(expected.bytes);
        bl_free(filter);
    }
    free(keys);
}

/* Under partition seed 0, the first of two shards gets the given share of the hashes. */
static void test_ribbon_changes_partition_seed_for_skewed_hashes(void **) {
    constexpr size_t KEY_COUNT = 70'000;
    static const double first_shard_shares[] = {0.55, 1};
    static uint64_t hashes[KEY_COUNT];
    uint64_t rng_state = 6;
    for (size_t i = 0; i < ARRAY_LENGTH(first_shard_shares) * ARRAY_LENGTH(forms); i++) {
        for (size_t index = 0; index < KEY_COUNT; index++) {
            const uint64_t shard = (double)index >= first_shard_shares[i / 2] * KEY_COUNT;
            do
                hashes[index] = get_random_u64(&rng_state);
            while (hashes[index] * UINT64_C(0x9e3779b97f4a7c15) >> 63 != shard);
        }
        bl_filter *filter =
            create_filter((bl_spec){.variant = forms[i % 2], .n = KEY_COUNT, .fpr = 0.01});
        assert_int_equal(bl_build_hash(filter, hashes, KEY_COUNT), BL_OK);
        assert_int_not_equal(get_partition_seed(filter), 0);
        assert_int_equal(bl_may_contain_hash_many(filter, hashes, KEY_COUNT, nullptr), KEY_COUNT);
        bl_free(filter);
    }
}

static void test_ribbon_copy_requires_same_form_and_columns(void **) {
    bl_filter *source = create_filter((bl_spec){.variant = forms[0], .m = 4096, .slot_bits = 7.5});
    const bl_spec other_specs[] = {{.variant = forms[1], .m = 4096, .slot_bits = 7.5},
                                   {.variant = forms[0], .m = 4096, .slot_bits = 7.25}};
    for (size_t i = 0; i < ARRAY_LENGTH(other_specs); i++) {
        bl_filter *target = create_filter(other_specs[i]);
        assert_int_equal(bl_copy(target, source, nullptr), BL_MISMATCH);
        bl_free(target);
    }
    bl_free(source);
}

int main(int argc, char **argv) {
    const struct CMUnitTest large_tests[] = {
        cmocka_unit_test(test_ribbon_builds_at_random_small_sizes),
    };
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ribbon_matches_reference_at_every_column_count),
        cmocka_unit_test(test_ribbon_matches_reference_with_several_shards),
        cmocka_unit_test(test_ribbon_batch_matches_single_lookups_at_every_hit_rate),
        cmocka_unit_test(test_ribbon_builds_at_random_small_sizes),
        cmocka_unit_test(test_ribbon_cells_ignore_threads_order_and_duplicates),
        cmocka_unit_test(test_ribbon_rejects_too_many_keys_unchanged),
        cmocka_unit_test(test_ribbon_failed_build_restores_written_shards),
        cmocka_unit_test(test_ribbon_changes_partition_seed_for_skewed_hashes),
        cmocka_unit_test(test_ribbon_copy_requires_same_form_and_columns),
    };
    if (argc > 1 && strcmp(argv[1], "large") == 0) {
        seeded_build_count = 10'000;
        return cmocka_run_group_tests(large_tests, nullptr, nullptr);
    }
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
