/* A report as plain data: findings, figures and tables. */
#pragma once

#include "common/table.h"
#include "plots/render/chart.h"

typedef struct finding {
    const char *topic; /* static or interned: "Theory", "Smallest", "Fastest" */
    char *text;        /* one line */
    cell_severity severity;
    bool is_code; /* the text is a command or source code */
    const char
        *decision;       /* interned; if set, the page opens with the finding, under this heading */
    const char *variant; /* interned; the one that a decision names, or nullptr */
} finding;

/* Returns an array of finding that owns their texts. */
GArray *create_finding_list(void);
void add_finding(GArray *findings, const char *topic, cell_severity severity, const char *format,
                 ...) G_GNUC_PRINTF(4, 5);

/* Sets the variant that the last finding names. */
void set_decision_variant(GArray *findings, const char *variant);

/* Makes the findings from `first_index` on part of the decision. */
void set_decision_heading(GArray *findings, guint first_index, const char *heading);

typedef struct report_section {
    const char *name;
    const char *summary;
    const GPtrArray *tables; /* the first precedes the figures */
    guint first_chart;       /* an index into report_document.charts */
    guint chart_count;
} report_section;

typedef struct report_command {
    const char *label;
    const char *command; /* repeats the run of that label */
} report_command;

/* Owns its members. */
typedef struct report_document {
    char *title;
    char *subtitle; /* may be nullptr */
    GArray *findings;
    GArray *definitions; /* of finding: terms and what they mean; may be nullptr */
    GPtrArray *charts;
    const chart *decision_chart; /* one of `charts`, shown below the decision; may be nullptr */
    GPtrArray *tables;           /* for HTML */
    GPtrArray *summary_tables;   /* for Markdown and the terminal */
    GArray *sections;            /* of report_section; if set, replaces both lists of tables */
    table *environment;          /* the machine and software, in one row for each run and CPU */
    GArray *commands;            /* of report_command */
} report_document;

void clear_report_document(report_document *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(report_document, clear_report_document)
