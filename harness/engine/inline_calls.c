#include "harness/engine/inline_calls.h"

#include <glib.h>

#include "bloomlab_inline.h"

/* The answer depends only on the variant and the hash, so a tiny filter gives it. */
bool has_inline_u64_calls(const bl_spec *spec) {
    const bl_spec tiny_spec = {.variant = spec->variant, .hash = spec->hash, .m = 512};
    bl_filter *filter;
    bl_view view;
    const bool is_inline = bl_create(&tiny_spec, &filter, nullptr) == BL_OK &&
                           bl_get_view(filter, &view) == BL_OK && view.hash != BL_VIEW_HASH_OTHER;
    bl_free(filter);
    return is_inline;
}

const inline_loops *select_inline_loops(const bl_filter *filter) {
    static const struct {
        const char *isa;
        const inline_loops *loops;
    } builds[] = {
#ifdef __x86_64__
        {"avx512", &inline_loops_avx512},
        {"avx2", &inline_loops_avx2},
        {"sse4", &inline_loops_sse4},
#endif
        {"scalar", &inline_loops_scalar},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++)
        if (g_str_equal(builds[i].isa, bl_isa_of(filter)))
            return builds[i].loops;
    return &inline_loops_baseline; /* NEON, which SVE machines have too */
}
