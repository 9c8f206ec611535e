#include "harness/sweep/sweep_config.h"

#include "common/options/config_file.h"
#include "common/text.h"
#include "datasets/generators.h"

const option_spec sweep_global_options[] = {
    {.name = "keys",
     .value_name = "SOURCE",
     .help = "A file of keys, or a generator (default: random): " GENERATOR_NAMES},
    {.name = "absent",
     .value_name = "FILE",
     .help = "Negative keys (default: half of the key file is held out)"},
    {.name = "query-trace",
     .value_name = "FILE",
     .help = "Replay these keys as the lookups, in order"},
    {.name = "seed", .value_name = "SEED", .help = "Seeds the keys and the filters (default: 1)"},
    {.name = "repetitions", .value_name = "N", .help = "Repetitions of each timing (default: 9)"},
    {.name = "label", .value_name = "TEXT", .help = "A name for this run in reports"},
    {},
};

const option_spec sweep_action_options[] = {
    {.name = "preset", .value_name = "NAME", .help = "A built-in sweep: quick, full, join or lsm"},
    {.name = "config", .value_name = "FILE", .help = "Read options from 'name = value' lines"},
    {.name = "output",
     .short_name = 'o',
     .value_name = "DIR",
     .help = "The run directory; an unfinished run in it is resumed (default: under runs/)"},
    {.name = "shard", .value_name = "I/N", .help = "Run only shard I of N, counting from 0"},
    {.name = "jobs",
     .short_name = 'j',
     .value_name = "N",
     .help = "Threads for untimed work (default: all)"},
    {.name = "format", .value_name = "LIST", .help = "Image formats of the figures: svg, png, pdf"},
    {.name = "check", .help = "Exit with 1 if any verdict is 'fail'"},
    {.name = "dry-run", .help = "Only print the cases, the peak memory and the estimated time"},
    {.name = "save-config",
     .value_name = "FILE",
     .help = "Only write a file for --config, with the sizes of this machine filled in"},
    {},
};

const option_syntax sweep_syntax = {.groups = {SWEEP_OPTION_GROUPS}};

static const char preset_quick[] = {
#embed "presets/quick.ini" suffix(, 0)
};
static const char preset_full[] = {
#embed "presets/full.ini" suffix(, 0)
};
static const char preset_join[] = {
#embed "presets/join.ini" suffix(, 0)
};
static const char preset_lsm[] = {
#embed "presets/lsm.ini" suffix(, 0)
};
static const char *const preset_names[] = {"quick", "full", "join", "lsm", nullptr};
static const char *const preset_texts[] = {preset_quick, preset_full, preset_join, preset_lsm};

/* The options that select the configuration file. */
static const char *const source_option_names[] = {"preset", "config", nullptr};

void free_sweep_config(sweep_config *config) {
    g_free(config->command);
    free_option_set(config->global_options);
    g_ptr_array_unref(config->section_names);
    g_ptr_array_unref(config->section_options);
    g_free(config);
}

void append_option(GString *command, const option_set *options, const option_spec *spec) {
    if (!has_option(options, spec->name))
        return;
    for (const char *const *text = get_option_texts(options, spec->name); *text; text++) {
        g_string_append_printf(command, " %s%s", get_option_prefix(spec->name), spec->name);
        if (spec->value_name)
            append_shell_word(command, *text);
    }
}

static char *format_command(const option_set *options) {
    GString *command = g_string_new("bloomlab sweep");
    for (const option_spec *spec = sweep_action_options; spec->name; spec++)
        if (g_strv_contains(source_option_names, spec->name))
            append_option(command, options, spec);
    const option_spec *const groups[] = {sweep_section_options, sweep_global_options, key_options};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        for (const option_spec *spec = groups[i]; spec->name; spec++)
            append_option(command, options, spec);
    for (const option_spec *spec = plugin_options; spec->name; spec++)
        if (g_str_equal(spec->name, "plugin"))
            append_option(command, options, spec);
    return g_string_free(command, false);
}

/* Every group but the first, which is sweep_section_options. */
static const option_spec *const *const global_groups = sweep_syntax.groups + 1;

static bool check_no_global_options(const option_set *options, GError **error) {
    for (const option_spec *const *group = global_groups; *group; group++)
        for (const option_spec *spec = *group; spec->name; spec++)
            if (has_option(options, spec->name))
                return set_option_error(
                    options, spec->name, error,
                    "applies to the whole sweep; move it above the first [section]");
    return true;
}

/* A configuration file is data, and must not be able to run code. */
static bool check_no_plugin(const option_set *options, GError **error) {
    return !has_option(options, "plugin") ||
           set_option_error(options, "plugin", error, "is valid only on the command line");
}

static option_set *add_config_section(sweep_config *config, const char *name) {
    option_set *options = create_option_set(&sweep_syntax);
    g_ptr_array_add(config->section_names, g_strdup(name));
    g_ptr_array_add(config->section_options, options);
    return options;
}

static bool load_sections(sweep_config *config, const config_file *file, GError **error) {
    for (guint i = 0; i < file->sections->len; i++) {
        const char *name = file->sections->pdata[i];
        /* A file's only section is global, whatever its name. */
        const bool is_global =
            file->sections->len == 1 || g_ascii_strcasecmp(name, SWEEP_GLOBAL_SECTION) == 0;
        option_set *options = is_global ? config->global_options : add_config_section(config, name);
        if (!load_config_section(options, file, name, error) || !check_no_plugin(options, error) ||
            (!is_global && !check_no_global_options(options, error)))
            return false;
    }
    if (!load_config_section(config->global_options, file, nullptr, error) ||
        !check_no_plugin(config->global_options, error))
        return false;
    for (const char *const *name = source_option_names; *name; name++)
        if (has_option(config->global_options, *name))
            return set_option_error(config->global_options, *name, error,
                                    "is valid only on the command line");
    return true;
}

static bool load_file_or_preset(sweep_config *config, GError **error) {
    size_t preset = 0;
    if (!check_exclusive_options(config->options, source_option_names, false, error) ||
        !get_option_choice(config->options, "preset", preset_names, &preset, error))
        return false;
    const char *path = get_option_text(config->options, "config");
    if (!path && !has_option(config->options, "preset"))
        return true;
    g_autoptr(config_file) file =
        path ? read_config_file(path, error)
             : parse_config_file(preset_texts[preset], preset_names[preset], error);
    return file && load_sections(config, file, error);
}

sweep_config *load_sweep_config(option_set *options, GError **error) {
    g_autoptr(sweep_config) config = g_new(sweep_config, 1);
    *config = (sweep_config){.options = options,
                             .command = format_command(options),
                             .global_options = create_option_set(&sweep_syntax),
                             .section_names = g_ptr_array_new_with_free_func(g_free),
                             .section_options =
                                 g_ptr_array_new_with_free_func((GDestroyNotify)free_option_set)};
    if (!load_file_or_preset(config, error))
        return nullptr;
    if (config->section_names->len == 0)
        add_config_section(config, "");
    for (const option_spec *const *group = global_groups; *group; group++)
        for (const option_spec *spec = *group; spec->name; spec++)
            inherit_option(options, config->global_options, spec->name);
    return g_steal_pointer(&config);
}

/* The key count, the memory per key and the total memory. Any two determine a filter's size. */
static const char *const size_constraints[][3] = {{"n"}, {"fpr", "bits-per-key"}, {"m", "memory"}};

static bool has_constraint(const option_set *options, const char *const *names) {
    return has_option(options, names[0]) || (names[1] && has_option(options, names[1]));
}

static size_t count_size_constraints(const option_set *options) {
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(size_constraints); i++)
        count += has_constraint(options, size_constraints[i]);
    return count;
}

/* Copies the options that `merged` lacks from `source`, except sizes that would conflict, and
 * `omitted_names`. */
static bool merge_options(option_set *merged, const option_set *source,
                          const char *const *omitted_names, GError **error) {
    if (count_size_constraints(source) > 2)
        return set_option_error(
            source, "n", error,
            "can be combined with only one of --fpr, --bits-per-key, -m and --memory");
    for (const option_spec *spec = sweep_section_options; spec->name; spec++) {
        if (omitted_names && g_strv_contains(omitted_names, spec->name))
            continue;
        const char *const *constraint = nullptr;
        for (size_t i = 0; i < G_N_ELEMENTS(size_constraints); i++)
            if (g_strv_contains(size_constraints[i], spec->name))
                constraint = size_constraints[i];
        if (constraint && !check_exclusive_options(source, constraint, false, error))
            return false;
        if (!constraint ||
            (!has_constraint(merged, constraint) && count_size_constraints(merged) < 2))
            inherit_option(merged, source, spec->name);
    }
    return true;
}

/* --measure on the command line does not override a section that names one measurement: it selects
 * or omits that section. An invalid value is reported later, by add_sweep_sections(). */
static bool select_section(const option_set *options, const option_set *section,
                           option_set *merged) {
    g_auto(GStrv) requested = nullptr;
    g_auto(GStrv) declared = nullptr;
    if (!get_option_string_list(options, "measure", measurement_names, &requested, nullptr) ||
        !get_option_string_list(section, "measure", measurement_names, &declared, nullptr) ||
        !requested || !declared || declared[1])
        return true;
    inherit_option(merged, section, "measure");
    return g_strv_contains((const char *const *)requested, declared[0]);
}

static bool has_variant(const GPtrArray *sections, const char *name) {
    for (guint i = 0; i < sections->len; i++) {
        const GArray *variants = ((const sweep_section *)sections->pdata[i])->values[AXIS_VARIANT];
        for (guint j = 0; j < variants->len; j++)
            if (g_strcmp0(g_array_index(variants, axis_value, j).string, name) == 0)
                return true;
    }
    return false;
}

/* A plugin that no section names is measured in all of them. */
static void add_unlisted_plugins(const GPtrArray *sections) {
    for (size_t i = 0; get_plugin(i); i++) {
        const axis_value name = {.string = get_plugin(i)->variant.name};
        if (has_variant(sections, name.string))
            continue;
        for (guint j = 0; j < sections->len; j++) {
            GArray *variants = ((sweep_section *)sections->pdata[j])->values[AXIS_VARIANT];
            if (g_array_index(variants, axis_value, variants->len - 1).string !=
                name.string) /* sections may share it */
                g_array_append_val(variants, name);
        }
    }
}

GPtrArray *build_sweep_sections(const sweep_config *config, const bench_context *bench,
                                bool *is_machine_dependent, GError **error) {
    /* A trace replaces the queries of a preset. */
    static const char *const query_option_names[] = {"hit-rate", "query-distribution", nullptr};
    const char *const *omitted_names =
        has_option(config->options, "preset") && has_option(config->options, "query-trace")
            ? query_option_names
            : nullptr;
    g_autoptr(GPtrArray) sections =
        g_ptr_array_new_with_free_func((GDestroyNotify)free_sweep_section);
    for (guint i = 0; i < config->section_names->len; i++) {
        const option_set *section = config->section_options->pdata[i];
        g_autoptr(option_set) merged = create_option_set(&sweep_syntax);
        if (!select_section(config->options, section, merged))
            continue;
        if (!merge_options(merged, config->options, nullptr, error) ||
            !merge_options(merged, section, omitted_names, error) ||
            !merge_options(merged, config->global_options, omitted_names, error) ||
            !add_sweep_sections(sections, config->section_names->pdata[i], merged, bench,
                                is_machine_dependent, error))
            return nullptr;
    }
    if (sections->len == 0) {
        set_option_error(config->options, "measure", error,
                         "no section of the sweep has that measurement");
        return nullptr;
    }
    add_unlisted_plugins(sections);
    return g_steal_pointer(&sections);
}
