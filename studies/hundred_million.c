#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "plots/figures/pareto_plot.h"
#include "plots/figures/timing_plot.h"
#include "studies/support/filter_fixture.h"
#include "studies/support/study_figures.h"
#include "studies/support/study_sweep.h"

static constexpr uint64_t KEY_COUNT = 100'000'000;
static constexpr double TARGET_FPR = 0.001;

static bl_spec make_spec(const char *variant, uint64_t n) {
    return (bl_spec){.variant = variant, .n = n, .fpr = TARGET_FPR, .key_type = BL_KEY_I32};
}

static bool measure_guava(study_run *run, GError **error) {
    g_auto(filter_fixture) full_size = {};
    if (!create_fixture(&full_size, run, make_spec("guava", KEY_COUNT), "sequential", error))
        return false;
    add_claim(run, make_equality_claim(AS_COUNT, 1'437'758'784, full_size.shape->m),
              "For 100 million keys at 0.1%%, Guava takes this many bits");
    add_claim(run, make_equality_claim(AS_COUNT, 10, full_size.shape->k),
              "It sets this many for each key");
    return true;
}

static void add_guava_lookup_claims(study_run *run, const filter_fixture *guava) {
    add_lookup_claim(run, false, count_fixture_hits(guava, UINT32_MAX, 1),
                     "Holding the integers from 0 on, it reports -1");
    add_lookup_claim(run, true, count_fixture_hits(guava, 1, 1), "It reports 1");
}

static bool measure_redisson(study_run *run, GError **error) {
    static const char *const domains[] = {"baidu.com", "qq.com"};
    const bl_spec spec = {.variant = "redisson", .n = KEY_COUNT, .fpr = TARGET_FPR};
    g_auto(filter_fixture) redisson = {};
    if (!create_fixture(&redisson, run, spec, "urls", error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(domains); i++)
        bl_add(redisson.filter, domains[i], strlen(domains[i]));
    add_lookup_claim(run, false, bl_may_contain(redisson.filter, "jd.com", strlen("jd.com")),
                     "Redisson at that size, holding only baidu.com and qq.com, reports jd.com");
    add_lookup_claim(run, true, bl_may_contain(redisson.filter, domains[0], strlen(domains[0])),
                     "It reports baidu.com");
    return true;
}

static const result_set *time_variants(study_run *run, const char *variants, uint64_t n,
                                       uint32_t repetition_count, GError **error) {
    return run_study_sweep(
        run, error,
        "measure = speed\nvariant = %s\nn = %" PRIu64 "\nfpr = %g\nkeys = sequential\n"
        "key-type = i32\nop = insert, lookup\ncall = batch\nhit-rate = 0\nrepetitions = %u\n",
        variants, n, TARGET_FPR, repetition_count);
}

static void add_pareto_entry(GArray *entries, const char *variant, double bits_per_key,
                             interval_estimate lookup_ns, interval_estimate fpr) {
    guint palette_index = 0;
    find_variant_index(variant, &palette_index);
    pareto_entry entry = {
        make_chart_point(0, get_palette_style(palette_index), bits_per_key, lookup_ns.value),
        .fpr = {.value = fpr.value > 0 ? fpr.value : fpr.high, .is_upper_bound = fpr.value == 0}};
    entry.point.series = variant;
    entry.point.low = lookup_ns.low;
    entry.point.high = lookup_ns.high;
    entry.point.is_pinned = true;
    entry.point.has_failed = fpr.low > TARGET_FPR * (1 + VERDICT_TOLERANCE);
    g_array_append_val(entries, entry);
}

static bool compare_variants(study_run *run, uint64_t n, GError **error) {
    static const char *const variants[] = {
        "guava",       "redisson", "classic",        "blocked",      "register",
        "split-block", "choices",  "cuckoo:bits=16", "fuse:bits=16", nullptr};
    /* Each repetition of the last variant, which is static, is a whole build. */
    const size_t static_index = G_N_ELEMENTS(variants) - 2;
    g_autofree char *variant_list = g_strjoinv(", ", (char **)variants);
    *strrchr(variant_list, ',') = '\0';
    const result_set *dynamic_timings = time_variants(run, variant_list, n, 5, error);
    const result_set *static_timings =
        dynamic_timings ? time_variants(run, variants[static_index], n, 3, error) : nullptr;
    if (!static_timings)
        return false;
    table *summary = add_study_table(run, "The same keys in each filter");
    add_table_footnote(summary, "Times are ns per key on one core, in batches. An insert is timed "
                                "on the last keys, and that of fuse is its whole build.");
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(pareto_entry));
    for (size_t i = 0; variants[i]; i++) {
        g_auto(filter_fixture) fixture = {};
        if (!build_fixture(&fixture, run, make_spec(variants[i], n), "sequential", error))
            return false;
        if (i == 0)
            add_guava_lookup_claims(run, &fixture);
        const interval_estimate fpr =
            measure_fixture_fpr(&fixture, scale_count(run, 50'000'000, 2'000'000));
        const result_set *timings = i == static_index ? static_timings : dynamic_timings;
        const interval_estimate insert_ns = find_timing_row(timings, variants[i], 0, OP_INSERT)->ns;
        const interval_estimate lookup_ns = find_timing_row(timings, variants[i], 0, OP_LOOKUP)->ns;
        const filter_traits traits = decode_capabilities(fixture.shape->capabilities);
        if (traits.is_bloom)
            add_claim(run,
                      (claim){AS_RATE, CLOSE_TO, TARGET_FPR, fpr,
                              .has_prediction = traits.has_model && traits.group != GROUP_SYSTEMS,
                              .predicted = get_expected_fpr(fixture.shape)},
                      "With %s keys, %s keeps its FPR of 0.1%%", format_quantity(n).text,
                      variants[i]);
        add_table_cell(summary, "variant", NAN, "%s", variants[i]);
        add_estimate_cell(summary, "memory", EXACT(fixture.shape->bytes), AS_BYTES);
        add_estimate_cell(summary, "FPR", fpr, AS_RATE);
        add_estimate_cell(summary, "insert", EXACT(insert_ns.value), AS_NUMBER);
        add_estimate_cell(summary, "lookup", lookup_ns, AS_NUMBER);
        add_pareto_entry(entries, variants[i], get_fixture_bits_per_key(&fixture), lookup_ns, fpr);
    }
    chart *figure = add_line_chart(run, "choice", "Speed against memory, at a target FPR of 0.1%",
                                   (chart_axis){"Memory (bits per key)", .is_per_panel = true},
                                   (chart_axis){.label = ""});
    g_string_printf(figure->subtitle, "%s 32-bit integers, batches, 0%% hits  ·  %s",
                    format_count(n).text,
                    get_row(static_timings->timing_rows, 0)->shard->run.machine.cpu);
    init_pareto_chart(figure);
    add_chart_note(figure, TIMING_NOTE " " PARETO_LABEL_NOTE);
    add_pareto_panel(figure, entries, TARGET_FPR);
    return true;
}

static bool run_hundred_million(study_run *run, GError **error) {
    const uint64_t n = scale_count(run, KEY_COUNT, 200'000);
    return measure_redisson(run, error) && measure_guava(run, error) &&
           compare_variants(run, n, error);
}

const study study_hundred_million = {"hundred-million",
                                     "100 million keys at 0.1% in Guava, Redisson and our variants",
                                     run_hundred_million};
