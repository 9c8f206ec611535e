/* Times a filter. Each repetition allocates a new one, fills it to its load while timing the last
 * inserts, times lookups on the full filter, and then times removals. */
#include "common/format.h"
#include "harness/bench/cost_model.h"
#include "harness/bench/measurement.h"
#include "harness/bench/prefill.h"
#include "harness/bench/query_set.h"
#include "harness/bench/range_calls.h"
#include "harness/bench/timing_phases.h"

static bool is_op_timed(const bench_case *benchmark, timed_op op) {
    for (call_mode call = CALL_BATCH; call < CALL_MODE_COUNT; call++)
        if (is_series_timed(benchmark, op, call))
            return true;
    return false;
}

/* Returns an interned string, or null if the filter has inline calls for these keys. */
static const char *find_inline_skip_reason(const bench_case *benchmark, const dataset *keys) {
    const filter_engine *engine = benchmark->engine;
    if (!get_dataset_info(keys)->is_u64 ||
        !get_dataset_info(get_query_keys(benchmark, keys))->is_u64)
        return "inline calls take only 64-bit integer keys";
    if (engine->has_inline_calls && engine->has_inline_calls(&benchmark->spec))
        return nullptr;
    g_autofree char *reason =
        g_strdup_printf("%s with hash %s has no inline calls", benchmark->spec.variant,
                        benchmark->record.shape.hash);
    return g_intern_string(reason);
}

static bool prepare_case(bench_case *benchmark, const dataset *keys, GError **) {
    if (benchmark->workload->call_mask >> CALL_INLINE & 1)
        benchmark->inline_skip_reason = find_inline_skip_reason(benchmark, keys);
    return true;
}

static bool check_has_series(const bench_case *benchmark, GError **error) {
    for (timed_op op = OP_INSERT; op <= OP_REMOVE; op++)
        if (is_op_timed(benchmark, op))
            return true;
    if (benchmark->workload->call_mask == 1U << CALL_INLINE && get_inline_skip_reason(benchmark))
        return set_error_with_code(error, ERROR_UNSUPPORTED, "%s",
                                   get_inline_skip_reason(benchmark));
    if (benchmark->record.request.threads > 1)
        return set_error_with_code(error, ERROR_UNSUPPORTED,
                                   "only batch inserts and lookups are timed on several threads");
    return set_error_with_code(error, ERROR_UNSUPPORTED,
                               benchmark->workload->op_mask >> OP_INSERT & 1
                                   ? "%s takes all its keys in one batch"
                                   : "%s cannot remove keys",
                               benchmark->spec.variant);
}

static void describe_case(const bench_case *benchmark, GString *text) {
    const case_request *request = &benchmark->record.request;
    g_string_append_printf(text, " %s %u %u %u", request->isa, request->threads,
                           benchmark->workload->op_mask, benchmark->workload->call_mask);
    for (size_t i = 0; i < benchmark->workload->hit_rate_count; i++)
        g_string_append_printf(text, " %.17g", benchmark->workload->hit_rates[i]);
}

static char *format_work(const bench_case *benchmark) {
    const case_request *request = &benchmark->record.request;
    return g_strdup_printf("%s, %s", *request->isa ? request->isa : bl_isa_name_at(0),
                           format_plural(request->threads, "thread").text);
}

static uint64_t estimate_memory_bytes(const bench_case *benchmark, const bench_context *context) {
    const case_record *record = &benchmark->record;
    const dataset *keys = context->keys;
    const uint64_t key_count =
        MAX(2 * get_lookup_key_count(keys, CALL_BATCH) * record->request.threads,
            get_update_key_count(benchmark, keys, CALL_BATCH));
    return estimate_footprint_bytes(benchmark) + estimate_workload_memory_bytes(benchmark, keys) +
           key_count * get_buffer_bytes_per_key(keys) +
           estimate_insert_memory_bytes(keys, benchmark->engine, &benchmark->traits,
                                        record->shape.n);
}

static double estimate_cost_ns(const bench_case *benchmark, const dataset *keys) {
    /* Relative to a batch call, including verification and warm-up. */
    static const double slowdowns[CALL_MODE_COUNT] = {
        [CALL_BATCH] = 1, [CALL_SINGLE] = 4, [CALL_LATENCY] = 10, [CALL_INLINE] = 3};
    const double update_ns = estimate_inserts_ns(benchmark, keys, 1);
    const double lookup_ns = 3 * estimate_key_ns(keys) + estimate_negative_probes_ns(benchmark);
    double total_ns = 3 * estimate_scan_ns(estimate_footprint_bytes(benchmark));
    for (call_mode call = CALL_BATCH; call < CALL_MODE_COUNT; call++) {
        const double factor = (is_series_timed(benchmark, OP_INSERT, call) ? slowdowns[call] : 1) +
                              is_series_timed(benchmark, OP_REMOVE, call) * slowdowns[call];
        total_ns += factor * (double)get_update_key_count(benchmark, keys, call) * update_ns;
        if (is_series_timed(benchmark, OP_LOOKUP, call))
            total_ns +=
                (double)(benchmark->workload->hit_rate_count * get_lookup_key_count(keys, call)) *
                    slowdowns[call] * lookup_ns +
                estimate_workload_cost_ns(benchmark, keys, call);
    }
    return total_ns;
}

static double estimate_fill_cost_ns(const bench_case *benchmark, const dataset *keys) {
    if (benchmark->record.request.filter_count > 1)
        return estimate_inserts_ns(benchmark, keys, count_positive_keys(benchmark));
    return estimate_inserts_ns(
        benchmark, keys, get_untimed_key_count(benchmark, keys) - get_prefill_key_count(benchmark));
}

static cache_reservation reserve_cache(const bench_case *benchmark, const dataset *keys,
                                       filter_cache *cache) {
    if (benchmark->record.request.filter_count > 1)
        return reserve_filter_array(cache, benchmark);
    return get_tiled_key_count(benchmark) > 0
               ? CACHE_NONE
               : reserve_cache_entry(cache, benchmark,
                                     (key_range){0, get_untimed_key_count(benchmark, keys)});
}

static bool time_one_filter(timing_run run, GError **error) {
    const bench_case *benchmark = run.benchmark;
    case_shape *shape = &run.result->shape;
    g_auto(engine_filter) filter = {};
    if (!create_case_filter(benchmark, &filter, error))
        return false;
    run.filter = filter;
    if (!fill_filter(&run, get_untimed_key_count(benchmark, run.context->keys), error))
        return false;
    run.result->has_huge_pages = has_huge_pages(inspect_filter(filter).cells, shape->size_bytes);
    if (!time_updates(&run, OP_INSERT, error))
        return false;
    record_filter_shape(shape, filter);
    /* Evicts the few real keys of a prefilled filter from the CPU caches. */
    if (get_prefill_key_count(benchmark) > 0 && inspect_filter(filter).cells)
        read_cache_lines(inspect_filter(filter).cells, shape->size_bytes);
    return time_lookups(&run, nullptr, error) &&
           (!is_op_timed(benchmark, OP_REMOVE) || time_updates(&run, OP_REMOVE, error));
}

static bool time_filter_array(timing_run run, GError **error) {
    g_auto(filter_array) filters = {};
    if (!fill_filter_array(&filters, run.benchmark, run.context, run.cache, error))
        return false;
    run.filter = (engine_filter){run.benchmark->engine, filters.handles[0]};
    record_filter_shape(&run.result->shape, run.filter);
    run.result->has_huge_pages =
        has_huge_pages(inspect_filter(run.filter).cells, run.result->shape.size_bytes);
    return time_lookups(&run, &filters, error);
}

static bool time_case(const case_repetition *repetition, GError **error) {
    g_auto(case_record) result = repetition->benchmark->record;
    result.timings = create_timing_list();
    result.repetition_count = 1;
    const timing_run run = {repetition->benchmark, repetition->context, repetition->index,
                            .result = &result, .cache = repetition->cache};
    return (result.request.filter_count > 1 ? time_filter_array : time_one_filter)(run, error) &&
           repetition->sink.write_case(repetition->sink.destination, &result, error);
}

const measurement_ops timing_measurement = {
    .name = "timing",
    .is_default = true,
    .is_timed = true,
    .prepare = prepare_case,
    .check = check_has_series,
    .describe = describe_case,
    .format_work = format_work,
    .estimate_memory_bytes = estimate_memory_bytes,
    .estimate_cost_ns = estimate_cost_ns,
    .estimate_fill_cost_ns = estimate_fill_cost_ns,
    .reserve_cache = reserve_cache,
    .run_repetition = time_case,
};
