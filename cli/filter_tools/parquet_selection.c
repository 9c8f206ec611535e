#include "cli/filter_tools/parquet_selection.h"

#include "common/error.h"
#include "common/text.h"

static constexpr guint MAX_PRINTED_PATH_LENGTH = 80;
static constexpr guint MAX_LISTED_COLUMN_COUNT = 12;

const option_spec parquet_options[] = {
    {.name = "parquet-column",
     .value_name = "NAME|N",
     .help = "In a Parquet file: the column with this dotted path or 1-based number"},
    {.name = "row-group",
     .value_name = "N",
     .help = "In a Parquet file: only this row group, counted from 0 (default: all)"},
    {},
};

static bool has_other_format(const option_set *options) {
    const char *format = get_option_text(options, "format");
    return format && g_ascii_strcasecmp(format, PARQUET_VARIANT) != 0;
}

bool is_parquet_input(const option_set *options, const char *path,
                      const char *parquet_only_option) {
    return has_option(options, "parquet-column") || has_option(options, "row-group") ||
           has_option(options, parquet_only_option) ||
           (!has_option(options, "offset") && !has_other_format(options) && is_parquet_file(path));
}

char *format_column_path(const parquet_column *column) {
    g_autofree char *escaped = escape_unprintable(column->path);
    return abbreviate_text(escaped, MAX_PRINTED_PATH_LENGTH);
}

char *describe_filtered_columns(const parquet_footer *footer) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < footer->columns->len; i++) {
        bool has_filter = false;
        for (size_t group = 0; group < footer->row_groups->len && !has_filter; group++)
            has_filter = get_parquet_chunk(footer, group, i)->filter_offset != 0;
        if (has_filter)
            g_ptr_array_add(paths, format_column_path(get_parquet_column(footer, i)));
    }
    g_autofree char *list = join_as_list(paths, MAX_LISTED_COLUMN_COUNT);
    return paths->len == 0 ? g_strdup("no column has a Bloom filter")
                           : g_strconcat("there are Bloom filters for ", list, nullptr);
}

/* Returns "2 (INT32)" for each matching column, and sets *index to the last. */
static GPtrArray *match_columns(const parquet_footer *footer, const char *name,
                                int (*compare)(const char *, const char *), size_t *index) {
    GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < footer->columns->len; i++) {
        const parquet_column *column = get_parquet_column(footer, i);
        if (compare(column->path, name) != 0)
            continue;
        g_ptr_array_add(
            matches, g_strdup_printf("%zu (%s)", i + 1, format_parquet_type(&column->type).text));
        *index = i;
    }
    return matches;
}

/* The field b of a struct a has the same path as a column named "a.b", and names may repeat. A
 * guess between them would cause false negatives. */
static bool find_column(const option_set *options, const parquet_file *file, size_t *index,
                        GError **error) {
    const parquet_footer *footer = &file->footer;
    g_autofree char *name = g_utf8_make_valid(get_option_text(options, "parquet-column"), -1);
    g_autoptr(GPtrArray) matches = match_columns(footer, name, g_strcmp0, index);
    if (matches->len == 0) {
        g_ptr_array_unref(matches);
        matches = match_columns(footer, name, g_ascii_strcasecmp, index);
    }
    if (matches->len > 0) {
        g_autofree char *list = join_as_list(matches, MAX_LISTED_COLUMN_COUNT);
        return matches->len == 1 ||
               set_option_error(options, "parquet-column", error,
                                "is ambiguous in %s: it matches columns %s; give the number",
                                file->path, list);
    }
    guint64 number = 0;
    if (footer->columns->len > 0 &&
        g_ascii_string_to_unsigned(name, 10, 1, footer->columns->len, &number, nullptr)) {
        *index = number - 1;
        return true;
    }
    g_autofree char *description = describe_filtered_columns(footer);
    return set_option_error(options, "parquet-column", error, "%s has no such column; %s",
                            file->path, description);
}

static bool select_row_groups(const option_set *options, parquet_selection *selection,
                              GError **error) {
    const guint count = selection->file->footer.row_groups->len;
    uint64_t index = 0;
    if (!get_option_u64(options, "row-group", (u64_range){.max = UINT32_MAX}, &index, error))
        return false;
    const bool is_single = has_option(options, "row-group");
    selection->row_groups = (index_range){index, is_single ? index + 1 : count};
    return selection->row_groups.end <= count ||
           set_option_error(options, "row-group", error, "%s has %s, counted from 0",
                            selection->file->path, format_plural(count, "row group").text);
}

bool open_parquet_selection(const option_set *options, const char *path,
                            parquet_selection *selection, GError **error) {
    if (has_option(options, "offset") || has_other_format(options))
        return set_option_error(options, has_other_format(options) ? "format" : "offset", error,
                                "conflicts with the options for a whole Parquet file");
    selection->file = open_parquet_file(path, error);
    if (!selection->file || !select_row_groups(options, selection, error))
        return false;
    selection->columns.end = selection->file->footer.columns->len;
    if (!has_option(options, "parquet-column"))
        return true;
    size_t index = 0;
    const bool success = find_column(options, selection->file, &index, error);
    selection->columns = (index_range){index, index + 1};
    return success;
}

void clear_parquet_selection(parquet_selection *selection) {
    g_clear_pointer(&selection->file, close_parquet_file);
}
