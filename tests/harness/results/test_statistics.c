/* The expected values are from SciPy and from tables, not from Rmath. */
#include "common/format.h"
#include "tests/harness/results/fixtures.h"

static void test_proportion_is_accurate_at_ten_billion_trials(void **) {
    assert_near(estimate_proportion(3, 10000000000).low, 6.186721229e-11, 1e-9);
    assert_near(estimate_proportion(3, 10000000000).high, 8.767273067e-10, 1e-9);
    assert_near(estimate_proportion(100000000, 10000000000).low, 0.009998049952, 1e-9);
    assert_near(estimate_proportion(100000000, 10000000000).high, 0.01000195033, 1e-9);
    /* From Boost.Math, since SciPy is inaccurate here. */
    assert_near(estimate_proportion(1000, 10000000000).low, 9.389730212e-08, 1e-9);
}

static void test_proportion_has_limits_for_zero_and_all_hits(void **) {
    assert_true(estimate_proportion(0, 100000).low == 0);
    assert_near(estimate_proportion(0, 100000).high, 3.688811416e-05, 1e-9);
    assert_near(compute_zero_hit_bound(100000), 2.995687402e-05, 1e-9);
    assert_true(estimate_proportion(10, 10).high == 1);
    assert_near(estimate_proportion(10, 10).low, pow(0.025, 0.1), 1e-12);
}

static void test_binomial_p_value_doubles_smaller_tail(void **) {
    assert_near(compute_binomial_p_value(1, 10, 0.5), 22.0 / 1024, 1e-12);
    assert_near(compute_binomial_p_value(9, 10, 0.5), 22.0 / 1024, 1e-12);
    assert_true(compute_binomial_p_value(5, 10, 0.5) == 1);
    assert_true(compute_binomial_p_value(0, 10, 0) == 1);
    assert_true(compute_binomial_p_value(1, 10, 0) == 0);
}

static void test_holm_stops_at_first_unrejected_p_value(void **) {
    /* The thresholds are 0.0025, 0.0033, 0.005 and 0.01. */
    assert_true(compute_holm_threshold((double[]){0.009, 0.003, 0.002, 0.006}, 4, 0.01) == 0.003);
    assert_true(compute_holm_threshold((double[]){0.009, 0.003, 0.002, 0.004}, 4, 0.01) == 0.009);
    assert_true(compute_holm_threshold((double[]){0.003, 0.003, 0.003, 0.003}, 4, 0.01) < 0);
    assert_near(compute_bonferroni_z(100), 3.480756404, 1e-9);
}

static void test_median_interval_has_sign_test_ranks(void **) {
    static const struct {
        size_t count;
        double low_rank;
    } cases[] = {{1, 1}, {5, 1}, {6, 1}, {8, 1}, {9, 2}, {15, 4}, {20, 6}, {100, 40}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const size_t count = cases[i].count;
        double ranks[100];
        for (size_t j = 0; j < count; j++)
            ranks[j] = (double)(count - j);
        const interval_estimate median = estimate_median(ranks, count);
        assert_true(median.value == ((double)count + 1) / 2);
        assert_true(median.low == cases[i].low_rank);
        assert_true(median.high == (double)count + 1 - cases[i].low_rank);
    }
    assert_near(estimate_log_deviation((double[]){4, 4, 9, 4, 50, 4, 4}, 7), log(1.5), 1e-12);
    assert_false(is_unstable_timing((interval_estimate){10, 9.1, 10.9}));
    assert_true(is_unstable_timing((interval_estimate){10, 10, 11.1}));
    assert_true(is_unstable_timing((interval_estimate){10, 8.9, 10}));
}

static void test_format_functions_give_readable_numbers(void **) {
    assert_string_equal(format_bytes(512).text, "512 B");
    assert_string_equal(format_bytes(1250000).text, "1.19 MiB");
    assert_string_equal(format_bytes(1048575).text, "1 MiB");
    assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(format_quantity(1500000).text, "1.5M");
    assert_string_equal(format_quantity(1048576).text, "1,048,576");
    assert_string_equal(format_percent(0.0081937).text, "0.819%");
    assert_string_equal(format_percent(4.52e-9).text, "4.52e-9");
    assert_string_equal(format_percent(NAN).text, "-");
    assert_string_equal(format_percent_interval(0.0081, 0.0083).text, "0.81% to 0.83%");
    assert_string_equal(format_percent_interval(9.3e-6, 1.05e-5).text, "9.3e-6 to 1.05e-5");
    assert_string_equal(format_change(0.979).text, "-2.1%");
    assert_string_equal(format_ns(999.9).text, "1 us");
    assert_string_equal(format_duration(119.7).text, "2 min 0 s");
    assert_string_equal(format_exact(0.1).text, "0.1");
    assert_string_equal(format_exact(0.1 + 0.2).text, "0.30000000000000004");
}

static GArray *create_samples(const double *values, guint count) {
    return g_array_append_vals(g_array_new(false, false, sizeof(double)), values, count);
}

static void test_paired_ratio_cancels_drift_and_keeps_process_variance(void **) {
    g_autoptr(GArray) slow = create_samples((double[]){3, 12, 6, 9, 300}, 5);
    g_autoptr(GArray) fast = create_samples((double[]){2, 8, 4, 6}, 4);
    const interval_estimate ratio = estimate_paired_ratio(slow, fast);
    assert_near(ratio.value, 1.5, 1e-12);
    assert_near(ratio.high, 1.5 * exp(1.96 * 0.03), 1e-9);
    assert_near(estimate_paired_ratio(fast, slow).low, 1 / ratio.high, 1e-9);
    assert_true(estimate_unpaired_ratio(slow, fast).low < 1);

    g_array_set_size(fast,
                     1); /* one pass shows no variance, which is not to say that there is none */
    assert_true(estimate_paired_ratio(slow, fast).low < 1);
}

static double draw_lognormal(GRand *random, double deviation) {
    return exp(deviation * sqrt(-2 * log(1 - g_rand_double(random))) *
               cos(2 * M_PI * g_rand_double(random)));
}

/* Each simulated process has its own offset, and each pass a drift that both timings share. */
static void test_paired_ratio_covers_simulated_processes(void **) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint covered_count = 0;
    for (int process = 0; process < 2000; process++) {
        const double offset = draw_lognormal(random, 0.04);
        double slow_ns[9];
        double fast_ns[9];
        for (size_t pass = 0; pass < 9; pass++) {
            fast_ns[pass] = draw_lognormal(random, 0.3);
            slow_ns[pass] = 2 * offset * fast_ns[pass] * draw_lognormal(random, 0.06);
        }
        g_autoptr(GArray) slow = create_samples(slow_ns, 9);
        g_autoptr(GArray) fast = create_samples(fast_ns, 9);
        const interval_estimate ratio = estimate_paired_ratio(slow, fast);
        covered_count += ratio.low <= 2 && ratio.high >= 2;
    }
    assert_in_range(covered_count, 1860, 1980);
}

/* A clock with a step of 10.02 ns reads 13 ns as 10 or 11 in 70% of the samples, and else as 20. */
static void test_clock_quantile_resolves_less_than_one_step(void **) {
    g_autoptr(GArray) samples =
        create_samples((double[]){20, 10, 10, 11, 10, 20, 10, 10, 20, 10}, 10);
    sort_samples(samples);
    assert_near(estimate_clock_quantile(samples, 0.5), 13, 0.01);
    assert_near(estimate_clock_quantile(samples, 0.99), 20, 0);
    g_autoptr(GArray) distinct = create_samples((double[]){5, 15, 400}, 3);
    assert_near(estimate_clock_quantile(distinct, 0.5), 15, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_paired_ratio_cancels_drift_and_keeps_process_variance),
        cmocka_unit_test(test_paired_ratio_covers_simulated_processes),
        cmocka_unit_test(test_proportion_is_accurate_at_ten_billion_trials),
        cmocka_unit_test(test_proportion_has_limits_for_zero_and_all_hits),
        cmocka_unit_test(test_binomial_p_value_doubles_smaller_tail),
        cmocka_unit_test(test_holm_stops_at_first_unrejected_p_value),
        cmocka_unit_test(test_clock_quantile_resolves_less_than_one_step),
        cmocka_unit_test(test_median_interval_has_sign_test_ranks),
        cmocka_unit_test(test_format_functions_give_readable_numbers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
