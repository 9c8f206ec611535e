#include "cli/console_reporter.h"
#include "cli/filter_tools/line_output.h"
#include "cli/report_output.h"
#include "cli/report_selection.h"
#include "harness/results/records.h"

static const option_spec report_options[] = {
    {"output", "DIR", "The output directory (default: RUN itself, if there is only one)",
     .short_name = 'o'},
    {"check", nullptr,
     "Exit with 1 if any verdict is 'fail', and with 3 if a run is unfinished or lacks a shard",
     .short_name = 0},
    {},
};

/* `argument` is a run directory or a results file, with an optional LABEL= prefix. */
static bool check_stdout_is_not_run(const char *argument, GError **error) {
    const char *path = argument;
    while (!g_file_test(path, G_FILE_TEST_EXISTS) && strchr(path, '='))
        path = strchr(path, '=') + 1;
    g_autofree char *results_path = g_build_filename(path, RECORDS_FILE_NAME, nullptr);
    return check_stdout_is_not_input((const char *[]){path, results_path, nullptr}, error);
}

static exit_status run_report(option_set *options, GError **error) {
    const char *const *run_paths = get_arguments(options);
    for (const char *const *argument = run_paths; *argument; argument++)
        if (!check_stdout_is_not_run(*argument, error))
            return EXIT_BAD_INPUT;
    const bool is_single_directory = !run_paths[1] && g_file_test(run_paths[0], G_FILE_TEST_IS_DIR);
    if (!is_single_directory && !require_option(options, "output", error))
        return EXIT_BAD_INPUT;
    const char *directory =
        has_option(options, "output") ? get_option_text(options, "output") : run_paths[0];
    return write_report(run_paths, directory, options, false, error);
}

const command command_report = {
    .name = "report",
    .summary = "Write tables, figures and an HTML report from stored runs",
    .details = "A RUN is a run directory or its results.jsonl; write LABEL=RUN to name it.\n"
               "Shards of one sweep are merged, and different runs are shown together.\n\n"
               "  bloomlab report laptop=runs/a server=runs/b -o both --format png,pdf\n"
               "  bloomlab report runs/a -o slide --figure fpr-by-k --series bits_per_key \\\n"
               "      --where variant=classic --title 'FPR against k'\n",
    .syntax = {{report_options, report_selection_options, image_format_options, force_options,
                json_options},
               "RUN...",
               1,
               OPTIONS_UNLIMITED},
    .run = run_report,
};
