#include "cli/output.h"
#include "cli/report_output.h"
#include "cli/stop_signals.h"
#include "cli/sweep_preview.h"
#include "cli/sweep_progress.h"
#include "harness/sweep/config_writer.h"
#include "plots/render/report_writer.h"

static bool check_not_sweep_input(const option_set *options, const char *path, GError **error) {
    static const char *const input_option_names[] = {"keys", "absent", "query-trace", "config"};
    for (size_t i = 0; i < G_N_ELEMENTS(input_option_names); i++) {
        const char *input_path = get_option_text(options, input_option_names[i]);
        if (input_path && !check_not_input(path, (const char *[]){input_path, nullptr}, error))
            return false;
    }
    for (size_t i = 0; get_plugin(i); i++)
        if (!check_not_input(path, (const char *[]){get_plugin(i)->path, nullptr}, error))
            return false;
    return true;
}

/* Not even --force replaces an input that has the name of an output. */
static bool check_run_directory(const sweep_session *session, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup(RECORDS_FILE_NAME));
    g_ptr_array_add(names, g_strdup(REPORT_HTML_NAME));
    g_ptr_array_add(names, g_strdup(REPORT_SUMMARY_NAME));
    for (const char *const *name = measurement_names; *name; name++)
        g_ptr_array_add(names, g_strconcat(*name, ".csv", nullptr));
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(session->directory, names->pdata[i], nullptr);
        if (!check_not_sweep_input(session->options, path, error))
            return false;
    }
    return check_report_output(session->options, session->directory, nullptr, measurement_names,
                               error);
}

static bool check_config_path(const option_set *options, const char *path, const char *text,
                              GError **error) {
    if (!check_not_sweep_input(options, path, error))
        return false;
    if (g_str_equal(path, "-") || has_option(options, "force") || !has_file_contents(path))
        return true;
    g_autoptr(GString) old_text = read_regular_file("", path, error);
    if (!old_text)
        return false;
    return is_replaceable_config(old_text, text) ||
           set_protected_error(error, path, "is not an unedited configuration from --save-config");
}

/* A `path` of "-" is standard output. */
static bool save_config(const sweep_session *session, const char *path, GError **error) {
    g_autofree char *text = format_sweep_config(session->options, session->sections, error);
    if (!text || !check_config_path(session->options, path, text, error))
        return false;
    if (g_str_equal(path, "-"))
        return fputs(text, stdout) >= 0 || flush_stdout(error);
    g_autoptr(GString) contents = g_string_new(text);
    const stop_signals previous_handlers = defer_stop_signals();
    const bool is_saved = save_file(path, contents, error);
    restore_stop_signals(&previous_handlers);
    return is_saved;
}

static exit_status measure_and_report(const sweep_session *session, GError **error) {
    if (!check_run_directory(session, error))
        return EXIT_BAD_INPUT;
    if (session->is_machine_dependent && session->run.shard_count > 1)
        print_diagnostic(
            "this sweep has machine-dependent values; if other shards run on different "
            "hardware, resolve them first with --save-config");
    if (!run_sweep_session(session, &console_sweep_observer, error))
        return has_error_code(*error, ERROR_VERIFICATION) ? EXIT_CHECK_FAILED : EXIT_BAD_INPUT;
    return write_report((const char *[]){session->directory, nullptr}, session->directory,
                        session->options, true, error);
}

static exit_status run_sweep(option_set *options, GError **error) {
    g_autoptr(sweep_session) session = open_sweep_session(options, error);
    if (!session)
        return EXIT_BAD_INPUT;
    const char *config_path = get_option_text(options, "save-config");
    if (config_path)
        return save_config(session, config_path, error) ? EXIT_DONE : EXIT_BAD_INPUT;
    const char *input_summary = get_dataset_info(session->keys)->input_summary;
    if (input_summary)
        print_diagnostic("--keys: %s", input_summary);
    if (session->trace && session->trace->input_summary)
        print_diagnostic("--query-trace: %s", session->trace->input_summary);
    if (!expand_sweep_session(session, error))
        return EXIT_BAD_INPUT;
    if (has_option(options, "dry-run"))
        return print_sweep_preview(session, error) ? EXIT_DONE : EXIT_BAD_INPUT;
    return measure_and_report(session, error);
}

const command command_sweep = {
    .name = "sweep",
    .summary = "Measure FPR, throughput and latency over lists of parameters",
    .details =
        "A LIST is comma-separated values and ranges: 1..12, 4..32:4 (a step), 1e3..1e8:x10\n"
        "(a factor). Every combination is a case. Any two of these three size a filter: -n;\n"
        "-m or --memory; --fpr or --bits-per-key.\n"
        "The report gives each false-positive rate (FPR) with its 95% confidence interval,\n"
        "and each throughput as the time per key. Key files may be compressed.\n"
        "\n"
        "  bloomlab sweep --preset quick\n"
        "  bloomlab sweep --variant classic,blocked -n 1M --bits-per-key 8..16:4 -o runs/a\n"
        "  bloomlab sweep --keys urls.txt --fpr 1%,0.1% -o runs/urls\n"
        "  bloomlab sweep --plugin ./mine.so --variant mine,blocked -o runs/mine\n",
    .syntax.groups = {SWEEP_OPTION_GROUPS},
    .run = run_sweep,
};
