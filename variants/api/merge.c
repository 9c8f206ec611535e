/* Public calls on two filters: merge, copy and tile. */
#include "variants/core/config.h"
#include "variants/core/error.h"
#include "variants/core/filter.h"
#include "variants/core/key_type.h"

static bool match_string(const char *field, const char *a, const char *b, bl_error *error) {
    if (strcmp(a, b) != 0)
        bl_set_error(error, BL_MISMATCH, "the filters differ in %s: %s and %s", field, a, b);
    return strcmp(a, b) == 0;
}

static bool match_integer(const char *field, uint64_t a, uint64_t b, bl_error *error) {
    if (a != b)
        bl_set_error(error, BL_MISMATCH, "the filters differ in %s: %" PRIu64 " and %" PRIu64,
                     field, a, b);
    return a == b;
}

static bool match_slot_bits(double a, double b, bl_error *error) {
    if (a != b)
        bl_set_error(error, BL_MISMATCH, "the filters differ in slot_bits: %g and %g", a, b);
    return a == b;
}

/* Two forms are compatible if they differ only in how they choose m and k. The hasher implies the
 * double hashing scheme. */
static bool has_same_probes(const bl_config *a, const bl_config *b) {
    return a->variant == b->variant && a->hasher == b->hasher &&
           a->select_kernel == b->select_kernel && a->layout.cell_bits == b->layout.cell_bits &&
           a->layout.block_bits == b->layout.block_bits &&
           a->layout.sector_count == b->layout.sector_count;
}

/* A filter without keys of a known type must still merge with one whose type was inferred. */
static bool match_key_types(const bl_filter *first, const bl_filter *second, bl_error *error) {
    const bl_key_type a = bl_shape_of(first)->key_type;
    const bl_key_type b = bl_shape_of(second)->key_type;
    return bl_can_infer_key_type(second, a) || bl_can_infer_key_type(first, b) ||
           match_string("key type", bl_get_key_type_name(a), bl_get_key_type_name(b), error);
}

static void merge_key_kinds(bl_filter *target, const bl_filter *source) {
    const bl_key_type type = bl_infer_key_type(source);
    if (type != BL_KEY_TEXT || source->has_other_keys || source->has_i32_keys)
        bl_record_key_type(target, type);
}

static bool check_shapes_match(const bl_filter *first, const bl_filter *second, bl_error *error) {
    const bl_shape *a = bl_shape_of(first);
    const bl_shape *b = bl_shape_of(second);
    return (has_same_probes(&first->config, &second->config) ||
            match_string("variant", a->variant, b->variant, error)) &&
           match_integer("m", a->m, b->m, error) && match_integer("k", a->k, b->k, error) &&
           match_slot_bits(a->slot_bits, b->slot_bits, error) &&
           match_string("hash", a->hash, b->hash, error) &&
           match_integer("first key", a->first_key, b->first_key, error) &&
           match_key_types(first, second, error);
}

bl_status bl_merge(bl_filter *target, const bl_filter *source, bl_error *error) {
    const bl_shape *a = bl_shape_of(target);
    const bl_shape *b = bl_shape_of(source);
    if (!check_shapes_match(target, source, error) ||
        !match_integer("seed", a->seed, b->seed, error))
        return BL_MISMATCH;
    if ((a->capabilities & BL_CAN_MERGE) == 0)
        return bl_fail(error, BL_UNSUPPORTED, "%s filters cannot be merged", a->variant);
    bl_get_ops(target)->merge_cells(&target->config, target->storage.cells, source->storage.cells,
                                    a->bytes);
    merge_key_kinds(target, source);
    return BL_OK;
}

bl_status bl_copy(bl_filter *target, const bl_filter *source, bl_error *error) {
    const bl_shape *shape = bl_shape_of(source);
    if (!check_shapes_match(target, source, error))
        return BL_MISMATCH;
    if (source->storage.cells == nullptr)
        return bl_fail(error, BL_UNSUPPORTED, "%s filters cannot be copied", shape->variant);
    if (target->storage.bytes != shape->bytes && !bl_resize_cells(target, shape->bytes))
        return bl_fail_allocation(error, shape->bytes, shape->variant);
    memmove(target->storage.cells, source->storage.cells, shape->bytes);
    if (bl_get_ops(target)->copy_state != nullptr)
        bl_get_ops(target)->copy_state(target, source);
    bl_set_seed(target, shape->seed);
    if (target != source)
        bl_clear_key_kinds(target);
    merge_key_kinds(target, source);
    return BL_OK;
}

bl_status bl_fill_by_tiling(bl_filter *target, const bl_filter *tile, bl_error *error) {
    const bl_shape *shape = bl_shape_of(target);
    if (!bl_get_ops(target)->costs.supports_tiling)
        return bl_fail(error, BL_UNSUPPORTED, "%s filters do not support tiling", shape->variant);
    if (!match_string("variant", shape->variant, bl_shape_of(tile)->variant, error))
        return BL_MISMATCH;
    if (bl_get_ops(target)->fill_by_tiling != nullptr) {
        bl_get_ops(target)->fill_by_tiling(target, tile);
        return BL_OK;
    }
    const uint64_t tile_bytes = tile->storage.m * shape->cell_bits / 8;
    if (tile_bytes == 0)
        return bl_fail(error, BL_INVALID, "the tile has m = %" PRIu64 ", less than one byte",
                       tile->storage.m);
    const uint64_t target_bytes = shape->m * shape->cell_bits / 8;
    for (uint64_t offset = 0; offset < target_bytes; offset += tile_bytes)
        memmove(target->storage.cells + offset, tile->storage.cells,
                bl_min_u64(tile_bytes, target_bytes - offset));
    return BL_OK;
}
