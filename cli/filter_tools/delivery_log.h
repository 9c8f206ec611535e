/* Tracks which printed keys the reader of a pipe or socket on standard output has taken.
 *
 * A filter cannot forget a key, so the hashes of the printed keys go to an unlinked file, from
 * which the delivered ones can be inserted into an earlier copy of the filter. */
#pragma once

#include "cli/filter_tools/line_output.h"

typedef struct delivery_log delivery_log;

/* Whether bytes written to standard output may remain unread. */
bool is_stdout_queued(void);

/* Creates its file in the directory of the file `neighbor_path`. */
delivery_log *open_delivery_log(const char *neighbor_path, GError **error);
void close_delivery_log(delivery_log *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(delivery_log, close_delivery_log)

/* Call before write_selected_lines() writes `batch`, with the rows that have no key. `batch_hashes`
 * has `hash_words` words for each of its keys. */
[[nodiscard]] bool log_selected_keys(delivery_log *log, const uint64_t *batch_hashes,
                                     size_t hash_words, const record_batch *batch,
                                     const line_output *output, GError **error);

/* Blocks until the reader has taken every logged key, or has closed its end, or `output` is
 * cancelled. Returns the number of keys that it has not taken. */
uint64_t wait_for_delivery(delivery_log *log, const line_output *output);

/* Inserts the keys that were taken. `filter` has the hash and seed of the logged one. */
[[nodiscard]] bool add_delivered_keys(const delivery_log *log, bl_filter *filter, GError **error);
