#include "plots/render/report.h"

#include "common/text.h"

static void clear_finding(void *element) {
    g_free(((finding *)element)->text);
}

GArray *create_finding_list(void) {
    GArray *findings = g_array_new(false, false, sizeof(finding));
    g_array_set_clear_func(findings, clear_finding);
    return findings;
}

void add_finding(GArray *findings, const char *topic, cell_severity severity, const char *format,
                 ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_vals(findings, &(finding){topic, sanitize_line(text), .severity = severity}, 1);
}

void set_decision_variant(GArray *findings, const char *variant) {
    g_autofree char *name = sanitize_line(variant);
    g_array_index(findings, finding, findings->len - 1).variant = g_intern_string(name);
}

void set_decision_heading(GArray *findings, guint first_index, const char *heading) {
    for (guint i = first_index; i < findings->len; i++)
        g_array_index(findings, finding, i).decision = g_intern_string(heading);
}

void clear_report_document(report_document *report) {
    g_clear_pointer(&report->title, g_free);
    g_clear_pointer(&report->subtitle, g_free);
    g_clear_pointer(&report->findings, g_array_unref);
    g_clear_pointer(&report->definitions, g_array_unref);
    g_clear_pointer(&report->charts, g_ptr_array_unref);
    g_clear_pointer(&report->tables, g_ptr_array_unref);
    g_clear_pointer(&report->summary_tables, g_ptr_array_unref);
    g_clear_pointer(&report->sections, g_array_unref);
    g_clear_pointer(&report->environment, free_table);
    g_clear_pointer(&report->commands, g_array_unref);
}
