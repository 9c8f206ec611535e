#include "plots/report/findings_best.h"

#include <math.h>

#include "common/format.h"
#include "plots/figures/real_rate.h"
#include "plots/render/report.h"
#include "plots/report/findings_timing.h"

static constexpr guint MAX_TARGET_COUNT = 3;

/* Variants whose memory is within this ratio tie for the smallest. */
static constexpr double SIZE_TIE_RATIO = 1.005;

/* What the findings for one target FPR share. */
typedef struct decision {
    GArray *findings;
    const result_set *results;
    const GPtrArray *deviating_rows;
    double target_fpr;
    const char *run_name; /* "" with a single run */
} decision;

static bool meets_target(const decision *context, const result_row *row) {
    const bool has_rate = !isnan(get_real_rate(context->deviating_rows, row).value);
    return is_at_design_load(row) && !has_false_negatives(row) &&
           (has_rate ? !misses_target(context->deviating_rows, row, context->target_fpr)
                     : row->record->request.fpr == context->target_fpr);
}

/* Returns the rows that meet the target; with `prefers_sized`, only those that were sized for it,
 * if there are any. */
static GPtrArray *select_candidates(const decision *context, const GPtrArray *rows,
                                    bool prefers_sized) {
    g_autoptr(GPtrArray) sized = g_ptr_array_new();
    g_autoptr(GPtrArray) meeting = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++) {
        if (!meets_target(context, get_row(rows, i)))
            continue;
        g_ptr_array_add(meeting, rows->pdata[i]);
        if (prefers_sized && get_row(rows, i)->record->request.fpr == context->target_fpr)
            g_ptr_array_add(sized, rows->pdata[i]);
    }
    return sized->len ? g_steal_pointer(&sized) : g_steal_pointer(&meeting);
}

/* Compares bytes, since one sweep may specify some sizes by n and others by memory. */
static int compare_sizes(const void *a, const void *b) {
    return COMPARE(get_row_size_bytes(get_row(*(GPtrArray *const *)a, 0)),
                   get_row_size_bytes(get_row(*(GPtrArray *const *)b, 0)));
}

static GPtrArray *group_by_ascending_size(const GPtrArray *rows) {
    GPtrArray *groups = group_rows(rows, DIMENSION_BIT(SIZE));
    g_ptr_array_sort(groups, compare_sizes);
    return groups;
}

static guint count_variants(const GPtrArray *rows) {
    return count_row_groups(rows, DIMENSION_BIT(VARIANT));
}

/* Returns the group with the most variants; on a tie, the first or else the last. */
static const GPtrArray *find_widest_group(const GPtrArray *groups, bool prefers_last) {
    const GPtrArray *widest = groups->pdata[0];
    for (guint i = 1; i < groups->len; i++)
        if (count_variants(groups->pdata[i]) + prefers_last > count_variants(widest))
            widest = groups->pdata[i];
    return widest;
}

static void append_caveats(GString *text, const decision *context, const result_row *row) {
    const filter_traits traits = get_case_traits(row->record);
    const real_fpr fpr = get_real_rate(context->deviating_rows, row);
    const char *name = row->record->shape.variant;
    if (traits.has_key_range)
        g_string_append_printf(text, " %s holds only a dense range of integers.", name);
    else if (traits.stores_keys)
        g_string_append_printf(text, " %s stores the keys, so its size depends on theirs.", name);
    else if (traits.insert_mode == INSERT_STATIC)
        g_string_append_printf(text, " %s is static: it is built once, from all keys.", name);
    else if (traits.may_reject_keys && !traits.is_plugin)
        g_string_append_printf(text, " %s refuses keys once it is full.", name);
    if (fpr.value > 0 && fpr.value < NOTABLE_FPR_FRACTION * context->target_fpr)
        g_string_append_printf(text, " The FPR of %s is %s.", name, format_real_fpr(fpr).text);
    if (is_fpr_nominal(context->results, row))
        g_string_append_printf(text, " This run did not measure the FPR of %s.", name);
}

static void append_scope(GString *text, const decision *context, const GPtrArray *rows) {
    g_string_append_printf(
        text, "%s%sOf %s that %s %s at %s, ", context->run_name, *context->run_name ? ": " : "",
        format_plural(count_variants(rows), "variant").text,
        count_variants(rows) == 1 ? "meets" : "meet", format_percent(context->target_fpr).text,
        get_row(rows, 0)->dimensions[DIMENSION_SIZE].text);
}

/* A tie goes to a native variant, and then to the smaller one. */
static double get_tie_score(const result_row *row) {
    return (1 + is_compat_row(row)) * get_row_bits_per_key(row);
}

static void add_smallest_finding(const decision *context) {
    g_autoptr(GPtrArray) candidates =
        select_candidates(context, context->results->measured_rows, false);
    if (candidates->len == 0)
        return;
    g_autoptr(GPtrArray) sizes = group_by_ascending_size(candidates);
    const GPtrArray *rows = find_widest_group(sizes, true);
    const result_row *best = find_min_row(rows, get_row_bits_per_key);
    g_autoptr(GPtrArray) tied = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++)
        if (get_row_bits_per_key(get_row(rows, i)) <= SIZE_TIE_RATIO * get_row_bits_per_key(best))
            g_ptr_array_add(tied, rows->pdata[i]);
    const result_row *named = find_min_row(tied, get_tie_score);
    for (guint i = tied->len; i-- > 0;)
        if (have_equal_dimensions(get_row(tied, i), named, DIMENSION_BIT(VARIANT)))
            g_ptr_array_remove_index(tied, i);
    g_autoptr(GString) text = g_string_new("");
    append_scope(text, context, rows);
    g_string_append_printf(text, "%s takes the least memory%s: %.1f bits per key",
                           named->record->shape.variant, has_target_fpr(named) ? "" : " tried",
                           get_row_bits_per_key(named));
    g_autofree char *tied_names = format_variant_list(tied, 3);
    if (tied->len)
        g_string_append_printf(text, ", tied with %s", tied_names);
    g_string_append_printf(text, ". The lower bound is %.1f.",
                           get_min_bits_per_key(context->target_fpr));
    append_caveats(text, context, named);
    add_finding(context->findings, "Smallest", SEVERITY_NONE, "%s", text->str);
    set_decision_variant(context->findings, named->record->shape.variant);
}

static const result_row *append_fastest_variant(GString *text, const GPtrArray *rows) {
    const result_row *best = find_min_row(rows, get_row_median_ns);
    const result_row *second = find_second_fastest_row(rows, best);
    g_string_append_printf(text, "%s: %s per key with %.1f bits per key",
                           best->record->shape.variant, format_ns(best->ns.value).text,
                           get_row_bits_per_key(best));
    g_autoptr(GPtrArray) tied = find_tied_rows(rows, best);
    g_autofree char *tied_names = format_variant_list(tied, 3);
    if (tied->len > 0) {
        g_string_append_printf(text, ", though %s %s within the noise", tied_names,
                               tied->len == 1 ? "is" : "are");
    } else if (second) {
        const interval_estimate ratio = estimate_row_ratio(second, best);
        g_string_append_printf(text, ", and %s takes %.2f times as long (95%% CI %.2f to %.2f)",
                               second->record->shape.variant, ratio.value, ratio.low, ratio.high);
    }
    g_string_append_c(text, '.');
    return best;
}

/* Names the fastest variant at the size with the most variants, and at the largest size, since they
 * often differ. */
static void add_fastest_finding(const decision *context, const GPtrArray *sizes) {
    const GPtrArray *rows = find_widest_group(sizes, false);
    const GPtrArray *largest = sizes->pdata[sizes->len - 1];
    g_autoptr(GString) text = g_string_new("");
    append_scope(text, context, rows);
    const result_row *best =
        append_fastest_variant(g_string_append(text, "the fastest batch lookup is "), rows);
    append_caveats(text, context, best);
    if (largest != rows) {
        g_string_append_printf(text, " Of %u at %s, it is ", count_variants(largest),
                               get_row(largest, 0)->dimensions[DIMENSION_SIZE].text);
        const result_row *large_best = append_fastest_variant(text, largest);
        if (!have_equal_dimensions(large_best, best, DIMENSION_BIT(VARIANT)))
            append_caveats(text, context, large_best);
    }
    g_autofree char *conditions =
        describe_row(best, DIMENSION_BIT(HIT_RATE) | DIMENSION_BIT(THREADS) | DIMENSION_BIT(ISA) |
                               get_workload_dimensions(best));
    add_finding(context->findings, "Fastest", SEVERITY_NONE, "%s (With %s.)", text->str,
                conditions);
    set_decision_variant(context->findings, best->record->shape.variant);
}

static bool supports_removal(const result_row *row) {
    return get_case_traits(row->record).can_remove;
}

static void add_removal_finding(const decision *context, const GPtrArray *lookups) {
    g_autoptr(GPtrArray) candidates = filter_rows(lookups, supports_removal);
    if (candidates->len == 0)
        return;
    g_autoptr(GPtrArray) sizes = group_by_ascending_size(candidates);
    const GPtrArray *rows = find_widest_group(sizes, false);
    g_autoptr(GString) text = g_string_new("");
    append_scope(text, context, rows);
    const result_row *fastest =
        append_fastest_variant(g_string_append(text, "with removal, the fastest is "), rows);
    append_caveats(text, context, fastest);
    const result_row *smallest = find_min_row(rows, get_row_bits_per_key);
    if (SIZE_TIE_RATIO * get_row_bits_per_key(smallest) < get_row_bits_per_key(fastest))
        g_string_append_printf(text, " The smallest is %s: %.1f bits per key, and %s per key.",
                               smallest->record->shape.variant, get_row_bits_per_key(smallest),
                               format_ns(smallest->ns.value).text);
    add_finding(context->findings, "Removal", SEVERITY_NONE, "%s", text->str);
    set_decision_variant(context->findings, fastest->record->shape.variant);
}

/* Returns the timings that the first finding on speed compares, or nullptr. */
static GPtrArray *add_decision(decision context, const GPtrArray *runs) {
    const guint first_index = context.findings->len;
    g_autoptr(GPtrArray) run_candidates =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    GPtrArray *explained = nullptr;
    for (guint i = 0; i < runs->len; i++) {
        GPtrArray *rows = select_candidates(&context, runs->pdata[i], true);
        fix_dimensions(rows, CONDITION_DIMENSIONS);
        g_ptr_array_add(run_candidates, rows);
        g_autoptr(GPtrArray) sizes = group_by_ascending_size(rows);
        if (sizes->len == 0)
            continue;
        context.run_name = runs->len > 1 ? get_row(rows, 0)->dimensions[DIMENSION_RUN].text : "";
        add_fastest_finding(&context, sizes);
        explained = explained ? explained : copy_rows(find_widest_group(sizes, false));
    }
    context.run_name = "";
    add_smallest_finding(&context);
    for (guint i = 0; i < runs->len; i++) {
        if (runs->len > 1)
            context.run_name = get_row(runs->pdata[i], 0)->dimensions[DIMENSION_RUN].text;
        add_removal_finding(&context, run_candidates->pdata[i]);
    }
    g_autofree char *heading =
        g_strconcat("For an FPR of ", format_percent(context.target_fpr).text, nullptr);
    set_decision_heading(context.findings, first_index, heading);
    return explained;
}

/* Returns the sweep's target FPRs, descending. If it has none or many, they are 1% and 0.1%. */
static GArray *list_targets(const result_set *results) {
    g_autoptr(GPtrArray) rows = filter_rows(results->measured_rows, has_target_fpr);
    g_autoptr(GPtrArray) common_rows = filter_rows(rows, has_common_target);
    const guint target_count = count_row_groups(rows, DIMENSION_BIT(BITS_OR_FPR));
    GPtrArray *selected = target_count > MAX_TARGET_COUNT && common_rows->len ? common_rows : rows;
    downsample_rows(selected, DIMENSION_BIT(BITS_OR_FPR), MAX_TARGET_COUNT);
    g_autoptr(GPtrArray) groups = group_rows(selected, DIMENSION_BIT(BITS_OR_FPR));
    GArray *targets = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < groups->len; i++)
        g_array_append_val(targets, get_row(groups->pdata[i], 0)->record->request.fpr);
    return targets->len
               ? targets
               : g_array_append_vals(targets, common_targets, G_N_ELEMENTS(common_targets));
}

/* For a run in which no filter meets a target. */
static GPtrArray *add_untargeted_finding(GArray *findings, GPtrArray *lookups) {
    fix_dimensions(lookups,
                   CONDITION_DIMENSIONS | DIMENSION_BIT(SIZE) | DIMENSION_BIT(BITS_OR_FPR));
    g_autofree char *conditions =
        describe_row(get_row(lookups, 0), DIMENSION_BIT(SIZE) | DIMENSION_BIT(BITS_OR_FPR));
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text,
                    "No filter timed meets the target FPR. At %s, the fastest batch lookup is ",
                    conditions);
    append_fastest_variant(text, lookups);
    add_finding(findings, "Fastest", SEVERITY_NONE, "%s", text->str);
    return copy_rows(lookups);
}

void add_best_variant_findings(GArray *findings, const result_set *results) {
    g_autoptr(GPtrArray) deviating_rows = select_deviating_rows(results);
    g_autoptr(GPtrArray) lookups = filter_rows(results->timing_rows, is_batch_lookup_row);
    g_autoptr(GPtrArray) runs = group_rows(lookups, DIMENSION_BIT(RUN));
    g_autoptr(GArray) targets = list_targets(results);
    g_autoptr(GPtrArray) explained = nullptr;
    for (guint i = 0; i < targets->len; i++) {
        g_autoptr(GPtrArray) rows = add_decision(
            (decision){findings, results, deviating_rows, g_array_index(targets, double, i), ""},
            runs);
        explained = explained ? explained : g_steal_pointer(&rows);
    }
    if (!explained && runs->len > 0)
        explained = add_untargeted_finding(findings, runs->pdata[0]);
    if (explained)
        add_cause_finding(findings, explained);
}
