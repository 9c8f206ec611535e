/* Finds by experiment what a plugin does not declare, or may declare wrongly. */
#pragma once

#include "harness/bench/bench_case.h"

/* Whether filters of the same keys and different seeds have independent false positives. False if
 * the keys or the false positives are too few to tell. */
bool has_effective_seed(const bench_case *benchmark, const dataset *keys);

/* The memory that the case's filter has allocated once it holds its keys. NaN if it cannot be
 * built, or most of its declared size is not on the heap. No other thread may allocate meanwhile.
 */
double measure_filter_heap_bytes(const bench_case *benchmark, const bench_context *context);
