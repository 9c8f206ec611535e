/* Lock striping for blocked layouts. An atomic write takes as long as ten whole inserts, and a
 * block would need up to eight. So hashes are buffered by the stripe that contains their block, and
 * each buffer is inserted under the lock of its stripe. */
#include "variants/core/insert_concurrent.h"

#include <pthread.h>
#include <string.h>

#include "variants/core/key_batch.h"
#include "variants/core/spin_lock.h"

constexpr size_t STRIPE_COUNT = 64; /* one bit of used_mask each */
constexpr size_t STRIPE_BYTES = 4096;
constexpr size_t STRIPE_BUFFER_WORDS = 64;
constexpr size_t LOCK_COUNT = 509;

/* Shared by all filters, to keep bl_filter small. A thread holds at most one at a time. */
static struct {
    alignas(BL_CACHE_LINE_BYTES) atomic_bool is_locked;
} locks[LOCK_COUNT];

/* The threads that hold the locks do not exist in a forked child. */
static void release_all_locks(void) {
    for (size_t i = 0; i < LOCK_COUNT; i++)
        bl_release_spin_lock(&locks[i].is_locked);
}

static void register_fork_handler(void) {
    pthread_atfork(nullptr, nullptr, release_all_locks);
}

typedef struct stripe_buffers {
    bl_filter *filter;
    uint64_t used_mask; /* the stripes that have received a hash */
    uint8_t counts[STRIPE_COUNT];
    uint64_t hashes[STRIPE_COUNT][STRIPE_BUFFER_WORDS];
} stripe_buffers;

static void flush_stripe(stripe_buffers *buffers, size_t stripe) {
    bl_storage *storage = &buffers->filter->storage;
    atomic_bool *is_locked = &locks[((uintptr_t)storage->cells + stripe) % LOCK_COUNT].is_locked;
    bl_acquire_spin_lock(is_locked);
    buffers->filter->hash_ops.batch.add(storage, buffers->hashes[stripe], buffers->counts[stripe]);
    bl_release_spin_lock(is_locked);
    buffers->counts[stripe] = 0;
}

/* Inlined for each value of `hash_words`. */
static inline void buffer_hashes(stripe_buffers *buffers, const uint64_t *hashes,
                                 const uint64_t *offsets, size_t count, size_t hash_words) {
    const uint8_t *cells = buffers->filter->storage.cells;
    uint64_t used_mask = buffers->used_mask;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(cells + offsets[i], 1, 2);
        const size_t stripe = offsets[i] / STRIPE_BYTES % STRIPE_COUNT;
        const size_t index = buffers->counts[stripe]++;
        used_mask |= UINT64_C(1) << stripe;
        memcpy(buffers->hashes[stripe] + index * hash_words, hashes + i * hash_words,
               hash_words * sizeof *hashes);
        if ((index + 1) * hash_words == STRIPE_BUFFER_WORDS)
            flush_stripe(buffers, stripe);
    }
    buffers->used_mask = used_mask;
}

static void insert_with_striped_locks(bl_filter *filter, bl_key_view keys) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handler);
    stripe_buffers buffers;
    buffers.filter = filter;
    buffers.used_mask = 0;
    memset(buffers.counts, 0, sizeof buffers.counts);
    while (keys.count > 0) {
        uint64_t hashes[BL_HASH_CHUNK_WORDS];
        uint64_t offsets[BL_HASH_CHUNK_KEYS];
        const size_t count = bl_hash_next_chunk(filter, &keys, hashes).count;
        filter->hash_ops.compute_block_offsets(&filter->storage, hashes, count, offsets);
        if (filter->storage.hash_words == 1)
            buffer_hashes(&buffers, hashes, offsets, count, 1);
        else
            buffer_hashes(&buffers, hashes, offsets, count, 2);
    }
    for (uint64_t mask = buffers.used_mask; mask != 0; mask &= mask - 1)
        flush_stripe(&buffers, (size_t)__builtin_ctzll(mask));
}

bl_status bl_insert_concurrent(bl_filter *filter, bl_key_view keys) {
    if (filter->hash_ops.add_batch_atomic != nullptr)
        return bl_hash_and_insert(filter, &keys, filter->hash_ops.add_batch_atomic);
    if (filter->hash_ops.compute_block_offsets == nullptr)
        return BL_UNSUPPORTED;
    insert_with_striped_locks(filter, keys);
    return BL_OK;
}
