/* Reference implementation of the probe sequences in docs/layouts.md. It shares no code with the
 * kernels. Its input is a pre-computed hash; test_compat.c checks the hash functions. */
#pragma once

#include "bloomlab.h"

/* Returns the index of the bit that probe number `probe` sets, in a variant with BL_IS_FOREIGN or
 * under a weak hash that defines its own probe sequence. */
uint64_t compute_compat_probe(const bl_shape *shape, const uint64_t *hash, uint32_t probe);

/* Looks a hash up in the bytes of a RocksDB filter block, Bloom or Ribbon, one bit at a time. */
bool lookup_in_rocksdb_block(const uint8_t *block, size_t size_bytes, uint64_t hash);
