#include <math.h>

#include "cli/command.h"
#include "cli/console_reporter.h"
#include "cli/output.h"
#include "cli/report_output.h"
#include "cli/stop_signals.h"
#include "common/error.h"
#include "common/format.h"
#include "harness/results/variant_ratios.h"
#include "plots/report/comparison_report.h"

#define SEPARATOR "vs"

static const char *const csv_names[] = {"compare", nullptr};

static const option_spec compare_options[] = {
    {"fail-if-slower", "FRACTION", "Gate each timing and their mean at this increase, as in 10%",
     .short_name = 0},
    {"fail-if-fpr-higher", "FRACTION", "Gate each measured FPR at this relative increase",
     .short_name = 0},
    {"fail-if-larger", "FRACTION", "Gate each filter's bits per key at this increase",
     .short_name = 0},
    {"baseline", "VARIANT", "Compare the variants of one run with this one, by paired ratios",
     .short_name = 0},
    {"output", "DIR", "Also write an HTML report, a figure and compare.csv to this directory",
     .short_name = 'o'},
    {},
};

/* Leaves NaN for an option that is not set. */
static bool read_max_increases(const option_set *options, double max_increases[GATE_QUANTITY_COUNT],
                               bool *is_gated, GError **error) {
    static const char *const names[GATE_QUANTITY_COUNT] = {"fail-if-slower", "fail-if-fpr-higher",
                                                           "fail-if-larger"};
    const double_range range = {NUMBER_FRACTION, .min = 0, .max = 100};
    for (gate_quantity quantity = 0; quantity < GATE_QUANTITY_COUNT; quantity++) {
        const char *name = names[quantity];
        max_increases[quantity] = NAN;
        if (!get_option_double(options, name, range, &max_increases[quantity], error))
            return false;
        if (max_increases[quantity] >= 1 && !strchr(get_option_text(options, name), '%'))
            return set_option_error(options, name, error,
                                    "a percentage requires a %% sign, as in 10%%");
        *is_gated |= has_option(options, name);
    }
    return true;
}

static bool read_result_sets(const char *const *arguments, result_set **before, result_set **after,
                             GError **error) {
    const guint argument_count = g_strv_length((char **)arguments);
    if (argument_count == 1)
        return set_error(error, "compare needs two runs, or one run and --baseline VARIANT");
    guint separator_index = 1;
    while (argument_count > 2 && separator_index < argument_count - 1 &&
           !g_str_equal(arguments[separator_index], SEPARATOR))
        separator_index++;
    if (argument_count > 2 && separator_index == argument_count - 1)
        return set_error(error, "with more than two runs, put `" SEPARATOR
                                "` between the sides: A1 A2 " SEPARATOR " B1 B2");
    g_autofree const char **before_paths =
        g_memdup2(arguments, (separator_index + 1) * sizeof *arguments);
    before_paths[separator_index] = nullptr;
    *before = read_result_set(before_paths, error);
    *after = *before ? read_result_set(arguments + separator_index + (argument_count > 2), error)
                     : nullptr;
    return *after != nullptr;
}

static bool output_report(const report_document *report, const GPtrArray *matches,
                          const option_set *options, GError **error) {
    const char *directory = get_option_text(options, "output");
    if (!has_option(options, "json"))
        print_report(report);
    const stop_signals previous_signals = defer_stop_signals();
    const bool is_saved =
        !directory || (check_report_output(options, directory, report->charts, csv_names, error) &&
                       save_comparison_csv(matches, directory, error));
    restore_stop_signals(&previous_signals);
    return is_saved && (!directory || save_report_files(report, directory, options, error));
}

static bool check_integrity(const result_set *results, GError **error) {
    if (results->plugin_fault_count > 0)
        return set_error(error, "a plugin crashed or timed out in a run");
    return results->false_negative_count == 0 || set_error(error, "a run has false negatives");
}

static exit_status check_gate(const gate_result *gate, GError **error) {
    if (get_gate_verdict(gate) == VERDICT_PASS)
        return EXIT_DONE;
    const bool has_failed = get_gate_verdict(gate) == VERDICT_FAIL;
    const GPtrArray *reasons = has_failed ? gate->failures : gate->undecided;
    set_error(error, "%s %s: %s%s", format_plural(reasons->len, "check").text,
              has_failed ? "failed" : "undecided", (const char *)reasons->pdata[0],
              reasons->len > 1 ? "; --json lists all" : "");
    return has_failed ? EXIT_CHECK_FAILED : EXIT_UNDECIDED;
}

static exit_status compare_runs(const option_set *options,
                                const double max_increases[GATE_QUANTITY_COUNT], bool is_gated,
                                GError **error) {
    g_autoptr(result_set) before = nullptr;
    g_autoptr(result_set) after = nullptr;
    if (!read_result_sets(get_arguments(options), &before, &after, error))
        return EXIT_BAD_INPUT;
    g_autoptr(comparison) compared = create_comparison(before, after, error);
    if (!compared || (!is_gated && !check_common_timings(compared, error)))
        return EXIT_BAD_INPUT;
    g_auto(gate_result) result = evaluate_gate(compared, max_increases);
    const gate_result *gate = is_gated ? &result : nullptr;
    g_auto(report_document) report = build_comparison_report(compared, gate);
    if (!output_report(&report, compared->matches, options, error) ||
        (has_option(options, "json") &&
         !print_json_object(build_comparison_json(compared, gate, report.findings), error)))
        return EXIT_BAD_INPUT;
    if (!check_integrity(before, error) || !check_integrity(after, error))
        return EXIT_CHECK_FAILED;
    return gate ? check_gate(gate, error) : EXIT_DONE;
}

static exit_status compare_variants(const option_set *options,
                                    const double max_increases[GATE_QUANTITY_COUNT], bool is_gated,
                                    GError **error) {
    const char *baseline = get_option_text(options, "baseline");
    g_autoptr(result_set) results = read_result_set(get_arguments(options), error);
    if (results && results->runs->len > 1) {
        set_option_error(options, "baseline", error, "requires one run, or the shards of one");
        return EXIT_BAD_INPUT;
    }
    if (!results || !check_baseline_variant(results, baseline, error))
        return EXIT_BAD_INPUT;
    g_autoptr(GPtrArray) matches = match_baseline_variant(results, baseline);
    if (matches->len == 0 && !is_gated) {
        set_option_error(options, "baseline", error,
                         "no case was timed with both that variant and another");
        return EXIT_BAD_INPUT;
    }
    g_auto(gate_result) result = evaluate_variant_gate(results, baseline, max_increases);
    const gate_result *gate = is_gated ? &result : nullptr;
    g_auto(report_document) report = build_variant_ratio_report(results, baseline, matches, gate);
    if (!output_report(&report, matches, options, error) ||
        (has_option(options, "json") &&
         !print_json_object(build_variant_ratio_json(matches, gate, report.findings), error)))
        return EXIT_BAD_INPUT;
    if (!check_integrity(results, error))
        return EXIT_CHECK_FAILED;
    return gate ? check_gate(gate, error) : EXIT_DONE;
}

static exit_status run_compare(option_set *options, GError **error) {
    double max_increases[GATE_QUANTITY_COUNT];
    bool is_gated = false;
    g_auto(GStrv) formats = read_image_formats(options, error);
    if (!formats || !read_max_increases(options, max_increases, &is_gated, error) ||
        !check_report_directory(options, csv_names, error) ||
        (has_option(options, "format") && !require_option(options, "output", error)))
        return EXIT_BAD_INPUT;
    return (has_option(options, "baseline") ? compare_variants : compare_runs)(
        options, max_increases, is_gated, error);
}

const command command_compare = {
    .name = "compare",
    .summary = "Compare the timings of two runs, or of the variants of one",
    .details =
        "Ratios are time after / time before, so above 1 is slower.\n"
        "A gate exits with 1 if an increase exceeds its limit and the noise, and with 3\n"
        "if it exceeds only the limit, or if a result is missing or too uncertain.\n"
        "Several runs per side narrow the 95% confidence intervals; put `" SEPARATOR "` between\n"
        "the sides.\n\n"
        "  bloomlab compare old-1 old-2 old-3 " SEPARATOR
        " new-1 new-2 new-3 --fail-if-slower 10%\n"
        "  bloomlab compare run --baseline old-build --fail-if-slower 10%\n",
    .syntax = {{compare_options, image_format_options, force_options, json_options},
               "BEFORE [AFTER]",
               1,
               OPTIONS_UNLIMITED},
    .run = run_compare,
};
