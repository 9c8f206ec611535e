/* Runs that a released bloomlab wrote must open, resume and repeat with the same values.
 * tests/data/runs/make wrote them. Later releases may append CSV columns and add JSON keys. */
#include <math.h>

#include "tests/support/sweeps.h"

#define CONFIG_DIRECTORY "\"$BLOOMLAB_TEST_DATA\"/runs"
#define BLOOMLAB_WITHOUT_GNUPLOT "env PATH=/none \"$BLOOMLAB\" "

/* The last digits of a model FPR depend on libm. */
static constexpr double RELATIVE_TOLERANCE = 1e-9;

static void copy_stored_runs(void) {
    assert_succeeds("cp -r " CONFIG_DIRECTORY
                    "/86a11bb stored && cp stored/keys.txt " CONFIG_DIRECTORY
                    "/*.ini . && chmod -R u+w .");
}

static bool is_close(double actual, double expected) {
    return fabs(actual - expected) <= RELATIVE_TOLERANCE * fabs(expected);
}

static void assert_json_includes(const json_t *actual, json_t *expected, const char *key) {
    bool is_equal = true;
    if (json_is_object(expected)) {
        const char *member_key = nullptr;
        json_t *member = nullptr;
        json_object_foreach(expected, member_key, member) {
            assert_json_includes(json_object_get(actual, member_key), member, member_key);
        }
    } else if (json_is_array(expected)) {
        is_equal = json_array_size(actual) == json_array_size(expected);
        for (size_t i = 0; is_equal && i < json_array_size(expected); i++)
            assert_json_includes(json_array_get(actual, i), json_array_get(expected, i), key);
    } else if (json_is_number(expected)) {
        is_equal = json_is_number(actual) &&
                   is_close(json_number_value(actual), json_number_value(expected));
    } else {
        is_equal = json_equal(actual, expected);
    }
    if (!is_equal)
        fail_msg("\"%s\" is %.300s, expected %.300s", key, json_dumps(actual, JSON_ENCODE_ANY),
                 json_dumps(expected, JSON_ENCODE_ANY));
}

/* Findings are prose, whose wording may change. */
static void assert_matches_stored_json(const json_t *actual, const char *stored_path) {
    g_autoptr(json_t) expected = json_load_file(stored_path, 0, nullptr);
    assert_non_null(expected);
    assert_int_equal(json_object_del(expected, "findings"), 0);
    assert_json_includes(actual, expected, stored_path);
}

static bool is_equal_csv_field(const char *actual, const char *expected) {
    char *end = nullptr;
    const double number = g_ascii_strtod(expected, &end);
    const bool is_fraction = *end == '\0' && number != floor(number);
    return is_fraction ? is_close(g_ascii_strtod(actual, nullptr), number)
                       : g_str_equal(actual, expected);
}

static void assert_matches_stored_csv(const char *directory, const char *stored_run,
                                      const char *file_name) {
    g_autofree char *actual_text = capture_output("cat %s/%s", directory, file_name);
    g_autofree char *expected_text = capture_output("cat stored/%s/%s", stored_run, file_name);
    g_auto(GStrv) actual_lines = g_strsplit(actual_text, "\n", -1);
    g_auto(GStrv) expected_lines = g_strsplit(expected_text, "\n", -1);
    assert_int_equal(g_strv_length(actual_lines), g_strv_length(expected_lines));
    for (size_t line = 0; expected_lines[line]; line++) {
        g_auto(GStrv) actual = g_strsplit(actual_lines[line], ",", -1);
        g_auto(GStrv) expected = g_strsplit(expected_lines[line], ",", -1);
        for (size_t column = 0; expected[column]; column++)
            if (!actual[column] || !is_equal_csv_field(actual[column], expected[column]))
                fail_msg("%s:%zu is '%s', expected '%s'", file_name, line + 1, actual_lines[line],
                         expected_lines[line]);
    }
}

/* Compares everything in the records but the measured times, which no run repeats. */
static void assert_matches_stored_records(const char *directory, const char *stored_run) {
    json_t *records[2];
    g_autofree char *stored_directory = g_strconcat("stored/", stored_run, nullptr);
    const char *directories[] = {directory, stored_directory};
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++)
        records[i] = capture_json(
            "jq --slurp '{records: (map(select(.record != \"floor\") | del(.command, .started, "
            ".machine, .software, .huge_pages, .shape.isa, .skip_reason, .timings[]?.ns_per_key, "
            ".timings[]?.keys)) | sort_by(.index))}' %s/results.jsonl",
            directories[i]);
    assert_json_includes(records[0], records[1], "results.jsonl");
    json_decref(records[0]);
    json_decref(records[1]);
}

static void test_report_reproduces_stored_output(void **) {
    copy_stored_runs();
    const char *stored_runs[] = {"finished", "interrupted", "key-file", "overlaid"};
    for (size_t i = 0; i < G_N_ELEMENTS(stored_runs); i++) {
        const char *name = stored_runs[i];
        assert_succeeds("mkdir %s && cp stored/%s/results.jsonl %s", name, name, name);
        g_autoptr(json_t) report = capture_json(BLOOMLAB_WITHOUT_GNUPLOT "report %s --json", name);
        g_autofree char *stored_path = g_strdup_printf("stored/%s/report.json", name);
        assert_matches_stored_json(report, stored_path);
        assert_matches_stored_csv(name, name, "accuracy.csv");
        assert_matches_stored_csv(name, name, "speed.csv");
        assert_succeeds("cmp %s/results.jsonl stored/%s/results.jsonl", name, name);
    }
}

static void test_report_joins_stored_shards(void **) {
    copy_stored_runs();
    /* The label of a joined run is the name of its shards' parent directory. */
    assert_succeeds("cp -r stored 86a11bb && " BLOOMLAB_WITHOUT_GNUPLOT
                    "report 86a11bb/shard-? -o joined");
    assert_matches_stored_csv("joined", "joined", "accuracy.csv");
    assert_matches_stored_csv("joined", "joined", "speed.csv");
    assert_matches_stored_records("joined", "joined");
}

static void test_compare_reproduces_stored_output(void **) {
    copy_stored_runs();
    g_autoptr(json_t) comparison = capture_json(
        BLOOMLAB_WITHOUT_GNUPLOT "compare stored/finished stored/repeated -o compared --json");
    assert_matches_stored_json(comparison, "stored/compared/compare.json");
    assert_matches_stored_csv("compared", "compared", "compare.csv");
}

static void test_sweep_repeats_stored_seeds_and_counts(void **) {
    copy_stored_runs();
    assert_succeeds(SWEEP "--config small.ini -o finished");
    assert_matches_stored_records("finished", "finished");
    assert_matches_stored_csv("finished", "finished", "accuracy.csv");
    assert_succeeds(SWEEP "--config small.ini --shard 1/3 -o shard-1");
    assert_matches_stored_records("shard-1", "shard-1");
    assert_succeeds(SWEEP "--config key-file.ini -o key-file");
    assert_matches_stored_csv("key-file", "key-file", "accuracy.csv");
}

/* A run continues only with the build and on the CPU that began it. This copies the records of
 * `stored_run`, with the description of these, to `directory`. */
static void copy_as_local_run(const char *stored_run, const char *directory) {
    assert_succeeds(SWEEP "--variant classic -n 10 --measure accuracy --queries 10 -o probe");
    assert_succeeds(
        "from=stored/%s/results.jsonl; mkdir -p %s && (head -n 1 $from | jq --compact-output "
        "--slurpfile probe probe/results.jsonl "
        "'.machine.cpu = $probe[0].machine.cpu | .software = $probe[0].software' && "
        "tail -n +2 $from) >%s/results.jsonl",
        stored_run, directory, directory);
}

static void test_sweep_leaves_stored_finished_runs_unchanged(void **) {
    copy_stored_runs();
    const char *arguments[][2] = {{"finished", "small.ini"},
                                  {"key-file", "key-file.ini"},
                                  {"shard-2", "small.ini --shard 2/3"}};
    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++) {
        const char *name = arguments[i][0];
        assert_succeeds("cp -r stored/%s .", name);
        copy_as_local_run(name, name);
        assert_succeeds("cp %s/results.jsonl before && " SWEEP "--config %s -o %s", name,
                        arguments[i][1], name);
        assert_succeeds("cmp %s/results.jsonl before", name);
    }
}

static void test_sweep_resumes_stored_interrupted_run(void **) {
    copy_stored_runs();
    copy_as_local_run("interrupted", "resumed");
    assert_succeeds("head -n -1 resumed/results.jsonl >complete-lines");
    assert_succeeds(SWEEP "--config small.ini -o resumed");
    assert_succeeds("cmp -n $(wc -c <complete-lines) complete-lines resumed/results.jsonl");
    assert_matches_stored_records("resumed", "finished");
    assert_matches_stored_csv("resumed", "finished", "accuracy.csv");
}

static void test_sweep_keeps_stored_shard_assignment(void **) {
    copy_stored_runs();
    /* The group `all` grows with each new variant; these were its members then. */
    assert_succeeds("sed -i 's/^variant = all,/variant = classic, blocked, register, split-block, "
                    "counting, guava, parquet, redisson, leveldb, rocksdb, cassandra, hbase, "
                    "bitmap, hash-set, cuckoo, fuse, choices,/' large.ini");
    g_autofree char *text = read_text("stored/large-shards.jsonl");
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    assert_int_equal(g_strv_length(lines), 10);
    for (char **line = lines; *line; line++) {
        g_autoptr(json_t) expected = json_loads(*line, 0, nullptr);
        g_autoptr(json_t) preview =
            capture_json(SWEEP "--config large.ini --keys %s --shard %s --dry-run --json",
                         get_json_string(expected, "keys"), get_json_string(expected, "shard"));
        json_object_del(expected, "keys");
        json_object_del(expected, "shard");
        assert_json_includes(preview, expected, "preview");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_report_reproduces_stored_output),
        temp_dir_test(test_report_joins_stored_shards),
        temp_dir_test(test_compare_reproduces_stored_output),
        temp_dir_test(test_sweep_repeats_stored_seeds_and_counts),
        temp_dir_test(test_sweep_leaves_stored_finished_runs_unchanged),
        temp_dir_test(test_sweep_resumes_stored_interrupted_run),
        temp_dir_test(test_sweep_keeps_stored_shard_assignment),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
