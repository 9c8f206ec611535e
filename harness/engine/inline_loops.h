/* Loops over the calls of bloomlab_inline.h. The compiler's options select their instructions, so
 * inline_loops.c is compiled once for each ISA. */
#pragma once

#include "harness/engine/filter_calls.h"

/* The filter must have inline calls. Each returns the number of keys inserted or found. */
typedef struct inline_loops {
    size_t (*run_key_loop)(bl_filter *filter, const uint64_t *keys, size_t key_count, timed_op op);
    size_t (*run_hash_loop)(bl_filter *filter, const uint64_t *hashes, size_t key_count);
} inline_loops;

extern const inline_loops inline_loops_baseline; /* without options */
extern const inline_loops inline_loops_scalar;
#ifdef __x86_64__
extern const inline_loops inline_loops_sse4;
extern const inline_loops inline_loops_avx2;
extern const inline_loops inline_loops_avx512;
#endif
