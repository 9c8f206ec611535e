/* bloomlab model: sizes a filter, and prints its FPR. */
#include <math.h>

#include "cli/command.h"
#include "cli/output.h"
#include "cli/shape_summary.h"
#include "cli/sizing_options.h"
#include "common/format.h"
#include "common/table.h"
#include "datasets/key_format.h"
#include "harness/engine/real_fpr.h"

static const option_spec model_options[] = {
    {.name = "key-type",
     .value_name = "TYPE",
     .help = "text (the default), hex, i32, i64, u32, u64, f64 or uuid"},
    {.name = "key-bytes",
     .value_name = "N",
     .help = "The mean size of a text key, for a set that stores its keys"},
    {},
};

static void print_model(const bl_shape *shape, real_fpr fpr) {
    const bool differs_from_model = fpr.is_sampled || fpr.is_upper_bound;
    const bool is_bloom = shape->capabilities & BL_IS_BLOOM;
    g_autoptr(table) rows = create_property_table();
    add_table_property(rows, "Variant", "%s", shape->variant);
    add_table_property(rows, "Keys (n)", "%s", format_count(shape->n).text);
    const char *cell_label = is_bloom ? "Counters (m)" : "Slots (m)";
    add_table_property(rows, shape->cell_bits == 1 ? "Bits (m)" : cell_label, "%s",
                       format_count(shape->m).text);
    add_table_property(rows, "Hash functions (k)", "%u", shape->k);
    add_table_property(rows, "Memory", "%s, or %s bits per key", format_bytes(shape->bytes).text,
                       format_number(get_shape_bits_per_key(shape)).text);
    if (fpr.value > 0 && !fpr.is_upper_bound)
        add_table_property(rows, "Lower bound", "%s bits per key, for any filter with this FPR",
                           format_number(fabs(log2(fpr.value))).text);
    if (differs_from_model)
        add_table_property(rows, "FPR, real", "%s, by sampling negative keys",
                           format_real_fpr(fpr).text);
    const char *model_label =
        shape->capabilities & BL_HAS_MODEL ? "FPR, exact model" : "FPR, calibrated";
    add_table_property(rows, differs_from_model ? "FPR, ideal probes" : model_label, "%s",
                       format_percent(shape->fpr_model).text);
    if (is_bloom)
        add_table_property(rows, "FPR, textbook", "%s", format_percent(shape->fpr_textbook).text);
    add_table_property(rows, "FPR, hash floor", "%s more, with the hash '%s'",
                       format_percent(shape->fpr_floor).text, shape->hash);
    print_table_rows(rows, stdout);
}

static exit_status run_model(option_set *options, GError **error) {
    bl_spec spec = {};
    size_t key_type = BL_KEY_TEXT;
    if (!read_sizing_options(options, &spec, error) || !require_option(options, "n", error) ||
        !get_option_u64(options, "key-bytes", (u64_range){.min = 1, .max = KEY_MAX_BYTES},
                        &spec.key_bytes, error) ||
        !get_option_choice(options, "key-type", key_type_names, &key_type, error))
        return EXIT_BAD_INPUT;
    spec.key_type = (bl_key_type)key_type;
    if ((get_spec_capabilities(&spec) & BL_STORES_KEYS) && get_key_type_bytes(spec.key_type) == 0 &&
        !require_option(options, "key-bytes", error))
        return EXIT_BAD_INPUT;
    apply_default_size(&spec);
    if (!has_size_or_fpr(&spec)) {
        set_error(error, "set the size with one of --fpr, --bits-per-key, -m and --memory");
        return EXIT_BAD_INPUT;
    }
    bl_shape shape;
    bl_error detail;
    if (!check_status(bl_size(&spec, &shape, &detail), &detail, error))
        return EXIT_BAD_INPUT;
    const real_fpr fpr = estimate_shape_fpr(&shape);
    if (!has_option(options, "json")) {
        print_model(&shape, fpr);
        return EXIT_DONE;
    }
    return print_json_object(build_model_json(&shape, fpr), error) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const command command_model = {
    .name = "model",
    .summary = "Size one filter, and compute its exact false-positive rate (FPR)",
    .details = "  bloomlab model --variant split-block -n 100M --fpr 0.1%\n"
               "  bloomlab model --variant classic -n 1000 -m 10000 -k 7\n",
    .syntax.groups = {sizing_goal_options, sizing_layout_options, model_options, json_options},
    .run = run_model,
};
