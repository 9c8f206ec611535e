#include <inttypes.h>
#include <math.h>

#include "studies/support/filter_fixture.h"
#include "studies/support/study_figures.h"
#include "studies/support/study_sweep.h"

static constexpr double TARGET_FPR = 0.01;

static bool measure_dense_ids(study_run *run, GError **error) {
    const uint64_t n = scale_count(run, 2'000'000'000, 2'000'000);
    const double scaled_mib = ldexp((double)n / 2e9, 20); /* 1 MiB at the full n */
    g_auto(filter_fixture) bitmap = {};
    if (!build_fixture(&bitmap, run, (bl_spec){.variant = "bitmap", .n = n}, "sequential", error))
        return false;
    add_claim(run,
              (claim){AS_BYTES, CLOSE_TO, 238 * scaled_mib, EXACT(bitmap.shape->bytes),
                      PREDICTED((double)n / 8)},
              "A bitmap of %s ids takes", format_count(n).text);
    add_claim(
        run, (claim){AS_BYTES, CLOSE_TO, 7600 * scaled_mib, .measured = EXACT(n * sizeof(int32_t))},
        "As 4-byte integers they take (by arithmetic; the array is not made)");
    return true;
}

static bool measure_bloom_sizes(study_run *run, GError **error) {
    const result_set *results =
        run_study_sweep(run, error,
                        "measure = accuracy\nvariant = classic\nn = %" PRIu64
                        "\n[best]\nbits-per-key = 1, 9.6\n[one]\nbits-per-key = 100\nk = 1\n",
                        scale_count(run, 1'000'000, 20'000));
    if (!results)
        return false;
    add_fpr_claim(run, find_fpr_row(results, (row_query){.bits_per_key = 1}), CLOSE_TO, TARGET_FPR,
                  "A Bloom filter too needs only 1 bit a key for an FPR of 1%");
    add_fpr_claim(run, find_fpr_row(results, (row_query){.bits_per_key = 9.6}), CLOSE_TO,
                  TARGET_FPR, "It needs 9.6 bits a key");
    add_fpr_claim(run, find_fpr_row(results, (row_query){.k = 1}), CLOSE_TO, TARGET_FPR,
                  "With one hash, it needs 100 bits a key");
    return true;
}

/* Sparsity is the id range divided by n. A bitmap's memory is proportional to it, so one size gives
 * the break-even point with the Bloom filter. */
static bool measure_sparse_ids(study_run *run, GError **error) {
    enum { BITMAP, CLASSIC, HASH_SET, VARIANT_COUNT };
    static const char *const variants[VARIANT_COUNT] = {"bitmap", "classic", "hash-set"};
    const uint64_t n = scale_count(run, 2'000'000, 20'000);
    chart *figure = add_line_chart(run, "density", "Memory for dense and sparse ids",
                                   (chart_axis){"Range of ids / ids in use", .is_log = true},
                                   (chart_axis){"Memory (bits per key)", .is_log = true});
    g_string_printf(figure->subtitle, "n = %s", format_quantity(n).text);
    add_chart_note(figure, "classic is sized for an FPR of 1%%; the other two are exact.");
    double bits_per_key[VARIANT_COUNT] = {};
    const uint64_t max_sparsity = 256;
    for (uint64_t sparsity = 2; sparsity <= max_sparsity; sparsity *= 2) {
        g_autofree char *generator = g_strdup_printf("ids:%" PRIu64, sparsity * n);
        for (size_t i = 0; i < VARIANT_COUNT; i++) {
            const bl_spec spec = {.variant = variants[i], .n = n, .fpr = TARGET_FPR};
            g_auto(filter_fixture) fixture = {};
            if (!build_fixture(&fixture, run, spec, generator, error))
                return false;
            bits_per_key[i] = get_fixture_bits_per_key(&fixture);
            add_series_point(figure, variants[i], (double)sparsity, EXACT(bits_per_key[i]),
                             bits_per_key[i]);
        }
    }
    const double size_ratio = bits_per_key[BITMAP] / bits_per_key[CLASSIC];
    const double break_even = (double)max_sparsity * bits_per_key[CLASSIC] / bits_per_key[BITMAP];
    add_claim(run, (claim){AS_FACTOR, AT_MOST, 1, .measured = EXACT(size_ratio)},
              "A bitmap is always the smaller: its memory over a Bloom filter's at 1%%, with 1 "
              "id in %" PRIu64 " in use",
              max_sparsity);
    add_claim(run, (claim){AS_NUMBER, CLOSE_TO, 9.6, .measured = EXACT(break_even)},
              "It stops winning once only 1 id in this many is in use");
    return true;
}

static bool run_bitmap(study_run *run, GError **error) {
    return measure_dense_ids(run, error) && measure_bloom_sizes(run, error) &&
           measure_sparse_ids(run, error);
}

const study study_bitmap = {"bitmap", "A bitmap against a Bloom filter, for dense and sparse ids",
                            run_bitmap};
