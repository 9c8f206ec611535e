/* The batched XXH3 equals libxxhash on every ISA, and reads only the bytes of its keys. */
#include <string.h>
#include <xxhash.h>

#include "tests/variants/fixtures.h"
#include "tests/variants/guarded_buffer.h"
#include "variants/hash/hasher.h"

static constexpr size_t MAX_ROWS = 1100; /* more than one chunk */
static constexpr size_t MAX_BYTES = 270; /* past the last size class, and past one byte */

static guarded_buffer key_bytes;
static guarded_buffer offset_bytes;
static guarded_buffer hash_bytes;

static int map_buffers(void **) {
    uint64_t rng_state = 1;
    key_bytes = map_guarded_buffer(MAX_ROWS * MAX_BYTES, &rng_state);
    offset_bytes = map_guarded_buffer((MAX_ROWS + 1) * sizeof(int64_t), &rng_state);
    hash_bytes = map_guarded_buffer(MAX_ROWS * sizeof(uint64_t), &rng_state);
    return 0;
}

static uint64_t *get_hash_output(size_t count) {
    return memset(get_guarded_range(hash_bytes, count * sizeof(uint64_t), true), 0,
                  count * sizeof(uint64_t));
}

static void assert_hashes_equal(const bl_filter *filter, const bl_key *keys, size_t count,
                                const uint64_t *hashes) {
    const bl_shape *shape = bl_shape_of(filter);
    const uint64_t seed = bl_scramble_seed(shape->seed);
    for (size_t i = 0; i < count; i++) {
        uint64_t expected = XXH3_64bits_withSeed(keys[i].data, keys[i].size_bytes, seed);
        if (keys[i].size_bytes == 8 && strcmp(shape->hash, "xxh3") != 0) {
            uint64_t integer;
            bl_hash_u64_many(filter, memcpy(&integer, keys[i].data, 8), 1, &expected);
        }
        fail_unless(hashes[i] == expected, "%s, %s: wrong hash of key %zu of %zu, with %zu bytes",
                    bl_isa_of(filter), shape->hash, i, count, keys[i].size_bytes);
    }
}

static const char *const hash_names[] = {"xxh3", "default", "mulfold"};

/* Calls check_filter() with each hash on every ISA. */
static void check_all_filters(void (*check_filter)(bl_filter *filter, uint64_t *rng_state)) {
    uint64_t rng_state = 2;
    const char *isa;
    FOR_EACH_ISA(isa) {
        for (size_t i = 0; i < ARRAY_LENGTH(hash_names); i++) {
            bl_filter *filter = create_filter(
                (bl_spec){"blocked", .m = 512, .k = 2, .hash = hash_names[i], .isa = isa});
            check_filter(filter, &rng_state);
            bl_free(filter);
        }
    }
}

static void check_fixed_widths(bl_filter *filter, uint64_t *rng_state) {
    for (size_t width = 0; width <= MAX_BYTES; width++) {
        for (size_t trial = 0; trial < 8; trial++) {
            bl_reset(filter, get_random_u64(rng_state));
            const size_t count = 1 + get_random_below(rng_state, trial == 0 ? MAX_ROWS : 40);
            const size_t padding = trial < 4 ? 0 : get_random_below(rng_state, 64);
            const uint8_t *data = get_guarded_range(key_bytes, count * width + padding, trial % 2);
            bl_key keys[MAX_ROWS];
            for (size_t i = 0; i < count; i++)
                keys[i] = (bl_key){data + padding + i * width, width};
            const bl_column column = {BL_COLUMN_FIXED_WIDTH, count, keys[0].data,
                                      .width_bytes = width};
            uint64_t *hashes = get_hash_output(count);
            assert_int_equal(bl_hash_column(filter, &column, hashes), count);
            assert_hashes_equal(filter, keys, count, hashes);
        }
    }
}

static void test_xxh3_matches_libxxhash_at_every_fixed_width(void **) {
    check_all_filters(check_fixed_widths);
}

/* Every key starts or ends at a guard page. */
static void check_separate_keys(bl_filter *filter, uint64_t *rng_state) {
    for (size_t max_size = 0; max_size <= MAX_BYTES; max_size++) {
        bl_reset(filter, get_random_u64(rng_state));
        const size_t count = 1 + get_random_below(rng_state, max_size % 8 == 0 ? MAX_ROWS : 150);
        const size_t spread = max_size % 2 == 0 ? max_size : max_size / 8;
        bl_key keys[MAX_ROWS];
        for (size_t i = 0; i < count; i++) {
            const size_t size = max_size - get_random_below(rng_state, spread + 1);
            keys[i] =
                (bl_key){size > 0 ? get_guarded_range(key_bytes, size, i % 2) : nullptr, size};
        }
        uint64_t *hashes = get_hash_output(count);
        bl_hash_many(filter, keys, count, hashes);
        assert_hashes_equal(filter, keys, count, hashes);
    }
}

static void test_xxh3_reads_only_the_bytes_of_each_key(void **) {
    check_all_filters(check_separate_keys);
}

/* Keys at equal distances, of which none or one differs in its size or address. */
static void check_strided_keys(bl_filter *filter, uint64_t *rng_state) {
    for (size_t trial = 0; trial < 600; trial++) {
        const size_t size = 1 + trial / 4;
        const size_t stride = size + get_random_below(rng_state, 3) - 1;
        const size_t count = 24 + get_random_below(rng_state, trial % 31 == 0 ? 1000 : 60);
        const uint8_t *data = get_guarded_range(key_bytes, (count - 1) * stride + size, true);
        bl_key keys[MAX_ROWS];
        for (size_t i = 0; i < count; i++)
            keys[i] = (bl_key){data + i * stride, size};
        bl_key *outlier = &keys[get_random_below(rng_state, count)];
        outlier->size_bytes -= trial % 4 == 1;
        outlier->data = trial % 4 == 2 ? key_bytes.begin : outlier->data;
        uint64_t *hashes = get_hash_output(count);
        bl_hash_many(filter, keys, count, hashes);
        assert_hashes_equal(filter, keys, count, hashes);
    }
}

static void test_xxh3_matches_libxxhash_with_strided_keys(void **) {
    check_all_filters(check_strided_keys);
}

static void check_offsets(bl_filter *filter, uint64_t *rng_state) {
    for (size_t trial = 0; trial < 2 * MAX_BYTES; trial++) {
        bl_reset(filter, get_random_u64(rng_state));
        const size_t count = 1 + get_random_below(rng_state, trial % 7 == 0 ? MAX_ROWS : 150);
        const size_t max_size = trial / 2 + 1;
        const size_t spread = trial % 3 == 0 ? max_size : trial % 3 - 1;
        const bool is_at_end = get_random_below(rng_state, 2);
        const bool is_wide = trial % 2;
        void *offsets = get_guarded_range(offset_bytes, (count + 1) * (is_wide ? 8 : 4), is_at_end);
        bl_key keys[MAX_ROWS];
        size_t total_bytes = 0;
        for (size_t i = 0; i < count; total_bytes += keys[i++].size_bytes)
            keys[i].size_bytes = max_size - get_random_below(rng_state, spread + 1);
        /* The first offset is not 0, and the bytes before it may be in the guard page. */
        const uint8_t *data = (uint8_t *)get_guarded_range(key_bytes, total_bytes, is_at_end) - 5;
        for (size_t i = 0, offset = 5; i <= count; i++) {
            memcpy((uint8_t *)offsets + i * (is_wide ? 8 : 4), &offset, is_wide ? 8 : 4);
            if (i < count) {
                keys[i].data = data + offset;
                offset += keys[i].size_bytes;
            }
        }
        const bl_column column = {is_wide ? BL_COLUMN_OFFSETS64 : BL_COLUMN_OFFSETS32, count, data,
                                  .offsets = offsets};
        uint64_t *hashes = get_hash_output(count);
        assert_int_equal(bl_hash_column(filter, &column, hashes), count);
        assert_hashes_equal(filter, keys, count, hashes);
    }
}

static void test_xxh3_matches_libxxhash_with_offsets(void **) {
    check_all_filters(check_offsets);
}

/* The low byte of these sizes is that of a short key. */
static void check_long_keys(bl_filter *filter, uint64_t *rng_state) {
    bl_key keys[100];
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        const size_t size =
            get_random_below(rng_state, 20) + (i % 9 == 0 ? (size_t)256 << i / 9 % 10 : 0);
        keys[i] = (bl_key){get_guarded_range(key_bytes, size, true), size};
    }
    uint64_t *hashes = get_hash_output(ARRAY_LENGTH(keys));
    bl_hash_many(filter, keys, ARRAY_LENGTH(keys), hashes);
    assert_hashes_equal(filter, keys, ARRAY_LENGTH(keys), hashes);
}

static void test_xxh3_matches_libxxhash_with_long_keys_among_short_ones(void **) {
    check_all_filters(check_long_keys);
}

static void check_integers_in_place(bl_filter *filter, uint64_t *) {
    uint64_t words[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    uint64_t expected[ARRAY_LENGTH(words)];
    for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
        bl_hash_u64_many(filter, &words[i], 1, &expected[i]);
    bl_hash_u64_many(filter, words, ARRAY_LENGTH(words), words);
    assert_memory_equal(words, expected, sizeof words);
}

static void test_xxh3_hashes_integers_in_place(void **) {
    check_all_filters(check_integers_in_place);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_xxh3_matches_libxxhash_at_every_fixed_width),
        cmocka_unit_test(test_xxh3_hashes_integers_in_place),
        cmocka_unit_test(test_xxh3_reads_only_the_bytes_of_each_key),
        cmocka_unit_test(test_xxh3_matches_libxxhash_with_strided_keys),
        cmocka_unit_test(test_xxh3_matches_libxxhash_with_offsets),
        cmocka_unit_test(test_xxh3_matches_libxxhash_with_long_keys_among_short_ones),
    };
    return cmocka_run_group_tests(tests, map_buffers, nullptr);
}
