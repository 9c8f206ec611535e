/* Column order is part of the output formats. A value whose position differs between the formats
 * has an entry for each position, with the same getter. */
#include "plots/report/result_columns.h"

#include <math.h>

#include "common/format.h"
#include "harness/results/timing_metrics.h"

/* ---- The case ---- */

DEFINE_GETTER(get_run, .text = g_strdup(row->dimensions[DIMENSION_RUN].text))
DEFINE_GETTER(get_variant, .text = g_strdup(row->dimensions[DIMENSION_VARIANT].text))
DEFINE_GETTER(get_hash, .text = g_strdup(row->record->shape.hash))
DEFINE_GETTER(get_isa, .text = g_strdup(row->record->shape.isa))
DEFINE_GETTER(get_op, .text = g_strdup(get_timed_op_name(row->series->op)))
DEFINE_GETTER(get_call, .text = g_strdup(get_call_mode_name(row->series->call)))
DEFINE_GETTER(get_threads, .integer = row->record->request.threads,
              .text = g_strdup_printf("%u", row->record->request.threads))
DEFINE_GETTER(get_hit_rate, .number = row->series->hit_rate)
DEFINE_GETTER(get_lookup_hit_rate,
              .number = row->series->op == OP_LOOKUP ? row->series->hit_rate : NAN)
DEFINE_GETTER(get_load, .number = row->record->request.load,
              .text = g_strdup_printf("%g", row->record->request.load))
DEFINE_GETTER(get_n, .integer = row->record->shape.n)
DEFINE_GETTER(get_m, .integer = row->record->shape.m)
DEFINE_GETTER(get_k, .integer = row->record->shape.k,
              .text = row->record->shape.k ? nullptr : g_strdup("-"))
DEFINE_GETTER(get_bytes, .integer = row->record->shape.size_bytes)
DEFINE_GETTER(get_bits_per_key, .number = get_row_bits_per_key(row),
              .text = g_strdup_printf("%.1f", get_row_bits_per_key(row)))

DEFINE_GETTER(get_requested_bits_per_key, .number = row->record->request.bits_per_key > 0
                                                        ? row->record->request.bits_per_key
                                                        : NAN)
DEFINE_GETTER(get_target_fpr,
              .number = row->record->request.fpr > 0 ? row->record->request.fpr : NAN)
DEFINE_GETTER(get_requested_n, .integer = row->record->request.n)
DEFINE_GETTER(get_requested_m, .integer = row->record->request.m)
DEFINE_GETTER(get_requested_bytes, .integer = row->record->request.memory_bytes)
DEFINE_GETTER(get_requested_k, .integer = row->record->request.k)
DEFINE_GETTER(get_requested_hash, .text = g_strdup(row->record->request.hash))
DEFINE_GETTER(get_section, .text = g_strdup(row->record->section))
DEFINE_GETTER(get_distribution, .text = g_strdup(row->record->request.query_distribution))
DEFINE_GETTER(get_batch_size, .integer = row->record->request.batch_size,
              .text = row->record->request.batch_size ? nullptr : g_strdup("-"))
DEFINE_GETTER(get_timed_filter_count, .integer = row->record->request.filter_count)
DEFINE_GETTER(get_filters_per_query, .integer = row->record->request.filters_per_query)

static column_value get_bound(const result_row *row, dimension_set) {
    const double bits = get_min_bits_per_key(get_row_expected_fpr(row));
    return (column_value){.number = bits,
                          .text = g_strdup_printf(isnan(bits) ? "-" : "%.1f", bits),
                          .footnote = BOUND_FOOTNOTE};
}

#define IF_SHOWN(name) .dimension = DIMENSION_BIT(name)
#define ONLY_IN(output) .omitted_from = ~OUTPUT_##output

static const column parameter_columns[] = {
    COLUMN("run", "run", TEXT, get_run, IF_SHOWN(RUN), .omitted_from = OUTPUT_CSV),
    COLUMN("variant", "variant", TEXT, get_variant),
    COLUMN(nullptr, "hash", TEXT, get_hash, IF_SHOWN(HASH)),
    COLUMN(nullptr, "ISA", TEXT, get_isa, IF_SHOWN(ISA)),
    COLUMN(nullptr, "operation", TEXT, get_op, IF_SHOWN(OP)),
    COLUMN(nullptr, "call", TEXT, get_call, IF_SHOWN(CALL)),
    COLUMN(nullptr, "threads", COUNT, get_threads, IF_SHOWN(THREADS)),
    COLUMN(nullptr, "hit rate", PERCENT, get_lookup_hit_rate, IF_SHOWN(HIT_RATE)),
    COLUMN(nullptr, "load", NUMBER, get_load, IF_SHOWN(LOAD)),
    COLUMN(nullptr, "distribution", TEXT, get_distribution, IF_SHOWN(QUERY_DISTRIBUTION)),
    COLUMN(nullptr, "batch size", COUNT, get_batch_size, IF_SHOWN(BATCH_SIZE)),
    COLUMN(nullptr, "filters", COUNT, get_timed_filter_count, IF_SHOWN(FILTER_COUNT)),
    COLUMN(nullptr, "probed", COUNT, get_filters_per_query, IF_SHOWN(FILTERS_PER_QUERY)),
    COLUMN("n", "n", COUNT, get_n),
    COLUMN("m", nullptr, COUNT, get_m),
    COLUMN("k", "k", COUNT, get_k),
    COLUMN("hash", nullptr, TEXT, get_hash),
    {},
};

static const column memory_columns[] = {
    COLUMN("bytes", "memory", BYTES, get_bytes),
    COLUMN(nullptr, "bits per key", NUMBER, get_bits_per_key),
    {},
};

static const column cpu_columns[] = {
    COLUMN("isa", nullptr, TEXT, get_isa),
    COLUMN("threads", nullptr, COUNT, get_threads),
    {},
};

/* With the columns above, these identify a case. */
static const column swept_columns[] = {
    COLUMN("bits_per_key", nullptr, NUMBER, get_requested_bits_per_key),
    COLUMN("fpr_target", nullptr, PERCENT, get_target_fpr),
    COLUMN("load", nullptr, NUMBER, get_load),
    COLUMN("n_requested", nullptr, COUNT, get_requested_n),
    COLUMN("m_requested", nullptr, COUNT, get_requested_m),
    COLUMN("bytes_requested", nullptr, COUNT, get_requested_bytes),
    COLUMN("k_requested", nullptr, COUNT, get_requested_k),
    COLUMN("hash_requested", nullptr, TEXT, get_requested_hash),
    COLUMN("section", nullptr, TEXT, get_section),
    COLUMN("query_distribution", nullptr, TEXT, get_distribution),
    {},
};

const column swept_timing_columns[] = {
    COLUMNS(swept_columns),
    COLUMN("batch_size", nullptr, COUNT, get_batch_size),
    COLUMN("filter_count", nullptr, COUNT, get_timed_filter_count),
    COLUMN("filters_per_query", nullptr, COUNT, get_filters_per_query),
    {},
};

#define CSV_RUN_COLUMN COLUMN("run", nullptr, TEXT, get_run, IF_SHOWN(RUN), ONLY_IN(CSV))
#define ALLOCATED_BITS_COLUMN COLUMN("bits_per_key_allocated", nullptr, NUMBER, get_bits_per_key)

static const column case_columns[] = {COLUMNS(parameter_columns), COLUMNS(memory_columns), {}};

/* For a measurement without columns of its own. */
static const column metrics_columns[] = {
    COLUMNS(case_columns),         COLUMNS(cpu_columns),     CSV_RUN_COLUMN,
    COLUMNS(swept_timing_columns), {.type = COLUMN_METRICS}, {},
};

void add_case_cells(table *target, const result_row *row, dimension_set shown) {
    add_row_cells(target, case_columns, OUTPUT_FULL_TABLE, row, shown);
}

/* ---- FPR ---- */

double get_row_fpr_ratio(const result_row *row) {
    const fpr_test_result *test = &row->fpr_test;
    return test->fpr.value > 0 && test->expected_fpr > 0 && test->reference == REFERENCE_MODEL
               ? test->fpr.value / test->expected_fpr
               : NAN;
}

const cell_severity verdict_severities[VERDICT_COUNT] = {SEVERITY_SUCCESS, SEVERITY_WARNING,
                                                         SEVERITY_ERROR};

DEFINE_GETTER(get_filter_count, .integer = row->record->counts.filter_count)
DEFINE_GETTER(get_query_count, .integer = row->record->counts.query_count)
DEFINE_GETTER(get_false_positives, .integer = row->record->counts.false_positive_count)
DEFINE_GETTER(get_false_negatives, .integer = row->record->false_negative_count)
DEFINE_GETTER(get_fpr, .number = row->fpr_test.fpr.value)
DEFINE_GETTER(get_fpr_low, .number = row->fpr_test.fpr.low)
DEFINE_GETTER(get_fpr_high, .number = row->fpr_test.fpr.high)
DEFINE_GETTER(get_model_fpr,
              .number = has_exact_model(row->record) ? row->record->shape.fpr_model : NAN)
DEFINE_GETTER(get_collision_fpr, .number = row->record->shape.fpr_floor)
DEFINE_GETTER(get_exact_expected_fpr,
              .number = has_exact_model(row->record) ? row->fpr_test.expected_fpr : NAN)
DEFINE_GETTER(get_fpr_ratio, .number = get_row_fpr_ratio(row),
              .text = g_strdup(format_change(get_row_fpr_ratio(row)).text))
DEFINE_GETTER(get_stored_textbook_fpr, .number = row->record->shape.fpr_textbook)
DEFINE_GETTER(get_bloom_textbook_fpr, .number = get_case_traits(row->record).is_bloom
                                                    ? row->record->shape.fpr_textbook
                                                    : NAN)
DEFINE_GETTER(get_nonzero_textbook_fpr, .number = get_row_textbook_fpr(row))
DEFINE_GETTER(get_verdict, .text = g_strdup(get_verdict_name(row->fpr_test.verdict)),
              .severity = verdict_severities[row->fpr_test.verdict])
DEFINE_GETTER(get_verdict_reason, .text = g_strdup(row->fpr_test.reason))

static column_value get_fpr_or_upper_bound(const result_row *row, dimension_set) {
    const interval_estimate fpr = row->fpr_test.fpr;
    if (!row->fpr_test.is_upper_bound)
        return (column_value){.number = fpr.value};
    return (column_value){.number = fpr.high,
                          .is_upper_bound = true,
                          .footnote = "<: a 95% upper bound, since no false positive was seen."};
}

static column_value get_fpr_interval(const result_row *row, dimension_set) {
    const interval_estimate fpr = row->fpr_test.fpr;
    if (fpr.value == 0)
        return (column_value){.number = NAN};
    return (column_value){.number = fpr.low, .high = fpr.high};
}

static column_value get_weighted_fpr_range(const result_row *row, dimension_set) {
    const double min = get_row_metric(row, "fpr_weighted_min");
    const double max = get_row_metric(row, "fpr_weighted_max");
    return (column_value){.number = min,
                          .high = max,
                          .footnote = "weighted: the share of negative queries that pass, as the "
                                      "mean and range over filter seeds."};
}

static column_value get_heap_bytes(const result_row *row, dimension_set) {
    const double bytes = get_row_metric(row, METRIC_HEAP_BYTES);
    if (!(bytes >= 0 && bytes < 0x1p63))
        return (column_value){.number = NAN};
    return (column_value){.number = bytes,
                          .text = g_strdup(format_bytes((uint64_t)bytes).text),
                          .footnote = "heap: what a plugin really allocated."};
}

const column fpr_columns[] = {
    COLUMNS(case_columns),
    COLUMN(nullptr, "bound", NUMBER, get_bound),
    COLUMN(nullptr, "measured FPR", RATE, get_fpr_or_upper_bound),
    COLUMN(nullptr, "95% CI", RATE, get_fpr_interval, ONLY_IN(FULL_TABLE)),
    COLUMN("filters", nullptr, COUNT, get_filter_count),
    COLUMN("queries", nullptr, COUNT, get_query_count),
    COLUMN("false_positives", "false positives", COUNT, get_false_positives,
           .omitted_from = OUTPUT_SUMMARY_TABLE),
    COLUMN(nullptr, "queries", COUNT, get_query_count, ONLY_IN(FULL_TABLE)),
    COLUMN(nullptr, "filters", COUNT, get_filter_count, ONLY_IN(FULL_TABLE)),
    COLUMN("false_negatives", nullptr, COUNT, get_false_negatives),
    COLUMN("fpr_measured", nullptr, PERCENT, get_fpr),
    COLUMN("fpr_low", nullptr, PERCENT, get_fpr_low),
    COLUMN("fpr_high", nullptr, PERCENT, get_fpr_high),
    COLUMN("fpr_model", nullptr, PERCENT, get_model_fpr),
    COLUMN("fpr_floor", nullptr, PERCENT, get_collision_fpr),
    COLUMN(nullptr, "model", RATE, get_exact_expected_fpr), /* the sum of the two above */
    COLUMN(nullptr, "vs model", NUMBER, get_fpr_ratio),
    /* For a non-Bloom filter, this is 0 in JSON, empty in CSV and "-" in tables. */
    COLUMN("fpr_textbook", nullptr, PERCENT, get_stored_textbook_fpr, ONLY_IN(JSON)),
    COLUMN("fpr_textbook", nullptr, PERCENT, get_bloom_textbook_fpr, ONLY_IN(CSV)),
    COLUMN(nullptr, "textbook", RATE, get_nonzero_textbook_fpr),
    COLUMN("verdict", "verdict", TEXT, get_verdict),
    COLUMN("reason", nullptr, TEXT, get_verdict_reason, ONLY_IN(JSON)),
    CSV_RUN_COLUMN,
    COLUMNS(swept_columns),
    ALLOCATED_BITS_COLUMN,
    METRIC_COLUMN("fpr_weighted", "weighted", RATE),
    COLUMN(nullptr, "range", RATE, get_weighted_fpr_range, .is_sparse = true),
    METRIC_COLUMN("fpr_weighted_sd", nullptr, PERCENT),
    METRIC_COLUMN("fpr_weighted_min", nullptr, PERCENT),
    METRIC_COLUMN("fpr_weighted_median", nullptr, PERCENT),
    METRIC_COLUMN("fpr_weighted_max", nullptr, PERCENT),
    METRIC_COLUMN("fpr_weighted_seeds", nullptr, NUMBER),
    COLUMN(METRIC_HEAP_BYTES, "heap", NUMBER, get_heap_bytes, .is_sparse = true),
    {.type = COLUMN_METRICS},
    {},
};

/* ---- Timings ---- */

DEFINE_GETTER(get_timed_filter_fpr, .number = is_plugin_row(row) && !has_exact_model(row->record)
                                                  ? NAN
                                                  : get_row_expected_fpr(row))
DEFINE_GETTER(get_ns, .number = row->ns.value)
DEFINE_GETTER(get_ns_low, .number = row->ns.low)
DEFINE_GETTER(get_ns_high, .number = row->ns.high)
DEFINE_GETTER(get_ns_interval, .number = row->ns.low,
              .text = g_strdup_printf("%s to %s", format_number(row->ns.low).text,
                                      format_number(row->ns.high).text))
DEFINE_GETTER(get_instability, .integer = is_unstable_timing(row->ns),
              .text = g_strdup(is_unstable_timing(row->ns) ? "unstable" : ""),
              .severity = SEVERITY_WARNING)

DEFINE_GETTER(get_hash_share, .number = get_row_hash_share(row),
              .text = g_strdup_printf(has_hash_share(row) ? "%.0f%%" : "-",
                                      100 * get_row_hash_share(row)))

static column_value get_disturbed_count(const result_row *row, dimension_set) {
    const GArray *samples = get_metric_samples(get_row_metrics(row), METRIC_DISCARDED_FRACTION);
    return (column_value){.integer = samples ? samples->len : 0};
}

/* The findings summarize these. Most lack the samples that are 0, so their medians would mislead.
 */
static const column diagnostic_columns[] = {
    METRIC_COLUMN(METRIC_DISCARDED_FRACTION, nullptr, NUMBER),
    METRIC_COLUMN(METRIC_RETRY_COUNT, nullptr, NUMBER),
    METRIC_COLUMN(METRIC_CPU_TIME_FALLBACK, nullptr, NUMBER),
    METRIC_COLUMN(METRIC_PREEMPTED_FRACTION, nullptr, NUMBER),
    METRIC_COLUMN(METRIC_UNPINNED, nullptr, NUMBER),
    METRIC_COLUMN(METRIC_TIMER_NS, nullptr, NUMBER),
    {},
};

const column timing_case_columns[] = {
    COLUMNS(parameter_columns),
    COLUMNS(cpu_columns, ONLY_IN(CSV)),
    COLUMNS(memory_columns),
    COLUMNS(cpu_columns, ONLY_IN(JSON)),
    COLUMN("op", nullptr, TEXT, get_op),
    COLUMN("call", nullptr, TEXT, get_call),
    COLUMN("hit_rate", nullptr, PERCENT, get_hit_rate),
    {},
};

const column timing_columns[] = {
    COLUMNS(timing_case_columns),
    COLUMN(nullptr, "model FPR", RATE, get_timed_filter_fpr),
    COLUMN("ns_per_key", "ns per key", NUMBER, get_ns),
    COLUMN("ns_low", nullptr, NUMBER, get_ns_low),
    COLUMN("ns_high", nullptr, NUMBER, get_ns_high),
    COLUMN(nullptr, "range in the run", NUMBER, get_ns_interval),
    COLUMN("unstable", nullptr, BOOL, get_instability, ONLY_IN(JSON)),
    COLUMN(nullptr, "note", TEXT, get_instability),
    CSV_RUN_COLUMN,
    COLUMNS(swept_timing_columns),
    ALLOCATED_BITS_COLUMN,
    METRIC_COLUMN(METRIC_NS_P50, "p50", NUMBER),
    METRIC_COLUMN(METRIC_NS_P99, "p99", NUMBER),
    METRIC_COLUMN(METRIC_PREHASHED_NS, nullptr, NUMBER),
    COLUMN("hash_share", "hashing", PERCENT, get_hash_share, .is_sparse = true),
    METRIC_COLUMN(METRIC_BARRIER_NS, nullptr, NUMBER),
    METRIC_COLUMN(METRIC_CYCLES, "cycles", NUMBER),
    METRIC_COLUMN(METRIC_INSTRUCTIONS, "instructions", NUMBER),
    METRIC_COLUMN(METRIC_CACHE_MISSES, "cache misses", NUMBER),
    METRIC_COLUMN(METRIC_BRANCH_MISSES, "branch misses", NUMBER),
    COLUMN("disturbed_repetitions", nullptr, COUNT, get_disturbed_count),
    METRIC_COLUMN(METRIC_CPU_PROBE_NS, nullptr, NUMBER),
    COLUMNS(diagnostic_columns, .omitted_from = ~0U),
    {.type = COLUMN_METRICS},
    {},
};

const column *get_result_columns(measurement_kind kind) {
    if (kind == MEASUREMENT_FPR)
        return fpr_columns;
    return kind == MEASUREMENT_TIMING ? timing_columns : metrics_columns;
}

/* ---- Skipped cases ---- */

DEFINE_GETTER(get_measurement, .text = g_strdup(get_measurement_name(row->record->kind)))
DEFINE_GETTER(get_case_text, .text = describe_row(row, shown & ~DIMENSION_BIT(VARIANT)))
DEFINE_GETTER(get_skip_reason, .text = g_strdup(row->record->skip_reason))

const column skipped_columns[] = {
    COLUMN("run", nullptr, TEXT, get_run),
    COLUMN("variant", "variant", TEXT, get_variant),
    COLUMN(nullptr, "measure", TEXT, get_measurement),
    COLUMN("case", "case", TEXT, get_case_text),
    COLUMN("reason", "reason", TEXT, get_skip_reason),
    {},
};
