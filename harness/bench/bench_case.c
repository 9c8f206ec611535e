#include "harness/bench/bench_case.h"

#include <math.h>

const workload default_workload = {
    .max_query_count = 200'000'000,
    .op_mask = 1U << OP_INSERT | 1U << OP_LOOKUP | 1U << OP_REMOVE,
    .call_mask = 1U << CALL_BATCH | 1U << CALL_SINGLE | 1U << CALL_LATENCY,
    .hit_rate_count = 1,
    .hit_rates = {0.1},
};

char *format_case_key(const bench_case *benchmark) {
    const case_record *record = &benchmark->record;
    return format_request_key(
        get_measurement_name(record->kind),
        record->shape.variant ? record->shape.variant : record->request.variant, &record->request);
}

bool is_series_in_workload(const bench_case *benchmark, timed_op op, call_mode call) {
    const case_request *request = &benchmark->record.request;
    const bool is_build = op == OP_INSERT && benchmark->traits.insert_mode == INSERT_STATIC;
    return (request->threads == 1 || op != OP_INSERT || benchmark->traits.has_parallel_insert) &&
           benchmark->workload->op_mask >> op & 1 && benchmark->workload->call_mask >> call & 1 &&
           (request->filter_count == 1 || op == OP_LOOKUP) &&
           (request->batch_size == 0 || (call == CALL_BATCH && !is_build));
}

bool create_case_filter(const bench_case *benchmark, engine_filter *filter, GError **error) {
    bl_spec spec = benchmark->spec;
    spec.isa = *benchmark->record.request.isa ? benchmark->record.request.isa : nullptr;
    *filter = (engine_filter){.engine = benchmark->engine};
    bl_error detail;
    return check_status(filter->engine->create(&spec, &filter->handle, &detail), &detail, error);
}

void record_filter_shape(case_shape *shape, engine_filter filter) {
    if (filter.engine->update_shape)
        filter.engine->update_shape(filter.handle, shape->n);
    const filter_info info = inspect_filter(filter);
    shape->isa = info.isa;
    shape->m = info.shape->m;
    shape->size_bytes = info.shape->bytes;
    if (!filter.engine->update_shape)
        return;
    shape->k = info.shape->k;
    shape->fpr_textbook = info.shape->fpr_textbook;
    if (!isnan(info.shape->fpr_model))
        shape->fpr_model = info.shape->fpr_model;
}
