#include "plots/report/findings_workload.h"

#include <math.h>

#include "common/format.h"
#include "plots/figures/real_rate.h"
#include "plots/render/report.h"

static constexpr dimension_set CANDIDATE_DIMENSIONS = DIMENSION_BIT(VARIANT) | DIMENSION_BIT(K);

static double get_weighted_fpr_excess(const result_row *row) {
    return get_row_metric(row, "fpr_weighted_max") / row->fpr_test.fpr.high;
}

void add_weighted_fpr_finding(GArray *findings, const GPtrArray *fpr_rows) {
    const result_row *row = find_max_row(fpr_rows, get_weighted_fpr_excess);
    if (!row)
        return;
    g_autofree char *name = format_case_name(row, fpr_rows);
    add_finding(
        findings, "Skew", get_weighted_fpr_excess(row) > 2 ? SEVERITY_WARNING : SEVERITY_NONE,
        "Where queries repeat, the share that passes depends on the filter's seed. The widest "
        "case: %s passes %s of distinct negative keys, and %s of negative queries over %s (median "
        "%s, mean %s). The verdict is on distinct keys.",
        name, format_real_fpr(get_measured_fpr(row)).text,
        format_percent_interval(get_row_metric(row, "fpr_weighted_min"),
                                get_row_metric(row, "fpr_weighted_max"))
            .text,
        format_plural(
            (uint64_t)fmin(fmax(get_row_metric(row, "fpr_weighted_seeds"), 1), UINT32_MAX), "seed")
            .text,
        format_percent(get_row_metric(row, "fpr_weighted_median")).text,
        format_percent(get_row_metric(row, "fpr_weighted")).text);
}

/* One variant over all workloads. */
typedef struct candidate {
    /* Its timing of the largest size, with the geometric mean over the workloads in each pass as
     * its samples. */
    result_row mean;
    timing_series series;
    GPtrArray *rows; /* one for each workload */
} candidate;

static void free_candidate(void *pointer) {
    candidate *entry = pointer;
    g_array_unref(entry->series.ns_per_key);
    g_ptr_array_unref(entry->rows);
    g_free(entry);
}

static candidate *create_candidate(const GPtrArray *workloads) {
    candidate *entry = g_new0(candidate, 1);
    entry->rows = g_ptr_array_new();
    guint pass_count = G_MAXUINT;
    for (guint i = 0; i < workloads->len; i++) {
        const result_row *row = get_row(workloads->pdata[i], 0);
        g_ptr_array_add(entry->rows, (void *)row);
        pass_count = MIN(pass_count, row->series->ns_per_key->len);
    }
    entry->series.ns_per_key = g_array_new(false, false, sizeof(double));
    for (guint pass = 0; pass < pass_count; pass++) {
        double log_sum = 0;
        for (guint i = 0; i < entry->rows->len; i++)
            log_sum +=
                log(g_array_index(get_row(entry->rows, i)->series->ns_per_key, double, pass));
        g_array_append_vals(entry->series.ns_per_key, &(double){exp(log_sum / entry->rows->len)},
                            1);
    }
    entry->mean = *find_max_row(entry->rows, get_row_size_bytes);
    for (guint i = 0; i < entry->rows->len; i++)
        if (get_row(entry->rows, i)->shard != entry->mean.shard)
            entry->mean.shard = nullptr;
    entry->mean.series = &entry->series;
    entry->mean.ns = estimate_array_median(entry->series.ns_per_key);
    return entry;
}

static bool is_disqualified(const result_row *row, const result_set *results,
                            const GPtrArray *deviating_rows) {
    for (guint i = 0; i < results->measured_rows->len; i++) {
        const result_row *other = get_row(results->measured_rows, i);
        if ((is_failed_row(other) || has_false_negatives(other)) &&
            have_equal_dimensions(other, row, DIMENSION_BIT(VARIANT)))
            return true;
    }
    return has_target_fpr(row) && misses_target(deviating_rows, row, row->record->request.fpr);
}

/* Returns a row list of candidates: the variants that ran every workload, and meet their FPR. */
static GPtrArray *create_candidates(const GPtrArray *rows, const result_set *results,
                                    const GPtrArray *deviating_rows) {
    const guint workload_count = count_row_groups(rows, ALL_DIMENSIONS & ~CANDIDATE_DIMENSIONS);
    g_autoptr(GPtrArray) variants = group_rows(rows, CANDIDATE_DIMENSIONS);
    GPtrArray *candidates = g_ptr_array_new_with_free_func(free_candidate);
    for (guint i = 0; i < variants->len; i++) {
        g_autoptr(GPtrArray) workloads = group_rows(variants->pdata[i], ALL_DIMENSIONS);
        if (workloads->len == workload_count &&
            !is_disqualified(get_row(variants->pdata[i], 0), results, deviating_rows))
            g_ptr_array_add(candidates, create_candidate(workloads));
    }
    return candidates;
}

static bool accepts_inserts(const result_row *row) {
    return get_case_traits(row->record).insert_mode != INSERT_STATIC;
}

/* Returns the fastest candidate, or one that ties with it and saves a larger fraction of the memory
 * than it loses in time; nullptr if there is none. */
static const result_row *choose_candidate(const GPtrArray *candidates) {
    const result_row *chosen = find_min_row(candidates, get_row_median_ns);
    if (!chosen)
        return nullptr;
    g_autoptr(GPtrArray) tied = find_tied_rows(candidates, chosen);
    for (guint i = 0; i < tied->len; i++)
        if (get_row_bits_per_key(get_row(tied, i)) * get_row(tied, i)->ns.value <
            get_row_bits_per_key(chosen) * chosen->ns.value)
            chosen = get_row(tied, i);
    return chosen;
}

static void append_alternative(GString *text, const char *role, const result_row *row,
                               const result_row *chosen) {
    const interval_estimate ratio = estimate_row_ratio(row, chosen);
    g_string_append_printf(
        text, " %s, %s, takes %.2f times as long (95%% CI %.2f to %.2f) with %.1f bits per key.",
        role, row->record->shape.variant, ratio.value, ratio.low, ratio.high,
        get_row_bits_per_key(row));
}

/* Names the workload in which another candidate is faster by the most, beyond the noise. */
static void append_exception(GString *text, const GPtrArray *candidates, const candidate *chosen) {
    const result_row *best = nullptr;
    interval_estimate best_ratio = {1, 1, 1};
    for (guint i = 0; i < candidates->len; i++) {
        const candidate *other = candidates->pdata[i];
        for (guint j = 0; j < other->rows->len; j++) {
            const interval_estimate ratio =
                estimate_row_ratio(get_row(other->rows, j), get_row(chosen->rows, j));
            if (ratio.high < best_ratio.high) {
                best = get_row(other->rows, j);
                best_ratio = ratio;
            }
        }
    }
    g_autofree char *name = best ? format_case_name(best, chosen->rows) : nullptr;
    if (best)
        g_string_append_printf(text, " It does not win everywhere: %s takes %.2f times as long.",
                               name, best_ratio.value);
}

static void add_recommendation(GArray *findings, const char *run_name, const GPtrArray *rows,
                               const result_set *results) {
    g_autoptr(GPtrArray) deviating_rows = select_deviating_rows(results);
    g_autoptr(GPtrArray) candidates = create_candidates(rows, results, deviating_rows);
    const result_row *chosen = choose_candidate(candidates);
    const result_row *rival = chosen ? find_second_fastest_row(candidates, chosen) : nullptr;
    if (!rival)
        return;
    const guint workload_count = ((const candidate *)chosen)->rows->len;
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text,
                    "%s%sUse %s (%s): a lookup takes %s, as the geometric mean of %s, with %.1f "
                    "bits per key and an FPR of %s.",
                    run_name, *run_name ? ": " : "", chosen->record->shape.variant,
                    chosen->dimensions[DIMENSION_BITS_OR_FPR].text,
                    format_ns(chosen->ns.value).text,
                    format_plural(workload_count, "workload").text, get_row_bits_per_key(chosen),
                    format_real_fpr(get_real_rate(deviating_rows, chosen)).text);
    if (rival->ns.value < chosen->ns.value)
        g_string_append(text, " It ties for the lowest time, and is smaller.");
    append_alternative(text, "The fastest other", rival, chosen);
    const result_row *smallest = find_min_row(candidates, get_row_bits_per_key);
    if (smallest != rival && get_row_bits_per_key(smallest) < get_row_bits_per_key(chosen) - 0.1)
        append_alternative(text,
                           accepts_inserts(smallest) ? "The smallest" : "The smallest (static)",
                           smallest, chosen);
    append_exception(text, candidates, (const candidate *)chosen);
    if (!accepts_inserts(chosen)) {
        g_autoptr(GPtrArray) incremental = filter_rows(candidates, accepts_inserts);
        g_string_append_printf(text, " %s is static: it is built from all keys at once.",
                               chosen->record->shape.variant);
        if (incremental->len > 0)
            append_alternative(text, "The choice if keys arrive later",
                               choose_candidate(incremental), chosen);
    }
    add_finding(findings, "Advice", SEVERITY_SUCCESS, "Recommendation: %s", text->str);
    set_decision_variant(findings, chosen->record->shape.variant);
}

/* Returns the lookups of the sweep sections that have a workload. */
static GPtrArray *select_workload_lookups(const GPtrArray *rows) {
    g_autoptr(GHashTable) sections = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < rows->len; i++)
        if (get_workload_dimensions(get_row(rows, i)))
            g_hash_table_add(sections, (void *)get_row(rows, i)->record->section);
    GPtrArray *lookups = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++)
        if (is_lookup_row(get_row(rows, i)) &&
            g_hash_table_contains(sections, get_row(rows, i)->record->section))
            g_ptr_array_add(lookups, rows->pdata[i]);
    return lookups;
}

void add_recommendations(GArray *findings, const result_set *results) {
    g_autoptr(GPtrArray) lookups = select_workload_lookups(results->timing_rows);
    g_autoptr(GPtrArray) runs = group_rows(lookups, DIMENSION_BIT(RUN));
    const guint first_index = findings->len;
    for (guint i = 0; i < runs->len; i++) {
        GPtrArray *rows = runs->pdata[i];
        fix_dimensions(rows, DIMENSION_BIT(CALL) | DIMENSION_BIT(BITS_OR_FPR) |
                                 DIMENSION_BIT(LOAD) | DIMENSION_BIT(HASH) |
                                 DIMENSION_BIT(THREADS) | DIMENSION_BIT(ISA));
        add_recommendation(findings,
                           runs->len > 1 ? get_row(rows, 0)->dimensions[DIMENSION_RUN].text : "",
                           rows, results);
    }
    set_decision_heading(findings, first_index, "For this workload");
}
