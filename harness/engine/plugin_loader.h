/* Loads and validates plugins. They stay loaded until the process ends. */
#pragma once

#include "bloomlab_plugin.h"
#include "common/options/options.h"

typedef struct loaded_plugin {
    bl_variant_info variant; /* its name is the one on the command line */
    const char *forms[2];
    bl_plugin calls; /* zero in the members that the plugin's header lacked */
    bl_plugin_entry entry;
    const char *path;
    const char *version; /* "" if it has none */
    const char *sha256;
} loaded_plugin;

extern const option_spec plugin_options[]; /* --plugin and --plugin-timeout */

/* `argument` is PATH or NAME=PATH. Runs the plugin's constructors, so it must come from the command
 * line, and never from a file. */
[[nodiscard]] bool load_plugin(const char *argument, GError **error);
[[nodiscard]] bool load_plugin_options(const option_set *options, GError **error);

/* The PATH of such an argument, as a pointer into it. */
const char *get_plugin_path(const char *argument);

const loaded_plugin *get_plugin(size_t index);      /* in the order loaded; null past the end */
const loaded_plugin *find_plugin(const char *name); /* null if `name` is null or no plugin's */
