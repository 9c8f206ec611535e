/* The columnar calls: nulls, selection vectors, key types and invalid columns. The conformance
 * tests compare them with the other calls too. */
#include <string.h>

#include "tests/variants/fixtures.h"
#include "tests/variants/guarded_buffer.h"

static constexpr size_t MAX_ROWS = 40'000; /* more than two chunks of a lookup */
static constexpr size_t MAX_WIDTH_BYTES = 20;

static guarded_buffer key_bytes;
static guarded_buffer validity_bytes;
static guarded_buffer output_bytes;

static int map_buffers(void **) {
    uint64_t rng_state = 1;
    key_bytes = map_guarded_buffer(MAX_ROWS * MAX_WIDTH_BYTES, &rng_state);
    validity_bytes = map_guarded_buffer(MAX_ROWS / 8 + 16, &rng_state);
    output_bytes = map_guarded_buffer(MAX_ROWS * sizeof(uint32_t), &rng_state);
    return 0;
}

/* Returns random keys, of which about half are null. Its buffers end at guard pages. */
static bl_column make_nullable_column(size_t count, size_t width_bytes, size_t validity_offset) {
    return (bl_column){
        .kind = BL_COLUMN_FIXED_WIDTH,
        .count = count,
        .data = get_guarded_range(key_bytes, count * width_bytes, true),
        .width_bytes = width_bytes,
        .validity = get_guarded_range(validity_bytes, (validity_offset + count + 7) / 8, true),
        .validity_offset = validity_offset,
    };
}

static bool is_valid_row(const bl_column *column, size_t row) {
    return column->validity == nullptr ||
           is_bit_set(column->validity, column->validity_offset + row);
}

static bl_key get_row(const bl_column *column, size_t row) {
    return (bl_key){(const uint8_t *)column->data + row * column->width_bytes, column->width_bytes};
}

static bl_status build_from_valid_rows(bl_filter *filter, const bl_column *column) {
    static bl_key keys[MAX_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < column->count; row++) {
        if (is_valid_row(column, row))
            keys[count++] = get_row(column, row);
    }
    return bl_build(filter, keys, count);
}

static void assert_lookups_match_single_calls(const bl_filter *filter, const bl_column *column) {
    static uint32_t expected_rows[MAX_ROWS];
    uint8_t expected_bits[MAX_ROWS / 8] = {};
    size_t hit_count = 0;
    for (uint32_t row = 0; row < column->count; row++) {
        const bl_key key = get_row(column, row);
        if (is_valid_row(column, row) && bl_may_contain(filter, key.data, key.size_bytes)) {
            expected_rows[hit_count++] = row;
            expected_bits[row / 8] |= 1 << row % 8;
        }
    }
    const size_t bitmap_bytes = (column->count + 7) / 8;
    uint8_t *bits = memset(get_guarded_range(output_bytes, bitmap_bytes, true), 0xff, bitmap_bytes);
    assert_int_equal(bl_may_contain_column(filter, column, nullptr), hit_count);
    assert_int_equal(bl_may_contain_column(filter, column, bits), hit_count);
    assert_memory_equal(bits, expected_bits, bitmap_bytes);
    uint32_t *rows = get_guarded_range(output_bytes, column->count * sizeof *rows, true);
    assert_int_equal(bl_select_column(filter, column, rows), hit_count);
    assert_memory_equal(rows, expected_rows, hit_count * sizeof *rows);
}

static void assert_filters_equal(const bl_filter *actual, const bl_filter *expected) {
    if (bl_cells_of(expected) != nullptr) {
        assert_cells_equal(actual, bl_cells_of(expected));
        return;
    }
    const byte_buffer saved = save_to_buffer(expected);
    assert_saved_bytes_equal(actual, saved);
    free(saved.bytes);
}

static void test_columns_match_keys_for_every_form(void **) {
    static const struct {
        size_t width_bytes;
        bl_key_type key_type;
    } cases[] = {
        {4, BL_KEY_I32}, {8, BL_KEY_I64}, {8, BL_KEY_F64}, {16, BL_KEY_UUID}, {19, BL_KEY_TEXT}};
    const char *form;
    FOR_EACH_FORM(form, 0) {
        for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
            const bl_spec spec =
                adapt_spec((bl_spec){form, .n = 1200, .fpr = 0.05, .key_type = cases[i].key_type});
            bl_filter *expected = create_filter(spec);
            bl_filter *actual = create_filter(spec);
            bl_column column = make_nullable_column(1100, cases[i].width_bytes, i);
            /* A bitmap rejects these keys, as it must in a column too. */
            assert_int_equal(bl_build_column(actual, &column),
                             build_from_valid_rows(expected, &column));
            assert_filters_equal(actual, expected);
            column = make_nullable_column(1150, cases[i].width_bytes, 2 * i + 1);
            assert_lookups_match_single_calls(actual, &column);
            bl_free(expected);
            bl_free(actual);
        }
    }
}

static void test_columns_select_rows_at_every_count_and_validity_offset(void **) {
    const char *isa;
    FOR_EACH_ISA(isa) {
        bl_filter *filter =
            create_filter((bl_spec){"split-block", .n = 200, .fpr = 0.01, .isa = isa});
        for (size_t count = 0; count <= 200; count++) {
            bl_column column = make_nullable_column(count, count % 3 == 0 ? 8 : 5, count % 11);
            bl_column members = column;
            members.validity = nullptr;
            members.count = count % 2 == 0 ? count : count / 2;
            assert_int_equal(bl_build_column(filter, &members), BL_OK);
            for (size_t offset = 0; offset < 9; offset++) {
                column = make_nullable_column(count, column.width_bytes, offset);
                assert_lookups_match_single_calls(filter, &column);
            }
            column.validity = nullptr;
            assert_lookups_match_single_calls(filter, &column);
        }
        bl_free(filter);
    }
}

static void test_columns_select_rows_across_chunks(void **) {
    const char *isa;
    FOR_EACH_ISA(isa) {
        bl_filter *filter =
            create_filter((bl_spec){"register", .n = MAX_ROWS, .fpr = 0.02, .isa = isa});
        bl_column column = make_nullable_column(MAX_ROWS - 3, 8, 13);
        assert_lookups_match_single_calls(filter, &column);
        assert_int_equal(bl_add_column(filter, &column), BL_OK);
        column = make_nullable_column(MAX_ROWS - 3, 8, 70);
        assert_lookups_match_single_calls(filter, &column);
        column.validity = nullptr;
        assert_lookups_match_single_calls(filter, &column);
        bl_free(filter);
    }
}

static void test_columns_give_the_same_cells_in_bulk_inserts(void **) {
    const bl_column column = make_nullable_column(MAX_ROWS, 13, 5);
    /* Threads use copies of the small filter, and partitions of the large one. */
    static const uint64_t sizes[] = {1 << 16, 33 << 20};
    for (size_t i = 0; i < ARRAY_LENGTH(sizes); i++) {
        const bl_spec spec = {"classic", .bytes = sizes[i], .k = 8};
        bl_filter *expected = create_filter(spec);
        bl_filter *actual = create_filter(spec);
        assert_int_equal(build_from_valid_rows(expected, &column), BL_OK);
        assert_int_equal(bl_add_column_parallel(actual, &column, 2), BL_OK);
        assert_cells_equal(actual, bl_cells_of(expected));
        bl_reset(actual, 0);
        assert_int_equal(bl_add_column_concurrent(actual, &column), BL_OK);
        assert_cells_equal(actual, bl_cells_of(expected));
        assert_int_equal(bl_add(actual, "replaced", 8), BL_OK);
        assert_int_equal(bl_build_column_parallel(actual, &column, 0), BL_INVALID);
        assert_true(bl_may_contain(actual, "replaced", 8));
        assert_int_equal(bl_build_column_parallel(actual, &column, 2), BL_OK);
        assert_cells_equal(actual, bl_cells_of(expected));
        bl_free(expected);
        bl_free(actual);
    }
}

static void test_columns_may_be_empty_or_hold_only_empty_keys(void **) {
    static const int32_t offsets[40] = {};
    static const uint8_t no_valid_rows[5] = {};
    static const char *const variants[] = {"blocked", "fuse", "hash-set", "guava", "scalable"};
    const bl_column columns[] = {{BL_COLUMN_OFFSETS32, .count = 39, .offsets = offsets},
                                 {BL_COLUMN_FIXED_WIDTH, .count = 39}};
    for (size_t i = 0; i < 2 * ARRAY_LENGTH(variants); i++) {
        bl_filter *filter =
            create_filter((bl_spec){variants[i / 2], .n = 100, .fpr = 0.005, .key_bytes = 1});
        bl_column column = columns[i % 2];
        column.validity = no_valid_rows;
        const bl_column no_rows = {.kind = BL_COLUMN_OFFSETS64};
        assert_int_equal(bl_build_column(filter, &no_rows), BL_OK);
        assert_int_equal(bl_select_column(filter, &no_rows, nullptr), 0);
        assert_int_equal(bl_build_column(filter, &column), BL_OK);
        assert_false(bl_may_contain(filter, nullptr, 0));
        assert_int_equal(bl_build_column(filter, &columns[i % 2]), BL_OK);
        assert_true(bl_may_contain(filter, nullptr, 0));
        assert_int_equal(bl_may_contain_column(filter, &columns[i % 2], nullptr), 39);
        assert_int_equal(bl_may_contain_column(filter, &column, nullptr), 0);
        bl_free(filter);
    }
}

static void test_columns_take_offsets_beyond_32_bits(void **) {
    constexpr size_t COUNT = 40;
    int64_t offsets[COUNT + 1];
    bl_key keys[COUNT];
    const int64_t first_offset = (INT64_C(5) << 32) - 100;
    for (size_t i = 0; i <= COUNT; i++)
        offsets[i] = first_offset + (int64_t)(i * i);
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = (bl_key){key_bytes.begin + i * i, 2 * i + 1};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const void *data = (const void *)((uintptr_t)key_bytes.begin - (uintptr_t)first_offset);
    const bl_column column = {BL_COLUMN_OFFSETS64, COUNT, data, .offsets = offsets};
    bl_filter *filter = create_filter((bl_spec){"blocked", .m = 512, .k = 2});
    uint64_t expected[COUNT];
    uint64_t actual[COUNT];
    bl_hash_many(filter, keys, COUNT, expected);
    assert_int_equal(bl_hash_column(filter, &column, actual), COUNT);
    assert_memory_equal(actual, expected, sizeof actual);
    bl_free(filter);
}

static void assert_column_is_rejected(bl_column column, const char *message) {
    bl_error error;
    assert_int_equal(bl_check_column(&column, &error), BL_INVALID);
    assert_message_contains(error, message);
    const char *isa;
    FOR_EACH_ISA(isa) {
        bl_filter *filter = create_filter((bl_spec){"blocked", .m = 512, .k = 2, .isa = isa});
        assert_int_equal(bl_add_u64(filter, 1), BL_OK);
        const byte_buffer before = save_to_buffer(filter);
        assert_int_equal(bl_add_column(filter, &column), BL_INVALID);
        assert_int_equal(bl_add_column_parallel(filter, &column, 2), BL_INVALID);
        assert_int_equal(bl_add_column_concurrent(filter, &column), BL_INVALID);
        assert_int_equal(bl_build_column(filter, &column), BL_INVALID);
        assert_int_equal(bl_may_contain_column(filter, &column, output_bytes.end), BL_BAD_COLUMN);
        assert_int_equal(bl_select_column(filter, &column, (void *)output_bytes.end),
                         BL_BAD_COLUMN);
        assert_int_equal(bl_hash_column(filter, &column, (void *)output_bytes.end), BL_BAD_COLUMN);
        assert_saved_bytes_equal(filter, before);
        free(before.bytes);
        bl_free(filter);
    }
}

static void test_columns_with_invalid_members_are_rejected(void **) {
    static const int64_t offsets[] = {0, 3, 4};
    const void *data = key_bytes.end;
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization)
    assert_column_is_rejected((bl_column){.count = 1, .data = data, .width_bytes = 4}, "kind 0");
    assert_column_is_rejected((bl_column){BL_COLUMN_FIXED_WIDTH, 2, .width_bytes = 4},
                              "data is NULL");
    assert_column_is_rejected((bl_column){BL_COLUMN_OFFSETS64, 2, .offsets = offsets},
                              "data is NULL");
    assert_column_is_rejected((bl_column){BL_COLUMN_OFFSETS32, 2, .data = data},
                              "offsets are NULL");
    assert_column_is_rejected(
        (bl_column){BL_COLUMN_OFFSETS64, 1, data, .offsets = (const char *)offsets + 4},
        "aligned to 8");
    assert_column_is_rejected((bl_column){BL_COLUMN_FIXED_WIDTH, SIZE_MAX, .data = data},
                              "exceeds 2^48");
    assert_column_is_rejected(
        (bl_column){BL_COLUMN_FIXED_WIDTH, 4, data, .width_bytes = SIZE_MAX / 4}, "too large");
    assert_column_is_rejected(
        (bl_column){BL_COLUMN_FIXED_WIDTH, 1, .validity = data, .validity_offset = SIZE_MAX},
        "validity_offset");
}

static void test_columns_with_negative_or_decreasing_offsets_are_rejected(void **) {
    constexpr size_t COUNT = 37;
    for (size_t index = 0; index <= COUNT; index++) {
        int32_t offsets32[COUNT + 1];
        int64_t offsets64[COUNT + 1];
        for (size_t i = 0; i <= COUNT; i++)
            offsets64[i] = offsets32[i] = 2 * (int32_t)i - (i == index ? 3 : 0);
        char message[32];
        (void)snprintf(message, sizeof message, "offset %zu is %d,", index, offsets32[index]);
        assert_column_is_rejected(
            (bl_column){BL_COLUMN_OFFSETS32, COUNT, key_bytes.end, .offsets = offsets32}, message);
        assert_column_is_rejected(
            (bl_column){BL_COLUMN_OFFSETS64, COUNT, key_bytes.end, .offsets = offsets64}, message);
    }
    /* After an overflow, every difference is positive. */
    static const int32_t wrapped[] = {0, INT32_MAX, INT32_MIN + 5};
    assert_column_is_rejected(
        (bl_column){BL_COLUMN_OFFSETS32, 2, key_bytes.end, .offsets = wrapped}, "offset 2");
}

static void test_columns_beyond_32_bit_indexes_have_no_selection_vector(void **) {
    bl_filter *filter = create_filter((bl_spec){"blocked", .m = 512, .k = 2});
    const bl_column column = {BL_COLUMN_FIXED_WIDTH, .count = (UINT64_C(1) << 32) + 1};
    assert_int_equal(bl_check_column(&column, nullptr), BL_OK);
    assert_int_equal(bl_select_column(filter, &column, (void *)output_bytes.end), BL_BAD_COLUMN);
    bl_free(filter);
}

static bl_filter *reload_filter(const bl_filter *filter) {
    const byte_buffer saved = save_to_buffer(filter);
    bl_filter *loaded;
    assert_int_equal(bl_load_memory(saved.bytes, saved.size_bytes, &loaded, nullptr), BL_OK);
    free(saved.bytes);
    return loaded;
}

static void assert_saved_key_type(const bl_filter *filter, bl_key_type expected) {
    bl_filter *loaded = reload_filter(filter);
    assert_int_equal(bl_shape_of(loaded)->key_type, expected);
    bl_free(loaded);
}

static void test_columns_of_integer_widths_record_the_key_type(void **) {
    const bl_column i32_keys = make_nullable_column(30, 4, 0);
    const bl_column u64_keys = make_nullable_column(30, 8, 0);
    const bl_column text_keys = make_nullable_column(30, 5, 0);
    static const char *const variants[] = {"blocked", "fuse", "scalable"};
    for (size_t i = 0; i < ARRAY_LENGTH(variants); i++) {
        bl_filter *filter = create_filter((bl_spec){variants[i], .n = 100, .fpr = 0.01});
        assert_int_equal(bl_build_column(filter, &u64_keys), BL_OK);
        assert_saved_key_type(filter, BL_KEY_U64);
        assert_int_equal(bl_build_column(filter, &text_keys), BL_OK);
        assert_saved_key_type(filter, BL_KEY_TEXT);
        assert_int_equal(bl_build_column(filter, &i32_keys), BL_OK);
        assert_saved_key_type(filter, BL_KEY_I32);
        assert_int_equal(bl_set_key_type(filter, BL_KEY_TEXT, nullptr), BL_OK);
        assert_saved_key_type(filter, BL_KEY_TEXT);
        bl_free(filter);
    }
}

static void test_columns_keep_their_key_type_in_a_merge(void **) {
    const bl_spec spec = {"blocked", .n = 100, .fpr = 0.01};
    const bl_column i32_keys = make_nullable_column(30, 4, 0);
    bl_filter *source = create_filter(spec);
    bl_filter *target = create_filter(spec);
    assert_int_equal(bl_add_column(source, &i32_keys), BL_OK);
    bl_filter *loaded = reload_filter(source);
    assert_int_equal(bl_merge(loaded, source, nullptr), BL_OK);
    assert_int_equal(bl_merge(target, loaded, nullptr), BL_OK);
    assert_saved_key_type(target, BL_KEY_I32);

    /* No one type fits keys of both widths. */
    assert_int_equal(bl_add_u64(source, 1), BL_OK);
    assert_saved_key_type(source, BL_KEY_TEXT);
    assert_int_equal(bl_merge(loaded, source, nullptr), BL_MISMATCH);
    assert_int_equal(bl_merge(target, source, nullptr), BL_OK);
    assert_saved_key_type(target, BL_KEY_TEXT);
    bl_free(source);
    bl_free(target);
    bl_free(loaded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_columns_match_keys_for_every_form),
        cmocka_unit_test(test_columns_select_rows_at_every_count_and_validity_offset),
        cmocka_unit_test(test_columns_select_rows_across_chunks),
        cmocka_unit_test(test_columns_give_the_same_cells_in_bulk_inserts),
        cmocka_unit_test(test_columns_may_be_empty_or_hold_only_empty_keys),
        cmocka_unit_test(test_columns_take_offsets_beyond_32_bits),
        cmocka_unit_test(test_columns_with_invalid_members_are_rejected),
        cmocka_unit_test(test_columns_with_negative_or_decreasing_offsets_are_rejected),
        cmocka_unit_test(test_columns_beyond_32_bit_indexes_have_no_selection_vector),
        cmocka_unit_test(test_columns_of_integer_widths_record_the_key_type),
        cmocka_unit_test(test_columns_keep_their_key_type_in_a_merge),
    };
    return cmocka_run_group_tests(tests, map_buffers, nullptr);
}
