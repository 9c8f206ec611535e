#include "harness/results/gate.h"

#include <math.h>

#include "common/format.h"
#include "harness/results/variant_ratios.h"

/* A ratio passes only if its interval excludes this, or twice the allowed increase if that is more.
 */
static constexpr double MAX_UNRESOLVED_RATIO = 2;

/* Takes ownership of `subject`, a phrase such as "the time of classic (n = 1M)". */
static void check_ratio(gate_result *result, char *subject, interval_estimate ratio,
                        double max_increase) {
    const bool exceeds_limit = ratio.value > 1 + max_increase;
    if (exceeds_limit && ratio.low > 1)
        g_ptr_array_add(result->failures,
                        g_strdup_printf("%s is %.3g times as high, an increase of more than %s",
                                        subject, ratio.value, format_percent(max_increase).text));
    else if (exceeds_limit)
        g_ptr_array_add(result->undecided,
                        g_strdup_printf("%s is %.3g times as high, but that is within the noise",
                                        subject, ratio.value));
    else if (!(ratio.high < fmax(MAX_UNRESOLVED_RATIO, 1 + 2 * max_increase)))
        g_ptr_array_add(result->undecided,
                        g_strdup_printf("%s is too uncertain, and may be up to %.3g times as high",
                                        subject, ratio.high));
    else
        result->passed_count++;
    g_free(subject);
}

/* `shown` has the dimensions that distinguish the row. */
static char *format_subject(const char *quantity, const result_row *row, dimension_set shown) {
    g_autofree char *description =
        describe_row(row, (shown | DIMENSION_BIT(SIZE) | DIMENSION_BIT(BITS_OR_FPR)) &
                              ~DIMENSION_BIT(RUN) & ~DIMENSION_BIT(VARIANT));
    return g_strdup_printf("the %s of %s (%s)", quantity, row->record->shape.variant, description);
}

/* Takes ownership of `subject`. */
static void add_missing_result(gate_result *result, char *subject, const char *side_name) {
    g_ptr_array_add(result->undecided,
                    g_strdup_printf("%s is missing from %s", subject, side_name));
    g_free(subject);
}

/* Load on the machine can slow a whole run twofold, and so hide a slowdown in the next. Returns the
 * largest speedup of any timing, squared because another may depend on the load more strongly, as
 * far as the widest interval lets the machine be its cause. */
static double compute_masking_speedup(const GPtrArray *matches) {
    double speedup = 1;
    double margin = 1;
    for (guint i = 0; i < matches->len; i++) {
        const interval_estimate ratio = get_row_match(get_row(matches, i))->ratio;
        speedup = fmax(speedup, 1 / ratio.value);
        margin = fmax(margin, ratio.high / ratio.value);
    }
    return fmin(speedup * speedup, margin);
}

static void check_timings(gate_result *result, const comparison *compared, double max_increase) {
    const dimension_set shown = get_notable_dimensions(compared->before->timing_rows) |
                                get_notable_dimensions(compared->after->timing_rows);
    for (guint i = 0; i < compared->only_before->len; i++)
        add_missing_result(result, format_subject("time", get_row(compared->only_before, i), shown),
                           compared->after_name);
    for (guint i = 0; i < compared->only_after->len; i++)
        add_missing_result(result, format_subject("time", get_row(compared->only_after, i), shown),
                           compared->before_name);
    if (compared->matches->len > 1)
        check_ratio(result, g_strdup("the mean time"), compared->overall, max_increase);
    const double masking_speedup = compute_masking_speedup(compared->matches);
    for (guint i = 0; i < compared->matches->len; i++) {
        const matched_timing *match = compared->matches->pdata[i];
        /* One timing fails the gate, but all must pass, so only the lower bounds are simultaneous.
         */
        interval_estimate ratio = match->ratio;
        ratio.high = fmax(match->max_ratio, ratio.value * masking_speedup);
        check_ratio(result, format_subject("time", &match->after, shown), ratio, max_increase);
    }
}

/* The interval spans both sides' intervals, which also works for an upper bound. */
static interval_estimate estimate_fpr_ratio(const result_row *before, const result_row *after) {
    const interval_estimate a = after->fpr_test.fpr;
    const interval_estimate b = before->fpr_test.fpr;
    if (after->fpr_test.is_upper_bound && get_case_traits(after->record).is_exact)
        return (interval_estimate){1, 1, 1};
    return (interval_estimate){a.value == b.value ? 1 : a.value / b.value, a.low / b.high,
                               a.high / b.low};
}

/* Per key, since a sweep that gives the memory derives n from it. */
static interval_estimate compute_memory_ratio(const result_row *before, const result_row *after) {
    const double ratio = get_row_bits_per_key(after) / get_row_bits_per_key(before);
    return (interval_estimate){ratio, ratio, ratio};
}

/* Identifies the requested filter, whatever its workload. A regression may change the shape that
 * a request gets, so shapes cannot be the key. */
static char *format_filter_key(const char *variant, const result_row *row) {
    case_request request = row->record->request;
#define OPTIONAL_AXIS(NAME, member, ...) request.member = default_case_request.member;
#include "harness/results/sweep_axes.def"
    return format_request_key("", variant, &request);
}

static char *format_fpr_key(const char *variant, const result_row *row) {
    return format_request_key("", variant, &row->record->request);
}

typedef struct case_quantity {
    const char *name;
    char *(*format_key)(const char *variant, const result_row *row);
    interval_estimate (*estimate_ratio)(const result_row *before, const result_row *after);
    dimension_set ignored_dimensions;
} case_quantity;

static const case_quantity case_quantities[GATE_QUANTITY_COUNT] = {
    [GATE_FPR] = {"FPR", format_fpr_key, estimate_fpr_ratio, 0},
    [GATE_MEMORY] = {"memory", format_filter_key, compute_memory_ratio,
                     (CONDITION_DIMENSIONS & ~DIMENSION_BIT(LOAD) & ~DIMENSION_BIT(HASH)) |
                         DIMENSION_BIT(OP) | DIMENSION_BIT(CALL)},
};

/* The rows of one quantity: first those before, or of the baseline variant. */
typedef struct gate_sides {
    const GPtrArray *rows[2];
    const char *names[2];
    bool has_two_variants; /* one on each side */
} gate_sides;

static char *format_case_key(const gate_sides *sides, const case_quantity *quantity,
                             const result_row *row) {
    return quantity->format_key(sides->has_two_variants ? "" : row->record->shape.variant, row);
}

/* Maps each key to its first row. */
static GHashTable *index_rows(const gate_sides *sides, int side, const case_quantity *quantity) {
    const GPtrArray *rows = sides->rows[side];
    GHashTable *rows_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (guint i = rows->len; i-- > 0;)
        g_hash_table_insert(rows_by_key, format_case_key(sides, quantity, get_row(rows, i)),
                            rows->pdata[i]);
    return rows_by_key;
}

static void check_cases(gate_result *result, const gate_sides *sides, const case_quantity *quantity,
                        double max_increase) {
    g_autoptr(GHashTable) before_rows = index_rows(sides, 0, quantity);
    g_autoptr(GHashTable) after_rows = index_rows(sides, 1, quantity);
    for (int side = 0; side < 2; side++) {
        const GPtrArray *rows = sides->rows[side];
        const dimension_set shown = get_notable_dimensions(rows) & ~quantity->ignored_dimensions;
        for (guint i = 0; i < rows->len; i++) {
            const result_row *row = get_row(rows, i);
            g_autofree char *key = format_case_key(sides, quantity, row);
            const result_row *before = g_hash_table_lookup(before_rows, key);
            const result_row *after = g_hash_table_lookup(after_rows, key);
            if (row != (after ? after : before)) /* each key is checked once */
                continue;
            char *subject = format_subject(quantity->name, row, shown);
            if (before && after)
                check_ratio(result, subject, quantity->estimate_ratio(before, after), max_increase);
            else
                add_missing_result(result, subject, sides->names[before != nullptr]);
        }
    }
}

static void check_completeness(gate_result *result, const result_set *side) {
    for (guint i = 0; i < side->runs->len; i++) {
        const merged_run *run = side->runs->pdata[i];
        bool is_complete = run->shards->len == get_run_record(run)->shard_count;
        for (guint j = 0; j < run->shards->len; j++)
            is_complete &= is_run_complete(run->shards->pdata[j]);
        if (!is_complete)
            g_ptr_array_add(result->undecided,
                            g_strdup_printf("%s is unfinished, or lacks a shard", run->label));
    }
}

static const GPtrArray *get_gated_rows(const result_set *results, gate_quantity quantity) {
    const GPtrArray *const rows[GATE_QUANTITY_COUNT] = {results->timing_rows, results->fpr_rows,
                                                        results->measured_rows};
    return rows[quantity];
}

static bool check_has_rows(gate_result *result, const gate_sides *sides, gate_quantity quantity) {
    static const char *const result_names[] = {"timing", "accuracy case", "measured case"};
    if (sides->rows[0]->len + sides->rows[1]->len > 0)
        return true;
    g_ptr_array_add(result->undecided,
                    g_strdup_printf("neither side has any %s", result_names[quantity]));
    return false;
}

static gate_result create_gate_result(void) {
    return (gate_result){0, g_ptr_array_new_with_free_func(g_free),
                         g_ptr_array_new_with_free_func(g_free)};
}

gate_result evaluate_gate(const comparison *compared,
                          const double max_increases[GATE_QUANTITY_COUNT]) {
    gate_result result = create_gate_result();
    check_completeness(&result, compared->before);
    check_completeness(&result, compared->after);
    for (gate_quantity quantity = 0; quantity < GATE_QUANTITY_COUNT; quantity++) {
        const gate_sides sides = {
            {get_gated_rows(compared->before, quantity), get_gated_rows(compared->after, quantity)},
            .names = {compared->before_name, compared->after_name}};
        if (isnan(max_increases[quantity]) || !check_has_rows(&result, &sides, quantity))
            continue;
        if (quantity == GATE_TIME)
            check_timings(&result, compared, max_increases[quantity]);
        else
            check_cases(&result, &sides, &case_quantities[quantity], max_increases[quantity]);
    }
    return result;
}

/* ---- The variants of one run ---- */

static void check_paired_timings(gate_result *result, const gate_sides *sides,
                                 double max_increase) {
    const dimension_set shown =
        get_notable_dimensions(sides->rows[0]) | get_notable_dimensions(sides->rows[1]);
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    for (int side = 0; side < 2; side++) {
        for (guint i = 0; i < sides->rows[side]->len; i++) {
            const result_row *row = get_row(sides->rows[side], i);
            const result_row *other = find_paired_row(sides->rows[1 - side], row);
            if (!other)
                add_missing_result(result, format_subject("time", row, shown),
                                   sides->names[1 - side]);
            else if (side == 1)
                g_ptr_array_add(matches, create_paired_match(row, other));
        }
    }
    if (matches->len > 1)
        check_ratio(result, g_strdup_printf("the mean time of %s", sides->names[1]),
                    estimate_mean_paired_ratio(matches), max_increase);
    for (guint i = 0; i < matches->len; i++) {
        const matched_timing *match = matches->pdata[i];
        interval_estimate ratio = match->ratio;
        ratio.low = ratio.value *
                    pow(ratio.low / ratio.value, compute_bonferroni_z(matches->len) / STATISTICS_Z);
        check_ratio(result, format_subject("time", &match->after, shown), ratio, max_increase);
    }
}

static void check_variant(gate_result *result, const result_set *results, const char *baseline,
                          const char *variant, const double max_increases[GATE_QUANTITY_COUNT]) {
    for (gate_quantity quantity = 0; quantity < GATE_QUANTITY_COUNT; quantity++) {
        const GPtrArray *rows = get_gated_rows(results, quantity);
        g_autoptr(GPtrArray) baseline_rows = select_variant_rows(rows, baseline);
        g_autoptr(GPtrArray) variant_rows = select_variant_rows(rows, variant);
        const gate_sides sides = {{baseline_rows, variant_rows}, {baseline, variant}, true};
        if (isnan(max_increases[quantity]) || !check_has_rows(result, &sides, quantity))
            continue;
        if (quantity == GATE_TIME)
            check_paired_timings(result, &sides, max_increases[quantity]);
        else
            check_cases(result, &sides, &case_quantities[quantity], max_increases[quantity]);
    }
}

gate_result evaluate_variant_gate(const result_set *results, const char *baseline_variant,
                                  const double max_increases[GATE_QUANTITY_COUNT]) {
    gate_result result = create_gate_result();
    check_completeness(&result, results);
    g_autoptr(GPtrArray) variants = list_run_variants(results);
    for (guint i = 0; i < variants->len; i++)
        if (!g_str_equal(variants->pdata[i], baseline_variant))
            check_variant(&result, results, baseline_variant, variants->pdata[i], max_increases);
    return result;
}

void clear_gate_result(gate_result *result) {
    g_clear_pointer(&result->failures, g_ptr_array_unref);
    g_clear_pointer(&result->undecided, g_ptr_array_unref);
}

verdict get_gate_verdict(const gate_result *result) {
    if (result->failures->len > 0)
        return VERDICT_FAIL;
    return result->undecided->len > 0 ? VERDICT_INCONCLUSIVE : VERDICT_PASS;
}
