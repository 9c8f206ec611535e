#include "variants/alternatives/ribbon_sort.h"

#include <string.h>

constexpr uint32_t SEEN_TABLE_BITS = 11;

static uint64_t get_start_block(uint64_t word, uint64_t start_count) {
    return (uint64_t)((__uint128_t)word * start_count >> 64) / BL_RIBBON_BLOCK_SLOTS;
}

static bool contains_word(const uint64_t *words, uint32_t first, uint32_t end, uint64_t word) {
    while (first < end && words[first] != word)
        first++;
    return first < end;
}

/* Equal words are in one block, which has about 32 distinct ones. A table of where each hash value
 * was last seen spares nearly all words the search of their block. */
static size_t remove_duplicates(const bl_ribbon_system system) {
    uint32_t last_seen_ends[1 << SEEN_TABLE_BITS] = {};
    uint32_t distinct_count = 0;
    for (uint64_t block = 0, index = 0; block < system.block_count; block++) {
        const uint32_t block_first = distinct_count;
        for (const uint32_t end = system.block_ends[block]; index < end; index++) {
            const uint64_t word = system.words[index];
            uint32_t *last_seen_end =
                &last_seen_ends[word * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SEEN_TABLE_BITS)];
            if (*last_seen_end > block_first &&
                contains_word(system.words, block_first, *last_seen_end, word))
                continue;
            system.words[distinct_count++] = word;
            *last_seen_end = distinct_count;
        }
        system.block_ends[block] = distinct_count;
    }
    return distinct_count;
}

size_t bl_sort_ribbon_words(const bl_ribbon_system *system, const uint64_t *words, size_t count) {
    const bl_ribbon_system local = *system; /* so that stores cannot alias its members */
    uint32_t *const offsets = local.block_ends;
    memset(offsets, 0, local.block_count * sizeof *offsets);
    for (size_t i = 0; i < count; i++)
        offsets[get_start_block(words[i], local.start_count)]++;
    uint32_t offset = 0;
    for (uint64_t block = 0; block < local.block_count; block++) {
        const uint32_t word_count = offsets[block];
        offsets[block] = offset;
        offset += word_count;
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = words[i];
        local.words[offsets[get_start_block(word, local.start_count)]++] = word;
    }
    return remove_duplicates(local);
}
