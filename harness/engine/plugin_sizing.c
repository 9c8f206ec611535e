#include "harness/engine/plugin_sizing.h"

#include <math.h>

#include "common/arithmetic.h"
#include "common/format.h"
#include "harness/engine/plugin_guard.h"

/* These limits are the same on every machine, since sizes assign cases to shards. */
static constexpr double MAX_CREATED_BIT_COUNT = 0x1p27;
static constexpr uint64_t MAX_SIZING_KEY_COUNT = 1 << 17;
static constexpr uint64_t MAX_SAMPLE_KEY_COUNT = 1 << 21;

/* The FPR varies between small filters, so several are sampled, with this many keys in total. */
static constexpr uint64_t MIN_SAMPLE_KEY_COUNT = 1 << 18;
static constexpr uint64_t MAX_SAMPLE_FILTER_COUNT = 1024;
static constexpr size_t BATCH_KEY_COUNT = 4096;

static constexpr double BLOOM_EXPONENT = M_LN2 * M_LN2; /* FPR = exp(-this * bits per key) */

/* Halves a converted spec until it is within the limits, and returns the factor that undoes it. */
static double scale_down_spec(bl_spec *spec, uint64_t max_key_count) {
    const double n = (double)spec->n;
    const double bit_count = spec->m ? (double)spec->m : -n * log(spec->fpr) / BLOOM_EXPONENT;
    const double factor = exp2(
        ceil(log2(fmax(fmax(bit_count / MAX_CREATED_BIT_COUNT, n / (double)max_key_count), 1))));
    spec->n = (uint64_t)fmax(round(n / factor), 1);
    spec->m = (uint64_t)ceil((double)spec->m / factor);
    return factor;
}

/* *key_index never repeats, so neither does a key. */
static bl_column generate_keys(uint64_t *keys, size_t count, uint64_t *key_index) {
    for (size_t i = 0; i < count; i++)
        keys[i] = get_random_u64(0, (*key_index)++);
    return (bl_column){
        .kind = BL_COLUMN_FIXED_WIDTH, .count = count, .data = keys, .width_bytes = sizeof *keys};
}

static bl_status insert_random_keys(plugin_filter *filter, uint64_t *key_index) {
    g_autofree uint64_t *keys = g_new(uint64_t, filter->spec.n);
    const bl_column column = generate_keys(keys, filter->spec.n, key_index);
    return insert_plugin_column(filter, &column);
}

/* `spec` is converted. */
static bl_status compute_scaled_shape(const bl_spec *spec, uint64_t key_count, bool fills_filter,
                                      bl_shape *shape, bl_error *error) {
    bl_spec scaled = *spec;
    const double factor =
        scale_down_spec(&scaled, fills_filter ? MAX_SIZING_KEY_COUNT : BL_MAX_KEYS);
    g_autoptr(plugin_filter) filter = nullptr;
    if (create_plugin_filter(&scaled, &filter, error) != BL_OK)
        return BL_UNSUPPORTED;
    if (fills_filter) /* the measurement reports a refusal, if its own keys meet one */
        (void)insert_random_keys(filter, &(uint64_t){0});
    update_plugin_shape(filter, (uint64_t)fmax(round((double)key_count / factor), 1));
    *shape = filter->shape;
    shape->n = key_count;
    shape->bytes = (uint64_t)fmin((double)shape->bytes * factor, (double)BL_MAX_BYTES);
    shape->m = 8 * shape->bytes;
    return BL_OK;
}

static void watch_sizing(const bl_spec *spec) {
    g_autofree char *activity =
        g_strdup_printf("while it was sized for n = %s", format_count(spec->n).text);
    watch_plugin(&(plugin_watch){spec->variant, .activity = activity});
}

bl_status compute_plugin_shape(const bl_spec *spec, uint64_t key_count, bl_shape *shape,
                               bl_error *error) {
    bl_spec converted;
    if (convert_plugin_spec(spec, &converted, error) != BL_OK)
        return BL_UNSUPPORTED;
    watch_sizing(&converted);
    const bool is_static = find_plugin(spec->variant)->calls.build_column;
    bl_status status = compute_scaled_shape(&converted, key_count, is_static, shape, error);
    /* With under a bit per key, it presumably allocates as it receives keys. */
    if (status == BL_OK && !is_static && shape->m < spec->n)
        status = compute_scaled_shape(&converted, key_count, true, shape, error);
    unwatch_plugin();
    if (status != BL_OK)
        return status;
    shape->fpr_target = converted.fpr;
    if (!(shape->capabilities & BL_HAS_MODEL))
        shape->fpr_model = spec->fpr > 0 && key_count == spec->n
                               ? spec->fpr
                               : exp(-BLOOM_EXPONENT * (double)shape->m / (double)key_count);
    return isnan(shape->fpr_model)
               ? set_unsupported_error(error,
                                       "the plugin's get_model_fpr returned a value outside 0 to 1")
               : BL_OK;
}

static double sample_filters(plugin_filter *filter, uint64_t query_count) {
    const uint64_t filter_count =
        CLAMP(MIN_SAMPLE_KEY_COUNT / filter->spec.n, 1, MAX_SAMPLE_FILTER_COUNT);
    uint64_t key_index = 0;
    uint64_t hit_count = 0;
    for (uint64_t i = 0; i < filter_count; i++) {
        reset_plugin_filter(filter, get_random_u64(1, i));
        if (insert_random_keys(filter, &key_index) != BL_OK)
            return NAN;
        for (uint64_t remaining_count = get_partition_size(query_count, filter_count, i);
             remaining_count > 0;) {
            uint64_t keys[BATCH_KEY_COUNT];
            const bl_column column =
                generate_keys(keys, MIN(remaining_count, BATCH_KEY_COUNT), &key_index);
            hit_count += look_up_plugin_column(filter, &column, nullptr);
            remaining_count -= column.count;
        }
    }
    return fmin((double)hit_count / (double)query_count, 1);
}

double sample_plugin_fpr(const bl_shape *shape, uint64_t query_count) {
    bl_spec spec = {.variant = shape->variant,
                    .n = shape->n,
                    .m = shape->fpr_target > 0 ? 0 : shape->m,
                    .key_type = shape->key_type,
                    .fpr = shape->fpr_target};
    watch_sizing(&spec);
    scale_down_spec(&spec, MAX_SAMPLE_KEY_COUNT);
    plugin_filter *filter = nullptr;
    const double fpr = create_plugin_filter(&spec, &filter, nullptr) == BL_OK
                           ? sample_filters(filter, query_count)
                           : NAN;
    g_clear_pointer(&filter, free_plugin_filter);
    unwatch_plugin();
    return fpr;
}
