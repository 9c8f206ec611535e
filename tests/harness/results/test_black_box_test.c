/* Calibrates the verdict of a plugin by simulation. Each filter's FPR is drawn from a pool of real
 * filters, and its false positives from the binomial distribution. With the argument --calibrate,
 * it runs a large simulation and prints the rates that docs/plugins.md gives. */
#include <math.h>

#include "common/arithmetic.h"
#include "common/cleanup.h"
#include "harness/results/black_box_test.h"
#include "tests/harness/results/fixtures.h"

#define MATHLIB_STANDALONE
#include <Rmath.h>

static constexpr uint64_t MAX_QUERY_COUNT = 200'000'000;

typedef struct fpr_pool {
    bl_spec spec;
    GArray *fprs;
    double mean_fpr;
} fpr_pool;

static void clear_pool(void *pool) {
    g_array_unref(((fpr_pool *)pool)->fprs);
}

static fpr_pool create_pool(bl_spec spec, uint64_t filter_count) {
    fpr_pool pool = {spec, .fprs = g_array_new(false, false, sizeof(double))};
    g_autoptr(bl_filter) filter = nullptr;
    assert_int_equal(bl_create(&spec, &filter, nullptr), BL_OK);
    g_autofree uint64_t *keys = g_new(uint64_t, spec.n);
    for (uint64_t i = 0; i < spec.n; i++)
        keys[i] = i;
    for (uint64_t i = 0; i < filter_count; i++) {
        bl_reset(filter, get_random_u64(spec.n, i));
        assert_int_equal(bl_add_u64_many(filter, keys, spec.n), BL_OK);
        bl_stats stats;
        bl_stats_of(filter, &stats);
        g_array_append_val(pool.fprs, stats.fpr_now);
        pool.mean_fpr += stats.fpr_now / (double)filter_count;
    }
    return pool;
}

static GArray *create_pools(uint64_t keys_per_pool) {
    static const char *const variants[] = {"classic", "register", "split-block", "blocked"};
    static const uint64_t key_counts[] = {4, 32, 256, 4096};
    static const double bits_per_key[] = {8, 24};
    GArray *pools = g_array_new(false, false, sizeof(fpr_pool));
    g_array_set_clear_func(pools, clear_pool);
    for (size_t v = 0; v < G_N_ELEMENTS(variants); v++)
        for (size_t n = 0; n < G_N_ELEMENTS(key_counts); n++)
            for (size_t b = 0; b < G_N_ELEMENTS(bits_per_key); b++) {
                const bl_spec spec = {variants[v], key_counts[n], .bits_per_key = bits_per_key[b]};
                const fpr_pool pool = create_pool(spec, keys_per_pool / (spec.n + 100));
                g_array_append_val(pools, pool);
            }
    return pools;
}

/* The true FPR is fpr_ratio times the model's. A filter_count of 0 is the planned count. */
static case_record simulate_case(const fpr_pool *pool, uint64_t filter_count, double fpr_ratio) {
    case_record record = make_fpr_case("plugin", 10, pool->mean_fpr / fpr_ratio);
    record.shape.capabilities = CAPABILITY_IS_PLUGIN | BL_HAS_MODEL;
    record.shape.n = pool->spec.n;
    record.shape.fpr_floor = 0;
    fpr_counts *counts = &record.counts;
    *counts = (fpr_counts){
        .filter_count = filter_count
                            ? filter_count
                            : compute_black_box_filter_count(pool->spec.n, record.shape.fpr_model),
        .query_count = (uint64_t)fmin(40'000 / record.shape.fpr_model, MAX_QUERY_COUNT)};
    g_autofree double *hit_counts = g_new(double, counts->filter_count);
    for (uint64_t i = 0; i < counts->filter_count; i++) {
        const double fpr =
            g_array_index(pool->fprs, double, (guint)(unif_rand() * pool->fprs->len));
        hit_counts[i] =
            rbinom((double)get_partition_size(counts->query_count, counts->filter_count, i), fpr);
        counts->false_positive_count += (uint64_t)hit_counts[i];
    }
    counts->measured_fpr_deviation = compute_measured_fpr_deviation(hit_counts, counts);
    return record;
}

typedef struct simulation {
    uint64_t case_count;
    uint64_t covered_count;                 /* intervals that contain the true FPR */
    uint64_t verdict_counts[VERDICT_COUNT]; /* of each case as a sweep of its own */
    uint64_t max_pool_failure_count;
    uint64_t failed_sweep_count; /* of one case from each pool */
} simulation;

static simulation simulate_sweeps(const GArray *pools, uint64_t filter_count, double fpr_ratio,
                                  uint64_t sweep_count) {
    simulation result = {.case_count = sweep_count * pools->len};
    g_autofree case_record *records = g_new(case_record, pools->len);
    g_autofree const case_record **pointers = g_new(const case_record *, pools->len);
    g_autofree fpr_test_result *tests = g_new(fpr_test_result, pools->len);
    g_autofree uint64_t *failure_counts = g_new0(uint64_t, pools->len);
    for (uint64_t sweep = 0; sweep < sweep_count; sweep++) {
        for (guint i = 0; i < pools->len; i++) {
            const fpr_pool *pool = &g_array_index(pools, fpr_pool, i);
            records[i] = simulate_case(pool, filter_count, fpr_ratio);
            pointers[i] = &records[i];
            const fpr_test_result test = test_fpr(&records[i]);
            result.verdict_counts[test.verdict]++;
            result.covered_count +=
                test.fpr.low <= pool->mean_fpr && pool->mean_fpr <= test.fpr.high;
            failure_counts[i] += test.verdict == VERDICT_FAIL;
            result.max_pool_failure_count = MAX(result.max_pool_failure_count, failure_counts[i]);
        }
        test_sweep_fprs(pointers, pools->len, tests);
        bool has_failed = false;
        for (guint i = 0; i < pools->len; i++)
            has_failed |= tests[i].verdict == VERDICT_FAIL;
        result.failed_sweep_count += has_failed;
    }
    return result;
}

static void print_calibration(void) {
    static const uint64_t filter_counts[] = {1, 4, 16, 100, 1000, 0};
    static const double fpr_ratios[] = {1, 1 - VERDICT_TOLERANCE, 1 + VERDICT_TOLERANCE, 1.2};
    g_autoptr(GArray) pools = create_pools(20'000'000);
    printf("filters  FPR/model  sweeps  failed  worst pool  case fails  case passes  coverage\n");
    for (size_t r = 0; r < G_N_ELEMENTS(fpr_ratios); r++) {
        for (size_t f = 0; f < G_N_ELEMENTS(filter_counts); f++) {
            const uint64_t sweep_count =
                (filter_counts[f] ? 1000 : 300) / (fpr_ratios[r] > 1.1 ? 10 : 1);
            const simulation result =
                simulate_sweeps(pools, filter_counts[f], fpr_ratios[r], sweep_count);
            const double percent = 100 / (double)result.case_count;
            printf("%7ju %10.2f %7ju %7ju %11ju %10.2f%% %11.1f%% %8.1f%%\n",
                   (uintmax_t)filter_counts[f], fpr_ratios[r], (uintmax_t)sweep_count,
                   (uintmax_t)result.failed_sweep_count, (uintmax_t)result.max_pool_failure_count,
                   percent * (double)result.verdict_counts[VERDICT_FAIL],
                   percent * (double)result.verdict_counts[VERDICT_PASS],
                   percent * (double)result.covered_count);
        }
    }
}

static void test_black_box_false_alarms_stay_below_level(void **) {
    static const struct {
        uint64_t filter_count;
        uint64_t sweep_count;
    } designs[] = {{1, 100}, {16, 100}, {1000, 20}, {0, 5}};
    g_autoptr(GArray) pools = create_pools(400'000);
    for (size_t i = 0; i < G_N_ELEMENTS(designs); i++) {
        const simulation result =
            simulate_sweeps(pools, designs[i].filter_count, 1, designs[i].sweep_count);
        assert_true((double)result.failed_sweep_count <=
                    VERDICT_LEVEL * (double)designs[i].sweep_count);
        assert_true((double)result.verdict_counts[VERDICT_FAIL] <=
                    VERDICT_LEVEL * (double)result.case_count);
        assert_true((double)result.covered_count >= 0.9 * (double)result.case_count);
    }
}

static void test_black_box_detects_wrong_model(void **) {
    g_autoptr(GArray) pools = g_array_new(false, false, sizeof(fpr_pool));
    g_array_set_clear_func(pools, clear_pool);
    for (uint64_t n = 64; n <= 4096; n *= 8) {
        const fpr_pool pool = create_pool((bl_spec){"blocked", n, .bits_per_key = 8}, 500);
        g_array_append_val(pools, pool);
    }
    assert_int_equal(simulate_sweeps(pools, 0, 1, 5).verdict_counts[VERDICT_PASS], 15);
    assert_int_equal(simulate_sweeps(pools, 0, 1.1, 5).verdict_counts[VERDICT_FAIL], 15);
    assert_int_equal(simulate_sweeps(pools, 0, 0.9, 5).verdict_counts[VERDICT_FAIL], 15);
}

static verdict judge_without_model(double target_fpr, double load, uint64_t hit_count) {
    case_record record = make_fpr_case("plugin", 10, 0);
    record.shape.capabilities = CAPABILITY_IS_PLUGIN;
    record.shape.n = 100'000;
    record.request.fpr = target_fpr;
    record.request.load = load;
    record.counts = (fpr_counts){
        .filter_count = 40, .query_count = 4'000'000, .false_positive_count = hit_count};
    return test_fpr(&record).verdict;
}

static void test_black_box_target_is_one_sided(void **) {
    assert_int_equal(judge_without_model(0.01, 1, 0), VERDICT_PASS);
    assert_int_equal(judge_without_model(0.01, 1, 20'000), VERDICT_PASS);
    assert_int_equal(judge_without_model(0.01, 1, 40'200), VERDICT_PASS);
    assert_int_equal(judge_without_model(0.01, 1, 42'000), VERDICT_INCONCLUSIVE);
    assert_int_equal(judge_without_model(0.01, 1, 44'000), VERDICT_FAIL);
    assert_int_equal(judge_without_model(0.01, 1, 4'000'000), VERDICT_FAIL);
}

static void test_black_box_without_reference_is_measured(void **) {
    assert_int_equal(judge_without_model(0, 1, 44'000), VERDICT_MEASURED);
    assert_int_equal(judge_without_model(0.01, 2, 440'000), VERDICT_MEASURED);
}

int main(int argc, char **argv) {
    set_seed(1, 2);
    if (argc > 1 && g_str_equal(argv[1], "--calibrate")) {
        print_calibration();
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_black_box_false_alarms_stay_below_level),
        cmocka_unit_test(test_black_box_detects_wrong_model),
        cmocka_unit_test(test_black_box_target_is_one_sided),
        cmocka_unit_test(test_black_box_without_reference_is_measured),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
