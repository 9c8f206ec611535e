/* Reference lookups for the alternatives, written from their layouts in docs/. They share no
 * code with the kernels. Their input is a pre-computed hash; test_bloom_conformance.c checks the
 * hash functions. */
#pragma once

#include "bloomlab.h"

/* Looks `hash` up in bl_cells_of(filter). seed_index is the header field of that name, which only
 * fuse uses. */
bool lookup_in_cells(const bl_filter *filter, uint32_t seed_index, const uint64_t *hash);
