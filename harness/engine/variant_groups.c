#include "harness/engine/variant_groups.h"

#include "harness/engine/filter_traits.h"

static const char *const group_names[] = {[GROUP_LAYOUTS] = "layouts",
                                          [GROUP_ALTERNATIVES] = "alternatives",
                                          [GROUP_SYSTEMS] = "systems"};

bool is_in_first_release(const char *name) {
    static const char *const later_names[] = {
        "mulfold", "cassandra:version=3", "cassandra:version=4", "windowed-cuckoo",
        "ribbon",  "ribbon:bumping=on",   "rocksdb-ribbon",      nullptr};
    return !g_strv_contains(later_names, name);
}

bool expand_variant_group(const char *name, bool includes_all_forms, GStrvBuilder *variants) {
    g_autofree char *group = g_ascii_strdown(name, -1);
    if (g_str_has_suffix(group, "-forms")) {
        *strrchr(group, '-') = '\0';
        includes_all_forms = true;
    }
    bool is_group = false;
    for (size_t i = 0; bl_variant_at(i); i++) {
        const bl_variant_info *variant = bl_variant_at(i);
        const filter_traits traits = decode_capabilities(variant->capabilities);
        /* At its design load, a growing filter is only a larger copy of another variant. */
        if (traits.insert_mode == INSERT_GROWING ||
            !(g_str_equal(group, "all") || g_str_equal(group, group_names[traits.group])))
            continue;
        if (includes_all_forms)
            g_strv_builder_addv(variants, (const char **)variant->forms);
        else
            g_strv_builder_add(variants, variant->name);
        is_group = true;
    }
    return is_group;
}
