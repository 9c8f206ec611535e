#include "variants/compat/rocksdb_ribbon_build.h"

#include "variants/alternatives/ribbon_sort.h"
#include "variants/compat/rocksdb_ribbon_sizing.h"
#include "variants/core/error.h"
#include "variants/core/key_batch.h"
#include "variants/core/memory.h"

/* Beyond the cache, words are first partitioned by their top bits, which order their starts. */
constexpr size_t MIN_PARTITIONED_KEYS = 1 << 17;
constexpr uint32_t PARTITION_BITS = 8;

typedef struct build_context {
    bl_filter *filter;
    bl_key_view keys;
    const uint64_t *hashes; /* or nullptr, to hash the keys */
    bl_ribbon_system system;
} build_context;

/* Returns the hashes of `count` keys from `first` on: the pre-computed ones, or else `buffer`. */
static const uint64_t *get_hashes(const build_context *build, size_t first, size_t count,
                                  uint64_t *buffer) {
    if (build->hashes != nullptr)
        return build->hashes + first;
    bl_hash_keys(build->filter, bl_slice_keys(build->keys, first, count), buffer);
    return buffer;
}

/* Zeroes the cells, at the size of `contents`. Changes nothing if out of memory. */
static bl_status reset_cells(bl_filter *filter, bl_rocksdb_contents contents) {
    bl_storage *storage = &filter->storage;
    bl_rocksdb_state state = bl_get_rocksdb_state(&storage->state);
    const uint64_t size_bytes = bl_get_rocksdb_cell_bytes(&state.plan, contents);
    if (size_bytes != storage->bytes && !bl_resize_cells(filter, size_bytes))
        return BL_NO_MEMORY;
    memset(storage->cells, 0, size_bytes);
    storage->m = contents.slot_count != 0 ? contents.slot_count : 8 * size_bytes;
    storage->k = contents.slot_count != 0 ? 1 : state.plan.bloom_k;
    state.contents = contents;
    bl_set_rocksdb_state(&storage->state, state);
    return BL_OK;
}

static bl_status build_bloom(const build_context *build) {
    BL_RETURN_IF_ERROR(reset_cells(build->filter, (bl_rocksdb_contents){.has_keys = true}));
    bl_storage *storage = &build->filter->storage;
    bl_add_batch_fn *add = bl_get_rocksdb_state(&storage->state).bloom_ops->batch.add;
    uint64_t buffer[BL_HASH_CHUNK_KEYS];
    for (size_t first = 0; first < build->keys.count; first += BL_HASH_CHUNK_KEYS) {
        const size_t count = bl_min_u64(build->keys.count - first, BL_HASH_CHUNK_KEYS);
        BL_RETURN_IF_ERROR(add(storage, get_hashes(build, first, count, buffer), count));
    }
    return BL_OK;
}

static void partition_words(const uint64_t *words, size_t count, uint64_t *partitioned_words) {
    uint32_t offsets[1 << PARTITION_BITS] = {};
    for (size_t i = 0; i < count; i++)
        offsets[words[i] >> (64 - PARTITION_BITS)]++;
    for (uint32_t i = 0, offset = 0; i < BL_ARRAY_LENGTH(offsets); i++) {
        const uint32_t word_count = offsets[i];
        offsets[i] = offset;
        offset += word_count;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t *target = &partitioned_words[offsets[words[i] >> (64 - PARTITION_BITS)]++];
        __builtin_prefetch((const uint8_t *)target + BL_CACHE_LINE_BYTES, 1);
        *target = words[i];
    }
}

/* Returns the number of distinct words. The rows are not in use yet, so they hold the unsorted
 * ones.
 */
static size_t load_system(const build_context *build, uint8_t seed) {
    const size_t key_count = build->keys.count;
    const bool is_partitioned = key_count >= MIN_PARTITIONED_KEYS;
    uint64_t *unsorted_words = (uint64_t *)build->system.rows;
    uint64_t *words = is_partitioned ? build->system.words : unsorted_words;
    const uint64_t expanded_seed = bl_expand_rocksdb_seed(seed);
    for (size_t first = 0; first < key_count; first += BL_HASH_CHUNK_KEYS) {
        const size_t count = bl_min_u64(key_count - first, BL_HASH_CHUNK_KEYS);
        const uint64_t *hashes = get_hashes(build, first, count, words + first);
        for (size_t i = 0; i < count; i++)
            words[first + i] = (hashes[i] ^ expanded_seed) * BL_ROCKSDB_WORD_FACTOR;
    }
    if (is_partitioned)
        partition_words(words, key_count, unsorted_words);
    return bl_sort_ribbon_words(&build->system, unsorted_words, key_count);
}

static bl_status solve_system(const build_context *build, bl_rocksdb_contents contents) {
    bl_filter *filter = build->filter;
    bl_band_ribbon_fn *band = bl_select_rocksdb_banding_kernel(filter->isa);
    for (uint32_t attempt = 0; attempt <= UINT8_MAX; attempt++, contents.seed++) {
        if (bl_get_rocksdb_slot_count(load_system(build, contents.seed)) > contents.slot_count)
            return BL_FULL;
        if (!band(&build->system))
            continue;
        BL_RETURN_IF_ERROR(reset_cells(filter, contents));
        bl_select_back_substitution_kernel(filter->isa)(&build->system, contents.layout, 0,
                                                        filter->storage.cells);
        return BL_OK;
    }
    return bl_get_rocksdb_state(&filter->storage.state).plan.bloom_bytes != 0 ? build_bloom(build)
                                                                              : BL_FULL;
}

/* The scratch memory has the words, then the block ends, and then the rows. */
static uint64_t get_words_bytes(uint64_t key_count) {
    return bl_round_up((key_count + BL_RIBBON_PADDING_WORDS) * sizeof(uint64_t),
                       BL_CACHE_LINE_BYTES);
}

static uint64_t get_rows_offset(uint64_t slot_count, uint64_t key_count) {
    return get_words_bytes(key_count) +
           bl_round_up(slot_count / BL_RIBBON_BLOCK_SLOTS * sizeof(uint32_t), BL_CACHE_LINE_BYTES);
}

uint64_t bl_get_rocksdb_scratch_bytes(uint64_t slot_count, uint64_t key_count) {
    return bl_round_allocation_size(
        get_rows_offset(slot_count, key_count) +
        bl_max_u64(slot_count * sizeof(bl_ribbon_row), key_count * sizeof(uint64_t)));
}

static bl_status build_ribbon(build_context *build, bl_rocksdb_contents contents) {
    const size_t key_count = build->keys.count;
    if (key_count > UINT32_MAX)
        return BL_FULL;
    const uint64_t scratch_bytes = bl_get_rocksdb_scratch_bytes(contents.slot_count, key_count);
    uint8_t *scratch = bl_allocate_zeroed(scratch_bytes);
    if (scratch == nullptr)
        return BL_NO_MEMORY;
    build->system = (bl_ribbon_system){
        .block_count = contents.slot_count / BL_RIBBON_BLOCK_SLOTS,
        .start_count = bl_get_rocksdb_start_count(contents.slot_count),
        .words = (uint64_t *)scratch,
        .block_ends = (uint32_t *)(scratch + get_words_bytes(key_count)),
        .rows = (bl_ribbon_row *)(scratch + get_rows_offset(contents.slot_count, key_count))};
    const bl_status status = solve_system(build, contents);
    bl_free_memory(scratch, scratch_bytes);
    return status;
}

bl_status bl_build_rocksdb_ribbon(bl_filter *filter, bl_key_view keys, const uint64_t *hashes,
                                  uint32_t) {
    const bl_rocksdb_plan plan = bl_get_rocksdb_state(&filter->storage.state).plan;
    if (keys.count == 0)
        return reset_cells(filter, bl_select_rocksdb_contents(&plan, 0));
    build_context build = {.filter = filter, .keys = keys, .hashes = hashes};
    uint64_t buffer[1];
    const uint64_t first_hash = *get_hashes(&build, 0, 1, buffer);
    bl_rocksdb_contents contents = bl_select_rocksdb_contents(&plan, first_hash);
    contents.seed = (uint8_t)first_hash;
    contents.has_keys = true;
    return contents.slot_count != 0 ? build_ribbon(&build, contents) : build_bloom(&build);
}
