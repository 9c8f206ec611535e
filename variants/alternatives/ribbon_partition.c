#include "variants/alternatives/ribbon_partition.h"

#include "variants/alternatives/ribbon_sort.h"
#include "variants/arithmetic.h"
#include "variants/core/spin_lock.h"

constexpr size_t CHUNK_HASH_COUNT = 256;

void bl_init_shard_set(bl_shard_set *shards, const bl_ribbon_builder *builder,
                       bl_ribbon_layer layer, uint64_t key_capacity, uint64_t input_count) {
    const uint64_t expected_count =
        bl_max_u64(bl_get_shard_slot_count(layer), bl_div_ceil(key_capacity, layer.shard_count));
    const uint64_t max_distinct_count = expected_count + expected_count / 8;
    /* The extra sixteenth amortizes the removal of duplicates. */
    *shards = (bl_shard_set){
        .builder = builder,
        .layer = layer,
        .max_distinct_count = max_distinct_count,
        .shard_capacity = bl_min_u64(max_distinct_count + max_distinct_count / 16, input_count) +
                          BL_SHARD_BUFFER_DIGESTS,
    };
}

void bl_reset_shard_set(bl_shard_set *shards, uint64_t partition_seed) {
    shards->partition_seed = partition_seed;
    shards->has_overflowed = false;
    for (size_t shard = 0; shard < shards->layer.shard_count; shard++)
        shards->fills[shard].digest_count = 0;
}

void bl_remove_shard_duplicates(const bl_shard_writer *writer, size_t shard) {
    uint64_t *digests = bl_get_shard_digests(writer->shards, shard);
    uint32_t *count = &writer->shards->fills[shard].digest_count;
    *count = (uint32_t)bl_sort_ribbon_words(&writer->system, digests, *count);
    memcpy(digests, writer->system.words, *count * sizeof *digests);
}

static void flush_buffer(const bl_shard_writer *writer, size_t shard, uint32_t count) {
    bl_shard_set *shards = writer->shards;
    bl_shard_fill *fill = &shards->fills[shard];
    bl_acquire_spin_lock(&fill->is_locked);
    if (fill->digest_count + count > shards->shard_capacity && !shards->has_overflowed) {
        bl_remove_shard_duplicates(writer, shard);
        if (fill->digest_count > shards->max_distinct_count)
            shards->has_overflowed = true;
    }
    if (fill->digest_count + count <= shards->shard_capacity) {
        memcpy(bl_get_shard_digests(shards, shard) + fill->digest_count,
               writer->buffers + shard * BL_SHARD_BUFFER_DIGESTS, count * sizeof *writer->buffers);
        fill->digest_count += count;
    }
    bl_release_spin_lock(&fill->is_locked);
}

void bl_write_to_shards(const bl_shard_writer *writer, const uint64_t *hashes, uint32_t hash_words,
                        size_t count) {
    const bl_shard_set *shards = writer->shards;
    uint64_t *const buffers = writer->buffers;
    uint8_t *const buffer_counts = writer->buffer_counts;
    uint64_t shard_indexes[CHUNK_HASH_COUNT];
    uint64_t digests[CHUNK_HASH_COUNT];
    for (size_t first = 0; first < count; first += CHUNK_HASH_COUNT) {
        const size_t chunk_count = bl_min_u64(count - first, CHUNK_HASH_COUNT);
        shards->builder->assign_shards(shards->partition_seed, shards->layer.shard_count,
                                       hashes + first * hash_words, hash_words, chunk_count,
                                       shard_indexes, digests);
        for (size_t i = 0; i < chunk_count; i++) {
            const size_t shard = shard_indexes[i];
            const uint32_t index = buffer_counts[shard];
            buffers[shard * BL_SHARD_BUFFER_DIGESTS + index] = digests[i];
            buffer_counts[shard] = (index + 1) % BL_SHARD_BUFFER_DIGESTS;
            if (index + 1 == BL_SHARD_BUFFER_DIGESTS)
                flush_buffer(writer, shard, BL_SHARD_BUFFER_DIGESTS);
        }
    }
}

void bl_flush_shard_writer(const bl_shard_writer *writer) {
    for (size_t shard = 0; shard < writer->shards->layer.shard_count; shard++) {
        flush_buffer(writer, shard, writer->buffer_counts[shard]);
        writer->buffer_counts[shard] = 0;
    }
}
