/* Appends to results.jsonl, so that a run can be resumed however it ended. */
#pragma once

#include "harness/results/records.h"

#define RECORDS_SIGNATURE                                                                          \
    "\\{\"record\":\"run\"" /* a regular expression for the start of the file */

typedef struct records_writer records_writer;

/* Opens the results file of an existing directory for appending, and locks it against other
 * writers. Sets *earlier to its contents, which the caller frees, or to nullptr if it is empty. The
 * first write removes a truncated last line. */
records_writer *open_records_writer(const char *directory, run_results **earlier, GError **error);

/* Opens and locks it without reading it. The first write discards its contents. */
records_writer *open_replacing_records_writer(const char *directory, GError **error);
void close_records_writer(records_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(records_writer, close_records_writer)

/* Each call appends one line without buffering, so it survives a crash of the process. Repetitions
 * add to those of earlier lines. Bytes that are not UTF-8 are replaced. */
[[nodiscard]] bool write_run_record(records_writer *writer, const run_record *run, GError **error);
[[nodiscard]] bool write_case_record(records_writer *writer, const case_record *record,
                                     GError **error);
[[nodiscard]] bool write_baseline_record(records_writer *writer, const baseline_record *record,
                                         GError **error);

/* For a signal handler, which can only write a line that was formatted in advance. The descriptor
 * is at the end of a complete line; it is -1 if the file cannot be written. The caller frees the
 * line. */
int get_records_descriptor(records_writer *writer);
char *format_case_line(const case_record *record);

/* Appends the lines of a whole results file to `text`, with `label` as the name of the run. */
void append_run_results(GString *text, const run_results *results, const char *label);
