/* The inline calls of every instruction set against the library's batch calls. */
#include <fenv.h>
#include <string.h>
#include <unistd.h>

#include "tests/variants/fixtures.h"
#include "tests/variants/inline_calls.h"

static constexpr size_t KEY_COUNT = 128; /* the first half is added */

static const char *const variants[] = {[BL_VIEW_CLASSIC] = "classic",
                                       [BL_VIEW_BLOCKED] = "blocked",
                                       [BL_VIEW_REGISTER] = "register",
                                       [BL_VIEW_SPLIT_BLOCK] = "split-block"};

#define FOR_EACH_LAYOUT(layout)                                                                    \
    for (bl_view_layout layout = BL_VIEW_CLASSIC; (layout) <= BL_VIEW_SPLIT_BLOCK; (layout)++)

/* The implementations that this CPU can run, ending with nullptr. */
static const layout_calls *implementations[6] = {inline_calls_baseline, inline_calls_scalar};

static int find_implementations(void **) {
#ifdef __x86_64__
    size_t count = 2;
    if (__builtin_cpu_supports("sse4.2"))
        implementations[count++] = inline_calls_sse4;
    if (__builtin_cpu_supports("x86-64-v3"))
        implementations[count++] = inline_calls_avx2;
    if (__builtin_cpu_supports("x86-64-v4"))
        implementations[count] = inline_calls_avx512;
#endif
    return 0;
}

static bl_view get_view(bl_filter *filter) {
    bl_view view;
    assert_int_equal(bl_get_view(filter, &view), BL_OK);
    return view;
}

typedef struct reference_result {
    uint64_t keys[KEY_COUNT];
    uint64_t hashes[2 * KEY_COUNT];
    uint8_t hit_bits[KEY_COUNT / 8];
} reference_result;

static reference_result fill_reference(bl_filter *filter, uint64_t rng_state) {
    reference_result result = {.keys = {0, UINT64_MAX}};
    for (size_t i = 2; i < KEY_COUNT; i++)
        result.keys[i] = get_random_u64(&rng_state);
    bl_hash_u64_many(filter, result.keys, KEY_COUNT, result.hashes);
    assert_int_equal(bl_add_u64_many(filter, result.keys, KEY_COUNT / 2), BL_OK);
    bl_may_contain_u64_many(filter, result.keys, KEY_COUNT, result.hit_bits);
    return result;
}

static void add_inline(layout_calls calls, const bl_view *view, const reference_result *reference,
                       bool uses_hashes) {
    const size_t word_count = bl_shape_of(view->filter)->hash_words;
    for (size_t i = 0; i < KEY_COUNT / 2; i++) {
        if (uses_hashes)
            calls.add_hash(view, reference->hashes + i * word_count);
        else
            calls.add_u64[i % 2](view, reference->keys[i]);
    }
}

static void assert_lookups_match(layout_calls calls, const bl_view *view,
                                 const reference_result *reference) {
    const bl_shape *shape = bl_shape_of(view->filter);
    for (size_t i = 0; i < KEY_COUNT; i++) {
        const bool expected = is_bit_set(reference->hit_bits, i);
        const uint64_t *hash = reference->hashes + i * shape->hash_words;
        fail_unless(calls.may_contain_u64[0](view, reference->keys[i]) == expected &&
                        calls.may_contain_u64[1](view, reference->keys[i]) == expected &&
                        calls.may_contain_hash(view, hash) == expected,
                    "%s with k = %u and hash %s: the lookup of key %zu is not %d", shape->variant,
                    shape->k, shape->hash, i, expected);
    }
}

/* Uses the calls of `layout`, and one view for all resets of the filter. */
static void assert_calls_match_library(bl_spec spec, bl_view_layout layout) {
    bl_filter *expected = create_filter(spec);
    const reference_result reference = fill_reference(expected, spec.k);
    const uint64_t seed = spec.seed++;
    bl_filter *filter = create_filter(spec);
    const bl_view view = get_view(filter);
    for (size_t i = 0; implementations[i / 2] != nullptr; i++) {
        bl_reset(filter, seed);
        add_inline(implementations[i / 2][layout], &view, &reference, i % 2 == 1);
        assert_cells_equal(filter, bl_cells_of(expected));
        assert_lookups_match(implementations[i / 2][layout], &view, &reference);
    }
    bl_free(filter);
    bl_free(expected);
}

/* In the smaller filter, most negative keys miss by one probe or by none. */
static void test_inline_calls_match_library_for_each_k(void **) {
    FOR_EACH_LAYOUT(layout) {
        const uint32_t step = layout == BL_VIEW_SPLIT_BLOCK ? 8 : 1;
        for (uint32_t k = step; k <= BL_MAX_K; k += step) {
            bl_spec spec = {.variant = variants[layout], .m = 25 * k + 1, .k = k, .seed = k};
            assert_calls_match_library(spec, layout);
            spec.hash = "mulfold";
            assert_calls_match_library(spec, layout);
            spec.m = 150 * k + 1;
            spec.hash = k / step % 2 == 0 ? "xxh3-128" : "default";
            assert_calls_match_library(spec, layout);
        }
    }
}

static void test_inline_calls_match_library_for_each_hash(void **) {
    FOR_EACH_LAYOUT(layout) {
        for (size_t i = 0; bl_hash_name_at(i) != nullptr; i++) {
            const bl_spec spec = {
                .variant = variants[layout], .m = 600, .k = 8, .hash = bl_hash_name_at(i)};
            assert_calls_match_library(spec, layout);
            bl_filter *filter = create_filter(spec);
            const bl_view_hash hash = get_view(filter).hash;
            assert_int_equal(hash == BL_VIEW_HASH_DEFAULT, strcmp(spec.hash, "default") == 0);
            assert_int_equal(hash == BL_VIEW_HASH_MULFOLD, strcmp(spec.hash, "mulfold") == 0);
            bl_free(filter);
        }
    }
}

/* Above a range of 2^23, an index takes all 64 bits of the hash. The filters are too large to
 * compare, so lookups check the adds. Wider blocks would exceed the memory of an emulator. */
static void test_inline_calls_match_library_at_range_limit(void **) {
    static const uint64_t block_bits[] = {[BL_VIEW_CLASSIC] = 1, [BL_VIEW_REGISTER] = 64};
    static const uint64_t ranges[] = {(1 << 23) - 1, (1 << 23) + 1};
    for (bl_view_layout layout = BL_VIEW_CLASSIC; layout <= BL_VIEW_REGISTER; layout += 2) {
        for (size_t i = 0; i < ARRAY_LENGTH(ranges); i++) {
            bl_filter *filter = create_filter((bl_spec){
                .variant = variants[layout], .m = ranges[i] * block_bits[layout], .k = 8});
            const bl_view view = get_view(filter);
            /* The smallest hashes whose 64-bit index is j + 1. Their upper halves give j. */
            uint64_t hashes[8];
            for (size_t j = 0; j < ARRAY_LENGTH(hashes); j++)
                hashes[j] = (uint64_t)(((__uint128_t)(j + 1) << 64) / ranges[i]) + 1;
            for (size_t j = 0; j < ARRAY_LENGTH(hashes); j++)
                inline_calls_baseline[layout].add_hash(&view, &hashes[j]);
            assert_int_equal(bl_may_contain_hash_many(filter, hashes, 8, nullptr), 8);
            for (size_t j = 0; j < ARRAY_LENGTH(hashes); j++) {
                assert_true(bl_may_contain_hash(filter, &hashes[j]));
                for (size_t isa = 0; implementations[isa] != nullptr; isa++)
                    assert_true(implementations[isa][layout].may_contain_hash(&view, &hashes[j]));
            }
            bl_free(filter);
        }
    }
}

static void test_inline_calls_are_correct_on_view_of_other_layout(void **) {
    FOR_EACH_LAYOUT(filter_layout) {
        FOR_EACH_LAYOUT(call_layout) {
            for (uint32_t k = 8; k <= 16; k += 8)
                assert_calls_match_library(
                    (bl_spec){.variant = variants[filter_layout], .m = 1000, .k = k}, call_layout);
        }
    }
}

static void test_inline_lookups_see_adds_in_same_function(void **) {
    FOR_EACH_LAYOUT(layout) {
        for (size_t i = 0; implementations[i] != nullptr; i++) {
            bl_filter *filter =
                create_filter((bl_spec){.variant = variants[layout], .m = 8192, .k = 8});
            const bl_view view = get_view(filter);
            assert_int_equal(implementations[i][layout].add_missing_keys(&view, 100), 0);
            assert_int_equal(count_hits_in_range(filter, 0, 100), 100);
            bl_free(filter);
        }
    }
}

static void test_get_view_accepts_only_default_forms(void **) {
    const char *form;
    FOR_EACH_FORM(form, 0) {
        bl_view_layout expected =
            strcmp(form, "split-block:block=64:sectors=1") == 0 ? BL_VIEW_REGISTER : BL_VIEW_NONE;
        FOR_EACH_LAYOUT(layout) {
            expected = strcmp(form, variants[layout]) == 0 ? layout : expected;
        }
        bl_filter *filter =
            create_filter(adapt_spec((bl_spec){.variant = form, .n = 100, .fpr = 0.01}));
        bl_view view = {.filter = filter};
        assert_int_equal(bl_get_view(filter, &view),
                         expected != BL_VIEW_NONE ? BL_OK : BL_UNSUPPORTED);
        assert_int_equal(view.layout, expected);
        assert_ptr_equal(view.filter, expected != BL_VIEW_NONE ? filter : nullptr);
        bl_free(filter);
    }
    bl_filter *filter =
        create_filter((bl_spec){.variant = "classic", .m = 1000, .hash = "weak-double"});
    assert_int_equal(bl_get_view(filter, &(bl_view){}), BL_UNSUPPORTED);
    bl_free(filter);
}

static bl_key_type get_saved_key_type(const bl_filter *filter) {
    const byte_buffer file = save_to_buffer(filter);
    bl_filter *loaded;
    assert_int_equal(bl_load_memory(file.bytes, file.size_bytes, &loaded, nullptr), BL_OK);
    const bl_key_type type = bl_shape_of(loaded)->key_type;
    bl_free(loaded);
    free(file.bytes);
    return type;
}

static void test_inline_adds_record_key_type_like_library(void **) {
    bl_filter *filter = create_filter((bl_spec){.variant = "blocked", .m = 4096});
    const bl_view view = get_view(filter);
    for (uint64_t seed = 0; seed < 2; seed++) {
        assert_false(bl_blocked_may_contain_u64(&view, 1));
        assert_int_equal(get_saved_key_type(filter), BL_KEY_TEXT);
        bl_blocked_add_u64(&view, 1);
        bl_blocked_add_u64(&view, 2);
        assert_int_equal(get_saved_key_type(filter), BL_KEY_U64);
        bl_blocked_add_hash(&view, &seed); /* the key may be text */
        assert_int_equal(get_saved_key_type(filter), BL_KEY_TEXT);
        bl_reset(filter, seed);
    }
    bl_free(filter);
}

static void test_view_follows_copy_from_other_seed(void **) {
    bl_filter *source = create_filter((bl_spec){.variant = "register", .m = 4096, .seed = 7});
    bl_filter *target = create_filter((bl_spec){.variant = "register", .m = 4096});
    const bl_view view = get_view(target);
    const reference_result reference = fill_reference(source, 1);
    assert_int_equal(bl_copy(target, source, nullptr), BL_OK);
    assert_lookups_match(inline_calls_baseline[BL_VIEW_REGISTER], &view, &reference);
    bl_free(target);
    bl_free(source);
}

static void test_inline_adds_leave_mapped_file_unchanged(void **) {
    char path[] = "inline-XXXXXX";
    close(mkstemp(path));
    bl_filter *filter = create_filter((bl_spec){.variant = "split-block", .m = 4096, .seed = 3});
    const reference_result reference = fill_reference(filter, 1);
    assert_int_equal(bl_save(filter, path, nullptr), BL_OK);
    bl_filter *mapped;
    assert_int_equal(bl_map(path, &mapped, nullptr), BL_OK);
    const bl_view view = get_view(mapped);
    assert_lookups_match(inline_calls_baseline[BL_VIEW_SPLIT_BLOCK], &view, &reference);
    for (uint64_t key = 1; key < 10; key++)
        bl_split_block_add_u64(&view, key);
    assert_int_equal(count_hits_in_range(mapped, 1, 10), 9);
    const byte_buffer file = read_file(path);
    unlink(path);
    assert_saved_bytes_equal(filter, file);
    free(file.bytes);
    bl_free(mapped);
    bl_free(filter);
}

static void test_hash_calls_read_only_their_words(void **) {
    uint64_t *hash = (uint64_t *)map_guard_page() - 1;
    *hash = UINT64_MAX;
    FOR_EACH_LAYOUT(layout) {
        bl_filter *filter = create_filter((bl_spec){.variant = variants[layout], .m = 512});
        const bl_view view = get_view(filter);
        for (size_t i = 0; implementations[i] != nullptr; i++) {
            implementations[i][layout].add_hash(&view, hash);
            assert_true(implementations[i][layout].may_contain_hash(&view, hash));
        }
        bl_free(filter);
    }
}

/* The SSE code converts floats, and the caller may have enabled traps. */
static void test_split_block_raises_no_floating_point_exception(void **) {
    bl_filter *filter = create_filter((bl_spec){.variant = "split-block", .m = 256, .k = 8});
    const bl_view view = get_view(filter);
    feclearexcept(FE_ALL_EXCEPT);
    for (uint64_t key = 0; key < 100; key++)
        inline_calls_baseline[BL_VIEW_SPLIT_BLOCK].add_u64[0](&view, key);
    assert_int_equal(fetestexcept(FE_ALL_EXCEPT), 0);
    bl_free(filter);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_inline_calls_match_library_for_each_k),
        cmocka_unit_test(test_inline_calls_match_library_for_each_hash),
        cmocka_unit_test(test_inline_calls_match_library_at_range_limit),
        cmocka_unit_test(test_inline_calls_are_correct_on_view_of_other_layout),
        cmocka_unit_test(test_inline_lookups_see_adds_in_same_function),
        cmocka_unit_test(test_get_view_accepts_only_default_forms),
        cmocka_unit_test(test_inline_adds_record_key_type_like_library),
        cmocka_unit_test(test_view_follows_copy_from_other_seed),
        cmocka_unit_test(test_inline_adds_leave_mapped_file_unchanged),
        cmocka_unit_test(test_hash_calls_read_only_their_words),
        cmocka_unit_test(test_split_block_raises_no_floating_point_exception),
    };
    return cmocka_run_group_tests(tests, find_implementations, nullptr);
}
