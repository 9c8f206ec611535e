#include "variants/compat/rocksdb_block.h"

#include "kernels/alternatives/ribbon_system.h"
#include "variants/hash/bytes.h"

constexpr uint8_t BLOOM_MARKER = 0xff;
constexpr uint8_t RIBBON_MARKER = 0xfe;
constexpr uint32_t DEFAULT_K = 6;
constexpr size_t MATCH_ALL_BLOCK_BYTES = 6;

bl_framing bl_frame_rocksdb_bloom(uint64_t body_bytes, uint32_t k) {
    return (bl_framing){.body_bytes = body_bytes,
                        .trailer = {BLOOM_MARKER, 0, (uint8_t)k},
                        .trailer_bytes = BL_ROCKSDB_TRAILER_BYTES};
}

bl_framing bl_frame_rocksdb_ribbon(uint64_t body_bytes, uint32_t group_count, uint8_t seed) {
    return (bl_framing){.body_bytes = body_bytes,
                        .trailer = {RIBBON_MARKER, seed, (uint8_t)group_count,
                                    (uint8_t)(group_count >> 8), (uint8_t)(group_count >> 16)},
                        .trailer_bytes = BL_ROCKSDB_TRAILER_BYTES};
}

static const uint8_t *get_trailer(const bl_input_edges *edges) {
    return edges->last + BL_EDGE_BYTES - BL_ROCKSDB_TRAILER_BYTES;
}

bool bl_is_rocksdb_match_all_block(const bl_input_edges *edges) {
    return edges->size_bytes == MATCH_ALL_BLOCK_BYTES && bl_load_u64(edges->first) == 0;
}

uint8_t bl_get_rocksdb_ribbon_seed(const bl_input_edges *edges) {
    return get_trailer(edges)[1];
}

/* A filter without a line gets one, so that it accepts keys. */
static void set_bloom_spec(uint64_t body_bytes, uint32_t k, bl_spec *spec) {
    spec->variant = "rocksdb";
    spec->m = 8 * bl_max_u64(body_bytes, BL_ROCKSDB_LINE_BYTES);
    spec->k = k;
    spec->slot_bits = 0;
}

static bl_status parse_bloom_trailer(const uint8_t *trailer, uint64_t body_bytes, bl_spec *spec,
                                     bl_error *error) {
    const uint32_t k = trailer[2];
    if (trailer[0] != BLOOM_MARKER || (trailer[1] | trailer[3] | trailer[4]) != 0 || k == 0 ||
        k > BL_ROCKSDB_MAX_K)
        return bl_fail(error, BL_CORRUPT, "not a RocksDB filter of format_version 5 or later");
    if (body_bytes % BL_ROCKSDB_LINE_BYTES != 0)
        return bl_fail_corrupt(error, "the size is not a multiple of %" PRIu32 " bytes",
                               BL_ROCKSDB_LINE_BYTES);
    set_bloom_spec(body_bytes, k, spec);
    return BL_OK;
}

/* optimize_filters_for_memory may round a block up beyond the last column. Those words are unused.
 */
static bl_status parse_ribbon_trailer(const uint8_t *trailer, bl_framing *framing, bl_spec *spec,
                                      bl_error *error) {
    const uint64_t group_count = bl_load_u32(trailer + 1) >> 8;
    const uint64_t word_count = framing->body_bytes / BL_ROCKSDB_WORD_BYTES;
    const uint64_t max_used_word_count = BL_RIBBON_MAX_COLUMNS * group_count;
    if (word_count == 0 || framing->body_bytes % BL_ROCKSDB_WORD_BYTES != 0)
        return bl_fail_corrupt(
            error, "a Ribbon solution of %" PRIu64 " bytes is not a positive multiple of %" PRIu32,
            framing->body_bytes, BL_ROCKSDB_WORD_BYTES);
    if (group_count < BL_ROCKSDB_MIN_GROUPS || word_count > 2 * max_used_word_count)
        return bl_fail_corrupt(
            error, "num_blocks is %" PRIu64 ", too few for a Ribbon solution of %" PRIu64 " bytes",
            group_count, framing->body_bytes);
    const uint64_t used_word_count = bl_min_u64(word_count, max_used_word_count);
    framing->body_bytes = used_word_count * BL_ROCKSDB_WORD_BYTES;
    framing->trailer_bytes += (word_count - used_word_count) * BL_ROCKSDB_WORD_BYTES;
    spec->variant = "rocksdb-ribbon";
    spec->m = group_count * BL_RIBBON_WIDTH;
    spec->k = 0;
    spec->slot_bits = (double)used_word_count / (double)group_count;
    return BL_OK;
}

bl_status bl_parse_rocksdb_block(const bl_input_edges *edges, bl_framing *framing, bl_spec *spec,
                                 bl_error *error) {
    if (edges->size_bytes == 0 || bl_is_rocksdb_match_all_block(edges)) {
        *framing = (bl_framing){.trailer_bytes = edges->size_bytes};
        set_bloom_spec(0, DEFAULT_K, spec);
        return BL_OK;
    }
    if (edges->size_bytes < BL_ROCKSDB_TRAILER_BYTES)
        return bl_fail(error, BL_CORRUPT, "not a RocksDB filter: it is shorter than a trailer");
    *framing = (bl_framing){.body_bytes = edges->size_bytes - BL_ROCKSDB_TRAILER_BYTES,
                            .trailer_bytes = BL_ROCKSDB_TRAILER_BYTES};
    const uint8_t *trailer = get_trailer(edges);
    return trailer[0] == RIBBON_MARKER
               ? parse_ribbon_trailer(trailer, framing, spec, error)
               : parse_bloom_trailer(trailer, framing->body_bytes, spec, error);
}
