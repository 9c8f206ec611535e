/* Runs a function on several threads. */
#pragma once

#include <stdint.h>

typedef void bl_thread_fn(void *context, uint32_t thread_index);

/* Calls `thread_main` on up to `thread_count` <= BL_MAX_THREADS threads, and waits for them. The
 * caller's thread has index 0. A thread that cannot be started is left out, so the threads must
 * claim their work dynamically. */
void bl_run_on_threads(uint32_t thread_count, bl_thread_fn *thread_main, void *context);
