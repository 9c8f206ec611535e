/* Checks the filters and keys that the timed calls receive. No test depends on a measured time. */
#include <math.h>

#include "harness/bench/memory_baseline.h"
#include "harness/bench/prefill.h"
#include "harness/bench/range_calls.h"
#include "harness/bench/timing_phases.h"
#include "harness/engine/variant_groups.h"
#include "tests/harness/bench/fixtures.h"

static constexpr size_t MIN_TIMED_BATCH_KEY_COUNT = 10'000; /* longer than any warm-up */

#define WRAP(name) typeof(name) __real_##name, __wrap_##name
WRAP(bl_add_u64_many);
WRAP(bl_may_contain_u64_many);

static struct {
    uint64_t n; /* the keys are sequential, so positive keys are those below n */
    double max_keys_after_insert;
    double keys_at_lookup;
    uint64_t query_count;
    uint64_t positive_count;
    uint64_t min_negative_key;
    uint64_t max_negative_key;
} observed;

static double estimate_key_count(const bl_filter *filter) {
    bl_stats stats;
    bl_stats_of(filter, &stats);
    return stats.keys_estimated;
}

bl_status __wrap_bl_add_u64_many(bl_filter *filter, const uint64_t *keys, size_t count) {
    const bl_status status = __real_bl_add_u64_many(filter, keys, count);
    observed.max_keys_after_insert =
        MAX(observed.max_keys_after_insert, estimate_key_count(filter));
    return status;
}

size_t __wrap_bl_may_contain_u64_many(const bl_filter *filter, const uint64_t *keys, size_t count,
                                      uint8_t *hit_bits) {
    if (count >= MIN_TIMED_BATCH_KEY_COUNT && observed.n > 0) {
        if (observed.query_count == 0)
            observed.keys_at_lookup = estimate_key_count(filter);
        observed.query_count += count;
        for (size_t i = 0; i < count; i++) {
            observed.positive_count += keys[i] < observed.n;
            observed.min_negative_key =
                MIN(observed.min_negative_key, keys[i] < observed.n ? UINT64_MAX : keys[i]);
            observed.max_negative_key = MAX(observed.max_negative_key, keys[i]);
        }
    }
    return __real_bl_may_contain_u64_many(filter, keys, count, hit_bits);
}

static void assert_timed_at_load(uint64_t n, uint64_t cache_bytes,
                                 cache_reservation expected_reservation, bool uses_prefill) {
    g_auto(bench_context) context = open_test_context("sequential");
    workload case_workload = default_workload;
    case_workload.call_mask = 1U << CALL_BATCH;
    case_workload.hit_rates[0] = 0.25;
    case_workload.allows_prefill = uses_prefill;
    const case_request request = {.variant = "counting", .n = n, .bits_per_key = 32};
    const bench_case benchmark =
        resolve_test_case(&context, MEASUREMENT_TIMING, request, &case_workload);
    g_auto(filter_cache) cache = create_filter_cache(cache_bytes);
    assert_int_equal(benchmark.measurement->reserve_cache(&benchmark, context.keys, &cache),
                     expected_reservation);
    assert_int_equal(get_prefill_key_count(&benchmark) > 0, uses_prefill);

    memset(&observed, 0, sizeof observed);
    observed.n = n;
    g_autoptr(GArray) records = create_case_records(1);
    for (uint32_t i = 0; i < 2; i++) {
        const case_repetition repetition = {&benchmark, &context, i, &cache,
                                            create_memory_sink(records)};
        const uint64_t previous_max_key = observed.max_negative_key;
        observed.min_negative_key = UINT64_MAX;
        observed.query_count = observed.positive_count = 0;
        assert_true(benchmark.measurement->run_repetition(&repetition, nullptr));
        assert_between(observed.keys_at_lookup / (double)n, 0.98, 1.02);
        assert_between((double)observed.positive_count / (double)observed.query_count, 0.245,
                       0.255);
        assert_true(observed.min_negative_key > previous_max_key);
    }
    const case_record result = g_array_index(records, case_record, 0);
    assert_between(observed.max_keys_after_insert / (double)n, 0.98, 1.02);
    assert_int_equal(result.false_negative_count, 0);
    assert_int_equal(result.timings->len, 3);
    for (guint i = 0; i < 3; i++) {
        const timing_series *series = &g_array_index(result.timings, timing_series, i);
        assert_int_equal(series->ns_per_key->len, 2);
        assert_true(series->key_count >= 1 << 17);
    }
    observed.n = 0;
}

static void test_small_filter_is_timed_at_load(void **) {
    assert_timed_at_load(20000, UINT64_MAX, CACHE_NONE, false);
}

static void test_large_filter_is_timed_at_load_with_and_without_cache(void **) {
    assert_timed_at_load(1000000, UINT64_MAX, CACHE_NEW, false);
    assert_timed_at_load(1000000, 0, CACHE_NONE, false);
}

static void test_prefilled_filter_is_timed_at_load(void **) {
    assert_timed_at_load(4 * PREFILL_REAL_KEY_COUNT, UINT64_MAX, CACHE_NONE, true);
}

static void test_tiling_leaves_every_timed_insert_real(void **) {
    g_auto(bench_context) context = open_test_context("random");
    workload case_workload = default_workload;
    case_workload.call_mask |= 1U << CALL_INLINE;
    for (uint64_t n = 10'000'000; n <= 1'000'000'000; n *= 10) {
        const case_request request = {.variant = "blocked", .n = n, .fpr = 0.01};
        const bench_case benchmark =
            resolve_test_case(&context, MEASUREMENT_TIMING, request, &case_workload);
        assert_int_equal(get_tiled_key_count(&benchmark),
                         n > 10'000'000 ? get_untimed_key_count(&benchmark, context.keys) : 0);
    }
}

/* Lookups measure the FPR, so this also checks that the tiles are aligned with the blocks. */
static void test_prefill_gives_fpr_of_replaced_keys(void **) {
    g_auto(bench_context) context = open_test_context("random");
    const workload case_workload = {.allows_prefill = true};
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    assert_true(expand_variant_group("all", true, all));
    g_auto(GStrv) forms = g_strv_builder_end(all);
    for (char **form = forms; *form; form++) {
        if (bl_variant_named(*form)->capabilities & (BL_IS_EXACT | BL_IS_STATIC))
            continue;
        const case_request request = {.variant = *form, .n = 2500003, .fpr = 0.05};
        const bench_case benchmark =
            resolve_test_case(&context, MEASUREMENT_TIMING, request, &case_workload);
        g_auto(engine_filter) filter = {};
        assert_true(create_case_filter(&benchmark, &filter, nullptr));
        assert_true(prefill_by_tiling(&benchmark, &context, filter, nullptr));

        bl_spec prefilled_spec = benchmark.spec;
        prefilled_spec.n = get_prefill_key_count(&benchmark);
        bl_shape shape;
        assert_int_equal(bl_size(&prefilled_spec, &shape, nullptr), BL_OK);
        const key_range negatives = {request.n, 100000};
        const double expected = shape.fpr_model * (double)negatives.count;
        const double hits =
            (double)count_range_hits(&context, filter, negatives, 0, negatives.count);
        if (fabs(hits - expected) > 5 * sqrt(expected) + 0.05 * expected)
            fail_msg("%s: %g hits, expected about %g", *form, hits, expected);
    }
}

static void test_every_variant_has_all_supported_series(void **) {
    for (size_t i = 0; bl_variant_at(i); i++) {
        const uint32_t capabilities = bl_variant_at(i)->capabilities;
        g_auto(bench_context) context =
            open_test_context(capabilities & BL_HAS_RANGE ? "ids:1000" : "strings:k");
        const case_request request = {.variant = bl_variant_at(i)->name, .n = 10, .fpr = 0.01};
        const bench_case benchmark =
            resolve_test_case(&context, MEASUREMENT_TIMING, request, &default_workload);
        g_auto(case_record) result = run_test_case(&context, &benchmark);
        assert_int_equal(result.timings->len, capabilities & BL_CAN_REMOVE  ? 9
                                              : capabilities & BL_IS_STATIC ? 4
                                                                            : 6);
    }
}

static uint64_t get_baseline_bytes(uint64_t filter_bytes) {
    return create_baseline_case(filter_bytes, 1).record.shape.size_bytes;
}

static void test_baseline_size_is_near_filter_size(void **) {
    assert_int_equal(get_baseline_bytes(1), 64);
    assert_int_equal(get_baseline_bytes(24 << 10), 24 << 10);
    for (uint64_t bytes = 256; bytes < UINT64_C(1) << 40; bytes += bytes / 7)
        assert_between((double)get_baseline_bytes(bytes) / (double)bytes, 0.75, 1.25);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_small_filter_is_timed_at_load),
        cmocka_unit_test(test_large_filter_is_timed_at_load_with_and_without_cache),
        cmocka_unit_test(test_prefilled_filter_is_timed_at_load),
        cmocka_unit_test(test_tiling_leaves_every_timed_insert_real),
        cmocka_unit_test(test_prefill_gives_fpr_of_replaced_keys),
        cmocka_unit_test(test_every_variant_has_all_supported_series),
        cmocka_unit_test(test_baseline_size_is_near_filter_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
