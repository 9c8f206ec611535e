#include "plots/render/markdown.h"

#include <string.h>

#include "plots/render/gnuplot_runner.h"

/* Appends `text`, escaped, between two pieces of markup. */
static void add_text(GString *markdown, const char *prefix, const char *text, const char *suffix) {
    g_string_append(markdown, prefix);
    for (; *text; text++) {
        if (strchr("\\`*_[]<>|#&~$", *text))
            g_string_append_c(markdown, '\\');
        g_string_append_c(markdown, *text);
    }
    g_string_append(markdown, suffix);
}

static void add_table(GString *markdown, const char *heading_prefix, const table *source) {
    const guint column_count = source->headings->len;
    g_string_append_printf(markdown, "\n%s %s\n\n|", heading_prefix, source->title);
    for (guint column = 0; column < column_count; column++)
        add_text(markdown, " ", source->headings->pdata[column], " |");
    g_string_append(markdown, "\n|");
    for (guint column = 0; column < column_count; column++)
        g_string_append(markdown, is_numeric_column(source, column) ? " --: |" : " --- |");
    for (guint row = 0; row < get_table_row_count(source); row++) {
        g_string_append(markdown, "\n|");
        for (guint column = 0; column < column_count; column++)
            add_text(markdown, " ", get_table_cell(source, row, column)->text, " |");
    }
    add_text(markdown, source->footnote->len ? "\n\n" : "", source->footnote->str, "\n");
}

static void add_list_item(GString *markdown, const char *topic, const char *text) {
    g_string_append_printf(markdown, "- **%s:** ", topic);
    add_text(markdown, "", text, "\n");
}

static void add_environment(GString *markdown, const report_document *report) {
    const table *source = report->environment;
    g_string_append(markdown, "\n## Machine and command\n");
    for (guint row = 0; row < get_table_row_count(source); row++) {
        g_string_append_c(markdown, '\n');
        for (guint column = 0; column < source->headings->len; column++)
            add_list_item(markdown, source->headings->pdata[column],
                          get_table_cell(source, row, column)->text);
    }
    /* An indented code block, since backticks in the command could end a fenced one. */
    for (guint i = 0; i < report->commands->len; i++) {
        const report_command *run = &g_array_index(report->commands, report_command, i);
        g_auto(GStrv) lines = g_strsplit_set(run->command, "\r\n", -1);
        add_text(markdown, "\nTo repeat ", run->label, ":\n\n");
        for (char **line = lines; *line; line++)
            g_string_append_printf(markdown, "    %s\n", *line);
    }
}

static void add_figures(GString *markdown, const GPtrArray *charts, guint first, guint count) {
    for (guint i = first; i < first + count; i++) {
        const chart *figure = charts->pdata[i];
        add_text(markdown, "\n![", figure->title, "](" PLOTS_DIRECTORY_NAME "/");
        g_string_append_printf(markdown, "%s.svg)\n", figure->name);
    }
}

static void add_section(GString *markdown, const report_document *report, bool has_images,
                        const report_section *section) {
    g_string_append_printf(markdown, "\n## %s", section->name);
    add_text(markdown, "\n\n", section->summary, ".\n");
    for (guint i = 0; i < section->tables->len; i++) {
        add_table(markdown, "###", section->tables->pdata[i]);
        if (i == 0 && has_images)
            add_figures(markdown, report->charts, section->first_chart, section->chart_count);
    }
}

void write_markdown_summary(const report_document *report, bool has_images, GString *markdown) {
    add_text(markdown, "# ", report->title, "\n\n");
    for (guint i = 0; i < report->findings->len; i++) {
        const finding *entry = &g_array_index(report->findings, finding, i);
        add_list_item(markdown, entry->topic, entry->text);
    }
    for (guint i = 0; report->sections && i < report->sections->len; i++)
        add_section(markdown, report, has_images,
                    &g_array_index(report->sections, report_section, i));
    for (guint i = 0; !report->sections && i < report->summary_tables->len; i++)
        add_table(markdown, "##", report->summary_tables->pdata[i]);
    if (!report->sections && has_images) {
        g_string_append(markdown, "\n## Figures\n");
        add_figures(markdown, report->charts, 0, report->charts->len);
    }
    add_environment(markdown, report);
}
