#include "harness/engine/inline_loops.h"

#include "bloomlab_inline.h"

/* `suffix` ends the names of the calls of one hash. */
#define DEFINE_KEY_LOOPS(name, suffix)                                                             \
    static size_t insert_##name##_##suffix(bl_view view, const uint64_t *keys, size_t count) {     \
        for (size_t i = 0; i < count; i++)                                                         \
            bl_##name##_add_##suffix(&view, keys[i]);                                              \
        return count;                                                                              \
    }                                                                                              \
    static size_t look_up_##name##_##suffix(bl_view view, const uint64_t *keys, size_t count) {    \
        size_t hit_count = 0;                                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            hit_count += bl_##name##_may_contain_##suffix(&view, keys[i]);                         \
        return hit_count;                                                                          \
    }

#define DEFINE_LAYOUT_LOOPS(name)                                                                  \
    DEFINE_KEY_LOOPS(name, u64)                                                                    \
    DEFINE_KEY_LOOPS(name, u64_mulfold)                                                            \
    static size_t look_up_##name##_hashes(bl_view view, const uint64_t *hashes, size_t count) {    \
        size_t hit_count = 0;                                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            hit_count += bl_##name##_may_contain_hash(&view, hashes + i);                          \
        return hit_count;                                                                          \
    }

DEFINE_LAYOUT_LOOPS(classic)
DEFINE_LAYOUT_LOOPS(blocked)
DEFINE_LAYOUT_LOOPS(register)
DEFINE_LAYOUT_LOOPS(split_block)

typedef size_t word_loop(bl_view view, const uint64_t *words, size_t count);

#define LAYOUT_LOOPS(name)                                                                         \
    {{insert_##name##_u64, insert_##name##_u64_mulfold},                                           \
     {look_up_##name##_u64, look_up_##name##_u64_mulfold},                                         \
     look_up_##name##_hashes}

static const struct {
    word_loop *insert_keys[2]; /* with the default hash, and with mulfold */
    word_loop *look_up_keys[2];
    word_loop *look_up_hashes; /* of one word, like those of both hashes */
} layout_loops[] = {
    [BL_VIEW_CLASSIC] = LAYOUT_LOOPS(classic),
    [BL_VIEW_BLOCKED] = LAYOUT_LOOPS(blocked),
    [BL_VIEW_REGISTER] = LAYOUT_LOOPS(register),
    [BL_VIEW_SPLIT_BLOCK] = LAYOUT_LOOPS(split_block),
};

static bl_view get_view(bl_filter *filter) {
    bl_view view;
    (void)bl_get_view(filter, &view); /* the caller has checked the shape */
    return view;
}

static size_t run_key_loop(bl_filter *filter, const uint64_t *keys, size_t key_count, timed_op op) {
    const bl_view view = get_view(filter);
    const bool is_mulfold = view.hash == BL_VIEW_HASH_MULFOLD;
    return op == OP_INSERT
               ? layout_loops[view.layout].insert_keys[is_mulfold](view, keys, key_count)
               : layout_loops[view.layout].look_up_keys[is_mulfold](view, keys, key_count);
}

static size_t run_hash_loop(bl_filter *filter, const uint64_t *hashes, size_t key_count) {
    const bl_view view = get_view(filter);
    return layout_loops[view.layout].look_up_hashes(view, hashes, key_count);
}

const inline_loops INLINE_LOOPS_NAME = {run_key_loop, run_hash_loop};
