#include "plots/report/columns.h"

#include <inttypes.h>
#include <math.h>

#include "common/file_output.h"
#include "common/format.h"
#include "plots/render/csv.h"

column_value get_column_value(const column *entry, const result_row *row, dimension_set shown) {
    return entry->get_value ? entry->get_value(row, shown)
                            : (column_value){.number = get_row_metric(row, entry->key)};
}

static bool has_column_key(const GArray *columns, const char *key) {
    for (guint i = 0; i < columns->len; i++)
        if (g_strcmp0(g_array_index(columns, column, i).key, key) == 0)
            return true;
    return false;
}

static void append_metric_columns(GArray *expanded, const GPtrArray *rows) {
    for (guint i = 0; rows && i < rows->len; i++) {
        const GArray *metrics = get_row_metrics(get_row(rows, i));
        for (guint j = 0; metrics && j < metrics->len; j++) {
            const char *name = g_array_index(metrics, metric, j).name;
            if (!has_column_key(expanded, name))
                g_array_append_vals(expanded, &(column){name, name, .type = COLUMN_NUMBER}, 1);
        }
    }
}

static void expand_columns(GArray *expanded, const column *columns, unsigned omitted_from,
                           const GPtrArray *rows) {
    for (; columns->type != COLUMN_END; columns++) {
        column entry = *columns;
        entry.omitted_from |= omitted_from;
        if (entry.type == COLUMN_GROUP)
            expand_columns(expanded, entry.group, entry.omitted_from, rows);
        else if (entry.type == COLUMN_METRICS)
            append_metric_columns(expanded, rows);
        else
            g_array_append_val(expanded, entry);
    }
}

static bool has_any_number(const column *entry, const GPtrArray *rows) {
    bool has_number = false;
    for (guint i = 0; rows && i < rows->len && !has_number; i++) {
        const column_value value = get_column_value(entry, get_row(rows, i), 0);
        has_number = !isnan(value.number);
        g_free(value.text);
    }
    return has_number;
}

static bool is_column_in_output(const column *entry, column_output output, const GPtrArray *rows,
                                dimension_set shown) {
    if (entry->omitted_from & output || (output != OUTPUT_JSON && entry->dimension & ~shown))
        return false;
    if (output & (OUTPUT_CSV | OUTPUT_JSON))
        return entry->key != nullptr;
    return entry->heading && (!entry->is_sparse || has_any_number(entry, rows));
}

static GArray *select_columns(const column *columns, column_output output, const GPtrArray *rows,
                              dimension_set shown) {
    GArray *selected = g_array_new(false, false, sizeof(column));
    expand_columns(selected, columns, 0, rows);
    for (guint i = selected->len; i-- > 0;)
        if (!is_column_in_output(&g_array_index(selected, column, i), output, rows, shown))
            g_array_remove_index(selected, i);
    return selected;
}

bool find_csv_column(const column *columns, const char *key, column *found) {
    g_autoptr(GArray) selected = select_columns(columns, OUTPUT_CSV, nullptr, ALL_DIMENSIONS);
    for (guint i = 0; i < selected->len; i++) {
        *found = g_array_index(selected, column, i);
        if (g_str_equal(found->key, key))
            return true;
    }
    return false;
}

bool is_integer_type(column_type type) {
    return type >= COLUMN_BOOL && type <= COLUMN_BYTES;
}

/* ---- Tables ---- */

/* With a smaller rate, percentages would need too many zeros, and a table uses exponents. */
static constexpr double MIN_PERCENT_RATE = 1e-7;

static bool needs_exponents(const GArray *selected, const GPtrArray *rows) {
    for (guint i = 0; i < selected->len; i++) {
        const column *entry = &g_array_index(selected, column, i);
        for (guint j = 0; entry->type == COLUMN_RATE && j < rows->len; j++) {
            const double rate = get_column_value(entry, get_row(rows, j), 0).number;
            if (rate > 0 && rate < MIN_PERCENT_RATE)
                return true;
        }
    }
    return false;
}

/* Three significant digits. */
static formatted_text format_rate(double rate, bool uses_exponents) {
    if (!(rate > 0))
        return uses_exponents ? format_number(rate) : format_percent(rate);
    formatted_text result;
    if (uses_exponents)
        g_snprintf(result.text, sizeof result.text, "%.2e", rate);
    else
        g_snprintf(result.text, sizeof result.text, "%.*f%%",
                   (int)fmax(0, -floor(log10(1.0005 * rate))), 100 * rate);
    return result;
}

static formatted_text format_value(column_type type, const column_value *value,
                                   bool uses_exponents) {
    if (type == COLUMN_RATE) {
        formatted_text result;
        g_snprintf(result.text, sizeof result.text, "%s%s%s%s", value->is_upper_bound ? "< " : "",
                   format_rate(value->number, uses_exponents).text, value->high > 0 ? " to " : "",
                   value->high > 0 ? format_rate(value->high, uses_exponents).text : "");
        return result;
    }
    if (type == COLUMN_BYTES)
        return format_bytes(value->integer);
    if (type == COLUMN_PERCENT)
        return format_percent(value->number);
    return is_integer_type(type) ? format_count(value->integer) : format_number(value->number);
}

static void add_selected_cells(table *target, const GArray *selected, const result_row *row,
                               dimension_set shown, bool uses_exponents) {
    for (guint i = 0; i < selected->len; i++) {
        const column *entry = &g_array_index(selected, column, i);
        const column_value value = get_column_value(entry, row, shown);
        const double number = is_integer_type(entry->type) ? (double)value.integer : value.number;
        const formatted_text formatted = format_value(entry->type, &value, uses_exponents);
        add_table_cell(target, entry->heading, entry->type == COLUMN_TEXT ? NAN : number, "%s",
                       value.text ? value.text : formatted.text)
            ->severity = value.severity;
        if (value.footnote)
            add_table_footnote(target, value.footnote);
        g_free(value.text);
    }
}

void add_row_cells(table *target, const column *columns, column_output output,
                   const result_row *row, dimension_set shown) {
    g_autoptr(GArray) selected = select_columns(columns, output, nullptr, shown);
    add_selected_cells(target, selected, row, shown, false);
}

table *build_row_table(const char *title, const column *columns, column_output output,
                       const GPtrArray *rows, dimension_set shown) {
    g_autoptr(GArray) selected = select_columns(columns, output, rows, shown);
    table *result = create_table(title);
    const bool uses_exponents = needs_exponents(selected, rows);
    for (guint i = 0; i < rows->len; i++)
        add_selected_cells(result, selected, get_row(rows, i), shown, uses_exponents);
    return result;
}

/* ---- CSV ---- */

static void append_csv_value(GString *csv, column_type type, column_value value) {
    if (type == COLUMN_TEXT)
        append_csv_text(csv, value.text);
    else if (is_integer_type(type))
        g_string_append_printf(csv, "%" PRIu64, value.integer);
    else
        append_csv_number(csv, value.number);
    g_free(value.text);
}

bool save_row_csv(const char *directory, const char *name, const column *columns,
                  const GPtrArray *rows, dimension_set shown, GError **error) {
    g_autoptr(GArray) selected = select_columns(columns, OUTPUT_CSV, rows, shown);
    g_autoptr(GString) csv = g_string_new("");
    for (guint line = 0; line <= rows->len; line++) {
        for (guint i = 0; i < selected->len; i++) {
            const column *entry = &g_array_index(selected, column, i);
            if (line == 0)
                append_csv_text(csv, entry->key);
            else
                append_csv_value(csv, entry->type,
                                 get_column_value(entry, get_row(rows, line - 1), shown));
            g_string_append_c(csv, i + 1 < selected->len ? ',' : '\n');
        }
    }
    return save_text_file(directory, name, csv, error);
}

/* ---- JSON ---- */

json_t *build_number_json(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *build_value_json(column_type type, column_value value) {
    g_autofree char *text = value.text;
    if (type == COLUMN_TEXT)
        return json_string(text);
    if (type == COLUMN_BOOL)
        return json_boolean(value.integer);
    return is_integer_type(type) ? json_integer((json_int_t)value.integer)
                                 : build_number_json(value.number);
}

json_t *build_rows_json(const column *columns, const GPtrArray *rows) {
    const dimension_set shown = ALL_DIMENSIONS & ~DIMENSION_BIT(RUN); /* "run" is its own key */
    g_autoptr(GArray) selected = select_columns(columns, OUTPUT_JSON, rows, shown);
    json_t *array = json_array();
    for (guint i = 0; i < rows->len; i++) {
        json_t *object = json_object();
        for (guint j = 0; j < selected->len; j++) {
            const column *entry = &g_array_index(selected, column, j);
            const column_value value = get_column_value(entry, get_row(rows, i), shown);
            json_object_set_new(object, entry->key, build_value_json(entry->type, value));
        }
        json_array_append_new(array, object);
    }
    return array;
}
