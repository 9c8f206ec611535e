#include "harness/bench/plugin_probes.h"

#include <math.h>

#include "common/arithmetic.h"
#include "harness/bench/range_calls.h"
#include "harness/engine/plugin_guard.h"
#include "harness/system/heap.h"

/* ---- The seed ---- */

static constexpr uint64_t SEED_COUNT = 16;
static constexpr uint64_t MAX_PROBE_KEY_COUNT = 2048;
static constexpr size_t MAX_QUERY_COUNT = 8192;
static constexpr uint64_t MIN_HIT_COUNT = 100;
static constexpr double PROBE_FPR = 0.05;
static constexpr uint64_t PROBE_BITS_PER_KEY = 8;

/* A false positive recurs in an independent filter with the probability of any other key. */
static constexpr double MAX_EXCESS_RECURRENCE = 0.1;

static bool has_independent_hits(const bench_case *probe, const dataset *keys) {
    const bench_context context = {
        .keys = keys, .worker_count = 1, .fill_batch_key_count = MAX_PROBE_KEY_COUNT};
    const key_range negatives = get_negative_key_range(keys, probe->record.shape.n);
    const size_t query_count = MIN(negatives.count, MAX_QUERY_COUNT);
    g_auto(key_buffer) queries = create_key_buffer(keys, query_count);
    load_key_buffer(&queries, negatives, 0, query_count);
    g_auto(engine_filter) filter = {};
    if (!create_case_filter(probe, &filter, nullptr))
        return false;
    uint8_t hit_bits[2][MAX_QUERY_COUNT / 8] = {};
    double hit_count = 0;
    double recurrence_count = 0;
    for (uint64_t i = 0; i < SEED_COUNT; i++) {
        filter.engine->reset(filter.handle, get_random_u64(probe->record.seed, i));
        if (insert_key_range(&context, filter, (key_range){0, probe->spec.n}) != BL_OK)
            return false;
        hit_count +=
            (double)filter.engine->lookup(filter.handle, get_key_view(&queries), hit_bits[i % 2]);
        for (size_t byte = 0; byte < sizeof *hit_bits; byte++)
            recurrence_count += __builtin_popcount(hit_bits[0][byte] & hit_bits[1][byte]);
    }
    const double fpr = hit_count / (double)(SEED_COUNT * query_count);
    return hit_count >= MIN_HIT_COUNT && fpr < 0.5 &&
           recurrence_count <= hit_count * (fpr + MAX_EXCESS_RECURRENCE);
}

/* The probe is small and has a high FPR, but is sized in the way that the case is. */
bool has_effective_seed(const bench_case *benchmark, const dataset *keys) {
    const bl_spec *spec = &benchmark->spec;
    const bool has_size = spec->m || spec->bytes || spec->bits_per_key > 0;
    const uint64_t n = MIN(benchmark->record.shape.n, MAX_PROBE_KEY_COUNT);
    bench_case probe = *benchmark;
    probe.spec = (bl_spec){.variant = spec->variant,
                           .n = n,
                           .m = has_size ? PROBE_BITS_PER_KEY * n : 0,
                           .key_type = spec->key_type,
                           .fpr = has_size ? 0 : PROBE_FPR};
    watch_plugin(
        &(plugin_watch){spec->variant, .activity = "while its use of the seed was tested"});
    const bool is_effective = has_independent_hits(&probe, keys);
    unwatch_plugin();
    return is_effective;
}

/* ---- The heap ---- */

/* An allocator may map memory in large steps, so small filters are measured many at a time. */
static constexpr double MIN_TOTAL_BYTES = MIB;
static constexpr guint MAX_FILTER_COUNT = 1024;
static constexpr uint64_t MAX_WARM_UP_KEY_COUNT = 1 << 22;

static bool add_filled_filter(GArray *filters, const bench_case *benchmark,
                              const bench_context *context) {
    engine_filter filter = {};
    if (!create_case_filter(benchmark, &filter, nullptr))
        return false;
    g_array_append_val(filters, filter);
    return insert_key_range(context, filter, (key_range){0, benchmark->record.shape.n}) == BL_OK;
}

double measure_filter_heap_bytes(const bench_case *benchmark, const bench_context *context) {
    bench_context serial_context = *context; /* a new thread would map its stack */
    serial_context.worker_count = 1;
    g_autoptr(GArray) filters =
        g_array_sized_new(false, false, sizeof(engine_filter), MAX_FILTER_COUNT + 1);
    g_array_set_clear_func(filters, (GDestroyNotify)clear_engine_filter);
    /* What the plugin allocates once, for all its filters, is not charged to a small one. */
    if (benchmark->record.shape.n <= MAX_WARM_UP_KEY_COUNT &&
        !add_filled_filter(filters, benchmark, &serial_context))
        return NAN;
    g_array_set_size(filters, 0);

    const double start_bytes = measure_heap_bytes();
    double total_bytes = 0;
    for (guint count = 1; count <= MAX_FILTER_COUNT && total_bytes < MIN_TOTAL_BYTES; count *= 2) {
        while (filters->len < count)
            if (!add_filled_filter(filters, benchmark, &serial_context))
                return NAN;
        total_bytes = measure_heap_bytes() - start_bytes;
    }
    const engine_filter first = g_array_index(filters, engine_filter, 0);
    const double bytes =
        round(total_bytes / filters->len) - (double)get_block_heap_bytes(first.handle);
    return 2 * bytes >= (double)benchmark->record.shape.size_bytes ? bytes : NAN;
}
