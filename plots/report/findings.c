#include "plots/report/findings.h"

#include <math.h>

#include "common/format.h"
#include "common/text.h"
#include "plots/figures/real_rate.h"
#include "plots/report/findings_best.h"
#include "plots/report/findings_plugin.h"
#include "plots/report/findings_timing.h"
#include "plots/report/findings_workload.h"

static constexpr guint MAX_FAILURE_COUNT = 3;

/* A confidence interval with a larger high / low has fewer than about 100 false positives. */
static constexpr double WIDE_INTERVAL_RATIO = 1.5;

/* The hash collision FPR is reported if it is at least this fraction of the expected FPR. */
static constexpr double MIN_COLLISION_FRACTION = 0.01;

/* Returns "measured 1%, which is 2 times", for a sentence that then names `reference`. For a wide
 * interval, gives the interval and the factor of its lower limit. */
static char *format_fpr_ratio(const result_row *row, double reference) {
    const interval_estimate fpr = row->fpr_test.fpr;
    const bool is_wide = fpr.high > WIDE_INTERVAL_RATIO * fpr.low;
    const double factor = (is_wide ? fpr.low : fpr.value) / reference;
    const formatted_text factor_text =
        factor < 1e4 ? format_number(factor) : format_power_of_ten(factor);
    if (!is_wide)
        return g_strdup_printf("measured %s, which is %s times", format_percent(fpr.value).text,
                               factor_text.text);
    return g_strdup_printf("measured %s (%s), which is at least %s times",
                           format_percent(fpr.value).text,
                           format_percent_interval(fpr.low, fpr.high).text, factor_text.text);
}

/* ---- Integrity ---- */

static void add_incomplete_run_findings(GArray *findings, const merged_run *run) {
    g_autofree char *missing = format_missing_shards(run);
    const uint32_t shard_count = get_run_record(run)->shard_count;
    if (missing)
        add_finding(findings, "Incomplete", SEVERITY_ERROR,
                    "%s has %u of its %u shards, numbered from 0. Missing: %s.", run->label,
                    run->shards->len, shard_count, missing);
    for (guint i = 0; i < run->shards->len; i++) {
        const run_results *shard = run->shards->pdata[i];
        if (is_run_complete(shard))
            continue;
        g_autofree char *name =
            shard_count == 1
                ? g_strdup(run->label)
                : g_strdup_printf("Shard %u of %s", shard->run.shard_index, run->label);
        add_finding(findings, "Incomplete", SEVERITY_ERROR,
                    "%s did not finish: it has begun %s of %s. Its command resumes it.", name,
                    format_count(shard->cases->len).text,
                    format_plural(shard->run.shard_case_count, "case").text);
    }
}

void add_integrity_findings(GArray *findings, const result_set *results) {
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++) {
        g_autoptr(GPtrArray) broken_rows = filter_rows(results->rows[kind], has_false_negatives);
        if (broken_rows->len == 0)
            continue;
        g_autofree char *name = format_case_name(get_row(broken_rows, 0), results->rows[kind]);
        add_finding(findings, "Broken", SEVERITY_ERROR,
                    "Inserted keys were reported absent: %s in all, first in %s.",
                    format_plural(results->false_negative_count, "false negative").text, name);
        break;
    }
    add_plugin_fault_findings(findings, results);
    for (guint i = 0; i < results->runs->len; i++)
        add_incomplete_run_findings(findings, results->runs->pdata[i]);
}

/* ---- Theory ---- */

/* add_compat_findings() reports the failures of compat variants, and add_integrity_findings() the
 * false negatives. */
static bool is_native_failure(const result_row *row) {
    return is_failed_row(row) && !is_compat_row(row) && !has_false_negatives(row);
}

static void add_failure_findings(GArray *findings, const GPtrArray *rows) {
    g_autoptr(GPtrArray) failed = filter_rows(rows, is_native_failure);
    for (guint i = 0; i < MIN(failed->len, MAX_FAILURE_COUNT); i++) {
        const fpr_test_result *result = &get_row(failed, i)->fpr_test;
        g_autofree char *name = format_case_name(get_row(failed, i), rows);
        add_finding(findings, "Failure", SEVERITY_ERROR,
                    "%s measured %s where %s was expected (%s): %s.", name,
                    format_real_fpr(get_measured_fpr(get_row(failed, i))).text,
                    format_percent(result->expected_fpr).text,
                    format_change(result->fpr.value / result->expected_fpr).text, result->reason);
    }
}

static void add_verdict_finding(GArray *findings, const GPtrArray *rows,
                                const guint counts[VERDICT_COUNT]) {
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "The measured FPR is within 5%% of the exact model at %s of %s",
                    format_count(counts[VERDICT_PASS]).text,
                    format_plural(rows->len, "point").text);
    if (counts[VERDICT_FAIL])
        g_string_append_printf(text, ", and contradicts it at %s.",
                               format_count(counts[VERDICT_FAIL]).text);
    else
        g_string_append(text, ", and contradicts it at none.");

    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++) {
        const fpr_test_result *test = &get_row(rows, i)->fpr_test;
        if (test->verdict == VERDICT_INCONCLUSIVE &&
            !g_ptr_array_find(reasons, test->reason, nullptr))
            g_ptr_array_add(reasons, (void *)test->reason);
    }
    if (reasons->len)
        g_string_append_printf(
            text, " %s %s inconclusive: ", format_count(counts[VERDICT_INCONCLUSIVE]).text,
            counts[VERDICT_INCONCLUSIVE] == 1 ? "is" : "are");
    for (guint i = 0; i < reasons->len; i++)
        g_string_append_printf(text, "%s%s", (const char *)reasons->pdata[i],
                               i + 1 < reasons->len ? ", or " : ".");
    const cell_severity severity_without_failures =
        counts[VERDICT_PASS] ? SEVERITY_SUCCESS : SEVERITY_WARNING;
    add_finding(findings, "Theory",
                counts[VERDICT_FAIL] ? SEVERITY_ERROR : severity_without_failures, "%s", text->str);
}

/* Among many cases, some confidence intervals lie above `limit` by chance. So the excess counts
 * only if the model predicts it too, or the verdict rejects the model. */
static bool exceeds_fpr(const result_row *row, double limit) {
    const fpr_test_result *test = &row->fpr_test;
    const double threshold = limit * (1 + VERDICT_TOLERANCE);
    return limit > 0 && test->fpr.low > threshold &&
           (test->expected_fpr > threshold || is_failed_row(row) ||
            test->reference != REFERENCE_MODEL);
}

static bool exceeds_textbook_fpr(const result_row *row) {
    return exceeds_fpr(row, row->record->shape.fpr_textbook);
}

static double get_textbook_to_measured_ratio(const result_row *row) {
    return row->record->shape.fpr_textbook / row->fpr_test.fpr.low;
}

static void add_textbook_finding(GArray *findings, const GPtrArray *rows, guint pass_count) {
    g_autoptr(GPtrArray) exceeding = filter_rows(rows, exceeds_textbook_fpr);
    const result_row *worst = find_min_row(exceeding, get_textbook_to_measured_ratio);
    if (!worst) {
        if (pass_count > 0)
            add_finding(findings, "Textbook", SEVERITY_NONE,
                        "No measured FPR is clearly more than 5%% above (1 - e^(-kn/m))^k.");
        return;
    }
    g_autofree char *variant_list = format_variant_list(exceeding, 5);
    g_autofree char *name = format_case_name(worst, rows);
    const double textbook = worst->record->shape.fpr_textbook;
    g_autofree char *excess = format_fpr_ratio(worst, textbook);
    add_finding(findings, "Textbook", SEVERITY_NONE,
                "The formula (1 - e^(-kn/m))^k is more than 5%% too low at %s, of %s. The "
                "clearest case: %s %s the formula's %s.",
                format_plural(exceeding->len, "point").text, variant_list, name, excess,
                format_percent(textbook).text);
}

static double get_collision_fraction(const result_row *row) {
    return row->fpr_test.expected_fpr > 0
               ? row->record->shape.fpr_floor / row->fpr_test.expected_fpr
               : 0;
}

static void add_collision_finding(GArray *findings, const GPtrArray *rows) {
    const result_row *worst = find_max_row(rows, get_collision_fraction);
    if (!worst || get_collision_fraction(worst) < MIN_COLLISION_FRACTION)
        return;
    g_autofree char *name = format_case_name(worst, rows);
    const case_shape *shape = &worst->record->shape;
    add_finding(findings, "Hash floor", SEVERITY_WARNING,
                "The width of the %s hash adds %s to the FPR of %s, where an ideal hash gives %s.",
                shape->hash, format_percent(shape->fpr_floor).text, name,
                format_percent(shape->fpr_model).text);
}

/* ---- Compat variants, and variants with weaker evidence ---- */

/* The FPR that a user of the system expects: the target FPR, or else the textbook formula's, or
 * else, for anything but a Bloom filter, the model's. */
static double get_nominal_fpr(const result_row *row) {
    const case_request *request = &row->record->request;
    if (request->fpr > 0 && request->load == 1)
        return request->fpr;
    const double textbook = row->record->shape.fpr_textbook;
    return textbook > 0 ? textbook : row->fpr_test.expected_fpr;
}

static bool is_compat_deviation(const result_row *row) {
    return is_compat_row(row) && (is_failed_row(row) || exceeds_fpr(row, get_nominal_fpr(row)));
}

/* Lower is worse. A failed verdict, which no model explains, is worst. */
static double get_conformance_score(const result_row *row) {
    return fmin(get_nominal_fpr(row) / row->fpr_test.fpr.low, 1) - is_failed_row(row);
}

static char *explain_deviation(const result_row *row) {
    const case_shape *shape = &row->record->shape;
    if (is_failed_row(row))
        return g_strdup_printf("With ideal probes and a hash of its width, its layout would give "
                               "%s. The verdict is 'fail': %s.",
                               format_percent(row->fpr_test.expected_fpr).text,
                               row->fpr_test.reason);
    if (shape->fpr_floor > (row->fpr_test.expected_fpr - get_nominal_fpr(row)) / 2)
        return g_strdup_printf("The width of its hash adds %s.",
                               format_percent(shape->fpr_floor).text);
    return g_strdup_printf("The exact model of its layout and size gives %s.",
                           format_percent(row->fpr_test.expected_fpr).text);
}

static void add_deviation_finding(GArray *findings, const result_row *row, const GPtrArray *rows) {
    g_autofree char *name = format_case_name(row, rows);
    g_autofree char *cause = explain_deviation(row);
    const double nominal_fpr = get_nominal_fpr(row);
    g_autofree char *excess = format_fpr_ratio(row, nominal_fpr);
    add_finding(findings, "System", SEVERITY_WARNING, "%s %s %s %s. %s", name, excess,
                nominal_fpr == row->record->request.fpr ? "the target of" : "the formula's",
                format_percent(nominal_fpr).text, cause);
}

static bool is_unverified(const result_row *row) {
    return get_case_traits(row->record).is_unverified;
}

static bool has_no_model(const result_row *row) {
    return !has_exact_model(row->record) && !is_plugin_row(row);
}

static void add_caveat_finding(GArray *findings, const char *topic, const GPtrArray *rows,
                               row_predicate *applies, const char *caveat) {
    g_autoptr(GPtrArray) matching = filter_rows(rows, applies);
    g_autofree char *variant_list = format_variant_list(matching, 5);
    if (matching->len > 0)
        add_finding(findings, topic, SEVERITY_NONE, "For %s, %s.", variant_list, caveat);
}

static void add_compat_findings(GArray *findings, const result_set *results) {
    g_autoptr(GPtrArray) deviating = filter_rows(results->fpr_rows, is_compat_deviation);
    g_autoptr(GPtrArray) systems = group_rows(deviating, DIMENSION_BIT(VARIANT));
    for (guint i = 0; i < systems->len; i++)
        add_deviation_finding(findings, find_min_row(systems->pdata[i], get_conformance_score),
                              results->fpr_rows);

    add_caveat_finding(
        findings, "Unverified", results->measured_rows, is_unverified,
        "the rules were read from the system's source, and not checked against the program");
    add_caveat_finding(
        findings, "No model", results->fpr_rows, has_no_model,
        "the lookups are judged against the FPR computed from the filter's own bits");
}

/* ---- Run quality ---- */

static void add_skipped_finding(GArray *findings, const GPtrArray *rows) {
    g_autofree char *name = format_case_name(get_row(rows, 0), rows);
    add_finding(findings, "Skipped", SEVERITY_NONE, "%s could not run%s %s: %s.",
                format_plural(rows->len, "case").text, rows->len == 1 ? "," : ", such as", name,
                get_row(rows, 0)->record->skip_reason);
}

static void add_keys_finding(GArray *findings, const merged_run *run) {
    const keys_record *keys = &get_run_record(run)->keys;
    if (keys->positive_count > 0)
        add_finding(findings, "Keys", SEVERITY_NONE,
                    "%s gave %s to insert. The %s absent keys are %s.", keys->source,
                    format_plural(keys->positive_count, "distinct key").text,
                    format_count(keys->negative_count).text, keys->negative_origin);
}

static bool is_tested_against_model(const result_row *row) {
    return row->fpr_test.reference == REFERENCE_MODEL && !has_false_negatives(row);
}

GArray *collect_findings(const result_set *all_results, const result_set *results) {
    GArray *findings = create_finding_list();
    add_integrity_findings(findings, all_results);
    add_failure_findings(findings, results->fpr_rows);
    add_best_variant_findings(findings, results);
    g_autoptr(GPtrArray) modeled_rows = filter_rows(results->fpr_rows, is_tested_against_model);
    if (modeled_rows->len) {
        guint counts[VERDICT_COUNT];
        count_verdicts(modeled_rows, counts);
        add_verdict_finding(findings, modeled_rows, counts);
        add_textbook_finding(findings, results->fpr_rows, counts[VERDICT_PASS]);
        add_collision_finding(findings, modeled_rows);
    }
    add_plugin_findings(findings, results);
    add_compat_findings(findings, results);
    add_weighted_fpr_finding(findings, results->fpr_rows);
    add_timing_findings(findings, results->timing_rows);
    if (results->skipped_rows->len)
        add_skipped_finding(findings, results->skipped_rows);
    for (guint i = 0; i < results->runs->len; i++)
        add_keys_finding(findings, results->runs->pdata[i]);
    add_recommendations(findings, results);
    return findings;
}

json_t *build_findings_json(const GArray *findings) {
    json_t *array = json_array();
    for (guint i = 0; i < findings->len; i++) {
        const finding *entry = &g_array_index(findings, finding, i);
        json_array_append_new(array,
                              json_pack("{ss ss}", "topic", entry->topic, "text", entry->text));
    }
    return array;
}
