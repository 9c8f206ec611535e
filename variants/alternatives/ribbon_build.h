/* Builds a ribbon filter: partitions the keys by shard, then solves the shards in parallel. */
#pragma once

#include "variants/core/filter.h"

/* The `build` of bl_variant_ops. */
[[nodiscard]] bl_status bl_build_ribbon(bl_filter *filter, bl_key_view keys, const uint64_t *hashes,
                                        uint32_t thread_count);

/* The most that a build allocates, for any input and thread count. */
uint64_t bl_get_ribbon_scratch_bytes(uint64_t block_count, bool has_bumping);
