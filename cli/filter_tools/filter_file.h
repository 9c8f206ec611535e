/* Loads, locks and replaces filter files. Error messages include the path. */
#pragma once

#include "common/cleanup.h"
#include "common/file_output.h"

extern const option_spec filter_output_options[]; /* -o and --force */

bl_filter *create_empty_filter(const bl_spec *spec, GError **error);
[[nodiscard]] bool check_file_fits_memory(const char *path, GError **error);
bl_filter *load_filter_file(const char *path, GError **error);
bl_filter *map_filter_file(const char *path, GError **error);
[[nodiscard]] bool save_filter_file(const bl_filter *filter, const char *path, GError **error);
[[nodiscard]] bool export_filter_file(const bl_filter *filter, const char *path, GError **error);

/* Returns the value of -o, after checking that it can be saved, that it is none of `input_paths`
 * (as for check_not_input(), or nullptr), and that it holds nothing but a filter, unless --force is
 * set. `format` is the foreign format to be written, or nullptr. */
const char *prepare_filter_output(const option_set *options, const bl_variant_info *format,
                                  const char *const *input_paths, GError **error);

/* For a new filter without keys: fails if the one at `path` has any, unless --force is set. */
[[nodiscard]] bool check_empty_replacement(const option_set *options, const bl_variant_info *format,
                                           const char *path, GError **error);

/* A writer holds this from before it loads a file until after it has saved it, so that no
 * update is lost. Readers need no lock, since files are replaced atomically. */
typedef struct filter_lock {
    int descriptor; /* of the file, or else of its directory; -1 for a FIFO or a device */
    bool file_exists;
} filter_lock;

/* Fails if the file cannot be saved. Blocks until the lock is available. */
filter_lock *acquire_filter_lock(const char *path, GError **error);

void release_filter_lock(filter_lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(filter_lock, release_filter_lock)
