#include "cli/filter_tools/filter_build.h"

#include "cli/filter_tools/filter_file.h"
#include "cli/filter_tools/filter_keys.h"
#include "cli/filter_tools/hash_buffer.h"
#include "common/error.h"
#include "common/format.h"
#include "datasets/key_set.h"
#include "datasets/reader/parallel_scan.h"
#include "harness/engine/sizing.h"
#include "harness/system/memory.h"

#define NO_KEYS_FORMAT "there are no keys to size the %s for; %s builds an empty one"

static constexpr double MAX_PLANNED_MULTIPLICITY = 4;
static constexpr size_t CHUNK_KEY_COUNT = 2048;

/* Key i starts at offsets[i], or at i * key_bytes if `offsets` is null. */
static bool add_packed_keys(bl_filter *filter, const char *bytes, const size_t *offsets,
                            size_t key_bytes, size_t key_count, GError **error) {
    bl_status status = BL_OK;
    for (size_t start = 0; start < key_count && status == BL_OK; start += CHUNK_KEY_COUNT) {
        const size_t count = MIN(key_count - start, CHUNK_KEY_COUNT);
        bl_key keys[CHUNK_KEY_COUNT];
        for (size_t i = start; i < start + count; i++)
            keys[i - start] = offsets ? (bl_key){bytes + offsets[i], offsets[i + 1] - offsets[i]}
                                      : (bl_key){bytes + i * key_bytes, key_bytes};
        status = bl_add_many(filter, keys, count);
    }
    return check_insert_status(filter, status, error);
}

/* Builds a bitmap that spans the minimum to the maximum key. */
static bool build_bitmap(bl_spec spec, key_reader *reader, build_result *result, GError **error) {
    size_t count = 0;
    g_autofree char *integers = load_integer_keys(reader, &count, error);
    if (!integers)
        return false;
    if (count == 0)
        return set_error(error, NO_KEYS_FORMAT, "set", "-m M");
    const key_span span = compute_key_span(integers, count, spec.key_type);
    if (span.count == 0 || span.count / 8 > get_available_memory("/").bytes)
        return set_error(
            error, "the key range is too wide for the available memory; use --variant hash-set");
    spec.first_key = span.first;
    spec.m = span.count;
    spec.fpr = 0; /* an exact set meets any target */
    result->filter = create_empty_filter(&spec, error);
    const size_t key_bytes = get_key_type_bytes(spec.key_type);
    if (!result->filter ||
        !add_packed_keys(result->filter, integers, nullptr, key_bytes, count, error))
        return false;
    bl_stats stats;
    bl_stats_of(result->filter, &stats);
    result->exact_key_count = stats.cells_set;
    return true;
}

/* Builds a set that stores its keys, so its size depends on their length. */
static bool build_stored_set(bl_spec spec, key_reader *reader, build_result *result,
                             GError **error) {
    g_auto(key_set) set = {};
    if (!read_key_set(&set, reader, 0, error))
        return false;
    if (set.count == 0)
        return set_error(error, NO_KEYS_FORMAT, "set", "-n N");
    spec.key_bytes = get_mean_key_bytes(&set);
    spec.n = spec.n ? spec.n : set.count;
    result->exact_key_count = set.count;
    result->filter = create_empty_filter(&spec, error);
    return result->filter &&
           add_packed_keys(result->filter, set.bytes, set.offsets, 0, set.count, error);
}

static bl_cost_hints get_cost_hints(const bl_shape *shape) {
    bl_cost_hints hints = {};
    bl_get_cost_hints(shape, &hints, nullptr); /* cannot fail: the library produced the shape */
    return hints;
}

/* Returns a minimal filter with the hash of the final one. Keys are hashed before n is known, so
 * the hash must suit a large n. Rejects a `spec` that is valid for no n before any key is read. */
static bl_filter *create_hasher(bl_spec spec, GError **error) {
    bl_shape shape;
    bl_error detail;
    for (spec.n = 1'000'000; spec.n >= 1; spec.n /= 10)
        if (bl_size(&spec, &shape, &detail) == BL_OK)
            return create_empty_filter(&(bl_spec){.variant = shape.variant,
                                                  .n = 1,
                                                  .fpr = 0.5,
                                                  .hash = get_cost_hints(&shape).large_n_hash,
                                                  .seed = spec.seed,
                                                  .key_type = spec.key_type},
                                       error);
    set_error(error, "%s", detail.message);
    return nullptr;
}

typedef struct hashing_state {
    const bl_filter *hasher;
    const bl_filter *tag_hasher; /* gives a 64-bit tag to precede a narrower hash; else null */
    hash_buffer *buffer;
} hashing_state;

static bool buffer_batch(const record_batch *batch, size_t part_index, void *context,
                         GError **error) {
    const hashing_state *state = context;
    for (size_t start = 0; start < batch->count; start += CHUNK_KEY_COUNT) {
        const size_t count = MIN(batch->count - start, CHUNK_KEY_COUNT);
        uint64_t hashes[2 * CHUNK_KEY_COUNT];
        bl_hash_many(state->hasher, batch->keys + start, count, hashes);
        if (state->tag_hasher) {
            uint64_t tags[CHUNK_KEY_COUNT];
            bl_hash_many(state->tag_hasher, batch->keys + start, count, tags);
            for (size_t i = count; i-- > 0;) {
                hashes[2 * i + 1] = hashes[i];
                hashes[2 * i] = tags[i];
            }
        }
        if (!append_hashes(state->buffer, part_index, hashes, count))
            return set_error(error,
                             "not enough memory for the hashes of more than %s; with -n, a filter "
                             "that is not static needs none",
                             format_plural(get_hash_count(state->buffer), "key").text);
    }
    return true;
}

static hash_buffer *read_hashes(const bl_filter *hasher, key_reader *reader, GError **error) {
    const bl_shape *shape = bl_shape_of(hasher);
    /* A narrow hash collides too often to count distinct keys. */
    const bool needs_tag = get_cost_hints(shape).hash_bits < 64;
    g_autoptr(bl_filter) tag_hasher =
        needs_tag ? create_empty_filter(&(bl_spec){.m = 64, .k = 1}, error) : nullptr;
    if (needs_tag && !tag_hasher)
        return nullptr;
    /* Each insert must be removable, so duplicates are kept. */
    g_autoptr(hash_buffer) buffer =
        create_hash_buffer(shape->hash_words + needs_tag, shape->capabilities & BL_CAN_REMOVE);
    hashing_state state = {hasher, tag_hasher, buffer};
    if (!scan_keys(reader, get_insert_thread_count(hasher), buffer_batch, &state, error))
        return nullptr;
    return g_steal_pointer(&buffer);
}

static bool build_from_hashes(bl_spec spec, size_adjuster *adjust_size, key_reader *reader,
                              build_result *result, GError **error) {
    g_autoptr(bl_filter) hasher = create_hasher(spec, error);
    g_autoptr(hash_buffer) buffer = hasher ? read_hashes(hasher, reader, error) : nullptr;
    if (!buffer)
        return false;
    const bl_shape *hasher_shape = bl_shape_of(hasher);
    const uint64_t distinct_count = count_distinct_hashes(buffer, get_scan_thread_count());
    result->exact_key_count = result->min_key_count = distinct_count;
    /* Duplicates of a key compete for the same slots, so they lower the achievable load. */
    const double total_count = (double)get_hash_count(buffer);
    const double multiplicity = total_count / (double)MAX(distinct_count, 1);
    if (spec.n == 0)
        spec.n = get_cost_hints(hasher_shape).duplicates_use_capacity
                     ? (uint64_t)(total_count * MIN(multiplicity, MAX_PLANNED_MULTIPLICITY))
                     : distinct_count;
    spec.hash = hasher_shape->hash;
    if (spec.n == 0 && spec.m == 0 && spec.bytes == 0)
        return set_error(error, NO_KEYS_FORMAT, "filter", "-n N");

    /* With an explicit size, the count selects k but is not stored: more keys may be added. */
    bl_shape shape;
    if ((hasher_shape->capabilities & BL_IS_BLOOM) && spec.fpr == 0 && spec.bits_per_key == 0 &&
        bl_size(&spec, &shape, nullptr) == BL_OK) {
        spec.n = 0;
        spec.variant = shape.variant;
        spec.k = shape.k;
    }
    if (adjust_size && !adjust_size(&spec, error))
        return false;
    result->filter = create_empty_filter(&spec, error);
    if (!result->filter)
        return false;
    if (bl_shape_of(result->filter)->hash_words != hasher_shape->hash_words)
        return set_error(error, "this key count requires a wider hash; set --hash %s",
                         bl_shape_of(result->filter)->hash);
    const bl_shape *built_shape = bl_shape_of(result->filter);
    const uint64_t scratch_bytes = get_cost_hints(built_shape).build_scratch_bytes;
    if (scratch_bytes > 0 &&
        !check_memory_limit(get_available_memory("/"), built_shape->bytes + scratch_bytes, error))
        return false;
    return check_insert_status(
        result->filter, insert_buffered_hashes(g_steal_pointer(&buffer), result->filter), error);
}

bool build_filter_from_keys(bl_spec spec, size_adjuster *adjust_size, key_reader *reader,
                            build_result *result, GError **error) {
    if (adjust_size && !adjust_size(&spec, error))
        return false;
    const uint32_t capabilities = get_spec_capabilities(&spec);
    const bool has_size = spec.m > 0 || spec.bytes > 0;
    const bool has_range = capabilities & BL_HAS_RANGE;
    const bool needs_key_bytes =
        get_key_type_bytes(spec.key_type) == 0 && (spec.bytes > 0 || spec.bits_per_key > 0);
    if (has_range && !has_size && (spec.n > 0 || spec.bits_per_key > 0))
        return set_error(error,
                         "-n and --bits-per-key do not define a key range; set -m, or omit them");
    if ((capabilities & BL_STORES_KEYS) && (spec.n == 0 || needs_key_bytes))
        return build_stored_set(spec, reader, result, error);
    if (has_range && !has_size)
        return build_bitmap(spec, reader, result, error);
    const bool needs_count =
        spec.n == 0 && !has_range && !(has_size && spec.k > 0 && spec.fpr == 0);
    if (needs_count || (capabilities & BL_IS_STATIC))
        return build_from_hashes(spec, adjust_size, reader, result, error);
    result->filter = create_empty_filter(&spec, error);
    return result->filter &&
           add_filter_keys(result->filter, reader, nullptr, &result->min_key_count, error);
}
