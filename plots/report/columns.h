/* Column descriptors, and the CSV, JSON and table writers over them. A column list ends with {}. */
#pragma once

#include <jansson.h>

#include "common/table.h"
#include "harness/results/rows.h"

/* Selects the member of column_value, and its format in tables. */
typedef enum column_type {
    COLUMN_END,
    COLUMN_TEXT,    /* .text */
    COLUMN_BOOL,    /* .integer */
    COLUMN_COUNT,   /* .integer: 1,500,000 */
    COLUMN_BYTES,   /* .integer: 1.43 MiB */
    COLUMN_NUMBER,  /* .number */
    COLUMN_PERCENT, /* .number */
    COLUMN_RATE,    /* .number: an FPR, in the one notation of its table */
    COLUMN_GROUP,   /* expands to the columns of .group */
    COLUMN_METRICS, /* expands to each metric that a row has, and no earlier column names */
} column_type;

typedef enum column_output : unsigned {
    OUTPUT_CSV = 1,
    OUTPUT_JSON = 2,
    OUTPUT_FULL_TABLE = 4,
    OUTPUT_SUMMARY_TABLE = 8,
} column_output;

typedef struct column_value {
    uint64_t integer;
    double number; /* NaN if not applicable: empty in CSV, null in JSON, "-" in tables */
    double high;   /* COLUMN_RATE: if set, tables show the range from .number to this */
    bool is_upper_bound;
    char *text; /* freed by the writer; for a numeric type, overrides the format in tables */
    cell_severity severity;
    const char *footnote;
} column_value;

typedef struct column {
    const char *key;     /* in CSV and JSON; nullptr omits the column from both */
    const char *heading; /* in tables; nullptr omits the column from them */
    column_type type;
    bool is_sparse; /* tables have the column only if some row has a number in it */
    column_value (*get_value)(const result_row *row,
                              dimension_set shown); /* nullptr for a metric */
    unsigned omitted_from;                          /* a mask of column_output */
    dimension_set dimension; /* if set, CSV and tables have the column only if it is in `shown` */
    const struct column *group;
} column;

/* The variable arguments are designated initializers. */
#define COLUMN(key, heading, type, getter, ...)                                                    \
    {key, heading, COLUMN_##type, .get_value = getter, __VA_ARGS__}
/* The median of the metric whose name is `key`. */
#define METRIC_COLUMN(key, heading, type, ...)                                                     \
    COLUMN(key, heading, type, nullptr, .is_sparse = true, __VA_ARGS__)
#define COLUMNS(columns, ...) {.type = COLUMN_GROUP, .group = columns, __VA_ARGS__}

/* Defines a get_value function from designated initializers, which may use `row` and `shown`. */
#define DEFINE_GETTER(name, ...)                                                                   \
    static column_value name(const result_row *row, [[maybe_unused]] dimension_set shown) {        \
        return (column_value){__VA_ARGS__};                                                        \
    }

/* `shown` has the dimensions that the output must distinguish. */
void add_row_cells(table *target, const column *columns, column_output output,
                   const result_row *row, dimension_set shown);
table *build_row_table(const char *title, const column *columns, column_output output,
                       const GPtrArray *rows, dimension_set shown);

/* Finds the column that the CSV file of `columns` names `key`. */
bool find_csv_column(const column *columns, const char *key, column *found);
column_value get_column_value(const column *entry, const result_row *row, dimension_set shown);
bool is_integer_type(column_type type);

/* Writes the header even if there are no rows. */
[[nodiscard]] bool save_row_csv(const char *directory, const char *name, const column *columns,
                                const GPtrArray *rows, dimension_set shown, GError **error);

/* Both return a new reference: an array with an object for each row; a number, or null if `value`
 * is not finite. */
json_t *build_rows_json(const column *columns, const GPtrArray *rows);
json_t *build_number_json(double value);
