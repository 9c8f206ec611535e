/* Sizing of the variants that store each key in a slot, and so have a fixed capacity. */
#pragma once

#include "variants/variant.h"

/* Each function is non-decreasing in its count. The variant's max_k is its only valid k. */
struct bl_slot_sizing {
    uint64_t max_slot_count;
    /* At which inserts reliably succeed. */
    uint64_t (*get_min_slot_count)(const bl_config *config, uint64_t key_count);
    uint64_t (*round_slot_count)(uint64_t slot_count); /* up, to a valid count */
    uint64_t (*get_size_bytes)(const bl_config *config, const bl_spec *spec, uint64_t slot_count);
};

[[nodiscard]] bl_status bl_compute_slot_shape(const bl_spec *spec, bl_config *config,
                                              bl_error *error);
