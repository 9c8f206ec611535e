/* The windowed-cuckoo variant: every slot width, full tables, the stash, tiling and corrupt cells.
 */
#include <string.h>

#include <xxhash.h>

#include "tests/variants/file_header.h"
#include "tests/variants/fixtures.h"
#include "tests/variants/reference_alternatives.h"

static const char VARIANT[] = "windowed-cuckoo";
static constexpr size_t STASH_CAPACITY = 8; /* of a small filter */

static void test_windowed_cuckoo_matches_reference_at_every_width(void **) {
    constexpr size_t KEY_COUNT = 1100;
    uint64_t rng_state = 1;
    /* Steps of 9/16 give every whole width and every fraction. */
    for (uint32_t sixteenths = 5 * 16; sixteenths <= 32 * 16; sixteenths += 9) {
        bl_spec spec = {.variant = VARIANT, .n = KEY_COUNT, .slot_bits = sixteenths / 16.0};
        spec.fpr = 0.5;
        const size_t query_count = compute_shape(spec).m;
        uint64_t *hashes = generate_random_keys(&rng_state, query_count);
        uint8_t *hit_bits = malloc(query_count / 8 + 1);
        bl_filter *expected = create_filter(spec);
        size_t added_count = 0;
        while (added_count < query_count * 9 / 10 &&
               bl_add_hash(expected, &hashes[added_count]) == BL_OK)
            added_count++;
        assert_true(added_count >= KEY_COUNT);
        FOR_EACH_ISA(spec.isa) {
            bl_filter *filter = create_filter(spec);
            assert_int_equal(bl_add_hash_many(filter, hashes, added_count), BL_OK);
            assert_cells_equal(filter, bl_cells_of(expected));
            bl_may_contain_hash_many(filter, hashes, query_count, hit_bits);
            for (size_t i = 0; i < query_count; i++) {
                assert_true(is_bit_set(hit_bits, i) || i >= added_count);
                assert_int_equal(is_bit_set(hit_bits, i), bl_may_contain_hash(filter, &hashes[i]));
                if (i % 8 == 0 || i >= added_count)
                    assert_int_equal(is_bit_set(hit_bits, i),
                                     lookup_in_cells(filter, 0, &hashes[i]));
            }
            assert_int_equal(bl_remove_hash_many(filter, hashes, added_count, nullptr), BL_OK);
            assert_int_equal(get_stats(filter).keys_estimated, 0);
            bl_free(filter);
        }
        bl_free(expected);
        free(hit_bits);
        free(hashes);
    }
}

static void test_windowed_cuckoo_loses_no_key_when_full(void **) {
    static const double widths[] = {5, 5.5, 12, 30.5};
    constexpr uint64_t SLOT_COUNT = 20'000;
    for (size_t i = 0; i < ARRAY_LENGTH(widths); i++) {
        bl_filter *filter =
            create_filter((bl_spec){.variant = VARIANT, .m = SLOT_COUNT, .slot_bits = widths[i]});
        const uint64_t key_count = add_until_full(filter);
        assert_between((double)key_count / SLOT_COUNT, 0.94, 0.97);
        for (uint64_t key = 0; key < key_count; key++) {
            assert_int_equal(bl_remove_u64(filter, key), BL_OK);
            if (key % 5000 == 0)
                assert_int_equal(count_hits_in_range(filter, key + 1, key_count),
                                 key_count - key - 1);
        }
        assert_int_equal(get_stats(filter).keys_estimated, 0);
        bl_free(filter);
    }
}

static void test_windowed_cuckoo_keeps_design_load_under_churn(void **) {
    constexpr uint64_t KEY_COUNT = 5000;
    bl_filter *filter = create_filter((bl_spec){.variant = VARIANT, .n = KEY_COUNT, .fpr = 0.12});
    add_key_range(filter, 0, KEY_COUNT);
    for (uint64_t key = 0; key < 10 * KEY_COUNT; key++) {
        assert_int_equal(bl_remove_u64(filter, key), BL_OK);
        assert_int_equal(bl_add_u64(filter, key + KEY_COUNT), BL_OK);
    }
    assert_int_equal(count_hits_in_range(filter, 10 * KEY_COUNT, 11 * KEY_COUNT), KEY_COUNT);
    bl_free(filter);
}

static void test_windowed_cuckoo_stashes_copies_beyond_four(void **) {
    bl_filter *filter = create_filter((bl_spec){.variant = VARIANT, .m = 10'000});
    for (size_t i = 0; i <= 4 + STASH_CAPACITY; i++)
        assert_int_equal(bl_add(filter, "same", 4), i < 4 + STASH_CAPACITY ? BL_OK : BL_FULL);
    assert_int_equal(get_stats(filter).cells_set, 4);
    assert_close(get_stats(filter).fpr_now, 2 / (9998.0 * 2047), 1e-12);
    const byte_buffer file = save_to_buffer(filter);
    bl_free(filter);
    assert_int_equal(bl_load_memory(file.bytes, file.size_bytes, &filter, nullptr), BL_OK);
    for (size_t i = 0; i < 4 + STASH_CAPACITY; i++) {
        assert_true(bl_may_contain(filter, "same", 4));
        assert_int_equal(bl_remove(filter, "same", 4), BL_OK);
    }
    assert_int_equal(bl_remove(filter, "same", 4), BL_ABSENT);
    bl_free(filter);
    free(file.bytes);
}

/* Without a stash, these keys would overflow the four slots of some entry. */
static void test_windowed_cuckoo_holds_many_keys_with_short_fingerprints(void **) {
    constexpr uint64_t KEY_COUNT = 2'000'000;
    bl_filter *filter = create_filter((bl_spec){.variant = VARIANT, .n = KEY_COUNT, .fpr = 0.12});
    add_key_range(filter, 0, KEY_COUNT);
    const bl_stats stats = get_stats(filter);
    assert_int_equal(stats.keys_estimated, KEY_COUNT);
    assert_in_range(stats.cells_set, KEY_COUNT - 20, KEY_COUNT - 1);
    assert_int_equal(count_hits_in_range(filter, 0, KEY_COUNT), KEY_COUNT);
    bl_free(filter);
}

static void test_windowed_cuckoo_tiling_converts_slot_width(void **) {
    bl_filter *tile = create_filter((bl_spec){.variant = VARIANT, .m = 4096, .slot_bits = 20});
    bl_filter *target =
        create_filter((bl_spec){.variant = VARIANT, .m = 50'000, .slot_bits = 9.25});
    add_key_range(tile, 0, 2048);
    assert_int_equal(bl_fill_by_tiling(target, tile, nullptr), BL_OK);
    assert_close(get_stats(target).cells_set, 25'000, 0.01);
    add_key_range(target, 0, 20'000);
    assert_int_equal(count_hits_in_range(target, 0, 20'000), 20'000);
    bl_free(target);
    bl_free(tile);
}

static void test_windowed_cuckoo_copy_requires_same_slot_bits(void **) {
    bl_filter *source = create_filter((bl_spec){.variant = VARIANT, .m = 4096, .slot_bits = 9.5});
    bl_filter *target = create_filter((bl_spec){.variant = VARIANT, .m = 4096, .slot_bits = 9.25});
    bl_error error;
    assert_int_equal(bl_copy(target, source, &error), BL_MISMATCH);
    assert_message_contains(error, "slot_bits: 9.25 and 9.5");
    bl_free(target);
    bl_free(source);
}

/* Updates the checksums first, so that only validation can reject the file. */
static bl_status load_modified_file(byte_buffer file, bl_filter **filter, bl_error *error) {
    uint64_t checksum =
        XXH3_64bits(file.bytes + HEADER_BYTES, read_header_field(file.bytes, CELL_BYTES_OFFSET, 8));
    memcpy(file.bytes + CELLS_CHECKSUM_OFFSET, &checksum, sizeof checksum);
    checksum = XXH3_64bits(file.bytes, HEADER_CHECKSUM_OFFSET);
    memcpy(file.bytes + HEADER_CHECKSUM_OFFSET, &checksum, sizeof checksum);
    return bl_load_memory(file.bytes, file.size_bytes, filter, error);
}

/* Two tables of 257 slots, with 7 and 8 bits, in 61 words. */
static const bl_spec two_table_spec = {.variant = VARIANT, .m = 514, .slot_bits = 7.5};
static constexpr size_t WIDE_TABLE_BIT = (size_t)257 * 7;
static constexpr size_t SLOTS_END_BIT = WIDE_TABLE_BIT + (size_t)257 * 8;
static constexpr size_t STASH_BIT = (size_t)61 * 64;

static void test_windowed_cuckoo_load_rejects_invalid_content(void **) {
    constexpr size_t CELLS_BIT = (size_t)8 * HEADER_BYTES;
    constexpr size_t WIDTH_BIT = (size_t)8 * SLOT_SIXTEENTHS_OFFSET;
    const struct {
        size_t flipped_bit;
        const char *expected_message;
    } cases[] = {
        {CELLS_BIT, "outside table 0"},
        {CELLS_BIT + WIDE_TABLE_BIT - 1, "outside table 0"},
        {CELLS_BIT + WIDE_TABLE_BIT, "outside table 1"},
        {CELLS_BIT + SLOTS_END_BIT - 1, "outside table 1"},
        {CELLS_BIT + SLOTS_END_BIT, "after the last slot"},
        {CELLS_BIT + STASH_BIT + 64, "stash record 1 is out of order"},
        {WIDTH_BIT + 3, "cell_bytes is"},
        {WIDTH_BIT + 6, "slot_bits from 5 to 32, not 3.5"},
        {WIDTH_BIT + 31, "slot_bits from 5 to 32"},
    };
    bl_filter *empty = create_filter(two_table_spec);
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        const byte_buffer file = save_to_buffer(empty);
        file.bytes[cases[i].flipped_bit / 8] ^= 1 << cases[i].flipped_bit % 8;
        bl_filter *filter;
        bl_error error;
        assert_int_not_equal(load_modified_file(file, &filter, &error), BL_OK);
        assert_message_contains(error, cases[i].expected_message);
        free(file.bytes);
    }
    bl_free(empty);
}

/* AddressSanitizer checks the bounds; the final load checks that updates keep the cells valid. */
static void test_windowed_cuckoo_updates_arbitrary_cells_safely(void **) {
    uint64_t rng_state = 2;
    bl_filter *empty = create_filter(two_table_spec);
    size_t loaded_count = 0;
    for (size_t round = 0; round < 400; round++) {
        byte_buffer file = save_to_buffer(empty);
        for (size_t i = 0; i < SLOTS_END_BIT / 8; i++)
            file.bytes[HEADER_BYTES + i] = (uint8_t)get_random_u64(&rng_state);
        bl_filter *filter;
        if (load_modified_file(file, &filter, nullptr) == BL_OK) {
            loaded_count++;
            for (uint64_t key = 0; key < 40; key++) {
                assert_true(bl_add_u64(filter, key) == BL_FULL || bl_may_contain_u64(filter, key));
                bl_remove_u64(filter, get_random_u64(&rng_state));
            }
            assert_in_range(get_stats(filter).cells_set, 1, two_table_spec.m);
            free(file.bytes);
            file = save_to_buffer(filter);
            bl_free(filter);
            assert_int_equal(load_modified_file(file, &filter, nullptr), BL_OK);
            bl_free(filter);
        }
        free(file.bytes);
    }
    assert_true(loaded_count >= 10);
    bl_free(empty);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_windowed_cuckoo_matches_reference_at_every_width),
        cmocka_unit_test(test_windowed_cuckoo_loses_no_key_when_full),
        cmocka_unit_test(test_windowed_cuckoo_keeps_design_load_under_churn),
        cmocka_unit_test(test_windowed_cuckoo_stashes_copies_beyond_four),
        cmocka_unit_test(test_windowed_cuckoo_holds_many_keys_with_short_fingerprints),
        cmocka_unit_test(test_windowed_cuckoo_tiling_converts_slot_width),
        cmocka_unit_test(test_windowed_cuckoo_copy_requires_same_slot_bits),
        cmocka_unit_test(test_windowed_cuckoo_load_rejects_invalid_content),
        cmocka_unit_test(test_windowed_cuckoo_updates_arbitrary_cells_safely),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
