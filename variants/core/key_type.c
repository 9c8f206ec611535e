#include "variants/core/key_type.h"

#include "variants/core/config.h"
#include "variants/core/error.h"

/* Where the key type selects the layout or the encoding, a reloaded filter would lose keys. */
bool bl_can_infer_key_type(const bl_filter *filter, bl_key_type type) {
    const bl_config *config = &filter->config;
    const bool matches_integer_keys =
        type == BL_KEY_U64 ? !filter->has_i32_keys : type == BL_KEY_I32 && !filter->has_u64_keys;
    return config->shape.key_type == BL_KEY_TEXT && matches_integer_keys &&
           !filter->has_other_keys && !bl_has_capability(config, BL_STORES_KEYS) &&
           !config->hasher->encodes_integers;
}

bl_key_type bl_infer_key_type(const bl_filter *filter) {
    filter = filter->parent != nullptr ? filter->parent : filter;
    const bl_key_type type = filter->has_u64_keys   ? BL_KEY_U64
                             : filter->has_i32_keys ? BL_KEY_I32
                                                    : BL_KEY_TEXT;
    return bl_can_infer_key_type(filter, type) ? type : filter->config.shape.key_type;
}

bl_status bl_set_key_type(bl_filter *filter, bl_key_type type, bl_error *error) {
    bl_config *config = &filter->config;
    BL_RETURN_IF_ERROR(bl_check_key_type(type, error));
    if (type != config->shape.key_type && bl_has_capability(config, BL_STORES_KEYS))
        return bl_fail_unsupported(error, config, "cannot change its key type from %s to %s",
                                   bl_get_key_type_name(config->shape.key_type),
                                   bl_get_key_type_name(type));
    config->shape.key_type = filter->hash_context.key_type = type;
    filter->has_other_keys = true;
    return BL_OK;
}
