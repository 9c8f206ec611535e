#include "variants/alternatives/slot_sizing.h"

#include "variants/core/config.h"
#include "variants/core/error.h"

/* Extra slots lower the FPR, but beyond this factor a wider fingerprint costs less. */
constexpr uint64_t MAX_OVERSIZE_FACTOR = 4;

typedef struct slot_search {
    const bl_slot_sizing *sizing;
    const bl_spec *spec;
    bl_config *config;
} slot_search;

static void set_slot_count(const slot_search *search, uint64_t slot_count) {
    bl_shape *shape = &search->config->shape;
    shape->m = search->sizing->round_slot_count(slot_count);
    shape->bytes = search->sizing->get_size_bytes(search->config, search->spec, shape->m);
}

static double compute_model_fpr(const slot_search *search) {
    return bl_evaluate_model(search->config->variant->ops->compute_model_fpr, search->config);
}

static bool meets_target_fpr(const slot_search *search) {
    return compute_model_fpr(search) <= search->spec->fpr;
}

static bool has_requested_bits(const slot_search *search) {
    return search->config->shape.bytes >= bl_div_ceil(bl_get_requested_bits(search->spec), 8);
}

static bool is_over_budget(const slot_search *search) {
    return search->config->shape.bytes > search->spec->bytes;
}

/* Bisects [min_count, max_count] for the first match of `predicate`; max_count + 1 if none. */
static uint64_t find_min_slot_count(const slot_search *search, uint64_t min_count,
                                    uint64_t max_count,
                                    bool (*predicate)(const slot_search *search)) {
    /* A search over slot widths mostly ends here, at one of the two limits. */
    set_slot_count(search, min_count);
    if (predicate(search))
        return min_count;
    set_slot_count(search, max_count);
    if (!predicate(search))
        return max_count + 1;
    for (uint64_t end = max_count; min_count < end;) {
        const uint64_t middle = min_count + (end - min_count) / 2;
        set_slot_count(search, middle);
        if (predicate(search))
            end = middle;
        else
            min_count = middle + 1;
    }
    return min_count;
}

static uint64_t get_requested_slot_count(const slot_search *search) {
    const uint64_t max_count = search->sizing->max_slot_count;
    if (search->spec->m != 0)
        return search->spec->m;
    return search->spec->bytes != 0
               ? find_min_slot_count(search, 1, max_count + 1, is_over_budget) - 1
               : find_min_slot_count(search, 1, max_count, has_requested_bits);
}

bl_status bl_compute_slot_shape(const bl_spec *spec, bl_config *config, bl_error *error) {
    const bl_slot_sizing *sizing = config->variant->slot_sizing;
    const slot_search search = {sizing, spec, config};
    bl_shape *shape = &config->shape;
    shape->k = bl_get_max_k(config);
    if (spec->k != 0 && spec->k != shape->k)
        return bl_fail_unsupported(error, config, "requires k = %" PRIu32, shape->k);
    const uint64_t required_count = sizing->get_min_slot_count(config, spec->n != 0 ? spec->n : 1);
    uint64_t slot_count = required_count;
    if (bl_has_explicit_size(spec)) {
        slot_count = get_requested_slot_count(&search);
    } else if (required_count <= sizing->max_slot_count) {
        const uint64_t max_count =
            bl_min_u64(MAX_OVERSIZE_FACTOR * required_count, sizing->max_slot_count);
        slot_count = find_min_slot_count(&search, required_count, max_count, meets_target_fpr);
        set_slot_count(&search, required_count);
        if (slot_count > MAX_OVERSIZE_FACTOR * required_count)
            return bl_fail_unsupported(
                error, config, "cannot reach fpr %g: its %" PRIu32 "-bit fingerprints give %.3g",
                spec->fpr, shape->cell_bits, compute_model_fpr(&search));
    }
    if (slot_count > sizing->max_slot_count)
        return bl_fail_unsupported(error, config, "would exceed the limit of %" PRIu64 " slots",
                                   sizing->max_slot_count);
    const bool is_too_small =
        slot_count == 0 || sizing->round_slot_count(slot_count) < required_count;
    set_slot_count(&search, is_too_small ? required_count : slot_count);
    if (is_too_small)
        return bl_fail_unsupported(error, config,
                                   "needs at least %" PRIu64 " bytes, for %" PRIu64
                                   " slots, to hold %" PRIu64 " keys",
                                   shape->bytes, shape->m, spec->n != 0 ? spec->n : 1);
    if (shape->bytes > BL_MAX_BYTES)
        return bl_fail_unsupported(error, config, "would exceed the size limit of 64 TiB");
    return BL_OK;
}
