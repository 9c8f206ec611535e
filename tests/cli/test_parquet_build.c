#include "tests/support/support.h"

#define BUILD "seq 1000 | bloomlab build --format parquet -o f "

static void assert_built_size(const char *options, int64_t expected_bytes, const char *message) {
    g_autoptr(shell_result) result = run_shell(BUILD "%s", options);
    assert_int_equal(result->status, 0);
    if (message)
        assert_contains(result->err, message);
    else
        assert_not_contains(result->err, "Arrow");
    json_t *state = capture_json("bloomlab inspect --json --format parquet f");
    assert_int_equal(json_integer_value(json_object_get(state, "m")), 8 * expected_bytes);
    json_decref(state);
    assert_prints("seq 1000 | bloomlab query -c --format parquet --key-type text f", "1000\n");
}

static void test_parquet_build_rounds_to_power_of_two(void **) {
    assert_built_size("", 2048, nullptr);
    assert_built_size("--memory 4KiB", 4096, nullptr);
    assert_built_size("--memory 4000", 2048, "down to 2 KiB");
    assert_built_size("-m 20000", 4096, "up to 4 KiB");
    assert_built_size("-m 20000 --fpr 1%", 4096, "up to 4 KiB");
    assert_built_size("--bits-per-key 10", 2048, "up to 2 KiB");
    assert_built_size("--bits-per-key 10 -n 2000", 4096, "up to 4 KiB");
    assert_built_size("--memory 4000 --force", 4000, "warning: Arrow");
}

static void test_parquet_build_rejects_size_above_arrow_limit(void **) {
    assert_rejected(BUILD "-n 200M", "128 MiB", "--force");
    assert_rejected(BUILD "--memory 256MiB", "128 MiB", "--force");
    assert_rejected(BUILD "-m 1073742080", "128 MiB", "--force");
    assert_false(g_file_test("f", G_FILE_TEST_EXISTS));
}

static void test_parquet_build_keeps_size_in_native_format(void **) {
    assert_succeeds("seq 1000 | bloomlab build --variant parquet --memory 4000 -o f");
    assert_prints("bloomlab inspect --json f | jq .m", "32000\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_parquet_build_rounds_to_power_of_two),
        temp_dir_test(test_parquet_build_rejects_size_above_arrow_limit),
        temp_dir_test(test_parquet_build_keeps_size_in_native_format),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
