/* Cassandra's Filter.db: its word order, and the types of partition keys. */
#include "tests/support/support.h"

static void test_cassandra_word_order_follows_name_or_option(void **) {
    assert_succeeds("seq 100 >keys; for v in 3 4; do "
                    "bloomlab build --format cassandra:version=$v -o v$v keys || exit 1; done");
    assert_prints("od -An -tx1 -N8 v3", " 00 00 00 05 00 00 00 10\n");
    assert_succeeds("! cmp -s v3 v4 && test \"$(od -An -v -j8 -tx8 --endian=big v3)\" = "
                    "\"$(od -An -v -j8 -tx8 --endian=little v4)\"");
    const char *const names[][2] = {{"ma-1-big", "v3"},
                                    {"me-3gha_0x1k_2bq5c2dcfl9n1ye3yl-big", "v3"},
                                    {"nb-12-big", "v4"},
                                    {"oa-1-big", "v4"},
                                    {"da-1-bti", "v4"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_strdup_printf("./%s-Filter.db", names[i][0]);
        assert_succeeds("bloomlab build --format cassandra -o %s keys", path);
        assert_same_files(path, names[i][1]);
        g_autofree char *hit_count =
            capture_output("bloomlab query -c --format cassandra --key-type text %s keys", path);
        assert_string_equal(hit_count, "100\n");
    }
    assert_succeeds("bloomlab build --format cassandra --variant cassandra:version=3 -o v4 keys");
    assert_same_files("v3", "v4");
}

static void test_cassandra_word_order_is_never_assumed(void **) {
    assert_succeeds(
        "seq 100 | bloomlab build --format cassandra -o nb-1-big-Filter.db; mkdir nb-x");
    const char *const names[][2] = {{"Filter.db", "cassandra:version=3"},
                                    {"my-1-big-Filter.db", "cassandra:version=3"},
                                    {"nb-x/y-Filter.db", "cassandra:version=3"},
                                    {"la-1-big-Filter.db", "before Cassandra 3.0"},
                                    {"nb-users-ka-1-Filter.db", "before Cassandra 3.0"}};
    const char *const commands[] = {"inspect", "query --key-type text", "add --key-type text",
                                    "build -n 9 -o", "merge nb-1-big-* nb-1-big-* -o"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_succeeds("cp nb-1-big-Filter.db %s", names[i][0]);
        for (size_t j = 0; j < G_N_ELEMENTS(commands); j++) {
            g_autofree char *command =
                g_strdup_printf("bloomlab %s %s --format cassandra", commands[j], names[i][0]);
            assert_rejected(command, names[i][0], names[i][1]);
        }
    }
    assert_rejected("bloomlab inspect --format cassandra:version=3 nb-1-big-Filter.db",
                    "implies cassandra:version=4");
    assert_rejected("bloomlab inspect --format cassandra:version=2 Filter.db", "version=3|4");
    assert_rejected(
        "bloomlab build -n 9 --format cassandra:version=3 --variant cassandra:version=4 -o x",
        "differs from --format");
}

static void test_cassandra_merge_converts_word_order(void **) {
    assert_succeeds(
        "build() { seq $1 $2 | bloomlab build --format cassandra -n 200 -o $3-big-Filter.db; }; "
        "build 1 100 me-1 && build 101 200 nb-2 && build 1 200 oa-3 && "
        "bloomlab merge --format cassandra -o oa-4-big-Filter.db me-1-* nb-2-*");
    assert_same_files("oa-4-big-Filter.db", "oa-3-big-Filter.db");
}

static void test_cassandra_key_types_are_cql_serializations(void **) {
    const char *const cases[][3] = {
        {"i32", "-2", "fffffffe"},
        {"i64", "1700000000000", "0000018bcfe56800"},
        {"f64", "1.5", "3ff8000000000000"},
        {"uuid", "123e4567-e89b-12d3-a456-426614174000", "123e4567e89b12d3a456426614174000"},
        {"text", "gr\303\274n", "6772c3bc6e"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_succeeds("build() { echo $2 | bloomlab build --format cassandra:version=4 "
                        "--key-type $1 -o $3; }; build %s %s typed && build hex %s bytes",
                        cases[i][0], cases[i][1], cases[i][2]);
        assert_same_files("typed", "bytes");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_cassandra_word_order_follows_name_or_option),
        temp_dir_test(test_cassandra_word_order_is_never_assumed),
        temp_dir_test(test_cassandra_merge_converts_word_order),
        temp_dir_test(test_cassandra_key_types_are_cql_serializations),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
