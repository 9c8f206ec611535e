/* bloomlab remove: removes keys from a filter file. */
#include "cli/command.h"
#include "cli/filter_tools/filter_state.h"
#include "cli/filter_tools/filter_update.h"
#include "common/error.h"
#include "common/text.h"
#include "datasets/key_options.h"

static bool remove_keys(const filter_update *update, GError **error) {
    for (record_batch batch = {}; !batch.is_last;) {
        size_t removed_count = 0;
        if (!read_record_batch(update->reader, &batch, error) ||
            !check_key_batch(update->check, &batch, error))
            return false;
        if (bl_remove_many(update->filter, batch.keys, batch.count, &removed_count) != BL_OK)
            return set_record_error(update->reader, removed_count, "is absent; nothing was removed",
                                    error);
    }
    return true;
}

static bool check_can_remove(const char *path, const bl_shape *shape, GError **error) {
    if (shape->capabilities & BL_CAN_REMOVE)
        return true;
    g_autoptr(GPtrArray) variant_names = g_ptr_array_new();
    for (size_t i = 0; bl_variant_at(i); i++)
        if (bl_variant_at(i)->capabilities & BL_CAN_REMOVE)
            g_ptr_array_add(variant_names, (void *)bl_variant_at(i)->name);
    g_autofree char *name_list = join_as_list(variant_names, variant_names->len);
    return set_error(error, "%s: a %s filter cannot remove keys; %s can", path, shape->variant,
                     name_list);
}

static exit_status run_remove(option_set *options, GError **error) {
    g_auto(filter_update) update = {};
    if (!open_filter_update(options, nullptr, &update, error) ||
        !check_can_remove(update.path, bl_shape_of(update.filter), error) ||
        !remove_keys(&update, error) || !finish_key_type_check(update.check, error) ||
        !save_filter_file(update.filter, update.path, error))
        return EXIT_BAD_INPUT;
    g_autofree char *input_summary = format_input_summary(update.reader);
    filter_state state = get_filter_state(update.filter);
    state.input_summary = input_summary;
    return report_filter_state(&state, options, update.path, error) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const command command_remove = {
    .name = "remove",
    .summary = "Remove keys from a filter file that supports removal",
    .details = "Each line removes its key once. If a key is absent, the file is unchanged.\n"
               "Remove only keys that were added: removing a false positive cannot be detected,\n"
               "and can cause false negatives for other keys.",
    .syntax = {.groups = {key_options, filter_update_options, json_options},
               .arguments = "FILE [KEYS...]",
               .min_arguments = 1,
               .max_arguments = OPTIONS_UNLIMITED},
    .run = run_remove,
};
