#include "cli/filter_tools/filter_keys.h"

#include <unistd.h>

#include "common/error.h"
#include "datasets/key_options.h"
#include "datasets/reader/parallel_scan.h"
#include "harness/system/cpu_count.h"

static constexpr size_t CHUNK_KEY_COUNT = 4096;

key_reader *open_filter_keys(const option_set *options, const bl_filter *filter,
                             const char *const *paths, GError **error) {
    const bl_key_type type = bl_shape_of(filter)->key_type;
    key_format format = {.type = type};
    if (!read_key_options(options, &format, error))
        return nullptr;
    if (format.type == type)
        return open_key_files(paths, &format, error);
    set_option_error(options, "key-type", error, "the filter has keys of type %s",
                     key_type_names[type]);
    return nullptr;
}

bool stat_key_input(const char *path, struct stat *status) {
    return (is_stdin_path(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool check_insert_status(const bl_filter *filter, bl_status status, GError **error) {
    if (status == BL_FULL)
        return set_error(error,
                         "the filter is full, so nothing was written; build it with a larger -n%s",
                         bl_shape_of(filter)->capabilities & BL_CAN_REMOVE
                             ? ". Each duplicate key uses a slot, and few copies of one key fit"
                             : "");
    return status == BL_OK ||
           set_error(error, "cannot insert more keys: %s", bl_status_text(status));
}

uint32_t get_scan_thread_count(void) {
    const uint32_t cpu_count = get_usable_cpu_count();
    return MIN(cpu_count, MAX_SCAN_THREAD_COUNT);
}

uint32_t get_insert_thread_count(const bl_filter *filter) {
    /* A merge is commutative, and a static build gets all keys at once. */
    const uint32_t order_independent = BL_CAN_MERGE | BL_IS_STATIC;
    return bl_shape_of(filter)->capabilities & order_independent ? get_scan_thread_count() : 1;
}

typedef struct insert_state {
    bl_filter *filter;
    key_type_check *check;
    uint64_t new_key_count;
    GMutex mutex;
} insert_state;

static bl_status add_hashes(insert_state *state, const uint64_t *hashes, size_t count) {
    const bl_shape *shape = bl_shape_of(state->filter);
    if (shape->n == 0 || shape->n > MAX_COUNTED_KEYS || state->new_key_count > shape->n)
        return bl_add_hash_many(state->filter, hashes, count);
    bl_status status = BL_OK;
    for (size_t i = 0; i < count && status == BL_OK; i++, hashes += shape->hash_words) {
        state->new_key_count += !bl_may_contain_hash(state->filter, hashes);
        status = bl_add_hash(state->filter, hashes);
    }
    return status;
}

/* Threads hash concurrently, and access the cells under the mutex. */
static bool add_batch(const record_batch *batch, size_t, void *context, GError **error) {
    insert_state *state = context;
    g_mutex_lock(&state->mutex);
    const bool has_valid_type = check_key_batch(state->check, batch, error);
    g_mutex_unlock(&state->mutex);
    if (!has_valid_type)
        return false;
    bl_status status = BL_OK;
    for (size_t start = 0; start < batch->count && status == BL_OK; start += CHUNK_KEY_COUNT) {
        const size_t count = MIN(batch->count - start, CHUNK_KEY_COUNT);
        uint64_t hashes[2 * CHUNK_KEY_COUNT];
        bl_hash_many(state->filter, batch->keys + start, count, hashes);
        g_mutex_lock(&state->mutex);
        status = add_hashes(state, hashes, count);
        g_mutex_unlock(&state->mutex);
    }
    return check_insert_status(state->filter, status, error);
}

/* An exact set ignores duplicates, so a failed batch can be replayed to find the invalid key. */
static bool add_to_exact_set(bl_filter *filter, key_reader *reader, key_type_check *check,
                             GError **error) {
    for (record_batch batch = {}; !batch.is_last;) {
        if (!read_record_batch(reader, &batch, error) || !check_key_batch(check, &batch, error))
            return false;
        const bl_status status = bl_add_many(filter, batch.keys, batch.count);
        for (size_t i = 0; status == BL_BAD_KEY && i < batch.count; i++)
            if (bl_add(filter, batch.keys[i].data, batch.keys[i].size_bytes) != BL_OK)
                return set_record_error(reader, i, "is outside the range of the filter", error);
        if (!check_insert_status(filter, status, error))
            return false;
    }
    return true;
}

bool add_filter_keys(bl_filter *filter, key_reader *reader, key_type_check *check,
                     uint64_t *min_new_count, GError **error) {
    const bl_shape *shape = bl_shape_of(filter);
    if (shape->capabilities & BL_IS_STATIC)
        return set_error(error,
                         "a %s filter is immutable once it is built; rebuild it from all keys",
                         shape->variant);
    if (shape->capabilities & BL_IS_EXACT)
        return add_to_exact_set(filter, reader, check, error);
    insert_state state = {.filter = filter, .check = check};
    g_mutex_init(&state.mutex);
    const bool success =
        scan_keys(reader, get_insert_thread_count(filter), add_batch, &state, error);
    g_mutex_clear(&state.mutex);
    *min_new_count = state.new_key_count;
    return success;
}
