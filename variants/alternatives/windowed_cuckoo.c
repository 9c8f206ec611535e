/* The windowed cuckoo filter of Schmitz, Zentgraf and Rahmann, with fractional slot widths.
 * docs/layouts.md specifies it. */
#include "variants/alternatives/windowed_geometry.h"
#include "variants/alternatives/windowed_model.h"
#include "variants/alternatives/windowed_sizing.h"
#include "variants/core/error.h"
#include "variants/format/section.h"

static bl_windowed_geometry get_geometry(const bl_filter *filter) {
    return bl_compute_windowed_geometry(&filter->config, filter->storage.m);
}

static uint32_t count_tables(const bl_filter *filter) {
    return get_geometry(filter).window_counts[1] != 0 ? 2 : 1;
}

static const uint64_t *get_stash(const bl_filter *filter) {
    const bl_storage *storage = &filter->storage;
    return (const uint64_t *)(storage->cells + storage->bytes) -
           get_geometry(filter).stash_capacity;
}

static bl_status init_state(bl_filter *filter, bl_error *) {
    const bl_windowed_geometry geometry = get_geometry(filter);
    static_assert(sizeof geometry <= sizeof filter->storage.state.words);
    memcpy(filter->storage.state.words, &geometry, sizeof geometry);
    return BL_OK;
}

static void compute_stats(const bl_filter *filter, bl_stats *stats) {
    for (uint32_t i = 0; i < count_tables(filter); i++) {
        const bl_cuckoo_occupancy occupancy =
            bl_select_windowed_table_ops(filter->isa)->compute_occupancy(&filter->storage, i);
        stats->cells_set += occupancy.used_slot_count;
        stats->fpr_now += (double)occupancy.distinct_entry_count *
                          bl_get_windowed_table_model(&filter->config, i).entry_probability;
    }
    const uint64_t *stash = get_stash(filter);
    uint32_t stashed_count = 0;
    while (stashed_count < get_geometry(filter).stash_capacity && stash[stashed_count] != 0)
        stashed_count++;
    stats->keys_estimated = (double)(stats->cells_set + stashed_count);
}

static void fill_by_tiling(bl_filter *target, const bl_filter *tile) {
    if (target == tile)
        return;
    memset(target->storage.cells, 0, target->storage.bytes);
    for (uint32_t i = 0; i < count_tables(target); i++)
        bl_select_windowed_table_ops(target->isa)
            ->fill_by_tiling(&target->storage, i, &tile->storage);
}

static void write_header(const bl_filter *filter, bl_section_header *header) {
    header->slot_sixteenths = bl_get_windowed_width(&filter->config);
}

static bl_status validate_cells(const bl_filter *filter, bl_error *error) {
    for (uint32_t i = 0; i < count_tables(filter); i++) {
        if (!bl_select_windowed_table_ops(filter->isa)->has_valid_ends(&filter->storage, i))
            return bl_fail_corrupt(error, "a key's window is outside table %" PRIu32, i);
    }
    const bl_windowed_geometry geometry = get_geometry(filter);
    const uint64_t *stash = get_stash(filter);
    const uint64_t used_bit_count = bl_get_windowed_slots_end(geometry) % 64;
    if (used_bit_count != 0 && stash[-1] >> used_bit_count != 0)
        return bl_fail_corrupt(error, "a bit after the last slot is set");
    for (uint32_t i = 1; i < geometry.stash_capacity; i++) {
        if (stash[i] > stash[i - 1])
            return bl_fail_corrupt(error, "stash record %" PRIu32 " is out of order", i);
    }
    return BL_OK;
}

static const bl_variant_ops windowed_cuckoo_ops = {
    .compute_shape = bl_compute_windowed_shape,
    .compute_model_fpr = bl_compute_windowed_fpr,
    .compute_fpr_deviation = bl_compute_windowed_fpr_deviation,
    .init = init_state,
    .compute_stats = compute_stats,
    .fill_by_tiling = fill_by_tiling,
    .write_header = write_header,
    .validate = validate_cells,
    .costs = {.lookup_cache_lines = 2, .duplicates_use_capacity = true, .supports_tiling = true},
};

const bl_variant bl_variant_windowed_cuckoo = {
    BL_NAME_WITHOUT_PARAMS("windowed-cuckoo"),
    .info.summary = "a fingerprint in one of two overlapping windows; the smallest with removal",
    .info.capabilities = BL_CAN_REMOVE | BL_MAY_REFUSE | BL_HAS_SEED | BL_HAS_MODEL,
    .ops = &windowed_cuckoo_ops,
    .select_kernel = bl_select_windowed_cuckoo_kernel,
    .slot_sizing = &bl_windowed_slot_sizing,
    .max_k = 2,
};
