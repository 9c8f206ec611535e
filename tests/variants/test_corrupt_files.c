/* Loading must reject truncated files, bit flips, and invalid fields under a valid checksum. */
#include <stdlib.h>
#include <string.h>

#include <xxhash.h>

#include "tests/variants/file_header.h"
#include "tests/variants/fixtures.h"
#include "tests/variants/reference_ribbon.h"

static byte_buffer save_filled_filter(bl_spec spec, uint64_t key_count) {
    bl_filter *filter = create_filter(spec);
    add_key_range(filter, 0, key_count);
    const byte_buffer file = save_to_buffer(filter);
    bl_free(filter);
    return file;
}

/* Sets a header field and recomputes the header checksum, so that only the validation of the field
 * can reject it. */
static void patch_header(uint8_t *header, size_t offset, size_t size_bytes, uint64_t value) {
    memcpy(header + offset, &value, size_bytes);
    value = XXH3_64bits(header, HEADER_CHECKSUM_OFFSET);
    memcpy(header + HEADER_CHECKSUM_OFFSET, &value, sizeof value);
}

static void update_cells_checksum(uint8_t *header) {
    patch_header(
        header, CELLS_CHECKSUM_OFFSET, 8,
        XXH3_64bits(header + HEADER_BYTES, read_header_field(header, CELL_BYTES_OFFSET, 8)));
}

/* Returns the error. Loads from a copy of exactly size_bytes, so that AddressSanitizer detects an
 * over-read. */
static bl_error assert_load_fails(const uint8_t *bytes, size_t size_bytes) {
    uint8_t *exact_copy = malloc(size_bytes + (size_bytes == 0));
    memcpy(exact_copy, bytes, size_bytes);
    bl_filter *filter = nullptr;
    bl_error error = {};
    assert_int_not_equal(bl_load_memory(exact_copy, size_bytes, &filter, &error), BL_OK);
    assert_null(filter);
    free(exact_copy);
    return error;
}

static const bl_spec small_spec = {.variant = "classic", .m = 4096, .n = 300};
static const bl_spec padded_spec = {.variant = "classic", .m = 100, .n = 10};
static const bl_spec scalable_spec = {.variant = "scalable", .n = 2, .fpr = 0.5};

static void test_load_rejects_truncation_bit_flips_and_trailing_bytes(void **) {
    const byte_buffer files[] = {save_filled_filter(small_spec, 300),
                                 save_filled_filter(padded_spec, 10),
                                 save_filled_filter(scalable_spec, 6)};
    for (const byte_buffer *file = files; file < files + ARRAY_LENGTH(files); file++) {
        for (size_t size_bytes = 0; size_bytes < file->size_bytes; size_bytes++)
            assert_int_equal(assert_load_fails(file->bytes, size_bytes).status, BL_CORRUPT);
        assert_int_equal(assert_load_fails(file->bytes, file->size_bytes + 1).status, BL_CORRUPT);
        for (size_t bit = 0; bit < 8 * file->size_bytes; bit++) {
            file->bytes[bit / 8] ^= 1 << bit % 8;
            assert_int_equal(assert_load_fails(file->bytes, file->size_bytes).status, BL_CORRUPT);
            file->bytes[bit / 8] ^= 1 << bit % 8;
        }
        free(file->bytes);
    }
}

static void test_load_validates_size_before_allocating(void **) {
    const byte_buffer file = save_filled_filter(small_spec, 300);
    patch_header(file.bytes, M_OFFSET, 8, UINT64_C(1) << 40);
    assert_message_contains(
        assert_load_fails(file.bytes, file.size_bytes),
        "cell_bytes is 512, but classic with m = 1099511627776 requires 137438953472");
    patch_header(file.bytes, CELL_BYTES_OFFSET, 8, UINT64_C(1) << 37);
    assert_message_contains(assert_load_fails(file.bytes, file.size_bytes),
                            "512 of 137438953472 bytes");
    free(file.bytes);
}

static void test_load_rejects_invalid_header_fields(void **) {
    const struct {
        const bl_spec *spec;
        size_t header_offset;
        size_t field_offset;
        size_t size_bytes;
        uint64_t value;
    } cases[] = {
        {&small_spec, 0, VERSION_OFFSET, 4, 2},
        {&small_spec, 0, KEY_TYPE_OFFSET, 4, BL_KEY_UUID + 1},
        {&small_spec, 0, VARIANT_OFFSET, 1, 'C'},
        {&small_spec, 0, VARIANT_OFFSET + 63, 1, 'x'},
        {&small_spec, 0, HASH_OFFSET, 1, 0},
        {&small_spec, 0, N_OFFSET, 8, UINT64_MAX},
        {&small_spec, 0, FPR_OFFSET, 8, UINT64_C(0x7ff8000000000000)},
        {&small_spec, 0, M_OFFSET, 8, 0},
        {&small_spec, 0, M_OFFSET, 8, 4033}, /* leaves set bits at indexes >= m */
        {&small_spec, 0, K_OFFSET, 4, 0},
        {&small_spec, 0, K_OFFSET, 4, 65},
        {&small_spec, 0, SECTIONS_AFTER_OFFSET, 4, 1},
        {&small_spec, 0, KEY_COUNT_OFFSET, 8, 1},
        {&small_spec, 0, FIRST_KEY_OFFSET, 8, 1},
        {&small_spec, 0, SEED_INDEX_OFFSET, 4, 1},
        {&small_spec, 0, SLOT_SIXTEENTHS_OFFSET, 4, 160},
        {&small_spec, 0, RESERVED_OFFSET, 8, 1},
        {&small_spec, 0, HASH_OFFSET, 8, 0x32332d6b616577}, /* "weak-32" */
        {&small_spec, 0, VARIANT_OFFSET, 8, 0x6573616268},  /* "hbase" */
        {&scalable_spec, 0, SECTIONS_AFTER_OFFSET, 4, 1},
        {&scalable_spec, 0, SECTIONS_AFTER_OFFSET, 4, UINT32_MAX},
        {&scalable_spec, 0, FPR_OFFSET, 8, 0},
        {&scalable_spec, HEADER_BYTES, SEED_OFFSET, 8, 9},
        {&scalable_spec, HEADER_BYTES, KEY_COUNT_OFFSET, 8, 1000},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const byte_buffer file =
            save_filled_filter(*cases[i].spec, cases[i].spec == &scalable_spec ? 6 : 300);
        patch_header(file.bytes + cases[i].header_offset, cases[i].field_offset,
                     cases[i].size_bytes, cases[i].value);
        assert_load_fails(file.bytes, file.size_bytes);
        free(file.bytes);
    }
}

static void test_load_error_names_invalid_header_field(void **) {
    const struct {
        size_t field_offset;
        uint8_t value;
        const char *expected_message;
    } cases[] = {
        {VARIANT_OFFSET, 'C', "field variant is invalid"},
        {VARIANT_OFFSET + 63, 'x', "field variant is not NUL-terminated"},
        {HASH_OFFSET + 15, 'x', "field hash is not NUL-terminated"},
        {FPR_OFFSET + 7, 0x40, "fpr_target is 2"},
        {K_OFFSET, 0, "field k is invalid"},
        {SECTIONS_AFTER_OFFSET, 70, "sections_after is 70, maximum is 64"},
        {KEY_COUNT_OFFSET, 1, "field key_count is invalid"},
        {SEED_INDEX_OFFSET, 1, "field seed_index is invalid"},
        {RESERVED_OFFSET + 7, 1, "field reserved is invalid"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const byte_buffer file = save_filled_filter(small_spec, 300);
        patch_header(file.bytes, cases[i].field_offset, 1, cases[i].value);
        assert_message_contains(assert_load_fails(file.bytes, file.size_bytes),
                                cases[i].expected_message);
        free(file.bytes);
    }
}

/* The stored totals and slots of a hash set determine the addresses that the kernel accesses. */
static void test_load_rejects_inconsistent_hash_set(void **) {
    constexpr size_t SET_KEY_COUNT_OFFSET = 0;
    constexpr size_t SET_STRING_BYTES_OFFSET = 8;
    constexpr size_t SET_SLOTS_OFFSET = 32;
    const struct {
        size_t offset;
        uint64_t value;
    } cases[] = {
        {SET_KEY_COUNT_OFFSET, 2},      {SET_KEY_COUNT_OFFSET, 15}, {SET_STRING_BYTES_OFFSET, 23},
        {SET_STRING_BYTES_OFFSET, 999}, {SET_SLOTS_OFFSET, 25},     {SET_SLOTS_OFFSET, UINT64_MAX},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const byte_buffer file = save_filled_filter((bl_spec){.variant = "hash-set", .m = 15}, 3);
        uint8_t *cells = file.bytes + HEADER_BYTES;
        memcpy(cells + cases[i].offset, &cases[i].value, sizeof cases[i].value);
        update_cells_checksum(file.bytes);
        assert_message_contains(assert_load_fails(file.bytes, file.size_bytes),
                                "inconsistent hash set");
        free(file.bytes);
    }
}

static void test_load_rejects_invalid_ribbon_trailer_and_size(void **) {
    const bl_spec spec = {.variant = "ribbon:bumping=on", .n = 1000, .fpr = 0.01};
    const bl_shape shape = compute_shape(spec);
    const size_t trailer_offset = HEADER_BYTES + get_ribbon_trailer_offset(&shape);
    const struct {
        size_t offset;
        uint8_t value;
        const char *expected_message;
    } cases[] = {
        {trailer_offset + 4, 1, "key_count is 4294968296"},
        {trailer_offset + 8, 64, "partition_seed is 64, maximum is 63"},
        {trailer_offset + 31, 1, "padding at the end of the cells"},
        {M_OFFSET, (uint8_t)(shape.m + 1), "corrupt filter"},
        {M_OFFSET + 1, 0, "to hold 1000 keys"},
        {M_OFFSET + 5, 1, "limit of 68719476736 slots"},
        {CELL_BYTES_OFFSET, (uint8_t)(shape.bytes - 1), "cell_bytes is"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const byte_buffer file = save_filled_filter(spec, 1000);
        file.bytes[cases[i].offset] = cases[i].value;
        update_cells_checksum(file.bytes);
        assert_message_contains(assert_load_fails(file.bytes, file.size_bytes),
                                cases[i].expected_message);
        free(file.bytes);
    }
}

/* No other byte of a ribbon filter can be invalid. AddressSanitizer checks the lookups' reads. */
static void test_ribbon_lookups_accept_any_solution_seeds_and_codes(void **) {
    uint64_t rng_state = 1;
    for (uint32_t round = 0; round < 64; round++) {
        const bl_spec spec = {.variant = round % 2 != 0 ? "ribbon" : "ribbon:bumping=on",
                              .m = 160 + get_random_below(&rng_state, 500),
                              .slot_bits = (double)(round + 1) / 2 - 0.49};
        const bl_shape shape = compute_shape(spec);
        const size_t trailer_offset = get_ribbon_trailer_offset(&shape);
        const byte_buffer file = save_filled_filter(spec, 0);
        uint8_t *cells = file.bytes + HEADER_BYTES;
        for (size_t i = 0; i < trailer_offset + 18 - round % 2; i++)
            cells[i] = i - trailer_offset < 16 ? 0 : get_random_u64(&rng_state);
        update_cells_checksum(file.bytes);
        bl_filter *filter;
        assert_int_equal(bl_load_memory(file.bytes, file.size_bytes, &filter, nullptr), BL_OK);
        uint64_t *hashes = generate_random_keys(&rng_state, 128);
        size_t expected_hit_count = 0;
        for (size_t i = 0; i < 128; i++)
            expected_hit_count += lookup_ribbon(filter, hashes + i);
        assert_int_equal(bl_may_contain_hash_many(filter, hashes, 128, nullptr),
                         expected_hit_count);
        free(hashes);
        bl_free(filter);
        free(file.bytes);
    }
}

/* Sizing from an untrusted header's FPR can be slow, and a fixed-size filter always stores m. */
static void test_load_rejects_zero_m_without_sizing(void **) {
    const byte_buffer file =
        save_filled_filter((bl_spec){.variant = "blocked", .n = 9, .fpr = 0.1}, 9);
    patch_header(file.bytes, M_OFFSET, 8, 0);
    assert_message_contains(assert_load_fails(file.bytes, file.size_bytes), "size is unspecified");
    free(file.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_load_rejects_truncation_bit_flips_and_trailing_bytes),
        cmocka_unit_test(test_load_validates_size_before_allocating),
        cmocka_unit_test(test_load_rejects_invalid_header_fields),
        cmocka_unit_test(test_load_error_names_invalid_header_field),
        cmocka_unit_test(test_load_rejects_inconsistent_hash_set),
        cmocka_unit_test(test_load_rejects_invalid_ribbon_trailer_and_size),
        cmocka_unit_test(test_ribbon_lookups_accept_any_solution_seeds_and_codes),
        cmocka_unit_test(test_load_rejects_zero_m_without_sizing),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
