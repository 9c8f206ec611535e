/* Hashes are partitioned into buckets by their top bits, so that deduplicating a bucket needs only
 * a cache-sized table. A bucket is a list of chunks, so growing it copies nothing. */
#include "cli/filter_tools/hash_buffer.h"

#include <string.h>

#include "common/arithmetic.h"
#include "common/huge_pages.h"
#include "common/parallel_for.h"
#include "datasets/reader/parallel_scan.h"
#include "harness/system/cpu_count.h"
#include "harness/system/memory.h"

static constexpr unsigned BUCKET_BITS = 9;
static constexpr size_t BUCKET_COUNT = 1 << BUCKET_BITS;
static constexpr size_t SAMPLE_BUCKET_COUNT = 2;

static constexpr size_t CHUNK_BYTES = 8 << 10;
static constexpr size_t CHUNK_WORDS = CHUNK_BYTES / sizeof(uint64_t) - 2;
static constexpr size_t SLAB_BYTES = 16 << 20;

/* Duplicates are removed once they are a third of the buffer, which is checked whenever it has
 * grown by a fifth. It therefore peaks at 1.5 * 1.2 = 1.8 times the distinct hashes. */
static constexpr uint64_t FIRST_CHECK_WORDS = 4 << 20;
static constexpr double MAX_DUPLICATION_FACTOR = 1.5;
static constexpr double CHECK_GROWTH_FACTOR = 1.2;

static constexpr size_t SLOTS_PER_HASH = 4;
static constexpr size_t MIN_SLOT_COUNT = 2048; /* fits one chunk beyond the maximum load */

typedef struct hash_chunk {
    struct hash_chunk *previous;
    alignas(2 * sizeof(uint64_t)) uint64_t data[CHUNK_WORDS];
} hash_chunk;
static_assert(sizeof(hash_chunk) == CHUNK_BYTES);

/* Each thread has its own buckets. Shared ones cost twice the time in cache-line transfers. */
typedef struct bucket_set {
    uint64_t *ends[BUCKET_COUNT]; /* within each bucket's newest chunk; null if it has none */
    hash_chunk *slab;
    size_t unused_chunk_count; /* at the start of `slab` */
    bool has_first_hash;
    uint64_t first_hash; /* of one word */
} bucket_set;

struct hash_buffer {
    size_t hash_words;
    bool keeps_duplicates;
    _Atomic uint64_t stored_words;
    _Atomic uint64_t next_check_words;
    GRWLock append_lock;     /* shared to append, and exclusive to remove duplicates */
    GMutex allocation_mutex; /* guards free_list and slabs */
    hash_chunk *free_list;
    GArray *slabs; /* of huge_page_mapping */
    bucket_set bucket_sets[MAX_SCAN_THREAD_COUNT];
};

/* The distinct hashes of one bucket, and an open-addressing table of their 1-based indexes. */
typedef struct dedup_table {
    uint64_t *distinct;
    uint32_t *slots;
    size_t slot_count;
    uint32_t count;
} dedup_table;

static void clear_dedup_table(dedup_table *table) {
    g_free(table->distinct);
    g_free(table->slots);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(dedup_table, clear_dedup_table)

hash_buffer *create_hash_buffer(size_t hash_words, bool keeps_duplicates) {
    hash_buffer *buffer = g_new0(hash_buffer, 1);
    buffer->hash_words = hash_words;
    buffer->keeps_duplicates = keeps_duplicates;
    buffer->next_check_words = FIRST_CHECK_WORDS;
    g_rw_lock_init(&buffer->append_lock);
    g_mutex_init(&buffer->allocation_mutex);
    buffer->slabs = g_array_new(false, false, sizeof(huge_page_mapping));
    g_array_set_clear_func(buffer->slabs, (GDestroyNotify)unmap_huge_pages);
    return buffer;
}

void free_hash_buffer(hash_buffer *buffer) {
    g_array_unref(buffer->slabs);
    g_rw_lock_clear(&buffer->append_lock);
    g_mutex_clear(&buffer->allocation_mutex);
    g_free(buffer);
}

/* Chunks are aligned to their size, so a bucket's end pointer identifies its newest chunk. */
static hash_chunk *get_last_chunk(const uint64_t *end) {
    return end ? (hash_chunk *)((char *)(end - 1) - (uintptr_t)(end - 1) % CHUNK_BYTES) : nullptr;
}

static size_t get_used_words(const hash_chunk *chunk, const uint64_t *end) {
    return chunk == get_last_chunk(end) ? (size_t)(end - chunk->data) : CHUNK_WORDS;
}

static hash_chunk *allocate_chunk(hash_buffer *buffer, bucket_set *buckets) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&buffer->allocation_mutex);
    hash_chunk *reused = buffer->free_list;
    if (reused) {
        buffer->free_list = reused->previous;
        return reused;
    }
    if (buckets->unused_chunk_count == 0) {
        /* Over a cgroup's limit, the mapping would succeed, and the process be killed on using it.
         */
        if (buffer->slabs->len >= MAX_SCAN_THREAD_COUNT &&
            get_available_memory("/").bytes < MAX_SCAN_THREAD_COUNT * SLAB_BYTES)
            return nullptr;
        const huge_page_mapping mapping = map_huge_pages(SLAB_BYTES);
        if (!mapping.data)
            return nullptr;
        g_array_append_val(buffer->slabs, mapping);
        buckets->slab = mapping.data;
        buckets->unused_chunk_count = SLAB_BYTES / CHUNK_BYTES;
    }
    return buckets->slab + --buckets->unused_chunk_count;
}

/* `hash_words` is a constant wherever this function and dedup_chunks() are inlined. */
[[gnu::always_inline]] static inline bool partition_words(hash_buffer *buffer, bucket_set *buckets,
                                                          const uint64_t *hashes, size_t count,
                                                          size_t hash_words) {
    for (const uint64_t *hash = hashes; hash < hashes + count * hash_words; hash += hash_words) {
        uint64_t **bucket = &buckets->ends[*hash >> (64 - BUCKET_BITS)];
        uint64_t *end = *bucket;
        if (G_UNLIKELY(!end || (uintptr_t)end % CHUNK_BYTES == 0)) {
            hash_chunk *new_chunk = allocate_chunk(buffer, buckets);
            if (!new_chunk)
                return false;
            new_chunk->previous = get_last_chunk(end);
            end = new_chunk->data;
        }
        memcpy(end, hash, hash_words * sizeof *hash);
        __builtin_prefetch((char *)end + 64, 1);
        *bucket = end + hash_words;
    }
    buffer->stored_words += count * hash_words;
    return true;
}

static bool partition_hashes(hash_buffer *buffer, bucket_set *buckets, const uint64_t *hashes,
                             size_t count) {
    return buffer->hash_words == 1 ? partition_words(buffer, buckets, hashes, count, 1)
                                   : partition_words(buffer, buckets, hashes, count, 2);
}

/* Inserts the hashes of one chunk list into `table`. Returns false if the table is too small. */
[[gnu::always_inline]] static inline bool dedup_chunks(dedup_table *table, const uint64_t *end,
                                                       size_t hash_words) {
    uint32_t *const slots = table->slots;
    uint64_t *const distinct = table->distinct;
    const size_t mask = table->slot_count - 1;
    uint32_t count = table->count;
    for (const hash_chunk *chunk = get_last_chunk(end); chunk; chunk = chunk->previous) {
        if (count > table->slot_count / SLOTS_PER_HASH)
            return false;
        const size_t used_words = get_used_words(chunk, end);
        const uint64_t *next_data = (chunk->previous ? chunk->previous : chunk)->data;
        for (size_t i = 0; i < used_words; i += hash_words) {
            const uint64_t *hash = chunk->data + i;
            __builtin_prefetch(next_data + i);
            size_t slot = (*hash >> 16) & mask;
            while (G_UNLIKELY(slots[slot]) && memcmp(distinct + (slots[slot] - 1) * hash_words,
                                                     hash, hash_words * sizeof *hash) != 0)
                slot = (slot + 1) & mask;
            if (!slots[slot]) {
                memcpy(distinct + count * hash_words, hash, hash_words * sizeof *hash);
                slots[slot] = ++count;
            }
        }
    }
    table->count = count;
    return true;
}

static bool try_dedup_bucket(const hash_buffer *buffer, size_t bucket, dedup_table *table) {
    memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    table->count = 0;
    for (size_t i = 0; i < MAX_SCAN_THREAD_COUNT; i++) {
        const uint64_t *end = buffer->bucket_sets[i].ends[bucket];
        if (!(buffer->hash_words == 1 ? dedup_chunks(table, end, 1) : dedup_chunks(table, end, 2)))
            return false;
    }
    return true;
}

/* Leaves the bucket's distinct hashes in table->distinct, and returns their count. */
static size_t dedup_bucket(const hash_buffer *buffer, size_t bucket, dedup_table *table) {
    while (!table->slots || !try_dedup_bucket(buffer, bucket, table)) {
        table->slot_count = MAX(2 * table->slot_count, MIN_SLOT_COUNT);
        table->slots = g_renew(uint32_t, table->slots, table->slot_count);
        table->distinct =
            g_renew(uint64_t, table->distinct,
                    table->slot_count / SLOTS_PER_HASH * buffer->hash_words + CHUNK_WORDS);
    }
    return table->count;
}

typedef struct counting_state {
    const hash_buffer *buffer;
    size_t buckets_per_task;
    _Atomic uint64_t distinct_count;
} counting_state;

static void count_bucket_range(void *context, uint32_t, uint64_t task_index) {
    counting_state *state = context;
    g_auto(dedup_table) table = {};
    const size_t end = MIN((task_index + 1) * state->buckets_per_task, BUCKET_COUNT);
    for (size_t bucket = task_index * state->buckets_per_task; bucket < end; bucket++)
        state->distinct_count += dedup_bucket(state->buffer, bucket, &table);
}

static void release_chunks(hash_buffer *buffer, uint64_t **end) {
    for (hash_chunk *chunk = get_last_chunk(*end); chunk;) {
        hash_chunk *previous = chunk->previous;
        chunk->previous = buffer->free_list;
        buffer->free_list = chunk;
        chunk = previous;
    }
    *end = nullptr;
}

static void remove_duplicates(hash_buffer *buffer) {
    g_auto(dedup_table) table = {};
    buffer->stored_words = 0;
    for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        const size_t count = dedup_bucket(buffer, bucket, &table);
        for (size_t i = 0; i < MAX_SCAN_THREAD_COUNT; i++)
            release_chunks(buffer, &buffer->bucket_sets[i].ends[bucket]);
        /* Cannot fail: it reuses the chunks that were just released. */
        partition_hashes(buffer, buffer->bucket_sets, table.distinct, count);
    }
}

static void check_duplication(hash_buffer *buffer) {
    g_rw_lock_writer_lock(&buffer->append_lock);
    if (buffer->stored_words >= buffer->next_check_words) {
        counting_state sample = {.buffer = buffer, .buckets_per_task = SAMPLE_BUCKET_COUNT};
        count_bucket_range(&sample, 0, 0);
        const uint64_t distinct_words =
            sample.distinct_count * (BUCKET_COUNT / SAMPLE_BUCKET_COUNT) * buffer->hash_words;
        if ((double)buffer->stored_words > MAX_DUPLICATION_FACTOR * (double)distinct_words)
            remove_duplicates(buffer);
        buffer->next_check_words =
            MAX(FIRST_CHECK_WORDS, (uint64_t)(CHECK_GROWTH_FACTOR * (double)buffer->stored_words));
    }
    g_rw_lock_writer_unlock(&buffer->append_lock);
}

bool append_hashes(hash_buffer *buffer, size_t thread_index, const uint64_t *hashes, size_t count) {
    if (!buffer->keeps_duplicates && buffer->stored_words >= buffer->next_check_words)
        check_duplication(buffer);
    bucket_set *set = &buffer->bucket_sets[thread_index];
    if (!set->has_first_hash && count > 0 && buffer->hash_words == 1) {
        set->has_first_hash = true;
        set->first_hash = hashes[0];
    }
    g_rw_lock_reader_lock(&buffer->append_lock);
    const bool success = partition_hashes(buffer, set, hashes, count);
    g_rw_lock_reader_unlock(&buffer->append_lock);
    return success;
}

uint64_t count_distinct_hashes(const hash_buffer *buffer, uint32_t thread_count) {
    counting_state state = {buffer, .buckets_per_task = div_ceil(BUCKET_COUNT, thread_count)};
    parallel_for(thread_count, thread_count, count_bucket_range, &state);
    return state.distinct_count;
}

uint64_t get_hash_count(const hash_buffer *buffer) {
    return buffer->stored_words / buffer->hash_words;
}

/* A bucket's hashes select neighboring blocks. A filter that balances its blocks as it fills has a
 * higher FPR if they arrive together, so this takes one hash from each chunk list in turn. */
static bl_status insert_interleaved(hash_buffer *buffer, bl_filter *filter) {
    const size_t hash_words = buffer->hash_words;
    bl_status status = BL_OK;
    for (size_t set = 0; set < MAX_SCAN_THREAD_COUNT; set++) {
        uint64_t **ends = buffer->bucket_sets[set].ends;
        for (size_t count = 1; count > 0 && status == BL_OK;) {
            uint64_t hashes[2 * BUCKET_COUNT];
            count = 0;
            for (uint64_t **end = ends; end < ends + BUCKET_COUNT; end++) {
                const hash_chunk *chunk = get_last_chunk(*end);
                if (!chunk)
                    continue;
                *end -= hash_words;
                memcpy(hashes + count++ * hash_words, *end, hash_words * sizeof *hashes);
                if (*end == chunk->data)
                    *end = chunk->previous ? chunk->previous->data + CHUNK_WORDS : nullptr;
            }
            status = bl_add_hash_many(filter, hashes, count);
        }
    }
    free_hash_buffer(buffer);
    return status;
}

/* The bytes of RocksDB's Ribbon filter depend on which key is first. */
static void restore_first_hash(const hash_buffer *buffer, uint64_t *hashes, size_t count) {
    const bucket_set *set = buffer->bucket_sets;
    while (!set->has_first_hash && set < buffer->bucket_sets + MAX_SCAN_THREAD_COUNT - 1)
        set++;
    for (size_t i = 0; set->has_first_hash && i < count; i++) {
        if (hashes[i] == set->first_hash) {
            hashes[i] = hashes[0];
            hashes[0] = set->first_hash;
            return;
        }
    }
}

bl_status insert_buffered_hashes(hash_buffer *buffer, bl_filter *filter) {
    const bl_shape *shape = bl_shape_of(filter);
    if ((shape->capabilities & (BL_IS_BLOOM | BL_CAN_MERGE | BL_GROWS)) == BL_IS_BLOOM)
        return insert_interleaved(buffer, filter);
    const bool is_static = shape->capabilities & BL_IS_STATIC;
    const bool is_tagged = buffer->hash_words > shape->hash_words;
    g_autofree uint64_t *hashes =
        is_static ? g_try_new(uint64_t, buffer->stored_words + 1) : nullptr;
    bl_status status = is_static && !hashes ? BL_NO_MEMORY : BL_OK;
    size_t hash_count = 0;
    for (size_t list = 0; list < BUCKET_COUNT * MAX_SCAN_THREAD_COUNT; list++) {
        const uint64_t *end =
            buffer->bucket_sets[list % MAX_SCAN_THREAD_COUNT].ends[list / MAX_SCAN_THREAD_COUNT];
        for (hash_chunk *chunk = get_last_chunk(end); chunk && status == BL_OK;
             chunk = chunk->previous) {
            const size_t count = get_used_words(chunk, end) / buffer->hash_words;
            for (size_t i = 0; is_tagged && i < count; i++)
                chunk->data[i] = chunk->data[2 * i + 1];
            if (hashes)
                memcpy(hashes + hash_count * shape->hash_words, chunk->data,
                       count * shape->hash_words * sizeof *hashes);
            else
                status = bl_add_hash_many(filter, chunk->data, count);
            hash_count += count;
        }
    }
    if (hashes)
        restore_first_hash(buffer, hashes, hash_count);
    free_hash_buffer(buffer); /* before a static build allocates its scratch memory */
    return hashes ? bl_build_hash_parallel(filter, hashes, hash_count,
                                           MIN(get_usable_cpu_count(), BL_MAX_THREADS))
                  : status;
}
