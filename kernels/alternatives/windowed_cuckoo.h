/* The C interface of the windowed cuckoo kernel. docs/layouts.md specifies the layout. */
#pragma once

#include "kernels/alternatives/alternatives.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The cells are two tables and then the stash. Table 1 has slots one bit wider than table 0, which
 * gives a fractional mean width. A table of w windows has w + 1 slots. */
#define BL_WINDOWED_TABLE_COUNT 2

/* The variant's state. Window counts are even, and only that of table 1 may be 0. */
typedef struct bl_windowed_geometry {
    uint32_t window_counts[BL_WINDOWED_TABLE_COUNT];
    uint32_t slot_bits;      /* of table 0 */
    uint32_t stash_capacity; /* in 64-bit records, which end the cells; at least 2 */
} bl_windowed_geometry;

/* Returns the index of the first bit of a table. */
static inline uint64_t bl_get_windowed_table_offset(bl_windowed_geometry geometry,
                                                    uint64_t table_index) {
    return table_index * (geometry.window_counts[0] + UINT64_C(1)) * geometry.slot_bits;
}

bl_select_kernel_fn bl_select_windowed_cuckoo_kernel;

/* Operations on one table, which may not be empty. */
typedef struct bl_windowed_table_ops {
    bl_cuckoo_occupancy (*compute_occupancy)(const bl_storage *storage, uint32_t table_index);
    /* Returns whether the key of every used slot has a window inside the table. The kernel is
     * memory-safe for any other content. */
    bool (*has_valid_ends)(const bl_storage *storage, uint32_t table_index);
    /* Gives the zeroed table the occupancy of table 0 of `tile`, with arbitrary fingerprints. */
    void (*fill_by_tiling)(bl_storage *storage, uint32_t table_index, const bl_storage *tile);
} bl_windowed_table_ops;

const bl_windowed_table_ops *bl_select_windowed_table_ops(const bl_isa *isa);

#ifdef __cplusplus
}
#endif
