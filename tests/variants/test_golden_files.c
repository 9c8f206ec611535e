/* The golden files in tests/data/filters. Every build on every CPU must reproduce them byte for
 * byte, and find their keys after loading. The argument "write" creates the missing files. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/variants/fixtures.h"

static constexpr int KEY_COUNT = 300;
static constexpr uint64_t SEED = 20240607;

/* Integers and strings of many sizes, so that the files pin each code path of the hash. */
static const bl_key *generate_golden_keys(const char *variant) {
    static uint64_t integers[KEY_COUNT];
    static char strings[KEY_COUNT][KEY_COUNT];
    static bl_key keys[KEY_COUNT];
    for (int i = 0; i < KEY_COUNT; i++) {
        integers[i] = 33 * (uint64_t)i;
        const int length = snprintf(strings[i], KEY_COUNT, "%0*d", i % 10 == 1 ? i : i % 20, i);
        const bool is_integer = i % 2 == 0 || has_any_capability(variant, BL_HAS_RANGE);
        keys[i] = is_integer ? (bl_key){&integers[i], 8} : (bl_key){strings[i], length};
    }
    return keys;
}

/* 277 keys fill a ribbon filter enough for some to be bumped, and 300 do not. */
static size_t get_golden_key_count(const char *form) {
    return strstr(form, "bumping=on") != nullptr ? 277 : KEY_COUNT;
}

static bl_filter *build_golden_filter(const char *variant, const char *isa) {
    bl_spec spec =
        adapt_spec((bl_spec){.variant = variant, .n = KEY_COUNT, .seed = SEED, .isa = isa});
    if (has_any_capability(variant, BL_GROWS)) {
        spec.n = KEY_COUNT / 4;
        spec.fpr = 0.01;
    } else if (strncmp(variant, "ribbon", 6) == 0) {
        spec.n = get_golden_key_count(variant);
        spec.fpr = 0.0013; /* for blocks of both widths */
    } else {
        spec.m = has_any_capability(variant, BL_IS_BLOOM | BL_HAS_RANGE) ? 10007 : 509;
        spec.k = has_any_capability(variant, BL_IS_BLOOM) ? find_supported_k(variant, 11) : 0;
        spec.k = spec.k == BL_MAX_K ? 0 : spec.k; /* 0 selects the variant's fixed k */
    }
    bl_filter *filter = create_filter(spec);
    assert_int_equal(bl_build(filter, generate_golden_keys(variant), get_golden_key_count(variant)),
                     BL_OK);
    return filter;
}

static const char *get_golden_path(const char *variant) {
    char name[64];
    (void)snprintf(name, sizeof name, "filters/%s.bloom", variant);
    for (char *separator; (separator = strpbrk(name, ":=")) != nullptr;)
        *separator = '-';
    return get_data_path(name);
}

/* The default form of each variant, then the forms that have a layout of their own. */
static const char *get_golden_form_at(size_t index) {
    for (size_t i = 0; bl_variant_at(i) != nullptr; i++) {
        if ((bl_variant_at(i)->capabilities & BL_MEASURE_ONLY) == 0 && index-- == 0)
            return bl_variant_at(i)->name;
    }
    return index == 0 ? "ribbon:bumping=on" : nullptr;
}

#define FOR_EACH_GOLDEN_FORM(form)                                                                 \
    for (size_t index = 0; ((form) = get_golden_form_at(index)) != nullptr; index++)

static void test_save_reproduces_golden_files(void **) {
    const char *form;
    FOR_EACH_GOLDEN_FORM(form) {
        const byte_buffer file = read_file(get_golden_path(form));
        const char *isa;
        FOR_EACH_ISA(isa) {
            bl_filter *filter = build_golden_filter(form, isa);
            assert_saved_bytes_equal(filter, file);
            bl_free(filter);
        }
        free(file.bytes);
    }
}

static void test_load_finds_keys_in_golden_files(void **) {
    const char *form;
    FOR_EACH_GOLDEN_FORM(form) {
        bl_filter *filter;
        assert_int_equal(bl_load(get_golden_path(form), &filter, nullptr), BL_OK);
        assert_int_equal(bl_may_contain_many(filter, generate_golden_keys(form),
                                             get_golden_key_count(form), nullptr),
                         get_golden_key_count(form));
        assert_in_range(count_hits_in_range(filter, 10'000, 11'000), 0, 30);
        bl_free(filter);
    }
}

static void write_missing_files(void **) {
    const char *form;
    FOR_EACH_GOLDEN_FORM(form) {
        bl_filter *filter = build_golden_filter(form, nullptr);
        if (access(get_golden_path(form), F_OK) != 0)
            assert_int_equal(bl_save(filter, get_golden_path(form), nullptr), BL_OK);
        bl_free(filter);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest write_steps[] = {cmocka_unit_test(write_missing_files)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_save_reproduces_golden_files),
        cmocka_unit_test(test_load_finds_keys_in_golden_files),
    };
    if (argc > 1 && strcmp(argv[1], "write") == 0)
        return cmocka_run_group_tests(write_steps, nullptr, nullptr);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
