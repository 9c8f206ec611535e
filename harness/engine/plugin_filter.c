#include "harness/engine/plugin_filter.h"

#include <math.h>

#include "common/format.h"
#include "harness/engine/plugin_guard.h"

bl_status set_unsupported_error(bl_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (error) {
        error->status = BL_UNSUPPORTED;
        g_vsnprintf(error->message, sizeof error->message, format, arguments);
    }
    va_end(arguments);
    return BL_UNSUPPORTED;
}

bl_status convert_plugin_spec(const bl_spec *spec, bl_spec *converted, bl_error *error) {
    const double bit_count = spec->m       ? (double)spec->m
                             : spec->bytes ? 8 * (double)spec->bytes
                                           : ceil(spec->bits_per_key * (double)spec->n);
    if (bit_count > 8 * (double)BL_MAX_BYTES)
        return set_unsupported_error(error, "the size exceeds %s", format_bytes(BL_MAX_BYTES).text);
    if (spec->hash && !g_str_equal(spec->hash, "default"))
        return set_unsupported_error(error, "a plugin has its own hash, and cannot use %s",
                                     spec->hash);
    if (spec->isa && !g_str_equal(spec->isa, bl_isa_name_at(0)))
        return set_unsupported_error(
            error, "a plugin's compiler flags select its ISA, so it cannot be limited to %s",
            spec->isa);
    *converted = (bl_spec){.variant = find_plugin(spec->variant)->variant.name,
                           .n = spec->n,
                           .m = (uint64_t)bit_count,
                           .k = spec->k,
                           .key_type = spec->key_type,
                           .fpr = bit_count > 0 ? 0 : spec->fpr,
                           .seed = spec->seed};
    return BL_OK;
}

static void read_size(plugin_filter *filter) {
    const uint64_t size_bytes = filter->plugin->calls.get_size_bytes(filter->state);
    filter->shape.bytes = CLAMP(size_bytes, 1, BL_MAX_BYTES);
    filter->shape.m = 8 * filter->shape.bytes;
}

static bl_status report_refusal(const bl_spec *spec, bl_status status, bl_error *error) {
    g_autofree char *k_text = spec->k ? g_strdup_printf(", k = %u", spec->k) : g_strdup("");
    return set_unsupported_error(error, "the plugin's create refused n = %s, %s = %s%s: %s",
                                 format_count(spec->n).text, spec->m ? "m" : "fpr",
                                 (spec->m ? format_count(spec->m) : format_percent(spec->fpr)).text,
                                 k_text, bl_status_text(status));
}

bl_status create_plugin_filter(const bl_spec *spec, plugin_filter **filter, bl_error *error) {
    *filter = nullptr;
    const loaded_plugin *plugin = find_plugin(spec->variant);
    plugin_filter created = {.plugin = plugin};
    if (convert_plugin_spec(spec, &created.spec, error) != BL_OK)
        return BL_UNSUPPORTED;
    note_plugin_call();
    const bl_status status = plugin->calls.create(&created.spec, &created.state);
    if (status != BL_OK)
        return report_refusal(&created.spec, status, error);
    const uint32_t k =
        plugin->calls.get_probe_count ? plugin->calls.get_probe_count(created.state) : spec->k;
    if (spec->k && k != spec->k) {
        plugin->calls.destroy(created.state);
        return set_unsupported_error(error, "the plugin uses k = %u, not %u", k, spec->k);
    }
    created.shape = (bl_shape){.hash = "default",
                               .n = spec->n,
                               .seed = spec->seed,
                               .k = k,
                               .cell_bits = 1,
                               .hash_words = 1,
                               .capabilities = plugin->variant.capabilities,
                               .key_type = spec->key_type,
                               .fpr_target = spec->fpr};
    g_strlcpy(created.shape.variant, plugin->variant.name, sizeof created.shape.variant);
    read_size(&created);
    *filter = g_memdup2(&created, sizeof created);
    return BL_OK;
}

void free_plugin_filter(plugin_filter *filter) {
    note_plugin_call();
    filter->plugin->calls.destroy(filter->state);
    g_free(filter);
}

void reset_plugin_filter(plugin_filter *filter, uint64_t seed) {
    const bl_plugin *calls = &filter->plugin->calls;
    filter->spec.seed = filter->shape.seed = seed;
    note_plugin_call();
    if (calls->reset) {
        calls->reset(filter->state, seed);
    } else {
        calls->destroy(filter->state);
        if (calls->create(&filter->spec, &filter->state) != BL_OK)
            report_plugin_fault("failed to create a filter that it had created before");
    }
    read_size(filter);
}

void update_plugin_shape(plugin_filter *filter, uint64_t key_count) {
    const bl_plugin *calls = &filter->plugin->calls;
    bl_shape *shape = &filter->shape;
    note_plugin_call();
    read_size(filter);
    shape->n = key_count;
    const double fpr = calls->get_model_fpr ? calls->get_model_fpr(filter->state, key_count) : 0;
    shape->fpr_model = fpr >= 0 && fpr <= 1 ? fpr : NAN;
    if (calls->get_probe_count)
        shape->fpr_textbook =
            pow(-expm1(-(double)shape->k * (double)key_count / (double)shape->m), shape->k);
}

bl_status insert_plugin_column(plugin_filter *filter, const bl_column *keys) {
    const bl_plugin *calls = &filter->plugin->calls;
    note_plugin_call();
    const bl_status status =
        (calls->build_column ? calls->build_column
         : calls->add_column ? calls->add_column
                             : filter->plugin->entry.add_in_loop)(filter->state, keys);
    return status == BL_INVALID ? BL_BAD_KEY : status; /* BL_INVALID would end the sweep */
}

size_t look_up_plugin_column(const plugin_filter *filter, const bl_column *keys,
                             uint8_t *hit_bits) {
    const loaded_plugin *plugin = filter->plugin;
    note_plugin_call();
    return (plugin->calls.may_contain_column
                ? plugin->calls.may_contain_column
                : plugin->entry.look_up_in_loop)(filter->state, keys, hit_bits);
}
