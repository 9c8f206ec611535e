/* Guava's BloomFilter, and the bytes of its writeTo(). */
#include <math.h>

#include "variants/compat/compat.h"
#include "variants/compat/format.h"

constexpr size_t HEADER_BYTES = 6;

enum { STRATEGY, USES_OLD_RULE }; /* indexes of bl_config.options */

static const char *const forms[] = {"guava", "guava:strategy=0", "guava:rule=old",
                                    "guava:strategy=0:rule=old", nullptr};

/* Strategy 0 is MURMUR128_MITZ_32, and strategy 1 is MURMUR128_MITZ_64. */
static void configure_strategy(bl_config *config) {
    if (config->options[STRATEGY] == 0) {
        config->hasher = &bl_hasher_murmur3_64;
        config->state.double_hashing.scheme = BL_DOUBLE_HASHING_INVERTED_32;
    }
}

static bl_dimensions size_for_fpr(const bl_config *config) {
    const bl_shape *shape = &config->shape;
    const double bits = bl_compute_textbook_bits(shape->n, shape->fpr_target);
    const double k = config->options[USES_OLD_RULE] ? bits / (double)shape->n * M_LN2
                                                    : -log(shape->fpr_target) / M_LN2;
    return (bl_dimensions){bits, bl_round_k(k)};
}

static bl_framing get_framing(const bl_filter *filter) {
    bl_framing framing = {
        .header = {(uint8_t)filter->config.options[STRATEGY], (uint8_t)filter->storage.k},
        .header_bytes = HEADER_BYTES,
        .body_bytes = filter->storage.bytes};
    const uint32_t word_count = __builtin_bswap32((uint32_t)(filter->storage.bytes / 8));
    memcpy(framing.header + 2, &word_count, sizeof word_count);
    return framing;
}

static bl_status parse_framing(const bl_input_edges *edges, bl_framing *framing, bl_spec *spec,
                               bl_error *error) {
    const uint8_t strategy = edges->first[0];
    uint32_t word_count;
    memcpy(&word_count, edges->first + 2, sizeof word_count);
    word_count = __builtin_bswap32(word_count);
    spec->k = edges->first[1];
    if (edges->size_bytes < HEADER_BYTES || strategy > 1 || spec->k == 0 || word_count == 0 ||
        word_count > INT32_MAX)
        return bl_fail(error, BL_CORRUPT, "not a Guava filter: invalid header");
    spec->variant = forms[strategy == 0];
    spec->m = (uint64_t)word_count * 64;
    *framing = (bl_framing){.header_bytes = HEADER_BYTES, .body_bytes = spec->m / 8};
    return BL_OK;
}

const bl_variant bl_variant_guava = {
    .info.name = "guava",
    .info.summary = "Guava's BloomFilter, bit for bit",
    .info.parameters = "strategy=0|1 (1), rule=old|new (new)",
    .info.forms = forms,
    .info.capabilities = BL_COMPAT_CAPABILITIES | BL_CAN_EXPORT,
    .info.default_fpr = 0.03,
    .ops = &bl_compat_ops,
    .state.double_hashing.scheme = BL_DOUBLE_HASHING_MASKED_64,
    .params = {BL_PARAM("strategy", options[STRATEGY], .default_value = 1),
               BL_PARAM("rule", options[USES_OLD_RULE], .value_names = {"new", "old"})},
    .configure = configure_strategy,
    .select_kernel = bl_select_double_hashing_kernel,
    .hasher = &bl_hasher_murmur3,
    .max_k = UINT8_MAX,
    .sizing = &(const bl_compat_sizing){.unit_bits = 64,
                                        .max_bits = UINT64_C(64) * INT32_MAX,
                                        .size_for_fpr = size_for_fpr},
    .format = &(const bl_compat_format){.is_self_delimiting = true,
                                        .get_framing = get_framing,
                                        .parse_framing = parse_framing,
                                        .convert_bit_order = bl_swap_word_bytes},
};
