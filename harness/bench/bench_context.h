/* The machine, keys and seed that all cases of a run share. */
#pragma once

#include "common/cleanup.h"
#include "common/error.h"
#include "datasets/query_trace.h"
#include "harness/bench/key_buffer.h"
#include "harness/results/records.h"
#include "harness/system/memory.h"

static constexpr uint64_t BENCH_DEFAULT_SEED = 1;

typedef struct bench_context {
    const cpu_topology *topology;
    const dataset *keys;
    uint64_t seed;
    uint32_t worker_count;       /* threads for untimed work */
    size_t fill_batch_key_count; /* the maximum for one untimed insert call */
    memory_limit memory;
    query_trace *trace;            /* of --query-trace, or null */
    bool has_first_release_groups; /* groups of variants and hashes omit their later members */
} bench_context;

/* Uses every hardware thread, and the memory that is available now. Borrows both pointers. */
static inline bench_context create_bench_context(const cpu_topology *topology, const dataset *keys,
                                                 uint64_t seed) {
    const uint32_t worker_count =
        MIN(get_machine_record(topology)->hardware_thread_count, BL_MAX_THREADS);
    return (bench_context){topology,
                           keys,
                           seed,
                           worker_count,
                           get_max_buffer_key_count(keys),
                           .memory = get_available_memory("/")};
}
