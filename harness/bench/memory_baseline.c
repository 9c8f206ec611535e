#include "harness/bench/memory_baseline.h"

#include "common/arithmetic.h"
#include "common/huge_pages.h"
#include "harness/bench/cost_model.h"
#include "harness/bench/region_timer.h"
#include "harness/results/timing_metrics.h"

static constexpr size_t READ_COUNT = 1 << 17;
static constexpr size_t DEPENDENT_LOAD_COUNT = 1 << 14;
static constexpr size_t SHORT_PREFETCH_DISTANCE = 32;
static constexpr size_t LONG_PREFETCH_DISTANCE = 128;
static constexpr size_t OFFSETS_PER_THREAD = READ_COUNT + LONG_PREFETCH_DISTANCE;
static constexpr uint64_t SETTLE_BYTES = 128 * MIB; /* about 3 ms of reads from L3 */

typedef struct baseline_timing {
    const cpu_topology *topology;
    const uint8_t *buffer;
    uint64_t buffer_bytes;
    uint64_t seed;
    uint64_t *offsets;
    const void *next_line; /* of the pointer chase */
} baseline_timing;

void link_cache_lines(void *buffer, uint64_t size_bytes) {
    /* Line i points to line (a * i + 1) mod line_count. By the Hull-Dobell theorem, that is one
     * cycle if 12 divides a - 1; a = 5 (mod 8) also keeps the strides irregular, which defeats
     * prefetchers. */
    const uint64_t line_count = size_bytes / CACHE_LINE_BYTES;
    const uint64_t multiplier = (UINT64_C(0x9e3779b97f4a7c1) / 24 * 24 + 13) % line_count;
    uint8_t *bytes = buffer;
    for (uint64_t i = 0, next = 1 % line_count; i < line_count; i++) {
        *(void **)(bytes + i * CACHE_LINE_BYTES) = bytes + next * CACHE_LINE_BYTES;
        next += multiplier;
        next -= next >= line_count ? line_count : 0;
    }
}

static void chase_pointers(void *argument, uint32_t, size_t, size_t count) {
    baseline_timing *timing = argument;
    const void *line = timing->next_line;
    for (size_t i = 0; i < count; i++)
        line = *(const void *const *)line;
    timing->next_line = line;
}

static void generate_offsets(void *argument, uint32_t thread_index, uint32_t pass_index, size_t) {
    const baseline_timing *timing = argument;
    uint64_t *offsets = timing->offsets + thread_index * OFFSETS_PER_THREAD;
    const uint64_t seed = get_random_u64(get_random_u64(timing->seed, thread_index), pass_index);
    const uint64_t line_count = timing->buffer_bytes / CACHE_LINE_BYTES;
    for (size_t i = 0; i < OFFSETS_PER_THREAD; i++)
        offsets[i] = (uint64_t)((unsigned __int128)get_random_u64(seed, i) * line_count >> 64) *
                     CACHE_LINE_BYTES;
}

static void warm_buffer(void *argument, uint32_t) {
    const baseline_timing *timing = argument;
    warm_cache(get_machine_record(timing->topology), timing->buffer, timing->buffer_bytes);
}

static void warm_offsets_and_buffer(void *argument, uint32_t thread_index) {
    const baseline_timing *timing = argument;
    read_cache_lines((const uint8_t *)(timing->offsets + thread_index * OFFSETS_PER_THREAD),
                     OFFSETS_PER_THREAD * sizeof *timing->offsets);
    warm_buffer(argument, thread_index);
}

[[gnu::always_inline]] static inline void read_lines(const baseline_timing *timing,
                                                     uint32_t thread_index, size_t first,
                                                     size_t count, size_t prefetch_distance) {
    const uint8_t *buffer = timing->buffer;
    const uint64_t *offsets = timing->offsets + thread_index * OFFSETS_PER_THREAD + first;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        if (prefetch_distance > 0)
            __builtin_prefetch(&buffer[offsets[i + prefetch_distance]]);
        (void)*(const volatile uint8_t *)&buffer[offsets[i]];
    }
}

static void read_without_prefetch(void *timing, uint32_t thread_index, size_t first, size_t count) {
    read_lines(timing, thread_index, first, count, 0);
}

static void read_with_short_prefetch(void *timing, uint32_t thread_index, size_t first,
                                     size_t count) {
    read_lines(timing, thread_index, first, count, SHORT_PREFETCH_DISTANCE);
}

static void read_with_long_prefetch(void *timing, uint32_t thread_index, size_t first,
                                    size_t count) {
    read_lines(timing, thread_index, first, count, LONG_PREFETCH_DISTANCE);
}

static timed_region create_region(baseline_timing *timing, uint32_t thread_count,
                                  size_t read_count) {
    return (timed_region){timing->topology,    thread_count,
                          read_count,          get_slice_key_count(read_count, 1),
                          .warm = warm_buffer, .uses_shared_cache = true,
                          .context = timing};
}

/* The best prefetch distance grows with the memory latency, so the fastest loop counts. */
static bool time_reads(baseline_timing *timing, baseline_record *record) {
    timed_region region = create_region(timing, record->thread_count, READ_COUNT);
    const typeof(region.run) loops[] = {read_without_prefetch, read_with_short_prefetch,
                                        read_with_long_prefetch};
    region.prepare = generate_offsets;
    region.warm = warm_offsets_and_buffer;
    region_timing fastest = {};
    for (size_t i = 0; i < G_N_ELEMENTS(loops); i++, timing->seed++) {
        region.run = loops[i];
        region_timing result;
        if (!time_region(&region, &result, nullptr))
            return false;
        if (i == 0 || result.ns_per_key < fastest.ns_per_key)
            fastest = result;
    }
    record->ns_per_line = g_array_new(false, false, sizeof(double));
    g_array_append_val(record->ns_per_line, fastest.ns_per_key);
    add_disturbance_metrics(&record->metrics, &fastest);
    return true;
}

static void time_dependent_loads(baseline_timing *timing, baseline_record *record) {
    timed_region region = create_region(timing, 1, DEPENDENT_LOAD_COUNT);
    region.run = chase_pointers;
    region_timing result;
    if (time_region(&region, &result, nullptr))
        add_metric_sample(&record->metrics, METRIC_DEPENDENT_LOAD_NS, result.ns_per_key);
}

/* A new buffer in L3 is read more slowly for its first milliseconds, which outlast the loops. */
static void settle_shared_cache(const baseline_timing *timing) {
    if (timing->buffer_bytes <=
        get_memory_level_bytes(get_machine_record(timing->topology), LEVEL_L2))
        return;
    pin_thread(timing->topology, 0, 1);
    for (uint64_t i = 0; i < SETTLE_BYTES / timing->buffer_bytes; i++)
        read_cache_lines(timing->buffer, timing->buffer_bytes);
    unpin_thread(timing->topology);
}

/* The baseline is only a reference line, so the run continues if it cannot be measured. */
static bool measure_baseline(const case_repetition *repetition, GError **error) {
    const bench_context *context = repetition->context;
    g_auto(baseline_record)
        record = {.size_bytes = repetition->benchmark->record.shape.size_bytes,
                  .thread_count = repetition->benchmark->record.request.threads};
    const huge_page_mapping mapping = map_huge_pages(record.size_bytes);
    if (!mapping.data)
        return true;
    pin_thread(context->topology, 0, 1);
    link_cache_lines(mapping.data, record.size_bytes);
    unpin_thread(context->topology);
    record.has_huge_pages = has_huge_pages(mapping.data, record.size_bytes);

    g_autofree uint64_t *offsets = g_new(uint64_t, OFFSETS_PER_THREAD *record.thread_count);
    baseline_timing timing = {context->topology, mapping.data,
                              record.size_bytes, get_random_u64(context->seed, repetition->index),
                              offsets,           mapping.data};
    settle_shared_cache(&timing);
    const bool is_measured = time_reads(&timing, &record);
    if (record.thread_count == 1)
        time_dependent_loads(&timing, &record);
    unmap_huge_pages(&mapping);
    return !is_measured ||
           repetition->sink.write_baseline(repetition->sink.destination, &record, error);
}

static double estimate_cost_ns(const bench_case *benchmark, const dataset *) {
    const uint64_t bytes = benchmark->record.shape.size_bytes;
    return 3 * estimate_scan_ns(bytes) + 3 * READ_COUNT * (2 + estimate_random_read_ns(bytes));
}

static const measurement_ops baseline_measurement = {
    .name = "memory baseline",
    .is_timed = true,
    .estimate_cost_ns = estimate_cost_ns,
    .run_repetition = measure_baseline,
};

bench_case create_baseline_case(uint64_t filter_bytes, uint32_t thread_count) {
    const uint64_t step =
        MAX((UINT64_C(1) << (g_bit_storage(filter_bytes) - 1)) / 2, CACHE_LINE_BYTES);
    const case_shape shape = {.variant = "random reads",
                              .size_bytes = MAX((filter_bytes + step / 2) / step, 1) * step};
    return (bench_case){{.request.threads = thread_count, .shape = shape},
                        .measurement = &baseline_measurement};
}
