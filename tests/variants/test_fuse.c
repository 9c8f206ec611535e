/* The fuse variant: static builds, duplicates, failed builds and sizing. */
#include <stdlib.h>

#include "tests/variants/fixtures.h"

static void test_fuse_build_ignores_order_and_duplicates(void **) {
    constexpr size_t KEY_COUNT = 5000;
    constexpr size_t MAX_INPUT_COUNT = 40'000;
    static uint64_t keys[MAX_INPUT_COUNT];
    bl_spec spec = {.n = KEY_COUNT, .fpr = 0.01};
    FOR_EACH_FORM(spec.variant, BL_IS_STATIC | BL_HAS_SEED) {
        for (spec.seed = 0; spec.seed < 12; spec.seed++) {
            bl_filter *filter = create_filter(spec);
            add_key_range(filter, 100, KEY_COUNT);
            const byte_buffer expected = save_to_buffer(filter);
            /* One duplicate; enough to wrap a cell's key counter around to 1; and far more than the
             * capacity. */
            static const size_t duplicate_counts[] = {1, 64, MAX_INPUT_COUNT - KEY_COUNT};
            const size_t input_count =
                KEY_COUNT - 100 + duplicate_counts[spec.seed % ARRAY_LENGTH(duplicate_counts)];
            for (size_t i = 0; i < input_count; i++)
                keys[i] = i < KEY_COUNT - 100 ? KEY_COUNT - 1 - i : 100 + spec.seed;
            assert_int_equal(bl_build_u64(filter, keys, input_count), BL_OK);
            assert_saved_bytes_equal(filter, expected);

            for (size_t i = 0; i < MAX_INPUT_COUNT; i++)
                keys[i] = i;
            assert_int_equal(bl_build_u64(filter, keys, spec.seed % 2 ? MAX_INPUT_COUNT : 5500),
                             BL_FULL);
            assert_int_equal(bl_add_u64(filter, 1), BL_UNSUPPORTED);
            assert_int_equal(bl_add_u64_many(filter, keys, 9), BL_UNSUPPORTED);
            assert_saved_bytes_equal(filter, expected);
            assert_close(get_stats(filter).keys_estimated, KEY_COUNT - 100, 0.005);
            free(expected.bytes);
            bl_free(filter);
        }
    }
}

static void test_fuse_sizing_matches_fingerprint_width(void **) {
    assert_between(compute_shape((bl_spec){.variant = "fuse", .n = 1'000'000, .fpr = 0.01}).bytes *
                       8e-6,
                   9, 9.1);
    assert_create_fails((bl_spec){.variant = "fuse", .n = 9, .fpr = 1e-3}, BL_UNSUPPORTED, "8-bit");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fuse_build_ignores_order_and_duplicates),
        cmocka_unit_test(test_fuse_sizing_matches_fingerprint_width),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
