#include "harness/bench/range_calls.h"
#include "harness/engine/engine_registry.h"
#include "harness/engine/plugin_loader.h"
#include "tests/harness/bench/fixtures.h"

static constexpr size_t KEY_COUNT = 10'000;
static constexpr size_t QUERY_COUNT = 100'003;

static int load_test_plugins(void **) {
    g_autofree char *directory = g_path_get_dirname(g_getenv("BLOOMLAB"));
    g_autofree char *wrapper = g_strconcat(directory, "/tests/plugins/split-block.so", nullptr);
    g_autofree char *minimal = g_strconcat(directory, "/tests/plugins/faulty.so", nullptr);
    return !load_plugin(wrapper, nullptr) || !load_plugin(minimal, nullptr);
}

/* Returns the hit bits of the first QUERY_COUNT keys, once every call has agreed with them. */
static uint8_t *compute_hit_bits(const bench_context *context, const char *variant) {
    g_auto(engine_filter) filter = {.engine = find_engine(variant)};
    const bl_spec spec = {variant, KEY_COUNT, .bits_per_key = 8, .seed = 1};
    assert_int_equal(filter.engine->create(&spec, &filter.handle, nullptr), BL_OK);
    filter.engine->reset(filter.handle, 42);
    assert_int_equal(insert_key_range(context, filter, (key_range){0, KEY_COUNT}), BL_OK);
    g_auto(key_buffer) queries = create_key_buffer(context->keys, QUERY_COUNT);
    load_key_buffer(&queries, (key_range){0, QUERY_COUNT}, 0, QUERY_COUNT);
    const key_view keys = get_key_view(&queries);
    uint8_t *hit_bits = g_malloc(QUERY_COUNT / 8 + 1);
    const size_t hit_count = filter.engine->lookup(filter.handle, keys, hit_bits);
    assert_in_range(hit_count, KEY_COUNT + 1000, KEY_COUNT + 5000);
    assert_int_equal(filter.engine->lookup(filter.handle, keys, nullptr), hit_count);
    assert_int_equal(
        filter.engine->run_single_key_loop(filter.handle, keys, OP_LOOKUP, CALL_SINGLE), hit_count);
    const void *const handles[] = {filter.handle, filter.handle};
    for (size_t i = 0; i < QUERY_COUNT; i += 7)
        assert_int_equal(
            filter.engine->run_probe_loop(handles, 2, slice_key_view(keys, i, 1), CALL_SINGLE),
            2 * (hit_bits[i / 8] >> i % 8 & 1));
    return hit_bits;
}

static void test_wrapper_has_false_positives_of_builtin(void **) {
    static const char *const key_sources[] = {"random", "urls", "bytes:5"};
    static const char *const pairs[][2] = {{"split-block", "wrapped-split-block"},
                                           {"classic", "sound"}};
    for (size_t i = 0; i < G_N_ELEMENTS(key_sources); i++) {
        g_auto(bench_context) context = open_test_context(key_sources[i]);
        for (size_t j = 0; j < G_N_ELEMENTS(pairs); j++) {
            g_autofree uint8_t *expected_bits = compute_hit_bits(&context, pairs[j][0]);
            g_autofree uint8_t *hit_bits = compute_hit_bits(&context, pairs[j][1]);
            assert_memory_equal(hit_bits, expected_bits, QUERY_COUNT / 8 + 1);
        }
    }
}

static void test_large_shape_is_scaled_without_allocation(void **) {
    bl_spec spec = {"classic", UINT64_C(1) << 40, .fpr = 0.01};
    bl_shape expected;
    bl_shape shape;
    assert_true(compute_filter_shape(&spec, &expected, nullptr));
    spec.variant = "sound";
    assert_true(compute_filter_shape(&spec, &shape, nullptr));
    assert_between((double)shape.bytes / (double)expected.bytes, 0.999, 1.001);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_wrapper_has_false_positives_of_builtin),
        cmocka_unit_test(test_large_shape_is_scaled_without_allocation),
    };
    return cmocka_run_group_tests(tests, load_test_plugins, nullptr);
}
