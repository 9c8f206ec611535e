#include "variants/alternatives/ribbon_build.h"

#include "variants/alternatives/ribbon_bumping.h"
#include "variants/alternatives/ribbon_geometry.h"
#include "variants/alternatives/ribbon_partition.h"
#include "variants/alternatives/ribbon_sort.h"
#include "variants/core/key_batch.h"
#include "variants/core/memory.h"
#include "variants/core/threads.h"

/* A thread claims this many keys at a time, and is not started for fewer. */
constexpr size_t KEYS_PER_CLAIM = (size_t)16 * BL_HASH_CHUNK_KEYS;

/* A thread takes about 3 MB. Beyond the first few, these limit that to 1.6 bytes a key. */
constexpr uint32_t UNLIMITED_THREAD_COUNT = 8;
constexpr uint32_t MIN_SHARDS_PER_THREAD = 32;

constexpr int64_t BACKLOG_STEP = 16;

/* Without bumping, the first layer is the only one. */
enum : size_t { FIRST_LAYER, SECOND_LAYER, MAX_LAYER_COUNT };

typedef struct worker {
    bl_shard_writer writers[MAX_LAYER_COUNT];
    bl_ribbon_system system;
    uint64_t *unsorted_words;
} worker;

typedef struct build_context {
    bl_ribbon_geometry geometry;
    uint64_t key_capacity;
    size_t layer_count;
    bl_shard_set layers[MAX_LAYER_COUNT];
    uint32_t thread_count;
    worker *workers;
    /* A build can fail after it has written some shards, so it saves a filter that has keys. */
    uint64_t backup_bytes;
    uint8_t *cell_backup;

    const bl_filter *filter;
    bl_key_view keys;
    const uint64_t *hashes; /* or nullptr, to hash the keys */
    bl_back_substitute_fn *back_substitute;

    atomic_size_t next_work_index; /* of a key or a shard, depending on the phase */
    _Atomic uint64_t key_count;    /* the distinct keys that the phase has found */
    atomic_bool has_failed;
} build_context;

/* ---- Scratch memory: one allocation, so that a build cannot run out of it half-way ---- */

typedef struct scratch_arena {
    uint8_t *memory; /* nullptr to only compute the size */
    uint64_t size_bytes;
} scratch_arena;

static void *reserve_array(scratch_arena *arena, uint64_t count, uint64_t element_bytes) {
    const uint64_t offset = arena->size_bytes;
    arena->size_bytes += bl_round_up(count * element_bytes, BL_CACHE_LINE_BYTES);
    return arena->memory != nullptr ? arena->memory + offset : nullptr;
}

static bl_ribbon_system get_shard_system(bl_ribbon_system scratch, bl_ribbon_layer layer) {
    scratch.block_count = layer.shard_block_count;
    scratch.start_count = bl_get_shard_start_count(layer);
    return scratch;
}

static worker reserve_worker(build_context *build, scratch_arena *arena) {
    uint64_t word_count = 0;
    uint64_t block_count = 0;
    for (size_t i = 0; i < build->layer_count; i++) {
        word_count = bl_max_u64(word_count, build->layers[i].shard_capacity);
        block_count = bl_max_u64(block_count, build->layers[i].layer.shard_block_count);
    }
    worker state = {.unsorted_words = reserve_array(arena, word_count, sizeof(uint64_t))};
    state.system.words =
        reserve_array(arena, word_count + BL_RIBBON_PADDING_WORDS, sizeof(uint64_t));
    state.system.block_ends = reserve_array(arena, block_count, sizeof(uint32_t));
    state.system.rows =
        reserve_array(arena, block_count * BL_RIBBON_BLOCK_SLOTS, sizeof(bl_ribbon_row));
    for (size_t i = 0; i < build->layer_count; i++) {
        const bl_ribbon_layer layer = build->layers[i].layer;
        bl_shard_writer *writer = &state.writers[i];
        writer->shards = &build->layers[i];
        writer->buffers =
            reserve_array(arena, layer.shard_count, BL_SHARD_BUFFER_DIGESTS * sizeof(uint64_t));
        writer->buffer_counts = reserve_array(arena, layer.shard_count, sizeof(uint8_t));
        writer->system = get_shard_system(state.system, layer);
    }
    return state;
}

/* Sets the pointers of `build` into zeroed `memory`, which may be nullptr. Returns its size. */
static uint64_t assign_scratch(build_context *build, void *memory) {
    scratch_arena arena = {.memory = memory};
    for (bl_shard_set *shards = build->layers; shards < build->layers + build->layer_count;
         shards++) {
        const uint64_t shard_count = shards->layer.shard_count;
        shards->fills = reserve_array(&arena, shard_count, sizeof *shards->fills);
        shards->digests =
            reserve_array(&arena, shard_count * shards->shard_capacity, sizeof *shards->digests);
    }
    build->cell_backup = reserve_array(&arena, build->backup_bytes, 1);
    build->workers = reserve_array(&arena, build->thread_count, sizeof *build->workers);
    for (uint32_t i = 0; i < build->thread_count; i++) {
        const worker state = reserve_worker(build, &arena);
        if (memory != nullptr)
            build->workers[i] = state;
    }
    return bl_round_allocation_size(arena.size_bytes);
}

/* Requires build->geometry and build->keys.count. */
static void plan_build(build_context *build, const bl_ribbon_builder *builder, uint64_t block_count,
                       uint32_t thread_count) {
    const bool has_bumping = bl_has_bumping_layer(&build->geometry);
    const bl_ribbon_layer first_layer = bl_get_first_layer(&build->geometry);
    build->key_capacity = bl_get_ribbon_capacity(block_count, has_bumping);
    build->layer_count = has_bumping ? MAX_LAYER_COUNT : 1;
    bl_init_shard_set(&build->layers[FIRST_LAYER], builder, first_layer, build->key_capacity,
                      build->keys.count);
    if (has_bumping)
        bl_init_shard_set(&build->layers[SECOND_LAYER], builder, build->geometry.seeded_layer, 0,
                          build->keys.count);
    const uint64_t useful_count = bl_min_u64(
        bl_min_u64(first_layer.shard_count, build->keys.count / KEYS_PER_CLAIM + 1),
        bl_max_u64(UNLIMITED_THREAD_COUNT, first_layer.shard_count / MIN_SHARDS_PER_THREAD));
    build->thread_count = (uint32_t)bl_min_u64(thread_count, useful_count);
}

uint64_t bl_get_ribbon_scratch_bytes(uint64_t block_count, bool has_bumping) {
    build_context build = {.geometry =
                               bl_compute_ribbon_geometry(block_count, block_count, has_bumping),
                           .keys.count = SIZE_MAX};
    plan_build(&build, nullptr, block_count, BL_MAX_THREADS);
    return assign_scratch(&build, nullptr);
}

/* ---- Solving one shard ---- */

/* Sorts the words of a shard under `seed` into `system`, and returns their count. */
static size_t load_shard(const worker *state, const bl_shard_set *shards, size_t shard,
                         uint8_t seed, const bl_ribbon_system *system) {
    const size_t count = shards->fills[shard].digest_count;
    shards->builder->seed_digests(seed, bl_get_shard_digests(shards, shard), count,
                                  state->unsorted_words);
    return bl_sort_ribbon_words(system, state->unsorted_words, count);
}

/* Uses the first seed under which the equations are consistent. */
static bool solve_seeded_shard(build_context *build, const worker *state, size_t shard) {
    const bl_shard_writer *writer = &state->writers[build->layer_count - 1];
    const bl_ribbon_system *system = &writer->system;
    uint8_t *cells = build->filter->storage.cells;
    for (uint32_t seed = 0; seed <= UINT8_MAX; seed++) {
        const size_t key_count = load_shard(state, writer->shards, shard, (uint8_t)seed, system);
        if (key_count > bl_get_shard_slot_count(writer->shards->layer))
            return false;
        if (!writer->shards->builder->band(system))
            continue;
        build->back_substitute(system, build->geometry.layout,
                               bl_get_layer_block_count(build->geometry.bumping_layer) +
                                   shard * system->block_count,
                               cells);
        cells[bl_get_shard_seeds_offset(&build->geometry) + shard] = (uint8_t)seed;
        build->key_count += key_count;
        return true;
    }
    return false;
}

/* Bumps more keys until the equations of the others are consistent, at worst all of them. */
static bool solve_bumping_shard(build_context *build, const worker *state, size_t shard) {
    const bl_shard_set *shards = &build->layers[FIRST_LAYER];
    const bl_ribbon_system *system = &state->writers[FIRST_LAYER].system;
    uint8_t *cells = build->filter->storage.cells;
    uint8_t *codes = cells + bl_get_bump_codes_offset(&build->geometry) +
                     shard * bl_get_shard_code_bytes(shards->layer);
    for (int64_t max_backlog = BL_MAX_RIBBON_BACKLOG;; max_backlog -= BACKLOG_STEP) {
        const size_t key_count = load_shard(state, shards, shard, 0, system);
        if (key_count > shards->max_distinct_count)
            return false;
        const size_t bumped_count =
            bl_bump_ribbon_words(system, max_backlog, codes, state->unsorted_words);
        if (!shards->builder->band(system))
            continue;
        build->back_substitute(system, build->geometry.layout, shard * system->block_count, cells);
        bl_write_to_shards(&state->writers[SECOND_LAYER], state->unsorted_words, 1, bumped_count);
        build->key_count += key_count - bumped_count;
        return true;
    }
}

/* ---- Phases: each runs on all threads ---- */

static void partition_keys(void *context, uint32_t thread_index) {
    build_context *build = context;
    const bl_shard_writer *writer = &build->workers[thread_index].writers[FIRST_LAYER];
    const uint32_t hash_words = build->filter->storage.hash_words;
    uint64_t hashes[BL_HASH_CHUNK_WORDS];
    while (!writer->shards->has_overflowed) {
        const size_t first = atomic_fetch_add(&build->next_work_index, KEYS_PER_CLAIM);
        if (first >= build->keys.count)
            break;
        const size_t count = bl_min_u64(build->keys.count - first, KEYS_PER_CLAIM);
        if (build->hashes != nullptr) {
            bl_write_to_shards(writer, build->hashes + first * hash_words, hash_words, count);
            continue;
        }
        for (bl_key_view keys = bl_slice_keys(build->keys, first, count); keys.count > 0;)
            bl_write_to_shards(writer, hashes, hash_words,
                               bl_hash_next_chunk(build->filter, &keys, hashes).count);
    }
    bl_flush_shard_writer(writer);
}

static bool claim_shard(build_context *build, bl_ribbon_layer layer, size_t *shard) {
    *shard = atomic_fetch_add(&build->next_work_index, 1);
    return *shard < layer.shard_count && !build->has_failed;
}

static void count_distinct_keys(void *context, uint32_t thread_index) {
    build_context *build = context;
    const bl_shard_writer *writer = &build->workers[thread_index].writers[FIRST_LAYER];
    for (size_t shard; claim_shard(build, writer->shards->layer, &shard);) {
        bl_remove_shard_duplicates(writer, shard);
        build->key_count += writer->shards->fills[shard].digest_count;
    }
}

static void solve_bumping_layer(void *context, uint32_t thread_index) {
    build_context *build = context;
    const worker *state = &build->workers[thread_index];
    for (size_t shard; claim_shard(build, build->geometry.bumping_layer, &shard);) {
        if (!solve_bumping_shard(build, state, shard))
            build->has_failed = true;
    }
    bl_flush_shard_writer(&state->writers[SECOND_LAYER]);
}

static void solve_seeded_layer(void *context, uint32_t thread_index) {
    build_context *build = context;
    for (size_t shard; claim_shard(build, build->geometry.seeded_layer, &shard);) {
        if (!solve_seeded_shard(build, &build->workers[thread_index], shard))
            build->has_failed = true;
    }
}

/* Returns false if the phase fails the partition seed. */
static bool run_phase(build_context *build, bl_thread_fn *phase) {
    build->next_work_index = 0;
    build->has_failed = false;
    bl_run_on_threads(build->thread_count, phase, build);
    return !build->has_failed && !build->layers[FIRST_LAYER].has_overflowed &&
           !build->layers[SECOND_LAYER].has_overflowed;
}

/* ---- The build ---- */

static bool exceeds_capacity(build_context *build) {
    if (build->keys.count <= build->key_capacity)
        return false;
    build->key_count = 0;
    run_phase(build, count_distinct_keys);
    return build->key_count > build->key_capacity;
}

/* Each decision depends only on the set of keys, and so do the cells. Random hashes rarely need a
 * second partition seed, and never all: only keys that are crafted against each of them do. */
static bl_status try_partition_seeds(build_context *build, bl_filter *filter) {
    for (uint64_t seed = 0; seed < BL_RIBBON_PARTITION_SEED_COUNT; seed++) {
        for (size_t i = 0; i < build->layer_count; i++)
            bl_reset_shard_set(&build->layers[i], seed);
        const bool is_partitioned = run_phase(build, partition_keys);
        if (exceeds_capacity(build))
            break;
        build->key_count = 0;
        if (is_partitioned && (build->layer_count == 1 || run_phase(build, solve_bumping_layer)) &&
            run_phase(build, solve_seeded_layer)) {
            const bl_ribbon_trailer trailer = {build->key_count, seed};
            memcpy(filter->storage.cells + build->geometry.trailer_offset, &trailer,
                   sizeof trailer);
            return BL_OK;
        }
    }
    return BL_FULL;
}

bl_status bl_build_ribbon(bl_filter *filter, bl_key_view keys, const uint64_t *hashes,
                          uint32_t thread_count) {
    build_context build = {.geometry = bl_get_ribbon_geometry(&filter->storage.state),
                           .filter = filter,
                           .keys = keys,
                           .hashes = hashes,
                           .back_substitute = bl_select_back_substitution_kernel(filter->isa)};
    plan_build(&build, bl_select_ribbon_builder(filter->isa),
               filter->storage.m / BL_RIBBON_BLOCK_SLOTS, thread_count);
    uint8_t *cells = filter->storage.cells;
    if (bl_read_ribbon_trailer(&build.geometry, cells).key_count > 0)
        build.backup_bytes = filter->storage.bytes;
    const uint64_t scratch_bytes = assign_scratch(&build, nullptr);
    void *scratch = bl_allocate_zeroed(scratch_bytes);
    if (scratch == nullptr)
        return BL_NO_MEMORY;
    assign_scratch(&build, scratch);
    memcpy(build.cell_backup, cells, build.backup_bytes);
    const bl_status status = try_partition_seeds(&build, filter);
    if (status != BL_OK) {
        memcpy(cells, build.cell_backup, build.backup_bytes);
        memset(cells + build.backup_bytes, 0, filter->storage.bytes - build.backup_bytes);
    }
    bl_free_memory(scratch, scratch_bytes);
    return status;
}
