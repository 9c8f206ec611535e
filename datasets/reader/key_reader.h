/* Streams the keys of files in bounded memory. docs/keys.md specifies the syntax. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

#include "datasets/key_format.h"

constexpr size_t RECORD_BATCH_MAX_COUNT = 66 << 10;

typedef struct key_reader key_reader;

/* The reader owns a batch's data, which is valid until its next call. */
typedef struct record_batch {
    const bl_key *keys;
    const bl_key *records; /* the line or CSV row of each key; see get_record_end() */
    size_t count;          /* may be 0 */
    /* The table rows whose key is empty. In both lists, address order is input order. */
    const bl_key *keyless_records;
    size_t keyless_count;
    bl_key header; /* a table's header row; set again only if a later file has a different one */
    bool is_end_of_file;
    bool is_last;
    key_reader *reader; /* null for the value of --key */
} record_batch;

/* Reads the null-terminated `paths` in order, each with its own compression, encoding and dialect.
 * "-" or an empty list is standard input. Fails at once if any of them cannot be read. The strings
 * of `format` must outlive the reader. */
key_reader *open_key_files(const char *const *paths, const key_format *format, GError **error);

/* A null `path` is standard input. */
static inline key_reader *open_key_reader(const char *path, const key_format *format,
                                          GError **error) {
    return open_key_files((const char *[]){path, nullptr}, format, error);
}

void close_key_reader(key_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(key_reader, close_key_reader)

/* Returns the available keys, and blocks only if there is no new input. */
[[nodiscard]] bool read_record_batch(key_reader *reader, record_batch *batch, GError **error);

/* Returns true if `file` is a regular file or FIFO with the device and inode of an input. */
bool is_key_input(const key_reader *reader, const struct stat *file);

input_counts get_input_counts(const key_reader *reader);

/* Returns the dialect and the counts for a command's last message, or null if there are none:
 * "read as comma-separated with a header; 2 rows without a key". The caller frees it. */
char *format_input_summary(const key_reader *reader);

/* Call after a file's first batch. Keeps about 1/`part_count` of its unread lines, and returns a
 * reader of the remainder. Returns null unless the file has plain lines and each part has at least
 * `min_bytes`. */
key_reader *split_key_reader(key_reader *reader, size_t part_count, uint64_t min_bytes);

/* Adds the counts of `remainder` to `reader`, which has read all that precedes it. If a read of
 * `remainder` failed, adds the location to its `error`. */
void merge_key_reader(key_reader *reader, const key_reader *remainder, GError **error);

/* Sets `error` to "FILE:LINE: 'RECORD' REASON" for key `index` of the last batch. Returns false. */
bool set_record_error(const key_reader *reader, size_t index, const char *reason, GError **error);

/* Sets `error` to "FILE:LINE: 'KEY' REASON" for the text key `index` of `batch`, which may come
 * from scan_keys(). Returns false. */
bool set_key_error(const record_batch *batch, size_t index, const char *reason, GError **error);

/* Returns the address after the record's terminator (LF, CRLF or NUL), which follows the
 * record in memory. */
static inline const char *get_record_end(bl_key record) {
    const char *end = (const char *)record.data + record.size_bytes;
    while (*end == '\r')
        end++;
    return end + 1;
}
