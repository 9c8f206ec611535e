#include <math.h>

#include "common/error.h"
#include "studies/support/filter_fixture.h"
#include "studies/support/study_figures.h"

static constexpr double TARGET_FPR = 0.01;
static constexpr int URL_BYTES = 64;
static constexpr double CLAIMED_COMPRESSION = 65536;

/* From FIRST_KEY_INDEX on, the numeric suffix has eight digits, so a URL has URL_BYTES. */
#define URL_GENERATOR "strings:https://www.example.com/archive/reports/view?session=id-"
#define ADDRESS_GENERATOR "strings:example.com/mailbox."
static constexpr uint64_t FIRST_KEY_INDEX = 10'000'000;

typedef struct dedup_case {
    const char *name;
    bl_spec spec;
    bool has_addresses; /* email addresses in place of URLs */
    /* Set by deduplicate_stream(). */
    double bytes_per_key;
    interval_estimate skip_rate;
} dedup_case;

/* All n keys are distinct, so each hit is a false positive that skips a new key. */
static bool deduplicate_stream(study_run *run, table *summary, dedup_case *stream, uint64_t n,
                               GError **error) {
    const size_t batch_size = 4096;
    g_auto(filter_fixture) fixture = {};
    if (!create_fixture(&fixture, run, stream->spec,
                        stream->has_addresses ? ADDRESS_GENERATOR : URL_GENERATOR, error))
        return false;
    g_auto(key_buffer) batch = create_key_buffer(fixture.keys, batch_size);
    uint64_t skip_count = 0;
    for (uint64_t offset = 0; offset < n; offset += batch.count) {
        load_key_buffer(&batch, (key_range){FIRST_KEY_INDEX, n}, offset,
                        MIN(batch_size, n - offset));
        for (const bl_key *key = batch.strings; key < batch.strings + batch.count; key++) {
            if (bl_may_contain(fixture.filter, key->data, key->size_bytes))
                skip_count++;
            else if (!check_status(bl_add(fixture.filter, key->data, key->size_bytes), nullptr,
                                   error))
                return false;
        }
    }
    stream->bytes_per_key = (double)fixture.shape->bytes / (double)n;
    stream->skip_rate = estimate_proportion(skip_count, n);
    add_table_cell(summary, "items", NAN, "%zu-byte %s", batch.strings[0].size_bytes,
                   stream->has_addresses ? "addresses" : "URLs");
    add_table_cell(summary, "kept in", NAN, "%s", stream->name);
    add_estimate_cell(summary, "memory", EXACT(fixture.shape->bytes), AS_BYTES);
    add_estimate_cell(summary, "bytes an item", EXACT(stream->bytes_per_key), AS_NUMBER);
    add_estimate_cell(summary, "new items skipped", EXACT(skip_count), AS_COUNT);
    return true;
}

/* The expected skip rate is the mean of the FPR over the loads from 0 to 1. */
static double compute_mean_fpr(const bl_spec *spec) {
    const int step_count = 1000;
    bl_shape shape;
    bl_size(spec, &shape, nullptr);
    double sum = 0;
    for (int i = 0; i < step_count; i++)
        sum += pow(-expm1(-(i + 0.5) / step_count * shape.k * (double)shape.n / (double)shape.m),
                   shape.k);
    return sum / step_count;
}

static bool measure_deduplication(study_run *run, uint64_t n, GError **error) {
    enum { SET, CLASSIC, LOW_FPR, SCALABLE, TINY, MAIL_SET, MAIL_CLASSIC, CASE_COUNT };
    const bl_spec hash_set = {.variant = "hash-set", .n = n, .fpr = TARGET_FPR};
    const bl_spec classic = {.variant = "classic", .n = n, .fpr = TARGET_FPR};
    const bl_spec undersized = {
        .variant = "classic", .n = n, .bits_per_key = 8 * URL_BYTES / CLAIMED_COMPRESSION};
    dedup_case cases[CASE_COUNT] = {
        {"an exact set", .spec = hash_set},
        {"classic at 1%", .spec = classic},
        {"classic at 1e-6", .spec = {.variant = "classic", .n = n, .fpr = 1e-6}},
        {"scalable at 1%, sized for n/100",
         .spec = {.variant = "scalable", .n = n / 100, .fpr = TARGET_FPR}},
        {"classic in 1/65,536 of the URLs' size", .spec = undersized},
        {"an exact set", hash_set, .has_addresses = true},
        {"classic at 1%", classic, .has_addresses = true},
    };
    table *summary = add_study_table(run, "Remembering each item of a stream");
    chart *figure = add_bar_chart(run, "memory", "Memory to deduplicate 64-byte URLs",
                                  "Memory (bytes per URL)");
    g_string_printf(figure->subtitle, "%s distinct URLs", format_quantity(n).text);
    for (size_t i = 0; i < CASE_COUNT; i++) {
        if (!deduplicate_stream(run, summary, &cases[i], n, error))
            return false;
        g_autofree char *label =
            g_strdup_printf("%s; skips %s of new URLs", format_number(cases[i].bytes_per_key).text,
                            format_percent(cases[i].skip_rate.value).text);
        if (!cases[i].has_addresses)
            add_labeled_bar(figure, cases[i].name, EXACT(cases[i].bytes_per_key), label);
    }
    const double compression = URL_BYTES / cases[CLASSIC].bytes_per_key;
    const double size_ratio = cases[MAIL_SET].bytes_per_key / cases[MAIL_CLASSIC].bytes_per_key;
    add_claim(run,
              (claim){AS_FACTOR, CLOSE_TO, CLAIMED_COMPRESSION, .measured = EXACT(compression)},
              "A filter at 1%% shrinks a 64-byte URL by a factor of 65,536");
    add_claim(run,
              (claim){AS_RATE, AT_MOST, TARGET_FPR, cases[TINY].skip_rate,
                      PREDICTED(compute_mean_fpr(&undersized))},
              "A filter that small still serves a crawler: new URLs skipped");
    add_claim(run, (claim){AS_FACTOR, AT_LEAST, 10, .measured = EXACT(size_ratio)},
              "An exact set of mailed addresses takes far more memory than a filter at 1%%");
    add_claim(run,
              (claim){AS_RATE, EQUAL_TO, 0, cases[CLASSIC].skip_rate,
                      PREDICTED(compute_mean_fpr(&classic))},
              "With no false negatives, a crawler misses nothing: new URLs skipped at 1%%");
    add_claim(run, (claim){AS_RATE, AT_MOST, TARGET_FPR, .measured = cases[SCALABLE].skip_rate},
              "A scalable filter skips under its target of 1%%, without knowing n");
    return true;
}

static bool measure_blocklist(study_run *run, uint64_t n, GError **error) {
    const bl_spec spec = {.variant = "classic", .n = n, .fpr = TARGET_FPR};
    g_auto(filter_fixture) blocklist = {};
    if (!build_fixture(&blocklist, run, spec, ADDRESS_GENERATOR, error))
        return false;
    add_claim(run,
              (claim){AS_RATE, CLOSE_TO, TARGET_FPR, measure_fixture_fpr(&blocklist, n),
                      PREDICTED(get_expected_fpr(blocklist.shape))},
              "A full spam list at 1%% blocks this share of innocent senders");
    return true;
}

static bool run_dedup(study_run *run, GError **error) {
    const uint64_t n = scale_count(run, 10'000'000, 200'000);
    return measure_deduplication(run, n, error) && measure_blocklist(run, n, error);
}

const study study_dedup = {
    "dedup", "Crawled URLs, mailed addresses and spam lists: memory saved and items lost",
    run_dedup};
