#include "tests/variants/reference_ribbon.h"

#include <string.h>

#include "tests/variants/fixtures.h"

static constexpr uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;
static const uint64_t bumped_block_counts[] = {0, 1, 2, 8};

typedef struct layer {
    uint64_t first_block;
    uint64_t shard_count;
    uint64_t shard_block_count;
} layer;

typedef struct format {
    layer bumping;
    layer seeded;
    uint64_t column_count;
    uint64_t narrow_block_count;
    uint64_t trailer_offset;
    uint64_t seeds_offset;
    uint64_t codes_offset;
    uint64_t shard_code_bytes;
} format;

typedef struct shard_key {
    uint64_t shard;
    uint64_t digest;
} shard_key;

typedef struct equation {
    uint64_t word;
    uint64_t start; /* within its shard */
    __uint128_t coefficients;
    uint32_t result;
} equation;

static layer make_layer(uint64_t first_block, uint64_t block_count) {
    const uint64_t shard_count = (block_count + 2047) / 2048;
    return (layer){first_block, shard_count, block_count / shard_count};
}

static format get_format(const bl_shape *shape) {
    const uint64_t block_count = shape->m / 32;
    format f = {};
    if (strstr(shape->variant, "bumping=on") != nullptr)
        f.bumping = make_layer(0, block_count - 5 - block_count / 28);
    const uint64_t first_seeded_block = f.bumping.shard_count * f.bumping.shard_block_count;
    f.seeded = make_layer(first_seeded_block, block_count - first_seeded_block);
    f.shard_code_bytes = (f.bumping.shard_block_count + 31) / 32;
    const uint64_t used_bytes =
        16 + f.seeded.shard_count + f.bumping.shard_count * f.shard_code_bytes;
    f.trailer_offset = shape->bytes - (used_bytes < 32 ? 32 : (used_bytes + 3) / 4 * 4);
    f.seeds_offset = f.trailer_offset + 16;
    f.codes_offset = f.seeds_offset + f.seeded.shard_count;
    f.column_count = (f.trailer_offset / 4 + block_count - 1) / block_count;
    f.narrow_block_count = f.column_count * block_count - f.trailer_offset / 4;
    return f;
}

uint64_t get_ribbon_trailer_offset(const bl_shape *shape) {
    return get_format(shape).trailer_offset;
}

static uint64_t get_column_count(const format *f, uint64_t slot) {
    return f->column_count - (slot / 32 < f->narrow_block_count);
}

static uint64_t get_bit_index(const format *f, uint64_t slot, uint64_t column) {
    const uint64_t block = slot / 32;
    const uint64_t narrow_count = block < f->narrow_block_count ? block : f->narrow_block_count;
    return (block * f->column_count - narrow_count + column) * 32 + slot % 32;
}

static uint64_t get_first_slot(layer shards, uint64_t shard) {
    return (shards.first_block + shard * shards.shard_block_count) * 32;
}

static shard_key map_to_shard(layer shards, uint64_t partition_seed, uint64_t low, uint64_t high) {
    const uint64_t product = low * (2 * partition_seed + 1) * GOLDEN_RATIO;
    return (shard_key){(product >> 32) * shards.shard_count >> 32, product ^ product << 32 ^ high};
}

static equation make_equation(layer shards, uint64_t digest, uint64_t shard_seed) {
    const uint64_t word = (digest ^ shard_seed * 0x9e3779b1) * 0x6f4f2a35;
    const uint64_t low = (word ^ word >> 32) * 0x4cf5ad43;
    const uint64_t high = (low ^ low >> 32) * 0x7feb352d;
    return (equation){.word = word,
                      .start = (__uint128_t)word * (32 * shards.shard_block_count - 128) >> 64,
                      .coefficients = (__uint128_t)high << 64 | low | 1,
                      .result = high >> 32};
}

static bool is_bumped(const uint8_t *shard_codes, uint64_t start) {
    const uint64_t bucket = start / 256;
    return start % 256 / 32 < bumped_block_counts[shard_codes[bucket / 4] >> bucket % 4 * 2 & 3];
}

/* Returns the xor of the equation's slots and its result, in the first `column_count` columns. */
static uint32_t compute_residual(const format *f, const uint8_t *cells, uint64_t first_slot,
                                 equation e, uint64_t column_count) {
    uint32_t residual = e.result & ((UINT64_C(1) << column_count) - 1);
    for (uint64_t i = 0; i < 128; i++) {
        for (uint64_t column = 0; column < column_count && (e.coefficients >> i & 1) != 0; column++)
            residual ^=
                (uint32_t)is_bit_set(cells, get_bit_index(f, first_slot + e.start + i, column))
                << column;
    }
    return residual;
}

bool lookup_ribbon(const bl_filter *filter, const uint64_t *hash) {
    const format f = get_format(bl_shape_of(filter));
    const uint8_t *cells = bl_cells_of(filter);
    uint64_t partition_seed;
    memcpy(&partition_seed, cells + f.trailer_offset + 8, sizeof partition_seed);
    uint64_t low = hash[0];
    uint64_t high = bl_shape_of(filter)->hash_words == 2 ? hash[1] : 0;
    uint64_t column_count = 0;
    if (f.bumping.shard_count > 0) {
        const shard_key key = map_to_shard(f.bumping, partition_seed, low, high);
        const equation e = make_equation(f.bumping, key.digest, 0);
        const uint64_t first_slot = get_first_slot(f.bumping, key.shard);
        column_count = get_column_count(&f, first_slot + e.start);
        if (!is_bumped(cells + f.codes_offset + key.shard * f.shard_code_bytes, e.start))
            return compute_residual(&f, cells, first_slot, e, column_count) == 0;
        low = e.word;
        high = 0;
    }
    const shard_key key = map_to_shard(f.seeded, partition_seed, low, high);
    const equation e = make_equation(f.seeded, key.digest, cells[f.seeds_offset + key.shard]);
    const uint64_t first_slot = get_first_slot(f.seeded, key.shard);
    if (f.bumping.shard_count == 0)
        column_count = get_column_count(&f, first_slot + e.start);
    return compute_residual(&f, cells, first_slot, e, column_count) == 0;
}

/* ---- Building ---- */

/* `rows` has an equation for each slot, with no coefficient if the slot is free. */
static bool insert_equation(equation *rows, equation e) {
    while (e.coefficients != 0 && rows[e.start].coefficients != 0) {
        e.coefficients ^= rows[e.start].coefficients;
        e.result ^= rows[e.start].result;
        for (; e.coefficients != 0 && (e.coefficients & 1) == 0; e.coefficients >>= 1)
            e.start++;
    }
    if (e.coefficients != 0)
        rows[e.start] = e;
    return e.coefficients != 0 || e.result == 0;
}

/* Leaves out the keys that `shard_codes` bumps, unless that is nullptr. */
static bool solve_shard(const format *f, layer shards, uint64_t shard, uint64_t shard_seed,
                        const uint8_t *shard_codes, const shard_key *keys, size_t count,
                        uint8_t *cells) {
    const uint64_t slot_count = 32 * shards.shard_block_count;
    equation *rows = calloc(slot_count, sizeof *rows);
    bool is_consistent = true;
    for (size_t i = 0; i < count && is_consistent; i++) {
        const equation e = make_equation(shards, keys[i].digest, shard_seed);
        if (keys[i].shard == shard && (shard_codes == nullptr || !is_bumped(shard_codes, e.start)))
            is_consistent = insert_equation(rows, e);
    }
    const uint64_t first_slot = get_first_slot(shards, shard);
    for (uint64_t slot = slot_count; is_consistent && slot-- > 0;) {
        const uint64_t column_count = get_column_count(f, first_slot + slot);
        const uint32_t value = compute_residual(f, cells, first_slot, rows[slot], column_count);
        for (uint64_t column = 0; column < column_count; column++) {
            const uint64_t bit_index = get_bit_index(f, first_slot + slot, column);
            cells[bit_index / 8] |= (value >> column & 1) << bit_index % 8;
        }
    }
    free(rows);
    return is_consistent;
}

static void choose_codes(const format *f, const int64_t *block_key_counts, int64_t max_backlog,
                         uint8_t *shard_codes) {
    memset(shard_codes, 0, f->shard_code_bytes);
    int64_t backlog = 0;
    for (uint64_t first = 0; first < f->bumping.shard_block_count; first += 8) {
        for (uint32_t code = 0;; code++) {
            int64_t new_backlog = backlog;
            bool is_within_limit = true;
            for (uint64_t i = 0; i < 8 && first + i < f->bumping.shard_block_count; i++) {
                new_backlog += (i < bumped_block_counts[code] ? 0 : block_key_counts[first + i]);
                new_backlog = new_backlog < 32 ? 0 : new_backlog - 32;
                is_within_limit &= new_backlog <= max_backlog;
            }
            if (is_within_limit || code == 3) {
                shard_codes[first / 32] |= code << first / 8 % 4 * 2;
                backlog = new_backlog;
                break;
            }
        }
    }
}

/* Replaces `keys` with those of the seeded layer, and returns their count. */
static size_t solve_bumping_layer(const format *f, uint64_t partition_seed, shard_key *keys,
                                  size_t count, uint8_t *cells) {
    for (uint64_t shard = 0; shard < f->bumping.shard_count; shard++) {
        int64_t block_key_counts[2048] = {};
        for (size_t i = 0; i < count; i++)
            block_key_counts[make_equation(f->bumping, keys[i].digest, 0).start / 32] +=
                keys[i].shard == shard;
        uint8_t *codes = cells + f->codes_offset + shard * f->shard_code_bytes;
        int64_t max_backlog = 108;
        do {
            choose_codes(f, block_key_counts, max_backlog, codes);
            max_backlog -= 16;
        } while (!solve_shard(f, f->bumping, shard, 0, codes, keys, count, cells));
    }
    size_t bumped_count = 0;
    for (size_t i = 0; i < count; i++) {
        const equation e = make_equation(f->bumping, keys[i].digest, 0);
        if (is_bumped(cells + f->codes_offset + keys[i].shard * f->shard_code_bytes, e.start))
            keys[bumped_count++] = map_to_shard(f->seeded, partition_seed, e.word, 0);
    }
    return bumped_count;
}

uint8_t *build_ribbon_cells(const bl_shape *shape, uint64_t partition_seed, const uint64_t *hashes,
                            size_t count) {
    const format f = get_format(shape);
    const bool has_bumping = f.bumping.shard_count > 0;
    uint8_t *cells = calloc(shape->bytes, 1);
    memcpy(cells + f.trailer_offset, (const uint64_t[]){count, partition_seed}, 16);
    shard_key *keys = calloc(count + 1, sizeof *keys);
    for (size_t i = 0; i < count; i++, hashes += shape->hash_words)
        keys[i] = map_to_shard(has_bumping ? f.bumping : f.seeded, partition_seed, hashes[0],
                               shape->hash_words == 2 ? hashes[1] : 0);
    if (has_bumping)
        count = solve_bumping_layer(&f, partition_seed, keys, count, cells);
    uint64_t seed = 0;
    for (uint64_t shard = 0; shard < f.seeded.shard_count && seed < 256; shard++) {
        seed = 0;
        while (seed < 256 && !solve_shard(&f, f.seeded, shard, seed, nullptr, keys, count, cells))
            seed++;
        cells[f.seeds_offset + shard] = seed;
    }
    free(keys);
    if (seed < 256)
        return cells;
    free(cells);
    return nullptr;
}
