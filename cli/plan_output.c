#include "cli/plan_output.h"

#include <inttypes.h>
#include <math.h>

#include "cli/shape_summary.h"
#include "common/format.h"
#include "common/table.h"
#include "datasets/key_format.h"
#include "harness/bench/weighted_fpr.h"
#include "harness/results/verdict.h"

bool is_filter_worthwhile(const GArray *candidates, const advisor_request *request) {
    return request->goal != GOAL_COST ||
           compute_candidate_score(get_candidate(candidates, 0), request).value <
               get_unfiltered_ns(request);
}

/* ---- The reason ---- */

static void explain_ties(GString *text, const GArray *candidates) {
    guint tied_count = 0;
    while (tied_count < candidates->len && get_candidate(candidates, tied_count)->is_tied)
        tied_count++;
    if (tied_count > 1)
        g_string_append_printf(text, " It is the smallest of %u that are tied%s.", tied_count,
                               get_candidate(candidates, 0)->is_measured ? " within the noise"
                                                                         : "");
}

/* A plugin that refuses the sampled keys has only the bound of 100%. */
static bool has_known_fpr(const filter_candidate *candidate) {
    return !candidate->fpr.is_upper_bound || candidate->fpr.value < 1;
}

static void explain_smaller(GString *text, const GArray *candidates) {
    const filter_candidate *best = get_candidate(candidates, 0);
    const filter_candidate *smallest = best;
    for (guint i = 1; i < candidates->len; i++)
        if (get_candidate(candidates, i)->shape.bytes < smallest->shape.bytes &&
            has_known_fpr(get_candidate(candidates, i)))
            smallest = get_candidate(candidates, i);
    if (smallest == best) {
        g_string_append(text, " No candidate takes less memory.");
        return;
    }
    const double saved_fraction = 1 - (double)smallest->shape.bytes / (double)best->shape.bytes;
    g_string_append_printf(text, " The smallest of all, %s, would save %.2g%% of the memory",
                           smallest->shape.variant, 100 * saved_fraction);
    if (smallest->is_measured)
        g_string_append_printf(text, " and take %s", format_ns(smallest->lookup_ns.value).text);
    g_string_append_c(text, '.');
}

static void explain_default(GString *text, const GArray *candidates) {
    if (get_candidate(candidates, 0)->is_default)
        g_string_append(text, " It is also the default of 'bloomlab build'.");
    for (guint i = 1; i < candidates->len; i++)
        if (get_candidate(candidates, i)->is_default)
            g_string_append_printf(
                text,
                " Without --variant, 'bloomlab build' takes %s, by a fixed rule that "
                "times nothing and allows only 25%% over the least memory.",
                get_candidate(candidates, i)->shape.variant);
}

static void explain_speed(GString *text, const GArray *candidates) {
    const filter_candidate *best = get_candidate(candidates, 0);
    if (best->is_measured)
        g_string_append_printf(text, "At %s a lookup, %s here.",
                               format_ns(best->lookup_ns.value).text,
                               best->is_tied ? "it is among the fastest" : "it is the fastest");
    else
        g_string_append(text, "Nothing was timed, so it is chosen by the work that a lookup does, "
                              "and then by memory.");
    if (best->is_measured)
        explain_ties(text, candidates);
    explain_default(text, candidates);
    explain_smaller(text, candidates);
}

static void explain_fpr(GString *text, const GArray *candidates, const advisor_request *request) {
    const filter_candidate *best = get_candidate(candidates, 0);
    g_string_append_printf(text, "Its FPR of %s is the lowest in %s.",
                           format_percent(get_candidate_fpr(best)).text,
                           format_bytes(request->memory_bytes).text);
    for (guint i = 1; best->is_measured && i < candidates->len; i++) {
        const filter_candidate *other = get_candidate(candidates, i);
        if (other->is_measured && other->time_ratio.high < 1) {
            g_string_append_printf(text, " A lookup takes %s; %s would take %s, at an FPR of %s.",
                                   format_ns(best->lookup_ns.value).text, other->shape.variant,
                                   format_ns(other->lookup_ns.value).text,
                                   format_percent(get_candidate_fpr(other)).text);
            return;
        }
    }
}

static void explain_cost(GString *text, const GArray *candidates, const advisor_request *request) {
    const filter_candidate *best = get_candidate(candidates, 0);
    const double total_ns = compute_candidate_score(best, request).value;
    const bool is_worthwhile = is_filter_worthwhile(candidates, request);
    g_string_append_printf(text,
                           "%s costs %s a lookup: %s%s in the filter and %s in false positives. "
                           "Without a filter, absent keys cost %s a lookup.",
                           is_worthwhile ? "It" : "Even the best filter", format_ns(total_ns).text,
                           best->is_measured ? "" : "a guessed ",
                           format_ns(best->lookup_ns.value).text,
                           format_ns(total_ns - best->lookup_ns.value).text,
                           format_ns(get_unfiltered_ns(request)).text);
    if (is_worthwhile)
        explain_ties(text, candidates);
}

void explain_limits(GString *text, const filter_candidate *best) {
    if (best->traits.is_exact)
        g_string_append_printf(text, " It is an exact set, sized for %s keys like those of --keys.",
                               key_type_names[best->shape.key_type]);
    else if (best->traits.insert_mode == INSERT_STATIC)
        g_string_append(text, " It takes no key after it is built.");
    else if (best->traits.may_reject_keys)
        g_string_append(text, " It refuses keys once it is full.");
    if (best->traits.is_plugin)
        g_string_append(text, best->fpr.is_upper_bound
                                  ? " It is a plugin, whose FPR could not be verified by sampling."
                                  : " It is a plugin, whose FPR was sampled with random keys.");
    else if (!best->traits.has_model)
        g_string_append(text, " Its FPR is calibrated, as it has no exact model.");
    if (best->fpr.is_upper_bound && !best->traits.is_plugin)
        g_string_append(
            text, " Its FPR assumes independent probes, and is too low to verify by sampling.");
    if (best->traits.is_unverified)
        g_string_append(text, " Its rules were not checked against the real program.");
}

char *format_plan_reason(const GArray *candidates, const advisor_request *request) {
    GString *text = g_string_new(nullptr);
    if (request->goal == GOAL_SPEED)
        explain_speed(text, candidates);
    else if (request->goal == GOAL_FPR)
        explain_fpr(text, candidates, request);
    else
        explain_cost(text, candidates, request);
    if (is_filter_worthwhile(candidates, request))
        explain_limits(text, get_candidate(candidates, 0));
    return g_string_free(text, false);
}

/* ---- The spec and the build command ---- */

/* The size of a filter, as a bl_spec member and as an option of 'bloomlab build'. */
typedef struct size_argument {
    const char *field;
    const char *option;
    formatted_text value;
} size_argument;

static size_argument get_size_argument(const bl_spec *spec) {
    if (!spec->m && !spec->bytes)
        return (size_argument){"fpr", "--fpr", format_exact(spec->fpr)};
    size_argument size = {spec->m ? "m" : "bytes", .option = spec->m ? "-m" : "--memory"};
    g_snprintf(size.value.text, sizeof size.value.text, "%" PRIu64,
               spec->m ? spec->m : spec->bytes);
    return size;
}

char *format_spec_line(const filter_candidate *candidate) {
    const bl_spec *spec = &candidate->spec;
    if (candidate->traits.is_plugin)
        return nullptr;
    const size_argument size = get_size_argument(spec);
    GString *line = g_string_new(nullptr);
    g_string_printf(line, "bl_spec spec = {.variant = \"%s\", .n = %" PRIu64 ", .%s = %s",
                    spec->variant, spec->n, size.field, size.value.text);
    g_autofree char *type = g_ascii_strup(key_type_names[spec->key_type], -1);
    if (spec->key_type != BL_KEY_TEXT)
        g_string_append_printf(line, ", .key_type = BL_KEY_%s", type);
    if (spec->key_bytes)
        g_string_append_printf(line, ", .key_bytes = %" PRIu64, spec->key_bytes);
    if (spec->first_key)
        g_string_append_printf(line, ", .first_key = %" PRIu64 "u", spec->first_key);
    return g_string_free(g_string_append(line, "};"), false);
}

char *format_build_command(const filter_candidate *candidate) {
    const bl_spec *spec = &candidate->spec;
    if (candidate->traits.is_measure_only)
        return nullptr;
    const size_argument size = get_size_argument(spec);
    GString *line = g_string_new(nullptr);
    g_string_printf(line, "bloomlab build --variant %s", spec->variant);
    if (spec->first_key == 0) /* otherwise 'bloomlab build' takes the range from the keys */
        g_string_append_printf(line, " -n %" PRIu64 " %s %s", spec->n, size.option,
                               size.value.text);
    if (spec->key_type != BL_KEY_TEXT)
        g_string_append_printf(line, " --key-type %s", key_type_names[spec->key_type]);
    return g_string_free(g_string_append(line, " -o keys.bloom keys.txt"), false);
}

/* ---- The candidate table and the recommendation ---- */

static void add_number_cell(table *target, const char *heading, double value) {
    add_table_cell(target, heading, isnan(value) ? INFINITY : value, "%s",
                   format_number(value).text);
}

static void add_interval_cell(table *target, const char *heading, bool is_known,
                              interval_estimate estimate) {
    if (is_known)
        add_table_cell(target, heading, estimate.value, "%.2f (%.2f-%.2f)", estimate.value,
                       estimate.low, estimate.high);
    else
        add_table_cell(target, heading, INFINITY, "-");
}

static void add_time_cells(table *target, const filter_candidate *candidate,
                           const advisor_request *request) {
    add_interval_cell(target, "lookup ns (spread)", candidate->is_measured, candidate->lookup_ns);
    const bool has_updates = request->axes.filter_count == 1;
    if (has_updates && !request->is_static)
        add_number_cell(target, "insert ns", candidate->insert_ns);
    if (has_updates && request->needs_removal)
        add_number_cell(target, "remove ns", candidate->remove_ns);
    if (request->goal == GOAL_COST)
        add_number_cell(target, "total ns",
                        candidate->is_measured ? compute_candidate_score(candidate, request).value
                                               : NAN);
    add_interval_cell(target, "ratio (95% CI)", candidate->is_measured, candidate->time_ratio);
}

static void print_workload(const advisor_request *request) {
    const case_request *axes = &request->axes;
    printf("\nTimes are per key, for %s calls", get_call_mode_name(request->call));
    if (axes->batch_size > 0)
        printf(" of %s", format_plural(axes->batch_size, "key").text);
    printf(" on one core, with %s%% of lookups hitting.\n",
           format_number(100 * request->hit_rate).text);
    if (!has_default_axis_value(axes, AXIS_QUERY_DISTRIBUTION))
        printf("The queries follow the distribution '%s'.\n", axes->query_distribution);
    if (axes->filter_count > 1)
        printf("A lookup probes %u of %s filters, and the memory is that of one.\n",
               axes->filters_per_query, format_count(axes->filter_count).text);
    const char *origin = get_dataset_info(request->keys)->negative_origin;
    if (origin)
        printf("Negative keys are %s.\n", origin);
    printf("A ratio compares times in the same repetitions with those of the %s.\n",
           request->goal == GOAL_FPR ? "first" : "best");
}

static bool has_timed_candidate(const GArray *candidates) {
    bool is_timed = false;
    for (guint i = 0; i < candidates->len; i++)
        is_timed |= get_candidate(candidates, i)->is_measured;
    return is_timed;
}

table *build_candidate_table(const GArray *candidates, const advisor_request *request) {
    const bool is_timed = has_timed_candidate(candidates);
    table *rows = create_table("Candidates");
    for (guint i = 0; i < candidates->len; i++) {
        const filter_candidate *candidate = get_candidate(candidates, i);
        const bl_shape *shape = &candidate->shape;
        add_table_cell(rows, " ", i, "%u", i + 1); /* the first heading must be unique */
        add_table_cell(rows, "variant", NAN, "%s", shape->variant);
        add_table_cell(rows, "k", shape->k, "%s", shape->k ? format_count(shape->k).text : "-");
        add_table_cell(rows, "memory", (double)shape->bytes, "%s", format_bytes(shape->bytes).text);
        add_number_cell(rows, "bits/key", get_shape_bits_per_key(shape));
        add_table_cell(rows, "FPR", get_candidate_fpr(candidate), "%s",
                       format_percent(get_candidate_fpr(candidate)).text);
        if (is_timed)
            add_time_cells(rows, candidate, request);
        if (candidate->is_too_large)
            add_table_cell(rows, "", NAN, "over %d times the smallest", ADVISOR_MEMORY_RATIO);
        else if (candidate->skip_reason)
            add_table_cell(rows, "", NAN, "not timed: %s", candidate->skip_reason);
        else
            add_table_cell(rows, "", NAN, "%s",
                           candidate->is_tied && candidate->is_measured ? "tied" : "");
    }
    return rows;
}

static formatted_text format_weighted_fpr(const case_record *fpr_record, const char *name) {
    return format_percent(g_array_index(get_metric_samples(fpr_record->metrics, name), double, 0));
}

static void print_weighted_fpr(const case_record *fpr_record) {
    const GArray *seed_counts =
        get_metric_samples(fpr_record->metrics, METRIC_FPR_WEIGHTED "_seeds");
    if (!seed_counts)
        return;
    printf("Weighted by queries: %s", format_weighted_fpr(fpr_record, METRIC_FPR_WEIGHTED).text);
    if (g_array_index(seed_counts, double, 0) > 1)
        printf(" on average, and from %s to %s, over %.0f filters",
               format_weighted_fpr(fpr_record, METRIC_FPR_WEIGHTED "_min").text,
               format_weighted_fpr(fpr_record, METRIC_FPR_WEIGHTED "_max").text,
               g_array_index(seed_counts, double, 0));
    printf(".\n");
}

static void print_measured_fpr(const case_record *fpr_record) {
    const fpr_test_result fpr_test = test_fpr(fpr_record);
    printf("Measured FPR: ");
    if (fpr_test.is_upper_bound)
        printf("under %s", format_percent(fpr_test.fpr.high).text);
    else
        printf("%s (%s)", format_percent(fpr_test.fpr.value).text,
               format_percent_interval(fpr_test.fpr.low, fpr_test.fpr.high).text);
    printf(" in %s queries, and no false negative. Verdict: %s%s%s.\n",
           format_quantity(fpr_record->counts.query_count).text, get_verdict_name(fpr_test.verdict),
           *fpr_test.reason ? "; " : "", fpr_test.reason);
    print_weighted_fpr(fpr_record);
}

char *format_plan_choice(const filter_candidate *best) {
    g_autofree char *k_text =
        best->shape.k ? g_strdup_printf(" k = %u,", best->shape.k) : g_strdup("");
    return g_strdup_printf("Use %s: %s for %s,%s FPR %s.", best->shape.variant,
                           format_bytes(best->shape.bytes).text,
                           format_plural(best->shape.n, "key").text, k_text,
                           format_percent(get_candidate_fpr(best)).text);
}

void print_plan(const GArray *candidates, const advisor_request *request,
                const case_record *fpr_record) {
    const filter_candidate *best = get_candidate(candidates, 0);
    g_autofree char *reason = format_plan_reason(candidates, request);
    g_autoptr(table) rows = build_candidate_table(candidates, request);
    print_table_rows(rows, stdout);
    if (has_timed_candidate(candidates))
        print_workload(request);
    if (!is_filter_worthwhile(candidates, request)) {
        printf("\nNo filter is worth having.\n%s\n", reason);
        return;
    }
    g_autofree char *choice = format_plan_choice(best);
    printf("\n%s\n%s\n", choice, reason);
    if (fpr_record)
        print_measured_fpr(fpr_record);
    g_autofree char *spec = format_spec_line(best);
    g_autofree char *build = format_build_command(best);
    if (spec)
        printf("\n  %s\n", spec);
    if (build)
        printf("  %s\n", build);
}
