#include "plots/report/definitions.h"

#include "bloomlab.h"
#include "plots/render/report.h"
#include "plots/report/result_columns.h"

static const char *const verdict_meanings[VERDICT_COUNT] = {
    [VERDICT_PASS] =
        "The whole 95% confidence interval (CI) of the measured FPR is within 5% of "
        "the expected FPR or, for a plugin without a model, at most 5% above the target.",
    [VERDICT_INCONCLUSIVE] = "The measurement does not contradict the expected FPR, but is too "
                             "imprecise to confirm it within 5%.",
    [VERDICT_FAIL] = "The measured FPR differs significantly from the expected FPR. A sweep of "
                     "correct filters has a 'fail' at most 1% of the time.",
    [VERDICT_MEASURED] = "The filter has neither a model nor a target FPR to be tested against.",
};

void add_variant_definition(GArray *definitions, const char *name) {
    const bl_variant_info *variant = bl_variant_named(name);
    for (guint i = 0; variant && i < definitions->len; i++)
        if (g_str_equal(g_array_index(definitions, finding, i).topic, variant->name))
            return;
    if (variant)
        add_finding(definitions, variant->name, SEVERITY_NONE, "%s.", variant->summary);
}

GArray *collect_definitions(const result_set *results) {
    GArray *definitions = create_finding_list();
    add_finding(definitions, "FPR", SEVERITY_NONE,
                "False-positive rate: the share of absent keys that a filter reports as present.");
    add_finding(definitions, "n, m, k", SEVERITY_NONE,
                "The numbers of keys, of bits or cells, and of hash functions.");
    g_autoptr(GPtrArray) variants = group_rows(results->measured_rows, DIMENSION_BIT(VARIANT));
    for (guint i = 0; i < variants->len; i++) {
        const result_row *row = get_row(variants->pdata[i], 0);
        const case_shape *shape = &row->record->shape;
        if (is_plugin_row(row))
            add_finding(definitions, g_intern_string(shape->variant), SEVERITY_NONE,
                        "A plugin%s%s, with the SHA-256 digest %s.",
                        *shape->plugin_version ? ", version " : "", shape->plugin_version,
                        shape->plugin_sha256);
        else
            add_variant_definition(definitions, shape->variant);
    }
    guint counts[VERDICT_COUNT];
    count_verdicts(results->fpr_rows, counts);
    for (verdict outcome = 0; outcome < VERDICT_COUNT; outcome++)
        if (counts[outcome] > 0)
            add_finding(definitions, get_verdict_name(outcome), verdict_severities[outcome], "%s",
                        verdict_meanings[outcome]);
    return definitions;
}
