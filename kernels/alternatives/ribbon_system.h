/* A Ribbon linear system over GF(2), and the layout of its solution. These are independent of how a
 * variant derives an equation from a key.
 *
 * A key is a 64-bit word. It gives a start slot, 128 coefficients with bit 0 set, and a 32-bit
 * result: the slots start + i, for each set coefficient i, must xor to that result. */
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BL_RIBBON_WIDTH 128
#define BL_RIBBON_MAX_COLUMNS 32
#define BL_RIBBON_BLOCK_SLOTS 32
#define BL_RIBBON_WINDOW_BLOCKS 5 /* that an equation spans */

/* A lookup reads all blocks of its window, even if the start is aligned and the last one has no
 * coefficient. It may also read this many bytes after the last of them. */
#define BL_RIBBON_OVERREAD_BYTES 32

/* The solver may read this many words after the last one of a system. */
#define BL_RIBBON_PADDING_WORDS 8

/* A block has one 32-bit word for each column: bit i of word j is bit j of its slot i. Blocks of 32
 * slots put eight columns into one 256-bit vector, and keep a window within 20 bytes a column. */
typedef struct bl_ribbon_layout {
    uint32_t column_count;
    uint32_t narrow_block_count; /* the first blocks, which lack the last column */
} bl_ribbon_layout;

/* Returns the index of the first 32-bit word of a block. */
static inline uint64_t bl_get_ribbon_word_index(bl_ribbon_layout layout, uint64_t block) {
    return block * layout.column_count -
           (block < layout.narrow_block_count ? block : layout.narrow_block_count);
}

/* The equation whose lowest coefficient is at one slot; all zero if the slot is free. The
 * coefficients are aligned to the block of that slot. */
typedef struct bl_ribbon_row {
    uint32_t coefficients[BL_RIBBON_WINDOW_BLOCKS];
    uint32_t result;
} bl_ribbon_row;

/* The start of a word is the high half of word * start_count. */
typedef struct bl_ribbon_system {
    uint64_t block_count;
    uint64_t start_count; /* below 2^32, and at most 32 * block_count - 127 */
    uint64_t *words;      /* in the order of the blocks of their starts */
    uint32_t *block_ends; /* for each block, the index after its last word */
    bl_ribbon_row *rows;  /* one for each slot */
} bl_ribbon_system;

/* Writes the rows. Returns false if the equations are inconsistent. */
typedef bool bl_band_ribbon_fn(const bl_ribbon_system *system);

/* Writes the solution of the rows to the blocks of `cells` from `first_block` on. Free slots are
 * zero, so the solution depends only on the set of equations. */
typedef void bl_back_substitute_fn(const bl_ribbon_system *system, bl_ribbon_layout layout,
                                   uint64_t first_block, uint8_t *cells);
bl_back_substitute_fn *bl_select_back_substitution_kernel(const bl_isa *isa);

#ifdef __cplusplus
}
#endif
