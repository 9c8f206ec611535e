/* Turns a request into a case that is ready to run. */
#pragma once

#include "harness/bench/bench_case.h"

/* Sizes the filter, derives the seed and prepares the measurement. The result does not depend on
 * the machine, the ISA, the thread count or other cases. For a plugin, only the main thread may
 * call it. */
bool resolve_case(bench_case *benchmark, const bench_context *context, GError **error);

/* Fails with ERROR_UNSUPPORTED if this machine has too few threads or too little memory for a
 * resolved case, or if its measurement rejects it. */
bool check_case_resources(const bench_case *benchmark, const bench_context *context,
                          GError **error);

/* Both steps, for a case of `spec` with the other axes of `request`. Returns null on error;
 * g_free() the result. */
bench_case *create_workload_case(measurement_kind kind, const bl_spec *spec, case_request request,
                                 const workload *case_workload, const bench_context *context,
                                 GError **error);
#define create_spec_case(kind, spec, ...)                                                          \
    create_workload_case(kind, spec, default_case_request, __VA_ARGS__)

/* Completes a spec that has its variant and n with what exact sets need: the key type and size,
 * and the key range. Fails with ERROR_UNSUPPORTED if the spec's size cannot hold that range. */
[[nodiscard]] bool adapt_spec_to_keys(bl_spec *spec, const dataset *keys, GError **error);
