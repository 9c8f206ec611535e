#include "plots/report/findings_timing.h"

#include <math.h>

#include "common/format.h"
#include "harness/results/timing_metrics.h"
#include "plots/render/report.h"

/* The machine was busy if the timed threads were off the CPU for more of the time than this. */
static constexpr double BUSY_PREEMPTED_FRACTION = 0.05;

typedef struct metric_total {
    guint sample_count;
    double sum;
} metric_total;

static metric_total sum_metric(const GPtrArray *rows, const char *name) {
    metric_total total = {};
    for (guint i = 0; i < rows->len; i++) {
        const GArray *samples = get_metric_samples(get_row_metrics(get_row(rows, i)), name);
        for (guint j = 0; samples && j < samples->len; j++, total.sample_count++)
            total.sum += g_array_index(samples, double, j);
    }
    return total;
}

static void add_run_disturbance_findings(GArray *findings, const GPtrArray *rows) {
    const char *run_name = get_row(rows, 0)->dimensions[DIMENSION_RUN].text;
    guint repetition_count = 0;
    for (guint i = 0; i < rows->len; i++)
        repetition_count += get_row(rows, i)->series->ns_per_key->len;
    const formatted_text total = format_plural(repetition_count, "repetition");
    const double preempted_fraction =
        sum_metric(rows, METRIC_PREEMPTED_FRACTION).sum / repetition_count;
    const guint fallback_count = sum_metric(rows, METRIC_CPU_TIME_FALLBACK).sample_count;
    const guint unpinned_count = sum_metric(rows, METRIC_UNPINNED).sample_count;
    if (preempted_fraction > BUSY_PREEMPTED_FRACTION)
        add_finding(findings, "Busy", SEVERITY_WARNING,
                    "The machine was busy during %s: other work preempted the timed threads for "
                    "%.0f%% of the time, and disturbed %s of %s. Preempted time is not counted, "
                    "but that work also shares the caches and memory.",
                    run_name, 100 * preempted_fraction,
                    format_count(sum_metric(rows, METRIC_DISCARDED_FRACTION).sample_count).text,
                    total.text);
    if (fallback_count > 0)
        add_finding(
            findings, "Busy", SEVERITY_WARNING,
            "In %s of %s of %s, no part was undisturbed, so the time is the thread's CPU time.",
            format_count(fallback_count).text, total.text, run_name);
    if (unpinned_count > 0)
        add_finding(findings, "Unpinned", SEVERITY_WARNING,
                    "A thread could not be pinned to its core in %s of %s of %s, so it may have "
                    "moved and lost its caches.",
                    format_count(unpinned_count).text, total.text, run_name);
}

void add_disturbance_findings(GArray *findings, const GPtrArray *rows) {
    g_autoptr(GPtrArray) runs = group_rows(rows, DIMENSION_BIT(RUN));
    for (guint i = 0; i < runs->len; i++)
        add_run_disturbance_findings(findings, runs->pdata[i]);
}

static double get_p99_ns(const result_row *row) {
    return get_row_metric(row, METRIC_NS_P99);
}

static double get_barrier_ns(const result_row *row) {
    return get_row_metric(row, METRIC_BARRIER_NS);
}

/* Contrasts the variants with the lowest and the highest p99, at the largest size. */
static void add_tail_finding(GArray *findings, const GPtrArray *all_rows) {
    g_autoptr(GPtrArray) rows = filter_rows(all_rows, has_tail_latency);
    fix_dimensions(rows, ALL_DIMENSIONS & ~DIMENSION_BIT(VARIANT) & ~DIMENSION_BIT(SIZE));
    if (rows->len == 0)
        return;
    g_autoptr(GPtrArray) largest = filter_rows_by_value(
        rows, DIMENSION_SIZE,
        find_max_row(rows, get_row_total_bytes)->dimensions[DIMENSION_SIZE].value);
    const result_row *lowest = find_min_row(largest, get_p99_ns);
    const result_row *highest = find_max_row(largest, get_p99_ns);
    g_autofree char *name = format_case_name(lowest, all_rows);
    g_autofree char *contrast =
        lowest == highest
            ? g_strdup("")
            : g_strdup_printf(
                  " That is the lowest p99; %s has the highest, with %.0f ns and %.0f ns.",
                  highest->record->shape.variant, get_row_metric(highest, METRIC_NS_P50),
                  get_p99_ns(highest));
    add_finding(findings, "Tail", SEVERITY_NONE,
                "One lookup in %s takes %.0f ns at p50 and %.0f ns at p99.%s", name,
                get_row_metric(lowest, METRIC_NS_P50), get_p99_ns(lowest), contrast);
}

static void add_barrier_findings(GArray *findings, const GPtrArray *rows) {
    g_autoptr(GArray) costs = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < rows->len; i++) {
        const double barrier_ns = get_barrier_ns(get_row(rows, i));
        if (!isnan(barrier_ns))
            g_array_append_val(costs, barrier_ns);
    }
    if (costs->len > 0)
        add_finding(findings, "Latency", SEVERITY_NONE,
                    "Each latency includes a barrier, which keeps the next call from starting "
                    "early. In %s, the barrier alone takes %s.",
                    get_row(rows, 0)->dimensions[DIMENSION_RUN].text,
                    format_ns(estimate_array_median(costs).value).text);
    g_autoptr(GPtrArray) unserialized = filter_rows(rows, is_unserialized_latency);
    if (unserialized->len > 0)
        add_finding(findings, "Latency", SEVERITY_WARNING,
                    "An earlier release timed the latencies of %s without a barrier, so those of a "
                    "variant that exits early can be too low. Measure them again.",
                    get_row(rows, 0)->dimensions[DIMENSION_RUN].text);
}

static void add_counter_finding(GArray *findings, const GPtrArray *rows) {
    for (guint i = 0; i < rows->len; i++) {
        const char *reason = get_row(rows, i)->shard->run.machine.counter_error;
        if (*reason) {
            add_finding(findings, "Counters", SEVERITY_NONE, "No hardware counters: %s.", reason);
            return;
        }
    }
}

static bool is_unstable(const result_row *row) {
    return is_unstable_timing(row->ns);
}

static double get_low_to_high_ratio(const result_row *row) {
    return row->ns.low / row->ns.high;
}

static double get_repetition_count(const result_row *row) {
    return row->series->ns_per_key->len;
}

static void add_stability_findings(GArray *findings, const GPtrArray *rows) {
    g_autoptr(GPtrArray) unstable = filter_rows(rows, is_unstable);
    const result_row *worst = find_min_row(unstable, get_low_to_high_ratio);
    const guint min_repetition_count =
        find_min_row(rows, get_repetition_count)->series->ns_per_key->len;
    if (min_repetition_count < STATISTICS_MIN_SAMPLES)
        add_finding(findings, "Stability", SEVERITY_WARNING,
                    "Some timings have only %s, too few to judge their spread.",
                    format_plural(min_repetition_count, "repetition").text);
    else if (!worst)
        add_finding(
            findings, "Stability", SEVERITY_SUCCESS,
            "Every timing repeats to within 10%% in its run. Another run can differ by more.");
    if (!worst)
        return;
    g_autofree char *name = format_case_name(worst, rows);
    add_finding(findings, "Stability", SEVERITY_WARNING,
                "%s of %s %s by more than 10%% within the run, and %s marked as unstable. The "
                "worst is %s, at %s to %s.",
                format_count(unstable->len).text, format_plural(rows->len, "timing").text,
                unstable->len == 1 ? "varies" : "vary", unstable->len == 1 ? "is" : "are", name,
                format_number(worst->ns.low).text, format_ns(worst->ns.high).text);
}

static void append_profile(GString *text, const result_row *row) {
    const double share = get_row_hash_share(row);
    g_string_append_printf(text, "%s spends %s (%.0f%%) on hashing and %s on the filter",
                           row->record->shape.variant, format_ns(share * row->ns.value).text,
                           100 * share, format_ns((1 - share) * row->ns.value).text);
    const double instruction_count = get_row_metric(row, METRIC_INSTRUCTIONS);
    const double miss_count = get_row_metric(row, METRIC_CACHE_MISSES);
    if (!isnan(instruction_count + miss_count))
        g_string_append_printf(text, ", with %s instructions and %s cache misses per key",
                               format_number(instruction_count).text,
                               format_number(miss_count).text);
}

void add_cause_finding(GArray *findings, const GPtrArray *rows) {
    const result_row *best = find_min_row(rows, get_row_median_ns);
    if (!has_hash_share(best))
        return;
    g_autoptr(GPtrArray) profiled = filter_rows(rows, has_hash_share);
    sort_rows(profiled, get_row_median_ns);
    g_autofree char *conditions =
        describe_row(best, DIMENSION_BIT(SIZE) | DIMENSION_BIT(BITS_OR_FPR));
    g_autoptr(GString) text = g_string_new("");
    append_profile(text, best);
    for (guint i = 0; i < profiled->len; i++) {
        if (!have_equal_dimensions(get_row(profiled, i), best, DIMENSION_BIT(VARIANT)) &&
            estimate_row_ratio(get_row(profiled, i), best).low > 1) {
            append_profile(g_string_append(text, "; "), get_row(profiled, i));
            break;
        }
    }
    add_finding(findings, "Hashing", SEVERITY_NONE, "In a batch lookup (%s), %s.", conditions,
                text->str);
}

void add_timing_findings(GArray *findings, const GPtrArray *rows) {
    if (rows->len == 0)
        return;
    add_tail_finding(findings, rows);
    g_autoptr(GPtrArray) runs = group_rows(rows, DIMENSION_BIT(RUN));
    for (guint i = 0; i < runs->len; i++)
        add_barrier_findings(findings, runs->pdata[i]);
    add_counter_finding(findings, rows);
    add_disturbance_findings(findings, rows);
    add_stability_findings(findings, rows);
}
