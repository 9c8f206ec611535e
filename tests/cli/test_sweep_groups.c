/* Runs that were started before a variant group gained members. */
#include "tests/support/sweeps.h"

#define SIZES " -n 100 --fpr 1%% --measure accuracy --queries 100"
#define FIRST_ALTERNATIVES "bitmap,hash-set,cuckoo,fuse,choices"

static void test_sweep_resumes_with_group_members_of_first_release(void **) {
    assert_succeeds(SWEEP "--variant " FIRST_ALTERNATIVES SIZES " -o old");
    assert_succeeds("mkdir resumed && head -n 3 old/results.jsonl >resumed/results.jsonl");
    assert_succeeds(SWEEP "--variant alternatives" SIZES " -o resumed");
    assert_succeeds("cmp old/accuracy.csv resumed/accuracy.csv");

    assert_succeeds(SWEEP "--variant alternatives" SIZES " -o resumed --force");
    assert_succeeds("grep -q windowed-cuckoo resumed/accuracy.csv");
}

static void test_sweep_resumes_with_hashes_of_first_release(void **) {
    assert_succeeds(SWEEP "--variant blocked --hash default,xxh3,xxh3-128,xxh64,murmur3" SIZES
                          " -o old");
    assert_succeeds("mkdir resumed && head -n 3 old/results.jsonl >resumed/results.jsonl");
    assert_succeeds(SWEEP "--variant blocked --hash all" SIZES " -o resumed");
    assert_succeeds("cmp old/accuracy.csv resumed/accuracy.csv");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_sweep_resumes_with_group_members_of_first_release),
        temp_dir_test(test_sweep_resumes_with_hashes_of_first_release),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
