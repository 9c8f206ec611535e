#include <inttypes.h>

#include "studies/support/study_figures.h"
#include "studies/support/study_sweep.h"

static constexpr double TARGET_FPR = 0.01;

static const result_row *find_at_load(const result_set *results, const char *variant, double load) {
    return find_fpr_row(results, (row_query){.variant = variant, .load = load});
}

static bool run_overfill(study_run *run, GError **error) {
    const result_set *results = run_study_sweep(
        run, error,
        "measure = accuracy\nvariant = classic, blocked, split-block, scalable\nn = %" PRIu64
        "\nfpr = 1%%\nload = 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 5, 10\nmax-queries = %" PRIu64 "\n",
        scale_count(run, 1'000'000, 10'000), scale_count(run, 50'000'000, 500'000));
    if (!results)
        return false;
    add_fpr_claim(run, find_at_load(results, "classic", 1), CLOSE_TO, TARGET_FPR,
                  "A classic filter sized for 1% has that FPR when it is full");
    add_fpr_claim(run, find_at_load(results, "classic", 2), AT_MOST, 2 * TARGET_FPR,
                  "Too many keys only hurt a little: twice the keys, twice the FPR");
    add_fpr_claim(run, find_at_load(results, "classic", 10), AT_MOST, 10 * TARGET_FPR,
                  "Ten times the keys, ten times the FPR");
    const result_row *scalable = find_at_load(results, "scalable", 10);
    g_autofree char *text = g_strdup_printf("A scalable filter keeps its target with ten times the "
                                            "keys, for which it takes %.1f bits each",
                                            get_row_bits_per_key(scalable));
    add_fpr_claim(run, scalable, AT_MOST, TARGET_FPR, text);
    add_sweep_figure(run, results, "fpr-by-load");
    return true;
}

const study study_overfill = {"overfill", "The FPR from half to ten times the design load",
                              run_overfill};
