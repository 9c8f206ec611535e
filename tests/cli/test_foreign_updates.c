/* `add` and `merge` on the formats of other systems. */
#include "tests/support/sweeps.h"

static const char *const formats[] = {"guava",   "guava:strategy=0",    "parquet", "leveldb",
                                      "rocksdb", "cassandra:version=3", nullptr};

static void test_foreign_add_and_merge_equal_one_build(void **) {
    for (const char *const *format = formats; *format; format++) {
        assert_succeeds(
            "rm -f a b all merged; format='--format %s'; "
            "build() { seq $1 $2 | bloomlab build $format --key-type i32 -n 900 -o $3; }; "
            "build 1 300 a && build 301 900 b && build 1 900 all && "
            "bloomlab merge $format -o merged a b && "
            "seq 301 900 | bloomlab add $format --key-type i32 a && "
            "bloomlab merge $format -o b b a",
            *format);
        assert_same_files("merged", "all");
        assert_same_files("a", "all");
        assert_same_files("b", "all");
    }
}

static void test_foreign_concurrent_adds_lose_no_key(void **) {
    assert_prints("bloomlab build --format guava -n 8000 -o filter; for i in 1 2 3 4 5 6 7 8; do "
                  "seq $i 8 8000 | bloomlab add --format guava --key-type i64 filter & done; wait; "
                  "seq 8000 | bloomlab query -c --format guava --key-type i64 filter",
                  "8000\n");
}

static void test_foreign_update_failure_keeps_files(void **) {
    assert_succeeds("seq 1000 >keys; cp keys keys.old; "
                    "bloomlab build --format guava --key-type i64 -o a keys; cp a a.old; "
                    "bloomlab build --format guava --key-type i64 -n 5000 -o large keys; "
                    "bloomlab build --format guava --key-type text -o text keys; "
                    "bloomlab build --format guava -n 1000 -o empty");
    assert_rejected("bloomlab add --format guava a keys", "--key-type");
    assert_rejected("(seq 2000 2100; echo x) | bloomlab add --format guava --key-type i64 a", "x");
    assert_rejected("bloomlab add --format parquet --key-type i64 a keys", "not a Parquet");
    assert_rejected("bloomlab add --format leveldb --key-type text keys a", "keys: not a");
    assert_rejected("bloomlab add --format redisson --key-type text a keys", "bloomlab redis");
    assert_rejected("bloomlab merge --format hbase -o a a a", "measurement only");
    assert_rejected("bloomlab merge --format guava -o a a large", "differ in m");
    assert_rejected("bloomlab merge --format guava -o a a text", "differ in key type");
    assert_rejected("bloomlab merge --format guava -o a empty empty", "--force");
    assert_rejected("bloomlab merge --format guava -o keys a a", "--force");
    assert_same_files("a", "a.old");
    assert_same_files("keys", "keys.old");
    g_autoptr(json_t) state = capture_json("bloomlab merge --json --format guava -o c a empty");
    assert_true(json_is_null(json_object_get(state, "key_type")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_foreign_add_and_merge_equal_one_build),
        temp_dir_test(test_foreign_concurrent_adds_lose_no_key),
        temp_dir_test(test_foreign_update_failure_keeps_files),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
