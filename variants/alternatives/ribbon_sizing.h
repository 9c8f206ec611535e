/* Sizing and models of the ribbon variant. n selects the slot count, and the target FPR or the size
 * selects the mean number of columns, which is bl_shape.slot_bits. */
#pragma once

#include "variants/variant.h"

/* The "bumping" parameter. */
static inline bool bl_has_ribbon_bumping(const bl_config *config) {
    return config->options[0] != 0;
}

/* Also sets config->state. A nonzero config->shape.slot_bits takes the place of spec->slot_bits. */
[[nodiscard]] bl_status bl_compute_ribbon_shape(const bl_spec *spec, bl_config *config,
                                                bl_error *error);
double bl_compute_ribbon_model_fpr(const bl_config *config);
double bl_compute_ribbon_collision_fpr(const bl_config *config);

/* Returns the slot_bits of a filter of m slots and `size_bytes`, or 0 if there is no such filter.
 */
double bl_find_ribbon_slot_bits(const bl_config *config, uint64_t m, uint64_t size_bytes);
