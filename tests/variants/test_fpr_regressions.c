/* Regression inputs on which other Bloom filter libraries have exceeded their target FPR. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/variants/fixtures.h"
#include "tests/variants/reference_bloom.h"

/* Adds the keys [0, n), asserts that all of them hit, and counts the hits among the next
 * query_count integers. */
static uint64_t count_false_positives(bl_filter *filter, uint64_t query_count) {
    const uint64_t n = bl_shape_of(filter)->n;
    add_key_range(filter, 0, n);
    assert_int_equal(count_hits_in_range(filter, 0, n), n);
    return count_hits_in_range(filter, n, n + query_count);
}

static uint64_t count_false_positives_over_seeds(bl_spec spec, uint64_t seed_count,
                                                 uint64_t query_count) {
    bl_filter *filter = create_filter(spec);
    uint64_t false_positive_count = 0;
    for (uint64_t seed = 0; seed < seed_count; seed++) {
        bl_reset(filter, seed);
        false_positive_count += count_false_positives(filter, query_count);
    }
    bl_free(filter);
    return false_positive_count;
}

/* The tolerance is five standard deviations, of the variance between filters plus the sampling
 * variance of the queries. */
static void assert_hits_match_model(bl_spec spec, uint64_t hit_count, uint64_t query_count) {
    double deviation;
    assert_int_equal(bl_fpr_deviation(&spec, &deviation, nullptr), BL_OK);
    const double expected = compute_shape(spec).fpr_model * (double)query_count;
    const double tolerance = 5 * hypot(sqrt(expected), deviation * (double)query_count);
    if (fabs((double)hit_count - expected) > tolerance)
        fail_msg("%s: %" PRIu64 " false positives, expected %.0f +- %.0f", spec.variant, hit_count,
                 expected, tolerance);
}

static void test_fpr_is_not_limited_by_hash_width(void **) {
    bl_spec spec = {.variant = "classic", .n = 1'000'000, .m = 40'000'000, .k = 28};
    for (size_t hash_index = 0; (spec.hash = bl_hash_name_at(hash_index)) != nullptr; hash_index++)
        assert_in_range(count_false_positives_over_seeds(spec, 1, 10'000'000), 0, 2);
}

static void test_fpr_of_tiny_filters_with_high_k(void **) {
    const bl_spec small_spec = {.variant = "classic", .n = 20, .m = 1024, .k = 16};
    assert_in_range(count_false_positives_over_seeds(small_spec, 1000, 10'000), 0, 2);
    bl_spec one_key_spec = {.n = 1, .fpr = 1e-7};
    FOR_EACH_FORM(one_key_spec.variant, NATIVE_BLOOM) {
        assert_in_range(count_false_positives_over_seeds(one_key_spec, 1000, 10'000), 0, 8);
    }
}

/* At these k, the probes of a key come from several words of the probe stream, which must be
 * independent. */
static void test_fpr_matches_model_with_high_k(void **) {
    bl_spec spec = {.n = 200'000};
    FOR_EACH_FORM(spec.variant, NATIVE_BLOOM) {
        for (spec.k = 16; spec.k <= 32; spec.k += 16) {
            spec.m = spec.n * spec.k;
            assert_hits_match_model(spec, count_false_positives_over_seeds(spec, 1, 2'000'000),
                                    2'000'000);
        }
    }
}

/* Returns the fraction of all possible position tuples that the first tuple_size of `probes`
 * produce over the keys. */
static double compute_tuple_coverage(uint16_t (*positions)[BL_MAX_K], size_t key_count,
                                     const uint32_t probes[3], uint32_t tuple_size,
                                     uint32_t position_bits) {
    static bool is_seen[1 << 18];
    const size_t tuple_count = (size_t)1 << tuple_size * position_bits;
    memset(is_seen, 0, tuple_count);
    size_t distinct_count = 0;
    for (size_t key = 0; key < key_count; key++) {
        size_t tuple = 0;
        for (uint32_t i = 0; i < tuple_size; i++)
            tuple = tuple << position_bits | positions[key][probes[i]];
        distinct_count += !is_seen[tuple];
        is_seen[tuple] = true;
    }
    return (double)distinct_count / (double)tuple_count;
}

/* With as many keys as tuples, independent probes cover 1 - 1/e = 63% of the tuples; if one bit is
 * a function of the others, 43%. Such a dependency raises the FPR by less than 1%, which is too
 * little to detect by counting hits. */
static void assert_probes_independent(bl_spec spec, uint32_t tuple_size, uint32_t position_bits) {
    const bl_shape shape = compute_shape(spec);
    const size_t key_count = (size_t)1 << tuple_size * position_bits;
    uint16_t (*positions)[BL_MAX_K] = malloc(key_count * sizeof *positions);
    for (uint64_t key = 0; key < key_count; key++) {
        uint64_t cell_indexes[BL_MAX_K];
        compute_reference_probes(&shape, (bl_key){&key, sizeof key}, cell_indexes);
        for (uint32_t probe = 0; probe < spec.k; probe++)
            positions[key][probe] = cell_indexes[probe] % (1U << position_bits);
    }
    uint32_t probes[3];
    for (probes[0] = 0; probes[0] < spec.k; probes[0]++) {
        for (probes[1] = 0; probes[1] < probes[0]; probes[1]++) {
            for (probes[2] = 0; probes[2] < (tuple_size == 3 ? probes[1] : 1); probes[2]++)
                assert_between(
                    compute_tuple_coverage(positions, key_count, probes, tuple_size, position_bits),
                    0.61, 0.65);
        }
    }
    free(positions);
}

static void test_probes_are_independent(void **) {
    assert_probes_independent((bl_spec){.variant = "blocked", .m = 512, .k = 16}, 2, 9);
    assert_probes_independent((bl_spec){.variant = "blocked:block=256", .m = 256, .k = 24}, 2, 8);
    assert_probes_independent((bl_spec){.variant = "split-block", .m = 256, .k = 24}, 3, 5);
}

typedef enum key_pattern {
    PATTERN_SEQUENTIAL,
    PATTERN_SHIFTED,
    PATTERN_BYTE_SWAPPED,
    PATTERN_DECIMAL,
    PATTERN_LONG_PREFIX,
    PATTERN_COUNT
} key_pattern;

static constexpr size_t PREFIX_BYTES = 200;
static constexpr size_t CHUNK_KEY_COUNT = 1000;

static const bl_key *generate_pattern_chunk(key_pattern pattern, uint64_t first) {
    static char text[CHUNK_KEY_COUNT][PREFIX_BYTES + 24];
    static bl_key keys[CHUNK_KEY_COUNT];
    for (uint64_t i = 0; i < CHUNK_KEY_COUNT; i++) {
        const uint64_t number = first + i;
        const uint64_t word = pattern == PATTERN_SHIFTED        ? number << 32
                              : pattern == PATTERN_BYTE_SWAPPED ? __builtin_bswap64(number)
                                                                : number;
        memcpy(text[i], &word, sizeof word);
        keys[i] = (bl_key){text[i], sizeof word};
        if (pattern >= PATTERN_DECIMAL) {
            const size_t prefix_bytes = pattern == PATTERN_LONG_PREFIX ? PREFIX_BYTES : 0;
            memset(text[i], 'x', prefix_bytes);
            keys[i].size_bytes =
                prefix_bytes + (size_t)snprintf(text[i] + prefix_bytes, 24, "%" PRIu64, number);
        }
    }
    return keys;
}

static void test_fpr_matches_model_on_patterned_keys(void **) {
    constexpr size_t KEY_COUNT = 100'000;
    constexpr size_t QUERY_COUNT = 1'000'000;
    constexpr size_t MAX_FORM_COUNT = 64;
    for (key_pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        bl_spec specs[MAX_FORM_COUNT];
        bl_filter *filters[MAX_FORM_COUNT];
        uint64_t hit_counts[MAX_FORM_COUNT] = {};
        size_t form_count = 0;
        for (const char *form; (form = get_form_at(form_count, NATIVE_BLOOM)) != nullptr;
             form_count++) {
            specs[form_count] = (bl_spec){
                .variant = form, .n = KEY_COUNT, .m = 1'000'000, .k = find_supported_k(form, 7)};
            filters[form_count] = create_filter(specs[form_count]);
        }
        for (uint64_t first = 0; first < KEY_COUNT + QUERY_COUNT; first += CHUNK_KEY_COUNT) {
            const bl_key *keys = generate_pattern_chunk(pattern, first);
            for (size_t i = 0; i < form_count; i++) {
                if (first < KEY_COUNT)
                    assert_int_equal(bl_add_many(filters[i], keys, CHUNK_KEY_COUNT), BL_OK);
                hit_counts[i] += bl_may_contain_many(filters[i], keys, CHUNK_KEY_COUNT, nullptr);
            }
        }
        assert_string_equal(get_form_at(0, NATIVE_BLOOM), "classic");
        assert_in_range(hit_counts[0] - KEY_COUNT, 7750, 8650);
        for (size_t i = 0; i < form_count; i++) {
            assert_hits_match_model(specs[i], hit_counts[i] - KEY_COUNT, QUERY_COUNT);
            bl_free(filters[i]);
        }
    }
}

/* A pattern in the low bits of a hash averages out in a large filter, but not among 100 keys. */
static void test_fpr_matches_model_on_few_strided_keys(void **) {
    constexpr size_t KEY_COUNT = 100;
    constexpr size_t QUERY_COUNT = 400;
    constexpr uint64_t SEED_COUNT = 500;
    static const char *const integer_hashes[] = {"default", "mulfold"};
    for (size_t i = 0; i < ARRAY_LENGTH(integer_hashes); i++) {
        bl_filter *filter = create_filter((bl_spec){
            .variant = "split-block", .n = KEY_COUNT, .m = 768, .hash = integer_hashes[i]});
        for (uint32_t shift = 0; shift <= 54; shift++) {
            uint64_t keys[KEY_COUNT + QUERY_COUNT];
            for (uint64_t index = 0; index < ARRAY_LENGTH(keys); index++)
                keys[index] = index << shift;
            uint64_t hit_count = 0;
            for (uint64_t seed = 0; seed < SEED_COUNT; seed++) {
                bl_reset(filter, seed);
                assert_int_equal(bl_add_u64_many(filter, keys, KEY_COUNT), BL_OK);
                hit_count +=
                    bl_may_contain_u64_many(filter, keys + KEY_COUNT, QUERY_COUNT, nullptr);
            }
            /* The standard deviation of the ratio is 1.5%. */
            assert_between((double)hit_count / (SEED_COUNT * QUERY_COUNT) /
                               bl_shape_of(filter)->fpr_model,
                           0.925, 1.075);
        }
        bl_free(filter);
    }
}

static void test_fpr_meets_sizing_target(void **) {
    bl_spec spec = {.n = 1'000'000, .fpr = 1e-3};
    FOR_EACH_FORM(spec.variant, BL_HAS_SEED | BL_IS_BLOOM) {
        assert_in_range(count_false_positives_over_seeds(spec, 1, 10'000'000), 0, 10600);
    }
}

static void test_fpr_above_2_pow_32_bits(void **) {
    bl_filter *filter = create_filter(
        (bl_spec){.variant = "classic", .n = 10'000'000, .m = UINT64_C(3) << 31, .k = 1});
    assert_in_range(count_false_positives(filter, 1'000'000), 1370, 1730);
    const bl_stats stats = get_stats(filter);
    const uint64_t *word = (const uint64_t *)bl_cells_of(filter);
    for (int third = 0; third < 3; third++) {
        uint64_t set_bit_count = 0;
        for (uint64_t i = 0; i < UINT64_C(1) << 25; i++)
            set_bit_count += (uint64_t)__builtin_popcountll(*word++);
        assert_close(set_bit_count, (double)stats.cells_set / 3, 0.01);
    }
    bl_free(filter);

    const bl_spec one_key_spec = {.variant = "classic", .n = 1, .m = UINT64_C(1) << 32, .k = 1};
    assert_int_equal(count_false_positives_over_seeds(one_key_spec, 1, 1000), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fpr_is_not_limited_by_hash_width),
        cmocka_unit_test(test_fpr_of_tiny_filters_with_high_k),
        cmocka_unit_test(test_fpr_matches_model_with_high_k),
        cmocka_unit_test(test_probes_are_independent),
        cmocka_unit_test(test_fpr_matches_model_on_patterned_keys),
        cmocka_unit_test(test_fpr_matches_model_on_few_strided_keys),
        cmocka_unit_test(test_fpr_meets_sizing_target),
        cmocka_unit_test(test_fpr_above_2_pow_32_bits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
