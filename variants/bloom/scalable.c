/* The scalable Bloom filter (Almeida et al. 2007), for an unknown n: a chain of stages of growing
 * size and falling FPR. The parent filter has no cells. It hashes each key once for all stages.
 * A key goes into the last stage unless a stage may contain it, so duplicates use no capacity. */
#include <math.h>
#include <stdlib.h>

#include "variants/bloom/bloom.h"
#include "variants/core/config.h"
#include "variants/core/error.h"
#include "variants/core/key_batch.h"
#include "variants/format/section.h"

/* Stage i gets the fraction (1 - r) r^i of the target FPR. These fractions sum to less than 1. */
constexpr double TIGHTENING_RATIO = 0.75;

/* Each stage adds a probe to every lookup, so the chain grows faster while it is small. */
constexpr uint64_t SMALL_CHAIN_KEY_COUNT = UINT64_C(1) << 20;
constexpr uint64_t SMALL_GROWTH_FACTOR = 8;
constexpr uint64_t LARGE_GROWTH_FACTOR = 3;

/* The hash cannot change later, so it is selected for this many keys. */
constexpr uint64_t HASH_DESIGN_KEY_COUNT = UINT64_C(1) << 36;

/* Outside the caches, one cache line per key is so much faster that it justifies more memory. */
constexpr uint64_t LARGE_STAGE_KEY_COUNT = UINT64_C(1) << 20;
constexpr double LARGE_STAGE_MEMORY_RATIO = 1.5;

constexpr size_t CHUNK_KEYS = BL_HASH_CHUNK_KEYS;
constexpr size_t PREFETCH_DISTANCE_KEYS = 8;
constexpr uint64_t SIMPSON_INTERVAL_COUNT = 8;

typedef struct bl_stage_chain {
    bl_filter *parent;
    size_t stage_count;
    uint64_t last_stage_capacity;
    bl_stage stages[BL_MAX_STAGES]; /* owned; the oldest first */
} bl_stage_chain;

/* ---- Stages ---- */

static uint64_t compute_stage_capacity(const bl_shape *shape, size_t stage_index) {
    uint64_t total = shape->n;
    uint64_t capacity = shape->n;
    for (size_t i = 0; i < stage_index && total <= BL_MAX_KEYS; i++, total += capacity)
        capacity =
            total *
            ((total < SMALL_CHAIN_KEY_COUNT ? SMALL_GROWTH_FACTOR : LARGE_GROWTH_FACTOR) - 1);
    return capacity;
}

/* An inserted key was not a false positive, so it sets more new bits than an average key. The
 * stage's n exceeds its capacity to allow for that. */
static bl_spec make_stage_spec(const bl_shape *shape, size_t stage_index) {
    double fpr = shape->fpr_target * (1 - TIGHTENING_RATIO);
    for (size_t i = 0; i < stage_index; i++)
        fpr *= TIGHTENING_RATIO;
    const double capacity = (double)compute_stage_capacity(shape, stage_index);
    return (bl_spec){.n = (uint64_t)ceil(capacity / (1 - fpr)),
                     .fpr = fpr,
                     .seed = shape->seed,
                     .hash = shape->hash,
                     .key_type = shape->key_type};
}

static bl_status resolve_stage(const bl_shape *shape, size_t stage_index, bl_config *stage_config,
                               bl_error *error) {
    const bl_spec spec = make_stage_spec(shape, stage_index);
    const double memory_ratio =
        spec.n > LARGE_STAGE_KEY_COUNT ? LARGE_STAGE_MEMORY_RATIO : BL_DEFAULT_MEMORY_RATIO;
    return bl_resolve_default_variant(&spec, memory_ratio, stage_config, error);
}

/* The parent's m and bytes are the totals of its stages, and its k is that of the last. */
static void append_stage(bl_stage_chain *chain, bl_stage stage) {
    bl_shape *shape = &chain->parent->config.shape;
    stage.filter->parent = chain->parent;
    if (chain->stage_count == 0)
        shape->m = shape->bytes = 0;
    shape->m += stage.filter->storage.m;
    shape->bytes += stage.filter->storage.bytes;
    shape->k = stage.filter->storage.k;
    chain->last_stage_capacity = compute_stage_capacity(shape, chain->stage_count);
    chain->stages[chain->stage_count++] = stage;
}

static bl_status grow_chain(bl_stage_chain *chain, bl_error *error) {
    const bl_filter *parent = chain->parent;
    bl_config config;
    BL_RETURN_IF_ERROR(resolve_stage(&parent->config.shape, chain->stage_count, &config, error));
    if (chain->stage_count == BL_MAX_STAGES || config.hasher != parent->config.hasher)
        return bl_fail(error, BL_UNSUPPORTED, "exceeded the stage limit or the hash width");
    bl_stage stage = {};
    BL_RETURN_IF_ERROR(bl_create_from_config(&config, parent->isa, nullptr, &stage.filter, error));
    append_stage(chain, stage);
    return BL_OK;
}

/* ---- Lookups and inserts ---- */

static bool look_up_from_stage(const bl_stage_chain *chain, size_t first_stage_index,
                               bl_hash hash) {
    for (size_t i = first_stage_index; i < chain->stage_count; i++) {
        const bl_filter *stage = chain->stages[i].filter;
        if (stage->hash_ops.may_contain(&stage->storage, hash))
            return true;
    }
    return false;
}

static bool look_up_hash(const bl_storage *storage, bl_hash hash) {
    return look_up_from_stage(storage->state.stage_chain, 0, hash);
}

/* Writes one bit for each hash, and zeros up to the end of the last word. */
static void look_up_chunk(const bl_stage_chain *chain, const uint64_t *hashes, size_t count,
                          uint64_t hit_words[CHUNK_KEYS / 64]) {
    const size_t word_count = bl_div_ceil(count, 64);
    memset(hit_words, 0, word_count * sizeof *hit_words);
    for (size_t stage_index = 0; stage_index < chain->stage_count; stage_index++) {
        const bl_filter *stage = chain->stages[stage_index].filter;
        uint64_t stage_hits[CHUNK_KEYS / 64] = {};
        stage->hash_ops.batch.may_contain(&stage->storage, hashes, count, (uint8_t *)stage_hits);
        for (size_t i = 0; i < word_count; i++)
            hit_words[i] |= stage_hits[i];
    }
}

static size_t look_up_batch(const bl_storage *storage, const uint64_t *hashes, size_t count,
                            uint8_t *hit_bits) {
    size_t hit_count = 0;
    for (size_t first = 0; first < count; first += CHUNK_KEYS) {
        const size_t chunk_count = bl_min_u64(count - first, CHUNK_KEYS);
        uint64_t hit_words[CHUNK_KEYS / 64];
        look_up_chunk(storage->state.stage_chain, hashes + first * storage->hash_words, chunk_count,
                      hit_words);
        for (size_t i = 0; i * 64 < chunk_count; i++)
            hit_count += (size_t)__builtin_popcountll(hit_words[i]);
        if (hit_bits != nullptr)
            memcpy(hit_bits + first / 8, hit_words, bl_div_ceil(chunk_count, 8));
    }
    return hit_count;
}

static bl_status insert_into_last_stage(bl_stage_chain *chain, bl_hash hash) {
    if (chain->stages[chain->stage_count - 1].key_count >= chain->last_stage_capacity)
        BL_RETURN_IF_ERROR(grow_chain(chain, nullptr));
    bl_stage *stage = &chain->stages[chain->stage_count - 1];
    stage->key_count++;
    return stage->filter->hash_ops.add(&stage->filter->storage, hash);
}

/* The lookup has loaded the block of a blocked stage, but exits early in a classic one. */
static void prefetch_cells(const bl_filter *stage, const uint64_t *hash) {
    if (stage->hash_ops.compute_cell_indexes == nullptr)
        return;
    uint64_t cell_indexes[BL_MAX_K];
    stage->hash_ops.compute_cell_indexes(&stage->storage, hash, 1, cell_indexes);
    for (uint32_t probe = 0; probe < stage->storage.k; probe++)
        __builtin_prefetch(stage->storage.cells + cell_indexes[probe] / 8);
}

/* A batch lookup excludes the keys of earlier chunks. The chunk may contain duplicates, so each
 * miss is looked up again in the stages that the chunk has modified. `new_bits` may be nullptr. */
static bl_status insert_chunk(bl_stage_chain *chain, const uint64_t *hashes, size_t count,
                              uint8_t *new_bits, size_t *added_count) {
    uint64_t hit_words[CHUNK_KEYS / 64];
    look_up_chunk(chain, hashes, count, hit_words);
    uint16_t miss_indexes[CHUNK_KEYS] = {};
    size_t miss_count = 0;
    for (size_t i = 0; i < count; i++) {
        miss_indexes[miss_count] = (uint16_t)i;
        miss_count += ~hit_words[i / 64] >> i % 64 & 1;
    }

    if (new_bits != nullptr)
        memset(new_bits, 0, bl_div_ceil(count, 8));
    const size_t first_modified_index = chain->stage_count - 1;
    const size_t hash_words = chain->parent->storage.hash_words;
    for (size_t miss = 0; miss < miss_count; miss++) {
        if (miss + PREFETCH_DISTANCE_KEYS < miss_count)
            prefetch_cells(chain->stages[chain->stage_count - 1].filter,
                           hashes + miss_indexes[miss + PREFETCH_DISTANCE_KEYS] * hash_words);
        const size_t i = miss_indexes[miss];
        const bl_hash hash = bl_load_hash(hashes + i * hash_words, hash_words);
        if (look_up_from_stage(chain, first_modified_index, hash))
            continue;
        BL_RETURN_IF_ERROR(insert_into_last_stage(chain, hash));
        if (new_bits != nullptr)
            new_bits[i / 8] |= (uint8_t)(1U << i % 8);
        ++*added_count;
    }
    return BL_OK;
}

static bl_status insert_new_hashes(bl_storage *storage, const uint64_t *hashes, size_t count,
                                   uint8_t *new_bits, size_t *added_count) {
    bl_status status = BL_OK;
    for (size_t first = 0; first < count && status == BL_OK; first += CHUNK_KEYS)
        status = insert_chunk(storage->state.stage_chain, hashes + first * storage->hash_words,
                              bl_min_u64(count - first, CHUNK_KEYS),
                              new_bits != nullptr ? new_bits + first / 8 : nullptr, added_count);
    return status;
}

static bl_status insert_batch(bl_storage *storage, const uint64_t *hashes, size_t count) {
    size_t added_count = 0;
    return insert_new_hashes(storage, hashes, count, nullptr, &added_count);
}

static bl_status insert_hash(bl_storage *storage, bl_hash hash) {
    return look_up_hash(storage, hash) ? BL_OK
                                       : insert_into_last_stage(storage->state.stage_chain, hash);
}

static const bl_kernel *select_kernel(const bl_isa *, bl_layout, const bl_storage *) {
    static const bl_kernel kernel = {
        .hash_ops = {.add = insert_hash,
                     .may_contain = look_up_hash,
                     .batch = {.add = insert_batch, .may_contain = look_up_batch}},
    };
    return &kernel;
}

/* ---- Sizing and statistics ---- */

/* Up to n keys, the chain consists of its first stage. */
static bl_status compute_shape(const bl_spec *spec, bl_config *config, bl_error *error) {
    if (spec->fpr == 0 || spec->k != 0 || bl_has_explicit_size(spec))
        return bl_fail_unsupported(error, config, "requires fpr, and accepts neither a size nor k");
    bl_shape *shape = &config->shape;
    const bl_spec stage_spec = make_stage_spec(shape, 0);
    bl_widen_default_hash(bl_max_u64(stage_spec.n, HASH_DESIGN_KEY_COUNT), stage_spec.fpr, config);
    shape->hash = config->hasher->name;
    shape->hash_words = config->hasher->word_count;

    bl_config stage_config;
    BL_RETURN_IF_ERROR(resolve_stage(shape, 0, &stage_config, error));
    config->layout = stage_config.layout;
    shape->m = stage_config.shape.m;
    shape->k = stage_config.shape.k;
    shape->bytes = stage_config.shape.bytes;
    return BL_OK;
}

/* At FPR f, each inserted key implies f / (1 - f) distinct keys skipped as false positives. This
 * integrates that over the filling of one stage, by Simpson's rule. `miss_rate` is 1 - f of the
 * earlier stages. */
static double estimate_skipped_keys(const bl_stage *stage, double miss_rate) {
    bl_config config = stage->filter->config;
    double sum = 0;
    for (uint64_t i = 0; i <= SIMPSON_INTERVAL_COUNT; i++) {
        config.shape.n = stage->key_count * i / SIMPSON_INTERVAL_COUNT;
        const double fpr = bl_compute_bloom_fpr(&config) + bl_compute_bloom_collision_fpr(&config);
        const double weight = i % SIMPSON_INTERVAL_COUNT == 0 ? 1 : 2 + 2 * (double)(i % 2);
        sum += weight * (1 - miss_rate + miss_rate * fpr) / (miss_rate * (1 - fpr));
    }
    return sum * (double)stage->key_count / (double)(3 * SIMPSON_INTERVAL_COUNT);
}

static void compute_stats(const bl_filter *filter, bl_stats *stats) {
    const bl_stage_chain *chain = filter->storage.state.stage_chain;
    for (const bl_stage *stage = chain->stages; stage < chain->stages + chain->stage_count;
         stage++) {
        bl_stats stage_stats = {};
        bl_compute_bloom_stats(stage->filter, &stage_stats);
        stats->cells_set += stage_stats.cells_set;
        stats->keys_estimated += (double)stage->key_count;
        stats->keys_mistaken += estimate_skipped_keys(stage, 1 - stats->fpr_now);
        stats->fpr_now += (1 - stats->fpr_now) * stage_stats.fpr_now;
    }
    stats->keys_estimated += stats->keys_mistaken;
}

/* ---- Life cycle ---- */

static bl_status init_chain(bl_filter *filter, bl_error *error) {
    bl_stage_chain *chain = calloc(1, sizeof *chain);
    filter->storage =
        (bl_storage){.hash_words = filter->storage.hash_words, .state.stage_chain = chain};
    if (chain == nullptr)
        return bl_fail_allocation(error, sizeof *chain, filter->config.form);
    chain->parent = filter;
    return filter->config.shape.bytes != 0 ? grow_chain(chain, error) : BL_OK;
}

static void destroy_chain(bl_filter *filter) {
    bl_stage_chain *chain = filter->storage.state.stage_chain;
    for (size_t i = 0; chain != nullptr && i < chain->stage_count; i++)
        bl_free(chain->stages[i].filter);
    free(chain);
}

static void clear_chain(bl_filter *filter) {
    bl_stage_chain *chain = filter->storage.state.stage_chain;
    while (--chain->stage_count > 0)
        bl_free(chain->stages[chain->stage_count].filter);
    bl_reset(chain->stages[0].filter, filter->config.shape.seed);
    append_stage(chain, (bl_stage){.filter = chain->stages[0].filter});
}

/* The parent's header has no m and k, so it is resolved from its target FPR. A size of 0 makes
 * init_chain() create no stage: the loader attaches them. */
static bl_status read_header(const bl_section_header *header, bl_config *config, bl_error *error) {
    const bl_status status = bl_resolve_header(header, header->fpr_target, config, error);
    config->shape.bytes = 0;
    return status;
}

static bool attach_stage(bl_filter *filter, bl_stage stage) {
    const bl_config *config = &stage.filter->config;
    if (config->variant->ops != &bl_bloom_ops || config->shape.cell_bits != 1 ||
        config->shape.seed != filter->config.shape.seed ||
        config->hasher != filter->config.hasher || stage.key_count > config->shape.n)
        return false;
    append_stage(filter->storage.state.stage_chain, stage);
    return true;
}

static bl_status validate_chain(const bl_filter *filter, bl_error *error) {
    if (filter->storage.state.stage_chain->stage_count == 0)
        return bl_fail_corrupt(error, "sections_after is 0, but scalable requires a stage");
    return BL_OK;
}

static size_t get_stages(const bl_filter *filter, const bl_stage **stages) {
    *stages = filter->storage.state.stage_chain->stages;
    return filter->storage.state.stage_chain->stage_count;
}

static const bl_variant_ops scalable_ops = {
    .adapt_to_hash = bl_adapt_bloom_to_hash,
    .compute_shape = compute_shape,
    .compute_model_fpr = bl_compute_bloom_fpr,
    .compute_collision_fpr = bl_compute_bloom_collision_fpr,
    .compute_fpr_deviation = bl_compute_bloom_fpr_deviation,
    .init = init_chain,
    .destroy = destroy_chain,
    .clear = clear_chain,
    .compute_stats = compute_stats,
    .add_new = insert_new_hashes,
    .read_header = read_header,
    .validate = validate_chain,
    .get_stages = get_stages,
    .attach_stage = attach_stage,
};

const bl_variant bl_variant_scalable = {
    BL_NAME_WITHOUT_PARAMS("scalable"),
    .info.summary = "a chain of filters that grows past n and keeps its target rate",
    .info.capabilities = BL_IS_BLOOM | BL_GROWS | BL_HAS_SEED | BL_HAS_MODEL,
    .ops = &scalable_ops,
    .select_kernel = select_kernel,
};
