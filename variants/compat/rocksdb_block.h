/* RocksDB's full filter block, which holds a Bloom filter or a Ribbon filter. */
#pragma once

#include "variants/compat/format.h"

constexpr size_t BL_ROCKSDB_TRAILER_BYTES = 5;
constexpr uint32_t BL_ROCKSDB_LINE_BYTES = 64;
constexpr uint32_t BL_ROCKSDB_MAX_K = 30;
constexpr uint32_t BL_ROCKSDB_MAX_BLOOM_BYTES = 0xffffffc0;

/* A group of 128 slots has one word for each column. */
constexpr uint32_t BL_ROCKSDB_WORD_BYTES = 16;
constexpr uint32_t BL_ROCKSDB_MIN_GROUPS = 2;
constexpr uint32_t BL_ROCKSDB_MAX_GROUPS = (1 << 24) - 1;

bl_framing bl_frame_rocksdb_bloom(uint64_t body_bytes, uint32_t k);
bl_framing bl_frame_rocksdb_ribbon(uint64_t body_bytes, uint32_t group_count, uint8_t seed);

/* The parse_framing of both variants. It sets spec->variant to the one that the block holds. */
[[nodiscard]] bl_status bl_parse_rocksdb_block(const bl_input_edges *edges, bl_framing *framing,
                                               bl_spec *spec, bl_error *error);

/* Whether this is the block that matches every key. It is parsed as one empty Bloom line. */
bool bl_is_rocksdb_match_all_block(const bl_input_edges *edges);

uint8_t bl_get_rocksdb_ribbon_seed(const bl_input_edges *edges);
