/* The part of the built-in engine that runs CALL_INLINE. */
#pragma once

#include "harness/engine/inline_loops.h"

/* Whether the u64 calls of a filter made to `spec` are inline. */
bool has_inline_u64_calls(const bl_spec *spec);

/* Returns the loops that a program gets if it is compiled for the filter's ISA. */
const inline_loops *select_inline_loops(const bl_filter *filter);
