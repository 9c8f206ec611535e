#include "harness/engine/engine_registry.h"

#include "common/error.h"
#include "harness/engine/plugin_engine.h"

static const filter_engine *const engines[] = {&plugin_engine, &builtin_engine};

const filter_engine *find_engine(const char *variant) {
    for (size_t i = 0; i < G_N_ELEMENTS(engines); i++)
        if (engines[i]->find_variant(variant))
            return engines[i];
    return &builtin_engine;
}

filter_traits find_variant_traits(const char *variant) {
    const bl_variant_info *info = find_engine(variant)->find_variant(variant);
    return decode_capabilities(info ? info->capabilities : 0);
}

bool compute_filter_shape(const bl_spec *spec, bl_shape *shape, GError **error) {
    bl_error detail;
    return check_status(find_engine(spec->variant)->compute_shape(spec, shape, &detail), &detail,
                        error);
}
