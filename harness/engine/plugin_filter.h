/* The life cycle of a plugin's filter, which is the handle of the plugin engine. */
#pragma once

#include "harness/engine/plugin_loader.h"

typedef struct plugin_filter {
    void *state; /* the plugin's own filter */
    const loaded_plugin *plugin;
    bl_spec spec; /* as the plugin receives it */
    bl_shape shape;
} plugin_filter;

/* Returns BL_UNSUPPORTED. `error` may be null. */
bl_status set_unsupported_error(bl_error *error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Converts a spec of the harness to what a plugin receives, in which m is the only size. */
bl_status convert_plugin_spec(const bl_spec *spec, bl_spec *converted, bl_error *error);

/* A refusal by the plugin is BL_UNSUPPORTED. The shape has no FPRs until it is updated. */
bl_status create_plugin_filter(const bl_spec *spec, plugin_filter **filter, bl_error *error);
void free_plugin_filter(plugin_filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plugin_filter, free_plugin_filter)

void reset_plugin_filter(plugin_filter *filter, uint64_t seed);

/* Reads the size, and the FPRs at `key_count` keys. The model FPR is 0 if the plugin has no model,
 * and NaN if it returns no probability. */
void update_plugin_shape(plugin_filter *filter, uint64_t key_count);

/* These use the plugin's batch calls if it has them, and otherwise its generated loops. */
bl_status insert_plugin_column(plugin_filter *filter, const bl_column *keys);
size_t look_up_plugin_column(const plugin_filter *filter, const bl_column *keys, uint8_t *hit_bits);
