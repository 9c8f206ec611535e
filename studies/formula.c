#include <inttypes.h>
#include <math.h>

#include "studies/support/filter_fixture.h"
#include "studies/support/published_fprs.h"
#include "studies/support/study_figures.h"
#include "studies/support/study_sweep.h"

static constexpr double ROUNDING_TOLERANCE = 0.005; /* of a value with three significant digits */

static const result_set *run_fpr_sweep(study_run *run, const char *sections, GError **error) {
    return run_study_sweep(
        run, error, "measure = accuracy\nn = %" PRIu64 "\nmax-queries = %" PRIu64 "\n%s",
        scale_count(run, 500'000, 20'000), scale_count(run, 100'000'000, 1'000'000), sections);
}

static bool measure_fan_table(study_run *run, GError **error) {
    g_autoptr(GString) sections = g_string_new("variant = classic\n");
    for (size_t i = 0; i < G_N_ELEMENTS(fan_fprs); i++) {
        size_t max_k = 0;
        while (fan_fprs[i][max_k] > 0)
            max_k++;
        g_string_append_printf(sections, "[%zu]\nbits-per-key = %zu\nk = 1..%zu\n", i,
                               FAN_MIN_BITS_PER_KEY + i, max_k);
    }
    const result_set *results = run_fpr_sweep(run, sections->str, error);
    if (!results)
        return false;
    chart *figure =
        add_line_chart(run, "table", "The table of Fan et al., measured",
                       (chart_axis){"Published FPR", TICKS_PERCENT, .is_log = true},
                       (chart_axis){"Measured FPR / published FPR", TICKS_FACTOR, .is_log = true});
    figure->tolerance = VERDICT_TOLERANCE;
    add_reference_line(figure, (reference_line){.value = 1});
    g_string_printf(figure->subtitle, "%s, 2 to 20 bits per key",
                    get_row(results->fpr_rows, 0)->dimensions[DIMENSION_SIZE].text);
    add_chart_note(figure, "Each marker is one entry of the table, with its 95%% confidence "
                           "interval. The band is ±5%%.");
    guint consistent_count = 0;
    for (guint i = 0; i < results->fpr_rows->len; i++) {
        const case_request *request = &get_row(results->fpr_rows, i)->record->request;
        const interval_estimate fpr = get_row(results->fpr_rows, i)->fpr_test.fpr;
        const double published =
            fan_fprs[(size_t)request->bits_per_key - FAN_MIN_BITS_PER_KEY][request->k - 1];
        const interval_estimate ratio = {fpr.value / published, fpr.low / published,
                                         fpr.high / published};
        consistent_count += is_consistent_with(fpr, published, ROUNDING_TOLERANCE);
        add_series_point(figure, "classic", published, ratio, NAN);
    }
    add_claim(run, make_equality_claim(AS_COUNT, results->fpr_rows->len, consistent_count),
              "A classic filter has the FPR (1 - e^(-kn/m))^k, as Fan et al. tabulate it "
              "for 2 to 20 bits per key (entries that agree with the measurement)");
    return true;
}

static double get_fpr_estimate(const result_row *row) {
    return row->fpr_test.fpr.value;
}

static void add_best_k_claim(study_run *run, const result_set *results, const char *variant,
                             double bits_per_key) {
    g_autoptr(GPtrArray) rows =
        query_rows(results->fpr_rows, (row_query){"probes", variant, .bits_per_key = bits_per_key});
    const uint32_t best_k = find_min_row(rows, get_fpr_estimate)->record->shape.k;
    add_claim(run,
              (claim){AS_COUNT, EQUAL_TO, round(bits_per_key * M_LN2), .measured = EXACT(best_k)},
              "The best k is (m/n) ln 2, for %s at %g bits per key", variant, bits_per_key);
}

static void add_formula_claim(study_run *run, const result_set *results, row_query query,
                              const char *text) {
    const result_row *row = find_fpr_row(results, query);
    add_fpr_claim(run, row, CLOSE_TO, row->record->shape.fpr_textbook, text);
}

static bool measure_formula_limits(study_run *run, GError **error) {
    const result_set *results = run_fpr_sweep(
        run,
        "[probes]\nvariant = classic, blocked, register\nbits-per-key = 10, 16\nk = 3..12\n"
        "[tiny]\nvariant = classic\nn = 4\nm = 64\nk = 11\n",
        error);
    if (!results)
        return false;
    add_best_k_claim(run, results, "classic", 10);
    add_best_k_claim(run, results, "register", 16);
    add_formula_claim(run, results, (row_query){.section = "tiny"},
                      "The formula holds for a tiny filter: 4 keys in 64 bits, k = 11");
    add_formula_claim(run, results, (row_query){.variant = "blocked", .k = 11, .bits_per_key = 16},
                      "It holds for 512-bit blocks, at 16 bits per key and k = 11");
    add_formula_claim(run, results, (row_query){.variant = "register", .k = 11, .bits_per_key = 16},
                      "It holds for 64-bit blocks, at 16 bits per key and k = 11");
    add_sweep_figure(run, results, "fpr-by-k");
    return true;
}

/* A table that was measured with `query_count` queries has sampling error of its own. One that was
 * computed, with a `query_count` of 0, is rounded to as little as one significant digit. */
static bool measure_published_table(study_run *run, const char *title, const published_fpr *entries,
                                    guint entry_count, double query_count, GError **error) {
    g_autoptr(GString) sections = g_string_new(nullptr);
    for (guint i = 0; i < entry_count; i++)
        g_string_append_printf(sections, "[%u]\nvariant = %s\nbits-per-key = %g\nk = %u\n", i,
                               entries[i].variant, entries[i].bits_per_key, entries[i].k);
    const result_set *results = run_fpr_sweep(run, sections->str, error);
    if (!results)
        return false;
    table *summary = add_study_table(run, title);
    guint consistent_count = 0;
    for (const published_fpr *entry = entries; entry < entries + entry_count; entry++) {
        const row_query query = {
            .variant = entry->variant, .k = entry->k, .bits_per_key = entry->bits_per_key};
        const interval_estimate fpr = find_fpr_row(results, query)->fpr_test.fpr;
        consistent_count += is_consistent_with(fpr, entry->fpr,
                                               query_count > 0 ? 4 / sqrt(entry->fpr * query_count)
                                                               : VERDICT_TOLERANCE);
        add_table_cell(summary, "variant", NAN, "%s", entry->variant);
        add_table_cell(summary, "bits/key", entry->bits_per_key, "%g", entry->bits_per_key);
        add_table_cell(summary, "k", entry->k, "%u", entry->k);
        add_estimate_cell(summary, "published", EXACT(entry->fpr), AS_RATE);
        add_estimate_cell(summary, "measured", fpr, AS_RATE);
    }
    add_claim(run, make_equality_claim(AS_COUNT, entry_count, consistent_count),
              "%s are right (entries that agree with the measurement)", title);
    return true;
}

/* Increments *bits_per_key until a blocked filter reaches `target_fpr`. FPRs down to 1e-7 are too
 * low to measure by lookups, so they are computed from each filter's bits. */
static bool find_min_bits_per_key(const study_run *run, double target_fpr, uint32_t *bits_per_key,
                                  GError **error) {
    const uint64_t n = scale_count(run, 4'000'000, 100'000);
    for (;; ++*bits_per_key) {
        g_auto(filter_fixture) blocked = {};
        const bl_spec spec = {.variant = "blocked", .n = n, .bits_per_key = *bits_per_key};
        if (!build_fixture(&blocked, run, spec, "random", error))
            return false;
        bl_stats stats;
        bl_stats_of(blocked.filter, &stats);
        if (stats.fpr_now <= target_fpr)
            return true;
    }
}

static bool measure_putze_table(study_run *run, GError **error) {
    chart *figure = add_line_chart(
        run, "putze", "The memory cost of 512-bit blocks",
        (chart_axis){.label = "Memory of a classic filter (bits per key)"},
        (chart_axis){"Memory for the same FPR (bits per key)", .starts_at_zero = true});
    add_chart_note(figure, "The least whole number that reaches the classic FPR, at the best k. "
                           "FPRs are computed from the bits of the filters built.");
    guint sufficient_count = 0;
    uint32_t blocked_bits = PUTZE_MIN_BITS_PER_KEY;
    const guint entry_count = G_N_ELEMENTS(putze_bits_per_key);
    for (guint i = 0; i < entry_count; i++) {
        const uint32_t classic_bits = PUTZE_MIN_BITS_PER_KEY + i;
        if (!find_min_bits_per_key(run, exp2(-M_LN2 * classic_bits), &blocked_bits, error))
            return false;
        sufficient_count += blocked_bits <= putze_bits_per_key[i];
        add_series_point(figure, "blocked", classic_bits, EXACT(blocked_bits), blocked_bits);
        add_series_point(figure, "Putze et al.", classic_bits, EXACT(NAN), putze_bits_per_key[i]);
    }
    add_claim(run, (claim){AS_COUNT, EQUAL_TO, entry_count, .measured = EXACT(sufficient_count)},
              "The sizes that Putze et al. give for 512-bit blocks are enough (entries, by the "
              "FPR of the built bits)");
    const double published_bits = putze_bits_per_key[entry_count - 1];
    add_claim(run, (claim){AS_NUMBER, CLOSE_TO, published_bits, .measured = EXACT(blocked_bits)},
              "They are also needed: bits per key to match a classic filter with %u",
              PUTZE_MIN_BITS_PER_KEY + entry_count - 1);
    return true;
}

static bool run_formula(study_run *run, GError **error) {
    return measure_fan_table(run, error) && measure_formula_limits(run, error) &&
           measure_published_table(run, "The FPRs in Parquet's specification", parquet_fprs,
                                   G_N_ELEMENTS(parquet_fprs), 0, error) &&
           measure_published_table(run, "The FPRs that Boost.Bloom reports", boost_fprs,
                                   G_N_ELEMENTS(boost_fprs), BOOST_QUERY_COUNT, error) &&
           measure_putze_table(run, error);
}

const study study_formula = {
    "formula", "The textbook formula and the published tables, and where they fail", run_formula};
