/* Times inserts and removals, always on a filter at or below its load.
 *
 * In a large filter the last keys are timed, in one window for each call mode. A small filter is
 * filled or emptied completely, in as many passes as it takes to time half a window's worth of
 * keys. */
#include "common/arithmetic.h"
#include "harness/bench/prefill.h"
#include "harness/bench/range_calls.h"
#include "harness/bench/timing_phases.h"

/* A tiny filter is filled faster than the clock is read, so one pass fills several of them. */
static constexpr uint64_t MIN_PASS_KEY_COUNT = 2048;
static constexpr uint32_t MAX_FILTER_COUNT = 64;
static constexpr uint64_t MAX_PASS_BYTES = 16 * KIB;

/* The library inserts a smaller batch on one thread, which would not show how inserts scale. */
static constexpr uint64_t KEYS_PER_THREAD = 1 << 21;

static constexpr uint64_t MAX_WARM_UP_KEY_COUNT = 1 << 15; /* a longer pass needs no warm-up pass */
static constexpr uint64_t MAX_RESET_BYTES =
    64 * MIB; /* per series: resets dominate for a sparse filter */

/* To repeat a disturbed timing of a larger filter, refilling it would take seconds. */
static constexpr uint64_t MAX_REFILL_KEY_COUNT = 1 << 24;

/* For a larger filter, the library may partition a long batch by its cache lines. */
static constexpr uint64_t MAX_UNPARTITIONED_BYTES = 32 * MIB;

static uint64_t get_window_key_count(const bench_case *benchmark, const dataset *keys,
                                     call_mode call) {
    /* The other windows exist even if they are not timed: the shards of stored runs depend on it.
     */
    if (call == CALL_INLINE && !is_series_timed(benchmark, OP_INSERT, call))
        return 0;
    const uint64_t n = benchmark->record.shape.n - get_prefill_key_count(benchmark);
    const uint64_t thread_count = benchmark->record.request.threads;
    const uint64_t parallel_count = thread_count > 1 ? MIN(n, thread_count * KEYS_PER_THREAD) : 0;
    const uint64_t counts[CALL_MODE_COUNT] = {[CALL_BATCH] =
                                                  MAX(MAX(n / 16, 1 << 18), parallel_count),
                                              [CALL_SINGLE] = 1 << 16,
                                              [CALL_LATENCY] = 1 << 15,
                                              [CALL_INLINE] = 1 << 16};
    return MIN(div_ceil(counts[call], get_key_cost_factor(keys)), get_max_buffer_key_count(keys));
}

uint64_t get_untimed_key_count(const bench_case *benchmark, const dataset *keys) {
    const uint64_t n = benchmark->record.shape.n;
    if (benchmark->traits.insert_mode == INSERT_STATIC)
        return is_series_timed(benchmark, OP_INSERT, CALL_BATCH) ? 0 : n;
    uint64_t timed_count = 0;
    for (call_mode call = CALL_BATCH; call < CALL_MODE_COUNT; call++)
        timed_count += get_window_key_count(benchmark, keys, call);
    return n - MIN(n, timed_count);
}

uint64_t get_update_key_count(const bench_case *benchmark, const dataset *keys, call_mode call) {
    const uint64_t n = benchmark->record.shape.n;
    if (benchmark->traits.insert_mode == INSERT_STATIC)
        return is_series_timed(benchmark, OP_INSERT, call) ? n : 0;
    const uint64_t window_count = get_window_key_count(benchmark, keys, call);
    return window_count == 0 || get_untimed_key_count(benchmark, keys) > 0 ? window_count
                                                                           : MAX(window_count, n);
}

typedef struct update_timing {
    const timing_run *run;
    timing_series series;
    key_buffer keys;
    engine_filter filters[MAX_FILTER_COUNT]; /* the first is the run's; the others are owned */
    uint32_t filter_count;
    uint64_t window_offset; /* the index of the first key of a large filter's window */
    uint64_t failure_count;
    GError *error; /* of the untimed steps, which the region cannot return */
} update_timing;

static void warm_caches(void *argument, uint32_t) {
    const update_timing *timing = argument;
    warm_keys(get_key_view(&timing->keys));
    warm_filter(timing->run);
}

/* `first` and `count` are over all filters. With several, a pass is one slice. */
static void apply_updates(void *argument, uint32_t, size_t first, size_t count) {
    update_timing *timing = argument;
    const case_request *request = &timing->run->benchmark->record.request;
    const key_view keys =
        slice_key_view(get_key_view(&timing->keys), first, count / timing->filter_count);
    for (uint32_t i = 0; i < timing->filter_count && !timing->error; i++)
        timing->failure_count +=
            keys.count - apply_series_op(timing->filters[i], keys, &timing->series,
                                         request->batch_size, request->threads, nullptr);
}

/* Whether the time per key depends on the length of the call, which therefore cannot be sliced. */
static bool is_bulk_insert(const bench_case *benchmark, const timing_series *series) {
    const case_record *record = &benchmark->record;
    return series->op == OP_INSERT && series->call == CALL_BATCH &&
           record->request.batch_size == 0 &&
           (benchmark->traits.insert_mode == INSERT_STATIC || record->request.threads > 1 ||
            record->shape.size_bytes > MAX_UNPARTITIONED_BYTES);
}

/* Completes `region`, which has the pass count and `prepare`. */
static bool time_series(update_timing *timing, timed_region region, GError **error) {
    const timing_run *run = timing->run;
    const bench_case *benchmark = run->benchmark;
    const call_mode call = timing->series.call;
    region.topology = run->context->topology;
    region.thread_count = 1;
    region.inner_thread_count = benchmark->record.request.threads;
    region.key_count = timing->filter_count * timing->keys.count;
    const size_t batch_size = benchmark->record.request.batch_size;
    if (timing->filter_count == 1 && !is_bulk_insert(benchmark, &timing->series))
        region.slice_key_count = get_slice_key_count(
            get_window_key_count(benchmark, timing->keys.source, call), MAX(batch_size, 1));
    region.has_uneven_slices = timing->series.op == OP_INSERT;
    region.warm = warm_caches;
    region.run = apply_updates;
    region.context = timing;
    region.is_unrepeatable |= benchmark->record.shape.n > MAX_REFILL_KEY_COUNT;
    timing->failure_count = 0;
    if (!time_series_region(run, &region, &timing->series, error))
        return false;
    if (timing->error) {
        g_propagate_error(error, g_error_copy(timing->error));
        return false;
    }
    if (timing->series.op == OP_REMOVE) /* a removal fails only if the key is not found */
        run->result->false_negative_count += timing->failure_count;
    return timing->series.op == OP_REMOVE || timing->failure_count == 0 ||
           set_error_with_code(error, ERROR_UNSUPPORTED, "the filter refused a key");
}

static bool insert_untimed(engine_filter filter, const key_buffer *keys, GError **error) {
    return check_status(filter.engine->insert(filter.handle, get_key_view(keys), 1), nullptr,
                        error);
}

/* On the timing CPU, so that the keys are in its caches and on its NUMA node. */
static void load_keys(update_timing *timing, uint64_t offset, size_t count) {
    const timing_run *run = timing->run;
    pin_thread(run->context->topology, 0, 1);
    load_key_buffer(&timing->keys, (key_range){0, run->benchmark->record.shape.n}, offset, count);
    unpin_thread(run->context->topology);
}

/* Before a repeated pass, restores the keys that precede the window. */
static void prepare_window(void *argument, uint32_t, uint32_t pass_index, size_t) {
    update_timing *timing = argument;
    const timing_run *run = timing->run;
    if (pass_index == 0 || timing->error)
        return;
    const uint64_t untimed_count = get_untimed_key_count(run->benchmark, run->context->keys);
    const key_range earlier_windows = {untimed_count, timing->window_offset - untimed_count};
    if (fill_filter(run, untimed_count, &timing->error) && earlier_windows.count > 0)
        (void)check_status(insert_key_range(run->context, run->filter, earlier_windows), nullptr,
                           &timing->error);
    pin_thread(run->context->topology, 0, run->benchmark->record.request.threads);
}

/* The batch window is last: it is the largest, so it evicts the others from the CPU caches. */
static bool time_windows(update_timing *timing, GError **error) {
    const timing_run *run = timing->run;
    const dataset *keys = run->context->keys;
    /* Restoring removed keys would leave their cache lines in the CPU caches. */
    const timed_region region = {.prepare = prepare_window,
                                 .is_unrepeatable = timing->series.op == OP_REMOVE};
    timing->window_offset = get_untimed_key_count(run->benchmark, keys);
    for (unsigned i = CALL_MODE_COUNT; i-- > 0; timing->window_offset += timing->keys.count) {
        const call_mode call = timing->series.call = (call_mode)i;
        load_keys(timing, timing->window_offset, get_window_key_count(run->benchmark, keys, call));
        if (is_series_timed(run->benchmark, timing->series.op, call)
                ? !time_series(timing, region, error)
                : timing->series.op == OP_INSERT &&
                      !insert_untimed(run->filter, &timing->keys, error))
            return false;
    }
    return true;
}

static bool reset_filters(const update_timing *timing, uint64_t seed, bool should_fill,
                          GError **error) {
    for (uint32_t i = 0; i < timing->filter_count; i++) {
        const engine_filter filter = timing->filters[i];
        filter.engine->reset(filter.handle, get_random_u64(seed, i));
        if (should_fill && !insert_untimed(filter, &timing->keys, error))
            return false;
    }
    return true;
}

static uint64_t get_repetition_seed(const timing_run *run) {
    return run->benchmark->record.seed + run->repetition_index;
}

/* Each pass has its own seed, so that no two passes access the same cells in the same order. */
static void prepare_pass(void *argument, uint32_t, uint32_t pass_index, size_t key_count) {
    update_timing *timing = argument;
    const uint64_t seed = get_repetition_seed(timing->run);
    const bool should_fill = timing->series.op == OP_REMOVE;
    if (pass_index == 0 && key_count <= MAX_WARM_UP_KEY_COUNT &&
        reset_filters(timing, get_random_u64(seed, 0), should_fill, &timing->error))
        apply_updates(timing, 0, 0, key_count);
    if (!timing->error)
        reset_filters(timing, get_random_u64(seed, pass_index + 1), should_fill, &timing->error);
}

static bool time_passes(update_timing *timing, call_mode call, GError **error) {
    const bench_case *benchmark = timing->run->benchmark;
    const case_shape *shape = &benchmark->record.shape;
    const uint64_t target_key_count =
        div_ceil(get_window_key_count(benchmark, timing->keys.source, call), 2);
    const uint64_t pass_count = MIN(div_ceil(target_key_count, shape->n * timing->filter_count),
                                    div_ceil(MAX_RESET_BYTES, shape->size_bytes));
    timing->series.call = call;
    return time_series(
        timing, (timed_region){.prepare = prepare_pass, .pass_count = (uint32_t)pass_count}, error);
}

static bool time_small_filter(update_timing *timing, GError **error) {
    const bench_case *benchmark = timing->run->benchmark;
    const case_shape *shape = &benchmark->record.shape;
    const uint64_t filter_count = MIN(div_ceil(MIN_PASS_KEY_COUNT, shape->n), MAX_FILTER_COUNT);
    while (timing->filter_count < MIN(filter_count, MAX_PASS_BYTES / shape->size_bytes))
        if (!create_case_filter(benchmark, &timing->filters[timing->filter_count++], error))
            return false;
    load_keys(timing, 0, shape->n);
    /* The lookups verify the batch insert, so that must be the one that last filled the filter. */
    bool needs_fill = timing->series.op == OP_INSERT;
    for (call_mode call = CALL_BATCH; call < CALL_MODE_COUNT; call++) {
        if (!is_series_timed(benchmark, timing->series.op, call))
            continue;
        if (!time_passes(timing, call, error))
            return false;
        needs_fill = timing->series.op == OP_INSERT && call != CALL_BATCH;
    }
    return !needs_fill || reset_filters(timing, get_repetition_seed(timing->run), true, error);
}

bool time_updates(const timing_run *run, timed_op op, GError **error) {
    const dataset *keys = run->context->keys;
    const uint64_t untimed_count = get_untimed_key_count(run->benchmark, keys);
    if (untimed_count == run->benchmark->record.shape.n)
        return true;
    update_timing timing = {
        .run = run,
        .series = {.op = op},
        .keys = create_key_buffer(keys, get_update_key_count(run->benchmark, keys, CALL_BATCH)),
        .filters = {run->filter},
        .filter_count = 1,
    };
    const bool succeeded =
        untimed_count > 0 ? time_windows(&timing, error) : time_small_filter(&timing, error);
    g_clear_error(&timing.error);
    clear_key_buffer(&timing.keys);
    for (uint32_t i = 1; i < timing.filter_count; i++)
        clear_engine_filter(&timing.filters[i]);
    return succeeded;
}
