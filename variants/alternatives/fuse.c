/* The binary fuse filter of Graf and Lemire, with three probes: small and fast, but static. */
#include <math.h>
#include <string.h>

#include "kernels/alternatives/alternatives.h"
#include "variants/alternatives/slot_sizing.h"
#include "variants/core/key_batch.h"
#include "variants/core/memory.h"
#include "variants/format/section.h"
#include "variants/model/fpr.h"

constexpr uint32_t MAX_SEED_COUNT = 256;

static uint64_t get_min_cell_count(const bl_config *, uint64_t key_count) {
    const double n = fmax(2, (double)key_count);
    return (uint64_t)(n * fmax(1.125, 0.875 + 0.25 * log(1e6) / log(n)));
}

/* Rounding may reach the next power of two, which is a multiple of its own, longer segment too. */
static uint64_t round_cell_count(uint64_t cell_count) {
    if (cell_count <= BL_FUSE_MIN_CELLS)
        return BL_FUSE_MIN_CELLS;
    return bl_round_up(cell_count, bl_get_fuse_segment_length(cell_count));
}

static uint64_t get_size_bytes(const bl_config *config, const bl_spec *, uint64_t cell_count) {
    return cell_count * config->layout.cell_bits / 8;
}

static double compute_model_fpr(const bl_config *config) {
    return 1.0 / (1U << config->layout.cell_bits);
}

static double compute_collision_fpr(const bl_config *config) {
    return bl_compute_collision_fpr(config->shape.n, 0x1p64 / (BL_FUSE_COUNT_MASK + 1));
}

/* Each key assigns one distinct cell a uniformly random value, which may be zero. */
static void compute_stats(const bl_filter *filter, bl_stats *stats) {
    const bl_storage *storage = &filter->storage;
    uint64_t nonzero_count = 0;
    for (uint64_t i = 0; i < storage->m && storage->bytes == storage->m; i++)
        nonzero_count += storage->cells[i] != 0;
    for (uint64_t i = 0; i < storage->m && storage->bytes != storage->m; i++)
        nonzero_count += ((const uint16_t *)storage->cells)[i] != 0;
    stats->cells_set = nonzero_count;
    stats->fpr_now = compute_model_fpr(&filter->config);
    stats->keys_estimated = (double)nonzero_count / (1 - stats->fpr_now);
}

/* ---- Building ---- */

typedef struct build_context {
    bl_filter *filter;
    bl_key_view keys;
    const uint64_t *hashes; /* or nullptr, to hash the keys */
    bl_storage storage;     /* with the current seed index, and the width of `hashes` */
    uint64_t *sums;
    uint32_t *queue;
} build_context;

/* Returns *count hashes from `first` on: the pre-computed ones, or new ones in `chunk`. */
static const uint64_t *get_hashes(const build_context *build, size_t first, uint64_t *chunk,
                                  size_t *count) {
    *count = build->keys.count - first;
    if (build->hashes != nullptr)
        return build->hashes + first * build->storage.hash_words;
    bl_key_view remaining = bl_slice_keys(build->keys, first, *count);
    *count = bl_hash_next_chunk(build->filter, &remaining, chunk).count;
    return chunk;
}

static bool has_capacity_for(const build_context *build, uint64_t key_count) {
    return get_min_cell_count(nullptr, key_count) <= build->storage.m;
}

/* Requires `sums` to be zero, and zeroes it again on failure. */
static bool try_peeling(build_context *build) {
    const bl_fuse_builder *builder = bl_select_fuse_builder(build->filter->isa);
    uint64_t chunk[BL_HASH_CHUNK_WORDS];
    for (size_t first = 0, count; first < build->keys.count; first += count) {
        const uint64_t *hashes = get_hashes(build, first, chunk, &count);
        builder->add(&build->storage, build->sums, hashes, count);
    }
    if (builder->solve(&build->storage, build->sums, build->queue, build->keys.count)) {
        build->filter->storage.state = build->storage.state;
        return true;
    }
    memset(build->sums, 0, build->storage.m * sizeof *build->sums);
    return false;
}

/* Uses `sums` as a hash set with linear probing. A key's lowest bit is set, so 0 marks a free slot.
 * Returns false if the distinct keys exceed the capacity. */
static bool collect_distinct_hashes(build_context *build, size_t *distinct_count) {
    const uint64_t m = build->storage.m;
    const size_t hash_words = build->storage.hash_words;
    const size_t max_count = m - m / 9; /* above any capacity */
    uint64_t chunk[BL_HASH_CHUNK_WORDS];
    *distinct_count = 0;
    for (size_t first = 0, count; first < build->keys.count; first += count) {
        const uint64_t *hash = get_hashes(build, first, chunk, &count);
        for (size_t i = 0; i < count; i++, hash += hash_words) {
            const uint64_t key =
                ((hash_words == 2 ? hash[0] ^ hash[1] : hash[0]) & ~BL_FUSE_COUNT_MASK) | 1;
            uint64_t slot = (bl_scramble_seed(key) >> 32) * m >> 32;
            while (build->sums[slot] != 0 && build->sums[slot] != key)
                slot = slot + 1 == m ? 0 : slot + 1;
            *distinct_count += build->sums[slot] == 0;
            build->sums[slot] = key;
            if (*distinct_count > max_count)
                return false;
        }
    }
    return has_capacity_for(build, *distinct_count);
}

static bl_status build_from_distinct_hashes(build_context *build) {
    size_t count;
    if (!collect_distinct_hashes(build, &count))
        return BL_FULL;
    const uint64_t scratch_bytes = (count + 1) * sizeof(uint64_t);
    uint64_t *distinct_hashes = bl_allocate_zeroed(scratch_bytes);
    if (distinct_hashes == nullptr)
        return BL_NO_MEMORY;
    for (uint64_t slot = 0, copied_count = 0; slot < build->storage.m; slot++) {
        distinct_hashes[copied_count] = build->sums[slot];
        copied_count += build->sums[slot] != 0;
        build->sums[slot] = 0;
    }
    /* Without duplicates, seed 0 has already failed. */
    uint32_t *seed_index = &build->storage.state.fuse.seed_index;
    *seed_index = count == build->keys.count;
    build->keys = (bl_key_view){.count = count};
    build->hashes = distinct_hashes;
    build->storage.hash_words = 1;
    while (*seed_index < MAX_SEED_COUNT && !try_peeling(build))
        ++*seed_index;
    bl_free_memory(distinct_hashes, scratch_bytes);
    return *seed_index < MAX_SEED_COUNT ? BL_OK : BL_FULL;
}

/* Addition commutes, so the cells depend only on the set of keys. */
static bl_status build_filter(bl_filter *filter, bl_key_view keys, const uint64_t *hashes,
                              uint32_t) {
    build_context build = {
        .filter = filter, .keys = keys, .hashes = hashes, .storage = filter->storage};
    build.storage.state.fuse.seed_index = 0;
    const uint64_t m = build.storage.m;
    const uint64_t scratch_bytes =
        bl_round_allocation_size(m * sizeof *build.sums + (m + 1) * sizeof *build.queue);
    build.sums = bl_allocate_zeroed(scratch_bytes);
    if (build.sums == nullptr)
        return BL_NO_MEMORY;
    build.queue = (uint32_t *)(build.sums + m);
    const bl_status status = has_capacity_for(&build, keys.count) && try_peeling(&build)
                                 ? BL_OK
                                 : build_from_distinct_hashes(&build);
    bl_free_memory(build.sums, scratch_bytes);
    return status;
}

/* ---- State: the index of the seed with which peeling succeeded ---- */

static void clear_state(bl_filter *filter) {
    filter->storage.state.fuse.seed_index = 0;
}

static void copy_state(bl_filter *target, const bl_filter *source) {
    target->storage.state = source->storage.state;
}

static void write_header(const bl_filter *filter, bl_section_header *header) {
    header->seed_index = filter->storage.state.fuse.seed_index;
}

static bl_status read_header(const bl_section_header *header, bl_config *config, bl_error *error) {
    config->state.fuse.seed_index = header->seed_index;
    return bl_resolve_header(header, 0, config, error);
}

static const bl_variant_ops fuse_ops = {
    .compute_shape = bl_compute_slot_shape,
    .compute_model_fpr = compute_model_fpr,
    .compute_collision_fpr = compute_collision_fpr,
    .clear = clear_state,
    .copy_state = copy_state,
    .compute_stats = compute_stats,
    .build = build_filter,
    .write_header = write_header,
    .read_header = read_header,
    .costs = {.build_scratch_bytes_per_cell = 20, .build_cost_factor = 4, .lookup_cache_lines = 3},
};

const bl_variant bl_variant_fuse = {
    .info.name = "fuse",
    .info.summary = "binary fuse: three cells xor to a fingerprint; built once from all keys",
    .info.parameters = "bits=8|16 (8)",
    .info.forms = (const char *const[]){"fuse", "fuse:bits=16", nullptr},
    .info.capabilities = BL_IS_STATIC | BL_MAY_REFUSE | BL_HAS_SEED | BL_HAS_MODEL,
    .ops = &fuse_ops,
    .params = {BL_PARAM("bits", layout.cell_bits, .default_value = 8)},
    .select_kernel = bl_select_fuse_kernel,
    .slot_sizing = &(const bl_slot_sizing){UINT64_C(1) << 32, get_min_cell_count, round_cell_count,
                                           get_size_bytes},
    .max_k = 3,
};
