#include "plots/report/row_selection.h"

#include <math.h>
#include <string.h>

#include "common/error.h"
#include "common/options/list_parser.h"
#include "common/text.h"
#include "plots/report/result_columns.h"

static constexpr guint MAX_LISTED_VALUE_COUNT = 12;

static void join_measured_rows(selected_results *selection) {
    g_ptr_array_set_size(selection->measured_rows, 0);
    g_ptr_array_extend(selection->measured_rows, selection->fpr_rows, nullptr, nullptr);
    g_ptr_array_extend(selection->measured_rows, selection->timing_rows, nullptr, nullptr);
}

selected_results select_all_rows(const result_set *results) {
    selected_results selection = *results;
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++)
        selection.rows[kind] = copy_rows(results->rows[kind]);
    selection.fpr_rows = selection.rows[MEASUREMENT_FPR];
    selection.timing_rows = selection.rows[MEASUREMENT_TIMING];
    selection.measured_rows = copy_rows(results->measured_rows);
    selection.skipped_rows = copy_rows(results->skipped_rows);
    return selection;
}

void clear_selected_results(selected_results *selection) {
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++)
        g_clear_pointer(&selection->rows[kind], g_ptr_array_unref);
    g_clear_pointer(&selection->measured_rows, g_ptr_array_unref);
    g_clear_pointer(&selection->skipped_rows, g_ptr_array_unref);
}

/* Values are compared as text, so that 1% equals 0.01, and 1M equals 1000000. */
static char *format_number_key(double value) {
    return isnan(value) ? g_strdup("") : g_strdup_printf("%.12g", value);
}

static char *format_row_key(const column *entry, const result_row *row) {
    const column_value value = get_column_value(entry, row, ALL_DIMENSIONS);
    if (entry->type == COLUMN_TEXT)
        return value.text;
    g_free(value.text);
    return format_number_key(is_integer_type(entry->type) ? (double)value.integer : value.number);
}

static GStrv parse_keys(column_type type, const char *list, GError **error) {
    if (type == COLUMN_TEXT)
        return parse_string_list(list, error);
    const bool is_integer = is_integer_type(type);
    const double_range range = {type == COLUMN_NUMBER ? NUMBER_UNITLESS : NUMBER_FRACTION,
                                .max = G_MAXDOUBLE};
    g_autoptr(GArray) values = is_integer
                                   ? parse_u64_list(list, (u64_range){0, UINT64_MAX, true}, error)
                                   : parse_double_list(list, range, error);
    GStrv keys = values ? g_new0(char *, values->len + 1) : nullptr;
    for (guint i = 0; keys && i < values->len; i++)
        keys[i] = format_number_key(is_integer ? (double)g_array_index(values, uint64_t, i)
                                               : g_array_index(values, double, i));
    return keys;
}

/* Adds each value that `rows` have in the column to `seen_keys`. */
static void keep_matching_rows(GPtrArray *rows, const column *entry, GStrv keys,
                               GPtrArray *seen_keys, GHashTable *seen_set) {
    guint kept_count = 0;
    for (guint i = 0; i < rows->len; i++) {
        char *key = format_row_key(entry, get_row(rows, i));
        if (g_strv_contains((const char *const *)keys, key))
            rows->pdata[kept_count++] = rows->pdata[i];
        if (!*key || g_hash_table_contains(seen_set, key)) {
            g_free(key);
        } else {
            g_hash_table_add(seen_set, key);
            g_ptr_array_add(seen_keys, key);
        }
    }
    g_ptr_array_set_size(rows, (int)kept_count);
}

bool apply_row_condition(selected_results *selection, const char *condition, GError **error) {
    const char *equals = strchr(condition, '=');
    if (!equals)
        return set_error(error, "expected COLUMN=LIST, such as variant=classic,blocked");
    g_autofree char *name = g_strstrip(g_strndup(condition, (size_t)(equals - condition)));
    g_autoptr(GPtrArray) seen_keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen_set = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) keys = nullptr;
    column entry;
    for (measurement_kind kind = 0; kind < MEASUREMENT_COUNT; kind++) {
        if (!find_csv_column(get_result_columns(kind), name, &entry))
            continue;
        if (!keys)
            keys = parse_keys(entry.type, equals + 1, error);
        if (!keys)
            return false;
        keep_matching_rows(selection->rows[kind], &entry, keys, seen_keys, seen_set);
    }
    if (!keys)
        return set_error(error, "'%s' is not a column of accuracy.csv or speed.csv", name);
    if (find_csv_column(skipped_columns, name, &entry))
        keep_matching_rows(selection->skipped_rows, &entry, keys, seen_keys, seen_set);
    join_measured_rows(selection);
    g_autofree char *values = join_as_list(seen_keys, MAX_LISTED_VALUE_COUNT);
    for (char **key = keys; *key; key++)
        if (!g_hash_table_contains(seen_set, *key))
            return set_error(error, "no result has %s = %s; the values are: %s", name, *key,
                             *values ? values : "none");
    return true;
}
