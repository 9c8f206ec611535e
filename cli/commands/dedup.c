/* bloomlab dedup: prints the first occurrence of each line. */
#include <errno.h>
#include <sys/time.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/filter_tools/delivery_log.h"
#include "cli/filter_tools/filter_file.h"
#include "cli/filter_tools/filter_keys.h"
#include "cli/filter_tools/key_type_check.h"
#include "cli/output.h"
#include "cli/stop_signals.h"
#include "common/format.h"
#include "datasets/key_options.h"
#include "harness/engine/sizing.h"

static constexpr uint64_t FIRST_STAGE_KEY_COUNT = 65'536;
static constexpr struct timeval STOP_TIMEOUT = {.tv_usec = 300'000};

static const option_spec dedup_options[] = {
    {.name = "fpr",
     .value_name = "P",
     .help = "The maximum fraction of new lines dropped as false positives, such as 1e-6"},
    {.name = "state",
     .value_name = "FILE",
     .help = "A filter file that stores the seen lines between runs; created if missing"},
    {.name = "seed", .value_name = "SEED", .help = "The seed of the hash (default: 0)"},
    {},
};

static volatile sig_atomic_t stop_signal;
static volatile sig_atomic_t is_stop_timed_out;

/* The reader gets STOP_TIMEOUT to take the lines that are already printed. A larger pipe lets the
 * current batch be written whole, so that no line is cut. The timer repeats, to interrupt a call
 * that started just after the last check of these flags. */
static void handle_stop_signal(int signal_number) {
    const int saved_errno = errno;
    if (signal_number == SIGALRM)
        is_stop_timed_out = true;
    else
        terminate_if_repeated(signal_number);
    if (stop_signal == 0) {
        stop_signal = signal_number;
        resize_stdout_pipe(MAX_PIPE_BYTES);
        setitimer(ITIMER_REAL, &(struct itimerval){STOP_TIMEOUT, STOP_TIMEOUT}, nullptr);
    }
    errno = saved_errno;
}

static bool read_spec(const option_set *options, bl_spec *spec, GError **error) {
    key_format format = {};
    *spec = (bl_spec){.variant = "scalable", .n = FIRST_STAGE_KEY_COUNT};
    const bool success = require_option(options, "fpr", error) &&
                         get_option_double(options, "fpr", fpr_range, &spec->fpr, error) &&
                         get_option_u64(options, "seed", seed_range, &spec->seed, error) &&
                         read_key_options(options, &format, error);
    spec->key_type = format.type;
    return success;
}

/* Creates a missing or empty state file immediately, so that there is a file to lock during the
 * run. */
static filter_lock *lock_state_file(const char *path, const bl_spec *spec, GError **error) {
    for (;;) {
        g_autoptr(filter_lock) lock = acquire_filter_lock(path, error);
        if (!lock || has_file_contents(path))
            return g_steal_pointer(&lock);
        g_autoptr(bl_filter) empty_filter = create_empty_filter(spec, error);
        if (!empty_filter || !save_filter_file(empty_filter, path, error))
            return nullptr;
    }
}

static bool check_paths(const option_set *options, GError **error) {
    const char *path = get_option_text(options, "state");
    if (path && is_special_file(path))
        return set_option_error(options, "state", error, "expected a regular file");
    return check_stdout_is_not_input(get_arguments(options), error) &&
           (!path || (check_not_input(path, get_arguments(options), error) &&
                      check_stdout_is_not_input((const char *[]){path, nullptr}, error)));
}

static bool check_state(const option_set *options, const bl_shape *shape, const bl_spec *spec,
                        GError **error) {
    if (!(shape->capabilities & BL_GROWS))
        return set_option_error(options, "state", error,
                                "a %s filter cannot grow; build it with --variant %s",
                                shape->variant, spec->variant);
    if (shape->fpr_target > spec->fpr)
        return set_option_error(options, "fpr", error,
                                "the state file was created for an FPR of %s",
                                format_percent(shape->fpr_target).text);
    if (has_option(options, "seed") && shape->seed != spec->seed)
        return set_option_error(options, "seed", error, "the state file has a different seed");
    return true;
}

typedef struct dedup_run {
    bl_filter *filter;
    key_type_check *type_check; /* only with a state file */
    line_output output;
    delivery_log *log; /* only with a state file, and a pipe or socket as output */
    GArray *hashes;    /* of uint64_t: those of the current batch */
    uint64_t key_count;
    uint64_t kept_count;
    uint64_t undelivered_count;
} dedup_run;

static void clear_dedup_run(dedup_run *run) {
    g_clear_pointer(&run->type_check, free_key_type_check);
    bl_free(run->filter);
    g_clear_pointer(&run->hashes, g_array_unref);
    clear_line_output(&run->output);
    g_clear_pointer(&run->log, close_delivery_log);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dedup_run, clear_dedup_run)

static bool print_batch(dedup_run *run, const record_batch *batch, GError **error) {
    if (!check_key_batch(run->type_check, batch, error))
        return false;
    const size_t hash_words = bl_shape_of(run->filter)->hash_words;
    uint64_t *hashes =
        (uint64_t *)g_array_set_size(run->hashes, (guint)(batch->count * hash_words))->data;
    bl_hash_many(run->filter, batch->keys, batch->count, hashes);
    size_t added_count = 0;
    const bl_status status = bl_add_new_hash_many(run->filter, hashes, batch->count,
                                                  run->output.selection_bits, &added_count);
    run->key_count += batch->count;
    run->kept_count += added_count;
    return check_insert_status(run->filter, status, error) &&
           (!run->log ||
            log_selected_keys(run->log, hashes, hash_words, batch, &run->output, error)) &&
           write_selected_lines(&run->output, batch, false, error);
}

/* A stop signal may interrupt a read, or end the reader of the output too. Neither is an error. */
static bool print_new_lines(dedup_run *run, key_reader *reader, GError **error) {
    for (record_batch batch = {}; !batch.is_last && !stop_signal;) {
        const bool is_read = read_record_batch(reader, &batch, error);
        if (is_read && print_batch(run, &batch, error))
            continue;
        if (!stop_signal && run->output.error_number == EPIPE)
            terminate_by_signal(SIGPIPE);
        if (!stop_signal || (is_read && !(run->log && run->output.error_number != 0)))
            return false;
        g_clear_error(error);
    }
    return true;
}

/* Saves only keys whose lines were taken from the pipe, or are on disk. */
static bool save_state(dedup_run *run, const char *path, GError **error) {
    if (!run->log && fsync(STDOUT_FILENO) != 0 && errno != EINVAL)
        return set_errno_error(error, "flush", "standard output");
    run->undelivered_count = run->log ? wait_for_delivery(run->log, &run->output) : 0;
    if (run->undelivered_count > 0) {
        /* A reader that quits early, as head does, also discards some of what it took. */
        if (!stop_signal) {
            terminate_by_signal(SIGPIPE);
            return set_error(error, "standard output was closed before every line was read");
        }
        bl_free(run->filter);
        run->filter = load_filter_file(path, error);
        if (!run->filter || !add_delivered_keys(run->log, run->filter, error))
            return false;
    }
    return run->undelivered_count == run->kept_count || save_filter_file(run->filter, path, error);
}

static double estimate_dropped_keys(const bl_filter *filter) {
    bl_stats stats;
    bl_stats_of(filter, &stats);
    return stats.keys_mistaken;
}

static void print_summary(const dedup_run *run, const key_reader *reader, double dropped_count) {
    const double expected_loss =
        CLAMP(dropped_count, 0, (double)(run->key_count - run->kept_count));
    const uint64_t keyless_count = get_input_counts(reader).keyless_row_count;
    g_autofree char *input_summary = format_input_summary(reader);
    g_autoptr(GString) notes = g_string_new("");
    if (input_summary)
        g_string_append_printf(notes, "; %s", input_summary);
    if (run->undelivered_count > 0)
        g_string_append_printf(notes, "; the state omits %s that the reader did not take",
                               format_plural(run->undelivered_count, "line").text);
    print_diagnostic("kept %s of %s; expected loss: %s new lines dropped as false positives%s",
                     format_count(run->kept_count + keyless_count).text,
                     format_plural(run->key_count + keyless_count, "line").text,
                     expected_loss < 0.01 ? "under 0.01" : format_number(expected_loss).text,
                     notes->str);
}

static bool prepare_state_update(dedup_run *run, const option_set *options, const char *path,
                                 GError **error) {
    key_format format;
    run->type_check =
        create_key_type_check(options, run->filter, path, ACCESS_UPDATE, &format, error);
    if (!run->type_check)
        return false;
    if (is_stdout_queued()) {
        run->log = open_delivery_log(path, error);
        if (!run->log)
            return false;
    }
    /* `tail -f | dedup` ends with SIGINT, which must save the state. A second signal kills. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handle_stop_signal}, nullptr);
    catch_stop_signals(handle_stop_signal);
    signal(SIGPIPE, SIG_IGN);
    return true;
}

static bool dedup_lines(const option_set *options, GError **error) {
    const char *path = get_option_text(options, "state");
    bl_spec spec;
    if (!read_spec(options, &spec, error) || !check_paths(options, error))
        return false;
    g_autoptr(filter_lock) lock = path ? lock_state_file(path, &spec, error) : nullptr;
    if (path && !lock)
        return false;
    g_auto(dedup_run)
        run = {.filter = path ? load_filter_file(path, error) : create_empty_filter(&spec, error),
               .output = create_line_output(),
               .hashes = g_array_new(false, false, sizeof(uint64_t))};
    run.output.passes_keyless_rows = true;
    run.output.is_cancelled = &is_stop_timed_out;
    if (!run.filter || !check_state(options, bl_shape_of(run.filter), &spec, error))
        return false;
    g_autoptr(key_reader) reader =
        open_filter_keys(options, run.filter, get_arguments(options), error);
    if (!reader)
        return false;

    /* With a state, the other half is for handle_stop_signal(). */
    resize_stdout_pipe(path ? MAX_PIPE_BYTES / 2 : MAX_PIPE_BYTES);
    if (path && !prepare_state_update(&run, options, path, error))
        return false;
    const double dropped_before = estimate_dropped_keys(run.filter);
    if (!print_new_lines(&run, reader, error))
        return false;
    const double dropped_count = estimate_dropped_keys(run.filter) - dropped_before;
    if (path && run.kept_count > 0 && !save_state(&run, path, error))
        return false;
    print_summary(&run, reader, dropped_count);
    return true;
}

static exit_status run_dedup(option_set *options, GError **error) {
    if (!dedup_lines(options, error))
        return EXIT_BAD_INPUT;
    if (stop_signal)
        terminate_by_signal(stop_signal);
    return EXIT_DONE;
}

const command command_dedup = {
    .name = "dedup",
    .summary = "Drop duplicate lines, and print the first occurrence of each",
    .details = "A duplicate is never printed. A new line is dropped with a probability below\n"
               "--fpr, for any input length. The state is saved at the end of the input, and on\n"
               "SIGINT or SIGTERM; after an error, or if the reader exits with lines unread,\n"
               "it is unchanged. It holds only lines that were read from the pipe, or flushed to\n"
               "disk. Lines that a reader such as head read and discarded count as delivered.\n"
               "Rows without a key are always printed.",
    .syntax = {.groups = {dedup_options, key_options},
               .arguments = "--fpr P [KEYS...]",
               .max_arguments = OPTIONS_UNLIMITED},
    .run = run_dedup,
};
