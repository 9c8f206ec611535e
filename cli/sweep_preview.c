#include "cli/sweep_preview.h"

#include <math.h>

#include "cli/output.h"
#include "common/clock.h"
#include "common/format.h"
#include "common/table.h"
#include "harness/results/records_schema.h"
#include "harness/results/verdict.h"

static void append_case_row(table *rows, const bench_case *benchmark) {
    const case_record *record = &benchmark->record;
    const case_shape *shape = &record->shape;
    const case_request *request = &record->request;
    const uint64_t n = shape->n ? shape->n : request->n;
    const uint32_t k = shape->k ? shape->k : request->k;
    g_autofree char *work = record->skip_reason
                                ? g_strconcat("skipped: ", record->skip_reason, nullptr)
                                : benchmark->measurement->format_work(benchmark);
    add_table_cell(rows, "measure", NAN, "%s", get_measurement_name(record->kind));
    add_table_cell(rows, "variant", NAN, "%s", shape->variant ? shape->variant : request->variant);
    add_table_cell(rows, "n", 0, "%s", n ? format_count(n).text : "-");
    add_table_cell(rows, "memory", 0, "%s", shape->n ? format_bytes(shape->size_bytes).text : "-");
    add_table_cell(rows, "k", 0, "%s", k ? format_count(k).text : "-");
    add_table_cell(rows, "hash", NAN, "%s", shape->hash ? shape->hash : request->hash);
    add_table_cell(rows, "FPR", NAN, "%s",
                   format_percent(shape->n ? get_reference_fpr(record) : NAN).text);
    g_autofree char *axes = format_optional_axes(request);
    add_table_cell(rows, "work", NAN, "%s%s%s", work, *axes ? ";" : "", axes);
}

static void print_preview_table(const GPtrArray *cases, uint64_t skipped_count,
                                const runner *schedule) {
    g_autoptr(table) rows = create_table("");
    for (guint i = 0; i < cases->len; i++)
        append_case_row(rows, cases->pdata[i]);
    print_table_rows(rows, stdout);
    printf("\nCases: %s, of which %s skipped", format_count(cases->len).text,
           format_count(skipped_count).text);
    if (schedule->finished_case_count)
        printf(" and %s already finished", format_count(schedule->finished_case_count).text);
    printf("\nPeak memory: %s\nEstimated time: %s\n", format_bytes(schedule->peak_bytes).text,
           format_duration(schedule->cost_ns / NS_PER_SECOND).text);
}

static json_t *build_preview_json(const sweep_session *session, uint64_t skipped_count,
                                  const runner *schedule) {
    json_t *list = json_array();
    for (guint i = 0; i < session->cases->len; i++) {
        const case_record *record = &((const bench_case *)session->cases->pdata[i])->record;
        json_t *entry = encode_record(schema_case, record);
        if (record->skip_reason)
            json_object_update_new(entry, encode_record(schema_skipped, record));
        else
            json_object_set_new(entry, "shape", encode_record(schema_shape, &record->shape));
        json_array_append_new(list, entry);
    }
    return json_pack("{ss sI sI sI sI sf so}", "sweep_id", session->run.sweep_id, "cases",
                     (json_int_t)session->cases->len, "skipped", (json_int_t)skipped_count,
                     "finished", (json_int_t)schedule->finished_case_count, "peak_memory_bytes",
                     (json_int_t)schedule->peak_bytes, "estimated_seconds",
                     schedule->cost_ns / NS_PER_SECOND, "list", list);
}

bool print_sweep_preview(const sweep_session *session, GError **error) {
    g_autoptr(runner) schedule = preview_sweep_session(session, error);
    if (!schedule)
        return false;
    uint64_t skipped_count = 0;
    for (guint i = 0; i < session->cases->len; i++)
        skipped_count +=
            ((const bench_case *)session->cases->pdata[i])->record.skip_reason != nullptr;
    if (has_option(session->options, "json"))
        return print_json_object(build_preview_json(session, skipped_count, schedule), error);
    print_preview_table(session->cases, skipped_count, schedule);
    return true;
}
