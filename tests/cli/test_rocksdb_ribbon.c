/* The commands on RocksDB's Ribbon blocks. */
#include "tests/support/sweeps.h"

#define BUILD_RIBBON "bloomlab build --format rocksdb --variant rocksdb-ribbon "

/* The digest is that of RocksDB's block, from tests/data/systems. */
static void test_build_writes_rocksdb_block_given_first_key(void **) {
    assert_prints("seq -f key%09g 0 15965 >keys; (head -n 1 keys; tac keys) | " BUILD_RIBBON
                  "--bits-per-key 16 -o block && sha256sum <block",
                  "9c5ef26a565d66d042f826544ed704d7d9e904d669642e26d2a94640ae68604d  -\n");
    assert_prints("bloomlab query -c --format rocksdb --key-type text block keys", "15966\n");
    g_autoptr(json_t) state = capture_json("bloomlab inspect --json --format rocksdb block");
    assert_string_equal(get_json_string(state, "variant"), "rocksdb-ribbon");
    assert_between(get_json_number(state, "keys_estimated"), 15900, 16000);
    assert_succeeds(BUILD_RIBBON "--memory %.0f -o same keys", get_json_number(state, "bytes"));
    assert_same_files("block", "same");
    assert_rejected("bloomlab add --format rocksdb --key-type text block keys", "immutable");
    assert_rejected("bloomlab merge --format rocksdb -o block block same", "immutable");
    assert_rejected(BUILD_RIBBON "-n 5000 -o block keys", "larger -n");
    assert_rejected(BUILD_RIBBON "-n 50 -o block keys", "larger -n");
    assert_rejected(BUILD_RIBBON "-n 5000 -o block", "--force");
    assert_same_files("block", "same");
}

static void test_build_falls_back_to_bloom_and_to_empty_block(void **) {
    assert_succeeds("seq 100 | " BUILD_RIBBON "-o small && " BUILD_RIBBON "-n 5000 -o empty && "
                    "seq 100 | bloomlab build --format rocksdb -o bloom && "
                    "test -e empty -a ! -s empty && truncate -s 6 all");
    assert_same_files("small", "bloom");
    assert_prints("seq 99 | bloomlab query -c --format rocksdb --key-type i32 empty", "0\n");
    assert_prints("seq 99 | bloomlab query -c --format rocksdb --key-type i32 all", "99\n");
}

static void test_sweep_judges_ribbon_and_its_bloom_fallback(void **) {
    g_autoptr(json_t) output =
        capture_json(SWEEP "--json --variant rocksdb-ribbon -n 100,3000 --bits-per-key 2,10 "
                           "--measure accuracy -o out");
    assert_int_equal(count_json_rows(output, "accuracy"), 4);
    for (size_t i = 0; i < 4; i++)
        assert_string_equal(
            get_json_string(json_array_get(json_object_get(output, "accuracy"), i), "verdict"),
            "pass");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_build_writes_rocksdb_block_given_first_key),
        temp_dir_test(test_build_falls_back_to_bloom_and_to_empty_block),
        temp_dir_test(test_sweep_judges_ribbon_and_its_bloom_fallback),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
