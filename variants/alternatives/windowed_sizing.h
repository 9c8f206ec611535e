/* Selects the slot width and the slot count of a windowed cuckoo filter. */
#pragma once

#include "variants/alternatives/slot_sizing.h"

extern const bl_slot_sizing bl_windowed_slot_sizing;

[[nodiscard]] bl_status bl_compute_windowed_shape(const bl_spec *spec, bl_config *config,
                                                  bl_error *error);
