#include "harness/engine/filter_traits.h"

filter_traits decode_capabilities(uint32_t capabilities) {
    const bool is_layout = (capabilities & BL_IS_BLOOM) && (capabilities & BL_HAS_MODEL);
    const bool is_plugin = capabilities & CAPABILITY_IS_PLUGIN;
    return (filter_traits){
        .group = is_plugin                      ? GROUP_PLUGINS
                 : capabilities & BL_IS_FOREIGN ? GROUP_SYSTEMS
                 : is_layout                    ? GROUP_LAYOUTS
                                                : GROUP_ALTERNATIVES,
        .insert_mode = capabilities & BL_IS_STATIC ? INSERT_STATIC
                       : capabilities & BL_GROWS   ? INSERT_GROWING
                                                   : INSERT_INCREMENTAL,
        .is_bloom = capabilities & BL_IS_BLOOM,
        .is_exact = capabilities & BL_IS_EXACT,
        .is_unverified = capabilities & BL_IS_UNVERIFIED,
        .is_measure_only = capabilities & BL_MEASURE_ONLY,
        .has_model = capabilities & BL_HAS_MODEL,
        .has_seed = capabilities & BL_HAS_SEED,
        .has_key_range = capabilities & BL_HAS_RANGE,
        .stores_keys = capabilities & BL_STORES_KEYS,
        .can_remove = capabilities & BL_CAN_REMOVE,
        .may_reject_keys = capabilities & BL_MAY_REFUSE,
        .is_plugin = is_plugin,
        .is_single_threaded = capabilities & CAPABILITY_IS_SINGLE_THREADED,
        .has_parallel_insert = !is_plugin || (capabilities & BL_CAN_ADD_CONCURRENTLY),
    };
}

void discard_model(bl_shape *shape) {
    shape->capabilities &= ~(uint32_t)BL_HAS_MODEL;
    shape->fpr_textbook = 0;
}
