#include "cli/filter_tools/parquet_report.h"

#include <math.h>

#include "cli/filter_tools/parquet_selection.h"
#include "cli/output.h"
#include "common/cleanup.h"
#include "common/table.h"
#include "harness/engine/real_fpr.h"
#include "harness/engine/sizing.h"
#include "harness/system/memory.h"

static constexpr double UNDERSIZED_FPR_FACTOR = 2; /* as for an overfull filter file */
static constexpr uint64_t BLOCK_BYTES = 32;
static constexpr uint64_t REFERENCE_BITS = 1 << 30;
static constexpr uint64_t REPORT_BYTES_PER_CHUNK = 2048;  /* as JSON; the table takes less */
static constexpr size_t MIN_CHECKED_CHUNK_COUNT = 10'000; /* reading the limits slows start-up */

const option_spec parquet_report_options[] = {
    {.name = "fpr",
     .value_name = "P",
     .help = "In a Parquet file: the target FPR by which sizes are judged (default: 1%)"},
    {},
};

/* Zero for a chunk without a filter. */
typedef struct filter_summary {
    uint64_t size_bytes;
    double key_count;    /* estimated; infinite if every bit is set */
    double bits_per_key; /* NaN if the filter is empty or saturated */
    double fpr;
    uint64_t required_bytes; /* the least power of two that meets the target; 0 if unknown */
    const char *sizing;
} filter_summary;

typedef struct parquet_report {
    parquet_selection selection;
    double target_fpr;
    filter_summary *summaries; /* of the selected chunks, row group by row group */
} parquet_report;

static size_t get_range_size(index_range range) {
    return range.end - range.start;
}

static filter_summary *get_summary(const parquet_report *report, size_t group, size_t column) {
    const parquet_selection *selection = &report->selection;
    return &report->summaries[(group - selection->row_groups.start) *
                                  get_range_size(selection->columns) +
                              column - selection->columns.start];
}

/* Inverts the exact model by bisection, since the writers' sizing formula is optimistic. */
static double compute_required_bits_per_key(double target_fpr) {
    uint64_t low_count = 1;
    uint64_t high_count = REFERENCE_BITS;
    while (high_count - low_count > 1 + low_count / 1000) {
        const bl_spec spec = {.variant = PARQUET_VARIANT,
                              .n = (uint64_t)ceil(sqrt((double)low_count * (double)high_count)),
                              .m = REFERENCE_BITS};
        bl_shape shape;
        if (spec.n == high_count)
            break;
        if (bl_size(&spec, &shape, nullptr) == BL_OK &&
            shape.fpr_model + shape.fpr_floor <= target_fpr)
            low_count = spec.n;
        else
            high_count = spec.n;
    }
    return (double)REFERENCE_BITS / (double)low_count;
}

static filter_summary summarize_filter(const bl_filter *filter, double target_fpr,
                                       double required_bits_per_key) {
    bl_stats stats;
    bl_stats_of(filter, &stats);
    filter_summary summary = {.size_bytes = bl_shape_of(filter)->m / 8,
                              .key_count = round(stats.keys_estimated),
                              .bits_per_key = NAN,
                              .fpr = measure_filter_fpr(filter, &stats).value};
    if (isfinite(summary.key_count)) {
        if (summary.key_count > 0)
            summary.bits_per_key = 8 * (double)summary.size_bytes / summary.key_count;
        summary.required_bytes = BLOCK_BYTES;
        while (8 * (double)summary.required_bytes < summary.key_count * required_bits_per_key)
            summary.required_bytes *= 2;
    }
    if (summary.fpr > UNDERSIZED_FPR_FACTOR * target_fpr || summary.required_bytes == 0)
        summary.sizing = "undersized";
    else
        summary.sizing = summary.size_bytes >= 2 * summary.required_bytes ? "oversized" : "ok";
    return summary;
}

static bool summarize_filters(parquet_report *report, GError **error) {
    const index_range groups = report->selection.row_groups;
    const index_range columns = report->selection.columns;
    const double required_bits_per_key = compute_required_bits_per_key(report->target_fpr);
    for (size_t group = groups.start; group < groups.end; group++) {
        for (size_t column = columns.start; column < columns.end; column++) {
            g_autoptr(bl_filter) filter = nullptr;
            if (!read_parquet_filter(report->selection.file, group, column, &filter, error))
                return false;
            if (filter)
                *get_summary(report, group, column) =
                    summarize_filter(filter, report->target_fpr, required_bits_per_key);
        }
    }
    return true;
}

static json_t *build_filter_json(const filter_summary *summary) {
    if (summary->size_bytes == 0)
        return json_null();
    const bool has_count = isfinite(summary->key_count);
    /* clang-format off */
    return json_pack("{sI so? so? sf so? ss}",
        "bytes", (json_int_t)summary->size_bytes,
        "keys_estimated", has_count ? json_integer((json_int_t)summary->key_count) : nullptr,
        "bits_per_key", json_real(summary->bits_per_key),
        "fpr_now", summary->fpr,
        "bytes_required", has_count ? json_integer((json_int_t)summary->required_bytes) : nullptr,
        "sizing", summary->sizing);
    /* clang-format on */
}

static json_t *build_column_json(const parquet_report *report, size_t column_index) {
    const parquet_footer *footer = &report->selection.file->footer;
    const parquet_column *column = get_parquet_column(footer, column_index);
    const index_range groups = report->selection.row_groups;
    json_t *chunks = json_array();
    for (size_t group = groups.start; group < groups.end; group++)
        json_array_append_new(
            chunks, json_pack("{sI sI so}", "row_group", (json_int_t)group, "rows",
                              (json_int_t)get_parquet_row_group(footer, group)->row_count, "filter",
                              build_filter_json(get_summary(report, group, column_index))));
    /* clang-format off */
    return json_pack("{sI ss ss ss sb so}",
        "number", (json_int_t)column_index + 1,
        "name", column->path,
        "type", format_parquet_type(&column->type).text,
        "physical_type", get_physical_type_name(column->type.physical),
        "supported", get_value_kind(&column->type) != VALUE_UNSUPPORTED,
        "row_groups", chunks);
    /* clang-format on */
}

static json_t *build_report_json(const parquet_report *report) {
    const parquet_selection *selection = &report->selection;
    const parquet_footer *footer = &selection->file->footer;
    json_t *columns = json_array();
    for (size_t i = selection->columns.start; i < selection->columns.end; i++)
        json_array_append_new(columns, build_column_json(report, i));
    return json_pack("{ss? sI sf so}", "created_by", footer->writer, "row_group_count",
                     (json_int_t)footer->row_groups->len, "fpr_target", report->target_fpr,
                     "columns", columns);
}

static void append_filter_cells(table *rows, const filter_summary *summary) {
    const bool has_filter = summary->size_bytes > 0;
    const bool has_count = summary->required_bytes > 0;
    append_table_cell(rows, "%s", has_filter ? format_bytes(summary->size_bytes).text : "-");
    append_table_cell(rows, "%s",
                      has_count ? format_count((uint64_t)summary->key_count).text : "-");
    append_table_cell(rows, "%s", has_count ? format_number(summary->bits_per_key).text : "-");
    append_table_cell(rows, "%s", has_filter ? format_percent(summary->fpr).text : "-");
    append_table_cell(rows, "%s", has_count ? format_bytes(summary->required_bytes).text : "-");
    append_table_cell(rows, "%s", has_filter ? summary->sizing : "no filter");
}

static table *build_report_table(const parquet_report *report) {
    static const struct {
        const char *heading;
        column_alignment alignment;
    } table_columns[] = {
        {"row group", ALIGN_RIGHT}, {"rows", ALIGN_RIGHT}, {"column", ALIGN_LEFT},
        {"type", ALIGN_LEFT},       {"size", ALIGN_RIGHT}, {"distinct", ALIGN_RIGHT},
        {"bits/key", ALIGN_RIGHT},  {"FPR", ALIGN_RIGHT},  {"required", ALIGN_RIGHT},
        {"sizing", ALIGN_LEFT},
    };
    const parquet_selection *selection = &report->selection;
    const parquet_footer *footer = &selection->file->footer;
    table *rows = create_table("");
    for (size_t i = 0; i < G_N_ELEMENTS(table_columns); i++)
        add_table_column(rows, table_columns[i].heading, table_columns[i].alignment);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = selection->columns.start; i < selection->columns.end; i++)
        g_ptr_array_add(paths, format_column_path(get_parquet_column(footer, i)));
    for (size_t group = selection->row_groups.start; group < selection->row_groups.end; group++) {
        const uint64_t row_count = (uint64_t)get_parquet_row_group(footer, group)->row_count;
        for (size_t i = selection->columns.start; i < selection->columns.end; i++) {
            append_table_cell(rows, "%zu", group);
            append_table_cell(rows, "%s", format_count(row_count).text);
            append_table_cell(rows, "%s", (char *)paths->pdata[i - selection->columns.start]);
            append_table_cell(rows, "%s",
                              format_parquet_type(&get_parquet_column(footer, i)->type).text);
            append_filter_cells(rows, get_summary(report, group, i));
        }
    }
    return rows;
}

static void print_totals(const parquet_report *report, size_t chunk_count) {
    uint64_t filter_count = 0;
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < chunk_count; i++) {
        filter_count += report->summaries[i].size_bytes > 0;
        total_bytes += report->summaries[i].size_bytes;
    }
    printf("\n%s in %s, %s in total. Sizes are judged for an FPR of %s (--fpr).\n",
           format_plural(filter_count, "filter").text,
           format_plural(chunk_count, "column chunk").text, format_bytes(total_bytes).text,
           format_percent(report->target_fpr).text);
}

bool print_parquet_report(const option_set *options, const char *path, GError **error) {
    double target_fpr = bl_variant_named(PARQUET_VARIANT)->default_fpr;
    g_auto(parquet_selection) selection = {};
    if (!get_option_double(options, "fpr", fpr_range, &target_fpr, error) ||
        !open_parquet_selection(options, path, &selection, error))
        return false;
    const size_t chunk_count =
        get_range_size(selection.row_groups) * get_range_size(selection.columns);
    if (chunk_count >= MIN_CHECKED_CHUNK_COUNT &&
        !check_memory_limit(get_available_memory("/"), chunk_count * REPORT_BYTES_PER_CHUNK,
                            error)) {
        g_prefix_error(
            error, "%s: the report is too large, so set --parquet-column or --row-group: ", path);
        return false;
    }
    g_autofree filter_summary *summaries = g_new0(filter_summary, chunk_count);
    parquet_report report = {selection, target_fpr, summaries};
    if (!summarize_filters(&report, error))
        return false;
    if (has_option(options, "json"))
        return print_json_object(build_report_json(&report), error);
    g_autoptr(table) rows = build_report_table(&report);
    print_table_rows(rows, stdout);
    print_totals(&report, chunk_count);
    return true;
}
