#include "variants/core/config.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "variants/core/error.h"
#include "variants/model/fpr.h"

static const char *const key_type_names[] = {
    [BL_KEY_TEXT] = "text", [BL_KEY_HEX] = "hex", [BL_KEY_I32] = "i32", [BL_KEY_I64] = "i64",
    [BL_KEY_U64] = "u64",   [BL_KEY_U32] = "u32", [BL_KEY_F64] = "f64", [BL_KEY_UUID] = "uuid",
};

bl_status bl_check_key_type(bl_key_type type, bl_error *error) {
    return (uint32_t)type < BL_ARRAY_LENGTH(key_type_names)
               ? BL_OK
               : bl_fail(error, BL_INVALID, "key type %u is unknown", (unsigned)type);
}

const char *bl_get_key_type_name(bl_key_type type) {
    return key_type_names[type];
}

static bl_status check_ranges(const bl_spec *spec, const bl_config *config, bl_error *error) {
    if (spec->fpr != 0 && !(spec->fpr > 0 && spec->fpr < 1))
        return bl_fail(error, BL_INVALID, "fpr must be above 0 and below 1, not %g", spec->fpr);
    if (!(spec->bits_per_key >= 0 && isfinite(spec->bits_per_key)))
        return bl_fail(error, BL_INVALID, "bits per key must be above 0 and finite, not %g",
                       spec->bits_per_key);
    if (spec->k > bl_get_max_k(config) && spec->k > BL_MAX_K)
        return bl_fail(error, BL_INVALID, "k must be from 1 to %" PRIu32 ", not %" PRIu32,
                       bl_get_max_k(config), spec->k);
    if (spec->k > bl_get_max_k(config))
        return bl_fail_unsupported(error, config, "takes k up to %" PRIu32 ", not %" PRIu32,
                                   bl_get_max_k(config), spec->k);
    if (spec->first_key != 0 && !bl_has_capability(config, BL_HAS_RANGE))
        return bl_fail_unsupported(error, config, "has no key range, so first_key must be 0");
    if (spec->n > BL_MAX_KEYS)
        return bl_fail(error, BL_INVALID, "n must be at most 2^48, not %" PRIu64, spec->n);
    BL_RETURN_IF_ERROR(bl_check_key_type(spec->key_type, error));
    for (size_t i = 0; i < BL_ARRAY_LENGTH(spec->reserved); i++) {
        if (spec->reserved[i] != 0)
            return bl_fail(error, BL_INVALID, "the reserved fields of bl_spec must be zero");
    }
    return BL_OK;
}

static bl_status check_size_fields(const bl_spec *spec, bl_error *error) {
    if ((spec->m != 0) + (spec->bytes != 0) + (spec->bits_per_key != 0) > 1)
        return bl_fail(error, BL_INVALID, "give only one of m, bits per key and bytes");
    if (spec->n == 0 && (spec->fpr != 0 || spec->bits_per_key != 0))
        return bl_fail(error, BL_INVALID, "%s needs n, the number of keys, to be at least 1",
                       spec->fpr != 0 ? "a target fpr" : "a size in bits per key");
    if (spec->fpr == 0 && !bl_has_explicit_size(spec))
        return bl_fail(error, BL_INVALID,
                       "filter size is unspecified: set m, bytes, or n with fpr or bits per key");
    return BL_OK;
}

uint64_t bl_get_requested_bits(const bl_spec *spec) {
    /* Rounded, so that 9.6 bits for each of 1,000 keys are 9,600 and not 9,601. */
    const double bits = spec->bytes != 0 ? 8 * (double)spec->bytes
                                         : fmax(1, round(spec->bits_per_key * (double)spec->n));
    return (uint64_t)fmin(bits, 0x1p63);
}

/* The hashes that a spec may select, apart from the weak ones. */
static const bl_hasher *const hashers[] = {&bl_hasher_default,  &bl_hasher_xxh3,
                                           &bl_hasher_xxh3_128, &bl_hasher_xxh64,
                                           &bl_hasher_murmur3,  &bl_hasher_mulfold};

const char *bl_hash_name_at(size_t index) {
    return index < BL_ARRAY_LENGTH(hashers) ? hashers[index]->name : nullptr;
}

static bl_status select_hasher(const bl_spec *spec, bl_config *config, bl_error *error) {
    const bl_hasher *own_hasher = config->hasher;
    if (own_hasher != nullptr &&
        (spec->hash == nullptr || strcasecmp(spec->hash, own_hasher->name) == 0))
        return BL_OK;
    const bl_hasher *requested = bl_find_weak_hasher(spec->hash);
    size_t index = 0;
    if (requested == nullptr && spec->hash != nullptr)
        BL_RETURN_IF_ERROR(bl_find_name_index(spec->hash, bl_hash_name_at, "hash", &index, error));
    if (requested == nullptr)
        requested = hashers[index];
    if (own_hasher != nullptr && requested == &bl_hasher_default)
        return BL_OK;
    if (own_hasher != nullptr)
        return bl_fail_unsupported(error, config, "has its own hash, %s, and cannot use %s",
                                   own_hasher->name, spec->hash);
    const bl_variant_ops *ops = config->variant->ops;
    if (requested->is_weak && !ops->accepts_weak_hashes)
        return bl_fail(error, BL_UNSUPPORTED, "hash %s requires a fixed-size Bloom filter, not %s",
                       requested->name, config->form);
    config->hasher = requested;
    return ops->adapt_to_hash != nullptr ? ops->adapt_to_hash(spec, config, error) : BL_OK;
}

static bl_status init_shape(const bl_spec *spec, bl_config *config, bl_error *error) {
    bl_shape *shape = &config->shape;
    (void)snprintf(shape->variant, sizeof shape->variant, "%s", config->form);
    shape->hash = config->hasher->name;
    shape->hash_words = config->hasher->word_count;
    shape->n = spec->n;
    shape->seed = spec->seed;
    shape->fpr_target = spec->fpr;
    shape->cell_bits = config->layout.cell_bits;
    shape->block_bits = config->layout.block_bits;
    shape->first_key = spec->first_key;
    if (spec->seed != 0 && !bl_has_capability(config, BL_HAS_SEED))
        return bl_fail_unsupported(error, config, "with hash %s takes no seed", shape->hash);
    return BL_OK;
}

static bl_status compute_shape_fprs(const bl_spec *spec, bl_config *config, bl_error *error) {
    const bl_variant_ops *ops = config->variant->ops;
    bl_shape *shape = &config->shape;
    shape->fpr_model = bl_evaluate_model(ops->compute_model_fpr, config);
    shape->fpr_floor =
        bl_evaluate_model(ops->compute_collision_fpr, config) * (1 - shape->fpr_model);
    if (bl_has_capability(config, BL_IS_BLOOM))
        shape->fpr_textbook = bl_compute_textbook_fpr(shape->n, shape->m, shape->k);
    /* The size that another system derives from a target may miss it. */
    if (bl_has_capability(config, BL_IS_FOREIGN) && !bl_has_explicit_size(spec))
        return BL_OK;
    const double expected_fpr = shape->fpr_model + shape->fpr_floor;
    if (shape->fpr_target != 0 && expected_fpr > shape->fpr_target)
        return bl_fail_unsupported(error, config,
                                   "of %" PRIu64 " bytes gives fpr %.3g at %" PRIu64
                                   " keys, which misses the target of %g",
                                   shape->bytes, expected_fpr, shape->n, shape->fpr_target);
    return BL_OK;
}

bl_status bl_find_isa(const char *name, const bl_isa **isa, bl_error *error) {
    size_t index = 0;
    if (name != nullptr)
        BL_RETURN_IF_ERROR(
            bl_find_name_index(name, bl_isa_name_at, "on this CPU, isa", &index, error));
    *isa = bl_get_isa(index);
    return BL_OK;
}

bl_status bl_resolve_config(const bl_spec *spec, bl_config *config, bl_error *error) {
    const bl_variant *variant = config->variant;
    config->shape.key_type = spec->key_type;
    if (variant->configure != nullptr)
        variant->configure(config);
    const bl_isa *isa;
    if (spec->isa != nullptr)
        BL_RETURN_IF_ERROR(bl_find_isa(spec->isa, &isa, error));
    BL_RETURN_IF_ERROR(check_ranges(spec, config, error));
    BL_RETURN_IF_ERROR(check_size_fields(spec, error));
    BL_RETURN_IF_ERROR(select_hasher(spec, config, error));
    BL_RETURN_IF_ERROR(init_shape(spec, config, error));
    BL_RETURN_IF_ERROR(variant->ops->compute_shape(spec, config, error));
    if (spec->slot_bits != 0 && config->shape.slot_bits == 0)
        return bl_fail_unsupported(error, config,
                                   "has cells of a fixed width, so slot_bits must be 0");
    return compute_shape_fprs(spec, config, error);
}
