#include "harness/bench/timing_run.h"

#include "harness/bench/filter_array.h"
#include "harness/bench/prefill.h"
#include "harness/bench/range_calls.h"
#include "harness/results/timing_metrics.h"
#include "harness/system/speculation_barrier.h"

static constexpr size_t BARRIER_COUNT = 4096;

const char *get_inline_skip_reason(const bench_case *benchmark) {
    return benchmark->record.request.filter_count > 1
               ? "inline calls are not timed with --filter-count"
               : benchmark->inline_skip_reason;
}

bool is_series_timed(const bench_case *benchmark, timed_op op, call_mode call) {
    const uint32_t thread_count = benchmark->record.request.threads;
    if (!is_series_in_workload(benchmark, op, call) ||
        (call == CALL_INLINE && (op == OP_REMOVE || get_inline_skip_reason(benchmark))))
        return false;
    if (op == OP_INSERT && benchmark->traits.insert_mode == INSERT_STATIC)
        return call == CALL_BATCH && thread_count == 1;
    if (thread_count > 1)
        return op != OP_REMOVE && call == CALL_BATCH;
    return op != OP_REMOVE || benchmark->traits.can_remove;
}

bool fill_filter(const timing_run *run, uint64_t key_count, GError **error) {
    const uint64_t prefill_count = get_tiled_key_count(run->benchmark);
    if (prefill_count == 0)
        return check_status(fill_from_cache(run->cache, run->benchmark, run->context,
                                            (key_range){0, key_count}, run->filter),
                            nullptr, error);
    const key_range real_keys = {prefill_count, key_count - prefill_count};
    return prefill_by_tiling(run->benchmark, run->context, run->filter, error) &&
           check_status(insert_key_range(run->context, run->filter, real_keys), nullptr, error);
}

bool uses_shared_cache(const timing_run *run) {
    const machine_record *machine = get_machine_record(run->context->topology);
    const uint64_t size_bytes = estimate_footprint_bytes(run->benchmark);
    return size_bytes > get_memory_level_bytes(machine, LEVEL_L2) &&
           size_bytes <= get_memory_level_bytes(machine, LEVEL_DRAM) / 4;
}

void warm_keys(key_view keys) {
    if (keys.kind == KEY_KIND_INTEGERS)
        read_cache_lines((const uint8_t *)keys.integers, keys.count * sizeof *keys.integers);
    else
        read_cache_lines((const uint8_t *)keys.strings, keys.count * sizeof *keys.strings);
    if (keys.offsets)
        read_cache_lines((const uint8_t *)keys.offsets, keys.count * sizeof *keys.offsets);
}

void warm_filter(const timing_run *run) {
    const filter_info info = inspect_filter(run->filter);
    if (info.cells)
        warm_cache(get_machine_record(run->context->topology), info.cells, info.shape->bytes);
}

size_t apply_series_op(engine_filter filter, key_view keys, const timing_series *series,
                       size_t batch_size, uint32_t thread_count, uint8_t *hit_bits) {
    const filter_engine *engine = filter.engine;
    if (series->call != CALL_BATCH)
        return engine->run_single_key_loop(filter.handle, keys, series->op, series->call);
    const size_t step = batch_size ? batch_size : keys.count;
    size_t success_count = 0;
    for (size_t first = 0; first < keys.count; first += step) {
        const key_view batch = slice_key_view(keys, first, MIN(step, keys.count - first));
        if (series->op == OP_LOOKUP)
            success_count += engine->lookup(filter.handle, batch, hit_bits);
        else if (series->op == OP_REMOVE)
            success_count += engine->remove(filter.handle, batch);
        else if (engine->insert(filter.handle, batch, thread_count) == BL_OK)
            success_count += batch.count;
    }
    return success_count;
}

static void run_barriers(void *, uint32_t, size_t, size_t count) {
    for (size_t i = 0; i < count; i++)
        run_speculation_barrier();
}

bool time_series_region(const timing_run *run, const timed_region *region, timing_series *series,
                        GError **error) {
    region_timing timing;
    timed_region series_region = *region;
    series_region.uses_shared_cache = uses_shared_cache(run);
    if (!time_region(&series_region, &timing, error))
        return false;
    series->key_count = region->key_count * region->thread_count * MAX(region->pass_count, 1);
    GArray **metrics = &add_timing_sample(run->result->timings, series, timing.ns_per_key)->metrics;
    add_metric_sample(metrics, METRIC_CPU_PROBE_NS, timing.probe_ns);
    add_disturbance_metrics(metrics, &timing);
    add_counter_metrics(metrics, &timing);
    if (series->call != CALL_LATENCY)
        return true;
    const timed_region barriers = {region->topology, 1, BARRIER_COUNT, .run = run_barriers};
    if (!time_region(&barriers, &timing, error))
        return false;
    run->result->is_latency_serialized = true;
    add_metric_sample(metrics, METRIC_BARRIER_NS, timing.ns_per_key);
    return true;
}

GArray **get_series_metrics(const timing_run *run, const timing_series *series) {
    timing_series *stored = &g_array_index(run->result->timings, timing_series, 0);
    while (stored->op != series->op || stored->call != series->call ||
           stored->hit_rate != series->hit_rate)
        stored++;
    return &stored->metrics;
}
