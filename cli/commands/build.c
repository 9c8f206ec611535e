/* bloomlab build: creates a filter file from keys. */
#include "cli/command.h"
#include "cli/filter_tools/filter_build.h"
#include "cli/filter_tools/filter_file.h"
#include "cli/filter_tools/filter_state.h"
#include "cli/filter_tools/foreign_format.h"
#include "cli/filter_tools/parquet_size.h"
#include "cli/sizing_options.h"
#include "datasets/key_options.h"

static bool is_weak_hash(const char *hash) {
    for (size_t i = 0; hash && bl_weak_hash_name_at(i); i++)
        if (g_ascii_strcasecmp(hash, bl_weak_hash_name_at(i)) == 0)
            return true;
    return false;
}

/* Applies the defaults, and rejects a filter that cannot be saved before any key is read. */
static bool complete_spec(const option_set *options, const bl_variant_info *format, bl_spec *spec,
                          GError **error) {
    if (!select_export_variant(options, format, spec, error))
        return false;
    if (get_spec_capabilities(spec) & BL_MEASURE_ONLY)
        return set_option_error(options, "variant", error,
                                "is for measurement only, and cannot be saved");
    if (is_weak_hash(spec->hash))
        return set_option_error(options, "hash", error,
                                "a weak hash is for measurement only, and cannot be saved");
    if ((get_spec_capabilities(spec) & BL_HAS_RANGE) && !is_integer_key_type(spec->key_type))
        return set_option_error(options, "variant", error,
                                "requires integer keys; set --key-type i32, i64, u32 or u64");
    apply_default_size(spec);
    if (!has_size_or_fpr(spec))
        spec->fpr = SIZING_DEFAULT_FPR;
    return true;
}

static bool save_result(const build_result *result, const option_set *options,
                        const bl_variant_info *format, const char *path, const key_reader *reader,
                        GError **error) {
    g_autofree char *input_summary = format_input_summary(reader);
    filter_state state = get_filter_state(result->filter);
    state.min_key_count = MAX(state.min_key_count, result->min_key_count);
    state.exact_key_count = result->exact_key_count;
    state.input_summary = input_summary;
    g_autoptr(filter_lock) lock = acquire_filter_lock(path, error);
    return lock &&
           (state.stats.cells_set > 0 || check_empty_replacement(options, format, path, error)) &&
           save_checked_filter(&state, options, path, format != nullptr, error);
}

static exit_status run_build(option_set *options, GError **error) {
    const char *const *key_paths = get_arguments(options);
    bl_spec spec = {};
    key_format syntax = {};
    const bl_variant_info *format = nullptr;
    if (!read_sizing_options(options, &spec, error) || !read_key_options(options, &syntax, error) ||
        !read_format_option(options, &format, error))
        return EXIT_BAD_INPUT;
    spec.key_type = syntax.type;
    if (!complete_spec(options, format, &spec, error))
        return EXIT_BAD_INPUT;
    const char *path = prepare_filter_output(options, format, key_paths, error);
    g_autoptr(key_reader) reader = path ? open_key_files(key_paths, &syntax, error) : nullptr;
    const bool is_parquet = is_parquet_format(format);
    size_adjuster *adjust_size =
        is_parquet && !has_option(options, "force") ? round_to_arrow_size : nullptr;
    build_result result = {};
    const bool success = reader &&
                         build_filter_from_keys(spec, adjust_size, reader, &result, error) &&
                         save_result(&result, options, format, path, reader, error);
    if (success && is_parquet)
        warn_unless_arrow_size(bl_shape_of(result.filter));
    bl_free(result.filter);
    return success ? EXIT_DONE : EXIT_BAD_INPUT;
}

const command command_build = {
    .name = "build",
    .summary = "Create a filter file from keys",
    .details = "KEYS has one key per line, and is standard input if it is - or omitted.\n"
               "It may be compressed with gzip, zstd, xz, bzip2 or lz4, and hold duplicates.\n"
               "Without -n, the filter is sized for the distinct input keys; set -n to reserve\n"
               "capacity for more. The default FPR is 1%, and the default variant is the fastest\n"
               "whose memory is within 25% of the minimum. Another system's variant, which\n"
               "--format implies, has that system's default size. Numbers are stored as text,\n"
               "so set --key-type if a program will look them up as integers.\n"
               "--format parquet rounds the size to a power of two, and refuses more than\n"
               "128 MiB, since Arrow reads no other size. --force keeps any size.",
    .syntax = {.groups = {filter_output_options, sizing_goal_options, sizing_layout_options,
                          key_options, export_options, filter_overfill_options, json_options},
               .arguments = "-o FILE [KEYS...]",
               .max_arguments = OPTIONS_UNLIMITED},
    .run = run_build,
};
