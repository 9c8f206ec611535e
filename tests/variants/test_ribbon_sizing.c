/* Sizing and the FPR model of the ribbon variant. */
#include <math.h>

#include "tests/variants/fixtures.h"

static const struct {
    const char *name;
    uint64_t min_key_count; /* from which max_overhead holds */
    double max_overhead;
} forms[] = {{"ribbon", 10'000, 1.07}, {"ribbon:bumping=on", 100'000, 1.025}};

static double get_expected_fpr(bl_shape shape) {
    return shape.fpr_model + shape.fpr_floor;
}

static void test_ribbon_sizing_meets_target_near_space_bound(void **) {
    uint64_t rng_state = 1;
    for (size_t round = 0; round < 2000; round++) {
        const double fpr = 0.01 * pow(1e-7, (double)get_random_below(&rng_state, 1001) / 1000);
        const uint64_t n = forms[round % 2].min_key_count +
                           get_random_below(&rng_state, UINT64_C(1) << round % 35);
        const bl_shape shape =
            compute_shape((bl_spec){.variant = forms[round % 2].name, .n = n, .fpr = fpr});
        assert_between(get_expected_fpr(shape), 0.96 * fpr, fpr);
        assert_between(8 * (double)shape.bytes / (double)n / -log2(fpr), 1,
                       forms[round % 2].max_overhead);
    }
}

static void test_ribbon_sizing_spends_any_size(void **) {
    static const double bits_per_key_values[] = {0.5, 1, 6.3, 10, 32.5, 50};
    for (size_t i = 0; i < ARRAY_LENGTH(forms) * ARRAY_LENGTH(bits_per_key_values); i++) {
        bl_spec spec = {.variant = forms[i % 2].name, .n = 80'000};
        const uint64_t size_bytes = (uint64_t)(bits_per_key_values[i / 2] * 10'000);
        spec.bits_per_key = bits_per_key_values[i / 2];
        assert_between(compute_shape(spec).bytes, size_bytes, size_bytes + 400);
        spec.bits_per_key = 0;
        spec.bytes = size_bytes;
        const bl_shape shape = compute_shape(spec);
        assert_between(shape.bytes, size_bytes - 400, size_bytes);

        const bl_shape recreated = compute_shape(
            (bl_spec){.variant = spec.variant, .m = shape.m, .slot_bits = shape.slot_bits});
        assert_int_equal(recreated.bytes, shape.bytes);
        assert_true(recreated.fpr_model == shape.fpr_model);
    }
}

static void test_ribbon_sizing_names_unmet_limits(void **) {
    const struct {
        bl_spec spec;
        const char *message;
    } cases[] = {
        {{.n = 1000, .fpr = 1e-10}, "cannot reach fpr 1e-10: its 32-bit fingerprints give"},
        {{.n = 1000, .m = 1000}, "to hold 1000 keys"},
        {{.n = 1000, .bytes = 30}, "needs at least"},
        {{.bytes = 100}, "needs at least"},
        {{.n = 1000, .bytes = 500, .fpr = 0.01}, "misses the target"},
        {{.n = UINT64_C(1) << 36, .fpr = 0.01}, "limit of 68719476736 slots"},
        {{.m = UINT64_MAX}, "limit of 68719476736 slots"},
        {{.n = 9, .bytes = UINT64_MAX}, "limit of 68719476736 slots"},
        {{.m = 1000, .slot_bits = 33}, "slot_bits up to 32, not 33"},
        {{.m = 1000, .k = 2}, "k up to 1"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(forms) * ARRAY_LENGTH(cases); i++) {
        bl_spec spec = cases[i / 2].spec;
        spec.variant = forms[i % 2].name;
        assert_create_fails(spec, BL_UNSUPPORTED, cases[i / 2].message);
    }
}

static void test_ribbon_sizing_widens_hash_near_collision_floor(void **) {
    bl_spec spec = {.variant = "ribbon", .n = 100'000'000, .fpr = 1e-9};
    assert_string_equal(compute_shape(spec).hash, "default");
    assert_close(compute_shape(spec).fpr_floor, 1e8 * 0x1p-64, 1e-6);
    spec.n *= 10;
    assert_string_equal(compute_shape(spec).hash, "xxh3-128");
    assert_between(compute_shape(spec).fpr_floor, 0, 1e-14);
}

static void test_ribbon_scratch_is_below_12_bytes_per_key(void **) {
    for (size_t form = 0; form < ARRAY_LENGTH(forms); form++) {
        const bl_shape shape = compute_shape((bl_spec){
            .variant = forms[form].name, .n = 100'000'000, .fpr = 1e-9, .hash = "xxh3-128"});
        bl_cost_hints hints;
        assert_int_equal(bl_get_cost_hints(&shape, &hints, nullptr), BL_OK);
        assert_between(hints.build_scratch_bytes, 8e8, 12e8);
    }
}

/* A high FPR resolves the share of narrow starts to about 1%. The tolerance is five sigmas. */
static void test_ribbon_fpr_matches_model_at_any_load(void **) {
    constexpr uint64_t QUERY_COUNT = 400'000;
    static const uint64_t key_counts[][2] = {{1, 0}, {200, 200}, {3000, 900}, {70'000, 70'000}};
    for (size_t i = 0; i < ARRAY_LENGTH(forms) * ARRAY_LENGTH(key_counts); i++) {
        const uint64_t key_count = key_counts[i / 2][1];
        bl_filter *filter = create_filter(
            (bl_spec){.variant = forms[i % 2].name, .n = key_counts[i / 2][0], .fpr = 0.37});
        add_key_range(filter, 0, key_count);
        const double fpr = bl_shape_of(filter)->fpr_model;
        assert_close(count_hits_in_range(filter, key_count, key_count + QUERY_COUNT),
                     fpr * QUERY_COUNT, 5 * sqrt((1 - fpr) / (fpr * QUERY_COUNT)));
        bl_free(filter);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_ribbon_sizing_meets_target_near_space_bound),
        cmocka_unit_test(test_ribbon_sizing_spends_any_size),
        cmocka_unit_test(test_ribbon_sizing_names_unmet_limits),
        cmocka_unit_test(test_ribbon_sizing_widens_hash_near_collision_floor),
        cmocka_unit_test(test_ribbon_scratch_is_below_12_bytes_per_key),
        cmocka_unit_test(test_ribbon_fpr_matches_model_at_any_load),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
