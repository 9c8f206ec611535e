#include "cli/filter_tools/sstable_name.h"

#include <string.h>

#include "bloomlab.h"
#include "common/error.h"

#define VERSION_3_FORM "cassandra:version=3"
#define VERSION_4_FORM "cassandra:version=4"

/* Only versions that exist are listed, so that a name such as my-Filter.db implies nothing. */
#define VERSION_3_PATTERN "^m[a-e]-.+-Filter\\.db$"
#define VERSION_4_PATTERN "^(n[a-c]|oa|da)-.+-Filter\\.db$"
/* Until 2.2 a name starts with the keyspace, which may look like a later version. */
#define VERSION_2_PATTERN "^(l[ab]-[0-9]+-big|.+-[f-k][a-g]?-[0-9]+)-Filter\\.db$"

static bool matches_file_name(const char *pattern, const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    return g_regex_match_simple(pattern, name, G_REGEX_RAW, 0);
}

/* Returns nullptr if `name` has no version. */
static const char *get_explicit_form(const char *name) {
    bl_shape shape;
    if (bl_size(&(bl_spec){.variant = name, .m = 64}, &shape, nullptr) != BL_OK ||
        !strchr(shape.variant, ':'))
        return nullptr;
    return g_str_equal(shape.variant, VERSION_3_FORM) ? VERSION_3_FORM : VERSION_4_FORM;
}

const char *resolve_cassandra_form(const char *requested_form, const char *path, GError **error) {
    const char *explicit_form = get_explicit_form(requested_form);
    const char *named_form = matches_file_name(VERSION_3_PATTERN, path)   ? VERSION_3_FORM
                             : matches_file_name(VERSION_4_PATTERN, path) ? VERSION_4_FORM
                                                                          : nullptr;
    if (matches_file_name(VERSION_2_PATTERN, path))
        set_error(error,
                  "%s: the name is that of an SSTable from before Cassandra 3.0, whose filter has "
                  "other probes and is not supported; run nodetool upgradesstables",
                  path);
    else if (!explicit_form && !named_form)
        set_error(error,
                  "%s: neither the file nor its name gives the word order, and a wrong one causes "
                  "false negatives; set --format " VERSION_3_FORM
                  " for Cassandra 3, or " VERSION_4_FORM " for 4.0 and later",
                  path);
    else if (explicit_form && named_form && !g_str_equal(explicit_form, named_form))
        set_error(error, "%s: the name implies %s, not %s", path, named_form, explicit_form);
    else
        return explicit_form ? explicit_form : named_form;
    return nullptr;
}
