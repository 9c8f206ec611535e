#include "harness/results/result_set.h"

#include <string.h>

#include "common/text.h"
#include "harness/results/records_reader.h"

/* ---- Merging shards ---- */

static void free_merged_run(void *pointer) {
    merged_run *run = pointer;
    g_free(run->label);
    g_ptr_array_unref(run->shards);
    g_free(run);
}

static const run_record *get_shard_record(const merged_run *run, guint index) {
    return &((const run_results *)run->shards->pdata[index])->run;
}

static bool is_missing_shard(const merged_run *run, const run_record *shard) {
    const run_record *first = get_run_record(run);
    if (!g_str_equal(first->sweep_id, shard->sweep_id) ||
        !g_str_equal(first->label, shard->label) || first->shard_count != shard->shard_count)
        return false;
    for (guint i = 0; i < run->shards->len; i++)
        if (get_shard_record(run, i)->shard_index == shard->shard_index)
            return false;
    return true;
}

/* A run without a label is named after its directory, and shards after the parent of theirs, if
 * those are named shard-N or N. Otherwise the parent may be unrelated, and its name private. */
static char *build_default_label(const char *path, const run_record *record) {
    g_autofree char *absolute_path = g_canonicalize_filename(path, nullptr);
    g_autofree char *directory = g_str_has_suffix(absolute_path, "/" RECORDS_FILE_NAME)
                                     ? g_path_get_dirname(absolute_path)
                                     : g_strdup(absolute_path);
    if (record->shard_count == 1)
        return g_path_get_basename(directory);
    if (!g_regex_match_simple("/(shard-?)?[0-9]+(\\.jsonl)?$", directory, G_REGEX_RAW, 0))
        return g_strdup_printf("sweep-%.8s", record->sweep_id);
    g_autofree char *parent = g_path_get_dirname(directory);
    return g_path_get_basename(parent);
}

static bool has_label(const result_set *results, const char *label) {
    for (guint i = 0; i < results->runs->len; i++)
        if (g_str_equal(((const merged_run *)results->runs->pdata[i])->label, label))
            return true;
    return false;
}

static char *build_unique_label(const result_set *results, const char *base_label) {
    g_autofree char *sanitized = sanitize_line(base_label);
    char *label = g_strdup(sanitized);
    for (guint suffix = 2; has_label(results, label); suffix++) {
        g_free(label);
        label = g_strdup_printf("%s (%u)", sanitized, suffix);
    }
    return label;
}

static int compare_shards(const void *a, const void *b) {
    return COMPARE((*(run_results *const *)a)->run.shard_index,
                   (*(run_results *const *)b)->run.shard_index);
}

/* Takes ownership of `shard`. */
static void add_shard(result_set *results, run_results *shard, const char *path) {
    for (guint i = 0; i < results->runs->len; i++) {
        merged_run *run = results->runs->pdata[i];
        if (is_missing_shard(run, &shard->run)) {
            g_ptr_array_add(run->shards, shard);
            g_ptr_array_sort(run->shards, compare_shards);
            return;
        }
    }
    g_autofree char *default_label = build_default_label(path, &shard->run);
    merged_run *run = g_new(merged_run, 1);
    run->label = build_unique_label(results, *shard->run.label ? shard->run.label : default_label);
    run->shards = g_ptr_array_new_with_free_func((GDestroyNotify)free_run_results);
    g_ptr_array_add(run->shards, shard);
    g_ptr_array_add(results->runs, run);
}

static bool read_argument(result_set *results, const char *argument, GError **error) {
    /* The label may hold "=" too, so the path is the longest suffix that exists. */
    const char *path = argument;
    while (!g_file_test(path, G_FILE_TEST_EXISTS) && strchr(path, '='))
        path = strchr(path, '=') + 1;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        path = argument;

    g_autoptr(GPtrArray) shards = read_all_run_results(path, error);
    if (!shards)
        return false;
    g_ptr_array_add(results->paths, g_strdup(path));
    while (shards->len > 0) {
        run_results *shard = g_ptr_array_steal_index(shards, 0);
        if (path != argument)
            shard->run.label =
                g_string_chunk_insert_len(shard->strings, argument, path - 1 - argument);
        add_shard(results, shard, path);
    }
    return true;
}

/* ---- Rows ---- */

static bool has_several_cpus(const merged_run *run) {
    for (guint i = 1; i < run->shards->len; i++)
        if (!g_str_equal(get_shard_record(run, i)->machine.cpu,
                         get_shard_record(run, 0)->machine.cpu))
            return true;
    return false;
}

/* Adds a copy of `case_row` for each of its timing series, or one copy if it has none. */
static void add_case_rows(result_set *results, const result_row *case_row, const char *run_name) {
    const case_record *record = case_row->record;
    for (guint i = 0; i < (record->timings ? record->timings->len : 1); i++) {
        result_row *row = g_memdup2(case_row, sizeof *case_row);
        if (record->timings) {
            row->series = &g_array_index(record->timings, timing_series, i);
            row->ns = estimate_array_median(row->series->ns_per_key);
        }
        set_row_dimensions(row->dimensions, record, row->series, run_name, results->labels);
        g_ptr_array_add(record->skip_reason ? results->skipped_rows : results->rows[record->kind],
                        row);
    }
}

static int compare_cases(const void *a, const void *b) {
    return COMPARE(((const result_row *)a)->record->index, ((const result_row *)b)->record->index);
}

/* Returns a row for each case, in sweep order, with only its shard and record set. */
static GArray *create_case_rows(const merged_run *run) {
    GArray *case_rows = g_array_new(false, false, sizeof(result_row));
    for (guint i = 0; i < run->shards->len; i++) {
        const run_results *shard = run->shards->pdata[i];
        for (guint j = 0; j < shard->cases->len; j++)
            g_array_append_vals(case_rows,
                                &(result_row){.shard = shard, .record = shard->cases->pdata[j]}, 1);
    }
    g_array_sort(case_rows, compare_cases);
    return case_rows;
}

static void test_row_fprs(result_row *const *rows, guint count) {
    g_autofree const case_record **records = g_new(const case_record *, count);
    g_autofree fpr_test_result *test_results = g_new(fpr_test_result, count);
    for (guint i = 0; i < count; i++)
        records[i] = rows[i]->record;
    test_sweep_fprs(records, count, test_results);
    for (guint i = 0; i < count; i++)
        rows[i]->fpr_test = test_results[i];
}

static void add_run_rows(result_set *results, const merged_run *run) {
    const bool is_multi_cpu = has_several_cpus(run);
    const guint first = results->fpr_rows->len;
    g_autoptr(GArray) case_rows = create_case_rows(run);
    for (guint i = 0; i < case_rows->len; i++) {
        const result_row *case_row = &g_array_index(case_rows, result_row, i);
        const case_record *record = case_row->record;
        g_autofree char *name =
            is_multi_cpu && is_repeated_measurement(record->kind)
                ? g_strconcat(run->label, " on ", case_row->shard->run.machine.cpu, nullptr)
                : g_strdup(run->label);
        results->false_negative_count += record->false_negative_count;
        results->plugin_fault_count += record->is_plugin_fault;
        add_case_rows(results, case_row, name);
    }
    if (results->fpr_rows->len > first)
        test_row_fprs((result_row *const *)results->fpr_rows->pdata + first,
                      results->fpr_rows->len - first);
}

result_set *read_result_set(const char *const *arguments, GError **error) {
    g_autoptr(result_set) results = g_new0(result_set, 1);
    results->paths = g_ptr_array_new_with_free_func(g_free);
    results->runs = g_ptr_array_new_with_free_func(free_merged_run);
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++)
        results->rows[kind] = g_ptr_array_new_with_free_func(g_free);
    results->fpr_rows = results->rows[MEASUREMENT_FPR];
    results->timing_rows = results->rows[MEASUREMENT_TIMING];
    results->skipped_rows = g_ptr_array_new_with_free_func(g_free);
    results->measured_rows = g_ptr_array_new();
    results->labels = create_dimension_labels();
    for (; *arguments; arguments++)
        if (!read_argument(results, *arguments, error))
            return nullptr;
    for (guint i = 0; i < results->runs->len; i++)
        add_run_rows(results, results->runs->pdata[i]);
    g_ptr_array_extend(results->measured_rows, results->fpr_rows, nullptr, nullptr);
    g_ptr_array_extend(results->measured_rows, results->timing_rows, nullptr, nullptr);
    return g_steal_pointer(&results);
}

void free_result_set(result_set *results) {
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++)
        g_ptr_array_unref(results->rows[kind]);
    g_ptr_array_unref(results->skipped_rows);
    g_ptr_array_unref(results->measured_rows);
    g_ptr_array_unref(results->runs);
    g_ptr_array_unref(results->paths);
    free_dimension_labels(results->labels);
    g_free(results);
}

/* ---- Queries ---- */

char *format_result_set_name(const result_set *results) {
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < results->runs->len; i++)
        g_ptr_array_add(labels, ((const merged_run *)results->runs->pdata[i])->label);
    return join_as_list(labels, 4);
}

char *format_missing_shards(const merged_run *run) {
    GString *text = g_string_new("");
    uint32_t next = 0;
    for (guint i = 0; i <= run->shards->len; i++) {
        const uint32_t end = i < run->shards->len ? get_shard_record(run, i)->shard_index
                                                  : get_shard_record(run, 0)->shard_count;
        if (next < end)
            g_string_append_printf(text, "%s%u", text->len ? ", " : "", next);
        if (next + 1 < end)
            g_string_append_printf(text, "%s%u", next + 2 == end ? ", " : " to ", end - 1);
        next = end + 1;
    }
    return g_string_free(text, text->len == 0);
}

void count_verdicts(const GPtrArray *rows, guint counts[VERDICT_COUNT]) {
    memset(counts, 0, VERDICT_COUNT * sizeof *counts);
    for (guint i = 0; i < rows->len; i++)
        counts[get_row(rows, i)->fpr_test.verdict]++;
}
