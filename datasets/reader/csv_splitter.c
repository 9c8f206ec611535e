#include "datasets/reader/csv_splitter.h"

#include "common/error.h"

#define QUOTING_HINT "set --quoting off if quotes are ordinary characters"

static constexpr size_t MAX_SAMPLE_BYTES = 8 << 20;

/* The row that is being scanned. It holds offsets, since the text may move between reads. */
typedef struct row_state {
    size_t size_bytes;     /* of the scanned fields; finally up to the line end */
    size_t searched_bytes; /* see scan_csv_field() */
    size_t field_count;
    size_t width; /* the number of fields up to the last non-empty one */
    size_t key_offset;
    csv_field key;
    bool has_stray_quote;
    bool may_hide_rows; /* a quoted field contains a line end and a separator */
} row_state;

struct csv_splitter {
    csv_sample *sample;
    size_t sample_bytes;
    bool has_dialect;
    csv_dialect dialect;
    csv_syntax syntax;
    bool distrusts_quotes; /* writers of TSV often do not quote, so a quote may be data */
    uint64_t row_count;    /* from the header on */
    bool has_split_row;    /* one of those rows had a separator */
    row_state row;
    GByteArray *unescaped_keys;
    size_t unescaped_bytes;
};

csv_splitter *create_csv_splitter(const key_format *format) {
    csv_splitter *csv = g_new0(csv_splitter, 1);
    csv->sample = create_csv_sample(format);
    csv->syntax = create_csv_syntax(format, get_sample_separators(csv->sample));
    csv->unescaped_keys = g_byte_array_new();
    return csv;
}

void free_csv_splitter(csv_splitter *csv) {
    if (!csv)
        return;
    free_csv_sample(csv->sample);
    g_byte_array_unref(csv->unescaped_keys);
    g_free(csv);
}

const csv_dialect *get_csv_dialect(const csv_splitter *csv) {
    return csv->has_dialect ? &csv->dialect : nullptr;
}

static bool contains_byte(bl_key text, char byte) {
    return memchr(text.data, byte, text.size_bytes) != nullptr;
}

/* Continues the row at `text`. Returns false if a quoted field extends beyond the input. */
static bool scan_row(csv_splitter *csv, const text_input *input, char *text) {
    row_state *row = &csv->row;
    for (csv_field field = {}; !field.is_last;) {
        if (!scan_csv_field(&csv->syntax, text + row->size_bytes, input->text + input->size_bytes,
                            &row->searched_bytes, &field))
            return false;
        if (row->field_count++ == csv->dialect.column_index) {
            row->key = field;
            row->key_offset = (size_t)((const char *)field.text.data - text);
        }
        if (field.text.size_bytes > 0)
            row->width = row->field_count;
        row->has_stray_quote |= field.has_stray_quote;
        if (field.is_quoted && csv->distrusts_quotes &&
            contains_byte(field.text, csv->dialect.separator))
            row->may_hide_rows |= contains_byte(field.text, get_terminator(input->format)) ||
                                  contains_byte(field.text, '\r');
        row->size_bytes = (size_t)(field.end - text) + !field.is_last;
    }
    return true;
}

static bool check_quote_is_open(const text_input *input, GError **error) {
    return !input->is_at_eof || set_error(error, "unterminated quoted field; " QUOTING_HINT);
}

static bool apply_verdict(csv_splitter *csv, bool is_last, record_split *split, GError **error) {
    const csv_detection_status verdict =
        detect_csv_dialect(csv->sample, is_last, &csv->dialect, error);
    const key_format *format = csv->syntax.format;
    const char separator = csv->dialect.separator;
    if (verdict == CSV_REJECTED)
        split->next_offset = csv->dialect.offset;
    csv->has_dialect = verdict == CSV_ACCEPTED;
    if (!csv->has_dialect) {
        csv->syntax = create_csv_syntax(format, get_sample_separators(csv->sample));
        return verdict == CSV_UNDECIDED;
    }
    /* In an inferred single column, any candidate separator contradicts the inference. */
    csv->syntax = create_csv_syntax(format, !separator && csv->dialect.is_inferred
                                                ? CSV_SEPARATORS
                                                : (char[]){separator, '\0'});
    csv->distrusts_quotes = format->quoting == QUOTING_DEFAULT && !strchr(",;", separator);
    return true;
}

/* Passes rows to the sample until it yields a dialect. They stay unconsumed in the input. */
static bool sample_rows(csv_splitter *csv, const text_input *input, record_split *split,
                        GError **error) {
    split->next_offset = csv->sample_bytes;
    while (!csv->has_dialect && csv->sample_bytes < input->size_bytes) {
        char *line = skip_byte_order_marks(input->text + csv->sample_bytes);
        const bool is_comment = is_comment_line(input->format, line);
        if (!is_comment && !scan_row(csv, input, line))
            return check_quote_is_open(input, error);
        char *end = is_comment ? find_stop(input->format, line, get_line_ends(input->format))
                               : line + csv->row.size_bytes;
        if ((size_t)(end - line) > RECORD_MAX_BYTES)
            return set_error(error, RECORD_LENGTH_ERROR);
        if (!is_comment)
            add_sample_row(csv->sample, line, end, csv->sample_bytes);
        csv->row = (row_state){};
        split->next_offset = csv->sample_bytes = (size_t)(skip_line_end(end) - input->text);
        const bool is_full = csv->sample_bytes > MAX_SAMPLE_BYTES;
        if (!apply_verdict(csv, is_full, split, error))
            return false;
        if (is_full && !csv->has_dialect)
            return set_error(
                error, "the first 8 MiB have only comments and blank lines; set --skip-lines");
    }
    return csv->has_dialect || !input->is_at_eof || apply_verdict(csv, true, split, error);
}

static bool check_row(const csv_splitter *csv, GError **error) {
    const row_state *row = &csv->row;
    const csv_dialect *dialect = &csv->dialect;
    if (row->size_bytes > RECORD_MAX_BYTES)
        return set_error(error, RECORD_LENGTH_ERROR);
    if (row->has_stray_quote)
        return set_error(error, "unexpected quote; double it in a quoted field, or " QUOTING_HINT);
    if (row->may_hide_rows)
        return set_error(
            error, "a quoted field spans what could be several rows; set --quoting on or off");
    if (row->width == 0)
        return true;
    if (row->field_count <= dialect->column_index)
        return set_error(error,
                         "column %zu is missing: the row has %zu field%s; check --separator, or "
                         "set --comment to skip such lines",
                         dialect->column_index + 1, row->field_count,
                         row->field_count == 1 ? "" : "s");
    if (dialect->is_inferred && row->field_count > 1 && !dialect->separator)
        return set_error(error, "the row has a separator, unlike the first rows; %s",
                         get_separator_hint(dialect->header_field_count > 0));
    if (dialect->is_inferred && row->field_count == 1 && csv->has_split_row)
        return set_error(
            error, "the row has no separator, unlike the first rows; %s",
            dialect->header_field_count > 0
                ? "set --comment to skip such lines, or --separator to read them as keys"
                : get_separator_hint(false));
    if (dialect->header_field_count > 0 && row->width > dialect->header_field_count)
        return set_error(
            error, "the row has %zu fields, but the header has %zu; quote embedded separators",
            row->width, dialect->header_field_count);
    return true;
}

static bl_key unescape_key(csv_splitter *csv, bl_key escaped) {
    uint8_t *const key = csv->unescaped_keys->data + csv->unescaped_bytes;
    const uint8_t *text = escaped.data;
    size_t size_bytes = 0;
    for (size_t i = 0; i < escaped.size_bytes; i += 1U + (text[i] == '"'))
        key[size_bytes++] = text[i];
    csv->unescaped_bytes += size_bytes;
    return (bl_key){key, size_bytes};
}

static bool store_row(csv_splitter *csv, char *text, record_split *split, GError **error) {
    const row_state *row = &csv->row;
    const bl_key record = {text, row->size_bytes};
    const uint64_t index = csv->row_count++;
    if (!check_row(csv, error))
        return false;
    csv->has_split_row |= row->field_count > 1 && row->width > 0;
    if (index == 0 && csv->dialect.header_field_count > 0) {
        split->header = record;
        return true;
    }
    if (csv->dialect.has_one_cell_header && index < CSV_SAMPLE_ROW_COUNT &&
        !check_row_is_not_header(csv->sample, text, text + row->size_bytes, error))
        return false;
    const bl_key key = {text + row->key_offset, row->key.text.size_bytes};
    const bool is_text = csv->syntax.format->type == BL_KEY_TEXT;
    size_t space_count = 0;
    while (!is_text && space_count < key.size_bytes &&
           g_ascii_isspace(text[row->key_offset + space_count]))
        space_count++;
    if (space_count == key.size_bytes &&
        !(row->key.is_trimmed && csv->syntax.format->keeps_blank_fields)) {
        split->keyless_records[split->keyless_count++] = record;
        split->counts->keyless_row_count++;
        return true;
    }
    split->counts->trimmed_key_count += is_text && row->key.is_trimmed;
    split->records[split->count] = record;
    split->fields[split->count++] =
        row->key.is_quoted && contains_byte(key, '"') ? unescape_key(csv, key) : key;
    return true;
}

/* Returns the counter of a line that is not a row of the table; else null. */
static uint64_t *classify_line(const csv_splitter *csv, const char *line, size_t title_bytes,
                               record_split *split) {
    const key_format *format = csv->syntax.format;
    const char *text = line;
    const bool is_padding_a_key = format->keeps_blank_fields && csv->has_dialect &&
                                  !csv->dialect.separator && split->next_offset >= title_bytes;
    while (!is_padding_a_key && (*text == ' ' || (*text == '\t' && csv->dialect.separator != '\t')))
        text++;
    if (*text == get_terminator(format) || (*text == '\r' && !format->is_nul_terminated))
        return &split->counts->blank_line_count;
    if (is_comment_line(format, line))
        return &split->counts->comment_line_count;
    const bool is_title = !csv->has_dialect || split->next_offset < title_bytes;
    return is_title ? &split->counts->title_line_count : nullptr;
}

bool split_csv_rows(csv_splitter *csv, const text_input *input, record_split *split,
                    GError **error) {
    const bool is_at_start = !csv->has_dialect;
    if (is_at_start && !sample_rows(csv, input, split, error))
        return false;
    if (!csv->has_dialect && !input->is_at_eof)
        return true;
    const size_t title_bytes = is_at_start ? csv->dialect.offset : 0;
    g_byte_array_set_size(csv->unescaped_keys, (guint)input->size_bytes);
    csv->unescaped_bytes = 0;
    for (split->next_offset = 0; split->next_offset < input->size_bytes; csv->row = (row_state){}) {
        char *line = skip_byte_order_marks(input->text + split->next_offset);
        uint64_t *skipped_count = classify_line(csv, line, title_bytes, split);
        if (skipped_count)
            ++*skipped_count;
        else if (!scan_row(csv, input, line))
            return check_quote_is_open(input, error);
        else if (!store_row(csv, line, split, error))
            return false;
        char *end = skipped_count ? find_stop(input->format, line, get_line_ends(input->format))
                                  : line + csv->row.size_bytes;
        split->next_offset = split->consumed_bytes = (size_t)(skip_line_end(end) - input->text);
    }
    return true;
}
