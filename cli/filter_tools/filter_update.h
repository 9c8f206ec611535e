/* The steps that `add` and `remove` share. Their arguments are a filter file, and then key files.
 */
#pragma once

#include "cli/filter_tools/filter_file.h"
#include "cli/filter_tools/key_type_check.h"

extern const option_spec filter_update_options[]; /* --force */

typedef struct filter_update {
    const char *path;
    filter_lock *lock;
    bl_filter *filter;
    key_type_check *check;
    key_reader *reader;
} filter_update;

/* Locks and loads the filter, and opens the keys. `file_format` is nullptr for a native file.
 * `update` is initially zero. */
[[nodiscard]] bool open_filter_update(const option_set *options, const bl_variant_info *file_format,
                                      filter_update *update, GError **error);
void clear_filter_update(filter_update *update);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(filter_update, clear_filter_update)
