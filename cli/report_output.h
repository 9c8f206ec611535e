/* Saves reports. `options` has --format and --force. */
#pragma once

#include "cli/command.h"
#include "common/file_output.h"
#include "plots/render/report.h"

extern const char *const no_csv_names[];

/* Fails if a report cannot be saved in `directory`, or would replace a protected file. `charts` is
 * nullptr before the figures are known. `csv_names` lack the extension, and end with nullptr. */
[[nodiscard]] bool check_report_output(const option_set *options, const char *directory,
                                       const GPtrArray *charts, const char *const *csv_names,
                                       GError **error);

/* The same for --output, if it is set, which must also not be a run directory. */
[[nodiscard]] bool check_report_directory(const option_set *options, const char *const *csv_names,
                                          GError **error);

/* Saves a checked report, and prints its path and whether gnuplot is missing. */
[[nodiscard]] bool save_report_files(const report_document *report, const char *directory,
                                     const option_set *options, GError **error);

/* The output step of `sweep` and `report`. Reads `run_paths` as read_result_set() does, writes the
 * CSV files, figures and report to `directory`, which may be the only input, and prints the
 * summary. Obeys --json and --check. Unless `is_sweep`, it obeys report_selection_options too, and
 * --check is undecided without all shards. Sets `error` unless it returns EXIT_DONE. */
exit_status write_report(const char *const *run_paths, const char *directory,
                         const option_set *options, bool is_sweep, GError **error);
