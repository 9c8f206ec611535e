/* bloomlab plan */
#include <math.h>

#include "cli/command.h"
#include "cli/console_reporter.h"
#include "cli/output.h"
#include "cli/plan_output.h"
#include "cli/plan_report.h"
#include "cli/progress.h"
#include "cli/report_output.h"
#include "cli/shape_summary.h"
#include "cli/sizing_options.h"
#include "common/error.h"
#include "common/format.h"
#include "datasets/key_options.h"
#include "harness/advisor/advisor_benchmark.h"
#include "harness/bench/plugin_steps.h"
#include "harness/engine/plugin_guard.h"
#include "harness/engine/plugin_loader.h"
#include "harness/engine/sizing.h"
#include "harness/engine/variant_groups.h"
#include "harness/results/verdict.h"

static constexpr uint64_t MIN_HELD_OUT_KEY_COUNT = 1 << 19; /* those of one timed loop */

static const option_spec plan_options[] = {
    {.name = "fp-cost",
     .value_name = "TIME",
     .help = "The cost of a false positive, such as 20us; the FPR is then chosen too"},
    {.name = "hit-rate",
     .value_name = "P",
     .help = "The fraction of lookups that are for positive keys (default: 10%)"},
    {.name = "output",
     .value_name = "DIR",
     .short_name = 'o',
     .help = "Also write a page with the decision and its figure to this directory"},
    {.name = "deletes", .help = "Keys must be removable"},
    {.name = "static", .help = "All keys are known at the start, and none is added later"},
    {.name = "variant",
     .value_name = "LIST",
     .is_repeatable = true,
     .help = "Choose among these variants, or the groups " VARIANT_GROUP_NAMES
             " (default: layouts,alternatives)"},
    {.name = "call",
     .value_name = "KIND",
     .help =
         "Time batch, single, latency or inline (default: batch, or single with --filter-count)"},
    {.name = "query-distribution",
     .value_name = "NAME",
     .help =
         "How often each key is looked up: uniform (the default), or zipf:S with an exponent S"},
    {.name = "query-trace",
     .value_name = "FILE",
     .help = "Replay these keys as the lookups, in order"},
    {.name = "batch-size", .value_name = "N", .help = "Keys in each batch call"},
    {.name = "filter-count",
     .value_name = "N",
     .help = "Time lookups among this many filters; -n and --memory are for each (default: 1)"},
    {.name = "filters-per-query",
     .value_name = "N",
     .help = "How many of those filters a query probes (default: 1)"},
    {.name = "keys",
     .value_name = "SOURCE",
     .help = "The keys to time with, and for exact sets to store, as for sweep (default: random "
             "64-bit integers)"},
    {.name = "absent",
     .value_name = "FILE",
     .help = "Negative keys for a key file (default: its keys beyond n, and altered copies)"},
    {.name = "seed", .value_name = "SEED", .help = "The seed of those keys (default: 1)"},
    {.name = "no-measure", .help = "Use the models only, and time nothing"},
    {.name = "check", .help = "Exit with 1 if the recommended filter's FPR has the verdict 'fail'"},
    {0},
};

static bool read_workload(const option_set *options, advisor_request *request, GError **error) {
    static const axis_id integer_axes[] = {AXIS_BATCH_SIZE, AXIS_FILTER_COUNT,
                                           AXIS_FILTERS_PER_QUERY};
    case_request *axes = &request->axes;
    *axes = default_case_request;
    for (size_t i = 0; i < G_N_ELEMENTS(integer_axes); i++) {
        const sweep_axis *axis = &sweep_axes[integer_axes[i]];
        axis_value value = get_axis_value(axes, integer_axes[i]);
        if (!get_option_u64(options, axis->option_name, *axis->integer_range, &value.integer,
                            error))
            return false;
        set_axis_value(axes, integer_axes[i], value);
    }
    if (axes->filters_per_query > axes->filter_count)
        return set_option_error(options, "filters-per-query", error, "exceeds --filter-count %u",
                                axes->filter_count);
    if (request->n > BL_MAX_KEYS / axes->filter_count)
        return set_option_error(options, "filter-count", error, "times -n exceeds %s keys",
                                format_count(BL_MAX_KEYS).text);

    size_t call = axes->filter_count > 1 && axes->batch_size == 0 ? CALL_SINGLE : CALL_BATCH;
    request->hit_rate = default_workload.hit_rates[0];
    if (!get_option_choice(options, "call", call_mode_names, &call, error) ||
        !get_option_double(options, "hit-rate", hit_rate_range, &request->hit_rate, error))
        return false;
    request->call = (call_mode)call;
    if (call != CALL_BATCH && axes->batch_size > 0)
        return set_option_error(options, "batch-size", error, "applies only to --call batch");
    if (call == CALL_BATCH && axes->batch_size == 0 && axes->filter_count > 1)
        axes->batch_size = DEFAULT_MULTI_FILTER_BATCH_SIZE;

    const bool has_trace = has_option(options, "query-trace");
    const char *name = get_option_text(options, "query-distribution");
    query_distribution distribution;
    g_autoptr(GError) cause = nullptr;
    if (!parse_query_distribution(name        ? name
                                  : has_trace ? "trace"
                                              : "uniform",
                                  has_trace, &distribution, &cause))
        return set_option_error(options, "query-distribution", error, "%s", cause->message);
    axes->query_distribution = distribution.name;
    return check_exclusive_options(options,
                                   (const char *[]){"query-trace", "query-distribution", nullptr},
                                   false, error) &&
           check_exclusive_options(options, (const char *[]){"query-trace", "hit-rate", nullptr},
                                   false, error);
}

static bool read_request(const option_set *options, advisor_request *request, GError **error) {
    static const double_range cost_range = {.unit = NUMBER_NANOSECONDS, .max = 1e15};
    bl_spec goal = {};
    if (!read_sizing_goal(options, &goal, error) || !require_option(options, "n", error) ||
        !get_option_double(options, "fp-cost", cost_range, &request->fp_cost_ns, error) ||
        !check_exclusive_options(options, (const char *[]){"deletes", "static", nullptr}, false,
                                 error))
        return false;
    request->n = goal.n;
    request->fpr = goal.fpr;
    request->memory_bytes = goal.bytes;
    request->needs_removal = has_option(options, "deletes");
    request->is_static = has_option(options, "static");
    request->goal = goal.fpr > 0 ? GOAL_SPEED : GOAL_FPR;
    if (has_option(options, "fp-cost"))
        request->goal = GOAL_COST;
    if (request->goal == GOAL_FPR && goal.bytes == 0)
        return set_error(error, "no goal is specified: set --fpr, --memory or --fp-cost");
    return read_workload(options, request, error);
}

/* A name without parameters expands to all parameter sets of that variant. Every plugin is a
 * candidate. */
static GStrv read_variants(const option_set *options, GError **error) {
    g_auto(GStrv) names = g_strsplit("layouts,alternatives", ",", -1);
    if (!get_option_string_list(options, "variant", nullptr, &names, error))
        return nullptr;
    g_autoptr(GStrvBuilder) variants = g_strv_builder_new();
    for (char **name = names; *name; name++) {
        if (find_plugin(*name) || expand_variant_group(*name, true, variants))
            continue;
        const bl_variant_info *variant = bl_variant_named(*name);
        if (!variant) {
            set_option_error(options, "variant", error,
                             "'%s' is neither a variant that 'bloomlab info' lists nor one "
                             "of " VARIANT_GROUP_NAMES,
                             *name);
            return nullptr;
        }
        g_strv_builder_addv(variants, strchr(*name, ':') ? (const char *[]){*name, nullptr}
                                                         : (const char **)variant->forms);
    }
    for (size_t i = 0; get_plugin(i); i++)
        g_strv_builder_add(variants, get_plugin(i)->variant.name);
    return g_strv_builder_end(variants);
}

typedef struct plan_keys {
    uint64_t seed;
    dataset *keys;
    query_trace *trace;
} plan_keys;

static void clear_plan_keys(plan_keys *input) {
    free_query_trace(input->trace);
    free_dataset(input->keys);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(plan_keys, clear_plan_keys)

static bool open_trace(const char *path, const key_format *format, advisor_request *request,
                       plan_keys *input, GError **error) {
    const uint64_t positive_count = request->n * request->axes.filter_count;
    input->trace = open_query_trace(path, format, input->keys, error);
    if (!input->trace || !check_trace_key_count(input->trace, positive_count, error))
        return false;
    if (input->trace->input_summary)
        print_diagnostic("--query-trace: %s", input->trace->input_summary);
    const dataset_info *info = get_dataset_info(input->keys);
    if (positive_count > info->max_positive_count)
        return set_error(error,
                         "--query-trace needs all %s positive keys, and %s offers %s; lower -n",
                         format_count(positive_count).text, info->name,
                         format_count(info->max_positive_count).text);
    request->hit_rate = (double)find_trace_positives(input->trace, positive_count) /
                        (double)input->trace->query_count;
    return true;
}

static bool open_keys(const option_set *options, advisor_request *request, plan_keys *input,
                      GError **error) {
    dataset_request source = {.name = get_option_text(options, "keys"),
                              .negative_path = get_option_text(options, "absent"),
                              .seed = BENCH_DEFAULT_SEED};
    if (!get_option_u64(options, "seed", seed_range, &source.seed, error) ||
        !read_key_options(options, &source.format, error))
        return false;
    input->seed = source.seed;
    request->keys = input->keys = open_dataset(&source, error);
    if (!input->keys)
        return false;
    const dataset_info *info = get_dataset_info(input->keys);
    if (info->input_summary)
        print_diagnostic("--keys: %s", info->input_summary);
    request->key_type = source.name ? info->key_type : source.format.type;
    if (has_option(options, "query-trace"))
        return open_trace(get_option_text(options, "query-trace"), &source.format, request, input,
                          error);
    /* A few held-out keys would repeat, and stay in the CPU caches. */
    const uint64_t positive_count = request->n * request->axes.filter_count;
    const bool lacks_negatives =
        info->negative_source == NEGATIVES_HELD_OUT && positive_count <= info->key_count &&
        info->key_count - positive_count < MIN(positive_count, MIN_HELD_OUT_KEY_COUNT);
    return !lacks_negatives || has_option(options, "no-measure") ||
           derive_negative_keys(input->keys, positive_count, error);
}

static void start_step(void *display, const runner_step *step) {
    update_progress(display, step);
    watch_step_plugin(step, nullptr);
}

static bool measure_candidates(GArray *candidates, const advisor_request *request,
                               const plan_keys *input, case_record *fpr_record, GError **error) {
    g_autoptr(cpu_topology) topology = load_cpu_topology(error);
    if (!topology)
        return false;
    bench_context context = create_bench_context(topology, input->keys, input->seed);
    context.trace = input->trace;
    g_autoptr(advisor_benchmark) advisor = create_advisor_benchmark(candidates, request, &context);
    g_autoptr(progress_display) display = start_progress(estimate_advisor_cost_ns(advisor));
    const bool is_done = run_advisor_benchmark(advisor, start_step, display, fpr_record, error);
    unwatch_plugin();
    return is_done;
}

static void set_json_time(json_t *object, const char *name, bool is_known, double ns) {
    json_object_set_new(object, name, is_known && !isnan(ns) ? json_real(ns) : json_null());
}

static json_t *build_candidate_json(const filter_candidate *candidate,
                                    const advisor_request *request) {
    json_t *object = build_model_json(&candidate->shape, candidate->fpr);
    if (candidate->traits.is_plugin && !candidate->traits.has_model)
        json_object_set_new(object, "fpr_model", json_null());
    set_json_time(object, "lookup_ns", candidate->is_measured, candidate->lookup_ns.value);
    set_json_time(object, "lookup_ns_low", candidate->is_measured, candidate->lookup_ns.low);
    set_json_time(object, "lookup_ns_high", candidate->is_measured, candidate->lookup_ns.high);
    set_json_time(object, "insert_ns", candidate->is_measured, candidate->insert_ns);
    set_json_time(object, "remove_ns", candidate->is_measured, candidate->remove_ns);
    if (request->goal == GOAL_COST)
        set_json_time(object, "total_ns", candidate->is_measured,
                      compute_candidate_score(candidate, request).value);
    set_json_time(object, "time_ratio", candidate->is_measured, candidate->time_ratio.value);
    set_json_time(object, "time_ratio_low", candidate->is_measured, candidate->time_ratio.low);
    set_json_time(object, "time_ratio_high", candidate->is_measured, candidate->time_ratio.high);
    json_object_update_new(object,
                           json_pack("{sb sb ss?}", "tied", candidate->is_tied, "too_large",
                                     candidate->is_too_large, "not_timed", candidate->skip_reason));
    return object;
}

static json_t *build_fpr_json(const case_record *fpr_record) {
    const fpr_test_result fpr_test = test_fpr(fpr_record);
    json_t *object =
        json_pack("{sI sI sf sf sf ss}", "queries", (json_int_t)fpr_record->counts.query_count,
                  "false_positives", (json_int_t)fpr_record->counts.false_positive_count,
                  "fpr_measured", fpr_test.fpr.value, "fpr_low", fpr_test.fpr.low, "fpr_high",
                  fpr_test.fpr.high, "verdict", get_verdict_name(fpr_test.verdict));
    for (guint i = 0; fpr_record->metrics && i < fpr_record->metrics->len; i++) {
        const metric *weighted = &g_array_index(fpr_record->metrics, metric, i);
        json_object_set_new(object, weighted->name,
                            json_real(g_array_index(weighted->samples, double, 0)));
    }
    return object;
}

static json_t *build_plan_json(const GArray *candidates, const advisor_request *request,
                               const case_record *fpr_record) {
    json_t *list = json_array();
    for (guint i = 0; i < candidates->len; i++)
        json_array_append_new(list, build_candidate_json(get_candidate(candidates, i), request));
    const filter_candidate *best = get_candidate(candidates, 0);
    const bool is_worthwhile = is_filter_worthwhile(candidates, request);
    g_autofree char *reason = format_plan_reason(candidates, request);
    g_autofree char *spec = is_worthwhile ? format_spec_line(best) : nullptr;
    g_autofree char *build = is_worthwhile ? format_build_command(best) : nullptr;
    return json_pack("{sO? ss ss? ss? so? so sf}", "recommended",
                     is_worthwhile ? json_array_get(list, 0) : nullptr, "reason", reason, "spec",
                     spec, "build", build, "check",
                     fpr_record ? build_fpr_json(fpr_record) : nullptr, "candidates", list,
                     "hit_rate", request->hit_rate);
}

static void warn_of_excluded_plugins(const GArray *candidates, const advisor_request *request) {
    for (size_t i = 0; get_plugin(i); i++) {
        const char *name = get_plugin(i)->variant.name;
        bool is_candidate = false;
        for (guint j = 0; j < candidates->len; j++)
            is_candidate |= g_str_equal(get_candidate(candidates, j)->spec.variant, name);
        if (!is_candidate)
            print_diagnostic("the plugin %s is not a candidate: %s", name,
                             find_exclusion_reason(request, name));
    }
}

static exit_status run_plan(option_set *options, GError **error) {
    advisor_request request = {};
    g_auto(plan_keys) input = {};
    g_auto(GStrv) variants =
        read_request(options, &request, error) && load_plugin_options(options, error)
            ? read_variants(options, error)
            : nullptr;
    if (!variants || !check_report_directory(options, no_csv_names, error) ||
        !open_keys(options, &request, &input, error))
        return EXIT_BAD_INPUT;
    request.variants = (const char *const *)variants;
    g_autoptr(GArray) candidates = list_candidates(&request, error);
    if (!candidates)
        return EXIT_BAD_INPUT;
    warn_of_excluded_plugins(candidates, &request);
    g_auto(case_record) measured_record = {};
    if (!has_option(options, "no-measure") &&
        !measure_candidates(candidates, &request, &input, &measured_record, error))
        return has_error_code(*error, ERROR_VERIFICATION) ? EXIT_CHECK_FAILED : EXIT_BAD_INPUT;
    const case_record *fpr_record =
        measured_record.counts.filter_count > 0 ? &measured_record : nullptr;
    if (!has_option(options, "json"))
        print_plan(candidates, &request, fpr_record);
    else if (!print_json_object(build_plan_json(candidates, &request, fpr_record), error))
        return EXIT_BAD_INPUT;
    if (has_option(options, "output") &&
        !save_plan_report(candidates, &request, fpr_record, options, error))
        return EXIT_BAD_INPUT;
    const bool has_failed = fpr_record && test_fpr(fpr_record).verdict == VERDICT_FAIL;
    return has_failed && has_option(options, "check") ? EXIT_CHECK_FAILED : EXIT_DONE;
}

const command command_plan = {
    .name = "plan",
    .summary = "Recommend a filter for a requirement, by timing the candidates on this machine",
    .details =
        "With --fpr, the fastest lookup wins; with --memory alone, the lowest FPR; with\n"
        "--fp-cost, the lowest lookup time plus time lost to false positives. --fpr and\n"
        "--memory are limits in every case.\n"
        "\n"
        "  bloomlab plan -n 100M --fpr 0.1% --hit-rate 10%\n"
        "  bloomlab plan -n 5M --memory 8MiB --deletes\n"
        "  bloomlab plan -n 1M --fp-cost 20us\n"
        "  bloomlab plan -n 50k --fpr 1% --static --filter-count 2000 --filters-per-query 8\n",
    .syntax.groups = {sizing_goal_options, plan_options, plugin_options, key_options,
                      image_format_options, force_options, json_options},
    .run = run_plan,
};
