/* Sizing: the shape that a bl_spec produces, and the specs that are rejected. */
#include <math.h>
#include <string.h>

#include "tests/variants/fixtures.h"

static double get_expected_fpr(bl_shape shape) {
    return shape.fpr_model + shape.fpr_floor;
}

/* Returns the minimum expected FPR over all k, for base_shape resized to m cells. */
static double find_min_fpr(bl_shape base_shape, uint64_t m) {
    double min_fpr = 1;
    for (uint32_t k = 1; k <= BL_MAX_K; k++) {
        const bl_spec spec = {.variant = base_shape.variant,
                              .n = base_shape.n,
                              .m = m,
                              .k = k,
                              .hash = base_shape.hash};
        bl_shape shape;
        if (bl_size(&spec, &shape, nullptr) == BL_OK)
            min_fpr = fmin(min_fpr, get_expected_fpr(shape));
    }
    return min_fpr;
}

static void test_sizing_finds_smallest_m_that_meets_target(void **) {
    uint64_t rng_state = 3;
    bl_spec spec = {};
    FOR_EACH_FORM(spec.variant, NATIVE_BLOOM) {
        for (int iteration = 0; iteration < 6; iteration++) {
            spec.n =
                1 + get_random_below(&rng_state, UINT64_C(1) << get_random_below(&rng_state, 30));
            spec.fpr = 0.5 * pow(10, -(double)get_random_below(&rng_state, 700) / 100);
            const bl_shape shape = compute_shape(spec);
            assert_true(get_expected_fpr(shape) <= spec.fpr);
            assert_close(get_expected_fpr(shape), find_min_fpr(shape, shape.m), 1e-12);
            const uint64_t cells_per_block =
                shape.block_bits == 0 ? 1 : shape.block_bits / shape.cell_bits;
            assert_true(shape.m == cells_per_block ||
                        find_min_fpr(shape, shape.m - cells_per_block) > spec.fpr);
        }
    }
}

static void test_sizing_uses_model_of_each_layout(void **) {
    const struct {
        const char *variant;
        double bits_per_key; /* for an FPR of 0.1% */
        double fpr;          /* at 10 bits per key and k = 7 */
    } cases[] = {{"classic", 14.4, 0.0082}, {"blocked", 15.5, 0.0097}, {"register", 24, 0.0209}};
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        bl_spec spec = {.variant = cases[i].variant, .n = 1'000'000, .fpr = 1e-3};
        assert_close((double)compute_shape(spec).m / 1e6, cases[i].bits_per_key, 0.01);
        spec = (bl_spec){.variant = spec.variant, .n = spec.n, .bits_per_key = 10, .k = 7};
        assert_close(compute_shape(spec).fpr_model, cases[i].fpr, 0.005);
    }
}

static void test_sizing_counts_allocated_memory(void **) {
    assert_int_equal(compute_shape((bl_spec){.variant = "classic", .m = 10007}).m, 10007);
    assert_int_equal(compute_shape((bl_spec){.variant = "classic", .m = 10007}).bytes, 1256);
    assert_int_equal(compute_shape((bl_spec){.variant = "blocked", .m = 10007}).m, 10240);
    assert_int_equal(
        compute_shape((bl_spec){.variant = "classic", .n = 1000, .bits_per_key = 9.6}).m, 9600);
    assert_int_equal(
        compute_shape((bl_spec){.variant = "counting", .n = 1000, .bits_per_key = 40}).m, 10'000);
    bl_spec spec = {.n = 1000, .bytes = 1001};
    FOR_EACH_FORM(spec.variant, NATIVE_BLOOM) {
        assert_between(compute_shape(spec).bytes, 1001 - 64, 1001);
    }
}

static void test_sizing_does_not_overflow(void **) {
    bl_spec spec = {.variant = "classic", .n = UINT64_C(1) << 29, .fpr = 1e-3};
    assert_close(compute_shape(spec).bytes, 965e6, 0.001);
    const bl_shape huge_shape =
        compute_shape((bl_spec){.variant = "classic", .n = 10'000'000'000, .fpr = 1e-10});
    assert_close(huge_shape.bytes, 59.9e9, 0.001);
    assert_string_equal(huge_shape.hash, "xxh3-128");

    FOR_EACH_FORM(spec.variant, NATIVE_BLOOM) {
        spec.n = UINT64_C(1) << 22;
        for (uint64_t expected_bytes = compute_shape(spec).bytes; spec.n <= UINT64_C(1) << 36;
             spec.n *= 2, expected_bytes *= 2)
            assert_close(compute_shape(spec).bytes, expected_bytes, 1e-4);
        assert_create_fails((bl_spec){.variant = spec.variant, .n = UINT64_C(1) << 63, .fpr = 1e-3},
                            BL_INVALID, "2^48");
        assert_create_fails((bl_spec){.variant = spec.variant, .n = BL_MAX_KEYS, .fpr = 1e-3},
                            BL_UNSUPPORTED, "64 TiB");
        assert_create_fails((bl_spec){.variant = spec.variant, .m = UINT64_MAX}, BL_UNSUPPORTED,
                            "64 TiB");
        assert_create_fails((bl_spec){.variant = spec.variant, .bytes = UINT64_MAX}, BL_UNSUPPORTED,
                            "64 TiB");
        assert_create_fails((bl_spec){.variant = spec.variant, .n = 9, .bits_per_key = 1e300},
                            BL_UNSUPPORTED, "64 TiB");
    }
}

static void test_sizing_accounts_for_hash_collision_fpr(void **) {
    bl_spec spec = {.variant = "classic", .n = 500'000'000, .fpr = 1e-12, .hash = "xxh3"};
    assert_create_fails(spec, BL_UNSUPPORTED, "collision FPR");
    spec.fpr = 1e-10;
    assert_close(compute_shape(spec).fpr_floor, 2.7e-11, 0.01);
    assert_true(get_expected_fpr(compute_shape(spec)) <= spec.fpr);

    spec.hash = nullptr;
    spec.fpr = 2.6e-9;
    assert_string_equal(compute_shape(spec).hash, "xxh3-128");
    spec.fpr = 2.8e-9;
    assert_string_equal(compute_shape(spec).hash, "default");
}

static void test_sizing_errors_name_their_cause(void **) {
    const double invalid_fprs[] = {1, 1.5, 2, -0.1, NAN, INFINITY};
    for (size_t i = 0; i < ARRAY_LENGTH(invalid_fprs); i++)
        assert_create_fails((bl_spec){.n = 10, .fpr = invalid_fprs[i]}, BL_INVALID, "fpr");
    assert_create_fails((bl_spec){.n = 10, .bits_per_key = NAN}, BL_INVALID, "bits per key");
    assert_create_fails((bl_spec){.m = 10, .k = UINT32_MAX}, BL_INVALID, "1 to 64");
    assert_create_fails((bl_spec){.n = 10}, BL_INVALID, "size is unspecified");
    assert_create_fails((bl_spec){.fpr = 0.01}, BL_INVALID, "needs n");
    assert_create_fails((bl_spec){.m = 64, .bytes = 8}, BL_INVALID, "only one");
    assert_create_fails((bl_spec){.m = 64, .reserved[4] = 1}, BL_INVALID, "reserved");
    assert_create_fails((bl_spec){.m = 64, .hash = "md5"}, BL_INVALID, "xxh3-128");
    assert_create_fails((bl_spec){.m = 64, .isa = "mmx"}, BL_INVALID, "scalar");
    assert_create_fails((bl_spec){.m = 64, .variant = "bloom\n"}, BL_INVALID,
                        "'bloom?' is not one of: classic");
    assert_create_fails((bl_spec){.m = 64, .variant = "classic:k=3"}, BL_INVALID, "no parameters");
    assert_create_fails((bl_spec){.m = 64, .variant = "blocked:block=5120"}, BL_INVALID, "256|512");
    assert_create_fails((bl_spec){.m = 64, .variant = "blocked:"}, BL_INVALID, "256|512");
    assert_create_fails((bl_spec){.m = 64, .variant = "split-block:block=64:sectors=8"}, BL_INVALID,
                        "sectors=");
    assert_create_fails((bl_spec){.m = 64, .variant = "split-block", .k = 7}, BL_UNSUPPORTED,
                        "multiple of its 8");
    assert_create_fails((bl_spec){.bytes = 63, .variant = "blocked"}, BL_UNSUPPORTED,
                        "does not fit");
    assert_create_fails((bl_spec){.n = 1000, .m = 4000, .fpr = 0.01}, BL_UNSUPPORTED,
                        "misses the target");
    assert_create_fails((bl_spec){.n = 1000, .k = 1, .fpr = 1e-15}, BL_UNSUPPORTED, "cannot reach");
}

static void test_sizing_canonicalizes_variant_names(void **) {
    const struct {
        const char *input;
        const char *expected;
    } cases[] = {
        {"split-block:sectors=8:block=256", "split-block"},
        {"split-block:block=512", "split-block:block=512:sectors=8"},
        {"split-block:block=64", "split-block:block=64:sectors=2"},
        {"split-block:sectors=16", "split-block:block=512:sectors=16"},
        {"Counting:BITS=8", "counting:bits=8"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_string_equal(compute_shape((bl_spec){.variant = cases[i].input, .m = 512}).variant,
                            cases[i].expected);
    bl_spec spec = {.n = 100, .fpr = 0.01};
    FOR_EACH_FORM(spec.variant, 0) {
        assert_string_equal(compute_shape(adapt_spec(spec)).variant, spec.variant);
    }
}

static void test_sizing_gives_small_filters_capacity_for_n(void **) {
    bl_spec spec = {.fpr = 0.5};
    FOR_EACH_FORM(spec.variant, BL_MAY_REFUSE | BL_HAS_SEED) {
        for (spec.n = 1; spec.n < 20'000; spec.n += 1 + spec.n / 12) {
            bl_filter *filter = create_filter(spec);
            for (uint64_t seed = 0; seed <= 1000 / spec.n; seed++) {
                bl_reset(filter, seed);
                add_key_range(filter, 0, spec.n);
                assert_int_equal(count_hits_in_range(filter, 0, spec.n), spec.n);
            }
            bl_free(filter);
        }
    }
}

static void test_default_variant_is_fastest_within_memory_limit(void **) {
    const struct {
        bl_spec spec;
        const char *variant;
    } cases[] = {
        {{.n = 1'000'000, .fpr = 0.01}, "split-block"},
        {{.n = 1'000'000, .fpr = 1e-5}, "blocked"},
        {{.n = 1'000'000, .fpr = 1e-9}, "classic"},
        {{.n = 1'000'000, .bits_per_key = 10}, "split-block"},
        {{.n = 1'000'000, .bits_per_key = 60}, "classic"},
        {{.m = 10007}, "classic"},
        {{.n = 1000, .fpr = 0.01, .k = 8}, "classic"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++)
        assert_string_equal(compute_shape(cases[i].spec).variant, cases[i].variant);
    for (int exponent = 1; exponent < 8; exponent++) {
        const uint64_t n = (uint64_t)pow(7, exponent);
        const double fpr = pow(0.2, exponent);
        assert_true(4 * compute_shape((bl_spec){.n = n, .fpr = fpr}).bytes <=
                    5 * compute_shape((bl_spec){.variant = "classic", .n = n, .fpr = fpr}).bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sizing_finds_smallest_m_that_meets_target),
        cmocka_unit_test(test_sizing_uses_model_of_each_layout),
        cmocka_unit_test(test_sizing_counts_allocated_memory),
        cmocka_unit_test(test_sizing_does_not_overflow),
        cmocka_unit_test(test_sizing_accounts_for_hash_collision_fpr),
        cmocka_unit_test(test_sizing_errors_name_their_cause),
        cmocka_unit_test(test_sizing_canonicalizes_variant_names),
        cmocka_unit_test(test_sizing_gives_small_filters_capacity_for_n),
        cmocka_unit_test(test_default_variant_is_fastest_within_memory_limit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
