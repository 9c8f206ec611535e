/* Derives the tables and the stash of a windowed cuckoo filter from its m and slot_bits. These
 * rules are part of the file format. */
#pragma once

#include "kernels/alternatives/windowed_cuckoo.h"
#include "variants/variant.h"

constexpr uint32_t BL_WIDTH_UNITS_PER_BIT = 16;

/* Returns shape.slot_bits in units of 1 / BL_WIDTH_UNITS_PER_BIT bits. */
uint32_t bl_get_windowed_width(const bl_config *config);

/* `slot_count` is even, from 4 to 2^32. */
bl_windowed_geometry bl_compute_windowed_geometry(const bl_config *config, uint64_t slot_count);

/* Returns the index of the bit after the last slot. A table without windows has no slots. */
uint64_t bl_get_windowed_slots_end(bl_windowed_geometry geometry);
