/* bloomlab: single-key calls that the compiler inlines. They need GCC or clang.
 *
 *     bl_view view;
 *     if (bl_get_view(filter, &view) == BL_OK) {
 *         bl_split_block_add_u64(&view, 42);
 *         bool is_hit = bl_split_block_may_contain_u64(&view, 42);
 *     }
 *
 * The calls are at the end of this file. Each has the arguments, the effect and the thread safety
 * of bl_add_u64(), bl_may_contain_u64(), bl_add_hash() or bl_may_contain_hash() on the view's
 * filter. On a view of another layout or hash it calls that function, so a mismatch only costs
 * time.
 *
 * The compiler's options select the instruction set, and bl_spec.isa does not. On x86-64, use
 * -march=x86-64-v3 or later if you can. Loops of inserts are fastest with -O3. */
#ifndef BLOOMLAB_INLINE_H
#define BLOOMLAB_INLINE_H

#include "bloomlab.h"

#if defined(BL_PROBE_ISA) /* a test or a benchmark has chosen */
#elif defined(__x86_64__) && defined(__AVX2__)
#define BL_PROBE_ISA BL_PROBE_ISA_AVX2
#include <immintrin.h>
#elif defined(__x86_64__) && defined(__SSSE3__)
#define BL_PROBE_ISA BL_PROBE_ISA_SSSE3
#include <tmmintrin.h>
#elif defined(__x86_64__) && defined(__SSE2__)
#define BL_PROBE_ISA BL_PROBE_ISA_SSE2
#include <emmintrin.h>
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define BL_PROBE_ISA BL_PROBE_ISA_NEON
#include <arm_neon.h>
#else
#define BL_PROBE_ISA BL_PROBE_ISA_PORTABLE
#endif

#if defined(__x86_64__) && defined(__BMI2__)
#define BL_PROBE_HAS_BMI2 1
#else
#define BL_PROBE_HAS_BMI2 0
#endif

#include "bloomlab_probes.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The layouts that have inline calls: these four variants with their default parameters. */
typedef enum bl_view_layout {
    BL_VIEW_NONE, /* after bl_get_view() has failed */
    BL_VIEW_CLASSIC,
    BL_VIEW_BLOCKED,
    BL_VIEW_REGISTER,
    BL_VIEW_SPLIT_BLOCK
} bl_view_layout;

/* The calls that hash a 64-bit key inline. The hash calls are inline with every hash. */
typedef enum bl_view_hash {
    BL_VIEW_HASH_OTHER,   /* none */
    BL_VIEW_HASH_DEFAULT, /* those that end in _u64 */
    BL_VIEW_HASH_MULFOLD  /* those that end in _u64_mulfold */
} bl_view_hash;

/* Private. It is part of the filter, so views follow every change to that.
 *
 * Programs have these offsets compiled in, so members are only appended. A call runs its inline
 * code only if its path is a BL_VIEW_PATH of its layout. So a library that changes the meaning of
 * another member uses new path values, and programs compiled earlier then call the library. */
typedef struct bl_view_state {
    uint16_t lookup_u64_path;
    uint16_t lookup_hash_path;
    /* 0 until the library has recorded that kind of add, for the key type that a save infers. */
    uint16_t add_u64_path;
    uint16_t add_hash_path;
    uint64_t key_seed;       /* the hash seed, after bl_fold_word() for the default hash */
    uint64_t high_word_mask; /* all ones if a hash has two words, and otherwise 0 */
    bl_probe_params params;
} bl_view_state;

/* `hash` is BL_VIEW_HASH_OTHER in the paths of the hash calls. */
#define BL_VIEW_PATH(layout, hash, is_one_round)                                                   \
    (16 * BL_CAST(int, hash) + 2 * BL_CAST(int, layout) + (is_one_round))

/* A handle that may be copied, and needs no clean-up. It is valid until bl_free() of its filter,
 * also across bl_reset(), bl_copy() and bl_merge(). */
typedef struct bl_view {
    const bl_view_state *state; /* private */
    bl_filter *filter;
    bl_view_layout layout;
    bl_view_hash hash;
    uint64_t reserved;
} bl_view;

/* BL_UNSUPPORTED for a shape without inline calls; *view is then zeroed, and must not be used.
 * It only reads the filter, so it may overlap with lookups. */
BL_API bl_status bl_get_view(bl_filter *filter, bl_view *view);

/* Private: the calls without an inline path. A pure function lets a loop hoist its loads. */
BL_API void bl_view_add_u64(bl_filter *filter, uint64_t key);
BL_API void bl_view_add_hash(bl_filter *filter, const uint64_t *hash);
BL_API __attribute__((pure)) bool bl_view_look_up_u64(const bl_filter *filter, uint64_t key);
BL_API __attribute__((pure)) bool bl_view_look_up_hash(const bl_filter *filter,
                                                       const uint64_t *hash);

#ifdef __cplusplus
}
#endif

/* ---- Private. `layout`, `key_hash`, `is_insert` and `is_one_round` are constants. ---- */

/* With the usual 90%, GCC reloads constants in each iteration of a loop. */
#define BL_ALMOST_ALWAYS(condition) __builtin_expect_with_probability(condition, 1, 0.999)

BL_ALWAYS_INLINE bool bl_probe_layout(const bl_view_state *state, bl_view_layout layout,
                                      uint64_t low, uint64_t high, bool is_insert,
                                      bool is_one_round) {
    if (layout == BL_VIEW_CLASSIC)
        return bl_probe_classic(state->params, low, high, is_insert, is_one_round);
    if (layout == BL_VIEW_BLOCKED)
        return bl_probe_blocked(state->params, low, high, is_insert, is_one_round);
    if (layout == BL_VIEW_REGISTER)
        return bl_probe_register(state->params, low, high, is_insert, is_one_round);
    return bl_probe_split_block(state->params, low, high, is_insert, is_one_round);
}

/* The default hash equals bl_mix_key(), since the fold is linear. Its first shift does not wait for
 * the seed. */
BL_ALWAYS_INLINE uint64_t bl_hash_view_key(const bl_view_state *state, bl_view_hash key_hash,
                                           uint64_t key) {
    if (key_hash == BL_VIEW_HASH_MULFOLD)
        return bl_mulfold_key(state->key_seed, key);
    uint64_t seeded_key = key ^ state->key_seed; /* NOLINT(misc-const-correctness) */
    __asm__("" : "+r"(seeded_key));              /* keeps the order of the two XORs */
    return bl_mix_folded_key(seeded_key ^ bl_get_high_half(key));
}

BL_ALWAYS_INLINE bool bl_run_u64_call(const bl_view *view, bl_view_layout layout,
                                      bl_view_hash key_hash, uint64_t key, bool is_insert) {
    const bl_view_state *const state = view->state;
    const int path = is_insert ? state->add_u64_path : state->lookup_u64_path;
    if (BL_ALMOST_ALWAYS(path == BL_VIEW_PATH(layout, key_hash, 1)))
        return bl_probe_layout(state, layout, bl_hash_view_key(state, key_hash, key), 0, is_insert,
                               true);
    if (__builtin_expect(path == BL_VIEW_PATH(layout, key_hash, 0), 1))
        return bl_probe_layout(state, layout, bl_hash_view_key(state, key_hash, key), 0, is_insert,
                               false);
    if (!is_insert)
        return bl_view_look_up_u64(view->filter, key);
    bl_view_add_u64(view->filter, key);
    return true;
}

BL_ALWAYS_INLINE uint64_t bl_load_high_word(const bl_view_state *state, const uint64_t *hash) {
    return hash[state->high_word_mask & 1] & state->high_word_mask;
}

BL_ALWAYS_INLINE bool bl_run_hash_call(const bl_view *view, bl_view_layout layout,
                                       const uint64_t *hash, bool is_insert) {
    const bl_view_state *const state = view->state;
    const int path = is_insert ? state->add_hash_path : state->lookup_hash_path;
    if (BL_ALMOST_ALWAYS(path == BL_VIEW_PATH(layout, BL_VIEW_HASH_OTHER, 1)))
        return bl_probe_layout(state, layout, *hash, bl_load_high_word(state, hash), is_insert,
                               true);
    if (__builtin_expect(path == BL_VIEW_PATH(layout, BL_VIEW_HASH_OTHER, 0), 1))
        return bl_probe_layout(state, layout, *hash, bl_load_high_word(state, hash), is_insert,
                               false);
    if (!is_insert)
        return bl_view_look_up_hash(view->filter, hash);
    bl_view_add_hash(view->filter, hash);
    return true;
}

/* ---- The calls. `hash` points to bl_shape.hash_words words. ---- */

BL_ALWAYS_INLINE void bl_classic_add_u64(const bl_view *view, uint64_t key) {
    bl_run_u64_call(view, BL_VIEW_CLASSIC, BL_VIEW_HASH_DEFAULT, key, true);
}
BL_ALWAYS_INLINE bool bl_classic_may_contain_u64(const bl_view *view, uint64_t key) {
    return bl_run_u64_call(view, BL_VIEW_CLASSIC, BL_VIEW_HASH_DEFAULT, key, false);
}
BL_ALWAYS_INLINE void bl_classic_add_u64_mulfold(const bl_view *view, uint64_t key) {
    bl_run_u64_call(view, BL_VIEW_CLASSIC, BL_VIEW_HASH_MULFOLD, key, true);
}
BL_ALWAYS_INLINE bool bl_classic_may_contain_u64_mulfold(const bl_view *view, uint64_t key) {
    return bl_run_u64_call(view, BL_VIEW_CLASSIC, BL_VIEW_HASH_MULFOLD, key, false);
}
BL_ALWAYS_INLINE void bl_classic_add_hash(const bl_view *view, const uint64_t *hash) {
    bl_run_hash_call(view, BL_VIEW_CLASSIC, hash, true);
}
BL_ALWAYS_INLINE bool bl_classic_may_contain_hash(const bl_view *view, const uint64_t *hash) {
    return bl_run_hash_call(view, BL_VIEW_CLASSIC, hash, false);
}

BL_ALWAYS_INLINE void bl_blocked_add_u64(const bl_view *view, uint64_t key) {
    bl_run_u64_call(view, BL_VIEW_BLOCKED, BL_VIEW_HASH_DEFAULT, key, true);
}
BL_ALWAYS_INLINE bool bl_blocked_may_contain_u64(const bl_view *view, uint64_t key) {
    return bl_run_u64_call(view, BL_VIEW_BLOCKED, BL_VIEW_HASH_DEFAULT, key, false);
}
BL_ALWAYS_INLINE void bl_blocked_add_u64_mulfold(const bl_view *view, uint64_t key) {
    bl_run_u64_call(view, BL_VIEW_BLOCKED, BL_VIEW_HASH_MULFOLD, key, true);
}
BL_ALWAYS_INLINE bool bl_blocked_may_contain_u64_mulfold(const bl_view *view, uint64_t key) {
    return bl_run_u64_call(view, BL_VIEW_BLOCKED, BL_VIEW_HASH_MULFOLD, key, false);
}
BL_ALWAYS_INLINE void bl_blocked_add_hash(const bl_view *view, const uint64_t *hash) {
    bl_run_hash_call(view, BL_VIEW_BLOCKED, hash, true);
}
BL_ALWAYS_INLINE bool bl_blocked_may_contain_hash(const bl_view *view, const uint64_t *hash) {
    return bl_run_hash_call(view, BL_VIEW_BLOCKED, hash, false);
}

BL_ALWAYS_INLINE void bl_register_add_u64(const bl_view *view, uint64_t key) {
    bl_run_u64_call(view, BL_VIEW_REGISTER, BL_VIEW_HASH_DEFAULT, key, true);
}
BL_ALWAYS_INLINE bool bl_register_may_contain_u64(const bl_view *view, uint64_t key) {
    return bl_run_u64_call(view, BL_VIEW_REGISTER, BL_VIEW_HASH_DEFAULT, key, false);
}
BL_ALWAYS_INLINE void bl_register_add_u64_mulfold(const bl_view *view, uint64_t key) {
    bl_run_u64_call(view, BL_VIEW_REGISTER, BL_VIEW_HASH_MULFOLD, key, true);
}
BL_ALWAYS_INLINE bool bl_register_may_contain_u64_mulfold(const bl_view *view, uint64_t key) {
    return bl_run_u64_call(view, BL_VIEW_REGISTER, BL_VIEW_HASH_MULFOLD, key, false);
}
BL_ALWAYS_INLINE void bl_register_add_hash(const bl_view *view, const uint64_t *hash) {
    bl_run_hash_call(view, BL_VIEW_REGISTER, hash, true);
}
BL_ALWAYS_INLINE bool bl_register_may_contain_hash(const bl_view *view, const uint64_t *hash) {
    return bl_run_hash_call(view, BL_VIEW_REGISTER, hash, false);
}

BL_ALWAYS_INLINE void bl_split_block_add_u64(const bl_view *view, uint64_t key) {
    bl_run_u64_call(view, BL_VIEW_SPLIT_BLOCK, BL_VIEW_HASH_DEFAULT, key, true);
}
BL_ALWAYS_INLINE bool bl_split_block_may_contain_u64(const bl_view *view, uint64_t key) {
    return bl_run_u64_call(view, BL_VIEW_SPLIT_BLOCK, BL_VIEW_HASH_DEFAULT, key, false);
}
BL_ALWAYS_INLINE void bl_split_block_add_u64_mulfold(const bl_view *view, uint64_t key) {
    bl_run_u64_call(view, BL_VIEW_SPLIT_BLOCK, BL_VIEW_HASH_MULFOLD, key, true);
}
BL_ALWAYS_INLINE bool bl_split_block_may_contain_u64_mulfold(const bl_view *view, uint64_t key) {
    return bl_run_u64_call(view, BL_VIEW_SPLIT_BLOCK, BL_VIEW_HASH_MULFOLD, key, false);
}
BL_ALWAYS_INLINE void bl_split_block_add_hash(const bl_view *view, const uint64_t *hash) {
    bl_run_hash_call(view, BL_VIEW_SPLIT_BLOCK, hash, true);
}
BL_ALWAYS_INLINE bool bl_split_block_may_contain_hash(const bl_view *view, const uint64_t *hash) {
    return bl_run_hash_call(view, BL_VIEW_SPLIT_BLOCK, hash, false);
}

#endif
