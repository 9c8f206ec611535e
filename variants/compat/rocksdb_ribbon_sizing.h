/* The sizing and the model of rocksdb-ribbon. */
#pragma once

#include "kernels/compat/rocksdb_ribbon.h"
#include "variants/variant.h"

constexpr double BL_ROCKSDB_DEFAULT_BITS_PER_KEY = 10;

/* The slots that RocksDB allocates for this many keys. */
uint64_t bl_get_rocksdb_slot_count(uint64_t key_count);

/* Returns the Ribbon filter or the Bloom filter that RocksDB would try for this first key. */
bl_rocksdb_contents bl_select_rocksdb_contents(const bl_rocksdb_plan *plan, uint64_t first_hash);

/* These two take the contents of a Ribbon filter. */
uint64_t bl_get_rocksdb_solution_bytes(bl_rocksdb_contents contents);
double bl_compute_rocksdb_solution_fpr(bl_rocksdb_contents contents);

/* Includes the padding that lookups read. */
uint64_t bl_get_rocksdb_cell_bytes(const bl_rocksdb_plan *plan, bl_rocksdb_contents contents);

/* Returns the slot_bits of the widest solution that fits in `cell_bytes`, or 0 if there is none. */
double bl_fit_rocksdb_slot_bits(uint64_t slot_count, uint64_t cell_bytes);

/* The config of the variant rocksdb for the plan's Bloom filter. */
bl_config bl_get_rocksdb_bloom_config(const bl_rocksdb_plan *plan, uint64_t key_count);

/* Sizes a Bloom filter from spec->m and spec->k if config->state already has a bloom_k. A
 * nonzero config->shape.slot_bits overrides that of `spec`. */
[[nodiscard]] bl_status bl_compute_rocksdb_ribbon_shape(const bl_spec *spec, bl_config *config,
                                                        bl_error *error);
double bl_compute_rocksdb_ribbon_fpr(const bl_config *config);
double bl_compute_rocksdb_ribbon_collision_fpr(const bl_config *config);
double bl_compute_rocksdb_ribbon_fpr_deviation(const bl_config *config);
