/* Apache Cassandra's SSTable filter, and the bytes of its Filter.db component. */
#include "variants/compat/compat.h"
#include "variants/compat/format.h"
#include "variants/hash/bytes.h"

constexpr double EXCESS_BITS = 20;
constexpr size_t HEADER_BYTES = 8;
constexpr uint32_t BIG_ENDIAN_VERSION = 3;

enum { VERSION }; /* index of bl_config.options; the value is 0 if the name has no version */

/* Cassandra uses the first row that meets the target FPR. */
static const struct {
    double fpr;
    uint8_t bits_per_key;
    uint8_t k;
} sizing_table[] = {
    {0.393, 1, 2},      {0.283, 3, 1},      {0.237, 3, 2},      {0.221, 4, 1},
    {0.155, 4, 2},      {0.147, 4, 3},      {0.109, 5, 2},      {0.092, 5, 3},
    {0.0804, 6, 2},     {0.0609, 6, 3},     {0.0561, 6, 4},     {0.0423, 7, 3},
    {0.0359, 7, 4},     {0.0347, 7, 5},     {0.0306, 8, 3},     {0.024, 8, 4},
    {0.0217, 8, 5},     {0.0216, 8, 6},     {0.0166, 9, 4},     {0.0141, 9, 5},
    {0.0133, 9, 6},     {0.0118, 10, 4},    {0.00943, 10, 5},   {0.00844, 10, 6},
    {0.00819, 10, 7},   {0.0065, 11, 5},    {0.00552, 11, 6},   {0.00513, 11, 7},
    {0.00509, 11, 8},   {0.00459, 12, 5},   {0.00371, 12, 6},   {0.00329, 12, 7},
    {0.00314, 12, 8},   {0.00255, 13, 6},   {0.00217, 13, 7},   {0.00199, 13, 8},
    {0.00194, 13, 9},   {0.00179, 14, 6},   {0.00146, 14, 7},   {0.00129, 14, 8},
    {0.00121, 14, 9},   {0.0012, 14, 10},   {0.001, 15, 7},     {0.000852, 15, 8},
    {0.000775, 15, 9},  {0.000744, 15, 10}, {0.000702, 16, 7},  {0.000574, 16, 8},
    {0.000505, 16, 9},  {0.00047, 16, 10},  {0.000459, 16, 11}, {0.000394, 17, 8},
    {0.000335, 17, 9},  {0.000302, 17, 10}, {0.000287, 17, 11}, {0.000284, 17, 12},
    {0.000275, 18, 8},  {0.000226, 18, 9},  {0.000198, 18, 10}, {0.000183, 18, 11},
    {0.000176, 18, 12}, {0.000155, 19, 9},  {0.000132, 19, 10}, {0.000118, 19, 11},
    {0.000111, 19, 12}, {0.000109, 19, 13}, {0.000108, 20, 9},  {8.89e-05, 20, 10},
    {7.77e-05, 20, 11}, {7.12e-05, 20, 12}, {6.79e-05, 20, 13}, {6.71e-05, 20, 14},
};

static bl_dimensions size_for_fpr(const bl_config *config) {
    const bl_shape *shape = &config->shape;
    for (size_t i = 0; i < BL_ARRAY_LENGTH(sizing_table); i++) {
        if (sizing_table[i].fpr <= shape->fpr_target)
            return (bl_dimensions){(double)shape->n * sizing_table[i].bits_per_key + EXCESS_BITS,
                                   sizing_table[i].k};
    }
    return (bl_dimensions){};
}

/* Both word orders parse, and the wrong one gives false negatives, so there is no default. */
static bl_status check_config(const bl_config *config, bl_error *error) {
    if (config->options[VERSION] != 0)
        return BL_OK;
    return bl_fail(error, BL_INVALID,
                   "Filter.db does not record its word order; use cassandra:version=3 for "
                   "Cassandra 3, or cassandra:version=4 for 4.0 and later");
}

static bl_framing get_framing(const bl_filter *filter) {
    bl_framing framing = {.header_bytes = HEADER_BYTES, .body_bytes = filter->storage.bytes};
    const uint64_t header =
        __builtin_bswap64((uint64_t)filter->storage.k << 32 | filter->storage.m / 64);
    memcpy(framing.header, &header, sizeof header);
    return framing;
}

static bl_status parse_framing(const bl_input_edges *edges, bl_framing *framing, bl_spec *spec,
                               bl_error *error) {
    const uint64_t header = __builtin_bswap64(bl_load_u64(edges->first));
    const uint32_t word_count = (uint32_t)header;
    spec->k = (uint32_t)(header >> 32);
    if (edges->size_bytes < HEADER_BYTES || spec->k == 0 || spec->k > BL_MAX_K || word_count == 0 ||
        word_count > INT32_MAX)
        return bl_fail(error, BL_CORRUPT,
                       "not a Cassandra filter: expected k from 1 to %d, then a word count",
                       BL_MAX_K);
    spec->m = (uint64_t)word_count * 64;
    *framing = (bl_framing){.header_bytes = HEADER_BYTES, .body_bytes = spec->m / 8};
    return BL_OK;
}

static void convert_word_order(const bl_config *config, uint64_t *words, size_t count) {
    if (config->options[VERSION] == BIG_ENDIAN_VERSION)
        bl_swap_word_bytes(config, words, count);
}

const bl_variant bl_variant_cassandra = {
    .info.name = "cassandra",
    .info.summary = "Cassandra's SSTable filter, bit for bit",
    .info.parameters = "version=3|4 (for Filter.db only; 4 is 4.0 and later)",
    .info.forms =
        (const char *const[]){"cassandra", "cassandra:version=3", "cassandra:version=4", nullptr},
    .info.capabilities = BL_COMPAT_CAPABILITIES | BL_CAN_EXPORT,
    .info.default_fpr = 0.01,
    .ops = &bl_compat_ops,
    .state.double_hashing.scheme = BL_DOUBLE_HASHING_ABSOLUTE_64,
    .params = {BL_PARAM("version", options[VERSION], .default_value = 0)},
    .select_kernel = bl_select_double_hashing_kernel,
    .hasher = &bl_hasher_murmur3_signed,
    .sizing = &(const bl_compat_sizing){.unit_bits = 64,
                                        .max_bits = UINT64_C(64) * INT32_MAX,
                                        .size_for_fpr = size_for_fpr},
    .format = &(const bl_compat_format){.is_self_delimiting = true,
                                        .check_config = check_config,
                                        .get_framing = get_framing,
                                        .parse_framing = parse_framing,
                                        .convert_bit_order = convert_word_order},
};
