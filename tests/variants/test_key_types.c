/* The key type that a file records, and the variants whose cells depend on the key type. */
#include <pthread.h>
#include <string.h>

#include "tests/variants/fixtures.h"

static const uint64_t integers[] = {2, 3, 5};
static const bl_spec default_spec = {.variant = "split-block", .n = 1000, .fpr = 1e-4};

/* Frees `filter`. */
static bl_filter *reload_filter(bl_filter *filter) {
    const byte_buffer file = save_to_buffer(filter);
    bl_free(filter);
    assert_int_equal(bl_load_memory(file.bytes, file.size_bytes, &filter, nullptr), BL_OK);
    free(file.bytes);
    return filter;
}

/* Frees `filter`. */
static void assert_saved_type(bl_filter *filter, bl_key_type expected) {
    filter = reload_filter(filter);
    assert_int_equal(bl_shape_of(filter)->key_type, expected);
    bl_free(filter);
}

static void test_save_records_u64_for_each_variant(void **) {
    const char *form;
    FOR_EACH_FORM(form, 0) {
        if (has_any_capability(form, BL_MEASURE_ONLY))
            continue;
        bl_filter *filter =
            create_filter(adapt_spec((bl_spec){.variant = form, .n = 1000, .fpr = 0.01}));
        assert_int_equal(bl_build_u64(filter, integers, 3), BL_OK);
        filter = reload_filter(filter);
        const bool keeps_type = has_any_capability(form, BL_STORES_KEYS | BL_HAS_CONFIG) ||
                                is_variant(bl_shape_of(filter), "cassandra");
        assert_int_equal(bl_shape_of(filter)->key_type, keeps_type ? BL_KEY_TEXT : BL_KEY_U64);
        assert_int_equal(bl_may_contain_u64_many(filter, integers, 3, nullptr), 3);
        bl_free(filter);
    }
}

static void *add_concurrently(void *filter) {
    return bl_add_u64_many_concurrent(filter, integers, 3) == BL_OK ? filter : nullptr;
}

static void test_save_records_u64_for_each_call(void **) {
    bl_filter *filters[4];
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
        filters[i] = create_filter(default_spec);
    bl_add_u64(filters[0], 1);
    bl_reset(filters[0], 0);
    bl_add_u64(filters[0], 2);
    bl_add_u64_many(filters[1], integers, 3);
    bl_add_u64_many_parallel(filters[2], integers, 3, 2);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, add_concurrently, filters[3]), 0);
    assert_non_null(add_concurrently(filters[3]));
    pthread_join(thread, nullptr);
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
        assert_saved_type(filters[i], BL_KEY_U64);
}

static void test_save_keeps_type_unless_all_keys_are_u64(void **) {
    bl_filter *filter = create_filter(default_spec);
    bl_add_u64(filter, 1);
    bl_add(filter, "key", 3);
    filter = reload_filter(filter);
    bl_add_u64(filter, 2);
    assert_saved_type(filter, BL_KEY_TEXT);

    filter = create_filter(default_spec);
    bl_add_u64(filter, 1);
    bl_reset(filter, 0);
    assert_saved_type(filter, BL_KEY_TEXT);

    filter = create_filter((bl_spec){.m = 1000, .key_type = BL_KEY_I64});
    bl_add_u64(filter, 1);
    assert_saved_type(filter, BL_KEY_I64);
}

static void test_merge_accepts_inferred_type_and_rejects_text(void **) {
    bl_filter *saved = create_filter(default_spec);
    bl_add_u64(saved, 1);
    saved = reload_filter(saved);
    bl_filter *merged = create_filter(default_spec);
    assert_int_equal(bl_merge(merged, saved, nullptr), BL_OK);
    assert_int_equal(bl_merge(saved, merged, nullptr), BL_OK);
    bl_filter *copy = create_filter(default_spec);
    assert_int_equal(bl_copy(copy, merged, nullptr), BL_OK);
    assert_saved_type(merged, BL_KEY_U64);
    assert_saved_type(copy, BL_KEY_U64);

    bl_filter *text = create_filter(default_spec);
    bl_add(text, "1", 1);
    bl_error error;
    assert_int_equal(bl_merge(text, saved, &error), BL_MISMATCH);
    assert_message_contains(error, "key type: text and u64");
    assert_int_equal(bl_set_key_type(text, BL_KEY_U64, nullptr), BL_OK);
    assert_int_equal(bl_merge(text, saved, nullptr), BL_OK);
    assert_int_equal(bl_set_key_type(text, BL_KEY_UUID + 1, nullptr), BL_INVALID);
    bl_free(text);
    bl_free(saved);
}

static void test_bitmap_zero_extends_u32(void **) {
    const uint32_t key = UINT32_MAX;
    bl_filter *filter = create_filter(
        (bl_spec){.variant = "bitmap", .m = 64, .first_key = key - 9, .key_type = BL_KEY_U32});
    assert_int_equal(bl_add(filter, &key, sizeof key), BL_OK);
    filter = reload_filter(filter);
    assert_true(bl_may_contain(filter, &key, sizeof key) && bl_may_contain_u64(filter, key));
    bl_free(filter);
}

static void test_hash_set_sizes_for_fixed_width_types(void **) {
    static const struct {
        bl_key_type type;
        size_t key_bytes;
    } cases[] = {{BL_KEY_U32, 4}, {BL_KEY_F64, 8}, {BL_KEY_UUID, 16}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const bl_spec spec = {
            .variant = "hash-set", .n = 1000, .fpr = 0.5, .key_type = cases[i].type};
        bl_filter *filter = create_filter(spec);
        for (uint64_t key[2] = {}; key[0] < spec.n; key[0]++)
            assert_int_equal(bl_add(filter, key, cases[i].key_bytes), BL_OK);
        filter = reload_filter(filter);
        assert_int_equal(bl_shape_of(filter)->bytes, compute_shape(spec).bytes);
        assert_true(bl_may_contain(filter, (uint64_t[2]){999}, cases[i].key_bytes));
        assert_false(bl_may_contain(filter, (uint64_t[2]){1000}, cases[i].key_bytes));
        assert_int_equal(bl_set_key_type(filter, BL_KEY_TEXT, nullptr), BL_UNSUPPORTED);
        bl_free(filter);
    }
}

static void test_save_keeps_text_after_8_byte_key_or_hash(void **) {
    const bl_key key = {"password", 8};
    bl_filter *filters[5];
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
        filters[i] = create_filter(default_spec);
    uint64_t hash[2];
    bl_hash_many(filters[0], &key, 1, hash);
    assert_int_equal(bl_add(filters[0], "password", 8), BL_OK);
    assert_int_equal(bl_add_many(filters[1], &key, 1), BL_OK);
    assert_int_equal(bl_add_hash(filters[2], hash), BL_OK);
    assert_int_equal(bl_add_hash_many(filters[3], hash, 1), BL_OK);
    assert_int_equal(bl_build_hash(filters[4], hash, 1), BL_OK);
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++) {
        assert_int_equal(bl_add_u64(filters[i], 1), BL_OK);
        assert_saved_type(filters[i], BL_KEY_TEXT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_save_records_u64_for_each_variant),
        cmocka_unit_test(test_save_records_u64_for_each_call),
        cmocka_unit_test(test_save_keeps_type_unless_all_keys_are_u64),
        cmocka_unit_test(test_merge_accepts_inferred_type_and_rejects_text),
        cmocka_unit_test(test_bitmap_zero_extends_u32),
        cmocka_unit_test(test_hash_set_sizes_for_fixed_width_types),
        cmocka_unit_test(test_save_keeps_text_after_8_byte_key_or_hash),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
