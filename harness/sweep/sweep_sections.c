#include "harness/sweep/sweep_sections.h"

#include "common/options/list_parser.h"
#include "harness/bench/measurement_registry.h"
#include "harness/engine/plugin_loader.h"
#include "harness/engine/sizing.h"
#include "harness/engine/variant_groups.h"

#define MEASUREMENT(SUFFIX, prefix, name, ...) name ", "
static const char MEASURE_OPTION_HELP[] =
#include "harness/results/measurements.def"
    "or several (default: accuracy and speed)";
#undef MEASUREMENT

static constexpr uint64_t DEFAULT_MULTI_FILTER_KEY_COUNT = 100'000;

#define LIST_OPTION(option, short_option, help_text)                                               \
    {(option), "LIST", (help_text), (short_option), .is_repeatable = true}

const option_spec sweep_section_options[] = {
#define AXIS(NAME, member, TYPE, key, default_value, option, short_option, help_text, ...)         \
    LIST_OPTION(option, short_option, help_text),
#define OPTION(...) {__VA_ARGS__},
#include "harness/results/sweep_axes.def"
    LIST_OPTION("hit-rate", 0, "Fractions of the timed lookups that are hits (default: 10%)"),
    LIST_OPTION("op", 0, "insert, lookup, remove (default: all three)"),
    LIST_OPTION("call", 0, "batch, single, latency, inline (default: the first three)"),
    {.name = "queries",
     .value_name = "N",
     .help = "Negative lookups per accuracy case (default: as many as a verdict needs)"},
    {.name = "max-queries", .value_name = "N", .help = "A limit on that default (default: 200M)"},
    {},
};

typedef struct section_parser {
    const option_set *options;
    const bench_context *bench;
    uint64_t max_level_bytes;
    uint64_t max_filter_count;
    bool is_machine_dependent;
    GError **error;
} section_parser;

void free_sweep_section(sweep_section *section) {
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++)
        g_clear_pointer(&section->values[axis], g_array_unref);
    g_free(section->name);
    g_free(section);
}

/* Creates *values if it is nullptr. */
static void append_axis_value(GArray **values, axis_value value) {
    if (!*values)
        *values = g_array_new(false, false, sizeof value);
    g_array_append_val(*values, value);
}

static bool is_keyword(const char *token, const char *keyword) {
    return g_ascii_strcasecmp(token, keyword) == 0;
}

/* ---- String axes ---- */

/* Adds the names that `token` stands for, or fails with the library's list of valid names. */
typedef bool name_expander(section_parser *parser, const char *token, GStrvBuilder *names,
                           bl_error *detail);

static bool add_valid_name(bl_spec spec, const char *name, GStrvBuilder *names, bl_error *detail) {
    spec.n = 1000;
    spec.m = 10000;
    g_strv_builder_add(names, name);
    return bl_size(&spec, &(bl_shape){}, detail) != BL_INVALID;
}

static void add_group_member(const section_parser *parser, const char *name, GStrvBuilder *names) {
    if (!parser->bench->has_first_release_groups || is_in_first_release(name))
        g_strv_builder_add(names, name);
}

static bool add_group_members(const section_parser *parser, const char *token,
                              GStrvBuilder *names) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const bool is_group = expand_variant_group(token, false, builder);
    g_auto(GStrv) members = g_strv_builder_end(builder);
    for (char **member = members; *member; member++)
        add_group_member(parser, *member, names);
    return is_group;
}

static bool expand_variant(section_parser *parser, const char *token, GStrvBuilder *names,
                           bl_error *detail) {
    const loaded_plugin *plugin = find_plugin(token);
    if (plugin)
        g_strv_builder_add(names, plugin->variant.name);
    if (plugin || add_group_members(parser, token, names) ||
        add_valid_name((bl_spec){.variant = token}, token, names, detail))
        return true;
    for (size_t i = 0; get_plugin(i); i++) {
        g_strlcat(detail->message, i == 0 ? "; the plugins are " : ", ", sizeof detail->message);
        g_strlcat(detail->message, get_plugin(i)->variant.name, sizeof detail->message);
    }
    return false;
}

static bool expand_hash(section_parser *parser, const char *token, GStrvBuilder *names,
                        bl_error *detail) {
    g_autofree char *name = g_ascii_strdown(token, -1);
    if (!is_keyword(token, "all"))
        return add_valid_name((bl_spec){.hash = name}, name, names, detail);
    for (size_t i = 0; bl_hash_name_at(i); i++)
        add_group_member(parser, bl_hash_name_at(i), names);
    return true;
}

static bool expand_isa(section_parser *parser, const char *token, GStrvBuilder *names,
                       bl_error *detail) {
    if (!*token || is_keyword(token, "best")) {
        g_strv_builder_add(names, "");
        return true;
    }
    parser->is_machine_dependent |= is_keyword(token, "all");
    bool is_found = false;
    for (size_t i = 0; bl_isa_name_at(i); i++) {
        if (is_keyword(token, "all") || is_keyword(token, bl_isa_name_at(i))) {
            g_strv_builder_add(names, bl_isa_name_at(i));
            is_found = true;
        }
    }
    return is_found || add_valid_name((bl_spec){.isa = token}, token, names, detail);
}

static bool expand_query_distribution(section_parser *parser, const char *token,
                                      GStrvBuilder *names, bl_error *detail) {
    query_distribution distribution;
    g_autoptr(GError) error = nullptr;
    if (!parse_query_distribution(token, parser->bench->trace != nullptr, &distribution, &error)) {
        g_strlcpy(detail->message, error->message, sizeof detail->message);
        return false;
    }
    g_strv_builder_add(names, distribution.name);
    return true;
}

/* An axis without an expander accepts any string. */
static name_expander *const name_expanders[AXIS_COUNT] = {[AXIS_VARIANT] = expand_variant,
                                                          [AXIS_HASH] = expand_hash,
                                                          [AXIS_ISA] = expand_isa,
                                                          [AXIS_QUERY_DISTRIBUTION] =
                                                              expand_query_distribution};

static bool parse_string_axis(section_parser *parser, axis_id axis, GArray **values) {
    const char *option = sweep_axes[axis].option_name;
    const char *default_token = get_axis_value(&default_case_request, axis).string;
    g_auto(GStrv) tokens = g_strdupv((char *[]){(char *)default_token, nullptr});
    if (!get_option_string_list(parser->options, option, nullptr, &tokens, parser->error))
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **token = tokens; *token; token++) {
        bl_error detail;
        if (!name_expanders[axis])
            g_strv_builder_add(builder, *token);
        else if (!name_expanders[axis](parser, *token, builder, &detail))
            return set_option_error(parser->options, option, parser->error, "%s", detail.message);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    for (char **name = names; *name; name++)
        append_axis_value(values, (axis_value){.string = g_intern_string(*name)});
    return true;
}

/* ---- Integer axes with keywords for this machine's values ---- */

static bool expand_memory_level(const section_parser *parser, const char *token, GArray **values) {
    for (memory_level level = LEVEL_L1; level < LEVEL_COUNT; level++) {
        if (is_keyword(token, memory_level_names[level])) {
            const uint64_t bytes =
                get_memory_level_bytes(get_machine_record(parser->bench->topology), level);
            append_axis_value(values, (axis_value){MIN(bytes, parser->max_level_bytes)});
            return true;
        }
    }
    return false;
}

static bool expand_all_threads(const section_parser *parser, const char *token, GArray **values) {
    if (!is_keyword(token, "all"))
        return false;
    const machine_record *machine = get_machine_record(parser->bench->topology);
    const uint64_t core_count = MIN(machine->core_count, BL_MAX_THREADS);
    const uint64_t max_thread_count = MIN(machine->hardware_thread_count, BL_MAX_THREADS);
    for (uint64_t thread_count = 1; thread_count < core_count; thread_count *= 2)
        append_axis_value(values, (axis_value){thread_count});
    append_axis_value(values, (axis_value){core_count});
    if (max_thread_count > core_count)
        append_axis_value(values, (axis_value){max_thread_count});
    return true;
}

static const struct {
    /* Appends the values of a keyword. Returns false if `token` is not one. */
    bool (*expand)(const section_parser *parser, const char *token, GArray **values);
    const char *description;
} integer_keywords[AXIS_COUNT] = {[AXIS_MEMORY] = {expand_memory_level, "L1, L2, L3 or DRAM"},
                                  [AXIS_THREADS] = {expand_all_threads, "all"}};

static bool parse_keyword_axis(section_parser *parser, axis_id axis, GArray **values) {
    const char *option = sweep_axes[axis].option_name;
    g_auto(GStrv) tokens = nullptr;
    if (!get_option_string_list(parser->options, option, nullptr, &tokens, parser->error))
        return false;
    for (char **token = tokens; token && *token; token++) {
        if (integer_keywords[axis].expand(parser, *token, values)) {
            parser->is_machine_dependent = true;
            continue;
        }
        g_autoptr(GError) cause = nullptr;
        g_autoptr(GArray) numbers = parse_u64_list(*token, *sweep_axes[axis].integer_range, &cause);
        if (!numbers)
            return set_option_error(parser->options, option, parser->error, "%s; or %s",
                                    cause->message, integer_keywords[axis].description);
        if (*values && (*values)->len > SWEEP_MAX_CASES)
            return set_option_error(parser->options, option, parser->error,
                                    "may have at most %d values", SWEEP_MAX_CASES);
        for (guint i = 0; i < numbers->len; i++)
            append_axis_value(values, (axis_value){g_array_index(numbers, uint64_t, i)});
    }
    return true;
}

/* ---- Sections ---- */

/* An array of uint64_t or of double is also one of axis_value. */
static_assert(sizeof(axis_value) == sizeof(uint64_t));

static bool parse_axis(section_parser *parser, axis_id axis, GArray **values) {
    const sweep_axis *descriptor = &sweep_axes[axis];
    const char *option = descriptor->option_name;
    const bool is_set = has_option(parser->options, option);
    if (!is_set && descriptor->is_optional)
        return true;
    if (descriptor->type == FIELD_STRING)
        return parse_string_axis(parser, axis, values);
    const axis_value default_value = get_axis_value(&default_case_request, axis);
    if (!is_set && default_value.integer != 0) /* --save-config writes such a default */
        append_axis_value(values, default_value);
    if (integer_keywords[axis].expand)
        return parse_keyword_axis(parser, axis, values);
    return descriptor->integer_range
               ? get_option_u64_list(parser->options, option, *descriptor->integer_range, values,
                                     parser->error)
               : get_option_double_list(parser->options, option, *descriptor->double_range, values,
                                        parser->error);
}

/* Bit i of *mask is set if the option lists choices[i]. An unset option leaves it unchanged. */
static bool parse_choice_mask(const section_parser *parser, const char *option,
                              const char *const *choices, unsigned *mask) {
    g_auto(GStrv) selected = nullptr;
    if (!get_option_string_list(parser->options, option, choices, &selected, parser->error))
        return false;
    if (selected)
        *mask = 0;
    for (unsigned i = 0; selected && choices[i]; i++)
        *mask |= (unsigned)g_strv_contains((const char *const *)selected, choices[i]) << i;
    return true;
}

static bool parse_workload(const section_parser *parser, workload *result) {
    static constexpr u64_range QUERY_COUNT_RANGE = {.min = 1, .max = UINT64_C(1) << 50};
    const option_set *options = parser->options;
    GError **error = parser->error;
    *result = default_workload;
    g_autoptr(GArray) hit_rates = nullptr;
    if (!get_option_double_list(options, "hit-rate", hit_rate_range, &hit_rates, error))
        return false;
    if (hit_rates && hit_rates->len > WORKLOAD_MAX_HIT_RATES)
        return set_option_error(options, "hit-rate", error, "may have at most %d values",
                                WORKLOAD_MAX_HIT_RATES);
    if (hit_rates) {
        result->hit_rate_count = hit_rates->len;
        memcpy(result->hit_rates, hit_rates->data, hit_rates->len * sizeof(double));
    }
    return parse_choice_mask(parser, "op", timed_op_names, &result->op_mask) &&
           parse_choice_mask(parser, "call", call_mode_names, &result->call_mask) &&
           get_option_u64(options, "queries", QUERY_COUNT_RANGE, &result->query_count, error) &&
           get_option_u64(options, "max-queries", QUERY_COUNT_RANGE, &result->max_query_count,
                          error);
}

/* The key file must have enough keys for the highest load and filter count. */
static uint64_t compute_file_key_count(const section_parser *parser, const GArray *loads) {
    double max_load = 1;
    for (guint i = 0; i < loads->len; i++)
        max_load = MAX(max_load, g_array_index(loads, axis_value, i).number);
    const uint64_t key_count = get_dataset_info(parser->bench->keys)->default_positive_count;
    return MAX((uint64_t)((double)key_count / max_load) / parser->max_filter_count, 1);
}

/* Adds defaults until the section has two of: the key count, the memory, and the memory per key. */
static void add_default_sizes(section_parser *parser, sweep_section *section) {
    const dataset_info *keys = get_dataset_info(parser->bench->keys);
    GArray **values = section->values;
    const bool has_memory = values[AXIS_M] || values[AXIS_MEMORY];
    const bool has_bits_or_fpr = values[AXIS_FPR] || values[AXIS_BITS_PER_KEY];
    if (!values[AXIS_N] && !(has_memory && has_bits_or_fpr) && keys->default_positive_count > 0)
        append_axis_value(&values[AXIS_N],
                          (axis_value){compute_file_key_count(parser, values[AXIS_LOAD])});
    if (!has_bits_or_fpr && !(has_memory && values[AXIS_N]))
        append_axis_value(&values[AXIS_FPR], (axis_value){.number = SIZING_DEFAULT_FPR});
    if (values[AXIS_N] || has_memory)
        return;
    const uint64_t default_key_count = parser->max_filter_count > 1
                                           ? DEFAULT_MULTI_FILTER_KEY_COUNT
                                           : section->measurement->default_key_count;
    if (default_key_count) {
        append_axis_value(&values[AXIS_N], (axis_value){default_key_count});
        return;
    }
    parser->is_machine_dependent = true;
    for (const char *const *level = memory_level_names; *level; level++)
        expand_memory_level(parser, *level, &values[AXIS_MEMORY]);
}

/* A trace is the default distribution, and has its own hit rate. */
static bool apply_trace(const section_parser *parser, sweep_section *section) {
    const char *trace_name = g_intern_static_string("trace");
    GArray **distributions = &section->values[AXIS_QUERY_DISTRIBUTION];
    if (!*distributions)
        append_axis_value(distributions, (axis_value){.string = trace_name});
    guint trace_count = 0;
    for (guint i = 0; i < (*distributions)->len; i++)
        trace_count += g_array_index(*distributions, axis_value, i).string == trace_name;
    if (trace_count == 0)
        return set_option_error(parser->options, "query-distribution", parser->error,
                                "leaves --query-trace unused; add 'trace' to compare them");
    if (trace_count < (*distributions)->len)
        return true;
    section->workload.hit_rate_count = 0;
    return !has_option(parser->options, "hit-rate") ||
           set_option_error(
               parser->options, "hit-rate", parser->error,
               "cannot be combined with --query-trace, whose keys decide the hit rate");
}

static bool parse_section(section_parser *parser, sweep_section *section) {
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++)
        if (!parse_axis(parser, axis, &section->values[axis]))
            return false;
    const GArray *filter_counts = section->values[AXIS_FILTER_COUNT];
    for (guint i = 0; filter_counts && i < filter_counts->len; i++)
        parser->max_filter_count =
            MAX(parser->max_filter_count, g_array_index(filter_counts, axis_value, i).integer);
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++)
        if (sweep_axes[axis].scope == SCOPE_TIMING && !section->measurement->is_timed)
            g_clear_pointer(&section->values[axis], g_array_unref);
    add_default_sizes(parser, section);
    return parse_workload(parser, &section->workload) &&
           (!parser->bench->trace || apply_trace(parser, section));
}

/* A batch size applies only to batch calls, so the other calls move to a section without one. */
static bool apply_batch_sizes(const section_parser *parser, sweep_section *section,
                              GPtrArray *sections) {
    GArray **batch_sizes = &section->values[AXIS_BATCH_SIZE];
    const unsigned single_key_mask = section->workload.call_mask & ~(1U << CALL_BATCH);
    if (section->workload.call_mask == single_key_mask)
        return !*batch_sizes ||
               set_option_error(parser->options, "batch-size", parser->error,
                                "applies only to batch calls; add batch to --call");
    if (!*batch_sizes && parser->max_filter_count > 1)
        append_axis_value(batch_sizes, (axis_value){DEFAULT_MULTI_FILTER_BATCH_SIZE});
    if (!*batch_sizes || single_key_mask == 0)
        return true;
    sweep_section *single_key = g_memdup2(section, sizeof *section);
    single_key->name = g_strchug(g_strconcat(section->name, " single-key", nullptr));
    single_key->values[AXIS_BATCH_SIZE] = nullptr;
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++)
        if (single_key->values[axis])
            g_array_ref(single_key->values[axis]);
    single_key->workload.call_mask = single_key_mask;
    section->workload.call_mask = 1U << CALL_BATCH;
    g_ptr_array_add(sections, single_key);
    return true;
}

bool add_sweep_sections(GPtrArray *sections, const char *name, const option_set *options,
                        const bench_context *bench, bool *is_machine_dependent, GError **error) {
    section_parser parser = {options, bench, .max_level_bytes = UINT64_MAX, .max_filter_count = 1,
                             .error = error};
    unsigned measurement_mask = 0;
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++)
        measurement_mask |= (unsigned)get_measurement_ops(kind)->is_default << kind;
    if (!parse_choice_mask(&parser, "measure", measurement_names, &measurement_mask) ||
        !get_option_u64(options, "cap-levels", memory_bytes_range, &parser.max_level_bytes, error))
        return false;
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++) {
        if (!(measurement_mask >> kind & 1))
            continue;
        sweep_section *section = g_new(sweep_section, 1);
        *section = (sweep_section){g_strdup(name), kind, .measurement = get_measurement_ops(kind)};
        g_ptr_array_add(sections, section);
        if (!parse_section(&parser, section) ||
            (section->measurement->is_timed && !apply_batch_sizes(&parser, section, sections)))
            return false;
    }
    *is_machine_dependent |= parser.is_machine_dependent;
    return true;
}
