/* Filters larger than the CPU caches, for which batch calls use other code paths. The results must
 * equal those of single-key calls and of the reference implementation. */
#include <stdlib.h>

#include "tests/variants/fixtures.h"
#include "tests/variants/reference_bloom.h"

static constexpr size_t FILTER_BYTES = 4'300'000;
static constexpr size_t BATCH_KEY_COUNT = 3003;

static void check_batch_calls(bl_filter *batch_filter, bl_filter *single_key_filter,
                              const uint64_t *keys) {
    uint8_t hit_bits[BATCH_KEY_COUNT / 8 + 1];
    size_t hit_count = bl_may_contain_u64_many(batch_filter, keys, BATCH_KEY_COUNT, hit_bits);
    for (size_t i = 0; i < BATCH_KEY_COUNT; i++) {
        assert_int_equal(is_bit_set(hit_bits, i), bl_may_contain_u64(single_key_filter, keys[i]));
        hit_count -= is_bit_set(hit_bits, i);
    }
    assert_int_equal(hit_count, 0);

    /* A batch removal stops at the first absent key. */
    size_t removed_count;
    size_t expected_removed_count = 0;
    bl_remove_u64_many(batch_filter, keys, BATCH_KEY_COUNT, &removed_count);
    while (expected_removed_count < BATCH_KEY_COUNT &&
           bl_remove_u64(single_key_filter, keys[expected_removed_count]) == BL_OK)
        expected_removed_count++;
    assert_int_equal(removed_count, expected_removed_count);

    bl_add_u64_many(batch_filter, keys, BATCH_KEY_COUNT);
    for (size_t i = 0; i < BATCH_KEY_COUNT; i++)
        bl_add_u64(single_key_filter, keys[i]);
    assert_cells_equal(batch_filter, bl_cells_of(single_key_filter));
}

static void test_batch_calls_match_single_key_calls(void **) {
    constexpr size_t INSERTED_KEY_COUNT = 300'000;
    uint64_t rng_state = 1;
    uint64_t *keys = generate_random_keys(&rng_state, INSERTED_KEY_COUNT + BATCH_KEY_COUNT);
    const char *form;
    FOR_EACH_FORM(form, BL_HAS_MODEL) {
        if (has_any_capability(form, BL_GROWS | BL_IS_EXACT))
            continue;
        /* With this k, some negative keys pass the first probes of an early-exit lookup. */
        const uint32_t k = has_any_capability(form, BL_IS_BLOOM) ? find_supported_k(form, 11) : 0;
        bl_spec spec = {.variant = form, .bytes = FILTER_BYTES, .k = k == BL_MAX_K ? 0 : k};
        bl_filter *single_key_filter = create_filter(spec);
        assert_int_equal(bl_build_u64(single_key_filter, keys, INSERTED_KEY_COUNT), BL_OK);
        FOR_EACH_ISA(spec.isa) {
            bl_filter *batch_filter = create_filter(spec);
            assert_int_equal(bl_copy(batch_filter, single_key_filter, nullptr), BL_OK);
            for (size_t i = INSERTED_KEY_COUNT; i < INSERTED_KEY_COUNT + BATCH_KEY_COUNT / 2; i++)
                keys[i] = get_random_u64(&rng_state);
            check_batch_calls(batch_filter, single_key_filter,
                              keys + INSERTED_KEY_COUNT + BATCH_KEY_COUNT / 2 - BATCH_KEY_COUNT);
            bl_free(batch_filter);
        }
        bl_free(single_key_filter);
    }
    free(keys);
}

static void check_batch_stops_at_same_key(bl_spec spec) {
    const size_t key_count = compute_shape(spec).m;
    uint64_t rng_state = 2;
    uint64_t *keys = generate_random_keys(&rng_state, key_count);
    bl_filter *batch_filter = create_filter(spec);
    bl_filter *single_key_filter = create_filter(spec);
    assert_int_equal(bl_add_u64_many(batch_filter, keys, key_count), BL_FULL);
    for (size_t i = 0; bl_add_u64(single_key_filter, keys[i]) == BL_OK;)
        i++;
    assert_cells_equal(batch_filter, bl_cells_of(single_key_filter));
    bl_free(batch_filter);
    bl_free(single_key_filter);
    free(keys);
}

static void test_cuckoo_batch_stops_at_same_key_as_single_adds(void **) {
    check_batch_stops_at_same_key((bl_spec){.variant = "cuckoo:bits=16", .bytes = FILTER_BYTES});
    check_batch_stops_at_same_key(
        (bl_spec){.variant = "windowed-cuckoo", .bytes = FILTER_BYTES, .slot_bits = 31.5});
}

/* Byte offsets above 32 bits need a wider multiplication. KEY_COUNT is small so that few pages are
 * touched. */
static void test_probes_match_reference_above_2_pow_32_bytes(void **) {
    constexpr size_t KEY_COUNT = 8;
    uint64_t rng_state = 4;
    bl_spec spec = {.bytes = 5'000'000'011, .k = 16};
    FOR_EACH_FORM(spec.variant, NATIVE_BLOOM) {
        spec.k = find_supported_k(spec.variant, 2);
        FOR_EACH_ISA(spec.isa) {
            bl_filter *filter = create_filter(spec);
            const bl_shape *shape = bl_shape_of(filter);
            uint64_t *keys = generate_random_keys(&rng_state, KEY_COUNT);
            assert_int_equal(bl_add_u64_many(filter, keys, KEY_COUNT), BL_OK);
            assert_int_equal(bl_may_contain_u64_many(filter, keys, KEY_COUNT, nullptr), KEY_COUNT);
            for (size_t i = 0; i < KEY_COUNT; i++) {
                uint64_t cell_indexes[BL_MAX_K];
                compute_reference_probes(shape, (bl_key){&keys[i], sizeof keys[i]}, cell_indexes);
                for (uint32_t probe = 0; probe < shape->k; probe++)
                    assert_int_not_equal(
                        bl_cells_of(filter)[cell_indexes[probe] * shape->cell_bits / 8], 0);
            }
            free(keys);
            bl_free(filter);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_batch_calls_match_single_key_calls),
        cmocka_unit_test(test_cuckoo_batch_stops_at_same_key_as_single_adds),
        cmocka_unit_test(test_probes_match_reference_above_2_pow_32_bytes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
