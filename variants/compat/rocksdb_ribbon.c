/* RocksDB's Standard128Ribbon, with its fallback to a Bloom filter: what NewRibbonFilterPolicy()
 * writes to a full filter block. */
#include <math.h>

#include "variants/compat/rocksdb_block.h"
#include "variants/compat/rocksdb_ribbon_build.h"
#include "variants/compat/rocksdb_ribbon_sizing.h"
#include "variants/format/section.h"

/* The flags of a header's seed_index, above the seed. */
constexpr uint32_t HAS_KEYS_FLAG = 1 << 8;
constexpr uint32_t IS_BLOOM_FLAG = 1 << 9;

static bl_rocksdb_contents get_contents(const bl_filter *filter) {
    return bl_get_rocksdb_contents(&filter->storage.state);
}

static void set_seed(bl_variant_state *target, uint8_t seed, bool has_keys) {
    bl_rocksdb_state state = bl_get_rocksdb_state(target);
    state.contents.seed = seed;
    state.contents.has_keys = has_keys;
    bl_set_rocksdb_state(target, state);
}

/* The blocks before this one have no column. A tiny input may claim millions of them. */
static uint64_t get_first_stored_block(bl_ribbon_layout layout) {
    return layout.column_count == 1 ? layout.narrow_block_count : 0;
}

/* ---- Life cycle ---- */

static bl_status bind_bloom_kernel(bl_filter *filter, bl_error *) {
    bl_rocksdb_state state = bl_get_rocksdb_state(&filter->storage.state);
    state.bloom_ops =
        &bl_select_rocksdb_kernel(filter->isa, filter->config.layout, &filter->storage)->hash_ops;
    bl_set_rocksdb_state(&filter->storage.state, state);
    return BL_OK;
}

static void clear_state(bl_filter *filter) {
    set_seed(&filter->storage.state, 0, false);
}

static void copy_state(bl_filter *target, const bl_filter *source) {
    target->storage.state = source->storage.state;
    target->storage.m = source->storage.m;
    target->storage.k = source->storage.k;
    (void)bind_bloom_kernel(target, nullptr);
}

static void compute_bloom_stats(const bl_filter *filter, bl_stats *stats) {
    const bl_rocksdb_plan plan = bl_get_rocksdb_state(&filter->storage.state).plan;
    const bl_filter bloom = {.storage = filter->storage,
                             .isa = filter->isa,
                             .config = bl_get_rocksdb_bloom_config(&plan, 0)};
    bl_get_ops(&bloom)->compute_stats(&bloom, stats);
}

/* A free slot is zero, and each key gives one slot a uniformly random value. */
static void compute_stats(const bl_filter *filter, bl_stats *stats) {
    const bl_rocksdb_contents contents = get_contents(filter);
    if (!contents.has_keys)
        return;
    if (contents.slot_count == 0) {
        compute_bloom_stats(filter, stats);
        return;
    }
    const uint32_t *words = (const uint32_t *)filter->storage.cells;
    for (uint64_t block = get_first_stored_block(contents.layout), i = 0;
         block < contents.slot_count / BL_RIBBON_BLOCK_SLOTS; block++) {
        uint32_t nonzero_bits = 0;
        for (; i < bl_get_ribbon_word_index(contents.layout, block + 1); i++)
            nonzero_bits |= words[i];
        stats->cells_set += (uint64_t)__builtin_popcount(nonzero_bits);
    }
    stats->cells_set = bl_max_u64(stats->cells_set, 1);
    stats->fpr_now = bl_compute_rocksdb_solution_fpr(contents);
    const double narrow_fraction =
        (double)contents.layout.narrow_block_count * BL_RIBBON_BLOCK_SLOTS / contents.slot_count;
    const double zero_probability = ldexp(1 + narrow_fraction, -(int)contents.layout.column_count);
    stats->keys_estimated =
        fmin((double)stats->cells_set / (1 - zero_probability), contents.slot_count);
}

/* Slots of one bit are those of a Bloom filter, unless k is 1 too. */
static void adjust_cost_hints(const bl_config *, const bl_shape *shape, bl_cost_hints *hints) {
    const bool is_bloom = shape->k > 1;
    hints->build_scratch_bytes = is_bloom ? 0 : bl_get_rocksdb_scratch_bytes(shape->m, shape->m);
    const uint32_t window_bytes =
        BL_RIBBON_WINDOW_BLOCKS * shape->cell_bits * BL_RIBBON_BLOCK_SLOTS / 8;
    hints->positive_lookup_cache_lines = 1 + window_bytes / BL_CACHE_LINE_BYTES;
    hints->negative_lookup_cache_lines = hints->positive_lookup_cache_lines;
}

/* ---- Filter files ---- */

static void write_header(const bl_filter *filter, bl_section_header *header) {
    const bl_rocksdb_contents contents = get_contents(filter);
    header->seed_index = contents.slot_count == 0 ? IS_BLOOM_FLAG : contents.seed;
    header->seed_index |= contents.has_keys ? HAS_KEYS_FLAG : 0;
}

static bl_status read_header(const bl_section_header *header, bl_config *config, bl_error *error) {
    if (header->seed_index & IS_BLOOM_FLAG)
        bl_set_rocksdb_state(&config->state, (bl_rocksdb_state){.plan.bloom_k = 1});
    else
        config->shape.slot_bits = bl_fit_rocksdb_slot_bits(header->m, header->cell_bytes);
    BL_RETURN_IF_ERROR(bl_resolve_header(header, 0, config, error));
    const bool has_keys = header->seed_index & HAS_KEYS_FLAG;
    set_seed(&config->state, has_keys ? (uint8_t)header->seed_index : 0, has_keys);
    return BL_OK;
}

static uint64_t get_used_bytes(const bl_filter *filter) {
    const bl_rocksdb_contents contents = get_contents(filter);
    if (!contents.has_keys)
        return 0;
    return contents.slot_count != 0 ? bl_get_rocksdb_solution_bytes(contents)
                                    : filter->storage.bytes;
}

static bl_status validate_cells(const bl_filter *filter, bl_error *error) {
    for (uint64_t offset = get_used_bytes(filter); offset < filter->storage.bytes; offset++) {
        if (filter->storage.cells[offset] != 0)
            return bl_fail_corrupt(error, "the unused byte at offset %" PRIu64 " is not zero",
                                   offset);
    }
    return BL_OK;
}

/* ---- RocksDB's blocks. Within a group they go column by column, and the cells block by block. */

static bl_framing get_framing(const bl_filter *filter) {
    const bl_rocksdb_contents contents = get_contents(filter);
    if (!contents.has_keys)
        return (bl_framing){};
    if (contents.slot_count == 0)
        return bl_frame_rocksdb_bloom(get_used_bytes(filter), filter->storage.k);
    return bl_frame_rocksdb_ribbon(get_used_bytes(filter), contents.slot_count / BL_RIBBON_WIDTH,
                                   contents.seed);
}

/* Returns the index in the cells of the 32-bit word at `body_index` in RocksDB's order. */
static uint64_t get_cell_index(bl_ribbon_layout layout, uint64_t body_index) {
    const uint64_t narrow_word_count = bl_get_ribbon_word_index(layout, layout.narrow_block_count);
    const bool is_narrow = body_index < narrow_word_count;
    const uint32_t column_count = layout.column_count - is_narrow;
    const uint32_t index_in_group = (uint32_t)(body_index - (is_narrow ? 0 : narrow_word_count)) %
                                    (column_count * BL_ROCKSDB_GROUP_BLOCKS);
    const uint32_t block = index_in_group % BL_ROCKSDB_GROUP_BLOCKS;
    return body_index - index_in_group + (uint64_t)block * column_count +
           index_in_group / BL_ROCKSDB_GROUP_BLOCKS;
}

static void copy_body(const bl_filter *filter, uint64_t offset, size_t size_bytes, void *body) {
    const bl_rocksdb_contents contents = get_contents(filter);
    const uint32_t *words = (const uint32_t *)filter->storage.cells;
    for (size_t i = 0; i < size_bytes; i += sizeof *words) {
        const uint64_t index = (offset + i) / sizeof *words;
        memcpy((uint8_t *)body + i,
               &words[contents.slot_count != 0 ? get_cell_index(contents.layout, index) : index],
               sizeof *words);
    }
}

static void finish_import(bl_filter *filter, const bl_input_edges *edges) {
    set_seed(&filter->storage.state, bl_get_rocksdb_ribbon_seed(edges), true);
    const bl_rocksdb_contents contents = get_contents(filter);
    uint32_t *words = (uint32_t *)filter->storage.cells;
    uint32_t group[BL_ROCKSDB_GROUP_BLOCKS * BL_RIBBON_MAX_COLUMNS];
    for (uint64_t block = get_first_stored_block(contents.layout);
         block < contents.slot_count / BL_RIBBON_BLOCK_SLOTS; block += BL_ROCKSDB_GROUP_BLOCKS) {
        const uint64_t first = bl_get_ribbon_word_index(contents.layout, block);
        const uint64_t count =
            bl_get_ribbon_word_index(contents.layout, block + BL_ROCKSDB_GROUP_BLOCKS) - first;
        memcpy(group, words + first, count * sizeof *words);
        for (uint64_t i = 0; i < count; i++)
            words[get_cell_index(contents.layout, first + i)] = group[i];
    }
}

static const bl_variant_ops rocksdb_ribbon_ops = {
    .compute_shape = bl_compute_rocksdb_ribbon_shape,
    .compute_model_fpr = bl_compute_rocksdb_ribbon_fpr,
    .compute_collision_fpr = bl_compute_rocksdb_ribbon_collision_fpr,
    .compute_fpr_deviation = bl_compute_rocksdb_ribbon_fpr_deviation,
    .init = bind_bloom_kernel,
    .clear = clear_state,
    .copy_state = copy_state,
    .compute_stats = compute_stats,
    .build = bl_build_rocksdb_ribbon,
    .write_header = write_header,
    .read_header = read_header,
    .validate = validate_cells,
    .costs = {.extra_hash_ns = 3, .build_cost_factor = 6, .adjust_hints = adjust_cost_hints},
};

const bl_variant bl_variant_rocksdb_ribbon = {
    BL_NAME_WITHOUT_PARAMS("rocksdb-ribbon"),
    .info.summary = "RocksDB's Ribbon filter, bit for bit; sized in Bloom-equivalent bits per key",
    .info.capabilities = BL_IS_FOREIGN | BL_HAS_OWN_HASH | BL_HAS_MODEL | BL_IS_STATIC |
                         BL_MAY_REFUSE | BL_CAN_EXPORT,
    .info.default_bits_per_key = BL_ROCKSDB_DEFAULT_BITS_PER_KEY,
    .ops = &rocksdb_ribbon_ops,
    .select_kernel = bl_select_rocksdb_ribbon_kernel,
    .hasher = &bl_hasher_xxph3,
    .max_k = BL_ROCKSDB_MAX_K,
    .format = &(const bl_compat_format){.get_framing = get_framing,
                                        .parse_framing = bl_parse_rocksdb_block,
                                        .copy_body = copy_body,
                                        .finish_import = finish_import},
};
