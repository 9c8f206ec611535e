#include "harness/results/variant_ratios.h"

#include <math.h>

#include "common/error.h"

static constexpr dimension_set PAIRED_DIMENSIONS = ALL_DIMENSIONS & ~DIMENSION_BIT(VARIANT);

/* A case that was skipped before it was sized has no shape. */
static const char *get_row_variant(const result_row *row) {
    const char *variant = row->record->shape.variant;
    return variant && *variant ? variant : row->record->request.variant;
}

GPtrArray *list_run_variants(const result_set *results) {
    g_autoptr(GPtrArray) rows = copy_rows(results->measured_rows);
    g_ptr_array_extend(rows, results->skipped_rows, nullptr, nullptr);
    g_autoptr(GPtrArray) groups = group_rows(rows, DIMENSION_BIT(VARIANT));
    GPtrArray *variants = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_add(variants, (void *)get_row_variant(get_row(groups->pdata[i], 0)));
    return variants;
}

GPtrArray *select_variant_rows(const GPtrArray *rows, const char *variant) {
    GPtrArray *selected = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++)
        if (g_str_equal(get_row_variant(get_row(rows, i)), variant))
            g_ptr_array_add(selected, rows->pdata[i]);
    return selected;
}

bool check_baseline_variant(const result_set *results, const char *baseline_variant,
                            GError **error) {
    g_autoptr(GPtrArray) baseline_rows =
        select_variant_rows(results->measured_rows, baseline_variant);
    g_autoptr(GPtrArray) variants = list_run_variants(results);
    if (baseline_rows->len > 0 && variants->len > 1)
        return true;
    g_autofree char *names = format_variant_list(results->measured_rows, 10);
    return set_error(error,
                     "--baseline %s: requires a run of that variant and another; the run "
                     "measured %s",
                     baseline_variant, *names ? names : "none");
}

const result_row *find_paired_row(const GPtrArray *rows, const result_row *row) {
    return find_matching_row(rows, row, PAIRED_DIMENSIONS);
}

matched_timing *create_paired_match(const result_row *row, const result_row *baseline) {
    const matched_timing match = {*row, baseline, baseline->ns.value, row->ns.value,
                                  .ratio = estimate_row_ratio(row, baseline)};
    return g_memdup2(&match, sizeof match);
}

GPtrArray *match_baseline_variant(const result_set *results, const char *baseline_variant) {
    GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) groups = group_rows(results->timing_rows, PAIRED_DIMENSIONS);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *rows = groups->pdata[i];
        g_autoptr(GPtrArray) baselines = select_variant_rows(rows, baseline_variant);
        for (guint j = 0; baselines->len > 0 && j < rows->len; j++)
            if (!g_str_equal(get_row_variant(get_row(rows, j)), baseline_variant))
                g_ptr_array_add(matches,
                                create_paired_match(get_row(rows, j), get_row(baselines, 0)));
    }
    return matches;
}

/* The timings of one case are adjacent in each pass, so their errors are correlated. The margin is
 * therefore that of the mean ratio within each pass. Across shards, it is the mean margin. */
interval_estimate estimate_mean_paired_ratio(const GPtrArray *matches) {
    const double weight = 1.0 / matches->len;
    guint pass_count = G_MAXUINT;
    interval_estimate mean = {1, 1, 1};
    for (guint i = 0; i < matches->len; i++) {
        const matched_timing *match = matches->pdata[i];
        mean.value *= pow(match->ratio.value, weight);
        mean.low *= pow(match->ratio.low, weight);
        mean.high *= pow(match->ratio.high, weight);
        pass_count = MIN(pass_count, match->before->series->ns_per_key->len);
        pass_count = MIN(pass_count, match->after.series->ns_per_key->len);
        if (match->before->shard != match->after.shard)
            pass_count = 0;
    }
    if (pass_count == 0)
        return mean;
    g_autoptr(GArray) after_ns = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) before_ns = g_array_new(false, false, sizeof(double));
    for (guint pass = 0; pass < pass_count; pass++) {
        double after = 1;
        double before = 1;
        for (guint i = 0; i < matches->len; i++) {
            const matched_timing *match = matches->pdata[i];
            after *= pow(g_array_index(match->after.series->ns_per_key, double, pass), weight);
            before *= pow(g_array_index(match->before->series->ns_per_key, double, pass), weight);
        }
        g_array_append_val(after_ns, after);
        g_array_append_val(before_ns, before);
    }
    return estimate_paired_ratio(after_ns, before_ns);
}
