/* Builds rocksdb-ribbon: one linear system for all keys, with RocksDB's sequence of seeds. */
#pragma once

#include "variants/core/filter.h"

/* A bl_variant_ops.build. The system has no independent parts, so it uses one thread. */
[[nodiscard]] bl_status bl_build_rocksdb_ribbon(bl_filter *filter, bl_key_view keys,
                                                const uint64_t *hashes, uint32_t thread_count);

uint64_t bl_get_rocksdb_scratch_bytes(uint64_t slot_count, uint64_t key_count);
