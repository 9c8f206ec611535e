/* Selects the keys that a shard of the bumping layer passes on to the seeded layer. */
#pragma once

#include "kernels/alternatives/ribbon.h"

/* The backlog of a block is the number of equations that start in or before it, and need a pivot
 * after it. Banding fails near a backlog of BL_RIBBON_WIDTH, and half as often for each one less.
 */
#define BL_MAX_RIBBON_BACKLOG 108

/* Bumps as few blocks of each bucket as keep the backlog within `max_backlog`; all if that is
 * negative. Writes the shard's `codes`, moves the bumped words from the sorted `system` to
 * `bumped_words`, and returns their count. */
size_t bl_bump_ribbon_words(const bl_ribbon_system *system, int64_t max_backlog, uint8_t *codes,
                            uint64_t *bumped_words);
