/* Reads keys for a filter, and inserts them. */
#pragma once

#include <sys/stat.h>

#include "cli/filter_tools/key_type_check.h"

/* New keys are counted in filters up to this n. Above it, the estimate from the cells suffices. */
constexpr uint64_t MAX_COUNTED_KEYS = 10'000;

/* Opens the key files at `paths` with the filter's key type, and rejects another --key-type. */
key_reader *open_filter_keys(const option_set *options, const bl_filter *filter,
                             const char *const *paths, GError **error);

/* stat() of a key file, which is standard input if `path` is null or "-". */
bool stat_key_input(const char *path, struct stat *status);

/* Thread counts for scan_keys(). Inserts use one thread if the cells depend on the key order. */
uint32_t get_scan_thread_count(void);
uint32_t get_insert_thread_count(const bl_filter *filter);

/* Sets *min_new_count to a lower bound on the distinct keys that were new to the filter. `check`
 * may be null. */
[[nodiscard]] bool add_filter_keys(bl_filter *filter, key_reader *reader, key_type_check *check,
                                   uint64_t *min_new_count, GError **error);

/* Returns true for BL_OK; otherwise sets `error` to the reason that the insert failed. */
[[nodiscard]] bool check_insert_status(const bl_filter *filter, bl_status status, GError **error);
