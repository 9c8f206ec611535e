/* The memory that this process has allocated, whether by malloc(), new or mmap(). */
#pragma once

#include <stdint.h>

/* Only the difference between two results has a meaning. It includes the allocator's headers and
 * padding. With AddressSanitizer it includes neither those nor mmap(). NaN without /proc. */
double measure_heap_bytes(void);

/* What a block from malloc() adds to that. */
uint64_t get_block_heap_bytes(void *block);
