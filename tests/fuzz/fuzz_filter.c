/* Every filter that loads or imports must be usable, and a loaded one must save to identical bytes.
 */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "variants/format/section.h"

/* Without this, every mutated input would fail at a checksum. */
static void repair_checksums(uint8_t *bytes, size_t size_bytes) {
    for (size_t offset = 0; offset + sizeof(bl_section_header) <= size_bytes;) {
        bl_section_header header;
        memcpy(&header, bytes + offset, sizeof header);
        const size_t cell_bytes = MIN(header.cell_bytes, size_bytes - offset - sizeof header);
        header.cells_checksum = XXH3_64bits(bytes + offset + sizeof header, cell_bytes);
        header.header_checksum = bl_compute_header_checksum(&header);
        memcpy(bytes + offset, &header, sizeof header);
        offset += sizeof header + cell_bytes + bl_get_padding_bytes(cell_bytes);
    }
}

static void exercise_filter(bl_filter *filter) {
    bl_stats stats;
    bl_stats_of(filter, &stats);
    g_assert(stats.fpr_now >= 0 && stats.fpr_now <= 1 && stats.keys_estimated >= 0);
    for (uint64_t key = 0; key < 3; key++) {
        bl_remove_u64(filter, key);
        const bl_status status = bl_add_u64_many(filter, &key, 1);
        g_assert(status != BL_OK || bl_may_contain_u64(filter, key));
    }
}

static void import_all_formats(const uint8_t *data, size_t size_bytes) {
    for (size_t i = 0; bl_variant_at(i); i++) {
        const bl_variant_info *variant = bl_variant_at(i);
        const bool has_config = variant->capabilities & BL_HAS_CONFIG;
        for (const char *const *form = variant->forms;
             *form && (variant->capabilities & BL_CAN_EXPORT); form++) {
            const bl_spec spec = {
                .variant = *form, .m = has_config ? 999 : 0, .k = has_config ? 3 : 0};
            bl_filter *filter = nullptr;
            if (bl_import_memory(&spec, data, size_bytes, &filter, nullptr) == BL_OK)
                exercise_filter(filter);
            bl_free(filter);
        }
    }
}

/* Treats the input as the NUL-separated values of Redisson's configuration fields. */
static void import_config(const uint8_t *data, size_t size_bytes) {
    bl_setting settings[] = {
        {"size", ""}, {"hashIterations", ""}, {"expectedInsertions", ""}, {"falseProbability", ""}};
    for (size_t i = 0, offset = 0; i < G_N_ELEMENTS(settings) && offset < size_bytes; i++) {
        const size_t length = strnlen((const char *)data + offset, size_bytes - offset);
        memcpy(settings[i].value, data + offset, MIN(length, sizeof settings->value - 1));
        offset += length + 1;
    }
    bl_spec spec = {.variant = "redisson"};
    if (bl_import_config(settings, G_N_ELEMENTS(settings), &spec, nullptr) == BL_OK)
        g_assert(spec.m > 0 && spec.k > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
    import_config(data, size_bytes);
    import_all_formats(data, size_bytes);
    g_autofree uint8_t *bytes = g_memdup2(data, size_bytes);
    repair_checksums(bytes, size_bytes);
    bl_filter *filter = nullptr;
    if (bl_load_memory(bytes, size_bytes, &filter, nullptr) != BL_OK)
        return 0;
    g_autofree uint8_t *saved_bytes = g_malloc(size_bytes);
    const bl_status status = bl_save_memory(filter, saved_bytes, size_bytes, nullptr);
    g_assert(status == BL_OK && memcmp(saved_bytes, bytes, size_bytes) == 0);
    exercise_filter(filter);
    bl_free(filter);
    return 0;
}
