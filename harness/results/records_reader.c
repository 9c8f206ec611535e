#include "harness/results/records_reader.h"

#include <inttypes.h>

#include "common/cleanup.h"
#include "common/error.h"
#include "harness/results/records_schema.h"
#include "harness/results/redaction.h"
#include "harness/results/statistics.h"

typedef struct results_parser {
    GPtrArray *runs;
    bool allows_many_runs;
    run_results *results; /* the last of the runs, or nullptr */
    GHashTable *cases_by_index;
    bool has_truncated_line;
} results_parser;

static void free_case(void *record) {
    clear_case_record(record);
    g_free(record);
}

static void free_baseline(void *record) {
    clear_baseline_record(record);
    g_free(record);
}

static int compare_cases(const void *left, const void *right) {
    return COMPARE((*(case_record *const *)left)->index, (*(case_record *const *)right)->index);
}

static int compare_baselines(const void *left, const void *right) {
    const baseline_record *a = *(baseline_record *const *)left;
    const baseline_record *b = *(baseline_record *const *)right;
    return a->thread_count != b->thread_count ? COMPARE(a->thread_count, b->thread_count)
                                              : COMPARE(a->size_bytes, b->size_bytes);
}

static run_results *start_run(results_parser *parser) {
    run_results *results = g_new0(run_results, 1);
    results->cases = g_ptr_array_new_with_free_func(free_case);
    results->baselines = g_ptr_array_new_with_free_func(free_baseline);
    results->strings = g_string_chunk_new(4096);
    g_ptr_array_add(parser->runs, results);
    g_hash_table_remove_all(parser->cases_by_index);
    parser->results = results;
    return results;
}

static bool read_run(run_results *results, json_t *line, GError **error) {
    const json_int_t version = json_integer_value(json_object_get(line, "format"));
    if (version != RECORDS_FORMAT_VERSION)
        return set_error(error, "the format is version %lld, and this bloomlab reads %d", version,
                         RECORDS_FORMAT_VERSION);
    run_record *run = &results->run;
    if (!decode_record(schema_run, line, run, results->strings, error))
        return false;
    if (run->shard_index >= run->shard_count || run->shard_case_count > run->sweep_case_count)
        return set_error(
            error, "shard_index must be below shard_count, and shard_cases at most sweep_cases");
    return true;
}

/* Checks the preconditions of the statistics. */
static bool check_measured_case(const case_record *record, GError **error) {
    const case_shape *shape = &record->shape;
    const fpr_counts *counts = &record->counts;
    if (!shape->n || !shape->design_n || !shape->m || !shape->size_bytes)
        return set_error(error, "n, design_n, m and bytes of the shape must be positive");
    if (record->kind == MEASUREMENT_FPR && (!counts->filter_count || !counts->query_count ||
                                            counts->false_positive_count > counts->query_count))
        return set_error(error, "invalid counts: filters and queries must be positive, and "
                                "false_positives at most queries");
    return true;
}

static bool add_case_record(results_parser *parser, const case_record *record, GError **error) {
    case_record *merged = g_hash_table_lookup(parser->cases_by_index, &record->index);
    /* A plugin can fault after its case is written, as when the filter is destroyed. */
    const bool may_repeat = record->is_plugin_fault || (merged && !merged->skip_reason &&
                                                        is_repeated_measurement(record->kind));
    if (merged && (merged->kind != record->kind || !may_repeat))
        return set_error(error, "duplicate case index %" PRIu64, record->index);
    if (!merged) {
        merged = g_new0(case_record, 1);
        merged->index = record->index;
        g_ptr_array_add(parser->results->cases, merged);
        g_hash_table_insert(parser->cases_by_index, &merged->index, merged);
    }
    merge_case_record(merged, record);
    for (guint i = 0; merged->timings && i < merged->timings->len; i++)
        if (g_array_index(merged->timings, timing_series, i).ns_per_key->len !=
            merged->repetition_count)
            return set_error(error, "the timing series have different repetition counts");
    return true;
}

static bool read_case(results_parser *parser, json_t *line, GError **error) {
    GStringChunk *strings = parser->results->strings;
    g_auto(case_record) record = {0};
    if (!decode_record(schema_case, line, &record, strings, error))
        return false;
    if (record.index >= parser->results->run.sweep_case_count)
        return set_error(error, "case index %" PRIu64 " is not below sweep_cases", record.index);
    const bool is_skipped = json_object_get(line, "skip_reason") != nullptr;
    return decode_record(get_outcome_schema(record.kind, is_skipped), line, &record, strings,
                         error) &&
           (is_skipped || check_measured_case(&record, error)) &&
           add_case_record(parser, &record, error);
}

static bool read_baseline(run_results *results, json_t *line, GError **error) {
    g_auto(baseline_record) record = {0};
    if (!decode_record(schema_baseline, line, &record, results->strings, error))
        return false;
    for (guint i = 0; i < results->baselines->len; i++) {
        baseline_record *merged = results->baselines->pdata[i];
        if (merged->size_bytes == record.size_bytes &&
            merged->thread_count == record.thread_count) {
            g_array_append_vals(merged->ns_per_line, record.ns_per_line->data,
                                record.ns_per_line->len);
            merge_metrics(&merged->metrics, record.metrics);
            merged->has_huge_pages &= record.has_huge_pages;
            return true;
        }
    }
    g_ptr_array_add(results->baselines, g_memdup2(&record, sizeof record));
    record = (baseline_record){};
    return true;
}

static bool read_record(results_parser *parser, json_t *line, GError **error) {
    const char *type = json_string_value(json_object_get(line, "record"));
    if (g_strcmp0(type, "run") == 0)
        return parser->results && !parser->allows_many_runs
                   ? set_error(error, "a second run starts here")
                   : read_run(start_run(parser), line, error);
    if (!parser->results)
        return set_error(error, "these are not the results of a bloomlab run");
    if (g_strcmp0(type, "case") == 0)
        return read_case(parser, line, error);
    if (g_strcmp0(type, "floor") == 0)
        return read_baseline(parser->results, line, error);
    return set_error(error, "\"record\" is not run, case or floor");
}

/* A last line without a newline is truncated only if it does not parse: editors drop newlines. */
static bool read_line(results_parser *parser, const char *text, size_t length, GError **error) {
    if (strspn(text, " \t\r\n") == length)
        return true;
    json_error_t parse_error;
    g_autoptr(json_t) line = json_loadb(text, length, 0, &parse_error);
    if (line)
        return read_record(parser, line, error);
    parser->has_truncated_line = text[length - 1] != '\n' && (parser->results || text[0] == '{');
    return parser->has_truncated_line || set_error(error, "not JSON: %s", parse_error.text);
}

static bool read_lines(results_parser *parser, FILE *file, const char *path, off_t *valid_bytes,
                       GError **error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autofree char *text = nullptr;
    size_t capacity = 0;
    ssize_t length = 0;
    for (uint64_t line_number = 1; (length = getline(&text, &capacity, file)) > 0; line_number++) {
        const size_t prefix_bytes = g_str_has_prefix(text, byte_order_mark) ? 3 : 0;
        if (!read_line(parser, text + prefix_bytes, (size_t)length - prefix_bytes, error)) {
            g_prefix_error(error, "%s, line %" PRIu64 ": ", path, line_number);
            return false;
        }
        *valid_bytes += parser->has_truncated_line ? 0 : length;
    }
    return feof(file) || set_errno_error(error, "read", path);
}

GPtrArray *parse_results_file(FILE *file, const char *path, bool allows_many_runs,
                              off_t *valid_bytes, GError **error) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)free_run_results);
    g_autoptr(GHashTable) cases_by_index = g_hash_table_new(g_int64_hash, g_int64_equal);
    results_parser parser = {
        .runs = runs, .allows_many_runs = allows_many_runs, .cases_by_index = cases_by_index};
    *valid_bytes = 0;
    if (!read_lines(&parser, file, path, valid_bytes, error))
        return nullptr;
    for (guint i = 0; i < runs->len; i++) {
        run_results *results = runs->pdata[i];
        redact_run_results(results);
        g_ptr_array_sort(results->cases, compare_cases);
        g_ptr_array_sort(results->baselines, compare_baselines);
        results->has_truncated_line = parser.has_truncated_line && results == parser.results;
    }
    return g_steal_pointer(&runs);
}

static GPtrArray *read_results_path(const char *path, bool allows_many_runs, GError **error) {
    g_autofree char *file_path = g_file_test(path, G_FILE_TEST_IS_DIR)
                                     ? g_build_filename(path, RECORDS_FILE_NAME, nullptr)
                                     : g_strdup(path);
    FILE *file = fopen(file_path, "re");
    if (!file) {
        set_errno_error(error, "read", file_path);
        return nullptr;
    }
    off_t valid_bytes = 0;
    g_autoptr(GPtrArray) runs =
        parse_results_file(file, file_path, allows_many_runs, &valid_bytes, error);
    (void)fclose(file);
    if (runs && runs->len == 0) {
        set_error(error, "%s contains no results", file_path);
        return nullptr;
    }
    return g_steal_pointer(&runs);
}

GPtrArray *read_all_run_results(const char *path, GError **error) {
    return read_results_path(path, true, error);
}

run_results *read_run_results(const char *path, GError **error) {
    g_autoptr(GPtrArray) runs = read_results_path(path, false, error);
    return runs ? g_ptr_array_steal_index(runs, 0) : nullptr;
}
