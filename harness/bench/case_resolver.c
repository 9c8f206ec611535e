#include "harness/bench/case_resolver.h"

#include <inttypes.h>
#include <math.h>

#include "common/arithmetic.h"
#include "common/format.h"
#include "harness/bench/measurement_registry.h"
#include "harness/bench/query_set.h"
#include "harness/engine/engine_registry.h"
#include "harness/engine/plugin_sizing.h"

bool adapt_spec_to_keys(bl_spec *spec, const dataset *keys, GError **error) {
    const filter_traits traits = find_variant_traits(spec->variant);
    if (traits.is_exact)
        spec->key_type = get_dataset_info(keys)->key_type;
    if (traits.stores_keys)
        spec->key_bytes = estimate_mean_key_bytes(keys, spec->n);
    if (!traits.has_key_range)
        return true;
    const key_span span = get_dataset_span(keys, spec->n);
    if (span.count == 0 || span.count / 8 > BL_MAX_BYTES)
        return set_error_with_code(
            error, ERROR_UNSUPPORTED,
            "%s needs integer keys from a range that fits in memory, such as --keys ids:1e9",
            find_engine(spec->variant)->find_variant(spec->variant)->name);
    spec->first_key = span.first;
    if (spec->m == 0 && spec->bytes == 0 && spec->bits_per_key == 0)
        spec->m = span.count;
    bl_shape shape;
    return compute_filter_shape(spec, &shape, error) &&
           (shape.m >= span.count ||
            set_error_with_code(error, ERROR_UNSUPPORTED,
                                "the keys span %s integers, and this size holds %s",
                                format_count(span.count).text, format_count(shape.m).text));
}

static bool size_for_keys(bl_spec spec, const dataset *keys, bl_shape *shape, GError **error) {
    return adapt_spec_to_keys(&spec, keys, error) && compute_filter_shape(&spec, shape, error);
}

/* Sets spec->n to the maximum key count that its size holds at its bits_per_key or its fpr. */
static bool maximize_key_count(bl_spec *spec, const dataset *keys, GError **error) {
    const double bits_per_key = spec->bits_per_key;
    spec->bits_per_key = 0;
    spec->n = 1;
    bl_shape shape;
    if (!size_for_keys(*spec, keys, &shape, error))
        return false;
    /* A static filter whose slot count follows n cannot fill its size with one key. */
    if (find_variant_traits(spec->variant).insert_mode == INSERT_STATIC &&
        shape.bytes < spec->bytes / 2)
        shape = (bl_shape){.m = spec->bytes, .bytes = spec->bytes};
    if (bits_per_key > 0) {
        const double n = round((double)shape.bytes * 8 / bits_per_key);
        spec->n = (uint64_t)CLAMP(n, 1, (double)BL_MAX_KEYS);
        return true;
    }
    uint64_t low = 1;
    for (uint64_t high = MIN(shape.m * 64, BL_MAX_KEYS); high - low > 1;) {
        spec->n = low + (high - low) / 2;
        /* A compat variant may accept a size that misses the target FPR. */
        const bool meets_fpr =
            size_for_keys(*spec, keys, &shape, nullptr) && get_expected_fpr(&shape) <= spec->fpr;
        *(meets_fpr ? &low : &high) = spec->n;
    }
    spec->n = low;
    return true;
}

/* The same for a plugin, which may refuse a key count that is far from its size. Without a model,
 * its size holds the key counts for which it chooses at most that size at the target FPR. */
static bool maximize_plugin_key_count(bl_spec *spec, GError **error) {
    const double bit_count = spec->m ? (double)spec->m : 8 * (double)spec->bytes;
    if (spec->bits_per_key > 0) {
        spec->n = (uint64_t)CLAMP(round(bit_count / spec->bits_per_key), 1, (double)BL_MAX_KEYS);
        return true;
    }
    const bool has_model = find_variant_traits(spec->variant).has_model;
    bl_spec probe = *spec;
    if (!has_model)
        probe.m = probe.bytes = 0;
    g_autoptr(GError) first_error = nullptr;
    /* No filter needs less than log2(1 / FPR) bits per key. */
    uint64_t high = (uint64_t)fmin(bit_count / -log2(spec->fpr), (double)BL_MAX_KEYS) + 2;
    while (high - spec->n > 1) {
        probe.n = spec->n + (high - spec->n) / 2;
        bl_shape shape;
        const bool fits =
            compute_filter_shape(&probe, &shape, first_error ? nullptr : &first_error) &&
            (has_model ? shape.fpr_model <= spec->fpr : (double)shape.m <= bit_count);
        *(fits ? &spec->n : &high) = probe.n;
    }
    return spec->n > 0 ||
           set_error_with_code(error, ERROR_UNSUPPORTED, "%s",
                               first_error ? first_error->message
                                           : "no key count meets the target FPR in this size");
}

/* Sets `spec` to the request, with its key count. */
static bool compute_design_shape(const case_request *request, const dataset *keys, bl_spec *spec,
                                 bl_shape *design, GError **error) {
    *spec = (bl_spec){.variant = request->variant,
                      .n = request->n,
                      .m = request->m,
                      .k = request->k,
                      .key_type = get_dataset_info(keys)->key_type,
                      .fpr = request->fpr,
                      .bits_per_key = request->bits_per_key,
                      .bytes = request->memory_bytes,
                      .hash = request->hash};
    return (spec->n || (find_variant_traits(spec->variant).is_plugin
                            ? maximize_plugin_key_count(spec, error)
                            : maximize_key_count(spec, keys, error))) &&
           size_for_keys(*spec, keys, design, error);
}

/* A plugin is always created from the request, since only it knows what else gives that filter. At
 * another load, a static one gets its real key count and the design's size. */
static bool compute_loaded_plugin_shape(const bl_shape *design, uint64_t n, bl_spec *spec,
                                        bl_shape *loaded, GError **error) {
    spec->variant = g_intern_string(design->variant);
    *loaded = *design;
    if (n == design->n)
        return true;
    if (decode_capabilities(design->capabilities).insert_mode == INSERT_STATIC) {
        spec->n = n;
        spec->m = design->m;
    }
    bl_error detail;
    return check_status(compute_plugin_shape(spec, n, loaded, &detail), &detail, error);
}

/* Sets `spec` to create the designed filter, and `loaded` to its shape once it holds n keys. */
static bool compute_loaded_shape(const bl_shape *design, const dataset *keys, uint64_t n,
                                 bl_spec *spec, bl_shape *loaded, GError **error) {
    const filter_traits traits = decode_capabilities(design->capabilities);
    if (traits.is_plugin)
        return compute_loaded_plugin_shape(design, n, spec, loaded, error);
    /* m does not determine whether another system's static filter falls back to Bloom. */
    if (traits.group == GROUP_SYSTEMS && traits.insert_mode == INSERT_STATIC && n == design->n) {
        spec->variant = g_intern_string(design->variant);
        *loaded = *design;
        return adapt_spec_to_keys(spec, keys, error);
    }
    const bool grows = traits.insert_mode == INSERT_GROWING;
    *spec =
        (bl_spec){.variant = g_intern_string(design->variant),
                  .n = grows ? design->n : n,
                  .m = grows ? 0 : design->m,
                  .k = grows || !(traits.is_bloom || traits.group == GROUP_SYSTEMS) ? 0 : design->k,
                  .fpr = grows ? design->fpr_target : 0,
                  .slot_bits = design->slot_bits,
                  .key_type = design->key_type,
                  .hash = design->hash};
    *loaded = *design;
    if (!adapt_spec_to_keys(spec, keys, error))
        return false;
    if (n == design->n)
        return true;
    if (!grows)
        return compute_filter_shape(spec, loaded, error);
    loaded->n = n;
    discard_model(loaded); /* it describes only the first stage */
    return true;
}

static bool check_key_count(const dataset *keys, double n, GError **error) {
    const dataset_info *info = get_dataset_info(keys);
    const uint64_t max_count = MIN(info->max_positive_count, BL_MAX_KEYS);
    if (info->negative_source == NEGATIVES_HELD_OUT && n == (double)info->key_count)
        return set_error_with_code(
            error, ERROR_UNSUPPORTED,
            "needs every key of %s, which leaves no negative key; lower -n, or set --absent",
            info->name);
    if (n > (double)max_count)
        return set_error_with_code(error, ERROR_UNSUPPORTED, "needs %s keys, and %s offers %s",
                                   format_count((uint64_t)MIN(n, 0x1p63)).text, info->name,
                                   format_count(max_count).text);
    return get_negative_key_range(keys, (uint64_t)n).count > 0 ||
           set_error_with_code(error, ERROR_UNSUPPORTED,
                               "leaves no absent key in %s; lower -n, or give --absent",
                               info->name);
}

/* Depends only on the case key, so that a case gives the same counts in any sweep or shard.
 * Format-stable: a change to the hashed string changes every stored count. */
static uint64_t derive_seed(const bench_case *benchmark, uint64_t sweep_seed) {
    g_autofree char *case_key = format_case_key(benchmark);
    g_autofree char *text = g_strdup_printf("%" PRIu64 " %s", sweep_seed, case_key);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[16] = '\0';
    return g_ascii_strtoull(digest, nullptr, 16);
}

bool resolve_case(bench_case *benchmark, const bench_context *context, GError **error) {
    case_record *record = &benchmark->record;
    const dataset *keys = context->keys;
    benchmark->measurement = get_measurement_ops(record->kind);
    benchmark->engine = find_engine(record->request.variant);
    bl_shape design;
    if (!parse_query_distribution(record->request.query_distribution, context->trace != nullptr,
                                  &benchmark->queries, error) ||
        !compute_design_shape(&record->request, keys, &benchmark->spec, &design, error))
        return false;
    benchmark->trace = benchmark->queries.kind == QUERIES_TRACE ? context->trace : nullptr;
    const double n = fmax(round((double)design.n * record->request.load), 1);
    bl_shape loaded;
    if (!check_key_count(keys, n, error) ||
        !compute_loaded_shape(&design, keys, (uint64_t)n, &benchmark->spec, &loaded, error))
        return false;
    benchmark->traits = benchmark->engine->get_traits(&loaded);
    record->shape = (case_shape){.variant = benchmark->spec.variant,
                                 .hash = loaded.hash,
                                 .isa = "", /* see record_filter_shape() */
                                 .n = loaded.n,
                                 .design_n = design.n,
                                 .m = loaded.m,
                                 .size_bytes = loaded.bytes,
                                 .k = loaded.k,
                                 .cell_bits = loaded.cell_bits,
                                 .block_bits = loaded.block_bits,
                                 .capabilities = loaded.capabilities,
                                 .fpr_model = loaded.fpr_model,
                                 .fpr_floor = loaded.fpr_floor,
                                 .fpr_textbook = loaded.fpr_textbook};
    const loaded_plugin *plugin = find_plugin(benchmark->spec.variant);
    if (plugin) {
        record->shape.plugin_version = plugin->version;
        record->shape.plugin_sha256 = plugin->sha256;
        record->shape.is_unoptimized = !plugin->entry.is_optimized;
    }
    record->seed = derive_seed(benchmark, context->seed);
    benchmark->spec.seed = benchmark->traits.has_seed || plugin ? record->seed : 0;
    return !benchmark->measurement->prepare ||
           benchmark->measurement->prepare(benchmark, keys, error);
}

static bool check_filter_array(const bench_case *benchmark, const dataset *keys, GError **error) {
    const case_record *record = &benchmark->record;
    const uint32_t filter_count = record->request.filter_count;
    if (record->request.filters_per_query > filter_count)
        return set_error_with_code(error, ERROR_UNSUPPORTED,
                                   "--filters-per-query %u exceeds --filter-count %u",
                                   record->request.filters_per_query, filter_count);
    if (filter_count == 1)
        return true;
    g_assert(record->request.batch_size > 0 || !(benchmark->workload->call_mask >> CALL_BATCH & 1));
    if (!(benchmark->workload->op_mask >> OP_LOOKUP & 1))
        return set_error_with_code(error, ERROR_UNSUPPORTED,
                                   "--filter-count times only lookups; add lookup to --op");
    if (!benchmark->engine->run_probe_loop)
        return set_error_with_code(error, ERROR_UNSUPPORTED, "%s does not support --filter-count",
                                   benchmark->spec.variant);
    if (!check_key_count(keys, (double)record->shape.n * filter_count, error)) {
        g_prefix_error(error, "--filter-count %u ", filter_count);
        return false;
    }
    /* One key range must serve all the filters, since they share a shape. */
    const uint64_t span_count = get_dataset_span(keys, count_positive_keys(benchmark)).count;
    return !benchmark->traits.has_key_range || (span_count > 0 && span_count <= record->shape.m) ||
           set_error_with_code(error, ERROR_UNSUPPORTED,
                               "the keys of %u filters exceed the range of one; use --keys ids:N",
                               filter_count);
}

static bool check_workload(const bench_case *benchmark, const dataset *keys, GError **error) {
    const dataset *queries = get_query_keys(benchmark, keys);
    const uint64_t max_batch_size = MIN(div_ceil(MAX_BATCH_SIZE, get_key_cost_factor(queries)),
                                        get_max_buffer_key_count(queries));
    if (benchmark->record.request.batch_size > max_batch_size)
        return set_error_with_code(error, ERROR_UNSUPPORTED,
                                   "--batch-size may be at most %s with keys of this size",
                                   format_count(max_batch_size).text);
    return check_filter_array(benchmark, keys, error) &&
           (!benchmark->trace ||
            check_trace_key_count(benchmark->trace, count_positive_keys(benchmark), error));
}

static bool check_plugin_threads(const bench_case *benchmark, GError **error) {
    if (benchmark->record.request.threads == 1)
        return true;
    if (benchmark->traits.is_single_threaded)
        return set_error_with_code(error, ERROR_UNSUPPORTED,
                                   "--threads needs a plugin with BL_PLUGIN_THREAD_SAFE");
    return benchmark->traits.has_parallel_insert || benchmark->workload->op_mask >> OP_LOOKUP & 1 ||
           set_error_with_code(
               error, ERROR_UNSUPPORTED,
               "--threads with --op insert needs a plugin with add_column_concurrently");
}

bool check_case_resources(const bench_case *benchmark, const bench_context *context,
                          GError **error) {
    const measurement_ops *measurement = benchmark->measurement;
    const uint32_t thread_count = benchmark->record.request.threads;
    const uint32_t max_thread_count = get_machine_record(context->topology)->hardware_thread_count;
    if (thread_count > max_thread_count)
        return set_error_with_code(error, ERROR_UNSUPPORTED,
                                   "needs %u hardware threads, and has %u", thread_count,
                                   max_thread_count);
    return check_plugin_threads(benchmark, error) &&
           check_workload(benchmark, context->keys, error) &&
           (!measurement->check || measurement->check(benchmark, error)) &&
           check_memory_limit(context->memory,
                              measurement->estimate_memory_bytes(benchmark, context), error);
}

bench_case *create_workload_case(measurement_kind kind, const bl_spec *spec, case_request request,
                                 const workload *case_workload, const bench_context *context,
                                 GError **error) {
    request.variant = spec->variant;
    request.hash = spec->hash ? spec->hash : request.hash;
    request.n = spec->n;
    request.m = spec->m;
    request.memory_bytes = spec->bytes;
    request.bits_per_key = spec->bits_per_key;
    request.fpr = spec->fpr;
    request.k = spec->k;
    bench_case benchmark = {{.kind = kind, .section = "", .request = request},
                            .workload = case_workload};
    if (!resolve_case(&benchmark, context, error) ||
        !check_case_resources(&benchmark, context, error))
        return nullptr;
    return g_memdup2(&benchmark, sizeof benchmark);
}
