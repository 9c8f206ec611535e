/* A filter file is one section for the filter, then one for each of its stages. A section is this
 * header, the cells, and zeros up to a multiple of 64 bytes. docs/file-format.md specifies it. */
#pragma once

#include "variants/core/filter.h"

#define BL_FILE_MAGIC "\211BLOOM\r\n"
#define BL_FILE_VERSION 1
#define BL_FILE_ALIGNMENT 64
#define BL_MAX_STAGES 64

/* Written as it is in memory: it has no padding, and the library is little-endian only. */
struct bl_section_header {
    char magic[8];
    uint32_t version;
    uint32_t key_type;
    char variant[64];
    char hash[16];
    uint64_t seed;
    uint64_t n;
    double fpr_target;
    uint64_t m;
    uint32_t k;
    uint32_t sections_after;
    uint64_t cell_bytes;
    uint64_t key_count; /* of a stage; otherwise 0 */
    uint64_t first_key;
    uint32_t seed_index;
    uint32_t slot_sixteenths; /* 16 * bl_spec.slot_bits, if the cells depend on it; otherwise 0 */
    uint32_t reserved[2];
    uint64_t cells_checksum;
    uint64_t header_checksum;
};

static_assert(sizeof(bl_section_header) == (size_t)3 * BL_FILE_ALIGNMENT,
              "cells must stay aligned");

/* Reads every cell, for the checksum. */
bl_section_header bl_make_header(const bl_filter *filter, uint64_t key_count,
                                 uint32_t sections_after);
uint64_t bl_compute_header_checksum(const bl_section_header *header);

/* Completes `config` from the stored m and k, so that a file survives changes to the sizing rules.
 * `sizing_fpr` is 0, except for a variant whose header has no m. */
[[nodiscard]] bl_status bl_resolve_header(const bl_section_header *header, double sizing_fpr,
                                          bl_config *config, bl_error *error);

static inline uint64_t bl_get_padding_bytes(uint64_t cell_bytes) {
    return -cell_bytes % BL_FILE_ALIGNMENT;
}
