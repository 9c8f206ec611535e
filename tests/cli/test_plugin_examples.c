/* Builds each of examples/plugins/ as a user would, and measures it. */
#include "common/cleanup.h"
#include "tests/support/plugins.h"

#define EXAMPLE(name) SOURCE_DIRECTORY "/examples/plugins/" name

/* The timing verifies the batch calls' hit bits against the single-key calls. */
static void assert_example_passes(const char *name, const char *keys, bool has_integer_keys) {
    g_autoptr(json_t) output =
        capture_json(SWEEP "--json --plugin example.so --variant %s --keys %s -n 100k --fpr 10%% "
                           "--repetitions 1 --call batch,single,inline",
                     name, keys);
    assert_row_verdict(output, name, 0, "pass");
    assert_int_equal(count_json_rows(output, "speed"), has_integer_keys ? 6 : 4);
}

static void test_minimal_example_passes(void **) {
    assert_succeeds(
        "cc -std=c11 -O2 -Wconversion " EXAMPLE("minimal.c") " -o example.so" PLUGIN_FLAGS);
    assert_example_passes("mine", "sequential", true);
    assert_example_passes("mine", "urls", false);
}

static void test_minimal_example_is_in_manual(void **) {
    assert_succeeds("sed -n '/^```c$/,/^```$/{/^```$/q; /^```c$/!p}' " SOURCE_DIRECTORY
                    "/docs/plugins.md | diff - " EXAMPLE("minimal.c"));
}

[[maybe_unused]] static void test_libbloom_example_passes(void **) {
    assert_succeeds(
        "cc -std=c11 -O2 " EXAMPLE("libbloom.c") " -o example.so -lbloom -lm" PLUGIN_FLAGS);
    assert_example_passes("libbloom", "random", true);
}

static void test_boost_example_passes(void **) {
    assert_succeeds("c++ -std=c++20 -O1 -isystem \"$BOOST_INCLUDE\" " EXAMPLE(
        "boost_bloom.cc") " -o example.so" PLUGIN_FLAGS);
    assert_example_passes("boost", "random", true);
    assert_example_passes("boost", "strings", false);
}

int main(void) {
    /* Meson reads cmocka's skip() as a failure, so a test without its library is left out. */
    struct CMUnitTest tests[4] = {
        temp_dir_test(test_minimal_example_passes),
        temp_dir_test(test_minimal_example_is_in_manual),
    };
    size_t test_count = 2;
#if __has_include(<bloom.h>)
    tests[test_count++] = (struct CMUnitTest)temp_dir_test(test_libbloom_example_passes);
#endif
    if (g_getenv("BOOST_INCLUDE"))
        tests[test_count++] = (struct CMUnitTest)temp_dir_test(test_boost_example_passes);
    return _cmocka_run_group_tests("tests", tests, test_count, nullptr, nullptr);
}
