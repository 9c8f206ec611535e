#include "tests/variants/reference_alternatives.h"

#include "tests/variants/fixtures.h"
#include "tests/variants/reference_ribbon.h"

static uint64_t read_bits(const bl_filter *filter, uint64_t first_bit, uint32_t bit_count) {
    uint64_t value = 0;
    for (uint32_t bit = 0; bit < bit_count; bit++)
        value |= (uint64_t)is_bit_set(bl_cells_of(filter), first_bit + bit) << bit;
    return value;
}

static uint64_t read_cell(const bl_filter *filter, uint64_t index) {
    const uint32_t cell_bits = bl_shape_of(filter)->cell_bits;
    return read_bits(filter, index * cell_bits, cell_bits);
}

static uint64_t compute_fingerprint(uint64_t folded_hash, uint32_t fingerprint_bits) {
    return 1 + ((folded_hash & UINT32_MAX) * ((UINT64_C(1) << fingerprint_bits) - 1) >> 32);
}

static uint64_t compute_second_index(uint64_t first_index, uint64_t fingerprint, uint64_t count) {
    const uint64_t mixed = fingerprint * 0x9e3779b1;
    const uint64_t sum = (uint32_t)((mixed ^ mixed >> 23) * 0x85ebca77) * count >> 32 | 1;
    const uint64_t second_index = (sum + count - first_index) % count;
    assert_int_not_equal(first_index, second_index);
    return second_index;
}

static bool lookup_cuckoo(const bl_filter *filter, uint64_t low_hash, uint64_t folded_hash) {
    const bl_shape *shape = bl_shape_of(filter);
    const uint64_t bucket_count = shape->m / 4;
    const uint64_t fingerprint = compute_fingerprint(folded_hash, shape->cell_bits);
    const uint64_t first_bucket = reduce_to_range(low_hash, bucket_count);
    const uint64_t second_bucket = compute_second_index(first_bucket, fingerprint, bucket_count);
    bool is_found = false;
    for (uint64_t slot = 0; slot < 4; slot++)
        is_found |= read_cell(filter, first_bucket * 4 + slot) == fingerprint ||
                    read_cell(filter, second_bucket * 4 + slot) == fingerprint;
    return is_found;
}

static bool lookup_windowed_cuckoo(const bl_filter *filter, uint64_t low_hash,
                                   uint64_t folded_hash) {
    const bl_shape *shape = bl_shape_of(filter);
    const uint64_t sixteenths = (uint64_t)(shape->slot_bits * 16);
    const uint64_t wide_count = (shape->m - 2) / 2 * (sixteenths % 16) / 16 * 2;
    uint64_t window_count = shape->m - 2 - wide_count;
    uint64_t first_window = reduce_to_range(low_hash, shape->m - 2);
    uint32_t slot_bits = sixteenths / 16;
    uint64_t first_bit = 0;
    if (first_window >= window_count) {
        first_bit = (window_count + 1) * slot_bits++;
        first_window -= window_count;
        window_count = wide_count;
    }
    const uint64_t fingerprint = compute_fingerprint(folded_hash, slot_bits - 1);
    const uint64_t windows[] = {first_window,
                                compute_second_index(first_window, fingerprint, window_count)};
    bool is_found = false;
    for (size_t i = 0; i < 4; i++)
        is_found |= read_bits(filter, first_bit + (windows[i / 2] + i % 2) * slot_bits,
                              slot_bits) == 2 * fingerprint + i % 2;
    return is_found;
}

static bool lookup_fuse(const bl_filter *filter, uint32_t seed_index, uint64_t folded_hash) {
    const bl_shape *shape = bl_shape_of(filter);
    int log2_m = 6; /* the smallest filter has 2^6 cells */
    while (shape->m >> (log2_m + 1) != 0)
        log2_m++;
    int log2_segment_length = 37 * log2_m / 64 + 2;
    while (log2_segment_length > 18 || log2_segment_length > log2_m - 2)
        log2_segment_length--;
    const uint64_t segment_length = UINT64_C(1) << log2_segment_length;
    const uint64_t multiplier = (seed_index + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 34 | 0x40000001;
    const uint64_t edge_hash = folded_hash / 64 * 64 * multiplier;
    const uint64_t first_cell = reduce_to_range(edge_hash, shape->m - 2 * segment_length);
    return (read_cell(filter, first_cell) ^
            read_cell(filter, (first_cell + segment_length) ^ (edge_hash >> 6) % segment_length) ^
            read_cell(filter,
                      (first_cell + 2 * segment_length) ^ (edge_hash >> 24) % segment_length)) ==
           (edge_hash ^ edge_hash >> 32) * 0x6f4f2a35 >> (64 - shape->cell_bits);
}

static uint64_t advance_stream_word(uint64_t word) {
    word *= 0x6f4f2a35;
    return word ^ word >> 28;
}

static bool lookup_choices(const bl_filter *filter, uint64_t low_hash, uint64_t folded_hash) {
    const bl_shape *shape = bl_shape_of(filter);
    uint64_t word = advance_stream_word(folded_hash * 0x6f4f2a35);
    const uint64_t block_indexes[] = {reduce_to_range(low_hash, shape->m / 512),
                                      reduce_to_range(word, shape->m / 512)};
    bool block_matches[] = {true, true};
    for (uint32_t probe = 0; probe < shape->k; probe++) {
        word = probe % 4 == 0 ? advance_stream_word(word) : word;
        const uint64_t field = word >> probe % 4 * 16;
        for (size_t i = 0; i < 2; i++)
            block_matches[i] &= read_cell(filter, block_indexes[i] * 512 + (63 - field % 64) * 8 +
                                                      (field >> 7) % 8);
    }
    return block_matches[0] || block_matches[1];
}

bool lookup_in_cells(const bl_filter *filter, uint32_t seed_index, const uint64_t *hash) {
    const bl_shape *shape = bl_shape_of(filter);
    const uint64_t folded_hash = shape->hash_words == 2 ? hash[0] ^ hash[1] : hash[0];
    if (is_variant(shape, "cuckoo"))
        return lookup_cuckoo(filter, hash[0], folded_hash);
    if (is_variant(shape, "windowed-cuckoo"))
        return lookup_windowed_cuckoo(filter, hash[0], folded_hash);
    if (is_variant(shape, "ribbon"))
        return lookup_ribbon(filter, hash);
    if (is_variant(shape, "fuse"))
        return lookup_fuse(filter, seed_index, folded_hash);
    if (!is_variant(shape, "choices"))
        fail_msg("variant %s has no reference lookup", shape->variant);
    return lookup_choices(filter, hash[0], folded_hash);
}
