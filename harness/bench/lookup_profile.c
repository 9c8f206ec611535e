#include "harness/bench/lookup_profile.h"

#include <math.h>

#include "common/arithmetic.h"
#include "common/clock.h"
#include "harness/results/statistics.h"
#include "harness/results/timing_metrics.h"
#include "harness/system/speculation_barrier.h"

static constexpr size_t PERCENTILE_KEY_COUNT = 4096; /* 40 samples lie beyond p99 */
static constexpr size_t PREHASHED_SLICE_COUNT = 4;

/* The context of a region that wraps the caller's. */
typedef struct lookup_profile {
    const timed_region *region;
    uint32_t first_pass_index;
    bool uses_shared_cache;
    GArray **metrics;

    double *lookup_ns; /* by key of the current pass */
    double *timer_ns;
    GArray *kept_lookup_ns;
    GArray *kept_timer_ns;

    engine_filter filter;
    const key_buffer *queries;
    call_mode call;
    size_t batch_size;
    uint32_t hash_word_count;
    uint64_t *hashes;
    uint8_t *hit_bits;
    size_t hit_count;
} lookup_profile;

static void prepare_queries(void *argument, uint32_t, uint32_t pass_index, size_t key_count) {
    lookup_profile *profile = argument;
    const timed_region *region = profile->region;
    region->prepare(region->context, 0, profile->first_pass_index + pass_index, key_count);
    profile->hit_count = 0;
    if (profile->hashes)
        profile->filter.engine->hash_keys(profile->filter.handle, get_key_view(profile->queries),
                                          profile->hashes);
}

static void warm_caches(void *argument, uint32_t) {
    const lookup_profile *profile = argument;
    const timed_region *region = profile->region;
    if (profile->hashes)
        warm_keys((key_view){KEY_KIND_INTEGERS, profile->queries->count * profile->hash_word_count,
                             .integers = profile->hashes});
    if (region->warm)
        region->warm(region->context, 0);
}

static timed_region wrap_region(lookup_profile *profile, size_t key_count, size_t slice_key_count) {
    return (timed_region){.topology = profile->region->topology,
                          .thread_count = 1,
                          .key_count = MIN(key_count, profile->region->key_count),
                          .slice_key_count = slice_key_count,
                          .prepare = prepare_queries,
                          .warm = warm_caches,
                          .context = profile,
                          .uses_shared_cache = profile->uses_shared_cache};
}

/* ---- Percentiles ---- */

static double time_call(const timed_region *region, size_t first, size_t count) {
    const uint64_t start_ns = get_monotonic_ns();
    run_speculation_barrier();
    region->run(region->context, 0, first, count);
    run_speculation_barrier();
    return (double)(get_monotonic_ns() - start_ns);
}

/* A call with no key has all the overhead of a call with one: clock, barriers and dispatch. */
static void time_each_lookup(void *argument, uint32_t, size_t first, size_t count) {
    const lookup_profile *profile = argument;
    for (size_t i = first; i < first + count; i++) {
        profile->timer_ns[i] = time_call(profile->region, i, 0);
        profile->lookup_ns[i] = time_call(profile->region, i, 1);
    }
}

static void keep_samples(void *argument, size_t first, size_t count) {
    const lookup_profile *profile = argument;
    g_array_append_vals(profile->kept_lookup_ns, profile->lookup_ns + first, (guint)count);
    g_array_append_vals(profile->kept_timer_ns, profile->timer_ns + first, (guint)count);
}

static bool measure_percentiles(lookup_profile profile, GError **error) {
    g_autofree double *samples = g_new(double, 2 * PERCENTILE_KEY_COUNT);
    g_autoptr(GArray) lookup_ns = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) timer_ns = g_array_new(false, false, sizeof(double));
    profile.first_pass_index = MAX_ATTEMPT_COUNT;
    profile.lookup_ns = samples;
    profile.timer_ns = samples + PERCENTILE_KEY_COUNT;
    profile.kept_lookup_ns = lookup_ns;
    profile.kept_timer_ns = timer_ns;
    timed_region region = wrap_region(&profile, PERCENTILE_KEY_COUNT, PERCENTILE_KEY_COUNT / 8);
    region.run = time_each_lookup;
    region.keep_slice = keep_samples;
    region_timing timing;
    if (!time_region(&region, &timing, error))
        return false;
    if (lookup_ns->len == 0) /* every slice was disturbed */
        return true;
    sort_samples(lookup_ns);
    sort_samples(timer_ns);
    const double overhead_ns = estimate_clock_quantile(timer_ns, 0.5);
    add_metric_sample(profile.metrics, METRIC_NS_P50,
                      fmax(estimate_clock_quantile(lookup_ns, 0.5) - overhead_ns, 0));
    add_metric_sample(profile.metrics, METRIC_NS_P99,
                      fmax(estimate_clock_quantile(lookup_ns, 0.99) - overhead_ns, 0));
    add_metric_sample(profile.metrics, METRIC_TIMER_NS, overhead_ns);
    return true;
}

/* ---- Pre-hashed lookups ---- */

static void look_up_hashes(void *argument, uint32_t, size_t first, size_t count) {
    lookup_profile *profile = argument;
    const engine_filter filter = profile->filter;
    const size_t step =
        profile->call == CALL_BATCH && profile->batch_size ? profile->batch_size : count;
    for (size_t offset = 0; offset < count; offset += step) {
        const uint64_t *hashes = profile->hashes + (first + offset) * profile->hash_word_count;
        profile->hit_count +=
            profile->call == CALL_BATCH
                ? filter.engine->lookup_hashes(filter.handle, hashes, MIN(step, count - offset),
                                               profile->hit_bits)
                : filter.engine->run_hash_loop(filter.handle, hashes, count, profile->call);
    }
}

static bool measure_prehashed_time(lookup_profile profile, GError **error) {
    const engine_filter filter = profile.filter;
    const size_t slice_key_count = profile.region->slice_key_count;
    timed_region region =
        wrap_region(&profile, PREHASHED_SLICE_COUNT * slice_key_count, slice_key_count);
    region.run = look_up_hashes;
    profile.first_pass_index = 2 * MAX_ATTEMPT_COUNT;
    profile.hash_word_count = inspect_filter(filter).shape->hash_words;
    g_autofree uint64_t *hashes =
        g_malloc_n(region.key_count, profile.hash_word_count * sizeof *hashes);
    g_autofree uint8_t *hit_bits = g_malloc0(div_ceil(slice_key_count, 8));
    profile.hashes = hashes;
    profile.hit_bits = hit_bits;
    region_timing timing;
    if (!time_region(&region, &timing, error))
        return false;
    add_metric_sample(profile.metrics, METRIC_PREHASHED_NS, timing.ns_per_key);
    const size_t expected_count =
        filter.engine->lookup(filter.handle, get_key_view(profile.queries), nullptr);
    return profile.hit_count == expected_count ||
           set_error_with_code(error, ERROR_VERIFICATION,
                               "%s on %s: the pre-hashed %s lookups counted %zu hits, but the "
                               "lookups of their keys counted %zu",
                               inspect_filter(filter).shape->variant, inspect_filter(filter).isa,
                               get_call_mode_name(profile.call), profile.hit_count, expected_count);
}

bool profile_lookups(const timing_run *run, const timed_region *region, const timing_series *series,
                     const key_buffer *queries, size_t batch_size, GError **error) {
    if (region->thread_count > 1)
        return true;
    const lookup_profile profile = {.region = region,
                                    .uses_shared_cache = uses_shared_cache(run),
                                    .metrics = get_series_metrics(run, series),
                                    .filter = run->filter,
                                    .queries = queries,
                                    .call = series->call,
                                    .batch_size = batch_size};
    /* An exact set compares keys, so a hash does not replace one. */
    const bool has_prehashed_calls =
        queries && run->filter.engine->lookup_hashes && !run->benchmark->traits.is_exact;
    return (series->call == CALL_BATCH || measure_percentiles(profile, error)) &&
           (!has_prehashed_calls || measure_prehashed_time(profile, error));
}
