/* RocksDB's FastLocalBloom, of format_version 5 and later: the content of a full filter block. */
#include <math.h>

#include "variants/compat/compat.h"
#include "variants/compat/rocksdb_block.h"

static double convert_to_millibits(double bits_per_key) {
    return trunc(fmin(fmax(1, bits_per_key), 100) * 1000 + 0.500001);
}

static double compute_k(double bits_per_key) {
    static const double max_millibits_by_k[] = {2080,  3580,  5100,  6640,  8300,  10070,
                                                11720, 14001, 16050, 18300, 22001, 25501};
    const double millibits = convert_to_millibits(bits_per_key);
    for (size_t i = 0; i < BL_ARRAY_LENGTH(max_millibits_by_k); i++) {
        if (millibits <= max_millibits_by_k[i])
            return (double)i + 1;
    }
    return millibits > 50000 ? 24 : floor((millibits - 1) / 2000) - 1;
}

static bl_dimensions size_for_bits_per_key(uint64_t key_count, double bits_per_key) {
    return (bl_dimensions){8 * ceil((double)key_count * convert_to_millibits(bits_per_key) / 8000),
                           compute_k(bits_per_key)};
}

/* An empty RocksDB filter has no cache line. */
static bl_framing get_framing(const bl_filter *filter) {
    static const uint8_t empty_line[BL_ROCKSDB_LINE_BYTES];
    const bl_storage *storage = &filter->storage;
    const bool is_empty = storage->bytes == sizeof empty_line &&
                          memcmp(storage->cells, empty_line, sizeof empty_line) == 0;
    return bl_frame_rocksdb_bloom(is_empty ? 0 : storage->bytes, storage->k);
}

static void finish_import(bl_filter *filter, const bl_input_edges *edges) {
    if (bl_is_rocksdb_match_all_block(edges))
        memset(filter->storage.cells, 0xff, filter->storage.bytes);
}

const bl_variant bl_variant_rocksdb = {
    BL_NAME_WITHOUT_PARAMS("rocksdb"),
    .info.summary = "RocksDB's cache-line filter, bit for bit",
    .info.capabilities = BL_COMPAT_CAPABILITIES | BL_CAN_EXPORT,
    .info.default_bits_per_key = 10,
    .ops = &bl_compat_ops,
    .layout = &(const bl_layout){.cell_bits = 1,
                                 .block_bits = BL_ROCKSDB_LINE_BYTES * 8,
                                 .sector_count = 1},
    .select_kernel = bl_select_rocksdb_kernel,
    .hasher = &bl_hasher_xxph3,
    .max_k = BL_ROCKSDB_MAX_K,
    .sizing = &(const bl_compat_sizing){.unit_bits = BL_ROCKSDB_LINE_BYTES * 8,
                                        .max_bits = UINT64_C(8) * BL_ROCKSDB_MAX_BLOOM_BYTES,
                                        .hash_value_count = 0x1p32,
                                        .step_bits_per_key = 0.01,
                                        .size_for_bits_per_key = size_for_bits_per_key,
                                        .compute_k = compute_k},
    .format = &(const bl_compat_format){.get_framing = get_framing,
                                        .parse_framing = bl_parse_rocksdb_block,
                                        .finish_import = finish_import},
};
