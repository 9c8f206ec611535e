/* bloomlab inspect: prints the parameters and load of a filter file, or of the filters in a
 * Parquet file. */
#include <inttypes.h>
#include <math.h>

#include "cli/command.h"
#include "cli/filter_tools/filter_state.h"
#include "cli/filter_tools/foreign_format.h"
#include "cli/filter_tools/key_type_check.h"
#include "cli/filter_tools/line_output.h"
#include "cli/filter_tools/parquet_report.h"
#include "cli/filter_tools/parquet_selection.h"
#include "common/cleanup.h"
#include "common/format.h"
#include "common/table.h"
#include "datasets/key_format.h"

static void add_key_type_rows(table *rows, const filter_state *state) {
    const bl_key_type type = state->shape->key_type;
    add_table_property(rows, "key type", "%s",
                       state->lacks_key_type ? "not recorded" : key_type_names[type]);
    if (state->lacks_key_type || type != BL_KEY_TEXT)
        return;
    bl_key_type encoding = BL_KEY_TEXT;
    if (detect_number_encoding(state->filter, &encoding) && encoding != BL_KEY_TEXT)
        add_table_property(rows, "numbers",
                           "added as integers by a program; query them with --key-type %s",
                           key_type_names[encoding]);
    else if (!(state->shape->capabilities & BL_HAS_CONFIG)) /* its codec may equate the two */
        add_table_property(
            rows, "numbers",
            "a text key such as 42 is its digits; bl_may_contain_u64() does not find it");
}

static void add_parameter_rows(table *rows, const filter_state *state) {
    const bl_shape *shape = state->shape;
    add_table_property(rows, "variant", "%s", shape->variant);
    add_table_property(rows, "memory", "%s", format_bytes(shape->bytes).text);
    const char *cell_name = shape->capabilities & BL_IS_BLOOM ? "counter" : "slot";
    add_table_property(rows, "m", "%s",
                       format_plural(shape->m, shape->cell_bits == 1 ? "bit" : cell_name).text);
    add_table_property(rows, "k", "%" PRIu32, shape->k);
    add_table_property(rows, "hash", "%s, seed %" PRIu64, shape->hash, shape->seed);
    add_key_type_rows(rows, state);
    const formatted_text fpr = format_real_fpr(estimate_design_fpr(state));
    if (shape->capabilities & BL_GROWS)
        add_table_property(rows, "sized for", "any number of keys at %s", fpr.text);
    else if (shape->n > 0)
        add_table_property(rows, "sized for", "%s at %s", format_plural(shape->n, "key").text,
                           fpr.text);
    else
        add_table_property(rows, "sized for", "no stated number of keys");
}

static void add_load_rows(table *rows, const filter_state *state) {
    const bl_stats *stats = &state->stats;
    add_table_property(rows, "cells set", "%s (%s)", format_count(stats->cells_set).text,
                       format_percent((double)stats->cells_set / (double)state->shape->m).text);
    if (state->shape->cell_bits > 1 && (state->shape->capabilities & BL_IS_BLOOM))
        add_table_property(rows, "saturated", "%s",
                           format_plural(stats->cells_saturated, "counter").text);
    if (isfinite(stats->keys_estimated))
        add_table_property(rows, "distinct keys", "about %s",
                           format_count((uint64_t)llround(stats->keys_estimated)).text);
    else
        add_table_property(rows, "distinct keys", "too many to estimate");
    const real_fpr fpr = measure_filter_fpr(state->filter, stats);
    add_table_property(rows, "false positives", "%s%s", format_real_fpr(fpr).text,
                       fpr.is_sampled || fpr.is_upper_bound ? ", by sampling negative keys" : "");
    add_table_property(rows, "overfull", "%s", is_filter_overfull(state) ? "yes" : "no");
}

static exit_status run_inspect(option_set *options, GError **error) {
    const bl_variant_info *format = nullptr;
    if (!read_format_option(options, &format, error) ||
        !check_stdout_is_not_input(get_arguments(options), error))
        return EXIT_BAD_INPUT;
    const char *path = get_arguments(options)[0];
    if (is_parquet_input(options, path, "fpr"))
        return print_parquet_report(options, path, error) ? EXIT_DONE : EXIT_BAD_INPUT;
    g_autoptr(bl_filter) filter = open_filter_file(options, path, BL_KEY_TEXT, true, error);
    if (!filter)
        return EXIT_BAD_INPUT;
    filter_state state = get_filter_state(filter);
    state.lacks_key_type = format != nullptr;
    if (has_option(options, "json"))
        return print_filter_state_json(&state, error) ? EXIT_DONE : EXIT_BAD_INPUT;
    g_autoptr(table) rows = create_property_table();
    add_parameter_rows(rows, &state);
    add_load_rows(rows, &state);
    print_table_rows(rows, stdout);
    return EXIT_DONE;
}

const command command_inspect = {
    .name = "inspect",
    .summary = "Validate a filter file, and report its load",
    .details = "The key count and the current FPR are estimated from the filter's cells.\n"
               "A Parquet file is detected by its content, and gets a row for each row group\n"
               "and column. A filter is undersized above twice the target FPR, and oversized if\n"
               "half its size would meet the target.",
    .syntax = {.groups = {import_options, parquet_options, parquet_report_options, json_options},
               .arguments = "FILE",
               .min_arguments = 1,
               .max_arguments = 1},
    .run = run_inspect,
};
