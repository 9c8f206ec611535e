#include "harness/results/records.h"

const char *const measurement_names[] = {
#define MEASUREMENT(suffix, prefix, name, is_repeated) name,
#include "harness/results/measurements.def"
#undef MEASUREMENT
    nullptr};
const char *const timed_op_names[] = {"insert", "lookup", "remove", nullptr};
const char *const call_mode_names[] = {"batch", "single", "latency", "inline", nullptr};

const char *get_measurement_name(measurement_kind kind) {
    return measurement_names[kind];
}

bool is_repeated_measurement(measurement_kind kind) {
    static const bool is_repeated_by_kind[] = {
#define MEASUREMENT(suffix, prefix, name, is_repeated) is_repeated,
#include "harness/results/measurements.def"
#undef MEASUREMENT
    };
    return is_repeated_by_kind[kind];
}

const char *get_timed_op_name(timed_op op) {
    return timed_op_names[op];
}

const char *get_call_mode_name(call_mode call) {
    return call_mode_names[call];
}

static void clear_series(void *element) {
    timing_series *series = element;
    g_clear_pointer(&series->ns_per_key, g_array_unref);
    g_clear_pointer(&series->metrics, g_array_unref);
}

GArray *create_timing_list(void) {
    GArray *timings = g_array_new(false, true, sizeof(timing_series));
    g_array_set_clear_func(timings, clear_series);
    return timings;
}

static timing_series *find_or_add_series(GArray *timings, const timing_series *key) {
    for (guint i = 0; i < timings->len; i++) {
        timing_series *series = &g_array_index(timings, timing_series, i);
        if (series->op == key->op && series->call == key->call && series->hit_rate == key->hit_rate)
            return series;
    }
    timing_series series = *key;
    series.ns_per_key = g_array_new(false, false, sizeof(double));
    series.metrics = nullptr;
    g_array_append_val(timings, series);
    return &g_array_index(timings, timing_series, timings->len - 1);
}

timing_series *add_timing_sample(GArray *timings, const timing_series *series, double ns_per_key) {
    timing_series *target = find_or_add_series(timings, series);
    g_array_append_val(target->ns_per_key, ns_per_key);
    merge_metrics(&target->metrics, series->metrics);
    return target;
}

static guint count_repetitions(const case_record *record) {
    if (record->timings)
        return g_array_index(record->timings, timing_series, 0).ns_per_key->len;
    guint count = 0;
    for (guint i = 0; record->metrics && i < record->metrics->len; i++)
        count = MAX(count, g_array_index(record->metrics, metric, i).samples->len);
    return count;
}

void merge_case_record(case_record *record, const case_record *source) {
    if (record->repetition_count == 0 || source->skip_reason ||
        source->is_latency_serialized != record->is_latency_serialized) {
        clear_case_record(record);
        *record = *source;
        record->timings = source->timings ? create_timing_list() : nullptr;
        record->metrics = nullptr;
        record->repetition_count = 0;
    } else {
        record->false_negative_count += source->false_negative_count;
        record->has_huge_pages &= source->has_huge_pages;
    }
    for (guint i = 0; source->timings && i < source->timings->len; i++) {
        const timing_series *series = &g_array_index(source->timings, timing_series, i);
        timing_series *target = find_or_add_series(record->timings, series);
        g_array_append_vals(target->ns_per_key, series->ns_per_key->data, series->ns_per_key->len);
        merge_metrics(&target->metrics, series->metrics);
    }
    merge_metrics(&record->metrics, source->metrics);
    record->repetition_count += count_repetitions(source);
}

void clear_case_record(case_record *record) {
    g_clear_pointer(&record->timings, g_array_unref);
    g_clear_pointer(&record->metrics, g_array_unref);
}

void clear_baseline_record(baseline_record *record) {
    g_clear_pointer(&record->ns_per_line, g_array_unref);
    g_clear_pointer(&record->metrics, g_array_unref);
}

bool is_case_complete(const case_record *record, const run_record *run) {
    return record->skip_reason || !is_repeated_measurement(record->kind) ||
           record->repetition_count >= run->repetition_count;
}

bool is_run_complete(const run_results *results) {
    for (guint i = 0; i < results->cases->len; i++)
        if (!is_case_complete(results->cases->pdata[i], &results->run))
            return false;
    return results->cases->len >= results->run.shard_case_count;
}

void free_run_results(run_results *results) {
    if (!results)
        return;
    g_ptr_array_unref(results->cases);
    g_ptr_array_unref(results->baselines);
    g_string_chunk_free(results->strings);
    g_free(results);
}
