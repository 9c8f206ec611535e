/* Saving and loading: round trips, the documented file layout and I/O errors. */
#include <stdlib.h>
#include <unistd.h>

#include <xxhash.h>

#include "tests/variants/file_header.h"
#include "tests/variants/fixtures.h"

static void check_round_trip(bl_spec spec, const char *path) {
    bl_filter *original = create_filter(spec);
    add_key_range(original, 0, 200);
    const byte_buffer file = save_to_buffer(original);
    assert_int_equal(bl_save(original, path, nullptr), BL_OK);

    /* Exceeds n if the variant allows it, so that a scalable filter adds stages. */
    const uint64_t end = has_any_capability(spec.variant, BL_MAY_REFUSE) ? spec.n : 4000;
    const uint64_t first = has_any_capability(spec.variant, BL_IS_STATIC) ? 0 : 200;
    bl_filter *loaded_filters[3];
    assert_int_equal(bl_load_memory(file.bytes, file.size_bytes, &loaded_filters[0], nullptr),
                     BL_OK);
    assert_int_equal(bl_map(path, &loaded_filters[1], nullptr), BL_OK);
    add_key_range(loaded_filters[1], first, end); /* must not modify the mapped file */
    assert_int_equal(bl_load(path, &loaded_filters[2], nullptr), BL_OK);
    assert_saved_bytes_equal(loaded_filters[2], file);
    assert_int_equal(count_hits_in_range(loaded_filters[2], 0, 200), 200);
    assert_true(bl_shape_of(loaded_filters[2])->fpr_target == spec.fpr);
    assert_int_equal(bl_shape_of(loaded_filters[2])->bytes, bl_shape_of(original)->bytes);

    add_key_range(original, first, end);
    add_key_range(loaded_filters[0], first, end);
    add_key_range(loaded_filters[2], first, end);
    const byte_buffer updated_file = save_to_buffer(original);
    for (size_t i = 0; i < ARRAY_LENGTH(loaded_filters); i++) {
        assert_int_equal(count_hits_in_range(loaded_filters[i], 0, end), end);
        assert_saved_bytes_equal(loaded_filters[i], updated_file);
        bl_free(loaded_filters[i]);
    }
    free(file.bytes);
    free(updated_file.bytes);
    bl_free(original);
}

static void test_save_round_trips_every_form(void **) {
    char path[] = "filter-XXXXXX";
    close(mkstemp(path));
    bl_spec spec = {.n = 300, .fpr = 0.02, .seed = UINT64_MAX};
    FOR_EACH_FORM(spec.variant, 0) {
        spec.hash = bl_hash_name_at(form_index % 6);
        for (int is_u64 = 0; is_u64 < 2 && !has_any_capability(spec.variant, BL_MEASURE_ONLY);
             is_u64++) {
            spec.key_type = is_u64 ? BL_KEY_U64 : BL_KEY_TEXT;
            check_round_trip(adapt_spec(spec), path);
        }
    }
    unlink(path);
}

static void assert_save_unsupported(bl_spec spec) {
    bl_filter *filter = create_filter(spec);
    uint8_t buffer[4096];
    bl_error error;
    assert_true(bl_shape_of(filter)->capabilities & BL_MEASURE_ONLY);
    assert_int_equal(bl_save(filter, "never-saved", &error), BL_UNSUPPORTED);
    assert_message_contains(error, "for measurement only");
    assert_int_equal(bl_save_memory(filter, buffer, sizeof buffer, nullptr), BL_UNSUPPORTED);
    assert_int_equal(bl_export(filter, "never-saved", nullptr), BL_UNSUPPORTED);
    assert_int_equal(bl_export_memory(filter, buffer, sizeof buffer, nullptr), BL_UNSUPPORTED);
    assert_int_equal(access("never-saved", F_OK), -1);
    bl_free(filter);
}

static void test_save_rejects_measure_only_filters(void **) {
    bl_spec spec = {.m = 512};
    FOR_EACH_FORM(spec.variant, BL_MEASURE_ONLY) {
        assert_save_unsupported(spec);
    }
    for (size_t i = 0; (spec.hash = bl_weak_hash_name_at(i)) != nullptr; i++)
        assert_save_unsupported(spec);
}

static void test_save_writes_documented_layout(void **) {
    bl_filter *filter = create_filter((bl_spec){
        .variant = "classic", .n = 1000, .m = 10007, .k = 7, .seed = 5, .key_type = BL_KEY_I64});
    add_key_range(filter, 0, 1000);
    const byte_buffer file = save_to_buffer(filter);
    assert_int_equal(file.size_bytes, HEADER_BYTES + 1280);
    assert_memory_equal(file.bytes, "\211BLOOM\r\n\1\0\0\0\3\0\0\0classic", 24);
    assert_string_equal((char *)file.bytes + HASH_OFFSET, "default");
    assert_int_equal(read_header_field(file.bytes, SEED_OFFSET, 8), 5);
    assert_int_equal(read_header_field(file.bytes, N_OFFSET, 8), 1000);
    assert_int_equal(read_header_field(file.bytes, M_OFFSET, 8), 10007);
    assert_int_equal(read_header_field(file.bytes, K_OFFSET, 4), 7);
    assert_int_equal(read_header_field(file.bytes, CELL_BYTES_OFFSET, 8), 1256);
    assert_cells_equal(filter, file.bytes + HEADER_BYTES);
    assert_int_equal(read_header_field(file.bytes, CELLS_CHECKSUM_OFFSET, 8),
                     XXH3_64bits(file.bytes + HEADER_BYTES, 1256));
    assert_int_equal(read_header_field(file.bytes, HEADER_CHECKSUM_OFFSET, 8),
                     XXH3_64bits(file.bytes, HEADER_CHECKSUM_OFFSET));
    assert_int_equal(bl_save_memory(filter, file.bytes, file.size_bytes - 1, nullptr), BL_INVALID);
    free(file.bytes);
    bl_free(filter);
}

static void test_save_and_load_report_io_errors(void **) {
    bl_filter *filter = nullptr;
    bl_error error;
    assert_int_equal(bl_load("no/such/file", &filter, &error), BL_IO);
    assert_string_equal(error.message, "cannot open the file: No such file or directory");
    assert_int_equal(bl_map(".", &filter, nullptr), BL_IO);
    filter = create_filter((bl_spec){.variant = "classic", .m = 4096, .n = 300});
    assert_int_equal(bl_save(filter, "no/such/file", nullptr), BL_IO);
    assert_int_equal(bl_save(filter, ".", nullptr), BL_IO);
    bl_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_save_round_trips_every_form),
        cmocka_unit_test(test_save_rejects_measure_only_filters),
        cmocka_unit_test(test_save_writes_documented_layout),
        cmocka_unit_test(test_save_and_load_report_io_errors),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
