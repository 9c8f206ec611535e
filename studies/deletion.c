#include <math.h>

#include "common/error.h"
#include "studies/support/filter_fixture.h"
#include "studies/support/study_figures.h"

static constexpr int CELLS_PER_KEY = 10;
static constexpr int PROBE_COUNT = 7;
static constexpr int KEYS_PER_DELETION = 100;
static constexpr int COUNTER_MAX = 15;

static bl_spec make_spec(const char *variant, uint64_t n) {
    return (bl_spec){.variant = variant, .n = n, .m = CELLS_PER_KEY * n, .k = PROBE_COUNT};
}

static uint8_t *export_bits(const filter_fixture *fixture) {
    uint8_t *bytes = g_malloc0(fixture->shape->bytes);
    bl_export_memory(fixture->filter, bytes, fixture->shape->bytes, nullptr);
    return bytes;
}

/* The library cannot clear a bit. But Redisson's format is a classic bit array without a header, so
 * it can be exported, edited and imported. */
static bool delete_by_clearing_bits(study_run *run, uint64_t n, chart *figure, GError **error) {
    const bl_spec spec = make_spec("redisson:codec=string", n);
    const uint64_t deleted_count = n / KEYS_PER_DELETION;
    g_auto(filter_fixture) fixture = {};
    g_auto(filter_fixture) deleted = {};
    if (!build_fixture(&fixture, run, spec, "urls", error) ||
        !create_fixture(&deleted, run, spec, "urls", error) ||
        !fill_fixture(&deleted, (key_range){0, deleted_count}, error))
        return false;
    g_autofree uint8_t *bits = export_bits(&fixture);
    g_autofree uint8_t *deleted_bits = export_bits(&deleted);
    for (uint64_t i = 0; i < fixture.shape->bytes; i++)
        bits[i] &= (uint8_t)~deleted_bits[i];
    g_autoptr(bl_filter) edited = nullptr;
    bl_error detail;
    const size_t size_bytes = bl_exported_bytes(fixture.filter);
    if (!check_status(bl_import_memory(&spec, bits, size_bytes, &edited, &detail), &detail,
                      error) ||
        !check_status(bl_copy(fixture.filter, edited, &detail), &detail, error))
        return false;
    const uint64_t kept_count = n - deleted_count;
    const interval_estimate false_negative_rate = estimate_proportion(
        kept_count - count_fixture_hits(&fixture, deleted_count, kept_count), kept_count);
    const double predicted =
        -expm1(-1.0 * PROBE_COUNT * PROBE_COUNT / KEYS_PER_DELETION / CELLS_PER_KEY);
    add_claim(run,
              (claim){AS_RATE, AT_LEAST, 1.0 / KEYS_PER_DELETION, false_negative_rate,
                      PREDICTED(predicted)},
              "Clearing the bits of 1%% of the keys loses as many others again, or more (10 bits "
              "per key, k = 7)");
    add_bar(figure, "clearing bits", false_negative_rate, AS_RATE);
    return true;
}

static bool delete_with_counters(study_run *run, uint64_t n, chart *figure, GError **error) {
    const uint64_t deleted_count = n / KEYS_PER_DELETION;
    const uint64_t kept_count = n - deleted_count;
    g_auto(filter_fixture) counting = {};
    g_auto(filter_fixture) classic = {};
    if (!build_fixture(&counting, run, make_spec("counting", n), "sequential", error) ||
        !create_fixture(&classic, run, make_spec("classic", n), "sequential", error))
        return false;
    bl_stats stats;
    bl_stats_of(counting.filter, &stats);
    for (uint64_t key = 0; key < deleted_count; key++)
        bl_remove_u64(counting.filter, key);
    const uint64_t lost_count =
        kept_count - count_fixture_hits(&counting, deleted_count, kept_count);
    const double size_ratio = (double)counting.shape->bytes / (double)classic.shape->bytes;
    add_claim(run, make_equality_claim(AS_COUNT, 0, lost_count),
              "With counters, the same removals lose no key");
    add_claim(run, (claim){AS_FACTOR, CLOSE_TO, 4, EXACT(size_ratio), PREDICTED(4)},
              "Counters take more memory than bits");
    add_claim(run, make_equality_claim(AS_COUNT, 0, stats.cells_saturated),
              "At the design load, none of %s 4-bit counters overflows",
              format_quantity(counting.shape->m).text);
    add_bar(figure, "decrementing counters", EXACT((double)lost_count / (double)kept_count),
            AS_RATE);
    return true;
}

/* At the design load a counter saturates with probability 1e-15, so the model is tested at a load
 * where the count is measurable. */
static bool measure_saturation(study_run *run, uint64_t n, GError **error) {
    const uint64_t load = 10;
    g_auto(filter_fixture) counting = {};
    if (!create_fixture(&counting, run, make_spec("counting", n), "random", error) ||
        !fill_fixture(&counting, (key_range){0, load * n}, error))
        return false;
    bl_stats stats;
    bl_stats_of(counting.filter, &stats);
    const double mean = (double)load * PROBE_COUNT / CELLS_PER_KEY;
    double poisson_tail = 1;
    for (int count = 0; count < COUNTER_MAX; count++)
        poisson_tail -= exp(-mean) * pow(mean, count) / tgamma(count + 1);
    const interval_estimate fraction =
        estimate_proportion(stats.cells_saturated, counting.shape->m);
    add_claim(run, (claim){AS_RATE, CLOSE_TO, poisson_tail, fraction, PREDICTED(poisson_tail)},
              "At ten times that load, the share that reach 15 is the Poisson tail");
    return true;
}

/* Each trial reseeds the filter, and removes its first false positive. */
static bool remove_false_positives(study_run *run, GError **error) {
    const uint64_t n = 2000;
    const uint64_t trial_count = scale_count(run, 20'000, 1000);
    g_autofree double *lost_counts = g_new(double, trial_count);
    g_auto(filter_fixture) counting = {};
    if (!create_fixture(&counting, run, make_spec("counting", n), "sequential", error))
        return false;
    for (uint64_t i = 0; i < trial_count; i++) {
        bl_reset(counting.filter, run->config->seed * trial_count + i);
        if (!fill_fixture(&counting, (key_range){0, n}, error))
            return false;
        uint64_t negative_key = n;
        while (bl_remove_u64(counting.filter, negative_key) != BL_OK)
            negative_key++;
        lost_counts[i] = (double)(n - count_fixture_hits(&counting, 0, n));
    }
    const double mean_count = (double)PROBE_COUNT / CELLS_PER_KEY;
    add_claim(run,
              (claim){AS_NUMBER, CLOSE_TO, 4.8, estimate_mean(lost_counts, trial_count),
                      PREDICTED(PROBE_COUNT * mean_count / expm1(mean_count))},
              "Removing a false positive, which was never added, loses this many real keys");
    return true;
}

static bool run_deletion(study_run *run, GError **error) {
    const uint64_t n = scale_count(run, 10'000'000, 100'000);
    chart *figure = add_bar_chart(run, "losses", "False negatives after removing 1% of the keys",
                                  "False-negative rate of the remaining keys");
    g_string_printf(figure->subtitle, "n = %s, %d cells per key, k = %d", format_quantity(n).text,
                    (int)CELLS_PER_KEY, (int)PROBE_COUNT);
    return delete_by_clearing_bits(run, n, figure, error) &&
           delete_with_counters(run, n, figure, error) && measure_saturation(run, n / 10, error) &&
           remove_false_positives(run, error);
}

const study study_deletion = {"deletion", "Deleting by clearing bits, and with counters",
                              run_deletion};
