#include "studies/support/filter_fixture.h"
#include "studies/support/study_figures.h"

/* Guava has no seed, so the hit counts must equal those of the real library. */
static void add_hit_count_claim(study_run *run, chart *figure, const char *category,
                                const filter_fixture *guava, key_range queries,
                                uint64_t expected_count, const char *text) {
    const uint64_t hit_count = count_fixture_hits(guava, queries.first, queries.count);
    const uint64_t positive_count = guava->shape->n - queries.first;
    add_claim(run, make_equality_claim(AS_COUNT, expected_count, hit_count), "%s", text);
    add_bar(figure, category,
            estimate_proportion(hit_count - positive_count, queries.count - positive_count),
            AS_RATE);
}

static bool run_guava(study_run *run, GError **error) {
    const uint64_t n = 1'000'000;
    const bl_spec large_spec = {.variant = "guava", .n = n, .fpr = 0.01, .key_type = BL_KEY_I32};
    const bl_spec small_spec = {
        .variant = "guava", .n = 10'000, .fpr = 0.01, .key_type = BL_KEY_I32};
    const bl_spec word_spec = {.variant = "guava", .n = n, .fpr = 0.01};
    g_auto(filter_fixture) large = {};
    g_auto(filter_fixture) small = {};
    g_auto(filter_fixture) words = {};
    g_auto(filter_fixture) numerals = {};
    if (!build_fixture(&large, run, large_spec, "sequential", error) ||
        !build_fixture(&small, run, small_spec, "sequential", error) ||
        !build_fixture(&words, run, word_spec, "strings:test", error) ||
        !build_fixture(&numerals, run, (bl_spec){.variant = "guava", .n = n}, "strings:", error))
        return false;
    chart *figure =
        add_bar_chart(run, "rates", "Guava's false positives in the tutorials' experiments",
                      "False-positive rate (FPR), with its 95% confidence interval");
    add_hit_count_claim(
        run, figure, "1M integers at 1%", &large, (key_range){n, n}, 10'314,
        "Holding the integers under a million at 1%, it accepts this many of the next million");
    static const unsigned key_indexes[] = {1, 34, 1'000'001};
    for (size_t i = 0; i < G_N_ELEMENTS(key_indexes); i++) {
        g_autofree char *text = g_strdup_printf(
            "Holding \"test0\" to \"test999999\" at 1%%, it reports \"test%u\"", key_indexes[i]);
        add_lookup_claim(run, key_indexes[i] < n, count_fixture_hits(&words, key_indexes[i], 1),
                         text);
    }
    add_hit_count_claim(run, figure, "1M numerals at the default 3%", &numerals,
                        (key_range){0, 1'010'000}, 1'000'309,
                        "Holding \"0\" to \"999999\" at its default FPR, it matches this many of "
                        "the first 1,010,000");
    add_hit_count_claim(
        run, figure, "10k integers at 1%", &small, (key_range){10'000, 10'000}, 94,
        "Holding the integers under 10,000 at 1%, it accepts this many of the next 10,000");
    return true;
}

const study study_guava = {"guava", "The counts that tutorials print from Guava's BloomFilter",
                           run_guava};
