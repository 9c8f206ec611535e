#include "cli/report_output.h"

#include "cli/console_reporter.h"
#include "cli/output.h"
#include "cli/report_selection.h"
#include "cli/stop_signals.h"
#include "common/format.h"
#include "harness/results/result_set_store.h"
#include "plots/render/gnuplot_runner.h"
#include "plots/render/report_writer.h"
#include "plots/report/result_report.h"

#define CSV_SIGNATURE "variant,n,m,k,hash,"

const char *const no_csv_names[] = {nullptr};

bool check_report_output(const option_set *options, const char *directory, const GPtrArray *charts,
                         const char *const *csv_names, GError **error) {
    const bool is_forced = has_option(options, "force");
    if (!*directory)
        return set_option_error(options, "output", error, "expected the name of a directory");
    for (; *csv_names; csv_names++) {
        g_autofree char *name = g_strconcat(*csv_names, ".csv", nullptr);
        if (!check_generated_file(directory, name, CSV_SIGNATURE, is_forced, error))
            return false;
    }
    g_auto(GStrv) formats = read_image_formats(options, error);
    return formats &&
           check_report_files(charts, directory, (const char *const *)formats, is_forced, error);
}

bool check_report_directory(const option_set *options, const char *const *csv_names,
                            GError **error) {
    const char *directory = get_option_text(options, "output");
    if (!directory)
        return true;
    g_autofree char *results_path = g_build_filename(directory, RECORDS_FILE_NAME, nullptr);
    if (g_file_test(results_path, G_FILE_TEST_EXISTS) && !has_option(options, "force"))
        return set_option_error(options, "output", error,
                                "that is a run directory; use a separate directory, or set --force "
                                "to replace its report");
    return check_report_output(options, directory, nullptr, csv_names, error);
}

static void print_backup_notice(const char *directory, const char *subdirectory) {
    g_autofree char *path =
        g_build_filename(directory, subdirectory, BACKUP_DIRECTORY_NAME, nullptr);
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        print_diagnostic("%s has copies of replaced files that had no checksum; delete it unless "
                         "you had edited them",
                         path);
}

bool save_report_files(const report_document *report, const char *directory,
                       const option_set *options, GError **error) {
    g_auto(GStrv) formats = read_image_formats(options, error);
    const stop_signals previous_signals = defer_stop_signals();
    const bool is_saved =
        formats && save_report(report, directory, (const char *const *)formats, error);
    restore_stop_signals(&previous_signals);
    if (!is_saved || !flush_stdout(error))
        return false;
    if (!has_gnuplot())
        print_diagnostic(GNUPLOT_MISSING_MESSAGE);
    print_backup_notice(directory, "");
    print_backup_notice(directory, PLOTS_DIRECTORY_NAME);
    g_autofree char *page_path = g_build_filename(directory, REPORT_HTML_NAME, nullptr);
    print_diagnostic("the report is %s", page_path);
    return true;
}

static bool output_report(const result_set *results, const char *directory,
                          const option_set *options, bool has_selection, GError **error) {
    g_auto(selected_results) selection = {};
    g_auto(report_document) report = {};
    if (!build_selected_report(results, has_selection ? options : nullptr, &selection, &report,
                               error))
        return false;
    const stop_signals previous_signals = defer_stop_signals();
    const bool is_stored =
        check_report_output(options, directory, report.charts, measurement_names, error) &&
        store_result_set(results, directory, has_option(options, "force"), error) &&
        save_result_csvs(results, directory, error);
    restore_stop_signals(&previous_signals);
    if (!is_stored)
        return false;
    const bool is_json = has_option(options, "json");
    if (!is_json)
        print_report(&report);
    return save_report_files(&report, directory, options, error) &&
           (!is_json || print_json_object(build_results_json(&selection, report.findings), error));
}

static bool check_verdicts(const result_set *results, bool is_checked, GError **error) {
    if (results->false_negative_count > 0)
        return set_error(error, "%s: lookups of inserted keys returned false",
                         format_plural(results->false_negative_count, "false negative").text);
    if (results->plugin_fault_count > 0)
        return set_error(error, "a plugin crashed or hung in %s",
                         format_plural(results->plugin_fault_count, "case").text);
    g_autoptr(GPtrArray) failed = filter_rows(results->fpr_rows, is_failed_row);
    return !is_checked || failed->len == 0 ||
           set_error(error, "the verdict is `fail` for %s",
                     format_plural(failed->len, "case").text);
}

static bool check_runs_complete(const result_set *results, bool allows_missing_shards,
                                GError **error) {
    for (guint i = 0; i < results->runs->len; i++) {
        const merged_run *run = results->runs->pdata[i];
        g_autofree char *missing_shards = format_missing_shards(run);
        if (missing_shards && !allows_missing_shards)
            return set_error(error, "--check is undecided: the run %s lacks these shards: %s",
                             run->label, missing_shards);
        for (guint j = 0; j < run->shards->len; j++)
            if (!is_run_complete(run->shards->pdata[j]))
                return set_error(error,
                                 "--check is undecided: the run %s is unfinished; resume its sweep",
                                 run->label);
    }
    return true;
}

exit_status write_report(const char *const *run_paths, const char *directory,
                         const option_set *options, bool is_sweep, GError **error) {
    g_autoptr(result_set) results = read_result_set(run_paths, error);
    if (!results || !output_report(results, directory, options, !is_sweep, error))
        return EXIT_BAD_INPUT;
    const bool is_checked = has_option(options, "check");
    if (!check_verdicts(results, is_checked, error))
        return EXIT_CHECK_FAILED;
    return !is_checked || check_runs_complete(results, is_sweep, error) ? EXIT_DONE
                                                                        : EXIT_UNDECIDED;
}
