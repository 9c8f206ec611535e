/* Operations on the offsets and bitmaps of a column. */
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bl_offset_pattern {
    BL_OFFSETS_INVALID, /* one is negative, or less than the one before it */
    BL_OFFSETS_MIXED,
    BL_OFFSETS_UNIFORM, /* all rows have the same size */
} bl_offset_pattern;

/* Both take `count` rows from `first_row` on. */
typedef struct bl_offset_ops {
    bl_offset_pattern (*classify)(const void *offsets, size_t first_row, size_t count);
    void (*convert_to_keys)(const uint8_t *data, const void *offsets, size_t first_row,
                            size_t count, bl_key *keys);
} bl_offset_ops;

typedef struct bl_column_ops {
    bl_offset_ops offsets32;
    bl_offset_ops offsets64;
    /* Writes the count + 1 differences from offsets[0], which must fit 32 bits. */
    void (*narrow_offsets)(const int64_t *offsets, size_t count, uint32_t *narrowed);
    /* ANDs `count` bits with those of `mask` from `first_mask_bit` on, clears the rest of the last
     * byte, and returns the number still set. */
    size_t (*mask_bits)(uint8_t *bits, size_t count, const uint8_t *mask, size_t first_mask_bit);
    /* Writes first_index + i for each set bit i < count, and returns their number. May overwrite
     * all `count` entries of `indexes`. */
    size_t (*select_bits)(const uint8_t *bits, size_t count, uint32_t first_index,
                          uint32_t *indexes);
} bl_column_ops;

const bl_column_ops *bl_select_column_kernel(const bl_isa *isa);

#ifdef __cplusplus
}
#endif
