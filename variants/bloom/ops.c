/* The operations of the native Bloom variants. */
#include <string.h>

#include "variants/bloom/bloom.h"
#include "variants/core/filter.h"

/* Any unblocked filter may get the double hashing kernel, from its variant or from its hash. */
bl_status bl_init_bloom(bl_filter *filter, bl_error *) {
    filter->storage.state.double_hashing.inverse_m = UINT64_MAX / filter->storage.m;
    return BL_OK;
}

static bl_view_layout find_view_layout(const bl_config *config) {
    static const bl_layout layouts[] = {[BL_VIEW_CLASSIC] = {1, 0, 1},
                                        [BL_VIEW_BLOCKED] = {1, 512, 1},
                                        [BL_VIEW_REGISTER] = {1, 64, 1},
                                        [BL_VIEW_SPLIT_BLOCK] = {1, 256, 8}};
    bl_view_layout layout =
        config->hasher->requires_double_hashing ? BL_VIEW_NONE : BL_VIEW_SPLIT_BLOCK;
    while (layout != BL_VIEW_NONE &&
           memcmp(&layouts[layout], &config->layout, sizeof config->layout) != 0)
        layout--;
    return layout;
}

/* The core sets the cells, the seed and the paths of adds. */
static void init_view_state(const bl_config *config, bl_view_layout layout, bl_view_state *state) {
    const bl_shape *shape = &config->shape;
    const uint64_t range = shape->m / bl_get_cells_per_block(config->layout);
    state->params = bl_make_probe_params(nullptr, range, range <= BL_MAX_RANGE_32, shape->k);
    state->high_word_mask = shape->hash_words == 2 ? UINT64_MAX : 0;
    state->lookup_hash_path = (uint16_t)BL_VIEW_PATH(layout, BL_VIEW_HASH_OTHER, shape->k <= 8);
    if (config->hasher->view_hash != BL_VIEW_HASH_OTHER)
        state->lookup_u64_path =
            (uint16_t)BL_VIEW_PATH(layout, config->hasher->view_hash, shape->k <= 8);
}

static bl_status init_native_bloom(bl_filter *filter, bl_error *error) {
    const bl_view_layout layout = find_view_layout(&filter->config);
    if (layout != BL_VIEW_NONE)
        init_view_state(&filter->config, layout, &filter->view_state);
    return bl_init_bloom(filter, error);
}

const bl_variant_ops bl_bloom_ops = {
    .adapt_to_hash = bl_adapt_bloom_to_hash,
    .compute_shape = bl_compute_bloom_shape,
    .compute_model_fpr = bl_compute_bloom_fpr,
    .compute_collision_fpr = bl_compute_bloom_collision_fpr,
    .compute_fpr_deviation = bl_compute_bloom_fpr_deviation,
    .init = init_native_bloom,
    .compute_stats = bl_compute_bloom_stats,
    .merge_cells = bl_merge_bloom_cells,
    .accepts_weak_hashes = true,
    .costs = {.supports_tiling = true},
};
