/* The library's part of the inline calls. */
#include "variants/core/filter.h"

bl_status bl_get_view(bl_filter *filter, bl_view *view) {
    const bl_view_state *state = &filter->view_state;
    *view = (bl_view){};
    if (state->lookup_hash_path == 0)
        return BL_UNSUPPORTED;
    *view = (bl_view){.state = state,
                      .filter = filter,
                      .layout = (bl_view_layout)(state->lookup_hash_path / 2),
                      .hash = filter->config.hasher->view_hash};
    return BL_OK;
}

/* An add to a Bloom filter cannot fail. It records its kind of key, so later ones can be inline. */
void bl_view_add_u64(bl_filter *filter, uint64_t key) {
    filter->view_state.add_u64_path = filter->view_state.lookup_u64_path;
    (void)bl_add_u64(filter, key);
}

void bl_view_add_hash(bl_filter *filter, const uint64_t *hash) {
    filter->view_state.add_hash_path = filter->view_state.lookup_hash_path;
    (void)bl_add_hash(filter, hash);
}

bool bl_view_look_up_u64(const bl_filter *filter, uint64_t key) {
    return bl_may_contain_u64(filter, key);
}

bool bl_view_look_up_hash(const bl_filter *filter, const uint64_t *hash) {
    return bl_may_contain_hash(filter, hash);
}
