#include "harness/results/records_writer.h"

#include <errno.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/cleanup.h"
#include "common/error.h"
#include "common/file_output.h"
#include "harness/results/records_reader.h"
#include "harness/results/records_schema.h"

struct records_writer {
    char *path;
    FILE *file;
    off_t valid_bytes;
    bool is_tail_repaired;
};

records_writer *open_replacing_records_writer(const char *directory, GError **error) {
    g_autoptr(records_writer) writer = g_new0(records_writer, 1);
    writer->path = g_build_filename(directory, RECORDS_FILE_NAME, nullptr);
    if (is_special_file(writer->path)) {
        set_error(error,
                  "%s is not a regular file, which a sweep needs to resume; use -o with another "
                  "directory",
                  writer->path);
        return nullptr;
    }
    writer->file = fopen(writer->path, "a+e");
    if (!writer->file || fseek(writer->file, 0, SEEK_SET) != 0) {
        set_errno_error(error, "write", writer->path);
        return nullptr;
    }
    /* Some cluster file systems have no locks, so only EWOULDBLOCK stops the run. */
    if (flock(fileno(writer->file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        set_error_with_code(error, ERROR_BUSY, "another sweep is running in %s", directory);
        return nullptr;
    }
    return g_steal_pointer(&writer);
}

static bool is_truncated_run_record(const char *directory) {
    g_autoptr(GString) text = read_regular_file(directory, RECORDS_FILE_NAME, nullptr);
    static const char line_start[] = "{\"record\":\"run\"";
    return text && strncmp(text->str, line_start, MIN(text->len, strlen(line_start))) == 0;
}

records_writer *open_records_writer(const char *directory, run_results **earlier, GError **error) {
    g_autoptr(records_writer) writer = open_replacing_records_writer(directory, error);
    if (!writer)
        return nullptr;
    g_autoptr(GPtrArray) runs =
        parse_results_file(writer->file, writer->path, false, &writer->valid_bytes, error);
    if (!runs) {
        g_prefix_error(error, "cannot resume (--force starts again): ");
        return nullptr;
    }
    /* The reader takes any unterminated line that starts with "{" for a truncated record. */
    if (runs->len == 0 && has_file_contents(writer->path) && !is_truncated_run_record(directory)) {
        set_protected_error(error, writer->path, "was not written by bloomlab");
        return nullptr;
    }
    *earlier = runs->len > 0 ? g_ptr_array_steal_index(runs, 0) : nullptr;
    return g_steal_pointer(&writer);
}

void close_records_writer(records_writer *writer) {
    if (writer->file)
        (void)fclose(writer->file); /* nothing is buffered: lines go straight to the descriptor */
    g_free(writer->path);
    g_free(writer);
}

/* Makes the file end with a complete line and its newline. */
static bool repair_tail(records_writer *writer) {
    const int descriptor = fileno(writer->file);
    char last_byte = '\n';
    writer->is_tail_repaired = true;
    if (ftruncate(descriptor, writer->valid_bytes) != 0 ||
        (writer->valid_bytes > 0 && pread(descriptor, &last_byte, 1, writer->valid_bytes - 1) != 1))
        return false;
    return last_byte == '\n' || write_all(descriptor, "\n", 1);
}

/* Releases both objects, and appends their fields as one line. */
static GString *append_line(GString *text, json_t *head, json_t *body) {
    g_autoptr(json_t) line = head;
    json_object_update_new(line, body);
    g_autofree char *json = json_dumps(line, JSON_COMPACT);
    return g_string_append_c(g_string_append(text, json), '\n');
}

static GString *append_run(GString *text, const run_record *run) {
    json_t *head = json_pack("{ss si}", "record", "run", "format", RECORDS_FORMAT_VERSION);
    return append_line(text, head, encode_record(schema_run, run));
}

static GString *append_case(GString *text, const case_record *record) {
    json_t *body = encode_record(schema_case, record);
    json_object_update_new(
        body, encode_record(get_outcome_schema(record->kind, record->skip_reason), record));
    return append_line(text, json_pack("{ss}", "record", "case"), body);
}

static GString *append_baseline(GString *text, const baseline_record *record) {
    return append_line(text, json_pack("{ss}", "record", "floor"),
                       encode_record(schema_baseline, record));
}

void append_run_results(GString *text, const run_results *results, const char *label) {
    run_record run = results->run;
    run.label = label;
    append_run(text, &run);
    for (guint i = 0; i < results->cases->len; i++)
        append_case(text, results->cases->pdata[i]);
    for (guint i = 0; i < results->baselines->len; i++)
        append_baseline(text, results->baselines->pdata[i]);
}

int get_records_descriptor(records_writer *writer) {
    return writer->is_tail_repaired || repair_tail(writer) ? fileno(writer->file) : -1;
}

char *format_case_line(const case_record *record) {
    return g_string_free(append_case(g_string_new(""), record), false);
}

/* Frees `line`. */
static bool write_line(records_writer *writer, GString *line, GError **error) {
    g_autoptr(GString) text = line;
    const int descriptor = get_records_descriptor(writer);
    return (descriptor >= 0 && write_all(descriptor, text->str, text->len)) ||
           set_errno_error(error, "write", writer->path);
}

bool write_run_record(records_writer *writer, const run_record *run, GError **error) {
    return write_line(writer, append_run(g_string_new(""), run), error);
}

bool write_case_record(records_writer *writer, const case_record *record, GError **error) {
    return write_line(writer, append_case(g_string_new(""), record), error);
}

bool write_baseline_record(records_writer *writer, const baseline_record *record, GError **error) {
    return write_line(writer, append_baseline(g_string_new(""), record), error);
}
