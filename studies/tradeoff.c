#include <inttypes.h>
#include <math.h>

#include "plots/figures/timing_plot.h"
#include "plots/report/result_columns.h"
#include "studies/support/study_figures.h"
#include "studies/support/study_sweep.h"

static constexpr double MAX_FPR = 0.03;
static constexpr double MIN_FPR = 1e-6;

static void add_slowdown_claim(study_run *run, const result_set *results, const char *variant,
                               timed_op op) {
    const interval_estimate ratio =
        estimate_row_ratio(find_timing_row(results, variant, MIN_FPR, op),
                           find_timing_row(results, variant, MAX_FPR, op));
    add_claim(run, (claim){AS_FACTOR, AT_LEAST, 1.1, .measured = ratio},
              "At 1e-6, each %s in %s takes longer than at 3%%", get_timed_op_name(op), variant);
}

static void report_costs(study_run *run, const result_set *results) {
    const chart_axis fpr_axis = {"Target false-positive rate (FPR)", TICKS_PERCENT, .is_log = true};
    chart *memory_figure =
        add_line_chart(run, "memory", "What a lower FPR costs in memory", fpr_axis,
                       (chart_axis){"Memory (bits per key)", .starts_at_zero = true});
    chart *time_figure =
        add_line_chart(run, "time", "What a lower FPR costs in time", fpr_axis,
                       (chart_axis){"Lookup time per key (ns)", .starts_at_zero = true});
    const result_row *first = get_row(results->timing_rows, 0);
    g_string_assign(memory_figure->subtitle, first->dimensions[DIMENSION_SIZE].text);
    g_string_printf(time_figure->subtitle, "batches, %s, 100%% hits  ·  %s",
                    first->dimensions[DIMENSION_SIZE].text, first->shard->run.machine.cpu);
    add_chart_note(time_figure, TIMING_NOTE);
    table *summary = add_study_table(run, "Each target");
    add_table_footnote(summary,
                       "Times are ns per key, in batches. Every lookup is for an inserted key.");
    for (guint i = 0; i < results->fpr_rows->len; i++) {
        const result_row *row = get_row(results->fpr_rows, i);
        const char *variant = row->record->request.variant;
        const double target_fpr = row->record->request.fpr;
        const double bits_per_key = get_row_bits_per_key(row);
        const interval_estimate insert_ns =
            find_timing_row(results, variant, target_fpr, OP_INSERT)->ns;
        const interval_estimate lookup_ns =
            find_timing_row(results, variant, target_fpr, OP_LOOKUP)->ns;
        add_series_point(memory_figure, variant, target_fpr, EXACT(bits_per_key), bits_per_key);
        add_series_point(time_figure, variant, target_fpr, lookup_ns, lookup_ns.value);
        add_case_cells(summary, row, 0);
        add_estimate_cell(summary, "target", EXACT(target_fpr), AS_RATE);
        add_estimate_cell(summary, "measured", row->fpr_test.fpr, AS_RATE);
        add_estimate_cell(summary, "insert", EXACT(insert_ns.value), AS_NUMBER);
        add_estimate_cell(summary, "lookup", EXACT(lookup_ns.value), AS_NUMBER);
    }
}

static bool run_tradeoff(study_run *run, GError **error) {
    const result_set *results = run_study_sweep(
        run, error,
        "variant = classic, blocked, split-block\nn = %" PRIu64
        "\nfpr = 3%%, 1e-2..1e-6:x10\nmax-queries = %" PRIu64
        "\nop = insert, lookup\ncall = batch\nhit-rate = 100%%\nrepetitions = %" PRIu64 "\n",
        scale_count(run, 1'000'000, 20'000), scale_count(run, 1'000'000'000, 2'000'000),
        scale_count(run, 15, 2));
    if (!results)
        return false;
    const result_row *smallest =
        find_fpr_row(results, (row_query){.variant = "classic", .fpr = MAX_FPR});
    const result_row *largest =
        find_fpr_row(results, (row_query){.variant = "classic", .fpr = MIN_FPR});
    const double predicted = M_LN10 / (M_LN2 * M_LN2);
    const double bits_per_decade =
        (get_row_bits_per_key(largest) - get_row_bits_per_key(smallest)) / log10(MAX_FPR / MIN_FPR);
    const double k_ratio = (double)largest->record->shape.k / smallest->record->shape.k;
    add_claim(run, (claim){AS_NUMBER, CLOSE_TO, 4.8, EXACT(bits_per_decade), PREDICTED(predicted)},
              "Each tenfold cut in the FPR costs a classic filter this many more bits per key");
    add_claim(run, (claim){AS_FACTOR, CLOSE_TO, 4, .measured = EXACT(k_ratio)},
              "At 1e-6 it makes more probes than at 3%%");
    add_fpr_claim(run, smallest, CLOSE_TO, MAX_FPR, "Sized for 3%, it has that FPR");
    add_fpr_claim(run, largest, CLOSE_TO, MIN_FPR, "Sized for 1e-6, it has that FPR");
    add_slowdown_claim(run, results, "classic", OP_INSERT);
    add_slowdown_claim(run, results, "classic", OP_LOOKUP);
    add_slowdown_claim(run, results, "split-block", OP_LOOKUP);
    report_costs(run, results);
    return true;
}

const study study_tradeoff = {"tradeoff", "What a lower FPR costs in bits, probes and time",
                              run_tradeoff};
