/* Guarantees of bloomlab.h that hold across variants: empty input, sizing, seeds and merging. */

#include "tests/variants/api_paths.h"

static void test_api_accepts_null_for_empty_input(void **) {
    bl_spec spec = {.n = 100, .fpr = 0.02};
    FOR_EACH_FORM(spec.variant, 0) {
        bl_filter *filter = create_filter(adapt_spec(spec));
        assert_int_equal(bl_add_many(filter, nullptr, 0), BL_OK);
        assert_int_equal(bl_add_u64_many(filter, nullptr, 0), BL_OK);
        assert_int_equal(bl_add_hash_many(filter, nullptr, 0), BL_OK);
        assert_int_equal(bl_build(filter, nullptr, 0), BL_OK);
        assert_int_equal(bl_build_u64(filter, nullptr, 0), BL_OK);
        assert_int_equal(bl_build_hash(filter, nullptr, 0), BL_OK);
        assert_int_equal(bl_may_contain_many(filter, nullptr, 0, nullptr), 0);
        assert_int_equal(bl_may_contain_u64_many(filter, nullptr, 0, nullptr), 0);
        const bool accepts_empty_key = !has_any_capability(spec.variant, BL_HAS_RANGE);
        if (!has_any_capability(spec.variant, BL_IS_STATIC))
            assert_false(bl_may_contain(filter, nullptr, 0));
        assert_int_equal(
            add_keys(filter, (key_batch){1, &(bl_key){nullptr, 0}, nullptr}, PATH_BYTES),
            accepts_empty_key ? BL_OK : BL_BAD_KEY);
        assert_int_equal(bl_may_contain(filter, "", 0), accepts_empty_key);
        bl_free(filter);
    }
}

/* Tools call bl_size() once, and then create filters from the resulting shape. */
static void test_api_sizing_is_idempotent(void **) {
    bl_spec spec = {.fpr = 0.02, .key_bytes = 20};
    FOR_EACH_FORM(spec.variant, 0) {
        for (spec.n = 1; spec.n < 1'000'000 && !has_any_capability(spec.variant, BL_GROWS);
             spec.n = 3 * spec.n + 1) {
            const bl_shape shape = compute_shape(adapt_spec(spec));
            const bl_shape resized_shape = compute_shape((bl_spec){.variant = shape.variant,
                                                                   .n = shape.n,
                                                                   .m = shape.m,
                                                                   .k = shape.k,
                                                                   .slot_bits = shape.slot_bits,
                                                                   .hash = shape.hash,
                                                                   .key_bytes = spec.key_bytes});
            assert_true(resized_shape.m == shape.m && resized_shape.bytes == shape.bytes &&
                        resized_shape.fpr_model == shape.fpr_model);
            const bl_spec budget_spec = {.variant = shape.variant,
                                         .n = shape.n,
                                         .bytes = shape.bytes + 100,
                                         .key_bytes = spec.key_bytes};
            assert_in_range(compute_shape(budget_spec).bytes, shape.bytes, budget_spec.bytes);
        }
    }
}

static void test_api_rejects_seed_and_hash_for_fixed_hash_variants(void **) {
    const char *form;
    bl_shape shape;
    FOR_EACH_FORM(form, BL_HAS_OWN_HASH) {
        assert_int_equal(bl_size(&(bl_spec){form, .m = 512, .seed = 1}, &shape, nullptr),
                         BL_UNSUPPORTED);
        assert_int_equal(bl_size(&(bl_spec){form, .m = 512, .hash = "xxh3"}, &shape, nullptr),
                         BL_UNSUPPORTED);
        assert_int_equal(bl_size(&(bl_spec){form, .m = 512, .hash = "weak-32"}, &shape, nullptr),
                         BL_UNSUPPORTED);
        assert_int_equal(bl_size(&(bl_spec){form, .m = 512, .hash = "md5"}, &shape, nullptr),
                         BL_INVALID);
        bl_filter *filter = create_filter((bl_spec){form, .m = 512, .hash = "default"});
        bl_filter *reset_filter = create_filter((bl_spec){form, .m = 512});
        bl_reset(reset_filter, 7);
        add_key_range(filter, 0, 20);
        add_key_range(reset_filter, 0, 20);
        assert_cells_equal(reset_filter, bl_cells_of(filter));
        bl_free(filter);
        bl_free(reset_filter);
    }
}

static void test_merge_matches_parallel_insert(void **) {
    constexpr size_t KEY_COUNT = 280'000; /* enough for two threads in every layout */
    static uint64_t keys[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++)
        keys[i] = 7 * i;
    bl_spec spec = {.m = 2'100'000};
    FOR_EACH_FORM(spec.variant, BL_CAN_MERGE | BL_HAS_OWN_HASH) {
        bl_filter *parallel_filter = create_filter(spec);
        bl_filter *half_filters[] = {create_filter(spec), create_filter(spec)};
        assert_int_equal(bl_add_u64_many_parallel(parallel_filter, keys, KEY_COUNT, 2), BL_OK);
        bl_add_u64_many(half_filters[0], keys, KEY_COUNT / 2);
        if (has_any_capability(spec.variant, BL_CAN_ADD_CONCURRENTLY))
            assert_int_equal(
                bl_add_u64_many_concurrent(half_filters[1], keys + KEY_COUNT / 2, KEY_COUNT / 2),
                BL_OK);
        else
            bl_add_u64_many(half_filters[1], keys + KEY_COUNT / 2, KEY_COUNT / 2);
        assert_int_equal(bl_merge(half_filters[0], half_filters[1], nullptr), BL_OK);
        assert_cells_equal(half_filters[0], bl_cells_of(parallel_filter));
        bl_free(parallel_filter);
        bl_free(half_filters[0]);
        bl_free(half_filters[1]);
    }
}

static void test_merge_accepts_forms_that_differ_only_in_sizing(void **) {
    bl_filter *target = create_filter((bl_spec){.variant = "guava", .m = 6400, .k = 5});
    bl_filter *old_rule = create_filter((bl_spec){.variant = "guava:rule=old", .m = 6400, .k = 5});
    bl_filter *old_strategy =
        create_filter((bl_spec){.variant = "guava:strategy=0", .m = 6400, .k = 5});
    add_key_range(old_rule, 0, 100);
    assert_int_equal(bl_merge(target, old_rule, nullptr), BL_OK);
    assert_int_equal(count_hits_in_range(target, 0, 100), 100);
    assert_int_equal(bl_merge(target, old_strategy, nullptr), BL_MISMATCH);
    bl_free(target);
    bl_free(old_rule);
    bl_free(old_strategy);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_api_accepts_null_for_empty_input),
        cmocka_unit_test(test_api_sizing_is_idempotent),
        cmocka_unit_test(test_api_rejects_seed_and_hash_for_fixed_hash_variants),
        cmocka_unit_test(test_merge_matches_parallel_insert),
        cmocka_unit_test(test_merge_accepts_forms_that_differ_only_in_sizing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
