/* No figure or finding may contradict the measurements of its run. */
#include "plots/report/result_report.h"
#include "tests/harness/results/fixtures.h"

enum { SWEEP_COUNT = 40, MAX_VARIANT_COUNT = 34, KEY_COUNT = 1000 };

static const double targets[] = {0.01, 0.001};

/* A variant's model FPR is 2^(-bits / overhead). Its real FPR is `excess` times that. */
typedef struct fake_variant {
    char name[32];
    double overhead;
    double excess;
    double ns;
} fake_variant;

typedef struct fake_sweep {
    fake_variant variants[MAX_VARIANT_COUNT];
    int variant_count;
    bool has_targets; /* otherwise it sweeps the bits per key */
} fake_sweep;

static void add_filter(run_builder *builder, const fake_variant *variant, double bits_per_key,
                       double target_fpr) {
    const double model = exp2(-bits_per_key / variant->overhead);
    case_record record = make_fpr_case(variant->name, bits_per_key, model);
    record.counts.false_positive_count =
        (uint64_t)llround(model * variant->excess * (double)record.counts.query_count);
    record.request.fpr = target_fpr;
    record.request.bits_per_key = target_fpr > 0 ? 0 : bits_per_key;
    add_case(builder, record);
    record.kind = MEASUREMENT_TIMING;
    add_timed_case(builder, record, variant->ns, 0.01);
}

static result_set *generate_sweep(GRand *random, fake_sweep *sweep) {
    sweep->variant_count = g_rand_int_range(random, 2, MAX_VARIANT_COUNT + 1);
    sweep->has_targets = g_rand_boolean(random);
    run_builder builder = create_run_builder();
    for (int i = 0; i < sweep->variant_count; i++) {
        fake_variant *variant = &sweep->variants[i];
        g_snprintf(variant->name, sizeof variant->name, "%s%d", i % 3 ? "blocked:x=" : "v", i);
        variant->overhead = g_rand_double_range(random, 1.05, 2);
        variant->excess = i > 0 && g_rand_int_range(random, 0, 4) == 0 ? 1.8 : 1;
        variant->ns = exp(g_rand_double_range(random, 0, 3));
        for (size_t j = 0; sweep->has_targets && j < G_N_ELEMENTS(targets); j++)
            add_filter(&builder, variant, -1.001 * variant->overhead * log2(targets[j]),
                       targets[j]);
        for (int bits = 6; !sweep->has_targets && bits <= 14; bits += 2)
            add_filter(&builder, variant, bits, 0);
    }
    save_run(&builder, "run");
    return read_runs("run");
}

static const fake_variant *find_variant(const fake_sweep *sweep, const char *name) {
    for (int i = 0; i < sweep->variant_count; i++)
        if (g_str_equal(sweep->variants[i].name, name))
            return &sweep->variants[i];
    fail_msg("unknown variant %s", name);
    return nullptr;
}

static double get_true_fpr(const fake_variant *variant, double bits_per_key) {
    return variant->excess * exp2(-bits_per_key / variant->overhead);
}

static double get_panel_target(const chart *figure, guint panel_index) {
    const char *title = figure->panel_titles->pdata[panel_index];
    return g_ascii_strtod(strstr(title, "for ") + 4, nullptr) / 100;
}

static guint check_memory_bars(const fake_sweep *sweep, const chart *figure) {
    guint checked_count = 0;
    for (guint i = 0; figure && i < figure->points->len; i++) {
        const chart_point *bar = get_chart_point(figure, i);
        if (bar->x == 0)
            continue;
        const double fpr = get_true_fpr(find_variant(sweep, bar->series), bar->x);
        assert_int_equal(bar->has_failed, fpr > 1.05 * get_panel_target(figure, bar->panel_index));
        assert_string_equal(figure->y_categories->pdata[lround(bar->y)], bar->series);
        checked_count++;
    }
    return checked_count;
}

/* The front has exactly the variants that meet the target, and that no other such variant beats. */
static void check_pareto_front(const fake_sweep *sweep, const chart *figure) {
    for (guint i = 0; i < figure->points->len; i++) {
        const chart_point *point = get_chart_point(figure, i);
        if (!point->style.marker)
            continue;
        const fake_variant *variant = find_variant(sweep, point->series);
        bool is_expected = variant->excess == 1;
        bool is_on_front = false;
        for (guint j = 0; j < figure->points->len; j++) {
            const chart_point *other = get_chart_point(figure, j);
            if (other->panel_index != point->panel_index)
                continue;
            if (!other->style.marker)
                is_on_front |= other->x == point->x && other->line_y == point->y;
            else if (find_variant(sweep, other->series)->excess == 1)
                is_expected &= !(other->x <= 1.002 * point->x && other->y < point->y);
        }
        assert_int_equal(is_on_front, is_expected);
        assert_int_equal(point->has_failed, variant->excess != 1);
        assert_false(is_on_front && (point->is_label_optional || point->is_outlier));
    }
}

/* With targets, each decision names the best variant among those whose real FPR meets it. */
static void check_decision(const fake_sweep *sweep, const GArray *findings) {
    const fake_variant *fastest = &sweep->variants[0];
    const fake_variant *smallest = fastest;
    for (int i = 1; i < sweep->variant_count; i++) {
        const fake_variant *variant = &sweep->variants[i];
        fastest = variant->excess == 1 && variant->ns < fastest->ns ? variant : fastest;
        smallest =
            variant->excess == 1 && variant->overhead < smallest->overhead ? variant : smallest;
    }
    g_autofree char *fastest_phrase = g_strconcat("lookup is ", fastest->name, ": ", nullptr);
    guint decision_count = 0;
    for (guint i = 0; i < findings->len; i++) {
        const finding *entry = &g_array_index(findings, finding, i);
        decision_count += entry->decision != nullptr;
        if (entry->decision)
            assert_contains(entry->text,
                            g_str_equal(entry->topic, "Fastest") ? fastest_phrase : smallest->name);
    }
    assert_int_equal(decision_count, 2 * G_N_ELEMENTS(targets));
}

static void test_report_agrees_with_random_sweeps(void **) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint bar_count = 0;
    for (int i = 0; i < SWEEP_COUNT; i++) {
        fake_sweep sweep;
        g_autoptr(result_set) results = generate_sweep(random, &sweep);
        g_auto(report_document) report = build_result_report(results, results, 0);
        bar_count += check_memory_bars(&sweep, find_chart(report.charts, "memory-at-equal-fpr"));
        if (sweep.has_targets) {
            check_pareto_front(&sweep, find_chart(report.charts, "pareto-at-equal-fpr"));
            check_decision(&sweep, report.findings);
            assert_null(find_chart(report.charts, "time-by-size")); /* it would join two targets */
        }
        assert_succeeds("rm -r run");
    }
    assert_true(bar_count > 10 * SWEEP_COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {temp_dir_test(test_report_agrees_with_random_sweeps)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
