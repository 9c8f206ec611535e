#include "cli/plan_report.h"

#include <math.h>

#include "cli/plan_output.h"
#include "cli/report_output.h"
#include "cli/shape_summary.h"
#include "common/format.h"
#include "common/text.h"
#include "harness/bench/bench_context.h"
#include "harness/results/records_writer.h"
#include "harness/results/redaction.h"
#include "harness/sweep/sweep_config.h"
#include "harness/system/cpu_topology.h"
#include "plots/figures/pareto_plot.h"
#include "plots/figures/timing_plot.h"
#include "plots/render/chart_simplifier.h"
#include "plots/report/definitions.h"
#include "plots/report/environment_table.h"
#include "plots/report/result_columns.h"

typedef double candidate_score_function(const filter_candidate *candidate);

static double get_lookup_score(const filter_candidate *candidate) {
    return candidate->is_measured ? candidate->lookup_ns.value : NAN;
}

static double get_memory_score(const filter_candidate *candidate) {
    return (double)candidate->shape.bytes;
}

static double get_removal_score(const filter_candidate *candidate) {
    if (!candidate->traits.can_remove)
        return NAN;
    /* A candidate that was not timed ranks after those that were, by its size. */
    return candidate->is_measured ? get_lookup_score(candidate)
                                  : 1e12 + get_memory_score(candidate);
}

static void add_best_finding(GArray *findings, const char *topic, const GArray *candidates,
                             candidate_score_function *get_score) {
    const filter_candidate *best = nullptr;
    for (guint i = 0; i < candidates->len; i++) {
        const filter_candidate *candidate = get_candidate(candidates, i);
        if (get_score(candidate) < (best ? get_score(best) : INFINITY))
            best = candidate;
    }
    if (!best)
        return;
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "%.1f bits per key, at an FPR of %s.",
                    get_shape_bits_per_key(&best->shape),
                    format_percent(get_candidate_fpr(best)).text);
    if (best->is_measured)
        g_string_append_printf(text, " A lookup takes %s.", format_ns(best->lookup_ns.value).text);
    explain_limits(text, best);
    add_finding(findings, topic, SEVERITY_NONE, "%s", text->str);
    set_decision_variant(findings, best->shape.variant);
}

static void add_code_finding(GArray *findings, const char *topic, const char *code) {
    add_finding(findings, topic, SEVERITY_NONE, "%s", code);
    g_array_index(findings, finding, findings->len - 1).is_code = true;
}

static GArray *collect_plan_findings(const GArray *candidates, const advisor_request *request,
                                     const case_record *fpr_record) {
    GArray *findings = create_finding_list();
    const filter_candidate *best = get_candidate(candidates, 0);
    const bool is_worthwhile = is_filter_worthwhile(candidates, request);
    g_autofree char *choice = format_plan_choice(best);
    g_autofree char *reason = format_plan_reason(candidates, request);
    add_finding(findings, "Advice", SEVERITY_SUCCESS, "%s %s",
                is_worthwhile ? choice : "No filter is worth having.", reason);
    if (is_worthwhile)
        set_decision_variant(findings, best->shape.variant);
    set_decision_heading(findings, 0, "For this requirement");
    add_best_finding(findings, "Fastest", candidates, get_lookup_score);
    add_best_finding(findings, "Smallest", candidates, get_memory_score);
    add_best_finding(findings, "Removal", candidates, get_removal_score);
    set_decision_heading(findings, 1, "Among the candidates");
    if (fpr_record) {
        const fpr_test_result test = test_fpr(fpr_record);
        add_finding(findings, "Measured FPR", verdict_severities[test.verdict],
                    "%s has an FPR of %s (95%% CI). The verdict is '%s'.", best->shape.variant,
                    format_percent_interval(test.fpr.low, test.fpr.high).text,
                    get_verdict_name(test.verdict));
    }
    g_autofree char *spec = is_worthwhile ? format_spec_line(best) : nullptr;
    g_autofree char *build = is_worthwhile ? format_build_command(best) : nullptr;
    if (spec)
        add_code_finding(findings, "In C", spec);
    if (build)
        add_code_finding(findings, "As a file", build);
    return findings;
}

static chart_point make_candidate_point(const GArray *candidates, guint index, double x, double y) {
    const char *name = get_candidate(candidates, index)->shape.variant;
    guint palette_index = 0;
    const bool is_builtin = find_variant_index(name, &palette_index);
    chart_point point = make_chart_point(0, get_palette_style(palette_index), x, y);
    point.style.color = is_builtin ? point.style.color : COLOR_TEXT;
    point.series = name;
    point.is_pinned = index == 0 || !is_builtin;
    return point;
}

/* The cost is the memory at a target FPR, and otherwise the FPR. */
static chart *plot_timed_candidates(const GArray *candidates, const advisor_request *request) {
    const bool has_target = request->goal == GOAL_SPEED;
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(pareto_entry));
    for (guint i = 0; i < candidates->len; i++) {
        const filter_candidate *candidate = get_candidate(candidates, i);
        const double fpr = get_candidate_fpr(candidate);
        const double cost = has_target ? get_shape_bits_per_key(&candidate->shape) : fpr;
        pareto_entry entry = {make_candidate_point(candidates, i, cost, candidate->lookup_ns.value),
                              .fpr = {.value = has_target ? fpr : NAN}};
        entry.point.low = candidate->lookup_ns.low;
        entry.point.high = candidate->lookup_ns.high;
        if (candidate->is_measured && cost > 0)
            g_array_append_val(entries, entry);
    }
    if (entries->len == 0)
        return nullptr;
    chart *figure =
        create_chart(CHART_LINES, "candidates",
                     has_target ? "Speed against memory" : "Speed against false-positive rate");
    figure->x_axis = has_target
                         ? (chart_axis){"Memory (bits per key)", .is_per_panel = true}
                         : (chart_axis){"False-positive rate (FPR)", TICKS_PERCENT, .is_log = true};
    init_pareto_chart(figure);
    if (request->axes.filter_count > 1)
        figure->y_axis.label = QUERY_TIME_AXIS_LABEL;
    add_chart_note(figure, "Timed: %u of %s.", entries->len,
                   format_plural(candidates->len, "candidate").text);
    add_pareto_panel(figure, entries, has_target ? request->fpr : 0);
    return figure;
}

static chart *plot_candidate_memory(const GArray *candidates) {
    chart *figure = create_chart(CHART_BARS, "candidates", "Memory of the candidates");
    figure->x_axis = (chart_axis){"Memory (bits per key)", .starts_at_zero = true};
    figure->ranks_bars = true;
    for (guint i = 0; i < candidates->len; i++) {
        const filter_candidate *candidate = get_candidate(candidates, i);
        const double bits_per_key = get_shape_bits_per_key(&candidate->shape);
        g_autofree char *label = g_strdup_printf(
            "%.1f at %s", bits_per_key, format_rough_percent(get_candidate_fpr(candidate)).text);
        chart_point bar =
            make_candidate_point(candidates, i, bits_per_key,
                                 intern_category(figure->y_categories, candidate->shape.variant));
        bar.label = label;
        add_chart_point(figure, bar);
    }
    simplify_chart(figure);
    return figure;
}

static char *format_plan_command(const option_set *options) {
    GString *line = g_string_new("bloomlab plan");
    const option_spec *spec = nullptr;
    for (size_t i = 0; (spec = get_option_spec(options, i)); i++)
        if (!g_str_equal(spec->name, "output"))
            append_option(line, options, spec);
    return g_string_free(line, false);
}

bool save_plan_report(const GArray *candidates, const advisor_request *request,
                      const case_record *fpr_record, const option_set *options, GError **error) {
    g_autoptr(cpu_topology) topology = load_cpu_topology(error);
    if (!topology)
        return false;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *start_time = g_date_time_format(now, "%FT%TZ");
    g_autofree char *command_line = format_plan_command(options);
    run_record record = {
        command_line,
        "",
        start_time,
        .seed = BENCH_DEFAULT_SEED,
        .machine = *get_machine_record(topology),
        .software = get_software_record(),
        .keys = {"", "", "",
                 .positive_count = get_dataset_info(request->keys)->default_positive_count}};
    redact_run_record(&record);
    record.keys.source = nullptr;

    chart *figure = plot_timed_candidates(candidates, request);
    figure = figure ? figure : plot_candidate_memory(candidates);
    g_ptr_array_add(figure->panel_titles, g_strdup(""));
    g_string_printf(figure->subtitle, "%s  ·  %s", record.command, record.machine.cpu);
    g_auto(report_document) report = {
        .title = g_strconcat("Bloom filter plan: ", format_plural(request->n, "key").text, nullptr),
        .findings = collect_plan_findings(candidates, request, fpr_record),
        .definitions = create_finding_list(),
        .charts = create_chart_list(),
        .decision_chart = figure,
        .tables = create_table_list(),
    };
    g_ptr_array_add(report.charts, figure);
    g_ptr_array_add(report.tables, build_candidate_table(candidates, request));
    report.summary_tables = g_ptr_array_ref(report.tables);
    for (guint i = 0; i < candidates->len; i++)
        add_variant_definition(report.definitions, get_candidate(candidates, i)->shape.variant);
    set_command_environment(&report, "the plan", &record);
    const char *directory = get_option_text(options, "output");
    return check_report_output(options, directory, report.charts, no_csv_names, error) &&
           save_report_files(&report, directory, options, error);
}
