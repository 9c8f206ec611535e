#include "common/cleanup.h"
#include "tests/support/plugins.h"

#define FPR_SWEEP SWEEP "--measure accuracy --variant classic --fpr 10% "

static void test_narrow_hash_fails_verdict(void **) {
    g_autoptr(json_t) output = capture_json(
        "%s", FPR_SWEEP "-n 50k --json -o run" FAULTY_PLUGIN("narrow") PLUGIN("faulty"));
    assert_row_verdict(output, "narrow", 0, "fail");
    assert_row_verdict(output, "sound", 0, "pass");
    assert_exits_with(1, "PATH=/none \"$BLOOMLAB\" report run --check", "`fail` for 1 case");
}

static void test_dropped_insert_exits_with_1(void **) {
    assert_exits_with(1, FPR_SWEEP "-n 5k" FAULTY_PLUGIN("drop"), "false negatives");
    assert_exits_with(
        1,
        SWEEP
        "--measure speed -n 5k --repetitions 1 --call batch --variant drop" FAULTY_PLUGIN("drop"),
        "false negatives");
}

/* The plugin faults in the second of its three cases. */
static void assert_fault_is_survived(const char *fault, const char *cause) {
    g_autofree char *command =
        g_strdup_printf(SWEEP "--measure accuracy --variant classic -n 1000,2000,3000 --queries 4 "
                              "-o %s --plugin-timeout %s --plugin %s=" PLUGIN_PATH("faulty"),
                        fault, g_str_equal(fault, "hang") ? "1s" : "60s", fault);
    g_autofree char *message = g_strdup_printf("the plugin %s %s", fault, cause);
    assert_exits_with(1, command, message);
    g_autoptr(run_results) stopped = read_results(fault);
    assert_int_equal(stopped->cases->len, 4);
    assert_null(get_case(stopped, 1)->skip_reason);
    assert_true(get_case(stopped, 3)->is_plugin_fault);
    assert_contains(get_case(stopped, 3)->skip_reason, cause);

    assert_exits_with(1, command, "resuming");
    g_autoptr(run_results) resumed = read_results(fault);
    assert_true(is_run_complete(resumed));
    assert_null(get_case(resumed, 1)->skip_reason);
    assert_null(get_case(resumed, 4)->skip_reason);
    assert_contains(get_case(resumed, 5)->skip_reason, "in an earlier case");
}

static void test_crash_keeps_results_and_resumes(void **) {
    assert_fault_is_survived("crash", "crashed with SIG");
    assert_fault_is_survived("overflow", "crashed with SIGSEGV");
    assert_fault_is_survived("exit", "called exit()");
    assert_fault_is_survived("crash-destroy", "crashed with SIGABRT");
}

static void test_hang_keeps_results_and_resumes(void **) {
    assert_fault_is_survived("hang", "did not return within --plugin-timeout");
}

static void test_crash_outside_sweep_names_plugin(void **) {
    assert_exits_with(
        1, FPR_SWEEP "-n 5k" FAULTY_PLUGIN("crash-create"),
        "the plugin crash-create crashed with SIGABRT while it was sized for n = 5,000");
    assert_exits_with(1, "bloomlab plan -n 5k --fpr 1% --variant crash" FAULTY_PLUGIN("crash"),
                      "the plugin crash crashed");
}

static double get_undeclared_bytes(const json_t *output, const char *variant) {
    const json_t *row = get_variant_row(output, "accuracy", variant, 0);
    return get_json_number(row, "heap_bytes") - get_json_number(row, "bytes");
}

static void test_heap_includes_undeclared_memory(void **) {
    g_autoptr(json_t) output =
        capture_json("%s", FPR_SWEEP "-n 20k --queries 4 --json" PLUGIN("faulty")
                               FAULTY_PLUGIN("aligned") FAULTY_PLUGIN("mapped"));
    assert_between(get_undeclared_bytes(output, "sound"), 0, 2048);
    assert_between(get_undeclared_bytes(output, "aligned"), 1 << 18, (1 << 18) + 8192);
#ifndef __SANITIZE_ADDRESS__
    assert_between(get_undeclared_bytes(output, "mapped"), 1 << 18, (1 << 18) + 8192);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_narrow_hash_fails_verdict),
        temp_dir_test(test_dropped_insert_exits_with_1),
        temp_dir_test(test_crash_keeps_results_and_resumes),
        temp_dir_test(test_hang_keeps_results_and_resumes),
        temp_dir_test(test_crash_outside_sweep_names_plugin),
        temp_dir_test(test_heap_includes_undeclared_memory),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
