#include "plots/report/comparison_report.h"

#include <math.h>

#include "common/format.h"
#include "plots/figures/comparison_figure.h"
#include "plots/render/chart.h"
#include "plots/report/environment_table.h"
#include "plots/report/findings.h"
#include "plots/report/findings_timing.h"
#include "plots/report/result_columns.h"

static constexpr guint MAX_SUMMARY_ROW_COUNT = 30;
static constexpr guint MAX_GATE_FINDING_COUNT = 5;
static constexpr double MIN_REPORTED_BASELINE_RATIO = 1.1;

static const cell_severity change_severities[CHANGE_COUNT] = {SEVERITY_ERROR, SEVERITY_SUCCESS,
                                                              SEVERITY_NONE};

/* ---- Findings ---- */

static void add_difference_finding(GArray *findings, const char *topic, const char *before,
                                   const char *after) {
    if (!g_str_equal(before, after))
        add_finding(findings, topic, SEVERITY_NONE, "%s before, %s after.", before, after);
}

static void add_environment_findings(GArray *findings, const matched_timing *match) {
    const run_record *before = &match->before->shard->run;
    const run_record *after = &match->after.shard->run;
    add_difference_finding(findings, "CPU", before->machine.cpu, after->machine.cpu);
    add_difference_finding(findings, "ISA", match->before->record->shape.isa,
                           match->after.record->shape.isa);
    add_difference_finding(findings, "Keys", before->keys.source, after->keys.source);
    add_difference_finding(findings, "Version", before->software.bloomlab,
                           after->software.bloomlab);
    add_difference_finding(findings, "Compiler", before->software.compiler,
                           after->software.compiler);
}

static void add_ratio_findings(GArray *findings, const comparison *compared) {
    const guint match_count = compared->matches->len;
    const interval_estimate overall = compared->overall;
    add_finding(findings, "Overall", change_severities[classify_change(overall)],
                "%s takes %.2f times as long as %s (95%% interval %.2f to %.2f), by the geometric "
                "mean of %s: %s.",
                compared->after_name, overall.value, compared->before_name, overall.low,
                overall.high, format_plural(match_count, "timing").text,
                get_change_name(classify_change(overall)));

    guint change_counts[CHANGE_COUNT] = {0};
    g_autofree double *margin_ratios = g_new(double, match_count);
    for (guint i = 0; i < match_count; i++) {
        const interval_estimate ratio = get_row_match(compared->matches->pdata[i])->ratio;
        change_counts[classify_change(ratio)]++;
        margin_ratios[i] = fmax(ratio.high / ratio.value, ratio.value / ratio.low);
    }
    add_finding(
        findings, "Timings", change_counts[CHANGE_SLOWER] ? SEVERITY_ERROR : SEVERITY_NONE,
        "%u slower, %u faster, %u within the noise.%s", change_counts[CHANGE_SLOWER],
        change_counts[CHANGE_FASTER], change_counts[CHANGE_NONE],
        change_counts[CHANGE_NONE] < match_count && !compared->is_drift_measured
            ? " A single timing can be off for a whole run, so confirm these with more runs."
            : "");
    add_finding(
        findings, "Noise", SEVERITY_NONE,
        "A typical timing must change by %s to count, with %.1f%% allowed for drift between runs. "
        "More runs a side narrow that.",
        format_change(estimate_median(margin_ratios, match_count).value).text,
        100 * compared->drift);
    if (fabs(log(compared->baseline_ratio)) > log(MIN_REPORTED_BASELINE_RATIO))
        add_finding(findings, "Machine", SEVERITY_WARNING,
                    "Plain memory reads, without a filter, take %.2f times as long as before. The "
                    "intervals of large filters allow for that; alternate the runs of the two "
                    "sides to cancel it.",
                    compared->baseline_ratio);
    if (!compared->uses_probe)
        add_finding(findings, "Contention", SEVERITY_NONE,
                    "The runs differ in CPU or compiler, or lack the CPU probe. The intervals are "
                    "wider, since load on the core cannot be told from a change.");
    else if (fabs(log(compared->probe_ratio)) > log(MIN_REPORTED_BASELINE_RATIO))
        add_finding(
            findings, "Contention", SEVERITY_WARNING,
            "The CPU probe, a fixed loop, takes %.2f times as long as before. The times are "
            "adjusted and the intervals wider; add a run to the slower side.",
            compared->probe_ratio);
    add_environment_findings(findings, compared->matches->pdata[0]);
}

static void add_unmatched_findings(GArray *findings, const comparison *compared) {
    if (compared->only_before->len + compared->only_after->len == 0)
        return;
    g_autoptr(GPtrArray) unmatched = copy_rows(compared->only_before);
    g_ptr_array_extend(unmatched, compared->only_after, nullptr, nullptr);
    g_autoptr(GPtrArray) unserialized = filter_rows(unmatched, is_unserialized_latency);
    add_finding(
        findings, "Unmatched", SEVERITY_WARNING, "%s only before, and %u only after.%s",
        format_plural(compared->only_before->len, "timing").text, compared->only_after->len,
        unserialized->len
            ? " Latencies that an earlier release timed without a barrier match only each other."
            : "");
}

static void add_gate_findings(GArray *findings, const gate_result *gate) {
    const verdict outcome = get_gate_verdict(gate);
    add_finding(
        findings, "Gate", verdict_severities[outcome], "%s passed, %u failed, %u undecided.",
        format_plural(gate->passed_count, "check").text, gate->failures->len, gate->undecided->len);
    for (guint i = 0; i < MIN(gate->failures->len, MAX_GATE_FINDING_COUNT); i++)
        add_finding(findings, "Gate", SEVERITY_ERROR, "Failed: %s.",
                    (const char *)gate->failures->pdata[i]);
    for (guint i = 0; i < MIN(gate->undecided->len, MAX_GATE_FINDING_COUNT); i++)
        add_finding(findings, "Gate", SEVERITY_WARNING, "Undecided: %s.",
                    (const char *)gate->undecided->pdata[i]);
}

static GArray *collect_comparison_findings(const comparison *compared, const gate_result *gate) {
    GArray *findings = create_finding_list();
    add_integrity_findings(findings, compared->before);
    add_integrity_findings(findings, compared->after);
    if (compared->matches->len > 0)
        add_ratio_findings(findings, compared);
    add_unmatched_findings(findings, compared);
    add_disturbance_findings(findings, compared->before->timing_rows);
    add_disturbance_findings(findings, compared->after->timing_rows);
    if (gate)
        add_gate_findings(findings, gate);
    return findings;
}

/* ---- Columns ---- */

DEFINE_GETTER(get_isa_before, .text = g_strdup(get_row_match(row)->before->record->shape.isa))
DEFINE_GETTER(get_ns_before, .number = get_row_match(row)->before_ns)
DEFINE_GETTER(get_ns_after, .number = get_row_match(row)->after_ns)
DEFINE_GETTER(get_ratio, .number = get_row_match(row)->ratio.value,
              .text = g_strdup_printf("%.2f", get_row_match(row)->ratio.value))
DEFINE_GETTER(get_ratio_interval, .number = get_row_match(row)->ratio.low,
              .text = g_strdup_printf("%.2f to %.2f", get_row_match(row)->ratio.low,
                                      get_row_match(row)->ratio.high))
DEFINE_GETTER(get_ratio_high, .number = get_row_match(row)->ratio.high)
DEFINE_GETTER(get_change,
              .text = g_strdup(get_change_name(classify_change(get_row_match(row)->ratio))),
              .severity = change_severities[classify_change(get_row_match(row)->ratio)])

static const column match_columns[] = {
    COLUMNS(timing_case_columns),
    COLUMN("isa_before", nullptr, TEXT, get_isa_before),
    COLUMN("ns_before", "before", NUMBER, get_ns_before),
    COLUMN("ns_after", "after", NUMBER, get_ns_after),
    COLUMN("ratio", "ratio", NUMBER, get_ratio),
    COLUMN("ratio_low", "interval", NUMBER, get_ratio_interval),
    COLUMN("ratio_high", nullptr, NUMBER, get_ratio_high),
    COLUMN("change", "change", TEXT, get_change),
    COLUMNS(swept_timing_columns),
    {},
};

static const column unmatched_columns[] = {
    COLUMNS(timing_case_columns), COLUMNS(swept_timing_columns), {}};

/* ---- Output ---- */

/* Orders slower, faster, then unchanged timings, each by descending magnitude. */
static int compare_changes(const void *left, const void *right) {
    const interval_estimate a = get_row_match(*(result_row *const *)left)->ratio;
    const interval_estimate b = get_row_match(*(result_row *const *)right)->ratio;
    if (classify_change(a) != classify_change(b))
        return (int)classify_change(a) - (int)classify_change(b);
    return COMPARE(fabs(log(b.value)), fabs(log(a.value)));
}

/* Adds a table of the first `max_row_count` rows, unless there are none. */
static void add_truncated_table(GPtrArray *tables, const char *title, const column *columns,
                                const GPtrArray *rows, dimension_set shown, guint max_row_count) {
    if (rows->len == 0)
        return;
    g_autoptr(GPtrArray) first_rows = copy_rows(rows);
    g_ptr_array_set_size(first_rows, (int)MIN(rows->len, max_row_count));
    table *target = build_row_table(title, columns, OUTPUT_FULL_TABLE, first_rows, shown);
    if (rows->len > max_row_count)
        g_string_printf(target->footnote,
                        columns == match_columns
                            ? "The %u largest changes of %u; -o and --json give all."
                            : "The first %u of %u.",
                        max_row_count, rows->len);
    g_ptr_array_add(tables, target);
}

static GPtrArray *build_tables(const comparison *compared, guint max_row_count) {
    const dimension_set varying = get_notable_dimensions(compared->before->timing_rows) |
                                  get_notable_dimensions(compared->after->timing_rows);
    const dimension_set shown =
        (varying | DIMENSION_BIT(OP) | DIMENSION_BIT(CALL)) & ~DIMENSION_BIT(RUN);
    GPtrArray *tables = create_table_list();
    g_autoptr(GPtrArray) rows = copy_rows(compared->matches);
    g_ptr_array_sort(rows, compare_changes);
    add_truncated_table(tables, "Matched timings, in ns per key", match_columns, rows, shown,
                        max_row_count);
    add_truncated_table(tables, "Only before", timing_case_columns, compared->only_before, shown,
                        max_row_count / 2);
    add_truncated_table(tables, "Only after", timing_case_columns, compared->only_after, shown,
                        max_row_count / 2);
    return tables;
}

report_document build_comparison_report(const comparison *compared, const gate_result *gate) {
    report_document report = {
        .title =
            g_strdup_printf("Comparison: %s, then %s", compared->before_name, compared->after_name),
        .findings = collect_comparison_findings(compared, gate),
        .charts = build_comparison_figures(compared),
        .tables = build_tables(compared, G_MAXUINT),
        .summary_tables = build_tables(compared, MAX_SUMMARY_ROW_COUNT),
    };
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    g_ptr_array_extend(runs, compared->before->runs, nullptr, nullptr);
    g_ptr_array_extend(runs, compared->after->runs, nullptr, nullptr);
    set_report_environment(&report, runs);
    return report;
}

static json_t *build_strings_json(const GPtrArray *strings) {
    json_t *array = json_array();
    for (guint i = 0; i < strings->len; i++)
        json_array_append_new(array, json_string(strings->pdata[i]));
    return array;
}

static json_t *build_gate_json(const gate_result *gate) {
    return json_pack("{ss si so so}", "verdict", get_verdict_name(get_gate_verdict(gate)), "passed",
                     (int)gate->passed_count, "failed", build_strings_json(gate->failures),
                     "undecided", build_strings_json(gate->undecided));
}

json_t *build_comparison_json(const comparison *compared, const gate_result *gate,
                              const GArray *findings) {
    const interval_estimate overall = compared->overall;
    return json_pack(
        "{so s{so so so ss} sf sf sf so so so so*}", "findings", build_findings_json(findings),
        "overall", "ratio", build_number_json(overall.value), "ratio_low",
        build_number_json(overall.low), "ratio_high", build_number_json(overall.high), "change",
        get_change_name(classify_change(overall)), "drift", compared->drift, "machine_ratio",
        compared->baseline_ratio, "cpu_probe_ratio", compared->probe_ratio, "matched",
        build_rows_json(match_columns, compared->matches), "only_before",
        build_rows_json(unmatched_columns, compared->only_before), "only_after",
        build_rows_json(unmatched_columns, compared->only_after), "gate",
        gate ? build_gate_json(gate) : nullptr);
}

bool save_comparison_csv(const GPtrArray *matches, const char *directory, GError **error) {
    return save_row_csv(directory, "compare.csv", match_columns, matches, 0, error);
}

/* ---- The variants of one run ---- */

report_document build_variant_ratio_report(const result_set *results, const char *baseline,
                                           const GPtrArray *matches, const gate_result *gate) {
    g_autofree char *name = format_result_set_name(results);
    report_document report = {
        .title = g_strdup_printf("The variants of %s, against %s", name, baseline),
        .findings = create_finding_list(),
        .charts =
            matches->len ? build_variant_ratio_figures(results, matches) : create_chart_list(),
        .tables = create_table_list(),
    };
    report.summary_tables = g_ptr_array_ref(report.tables);
    table *ratios =
        build_row_table("Paired timings, in ns per key", match_columns, OUTPUT_FULL_TABLE, matches,
                        get_notable_dimensions(matches) | DIMENSION_BIT(OP) | DIMENSION_BIT(CALL));
    g_string_printf(ratios->footnote,
                    "before: %s. after: the row's variant. The ratio is the median of the ratios "
                    "within each pass, with its 95%% interval.",
                    baseline);
    g_ptr_array_add(report.tables, ratios);
    add_integrity_findings(report.findings, results);
    guint counts[CHANGE_COUNT] = {};
    for (guint i = 0; i < matches->len; i++)
        counts[classify_change(get_row_match(get_row(matches, i))->ratio)]++;
    add_finding(report.findings, "Timings", SEVERITY_NONE,
                "%u slower than %s, %u faster, %u within the noise.", counts[CHANGE_SLOWER],
                baseline, counts[CHANGE_FASTER], counts[CHANGE_NONE]);
    add_disturbance_findings(report.findings, results->timing_rows);
    if (gate)
        add_gate_findings(report.findings, gate);
    set_report_environment(&report, results->runs);
    return report;
}

json_t *build_variant_ratio_json(const GPtrArray *matches, const gate_result *gate,
                                 const GArray *findings) {
    return json_pack("{so so so*}", "findings", build_findings_json(findings), "matched",
                     build_rows_json(match_columns, matches), "gate",
                     gate ? build_gate_json(gate) : nullptr);
}
