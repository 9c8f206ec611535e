/* Collects the digests of each shard of a Ribbon layer, from any number of threads. A shard has a
 * fixed capacity, and drops its duplicates when it is full, so memory does not depend on them. */
#pragma once

#include <stdatomic.h>

#include "kernels/alternatives/ribbon.h"

/* A thread passes digests to a shard this many at a time. */
#define BL_SHARD_BUFFER_DIGESTS 32

typedef struct bl_shard_fill {
    uint32_t digest_count;
    atomic_bool is_locked;
} bl_shard_fill;

typedef struct bl_shard_set {
    const bl_ribbon_builder *builder;
    bl_ribbon_layer layer;
    uint64_t partition_seed;
    /* More distinct digests in one shard fail the partition seed. Random hashes of no more keys
     * than the filter's capacity are at least 15 standard deviations below it. */
    size_t max_distinct_count;
    size_t shard_capacity;
    uint64_t *digests; /* shard_capacity for each shard */
    bl_shard_fill *fills;
    atomic_bool has_overflowed;
} bl_shard_set;

/* The state of one thread. */
typedef struct bl_shard_writer {
    bl_shard_set *shards;
    uint64_t *buffers;       /* BL_SHARD_BUFFER_DIGESTS for each shard */
    uint8_t *buffer_counts;  /* initially zero */
    bl_ribbon_system system; /* its words and block_ends are scratch memory, for one shard */
} bl_shard_writer;

/* Sets all but `digests` and `fills`. The shards get at most `input_count` hashes, and should get
 * at most `key_capacity` distinct ones. */
void bl_init_shard_set(bl_shard_set *shards, const bl_ribbon_builder *builder,
                       bl_ribbon_layer layer, uint64_t key_capacity, uint64_t input_count);
void bl_reset_shard_set(bl_shard_set *shards, uint64_t partition_seed);

static inline uint64_t *bl_get_shard_digests(const bl_shard_set *shards, size_t shard) {
    return shards->digests + shard * shards->shard_capacity;
}

void bl_write_to_shards(const bl_shard_writer *writer, const uint64_t *hashes, uint32_t hash_words,
                        size_t count);
void bl_flush_shard_writer(const bl_shard_writer *writer);

/* Requires exclusive access to the shard. */
void bl_remove_shard_duplicates(const bl_shard_writer *writer, size_t shard);
