/* Reports the size and load of the Bloom filters in a Parquet file. */
#pragma once

#include "common/options/options.h"

extern const option_spec parquet_report_options[]; /* --fpr */

/* Prints a table, or JSON with --json. Holds one filter in memory at a time. */
[[nodiscard]] bool print_parquet_report(const option_set *options, const char *path,
                                        GError **error);
