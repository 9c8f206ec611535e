#include "plots/report/findings_plugin.h"

#include <math.h>

#include "common/format.h"
#include "plots/render/report.h"

/* The heap may exceed the declared size by this ratio plus this many bytes, for headers and
 * alignment. */
static constexpr double MAX_HEAP_RATIO = 1.1;
static constexpr double HEAP_ALLOWANCE_BYTES = 4096;

static bool has_plugin_fault(const result_row *row) {
    return row->record->is_plugin_fault;
}

void add_plugin_fault_findings(GArray *findings, const result_set *results) {
    g_autoptr(GPtrArray) rows = filter_rows(results->skipped_rows, has_plugin_fault);
    g_autoptr(GPtrArray) plugins = group_rows(rows, DIMENSION_BIT(VARIANT));
    for (guint i = 0; i < plugins->len; i++) {
        const result_row *row = get_row(plugins->pdata[i], 0);
        g_autofree char *name = format_case_name(row, rows);
        add_finding(findings, "Broken", SEVERITY_ERROR, "%s has no result: %s.", name,
                    row->record->skip_reason);
    }
}

static double get_heap_excess(const result_row *row) {
    return (get_row_metric(row, METRIC_HEAP_BYTES) - HEAP_ALLOWANCE_BYTES) /
           get_row_size_bytes(row);
}

static void add_reliability_findings(GArray *findings, const GPtrArray *rows) {
    const case_shape *shape = &get_row(rows, 0)->record->shape;
    bool is_unoptimized = false;
    bool has_several_builds = false;
    for (guint i = 0; i < rows->len; i++) {
        const case_shape *other = &get_row(rows, i)->record->shape;
        is_unoptimized |= other->is_unoptimized && get_row(rows, i)->series;
        has_several_builds |= !g_str_equal(other->plugin_sha256, shape->plugin_sha256);
    }
    if (is_unoptimized)
        add_finding(findings, "Plugin", SEVERITY_WARNING,
                    "%s was compiled without optimization, so its timings are too high. Add -O2.",
                    shape->variant);
    if (has_several_builds)
        add_finding(findings, "Plugin", SEVERITY_WARNING,
                    "The runs have different builds of %s: their SHA-256 digests differ.",
                    shape->variant);
    const result_row *worst = find_max_row(rows, get_heap_excess);
    if (worst && get_heap_excess(worst) > MAX_HEAP_RATIO)
        add_finding(
            findings, "Plugin", SEVERITY_WARNING,
            "%s declares %s and allocated %s. The figures use the declared size.", shape->variant,
            format_bytes(worst->record->shape.size_bytes).text,
            format_bytes((uint64_t)fmin(get_row_metric(worst, METRIC_HEAP_BYTES), 0x1p63)).text);
}

/* A false negative fails the verdict whatever the FPR is, and has its own finding. */
static bool is_tested_against_target(const result_row *row) {
    return row->fpr_test.reference == REFERENCE_TARGET && !has_false_negatives(row);
}

static bool is_untested(const result_row *row) {
    return row->fpr_test.reference == REFERENCE_NONE;
}

static void add_reference_findings(GArray *findings, const GPtrArray *fpr_rows) {
    g_autoptr(GPtrArray) tested = filter_rows(fpr_rows, is_tested_against_target);
    g_autofree char *tested_names = format_variant_list(tested, 5);
    guint counts[VERDICT_COUNT];
    count_verdicts(tested, counts);
    if (tested->len > 0)
        add_finding(findings, "Target", counts[VERDICT_FAIL] ? SEVERITY_ERROR : SEVERITY_NONE,
                    "Without a model, %s can be tested only against the target FPR, plus 5%%: it "
                    "is met at %u of %s, and exceeded at %u.",
                    tested_names, counts[VERDICT_PASS], format_plural(tested->len, "point").text,
                    counts[VERDICT_FAIL]);
    g_autoptr(GPtrArray) untested = filter_rows(fpr_rows, is_untested);
    g_autofree char *untested_names = format_variant_list(untested, 5);
    if (untested->len > 0)
        add_finding(findings, "No model", SEVERITY_NONE,
                    "With neither a model nor a target, the FPR of %s is measured but not tested, "
                    "at %s.",
                    untested_names, format_plural(untested->len, "point").text);
}

void add_plugin_findings(GArray *findings, const result_set *results) {
    g_autoptr(GPtrArray) rows = filter_rows(results->measured_rows, is_plugin_row);
    g_autoptr(GPtrArray) plugins = group_rows(rows, DIMENSION_BIT(VARIANT));
    for (guint i = 0; i < plugins->len; i++)
        add_reliability_findings(findings, plugins->pdata[i]);
    add_reference_findings(findings, results->fpr_rows);
}
