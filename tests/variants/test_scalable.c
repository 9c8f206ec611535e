/* Variants with BL_GROWS: the FPR beyond n keys, batch calls and duplicates. */
#include <math.h>
#include <stdlib.h>

#include "tests/variants/fixtures.h"

static void test_scalable_meets_target_fpr_far_past_n(void **) {
    const double target_fprs[] = {0.5, 0.01, 0.001};
    bl_spec spec = {.n = 10};
    FOR_EACH_FORM(spec.variant, BL_GROWS) {
        for (size_t i = 0; i < ARRAY_LENGTH(target_fprs); i++) {
            spec.fpr = target_fprs[i];
            bl_filter *filter = create_filter(spec);
            const uint64_t key_count = 327'680; /* almost fills six stages */
            add_key_range(filter, 0, key_count);
            assert_int_equal(count_hits_in_range(filter, 0, key_count), key_count);

            const bl_stats stats = get_stats(filter);
            assert_between(stats.fpr_now, spec.fpr / 4, spec.fpr);
            const double expected_hit_count = 1e6 * stats.fpr_now;
            assert_close(count_hits_in_range(filter, key_count, key_count + 1'000'000),
                         expected_hit_count, 5 / sqrt(expected_hit_count));
            assert_close(stats.keys_estimated, (double)key_count, 0.01);
            bl_free(filter);
        }
    }
}

static void assert_filters_equal(const bl_filter *expected, const bl_filter *actual) {
    const byte_buffer file = save_to_buffer(expected);
    assert_saved_bytes_equal(actual, file);
    free(file.bytes);
}

static constexpr size_t KEY_COUNT = 5003;

static void check_against_single_calls(bl_spec spec, const uint64_t *integers) {
    static bl_key keys[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++)
        keys[i] = (bl_key){&integers[i], sizeof integers[i]};
    spec.key_type = BL_KEY_U64; /* otherwise only the u64 calls would record it */
    bl_filter *add_new_filter = create_filter(spec);
    bl_filter *batch_filter = create_filter(spec);
    spec.isa = nullptr;
    bl_filter *single_key_filter = create_filter(spec);

    uint8_t result_bits[KEY_COUNT / 8 + 1];
    size_t added_count = 0;
    assert_int_equal(bl_add_new_many(add_new_filter, keys, KEY_COUNT, result_bits, &added_count),
                     BL_OK);
    assert_int_equal(bl_add_u64_many(batch_filter, integers, KEY_COUNT), BL_OK);
    for (size_t i = 0; i < KEY_COUNT; i++) {
        assert_int_equal(is_bit_set(result_bits, i),
                         !bl_may_contain_u64(single_key_filter, integers[i]));
        assert_int_equal(bl_add_u64(single_key_filter, integers[i]), BL_OK);
        added_count -= is_bit_set(result_bits, i);
    }
    assert_int_equal(added_count, 0);
    assert_filters_equal(single_key_filter, add_new_filter);
    assert_filters_equal(single_key_filter, batch_filter);

    static uint64_t hashes[2 * KEY_COUNT];
    uint8_t hash_result_bits[sizeof result_bits];
    bl_reset(add_new_filter, spec.seed);
    bl_hash_many(add_new_filter, keys, KEY_COUNT, hashes);
    assert_int_equal(
        bl_add_new_hash_many(add_new_filter, hashes, KEY_COUNT, hash_result_bits, &added_count),
        BL_OK);
    assert_memory_equal(hash_result_bits, result_bits, sizeof result_bits);
    assert_filters_equal(single_key_filter, add_new_filter);

    bl_reset(batch_filter, spec.seed + 1);
    add_key_range(batch_filter, 0, 1000);
    bl_may_contain_many(batch_filter, keys, KEY_COUNT, result_bits);
    for (size_t i = 0; i < KEY_COUNT; i++)
        assert_int_equal(is_bit_set(result_bits, i), bl_may_contain_u64(batch_filter, integers[i]));
    bl_reset(batch_filter, spec.seed);
    assert_int_equal(bl_add_many(batch_filter, keys, KEY_COUNT), BL_OK);
    assert_filters_equal(single_key_filter, batch_filter);

    bl_free(add_new_filter);
    bl_free(batch_filter);
    bl_free(single_key_filter);
}

static void test_scalable_batch_calls_match_single_key_calls(void **) {
    static uint64_t integers[KEY_COUNT];
    uint64_t rng_state = 1;
    for (size_t i = 0; i < KEY_COUNT; i++)
        integers[i] = get_random_below(&rng_state, 2 * i + 1); /* duplicates at all distances */
    bl_spec spec = {.n = 3, .fpr = 0.2};
    FOR_EACH_FORM(spec.variant, BL_GROWS) {
        FOR_EACH_ISA(spec.isa) {
            spec.hash = isa_index % 2 == 0 ? nullptr : "xxh3-128";
            check_against_single_calls(spec, integers);
        }
    }
}

static void test_scalable_does_not_grow_on_duplicates(void **) {
    bl_filter *filter = create_filter((bl_spec){.variant = "scalable", .n = 100, .fpr = 1e-9});
    const uint64_t initial_bytes = bl_shape_of(filter)->bytes;
    assert_int_equal(bl_shape_of(filter)->hash_words, 2);
    for (int round = 0; round < 50; round++)
        add_key_range(filter, 0, 100);
    assert_int_equal(bl_shape_of(filter)->bytes, initial_bytes);
    add_key_range(filter, 100, 101);
    assert_true(bl_shape_of(filter)->bytes > initial_bytes);
    bl_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_scalable_meets_target_fpr_far_past_n),
        cmocka_unit_test(test_scalable_batch_calls_match_single_key_calls),
        cmocka_unit_test(test_scalable_does_not_grow_on_duplicates),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
