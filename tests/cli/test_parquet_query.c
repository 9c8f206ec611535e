#include "tests/support/parquet_writer.h"

#define QUERY "bloomlab query t --parquet-column "
#define STRING_ANNOTATION LITERAL_BYTES("\x05\x0c\x00")

static const test_file sample_file = {
    .columns = {{"id", PHYSICAL_INT64, .key_count = 100},
                {"name", PHYSICAL_BYTE_ARRAY, 100, .extra_key = "",
                 .schema_fields = STRING_ANNOTATION},
                {"padded", PHYSICAL_BYTE_ARRAY, 100, .extra_key = " a "},
                {"partial", PHYSICAL_INT64, 100, .missing_group_mask = 1 << 1},
                {"flag", PHYSICAL_BOOLEAN, .key_count = 0},
                {"ratio", PHYSICAL_DOUBLE, .key_count = 0}},
    .row_group_count = 3,
};

static void test_parquet_query_uses_schema_types(void **) {
    static const char *const queries[][3] = {
        {"tiny", "-3", "3"},
        {"ratio", "0.3", "0.4"},
        {"price", "3.750", "3.7"},
        {"day", "2024-03-02", "2024-03-03"},
        {"created", "2024-02-29T16:00:00+01:00", "2024-02-29 16:00:00+00"},
        {"id", "eccbc87e-4b5c-e2fe-2830-8fd9f2a7baf3", "eccbc87e-4b5c-e2fe-2830-8fd9f2a7baf4"},
        {"NAME", "name 3", "name 4"},
        {"payload", "\\xFF\\x03", "\\xFF\\x04"},
        {"payload --key-type hex", "ff03", "ff04"},
        {"nested.tags.list.element", "3", "4"},
    };
    assert_succeeds("cp \"$BLOOMLAB_TEST_DATA/parquet/types.parquet\" t");
    for (size_t i = 0; i < G_N_ELEMENTS(queries); i++) {
        g_autofree char *command =
            g_strdup_printf(QUERY "%s --show-row-groups --key='%s' --key='%s'", queries[i][0],
                            queries[i][1], queries[i][2]);
        g_autofree char *expected = g_strdup_printf("1\t%s\n", queries[i][1]);
        assert_prints(command, expected);
    }
    assert_rejected(QUERY "tiny --key 1 --key 300", "--key '300'", "'tiny'", "INT8");
    assert_rejected(QUERY "created --key '2024-02-29 15:00:00'", "with a UTC offset");
}

static void test_parquet_query_supports_output_options(void **) {
    write_parquet_file("t", &sample_file);
    write_text("keys", "5\n777\n20005\n");
    assert_prints(QUERY "id keys", "5\n20005\n");
    assert_prints(QUERY "id --format parquet -v keys", "777\n");
    assert_prints(QUERY "id --row-group 2 keys", "20005\n");
    assert_prints(QUERY "id -c keys", "2\n");
    assert_prints(QUERY "id --json keys | tr -d ' \\n'", "{\"keys\":3,\"count\":2}");
    assert_prints(QUERY "id -q keys; echo $?; " QUERY "id -q --key 777; echo $?", "0\n1\n");
    assert_prints(QUERY "id --show-row-groups keys", "0\t5\n2\t20005\n");
    assert_prints(QUERY "id --show-row-groups --row-group 2 keys", "2\t20005\n");
    assert_prints(QUERY "ratio --show-row-groups --key nan --key 1", "0,1,2\tnan\n");
    assert_prints("printf '1\\nnan\\n' | " QUERY "ratio -v", "1\n");
}

static void test_parquet_query_matches_union_of_row_groups(void **) {
    write_parquet_file("t", &(test_file){{{"id", PHYSICAL_INT64, .key_count = 1000}},
                                         .row_group_count = 5,
                                         .omits_lengths = true});
    assert_succeeds("seq 0 49999 >keys; " QUERY "id keys >all; for g in 0 1 2 3 4; do " QUERY
                    "id --row-group $g keys; done | sort -nu >union; " QUERY
                    "id --show-row-groups keys | cut -f2 >listed");
    assert_same_files("all", "union");
    assert_same_files("all", "listed");
    assert_prints("grep -cE '^([0-9]{1,3}|[1-4]0[0-9]{3})$' all", "5000\n");
}

static void test_parquet_query_assumes_anything_without_filter(void **) {
    write_parquet_file("t", &sample_file);
    g_autoptr(shell_result) result = run_shell("seq 500 599 | " QUERY "partial -c");
    assert_string_equal(result->out, "100\n");
    assert_contains(result->err, "no filter in 1 of 3 row groups");
    assert_prints(QUERY "partial --show-row-groups --key 5 --key 777", "0,1\t5\n1\t777\n");
    assert_prints(QUERY "partial --row-group 0 -v --key 5 --key 777", "777\n");
    assert_rejected(QUERY "partial --key x", "'x' is not a value");
    write_parquet_file("t", &(test_file){.columns = {{"ratio", PHYSICAL_DOUBLE, .key_count = 0}}});
    assert_prints(QUERY "ratio -c --key 1 --key nan", "0\n");
}

static void test_parquet_query_finds_empty_and_padded_csv_fields(void **) {
    write_parquet_file("t", &sample_file);
    write_text("rows", "n,value\n1,5\n2,\n3, a \n4, 6\n5,\"\"\n");
#define CSV " --column value rows"
    assert_prints(QUERY "name" CSV, "n,value\n1,5\n2,\n4, 6\n5,\"\"\n");
    assert_prints(QUERY "name -v" CSV, "n,value\n3, a \n");
    assert_prints(QUERY "name -c" CSV "; " QUERY "name -cv" CSV, "4\n1\n");
    assert_prints(QUERY "name --show-row-groups" CSV,
                  "row_groups\tn,value\n0\t1,5\n2\t2,\n0\t4, 6\n2\t5,\"\"\n");
    assert_prints(QUERY "padded -v" CSV, "n,value\n2,\n5,\"\"\n");
}

static void test_parquet_query_finds_csv_field_of_only_spaces(void **) {
    const test_file file = {.columns = {{"blank", PHYSICAL_BYTE_ARRAY, 100, .extra_key = "  "}},
                            .row_group_count = 3};
    write_parquet_file("t", &file);
    write_text("last", "n,value\n1,  \n2,\n3, \n");
    assert_prints(QUERY "blank --column value last", "n,value\n1,  \n");
    write_text("first", "value,n\n  ,1\n,2\n");
    assert_prints(QUERY "blank --column value first", "value,n\n  ,1\n");
    write_text("only", "value\n \n\n  \nq\n");
    assert_prints(QUERY "blank --column value only", "value\n  \n");
    assert_prints(QUERY "blank --column value --keep-spaces only", "value\n  \n");
    assert_prints(QUERY "blank --column value --json last | tr -d ' \\n'",
                  "{\"keys\":3,\"count\":1}");
}

static void test_parquet_query_locates_invalid_value(void **) {
    write_parquet_file("t", &sample_file);
    assert_rejected("(seq 600000; echo 1.5) >keys; " QUERY "id -c keys", "keys:600001: '1.5'",
                    "INT64");
    assert_rejected("echo x | " QUERY "id", "standard input:1: 'x'");
}

static void test_parquet_query_rejects_invalid_options(void **) {
    write_parquet_file("t", &sample_file);
    assert_rejected("bloomlab query t --key 1", "--parquet-column", "id, name, padded");
    assert_rejected(QUERY "nome --key 1", "no such column", "id, name");
    assert_rejected(QUERY "flag --key true", "BOOLEAN", "not supported");
    assert_rejected(QUERY "id --row-group 3 --key 1", "3 row groups");
    assert_rejected(QUERY "id --key-type i32 --key 1", "--key-type", "INT64");
    assert_rejected(QUERY "name --key-type hex --key 41", "--key-type", "STRING");
    assert_rejected(QUERY "id --format parquet --offset 4 --key 1", "--offset");
    assert_rejected(QUERY "id --show-row-groups -v --key 1", "--show-row-groups", "--invert");
    assert_rejected("cat t | bloomlab query /proc/self/fd/0 --parquet-column id --key 1",
                    "regular file");
    assert_prints("bloomlab query t --format parquet --offset 4 --key-type i64 --key 5", "5\n");
    assert_succeeds("seq 9 | bloomlab build --force -o t");
    assert_rejected(QUERY "id --key 1", "not a Parquet file");
}

static void test_parquet_query_never_guesses_column(void **) {
    write_parquet_file("t", &(test_file){{{"key", PHYSICAL_INT64, .key_count = 1},
                                          {"Key", PHYSICAL_INT64, .key_count = 2},
                                          {"a.b", PHYSICAL_INT64, .key_count = 3},
                                          {"a.b", PHYSICAL_BYTE_ARRAY, .key_count = 4},
                                          {"1", PHYSICAL_INT64, .key_count = 5}},
                                         .row_group_count = 1});
    assert_prints("seq 0 9 >keys; for c in key Key 3 4 1; do " QUERY "$c -c keys; done",
                  "1\n2\n3\n4\n5\n");
    assert_rejected(QUERY "KEY keys", "ambiguous");
    assert_rejected(QUERY "a.b keys", "3 (INT64) and 4 (BINARY)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_parquet_query_uses_schema_types),
        temp_dir_test(test_parquet_query_supports_output_options),
        temp_dir_test(test_parquet_query_matches_union_of_row_groups),
        temp_dir_test(test_parquet_query_assumes_anything_without_filter),
        temp_dir_test(test_parquet_query_finds_empty_and_padded_csv_fields),
        temp_dir_test(test_parquet_query_finds_csv_field_of_only_spaces),
        temp_dir_test(test_parquet_query_locates_invalid_value),
        temp_dir_test(test_parquet_query_rejects_invalid_options),
        temp_dir_test(test_parquet_query_never_guesses_column),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
