/* Measured against predicted FPR, for other systems' filters, the alternatives and 32-bit hashes.
 * The tolerance is five standard deviations on each side. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/variants/fixtures.h"

static void assert_hits_match_fpr(uint64_t hit_count, uint64_t query_count, double fpr,
                                  double deviation) {
    const double expected = (double)query_count * fpr;
    const double tolerance = 5 * hypot(sqrt(expected), (double)query_count * deviation);
    assert_between(hit_count, expected - tolerance, expected + tolerance);
}

static void assert_hits_match_model(const bl_spec *spec, const bl_filter *filter,
                                    uint64_t hit_count, uint64_t query_count) {
    const bl_shape *shape = bl_shape_of(filter);
    const bl_stats stats = get_stats(filter);
    assert_hits_match_fpr(hit_count, query_count, stats.fpr_now + shape->fpr_floor, 0);
    double deviation;
    assert_int_equal(bl_fpr_deviation(spec, &deviation, nullptr), BL_OK);
    if ((shape->capabilities & BL_HAS_MODEL) != 0)
        assert_hits_match_fpr(hit_count, query_count, shape->fpr_model + shape->fpr_floor,
                              deviation);
}

/* The probes of redisson and leveldb are correlated, so their FPR exceeds the model by at least
 * this ratio; the test vectors pin their bits. Returns 0 for other variants. */
static double get_min_fpr_ratio(const char *form) {
    const char *name = bl_variant_named(form)->name;
    return strcmp(name, "redisson") == 0 ? 1.05 : strcmp(name, "leveldb") == 0 ? 1.3 : 0;
}

static void test_fpr_of_compat_variants_matches_model(void **) {
    constexpr size_t KEY_COUNT = 200'000;
    constexpr size_t QUERY_COUNT = 600'000;
    uint64_t rng_state = 1;
    uint64_t *keys = generate_random_keys(&rng_state, KEY_COUNT + QUERY_COUNT);
    bl_spec spec = {.n = KEY_COUNT, .fpr = 0.01};
    FOR_EACH_FORM(spec.variant, BL_IS_FOREIGN) {
        bl_filter *filter = create_filter(spec);
        assert_int_equal(bl_build_u64(filter, keys, KEY_COUNT), BL_OK);
        const uint64_t hit_count =
            bl_may_contain_u64_many(filter, keys + KEY_COUNT, QUERY_COUNT, nullptr);
        if (get_min_fpr_ratio(spec.variant) != 0)
            assert_between(hit_count / (QUERY_COUNT * compute_shape(spec).fpr_model),
                           get_min_fpr_ratio(spec.variant), 2);
        else
            assert_hits_match_model(&spec, filter, hit_count, QUERY_COUNT);
        bl_free(filter);
    }
    free(keys);
}

static void test_fpr_of_alternatives_matches_model_on_patterned_keys(void **) {
    constexpr size_t KEY_COUNT = 100'000;
    constexpr size_t QUERY_COUNT = 2'000'000;
    uint64_t *keys = malloc((KEY_COUNT + QUERY_COUNT) * sizeof *keys);
    bl_spec spec = {.n = KEY_COUNT, .fpr = 0.02};
    for (int pattern = 0; pattern < 3; pattern++) {
        for (uint64_t i = 0; i < KEY_COUNT + QUERY_COUNT; i++)
            keys[i] = pattern == 2 ? __builtin_bswap64(i) : i << 32 * pattern;
        FOR_EACH_FORM(spec.variant, BL_HAS_SEED) {
            if (has_any_capability(spec.variant, BL_CAN_MERGE | BL_GROWS))
                continue;
            bl_filter *filter = create_filter(spec);
            assert_int_equal(bl_build_u64(filter, keys, KEY_COUNT), BL_OK);
            assert_hits_match_model(
                &spec, filter,
                bl_may_contain_u64_many(filter, keys + KEY_COUNT, QUERY_COUNT, nullptr),
                QUERY_COUNT);
            bl_free(filter);
        }
    }
    free(keys);
}

static void test_fpr_includes_collisions_of_32_bit_hashes(void **) {
    constexpr size_t KEY_COUNT = 1'000'000;
    constexpr size_t QUERY_COUNT = 2'000'000;
    uint64_t rng_state = 2;
    uint64_t *keys = generate_random_keys(&rng_state, KEY_COUNT + QUERY_COUNT);
    const bl_spec specs[] = {
        {.variant = "blocked", .hash = "weak-32", .n = KEY_COUNT, .bits_per_key = 40},
        {.variant = "leveldb", .n = KEY_COUNT, .bits_per_key = 40},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(specs); i++) {
        bl_filter *filter = create_filter(specs[i]);
        assert_close(bl_shape_of(filter)->fpr_floor, KEY_COUNT * 0x1p-32, 0.001);
        bl_add_u64_many(filter, keys, KEY_COUNT);
        assert_hits_match_model(
            &specs[i], filter,
            bl_may_contain_u64_many(filter, keys + KEY_COUNT, QUERY_COUNT, nullptr), QUERY_COUNT);
        bl_free(filter);
    }
    free(keys);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_fpr_of_compat_variants_matches_model),
        cmocka_unit_test(test_fpr_of_alternatives_matches_model_on_patterned_keys),
        cmocka_unit_test(test_fpr_includes_collisions_of_32_bit_hashes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
