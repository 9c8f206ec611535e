#include "tests/harness/bench/fixtures.h"

static void test_key_count_fills_requested_memory(void **) {
    constexpr uint64_t MEMORY_BYTES = 1 << 20;
    g_auto(bench_context) context = open_test_context("random");
    for (size_t i = 0; bl_variant_at(i); i++) {
        const bl_variant_info *variant = bl_variant_at(i);
        if (variant->capabilities & (BL_GROWS | BL_HAS_RANGE | BL_STORES_KEYS))
            continue;
        case_request request = {
            .variant = variant->name, .memory_bytes = MEMORY_BYTES, .fpr = 0.01};
        const case_shape at_fpr =
            resolve_test_case(&context, MEASUREMENT_FPR, request, &default_workload).record.shape;
        assert_between((double)at_fpr.size_bytes, 0.95 * MEMORY_BYTES, MEMORY_BYTES);

        request.fpr = 0;
        request.bits_per_key = 24;
        const case_shape at_bits =
            resolve_test_case(&context, MEASUREMENT_FPR, request, &default_workload).record.shape;
        assert_between((double)at_bits.n * 3, 0.95 * MEMORY_BYTES, 1.001 * MEMORY_BYTES);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_key_count_fills_requested_memory),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
