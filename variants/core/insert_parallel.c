#include "variants/core/insert_parallel.h"

#include <stdatomic.h>

#include "variants/core/insert_concurrent.h"
#include "variants/core/key_batch.h"
#include "variants/core/memory.h"
#include "variants/core/partition.h"
#include "variants/core/threads.h"

/* Up to this filter size, each thread inserts into a private copy. */
constexpr uint64_t MAX_COPY_BYTES = UINT64_C(32) << 20;

/* Allocating and merging this many bytes of a copy costs about as much as one insert. */
constexpr uint64_t COPY_BYTES_PER_KEY = 8;

/* A thread that would touch fewer cache lines costs more to start than it saves. */
constexpr uint64_t MIN_LINES_PER_THREAD = UINT64_C(1) << 17;

constexpr uint64_t MERGE_CHUNK_BYTES = UINT64_C(256) << 10;

typedef struct parallel_insert parallel_insert;
typedef void thread_fn(parallel_insert *insert, uint32_t thread_index);

struct parallel_insert {
    bl_filter *filter;
    bl_key_view keys;
    uint32_t thread_count;
    thread_fn *thread_main;
    atomic_size_t next_work_offset; /* in keys or bytes, depending on thread_main */
    bl_partitioner *partitioner;
    uint8_t *copies; /* of the cells, one for each thread but the first */
    uint64_t copy_bytes;
};

static void run_thread_main(void *context, uint32_t thread_index) {
    parallel_insert *insert = context;
    insert->thread_main(insert, thread_index);
}

static void run_on_all_threads(parallel_insert *insert, thread_fn *thread_main) {
    insert->thread_main = thread_main;
    atomic_store(&insert->next_work_offset, 0);
    bl_run_on_threads(insert->thread_count, run_thread_main, insert);
}

/* Returns the size of the next range, which starts at *offset, or 0 if none remains. */
static size_t claim_range(parallel_insert *insert, size_t range_size, size_t total_size,
                          size_t *offset) {
    *offset = atomic_fetch_add(&insert->next_work_offset, range_size);
    return *offset < total_size ? bl_min_u64(total_size - *offset, range_size) : 0;
}

static bool claim_keys(parallel_insert *insert, bl_key_view *keys) {
    size_t offset;
    const size_t count = claim_range(insert, BL_MIN_PARALLEL_KEYS, insert->keys.count, &offset);
    if (count > 0)
        *keys = bl_slice_keys(insert->keys, offset, count);
    return count > 0;
}

static void insert_into_shared_cells(parallel_insert *insert, uint32_t) {
    for (bl_key_view keys; claim_keys(insert, &keys);)
        bl_insert_concurrent(insert->filter, keys);
}

static void insert_through_partitions(parallel_insert *insert, uint32_t thread_index) {
    bl_partition_writer writer;
    bl_init_partition_writer(&writer, insert->partitioner, thread_index);
    for (bl_key_view keys; claim_keys(insert, &keys);)
        bl_partition_keys(&writer, keys);
    bl_flush_partition_buffers(&writer);
}

static void insert_into_private_copy(parallel_insert *insert, uint32_t thread_index) {
    bl_filter private_filter = *insert->filter;
    if (thread_index > 0)
        private_filter.storage.cells = insert->copies + (thread_index - 1) * insert->copy_bytes;
    for (bl_key_view keys; claim_keys(insert, &keys);)
        (void)bl_insert_serial(&private_filter, &keys);
}

static void merge_copies(parallel_insert *insert, uint32_t) {
    const bl_config *config = &insert->filter->config;
    const bl_storage *storage = &insert->filter->storage;
    for (size_t offset, size_bytes;
         (size_bytes = claim_range(insert, MERGE_CHUNK_BYTES, storage->bytes, &offset)) > 0;) {
        for (uint32_t copy_index = 0; copy_index + 1 < insert->thread_count; copy_index++)
            config->variant->ops->merge_cells(
                config, storage->cells + offset,
                insert->copies + copy_index * insert->copy_bytes + offset, size_bytes);
    }
}

/* Threads that share a cache-resident filter would contend for its cache lines. */
static bool try_insert_into_copies(parallel_insert *insert) {
    insert->copy_bytes = bl_round_allocation_size(insert->filter->storage.bytes);
    const uint64_t useful_copy_count =
        insert->keys.count / (insert->filter->storage.bytes / COPY_BYTES_PER_KEY + 1);
    const uint64_t max_copy_count = BL_MAX_SCRATCH_BYTES / insert->copy_bytes;
    const uint64_t copy_count =
        bl_min_u64(insert->thread_count - 1, bl_min_u64(useful_copy_count, max_copy_count));
    insert->copies = copy_count > 0 ? bl_allocate_zeroed(copy_count * insert->copy_bytes) : nullptr;
    if (insert->copies == nullptr)
        return false;
    insert->thread_count = (uint32_t)copy_count + 1;
    run_on_all_threads(insert, insert_into_private_copy);
    run_on_all_threads(insert, merge_copies);
    bl_free_memory(insert->copies, copy_count * insert->copy_bytes);
    return true;
}

/* Not inlined, so that the large partitioner is not on the stack during other strategies. */
[[gnu::noinline]] static bool try_partitioned_insert(parallel_insert *insert) {
    bl_partitioner partitioner;
    if (!bl_init_partitioner(&partitioner, insert->filter, insert->keys.count,
                             insert->thread_count))
        return false;
    insert->partitioner = &partitioner;
    run_on_all_threads(insert, insert_through_partitions);
    bl_destroy_partitioner(&partitioner);
    insert->partitioner = nullptr;
    return true;
}

static bool try_insert_in_place(parallel_insert *insert) {
    if (try_partitioned_insert(insert))
        return true;
    if (insert->thread_count > 1)
        run_on_all_threads(insert, insert_into_shared_cells);
    return insert->thread_count > 1;
}

bl_status bl_insert_parallel(bl_filter *filter, bl_key_view keys, uint32_t thread_count) {
    if (!bl_is_valid_thread_count(thread_count))
        return BL_INVALID;
    const uint32_t required_capabilities = BL_CAN_MERGE | BL_CAN_ADD_CONCURRENTLY;
    const uint64_t lines_per_key =
        filter->hash_ops.compute_cell_indexes != nullptr ? filter->storage.k : 1;
    const size_t useful_thread_count =
        bl_min_u64(keys.count / BL_MIN_PARALLEL_KEYS,
                   keys.count / bl_div_ceil(MIN_LINES_PER_THREAD, lines_per_key));
    if (useful_thread_count > 0 &&
        (filter->config.shape.capabilities & required_capabilities) == required_capabilities) {
        parallel_insert insert = {.filter = filter,
                                  .keys = keys,
                                  .thread_count =
                                      (uint32_t)bl_min_u64(useful_thread_count, thread_count)};
        if (filter->storage.bytes <= MAX_COPY_BYTES ? try_insert_into_copies(&insert)
                                                    : try_insert_in_place(&insert))
            return BL_OK;
    }
    return bl_insert_serial(filter, &keys);
}
