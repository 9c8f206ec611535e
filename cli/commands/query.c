/* bloomlab query: prints the lines whose keys may be in a filter. */
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/filter_tools/filter_keys.h"
#include "cli/filter_tools/foreign_format.h"
#include "cli/filter_tools/line_output.h"
#include "cli/filter_tools/parquet_lookup.h"
#include "cli/filter_tools/parquet_selection.h"
#include "cli/output.h"
#include "common/cleanup.h"
#include "datasets/key_options.h"
#include "datasets/reader/key_decoder.h"
#include "datasets/reader/parallel_scan.h"

static constexpr off_t MIN_MAPPED_BYTES = 32 << 20;
static constexpr off_t MAX_NONBLOCKING_BYTES = 32 << 10; /* of keys: the output fits in any pipe */
static constexpr int WRITER_TIMEOUT_MS = 5;

static const option_spec query_options[] = {
    {.name = "count", .short_name = 'c', .help = "Print only the number of selected lines"},
    {.name = "invert", .short_name = 'v', .help = "Select the lines that are definitely absent"},
    {.name = "quiet",
     .short_name = 'q',
     .help = "Print nothing; exit with 0 if a line is selected, and else with 1"},
    {.name = "key",
     .value_name = "KEY",
     .is_repeatable = true,
     .help = "Look up this key; standard input is then read only if KEYS has -"},
    {.name = "show-row-groups",
     .help = "In a Parquet file: start each line with the row groups that may hold it, and a tab"},
    {},
};

typedef struct query_state {
    bl_filter *filter; /* null for a Parquet file, like `check` */
    key_type_check *check;
    parquet_lookup *parquet;
    key_format format;
    bool invert;
    bool has_keyless_hits; /* the rows without a key may be present */
    _Atomic uint64_t key_count;
    _Atomic uint64_t selected_count;
} query_state;

static void clear_query_state(query_state *query) {
    g_clear_pointer(&query->parquet, free_parquet_lookup);
    g_clear_pointer(&query->check, free_key_type_check);
    bl_free(query->filter);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(query_state, clear_query_state)

/* The reader clears the sign of a zero or a NaN, which another writer may have stored. Returns the
 * number of additional hits. */
static size_t look_up_negated_doubles(const bl_filter *filter, const record_batch *batch,
                                      uint8_t *hit_bits) {
    size_t hit_count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        double value;
        memcpy(&value, batch->keys[i].data, sizeof value);
        if ((value == 0 || isnan(value)) && !(hit_bits[i / 8] >> i % 8 & 1) &&
            bl_may_contain(filter, &(double){-value}, sizeof value)) {
            hit_bits[i / 8] |= (uint8_t)(1 << i % 8);
            hit_count++;
        }
    }
    return hit_count;
}

/* Thread-safe. */
static bool look_up_batch(query_state *query, const record_batch *batch, uint8_t *hit_bits,
                          GError **error) {
    size_t hit_count = 0;
    if (!query->parquet)
        hit_count = bl_may_contain_many(query->filter, batch->keys, batch->count, hit_bits);
    else if (!look_up_parquet_batch(query->parquet, batch, hit_bits, &hit_count, error))
        return false;
    if (query->format.type == BL_KEY_F64)
        hit_count += look_up_negated_doubles(query->filter, batch, hit_bits);
    hit_count += query->has_keyless_hits ? batch->keyless_count : 0;
    /* An empty field is a value of a Parquet string column. */
    query->key_count +=
        batch->count + (query->format.keeps_blank_fields ? batch->keyless_count : 0);
    query->selected_count +=
        query->invert ? batch->count + batch->keyless_count - hit_count : hit_count;
    return check_key_batch(query->check, batch, error);
}

static bool count_batch(const record_batch *batch, size_t, void *query, GError **error) {
    uint8_t hit_bits[RECORD_BATCH_MAX_COUNT / 8];
    return look_up_batch(query, batch, hit_bits, error);
}

static bool should_print_lines(const option_set *options) {
    return !has_option(options, "count") && !has_option(options, "json") &&
           !has_option(options, "quiet");
}

static bool query_argument(query_state *query, const char *text, GError **error) {
    bl_key key = {text, strlen(text)};
    g_autofree uint8_t *bytes = g_malloc(MAX(DECODED_KEY_MIN_BYTES, key.size_bytes / 2));
    const bl_key_type type = query->format.type;
    if (type != BL_KEY_TEXT) {
        if (!decode_key(type, key, bytes, &key.size_bytes) || key.size_bytes == 0)
            return set_error(error, "--key '%s' %s", text, describe_decode_failure(type));
        key.data = bytes;
    }
    return count_batch(&(record_batch){&key, &key, .count = 1}, 0, query, error);
}

/* Prints nothing unless every --key is valid. */
static bool query_arguments(const option_set *options, query_state *query, GError **error) {
    const char terminator = query->format.is_nul_terminated ? '\0' : '\n';
    g_autoptr(GArray) selected_keys = g_array_new(false, false, sizeof(bl_key));
    for (const char *const *text = get_option_texts(options, "key"); text && *text; text++) {
        const uint64_t previous_count = query->selected_count;
        if (!query_argument(query, *text, error))
            return false;
        if (query->selected_count > previous_count)
            g_array_append_vals(selected_keys, &(bl_key){*text, strlen(*text)}, 1);
    }
    const bl_key *keys = (void *)selected_keys->data;
    if (has_option(options, "show-row-groups"))
        return print_row_group_lists(query->parquet,
                                     &(record_batch){keys, keys, .count = selected_keys->len},
                                     terminator, error) &&
               flush_stdout(error);
    for (size_t i = 0; i < selected_keys->len && should_print_lines(options); i++)
        printf("%s%c", (const char *)keys[i].data, terminator);
    return flush_stdout(error);
}

static bool show_row_groups(const parquet_lookup *lookup, key_reader *reader, GError **error) {
    for (record_batch batch = {}; !batch.is_last;)
        if (!read_record_batch(reader, &batch, error) ||
            !print_row_group_lists(lookup, &batch, '\n', error) || !flush_stdout(error))
            return false;
    return true;
}

static bool query_files(const option_set *options, query_state *query, key_reader *reader,
                        GError **error) {
    const bool is_quiet = has_option(options, "quiet");
    if (!is_quiet && !should_print_lines(options))
        return scan_keys(reader, get_scan_thread_count(), count_batch, query, error);
    g_auto(line_output) output = create_line_output();
    output.passes_keyless_rows = query->has_keyless_hits;
    resize_stdout_pipe(MAX_PIPE_BYTES);
    if (has_option(options, "show-row-groups"))
        return show_row_groups(query->parquet, reader, error);
    for (record_batch batch = {}; !batch.is_last && !(is_quiet && query->selected_count > 0);) {
        if (!read_record_batch(reader, &batch, error) ||
            !look_up_batch(query, &batch, output.selection_bits, error))
            return false;
        if (query->invert && query->has_keyless_hits)
            batch.keyless_count = 0;
        if (!is_quiet && !write_selected_lines(&output, &batch, query->invert, error))
            return false;
    }
    return true;
}

static exit_status report_counts(const option_set *options, const query_state *query,
                                 GError **error) {
    const uint64_t count = query->selected_count;
    if (has_option(options, "quiet"))
        return count > 0 ? EXIT_DONE : EXIT_CHECK_FAILED;
    if (has_option(options, "json"))
        return print_json_object(json_pack("{sI sI}", "keys", (json_int_t)query->key_count, "count",
                                           (json_int_t)count),
                                 error)
                   ? EXIT_DONE
                   : EXIT_BAD_INPUT;
    if (has_option(options, "count"))
        printf("%" PRIu64 "\n", count);
    return EXIT_DONE;
}

/* Returns null if the keys are only those of --key. */
static const char *const *get_key_paths(const option_set *options) {
    const char *const *paths = get_arguments(options) + 1;
    return paths[0] || !has_option(options, "key") ? paths : nullptr;
}

/* Returns the size of a key file, or of the data in a pipe whose writer has closed it; else -1. */
static off_t get_key_input_bytes(const char *keys_path) {
    struct stat input;
    if (!stat_key_input(keys_path, &input))
        return -1;
    if (S_ISREG(input.st_mode))
        return input.st_size;
    /* With no events requested, poll() waits only for POLLHUP. */
    if (!is_stdin_path(keys_path) ||
        poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, WRITER_TIMEOUT_MS) <= 0)
        return -1;
    int pending_bytes = 0;
    return ioctl(STDIN_FILENO, FIONREAD, &pending_bytes) == 0 ? pending_bytes : -1;
}

/* Mapping the file is faster for a few keys; many keys are faster on a copy in huge pages. A run
 * that may block on input or output also copies, since the file could be overwritten meanwhile. */
static bool should_map_filter(const option_set *options, const char *path) {
    struct stat filter;
    if (stat(path, &filter) != 0 || filter.st_size < MIN_MAPPED_BYTES)
        return false;
    const char *const *key_paths = get_key_paths(options);
    off_t key_bytes = 0;
    for (size_t i = 0; key_paths && (i == 0 || (key_paths[0] && key_paths[i])); i++) {
        const off_t input_bytes = get_key_input_bytes(key_paths[i]);
        if (input_bytes < 0)
            return false;
        key_bytes += input_bytes;
    }
    return key_bytes < (should_print_lines(options) ? MAX_NONBLOCKING_BYTES : filter.st_size / 32);
}

static bl_filter *load_filter(const option_set *options, const char *path, GError **error) {
    const bl_variant_info *format = nullptr;
    key_format syntax = {};
    if (!read_format_option(options, &format, error) ||
        !read_key_options(options, &syntax, error) ||
        !require_key_type_option(options, format, error))
        return nullptr;
    return open_filter_file(options, path, syntax.type, should_map_filter(options, path), error);
}

static bool open_parquet_query(const option_set *options, const char *path, query_state *query,
                               GError **error) {
    static const char *const output_options[] = {"count", "invert", "quiet", "json", nullptr};
    for (const char *const *name = output_options; *name; name++)
        if (!check_exclusive_options(options, (const char *[]){"show-row-groups", *name, nullptr},
                                     false, error))
            return false;
    query->parquet = create_parquet_lookup(options, path, &query->format, error);
    if (!query->parquet)
        return false;
    query->has_keyless_hits = may_contain_empty_value(query->parquet);
    return true;
}

static bool open_query(const option_set *options, const char *path, query_state *query,
                       GError **error) {
    if (is_parquet_input(options, path, "show-row-groups"))
        return open_parquet_query(options, path, query, error);
    query->filter = load_filter(options, path, error);
    if (query->filter)
        query->check = create_key_type_check(options, query->filter, path, ACCESS_QUERY,
                                             &query->format, error);
    return query->check != nullptr;
}

static exit_status run_query(option_set *options, GError **error) {
    const char *path = get_arguments(options)[0];
    const char *const *key_paths = get_key_paths(options);
    if (key_paths && should_print_lines(options) && !check_stdout_is_not_input(key_paths, error))
        return EXIT_BAD_INPUT;
    g_auto(query_state) query = {.invert = has_option(options, "invert")};
    if (!open_query(options, path, &query, error))
        return EXIT_BAD_INPUT;
    g_autoptr(key_reader) reader =
        key_paths ? open_key_files(key_paths, &query.format, error) : nullptr;
    if ((key_paths && !reader) || !query_arguments(options, &query, error) ||
        (reader && !query_files(options, &query, reader, error)) ||
        (query.check && !finish_key_type_check(query.check, error)))
        return EXIT_BAD_INPUT;
    if (query.parquet && !has_option(options, "quiet"))
        warn_of_missing_filters(query.parquet);
    g_autofree char *input_summary = reader ? format_input_summary(reader) : nullptr;
    if (input_summary && !has_option(options, "quiet"))
        print_diagnostic("%s", input_summary);
    return report_counts(options, &query, error);
}

const command command_query = {
    .name = "query",
    .summary = "Print the lines whose keys may be in a filter",
    .details = "With --column, whole rows are printed, after the header row; --invert also\n"
               "selects rows without a key. --json prints the number of keys and the count.\n"
               "Without -q, the exit status is 0 even with no match.\n"
               "Another system's --format requires --key-type, which it does not store.\n"
               "A Parquet file requires --parquet-column. Its schema gives the type, and keys\n"
               "are values as SQL prints them: 42, -1.50, 2024-02-29 13:45:00+00, ab\\x00. A line\n"
               "is selected if any row group may hold it, as one without a filter always may.",
    .syntax = {.groups = {query_options, import_options, parquet_options, key_options,
                          json_options},
               .arguments = "FILE [KEYS...]",
               .min_arguments = 1,
               .max_arguments = OPTIONS_UNLIMITED},
    .run = run_query,
};
