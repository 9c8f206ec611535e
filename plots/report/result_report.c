#include "plots/report/result_report.h"

#include "plots/figures/figure_list.h"
#include "plots/report/definitions.h"
#include "plots/report/environment_table.h"
#include "plots/report/findings.h"
#include "plots/report/result_columns.h"
#include "plots/report/summary_tables.h"

typedef struct result_layout {
    const char *title;
    const char *footnote;
    dimension_set always_shown;
    bool is_written_if_empty; /* to CSV and JSON */
} result_layout;

static result_layout get_result_layout(measurement_kind kind) {
    static const result_layout layouts[MEASUREMENT_COUNT] = {
        [MEASUREMENT_FPR] = {"Accuracy", "", 0, true},
        [MEASUREMENT_TIMING] =
            {"Speed",
             "Median time per key, hashing included. Its interval holds within the run only: "
             "another process can lie outside it. An unstable timing has an interval that reaches "
             "more than 10% from its median.",
             DIMENSION_BIT(OP) | DIMENSION_BIT(CALL), true},
    };
    if (layouts[kind].title)
        return layouts[kind];
    return (result_layout){get_measurement_name(kind), "Medians.", 0, false};
}

static table *build_measurement_table(const result_set *results, measurement_kind kind) {
    const result_layout layout = get_result_layout(kind);
    const GPtrArray *rows = results->rows[kind];
    table *result = build_row_table(layout.title, get_result_columns(kind), OUTPUT_FULL_TABLE, rows,
                                    get_notable_dimensions(rows) | layout.always_shown);
    add_table_footnote(result, layout.footnote);
    return result;
}

static table *build_skipped_table(const result_set *results) {
    const dimension_set shown =
        (get_notable_dimensions(results->skipped_rows) & ~DIMENSION_BIT(RUN)) |
        (results->runs->len > 1 ? DIMENSION_BIT(RUN) : 0) | DIMENSION_BIT(SIZE) |
        DIMENSION_BIT(BITS_OR_FPR) | DIMENSION_BIT(K);
    return build_row_table("Skipped cases", skipped_columns, OUTPUT_FULL_TABLE,
                           results->skipped_rows, shown);
}

report_document build_result_report(const result_set *all_results, const result_set *results,
                                    dimension_set series) {
    g_autofree char *name = format_result_set_name(results);
    report_document report = {
        .title = g_strconcat("Bloom filter report: ", name, nullptr),
        .findings = collect_findings(all_results, results),
        .definitions = collect_definitions(results),
        .charts = build_figures(results, series),
        .tables = create_table_list(),
        .summary_tables = build_summary_tables(results),
    };
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++) {
        if (results->rows[kind]->len == 0)
            continue;
        g_ptr_array_add(report.tables, build_measurement_table(results, kind));
        if (!get_result_layout(kind).is_written_if_empty) /* it has no shorter form */
            g_ptr_array_add(report.summary_tables, build_measurement_table(results, kind));
    }
    if (results->skipped_rows->len > 0)
        g_ptr_array_add(report.tables, build_skipped_table(results));
    static const char *const decision_figures[] = {"pareto-at-equal-fpr", "pareto-at-equal-memory",
                                                   "memory-at-equal-fpr"};
    for (size_t i = 0; i < G_N_ELEMENTS(decision_figures) && !report.decision_chart; i++)
        report.decision_chart = find_chart(report.charts, decision_figures[i]);
    set_report_environment(&report, results->runs);
    return report;
}

json_t *build_results_json(const result_set *results, const GArray *findings) {
    json_t *object = json_pack("{so}", "findings", build_findings_json(findings));
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++) {
        const result_layout layout = get_result_layout(kind);
        if (layout.is_written_if_empty || results->rows[kind]->len > 0)
            json_object_set_new(object, get_measurement_name(kind),
                                build_rows_json(get_result_columns(kind), results->rows[kind]));
    }
    json_object_set_new(object, "skipped", build_rows_json(skipped_columns, results->skipped_rows));
    return object;
}

bool save_result_csvs(const result_set *results, const char *directory, GError **error) {
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++) {
        const result_layout layout = get_result_layout(kind);
        const GPtrArray *rows = results->rows[kind];
        const dimension_set shown =
            get_varying_dimensions(rows) | (results->runs->len > 1 ? DIMENSION_BIT(RUN) : 0);
        g_autofree char *name = g_strconcat(get_measurement_name(kind), ".csv", nullptr);
        if ((layout.is_written_if_empty || rows->len > 0) &&
            !save_row_csv(directory, name, get_result_columns(kind), rows, shown, error))
            return false;
    }
    return true;
}
