#include "variants/alternatives/ribbon_sizing.h"

#include <math.h>

#include "variants/alternatives/ribbon_geometry.h"
#include "variants/core/config.h"
#include "variants/core/error.h"
#include "variants/model/fpr.h"

/* Without n or without a target and a size, nothing else determines the column count. */
constexpr double DEFAULT_SLOT_BITS = 8;

typedef struct ribbon_size {
    uint64_t block_count;
    uint64_t word_count; /* of the solution; 0 until it is chosen */
} ribbon_size;

typedef struct size_search {
    const bl_spec *spec;
    bl_config *config;
    double slot_bits; /* 0 if the word count is free */
    ribbon_size size;
} size_search;

double bl_compute_ribbon_model_fpr(const bl_config *config) {
    const bl_ribbon_geometry geometry = bl_get_ribbon_geometry(&config->state);
    return bl_compute_ribbon_fpr(&geometry);
}

/* A 128-bit hash is reduced to a shard and a 64-bit digest, and a bumped key to the latter. */
double bl_compute_ribbon_collision_fpr(const bl_config *config) {
    const uint64_t n = config->shape.n;
    if (config->shape.hash_words == 1)
        return bl_compute_collision_fpr(n, 0x1p64);
    const bl_ribbon_geometry geometry = bl_get_ribbon_geometry(&config->state);
    const double bumped_fraction =
        bl_has_bumping_layer(&geometry) ? 1.0 / BL_RIBBON_SEEDED_LAYER_DIVISOR : 0;
    return bl_compute_collision_fpr(n, 0x1p64 * bl_get_first_layer(&geometry).shard_count) +
           bl_compute_collision_fpr(n, 0x1p64) * bumped_fraction * bumped_fraction;
}

static uint64_t get_word_count(uint64_t block_count, double slot_bits) {
    return bl_max_u64(1, (uint64_t)round(slot_bits * (double)block_count));
}

/* Sets the state and the shape of the config from search->size. */
static void apply_size(const size_search *search) {
    const uint64_t block_count = search->size.block_count;
    const uint64_t word_count = search->slot_bits != 0
                                    ? get_word_count(block_count, search->slot_bits)
                                    : search->size.word_count;
    const bl_ribbon_geometry geometry =
        bl_compute_ribbon_geometry(block_count, word_count, bl_has_ribbon_bumping(search->config));
    static_assert(sizeof geometry <= sizeof search->config->state);
    memcpy(&search->config->state, &geometry, sizeof geometry);
    bl_shape *shape = &search->config->shape;
    shape->m = block_count * BL_RIBBON_BLOCK_SLOTS;
    shape->bytes = geometry.trailer_offset + bl_get_ribbon_metadata_bytes(&geometry);
    shape->cell_bits = geometry.layout.column_count;
    shape->slot_bits = 8 * (double)geometry.trailer_offset / (double)shape->m;
}

/* ---- Predicates that hold from some block count or word count on ---- */

static bool has_capacity(const size_search *search) {
    return bl_get_ribbon_capacity(search->size.block_count,
                                  bl_has_ribbon_bumping(search->config)) >= search->spec->n;
}

static bool meets_target_fpr(const size_search *search) {
    apply_size(search);
    const double model_fpr = bl_compute_ribbon_model_fpr(search->config);
    return model_fpr + bl_compute_ribbon_collision_fpr(search->config) * (1 - model_fpr) <=
           search->spec->fpr;
}

/* For a budget, this is one step too large. */
static bool reaches_requested_size(const size_search *search) {
    apply_size(search);
    const uint64_t size_bytes = search->config->shape.bytes;
    return search->spec->bytes != 0
               ? size_bytes > search->spec->bytes
               : size_bytes >= bl_div_ceil(bl_get_requested_bits(search->spec), 8);
}

/* Sets *count, a member of search->size, to the first value in [min_count, max_count] for which
 * `predicate` holds, or to max_count + 1. */
static void bisect_count(const size_search *search, uint64_t *count, uint64_t min_count,
                         uint64_t max_count, bool (*predicate)(const size_search *search)) {
    for (uint64_t end = max_count + 1; min_count < end;) {
        *count = min_count + (end - min_count) / 2;
        if (predicate(search))
            end = *count;
        else
            min_count = *count + 1;
    }
    *count = min_count;
}

/* ---- Sizing ---- */

static bl_status fail_too_small(size_search *search, uint64_t block_count, bl_error *error) {
    search->size = (ribbon_size){block_count, 1};
    apply_size(search);
    const bl_shape *shape = &search->config->shape;
    return bl_fail_unsupported(error, search->config,
                               "needs at least %" PRIu64 " bytes, for %" PRIu64
                               " slots, to hold %" PRIu64 " keys",
                               shape->bytes, shape->m, bl_max_u64(search->spec->n, 1));
}

/* Spends the requested size on columns, and beyond the last one on slots. */
static bl_status fit_requested_size(size_search *search, bl_error *error) {
    ribbon_size *size = &search->size;
    const uint64_t min_block_count = size->block_count;
    const uint64_t budget_step = search->spec->bytes != 0;
    if (search->slot_bits == 0) {
        const uint64_t max_word_count = BL_RIBBON_MAX_COLUMNS * min_block_count;
        bisect_count(search, &size->word_count, 1, max_word_count, reaches_requested_size);
        if (size->word_count <= max_word_count) {
            size->word_count -= budget_step;
            return size->word_count > 0 ? BL_OK : fail_too_small(search, min_block_count, error);
        }
        search->slot_bits = BL_RIBBON_MAX_COLUMNS;
    }
    bisect_count(search, &size->block_count, min_block_count, BL_RIBBON_MAX_BLOCKS + 1,
                 reaches_requested_size);
    size->block_count -= budget_step;
    return size->block_count >= min_block_count ? BL_OK
                                                : fail_too_small(search, min_block_count, error);
}

static bl_status fit_target_fpr(size_search *search, bl_error *error) {
    const uint64_t max_word_count = BL_RIBBON_MAX_COLUMNS * search->size.block_count;
    bisect_count(search, &search->size.word_count, 1, max_word_count, meets_target_fpr);
    if (search->size.word_count <= max_word_count)
        return BL_OK;
    return bl_fail_unsupported(error, search->config,
                               "cannot reach fpr %g: its %d-bit fingerprints give %.3g",
                               search->spec->fpr, BL_RIBBON_MAX_COLUMNS,
                               bl_compute_ribbon_model_fpr(search->config) +
                                   bl_compute_ribbon_collision_fpr(search->config));
}

static bl_status check_block_limit(const size_search *search, bl_error *error) {
    if (search->size.block_count <= BL_RIBBON_MAX_BLOCKS)
        return BL_OK;
    return bl_fail_unsupported(error, search->config, "would exceed the limit of %" PRIu64 " slots",
                               BL_RIBBON_MAX_BLOCKS * BL_RIBBON_BLOCK_SLOTS);
}

static bl_status fit_block_count(size_search *search, bl_error *error) {
    const uint64_t min_block_count =
        bl_get_ribbon_min_block_count(bl_has_ribbon_bumping(search->config));
    uint64_t *block_count = &search->size.block_count;
    bisect_count(search, block_count, min_block_count, BL_RIBBON_MAX_BLOCKS, has_capacity);
    BL_RETURN_IF_ERROR(check_block_limit(search, error));
    if (search->spec->m == 0)
        return BL_OK;
    const uint64_t requested_count =
        bl_max_u64(bl_div_ceil(search->spec->m, BL_RIBBON_BLOCK_SLOTS), min_block_count);
    if (requested_count < *block_count)
        return fail_too_small(search, *block_count, error);
    *block_count = requested_count;
    return check_block_limit(search, error);
}

bl_status bl_compute_ribbon_shape(const bl_spec *spec, bl_config *config, bl_error *error) {
    config->shape.k = 1;
    size_search search = {.spec = spec,
                          .config = config,
                          .slot_bits = config->shape.slot_bits != 0 ? config->shape.slot_bits
                                                                    : spec->slot_bits};
    if (!(search.slot_bits >= 0 && search.slot_bits <= BL_RIBBON_MAX_COLUMNS))
        return bl_fail_unsupported(error, config, "takes slot_bits up to %d, not %g",
                                   BL_RIBBON_MAX_COLUMNS, search.slot_bits);
    if (search.slot_bits == 0 && spec->fpr == 0 && (spec->m != 0 || spec->n == 0))
        search.slot_bits = DEFAULT_SLOT_BITS;
    BL_RETURN_IF_ERROR(fit_block_count(&search, error));
    if (spec->bytes != 0 || spec->bits_per_key != 0)
        BL_RETURN_IF_ERROR(fit_requested_size(&search, error));
    else if (search.slot_bits == 0)
        BL_RETURN_IF_ERROR(fit_target_fpr(&search, error));
    BL_RETURN_IF_ERROR(check_block_limit(&search, error));
    apply_size(&search);
    return BL_OK;
}

double bl_find_ribbon_slot_bits(const bl_config *config, uint64_t m, uint64_t size_bytes) {
    const bool has_bumping = bl_has_ribbon_bumping(config);
    const uint64_t block_count = m / BL_RIBBON_BLOCK_SLOTS;
    if (block_count < bl_get_ribbon_min_block_count(has_bumping) ||
        block_count > BL_RIBBON_MAX_BLOCKS)
        return 0;
    const bl_ribbon_geometry geometry = bl_compute_ribbon_geometry(block_count, 1, has_bumping);
    const double slot_bits =
        8 * ((double)size_bytes - (double)bl_get_ribbon_metadata_bytes(&geometry)) / (double)m;
    return slot_bits > 0 && slot_bits <= BL_RIBBON_MAX_COLUMNS ? slot_bits : 0;
}
