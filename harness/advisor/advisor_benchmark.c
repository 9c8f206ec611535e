#include "harness/advisor/advisor_benchmark.h"

#include <math.h>

#include "harness/bench/case_resolver.h"

/* After this many repetitions, a candidate whose score is this many times the best is dropped. */
static constexpr uint32_t PRUNE_REPETITION_COUNT = 3;
static constexpr double PRUNE_SCORE_RATIO = 1.5;

/* From this size on, a static filter takes about a second to build, and it cannot be prefilled. */
static constexpr uint64_t SLOW_BUILD_KEY_COUNT = 1 << 24;

struct advisor_benchmark {
    GArray *candidates;
    const advisor_request *request;
    const bench_context *context;
    workload workload;
    GPtrArray *cases; /* of bench_case; its index is that of its candidate and its record */
    GArray *records;
    runner *timing_runner;
};

static bench_case *create_candidate_case(const advisor_benchmark *advisor, guint index,
                                         measurement_kind kind, GError **error) {
    const filter_candidate *candidate = get_candidate(advisor->candidates, index);
    /* m does not determine a filter that sizes itself or selects its slot width. */
    const bl_spec spec = candidate->traits.is_plugin || candidate->shape.slot_bits != 0
                             ? candidate->spec
                             : (bl_spec){.variant = candidate->spec.variant,
                                         .n = candidate->shape.n,
                                         .m = candidate->shape.m,
                                         .k = candidate->traits.is_bloom ? candidate->shape.k : 0,
                                         .hash = candidate->shape.hash};
    case_request axes = advisor->request->axes;
    if (!is_repeated_measurement(kind)) {
        axes = default_case_request;
        axes.query_distribution = advisor->request->axes.query_distribution;
    }
    return create_workload_case(kind, &spec, axes, &advisor->workload, advisor->context, error);
}

/* Judges by the estimates. Those are trusted to rank lookup times only against a filter that reads
 * one block; otherwise the candidate's lookup counts as free. */
static bool can_win(const advisor_benchmark *advisor, guint index) {
    const advisor_request *request = advisor->request;
    const filter_candidate *best = get_candidate(advisor->candidates, 0);
    const filter_candidate *candidate = get_candidate(advisor->candidates, index);
    if (request->goal == GOAL_FPR)
        return candidate == best;
    const double min_score = compute_candidate_score(candidate, request).value -
                             (best->shape.block_bits ? 0 : candidate->lookup_ns.value);
    return min_score <= PRUNE_SCORE_RATIO * compute_candidate_score(best, request).value;
}

/* Returns the reason if the candidate is not timed. */
static const char *add_timing_case(advisor_benchmark *advisor, guint index) {
    const filter_candidate *candidate = get_candidate(advisor->candidates, index);
    if (candidate->is_too_large)
        return "over " G_STRINGIFY(ADVISOR_MEMORY_RATIO) " times the memory of the smallest";
    if (candidate->traits.insert_mode == INSERT_STATIC &&
        candidate->shape.n >= SLOW_BUILD_KEY_COUNT && !can_win(advisor, index))
        return "slow to build, and too far behind to win";
    g_autoptr(GError) error = nullptr;
    bench_case *benchmark = create_candidate_case(advisor, index, MEASUREMENT_TIMING, &error);
    if (!benchmark)
        return g_intern_string(error->message);
    benchmark->record.index = index;
    g_ptr_array_add(advisor->cases, benchmark);
    return nullptr;
}

advisor_benchmark *create_advisor_benchmark(GArray *candidates, const advisor_request *request,
                                            const bench_context *context) {
    advisor_benchmark *advisor = g_new(advisor_benchmark, 1);
    *advisor = (advisor_benchmark){candidates,
                                   request,
                                   context,
                                   default_workload,
                                   .cases = g_ptr_array_new_with_free_func(g_free),
                                   .records = create_case_records(candidates->len)};
    advisor->workload.op_mask = 1U << OP_LOOKUP | (unsigned)!request->is_static << OP_INSERT |
                                (unsigned)request->needs_removal << OP_REMOVE;
    advisor->workload.call_mask = 1U << request->call;
    /* A trace, or the query of many filters, may ask for any positive key. */
    advisor->workload.allows_prefill = !context->trace && request->axes.filter_count == 1;
    advisor->workload.hit_rates[0] = request->hit_rate;
    for (guint i = 0; i < candidates->len; i++)
        get_candidate(candidates, i)->skip_reason = add_timing_case(advisor, i);
    advisor->timing_runner = create_runner(
        &(runner_config){context, advisor->cases, .repetition_count = DEFAULT_REPETITION_COUNT});
    return advisor;
}

void free_advisor_benchmark(advisor_benchmark *advisor) {
    free_runner(advisor->timing_runner);
    g_ptr_array_unref(advisor->cases);
    g_array_unref(advisor->records);
    g_free(advisor);
}

/* Assumes that the best candidate before timing is also the best afterwards. */
double estimate_advisor_cost_ns(const advisor_benchmark *advisor) {
    g_autofree bench_case *fpr_case = create_candidate_case(advisor, 0, MEASUREMENT_FPR, nullptr);
    return advisor->timing_runner->cost_ns +
           (fpr_case ? estimate_step_ns(fpr_case, advisor->context) : 0);
}

static void update_candidate_times(const advisor_benchmark *advisor) {
    for (guint i = 0; i < advisor->candidates->len; i++) {
        const case_record *record = &g_array_index(advisor->records, case_record, i);
        filter_candidate *candidate = get_candidate(advisor->candidates, i);
        candidate->is_measured = record->repetition_count > 0 && !record->skip_reason;
        if (record->skip_reason)
            candidate->skip_reason = record->skip_reason;
        if (!candidate->is_measured)
            continue;
        for (guint j = 0; j < record->timings->len; j++)
            if (g_array_index(record->timings, timing_series, j).op == OP_LOOKUP)
                candidate->lookup_samples =
                    g_array_index(record->timings, timing_series, j).ns_per_key;
        candidate->lookup_ns = estimate_op_time(record, OP_LOOKUP);
        candidate->insert_ns = estimate_op_time(record, OP_INSERT).value;
        candidate->remove_ns = estimate_op_time(record, OP_REMOVE).value;
    }
}

static bool is_too_slow(void *argument, const runner_step *step) {
    const advisor_benchmark *advisor = argument;
    if (step->repetition_index < PRUNE_REPETITION_COUNT || advisor->request->goal == GOAL_FPR)
        return false;
    update_candidate_times(advisor);
    double best_high = INFINITY;
    for (guint i = 0; i < advisor->candidates->len; i++) {
        const filter_candidate *other = get_candidate(advisor->candidates, i);
        if (other->is_measured)
            best_high = fmin(best_high, compute_candidate_score(other, advisor->request).high);
    }
    const filter_candidate *candidate =
        get_candidate(advisor->candidates, (guint)step->benchmark->record.index);
    return compute_candidate_score(candidate, advisor->request).low > PRUNE_SCORE_RATIO * best_high;
}

bool run_advisor_benchmark(advisor_benchmark *advisor, progress_callback *report_progress,
                           void *progress_context, case_record *fpr_record, GError **error) {
    const runner_callbacks callbacks = {report_progress, progress_context, is_too_slow, advisor};
    if (!run_cases(advisor->timing_runner, create_memory_sink(advisor->records), &callbacks, error))
        return false;
    free_runner(g_steal_pointer(&advisor->timing_runner)); /* releases its cached filters */
    update_candidate_times(advisor);
    rank_candidates(advisor->candidates, advisor->request);

    g_autofree bench_case *fpr_case = create_candidate_case(advisor, 0, MEASUREMENT_FPR, nullptr);
    if (!fpr_case)
        return true;
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    g_ptr_array_add(cases, fpr_case);
    g_autoptr(runner) fpr_runner =
        create_runner(&(runner_config){advisor->context, cases, .repetition_count = 1});
    g_autoptr(GArray) records = create_case_records(1);
    if (!run_cases(fpr_runner, create_memory_sink(records), &callbacks, error))
        return false;
    merge_case_record(fpr_record, &g_array_index(records, case_record, 0));
    return !fpr_record->skip_reason ||
           set_error_with_code(error, ERROR_UNSUPPORTED, "%s", fpr_record->skip_reason);
}
