#include "tests/variants/compat_vectors.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static constexpr int64_t SAMPLE_KEY_COUNT = 73;
static constexpr size_t MAX_SAMPLE_KEY_BYTES = 1100;
static constexpr size_t CHUNK_KEY_COUNT = 4096;
static constexpr size_t KEY_BUFFER_BYTES = 128;

static struct {
    size_t size_bytes;
    uint8_t bytes[MAX_SAMPLE_KEY_BYTES];
    bool is_text;
} sample_keys[SAMPLE_KEY_COUNT];

bl_key get_sample_key(uint64_t id) {
    if (sample_keys[1].size_bytes == 0) {
        FOR_EACH_ROW(row, "keys") {
            const byte_buffer key = decode_hex_field(&row, "hex");
            const uint64_t row_id = get_u64_field(&row, "id");
            fail_unless(row_id < SAMPLE_KEY_COUNT && key.size_bytes <= MAX_SAMPLE_KEY_BYTES,
                        "keys.tsv: id %" PRIu64 " or size %zu is too large", row_id,
                        key.size_bytes);
            memcpy(sample_keys[row_id].bytes, key.bytes, key.size_bytes);
            sample_keys[row_id].size_bytes = key.size_bytes;
            sample_keys[row_id].is_text = is_field_equal(&row, "kind", "text");
            free(key.bytes);
        }
    }
    return (bl_key){sample_keys[id].bytes, sample_keys[id].size_bytes};
}

/* `key` must be well-formed UTF-8. */
static bl_key convert_to_utf16(bl_key key, uint8_t buffer[KEY_BUFFER_BYTES]) {
    uint16_t code_units[KEY_BUFFER_BYTES / 2];
    size_t unit_count = 0;
    const uint8_t *bytes = key.data;
    for (size_t offset = 0; offset < key.size_bytes;) {
        const int sequence_bytes =
            bytes[offset] < 0x80 ? 1 : __builtin_clz(~((uint32_t)bytes[offset] << 24));
        uint32_t code_point = bytes[offset++] & 0xffU >> sequence_bytes;
        for (int i = 1; i < sequence_bytes; i++)
            code_point = code_point << 6 | (bytes[offset++] & 0x3f);
        if (code_point > 0xffff)
            code_units[unit_count++] = 0xd7c0 + (code_point >> 10);
        code_units[unit_count++] = code_point > 0xffff ? 0xdc00 + code_point % 1024 : code_point;
    }
    return (bl_key){memcpy(buffer, code_units, 2 * unit_count), 2 * unit_count};
}

/* type_name is str, i32, i64, f32 or f64. */
static bl_key generate_key(const char *type_name, const char *prefix, int64_t number,
                           uint8_t buffer[KEY_BUFFER_BYTES]) {
    const float float_value = (float)number / 4;
    const double double_value = (double)number / 4;
    const size_t size_bytes = type_name[1] == '3' ? 4 : 8;
    if (type_name[0] == 's')
        return (bl_key){buffer,
                        snprintf((char *)buffer, KEY_BUFFER_BYTES, "%s%" PRId64, prefix, number)};
    const void *value = type_name[0] == 'i' ? (const void *)&number
                        : size_bytes == 4   ? (const void *)&float_value
                                            : (const void *)&double_value;
    return (bl_key){memcpy(buffer, value, size_bytes), size_bytes};
}

uint64_t visit_key_set(const char *set_name, bool as_utf16, key_visitor *visitor,
                       bl_filter *filter) {
    static uint8_t buffers[CHUNK_KEY_COUNT][KEY_BUFFER_BYTES];
    static bl_key keys[CHUNK_KEY_COUNT];
    char name_copy[64];
    (void)snprintf(name_copy, sizeof name_copy, "%s", set_name);
    char *unparsed = name_copy;
    const char *type_name = strsep(&unparsed, ":");
    const bool uses_sample_keys = unparsed == nullptr;
    const char *prefix = strcmp(type_name, "str") == 0 ? strsep(&unparsed, ":") : "";
    const int64_t first = uses_sample_keys ? 0 : strtoll(unparsed, &unparsed, 10);
    const int64_t key_count = !uses_sample_keys                ? strtoll(unparsed + 1, nullptr, 10)
                              : strcmp(type_name, "none") == 0 ? 0
                                                               : SAMPLE_KEY_COUNT;
    uint64_t sum = 0;
    size_t buffered_count = 0;
    for (int64_t i = 0; i < key_count; i++) {
        const bl_key key =
            uses_sample_keys ? get_sample_key(i)
                             : generate_key(type_name, prefix, first + i, buffers[buffered_count]);
        if (uses_sample_keys && strcmp(type_name, "text") == 0 && !sample_keys[i].is_text)
            continue;
        keys[buffered_count] = as_utf16 ? convert_to_utf16(key, buffers[buffered_count]) : key;
        if (++buffered_count == CHUNK_KEY_COUNT) {
            sum += visitor(filter, keys, buffered_count);
            buffered_count = 0;
        }
    }
    return sum + visitor(filter, keys, buffered_count);
}

size_t add_chunk(bl_filter *filter, const bl_key *keys, size_t count) {
    assert_int_equal(bl_add_many(filter, keys, count), BL_OK);
    return 0;
}

size_t count_chunk_hits(bl_filter *filter, const bl_key *keys, size_t count) {
    return bl_may_contain_many(filter, keys, count, nullptr);
}

size_t add_and_count_new_keys(bl_filter *filter, const bl_key *keys, size_t count) {
    size_t new_count = 0;
    for (size_t i = 0; i < count; i++) {
        new_count += !bl_may_contain(filter, keys[i].data, keys[i].size_bytes);
        bl_add(filter, keys[i].data, keys[i].size_bytes);
    }
    return new_count;
}

void assert_export_round_trip(const bl_filter *filter, byte_buffer expected) {
    const byte_buffer actual = export_to_buffer(filter);
    assert_int_equal(actual.size_bytes, expected.size_bytes);
    assert_memory_equal(actual.bytes, expected.bytes, actual.size_bytes);

    const bl_shape *shape = bl_shape_of(filter);
    const bl_variant_info *info = bl_variant_named(shape->variant);
    bl_spec spec = {.variant = info->name};
    bl_setting settings[BL_MAX_SETTINGS];
    const size_t setting_count = bl_export_config(filter, settings);
    if (setting_count > 0)
        assert_int_equal(bl_import_config(settings, setting_count, &spec, nullptr), BL_OK);
    bl_filter *imported;
    assert_int_equal(
        bl_import_memory(&spec, expected.bytes, expected.size_bytes, &imported, nullptr), BL_OK);
    assert_int_equal(bl_shape_of(imported)->m, shape->m);
    assert_int_equal(bl_shape_of(imported)->k, shape->k);
    assert_string_equal(bl_shape_of(imported)->hash, shape->hash);
    assert_cells_equal(imported, bl_cells_of(filter));
    bl_free(imported);
    free(actual.bytes);
    free(expected.bytes);
}

void assert_export_sha256(const bl_filter *filter, const char *expected) {
    char command[] = "sha256sum export-XXXXXX";
    char *path = strchr(command, ' ') + 1;
    close(mkstemp(path));
    assert_int_equal(bl_export(filter, path, nullptr), BL_OK);
    // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): the command has no external input
    FILE *output = popen(command, "r");
    fail_unless(output != nullptr, "cannot run %s", command);
    char digest[65] = "";
    assert_non_null(fgets(digest, sizeof digest, output));
    pclose(output);
    unlink(path);
    assert_string_equal(digest, expected);
}
