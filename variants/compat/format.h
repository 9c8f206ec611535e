/* The serialized format of another system: a short header, the cells, and a short trailer. */
#pragma once

#include "variants/core/error.h"
#include "variants/core/filter.h"

#define BL_EDGE_BYTES 24

typedef struct bl_framing {
    uint8_t header[BL_EDGE_BYTES];
    size_t header_bytes;
    uint64_t body_bytes; /* a prefix of the cells; the rest are zero */
    uint8_t trailer[BL_EDGE_BYTES];
    size_t trailer_bytes;
} bl_framing;

/* The first and last bytes of an input. If it is shorter, `first` is zero-padded at the end and
 * `last` at the start. */
typedef struct bl_input_edges {
    uint8_t first[BL_EDGE_BYTES];
    uint8_t last[BL_EDGE_BYTES];
    uint64_t size_bytes;
} bl_input_edges;

struct bl_compat_format {
    bool is_self_delimiting; /* it stores its length, so other bytes may follow */
    /* Optional: rejects a form that does not determine the bytes. */
    bl_status (*check_config)(const bl_config *config, bl_error *error);
    bl_framing (*get_framing)(const bl_filter *filter);
    /* Sets the three sizes in `framing`, and m, k and optionally the variant in `spec`. */
    bl_status (*parse_framing)(const bl_input_edges *edges, bl_framing *framing, bl_spec *spec,
                               bl_error *error);
    /* Optional: rejects other data that the framing admits. */
    bl_status (*check_body)(const uint8_t *body, uint64_t size_bytes, uint32_t k, bl_error *error);
    /* Converts to or from the format's bit order, in place. nullptr if it equals ours. */
    void (*convert_bit_order)(const bl_config *config, uint64_t *words, size_t count);
    /* Optional: writes part of a body that is no prefix of the cells. Sizes are multiples of 8. */
    void (*copy_body)(const bl_filter *filter, uint64_t offset, size_t size_bytes, void *body);
    /* Optional: completes a filter whose cells have just received the body. */
    void (*finish_import)(bl_filter *filter, const bl_input_edges *edges);

    /* With BL_HAS_CONFIG. */
    size_t (*write_config)(const bl_shape *shape, bl_setting settings[BL_MAX_SETTINGS]);
    bl_status (*read_config)(const bl_setting *settings, size_t count, bl_spec *spec,
                             bl_error *error);
};

/* The convert_bit_order of a format with big-endian words. */
static inline void bl_swap_word_bytes(const bl_config *, uint64_t *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        words[i] = __builtin_bswap64(words[i]);
}
