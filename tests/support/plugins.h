/* What the tests of plugins share. Paths are for run_shell(). */
#pragma once

#include "tests/support/sweeps.h"

#define SOURCE_DIRECTORY "\"$BLOOMLAB_TEST_DATA\"/../.."

/* The plugins of tests/plugins/. */
#define PLUGIN_PATH(file) "\"$(dirname \"$BLOOMLAB\")\"/tests/plugins/" file ".so"
#define PLUGIN(file) " --plugin " PLUGIN_PATH(file) " "
#define FAULTY_PLUGIN(fault) " --plugin " fault "=" PLUGIN_PATH("faulty") " "

#define PLUGIN_FLAGS                                                                               \
    " -shared -fPIC -Wall -Wextra -Wpedantic -Werror -I " SOURCE_DIRECTORY "/include "

/* The index-th row of `variant` in a list of the --json output. */
static inline const json_t *get_variant_row(const json_t *output, const char *list,
                                            const char *variant, size_t index) {
    for (size_t i = 0; i < count_json_rows(output, list); i++) {
        const json_t *row = get_json_row(output, list, i);
        if (g_str_equal(get_json_string(row, "variant"), variant) && index-- == 0)
            return row;
    }
    fail_msg("%s has too few rows of %s", list, variant);
    return nullptr;
}

static inline void assert_row_verdict(const json_t *output, const char *variant, size_t index,
                                      const char *expected) {
    assert_string_equal(
        get_json_string(get_variant_row(output, "accuracy", variant, index), "verdict"), expected);
}

static inline void assert_exits_with(int status, const char *command_line, const char *message) {
    g_autoptr(shell_result) result = run_shell("%s", command_line);
    assert_contains(result->err, message);
    assert_int_equal(result->status, status);
}
