/* A classic filter with only the required members, and reset. The name that it is loaded under
 * selects a fault: --plugin narrow=faulty.so. It aborts if the harness breaks the contract. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "library_calls.h"

/* Smaller filters do not crash or hang, so that a sweep has finished results by then. */
static constexpr uint64_t MIN_FATAL_KEY_COUNT = 2000;
static constexpr size_t HIDDEN_BYTES = 1 << 18;

typedef enum fault {
    NONE,
    NARROW,
    DROP,
    SEEDLESS,
    ALIGNED,
    MAPPED,
    INTERPOSED,
    CRASH_CREATE,
    CRASH,
    OVERFLOW,
    EXIT,
    HANG,
    CRASH_DESTROY,
    FAULT_COUNT
} fault;

static const char *const fault_names[FAULT_COUNT] = {
    "",      "narrow",   "drop", "seedless", "aligned",      "mapped", "interposed", "crash-create",
    "crash", "overflow", "exit", "hang",     "crash-destroy"};

typedef struct faulty_filter {
    void *inner;
    fault kind;
    uint64_t key_count;
    void *hidden_memory; /* not declared in its size */
} faulty_filter;

/* zlib, which bloomlab links, exports a function of this name. */
const char *zlibVersion(void);
const char *zlibVersion(void) {
    return nullptr;
}

static bl_status create_filter(const bl_spec *spec, void **handle) {
    if (spec->n == 0 || (spec->m > 0) == (spec->fpr > 0) || spec->bytes || spec->bits_per_key > 0)
        abort();
    faulty_filter filter = {};
    for (fault kind = NONE; kind < FAULT_COUNT; kind++)
        if (strcmp(spec->variant, fault_names[kind]) == 0 &&
            (kind < CRASH_CREATE || spec->n >= MIN_FATAL_KEY_COUNT))
            filter.kind = kind;
    if (filter.kind == CRASH_CREATE || (filter.kind == INTERPOSED && zlibVersion()))
        abort();
    const bl_status status = create_variant("classic", *spec, &filter.inner);
    if (status != BL_OK)
        return status;
    if (filter.kind == ALIGNED)
        filter.hidden_memory = aligned_alloc(4096, HIDDEN_BYTES);
    if (filter.kind == MAPPED)
        filter.hidden_memory =
            mmap(nullptr, HIDDEN_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *handle = malloc(sizeof filter);
    if (!*handle)
        abort();
    memcpy(*handle, &filter, sizeof filter);
    return BL_OK;
}

static void destroy_faulty_filter(void *handle) {
    faulty_filter *filter = handle;
    if (filter->kind == CRASH_DESTROY && filter->key_count > 0)
        abort();
    if (filter->kind == MAPPED)
        munmap(filter->hidden_memory, HIDDEN_BYTES);
    else
        free(filter->hidden_memory);
    destroy_filter(filter->inner);
    free(filter);
}

static uint64_t get_declared_bytes(const void *handle) {
    return get_size_bytes(((const faulty_filter *)handle)->inner);
}

static void reset_faulty_filter(void *handle, uint64_t seed) {
    const faulty_filter *filter = handle;
    reset_filter(filter->inner, filter->kind == SEEDLESS ? 0 : seed);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
[[gnu::noinline]] static size_t overflow_stack(const volatile char *caller_frame) {
    volatile char frame[256] = {1};
    return *caller_frame ? overflow_stack(frame) + (size_t)frame[1] : 0;
}

/* A narrow hash: 2^20 values. */
static size_t narrow_key(const faulty_filter *filter, const void **key, size_t size_bytes,
                         uint64_t *hash) {
    if (filter->kind != NARROW)
        return size_bytes;
    bl_hash_many(filter->inner, &(bl_key){*key, size_bytes}, 1, hash);
    *hash >>= 44;
    *key = hash;
    return sizeof *hash;
}

static bl_status add_faulty_key(void *handle, const void *key, size_t size_bytes) {
    faulty_filter *filter = handle;
    if (++filter->key_count % 1000 == 0 && filter->kind == DROP)
        return BL_OK;
    if (filter->kind == CRASH)
        __builtin_trap();
    if (filter->kind == OVERFLOW)
        filter->key_count = overflow_stack("1");
    if (filter->kind == EXIT)
        exit(0); /* NOLINT(concurrency-mt-unsafe) */
    while (filter->kind == HANG)
        pause();
    uint64_t hash[2];
    size_bytes = narrow_key(filter, &key, size_bytes, hash);
    return add_key(filter->inner, key, size_bytes);
}

/* The plugin is not declared thread-safe, so no two calls may overlap. */
static bool may_contain_faulty_key(const void *handle, const void *key, size_t size_bytes) {
    static atomic_bool is_in_call;
    if (atomic_load_explicit(&is_in_call, memory_order_relaxed))
        abort();
    atomic_store_explicit(&is_in_call, true, memory_order_relaxed);
    const faulty_filter *filter = handle;
    uint64_t hash[2];
    size_bytes = narrow_key(filter, &key, size_bytes, hash);
    const bool is_hit = may_contain_key(filter->inner, key, size_bytes);
    atomic_store_explicit(&is_in_call, false, memory_order_relaxed);
    return is_hit;
}

BL_DEFINE_PLUGIN(.name = "sound", .create = create_filter, .destroy = destroy_faulty_filter,
                 .get_size_bytes = get_declared_bytes, .add = add_faulty_key,
                 .may_contain = may_contain_faulty_key, .reset = reset_faulty_filter)
