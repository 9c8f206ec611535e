/* Byte offsets in a saved filter's header. They are copied from docs/file-format.md, not taken from
 * the library, so that the tests detect a change of format. */
#pragma once

#include <stdint.h>
#include <string.h>

enum {
    VERSION_OFFSET = 8,
    KEY_TYPE_OFFSET = 12,
    VARIANT_OFFSET = 16,
    HASH_OFFSET = 80,
    SEED_OFFSET = 96,
    N_OFFSET = 104,
    FPR_OFFSET = 112,
    M_OFFSET = 120,
    K_OFFSET = 128,
    SECTIONS_AFTER_OFFSET = 132,
    CELL_BYTES_OFFSET = 136,
    KEY_COUNT_OFFSET = 144,
    FIRST_KEY_OFFSET = 152,
    SEED_INDEX_OFFSET = 160,
    SLOT_SIXTEENTHS_OFFSET = 164,
    RESERVED_OFFSET = 168,
    CELLS_CHECKSUM_OFFSET = 176,
    HEADER_CHECKSUM_OFFSET = 184,
    HEADER_BYTES = 192,
};

static inline uint64_t read_header_field(const uint8_t *header, size_t offset, size_t size_bytes) {
    uint64_t value = 0;
    memcpy(&value, header + offset, size_bytes);
    return value;
}
