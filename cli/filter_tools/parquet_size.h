/* Restricts an exported Parquet filter to the sizes that Arrow reads: powers of two, up to 128 MiB.
 */
#pragma once

#include <glib.h>

#include "bloomlab.h"

bool is_parquet_format(const bl_variant_info *format); /* `format` may be null */

/* Rounds a size in bits up and a memory budget down, with a message, and fails above the maximum.
 * Does nothing if `spec` has no valid size yet. */
[[nodiscard]] bool round_to_arrow_size(bl_spec *spec, GError **error);

void warn_unless_arrow_size(const bl_shape *shape);
