/* The ribbon variant as docs/layouts.md specifies it, one bit and one equation at a time. */
#pragma once

#include "bloomlab.h"

bool lookup_ribbon(const bl_filter *filter, const uint64_t *hash);

/* Returns the cells of a filter of `shape` for distinct hashes, under `partition_seed`; nullptr if
 * a shard has no solution. The caller frees them. */
uint8_t *build_ribbon_cells(const bl_shape *shape, uint64_t partition_seed, const uint64_t *hashes,
                            size_t count);

/* The offset in the cells of the key count, which the partition seed follows. */
uint64_t get_ribbon_trailer_offset(const bl_shape *shape);
