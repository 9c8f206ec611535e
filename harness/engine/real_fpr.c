#include "harness/engine/real_fpr.h"

#include <math.h>

#include "common/cleanup.h"
#include "common/splitmix.h"
#include "harness/engine/filter_traits.h"
#include "harness/engine/plugin_sizing.h"

static constexpr size_t BATCH_KEY_COUNT = 2048;
static constexpr uint64_t TARGET_HIT_COUNT = 10'000;
static constexpr uint64_t MAX_QUERY_COUNT = 1 << 24;
static constexpr uint64_t MIN_HIT_COUNT = 30;
static constexpr double MAX_STANDARD_DEVIATIONS = 3;
static constexpr double MAX_MODEL_ERROR = 0.03;
static constexpr double NEGLIGIBLE_RATIO = 1e-4;

/* The FPR varies between small filters, so several are built, with this many keys in total. */
static constexpr uint64_t MIN_TOTAL_KEY_COUNT = 1 << 18;
static constexpr uint64_t MAX_FILTER_COUNT = 4096;

/* A larger shape is scaled down. How probes correlate depends on the small factors of m, so m keeps
 * its remainder modulo this number. */
static constexpr uint64_t MAX_BUILT_CELL_COUNT = 1 << 27;
static constexpr uint64_t CELL_COUNT_MODULUS = UINT64_C(64) * 9 * 5 * 7 * 11;

typedef struct fpr_sample {
    uint64_t rng_state; /* never repeats, so no query is for an inserted key */
    uint64_t query_count;
    uint64_t hit_count;
} fpr_sample;

/* The probes within a block are derived by multiplication, and agree with the model. */
static bool has_dependent_probes(const bl_shape *shape) {
    return (shape->capabilities & BL_IS_FOREIGN) && (shape->capabilities & BL_IS_BLOOM) &&
           shape->block_bits == 0;
}

/* Writes the hashes of new random keys. Those of a 128-bit hash are uniform, and slow to compute.
 */
static void generate_hashes(const bl_filter *filter, fpr_sample *sample, size_t count,
                            uint64_t *hashes) {
    const uint32_t hash_words = bl_shape_of(filter)->hash_words;
    uint64_t keys[BATCH_KEY_COUNT];
    uint64_t *words = hash_words == 1 ? keys : hashes;
    for (size_t i = 0; i < count * hash_words; i++)
        words[i] = mix_splitmix64(sample->rng_state + i * SPLITMIX_INCREMENT);
    sample->rng_state += count * hash_words * SPLITMIX_INCREMENT;
    if (hash_words == 1)
        bl_hash_u64_many(filter, keys, count, hashes);
}

/* The seed differs from any that the key generators are likely to have. */
static fpr_sample create_sample(void) {
    return (fpr_sample){.rng_state = UINT64_C(0x5851f42d4c957f2d)};
}

static void query_batch(const bl_filter *filter, fpr_sample *sample) {
    uint64_t hashes[2 * BATCH_KEY_COUNT];
    generate_hashes(filter, sample, BATCH_KEY_COUNT, hashes);
    sample->hit_count += bl_may_contain_hash_many(filter, hashes, BATCH_KEY_COUNT, nullptr);
    sample->query_count += BATCH_KEY_COUNT;
}

/* The model is more precise than a sample, so it stands if a sample of enough hits agrees. */
static real_fpr evaluate_sample(const fpr_sample *sample, double model_fpr) {
    const double hit_count = (double)sample->hit_count;
    const double query_count = (double)sample->query_count;
    if (sample->hit_count < MIN_HIT_COUNT) /* a bound on the 95% Poisson limit */
        return (real_fpr){(hit_count + 2 * sqrt(hit_count) + 3) / query_count,
                          .is_upper_bound = true};
    const double expected_count = model_fpr * query_count;
    if (fabs(hit_count - expected_count) <=
        MAX_STANDARD_DEVIATIONS * sqrt(expected_count * (1 - model_fpr)))
        return (real_fpr){.value = model_fpr};
    return (real_fpr){hit_count / query_count, .is_sampled = true};
}

/* The FPR of hash collisions is proportional to the key count, which may differ from n. */
static double compute_collision_fpr(const bl_shape *shape, double key_count) {
    if (!isfinite(key_count) || key_count < 1)
        return 0;
    if (!(shape->capabilities & BL_IS_FOREIGN))
        return shape->n > 0 ? fmin(1, shape->fpr_floor * key_count / (double)shape->n) : 0;
    bl_shape loaded; /* an imported filter has no n */
    const bl_spec spec = {.variant = shape->variant,
                          .n = (uint64_t)key_count,
                          .m = shape->m,
                          .k = shape->k,
                          .slot_bits = shape->slot_bits};
    return bl_size(&spec, &loaded, nullptr) == BL_OK ? loaded.fpr_floor : 0;
}

real_fpr measure_filter_fpr(const bl_filter *filter, const bl_stats *stats) {
    const bl_shape *shape = bl_shape_of(filter);
    const double collision_fpr = compute_collision_fpr(shape, stats->keys_estimated);
    double model_fpr = stats->fpr_now;
    if (collision_fpr > NEGLIGIBLE_RATIO * model_fpr)
        model_fpr = fmin(1, model_fpr + collision_fpr);
    if (!has_dependent_probes(shape) || stats->cells_set == 0)
        return (real_fpr){.value = model_fpr};
    fpr_sample sample = create_sample();
    while (sample.hit_count < TARGET_HIT_COUNT && sample.query_count < MAX_QUERY_COUNT)
        query_batch(filter, &sample);
    return evaluate_sample(&sample, model_fpr);
}

static void fill_filter(bl_filter *filter, fpr_sample *sample) {
    bl_reset(filter, 0);
    for (uint64_t remaining_count = bl_shape_of(filter)->n; remaining_count > 0;) {
        const size_t count = MIN(remaining_count, BATCH_KEY_COUNT);
        uint64_t hashes[2 * BATCH_KEY_COUNT];
        generate_hashes(filter, sample, count, hashes);
        bl_add_hash_many(filter, hashes, count);
        remaining_count -= count;
    }
}

static real_fpr sample_filters(bl_filter *filter) {
    const bl_shape *shape = bl_shape_of(filter);
    const double model_fpr = get_expected_fpr(shape);
    const uint64_t filter_count = CLAMP(MIN_TOTAL_KEY_COUNT / shape->n, 1, MAX_FILTER_COUNT);
    const double query_count = fmin((double)TARGET_HIT_COUNT / model_fpr, (double)MAX_QUERY_COUNT);
    fpr_sample sample = create_sample();
    for (uint64_t i = 1; i <= filter_count; i++) {
        fill_filter(filter, &sample);
        do
            query_batch(filter, &sample);
        while ((double)sample.query_count < query_count * (double)i / (double)filter_count);
    }
    return evaluate_sample(&sample, model_fpr);
}

/* The textbook FPR, allowing for the bias of a 32-bit probe modulo m, which grows with m: the first
 * (range mod m) cells have one more probe value than the others. A 64-bit hash is two Java ints, of
 * which the probe drops the sign. */
static double compute_biased_fpr(const bl_shape *shape) {
    bl_cost_hints hints = {};
    bl_get_cost_hints(shape, &hints, nullptr);
    const double range = hints.hash_bits > 64 ? 0x1p63 : hints.hash_bits == 64 ? 0x1p31 : 0x1p32;
    const double m = (double)shape->m;
    const double low_probability = floor(range / m) / range;
    const double high_probability = low_probability + 1 / range;
    const double high_fraction = fmod(range, m) * high_probability;
    const double probe_count = (double)shape->n * shape->k;
    return pow(-high_fraction * expm1(-probe_count * high_probability) -
                   (1 - high_fraction) * expm1(-probe_count * low_probability),
               shape->k);
}

/* Without a model, fpr_model is only the target or an estimate, which the sample replaces. */
static real_fpr estimate_plugin_fpr(const bl_shape *shape) {
    const double query_count =
        ceil(fmin((double)TARGET_HIT_COUNT / shape->fpr_model, (double)MAX_QUERY_COUNT));
    const double fpr = sample_plugin_fpr(shape, (uint64_t)query_count);
    if (isnan(fpr))
        return (real_fpr){1, .is_upper_bound = true};
    const fpr_sample sample = {.query_count = (uint64_t)query_count,
                               .hit_count = (uint64_t)round(fpr * query_count)};
    const real_fpr result = evaluate_sample(&sample, shape->fpr_model);
    const bool is_estimate = !(shape->capabilities & BL_HAS_MODEL) && shape->fpr_target == 0;
    return is_estimate && !result.is_upper_bound ? (real_fpr){fpr, .is_sampled = true} : result;
}

real_fpr estimate_shape_fpr(const bl_shape *shape) {
    if (decode_capabilities(shape->capabilities).is_plugin)
        return estimate_plugin_fpr(shape);
    const real_fpr model = {.value = get_expected_fpr(shape)};
    if (!has_dependent_probes(shape) || shape->n == 0 || model.value > 0.99)
        return model;
    bl_spec spec = {.variant = shape->variant, .n = shape->n, .m = shape->m, .k = shape->k};
    if (shape->m > MAX_BUILT_CELL_COUNT) {
        spec.m = MAX_BUILT_CELL_COUNT -
                 (MAX_BUILT_CELL_COUNT - shape->m % CELL_COUNT_MODULUS) % CELL_COUNT_MODULUS;
        spec.n = (uint64_t)ceil((double)shape->n * (double)spec.m / (double)shape->m);
    }
    g_autoptr(bl_filter) filter = nullptr;
    if (bl_create(&spec, &filter, nullptr) != BL_OK)
        return (real_fpr){1, .is_upper_bound = true};
    real_fpr result = sample_filters(filter);
    if (spec.m == shape->m)
        return result;
    const bl_shape *scaled = bl_shape_of(filter);
    const double excess_fpr = result.value - scaled->fpr_floor - compute_biased_fpr(scaled);
    result.value = fmin(1, shape->fpr_floor +
                               (1 - shape->fpr_floor) * (compute_biased_fpr(shape) + excess_fpr));
    result.is_sampled |=
        !result.is_upper_bound && result.value > (1 + MAX_MODEL_ERROR) * model.value;
    return result.is_sampled || result.is_upper_bound ? result : model;
}

formatted_text format_real_fpr(real_fpr fpr) {
    formatted_text text;
    g_snprintf(text.text, sizeof text.text, "%s%s", fpr.is_upper_bound ? "under " : "",
               format_percent(fpr.value).text);
    return text;
}
