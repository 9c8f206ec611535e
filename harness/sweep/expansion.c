#include "harness/sweep/expansion.h"

#include <inttypes.h>

#include "common/format.h"
#include "common/parallel_for.h"
#include "harness/bench/case_resolver.h"
#include "harness/engine/plugin_loader.h"

static constexpr size_t SWEEP_ID_LENGTH = 16;

/* The cases of one filter. They differ only on the axes outside SCOPE_FILTER. */
typedef struct case_group {
    bench_case prototype;
    const sweep_section *section;
    GError *error; /* from resolving the prototype */
    guint first_index;
    guint case_count;
    double cost_ns;
} case_group;

typedef enum axis_subset { FILTER_AXES, EXECUTION_AXES } axis_subset;

/* Returns how many values `axis` contributes to the combinations of `subset`, or 0 for none. */
static guint count_axis_values(const sweep_section *section, axis_subset subset, axis_id axis) {
    if (!section->values[axis] ||
        (sweep_axes[axis].scope == SCOPE_FILTER) != (subset == FILTER_AXES))
        return 0;
    return subset == FILTER_AXES || section->measurement->is_timed ? section->values[axis]->len : 1;
}

/* Returns a double, since the product of long lists overflows any integer. */
static double count_combinations(const sweep_section *section, axis_subset subset) {
    double count = 1;
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++)
        count *= MAX(count_axis_values(section, subset, axis), 1);
    return count;
}

/* Decodes `index` as a mixed-radix number, whose lowest digit is the axis with the deepest loop. */
static void apply_combination(const sweep_section *section, axis_subset subset, uint64_t index,
                              case_request *request) {
    for (int depth = AXIS_COUNT; depth >= 0; depth--) {
        for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
            const guint radix = count_axis_values(section, subset, axis);
            if (radix == 0 || sweep_axes[axis].loop_depth != depth)
                continue;
            set_axis_value(request, axis,
                           g_array_index(section->values[axis], axis_value, index % radix));
            index /= radix;
        }
    }
}

static void clear_case_group(void *group) {
    g_clear_error(&((case_group *)group)->error);
}

static GArray *list_case_groups(const GPtrArray *sections, GError **error) {
    double case_count = 0;
    for (guint i = 0; i < sections->len; i++)
        case_count += count_combinations(sections->pdata[i], FILTER_AXES) *
                      count_combinations(sections->pdata[i], EXECUTION_AXES);
    if (case_count > SWEEP_MAX_CASES) {
        set_error(error, "this sweep has %.3g cases, and the limit is %s; shorten its lists",
                  case_count, format_count(SWEEP_MAX_CASES).text);
        return nullptr;
    }
    GArray *groups = g_array_new(false, true, sizeof(case_group));
    g_array_set_clear_func(groups, clear_case_group);
    for (guint i = 0; i < sections->len; i++) {
        const sweep_section *section = sections->pdata[i];
        const uint64_t group_count = (uint64_t)count_combinations(section, FILTER_AXES);
        for (uint64_t index = 0; index < group_count; index++) {
            case_record record = {
                .kind = section->kind, .section = section->name, .request = default_case_request};
            apply_combination(section, FILTER_AXES, index, &record.request);
            const case_group group = {{.record = record, .workload = &section->workload},
                                      .section = section};
            g_array_append_val(groups, group);
        }
    }
    return groups;
}

typedef struct expansion_state {
    const bench_context *bench;
    uint32_t repetition_count;
    GArray *groups; /* of case_group */
    GPtrArray *cases;
    GHashTable *descriptions; /* of the cases so far */
    GChecksum *digest;        /* of the same, for the sweep_id */
} expansion_state;

/* Resolves the group only if `is_plugin` describes it. */
static void resolve_group(const expansion_state *state, uint64_t index, bool is_plugin) {
    case_group *group = &g_array_index(state->groups, case_group, index);
    if ((find_plugin(group->prototype.record.request.variant) != nullptr) == is_plugin &&
        !resolve_case(&group->prototype, state->bench, &group->error))
        g_assert(group->error);
}

static void resolve_builtin_group(void *state, uint32_t, uint64_t index) {
    resolve_group(state, index, false);
}

static void add_group_cases(const expansion_state *state, case_group *group) {
    const dataset *keys = state->bench->keys;
    const uint64_t case_count = (uint64_t)count_combinations(group->section, EXECUTION_AXES);
    const measurement_ops *measurement = group->section->measurement;
    const uint32_t repetition_count =
        is_repeated_measurement(group->prototype.record.kind) ? state->repetition_count : 1;
    group->first_index = state->cases->len;
    for (uint64_t i = 0; i < case_count; i++) {
        bench_case benchmark = group->prototype;
        apply_combination(group->section, EXECUTION_AXES, i, &benchmark.record.request);
        /* Everything that determines the results. Format-stable: sweep_id hashes this text. */
        g_autofree char *key = format_case_key(&benchmark);
        GString *text = g_string_new(key);
        measurement->describe(&benchmark, text);
        const loaded_plugin *plugin = find_plugin(benchmark.record.request.variant);
        if (plugin)
            g_string_append_printf(text, " %s", plugin->sha256);
        char *description = g_string_free(g_string_append_c(text, '\n'), false);
        if (!g_hash_table_add(state->descriptions, description))
            continue;
        g_checksum_update(state->digest, (const guchar *)description, -1);
        benchmark.record.index = state->cases->len;
        g_autoptr(GError) skip_error = group->error ? g_error_copy(group->error) : nullptr;
        if (!skip_error)
            group->cost_ns += repetition_count * measurement->estimate_cost_ns(&benchmark, keys);
        if (!skip_error && measurement->estimate_fill_cost_ns &&
            benchmark.record.request.filter_count > 1)
            group->cost_ns += measurement->estimate_fill_cost_ns(&benchmark, keys);
        if (skip_error || !check_case_resources(&benchmark, state->bench, &skip_error))
            benchmark.record.skip_reason = g_intern_string(skip_error->message);
        g_ptr_array_add(state->cases, g_memdup2(&benchmark, sizeof benchmark));
    }
    group->case_count = state->cases->len - group->first_index;
    if (group->cost_ns > 0 && measurement->estimate_fill_cost_ns)
        group->cost_ns += measurement->estimate_fill_cost_ns(&group->prototype, keys);
}

/* A key file is identified by its keys, not by its path, so that a copy gives the same sweep_id. */
static GChecksum *start_digest(const bench_context *bench, uint32_t repetition_count) {
    const dataset_info *keys = get_dataset_info(bench->keys);
    const bool is_generated = keys->negative_source == NEGATIVES_GENERATED;
    g_autofree char *text =
        g_strdup_printf("%" PRIu64 " %u %d %" PRIu64 " %s\n", bench->seed, repetition_count,
                        keys->key_type, keys->digest, is_generated ? keys->name : "");
    GChecksum *digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(digest, (const guchar *)text, -1);
    if (bench->trace) {
        g_autofree char *trace_text = g_strdup_printf("trace %" PRIu64 "\n", bench->trace->digest);
        g_checksum_update(digest, (const guchar *)trace_text, -1);
    }
    return digest;
}

static bool add_cases(const expansion_state *state, GError **error) {
    for (guint i = 0; i < state->groups->len; i++) {
        case_group *group = &g_array_index(state->groups, case_group, i);
        if (group->error && !has_error_code(group->error, ERROR_UNSUPPORTED)) {
            g_propagate_error(error, g_steal_pointer(&group->error));
            return false;
        }
        add_group_cases(state, group);
    }
    for (guint i = 0; i < state->cases->len; i++)
        if (!((const bench_case *)state->cases->pdata[i])->record.skip_reason)
            return true;
    const case_record *first = &((const bench_case *)state->cases->pdata[0])->record;
    return set_error(error, "no case of this sweep can run; %s: %s", first->request.variant,
                     first->skip_reason);
}

static int compare_descending_costs(const void *left, const void *right) {
    const double left_ns = ((const case_group *)left)->cost_ns;
    const double right_ns = ((const case_group *)right)->cost_ns;
    return (left_ns < right_ns) - (left_ns > right_ns);
}

/* Longest-processing-time-first scheduling; GLib's sort is stable. A group is never split, so that
 * its ISAs and thread counts are compared on one machine. */
static GPtrArray *select_shard_cases(const expansion_state *state, const run_record *run) {
    g_autofree double *shard_costs_ns = g_new0(double, run->shard_count);
    g_autofree bool *is_selected = g_new0(bool, state->cases->len);
    g_array_sort(state->groups, compare_descending_costs);
    for (guint i = 0; i < state->groups->len; i++) {
        const case_group *group = &g_array_index(state->groups, case_group, i);
        uint32_t min_shard = 0;
        for (uint32_t shard = 1; shard < run->shard_count; shard++)
            if (shard_costs_ns[shard] < shard_costs_ns[min_shard])
                min_shard = shard;
        shard_costs_ns[min_shard] += group->cost_ns;
        for (guint j = 0; j < group->case_count; j++)
            is_selected[group->first_index + j] = min_shard == run->shard_index;
    }
    GPtrArray *shard_cases = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < state->cases->len; i++)
        if (is_selected[i])
            g_ptr_array_add(shard_cases, g_steal_pointer(&state->cases->pdata[i]));
    return shard_cases;
}

GPtrArray *expand_sweep_sections(const GPtrArray *sections, const bench_context *bench,
                                 run_record *run, GError **error) {
    g_autoptr(GArray) groups = list_case_groups(sections, error);
    if (!groups)
        return nullptr;
    g_autoptr(GPtrArray) cases = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) descriptions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GChecksum) digest = start_digest(bench, run->repetition_count);
    expansion_state state = {bench, run->repetition_count, groups, cases, descriptions, digest};
    parallel_for(bench->worker_count, groups->len, resolve_builtin_group, &state);
    for (guint i = 0; i < groups->len; i++)
        resolve_group(&state, i, true);
    if (!add_cases(&state, error))
        return nullptr;
    GPtrArray *shard_cases = select_shard_cases(&state, run);
    g_autofree char *sweep_id = g_strndup(g_checksum_get_string(digest), SWEEP_ID_LENGTH);
    run->sweep_id = g_intern_string(sweep_id);
    run->sweep_case_count = cases->len;
    run->shard_case_count = shard_cases->len;
    return shard_cases;
}
