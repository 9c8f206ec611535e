#pragma once

#include "harness/results/records.h"
#include "plots/render/report.h"

/* Sets the subtitle, environment table and commands from `runs`, a list of merged_run. */
void set_report_environment(report_document *report, const GPtrArray *runs);

/* The same for a command that stores no run. The report borrows `label` and record->command. */
void set_command_environment(report_document *report, const char *label, const run_record *record);
