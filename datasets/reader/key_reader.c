#include "datasets/reader/key_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "common/error.h"
#include "common/format.h"
#include "common/text.h"
#include "datasets/reader/csv_splitter.h"
#include "datasets/reader/key_decoder.h"
#include "datasets/reader/line_splitter.h"

static constexpr size_t EXCERPT_BYTES = 40;
static constexpr guint MAX_LISTED_DIALECT_COUNT = 4;

/* A record and its terminator take at least two bytes, and a batch may include the CSV sample. */
static_assert(TEXT_INPUT_STEP_BYTES / 2 + CSV_SAMPLE_ROW_COUNT + 2 <= RECORD_BATCH_MAX_COUNT);

struct key_reader {
    key_format format;
    GStrv paths; /* null in the remainder of a split file, whose line numbers are relative */
    size_t path_index;
    GArray *file_statuses; /* struct stat, for each path */
    input_counts counts;
    GPtrArray *dialect_descriptions; /* distinct */
    GBytes *last_header;

    text_input input;
    csv_splitter *csv;          /* null for plain lines */
    uint64_t first_line_index;  /* at input.text; 0-based */
    uint64_t error_line_number; /* 0 if there is no error, or it concerns the whole file */
    bool has_failed;
    record_split split;
    bl_key *keys; /* decoded keys; for text keys, the same array as split.fields */
    GByteArray *decoded_keys;
};

static key_reader *create_reader(const key_format *format) {
    key_reader *reader = g_new0(key_reader, 1);
    reader->format = *format;
    reader->input.format = &reader->format;
    bl_key *records = g_new(bl_key, 4 * RECORD_BATCH_MAX_COUNT);
    reader->split =
        (record_split){.records = records,
                       .fields = format->column ? records + RECORD_BATCH_MAX_COUNT : records,
                       .keyless_records = records + 2 * RECORD_BATCH_MAX_COUNT,
                       .counts = &reader->counts};
    reader->keys =
        format->type == BL_KEY_TEXT ? reader->split.fields : records + 3 * RECORD_BATCH_MAX_COUNT;
    reader->decoded_keys = g_byte_array_new();
    reader->file_statuses = g_array_new(false, false, sizeof(struct stat));
    reader->dialect_descriptions = g_ptr_array_new_with_free_func(g_free);
    return reader;
}

void close_key_reader(key_reader *reader) {
    close_input_stream(reader->input.stream);
    free_csv_splitter(reader->csv);
    g_free(reader->input.buffer);
    g_free(reader->split.records);
    g_byte_array_unref(reader->decoded_keys);
    g_bytes_unref(reader->last_header);
    g_ptr_array_unref(reader->dialect_descriptions);
    g_array_unref(reader->file_statuses);
    g_strfreev(reader->paths);
    g_free(reader);
}

/* Prefixes "FILE:LINE: ", or "FILE: " if `line_number` is 0. Returns false. */
static bool prefix_location(const char *path, uint64_t line_number, GError **error) {
    const char *name = is_stdin_path(path) ? "standard input" : path;
    if (line_number > 0)
        g_prefix_error(error, "%s:%" PRIu64 ": ", name, line_number);
    else
        g_prefix_error(error, "%s: ", name);
    return false;
}

static bool open_current_file(key_reader *reader, GError **error) {
    const char *path = reader->paths[reader->path_index];
    text_input *input = &reader->input;
    close_input_stream(input->stream);
    input->stream = open_input_stream(is_stdin_path(path) ? nullptr : path, error);
    input->is_at_eof = false;
    reader->first_line_index = 0;
    free_csv_splitter(reader->csv);
    reader->csv = reader->format.column ? create_csv_splitter(&reader->format) : nullptr;
    return input->stream != nullptr;
}

/* Does not open the file: that would block on a FIFO, and descriptors are limited. */
static bool stat_readable_file(const char *path, struct stat *status, GError **error) {
    if (is_stdin_path(path)
            ? fstat(STDIN_FILENO, status) != 0
            : stat(path, status) != 0 || faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) != 0)
        return set_error(error, "%s", g_strerror(errno));
    return !S_ISDIR(status->st_mode) || set_error(error, "%s", g_strerror(EISDIR));
}

key_reader *open_key_files(const char *const *paths, const key_format *format, GError **error) {
    g_autoptr(key_reader) reader = create_reader(format);
    reader->paths = g_strdupv(*paths ? (char **)paths : (char *[]){(char *)"-", nullptr});
    for (char **path = reader->paths; *path; path++) {
        struct stat status;
        if (!stat_readable_file(*path, &status, error)) {
            prefix_location(*path, 0, error);
            return nullptr;
        }
        g_array_append_val(reader->file_statuses, status);
    }
    if (open_current_file(reader, error))
        return g_steal_pointer(&reader);
    prefix_location(*reader->paths, 0, error);
    return nullptr;
}

bool is_key_input(const key_reader *reader, const struct stat *file) {
    for (guint i = 0; i < reader->file_statuses->len; i++) {
        const struct stat *input = &g_array_index(reader->file_statuses, struct stat, i);
        if (input->st_dev == file->st_dev && input->st_ino == file->st_ino)
            return S_ISREG(input->st_mode) || S_ISFIFO(input->st_mode);
    }
    return false;
}

static uint64_t get_line_number(const key_reader *reader, const char *position) {
    return reader->first_line_index + 1 +
           count_lines(&reader->input, (size_t)(position - reader->input.text));
}

static bool set_excerpt_error(bl_key text, const char *reason, GError **error) {
    return set_error(error, "'%.*s%s' %s", (int)MIN(text.size_bytes, EXCERPT_BYTES),
                     (const char *)text.data, text.size_bytes > EXCERPT_BYTES ? "..." : "", reason);
}

bool set_record_error(const key_reader *reader, size_t index, const char *reason, GError **error) {
    const bl_key record = reader->split.records[index];
    set_excerpt_error(record, reason, error);
    return prefix_location(reader->paths[reader->path_index], get_line_number(reader, record.data),
                           error);
}

/* The remainder of a split file has no path, so merge_key_reader() adds its location. */
static bool fail_at_error_line(key_reader *reader, GError **error) {
    reader->has_failed = true;
    return reader->paths &&
           prefix_location(reader->paths[reader->path_index], reader->error_line_number, error);
}

bool set_key_error(const record_batch *batch, size_t index, const char *reason, GError **error) {
    set_excerpt_error(batch->keys[index], reason, error);
    if (!batch->reader) {
        g_prefix_error(error, "--key ");
        return false;
    }
    batch->reader->error_line_number = get_line_number(batch->reader, batch->records[index].data);
    return fail_at_error_line(batch->reader, error);
}

/* Returns the record that is invalid, or null. */
static const char *decode_fields(key_reader *reader, GError **error) {
    record_split *split = &reader->split;
    const bl_key_type type = reader->format.type;
    g_byte_array_set_size(reader->decoded_keys, (guint)(split->consumed_bytes / 2 +
                                                        DECODED_KEY_MIN_BYTES * split->count));
    uint8_t *bytes = reader->decoded_keys->data;
    size_t key_count = 0;
    for (size_t i = 0; i < split->count; i++) {
        size_t size_bytes = 0;
        if (!decode_key(type, split->fields[i], bytes, &size_bytes) || size_bytes > KEY_MAX_BYTES) {
            set_excerpt_error(split->fields[i], describe_decode_failure(type), error);
            return split->records[i].data;
        }
        reader->keys[key_count] = (bl_key){bytes, size_bytes};
        split->records[key_count] = split->records[i];
        key_count += size_bytes > 0;
        bytes += size_bytes;
    }
    reader->counts.blank_line_count += split->count - key_count;
    split->count = key_count;
    return nullptr;
}

/* Returns the record that is too long, or null. */
static const char *find_long_key(const key_reader *reader, GError **error) {
    const record_split *split = &reader->split;
    for (size_t i = 0; split->consumed_bytes > KEY_MAX_BYTES && i < split->count; i++) {
        if (split->fields[i].size_bytes > KEY_MAX_BYTES) {
            set_error(error, KEY_LENGTH_ERROR);
            return split->records[i].data;
        }
    }
    return nullptr;
}

/* Returns the position of the first error, or null. Each stage stops at its own error, so a later
 * stage sees only what precedes it. */
static const char *parse_keys(key_reader *reader, GError **error) {
    const text_input *input = &reader->input;
    record_split *split = &reader->split;
    g_autoptr(GError) split_error = nullptr;
    if (!reader->csv)
        split_plain_lines(input, split);
    else if (split_csv_rows(reader->csv, input, split, &split_error))
        split->line_count = count_lines(input, split->consumed_bytes);
    const char *position = reader->format.type == BL_KEY_TEXT ? find_long_key(reader, error)
                                                              : decode_fields(reader, error);
    if (position)
        return position;
    if (split_error)
        g_propagate_error(error, g_steal_pointer(&split_error));
    else if (input->buffered_bytes - split->next_offset > RECORD_MAX_BYTES)
        set_error(error, "%s", reader->csv ? RECORD_LENGTH_ERROR : KEY_LENGTH_ERROR);
    else if (input->is_binary)
        set_error(error,
                  "the input is not text: it has a NUL byte. Export the keys as UTF-8 text or CSV, "
                  "or set -z if NUL ends each key, or --binary if keys contain it");
    else
        return nullptr;
    return input->text + split->next_offset;
}

static void skip_leading_lines(key_reader *reader) {
    text_input *input = &reader->input;
    for (; reader->first_line_index < reader->format.skipped_line_count && input->size_bytes > 0;
         reader->first_line_index++) {
        char *end = find_stop(input->format, input->text, get_line_ends(input->format));
        consume_text_input(input, (size_t)(skip_line_end(end) - input->text));
        reader->counts.title_line_count++;
    }
}

static bool read_next_keys(key_reader *reader, GError **error) {
    record_split *split = &reader->split;
    consume_text_input(&reader->input, split->consumed_bytes);
    reader->first_line_index += split->line_count;
    *split = (record_split){split->records, split->fields,
                            .keyless_records = split->keyless_records, .counts = split->counts};
    if (reader->input.is_at_eof) {
        reader->path_index++;
        if (!open_current_file(reader, error))
            return false;
    }
    if (!extend_text_input(&reader->input, error))
        return false;
    skip_leading_lines(reader);
    const char *error_position = parse_keys(reader, error);
    if (error_position)
        reader->error_line_number = get_line_number(reader, error_position);
    return !error_position;
}

static void record_dialect(key_reader *reader) {
    g_autofree char *description = describe_csv_dialect(get_csv_dialect(reader->csv));
    if (!g_ptr_array_find_with_equal_func(reader->dialect_descriptions, description, g_str_equal,
                                          nullptr))
        g_ptr_array_add(reader->dialect_descriptions, g_steal_pointer(&description));
}

/* Returns false if the previous file had the same header. */
static bool record_header(key_reader *reader, bl_key header) {
    g_autoptr(GBytes) previous = reader->last_header;
    reader->last_header = g_bytes_new(header.data, header.size_bytes);
    return !previous || !g_bytes_equal(previous, reader->last_header);
}

bool read_record_batch(key_reader *reader, record_batch *batch, GError **error) {
    const bool had_dialect =
        reader->csv && get_csv_dialect(reader->csv) && !reader->input.is_at_eof;
    if (!read_next_keys(reader, error))
        return fail_at_error_line(reader, error);
    if (!had_dialect && reader->csv && get_csv_dialect(reader->csv))
        record_dialect(reader);
    const record_split *split = &reader->split;
    *batch = (record_batch){
        .keys = reader->keys,
        .records = split->records,
        .count = split->count,
        .keyless_records = split->keyless_records,
        .keyless_count = split->keyless_count,
        .header =
            split->header.data && record_header(reader, split->header) ? split->header : (bl_key){},
        .is_end_of_file = reader->input.is_at_eof,
        .is_last =
            reader->input.is_at_eof && !(reader->paths && reader->paths[reader->path_index + 1]),
        .reader = reader,
    };
    return true;
}

input_counts get_input_counts(const key_reader *reader) {
    return reader->counts;
}

static void append_count(GString *summary, const char *verb, uint64_t count, const char *noun,
                         const char *suffix) {
    if (count > 0)
        g_string_append_printf(summary, "%s%s%s%s", summary->len > 0 ? "; " : "", verb,
                               format_plural(count, noun).text, suffix);
}

char *format_input_summary(const key_reader *reader) {
    const input_counts *counts = &reader->counts;
    GString *summary = g_string_new(nullptr);
    if (reader->dialect_descriptions->len > 0) {
        g_autofree char *dialects =
            join_as_list(reader->dialect_descriptions, MAX_LISTED_DIALECT_COUNT);
        g_string_printf(summary, "read as %s", dialects);
    }
    append_count(summary, "", counts->keyless_row_count, "row", " without a key");
    append_count(summary, "skipped ", counts->title_line_count, "title line", "");
    append_count(summary, "skipped ", counts->comment_line_count, "comment line", "");
    append_count(summary, "skipped ", counts->blank_line_count, "blank line", "");
    append_count(summary, "trimmed spaces from ", counts->trimmed_key_count, "key",
                 " (--keep-spaces keeps them)");
    return g_string_free(summary, summary->len == 0);
}

key_reader *split_key_reader(key_reader *reader, size_t part_count, uint64_t min_bytes) {
    if (reader->csv || reader->first_line_index < reader->format.skipped_line_count)
        return nullptr;
    input_stream *stream = split_input_stream(reader->input.stream, get_terminator(&reader->format),
                                              part_count, min_bytes);
    if (!stream)
        return nullptr;
    key_reader *remainder = create_reader(&reader->format);
    remainder->format.skipped_line_count = 0;
    remainder->input.stream = stream;
    return remainder;
}

void merge_key_reader(key_reader *reader, const key_reader *remainder, GError **error) {
    const uint64_t line_count = reader->first_line_index + reader->split.line_count;
    if (remainder->has_failed)
        prefix_location(
            reader->paths[reader->path_index],
            remainder->error_line_number ? line_count + remainder->error_line_number : 0, error);
    reader->first_line_index += remainder->first_line_index + remainder->split.line_count;
    reader->counts.comment_line_count += remainder->counts.comment_line_count;
    reader->counts.blank_line_count += remainder->counts.blank_line_count;
}
