#include "tests/support/support.h"

static void test_main_prints_version_and_help(void **) {
    g_autofree char *version = capture_output("bloomlab --version");
    assert_true(g_regex_match_simple("^bloomlab \\d+\\.\\d+\\.\\d+\n$", version, 0, 0));
    g_autofree char *help = capture_output("bloomlab --help");
    g_autofree char *subcommand_help = capture_output("bloomlab help");
    assert_contains(help, "Usage: bloomlab COMMAND");
    assert_string_equal(help, subcommand_help);
}

static void test_help_has_terms_that_readers_search_for(void **) {
    static const char *const cases[][2] = {
        {"sweep", "FPR"},
        {"sweep", "hash functions"},
        {"sweep", "throughput"},
        {"sweep", "compressed"},
        {"sweep", "confidence"},
        {"sweep", "directory"},
        {"model", "hash functions"},
        {"build", "compressed"},
        {"dedup", "duplicate lines"},
        {"query", "header"},
        {"compare", "confidence"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_succeeds("bloomlab %s --help | grep '%s'", cases[i][0], cases[i][1]);
}

static void test_main_rejects_unknown_command(void **) {
    assert_rejected("bloomlab", "no command", "--help");
    assert_rejected("bloomlab frobnicate", "unknown command 'frobnicate'");
    assert_rejected("bloomlab 'two\nlines\033'", "'two\\x0alines\\x1b'");
}

static void test_main_reports_stdout_write_error(void **) {
    assert_rejected(": >read-only; bloomlab --help 1<read-only", "standard output",
                    "Bad file descriptor");
    assert_rejected("bloomlab --version >&-", "standard output is closed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_main_prints_version_and_help),
        cmocka_unit_test(test_help_has_terms_that_readers_search_for),
        cmocka_unit_test(test_main_rejects_unknown_command),
        temp_dir_test(test_main_reports_stdout_write_error),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
