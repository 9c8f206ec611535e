#include "tests/harness/results/fixtures.h"

#include "harness/results/timing_metrics.h"

#include "harness/results/records_writer.h"

case_record make_fpr_case(const char *variant, double bits_per_key, double fpr) {
    const uint64_t m = (uint64_t)(1000 * bits_per_key);
    return (case_record){
        .kind = MEASUREMENT_FPR,
        .section = "",
        .request = {.variant = variant,
                    .hash = "default",
                    .isa = "",
                    .n = 1000,
                    .bits_per_key = bits_per_key,
                    .load = 1,
                    .threads = 1,
                    .query_distribution = "uniform",
                    .filter_count = 1,
                    .filters_per_query = 1},
        .shape = {variant, "default", "wide", .n = 1000, .design_n = 1000, .m = m,
                  .size_bytes = m / 8, .k = 7, .cell_bits = 1,
                  .capabilities = BL_HAS_MODEL | BL_IS_BLOOM, .fpr_model = fpr,
                  .fpr_textbook = fpr},
        .counts = {.planned_filter_count = 100,
                   .filter_count = 100,
                   .planned_query_count = 4000000,
                   .query_count = 4000000,
                   .false_positive_count = (uint64_t)llround(4000000 * fpr),
                   .fill_fpr_mean = fpr,
                   .fill_fpr_deviation = fpr / 50,
                   .model_deviation = fpr / 50},
    };
}

case_record make_timing_case(const char *variant, uint64_t n) {
    case_record record = make_fpr_case(variant, 0, 0.01);
    record.kind = MEASUREMENT_TIMING;
    record.request.fpr = 0.01;
    record.request.n = record.shape.n = record.shape.design_n = n;
    record.shape.m = 10 * n;
    record.shape.size_bytes = 10 * n / 8;
    return record;
}

run_builder create_run_builder(void) {
    return (run_builder){
        .run = {"bloomlab sweep", "", "2020-01-01T00:00:00Z", "id", .shard_count = 1,
                .repetition_count = 7,
                .machine = {"Test CPU", "host", "Linux", "wide", 2, 2, 64, 1 << 15, 1 << 20,
                            1 << 25, 1 << 30, .counter_error = nullptr},
                .software = {"1", "cc", "1", "1"}, .keys = {"random", "u64", "later keys", 0, 0}},
        .cases = g_array_new(false, false, sizeof(case_record)),
        .probe_ns = 1000,
    };
}

void add_case(run_builder *builder, case_record record) {
    record.index =
        builder->run.shard_index + (uint64_t)builder->cases->len * builder->run.shard_count;
    g_array_append_val(builder->cases, record);
}

void add_timed_case(run_builder *builder, case_record record, double ns, double spread) {
    record.timings = create_timing_list();
    for (int step = -3; step <= 3; step++) {
        const double sample_ns = ns * (1 + spread * step / 3);
        add_timing_sample(
            record.timings,
            &(timing_series){OP_LOOKUP, CALL_BATCH, .hit_rate = 0.1, .key_count = 1000}, sample_ns);
        add_timing_sample(record.timings,
                          &(timing_series){OP_INSERT, CALL_BATCH, .key_count = 1000}, sample_ns);
    }
    add_case(builder, record);
}

timing_series *add_lookup_case(run_builder *builder, case_record record, call_mode call,
                               const double *samples_ns, size_t count) {
    record.timings = create_timing_list();
    timing_series *series = nullptr;
    for (size_t i = 0; i < count; i++)
        series = add_timing_sample(
            record.timings, &(timing_series){OP_LOOKUP, call, .hit_rate = 0.1, .key_count = 1000},
            samples_ns[i]);
    add_case(builder, record);
    return series;
}

timing_series *add_steady_case(run_builder *builder, case_record record, call_mode call,
                               double ns) {
    return add_lookup_case(builder, record, call, (double[]){ns, ns, ns, ns, ns, ns, ns}, 7);
}

static void add_steady_probes(const case_record *record, double probe_ns) {
    for (guint i = 0; probe_ns > 0 && record->timings && i < record->timings->len; i++) {
        timing_series *series = &g_array_index(record->timings, timing_series, i);
        for (guint j = 0; j < series->ns_per_key->len; j++)
            add_metric_sample(&series->metrics, METRIC_CPU_PROBE_NS, probe_ns);
    }
}

void save_run(run_builder *builder, const char *directory) {
    builder->run.shard_case_count = MAX(builder->run.shard_case_count, builder->cases->len);
    builder->run.sweep_case_count = (builder->run.shard_case_count + 1) * builder->run.shard_count;
    assert_int_equal(g_mkdir_with_parents(directory, 0777), 0);
    g_autoptr(run_results) earlier = nullptr;
    g_autoptr(records_writer) writer = open_records_writer(directory, &earlier, nullptr);
    assert_non_null(writer);
    assert_true(write_run_record(writer, &builder->run, nullptr));
    for (guint i = 0; i < builder->cases->len; i++) {
        case_record *record = &g_array_index(builder->cases, case_record, i);
        add_steady_probes(record, builder->probe_ns);
        assert_true(write_case_record(writer, record, nullptr));
        clear_case_record(record);
    }
    g_array_unref(builder->cases);
}

result_set *read_run_list(const char *const *arguments) {
    GError *error = nullptr;
    result_set *results = read_result_set(arguments, &error);
    if (!results)
        fail_msg("%s", error->message);
    return results;
}
