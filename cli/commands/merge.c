/* bloomlab merge: the union of filter files. */
#include "cli/command.h"
#include "cli/filter_tools/filter_file.h"
#include "cli/filter_tools/filter_state.h"
#include "cli/filter_tools/foreign_format.h"
#include "cli/filter_tools/key_type_check.h"
#include "common/error.h"

/* The first input that records the key type text, and is known to hold numbers. */
typedef struct number_source {
    const char *path;
    bl_key_type encoding;
} number_source;

static bool check_number_encoding(const bl_filter *input, const char *path, number_source *first,
                                  GError **error) {
    bl_key_type encoding = BL_KEY_TEXT;
    if (bl_shape_of(input)->key_type != BL_KEY_TEXT || !detect_number_encoding(input, &encoding))
        return true;
    if (!first->path)
        *first = (number_source){path, encoding};
    return encoding == first->encoding ||
           set_error(error,
                     "%s and %s: the filters differ in key type: they hold "
                     "numbers as %s and %s; rebuild one with the other's --key-type",
                     first->path, path, key_type_names[first->encoding], key_type_names[encoding]);
}

static bool merge_inputs(const option_set *options, const bl_variant_info *format,
                         bl_filter *merged, GError **error) {
    const char *const *paths = get_arguments(options);
    const bl_shape *shape = bl_shape_of(merged);
    if (shape->capabilities & BL_IS_STATIC)
        return set_error(error,
                         "%s: %s filters cannot be merged, since they are immutable; build one "
                         "from all keys",
                         paths[0], shape->variant);
    number_source first = {};
    if (!check_number_encoding(merged, paths[0], &first, error))
        return false;
    for (size_t i = 1; paths[i]; i++) {
        g_autoptr(bl_filter) input =
            format ? import_filter_file(options, paths[i], BL_KEY_TEXT, nullptr, error)
                   : map_filter_file(paths[i], error);
        bl_error detail;
        if (!input || !check_number_encoding(input, paths[i], &first, error))
            return false;
        if (bl_merge(merged, input, &detail) != BL_OK)
            return set_error(error, "%s and %s: %s", paths[0], paths[i], detail.message);
    }
    return true;
}

/* Imports the first input as the variant of the output, whose name may imply another word order. */
static bl_filter *import_first_input(const option_set *options, const char *output_path,
                                     GError **error) {
    const char *path = get_arguments(options)[0];
    const char *format_name = get_option_text(options, "format");
    const char *variant = resolve_file_variant(format_name, output_path, error);
    g_autoptr(bl_filter) input =
        variant ? import_filter_file(options, path, BL_KEY_TEXT, nullptr, error) : nullptr;
    if (!input || g_str_equal(variant, resolve_file_variant(format_name, path, nullptr)))
        return g_steal_pointer(&input);
    const bl_shape *shape = bl_shape_of(input);
    g_autoptr(bl_filter) output =
        create_empty_filter(&(bl_spec){.variant = variant, .m = shape->m, .k = shape->k}, error);
    bl_error detail;
    if (!output || bl_copy(output, input, &detail) == BL_OK)
        return g_steal_pointer(&output);
    set_error(error, "%s: %s", path, detail.message);
    return nullptr;
}

static exit_status run_merge(option_set *options, GError **error) {
    const bl_variant_info *format = nullptr;
    if (!read_format_option(options, &format, error))
        return EXIT_BAD_INPUT;
    const char *path = prepare_filter_output(options, format, nullptr, error);
    /* Locked first, since the output may be one of the inputs. */
    g_autoptr(filter_lock) lock = path ? acquire_filter_lock(path, error) : nullptr;
    if (!lock)
        return EXIT_BAD_INPUT;
    g_autoptr(bl_filter) merged = format ? import_first_input(options, path, error)
                                         : load_filter_file(get_arguments(options)[0], error);
    if (!merged || !merge_inputs(options, format, merged, error))
        return EXIT_BAD_INPUT;
    filter_state state = get_filter_state(merged);
    state.lacks_key_type = format != nullptr;
    if (state.stats.cells_set == 0 && !check_empty_replacement(options, format, path, error))
        return EXIT_BAD_INPUT;
    return save_checked_filter(&state, options, path, format != nullptr, error) ? EXIT_DONE
                                                                                : EXIT_BAD_INPUT;
}

const command command_merge = {
    .name = "merge",
    .summary = "Merge filter files into their union",
    .details =
        "The filters must agree in layout, m, k, hash, seed and key type, so build each\n"
        "with the same options, and with -n for the keys of all of them. Counts are summed.\n"
        "--format applies to the inputs and to the output.",
    .syntax = {.groups = {filter_output_options, export_options, filter_overfill_options,
                          json_options},
               .arguments = "-o FILE A B...",
               .min_arguments = 2,
               .max_arguments = OPTIONS_UNLIMITED},
    .run = run_merge,
};
