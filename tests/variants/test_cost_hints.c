/* bl_get_cost_hints() and bl_fill_by_tiling(). The harness assigns cases to shards by these hints,
 * so a changed value would reassign the cases of a stored run. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "bloomlab.h"

static bl_filter *create_filter(bl_spec spec) {
    bl_filter *filter;
    bl_error error;
    if (bl_create(&spec, &filter, &error) != BL_OK)
        fail_msg("%s", error.message);
    return filter;
}

static bl_cost_hints get_hints(bl_spec spec, bl_shape *shape) {
    bl_cost_hints hints;
    memset(&hints, 0xff, sizeof hints);
    assert_int_equal(bl_size(&spec, shape, nullptr), BL_OK);
    assert_int_equal(bl_get_cost_hints(shape, &hints, nullptr), BL_OK);
    return hints;
}

/* Calls `check_form` with a valid spec for every parameter set of every variant. */
static void check_all_forms(void (*check_form)(bl_spec spec)) {
    for (size_t i = 0; bl_variant_at(i) != nullptr; i++) {
        const bl_variant_info *variant = bl_variant_at(i);
        const bool grows = (variant->capabilities & BL_GROWS) != 0;
        for (const char *const *form = variant->forms; *form != nullptr; form++)
            check_form((bl_spec){
                .variant = *form, .n = 500, .m = grows ? 0 : 5123, .fpr = grows ? 0.01 : 0});
    }
}

static void check_released_hints(bl_spec spec) {
    bl_shape shape;
    const bl_cost_hints hints = get_hints(spec, &shape);
    const bool is_static = (shape.capabilities & BL_IS_STATIC) != 0;
    const bool is_bloom = (shape.capabilities & BL_IS_BLOOM) != 0;
    const bool is_ribbon = strstr(spec.variant, "ribbon") != nullptr;
    const uint32_t line_count = is_ribbon ? 3 : shape.block_bits != 0 ? 1 : shape.k;
    if (is_ribbon && (shape.capabilities & BL_IS_FOREIGN) != 0)
        assert_in_range(hints.build_scratch_bytes, 32 * shape.m, 33 * shape.m);
    else if (is_ribbon)
        assert_in_range(hints.build_scratch_bytes, 50 * shape.m, 56 * shape.m);
    else
        assert_int_equal(hints.build_scratch_bytes, is_static ? 20 * shape.m : 0);
    assert_int_equal(hints.build_cost_factor, is_ribbon ? 6 : is_static ? 4 : 1);
    assert_true(hints.extra_hash_ns == ((shape.capabilities & BL_IS_FOREIGN) != 0 ? 3 : 0));
    assert_int_equal(hints.positive_lookup_cache_lines, line_count);
    assert_int_equal(hints.negative_lookup_cache_lines,
                     is_bloom && line_count > 2 ? 2 : line_count);
    assert_int_equal(hints.duplicates_use_capacity, strstr(spec.variant, "cuckoo") != nullptr);
    assert_int_equal(hints.supports_tiling,
                     (shape.capabilities & (BL_IS_EXACT | BL_IS_STATIC | BL_GROWS)) == 0);
    assert_int_equal(hints.hash_bits,
                     strcmp(spec.variant, "leveldb") == 0 ? 32 : 64 * shape.hash_words);
    assert_string_equal(hints.large_n_hash, shape.hash);
    assert_memory_equal(hints.reserved, (bl_cost_hints){}.reserved, sizeof hints.reserved);
}

static void test_cost_hints_keep_released_values(void **) {
    check_all_forms(check_released_hints);
}

static void test_cost_hints_report_hash_bits(void **) {
    static const struct {
        const char *hash;
        uint32_t hash_bits;
    } cases[] = {
        {"xxh64", 64}, {"murmur3", 128}, {"weak-32", 32}, {"weak-java", 32}, {"weak-double", 112}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        bl_shape shape;
        const bl_spec spec = {.m = 1024, .hash = cases[i].hash};
        assert_int_equal(get_hints(spec, &shape).hash_bits, cases[i].hash_bits);
    }
}

static void test_cost_hints_widen_only_default_hash_for_large_n(void **) {
    bl_shape shape;
    bl_spec spec = {.variant = "classic", .n = 1000, .fpr = 1e-8};
    assert_string_equal(get_hints(spec, &shape).large_n_hash, "xxh3-128");
    assert_string_equal(shape.hash, "default");
    spec.hash = "xxh3";
    assert_string_equal(get_hints(spec, &shape).large_n_hash, "xxh3");
}

static void test_cost_hints_reject_unknown_variant(void **) {
    bl_cost_hints hints;
    assert_int_equal(bl_get_cost_hints(&(bl_shape){.variant = "unknown"}, &hints, nullptr),
                     BL_INVALID);
}

static void check_tiling(bl_spec spec) {
    bl_shape shape;
    const bool supports_tiling = get_hints(spec, &shape).supports_tiling;
    bl_filter *target = create_filter(spec);
    spec.n = 100;
    spec.m = spec.m != 0 ? 1024 : 0;
    bl_filter *tile = create_filter(spec);
    for (uint64_t key = 0; key < spec.n && supports_tiling; key++)
        assert_int_equal(bl_add_u64(tile, key), BL_OK);
    assert_int_equal(bl_fill_by_tiling(target, tile, nullptr),
                     supports_tiling ? BL_OK : BL_UNSUPPORTED);
    const uint64_t tile_bytes = bl_shape_of(tile)->m * shape.cell_bits / 8;
    const uint64_t filled_bytes = shape.m * shape.cell_bits / 8;
    /* Slots of a selectable width are converted: see test_windowed_cuckoo.c. */
    for (uint64_t i = 0; i < shape.bytes && supports_tiling && shape.slot_bits == 0; i++)
        assert_int_equal(bl_cells_of(target)[i],
                         i < filled_bytes ? bl_cells_of(tile)[i % tile_bytes] : 0);
    bl_free(tile);
    bl_free(target);
}

static void test_tiling_repeats_cells_where_supported(void **) {
    check_all_forms(check_tiling);
}

static void test_tiling_rejects_incompatible_tile(void **) {
    bl_filter *target = create_filter((bl_spec){.variant = "classic", .m = 4096});
    bl_filter *blocked_tile = create_filter((bl_spec){.variant = "blocked", .m = 512});
    bl_filter *seven_bit_tile = create_filter((bl_spec){.variant = "classic", .m = 7});
    assert_int_equal(bl_fill_by_tiling(target, blocked_tile, nullptr), BL_MISMATCH);
    assert_int_equal(bl_fill_by_tiling(target, seven_bit_tile, nullptr), BL_INVALID);
    bl_free(seven_bit_tile);
    bl_free(blocked_tile);
    bl_free(target);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_cost_hints_keep_released_values),
        cmocka_unit_test(test_cost_hints_report_hash_bits),
        cmocka_unit_test(test_cost_hints_widen_only_default_hash_for_large_n),
        cmocka_unit_test(test_cost_hints_reject_unknown_variant),
        cmocka_unit_test(test_tiling_repeats_cells_where_supported),
        cmocka_unit_test(test_tiling_rejects_incompatible_tile),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
