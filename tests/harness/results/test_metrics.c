/* Optional fields and metrics, from storage to the output columns. */
#include "common/cleanup.h"
#include "harness/results/records_writer.h"
#include "plots/report/result_columns.h"
#include "plots/report/result_report.h"
#include "tests/harness/results/fixtures.h"

typedef struct optional_record {
    uint32_t batch_size;
    double skew;
    const char *distribution;
} optional_record;

static const schema_field optional_schema[] = {
    FIELD("batch_size", optional_record, batch_size, U32, .default_json = "64"),
    FIELD("skew", optional_record, skew, DOUBLE, .default_json = "1"),
    FIELD("distribution", optional_record, distribution, STRING, .default_json = "\"uniform\""),
    {},
};

static void test_schema_omits_and_restores_defaults(void **) {
    g_autoptr(json_t) object = encode_record(optional_schema, &(optional_record){64, 1, "uniform"});
    assert_int_equal(json_object_size(object), 0);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(64);
    optional_record record = {};
    assert_true(decode_record(optional_schema, object, &record, strings, nullptr));
    assert_int_equal(record.batch_size, 64);
    assert_true(record.skew == 1);
    assert_string_equal(record.distribution, "uniform");

    g_autoptr(json_t) changed = encode_record(optional_schema, &(optional_record){0, 2, "zipf"});
    assert_int_equal(json_object_size(changed), 3);
    assert_true(decode_record(optional_schema, changed, &record, strings, nullptr));
    assert_int_equal(record.batch_size, 0);
    json_object_set_new(changed, "skew", json_null());
    assert_false(decode_record(optional_schema, changed, &record, strings, nullptr));
}

/* Case 0 has three repetitions, each on its own line, with metrics. Case 1 has no metrics. */
static void save_run_with_metrics(void) {
    run_builder builder = create_run_builder();
    builder.run.shard_index = 1; /* leaves index 0 unused */
    builder.run.shard_count = 2;
    add_timed_case(&builder, make_timing_case("b", 1000), 2, 0);
    save_run(&builder, "run");
    g_autoptr(run_results) earlier = nullptr;
    g_autoptr(records_writer) writer = open_records_writer("run", &earlier, nullptr);
    for (int repetition = 0; repetition < 3; repetition++) {
        g_auto(case_record) record = make_timing_case("a", 1000);
        record.timings = create_timing_list();
        timing_series *series =
            add_timing_sample(record.timings, &(timing_series){.op = OP_LOOKUP}, 5);
        add_metric_sample(&series->metrics, "cache_misses", repetition * repetition);
        add_metric_sample(&record.metrics, "build_ns", 10 - repetition);
        assert_true(write_case_record(writer, &record, nullptr));
    }
}

static void test_metrics_merge_over_repetitions(void **) {
    save_run_with_metrics();
    assert_prints("grep -c cache_misses run/results.jsonl", "3\n");
    g_autoptr(result_set) results = read_runs("run");
    const result_row *row = get_row(results->timing_rows, 0);
    const GArray *samples = get_metric_samples(row->series->metrics, "cache_misses");
    assert_int_equal(samples->len, 3);
    assert_memory_equal(samples->data, ((double[]){0, 1, 4}), 3 * sizeof(double));
    assert_int_equal(get_metric_samples(row->record->metrics, "build_ns")->len, 3);
    assert_null(get_metric_samples(row->record->metrics, "cache_misses"));
    assert_null(get_row(results->timing_rows, 1)->record->metrics);
}

static void test_reader_rejects_invalid_metrics(void **) {
    static const char *const invalid_samples[] = {"[]", "[null]", "10"};
    save_run_with_metrics();
    for (size_t i = 0; i < G_N_ELEMENTS(invalid_samples); i++) {
        assert_succeeds("sed 's/\\[10.0\\]/%s/' run/results.jsonl >corrupt", invalid_samples[i]);
        assert_rejected("bloomlab report corrupt -o out", "line 3: \"metrics\"");
    }
}

static void test_timing_metrics_become_trailing_columns(void **) {
    save_run_with_metrics();
    g_autoptr(result_set) results = read_runs("run");
    assert_true(save_result_csvs(results, ".", nullptr));
    assert_prints("awk -F, '{print $1, $14, $NF}' speed.csv",
                  "variant ns_high cache_misses\na 5 1\nb 2 \nb 2 \n");
    g_autoptr(json_t) json = build_rows_json(timing_columns, results->timing_rows);
    assert_true(json_real_value(json_object_get(json_array_get(json, 0), "cache_misses")) == 1);
    assert_true(json_is_null(json_object_get(json_array_get(json, 1), "cache_misses")));
}

static void test_metrics_columns_describe_case_without_timings(void **) {
    save_run_with_metrics();
    g_autoptr(result_set) results = read_runs("run");
    result_row row = *get_row(results->timing_rows, 0);
    row.series = nullptr;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_ptr_array_add(rows, &row);
    assert_true(
        save_row_csv(".", "build.csv", get_result_columns(MEASUREMENT_COUNT), rows, 0, nullptr));
    assert_prints("cut -d, -f1-8,22- build.csv", "variant,n,m,k,hash,bytes,isa,threads,build_ns\n"
                                                 "a,1000,10000,7,default,1250,wide,1,9\n");
    g_autoptr(table) output =
        build_row_table("build", get_result_columns(MEASUREMENT_COUNT), OUTPUT_FULL_TABLE, rows, 0);
    assert_string_equal(output->headings->pdata[5], "build_ns");
    assert_string_equal(get_table_cell(output, 0, 5)->text, "9");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_schema_omits_and_restores_defaults),
        temp_dir_test(test_metrics_merge_over_repetitions),
        temp_dir_test(test_reader_rejects_invalid_metrics),
        temp_dir_test(test_timing_metrics_become_trailing_columns),
        temp_dir_test(test_metrics_columns_describe_case_without_timings),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
