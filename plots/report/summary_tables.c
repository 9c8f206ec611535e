#include "plots/report/summary_tables.h"

#include <math.h>

#include "common/format.h"
#include "plots/report/result_columns.h"

static constexpr guint MAX_ROW_COUNT = 32;
static constexpr guint MAX_FAILURE_COUNT = 10;

static void add_if_nonempty(GPtrArray *tables, table *target) {
    if (get_table_row_count(target) > 0)
        g_ptr_array_add(tables, target);
    else
        free_table(target);
}

static void add_csv_footnote(table *target, const char *file_name, guint count, const char *noun) {
    g_autofree char *sentence =
        g_strdup_printf("%s has all %s.", file_name, format_plural(count, noun).text);
    add_table_footnote(target, sentence);
}

/* ---- FPR ---- */

static double get_conclusive_fpr_ratio(const result_row *row) {
    return row->fpr_test.verdict == VERDICT_INCONCLUSIVE ? NAN : get_row_fpr_ratio(row);
}

static double get_rounded_bound(const result_row *row) {
    return round(10 * get_min_bits_per_key(get_row_expected_fpr(row))) / 10;
}

static formatted_text format_double_bytes(double bytes) {
    return format_bytes((uint64_t)bytes);
}

static void add_range_cell(table *target, const char *heading, const GPtrArray *rows,
                           row_value_function *get_value, formatted_text (*format)(double)) {
    double low = NAN;
    double high = NAN;
    for (guint i = 0; i < rows->len; i++) {
        low = fmin(low, get_value(get_row(rows, i)));
        high = fmax(high, get_value(get_row(rows, i)));
    }
    if (g_str_equal(format(low).text, format(high).text))
        add_table_cell(target, heading, low, "%s", format(low).text);
    else
        add_table_cell(target, heading, low, "%s to %s", format(low).text, format(high).text);
}

static table *build_fpr_by_variant_table(const GPtrArray *rows, dimension_set varying) {
    table *target = create_table("Accuracy");
    add_table_footnote(target, BOUND_FOOTNOTE);
    guint all_counts[VERDICT_COUNT];
    count_verdicts(rows, all_counts);
    add_csv_footnote(target, "accuracy.csv", rows->len, "point");
    g_autoptr(GPtrArray) groups = group_rows(rows, DIMENSION_BIT(RUN) | DIMENSION_BIT(VARIANT));
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        if (varying & DIMENSION_BIT(RUN))
            add_table_cell(target, "run", NAN, "%s",
                           get_row(group, 0)->dimensions[DIMENSION_RUN].text);
        add_table_cell(target, "variant", NAN, "%s",
                       get_row(group, 0)->dimensions[DIMENSION_VARIANT].text);
        add_range_cell(target, "memory", group, get_row_size_bytes, format_double_bytes);
        add_range_cell(target, "bits per key", group, get_row_bits_per_key, format_number);
        add_range_cell(target, "bound", group, get_rounded_bound, format_number);
        add_range_cell(target, "vs model", group, get_conclusive_fpr_ratio, format_change);
        guint counts[VERDICT_COUNT];
        count_verdicts(group, counts);
        for (verdict outcome = 0; outcome < VERDICT_COUNT; outcome++)
            if (outcome != VERDICT_MEASURED || all_counts[outcome] > 0)
                add_table_cell(target, get_verdict_name(outcome), counts[outcome], "%s",
                               format_count(counts[outcome]).text);
    }
    return target;
}

static void add_fpr_tables(GPtrArray *tables, const GPtrArray *rows) {
    const dimension_set varying = get_notable_dimensions(rows);
    if (rows->len <= MAX_ROW_COUNT) {
        add_if_nonempty(
            tables, build_row_table("Accuracy", fpr_columns, OUTPUT_SUMMARY_TABLE, rows, varying));
        return;
    }
    add_if_nonempty(tables, build_fpr_by_variant_table(rows, varying));
    g_autoptr(GPtrArray) failed = filter_rows(rows, is_failed_row);
    const char *title = failed->len > MAX_FAILURE_COUNT ? "The first failures" : "Failures";
    g_ptr_array_set_size(failed, (int)MIN(failed->len, MAX_FAILURE_COUNT));
    add_if_nonempty(tables,
                    build_row_table(title, fpr_columns, OUTPUT_SUMMARY_TABLE, failed, varying));
}

/* ---- Timings ---- */

static constexpr dimension_set COLUMN_DIMENSIONS = DIMENSION_BIT(OP) | DIMENSION_BIT(CALL);

/* The other timings would make the summary table too wide. */
static bool is_summary_timing(const result_row *row) {
    const timing_series *series = row->series;
    return series->op == OP_LOOKUP || series->call == CALL_BATCH;
}

/* A table line is one filter at one hit rate. Returns one row for each line of `filter_timings`:
 * a lookup, unless no lookup was timed. */
static GPtrArray *select_line_rows(const GPtrArray *filter_timings) {
    g_autoptr(GPtrArray) lookups = filter_rows(filter_timings, is_lookup_row);
    g_autoptr(GPtrArray) groups =
        group_rows(lookups->len ? lookups : filter_timings, DIMENSION_BIT(HIT_RATE));
    GPtrArray *lines = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_add(lines, (void *)get_row(groups->pdata[i], 0));
    return lines;
}

static guint count_lines(const GPtrArray *rows) {
    g_autoptr(GPtrArray) lookups = filter_rows(rows, is_lookup_row);
    return count_row_groups(lookups->len ? lookups : rows, ALL_DIMENSIONS & ~COLUMN_DIMENSIONS);
}

/* Fixes dimensions, the least informative first, until at most MAX_ROW_COUNT lines remain. */
static GPtrArray *select_timings(const GPtrArray *rows) {
    static const dimension_set order[] = {DIMENSION_BIT(LOAD),
                                          DIMENSION_BIT(HIT_RATE),
                                          DIMENSION_BIT(THREADS),
                                          DIMENSION_BIT(ISA),
                                          DIMENSION_BIT(HASH),
                                          DIMENSION_BIT(K),
                                          DIMENSION_BIT(QUERY_DISTRIBUTION),
                                          DIMENSION_BIT(BATCH_SIZE),
                                          DIMENSION_BIT(FILTERS_PER_QUERY),
                                          DIMENSION_BIT(FILTER_COUNT),
                                          DIMENSION_BIT(BITS_OR_FPR),
                                          DIMENSION_BIT(SIZE)};
    GPtrArray *selected = filter_rows(rows, is_summary_timing);
    if (selected->len == 0)
        g_ptr_array_extend(selected, (GPtrArray *)rows, nullptr, nullptr);
    if (count_lines(selected) > MAX_ROW_COUNT)
        keep_largest_section(selected, COLUMN_DIMENSIONS);
    for (size_t i = 0; i < G_N_ELEMENTS(order) && count_lines(selected) > MAX_ROW_COUNT; i++)
        fix_dimensions(selected, order[i]);
    return selected;
}

static void add_timing_cell(table *target, const GPtrArray *filter_timings,
                            const result_row *line_row, const result_row *column_row) {
    const timing_series *series = column_row->series;
    const char *op_name = get_timed_op_name(series->op);
    const char *call_name = get_call_mode_name(series->call);
    g_autofree char *heading = series->call == CALL_LATENCY
                                   ? g_strjoin(" ", op_name, call_name, nullptr)
                                   : g_strjoin(" ", call_name, op_name, nullptr);
    result_row key = *line_row;
    key.dimensions[DIMENSION_OP] = column_row->dimensions[DIMENSION_OP];
    key.dimensions[DIMENSION_CALL] = column_row->dimensions[DIMENSION_CALL];
    const result_row *row =
        find_matching_row(filter_timings, &key, COLUMN_DIMENSIONS | DIMENSION_BIT(HIT_RATE));
    const bool is_unstable = row && is_unstable_timing(row->ns);
    const double ns = row ? row->ns.value : NAN;
    add_table_cell(target, heading, ns, "%s%s", is_unstable ? "~" : "", format_number(ns).text);
    add_table_footnote(target, is_unstable ? "~: unstable." : "");
}

static void add_conditions_footnote(table *target, const GPtrArray *rows) {
    if (rows->len == 0)
        return;
    g_autoptr(GPtrArray) lines = select_line_rows(rows);
    const dimension_set conditions =
        DIMENSION_BIT(HASH) | DIMENSION_BIT(HIT_RATE) | DIMENSION_BIT(THREADS) | DIMENSION_BIT(ISA);
    g_autofree char *shared_values =
        describe_row(get_row(lines, 0), conditions & ~get_varying_dimensions(rows));
    g_autofree char *sentence = g_strdup_printf("All with %s.", shared_values);
    add_table_footnote(target, *shared_values ? sentence : "");
}

static table *build_timing_table(const GPtrArray *all_rows) {
    table *target = create_table("Speed, in ns per key");
    g_autoptr(GPtrArray) rows = select_timings(all_rows);
    const dimension_set varying = get_notable_dimensions(rows) & ~COLUMN_DIMENSIONS;
    g_autoptr(GPtrArray) columns = group_rows(rows, COLUMN_DIMENSIONS);
    g_autoptr(GPtrArray) filters =
        group_rows(rows, ALL_DIMENSIONS & ~COLUMN_DIMENSIONS & ~DIMENSION_BIT(HIT_RATE));
    for (guint i = 0; i < filters->len; i++) {
        g_autoptr(GPtrArray) lines = select_line_rows(filters->pdata[i]);
        for (guint j = 0; j < lines->len; j++) {
            const result_row *line_row = get_row(lines, j);
            add_case_cells(target, line_row, varying);
            for (guint column_index = 0; column_index < columns->len; column_index++)
                add_timing_cell(target, filters->pdata[i], line_row,
                                get_row(columns->pdata[column_index], 0));
        }
    }
    add_conditions_footnote(target, rows);
    if (rows->len < all_rows->len)
        add_csv_footnote(target, "speed.csv", all_rows->len, "timing");
    return target;
}

GPtrArray *build_summary_tables(const result_set *results) {
    GPtrArray *tables = create_table_list();
    add_fpr_tables(tables, results->fpr_rows);
    add_if_nonempty(tables, build_timing_table(results->timing_rows));
    return tables;
}
