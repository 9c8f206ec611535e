/* Test vectors from Guava. The argument "large" selects those with tens of millions of keys. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/variants/compat_vectors.h"

static void test_guava_sizing_matches_vectors(void **) {
    FOR_EACH_ROW(row, "guava_sizing") {
        /* Guava treats n = 0 as 1. In a bl_spec, 0 means unset. */
        const uint64_t n = get_u64_field(&row, "n");
        bl_spec spec = {
            .variant = "guava", .n = n == 0 ? 1 : n, .fpr = get_double_field(&row, "fpp")};
        bl_shape shape;
        if (is_field_equal(&row, "bit_size", "error")) {
            assert_int_not_equal(bl_size(&spec, &shape, nullptr), BL_OK);
            continue;
        }
        assert_int_equal(compute_shape(spec).m, get_u64_field(&row, "bit_size"));
        assert_int_equal(compute_shape(spec).k, get_u64_field(&row, "k_new"));
        spec.variant = "guava:rule=old";
        assert_int_equal(compute_shape(spec).m, get_u64_field(&row, "bit_size"));
        assert_int_equal(compute_shape(spec).k, get_u64_field(&row, "k_old"));
    }
}

static void check_guava_stats(const tsv_reader *row, bl_filter *filter) {
    const bl_shape *shape = bl_shape_of(filter);
    const bl_stats stats = get_stats(filter);
    assert_int_equal(shape->m, get_u64_field(row, "bit_size"));
    assert_int_equal(shape->k, get_u64_field(row, "k"));
    assert_int_equal(stats.cells_set, get_u64_field(row, "bits_set"));
    assert_close(stats.fpr_now, get_double_field(row, "expected_fpp"), 1e-12);
    if (is_field_equal(row, "approx_count", "error"))
        assert_true(isinf(stats.keys_estimated));
    else /* Guava approximates 1 / ln(1 - 1/m) by -m, and rounds the result. */
        assert_int_equal(llround(stats.keys_estimated * -log1p(-1.0 / shape->m) * shape->m),
                         get_u64_field(row, "approx_count"));

    char *set_names = strdup(get_text_field(row, "probe"));
    const char *hit_counts = get_text_field(row, "hits");
    for (char *unparsed = set_names, *end; unparsed != nullptr; hit_counts = end + 1)
        assert_int_equal(visit_key_set(strsep(&unparsed, ","),
                                       is_field_equal(row, "funnel", "utf16"), count_chunk_hits,
                                       filter),
                         strtoull(hit_counts, &end, 10));
    free(set_names);
}

static bl_filter *build_guava_filter(const tsv_reader *row, const char *isa,
                                     bool uses_single_key_calls) {
    bl_filter *filter = create_filter((bl_spec){.variant = is_field_equal(row, "strategy", "1")
                                                               ? "guava:rule=old"
                                                               : "guava:strategy=0:rule=old",
                                                .n = get_u64_field(row, "n"),
                                                .fpr = get_double_field(row, "fpp"),
                                                .isa = isa});
    const uint64_t new_key_count =
        visit_key_set(get_text_field(row, "insert"), is_field_equal(row, "funnel", "utf16"),
                      uses_single_key_calls ? add_and_count_new_keys : add_chunk, filter);
    if (uses_single_key_calls)
        assert_int_equal(new_key_count, get_u64_field(row, "puts_true"));
    check_guava_stats(row, filter);
    return filter;
}

static void test_guava_filters_match_vectors(void **) {
    FOR_EACH_ROW(row, "guava_filters") {
        const char *isa;
        FOR_EACH_ISA(isa) {
            bl_filter *filter = build_guava_filter(&row, isa, false);
            assert_export_round_trip(filter, decode_hex_field(&row, "serialized"));
            bl_free(filter);
            bl_free(build_guava_filter(&row, isa, true));
        }
    }
}

static void test_guava_large_filters_match_digests(void **) {
    FOR_EACH_ROW(row, "guava_experiments") {
        bl_filter *filter = build_guava_filter(&row, nullptr, true);
        assert_export_sha256(filter, get_text_field(&row, "sha256"));
        bl_free(filter);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest large_tests[] = {
        cmocka_unit_test(test_guava_large_filters_match_digests)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_guava_sizing_matches_vectors),
        cmocka_unit_test(test_guava_filters_match_vectors),
    };
    if (argc > 1 && strcmp(argv[1], "large") == 0)
        return cmocka_run_group_tests(large_tests, nullptr, nullptr);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
