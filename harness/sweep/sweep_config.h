/* The configuration of a sweep: the command line, over a configuration file or a preset. */
#pragma once

#include "common/file_output.h"
#include "datasets/key_options.h"
#include "harness/engine/plugin_loader.h"
#include "harness/sweep/sweep_sections.h"

#define SWEEP_GLOBAL_SECTION "sweep" /* the [section] whose entries apply to all the others */

extern const option_spec sweep_global_options[]; /* with key_options, apply to all sections */
extern const option_spec sweep_action_options[]; /* what to do with the sweep */

#define SWEEP_OPTION_GROUPS                                                                        \
    sweep_section_options, sweep_global_options, key_options, plugin_options,                      \
        sweep_action_options, force_options, json_options
extern const option_syntax sweep_syntax;

typedef struct sweep_config {
    const option_set *options;
    char *command;              /* repeats the sweep in a new directory */
    option_set *global_options; /* the file's entries for all sections */
    GPtrArray *section_names;
    GPtrArray *section_options; /* of option_set: the entries of each section */
} sweep_config;

/* Reads --config or --preset, if either is set, and adds its global values to `options`, which must
 * outlive the result. */
sweep_config *load_sweep_config(option_set *options, GError **error);
void free_sweep_config(sweep_config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sweep_config, free_sweep_config)

/* Appends each occurrence of the option to a command line, quoted for a shell. */
void append_option(GString *command, const option_set *options, const option_spec *spec);

/* Returns an array of sweep_section. See add_sweep_sections() for *is_machine_dependent. */
GPtrArray *build_sweep_sections(const sweep_config *config, const bench_context *bench,
                                bool *is_machine_dependent, GError **error);
