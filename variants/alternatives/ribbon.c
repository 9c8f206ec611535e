/* The Ribbon filter of Dillinger and Walzer, of width 128, with or without the bumping of BuRR: the
 * solution of one linear equation for each key. */
#include "variants/alternatives/ribbon_build.h"
#include "variants/alternatives/ribbon_geometry.h"
#include "variants/alternatives/ribbon_sizing.h"
#include "variants/bloom/bloom.h"
#include "variants/core/error.h"
#include "variants/format/section.h"

static void configure_kernel(bl_config *config) {
    if (bl_has_ribbon_bumping(config))
        config->select_kernel = bl_select_bumped_ribbon_kernel;
}

/* Each key determines the slot of its pivot. */
static void compute_stats(const bl_filter *filter, bl_stats *stats) {
    const bl_ribbon_geometry geometry = bl_get_ribbon_geometry(&filter->storage.state);
    stats->cells_set = bl_read_ribbon_trailer(&geometry, filter->storage.cells).key_count;
    stats->keys_estimated = (double)stats->cells_set;
    stats->fpr_now = bl_compute_ribbon_fpr(&geometry);
}

static void adjust_cost_hints(const bl_config *config, const bl_shape *shape,
                              bl_cost_hints *hints) {
    const bool has_bumping = bl_has_ribbon_bumping(config);
    const uint64_t block_count = bl_min_u64(shape->m / BL_RIBBON_BLOCK_SLOTS, BL_RIBBON_MAX_BLOCKS);
    hints->build_scratch_bytes = bl_get_ribbon_scratch_bytes(
        bl_max_u64(block_count, bl_get_ribbon_min_block_count(has_bumping)), has_bumping);
    const uint32_t window_bytes =
        shape->cell_bits * (BL_RIBBON_WINDOW_BLOCKS * BL_RIBBON_BLOCK_SLOTS / 8);
    hints->positive_lookup_cache_lines = 1 + window_bytes / BL_CACHE_LINE_BYTES;
    hints->negative_lookup_cache_lines = hints->positive_lookup_cache_lines;
}

/* The header has no field for the column count, which follows from m and the size. */
static bl_status read_header(const bl_section_header *header, bl_config *config, bl_error *error) {
    config->shape.slot_bits = bl_find_ribbon_slot_bits(config, header->m, header->cell_bytes);
    return bl_resolve_header(header, 0, config, error);
}

/* Every value of a shard seed or a bump code is valid. */
static bl_status validate_cells(const bl_filter *filter, bl_error *error) {
    const bl_storage *storage = &filter->storage;
    const bl_ribbon_geometry geometry = bl_get_ribbon_geometry(&storage->state);
    const bl_ribbon_trailer trailer = bl_read_ribbon_trailer(&geometry, storage->cells);
    if (trailer.key_count > storage->m)
        return bl_fail_corrupt(error, "key_count is %" PRIu64 ", but m is %" PRIu64,
                               trailer.key_count, storage->m);
    if (trailer.partition_seed >= BL_RIBBON_PARTITION_SEED_COUNT)
        return bl_fail_corrupt(error, "partition_seed is %" PRIu64 ", maximum is %d",
                               trailer.partition_seed, BL_RIBBON_PARTITION_SEED_COUNT - 1);
    for (uint64_t offset = bl_get_ribbon_padding_offset(&geometry); offset < storage->bytes;
         offset++) {
        if (storage->cells[offset] != 0)
            return bl_fail_corrupt(error, "the padding at the end of the cells is not zero");
    }
    return BL_OK;
}

static const bl_variant_ops ribbon_ops = {
    .adapt_to_hash = bl_adapt_bloom_to_hash,
    .compute_shape = bl_compute_ribbon_shape,
    .compute_model_fpr = bl_compute_ribbon_model_fpr,
    .compute_collision_fpr = bl_compute_ribbon_collision_fpr,
    .compute_stats = compute_stats,
    .build = bl_build_ribbon,
    .read_header = read_header,
    .validate = validate_cells,
    .costs = {.build_cost_factor = 6, .adjust_hints = adjust_cost_hints},
};

const bl_variant bl_variant_ribbon = {
    .info.name = "ribbon",
    .info.summary = "Ribbon: the smallest, at any FPR; built once from all keys",
    .info.parameters = "bumping=off|on (off)",
    .info.forms = (const char *const[]){"ribbon", "ribbon:bumping=on", nullptr},
    .info.capabilities = BL_IS_STATIC | BL_MAY_REFUSE | BL_HAS_SEED | BL_HAS_MODEL,
    .ops = &ribbon_ops,
    .params = {BL_PARAM("bumping", options[0], .value_names = {"off", "on"})},
    .configure = configure_kernel,
    .select_kernel = bl_select_ribbon_kernel,
    .max_k = 1,
};
