/* The cuckoo variant: load factor, removal, duplicates and sizing errors. */

#include "tests/variants/fixtures.h"

static void test_cuckoo_fills_past_design_load_factor(void **) {
    for (const char *const *forms = bl_variant_named("cuckoo")->forms; *forms != nullptr; forms++) {
        const char *form = *forms;
        const bl_shape shape =
            compute_shape((bl_spec){.variant = form, .n = 1'000'000, .fpr = 0.5});
        assert_between(1e6 / shape.m, 0.94, 0.95);
        bl_filter *filter = create_filter((bl_spec){.variant = form, .m = 100'008});
        const uint64_t key_count = add_until_full(filter);
        assert_between((double)key_count / 100'008, 0.96, 1);
        for (uint64_t key = 0; key < key_count; key++) {
            assert_int_equal(bl_remove_u64(filter, key), BL_OK);
            if (key == key_count / 2)
                assert_int_equal(count_hits_in_range(filter, key + 1, key_count),
                                 key_count - key - 1);
        }
        assert_int_equal(get_stats(filter).cells_set, 0);
        for (int duplicate_count = 0; duplicate_count <= 8; duplicate_count++)
            assert_int_equal(bl_add(filter, "same", 4), duplicate_count < 8 ? BL_OK : BL_FULL);
        bl_free(filter);
    }
}

static void test_cuckoo_rejects_unreachable_targets(void **) {
    assert_create_fails((bl_spec){.variant = "cuckoo:bits=8", .n = 999, .fpr = 1e-3},
                        BL_UNSUPPORTED, "8-bit fingerprints");
    assert_create_fails((bl_spec){.variant = "cuckoo", .n = 999, .bits_per_key = 12},
                        BL_UNSUPPORTED, "needs at least");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cuckoo_fills_past_design_load_factor),
        cmocka_unit_test(test_cuckoo_rejects_unreachable_targets),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
