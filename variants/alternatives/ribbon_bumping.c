#include "variants/alternatives/ribbon_bumping.h"

#include "variants/arithmetic.h"

constexpr uint32_t WHOLE_BUCKET_CODE = 3;

/* Advances *backlog over the blocks [first, end) under `code`, and returns its maximum. */
static int64_t advance_backlog(const uint32_t *block_ends, uint64_t first, uint64_t end,
                               uint32_t code, int64_t *backlog) {
    int64_t max_backlog = 0;
    for (uint64_t block = first; block < end; block++) {
        const uint32_t word_count = block_ends[block] - (block > 0 ? block_ends[block - 1] : 0);
        *backlog += (bl_is_block_bumped(code, block) ? 0 : (int64_t)word_count);
        *backlog = *backlog > BL_RIBBON_BLOCK_SLOTS ? *backlog - BL_RIBBON_BLOCK_SLOTS : 0;
        max_backlog = *backlog > max_backlog ? *backlog : max_backlog;
    }
    return max_backlog;
}

static void select_codes(const bl_ribbon_system *system, int64_t max_backlog, uint8_t *codes) {
    int64_t backlog = 0;
    for (uint64_t bucket = 0; bucket * BL_BUCKET_BLOCKS < system->block_count; bucket++) {
        const uint64_t first = bucket * BL_BUCKET_BLOCKS;
        const uint64_t end = bl_min_u64(first + BL_BUCKET_BLOCKS, system->block_count);
        const int64_t initial_backlog = backlog;
        uint32_t code = 0;
        while (advance_backlog(system->block_ends, first, end, code, &backlog) > max_backlog &&
               code < WHOLE_BUCKET_CODE) {
            backlog = initial_backlog;
            code++;
        }
        const uint32_t shift = bucket % BL_BUMP_CODES_PER_BYTE * 2;
        uint8_t *byte = &codes[bucket / BL_BUMP_CODES_PER_BYTE];
        *byte = (uint8_t)((shift == 0 ? 0 : *byte) | code << shift);
    }
}

size_t bl_bump_ribbon_words(const bl_ribbon_system *system, int64_t max_backlog, uint8_t *codes,
                            uint64_t *bumped_words) {
    select_codes(system, max_backlog, codes);
    uint32_t bumped_count = 0;
    uint32_t first = 0;
    for (uint64_t block = 0; block < system->block_count; block++) {
        const uint32_t end = system->block_ends[block];
        const bool is_bumped = bl_is_block_bumped(bl_get_bump_code(codes, block), block);
        memmove(is_bumped ? bumped_words + bumped_count : system->words + first - bumped_count,
                system->words + first, (end - first) * sizeof *system->words);
        bumped_count += is_bumped ? end - first : 0;
        system->block_ends[block] = end - bumped_count;
        first = end;
    }
    return bumped_count;
}
