#include "harness/sweep/session.h"

#include "common/format.h"
#include "harness/bench/plugin_steps.h"
#include "harness/engine/plugin_guard.h"
#include "harness/engine/sizing.h"
#include "harness/engine/variant_groups.h"
#include "harness/results/records_reader.h"
#include "harness/results/records_writer.h"
#include "harness/results/redaction.h"
#include "harness/sweep/expansion.h"

#define OTHER_DIRECTORY_HINT "; use -o with another directory, or --force to replace it"

static constexpr int MAX_SHARD_COUNT = 10'000;
static constexpr u64_range REPETITION_RANGE = {.min = 1, .max = 1000};
static constexpr u64_range WORKER_COUNT_RANGE = {.min = 1, .max = BL_MAX_THREADS};

static bool read_shard_option(const option_set *options, run_record *run, GError **error) {
    const char *text = get_option_text(options, "shard");
    g_auto(GStrv) fields = g_strsplit(text ? text : "0/1", "/", -1);
    uint64_t index = 0;
    uint64_t count = 0;
    if (g_strv_length(fields) != 2 ||
        !parse_u64(fields[1], (u64_range){.min = 1, .max = MAX_SHARD_COUNT}, &count, nullptr) ||
        !parse_u64(fields[0], (u64_range){.max = count - 1}, &index, nullptr))
        return set_option_error(options, "shard", error,
                                "expected I/N, with N from 1 to %d and I from 0 to N-1",
                                MAX_SHARD_COUNT);
    run->shard_index = (uint32_t)index;
    run->shard_count = (uint32_t)count;
    return true;
}

static bool init_run_record(sweep_session *session, GError **error) {
    const option_set *options = session->options;
    run_record *run = &session->run;
    uint64_t repetition_count = DEFAULT_REPETITION_COUNT;
    run->seed = BENCH_DEFAULT_SEED;
    if (!read_shard_option(options, run, error) ||
        !get_option_u64(options, "seed", seed_range, &run->seed, error) ||
        !get_option_u64(options, "repetitions", REPETITION_RANGE, &repetition_count, error))
        return false;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *start_time = g_date_time_format(now, "%FT%TZ");
    run->start_time = g_intern_string(start_time);
    run->repetition_count = (uint32_t)repetition_count;
    run->command = session->config->command;
    run->label = has_option(options, "label") ? get_option_text(options, "label") : "";
    run->software = get_software_record();
    return true;
}

/* These texts are stored in results.jsonl. */
static char *describe_negative_origin(const dataset_info *info, const char *negative_path) {
    if (info->negative_origin)
        return g_strdup(info->negative_origin);
    if (info->negative_source == NEGATIVES_GENERATED)
        return g_strdup("later keys of the same generator, which never repeats one");
    if (info->negative_source == NEGATIVES_HELD_OUT)
        return g_strdup_printf(
            "held out: those of the file's %s distinct keys that were not inserted",
            format_count(info->key_count).text);
    return g_strdup_printf(
        "the %s distinct keys of %s that are not members (%s dropped as members)",
        format_count(info->key_count - info->max_positive_count).text, negative_path,
        format_count(info->overlap_count).text);
}

static bool open_keys(sweep_session *session, GError **error) {
    dataset_request request = {.name = get_option_text(session->options, "keys"),
                               .negative_path = get_option_text(session->options, "absent"),
                               .seed = session->run.seed};
    if (!read_key_options(session->options, &request.format, error))
        return false;
    session->keys = open_dataset(&request, error);
    if (!session->keys)
        return false;
    const char *trace_path = get_option_text(session->options, "query-trace");
    if (trace_path) {
        session->trace = open_query_trace(trace_path, &request.format, session->keys, error);
        if (!session->trace)
            return false;
    }
    const dataset_info *info = get_dataset_info(session->keys);
    g_autofree char *negative_origin = describe_negative_origin(info, request.negative_path);
    session->run.keys = (keys_record){
        .source = info->name,
        .type = key_type_names[info->key_type],
        .negative_origin = g_intern_string(negative_origin),
        .positive_count = info->default_positive_count,
        .negative_count =
            info->default_positive_count ? info->key_count - info->default_positive_count : 0,
    };
    return true;
}

static bool init_bench_context(sweep_session *session, GError **error) {
    session->topology = load_cpu_topology(error);
    if (!session->topology || !open_keys(session, error))
        return false;
    session->run.machine = *get_machine_record(session->topology);
    session->bench = create_bench_context(session->topology, session->keys, session->run.seed);
    session->bench.trace = session->trace;
    uint64_t worker_count = session->bench.worker_count;
    if (!get_option_u64(session->options, "jobs", WORKER_COUNT_RANGE, &worker_count, error))
        return false;
    session->bench.worker_count = (uint32_t)worker_count;
    return true;
}

sweep_session *open_sweep_session(option_set *options, GError **error) {
    g_autoptr(sweep_session) session = g_new0(sweep_session, 1);
    session->options = options;
    session->config = load_sweep_config(options, error);
    if (!session->config || !load_plugin_options(options, error) ||
        !init_run_record(session, error) || !init_bench_context(session, error))
        return nullptr;
    session->sections = build_sweep_sections(session->config, &session->bench,
                                             &session->is_machine_dependent, error);
    return session->sections ? g_steal_pointer(&session) : nullptr;
}

static void clear_session_cases(sweep_session *session) {
    g_free(session->directory);
    g_clear_pointer(&session->cases, g_ptr_array_unref);
    g_clear_pointer(&session->sections, g_ptr_array_unref);
}

void free_sweep_session(sweep_session *session) {
    clear_session_cases(session);
    g_clear_pointer(&session->trace, free_query_trace);
    g_clear_pointer(&session->keys, free_dataset);
    g_clear_pointer(&session->topology, free_cpu_topology);
    g_clear_pointer(&session->config, free_sweep_config);
    g_free(session);
}

static bool list_cases(sweep_session *session, GError **error) {
    run_record *run = &session->run;
    session->cases = expand_sweep_sections(session->sections, &session->bench, run, error);
    if (!session->cases)
        return false;
    for (guint i = 0; i < session->cases->len; i++)
        redact_case_record(&((bench_case *)session->cases->pdata[i])->record, run);
    redact_run_record(run);
    /* The default name contains the sweep_id, so that the same command resumes the same run. */
    if (has_option(session->options, "output"))
        session->directory = g_strdup(get_option_text(session->options, "output"));
    else if (run->shard_count == 1)
        session->directory = g_strdup_printf("runs/sweep-%.8s", run->sweep_id);
    else
        session->directory =
            g_strdup_printf("runs/sweep-%.8s/shard-%u", run->sweep_id, run->shard_index);
    return true;
}

static bool has_timed_cases(const sweep_session *session) {
    for (guint i = 0; i < session->cases->len; i++)
        if (is_repeated_measurement(((const bench_case *)session->cases->pdata[i])->record.kind))
            return true;
    return false;
}

static char *describe_build(const software_record *software) {
    return g_strdup_printf("bloomlab %s (%s, Highway %s, xxHash %s)", software->bloomlab,
                           software->compiler, software->highway, software->xxhash);
}

/* The sweep_id differs too, but does not tell why. */
static bool check_plugin_builds(const char *directory, const run_results *stored, GError **error) {
    for (guint i = 0; i < stored->cases->len; i++) {
        const case_shape *shape = &((const case_record *)stored->cases->pdata[i])->shape;
        const loaded_plugin *plugin = find_plugin(shape->variant);
        if (plugin && !g_str_equal(plugin->sha256, shape->plugin_sha256))
            return set_error(error,
                             "%s has results of another build of the plugin %s (SHA-256 %.12s, and "
                             "this is %.12s)" OTHER_DIRECTORY_HINT,
                             directory, shape->variant, shape->plugin_sha256, plugin->sha256);
    }
    return true;
}

static bool check_resumable(const sweep_session *session, const run_results *stored,
                            GError **error) {
    const char *directory = session->directory;
    const run_record *run = &session->run;
    const run_record *stored_run = &stored->run;
    if (!check_plugin_builds(directory, stored, error))
        return false;
    if (!g_str_equal(stored_run->sweep_id, run->sweep_id))
        return set_error(error, "%s contains a different sweep (%s)" OTHER_DIRECTORY_HINT,
                         directory, stored_run->command);
    if (stored_run->shard_index != run->shard_index || stored_run->shard_count != run->shard_count)
        return set_error(error, "%s contains shard %u/%u of this sweep" OTHER_DIRECTORY_HINT,
                         directory, stored_run->shard_index, stored_run->shard_count);
    g_autofree char *stored_build = describe_build(&stored_run->software);
    g_autofree char *build = describe_build(&run->software);
    if (!g_str_equal(stored_build, build))
        return set_error(error, "%s was started by %s, and this is %s" OTHER_DIRECTORY_HINT,
                         directory, stored_build, build);
    /* Accuracy does not depend on the CPU, so a requeued job may continue on another. */
    if (!g_str_equal(stored_run->machine.cpu, run->machine.cpu) &&
        (is_run_complete(stored) || has_timed_cases(session)))
        return set_error(error, "%s was started on another CPU (%s)" OTHER_DIRECTORY_HINT,
                         directory, stored_run->machine.cpu);
    return true;
}

/* Returns nullptr if there is none that can be read. */
static run_results *read_stored_run(const sweep_session *session) {
    g_autofree char *path = g_build_filename(session->directory, RECORDS_FILE_NAME, nullptr);
    return has_file_contents(path) ? read_run_results(path, nullptr) : nullptr;
}

static bool has_later_name(const sweep_session *session) {
    for (guint i = 0; i < session->sections->len; i++) {
        const sweep_section *section = session->sections->pdata[i];
        const GArray *const axes[] = {section->values[AXIS_VARIANT], section->values[AXIS_HASH]};
        for (size_t axis = 0; axis < G_N_ELEMENTS(axes); axis++)
            for (guint j = 0; j < axes[axis]->len; j++)
                if (!is_in_first_release(g_array_index(axes[axis], axis_value, j).string))
                    return true;
    }
    return false;
}

static bool is_resuming(const sweep_session *session) {
    g_autoptr(run_results) stored = read_stored_run(session);
    return stored && g_str_equal(stored->run.sweep_id, session->run.sweep_id) &&
           !(has_option(session->options, "force") && is_run_complete(stored));
}

static void swap_sessions(sweep_session *a, sweep_session *b) {
    const sweep_session copy = *a;
    *a = *b;
    *b = copy;
}

/* A group such as `systems` or `--hash all` has gained members, so the command that started a run
 * of the first release now lists more cases. That run resumes with the cases that it had. */
bool expand_sweep_session(sweep_session *session, GError **error) {
    sweep_session earlier = *session;
    if (!list_cases(session, error))
        return false;
    if (!has_later_name(session) || is_resuming(session))
        return true;
    earlier.bench.has_first_release_groups = true;
    earlier.sections = build_sweep_sections(earlier.config, &earlier.bench,
                                            &earlier.is_machine_dependent, nullptr);
    if (earlier.sections && !has_later_name(&earlier) && list_cases(&earlier, nullptr) &&
        is_resuming(&earlier))
        swap_sessions(session, &earlier);
    clear_session_cases(&earlier);
    return true;
}

/* With --force, everything is measured again, except that an unfinished run still resumes. */
static bool should_start_again(const sweep_session *session) {
    if (!has_option(session->options, "force"))
        return false;
    g_autoptr(run_results) stored = read_stored_run(session);
    return !stored || is_run_complete(stored) || !check_resumable(session, stored, nullptr);
}

/* Schedules the work of this shard that `stored`, which may be nullptr, does not contain. */
static runner *schedule_remaining_work(const sweep_session *session, const run_results *stored,
                                       GError **error) {
    if (stored && !check_resumable(session, stored, error))
        return nullptr;
    if (stored)
        skip_faulty_plugins(session->cases, stored);
    return create_runner(&(runner_config){&session->bench, session->cases,
                                          session->run.repetition_count, stored,
                                          .measures_baseline = true});
}

runner *preview_sweep_session(const sweep_session *session, GError **error) {
    g_autoptr(run_results) stored =
        should_start_again(session) ? nullptr : read_stored_run(session);
    return schedule_remaining_work(session, stored, error);
}

typedef struct step_context {
    const sweep_observer *observer;
    void *observer_context;
    records_writer *writer;
} step_context;

static void start_step(void *argument, const runner_step *step) {
    const step_context *context = argument;
    if (context->observer->update)
        context->observer->update(context->observer_context, step);
    watch_step_plugin(step, context->writer);
}

bool run_sweep_session(const sweep_session *session, const sweep_observer *observer,
                       GError **error) {
    if (!create_directory(session->directory, error))
        return false;
    g_autoptr(run_results) stored = nullptr;
    g_autoptr(records_writer) writer =
        should_start_again(session) ? open_replacing_records_writer(session->directory, error)
                                    : open_records_writer(session->directory, &stored, error);
    g_autoptr(runner) schedule = writer ? schedule_remaining_work(session, stored, error) : nullptr;
    if (!schedule || (!stored && !write_run_record(writer, &session->run, error)))
        return false;

    g_autoptr(GError) run_error = nullptr;
    step_context context = {
        observer, observer->start(session->directory, schedule, stored != nullptr), writer};
    const runner_callbacks callbacks = {start_step, .progress_context = &context};
    const bool is_done = run_cases(schedule, create_file_sink(writer), &callbacks, &run_error);
    unwatch_plugin();
    observer->finish(context.observer_context);
    if (has_error_code(run_error, ERROR_IO))
        return set_error(error, "%s; " SWEEP_RESUME_HINT, run_error->message);
    if (!is_done)
        g_propagate_error(error, g_steal_pointer(&run_error));
    return is_done;
}

bool run_sweep_config_file(const char *config_path, const char *directory,
                           const sweep_observer *observer, GError **error) {
    g_autoptr(option_set) options = create_option_set(&sweep_syntax);
    add_option_text(options, "config", config_path);
    add_option_text(options, "output", directory);
    g_autoptr(sweep_session) session = open_sweep_session(options, error);
    return session && expand_sweep_session(session, error) &&
           run_sweep_session(session, observer, error);
}
