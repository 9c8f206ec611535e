/* Sizes a plugin's filter, which takes creating one. A large request is scaled down by a power of
 * two, so these results are estimates; a measurement records the shape of its real filter. */
#pragma once

#include "harness/engine/plugin_filter.h"

/* The shape of a filter of `spec` that holds `key_count` keys. Without a model, fpr_model is the
 * target FPR or else that of an ideal Bloom filter, which serves only for planning. */
bl_status compute_plugin_shape(const bl_spec *spec, uint64_t key_count, bl_shape *shape,
                               bl_error *error);

/* Looks up `query_count` random negative keys in filters of this shape. Returns the FPR, or
 * NaN if the plugin refuses the filters or 8-byte keys. */
double sample_plugin_fpr(const bl_shape *shape, uint64_t query_count);
