#include "datasets/dataset.h"

#include <math.h>
#include <stdckdint.h>

#include "common/arithmetic.h"
#include "common/error.h"
#include "common/format.h"
#include "datasets/generators.h"
#include "datasets/key_table.h"

static constexpr uint64_t MAX_SAMPLE_COUNT = 4096;
static constexpr double SAMPLE_MARGIN = 1.02;

/* Enough that a timed loop repeats no key, unless the keys are long. */
static constexpr uint64_t MAX_DERIVED_KEY_COUNT = 1 << 20;
static constexpr uint64_t MAX_DERIVED_BYTES = 256 * MIB;

struct dataset {
    dataset_info info;
    char *name;
    key_generator generator; /* all zero for a file */
    key_set set;
    key_span span; /* of a file */
};

static bool is_64_bit(bl_key_type type) {
    return type == BL_KEY_U64 || type == BL_KEY_I64;
}

static bool produces_key_type(const key_generator *generator, bl_key_type type) {
    if (type == BL_KEY_TEXT || type == generator->key_type)
        return true;
    if (!generator->fill_u64)
        return generator->key_type == BL_KEY_HEX && !is_integer_key_type(type) &&
               get_key_type_bytes(type) == generator->storage_bytes_per_key;
    const bool fits_32_bits = generator->is_dense && generator->key_count <= UINT64_C(1) << 32;
    return is_64_bit(type) || (is_integer_key_type(type) && fits_32_bits);
}

static const char *get_default_generator_name(bl_key_type type) {
    if (get_key_type_bytes(type) == sizeof(uint32_t))
        return "ids:2^32";
    return type == BL_KEY_UUID ? "uuid" : type == BL_KEY_F64 ? "bytes:8" : "random";
}

static bool open_generator(dataset *source, const dataset_request *request, GError **error) {
    key_generator *generator = &source->generator;
    if (!init_generator(generator, source->name, request->seed, error)) {
        g_prefix_error(error, "--keys '%s': ", source->name);
        return false;
    }
    const bl_key_type type = request->format.type;
    if (request->negative_path || request->format.column)
        return set_error(error, "%s requires --keys to be a file, but '%s' is a generator",
                         request->negative_path ? "--absent" : "--column", source->name);
    if (get_key_type_bytes(type) == sizeof(uint32_t) && generator->stride == 1)
        generator->key_count = UINT64_C(1) << 32;
    if (!produces_key_type(generator, type))
        return set_error(error, "--key-type '%s': the generator '%s' produces %s keys",
                         key_type_names[type], source->name, key_type_names[generator->key_type]);
    source->info = (dataset_info){
        .negative_source = NEGATIVES_GENERATED,
        .key_type = type == BL_KEY_TEXT ? generator->key_type : type,
        .key_count = generator->key_count,
        .max_positive_count = generator->key_count - 1,
        .mean_key_bytes = generator->storage_bytes_per_key,
    };
    return true;
}

static bool open_files(dataset *source, const dataset_request *request, GError **error) {
    const key_set *set = &source->set;
    if (!g_str_equal(source->name, "-") && !g_file_test(source->name, G_FILE_TEST_EXISTS))
        return set_error(error, "--keys '%s': no such file, and the generators are %s",
                         source->name, GENERATOR_NAMES);
    if (!load_key_set(&source->set, request, error))
        return false;
    const bool uses_holdout = !request->negative_path;
    if (set->positive_count == 0)
        return set_error(error, "%s: the file contains no keys", source->name);
    if (uses_holdout && set->positive_count == 1)
        return set_error(error, "%s: one key is too few for a holdout; set --absent", source->name);
    if (!uses_holdout && set->positive_count == set->count)
        return set_error(error, "%s: no negative keys: every key is also in %s",
                         request->negative_path, source->name);
    source->span = compute_key_span(set->bytes, set->count, request->format.type);
    source->info = (dataset_info){
        .negative_source = uses_holdout ? NEGATIVES_HELD_OUT : NEGATIVES_FROM_FILE,
        .key_type = request->format.type,
        .key_count = set->count,
        .max_positive_count = set->positive_count - uses_holdout,
        .default_positive_count = uses_holdout ? set->positive_count / 2 : set->positive_count,
        .duplicate_count = set->duplicate_count,
        .overlap_count = set->overlap_count,
        .digest = set->digest,
        .input_summary = set->input_summary,
        .mean_key_bytes = get_mean_key_bytes(set),
    };
    return true;
}

dataset *open_dataset(const dataset_request *request, GError **error) {
    g_autoptr(dataset) source = g_new0(dataset, 1);
    source->name =
        g_strdup(request->name ? request->name : get_default_generator_name(request->format.type));
    if (!(is_generator_name(source->name) ? open_generator : open_files)(source, request, error))
        return nullptr;
    source->info.name = source->name;
    source->info.is_u64 = is_64_bit(source->info.key_type);
    return g_steal_pointer(&source);
}

void free_dataset(dataset *source) {
    if (!source)
        return;
    clear_key_set(&source->set);
    g_free(source->name);
    g_free(source);
}

dataset *wrap_key_set(const key_set *set, bl_key_type type) {
    const dataset source = {.info = {.key_type = type,
                                     .is_u64 = is_64_bit(type),
                                     .key_count = set->count,
                                     .mean_key_bytes = get_mean_key_bytes(set)},
                            .set = *set};
    return g_memdup2(&source, sizeof source);
}

/* Makes the keys from index `positive_count` on the negative keys. Takes ownership of `origin`. */
static void end_holdout(dataset *source, uint64_t positive_count, char *origin) {
    dataset_info *info = &source->info;
    source->set.positive_count = info->max_positive_count = info->default_positive_count =
        positive_count;
    info->key_count = source->set.count;
    info->negative_source = NEGATIVES_FROM_FILE;
    info->negative_origin = g_intern_string(origin);
    g_free(origin);
}

static bool add_negative_key(const dataset *source, key_table *table, bl_key key, GError **error) {
    return intern_key(table, key) != KEY_NOT_FOUND ||
           set_error(error, "%s: no memory for the negative keys; use a sample", source->name);
}

bool use_trace_negatives(dataset *source, const key_set *trace_keys, const char *trace_path,
                         GError **error) {
    const uint64_t positive_count = source->set.count;
    g_auto(key_table) table = {.set = &source->set};
    for (size_t i = 0; i < trace_keys->count; i++)
        if (!add_negative_key(source, &table, get_set_key(trace_keys, i), error))
            return false;
    if (source->set.count == positive_count)
        return derive_negative_keys(source, positive_count, error);
    g_autofree char *name = g_path_get_basename(trace_path);
    end_holdout(source, positive_count,
                g_strdup_printf("the %s distinct keys of the trace %s that are not members",
                                format_count(source->set.count - positive_count).text, name));
    return true;
}

/* An integer is drawn from the span of the file's keys, which is widened if they are dense. Any
 * other key keeps its size, and has its last 8 bytes replaced. */
bool derive_negative_keys(dataset *source, uint64_t positive_count, GError **error) {
    const uint64_t file_key_count = source->set.count;
    const uint64_t attempt_count =
        MIN(MAX_DERIVED_KEY_COUNT, MAX_DERIVED_BYTES / (source->info.mean_key_bytes + 1));
    const uint64_t span_count = MAX(source->span.count, 2 * file_key_count);
    g_auto(key_table) table = {.set = &source->set};
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (uint64_t i = 0; i < attempt_count; i++) {
        const bl_key original = get_set_key(&source->set, i % file_key_count);
        const uint64_t random = get_random_u64(source->info.digest, i);
        const uint64_t suffix =
            GUINT64_TO_LE(source->span.count ? source->span.first + random % span_count : random);
        const size_t suffix_bytes = MIN(original.size_bytes, sizeof suffix);
        g_byte_array_append(g_byte_array_set_size(bytes, 0), original.data,
                            (guint)(original.size_bytes - suffix_bytes));
        g_byte_array_append(bytes, (const guint8 *)&suffix, (guint)suffix_bytes);
        if (!add_negative_key(source, &table, (bl_key){bytes->data, bytes->len}, error))
            return false;
    }
    end_holdout(source, positive_count,
                g_strdup_printf("%s altered copies of the file's keys, none of which is a member",
                                format_count(source->set.count - file_key_count).text));
    return true;
}

const dataset_info *get_dataset_info(const dataset *source) {
    return &source->info;
}

key_range get_negative_key_range(const dataset *source, uint64_t positive_count) {
    const bool has_negative_file = source->info.negative_source == NEGATIVES_FROM_FILE;
    const uint64_t first = has_negative_file ? source->set.positive_count : positive_count;
    return (key_range){first, source->info.key_count - first};
}

key_span get_dataset_span(const dataset *source, uint64_t positive_count) {
    const key_generator *generator = &source->generator;
    uint64_t last = 0;
    if (generator->stride)
        return (key_span){0, ckd_mul(&last, positive_count - 1, generator->stride) ? 0 : last + 1};
    return generator->is_dense ? (key_span){0, generator->key_count} : source->span;
}

uint64_t estimate_mean_key_bytes(const dataset *source, uint64_t positive_count) {
    if (get_key_type_bytes(source->info.key_type) > 0)
        return get_key_type_bytes(source->info.key_type);
    g_autofree void *storage = g_malloc(get_storage_bytes_per_key(source));
    positive_count = CLAMP(positive_count, 1, source->info.max_positive_count);
    const uint64_t step = div_ceil(positive_count, MAX_SAMPLE_COUNT);
    double total_bytes = 0;
    uint64_t sample_count = 0;
    for (uint64_t i = 0; i < positive_count; i += step, sample_count++) {
        bl_key key;
        load_dataset_keys(source, i, 1, &key, storage);
        total_bytes += (double)key.size_bytes;
    }
    return (uint64_t)ceil(total_bytes / (double)sample_count * (step > 1 ? SAMPLE_MARGIN : 1));
}

size_t get_storage_bytes_per_key(const dataset *source) {
    return source->generator.storage_bytes_per_key;
}

void load_dataset_u64(const dataset *source, uint64_t first, size_t count, uint64_t *values) {
    if (source->generator.fill_u64) {
        source->generator.fill_u64(&source->generator, first, count, values);
        return;
    }
    const uint64_t *stored_values = (const uint64_t *)source->set.bytes + first;
    for (size_t i = 0; i < count; i++)
        values[i] = GUINT64_FROM_LE(stored_values[i]);
}

void load_dataset_keys(const dataset *source, uint64_t first, size_t count, bl_key *keys,
                       void *storage) {
    if (source->generator.fill_text) {
        source->generator.fill_text(&source->generator, first, count, keys, storage);
    } else if (source->generator.fill_u64) {
        uint64_t *values = storage;
        load_dataset_u64(source, first, count, values);
        const size_t key_bytes = source->info.is_u64 ? sizeof(uint64_t) : sizeof(int32_t);
        for (size_t i = 0; i < count; i++) {
            /* A 32-bit key overwrites the high half of the one before it. */
            const uint64_t value = GUINT64_TO_LE(values[i]);
            keys[i] =
                (bl_key){memcpy((char *)storage + i * key_bytes, &value, sizeof value), key_bytes};
        }
    } else {
        for (size_t i = 0; i < count; i++)
            keys[i] = get_set_key(&source->set, first + i);
    }
}
