#include "harness/system/heap.h"

#include <fcntl.h>
#include <glib.h>
#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__

/* GCC does not install the header that declares it. */
size_t __sanitizer_get_current_allocated_bytes(void);

double measure_heap_bytes(void) {
    return (double)__sanitizer_get_current_allocated_bytes();
}

uint64_t get_block_heap_bytes(void *block) {
    return malloc_usable_size(block);
}

#else

/* glibc counts the freed blocks in a thread's cache as allocated. It holds 7 of each size up to
 * 1032 bytes, so filling it makes that error the same in every reading. */
static void fill_thread_cache(void) {
    for (size_t size_bytes = 24; size_bytes <= 1032; size_bytes += 16) {
        void *volatile blocks[16];
        for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
            blocks[i] = malloc(size_bytes);
        for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
            free(blocks[i]);
    }
}

/* VmData is every private writable mapping, which includes the free part of malloc()'s arenas. It
 * is read without allocating, which could resize those between the two readings. */
double measure_heap_bytes(void) {
    static const char label[] = "VmData:";
    char text[16384] = "";
    fill_thread_cache();
    const int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return NAN;
    const char *field = read(descriptor, text, sizeof text - 1) > 0 ? strstr(text, label) : nullptr;
    close(descriptor);
    return field ? 1024 * strtod(field + strlen(label), nullptr) - (double)mallinfo2().fordblks
                 : NAN;
}

uint64_t get_block_heap_bytes(void *block) {
    return malloc_usable_size(block) + sizeof(size_t);
}

#endif
