#include "plots/render/html.h"

#include <string.h>

#include "common/format.h"
#include "plots/render/csv.h"
#include "plots/render/gnuplot_runner.h"

/* A longer table starts collapsed: a browser takes seconds to lay out 10,000 rows. */
static constexpr guint MAX_EXPANDED_ROW_COUNT = 2000;
static constexpr guint MAX_ROW_COUNT = 20'000;

static const char stylesheet[] = {
#embed "templates/page.css" suffix(, 0)
};
static const char page_script[] = {
#embed "templates/page.js" suffix(, 0)
};

static const char *const severity_classes[] = {[SEVERITY_NONE] = "",
                                               [SEVERITY_SUCCESS] = "good",
                                               [SEVERITY_WARNING] = "doubtful",
                                               [SEVERITY_ERROR] = "bad"};

/* `format` is markup. The other arguments are escaped. */
G_GNUC_PRINTF(2, 3) static void append_markup(GString *html, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(html, markup);
}

static bool has_decision(const report_document *report) {
    for (guint i = 0; i < report->findings->len; i++)
        if (g_array_index(report->findings, finding, i).decision)
            return true;
    return false;
}

static bool has_other_figures(const report_document *report) {
    return !report->decision_chart || report->charts->len > 1;
}

static void add_head(GString *html, const report_document *report) {
    append_markup(html,
                  "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<link rel=\"icon\" href=\"data:,\">\n<title>%s</title>\n",
                  report->title);
    g_string_append_printf(html, "<style>\n%s</style>\n</head>\n<body>\n", stylesheet);
    append_markup(html, "<header>\n<h1>%s</h1>\n", report->title);
    if (report->subtitle)
        append_markup(html, "<p>%s</p>\n", report->subtitle);
    g_string_append(html,
                    has_decision(report) ? "<nav><a href=\"#decision\">Decision</a>" : "<nav>");
    g_string_append(html, "<a href=\"#findings\">Findings</a>");
    for (guint i = 0; report->sections && i < report->sections->len; i++) {
        const char *name = g_array_index(report->sections, report_section, i).name;
        append_markup(html, "<a href=\"#%s\">%s</a>", name, name);
    }
    if (!report->sections && has_other_figures(report))
        g_string_append(html, "<a href=\"#figures\">Figures</a>");
    if (!report->sections)
        g_string_append(html, "<a href=\"#tables\">Tables</a>");
    if (report->definitions)
        g_string_append(html, "<a href=\"#terms\">Terms</a>");
    g_string_append(html, "<a href=\"#setup\">Machine and command</a></nav>\n</header>\n");
}

static void add_definition(GString *html, const finding *entry) {
    append_markup(html, "<div><dt class=\"%s\">%s%s%s</dt><dd class=\"%s\">%s</dd></div>\n",
                  severity_classes[entry->severity], entry->topic, entry->variant ? ": " : "",
                  entry->variant ? entry->variant : "", entry->is_code ? "code" : "", entry->text);
}

static void add_definition_list(GString *html, const char *id, const char *heading,
                                const GArray *findings, guint first_index) {
    append_markup(html, "<h2 id=\"%s\">%s</h2>\n<dl>\n", id, heading);
    for (guint i = first_index; i < findings->len; i++)
        if (!g_array_index(findings, finding, i).decision)
            add_definition(html, &g_array_index(findings, finding, i));
    g_string_append(html, "</dl>\n");
}

/* Inside <img>, an SVG cannot run scripts, and its ids cannot collide with those of another. */
static void add_figure(GString *html, const chart *figure, const char *svg) {
    g_autofree char *image = g_base64_encode((const guchar *)svg, strlen(svg));
    g_autoptr(GString) csv = format_chart_csv(figure);
    g_autofree char *encoded_csv = g_base64_encode((const guchar *)csv->str, csv->len);
    append_markup(html, "<figure id=\"%s\"><div class=\"scroll\"><img alt=\"%s\" ", figure->name,
                  figure->title);
    g_string_append_printf(
        html,
        "src=\"data:image/svg+xml;base64,%s\"></div>\n<figcaption>" PLOTS_DIRECTORY_NAME
        "/%s.svg <span class=\"controls\"><button data-format=\"svg\">SVG</button>"
        "<button data-format=\"png\">PNG</button><button data-format=\"csv\" "
        "data-url=\"data:text/csv;base64,%s\">CSV</button></span></figcaption></figure>\n",
        image, figure->name, encoded_csv);
}

static void add_figures(GString *html, const report_document *report, const GPtrArray *images,
                        guint first_chart, guint chart_count) {
    if (chart_count > 0 && images->len == 0)
        append_markup(html, "<p>%s</p>\n", GNUPLOT_MISSING_MESSAGE);
    for (guint i = first_chart; i < MIN(first_chart + chart_count, images->len); i++)
        if (report->charts->pdata[i] != report->decision_chart)
            add_figure(html, report->charts->pdata[i], images->pdata[i]);
}

/* The errors that lead the findings can invalidate the decision, and so precede it. Returns their
 * number. */
static guint add_leading_errors(GString *html, const GArray *findings) {
    guint count = 0;
    g_string_append(html, "<dl>\n");
    for (; g_array_index(findings, finding, count).severity == SEVERITY_ERROR &&
           !g_array_index(findings, finding, count).decision;
         count++)
        add_definition(html, &g_array_index(findings, finding, count));
    g_string_append(html, "</dl>\n");
    return count;
}

static void add_decision_cards(GString *html, const GArray *findings) {
    const char *heading = nullptr;
    /* A recommendation, which the terminal prints last, comes first here. */
    for (guint i = 0; i < 2 * findings->len; i++) {
        const finding *entry = &g_array_index(findings, finding, i % findings->len);
        if (!entry->decision || (entry->severity == SEVERITY_SUCCESS) != (i < findings->len))
            continue;
        if (entry->decision != heading) {
            g_string_append(html, heading ? "</dl>\n" : "");
            append_markup(html, "<h3>%s</h3>\n<dl class=\"cards\">\n", entry->decision);
        }
        heading = entry->decision;
        add_definition(html, entry);
    }
    g_string_append(html, "</dl>\n");
}

static void add_decision_and_findings(GString *html, const report_document *report,
                                      const GPtrArray *images) {
    guint error_count = 0;
    if (has_decision(report)) {
        g_string_append(html, "<h2 id=\"decision\">Decision</h2>\n");
        error_count = add_leading_errors(html, report->findings);
        add_decision_cards(html, report->findings);
    }
    for (guint i = 0; i < images->len; i++)
        if (report->charts->pdata[i] == report->decision_chart)
            add_figure(html, report->decision_chart, images->pdata[i]);
    add_definition_list(html, "findings", "Findings", report->findings, error_count);
}

static void add_cell(GString *html, const table_cell *cell, bool is_numeric) {
    g_autofree char *text = g_markup_escape_text(cell->text, -1);
    g_string_append(html, "<td");
    if (is_numeric)
        g_string_append_printf(html, " data-value=\"%.9g\"", cell->sort_value);
    if (cell->severity != SEVERITY_NONE && *text)
        g_string_append_printf(html, " class=\"%s\"", severity_classes[cell->severity]);
    g_string_append_printf(html, ">%s</td>", text);
}

static void add_table(GString *html, const table *source) {
    const guint row_count = get_table_row_count(source);
    g_autofree bool *is_numeric = g_new0(bool, source->headings->len);
    for (guint column = 0; column < source->headings->len; column++)
        is_numeric[column] = is_numeric_column(source, column);
    append_markup(html, "<details%s>\n<summary>%s <span>%s</span></summary>\n<p>%s</p>\n",
                  row_count <= MAX_EXPANDED_ROW_COUNT ? " open" : "", source->title,
                  format_plural(row_count, "row").text, source->footnote->str);
    if (row_count > MAX_ROW_COUNT)
        append_markup(html,
                      "<p>Only the first %s rows are here; the files in the run directory have all "
                      "of them.</p>\n",
                      format_count(MAX_ROW_COUNT).text);
    append_markup(html,
                  "<p class=\"controls\"><input type=\"search\" aria-label=\"Filter the rows\" "
                  "placeholder=\"Filter the rows\"><button>CSV</button><output></output></p>\n"
                  "<div class=\"scroll\"><table class=\"sortable%s\">\n<thead><tr>",
                  source->has_prose ? " prose" : "");
    for (guint column = 0; column < source->headings->len; column++)
        append_markup(html, "<th class=\"%s\" tabindex=\"0\">%s</th>",
                      is_numeric[column] ? "number" : "",
                      (const char *)source->headings->pdata[column]);
    g_string_append(html, "</tr></thead>\n<tbody>\n");
    for (guint row = 0; row < MIN(row_count, MAX_ROW_COUNT); row++) {
        g_string_append(html, "<tr>");
        for (guint column = 0; column < source->headings->len; column++)
            add_cell(html, get_table_cell(source, row, column), is_numeric[column]);
        g_string_append(html, "</tr>\n");
    }
    g_string_append(html, "</tbody></table></div>\n</details>\n");
}

static void add_environment(GString *html, const report_document *report) {
    const table *source = report->environment;
    g_string_append(html, "<h2 id=\"setup\">Machine and command</h2>\n<div class=\"scroll\"><table "
                          "class=\"setup\">\n");
    for (guint column = 0; column < source->headings->len; column++) {
        append_markup(html, "<tr><th>%s</th>", (const char *)source->headings->pdata[column]);
        for (guint row = 0; row < get_table_row_count(source); row++)
            add_cell(html, get_table_cell(source, row, column), false);
        g_string_append(html, "</tr>\n");
    }
    g_string_append(html, "</table></div>\n");
    for (guint i = 0; i < report->commands->len; i++) {
        const report_command *run = &g_array_index(report->commands, report_command, i);
        append_markup(html, "<p>To repeat %s:</p>\n<pre>%s</pre>\n", run->label, run->command);
    }
}

static void add_section(GString *html, const report_document *report, const GPtrArray *images,
                        const report_section *section) {
    append_markup(html, "<h2 id=\"%s\">%s</h2>\n<p>%s.</p>\n", section->name, section->name,
                  section->summary);
    for (guint i = 0; i < section->tables->len; i++) {
        add_table(html, section->tables->pdata[i]);
        if (i == 0)
            add_figures(html, report, images, section->first_chart, section->chart_count);
    }
}

static void add_figures_and_tables(GString *html, const report_document *report,
                                   const GPtrArray *images) {
    if (has_other_figures(report))
        g_string_append(html, "<h2 id=\"figures\">Figures</h2>\n");
    if (report->charts->len == 0)
        g_string_append(html, "<p>There are no results to draw.</p>\n");
    add_figures(html, report, images, 0, report->charts->len);
    g_string_append(html, "<h2 id=\"tables\">Tables</h2>\n");
    for (guint i = 0; i < report->tables->len; i++)
        add_table(html, report->tables->pdata[i]);
}

void write_html_report(const report_document *report, const GPtrArray *images, GString *html) {
    add_head(html, report);
    add_decision_and_findings(html, report, images);
    for (guint i = 0; report->sections && i < report->sections->len; i++)
        add_section(html, report, images, &g_array_index(report->sections, report_section, i));
    if (!report->sections)
        add_figures_and_tables(html, report, images);
    if (report->definitions)
        add_definition_list(html, "terms", "Terms", report->definitions, 0);
    add_environment(html, report);
    g_string_append_printf(html, "<script>\n%s</script>\n</body>\n</html>\n", page_script);
}
