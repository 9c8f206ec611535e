#include "harness/advisor/advisor.h"

#include <math.h>

#include "common/arithmetic.h"
#include "common/format.h"
#include "harness/bench/case_resolver.h"
#include "harness/bench/cost_model.h"
#include "harness/engine/engine_registry.h"

/* The target FPRs that GOAL_COST tries: two per decade. */
static const double fpr_grid[] = {0.5,  0.3,   0.1,   0.03,  0.01,  3e-3,  1e-3, 3e-4, 1e-4,
                                  3e-5, 1e-5,  3e-6,  1e-6,  3e-7,  1e-7,  3e-8, 1e-8, 3e-9,
                                  1e-9, 3e-10, 1e-10, 3e-11, 1e-11, 3e-12, 1e-12};

/* Estimated times only locate the best FPR, so all FPRs within this factor of it are timed. */
static constexpr double FPR_SEARCH_RATIO = 4;

/* Scores within the first ratio are tied. A ratio whose interval contains 1 is a tie only within
 * the second, since one outlier can widen the interval of a much slower filter. */
static constexpr double TIED_RATIO = 1.05;
static constexpr double MAX_TIED_RATIO = 1.25;

static constexpr double NEGLIGIBLE_NS = 0.02;
static constexpr double FPR_RETRY_FACTOR = 0.98;
static constexpr double SAMPLED_RETRY_FACTOR = 0.9;
static constexpr int MAX_SIZING_ATTEMPT_COUNT = 100;
static constexpr int MAX_SAMPLING_COUNT = 8;
static constexpr double MAX_USEFUL_FPR = 0.99;
static constexpr double ESTIMATED_HASH_NS = 1.5;
/* Among layouts that read one cache line, the library's default needs the least arithmetic. */
static constexpr double DEFAULT_VARIANT_TIME_RATIO = 0.75;
static constexpr double ROUND_UP_FACTOR = 1.006; /* rounding to 3 digits must not lower a value */

double get_unfiltered_ns(const advisor_request *request) {
    return (request->axes.filters_per_query - request->hit_rate) * request->fp_cost_ns;
}

static double get_wasted_ns(const filter_candidate *candidate, const advisor_request *request) {
    return get_candidate_fpr(candidate) * get_unfiltered_ns(request);
}

interval_estimate compute_candidate_score(const filter_candidate *candidate,
                                          const advisor_request *request) {
    const double fpr = get_candidate_fpr(candidate);
    if (request->goal == GOAL_FPR)
        return (interval_estimate){fpr, fpr, fpr};
    const double wasted_ns = get_wasted_ns(candidate, request);
    const interval_estimate time = candidate->lookup_ns;
    return (interval_estimate){time.value + wasted_ns, time.low + wasted_ns, time.high + wasted_ns};
}

/* ---- Ranking ---- */

/* Lower tiers rank first, so a measured time is never compared with an estimated one. */
static int get_tier(const filter_candidate *candidate, const advisor_request *request) {
    return request->goal == GOAL_FPR ? 0 : 2 * candidate->is_too_large + !candidate->is_measured;
}

static GArray *list_total_times(const filter_candidate *candidate, const advisor_request *request) {
    GArray *times = g_array_copy(candidate->lookup_samples);
    for (guint i = 0; i < times->len; i++)
        g_array_index(times, double, i) += get_wasted_ns(candidate, request);
    return times;
}

static interval_estimate compare_times(const filter_candidate *candidate,
                                       const filter_candidate *reference,
                                       const advisor_request *request) {
    if (candidate == reference || !candidate->is_measured || !reference->is_measured) {
        const double ratio = (candidate->lookup_ns.value + get_wasted_ns(candidate, request)) /
                             (reference->lookup_ns.value + get_wasted_ns(reference, request));
        return (interval_estimate){ratio, ratio, ratio};
    }
    g_autoptr(GArray) times = list_total_times(candidate, request);
    g_autoptr(GArray) reference_times = list_total_times(reference, request);
    return estimate_paired_ratio(times, reference_times);
}

static double get_sort_key(const filter_candidate *candidate, const advisor_request *request) {
    return request->goal == GOAL_FPR ? get_candidate_fpr(candidate) : candidate->time_ratio.value;
}

static int compare_ranks(const void *left, const void *right, void *request) {
    const filter_candidate *a = left;
    const filter_candidate *b = right;
    if (a->is_tied != b->is_tied)
        return b->is_tied - a->is_tied;
    if (get_tier(a, request) != get_tier(b, request))
        return get_tier(a, request) - get_tier(b, request);
    if (!a->is_tied && get_sort_key(a, request) != get_sort_key(b, request))
        return get_sort_key(a, request) > get_sort_key(b, request) ? 1 : -1;
    return (a->shape.bytes > b->shape.bytes) - (a->shape.bytes < b->shape.bytes);
}

static void compare_with_first(GArray *candidates, const advisor_request *request) {
    for (guint i = 0; i < candidates->len; i++)
        get_candidate(candidates, i)->time_ratio =
            compare_times(get_candidate(candidates, i), get_candidate(candidates, 0), request);
}

/* A model FPR has no noise, so GOAL_FPR has no ties. */
static bool is_tied(const filter_candidate *best, const filter_candidate *other,
                    const advisor_request *request) {
    const interval_estimate ratio = other->time_ratio;
    return request->goal != GOAL_FPR && get_tier(best, request) == get_tier(other, request) &&
           (ratio.value <= TIED_RATIO || (ratio.low <= 1 && ratio.value <= MAX_TIED_RATIO));
}

/* The best median is the first reference; the best ratio to that is the final one. */
void rank_candidates(GArray *candidates, const advisor_request *request) {
    for (guint i = 0; i < candidates->len; i++) {
        filter_candidate *candidate = get_candidate(candidates, i);
        candidate->is_tied = false;
        candidate->time_ratio = compute_candidate_score(candidate, request);
    }
    for (int round = 0; round < 2; round++) {
        g_array_sort_with_data(candidates, compare_ranks, (void *)request);
        compare_with_first(candidates, request);
    }
    for (guint i = 1; i < candidates->len; i++) {
        filter_candidate *best = get_candidate(candidates, 0);
        best[i].is_tied = is_tied(best, &best[i], request);
        best->is_tied |= best[i].is_tied;
    }
    g_array_sort_with_data(candidates, compare_ranks, (void *)request);
}

/* ---- Sizing ---- */

static interval_estimate estimate_lookup_ns(const filter_candidate *candidate,
                                            const advisor_request *request) {
    const double probe_count = request->axes.filters_per_query;
    const double hit_rate = request->hit_rate / probe_count;
    const bl_shape *shape = &candidate->shape;
    const bl_cost_hints *costs = &candidate->traits.costs;
    const double line_count = shape->block_bits
                                  ? fmax(shape->block_bits / (8.0 * CACHE_LINE_BYTES), 1)
                                  : hit_rate * costs->positive_lookup_cache_lines +
                                        (1 - hit_rate) * costs->negative_lookup_cache_lines;
    const uint64_t footprint_bytes =
        (uint64_t)fmin((double)shape->bytes * request->axes.filter_count, 0x1p63);
    const double ratio =
        candidate->is_default && shape->block_bits ? DEFAULT_VARIANT_TIME_RATIO : 1;
    const double ns = ratio * (ESTIMATED_HASH_NS +
                               probe_count * line_count * estimate_random_read_ns(footprint_bytes));
    return (interval_estimate){ns, ns, ns};
}

/* There are few fingerprint widths, so several target FPRs or names may give the same filter. */
static void remove_duplicate(GArray *candidates, const bl_shape *shape) {
    for (guint i = candidates->len; i-- > 0;) {
        const bl_shape *other = &get_candidate(candidates, i)->shape;
        if (other->m == shape->m && other->k == shape->k && other->bytes == shape->bytes &&
            g_str_equal(other->variant, shape->variant))
            g_array_remove_index(candidates, i);
    }
}

/* A compat variant's own sizing rule may miss `fpr`, so it is retried with lower targets. Its
 * probes may also be dependent and miss the model, which only sampling shows. */
static bool size_candidate(filter_candidate *candidate, double fpr, bool samples_fpr) {
    bl_spec *spec = &candidate->spec;
    bl_shape *shape = &candidate->shape;
    int sample_count = 0;
    for (int i = 0; i < MAX_SIZING_ATTEMPT_COUNT && sample_count < MAX_SAMPLING_COUNT &&
                    compute_filter_shape(spec, shape, nullptr);
         i++) {
        double factor = FPR_RETRY_FACTOR;
        if (fpr == 0 || get_expected_fpr(shape) <= fpr) {
            const real_fpr real = candidate->fpr =
                samples_fpr ? estimate_shape_fpr(shape)
                            : (real_fpr){.value = get_expected_fpr(shape)};
            if (fpr == 0 || !real.is_sampled || real.value <= fpr)
                return true;
            sample_count++;
            factor = fmin(SAMPLED_RETRY_FACTOR, fpr / real.value);
        }
        spec->fpr = g_ascii_strtod(format_number(spec->fpr * factor).text, nullptr);
    }
    return false;
}

/* Returns null, or the reason that the variant is not a candidate. */
static const char *add_candidate(GArray *candidates, bl_spec spec, const advisor_request *request,
                                 bool samples_fpr) {
    const filter_traits traits = find_variant_traits(spec.variant);
    filter_candidate candidate = {.spec = spec, .insert_ns = NAN, .remove_ns = NAN};
    if (request->needs_removal && !traits.can_remove)
        return "it cannot remove keys";
    if (!request->is_static && traits.insert_mode == INSERT_STATIC)
        return "a static variant needs --static";
    if (!adapt_spec_to_keys(&candidate.spec, request->keys, nullptr))
        return "it cannot hold these keys";
    if (!size_candidate(&candidate, spec.fpr, samples_fpr))
        return "it refuses the size, or its FPR exceeds the target";
    if (request->memory_bytes && candidate.shape.bytes > request->memory_bytes)
        return "it exceeds --memory";
    candidate.traits = find_engine(spec.variant)->get_traits(&candidate.shape);
    g_array_append_val(candidates, candidate);
    return nullptr;
}

static bl_spec make_request_spec(const advisor_request *request, double fpr) {
    return (bl_spec){.n = request->n,
                     .key_type = request->key_type,
                     .fpr = fpr,
                     .bytes = fpr > 0 ? 0 : request->memory_bytes};
}

const char *find_exclusion_reason(const advisor_request *request, const char *variant) {
    const bool has_size = request->fpr > 0 || request->memory_bytes;
    bl_spec spec = make_request_spec(request, has_size ? request->fpr : fpr_grid[0]);
    spec.variant = variant;
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(filter_candidate));
    const char *reason = add_candidate(added, spec, request, true);
    return reason ? reason : "it is far from the best FPR or size";
}

static uint64_t get_min_bytes(const GArray *candidates) {
    uint64_t bytes = UINT64_MAX;
    for (guint i = 0; i < candidates->len; i++)
        bytes = MIN(bytes, get_candidate(candidates, i)->shape.bytes);
    return bytes;
}

/* Adds every variant that reaches `fpr`; if that is 0, every variant that fits the budget. */
static void add_candidates(GArray *candidates, const advisor_request *request, double fpr,
                           bool samples_fpr) {
    bl_spec spec = make_request_spec(request, fpr);
    bl_shape default_shape;
    const bool has_default = builtin_engine.compute_shape(&spec, &default_shape, nullptr) == BL_OK;
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(filter_candidate));
    for (const char *const *variant = request->variants; *variant; variant++) {
        spec.variant = *variant;
        add_candidate(added, spec, request, samples_fpr);
    }
    const uint64_t min_bytes = MAX(get_min_bytes(added), CACHE_LINE_BYTES);
    for (guint i = 0; i < added->len; i++) {
        filter_candidate *candidate = get_candidate(added, i);
        candidate->is_too_large =
            !request->memory_bytes && candidate->shape.bytes > ADVISOR_MEMORY_RATIO * min_bytes;
        candidate->is_default =
            has_default && g_str_equal(candidate->shape.variant, default_shape.variant);
        candidate->lookup_ns = estimate_lookup_ns(candidate, request);
        remove_duplicate(candidates, &candidate->shape);
        g_array_append_val(candidates, *candidate);
    }
}

/* Without a `best_fpr`, every FPR is near it. */
static bool is_near_best_fpr(double fpr, double best_fpr) {
    return best_fpr == 0 ||
           (fpr <= best_fpr * FPR_SEARCH_RATIO && fpr >= best_fpr / FPR_SEARCH_RATIO);
}

/* If the budget limits the FPR, the best filter uses all of it, and lies between the grid's FPRs.
 */
static void add_budget_candidates(GArray *candidates, const advisor_request *request,
                                  double best_fpr) {
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(filter_candidate));
    add_candidates(added, request, 0, best_fpr > 0);
    for (guint i = 0; i < added->len; i++) {
        const filter_candidate *candidate = get_candidate(added, i);
        const double fpr = get_candidate_fpr(candidate);
        if (fpr * get_unfiltered_ns(request) >= NEGLIGIBLE_NS && is_near_best_fpr(fpr, best_fpr) &&
            (request->fpr == 0 || fpr <= request->fpr)) {
            remove_duplicate(candidates, &candidate->shape);
            g_array_append_val(candidates, *candidate);
        }
    }
}

/* Without a `best_fpr`, covers the whole grid, and so is too long for sampling. */
static void add_grid_candidates(GArray *candidates, const advisor_request *request,
                                double best_fpr) {
    for (size_t i = 0; i <= G_N_ELEMENTS(fpr_grid); i++) {
        const double fpr = i == 0 ? request->fpr : fpr_grid[i - 1];
        const bool is_allowed = i == 0 ? fpr > 0 : request->fpr == 0 || fpr < request->fpr;
        if (is_allowed && is_near_best_fpr(fpr, best_fpr))
            add_candidates(candidates, request, fpr, best_fpr > 0);
        if (i > 0 && fpr * get_unfiltered_ns(request) < NEGLIGIBLE_NS)
            break;
    }
    if (request->memory_bytes)
        add_budget_candidates(candidates, request, best_fpr);
}

static void add_candidates_near_best_fpr(GArray *candidates, const advisor_request *request) {
    add_grid_candidates(candidates, request, 0);
    if (candidates->len == 0)
        return;
    rank_candidates(candidates, request);
    const filter_candidate *best = get_candidate(candidates, 0);
    const double best_fpr = best->spec.fpr > 0 ? best->spec.fpr : get_candidate_fpr(best);
    add_grid_candidates(g_array_set_size(candidates, 0), request, best_fpr);
    for (guint i = candidates->len; i-- > 0;)
        if (get_candidate(candidates, i)->is_too_large)
            g_array_remove_index(candidates, i);
}

/* ---- Requests that cannot be met ---- */

static GArray *list_by_fpr(advisor_request request, double fpr, uint64_t memory_bytes) {
    GArray *candidates = g_array_new(false, false, sizeof(filter_candidate));
    request.goal = GOAL_FPR;
    request.memory_bytes = memory_bytes;
    add_candidates(candidates, &request, fpr, true);
    rank_candidates(candidates, &request);
    return candidates;
}

static double find_min_fpr(const advisor_request *request, double infeasible_fpr) {
    double feasible_fpr = fpr_grid[0];
    while (feasible_fpr > 1.1 * infeasible_fpr) {
        const double middle = sqrt(feasible_fpr) * sqrt(infeasible_fpr);
        g_autoptr(GArray) candidates = list_by_fpr(*request, middle, 0);
        *(candidates->len > 0 ? &feasible_fpr : &infeasible_fpr) = middle;
    }
    return feasible_fpr;
}

static bool set_infeasible_error(const advisor_request *request, GError **error) {
    const double fpr = request->fpr > 0 ? request->fpr : fpr_grid[0];
    const formatted_text keys = format_plural(request->n, "key");
    g_autoptr(GArray) at_target_fpr = list_by_fpr(*request, fpr, 0);
    g_autoptr(GArray) at_max_fpr = list_by_fpr(*request, fpr_grid[0], 0);
    if (at_max_fpr->len == 0)
        return set_error(error, "none of the selected variants can hold %s%s; %s: %s", keys.text,
                         request->needs_removal ? " and remove them" : "", request->variants[0],
                         find_exclusion_reason(request, request->variants[0]));
    if (at_target_fpr->len == 0)
        return set_error(error, "no filter holds %s at %s; the nearest possible is --fpr %s",
                         keys.text, format_percent(fpr).text,
                         format_percent(find_min_fpr(request, fpr) * ROUND_UP_FACTOR).text);

    const uint64_t min_bytes = (uint64_t)((double)get_min_bytes(at_target_fpr) * ROUND_UP_FACTOR);
    g_autoptr(GArray) in_budget = list_by_fpr(*request, 0, request->memory_bytes);
    const double min_fpr =
        in_budget->len ? get_candidate_fpr(get_candidate(in_budget, 0)) * ROUND_UP_FACTOR : 1;
    return set_error(error,
                     "no filter holds %s at %s in %s; the nearest possible is --memory '%s'%s%s",
                     keys.text, format_percent(fpr).text, format_bytes(request->memory_bytes).text,
                     format_bytes(min_bytes).text, min_fpr < 1 ? ", or --fpr " : "",
                     min_fpr < 1 ? format_percent(min_fpr).text : "");
}

GArray *list_candidates(const advisor_request *request, GError **error) {
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(filter_candidate));
    if (request->goal == GOAL_COST)
        add_candidates_near_best_fpr(candidates, request);
    else
        add_candidates(candidates, request, request->fpr, true);
    rank_candidates(candidates, request);
    if (candidates->len == 0 ||
        (request->goal == GOAL_FPR &&
         get_candidate_fpr(get_candidate(candidates, 0)) > MAX_USEFUL_FPR)) {
        set_infeasible_error(request, error);
        return nullptr;
    }
    return g_steal_pointer(&candidates);
}
