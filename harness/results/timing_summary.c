#include "harness/results/timing_summary.h"

#include <math.h>

#include "harness/results/metrics.h"
#include "harness/results/timing_metrics.h"

/* Steps of the clock frequency stay within this log ratio, and a busy SMT sibling exceeds it. */
static constexpr double PROBE_TOLERANCE = 0.06;
static constexpr double MIN_REPETITION_DEVIATION = 0.05;

bool has_cpu_probe(const result_row *row) {
    const GArray *probes = get_metric_samples(row->series->metrics, METRIC_CPU_PROBE_NS);
    bool is_valid = probes && probes->len == row->series->ns_per_key->len;
    for (guint i = 0; is_valid && i < probes->len; i++)
        is_valid = g_array_index(probes, double, i) > 0;
    return is_valid;
}

/* A whole run can be offset as far as one repetition, so the variance is not divided by their
 * count. */
static timing_summary summarize_all_repetitions(const result_row *row) {
    const GArray *samples = row->series->ns_per_key;
    const double deviation =
        estimate_log_deviation(&g_array_index(samples, double, 0), samples->len);
    return (timing_summary){1, log(row->ns.value), .within_variance = deviation * deviation};
}

/* The selection depends on the probe alone, so it does not favour a lucky repetition. */
static timing_summary summarize_uncontended_repetitions(const result_row *row) {
    const GArray *samples = row->series->ns_per_key;
    const GArray *probes = get_metric_samples(row->series->metrics, METRIC_CPU_PROBE_NS);
    double min_probe_ns = INFINITY;
    for (guint i = 0; i < probes->len; i++)
        min_probe_ns = fmin(min_probe_ns, g_array_index(probes, double, i));
    g_autofree double *adjusted_ns = g_new(double, samples->len);
    g_autofree double *selected_ns = g_new(double, samples->len);
    size_t count = 0;
    for (guint i = 0; i < samples->len; i++) {
        const double contention = g_array_index(probes, double, i) / min_probe_ns;
        adjusted_ns[i] = g_array_index(samples, double, i) / pow(contention, PROBE_SENSITIVITY);
        if (log(contention) <= PROBE_TOLERANCE)
            selected_ns[count++] = adjusted_ns[i];
    }
    /* A few selected repetitions cannot show load that the probe misses, such as that on L3. */
    const double deviation = fmax(fmax(estimate_log_deviation(selected_ns, count),
                                       estimate_log_deviation(adjusted_ns, samples->len)),
                                  MIN_REPETITION_DEVIATION);
    return (timing_summary){1, log(estimate_median(selected_ns, count).value),
                            .log_probe = log(min_probe_ns),
                            .within_variance = deviation * deviation / (double)count};
}

timing_summary summarize_timing(const GPtrArray *rows, bool uses_probe) {
    /* A run that has the timing in two sections of its sweep counts once. */
    g_autoptr(GPtrArray) runs = group_rows(rows, DIMENSION_BIT(RUN));
    g_autofree timing_summary *summaries = g_new(timing_summary, runs->len);
    timing_summary side = {.log_probe = INFINITY};
    double log_min_ns = INFINITY;
    for (guint i = 0; i < runs->len; i++) {
        const result_row *row = get_row(runs->pdata[i], 0);
        summaries[i] =
            uses_probe ? summarize_uncontended_repetitions(row) : summarize_all_repetitions(row);
        for (guint j = 0; j < row->series->ns_per_key->len; j++)
            log_min_ns = fmin(log_min_ns, log(g_array_index(row->series->ns_per_key, double, j)));
        side.log_probe = fmin(side.log_probe, summaries[i].log_probe);
    }
    g_autofree double *means = g_new(double, runs->len);
    size_t count = 0;
    for (const timing_summary *run = summaries; run < summaries + runs->len; run++) {
        const double contention = run->log_probe - side.log_probe;
        if (contention > PROBE_TOLERANCE)
            continue;
        means[count++] = run->mean - PROBE_SENSITIVITY * contention;
        side.within_variance += run->within_variance;
    }
    side.run_count = (double)count;
    side.within_variance /= side.run_count;
    side.between_variance = compute_variance(means, count, &side.mean);
    side.excess = uses_probe ? fmax(side.mean - log_min_ns, 0) : 0;
    return side;
}
