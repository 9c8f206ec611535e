#include <inttypes.h>
#include <math.h>

#include "studies/support/study_figures.h"
#include "studies/support/study_sweep.h"

static void plot_fpr_by_n(study_run *run, const result_set *results, const char *section,
                          const char *title, const char *subtitle) {
    chart *figure =
        add_line_chart(run, section, title, (chart_axis){"Keys (n)", .is_log = true},
                       (chart_axis){"False-positive rate (FPR)", TICKS_PERCENT, .is_log = true});
    g_string_assign(figure->subtitle, subtitle);
    add_chart_note(figure,
                   "Measurements, with 95%% confidence intervals. The model assumes independent "
                   "probes, and includes the collisions of the weak hash.");
    g_autoptr(GPtrArray) rows = query_rows(results->fpr_rows, (row_query){.section = section});
    for (guint i = 0; i < rows->len; i++) {
        const result_row *row = get_row(rows, i);
        add_series_point(figure, row->dimensions[DIMENSION_HASH].text, (double)row->record->shape.n,
                         row->fpr_test.fpr, row->fpr_test.fpr.value);
    }
    for (guint i = 0; i < rows->len; i++) {
        const result_row *row = get_row(rows, i);
        if (!g_str_equal(row->record->request.hash, "default"))
            add_series_point(figure, "model", (double)row->record->shape.n, EXACT(NAN),
                             row->fpr_test.expected_fpr);
    }
}

static bool measure_weak_hashes(study_run *run, GError **error) {
    const uint64_t n = scale_count(run, 10'000'000, 1'000'000);
    const result_set *results = run_study_sweep(
        run, error,
        "measure = accuracy\nvariant = classic\nmax-queries = %" PRIu64 "\n"
        "[width]\nhash = default, weak-32\nbits-per-key = 28\nn = %" PRIu64 "..%" PRIu64 ":x10\n"
        "[double]\nhash = default, weak-double\nbits-per-key = 20.48\nk = 14\nn = %s\n",
        scale_count(run, 200'000'000, 4'000'000), n / scale_count(run, 1000, 10), n,
        run->config->is_quick ? "50, 5k" : "50..500k:x10");
    if (!results)
        return false;
    const fpr_test_result *hash32 =
        &find_fpr_row(results, (row_query){"width", .hash = "weak-32", .n = n})->fpr_test;
    const double collision_fpr = ldexp((double)n, -32);
    add_claim(
        run,
        (claim){AS_RATE, CLOSE_TO, collision_fpr, hash32->fpr, PREDICTED(hash32->expected_fpr)},
        "A 32-bit hash puts a floor of n/2^32 under the FPR: %s keys at 28 bits each",
        format_quantity(n).text);
    g_autoptr(GPtrArray) rows =
        query_rows(results->fpr_rows, (row_query){"double", .hash = "weak-double"});
    const result_row *smallest = get_row(rows, 0);
    const result_row *largest = get_row(rows, rows->len - 1);
    add_fpr_claim(run, smallest, CLOSE_TO, smallest->record->shape.fpr_model,
                  "Double hashing is as good as k hashes: 50 keys in 1,024 bits, k = 14");
    add_fpr_claim(run, largest, CLOSE_TO, largest->record->shape.fpr_model,
                  "It is in the largest filter tried, at the same bits per key");
    plot_fpr_by_n(run, results, "width", "A 32-bit hash puts a floor under the FPR",
                  "classic, 28 bits per key");
    plot_fpr_by_n(run, results, "double", "Double hashing fails in small filters",
                  "classic, 20.5 bits per key, k = 14");
    return true;
}

/* The second probe is at 2 * hashCode. That overflows for half of the large codes, which is the
 * only information that it adds to the first. */
static bool measure_java_hash(study_run *run, const char *key_config, const char *key_label,
                              chart *figure, GError **error) {
    const result_set *results = run_study_sweep(
        run, error,
        "measure = accuracy\nvariant = classic\n%s\nn = %" PRIu64 "\nm = %" PRIu64 "\n"
        "[java]\nhash = weak-java\nk = 2\n[sound]\nk = 1, 2\n",
        key_config, scale_count(run, 1 << 20, 1 << 14), scale_count(run, 1 << 25, 1 << 19));
    if (!results)
        return false;
    const result_row *java_row = find_fpr_row(results, (row_query){.section = "java"});
    const interval_estimate fpr = java_row->fpr_test.fpr;
    const interval_estimate k1_fpr =
        find_fpr_row(results, (row_query){"sound", .k = 1})->fpr_test.fpr;
    const interval_estimate k2_fpr =
        find_fpr_row(results, (row_query){"sound", .k = 2})->fpr_test.fpr;
    if (figure->points->len == 0) {
        add_bar(figure, "default hash, k = 2", k2_fpr, AS_RATE);
        add_bar(figure, "default hash, k = 1", k1_fpr, AS_RATE);
    }
    g_autofree char *category = g_strconcat("hashCode and 2 × hashCode, ", key_label, nullptr);
    add_bar(figure, category, fpr, AS_RATE);
    add_claim(run, (claim){AS_RATE, CLOSE_TO, java_row->record->shape.fpr_model, .measured = fpr},
              "For %s, probing at Java's hashCode and at twice that gives the FPR of two probes",
              key_label);
    add_claim(run, (claim){AS_FACTOR, AT_LEAST, 1, .measured = estimate_ratio(fpr, k1_fpr)},
              "For %s, it is no better than one probe: its FPR over that of k = 1", key_label);
    return true;
}

static bool run_hashes(study_run *run, GError **error) {
    if (!measure_weak_hashes(run, error))
        return false;
    chart *figure =
        add_bar_chart(run, "java", "A second hash function derived from Java's hashCode",
                      "False-positive rate (FPR), at 32 bits per key");
    return measure_java_hash(run, "keys = ids:2^30\nkey-type = i32", "Integer ids", figure,
                             error) &&
           measure_java_hash(run, "keys = urls", "URLs", figure, error);
}

const study study_hashes = {"hashes", "Narrow hashes, Java's hashCode and double hashing",
                            run_hashes};
