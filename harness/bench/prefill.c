#include "harness/bench/prefill.h"

#include "common/arithmetic.h"
#include "harness/bench/range_calls.h"

static constexpr uint64_t TILE_CELL_COUNT = 1 << 20; /* a multiple of every block and bucket size */
static constexpr uint64_t MIN_KEY_COUNT = 4 * PREFILL_REAL_KEY_COUNT;

/* Well beyond L3, so that the lines of the real keys do not stay cached. */
static constexpr uint64_t MIN_TILED_BYTES = 96 * MIB;
/* Bounds on the windows of update_timing.c: that of the batch insert, and the others together. */
static constexpr uint64_t MAX_BATCH_KEY_COUNT = 1 << 22;
static constexpr uint64_t MAX_SINGLE_KEY_COUNT = 5 << 15;

uint64_t get_prefill_key_count(const bench_case *benchmark) {
    const case_shape *shape = &benchmark->record.shape;
    if (!benchmark->workload->allows_prefill || !benchmark->traits.costs.supports_tiling ||
        shape->n < MIN_KEY_COUNT || shape->m <= TILE_CELL_COUNT)
        return 0;
    return shape->n - PREFILL_REAL_KEY_COUNT;
}

uint64_t get_tiled_key_count(const bench_case *benchmark) {
    const case_record *record = &benchmark->record;
    const filter_traits *traits = &benchmark->traits;
    const uint64_t prefill_count = get_prefill_key_count(benchmark);
    if (prefill_count > 0 || !traits->costs.supports_tiling || !traits->is_bloom ||
        benchmark->queries.kind != QUERIES_UNIFORM || record->request.filter_count > 1 ||
        record->shape.size_bytes < MIN_TILED_BYTES || record->shape.n < 4 * MAX_BATCH_KEY_COUNT)
        return prefill_count;
    const uint64_t batch_key_count = record->request.threads > 1
                                         ? MAX_BATCH_KEY_COUNT
                                         : MIN(record->shape.n / 16, MAX_BATCH_KEY_COUNT);
    return record->shape.n - batch_key_count - MAX_SINGLE_KEY_COUNT;
}

bool prefill_by_tiling(const bench_case *benchmark, const bench_context *context,
                       engine_filter filter, GError **error) {
    bench_case tile_case = *benchmark;
    tile_case.spec.n = 1;
    tile_case.spec.m = TILE_CELL_COUNT;
    g_auto(engine_filter) tile = {};
    if (!create_case_filter(&tile_case, &tile, error))
        return false;
    const double tile_key_count = (double)get_tiled_key_count(benchmark) *
                                  (double)inspect_filter(tile).shape->m /
                                  (double)inspect_filter(filter).shape->m;
    bl_status status = insert_key_range(context, tile, (key_range){0, (uint64_t)tile_key_count});
    /* A page comes from the NUMA node of the thread that first touches it. */
    pin_thread(context->topology, 0, 1);
    if (status == BL_OK)
        status = filter.engine->fill_by_tiling(filter.handle, tile.handle);
    unpin_thread(context->topology);
    return check_status(status, nullptr, error);
}
