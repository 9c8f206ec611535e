/* The file commands on every variant, and the special cases of the non-Bloom variants. */
#include "bloomlab.h"
#include "tests/support/sweeps.h"

static void test_saved_variants_have_no_false_negatives(void **) {
    assert_succeeds("(seq -20 2979; seq 100) >keys");
    for (size_t i = 0; bl_variant_at(i); i++) {
        const bl_variant_info *variant = bl_variant_at(i);
        for (const char *const *size_option = (const char *[]){"", "-n 4000", nullptr};
             *size_option && !(variant->capabilities & BL_MEASURE_ONLY); size_option++) {
            if (**size_option && (variant->capabilities & BL_HAS_RANGE))
                continue;
            assert_succeeds("bloomlab build --variant %s %s --key-type i64 -o filter keys",
                            variant->name, *size_option);
            assert_prints("bloomlab query -c filter keys", "3100\n");
            g_autoptr(json_t) state = capture_json("bloomlab inspect --json filter");
            assert_between(get_json_number(state, "keys_estimated"), 2800, 4000);
            assert_true(json_is_false(json_object_get(state, "overfull")));
        }
    }
}

static void test_exact_sets_have_no_false_positives(void **) {
    assert_succeeds("seq 1 2 9999 | bloomlab build --variant hash-set -o text");
    assert_prints("seq 20000 | bloomlab query -c text", "5000\n");
    assert_succeeds("seq 1 2 9999 | bloomlab build --variant bitmap --key-type i32 -o bits");
    assert_prints("seq -5 20000 | bloomlab query -c bits", "5000\n");
}

static void test_bitmap_range_is_independent_of_key_order(void **) {
    assert_succeeds(
        "seq -300001 3 300000 | tee ids | bloomlab build --variant bitmap --key-type i64 -o a");
    g_autoptr(json_t) state =
        capture_json("tac ids ids | bloomlab build --variant bitmap --key-type i64 -o b --json");
    assert_int_equal(get_json_number(state, "keys_estimated"), 200001);
    assert_int_equal(get_json_number(state, "m"), 600001);
    assert_succeeds("cmp a b && seq -400000 400000 | bloomlab query b | cmp - ids");
    assert_rejected("bloomlab build --variant bitmap --key-type i64 -o x", "no keys", "-m");
    assert_rejected("printf '0\\n18446744073709551615\\n' | "
                    "bloomlab build --variant bitmap --key-type u64 -o x",
                    "too wide");
}

static void test_rejected_key_leaves_file_unchanged(void **) {
    assert_succeeds(
        "seq 10 99 | bloomlab build --variant bitmap --key-type u64 -o bits; "
        "seq 100 | bloomlab build --variant cuckoo -o cuckoo; "
        "seq 100 | bloomlab build --variant fuse -o fuse; cat bits cuckoo fuse >before");
    assert_rejected("printf '50\\n9000\\n' | bloomlab add bits", ":2", "9000", "range");
    assert_rejected("seq 101 999 | bloomlab add cuckoo", "full");
    assert_rejected("seq 3 | bloomlab add fuse", "once it is built");
    assert_succeeds("cat bits cuckoo fuse | cmp - before");
    assert_rejected("seq 9 | bloomlab build --variant bitmap -o x", "--key-type");
    assert_rejected(
        "printf '0\\n9000000000000000000\\n' | bloomlab build --variant bitmap --key-type u64 -o x",
        "too wide");
    assert_rejected("bloomlab build --variant hash-set -o x", "no keys");
    assert_rejected("seq 9 | bloomlab build --variant bitmap --key-type u64 -n 20 -o x", "-m");
    assert_rejected(
        "seq -f %040g 20000 | bloomlab build --variant hash-set -n 20000 --memory 300KiB -o x",
        "bytes");
    assert_rejected("bloomlab model --variant hash-set -n 20000", "--key-bytes");
}

static void test_cuckoo_removes_keys(void **) {
    assert_succeeds(
        "seq 100 | bloomlab build --variant cuckoo:bits=16 -o filter; seq 60 | bloomlab remove "
        "filter");
    assert_prints("seq 100 | bloomlab query -c filter", "40\n");
}

static void test_cuckoo_build_reserves_capacity_for_duplicates(void **) {
    for (int copy_count = 2; copy_count <= 4; copy_count++)
        assert_succeeds(
            "for _ in $(seq %d); do seq 50000; done | bloomlab build --variant cuckoo -o filter",
            copy_count);
    assert_succeeds(
        "(seq 500000; seq 500000) | bloomlab build --variant windowed-cuckoo -o filter");
    assert_succeeds("(seq 400000; seq 100000) | bloomlab build --variant cuckoo -o filter");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_saved_variants_have_no_false_negatives),
        temp_dir_test(test_exact_sets_have_no_false_positives),
        temp_dir_test(test_bitmap_range_is_independent_of_key_order),
        temp_dir_test(test_rejected_key_leaves_file_unchanged),
        temp_dir_test(test_cuckoo_removes_keys),
        temp_dir_test(test_cuckoo_build_reserves_capacity_for_duplicates),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
