#include "harness/bench/weighted_fpr.h"

#include <math.h>

#include "common/arithmetic.h"
#include "common/bit_iterator.h"
#include "datasets/zipf.h"
#include "harness/bench/query_set.h"
#include "harness/bench/range_calls.h"
#include "harness/results/statistics.h"

/* The most frequent key passes one filter in 1 / FPR, so the spread needs many filters. */
static constexpr uint64_t MIN_FILTER_COUNT = 16;
static constexpr uint64_t MAX_FILTER_COUNT = 1000;
static constexpr uint64_t BUDGET_KEY_COUNT = 200'000'000; /* inserts and lookups of a case */

uint64_t count_weighted_lookups(const bench_case *benchmark, const dataset *keys) {
    const uint64_t n = benchmark->record.shape.n;
    return benchmark->trace ? get_dataset_info(benchmark->trace->distinct_keys)->key_count
                            : get_zipf_negative_range(get_negative_key_range(keys, n), n).count;
}

uint64_t count_weighted_filters(const bench_case *benchmark, const dataset *keys) {
    const filter_traits *traits = &benchmark->traits;
    const case_shape *shape = &benchmark->record.shape;
    if (benchmark->queries.kind == QUERIES_UNIFORM)
        return 0;
    /* Filters without a seed differ in their keys instead, which a trace's membership forbids. */
    if (traits->is_exact || (!traits->has_seed && benchmark->trace))
        return 1;
    const uint64_t filter_cost =
        (shape->n * traits->costs.build_cost_factor + count_weighted_lookups(benchmark, keys)) *
            get_key_cost_factor(keys) +
        shape->size_bytes / 16;
    const workload *limits = benchmark->workload;
    const uint64_t query_budget =
        limits->query_count ? limits->query_count : limits->max_query_count;
    const uint64_t affordable_count =
        MIN(BUDGET_KEY_COUNT / filter_cost,
            query_budget / MAX(count_weighted_lookups(benchmark, keys), 1));
    const uint64_t count = CLAMP(affordable_count, MIN_FILTER_COUNT, MAX_FILTER_COUNT);
    return traits->has_seed ? count : MIN(count, benchmark->record.counts.filter_count);
}

static double get_trace_weight(const bench_case *benchmark, uint64_t key_index) {
    const trace_key *key = &benchmark->trace->keys[key_index];
    return key->dataset_index < benchmark->record.shape.n ? 0 : (double)key->query_count;
}

double compute_weighted_fpr(const bench_case *benchmark, const dataset *keys, engine_filter filter,
                            key_range negatives) {
    const dataset *source = get_query_keys(benchmark, keys);
    key_range range = {0, get_dataset_info(source)->key_count};
    zipf_distribution zipf = {};
    double total_weight = benchmark->trace ? 0 : 1;
    if (benchmark->trace) {
        for (uint64_t i = 0; i < range.count; i++)
            total_weight += get_trace_weight(benchmark, i);
    } else {
        range = get_zipf_negative_range(negatives, benchmark->record.shape.n);
        zipf = create_zipf_distribution(benchmark->queries.zipf_exponent, range.count);
    }
    const size_t chunk_key_count = get_chunk_key_count(source);
    g_auto(key_buffer) buffer = create_key_buffer(source, chunk_key_count);
    g_autofree uint8_t *hit_bits = g_malloc0(div_ceil(chunk_key_count, 64) * 8);
    double hit_weight = 0;
    for (uint64_t offset = 0; offset < range.count; offset += buffer.count) {
        load_key_buffer(&buffer, range, offset, MIN(chunk_key_count, range.count - offset));
        filter.engine->lookup(filter.handle, get_key_view(&buffer), hit_bits);
        bit_iterator hits = {hit_bits, .bit_count = buffer.count};
        for (size_t i; find_next_bit(&hits, &i);)
            hit_weight += benchmark->trace ? get_trace_weight(benchmark, offset + i)
                                           : get_zipf_probability(&zipf, offset + i);
    }
    return total_weight > 0 ? fmin(hit_weight / total_weight, 1) : NAN;
}

void add_weighted_fpr_metrics(GArray **metrics, const double *fprs, size_t count) {
    if (count == 0 || isnan(fprs[0]))
        return;
    double min_fpr = 1;
    double max_fpr = 0;
    for (size_t i = 0; i < count; i++) {
        min_fpr = fmin(min_fpr, fprs[i]);
        max_fpr = fmax(max_fpr, fprs[i]);
    }
    double mean = 0;
    const double deviation = sqrt(compute_variance(fprs, count, &mean));
    add_metric_sample(metrics, METRIC_FPR_WEIGHTED, mean);
    add_metric_sample(metrics, METRIC_FPR_WEIGHTED "_sd", deviation);
    add_metric_sample(metrics, METRIC_FPR_WEIGHTED "_min", min_fpr);
    add_metric_sample(metrics, METRIC_FPR_WEIGHTED "_median", estimate_median(fprs, count).value);
    add_metric_sample(metrics, METRIC_FPR_WEIGHTED "_max", max_fpr);
    add_metric_sample(metrics, METRIC_FPR_WEIGHTED "_seeds", (double)count);
}
