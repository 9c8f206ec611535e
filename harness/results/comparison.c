#include "harness/results/comparison.h"

#include <inttypes.h>
#include <math.h>

#include "common/error.h"
#include "harness/results/baseline_ratio.h"
#include "harness/results/timing_summary.h"
#include "harness/system/cpu_topology.h"

/* Lower bounds on the standard deviation of log(time) between runs. Load shifts all timings
 * together (common drift). The addresses of code and data shift single timings (individual drift).
 * Without the CPU probe, one run cannot show that a neighbour slowed all of it by 70%. */
static constexpr double MIN_COMMON_DRIFT = 0.02;
static constexpr double MIN_INDIVIDUAL_DRIFT = 0.03;
static constexpr double MIN_UNOBSERVED_DRIFT = 0.15;

enum { BEFORE, AFTER, SIDE_COUNT };

/* The rows of one timing, from every run of each side. */
typedef struct timing_pair {
    GPtrArray *rows[SIDE_COUNT];
} timing_pair;

/* ---- Matching ---- */

static void free_timing_pair(void *pointer) {
    timing_pair *pair = pointer;
    g_ptr_array_unref(pair->rows[BEFORE]);
    g_ptr_array_unref(pair->rows[AFTER]);
    g_free(pair);
}

/* Identifies what was built and timed, regardless of how the sweep specified it. */
static char *format_timing_key(const result_row *row, bool includes_isa) {
    const case_shape *shape = &row->record->shape;
    GString *key = g_string_new("");
    g_string_printf(key, "%s %s %" PRIu64 " %" PRIu64 " %u %u %d %d %a %s %d", shape->variant,
                    shape->hash, shape->n, shape->m, shape->k, row->record->request.threads,
                    row->series->op, row->series->call, row->series->hit_rate,
                    includes_isa ? shape->isa : "", is_unserialized_latency(row));
    for (axis_id axis = 0; axis < AXIS_COUNT; axis++) {
        if (!sweep_axes[axis].is_optional)
            continue;
        g_autofree char *text =
            format_axis_value(axis, get_axis_value(&row->record->request, axis));
        g_string_append_printf(key, " %s", text);
    }
    return g_string_free(key, false);
}

/* In the order of first appearance. */
static GPtrArray *pair_timings(GPtrArray *const rows[SIDE_COUNT], bool includes_isa) {
    GPtrArray *pairs = g_ptr_array_new_with_free_func(free_timing_pair);
    g_autoptr(GHashTable) pairs_by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (int side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < rows[side]->len; i++) {
            g_autofree char *key = format_timing_key(get_row(rows[side], i), includes_isa);
            timing_pair *pair = g_hash_table_lookup(pairs_by_key, key);
            if (!pair) {
                pair = g_new(timing_pair, 1);
                *pair = (timing_pair){{g_ptr_array_new(), g_ptr_array_new()}};
                g_ptr_array_add(pairs, pair);
                g_hash_table_insert(pairs_by_key, g_steal_pointer(&key), pair);
            }
            g_ptr_array_add(pair->rows[side], rows[side]->pdata[i]);
        }
    }
    return pairs;
}

/* If each side has one ISA, timings match across ISAs, so that ISAs can be compared. */
static GPtrArray *find_timing_pairs(const comparison *compared) {
    g_autoptr(GPtrArray) pairs_ignoring_isa = pair_timings(
        (GPtrArray *[]){compared->before->timing_rows, compared->after->timing_rows}, false);
    GPtrArray *pairs = g_ptr_array_new_with_free_func(free_timing_pair);
    for (guint i = 0; i < pairs_ignoring_isa->len; i++) {
        const timing_pair *pair = pairs_ignoring_isa->pdata[i];
        const dimension_set varying =
            get_varying_dimensions(pair->rows[BEFORE]) | get_varying_dimensions(pair->rows[AFTER]);
        g_ptr_array_extend_and_steal(pairs, pair_timings(pair->rows, varying & DIMENSION_BIT(ISA)));
    }
    return pairs;
}

static bool check_single_cpu(const GPtrArray *rows, GError **error) {
    const char *cpu = get_row(rows, 0)->shard->run.machine.cpu;
    for (guint i = 1; i < rows->len; i++) {
        const char *other_cpu = get_row(rows, i)->shard->run.machine.cpu;
        if (!g_str_equal(cpu, other_cpu))
            return set_error(
                error, "the runs of one side must share a CPU, but one is from %s and one from %s",
                cpu, other_cpu);
    }
    return true;
}

/* ---- Ratios ---- */

/* The probe's time depends on the CPU and on the compiler. */
static bool have_comparable_probes(const GPtrArray *pairs) {
    for (guint i = 0; i < pairs->len; i++) {
        const timing_pair *pair = pairs->pdata[i];
        const run_record *first = &get_row(pair->rows[BEFORE], 0)->shard->run;
        for (int side = 0; side < SIDE_COUNT; side++) {
            for (guint j = 0; j < pair->rows[side]->len; j++) {
                const result_row *row = get_row(pair->rows[side], j);
                const run_record *run = &row->shard->run;
                if (!has_cpu_probe(row) || !g_str_equal(run->machine.cpu, first->machine.cpu) ||
                    !g_str_equal(run->software.compiler, first->software.compiler))
                    return false;
            }
        }
    }
    return pairs->len > 0;
}

/* The variances between runs that the intervals allow for. */
typedef struct drift_variances {
    double common;     /* of all timings together */
    double individual; /* of one */
    bool is_measured;
} drift_variances;

static drift_variances estimate_drift(const timing_summary *summaries, size_t count,
                                      bool uses_probe) {
    g_autofree double *within_variances = g_new(double, count);
    double between_sum = 0;
    double degrees_of_freedom = 0;
    for (size_t i = 0; i < count; i++) {
        within_variances[i] = summaries[i].within_variance;
        between_sum += summaries[i].between_variance * (summaries[i].run_count - 1);
        degrees_of_freedom += summaries[i].run_count - 1;
    }
    const bool is_measured = degrees_of_freedom >= (double)count;
    double variance = degrees_of_freedom > 0 ? between_sum / degrees_of_freedom : 0;
    if (!uses_probe)
        variance = fmax(fmax(variance, estimate_median(within_variances, count).value),
                        is_measured ? 0 : pow(MIN_UNOBSERVED_DRIFT, 2));
    return (drift_variances){fmax(variance, pow(MIN_COMMON_DRIFT, 2)),
                             fmax(variance, pow(MIN_INDIVIDUAL_DRIFT, 2)), is_measured};
}

static double compute_mean_variance(const timing_summary *side, drift_variances drift_variance) {
    return fmax(side->within_variance + drift_variance.individual, side->between_variance) /
           side->run_count;
}

/* A log ratio, with the range of the part of it that a change of the machine may have caused. */
typedef struct log_ratio {
    double value;
    double variance;
    double min_bias; /* at most 0 */
    double max_bias;
} log_ratio;

static interval_estimate estimate_time_ratio(log_ratio ratio, double z) {
    const double margin = z * sqrt(ratio.variance);
    return (interval_estimate){exp(ratio.value), exp(ratio.value - margin - ratio.max_bias),
                               exp(ratio.value + margin - ratio.min_bias)};
}

/* The CPU probe does not show contention for L3 or memory, but the memory baseline does. */
static bool may_follow_baseline(const comparison *compared, const result_row *row) {
    return !compared->uses_probe ||
           get_row_total_bytes(row) >
               (double)get_memory_level_bytes(&row->shard->run.machine, LEVEL_L3) / 2;
}

/* Sets the times of `match`, adjusted to the less contended side. A timing may follow the probe
 * and the memory baseline fully or not at all, so the range of the bias covers both. */
static log_ratio compare_sides(const comparison *compared, const timing_summary side[SIDE_COUNT],
                               drift_variances drift_variance, matched_timing *match) {
    const double adjustment = PROBE_SENSITIVITY * (side[AFTER].log_probe - side[BEFORE].log_probe);
    const double log_baseline =
        may_follow_baseline(compared, &match->after) ? log(compared->baseline_ratio) : 0;
    match->before_ns = exp(side[BEFORE].mean + fmin(adjustment, 0));
    match->after_ns = exp(side[AFTER].mean - fmax(adjustment, 0));
    return (log_ratio){side[AFTER].mean - side[BEFORE].mean - adjustment,
                       compute_mean_variance(&side[BEFORE], drift_variance) +
                           compute_mean_variance(&side[AFTER], drift_variance),
                       fmin(log_baseline, 0) - fabs(adjustment) - side[BEFORE].excess,
                       fmax(log_baseline, 0) + fabs(adjustment) + side[AFTER].excess};
}

/* `pairs` holds the rows of each match. */
static void compute_ratios(comparison *compared, const GPtrArray *pairs) {
    const double count = pairs->len;
    const size_t summary_count = (size_t)SIDE_COUNT * pairs->len;
    g_autofree timing_summary *summaries = g_new(timing_summary, summary_count);
    compared->uses_probe = have_comparable_probes(pairs);
    for (size_t i = 0; i < summary_count; i++) {
        const timing_pair *pair = pairs->pdata[i / SIDE_COUNT];
        summaries[i] = summarize_timing(pair->rows[i % SIDE_COUNT], compared->uses_probe);
    }
    const drift_variances drift_variance =
        estimate_drift(summaries, summary_count, compared->uses_probe);
    compared->drift = sqrt(drift_variance.individual);
    compared->is_drift_measured = drift_variance.is_measured;
    const double z = compute_bonferroni_z(pairs->len);
    log_ratio mean = {};
    for (guint i = 0; i < pairs->len; i++) {
        const timing_summary *side = &summaries[(size_t)SIDE_COUNT * i];
        matched_timing *match = compared->matches->pdata[i];
        const log_ratio ratio = compare_sides(compared, side, drift_variance, match);
        match->ratio = estimate_time_ratio(ratio, z);
        match->max_ratio = estimate_time_ratio(ratio, STATISTICS_ONE_SIDED_Z).high;
        const double common =
            drift_variance.common * (1 / side[BEFORE].run_count + 1 / side[AFTER].run_count);
        mean.value += ratio.value / count;
        mean.variance += (common + (ratio.variance - common) / count) / count;
        mean.min_bias += ratio.min_bias / count;
        mean.max_bias += ratio.max_bias / count;
        compared->probe_ratio *= exp((side[AFTER].log_probe - side[BEFORE].log_probe) / count);
    }
    compared->overall = estimate_time_ratio(mean, STATISTICS_Z);
}

static bool add_timing_pair(comparison *compared, timing_pair *pair, GPtrArray *matched_pairs,
                            GError **error) {
    if (pair->rows[AFTER]->len == 0) {
        g_ptr_array_add(compared->only_before, pair->rows[BEFORE]->pdata[0]);
    } else if (pair->rows[BEFORE]->len == 0) {
        g_ptr_array_add(compared->only_after, pair->rows[AFTER]->pdata[0]);
    } else {
        const matched_timing match = {.before = get_row(pair->rows[BEFORE], 0),
                                      .after = *get_row(pair->rows[AFTER], 0)};
        g_ptr_array_add(matched_pairs, pair);
        g_ptr_array_add(compared->matches, g_memdup2(&match, sizeof match));
        return check_single_cpu(pair->rows[BEFORE], error) &&
               check_single_cpu(pair->rows[AFTER], error);
    }
    return true;
}

bool check_common_timings(const comparison *compared, GError **error) {
    const bool is_before_empty = compared->before->timing_rows->len == 0;
    if (is_before_empty || compared->after->timing_rows->len == 0)
        return set_error(error,
                         "%s has no timings to compare; `bloomlab report` shows the accuracy of "
                         "two runs side by side",
                         is_before_empty ? compared->before_name : compared->after_name);
    return compared->matches->len > 0 ||
           set_error(
               error,
               "%s and %s have no timing in common: variant, n, m, k, hash, threads, hit rate and "
               "workload must match, so run both sweeps with the same explicit sizes",
               compared->before_name, compared->after_name);
}

comparison *create_comparison(const result_set *before, const result_set *after, GError **error) {
    g_autofree char *before_name = format_result_set_name(before);
    g_autofree char *after_name = format_result_set_name(after);
    const bool has_same_name = g_str_equal(before_name, after_name);
    g_autoptr(comparison) compared = g_new(comparison, 1);
    *compared = (comparison){
        .before = before,
        .after = after,
        .before_name = g_strconcat(before_name, has_same_name ? " (before)" : "", nullptr),
        .after_name = g_strconcat(after_name, has_same_name ? " (after)" : "", nullptr),
        .matches = g_ptr_array_new_with_free_func(g_free),
        .only_before = g_ptr_array_new(),
        .only_after = g_ptr_array_new(),
        .overall = {NAN, NAN, NAN},
        .baseline_ratio = get_baseline_ratio(before, after),
        .probe_ratio = 1,
    };
    g_autoptr(GPtrArray) pairs = find_timing_pairs(compared);
    g_autoptr(GPtrArray) matched_pairs = g_ptr_array_new();
    for (guint i = 0; i < pairs->len; i++)
        if (!add_timing_pair(compared, pairs->pdata[i], matched_pairs, error))
            return nullptr;
    if (compared->matches->len > 0)
        compute_ratios(compared, matched_pairs);
    return g_steal_pointer(&compared);
}

void free_comparison(comparison *compared) {
    g_free(compared->before_name);
    g_free(compared->after_name);
    g_ptr_array_unref(compared->matches);
    g_ptr_array_unref(compared->only_before);
    g_ptr_array_unref(compared->only_after);
    g_free(compared);
}

change classify_change(interval_estimate ratio) {
    if (ratio.low > 1)
        return CHANGE_SLOWER;
    return ratio.high < 1 ? CHANGE_FASTER : CHANGE_NONE;
}

const char *get_change_name(change kind) {
    static const char *const names[CHANGE_COUNT] = {"slower", "faster", "within the noise"};
    return names[kind];
}
