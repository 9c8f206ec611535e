#include "cli/filter_tools/foreign_format.h"

#include "cli/filter_tools/filter_file.h"
#include "cli/filter_tools/sstable_name.h"
#include "common/error.h"

#define NATIVE_FORMAT "bloomlab"
#define FORMAT_OPTION                                                                              \
    {.name = "format",                                                                             \
     .value_name = "NAME",                                                                         \
     .help = "The filter file's format: " NATIVE_FORMAT                                            \
             " (the default), guava, parquet, leveldb, rocksdb or cassandra. Unless a "            \
             "Cassandra file has its SSTable name, write cassandra:version=3, or version=4 for "   \
             "4.0 and later"}

const option_spec export_options[] = {FORMAT_OPTION, {}};

const option_spec import_options[] = {
    FORMAT_OPTION,
    {.name = "offset",
     .value_name = "BYTES",
     .help = "Where the filter starts inside a larger file, such as a .parquet file"},
    {},
};

/* A variant whose name extends that of a format, as rocksdb-ribbon does, shares that format. */
static bool is_variant_of_format(const bl_variant_info *variant, const bl_variant_info *format) {
    return variant == format || ((variant->capabilities & BL_CAN_EXPORT) &&
                                 g_str_has_prefix(variant->name, format->name) &&
                                 variant->name[strlen(format->name)] == '-');
}

static bool is_file_format(const bl_variant_info *variant) {
    return (variant->capabilities & (BL_CAN_EXPORT | BL_HAS_CONFIG)) == BL_CAN_EXPORT;
}

static char *list_format_names(void) {
    GString *names = g_string_new(NATIVE_FORMAT);
    for (size_t i = 0; bl_variant_at(i); i++)
        if (is_file_format(bl_variant_at(i)) && !strchr(bl_variant_at(i)->name, '-'))
            g_string_append_printf(names, ", %s", bl_variant_at(i)->name);
    return g_string_free(names, false);
}

bool read_format_option(const option_set *options, const bl_variant_info **format, GError **error) {
    const char *name = get_option_text(options, "format");
    *format = bl_variant_named(name);
    if (!name || g_ascii_strcasecmp(name, NATIVE_FORMAT) == 0 ||
        (*format && is_file_format(*format)))
        return true;
    g_autofree char *base_name = g_strndup(name, strcspn(name, ":"));
    const bl_variant_info *variant = bl_variant_named(base_name);
    if (variant && is_file_format(variant))
        return set_option_error(options, "format", error, "%s takes %s", variant->name,
                                *variant->parameters ? variant->parameters : "no parameters");
    const uint32_t capabilities = variant ? variant->capabilities : 0;
    const char *reason =
        capabilities & BL_HAS_CONFIG
            ? "its m and k are stored apart from its bits, so use `bloomlab redis`; "
        : capabilities & BL_MEASURE_ONLY ? "it is for measurement only; "
                                         : "";
    g_autofree char *names = list_format_names();
    return set_option_error(options, "format", error, "%sexpected one of: %s", reason, names);
}

bool require_key_type_option(const option_set *options, const bl_variant_info *format,
                             GError **error) {
    return !format || has_option(options, "key-type") ||
           set_error(error,
                     "a %s file does not store its key type, and a wrong type causes false "
                     "negatives; set --key-type text, hex, i32, i64, u32, u64, f64 or uuid",
                     format->name);
}

const char *resolve_file_variant(const char *variant, const char *path, GError **error) {
    return bl_variant_named(variant) == bl_variant_named("cassandra")
               ? resolve_cassandra_form(variant, path, error)
               : variant;
}

bool select_export_variant(const option_set *options, const bl_variant_info *format, bl_spec *spec,
                           GError **error) {
    const char *format_name = get_option_text(options, "format");
    const bl_variant_info *variant = bl_variant_named(spec->variant);
    if (!format || (spec->variant && !variant)) /* sizing reports an unknown variant */
        return true;
    if (variant && !is_variant_of_format(variant, format))
        return set_option_error(options, "variant", error, "a %s file cannot hold this variant",
                                format->name);
    if (spec->variant && strchr(format_name, ':')) {
        if (strchr(spec->variant, ':') && g_ascii_strcasecmp(spec->variant, format_name) != 0)
            return set_option_error(options, "variant", error, "differs from --format %s",
                                    format_name);
        spec->variant = format_name;
    }
    if (!require_option(options, "output", error))
        return false;
    spec->variant = resolve_file_variant(spec->variant ? spec->variant : format_name,
                                         get_option_text(options, "output"), error);
    return spec->variant != nullptr;
}

bl_filter *import_filter_file(const option_set *options, const char *path, bl_key_type key_type,
                              const uint64_t *offset, GError **error) {
    const bl_spec spec = {.variant =
                              resolve_file_variant(get_option_text(options, "format"), path, error),
                          .key_type = key_type};
    if (!spec.variant || (!offset && !check_file_fits_memory(path, error)))
        return nullptr;
    bl_filter *filter = nullptr;
    bl_error detail;
    const bl_status status = offset ? bl_import_at(&spec, path, *offset, &filter, &detail)
                                    : bl_import(&spec, path, &filter, &detail);
    if (status != BL_OK)
        set_error(error, "%s: %s", path, detail.message);
    return filter;
}

bl_filter *open_filter_file(const option_set *options, const char *path, bl_key_type key_type,
                            bool should_map, GError **error) {
    const bl_variant_info *format = nullptr;
    uint64_t offset = 0;
    if (!read_format_option(options, &format, error) ||
        !get_option_u64(options, "offset", (u64_range){.max = INT64_MAX, .is_byte_size = true},
                        &offset, error))
        return nullptr;
    if (!format && !has_option(options, "offset"))
        return (should_map ? map_filter_file : load_filter_file)(path, error);
    if (!format) {
        set_option_error(options, "offset", error, "requires the --format of another system");
        return nullptr;
    }
    return import_filter_file(options, path, key_type,
                              has_option(options, "offset") ? &offset : nullptr, error);
}
