#include "cli/filter_tools/filter_update.h"

#include "cli/filter_tools/foreign_format.h"
#include "datasets/key_options.h"

const option_spec filter_update_options[] = {
    {.name = "force", .help = "Record --key-type in a filter file that has the default type, text"},
    {},
};

static bl_filter *import_typed_filter(const option_set *options, const bl_variant_info *file_format,
                                      const char *path, GError **error) {
    key_format format = {};
    if (!read_key_options(options, &format, error))
        return nullptr;
    g_autoptr(bl_filter) filter = import_filter_file(options, path, format.type, nullptr, error);
    return filter && require_key_type_option(options, file_format, error) ? g_steal_pointer(&filter)
                                                                          : nullptr;
}

bool open_filter_update(const option_set *options, const bl_variant_info *file_format,
                        filter_update *update, GError **error) {
    const char *const *arguments = get_arguments(options);
    const filter_access access =
        has_option(options, "force") ? ACCESS_FORCED_UPDATE : ACCESS_UPDATE;
    key_format format;
    update->path = arguments[0];
    update->lock = acquire_filter_lock(update->path, error);
    if (!update->lock)
        return false;
    update->filter = file_format ? import_typed_filter(options, file_format, update->path, error)
                                 : load_filter_file(update->path, error);
    if (!update->filter)
        return false;
    update->check =
        create_key_type_check(options, update->filter, update->path, access, &format, error);
    update->reader = update->check ? open_key_files(arguments + 1, &format, error) : nullptr;
    return update->reader != nullptr;
}

void clear_filter_update(filter_update *update) {
    g_clear_pointer(&update->reader, close_key_reader);
    g_clear_pointer(&update->check, free_key_type_check);
    bl_free(update->filter);
    g_clear_pointer(&update->lock, release_filter_lock);
}
