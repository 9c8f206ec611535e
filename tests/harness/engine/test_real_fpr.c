#include <math.h>

#include "common/cleanup.h"
#include "harness/engine/real_fpr.h"
#include "tests/support/support.h"

static constexpr size_t BATCH_KEY_COUNT = 1000;

/* Adds or looks up random byte strings, independently of the code under test. Returns the hits. */
static uint64_t apply_random_keys(bl_filter *filter, GRand *rng, uint64_t key_count,
                                  bool should_add) {
    uint64_t hit_count = 0;
    for (uint64_t first = 0; first < key_count; first += BATCH_KEY_COUNT) {
        const size_t count = MIN(key_count - first, BATCH_KEY_COUNT);
        uint32_t words[BATCH_KEY_COUNT][3];
        bl_key keys[BATCH_KEY_COUNT];
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; j < G_N_ELEMENTS(words[i]); j++)
                words[i][j] = g_rand_int(rng) & 0x7f7f7f7f;
            keys[i] = (bl_key){words[i], sizeof words[i]};
        }
        if (should_add)
            assert_int_equal(bl_add_many(filter, keys, count), BL_OK);
        else
            hit_count += bl_may_contain_many(filter, keys, count, nullptr);
    }
    return hit_count;
}

static bl_filter *build_filter(bl_spec spec, GRand *rng) {
    bl_filter *filter = nullptr;
    assert_int_equal(bl_create(&spec, &filter, nullptr), BL_OK);
    apply_random_keys(filter, rng, spec.n, true);
    return filter;
}

static real_fpr measure_fpr(const bl_filter *filter) {
    bl_stats stats;
    bl_stats_of(filter, &stats);
    return measure_filter_fpr(filter, &stats);
}

static void assert_within(double fpr, double expected, double tolerance) {
    if (!(fabs(fpr / expected - 1) <= tolerance))
        fail_msg("fpr is %g, expected %g", fpr, expected);
}

/* 4M queries give at least 3,000 hits, so 10% is five standard errors. */
static void test_real_fpr_matches_lookups_for_each_foreign_bloom_filter(void **) {
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    for (size_t i = 0; bl_variant_at(i); i++) {
        if ((bl_variant_at(i)->capabilities & (BL_IS_FOREIGN | BL_IS_STATIC)) != BL_IS_FOREIGN)
            continue;
        g_autoptr(bl_filter) filter = build_filter(
            (bl_spec){.variant = bl_variant_at(i)->name, .n = 200'000, .fpr = 0.002}, rng);
        const double expected = (double)apply_random_keys(filter, rng, 4'000'000, false) / 4e6;
        assert_within(measure_fpr(filter).value, expected, 0.1);
        assert_within(estimate_shape_fpr(bl_shape_of(filter)).value, expected, 0.1);
    }
}

static void test_shape_fpr_averages_small_filters(void **) {
    g_autoptr(GRand) rng = g_rand_new_with_seed(2);
    const bl_spec spec = {.variant = "guava", .n = 20, .fpr = 1e-4};
    uint64_t hit_count = 0;
    for (size_t i = 0; i < 1000; i++) {
        g_autoptr(bl_filter) filter = build_filter(spec, rng);
        hit_count += apply_random_keys(filter, rng, 4000, false);
    }
    bl_shape shape;
    assert_int_equal(bl_size(&spec, &shape, nullptr), BL_OK);
    const real_fpr fpr = estimate_shape_fpr(&shape);
    assert_true(fpr.is_sampled && fpr.value > 2 * shape.fpr_model);
    assert_within(fpr.value, (double)hit_count / 4e6, 0.1);
}

/* With m over 2^31, the further cells are never probed, so the FPR is that of m = 2^31. */
static void test_shape_fpr_allows_for_32_bit_probes_in_large_filter(void **) {
    bl_shape shape;
    bl_shape effective;
    bl_spec spec = {
        .variant = "guava:strategy=0", .n = 300'000'000, .m = UINT64_C(1) << 33, .k = 5};
    assert_int_equal(bl_size(&spec, &shape, nullptr), BL_OK);
    spec.m = UINT64_C(1) << 31;
    assert_int_equal(bl_size(&spec, &effective, nullptr), BL_OK);
    assert_within(estimate_shape_fpr(&shape).value, effective.fpr_model, 0.01);
}

static void test_real_fpr_is_a_bound_if_too_rare_to_sample(void **) {
    g_autoptr(GRand) rng = g_rand_new_with_seed(3);
    g_autoptr(bl_filter) filter =
        build_filter((bl_spec){.variant = "guava", .n = 200'000, .fpr = 1e-12}, rng);
    const real_fpr fpr = measure_fpr(filter);
    assert_true(fpr.is_upper_bound && fpr.value > 1e-7 && fpr.value < 3e-6);
    assert_contains(format_real_fpr(fpr).text, "under ");
}

static void test_filter_fpr_includes_hash_collisions(void **) {
    g_autoptr(GRand) rng = g_rand_new_with_seed(4);
    g_autoptr(bl_filter) filter = build_filter(
        (bl_spec){.variant = "classic", .n = 1000, .m = 1 << 20, .k = 30, .hash = "xxh3"}, rng);
    assert_within(measure_fpr(filter).value, 1000 / 0x1p64, 0.01);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_real_fpr_matches_lookups_for_each_foreign_bloom_filter),
        cmocka_unit_test(test_shape_fpr_averages_small_filters),
        cmocka_unit_test(test_shape_fpr_allows_for_32_bit_probes_in_large_filter),
        cmocka_unit_test(test_real_fpr_is_a_bound_if_too_rare_to_sample),
        cmocka_unit_test(test_filter_fpr_includes_hash_collisions),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
