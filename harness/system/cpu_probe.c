#include "harness/system/cpu_probe.h"

#include <math.h>

#include "common/clock.h"

static constexpr uint64_t ITERATION_COUNT = 768;

/* Has the instruction mix of a lookup in L1. Loops of no-ops or additions predict the slowdown of a
 * filter less well: their correlation with it is 0.9, and that of this loop 0.97. */
[[gnu::noinline, gnu::aligned(64)]] static double time_probe_loop(void) {
    static volatile uint64_t words[8];
    const uint64_t start_ns = get_monotonic_ns();
    uint64_t hit_count = 0;
    for (uint64_t i = 0; i < ITERATION_COUNT; i++) {
        uint64_t hash = i;
        __asm__("" : "+r"(hash)); /* prevents strength reduction */
        hash *= UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
        hash *= UINT64_C(0xbf58476d1ce4e5b9);
        hit_count +=
            (words[hash >> 61] >> (hash & 63)) & (words[hash >> 20 & 7] >> (hash >> 6 & 63)) & 1;
        __asm__ volatile("" : "+r"(hit_count));
    }
    return (double)(get_monotonic_ns() - start_ns);
}

/* The faster of two excludes an interrupt, and the cache misses of the first. */
double time_cpu_probe(void) {
    return fmin(time_probe_loop(), time_probe_loop());
}
