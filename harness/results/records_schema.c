#include "harness/results/records_schema.h"

static const char *const query_limit_names[] = {"none", "budget", "absent-keys", nullptr};

const schema_field schema_machine[] = {
    FIELD("cpu", machine_record, cpu, STRING),
    FIELD("host", machine_record, host, STRING),
    FIELD("system", machine_record, system, STRING),
    FIELD("best_isa", machine_record, best_isa, STRING),
    FIELD("cores", machine_record, core_count, U32),
    FIELD("hardware_threads", machine_record, hardware_thread_count, U32),
    FIELD("line_bytes", machine_record, line_bytes, U32),
    FIELD("l1_bytes", machine_record, l1_bytes, U64),
    FIELD("l2_bytes", machine_record, l2_bytes, U64),
    FIELD("l3_bytes", machine_record, l3_bytes, U64),
    FIELD("memory_bytes", machine_record, memory_bytes, U64),
    FIELD("counter_error", machine_record, counter_error, STRING, .default_json = "\"\""),
    {},
};

const schema_field schema_software[] = {
    FIELD("bloomlab", software_record, bloomlab, STRING),
    FIELD("compiler", software_record, compiler, STRING),
    FIELD("highway", software_record, highway, STRING),
    FIELD("xxhash", software_record, xxhash, STRING),
    {},
};

static const schema_field schema_keys[] = {
    FIELD("source", keys_record, source, STRING),
    FIELD("type", keys_record, type, STRING),
    FIELD("absent_origin", keys_record, negative_origin, STRING),
    FIELD("members", keys_record, positive_count, U64),
    FIELD("absent", keys_record, negative_count, U64),
    {},
};

const schema_field schema_run[] = {
    FIELD("command", run_record, command, STRING),
    FIELD("label", run_record, label, STRING),
    FIELD("started", run_record, start_time, STRING),
    FIELD("sweep_id", run_record, sweep_id, STRING),
    FIELD("seed", run_record, seed, U64_STRING),
    FIELD("shard_index", run_record, shard_index, U32),
    FIELD("shard_count", run_record, shard_count, U32),
    FIELD("sweep_cases", run_record, sweep_case_count, U64),
    FIELD("shard_cases", run_record, shard_case_count, U64),
    FIELD("repetitions", run_record, repetition_count, U32),
    FIELD("machine", run_record, machine, STRUCT, .schema = schema_machine),
    FIELD("software", run_record, software, STRUCT, .schema = schema_software),
    FIELD("keys", run_record, keys, STRUCT, .schema = schema_keys),
    {},
};

const schema_field schema_shape[] = {
    FIELD("variant", case_shape, variant, STRING),
    FIELD("hash", case_shape, hash, STRING),
    FIELD("isa", case_shape, isa, STRING),
    FIELD("n", case_shape, n, U64),
    FIELD("design_n", case_shape, design_n, U64),
    FIELD("m", case_shape, m, U64),
    FIELD("bytes", case_shape, size_bytes, U64),
    FIELD("k", case_shape, k, U32),
    FIELD("cell_bits", case_shape, cell_bits, U32),
    FIELD("block_bits", case_shape, block_bits, U32),
    FIELD("capabilities", case_shape, capabilities, U32),
    FIELD("fpr_model", case_shape, fpr_model, PROBABILITY),
    FIELD("fpr_floor", case_shape, fpr_floor, PROBABILITY),
    FIELD("fpr_textbook", case_shape, fpr_textbook, PROBABILITY),
    FIELD("plugin_version", case_shape, plugin_version, STRING, .default_json = "\"\""),
    FIELD("plugin_sha256", case_shape, plugin_sha256, STRING, .default_json = "\"\""),
    FIELD("unoptimized", case_shape, is_unoptimized, BOOL, .default_json = "false"),
    {},
};

static const schema_field schema_fpr_counts[] = {
    FIELD("filters_planned", fpr_counts, planned_filter_count, U64),
    FIELD("filters", fpr_counts, filter_count, U64),
    FIELD("queries_planned", fpr_counts, planned_query_count, U64),
    FIELD("queries", fpr_counts, query_count, U64),
    FIELD("false_positives", fpr_counts, false_positive_count, U64),
    FIELD("fill_fpr_mean", fpr_counts, fill_fpr_mean, PROBABILITY),
    FIELD("fill_fpr_deviation", fpr_counts, fill_fpr_deviation, PROBABILITY),
    FIELD("model_deviation", fpr_counts, model_deviation, PROBABILITY),
    FIELD("measured_fpr_deviation", fpr_counts, measured_fpr_deviation, DOUBLE,
          .default_json = "0"),
    FIELD("limit", fpr_counts, limit, ENUM, .enum_names = query_limit_names),
    {},
};

static const schema_field schema_series[] = {
    FIELD("op", timing_series, op, ENUM, .enum_names = timed_op_names),
    FIELD("call", timing_series, call, ENUM, .enum_names = call_mode_names),
    FIELD("hit_rate", timing_series, hit_rate, PROBABILITY),
    FIELD("keys", timing_series, key_count, U64),
    FIELD("ns_per_key", timing_series, ns_per_key, DURATIONS),
    FIELD("metrics", timing_series, metrics, METRICS, .default_json = "{}"),
    {},
};

const schema_field schema_case[] = {
    FIELD("index", case_record, index, U64),
    FIELD("kind", case_record, kind, ENUM, .enum_names = measurement_names),
    FIELD("part", case_record, section, STRING),
    FIELD("request", case_record, request, STRUCT, .schema = schema_request),
    {},
};

const schema_field schema_baseline[] = {
    FIELD("bytes", baseline_record, size_bytes, U64),
    FIELD("threads", baseline_record, thread_count, U32),
    FIELD("huge_pages", baseline_record, has_huge_pages, BOOL),
    FIELD("ns_per_line", baseline_record, ns_per_line, DURATIONS),
    FIELD("metrics", baseline_record, metrics, METRICS, .default_json = "{}"),
    {},
};

const schema_field schema_skipped[] = {
    FIELD("skip_reason", case_record, skip_reason, STRING),
    FIELD("plugin_fault", case_record, is_plugin_fault, BOOL, .default_json = "false"),
    {},
};

#define MEASURED_CASE_FIELDS                                                                       \
    FIELD("seed", case_record, seed, U64_STRING),                                                  \
        FIELD("shape", case_record, shape, STRUCT, .schema = schema_shape),                        \
        FIELD("false_negatives", case_record, false_negative_count, U64),                          \
        FIELD("metrics", case_record, metrics, METRICS, .default_json = "{}")

static const schema_field schema_fpr_case[] = {
    MEASURED_CASE_FIELDS,
    FIELD("accuracy", case_record, counts, STRUCT, .schema = schema_fpr_counts),
    {},
};

static const schema_field schema_timing_case[] = {
    MEASURED_CASE_FIELDS,
    FIELD("huge_pages", case_record, has_huge_pages, BOOL),
    FIELD("serialized_latency", case_record, is_latency_serialized, BOOL, .default_json = "false"),
    FIELD("timings", case_record, timings, STRUCT_ARRAY, .schema = schema_series,
          .create_array = create_timing_list),
    {},
};

const schema_field *get_outcome_schema(measurement_kind kind, bool is_skipped) {
    static const schema_field schema_metrics_case[] = {MEASURED_CASE_FIELDS, {}};
    static const schema_field *const schemas[MEASUREMENT_COUNT] = {
        [MEASUREMENT_FPR] = schema_fpr_case, [MEASUREMENT_TIMING] = schema_timing_case};
    if (is_skipped)
        return schema_skipped;
    return schemas[kind] ? schemas[kind] : schema_metrics_case;
}
