/* Times lookups on full filters, and verifies their results. */
#include "common/arithmetic.h"
#include "harness/bench/cost_model.h"
#include "harness/bench/lookup_profile.h"
#include "harness/bench/query_set.h"
#include "harness/bench/timing_phases.h"

static constexpr size_t WARM_UP_KEY_COUNT = 2048;
static constexpr size_t MIN_QUERY_COUNT = 256;

/* For the cost model: drawing and gathering a query, and one probe's selection and verification. */
static constexpr double QUERY_SETUP_NS = 30;
static constexpr double PROBE_SETUP_NS = 20;

size_t get_lookup_key_count(const dataset *keys, call_mode call) {
    static const size_t counts[CALL_MODE_COUNT] = {[CALL_BATCH] = 1 << 19,
                                                   [CALL_SINGLE] = 1 << 17,
                                                   [CALL_LATENCY] = 1 << 15,
                                                   [CALL_INLINE] = 1 << 17};
    return MIN(div_ceil(counts[call], get_key_cost_factor(keys)), get_max_buffer_key_count(keys));
}

/* Batch calls on many filters have few keys each, so they are as slow as single calls. */
static size_t get_query_count(const bench_case *benchmark, const dataset *keys, call_mode call) {
    const case_request *request = &benchmark->record.request;
    keys = get_query_keys(benchmark, keys);
    if (request->filter_count == 1)
        return div_ceil(get_lookup_key_count(keys, call), 2);
    const size_t probe_count = get_lookup_key_count(keys, call == CALL_BATCH ? CALL_SINGLE : call);
    return MAX(MAX(probe_count / request->filters_per_query, MIN_QUERY_COUNT), request->batch_size);
}

/* Frequent keys, and the headers of many filters, take longer to reach the CPU caches. So does a
 * plugin's filter, whose address may be unknown. */
static size_t get_warm_up_count(const bench_case *benchmark, const dataset *keys) {
    const size_t count = get_query_count(benchmark, keys, CALL_SINGLE);
    return has_plain_queries(benchmark) && !benchmark->traits.is_plugin
               ? MIN(count, WARM_UP_KEY_COUNT)
               : count;
}

static size_t get_hit_rate_count(const bench_case *benchmark) {
    return benchmark->trace ? 1 : benchmark->workload->hit_rate_count;
}

uint64_t estimate_workload_memory_bytes(const bench_case *benchmark, const dataset *keys) {
    const case_request *request = &benchmark->record.request;
    if (has_plain_queries(benchmark))
        return 0;
    /* The three words are its index while it is gathered, and its hash. */
    const uint64_t query_bytes = get_gathered_bytes_per_key(get_query_keys(benchmark, keys)) +
                                 sizeof(query_info) + 3 * sizeof(uint64_t) +
                                 request->filters_per_query * sizeof(void *);
    return request->threads * query_bytes *
           (get_query_count(benchmark, keys, CALL_BATCH) + get_warm_up_count(benchmark, keys));
}

double estimate_workload_cost_ns(const bench_case *benchmark, const dataset *keys, call_mode call) {
    const case_request *request = &benchmark->record.request;
    if (has_plain_queries(benchmark))
        return 0;
    const double probe_ns =
        PROBE_SETUP_NS + 4 * estimate_random_read_ns(estimate_footprint_bytes(benchmark));
    const double query_ns =
        QUERY_SETUP_NS + (request->filter_count > 1 ? request->filters_per_query * probe_ns : 0);
    return (double)(get_hit_rate_count(benchmark) * (get_query_count(benchmark, keys, call) +
                                                     2 * get_warm_up_count(benchmark, keys))) *
           query_ns;
}

typedef struct lookup_thread {
    query_set timed;
    query_set warm_up;
    uint8_t *hit_bits;
    uint64_t *hashes; /* of one batch, with many filters */
    size_t hit_count;
} lookup_thread;

static void clear_lookup_thread(void *element) {
    lookup_thread *thread = element;
    clear_query_set(&thread->timed);
    clear_query_set(&thread->warm_up);
    g_free(thread->hit_bits);
    g_free(thread->hashes);
}

typedef struct lookup_timing {
    const timing_run *run;
    const filter_array *filters; /* null for one filter */
    lookup_thread *threads;
    timing_series series;
    uint64_t loop_index; /* unique across repetitions, so that no two loops share their queries */
} lookup_timing;

/* Hashes the batch once. Then makes one call for each run of keys that probe the same filter. */
static size_t probe_batch(const bench_case *benchmark, const void *const *handles, key_view keys,
                          const lookup_thread *thread, size_t hash_word_count) {
    const filter_engine *engine = benchmark->engine;
    const size_t level_count = benchmark->record.request.filters_per_query;
    const bool is_prehashed =
        level_count > 1 && engine->lookup_hashes && !benchmark->traits.is_exact;
    if (is_prehashed)
        engine->hash_keys(handles[0], keys, thread->hashes);
    size_t hit_count = 0;
    for (size_t level = 0; level < level_count; level++) {
        for (size_t first = 0, end = 0; first < keys.count; first = end) {
            const void *handle = handles[first * level_count + level];
            while (end < keys.count && handles[end * level_count + level] == handle)
                end++;
            hit_count +=
                is_prehashed
                    ? engine->lookup_hashes(handle, thread->hashes + first * hash_word_count,
                                            end - first, thread->hit_bits)
                    : engine->lookup(handle, slice_key_view(keys, first, end - first),
                                     thread->hit_bits);
        }
    }
    return hit_count;
}

/* Returns the hit count of the queries in `range`, over all their probes. */
static size_t look_up_queries(const lookup_timing *timing, const lookup_thread *thread,
                              const query_set *set, call_mode call, key_range range) {
    const bench_case *benchmark = timing->run->benchmark;
    const case_request *request = &benchmark->record.request;
    const key_view keys = slice_key_view(get_key_view(&set->queries), range.first, range.count);
    if (!timing->filters) {
        /* Slices start at whole bytes. The warm-up must not overwrite the timed calls' bits. */
        uint8_t *hit_bits = set == &thread->timed ? thread->hit_bits : nullptr;
        if (hit_bits && request->batch_size == 0)
            hit_bits += range.first / 8;
        return apply_series_op(timing->run->filter, keys, &(timing_series){OP_LOOKUP, .call = call},
                               request->batch_size, 1, hit_bits);
    }
    const void *const *handles = set->probed_handles + range.first * request->filters_per_query;
    if (call != CALL_BATCH)
        return benchmark->engine->run_probe_loop(handles, request->filters_per_query, keys, call);
    const size_t hash_word_count = inspect_filter(timing->run->filter).shape->hash_words;
    size_t hit_count = 0;
    for (size_t first = 0; first < keys.count; first += request->batch_size)
        hit_count +=
            probe_batch(benchmark, handles + first * request->filters_per_query,
                        slice_key_view(keys, first, MIN(request->batch_size, keys.count - first)),
                        thread, hash_word_count);
    return hit_count;
}

/* The timed queries directly follow those of the warm-up. */
static void prepare_queries(void *argument, uint32_t thread_index, uint32_t pass_index,
                            size_t key_count) {
    const lookup_timing *timing = argument;
    const bench_case *benchmark = timing->run->benchmark;
    lookup_thread *thread = &timing->threads[thread_index];
    const uint64_t warm_up_count = thread->warm_up.queries.capacity;
    const uint64_t set_index =
        (timing->loop_index * LOOKUP_PASS_LIMIT + pass_index) * benchmark->record.request.threads +
        thread_index;
    /* Hashing the index samples a long trace throughout, and the same way for every variant. */
    const uint64_t first = benchmark->trace
                               ? get_random_u64(0, set_index) % benchmark->trace->query_count
                               : set_index * (warm_up_count + thread->timed.queries.capacity);
    load_queries(&thread->warm_up, (key_range){first, warm_up_count}, timing->series.hit_rate);
    load_queries(&thread->timed, (key_range){first + warm_up_count, key_count},
                 timing->series.hit_rate);
    memset(thread->hit_bits, 0, div_ceil(key_count, 8));
    thread->hit_count = 0;
}

static void warm_caches(void *argument, uint32_t thread_index) {
    const lookup_timing *timing = argument;
    const timing_run *run = timing->run;
    const lookup_thread *thread = &timing->threads[thread_index];
    const size_t count = thread->warm_up.queries.count;
    const size_t early_count = count - MIN(count, WARM_UP_KEY_COUNT);
    warm_keys(get_key_view(&thread->timed.queries));
    if (timing->filters)
        warm_filter_array(timing->filters, get_machine_record(run->context->topology));
    else
        warm_filter(run);
    look_up_queries(timing, thread, &thread->warm_up, timing->filters ? CALL_SINGLE : CALL_BATCH,
                    (key_range){0, early_count});
    look_up_queries(timing, thread, &thread->warm_up, timing->series.call,
                    (key_range){early_count, count - early_count});
}

static void run_queries(void *argument, uint32_t thread_index, size_t first, size_t count) {
    const lookup_timing *timing = argument;
    lookup_thread *thread = &timing->threads[thread_index];
    thread->hit_count += look_up_queries(timing, thread, &thread->timed, timing->series.call,
                                         (key_range){first, count});
}

/* These two count the hits in another way than the timed loop, and count false negatives. */
static size_t recount_filter_hits(const timing_run *run, const lookup_thread *thread,
                                  call_mode call) {
    const query_set *set = &thread->timed;
    if (call != CALL_BATCH || run->benchmark->record.request.batch_size > 0)
        run->filter.engine->lookup(run->filter.handle, get_key_view(&set->queries),
                                   thread->hit_bits);
    size_t hit_count = 0;
    for (size_t byte = 0; byte < div_ceil(set->queries.count, 8); byte++) {
        const unsigned hit_bits = thread->hit_bits[byte];
        hit_count += (size_t)__builtin_popcount(hit_bits);
        run->result->false_negative_count +=
            (uint64_t)__builtin_popcount(set->positive_bits[byte] & ~hit_bits);
    }
    return hit_count;
}

static size_t recount_array_hits(const timing_run *run, const query_set *set) {
    const case_record *record = &run->benchmark->record;
    const void *const *handle = set->probed_handles;
    size_t hit_count = 0;
    for (size_t i = 0; i < set->queries.count; i++) {
        const key_view key = slice_key_view(get_key_view(&set->queries), i, 1);
        const uint64_t index = set->infos[i].positive_index;
        const void *owner =
            index == NO_DATASET_INDEX ? nullptr : set->filters->handles[index / record->shape.n];
        bool is_false_negative = owner != nullptr;
        for (uint32_t level = 0; level < record->request.filters_per_query; level++, handle++) {
            const bool is_hit = run->filter.engine->lookup(*handle, key, nullptr) > 0;
            hit_count += is_hit;
            is_false_negative &= !(is_hit && *handle == owner);
        }
        run->result->false_negative_count += is_false_negative;
    }
    return hit_count;
}

static bool verify_hits(const lookup_timing *timing, const lookup_thread *thread, GError **error) {
    const timing_run *run = timing->run;
    const size_t expected_count = timing->filters
                                      ? recount_array_hits(run, &thread->timed)
                                      : recount_filter_hits(run, thread, timing->series.call);
    return expected_count == thread->hit_count ||
           set_error_with_code(
               error, ERROR_VERIFICATION,
               "%s on %s: the %s lookups counted %zu hits, but %zu hit bits are set",
               run->benchmark->spec.variant, inspect_filter(run->filter).isa,
               get_call_mode_name(timing->series.call), thread->hit_count, expected_count);
}

static bool time_series(lookup_timing *timing, GError **error) {
    const timing_run *run = timing->run;
    const case_request *request = &run->benchmark->record.request;
    const size_t query_count =
        get_query_count(run->benchmark, run->context->keys, timing->series.call);
    const timed_region region = {
        .topology = run->context->topology,
        .thread_count = request->threads,
        .key_count = query_count,
        .slice_key_count = get_slice_key_count(query_count, MAX(request->batch_size, 1)),
        .prepare = prepare_queries,
        .warm = warm_caches,
        .run = run_queries,
        .context = timing,
    };
    if (!time_series_region(run, &region, &timing->series, error))
        return false;
    for (uint32_t i = 0; i < request->threads; i++)
        if (!verify_hits(timing, &timing->threads[i], error))
            return false;
    return profile_lookups(run, &region, &timing->series,
                           timing->filters ? nullptr : &timing->threads->timed.queries,
                           request->batch_size, error);
}

static double get_hit_rate(const bench_case *benchmark, size_t index) {
    query_trace *trace = benchmark->trace;
    return trace ? (double)find_trace_positives(trace, count_positive_keys(benchmark)) /
                       (double)trace->query_count
                 : benchmark->workload->hit_rates[index];
}

/* Selects the queries of a call mode in one repetition. Inline calls have a range of their own, so
 * that the other modes keep the queries of stored runs. */
static uint64_t get_loop_group(call_mode call, uint64_t repetition_index) {
    static constexpr uint64_t FIRST_INLINE_GROUP = 1 << 16;
    return call == CALL_INLINE ? FIRST_INLINE_GROUP + repetition_index
                               : repetition_index * (CALL_LATENCY + 1) + call;
}

bool time_lookups(const timing_run *run, const filter_array *filters, GError **error) {
    const bench_case *benchmark = run->benchmark;
    const dataset *keys = run->context->keys;
    const size_t capacity = get_query_count(benchmark, keys, CALL_BATCH);
    const size_t hash_word_count = filters ? benchmark->record.request.batch_size *
                                                 inspect_filter(run->filter).shape->hash_words
                                           : 0;
    g_autoptr(GArray) threads = g_array_new(false, false, sizeof(lookup_thread));
    g_array_set_clear_func(threads, clear_lookup_thread);
    for (uint32_t i = 0; i < benchmark->record.request.threads; i++) {
        const lookup_thread thread = {
            create_query_set(benchmark, keys, filters, capacity),
            create_query_set(benchmark, keys, filters, get_warm_up_count(benchmark, keys)),
            .hit_bits = g_malloc0(div_ceil(capacity, 8)),
            .hashes = g_new(uint64_t, hash_word_count)};
        g_array_append_val(threads, thread);
    }

    const size_t hit_rate_count = get_hit_rate_count(benchmark);
    lookup_timing timing = {run, filters, .threads = &g_array_index(threads, lookup_thread, 0)};
    for (call_mode call = CALL_BATCH; call < CALL_MODE_COUNT; call++) {
        timing.loop_index = hit_rate_count * get_loop_group(call, run->repetition_index);
        for (size_t i = 0; i < hit_rate_count; i++, timing.loop_index++) {
            if (!is_series_timed(benchmark, OP_LOOKUP, call))
                continue;
            timing.series =
                (timing_series){OP_LOOKUP, call, .hit_rate = get_hit_rate(benchmark, i)};
            if (!time_series(&timing, error))
                return false;
        }
    }
    return true;
}
