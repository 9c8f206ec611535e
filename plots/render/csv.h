#pragma once

#include "plots/render/chart.h"

/* Quotes `text` if necessary, and keeps a spreadsheet from evaluating it as a formula. */
void append_csv_text(GString *csv, const char *text);
void append_csv_number(GString *csv, double value); /* appends nothing for NaN */

#define CHART_CSV_PREFIX "panel,series"

/* Returns the data of a figure, with a row for each point and the axis labels as headings. */
GString *format_chart_csv(const chart *figure);
