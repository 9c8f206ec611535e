/* Counts false positives, in as many filters and queries as a verdict needs. The counts are
 * identical for every ISA and worker count. */
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>

#include "common/arithmetic.h"
#include "common/format.h"
#include "common/parallel_for.h"
#include "harness/bench/cost_model.h"
#include "harness/bench/measurement.h"
#include "harness/bench/plugin_probes.h"
#include "harness/bench/range_calls.h"
#include "harness/bench/weighted_fpr.h"
#include "harness/results/black_box_test.h"

/* These give relative standard errors of 0.3% from the filters and 0.5% from the queries. */
static constexpr double TARGET_FILTER_ERROR = 0.003;
static constexpr double TARGET_FALSE_POSITIVE_COUNT = 40'000;
static constexpr uint64_t MIN_FILTER_COUNT = 16;

/* One filter suffices if it has this many keys and at most this coefficient of variation. */
static constexpr uint64_t SINGLE_FILTER_MIN_KEY_COUNT = 1'000'000;
static constexpr double SINGLE_FILTER_MAX_VARIATION = 0.002;

static constexpr uint64_t INSERT_BUDGET_KEY_COUNT = 200'000'000; /* for all filters of a case */
static constexpr uint64_t FILTER_OVERHEAD_KEY_COUNT = 100;       /* the cost of a reset and scan */

/* A new seed makes the same negative keys an independent sample, so more filters compensate for a
 * short key file. The count is capped, since a few keys are not representative of all. */
static constexpr uint64_t MAX_KEY_REUSE_COUNT = 256;

static constexpr uint64_t EXACT_SET_QUERY_COUNT = 1'000'000;
static constexpr uint64_t MIN_SHARED_KEY_COUNT = 100'000; /* fewer gain nothing from sharing */

static uint64_t round_up_count(double count) {
    return (uint64_t)fmin(ceil(count), 0x1p62);
}

static uint64_t compute_target_filter_count(const case_shape *shape, double deviation) {
    const double variation = shape->fpr_model > 0 ? deviation / shape->fpr_model : 0;
    if (shape->n >= SINGLE_FILTER_MIN_KEY_COUNT && variation <= SINGLE_FILTER_MAX_VARIATION)
        return 1;
    const double ratio = variation / TARGET_FILTER_ERROR;
    return MAX(MIN_FILTER_COUNT, round_up_count(ratio * ratio));
}

/* Filters without a seed differ only in their keys, so each needs its own positive keys. Without a
 * file of negative keys, half of the dataset is reserved for those. */
static uint64_t count_disjoint_filters(const dataset *keys, uint64_t n) {
    const dataset_info *info = get_dataset_info(keys);
    return MAX(
        (info->default_positive_count ? info->default_positive_count : info->key_count / 2) / n, 1);
}

static key_range get_query_range(const bench_case *benchmark, const dataset *keys) {
    const case_record *record = &benchmark->record;
    const uint64_t key_set_count = benchmark->traits.has_seed ? 1 : record->counts.filter_count;
    return get_negative_key_range(keys, key_set_count * record->shape.n);
}

/* Filters with keys of their own are independent even if the plugin ignores its seed. Only a few
 * keys, or skewed queries, need to know whether they may share them instead. */
static void detect_plugin_seed(bench_case *benchmark, const dataset *keys) {
    const bool has_enough_keys = get_dataset_info(keys)->key_count >= BL_MAX_KEYS;
    if ((has_enough_keys && benchmark->queries.kind == QUERIES_UNIFORM) ||
        !has_effective_seed(benchmark, keys))
        return;
    benchmark->traits.has_seed = true;
    benchmark->record.shape.capabilities |= BL_HAS_SEED;
}

/* Fixes the filter and query counts from the model alone: a stopping rule that depended on the
 * running count would bias the FPR. */
static bool plan_counts(bench_case *benchmark, const dataset *keys, GError **error) {
    const case_shape *shape = &benchmark->record.shape;
    const filter_traits *traits = &benchmark->traits;
    fpr_counts *plan = &benchmark->record.counts;
    bl_error detail;
    if (traits->is_plugin)
        detect_plugin_seed(benchmark, keys);
    else if (traits->has_model &&
             !check_status(benchmark->engine->compute_fpr_deviation(
                               &benchmark->spec, &plan->model_deviation, &detail),
                           &detail, error))
        return false;
    const bool is_exact =
        traits->is_exact || (traits->is_plugin && traits->has_model && shape->fpr_model == 0);
    plan->planned_filter_count = is_exact ? 1
                                 : traits->is_plugin
                                     ? compute_black_box_filter_count(shape->n, shape->fpr_model)
                                     : compute_target_filter_count(shape, plan->model_deviation);
    const uint64_t target_query_count =
        is_exact ? EXACT_SET_QUERY_COUNT
                 : round_up_count(TARGET_FALSE_POSITIVE_COUNT / get_expected_fpr(shape));
    plan->planned_query_count = MAX(target_query_count, plan->planned_filter_count);

    const uint64_t key_cost = get_key_cost_factor(keys);
    const uint64_t query_budget = div_ceil(benchmark->workload->max_query_count, key_cost);
    plan->query_count = benchmark->workload->query_count
                            ? benchmark->workload->query_count
                            : MIN(plan->planned_query_count, query_budget);
    plan->limit =
        plan->query_count < plan->planned_query_count ? QUERY_LIMIT_BUDGET : QUERY_LIMIT_NONE;

    const bool reuses_keys = traits->has_seed && !traits->is_exact;
    const uint64_t reuse_count =
        MIN(div_ceil(plan->query_count, get_negative_key_range(keys, shape->n).count),
            MAX_KEY_REUSE_COUNT);
    const uint64_t filter_cost = shape->n * key_cost * traits->costs.build_cost_factor +
                                 shape->size_bytes / 16 + FILTER_OVERHEAD_KEY_COUNT;
    const uint64_t filter_budget = MAX(INSERT_BUDGET_KEY_COUNT / filter_cost, MIN_FILTER_COUNT);
    plan->filter_count =
        reuses_keys ? MAX(plan->planned_filter_count, reuse_count)
                    : MIN(plan->planned_filter_count, count_disjoint_filters(keys, shape->n));
    plan->filter_count = MIN(plan->filter_count, MIN(filter_budget, plan->query_count));

    const uint64_t negative_key_count = get_query_range(benchmark, keys).count;
    const uint64_t round_count = reuses_keys ? plan->filter_count : 1;
    if (div_ceil(plan->query_count, round_count) > negative_key_count) {
        plan->query_count = round_count * negative_key_count;
        plan->limit = QUERY_LIMIT_NEGATIVE_KEYS;
    }
    return true;
}

static void describe_case(const bench_case *benchmark, GString *text) {
    g_string_append_printf(text, " %" PRIu64 " %" PRIu64, benchmark->workload->query_count,
                           benchmark->workload->max_query_count);
}

static char *format_work(const bench_case *benchmark) {
    const fpr_counts *plan = &benchmark->record.counts;
    return g_strdup_printf("%s, %s queries", format_plural(plan->filter_count, "filter").text,
                           format_quantity(plan->query_count).text);
}

/* The number of filters that are measured at once, one per worker. If 1, all workers share it. */
static uint32_t count_concurrent_filters(const case_record *record, const bench_context *context) {
    const fpr_counts *plan = &record->counts;
    const bool is_sharing_faster =
        plan->filter_count < context->worker_count &&
        record->shape.n + plan->query_count / plan->filter_count >= MIN_SHARED_KEY_COUNT;
    if (is_sharing_faster || get_case_traits(record).is_single_threaded ||
        record->shape.size_bytes > context->memory.bytes / 4 / context->worker_count)
        return 1;
    return (uint32_t)MIN(context->worker_count, plan->filter_count);
}

static uint64_t estimate_memory_bytes(const bench_case *benchmark, const bench_context *context) {
    const case_record *record = &benchmark->record;
    const dataset *keys = context->keys;
    const uint64_t filter_count = count_concurrent_filters(record, context);
    return filter_count * record->shape.size_bytes +
           record->counts.filter_count * 2 * sizeof(double) +
           context->worker_count * get_chunk_key_count(keys) * get_buffer_bytes_per_key(keys) +
           (benchmark->traits.insert_mode == INSERT_STATIC ? filter_count : 1) *
               estimate_insert_memory_bytes(keys, benchmark->engine, &benchmark->traits,
                                            record->shape.n);
}

static double estimate_cost_ns(const bench_case *benchmark, const dataset *keys) {
    const case_shape *shape = &benchmark->record.shape;
    const fpr_counts *plan = &benchmark->record.counts;
    const double filter_ns =
        estimate_inserts_ns(benchmark, keys, 2 * shape->n + FILTER_OVERHEAD_KEY_COUNT) +
        5 * estimate_scan_ns(shape->size_bytes);
    const uint64_t weighted_count = count_weighted_filters(benchmark, keys);
    const double query_count =
        (double)plan->query_count +
        (double)weighted_count * (double)count_weighted_lookups(benchmark, keys);
    return (double)MAX(plan->filter_count, weighted_count) * filter_ns +
           query_count * (estimate_key_ns(keys) + estimate_negative_probes_ns(benchmark));
}

typedef struct fpr_run {
    const bench_case *benchmark;
    bench_context filter_context;          /* the workers for one filter */
    engine_filter filters[BL_MAX_THREADS]; /* by thread */
    double *fill_fprs;                     /* by filter, so that the summation order is fixed */
    double *hit_counts;
    double *weighted_fprs;
    case_shape *shape;              /* of the result; the first filter completes it */
    uint64_t weighted_filter_count; /* may exceed the filter count of the verdict */
    atomic_uint_fast64_t false_positive_count;
    atomic_uint_fast64_t false_negative_count;
    _Atomic bl_status status;
} fpr_run;

static void clear_fpr_run(fpr_run *run) {
    for (size_t i = 0; i < BL_MAX_THREADS; i++)
        clear_engine_filter(&run->filters[i]);
    g_free(run->fill_fprs);
    g_free(run->hit_counts);
    g_free(run->weighted_fprs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fpr_run, clear_fpr_run)

static void measure_filter_fpr(void *argument, uint32_t thread_index, uint64_t filter_index) {
    fpr_run *run = argument;
    const bench_context *context = &run->filter_context;
    const engine_filter filter = run->filters[thread_index];
    const case_record *record = &run->benchmark->record;
    const uint64_t n = record->shape.n;
    const key_range positives = {run->benchmark->traits.has_seed ? 0 : filter_index * n, n};
    filter.engine->reset(filter.handle, get_random_u64(record->seed, filter_index));
    const bl_status status = insert_key_range(context, filter, positives);
    if (status != BL_OK) {
        run->status = status;
        return;
    }
    if (filter_index == 0)
        record_filter_shape(run->shape, filter);
    const fpr_counts *plan = &record->counts;
    const key_range negatives = get_query_range(run->benchmark, context->keys);
    if (filter_index < run->weighted_filter_count)
        run->weighted_fprs[filter_index] =
            compute_weighted_fpr(run->benchmark, context->keys, filter, negatives);
    if (filter_index >= plan->filter_count)
        return;
    if (filter.engine->compute_fill_fpr)
        run->fill_fprs[filter_index] = filter.engine->compute_fill_fpr(filter.handle);
    run->false_negative_count += n - count_range_hits(context, filter, positives, 0, n);
    const uint64_t hit_count =
        count_range_hits(context, filter, negatives,
                         get_partition_start(plan->query_count, plan->filter_count, filter_index),
                         get_partition_size(plan->query_count, plan->filter_count, filter_index));
    run->hit_counts[filter_index] = (double)hit_count;
    run->false_positive_count += hit_count;
}

static void add_heap_metric(const case_repetition *repetition, case_record *result) {
    bench_case measured = *repetition->benchmark;
    measured.record.shape = result->shape;
    const double heap_bytes = measure_filter_heap_bytes(&measured, repetition->context);
    if (!isnan(heap_bytes))
        add_metric_sample(&result->metrics, METRIC_HEAP_BYTES, heap_bytes);
}

static bool measure_fpr(const case_repetition *repetition, GError **error) {
    const bench_case *benchmark = repetition->benchmark;
    g_auto(case_record) result = benchmark->record;
    const uint64_t weighted_count = count_weighted_filters(benchmark, repetition->context->keys);
    g_auto(fpr_run) run = {benchmark,
                           *repetition->context,
                           .fill_fprs = g_new0(double, result.counts.filter_count),
                           .hit_counts = g_new0(double, result.counts.filter_count),
                           .weighted_fprs = g_new0(double, weighted_count),
                           .shape = &result.shape,
                           .weighted_filter_count = weighted_count};
    if (benchmark->trace)
        find_trace_positives(benchmark->trace, result.shape.n);
    const uint32_t thread_count = count_concurrent_filters(&result, repetition->context);
    if (thread_count > 1 || benchmark->traits.is_single_threaded) {
        run.filter_context.worker_count = 1;
        run.filter_context.fill_batch_key_count = get_chunk_key_count(run.filter_context.keys);
    }
    for (uint32_t i = 0; i < thread_count; i++)
        if (!create_case_filter(run.benchmark, &run.filters[i], error))
            return false;

    parallel_for(thread_count, MAX(result.counts.filter_count, weighted_count), measure_filter_fpr,
                 &run);
    if (!check_status(run.status, nullptr, error))
        return false;
    if (run.false_positive_count > result.counts.query_count ||
        run.false_negative_count > result.counts.filter_count * result.shape.n)
        return set_error_with_code(error, ERROR_VERIFICATION,
                                   "%s: a batch lookup counted more hits than it had keys",
                                   result.shape.variant);
    result.false_negative_count = run.false_negative_count;
    result.counts.false_positive_count = run.false_positive_count;
    result.counts.fill_fpr_deviation = sqrt(
        compute_variance(run.fill_fprs, result.counts.filter_count, &result.counts.fill_fpr_mean));
    add_weighted_fpr_metrics(&result.metrics, run.weighted_fprs, run.weighted_filter_count);
    if (benchmark->traits.is_plugin) {
        result.counts.measured_fpr_deviation =
            compute_measured_fpr_deviation(run.hit_counts, &result.counts);
        for (uint32_t i = 0; i < thread_count; i++)
            clear_engine_filter(&run.filters[i]);
        add_heap_metric(repetition, &result);
    }
    return repetition->sink.write_case(repetition->sink.destination, &result, error);
}

const measurement_ops fpr_measurement = {
    .name = "FPR",
    .is_default = true,
    .default_key_count = 100'000,
    .prepare = plan_counts,
    .describe = describe_case,
    .format_work = format_work,
    .estimate_memory_bytes = estimate_memory_bytes,
    .estimate_cost_ns = estimate_cost_ns,
    .run_repetition = measure_fpr,
};
