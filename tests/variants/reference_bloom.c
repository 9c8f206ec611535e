#include "tests/variants/reference_bloom.h"

#include <stdlib.h>
#include <string.h>

#include <murmurhash.h>
#include <xxhash.h>

#include "tests/variants/fixtures.h"

typedef struct hash128 {
    uint64_t low;
    uint64_t high;
} hash128;

static uint64_t mix_seed(uint64_t seed) {
    uint64_t x = seed + 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static uint64_t fold_halves(uint64_t x) {
    return x ^ x >> 32;
}

static uint64_t multiply_and_fold(uint64_t a, uint64_t b) {
    return a * b ^ (uint64_t)((__uint128_t)a * b >> 64);
}

static hash128 hash_key(const bl_shape *shape, bl_key key) {
    const uint64_t seed = mix_seed(shape->seed);
    if (strcmp(shape->hash, "xxh3-128") == 0) {
        const XXH128_hash_t digest = XXH3_128bits_withSeed(key.data, key.size_bytes, seed);
        return (hash128){digest.low64, digest.high64};
    }
    if (strcmp(shape->hash, "murmur3") == 0) {
        uint64_t words[2];
        lmmh_x64_128(key.data, (unsigned)key.size_bytes, (uint32_t)seed, words);
        return (hash128){words[0], words[1]};
    }
    if (strcmp(shape->hash, "xxh64") == 0)
        return (hash128){XXH64(key.data, key.size_bytes, seed), 0};
    if (strcmp(shape->hash, "xxh3") == 0 || key.size_bytes != 8)
        return (hash128){XXH3_64bits_withSeed(key.data, key.size_bytes, seed), 0};
    uint64_t x;
    memcpy(&x, key.data, sizeof x);
    if (strcmp(shape->hash, "mulfold") == 0)
        return (hash128){
            multiply_and_fold(multiply_and_fold(x ^ seed, 0x9e3779b97f4a7c15), 0xb7e151628aed2a6b),
            0};
    return (hash128){
        fold_halves(fold_halves(fold_halves(x ^ seed) * 0x6c8e9cf5) * 0x5a3d74cb) * 0x7b46e52d, 0};
}

/* Blocked layouts take their probe positions from a stream of 64-bit words derived from `hash`. */
static uint64_t get_probe_stream_byte(hash128 hash, uint32_t word_index, uint32_t byte_index) {
    uint64_t x = (hash.low ^ hash.high) * 0x6f4f2a35;
    for (uint32_t i = 0; i < word_index; i++) {
        x *= 0x6f4f2a35;
        x ^= x >> 28;
    }
    return x >> 8 * byte_index & 0xff;
}

static uint64_t compute_classic_probe(const bl_shape *shape, hash128 hash, uint32_t probe) {
    uint64_t x = hash.low;
    uint64_t power = 1;
    for (uint32_t i = 0; i < probe; i++) {
        power *= 0x9e3779b97f4a7c15;
        x *= power >> 34 | 0x40000001;
    }
    return reduce_to_range(x ^ hash.high, shape->m);
}

static uint64_t compute_blocked_probe(const bl_shape *shape, hash128 hash, uint32_t probe) {
    const bool is_full_cache_line = shape->block_bits == 512;
    const uint32_t word_index = probe / 8 * (is_full_cache_line ? 2 : 1);
    const uint64_t first_byte = get_probe_stream_byte(hash, word_index, probe % 8);
    const uint64_t second_byte = is_full_cache_line
                                     ? get_probe_stream_byte(hash, word_index + 1, probe % 8)
                                     : first_byte / 16;
    const uint64_t byte_index = first_byte % 16 + 16 * (second_byte / 8 % 2) +
                                (is_full_cache_line ? 32 * (first_byte / 128) : 0);
    const uint64_t cells_per_byte = 8 / shape->cell_bits;
    return byte_index * cells_per_byte + second_byte % cells_per_byte;
}

static uint64_t compute_sectorized_probe(const bl_shape *shape, hash128 hash, uint32_t probe) {
    const char *parameter = strstr(shape->variant, "sectors=");
    uint64_t sector_count = strcmp(shape->variant, "split-block") == 0 ? 8 : 1;
    if (parameter != nullptr)
        sector_count = strtoull(parameter + strlen("sectors="), nullptr, 10);
    const uint64_t sector_bits = shape->block_bits / sector_count;
    return probe % sector_count * sector_bits +
           get_probe_stream_byte(hash, probe / 8, probe % 8) % sector_bits;
}

static bool has_sectors(const bl_shape *shape) {
    return is_variant(shape, "register") || is_variant(shape, "split-block");
}

void compute_reference_probes(const bl_shape *shape, bl_key key, uint64_t cell_indexes[BL_MAX_K]) {
    const hash128 hash = hash_key(shape, key);
    const uint64_t cells_per_block = shape->block_bits / shape->cell_bits;
    for (uint32_t probe = 0; probe < shape->k; probe++) {
        if (cells_per_block == 0)
            cell_indexes[probe] = compute_classic_probe(shape, hash, probe);
        else
            cell_indexes[probe] =
                reduce_to_range(hash.low, shape->m / cells_per_block) * cells_per_block +
                (has_sectors(shape) ? compute_sectorized_probe : compute_blocked_probe)(shape, hash,
                                                                                        probe);
    }
}

reference_filter create_reference_filter(const bl_shape *shape) {
    return (reference_filter){*shape, calloc(shape->bytes, 1)};
}

void free_reference_filter(reference_filter *filter) {
    free(filter->cells);
}

static uint32_t get_max_cell_value(const reference_filter *filter) {
    return (1U << filter->shape.cell_bits) - 1;
}

static uint32_t read_cell(const reference_filter *filter, uint64_t cell_index) {
    const uint64_t bit_offset = cell_index * filter->shape.cell_bits;
    return filter->cells[bit_offset / 8] >> bit_offset % 8 & get_max_cell_value(filter);
}

static void update_cells(reference_filter *filter, bl_key key, int delta) {
    uint64_t cell_indexes[BL_MAX_K];
    compute_reference_probes(&filter->shape, key, cell_indexes);
    for (uint32_t probe = 0; probe < filter->shape.k; probe++) {
        const uint64_t bit_offset = cell_indexes[probe] * filter->shape.cell_bits;
        if (read_cell(filter, cell_indexes[probe]) != get_max_cell_value(filter))
            filter->cells[bit_offset / 8] += delta * (1 << bit_offset % 8);
    }
}

/* Whether each probed cell is nonzero. With counts_duplicates, a cell that j probes hit must be at
 * least j, or saturated. */
static bool are_cells_set(const reference_filter *filter, bl_key key, bool counts_duplicates) {
    uint64_t cell_indexes[BL_MAX_K];
    compute_reference_probes(&filter->shape, key, cell_indexes);
    for (uint32_t probe = 0; probe < filter->shape.k; probe++) {
        uint32_t min_value = 1;
        for (uint32_t earlier_probe = 0; counts_duplicates && earlier_probe < probe;
             earlier_probe++)
            min_value += cell_indexes[earlier_probe] == cell_indexes[probe];
        const uint32_t value = read_cell(filter, cell_indexes[probe]);
        if (value < min_value && value != get_max_cell_value(filter))
            return false;
    }
    return true;
}

void add_to_reference(reference_filter *filter, bl_key key) {
    update_cells(filter, key, 1);
}

bool lookup_in_reference(const reference_filter *filter, bl_key key) {
    return are_cells_set(filter, key, false);
}

bool remove_from_reference(reference_filter *filter, bl_key key) {
    if (!are_cells_set(filter, key, true))
        return false;
    update_cells(filter, key, -1);
    return true;
}
