#include "cli/filter_tools/filter_state.h"

#include <inttypes.h>
#include <math.h>

#include "cli/filter_tools/filter_file.h"
#include "cli/output.h"
#include "common/format.h"
#include "datasets/key_format.h"
#include "harness/engine/filter_traits.h"

static constexpr double OVERFULL_FACTOR = 2;
static constexpr double BOUND_STANDARD_DEVIATIONS = 8;

const option_spec filter_overfill_options[] = {
    {.name = "overfill",
     .help = "Save the filter even if its FPR exceeds twice the FPR that it was sized for"},
    {},
};

/* An upper bound on the cells that `key_count` keys set, exceeded with negligible probability.
 *
 * A key sets a given cell with probability at most k/m, which bounds the mean in every layout.
 * The variance is that of throwing kn balls into m bins: m e^(-2 load) (e^load - 1 - load). */
static double compute_max_cells_set(const bl_shape *shape, uint64_t key_count) {
    const double m = (double)shape->m;
    const double probe_count = (double)key_count * shape->k;
    const double load = probe_count / m;
    const double mean = -m * expm1((double)key_count * log1p(-fmin(1, shape->k / m)));
    const double variance = m * exp(-load) * (-expm1(-load) - load * exp(-load));
    return fmin(probe_count, ceil(mean + BOUND_STANDARD_DEVIATIONS * sqrt(fmax(0, variance))));
}

/* The file stores no key count: duplicates would inflate it, and equal sets would give different
 * files. So this inverts compute_max_cells_set() by bisection. */
static uint64_t compute_min_key_count(const bl_shape *shape, uint64_t cells_set) {
    uint64_t low = 0;
    uint64_t high = BL_MAX_KEYS + 1;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (compute_max_cells_set(shape, middle) >= (double)cells_set)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool has_target_fpr(const bl_shape *shape) {
    return shape->fpr_target > 0 && !(shape->capabilities & BL_IS_EXACT);
}

filter_state get_filter_state(const bl_filter *filter) {
    const bl_shape *shape = bl_shape_of(filter);
    filter_state state = {.filter = filter, .shape = shape};
    bl_stats_of(filter, &state.stats);
    state.fpr_design = has_target_fpr(shape) ? shape->fpr_target : get_expected_fpr(shape);
    if (shape->capabilities & BL_IS_BLOOM)
        state.min_key_count = compute_min_key_count(shape, state.stats.cells_set);
    else if (!(shape->capabilities & BL_IS_STATIC)) /* each key uses one cell */
        state.min_key_count = state.stats.cells_set;
    return state;
}

real_fpr estimate_design_fpr(const filter_state *state) {
    return has_target_fpr(state->shape) ? (real_fpr){.value = state->fpr_design}
                                        : estimate_shape_fpr(state->shape);
}

bool is_filter_overfull(const filter_state *state) {
    return !(state->shape->capabilities & BL_GROWS) && state->shape->n > 0 &&
           state->min_key_count > state->shape->n &&
           state->stats.fpr_now > OVERFULL_FACTOR * state->fpr_design;
}

static char *format_key_count(const filter_state *state) {
    const double estimate = state->stats.keys_estimated;
    if (state->exact_key_count > 0)
        return g_strdup(format_plural(state->exact_key_count, "distinct key").text);
    if (!isfinite(estimate))
        return g_strdup("too many keys to estimate");
    return g_strconcat("about ", format_plural((uint64_t)llround(estimate), "key").text, nullptr);
}

bool save_checked_filter(const filter_state *state, const option_set *options, const char *path,
                         bool is_foreign, GError **error) {
    if (!is_filter_overfull(state) || has_option(options, "overfill"))
        return (is_foreign ? export_filter_file : save_filter_file)(state->filter, path, error) &&
               report_filter_state(state, options, path, error);
    g_autofree char *key_count_text = format_key_count(state);
    return set_error(error,
                     "%s: not written: it is sized for %s at %s, and would hold %s at %s; build it "
                     "with a larger -n, or use --overfill",
                     path, format_plural(state->shape->n, "key").text,
                     format_real_fpr(estimate_design_fpr(state)).text, key_count_text,
                     format_real_fpr(measure_filter_fpr(state->filter, &state->stats)).text);
}

bool print_filter_state_json(const filter_state *state, GError **error) {
    const bl_shape *shape = state->shape;
    const bl_stats *stats = &state->stats;
    g_autofree char *seed = g_strdup_printf("%" PRIu64, shape->seed); /* overflows json_int_t */
    const real_fpr fpr = measure_filter_fpr(state->filter, stats);
    /* clang-format off */
    return print_json_object(json_pack("{ss sI sI sI sI ss ss ss? so? so? sf sb sI sI so*}",
        "variant", shape->variant,
        "n", (json_int_t)shape->n,
        "m", (json_int_t)shape->m,
        "k", (json_int_t)shape->k,
        "bytes", (json_int_t)shape->bytes,
        "hash", shape->hash,
        "seed", seed,
        "key_type", state->lacks_key_type ? nullptr : key_type_names[shape->key_type],
        "fpr_design", shape->n > 0 ? json_real(estimate_design_fpr(state).value) : nullptr,
        "keys_estimated", isfinite(stats->keys_estimated)
                              ? json_integer(llround(stats->keys_estimated)) : nullptr,
        "fpr_now", fpr.value,
        "overfull", is_filter_overfull(state),
        "cells_set", (json_int_t)stats->cells_set,
        "cells_saturated", (json_int_t)stats->cells_saturated,
        "fpr_is_upper_bound", fpr.is_upper_bound ? json_true() : nullptr), error);
    /* clang-format on */
}

bool report_filter_state(const filter_state *state, const option_set *options, const char *path,
                         GError **error) {
    const char *summary = state->input_summary;
    if (has_option(options, "json")) {
        if (summary)
            print_diagnostic("%s", summary);
        return print_filter_state_json(state, error);
    }
    g_autofree char *key_count_text = format_key_count(state);
    print_diagnostic("%s: %s, %s, %s, key type %s, %s false positives%s%s%s", path,
                     state->shape->variant, format_bytes(state->shape->bytes).text, key_count_text,
                     state->lacks_key_type ? "not recorded"
                                           : key_type_names[state->shape->key_type],
                     format_real_fpr(measure_filter_fpr(state->filter, &state->stats)).text,
                     is_filter_overfull(state) ? " (overfull)" : "", summary ? "; " : "",
                     summary ? summary : "");
    return true;
}
