#include "harness/results/rows.h"

#include <math.h>

#include "common/text.h"
#include "harness/results/timing_metrics.h"

static constexpr double TYPICAL_HIT_RATE = 0.1;

double get_row_bits_per_key(const result_row *row) {
    return 8 * (double)row->record->shape.size_bytes / (double)row->record->shape.n;
}

double get_row_expected_fpr(const result_row *row) {
    const case_record *record = row->record;
    const fpr_test_result *test = &row->fpr_test;
    if (record->kind != MEASUREMENT_FPR)
        return get_reference_fpr(record);
    if (test->reference == REFERENCE_MODEL)
        return test->expected_fpr;
    return test->is_upper_bound ? test->fpr.high : test->fpr.value;
}

double get_row_textbook_fpr(const result_row *row) {
    return row->record->shape.fpr_textbook > 0 ? row->record->shape.fpr_textbook : NAN;
}

double get_min_bits_per_key(double fpr) {
    return fpr > 0 ? fabs(log2(fpr)) : NAN;
}

double get_row_median_ns(const result_row *row) {
    return row->ns.value;
}

double get_row_size_bytes(const result_row *row) {
    return (double)row->record->shape.size_bytes;
}

double get_row_total_bytes(const result_row *row) {
    return get_row_size_bytes(row) * row->record->request.filter_count;
}

const GArray *get_row_metrics(const result_row *row) {
    return row->series ? row->series->metrics : row->record->metrics;
}

double get_row_metric(const result_row *row, const char *name) {
    const GArray *samples = get_metric_samples(get_row_metrics(row), name);
    return samples ? estimate_array_median(samples).value : NAN;
}

interval_estimate estimate_hash_share(const result_row *row) {
    const interval_estimate ratio = estimate_paired_ratio(
        get_metric_samples(get_row_metrics(row), METRIC_PREHASHED_NS), row->series->ns_per_key);
    return (interval_estimate){fmax(0, 1 - ratio.value), fmax(0, 1 - ratio.high),
                               fmax(0, 1 - ratio.low)};
}

double get_row_hash_share(const result_row *row) {
    return has_hash_share(row) ? estimate_hash_share(row).value : NAN;
}

bool has_hash_share(const result_row *row) {
    return get_row_metric(row, METRIC_PREHASHED_NS) > 0;
}

bool has_tail_latency(const result_row *row) {
    return !isnan(get_row_metric(row, METRIC_NS_P50) + get_row_metric(row, METRIC_NS_P99));
}

bool has_weighted_fpr(const result_row *row) {
    return !isnan(get_row_metric(row, "fpr_weighted"));
}

bool is_lookup_row(const result_row *row) {
    return row->series->op == OP_LOOKUP;
}

bool is_unserialized_latency(const result_row *row) {
    return row->series->call == CALL_LATENCY && !row->record->is_latency_serialized;
}

bool is_at_design_load(const result_row *row) {
    return row->record->request.load == 1;
}

bool is_failed_row(const result_row *row) {
    return row->fpr_test.verdict == VERDICT_FAIL;
}

bool has_false_negatives(const result_row *row) {
    return row->record->false_negative_count > 0;
}

bool is_compat_row(const result_row *row) {
    return get_case_traits(row->record).group == GROUP_SYSTEMS;
}

bool is_plugin_row(const result_row *row) {
    return get_case_traits(row->record).is_plugin;
}

bool is_batch_lookup_row(const result_row *row) {
    return row->series->op == OP_LOOKUP && row->series->call == CALL_BATCH &&
           !has_false_negatives(row);
}

static bool has_dimension(dimension_set dimensions, dimension index) {
    return (dimensions >> index & 1) != 0;
}

char *describe_row(const result_row *row, dimension_set dimensions) {
    GString *text = g_string_new("");
    for (dimension index = 0; index < DIMENSION_COUNT; index++)
        if (has_dimension(dimensions, index) && row->dimensions[index].unit != UNIT_NONE &&
            *row->dimensions[index].text)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                                   row->dimensions[index].text);
    return g_string_free(text, false);
}

char *format_case_name(const result_row *row, const GPtrArray *rows) {
    const dimension_set dimensions = (get_varying_dimensions(rows) & ~WORKLOAD_DIMENSIONS) |
                                     get_workload_dimensions(row) | DIMENSION_BIT(SIZE) |
                                     DIMENSION_BIT(BITS_OR_FPR);
    const dimension_set default_load = row->record->request.load == 1 ? DIMENSION_BIT(LOAD) : 0;
    g_autofree char *description =
        describe_row(row, dimensions & ~DIMENSION_BIT(VARIANT) & ~default_load);
    return g_strdup_printf("%s (%s)", row->dimensions[DIMENSION_VARIANT].text, description);
}

char *format_variant_list(const GPtrArray *rows, guint max_count) {
    g_autoptr(GPtrArray) variants = group_rows(rows, DIMENSION_BIT(VARIANT));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < variants->len; i++)
        g_ptr_array_add(names,
                        (void *)get_row(variants->pdata[i], 0)->dimensions[DIMENSION_VARIANT].text);
    return join_as_list(names, max_count);
}

static int compare_values(const dimension_value *a, const dimension_value *b) {
    if (a->unit != b->unit)
        return a->unit < b->unit ? -1 : 1;
    const int order = COMPARE(a->value, b->value);
    return a->unit == UNIT_TARGET_FPR ? -order : order; /* ascending memory */
}

static int compare_rows(const result_row *a, const result_row *b, dimension_set dimensions) {
    int order = 0;
    for (dimension index = 0; index < DIMENSION_COUNT && order == 0; index++)
        if (has_dimension(dimensions, index))
            order = compare_values(&a->dimensions[index], &b->dimensions[index]);
    return order;
}

static bool are_values_compatible(const dimension_value *a, const dimension_value *b) {
    return a->unit == UNIT_NONE || b->unit == UNIT_NONE || compare_values(a, b) == 0;
}

bool have_equal_dimensions(const result_row *a, const result_row *b, dimension_set dimensions) {
    for (dimension index = 0; index < DIMENSION_COUNT; index++)
        if (has_dimension(dimensions, index) &&
            !are_values_compatible(&a->dimensions[index], &b->dimensions[index]))
            return false;
    return true;
}

GPtrArray *copy_rows(const GPtrArray *rows) {
    GPtrArray *copy = g_ptr_array_sized_new(rows->len);
    g_ptr_array_extend(copy, (GPtrArray *)rows, nullptr, nullptr);
    return copy;
}

GPtrArray *filter_rows(const GPtrArray *rows, row_predicate *predicate) {
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++)
        if (predicate(get_row(rows, i)))
            g_ptr_array_add(kept, rows->pdata[i]);
    return kept;
}

GPtrArray *filter_rows_by_value(const GPtrArray *rows, dimension index, double value) {
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++) {
        const dimension_value *row_value = &get_row(rows, i)->dimensions[index];
        if (row_value->unit != UNIT_NONE && row_value->value == value)
            g_ptr_array_add(kept, rows->pdata[i]);
    }
    return kept;
}

static int compare_scores(const void *a, const void *b, void *context) {
    row_value_function *get_score = *(row_value_function **)context;
    return COMPARE(get_score(*(result_row *const *)a), get_score(*(result_row *const *)b));
}

void sort_rows(GPtrArray *rows, row_value_function *get_score) {
    g_ptr_array_sort_with_data(rows, compare_scores, (void *)&get_score);
}

const result_row *find_matching_row(const GPtrArray *rows, const result_row *row,
                                    dimension_set dimensions) {
    for (guint i = 0; i < rows->len; i++)
        if (have_equal_dimensions(get_row(rows, i), row, dimensions))
            return get_row(rows, i);
    return nullptr;
}

static int compare_row_pointers(const void *a, const void *b, void *dimensions) {
    return compare_rows(*(result_row *const *)a, *(result_row *const *)b,
                        *(dimension_set *)dimensions);
}

GPtrArray *group_rows(const GPtrArray *rows, dimension_set dimensions) {
    g_autoptr(GPtrArray) sorted = copy_rows(rows);
    g_ptr_array_sort_with_data(sorted, compare_row_pointers, &dimensions); /* stable */
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < sorted->len; i++) {
        if (i == 0 || compare_rows(get_row(sorted, i - 1), get_row(sorted, i), dimensions) != 0)
            g_ptr_array_add(groups, g_ptr_array_new());
        g_ptr_array_add(groups->pdata[groups->len - 1], sorted->pdata[i]);
    }
    return groups;
}

GPtrArray *flatten_row_groups(const GPtrArray *groups) {
    GPtrArray *rows = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++)
        g_ptr_array_extend(rows, groups->pdata[i], nullptr, nullptr);
    return rows;
}

guint count_row_groups(const GPtrArray *rows, dimension_set dimensions) {
    g_autoptr(GPtrArray) groups = group_rows(rows, dimensions);
    return groups->len;
}

dimension_set get_varying_dimensions(const GPtrArray *rows) {
    dimension_set varying = 0;
    dimension_value first_values[DIMENSION_COUNT] = {};
    for (guint i = 0; i < rows->len; i++) {
        for (dimension index = 0; index < DIMENSION_COUNT; index++) {
            const dimension_value *row_value = &get_row(rows, i)->dimensions[index];
            if (first_values[index].unit == UNIT_NONE)
                first_values[index] = *row_value;
            else if (!are_values_compatible(&first_values[index], row_value))
                varying |= UINT32_C(1) << index;
        }
    }
    return varying;
}

dimension_set get_workload_dimensions(const result_row *row) {
    dimension_set dimensions = 0;
#define OPTIONAL_AXIS(NAME, ...)                                                                   \
    dimensions |=                                                                                  \
        has_default_axis_value(&row->record->request, AXIS_##NAME) ? 0 : DIMENSION_BIT(NAME);
#include "harness/results/sweep_axes.def"
    return dimensions;
}

dimension_set get_notable_dimensions(const GPtrArray *rows) {
    dimension_set notable = get_varying_dimensions(rows);
    for (guint i = 0; i < rows->len; i++)
        notable |= get_workload_dimensions(get_row(rows, i));
    return notable;
}

/* Lower is more typical. */
static double get_atypicality(const result_row *row, dimension index) {
    const double value = row->dimensions[index].value;
    switch (index) {
    case DIMENSION_HIT_RATE:
        return fabs(value - TYPICAL_HIT_RATE);
    case DIMENSION_LOAD:
        return fabs(log(value));
    case DIMENSION_SIZE:
        return -value;
    case DIMENSION_BATCH_SIZE: /* 0 is unlimited */
        return value == 0 ? -INFINITY : -value;
    case DIMENSION_FILTER_COUNT: /* one filter, or else as many as possible */
        return value == 1 ? -INFINITY : -value;
    case DIMENSION_QUERY_DISTRIBUTION:
        return !has_default_axis_value(&row->record->request, AXIS_QUERY_DISTRIBUTION);
    case DIMENSION_ISA:
        return g_str_equal(row->dimensions[index].text, row->shard->run.machine.best_isa) ? -1
                                                                                          : value;
    default:
        return 0;
    }
}

/* Appends to `kept` the rows with the value that fix_dimensions() prefers, or with no value. */
static void fix_dimension(const GPtrArray *rows, dimension index, GPtrArray *kept) {
    g_autoptr(GPtrArray) groups = group_rows(rows, UINT32_C(1) << index);
    const GPtrArray *best = nullptr;
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        if (get_row(group, 0)->dimensions[index].unit == UNIT_NONE)
            continue;
        if (!best || group->len > best->len ||
            (group->len == best->len &&
             get_atypicality(get_row(group, 0), index) < get_atypicality(get_row(best, 0), index)))
            best = group;
    }
    for (guint i = 0; i < rows->len; i++)
        if (!best || are_values_compatible(&get_row(rows, i)->dimensions[index],
                                           &get_row(best, 0)->dimensions[index]))
            g_ptr_array_add(kept, rows->pdata[i]);
}

void fix_dimensions(GPtrArray *rows, dimension_set dimensions) {
    dimensions &= get_varying_dimensions(rows);
    for (dimension index = DIMENSION_COUNT; index-- > 0;) {
        if (!has_dimension(dimensions, index))
            continue;
        g_autoptr(GPtrArray) run_groups =
            group_rows(rows, index == DIMENSION_ISA ? DIMENSION_BIT(RUN) : 0);
        g_ptr_array_set_size(rows, 0);
        for (guint i = 0; i < run_groups->len; i++)
            fix_dimension(run_groups->pdata[i], index, rows);
    }
}

GPtrArray *select_varying_rows(const GPtrArray *rows, dimension_set plotted, dimension_set series) {
    g_autoptr(GPtrArray) groups = group_rows(rows, ALL_DIMENSIONS & ~plotted & ~series);
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++) {
        g_autoptr(GPtrArray) series_groups = group_rows(groups->pdata[i], series);
        bool is_varying = false;
        for (guint j = 0; j < series_groups->len && !is_varying; j++)
            is_varying = (get_varying_dimensions(series_groups->pdata[j]) & plotted) == plotted;
        if (is_varying)
            g_ptr_array_extend(kept, groups->pdata[i], nullptr, nullptr);
    }
    return kept;
}

static GPtrArray *filter_rows_by_section(const GPtrArray *rows, const char *section) {
    GPtrArray *kept = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++)
        if (g_str_equal(get_row(rows, i)->record->section, section))
            g_ptr_array_add(kept, rows->pdata[i]);
    return kept;
}

static GPtrArray *select_largest_section(const GPtrArray *rows, dimension_set dimensions) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const char *best = "";
    uint64_t best_score = 0;
    for (guint i = 0; i < rows->len; i++) {
        const char *name = get_row(rows, i)->record->section;
        if (!g_hash_table_add(seen, (void *)name))
            continue;
        g_autoptr(GPtrArray) section = filter_rows_by_section(rows, name);
        const uint64_t score = (uint64_t)count_row_groups(section, dimensions) << 32 | section->len;
        if (score > best_score) {
            best = name;
            best_score = score;
        }
    }
    return filter_rows_by_section(rows, best);
}

void keep_largest_section(GPtrArray *rows, dimension_set dimensions) {
    g_autoptr(GPtrArray) runs = group_rows(rows, DIMENSION_BIT(RUN));
    g_ptr_array_set_size(rows, 0);
    for (guint i = 0; i < runs->len; i++)
        g_ptr_array_extend_and_steal(rows, select_largest_section(runs->pdata[i], dimensions));
}

bool is_sampled_index(guint index, guint count, guint max_count) {
    if (count <= max_count || max_count == 1)
        return index < max_count;
    const double step = (count - 1.0) / (max_count - 1.0);
    return lround(round(index / step) * step) == (long)index;
}

void downsample_rows(GPtrArray *rows, dimension_set dimensions, guint max_count) {
    g_autoptr(GPtrArray) groups = group_rows(rows, dimensions);
    g_ptr_array_set_size(rows, 0);
    for (guint i = 0; i < groups->len; i++)
        if (is_sampled_index(i, groups->len, max_count))
            g_ptr_array_extend(rows, groups->pdata[i], nullptr, nullptr);
}

/* Returns the first row with the minimum of `sign` times its score. */
static const result_row *find_extreme_row(const GPtrArray *rows, row_value_function *get_score,
                                          double sign) {
    const result_row *best = nullptr;
    for (guint i = 0; i < rows->len; i++) {
        const double score = sign * get_score(get_row(rows, i));
        if (!isnan(score) && (!best || score < sign * get_score(best)))
            best = get_row(rows, i);
    }
    return best;
}

const result_row *find_min_row(const GPtrArray *rows, row_value_function *get_score) {
    return find_extreme_row(rows, get_score, 1);
}

const result_row *find_max_row(const GPtrArray *rows, row_value_function *get_score) {
    return find_extreme_row(rows, get_score, -1);
}

interval_estimate estimate_row_ratio(const result_row *a, const result_row *b) {
    return a->shard && a->shard == b->shard
               ? estimate_paired_ratio(a->series->ns_per_key, b->series->ns_per_key)
               : estimate_unpaired_ratio(a->series->ns_per_key, b->series->ns_per_key);
}

const result_row *find_second_fastest_row(const GPtrArray *rows, const result_row *fastest) {
    const result_row *second = nullptr;
    for (guint i = 0; i < rows->len; i++) {
        const result_row *row = get_row(rows, i);
        if (!have_equal_dimensions(row, fastest, DIMENSION_BIT(VARIANT)) &&
            (!second || row->ns.value < second->ns.value))
            second = row;
    }
    return second;
}

GPtrArray *find_tied_rows(const GPtrArray *rows, const result_row *fastest) {
    g_autoptr(GPtrArray) variants = group_rows(rows, DIMENSION_BIT(VARIANT));
    GPtrArray *tied = g_ptr_array_new();
    for (guint i = 0; i < variants->len; i++) {
        const result_row *row = find_min_row(variants->pdata[i], get_row_median_ns);
        if (!have_equal_dimensions(row, fastest, DIMENSION_BIT(VARIANT)) &&
            estimate_row_ratio(row, fastest).low <= 1)
            g_ptr_array_add(tied, (void *)row);
    }
    sort_rows(tied, get_row_median_ns);
    return tied;
}
