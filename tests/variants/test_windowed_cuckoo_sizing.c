/* The windowed-cuckoo variant: its memory, its capacity and its FPR model. */
#include <math.h>

#include "tests/variants/fixtures.h"

static const char VARIANT[] = "windowed-cuckoo";

static void test_windowed_cuckoo_memory_is_within_bound(void **) {
    static const uint64_t key_counts[] = {100'000, 1'000'000, 100'000'000};
    for (size_t i = 0; i < ARRAY_LENGTH(key_counts); i++) {
        for (int step = 0; step <= 133; step++) {
            const double fpr = 0.1 * pow(1e-8, step / 133.0);
            const bl_shape shape =
                compute_shape((bl_spec){.variant = VARIANT, .n = key_counts[i], .fpr = fpr});
            assert_between(shape.fpr_model / fpr, 0.75, 1);
            assert_between(8.0 * shape.bytes / shape.n / (2 - log2(fpr)), 1.05, 1.09);
        }
    }
}

static void test_windowed_cuckoo_uses_any_memory_size(void **) {
    constexpr uint64_t KEY_COUNT = 1'000'000;
    double previous_fpr = 1;
    for (int step = 0; step < 94; step++) {
        const double bits_per_key = 5.5 + 0.37 * step;
        const bl_shape shape = compute_shape(
            (bl_spec){.variant = VARIANT, .n = KEY_COUNT, .bits_per_key = bits_per_key});
        assert_between(8.0 * shape.bytes / KEY_COUNT, bits_per_key - 1e-6, bits_per_key + 1e-3);
        assert_true(shape.fpr_model < previous_fpr);
        previous_fpr = shape.fpr_model;
        const bl_shape by_budget =
            compute_shape((bl_spec){.variant = VARIANT, .n = KEY_COUNT, .bytes = shape.bytes});
        assert_in_range(by_budget.bytes, shape.bytes - 16, shape.bytes);
        assert_true(by_budget.fpr_model <= shape.fpr_model);
    }
}

static void test_windowed_cuckoo_rejects_invalid_sizes(void **) {
    assert_create_fails((bl_spec){.variant = VARIANT, .n = 9999, .bits_per_key = 5}, BL_UNSUPPORTED,
                        "needs at least");
    assert_create_fails((bl_spec){.variant = VARIANT, .n = 9999, .fpr = 1e-11}, BL_UNSUPPORTED,
                        "cannot reach fpr 1e-11");
    assert_create_fails((bl_spec){.variant = VARIANT, .n = 4'000'000'000, .fpr = 0.01},
                        BL_UNSUPPORTED, "limit of 4294967294 slots");
    assert_create_fails((bl_spec){.variant = VARIANT, .m = 999, .slot_bits = NAN}, BL_UNSUPPORTED,
                        "slot_bits from 5 to 32");
    assert_create_fails((bl_spec){.variant = "cuckoo", .m = 999, .slot_bits = 12}, BL_UNSUPPORTED,
                        "slot_bits must be 0");
}

static void test_windowed_cuckoo_holds_n_keys_at_small_sizes(void **) {
    constexpr size_t MAX_KEY_COUNT = 5000;
    uint64_t rng_state = 1;
    uint64_t *keys = generate_random_keys(&rng_state, MAX_KEY_COUNT);
    for (uint64_t seed = 0; seed < 1500; seed++) {
        const size_t key_count = 1 + get_random_below(&rng_state, MAX_KEY_COUNT >> seed % 6);
        const double fpr = 0.1 * exp2(-(double)get_random_below(&rng_state, 100) / 10);
        bl_filter *filter =
            create_filter((bl_spec){.variant = VARIANT, .n = key_count, .fpr = fpr, .seed = seed});
        assert_int_equal(bl_add_u64_many(filter, keys, key_count), BL_OK);
        assert_int_equal(bl_may_contain_u64_many(filter, keys, key_count, nullptr), key_count);
        bl_free(filter);
    }
    free(keys);
}

static void test_windowed_cuckoo_model_gives_mean_and_deviation(void **) {
    constexpr size_t FILTER_COUNT = 2000;
    constexpr size_t KEY_COUNT = 300;
    static const double widths[] = {5, 5.5};
    for (size_t i = 0; i < ARRAY_LENGTH(widths); i++) {
        const bl_spec spec = {.variant = VARIANT, .n = KEY_COUNT, .m = 640, .slot_bits = widths[i]};
        bl_filter *filter = create_filter(spec);
        const double model_fpr = bl_shape_of(filter)->fpr_model;
        double deviation;
        assert_int_equal(bl_fpr_deviation(&spec, &deviation, nullptr), BL_OK);
        double sum = 0;
        double square_sum = 0;
        for (uint64_t seed = 0; seed < FILTER_COUNT; seed++) {
            bl_reset(filter, seed);
            add_key_range(filter, 0, KEY_COUNT);
            const double z_score = (get_stats(filter).fpr_now - model_fpr) / deviation;
            sum += z_score;
            square_sum += z_score * z_score;
        }
        assert_between(sum / sqrt(FILTER_COUNT), -5, 5);
        assert_close(square_sum / FILTER_COUNT, 1, 5 * sqrt(2.0 / FILTER_COUNT));
        bl_free(filter);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_windowed_cuckoo_memory_is_within_bound),
        cmocka_unit_test(test_windowed_cuckoo_uses_any_memory_size),
        cmocka_unit_test(test_windowed_cuckoo_rejects_invalid_sizes),
        cmocka_unit_test(test_windowed_cuckoo_holds_n_keys_at_small_sizes),
        cmocka_unit_test(test_windowed_cuckoo_model_gives_mean_and_deviation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
