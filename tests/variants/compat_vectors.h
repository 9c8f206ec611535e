/* Generates the key sets that the test vectors in tests/data/systems name, and compares filters
 * with their expected bytes. README.md in that directory defines the set names. */
#pragma once

#include "tests/variants/tsv_reader.h"

/* Returns the key with this id in keys.tsv. */
bl_key get_sample_key(uint64_t id);

typedef size_t key_visitor(bl_filter *filter, const bl_key *keys, size_t count);

/* Calls `visitor` on each chunk of the key set, and returns the sum of its results. */
uint64_t visit_key_set(const char *set_name, bool as_utf16, key_visitor *visitor,
                       bl_filter *filter);

key_visitor add_chunk; /* one batch call; returns 0 */
key_visitor count_chunk_hits;
key_visitor add_and_count_new_keys; /* single-key calls; counts the keys that changed the filter */

/* Asserts that `filter` exports as `expected`, and that `expected` imports as an equal filter.
 * Frees expected.bytes. */
void assert_export_round_trip(const bl_filter *filter, byte_buffer expected);

/* `expected` is in hex. */
void assert_export_sha256(const bl_filter *filter, const char *expected);
