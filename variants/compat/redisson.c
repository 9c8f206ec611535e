/* Redisson's RBloomFilter: a Redis bitmap, and a hash of four fields beside it. */
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "variants/compat/compat.h"
#include "variants/compat/format.h"
#include "variants/hash/java_double.h"

constexpr uint64_t MAX_BITS = UINT32_MAX - 1;
constexpr uint32_t MAX_K = 1074; /* the k for the smallest positive double as FPR */

enum { USES_STRING_CODEC }; /* index of bl_config.options */

enum { FIELD_SIZE, FIELD_ITERATIONS, FIELD_INSERTIONS, FIELD_PROBABILITY };
static const char *const field_names[BL_MAX_SETTINGS] = {"size", "hashIterations",
                                                         "expectedInsertions", "falseProbability"};

static void configure_codec(bl_config *config) {
    if (config->options[USES_STRING_CODEC])
        config->hasher = &bl_hasher_highwayhash_string;
}

static bl_dimensions size_for_fpr(const bl_config *config) {
    const bl_shape *shape = &config->shape;
    const double bits = bl_compute_textbook_bits(shape->n, shape->fpr_target);
    return (bl_dimensions){bits, bl_round_k(bits / (double)shape->n * M_LN2)};
}

/* A Redis string ends with the last byte that was ever set. */
static bl_framing get_framing(const bl_filter *filter) {
    bl_framing framing = {.body_bytes = filter->storage.bytes};
    while (framing.body_bytes > 0 && filter->storage.cells[framing.body_bytes - 1] == 0)
        framing.body_bytes--;
    return framing;
}

static bl_status parse_framing(const bl_input_edges *edges, bl_framing *framing, bl_spec *spec,
                               bl_error *error) {
    if (spec->m == 0 || spec->k == 0)
        return bl_fail(error, BL_INVALID, "a Redisson bitmap needs the m and k of its config");
    if (edges->size_bytes > bl_div_ceil(spec->m, 8))
        return bl_fail_corrupt(error, "%" PRIu64 " bytes exceed m = %" PRIu64 " bits",
                               edges->size_bytes, spec->m);
    framing->body_bytes = edges->size_bytes;
    return BL_OK;
}

/* SETBIT numbers the bits of a byte from the most significant. */
static void reverse_bits_in_bytes(const bl_config *, uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t x = words[i];
        x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
        x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
        words[i] = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
    }
}

static size_t write_config(const bl_shape *shape, bl_setting settings[BL_MAX_SETTINGS]) {
    const uint64_t counts[] = {
        [FIELD_SIZE] = shape->m, [FIELD_ITERATIONS] = shape->k, [FIELD_INSERTIONS] = shape->n};
    for (size_t i = 0; i < BL_MAX_SETTINGS; i++) {
        bl_setting *setting = &settings[i];
        (void)snprintf(setting->name, sizeof setting->name, "%s", field_names[i]);
        if (i == FIELD_PROBABILITY)
            bl_format_java_double(shape->fpr_target != 0 ? shape->fpr_target : shape->fpr_model,
                                  setting->value);
        else
            (void)snprintf(setting->value, sizeof setting->value, "%" PRIu64, counts[i]);
    }
    return BL_MAX_SETTINGS;
}

/* Returns nullptr if the field is missing or not NUL-terminated. */
static const char *find_field_value(const bl_setting *settings, size_t count, size_t field) {
    for (const bl_setting *setting = settings; count > 0; setting++, count--) {
        if (strncmp(setting->name, field_names[field], sizeof setting->name) == 0)
            return memchr(setting->value, '\0', sizeof setting->value) != nullptr ? setting->value
                                                                                  : nullptr;
    }
    return nullptr;
}

static bool parse_count(const char *text, uint64_t min_value, uint64_t max_value, uint64_t *count) {
    if (text == nullptr || *text == '\0' || text[strspn(text, "0123456789")] != '\0')
        return false;
    *count = strtoull(text, nullptr, 10);
    return *count >= min_value && *count <= max_value;
}

static bool parse_fpr(const char *text, double *fpr) {
    const locale_t c_locale = text != nullptr ? newlocale(LC_ALL_MASK, "C", nullptr) : nullptr;
    if (c_locale == nullptr)
        return false;
    char *end;
    *fpr = strtod_l(text, &end, c_locale);
    freelocale(c_locale);
    return end != text && *end == '\0' && *fpr >= 0 && *fpr <= 1;
}

static bl_status fail_invalid_field(size_t field, bl_error *error) {
    return bl_fail_corrupt(error, "config field %s is missing or invalid", field_names[field]);
}

static bl_status read_config(const bl_setting *settings, size_t count, bl_spec *spec,
                             bl_error *error) {
    static const uint64_t max_values[] = {
        [FIELD_SIZE] = MAX_BITS, [FIELD_ITERATIONS] = MAX_K, [FIELD_INSERTIONS] = BL_MAX_KEYS};
    uint64_t counts[FIELD_PROBABILITY];
    for (size_t field = 0; field < FIELD_PROBABILITY; field++) {
        if (!parse_count(find_field_value(settings, count, field), field != FIELD_INSERTIONS,
                         max_values[field], &counts[field]))
            return fail_invalid_field(field, error);
    }
    double fpr;
    if (!parse_fpr(find_field_value(settings, count, FIELD_PROBABILITY), &fpr))
        return fail_invalid_field(FIELD_PROBABILITY, error);
    spec->m = counts[FIELD_SIZE];
    spec->k = (uint32_t)counts[FIELD_ITERATIONS];
    spec->n = counts[FIELD_INSERTIONS];
    spec->fpr = fpr < 1 ? fpr : 0;
    return BL_OK;
}

const bl_variant bl_variant_redisson = {
    .info.name = "redisson",
    .info.summary = "Redisson's RBloomFilter in Redis, bit for bit",
    .info.parameters = "codec=kryo5|string (kryo5)",
    .info.forms = (const char *const[]){"redisson", "redisson:codec=string", nullptr},
    .info.capabilities = BL_COMPAT_CAPABILITIES | BL_CAN_EXPORT | BL_HAS_CONFIG,
    .ops = &bl_compat_ops,
    .state.double_hashing.scheme = BL_DOUBLE_HASHING_ALTERNATING_64,
    .params = {BL_PARAM("codec", options[USES_STRING_CODEC], .value_names = {"kryo5", "string"})},
    .configure = configure_codec,
    .select_kernel = bl_select_double_hashing_kernel,
    .hasher = &bl_hasher_highwayhash_kryo5,
    .max_k = MAX_K,
    .sizing = &(
        const bl_compat_sizing){.unit_bits = 1, .max_bits = MAX_BITS, .size_for_fpr = size_for_fpr},
    .format = &(const bl_compat_format){.get_framing = get_framing,
                                        .parse_framing = parse_framing,
                                        .convert_bit_order = reverse_bits_in_bytes,
                                        .write_config = write_config,
                                        .read_config = read_config},
};
