/* Prepares the words of a Ribbon system for banding. */
#pragma once

#include "kernels/alternatives/ribbon_system.h"

/* Sets system->words and system->block_ends from `count` < 2^32 words, without duplicates. Returns
 * the number of distinct words. */
size_t bl_sort_ribbon_words(const bl_ribbon_system *system, const uint64_t *words, size_t count);
