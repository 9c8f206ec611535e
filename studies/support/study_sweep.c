#include "studies/support/study_sweep.h"

#include <glib/gstdio.h>
#include <inttypes.h>

#include "common/error.h"
#include "common/file_output.h"
#include "plots/report/findings.h"

#define CONFIG_FILE_NAME "sweep.ini"

/* The models assume an ideal hash, which excludes the weak hashes and those of other systems. */
static bool has_ideal_hash(const result_row *row) {
    return !get_case_traits(row->record).is_measure_only && !is_compat_row(row);
}

static bool check_results(study_run *run, const result_set *results, GError **error) {
    if (results->false_negative_count > 0)
        return set_error_with_code(
            error, ERROR_VERIFICATION, "the sweep had %s",
            format_plural(results->false_negative_count, "false negative").text);
    if (results->skipped_rows->len > 0)
        return set_error_with_code(error, ERROR_UNSUPPORTED, "%s",
                                   get_row(results->skipped_rows, 0)->record->skip_reason);
    for (guint i = 0; i < results->fpr_rows->len; i++) {
        const result_row *row = get_row(results->fpr_rows, i);
        if (!is_failed_row(row) || !has_ideal_hash(row))
            continue;
        g_autofree char *name = format_case_name(row, results->fpr_rows);
        g_ptr_array_add(run->model_mismatches, g_strdup_printf("%s has the verdict 'fail': %s.",
                                                               name, row->fpr_test.reason));
    }
    return true;
}

const result_set *run_study_sweep(study_run *run, GError **error, const char *format, ...) {
    g_autoptr(GString) config_text = g_string_new(nullptr);
    g_string_printf(config_text, "seed = %" PRIu64 "\n", run->config->seed);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(config_text, format, arguments);
    va_end(arguments);

    g_autofree char *directory = g_strdup_printf("%s/sweeps/%s-%u", run->config->output_directory,
                                                 run->descriptor->name, run->sweeps->len + 1);
    g_autofree char *config_path = g_build_filename(directory, CONFIG_FILE_NAME, nullptr);
    g_autofree char *records_path = g_build_filename(directory, RECORDS_FILE_NAME, nullptr);
    g_unlink(records_path); /* an earlier run would be resumed, and nothing measured */
    if (!save_text_file(directory, CONFIG_FILE_NAME, config_text, error) ||
        !run_sweep_config_file(config_path, directory, run->config->observer, error))
        return nullptr;
    result_set *results = read_result_set((const char *[]){directory, nullptr}, error);
    if (!results)
        return nullptr;
    g_ptr_array_add(run->sweeps, results);
    return check_results(run, results, error) ? results : nullptr;
}

static bool matches_query(const case_record *record, const row_query *query) {
    const case_request *request = &record->request;
    return (!query->section || g_str_equal(query->section, record->section)) &&
           (!query->variant || g_str_equal(query->variant, request->variant)) &&
           (!query->hash || g_str_equal(query->hash, request->hash)) &&
           (query->n == 0 || query->n == request->n) && (query->k == 0 || query->k == request->k) &&
           (query->bits_per_key == 0 || query->bits_per_key == request->bits_per_key) &&
           (query->fpr == 0 || query->fpr == request->fpr) &&
           (query->load == 0 || query->load == request->load);
}

GPtrArray *query_rows(const GPtrArray *rows, row_query query) {
    GPtrArray *matches = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++)
        if (matches_query(get_row(rows, i)->record, &query))
            g_ptr_array_add(matches, rows->pdata[i]);
    return matches;
}

const result_row *find_fpr_row(const result_set *results, row_query query) {
    g_autoptr(GPtrArray) matches = query_rows(results->fpr_rows, query);
    g_assert(matches->len > 0);
    return get_row(matches, 0);
}

const result_row *find_timing_row(const result_set *results, const char *variant, double fpr,
                                  timed_op op) {
    g_autoptr(GPtrArray) rows =
        query_rows(results->timing_rows, (row_query){.variant = variant, .fpr = fpr});
    guint index = 0;
    while (get_row(rows, index)->series->op != op)
        index++;
    return get_row(rows, index);
}

void add_fpr_claim(study_run *run, const result_row *row, claim_relation relation,
                   double claimed_fpr, const char *text) {
    add_claim(run,
              (claim){AS_RATE, relation, claimed_fpr, row->fpr_test.fpr,
                      .has_prediction = has_ideal_hash(row) && has_exact_model(row->record),
                      .predicted = row->fpr_test.expected_fpr},
              "%s", text);
}
