/* Cost estimates for callers that plan memory and time before they create a filter. */
#include "variants/core/error.h"
#include "variants/registry.h"

constexpr uint64_t LARGE_KEY_COUNT = UINT64_C(1) << 32;

/* About half of the cells are set, so a lookup of a negative key exits after about two probes. */
constexpr uint32_t EARLY_EXIT_PROBE_COUNT = 2;

static uint32_t get_hash_bits(const bl_variant *variant, const bl_shape *shape) {
    const bl_hasher *hasher =
        variant->hasher != nullptr ? variant->hasher : bl_find_weak_hasher(shape->hash);
    return hasher != nullptr && hasher->entropy_bits != 0 ? hasher->entropy_bits
                                                          : 64 * shape->hash_words;
}

/* Only the default hash is ever widened, and that does not depend on the size. */
static const char *select_large_n_hash(const bl_shape *shape, bl_config config) {
    const bl_spec spec = {.n = LARGE_KEY_COUNT, .fpr = shape->fpr_target};
    const bl_variant_ops *ops = config.variant->ops;
    config.hasher = &bl_hasher_default;
    if (ops->adapt_to_hash == nullptr || strcmp(shape->hash, config.hasher->name) != 0 ||
        ops->adapt_to_hash(&spec, &config, nullptr) != BL_OK)
        return shape->hash;
    return config.hasher->name;
}

bl_status bl_get_cost_hints(const bl_shape *shape, bl_cost_hints *hints, bl_error *error) {
    bl_config config;
    BL_RETURN_IF_ERROR(bl_init_config_by_name(shape->variant, &config, error));
    const bl_cost_traits *traits = &config.variant->ops->costs;
    const uint32_t fixed_lines = shape->block_bits != 0 ? 1 : traits->lookup_cache_lines;
    *hints = (bl_cost_hints){
        .build_scratch_bytes = traits->build_scratch_bytes_per_cell * shape->m,
        .extra_hash_ns = traits->extra_hash_ns,
        .large_n_hash = select_large_n_hash(shape, config),
        .hash_bits = get_hash_bits(config.variant, shape),
        .build_cost_factor = traits->build_cost_factor != 0 ? traits->build_cost_factor : 1,
        .positive_lookup_cache_lines = fixed_lines != 0 ? fixed_lines : shape->k,
        .negative_lookup_cache_lines =
            fixed_lines != 0 ? fixed_lines : (uint32_t)bl_min_u64(shape->k, EARLY_EXIT_PROBE_COUNT),
        .duplicates_use_capacity = traits->duplicates_use_capacity,
        .supports_tiling = traits->supports_tiling,
    };
    if (traits->adjust_hints != nullptr)
        traits->adjust_hints(&config, shape, hints);
    return BL_OK;
}
