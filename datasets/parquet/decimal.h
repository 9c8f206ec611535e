/* Parses a fixed-point decimal number exactly. */
#pragma once

#include "bloomlab.h"

typedef _BitInt(256) unscaled_decimal; /* holds 76 digits */

/* Sets *value to the number times 10^scale. Fails unless that is an integer of at most `precision`
 * digits, where `precision` is at most 76. An exponent is allowed, as in 1.5E+3. */
[[nodiscard]] bool parse_decimal(bl_key text, int32_t precision, int32_t scale,
                                 unscaled_decimal *value);
