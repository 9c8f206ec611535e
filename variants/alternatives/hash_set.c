/* An exact hash set: the baseline for the memory and time of the filters. */
#include "kernels/alternatives/alternatives.h"
#include "variants/alternatives/slot_sizing.h"
#include "variants/core/error.h"
#include "variants/format/section.h"
#include "variants/hash/bytes.h"

constexpr uint64_t MAX_STRING_BYTES = (UINT64_C(1) << BL_HASH_SET_LENGTH_BITS) - 1;
constexpr uint64_t MAX_STORAGE_BYTES =
    UINT64_C(1) << (64 - BL_HASH_SET_LENGTH_BITS); /* the range of a string offset */
constexpr uint64_t MIN_GROWTH_BYTES = 256;

static void configure_slots(bl_config *config) {
    const size_t key_bytes = bl_get_numeric_key_bytes(config->shape.key_type);
    config->layout.cell_bits = key_bytes == sizeof(int32_t) ? 32 : 64;
    config->state.hash_set.has_strings = key_bytes == 0;
}

/* Sizes for a load factor of 3/4. At the maximum of 7/8, a lookup is twice as slow. */
static uint64_t get_min_slot_count(const bl_config *, uint64_t key_count) {
    return bl_div_ceil(key_count * 4, 3);
}

static uint64_t round_slot_count(uint64_t slot_count) {
    return bl_round_up(slot_count, BL_HASH_SET_GROUP_SLOTS);
}

static uint64_t get_slots_offset(uint64_t slot_count) {
    return sizeof(bl_hash_set_header) +
           slot_count / BL_HASH_SET_GROUP_SLOTS * BL_HASH_SET_GROUP_BYTES;
}

static uint64_t get_strings_offset(const bl_config *config, uint64_t slot_count) {
    return get_slots_offset(slot_count) + slot_count * config->layout.cell_bits / 8;
}

static uint64_t get_size_bytes(const bl_config *config, const bl_spec *spec, uint64_t slot_count) {
    const uint64_t string_bytes =
        config->state.hash_set.has_strings ? spec->n * spec->key_bytes : 0;
    return get_strings_offset(config, slot_count) + string_bytes;
}

static bl_status compute_shape(const bl_spec *spec, bl_config *config, bl_error *error) {
    if (spec->key_bytes > MAX_STRING_BYTES ||
        (double)spec->n * (double)spec->key_bytes > (double)MAX_STORAGE_BYTES / 4)
        return bl_fail_unsupported(error, config,
                                   "requires key_bytes < 16 MiB and n * key_bytes <= 256 GiB");
    bl_spec sized_spec = *spec;
    if (spec->key_type == BL_KEY_UUID)
        sized_spec.key_bytes = BL_UUID_BYTES;
    return bl_compute_slot_shape(&sized_spec, config, error);
}

static bool grow_storage(bl_storage *storage) {
    const uint64_t size_bytes = storage->bytes + storage->bytes / 4 + MIN_GROWTH_BYTES;
    return size_bytes < MAX_STORAGE_BYTES &&
           bl_resize_cells(storage->state.hash_set.owner, size_bytes);
}

static bl_status init_state(bl_filter *filter, bl_error *) {
    filter->storage.state.hash_set.grow_storage = grow_storage;
    filter->storage.state.hash_set.owner = filter;
    return BL_OK;
}

/* The string area may have grown beyond the size that m implies. */
static bl_status read_header(const bl_section_header *header, bl_config *config, bl_error *error) {
    const bl_status status = bl_resolve_header(header, 0, config, error);
    config->shape.bytes = bl_max_u64(config->shape.bytes, header->cell_bytes);
    return status;
}

static bl_hash_set_header get_set_header(const bl_filter *filter) {
    return *(const bl_hash_set_header *)filter->storage.cells;
}

static void compute_stats(const bl_filter *filter, bl_stats *stats) {
    stats->cells_set = get_set_header(filter).key_count;
    stats->keys_estimated = (double)stats->cells_set;
}

/* The kernel requires a free slot, a correct key count, and every string to be within bounds. */
static bl_status validate_cells(const bl_filter *filter, bl_error *error) {
    const bl_storage *storage = &filter->storage;
    const bl_hash_set_header header = get_set_header(filter);
    const bool has_strings = storage->state.hash_set.has_strings;
    const uint64_t area_bytes = storage->bytes - get_strings_offset(&filter->config, storage->m);
    if (header.string_bytes > area_bytes || (!has_strings && area_bytes != 0))
        return bl_fail_corrupt(error, "inconsistent hash set: wrong size of the string area");
    const uint8_t *tags = storage->cells + sizeof header;
    const uint64_t *slots = (const uint64_t *)(storage->cells + get_slots_offset(storage->m));
    uint64_t used_slot_count = 0;
    for (uint64_t i = 0; i < storage->m; i++) {
        used_slot_count += tags[i + i / BL_HASH_SET_GROUP_SLOTS] != 0;
        if (has_strings && (slots[i] >> BL_HASH_SET_LENGTH_BITS) + (slots[i] & MAX_STRING_BYTES) >
                               header.string_bytes)
            return bl_fail_corrupt(error, "inconsistent hash set: a string is out of bounds");
    }
    if (header.key_count != used_slot_count ||
        header.key_count > bl_get_hash_set_capacity(storage->m))
        return bl_fail_corrupt(error, "inconsistent hash set: invalid key count");
    return BL_OK;
}

static const bl_variant_ops hash_set_ops = {
    .compute_shape = compute_shape,
    .init = init_state,
    .compute_stats = compute_stats,
    .read_header = read_header,
    .validate = validate_cells,
    .costs = {.lookup_cache_lines = 1},
};

const bl_variant bl_variant_hash_set = {
    BL_NAME_WITHOUT_PARAMS("hash-set"),
    .info.summary = "the keys themselves, with open addressing; exact",
    .info.capabilities = BL_IS_EXACT | BL_STORES_KEYS | BL_MAY_REFUSE | BL_HAS_SEED | BL_HAS_MODEL,
    .ops = &hash_set_ops,
    .configure = configure_slots,
    .select_kernel = bl_select_hash_set_kernel,
    .slot_sizing = &(const bl_slot_sizing){UINT64_C(1) << 36, get_min_slot_count, round_slot_count,
                                           get_size_bytes},
    .max_k = 1,
};
