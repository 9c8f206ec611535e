/* bloomlab add: inserts keys into a filter file. */
#include "cli/command.h"
#include "cli/filter_tools/filter_keys.h"
#include "cli/filter_tools/filter_state.h"
#include "cli/filter_tools/filter_update.h"
#include "cli/filter_tools/foreign_format.h"
#include "datasets/key_options.h"

static exit_status run_add(option_set *options, GError **error) {
    g_auto(filter_update) update = {};
    const bl_variant_info *format = nullptr;
    if (!read_format_option(options, &format, error) ||
        !open_filter_update(options, format, &update, error))
        return EXIT_BAD_INPUT;
    const uint64_t min_old_count = bl_shape_of(update.filter)->n <= MAX_COUNTED_KEYS
                                       ? get_filter_state(update.filter).min_key_count
                                       : 0;
    uint64_t min_new_count = 0;
    if (!add_filter_keys(update.filter, update.reader, update.check, &min_new_count, error) ||
        !finish_key_type_check(update.check, error))
        return EXIT_BAD_INPUT;
    g_autofree char *input_summary = format_input_summary(update.reader);
    filter_state state = get_filter_state(update.filter);
    state.min_key_count = MAX(state.min_key_count, min_old_count + min_new_count);
    state.input_summary = input_summary;
    return save_checked_filter(&state, options, update.path, format != nullptr, error)
               ? EXIT_DONE
               : EXIT_BAD_INPUT;
}

const command command_add = {
    .name = "add",
    .summary = "Add keys to a filter file",
    .details = "The file is replaced atomically, and concurrent writers wait for a lock.\n"
               "A counting filter counts every line, duplicates included.\n"
               "A file in another system's --format needs --key-type. It records no target FPR,\n"
               "so it is never refused as overfull; the last message states its new FPR.",
    .syntax = {.groups = {key_options, export_options, filter_overfill_options,
                          filter_update_options, json_options},
               .arguments = "FILE [KEYS...]",
               .min_arguments = 1,
               .max_arguments = OPTIONS_UNLIMITED},
    .run = run_add,
};
