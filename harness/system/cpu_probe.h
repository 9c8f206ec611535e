/* Measures the instruction throughput that the calling thread gets from its core. */
#pragma once

/* The time of a fixed loop in L1, about 1 us. It rises if the clock slows, or if
 * the core's SMT sibling is busy, as with another guest that no scheduler statistic shows. Stored
 * runs are compared by it, so the loop must not change. */
double time_cpu_probe(void);
