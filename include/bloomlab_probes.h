/* The arithmetic of one key in the default forms of classic, blocked, register and split-block, as
 * docs/layouts.md defines it. It is private to bloomlab_inline.h and the library's kernels.
 *
 * It has no include guard, since the kernels include it once for each instruction set, each time in
 * another namespace. The includer provides <stdbool.h>, <stddef.h>, <stdint.h> and the intrinsics.
 * It also defines BL_PROBE_ISA as one of the values below, and BL_PROBE_HAS_BMI2 as 0 or 1. */

/* NOLINTBEGIN(portability-simd-intrinsics) */

#define BL_PROBE_ISA_PORTABLE 0
#define BL_PROBE_ISA_NEON 1
#define BL_PROBE_ISA_SSE2 2
#define BL_PROBE_ISA_SSSE3 3
#define BL_PROBE_ISA_AVX2 4

#ifdef __OPTIMIZE__
#define BL_ALWAYS_INLINE static inline __attribute__((always_inline))
#define BL_UNROLL_8 _Pragma("GCC unroll 8")
#else
#define BL_ALWAYS_INLINE static inline
#define BL_UNROLL_8
#endif

#ifdef __cplusplus
#define BL_CAST(type, value) static_cast<type>(value)
#else
#define BL_CAST(type, value) ((type)(value))
#endif

#define BL_REPEAT_U8(value) (UINT64_C(0x0101010101010101) * (value))
#define BL_REPEAT_U16(value) (UINT64_C(0x0001000100010001) * (value))

/* ---- From a key to a hash, an index and a stream of probe positions ---- */

#define BL_MIX_FACTOR_1 0x6c8e9cf5
#define BL_MIX_FACTOR_2 0x5a3d74cb
#define BL_MIX_FACTOR_3 0x7b46e52d
#define BL_MULFOLD_FACTOR_1 UINT64_C(0x9e3779b97f4a7c15)
#define BL_MULFOLD_FACTOR_2 UINT64_C(0xb7e151628aed2a6b)
#define BL_STREAM_FACTOR 0x6f4f2a35
#define BL_STREAM_SHIFT 28
#define BL_MAX_RANGE_32 (UINT64_C(1) << 23)

BL_ALWAYS_INLINE uint64_t bl_get_high_half(uint64_t word) {
    uint64_t shift = 32; /* NOLINT(misc-const-correctness) */
#if BL_PROBE_HAS_BMI2
    __asm__("" : "+r"(shift)); /* SHRX needs no copy of its operand, unlike a shift by a constant */
#endif
    return word >> shift;
}

BL_ALWAYS_INLINE uint64_t bl_fold_word(uint64_t word) {
    return word ^ bl_get_high_half(word);
}

/* The default hash of 8-byte keys, from the fold of the key xor the seed. */
BL_ALWAYS_INLINE uint64_t bl_mix_folded_key(uint64_t folded_key) {
    const uint64_t word = bl_fold_word(folded_key * BL_MIX_FACTOR_1);
    return bl_fold_word(word * BL_MIX_FACTOR_2) * BL_MIX_FACTOR_3;
}

BL_ALWAYS_INLINE uint64_t bl_mix_key(uint64_t hash_seed, uint64_t key) {
    return bl_mix_folded_key(bl_fold_word(key ^ hash_seed));
}

/* Returns the XOR of the halves of the 128-bit product. */
BL_ALWAYS_INLINE uint64_t bl_fold_product(uint64_t word, uint64_t factor) {
#if BL_PROBE_HAS_BMI2
    uint64_t low;
    uint64_t high;
    __asm__("mulx{ %3, %0, %1| %1, %0, %3}" : "=r"(low), "=r"(high) : "d"(word), "r"(factor));
    return low ^ high;
#else
    const __uint128_t product = BL_CAST(__uint128_t, word) * factor;
    return BL_CAST(uint64_t, product ^ product >> 64);
#endif
}

/* The hash mulfold of 8-byte keys. Its scalar latency is 11 cycles, and that of the default 15. */
BL_ALWAYS_INLINE uint64_t bl_mulfold_key(uint64_t hash_seed, uint64_t key) {
    return bl_fold_product(bl_fold_product(key ^ hash_seed, BL_MULFOLD_FACTOR_1),
                           BL_MULFOLD_FACTOR_2);
}

BL_ALWAYS_INLINE uint64_t bl_seed_stream(uint64_t low, uint64_t high) {
    return (low ^ high) * BL_STREAM_FACTOR;
}

BL_ALWAYS_INLINE uint64_t bl_advance_stream(uint64_t stream) {
    const uint64_t product = stream * BL_STREAM_FACTOR;
    return product ^ product >> BL_STREAM_SHIFT;
}

/* A round is eight probes, each of which takes one byte of a stream word. */
typedef struct bl_probe_params {
    uint64_t *words;          /* the cells */
    uint64_t range;           /* the block count, or m for classic */
    uint64_t range_hash_mask; /* the hash bits that select an index below `range` */
    uint64_t unused_mask;     /* 0xff in each byte of the last round that is beyond probe k */
    uint64_t k;
} bl_probe_params;

/* `is_range_32` is whether range <= BL_MAX_RANGE_32. */
BL_ALWAYS_INLINE bl_probe_params bl_make_probe_params(void *cells, uint64_t range, bool is_range_32,
                                                      uint32_t k) {
    static const uint64_t unused_masks[8] = {0,
                                             UINT64_MAX << 8,
                                             UINT64_MAX << 16,
                                             UINT64_MAX << 24,
                                             UINT64_MAX << 32,
                                             UINT64_MAX << 40,
                                             UINT64_MAX << 48,
                                             UINT64_MAX << 56};
    const bl_probe_params params = {BL_CAST(uint64_t *, cells), range,
                                    is_range_32 ? UINT64_MAX << 32 : UINT64_MAX,
                                    unused_masks[k % 8], k};
    return params;
}

BL_ALWAYS_INLINE uint64_t bl_reduce_hash(const bl_probe_params *params, uint64_t hash) {
    const uint64_t hash_bits = hash & params->range_hash_mask;
#if BL_PROBE_HAS_BMI2
    /* GCC emits MUL, whose fixed registers cost copies. */
    uint64_t index;
    __asm__("mulx{ %2, %0, %0| %0, %0, %2}" : "=r"(index) : "d"(params->range), "r"(hash_bits));
    return index;
#else
    return BL_CAST(uint64_t, BL_CAST(__uint128_t, hash_bits) * params->range >> 64);
#endif
}

/* ---- Vectors. Each type has the operators &, | and ~. ---- */

#undef BL_X86
#if BL_PROBE_ISA == BL_PROBE_ISA_AVX2
typedef __m256i bl_vector;
#define BL_X86(operation) _mm256_##operation
#elif BL_PROBE_ISA >= BL_PROBE_ISA_SSE2
typedef __m128i bl_vector;
#define BL_X86(operation) _mm_##operation
#elif BL_PROBE_ISA == BL_PROBE_ISA_NEON
typedef uint64x2_t bl_vector;
#else
typedef uint64_t bl_vector;
#endif
#define BL_VECTOR_WORDS (sizeof(bl_vector) / 8)

BL_ALWAYS_INLINE const uint8_t *bl_get_bytes(const void *source) {
    return BL_CAST(const uint8_t *, source);
}

BL_ALWAYS_INLINE bl_vector bl_load_vector(const void *source) {
    bl_vector vector;
    __builtin_memcpy(&vector, source, sizeof vector);
    return vector;
}

/* Cells are stored as members of these types, which cannot alias the parameters. So a loop of
 * inserts can keep those in registers, and takes a third less time. Cells are loaded as plain words
 * or bytes, which alias both types. */
typedef struct bl_stored_word {
    uint64_t bits;
} bl_stored_word;

#if BL_PROBE_ISA == BL_PROBE_ISA_PORTABLE
typedef bl_stored_word bl_stored_vector;
#else
typedef uint64_t bl_vector_bits __attribute__((vector_size(sizeof(bl_vector))));
typedef struct bl_stored_vector {
    bl_vector_bits bits;
} bl_stored_vector;
#endif

BL_ALWAYS_INLINE void bl_store_word(void *destination, uint64_t word) {
    BL_CAST(bl_stored_word *, destination)->bits = word;
}

/* `words` is aligned to a vector. */
BL_ALWAYS_INLINE void bl_or_into_words(void *words, bl_vector mask) {
    mask |= bl_load_vector(words);
    bl_stored_vector result;
    __builtin_memcpy(&result, &mask, sizeof mask);
    BL_CAST(bl_stored_vector *, words)->bits = result.bits;
}

BL_ALWAYS_INLINE bl_vector bl_broadcast_word(uint64_t word) {
#if BL_PROBE_ISA >= BL_PROBE_ISA_SSE2
    return BL_X86(set1_epi64x)(BL_CAST(int64_t, word));
#elif BL_PROBE_ISA == BL_PROBE_ISA_NEON
    return vdupq_n_u64(word);
#else
    return word;
#endif
}

/* Returns whether `actual` has every bit of `required`. */
BL_ALWAYS_INLINE bool bl_has_all_bits(bl_vector actual, bl_vector required) {
#if BL_PROBE_ISA == BL_PROBE_ISA_AVX2
    return _mm256_testc_si256(actual, required) != 0;
#elif BL_PROBE_ISA >= BL_PROBE_ISA_SSE2
    return _mm_movemask_epi8(_mm_cmpeq_epi8(required & ~actual, _mm_setzero_si128())) == 0xffff;
#elif BL_PROBE_ISA == BL_PROBE_ISA_NEON
    const uint32x4_t unset_bits = vreinterpretq_u32_u64(required & ~actual);
    return vgetq_lane_u64(vreinterpretq_u64_u32(vpmaxq_u32(unset_bits, unset_bits)), 0) == 0;
#else
    return (required & ~actual) == 0;
#endif
}

/* Combines two such tests, since the transfer to a scalar register is the costliest step. */
BL_ALWAYS_INLINE void bl_append_test(bl_vector *actual, bl_vector *required, bl_vector next_actual,
                                     bl_vector next_required) {
    *required = (*required & ~*actual) | (next_required & ~next_actual);
    *actual = bl_broadcast_word(0);
}

/* ---- One round. bl_test_* returns whether all the bits that bl_set_* would set are set. ---- */

/* The probes of a round that are in use, in two forms. A `count` above 8 means 8. */
typedef struct bl_round {
    uint64_t count;
    uint64_t unused_mask;
} bl_round;

/* split-block: byte j of `positions`, mod 32, is a bit of 32-bit sector j. Returns the vector of
 * the mask that starts at word `word_index` of the block. */
BL_ALWAYS_INLINE bl_vector bl_make_sector_mask(uint64_t positions, size_t word_index) {
#if BL_PROBE_ISA == BL_PROBE_ISA_AVX2
    const __m256i bytes = _mm256_shuffle_epi8(bl_broadcast_word(positions >> 16 * word_index),
                                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return _mm256_sllv_epi32(_mm256_set1_epi32(1), bytes & _mm256_set1_epi32(31));
#elif BL_PROBE_ISA >= BL_PROBE_ISA_SSE2
    /* SSE has no shift by lane, so this builds the float -2^index and converts it. The positive
     * 2^31 would overflow, and raise a floating-point exception. */
    const __m128i zero = _mm_setzero_si128();
    const __m128i bytes = _mm_cvtsi64_si128(BL_CAST(int64_t, positions &BL_REPEAT_U8(31)));
    const __m128i high_halves = _mm_add_epi16(_mm_slli_epi16(_mm_unpacklo_epi8(bytes, zero), 7),
                                              _mm_set1_epi16(-0x4080)); /* that of -1.0f */
    const __m128i floats = word_index == 0 ? _mm_unpacklo_epi16(zero, high_halves)
                                           : _mm_unpackhi_epi16(zero, high_halves);
    return _mm_sub_epi32(zero, _mm_cvttps_epi32(_mm_castsi128_ps(floats)));
#elif BL_PROBE_ISA == BL_PROBE_ISA_NEON
    const int16x8_t indexes = vmovl_s8(vcreate_s8(positions & BL_REPEAT_U8(31)));
    const int32x4_t shifts =
        word_index == 0 ? vmovl_s16(vget_low_s16(indexes)) : vmovl_high_s16(indexes);
    return vreinterpretq_u64_u32(vshlq_u32(vdupq_n_u32(1), shifts));
#else
    const uint64_t pair = positions >> 16 * word_index;
    return UINT64_C(1) << pair % 32 | UINT64_C(1) << 32 << (pair >> 8) % 32;
#endif
}

BL_ALWAYS_INLINE void bl_set_sectors(uint64_t *block, uint64_t positions) {
    BL_UNROLL_8
    for (size_t i = 0; i < 4; i += BL_VECTOR_WORDS)
        bl_or_into_words(block + i, bl_make_sector_mask(positions, i));
}

BL_ALWAYS_INLINE bool bl_test_sectors(const uint64_t *block, uint64_t positions) {
    bl_vector actual = bl_load_vector(block);
    bl_vector required = bl_make_sector_mask(positions, 0);
    BL_UNROLL_8
    for (size_t i = BL_VECTOR_WORDS; i < 4; i += BL_VECTOR_WORDS)
        bl_append_test(&actual, &required, bl_load_vector(block + i),
                       bl_make_sector_mask(positions, i));
    return bl_has_all_bits(actual, required);
}

/* Returns `word` with bit `bit_index` mod 64 set. */
BL_ALWAYS_INLINE uint64_t bl_set_bit(uint64_t word, uint64_t bit_index) {
#ifdef __x86_64__
    /* GCC emits AND, SHL and OR instead, which makes a call a third slower. */
    __asm__("bts{ %1, %0| %0, %1}" : "+r"(word) : "r"(bit_index) : "cc");
    return word;
#else
    return word | UINT64_C(1) << bit_index % 64;
#endif
}

/* register: each byte of `positions`, mod 64, is a bit of the word. */
#if BL_PROBE_ISA == BL_PROBE_ISA_AVX2
/* Returns the mask, spread over four lanes. A shift by 64 or more yields 0. */
BL_ALWAYS_INLINE __m256i bl_make_word_masks(uint64_t positions, bl_round probes) {
    const __m256i bytes = (bl_broadcast_word(positions) & _mm256_set1_epi8(63)) |
                          bl_broadcast_word(probes.unused_mask);
    /* Index j - 256 zero-extends byte j. */
    const __m256i low = _mm256_shuffle_epi8(bytes, _mm256_setr_epi64x(-256, -255, -254, -253));
    const __m256i high = _mm256_shuffle_epi8(bytes, _mm256_setr_epi64x(-252, -251, -250, -249));
    return _mm256_sllv_epi64(bl_broadcast_word(1), low) |
           _mm256_sllv_epi64(bl_broadcast_word(1), high);
}

BL_ALWAYS_INLINE uint64_t bl_make_word_mask(uint64_t positions, bl_round probes) {
    const __m256i masks = bl_make_word_masks(positions, probes);
    const __m128i pair = _mm256_castsi256_si128(masks) | _mm256_extracti128_si256(masks, 1);
    return BL_CAST(uint64_t, _mm_cvtsi128_si64(pair | _mm_unpackhi_epi64(pair, pair)));
}

BL_ALWAYS_INLINE bool bl_test_word(uint64_t word, uint64_t positions, bl_round probes) {
    return bl_has_all_bits(bl_broadcast_word(word), bl_make_word_masks(positions, probes));
}
#else
BL_ALWAYS_INLINE uint64_t bl_make_word_mask(uint64_t positions, bl_round probes) {
    uint64_t mask = 0;
    BL_UNROLL_8
    for (size_t probe = 0; probe < 8; probe++) {
        mask = bl_set_bit(mask, positions >> 8 * probe);
        if (probe + 1 == probes.count)
            break;
    }
    return mask;
}

BL_ALWAYS_INLINE bool bl_test_word(uint64_t word, uint64_t positions, bl_round probes) {
    return (bl_make_word_mask(positions, probes) & ~word) == 0;
}
#endif

/* blocked: probe j has byte j of two stream words.
 *   byte_word: bits 0-3, the byte within a 16-byte quarter; bit 7, the half of the block
 *   cell_word: bits 0-2, the bit within that byte;          bit 3, the quarter within the half */
BL_ALWAYS_INLINE uint64_t bl_compute_byte_indexes(uint64_t byte_word, uint64_t cell_word) {
    return (byte_word & BL_REPEAT_U8(15)) | (cell_word << 1 & BL_REPEAT_U8(16)) |
           (byte_word >> 2 & BL_REPEAT_U8(32));
}

/* Sets or tests one probe at a time. */
BL_ALWAYS_INLINE bool bl_probe_line_words(uint64_t *line, uint64_t byte_word, uint64_t cell_word,
                                          bl_round probes, bool is_insert) {
    const uint64_t byte_indexes = bl_compute_byte_indexes(byte_word, cell_word);
    const uint64_t bit_indexes =
        (byte_word << 3 & BL_REPEAT_U8(0x38)) | (cell_word & BL_REPEAT_U8(7));
    uint64_t hit_bit = 1;
    BL_UNROLL_8
    for (size_t probe = 0; probe < 8; probe++) {
        uint64_t *const word = line + (byte_indexes >> 8 * probe) / 8 % 8;
        if (is_insert)
            bl_store_word(word, bl_set_bit(*word, bit_indexes >> 8 * probe));
        else
            hit_bit &= *word >> (bit_indexes >> 8 * probe) % 64;
        if (probe + 1 == probes.count)
            break;
    }
    return hit_bit != 0;
}

#define BL_MASK_LINE(low, high, bit)                                                               \
    {0, UINT64_C(low) << (56 + (bit)), 0, UINT64_C(high) << (56 + (bit))}
#define BL_MASK_ROW(...) {BL_MASK_LINE(__VA_ARGS__), {0}, {0}, BL_MASK_LINE(__VA_ARGS__)}
#define BL_MASK_ROWS(low, high)                                                                    \
    BL_MASK_ROW(low, high, 0), BL_MASK_ROW(low, high, 1), BL_MASK_ROW(low, high, 2),               \
        BL_MASK_ROW(low, high, 3), BL_MASK_ROW(low, high, 4), BL_MASK_ROW(low, high, 5),           \
        BL_MASK_ROW(low, high, 6), BL_MASK_ROW(low, high, 7)

BL_ALWAYS_INLINE void bl_set_line(uint64_t *line, uint64_t byte_word, uint64_t cell_word,
                                  bl_round probes) {
#if BL_PROBE_ISA == BL_PROBE_ISA_PORTABLE
    bl_probe_line_words(line, byte_word, cell_word, probes, true);
#else
    /* The lower half of a probe's mask is at offset cell_word * 256 + (byte_word ^ 15), and its
     * upper half 64 bytes later. No such load crosses a cache line. */
    static const uint64_t mask_table[16][4][8]
        __attribute__((aligned(64))) = {BL_MASK_ROWS(1, 0), BL_MASK_ROWS(0, 1)};
    const uint8_t *const table = bl_get_bytes(mask_table);
    const uint64_t flipped = byte_word ^ BL_REPEAT_U8(15);
    const uint64_t even_offsets =
        (flipped & BL_REPEAT_U16(0x8f)) | (cell_word << 8 & BL_REPEAT_U16(0xf00));
    const uint64_t odd_offsets =
        (flipped >> 8 & BL_REPEAT_U16(0x8f)) | (cell_word & BL_REPEAT_U16(0xf00));
    bl_vector masks[8 / BL_VECTOR_WORDS];
    BL_UNROLL_8
    for (size_t i = 0; i < 8 / BL_VECTOR_WORDS; i++)
        masks[i] = bl_broadcast_word(0);
    BL_UNROLL_8
    for (size_t probe = 0; probe < 8; probe++) {
        const uint64_t offsets = probe % 2 == 0 ? even_offsets : odd_offsets;
        const uint8_t *const mask = table + (offsets >> probe / 2 * 16 & 0xffff);
        BL_UNROLL_8
        for (size_t i = 0; i < 8; i += BL_VECTOR_WORDS)
            masks[i / BL_VECTOR_WORDS] |= bl_load_vector(mask + i / 4 * 64 + i % 4 * 8);
        if (probe + 1 == probes.count)
            break;
    }
    BL_UNROLL_8
    for (size_t i = 0; i < 8; i += BL_VECTOR_WORDS)
        bl_or_into_words(line + i, masks[i / BL_VECTOR_WORDS]);
#endif
}

BL_ALWAYS_INLINE bool bl_test_line(uint64_t *line, uint64_t byte_word, uint64_t cell_word,
                                   bl_round probes) {
#if BL_PROBE_ISA >= BL_PROBE_ISA_SSSE3
    /* A byte shuffle reads bits 0-3 of an index, and yields 0 if bit 7 is set. */
    static const uint64_t bit_masks[4] = {0x8040201008040201, 0, 0, 0x8040201008040201};
    const bl_vector lower_indexes = bl_broadcast_word(byte_word);
    const bl_vector upper_indexes = lower_indexes ^ BL_X86(set1_epi8)(-128);
    const bl_vector cell_indexes = (bl_broadcast_word(cell_word) & BL_X86(set1_epi8)(15)) |
                                   bl_broadcast_word(probes.unused_mask);
    bl_vector actual[4 / BL_VECTOR_WORDS];
    bl_vector required[4 / BL_VECTOR_WORDS];
    BL_UNROLL_8
    for (size_t part = 0; part < 4 / BL_VECTOR_WORDS; part++) {
        const size_t i = part * BL_VECTOR_WORDS;
        actual[part] = BL_X86(shuffle_epi8)(bl_load_vector(line + i), lower_indexes) |
                       BL_X86(shuffle_epi8)(bl_load_vector(line + 4 + i), upper_indexes);
        required[part] = BL_X86(shuffle_epi8)(bl_load_vector(bit_masks + i), cell_indexes);
        if (part > 0)
            bl_append_test(actual, required, actual[part], required[part]);
    }
    return bl_has_all_bits(actual[0], required[0]);
#elif BL_PROBE_ISA == BL_PROBE_ISA_NEON
    /* A shift by -1, that of an unused probe, yields 0. */
    const uint8x8_t required =
        vshl_u8(vdup_n_u8(1), vcreate_s8((cell_word & BL_REPEAT_U8(7)) | probes.unused_mask));
    const uint8x8_t actual = vqtbl4_u8(vld1q_u8_x4(bl_get_bytes(line)),
                                       vcreate_u8(bl_compute_byte_indexes(byte_word, cell_word)));
    return vget_lane_u64(vreinterpret_u64_u8(vbic_u8(required, actual)), 0) == 0;
#else
    return bl_probe_line_words(line, byte_word, cell_word, probes, false);
#endif
}

/* ---- One key ----
 *
 * Each bl_probe_LAYOUT sets the bits of the hash (`low`, `high`), or returns whether they are set.
 * Its last two arguments are constants: `is_one_round` promises k <= 8, and removes the loop. */

BL_ALWAYS_INLINE bool bl_is_last_round(const bl_probe_params *params, uint64_t first_probe,
                                       bool is_one_round) {
    return is_one_round || first_probe + 8 >= params->k;
}

BL_ALWAYS_INLINE bl_round bl_get_round(const bl_probe_params *params, uint64_t first_probe,
                                       bool is_one_round) {
    const bool is_last = bl_is_last_round(params, first_probe, is_one_round);
    const bl_round probes = {params->k - first_probe, is_last ? params->unused_mask : 0};
    return probes;
}

BL_ALWAYS_INLINE bool bl_probe_split_block(bl_probe_params params, uint64_t low, uint64_t high,
                                           bool is_insert, bool is_one_round) {
    uint64_t *const block = params.words + 4 * bl_reduce_hash(&params, low);
    uint64_t stream = bl_seed_stream(low, high);
    bool is_hit = true;
    for (uint64_t first_probe = 0;; first_probe += 8, stream = bl_advance_stream(stream)) {
        if (is_insert)
            bl_set_sectors(block, stream);
        else
            is_hit &= bl_test_sectors(block, stream);
        if (bl_is_last_round(&params, first_probe, is_one_round))
            return is_hit;
    }
}

BL_ALWAYS_INLINE bool bl_probe_register(bl_probe_params params, uint64_t low, uint64_t high,
                                        bool is_insert, bool is_one_round) {
    uint64_t *const word = params.words + bl_reduce_hash(&params, low);
    uint64_t stream = bl_seed_stream(low, high);
    bool is_hit = true;
    for (uint64_t first_probe = 0;; first_probe += 8, stream = bl_advance_stream(stream)) {
        const bl_round probes = bl_get_round(&params, first_probe, is_one_round);
        if (is_insert)
            bl_store_word(word, *word | bl_make_word_mask(stream, probes));
        else
            is_hit &= bl_test_word(*word, stream, probes);
        if (bl_is_last_round(&params, first_probe, is_one_round))
            return is_hit;
    }
}

BL_ALWAYS_INLINE bool bl_probe_blocked(bl_probe_params params, uint64_t low, uint64_t high,
                                       bool is_insert, bool is_one_round) {
    uint64_t *const line = params.words + 8 * bl_reduce_hash(&params, low);
    uint64_t byte_word = bl_seed_stream(low, high);
    bool is_hit = true;
    for (uint64_t first_probe = 0;; first_probe += 8) {
        const bl_round probes = bl_get_round(&params, first_probe, is_one_round);
        const uint64_t cell_word = bl_advance_stream(byte_word);
        if (is_insert)
            bl_set_line(line, byte_word, cell_word, probes);
        else
            is_hit &= bl_test_line(line, byte_word, cell_word, probes);
        if (bl_is_last_round(&params, first_probe, is_one_round))
            return is_hit;
        byte_word = bl_advance_stream(cell_word);
    }
}

/* Element j is the product of the multipliers that precede probe j of classic. */
static const uint64_t bl_classic_factors[64] = {
    0x0000000000000001, 0x00000000678dde6f, 0x307781c8d1a232a7, 0x7057d82e50bbc82f,
    0xed97333514a40ed1, 0x04739fb780444707, 0x238a8d20ff9d827d, 0x8cc343278b584915,
    0x3594de8f752c498d, 0xa5c1fe7eb0593c1f, 0x5abee623f7f5fc63, 0x2382c7a8cd8da9f9,
    0x2a2d9a136df33c49, 0x858aeb8770f5507f, 0xc57d24243d53445f, 0x900c5eaa092b9859,
    0x798c322efecd1b27, 0x7ef285d9f88e0c05, 0x93a70f73c8a3f703, 0xbf4c4efb0b2c0783,
    0x22651dc25f074c0d, 0x393f16ad4c6e515f, 0x0b09cc63f6099a41, 0x6620fef71c796e75,
    0x7218ab8d13a682c7, 0x2eeffd20118e99a3, 0x14a85e7949d85891, 0xe0211c0eaa1e2d11,
    0xefcf1af1f369930d, 0x709ed58b7dc9f401, 0x0bdd85083834f92f, 0xb68448026e2a9d91,
    0x7cf33cd38143912f, 0xf929fe97cdac7825, 0x763d3edb2671c12b, 0x3c9114495740b37b,
    0x6f9c54f1376230f5, 0x204f02fb3f196d37, 0xa6e1d65064f5da51, 0x8d47d1a53e158d55,
    0x9eece4a575b31783, 0x0207e0f04be209cd, 0x130a143b2c382339, 0xa3c34000a50409dd,
    0x41d39b9113e3bcdd, 0x426d8e16b129194f, 0xdf85ad75db39b603, 0x0e4d9ec157e29391,
    0xccdd2c8c68d9e483, 0xbd3f75afe313889d, 0xb23b6bcaf2e184ad, 0xe515f9ec959c61ad,
    0x9ab2e10fe675e863, 0x5250d3145ffcee01, 0xdbfa1b613a7d78cb, 0x9e02a7a025f8e7f3,
    0x1443180398860caf, 0x91530ffcc1d6781f, 0x7817c4ea088144dd, 0xb2243b7fc76d8ccb,
    0x069c9c3d810049fb, 0xf2ef9ebb53478d23, 0x3bdec8305cec4f53, 0x61c29686d49f1427,
};

BL_ALWAYS_INLINE bool bl_probe_classic(bl_probe_params params, uint64_t low, uint64_t high,
                                       bool is_insert, bool is_one_round) {
    uint64_t hit_bit = 1;
    for (uint64_t first_probe = 0;; first_probe += 8) {
        const uint64_t probe_count = params.k - first_probe;
        BL_UNROLL_8
        for (size_t i = 0; i < 8; i++) {
            const uint64_t cell =
                bl_reduce_hash(&params, low * bl_classic_factors[first_probe + i] ^ high);
            uint64_t *const word = params.words + cell / 64;
            if (is_insert)
                bl_store_word(word, *word | UINT64_C(1) << cell % 64);
            else
                hit_bit &= *word >> cell % 64;
            if (i + 1 == probe_count || (is_one_round && i == 7))
                return hit_bit != 0;
            /* A branch on each probe would be mispredicted half the time; on four, it rarely is. */
            if (i % 4 == 3 && hit_bit == 0)
                return false;
        }
    }
}

/* NOLINTEND(portability-simd-intrinsics) */
