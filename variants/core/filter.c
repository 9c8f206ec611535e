#include "variants/core/filter.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "variants/core/config.h"
#include "variants/core/error.h"
#include "variants/core/memory.h"

void bl_set_seed(bl_filter *filter, uint64_t seed) {
    if (!bl_has_capability(&filter->config, BL_HAS_SEED))
        return;
    filter->config.shape.seed = seed;
    filter->storage.hash_seed = filter->hash_context.seed = bl_scramble_seed(seed);
    const uint64_t hash_seed = filter->storage.hash_seed;
    filter->view_state.key_seed =
        filter->config.hasher->mixes_integers ? bl_fold_word(hash_seed) : hash_seed;
}

/* These three have a kernel's signature, so that the u64 calls need no branch, which costs 5%. */
static bool hash_and_look_up_integer(const bl_storage *storage, uint64_t key) {
    static_assert(offsetof(bl_filter, storage) == 0);
    const bl_filter *filter = (const bl_filter *)storage;
    return bl_look_up_hashed_key(filter, (bl_key){&key, sizeof key}, bl_hash_integer(filter, &key));
}

static bl_status hash_and_insert_integer(bl_storage *storage, uint64_t key) {
    bl_filter *filter = (bl_filter *)storage;
    return bl_insert_hashed_key(filter, (bl_key){&key, sizeof key}, bl_hash_integer(filter, &key));
}

static bl_status record_and_insert_integer(bl_storage *storage, uint64_t key) {
    bl_filter *filter = (bl_filter *)storage;
    filter->has_u64_keys = true;
    filter->add_u64 =
        filter->integer_ops.add != nullptr ? filter->integer_ops.add : hash_and_insert_integer;
    return filter->add_u64(storage, key);
}

void bl_clear_key_kinds(bl_filter *filter) {
    filter->has_u64_keys = false;
    filter->has_i32_keys = false;
    filter->has_other_keys = false;
    filter->add_u64 = record_and_insert_integer;
    filter->view_state.add_u64_path = 0;
    filter->view_state.add_hash_path = 0;
}

static void bind_kernel(bl_filter *filter) {
    const bl_config *config = &filter->config;
    const bl_kernel *kernel = config->select_kernel(filter->isa, config->layout, &filter->storage);
    /* A kernel's integer operations compute the default mixer, or else the variant's own hash. */
    if (config->hasher->mixes_integers || bl_has_capability(config, BL_HAS_OWN_HASH))
        filter->integer_ops = kernel->integer_ops;
    if (filter->integer_ops.may_contain == nullptr)
        filter->integer_ops.may_contain = hash_and_look_up_integer;
    filter->hash_ops = kernel->hash_ops;
    filter->key_ops = kernel->key_ops;
    filter->has_fused_mixer = config->hasher->mixes_integers && kernel->integer_ops.add != nullptr;
}

static bl_status init_filter(bl_filter *filter, const bl_config *config, const bl_isa *isa,
                             bl_error *error) {
    const bl_shape *shape = &config->shape;
    *filter = (bl_filter){
        .storage = {.bytes = shape->bytes,
                    .m = shape->m,
                    .k = shape->k,
                    .hash_words = shape->hash_words,
                    .state = config->state},
        .hash_context = {.mix_batch = bl_select_mix_kernel(isa),
                         .compat_ops = bl_select_compat_hash_kernel(isa),
                         .xxh3_ops = bl_select_xxh3_kernel(isa),
                         .column_ops = bl_select_column_kernel(isa),
                         .first_key = shape->first_key,
                         .key_type = shape->key_type},
        .add_u64 = record_and_insert_integer,
        .isa = isa,
        .config = *config,
    };
    bl_set_seed(filter, shape->seed);
    const bl_variant_ops *ops = bl_get_ops(filter);
    const bl_status status = ops->init != nullptr ? ops->init(filter, error) : BL_OK;
    bind_kernel(filter);
    return status;
}

static bool attach_cells(bl_filter *filter, uint8_t *borrowed_cells) {
    bl_storage *storage = &filter->storage;
    if (storage->bytes == 0)
        return true;
    filter->owns_cells = borrowed_cells == nullptr;
    storage->cells = filter->owns_cells ? bl_allocate_zeroed(storage->bytes) : borrowed_cells;
    filter->view_state.params.words = (uint64_t *)storage->cells;
    return storage->cells != nullptr;
}

bl_status bl_create_from_config(const bl_config *config, const bl_isa *isa, uint8_t *borrowed_cells,
                                bl_filter **filter, bl_error *error) {
    *filter = malloc(sizeof **filter);
    bl_status status = *filter != nullptr ? init_filter(*filter, config, isa, error) : BL_OK;
    if (status == BL_OK && (*filter == nullptr || !attach_cells(*filter, borrowed_cells)))
        status = bl_fail_allocation(error, config->shape.bytes, config->form);
    return bl_destroy_on_failure(status, filter);
}

void bl_free(bl_filter *filter) {
    if (filter == nullptr)
        return;
    if (bl_get_ops(filter)->destroy != nullptr)
        bl_get_ops(filter)->destroy(filter);
    if (filter->owns_cells)
        bl_free_memory(filter->storage.cells, filter->storage.bytes);
    if (filter->mapping != nullptr)
        munmap(filter->mapping, filter->mapping_bytes);
    free(filter);
}

bl_status bl_destroy_on_failure(bl_status status, bl_filter **filter) {
    if (status != BL_OK) {
        bl_free(*filter);
        *filter = nullptr;
    }
    return status;
}

void bl_reset(bl_filter *filter, uint64_t seed) {
    bl_set_seed(filter, seed);
    bl_clear_key_kinds(filter);
    if (filter->storage.cells != nullptr)
        memset(filter->storage.cells, 0, filter->storage.bytes);
    if (bl_get_ops(filter)->clear != nullptr)
        bl_get_ops(filter)->clear(filter);
}

bool bl_resize_cells(bl_filter *filter, uint64_t size_bytes) {
    bl_storage *storage = &filter->storage;
    uint8_t *cells = bl_allocate_zeroed(size_bytes);
    if (cells == nullptr)
        return false;
    memcpy(cells, storage->cells, bl_min_u64(size_bytes, storage->bytes));
    if (filter->owns_cells)
        bl_free_memory(storage->cells, storage->bytes);
    filter->owns_cells = true;
    storage->cells = cells;
    storage->bytes = filter->config.shape.bytes = size_bytes;
    return true;
}

bl_status bl_validate_filter(const bl_filter *filter, bl_error *error) {
    if (bl_get_ops(filter)->validate != nullptr)
        return bl_get_ops(filter)->validate(filter, error);
    const bl_storage *storage = &filter->storage;
    for (uint64_t bit = storage->m * filter->config.shape.cell_bits; bit < storage->bytes * 8;
         bit++) {
        if (storage->cells[bit / 8] >> bit % 8 & 1)
            return bl_fail_corrupt(error, "a bit after the last cell is set");
    }
    return BL_OK;
}
