/* Public calls that read and write the formats of other systems. */
#include <unistd.h>

#include "variants/compat/format.h"
#include "variants/format/reader.h"
#include "variants/format/writer.h"
#include "variants/registry.h"

constexpr size_t EXPORT_BUFFER_WORDS = 8192;

static bl_status check_has_format(const bl_config *config, bl_error *error) {
    const bl_compat_format *format = config->variant->format;
    if (format == nullptr)
        return bl_fail(error, BL_UNSUPPORTED, "%s has no import or export format", config->form);
    return format->check_config != nullptr ? format->check_config(config, error) : BL_OK;
}

static uint64_t get_framed_bytes(const bl_framing *framing) {
    return framing->header_bytes + framing->body_bytes + framing->trailer_bytes;
}

static bool serialize_filter(bl_writer *writer, const bl_filter *filter) {
    const bl_compat_format *format = filter->config.variant->format;
    const bl_framing framing = format->get_framing(filter);
    bool succeeded = bl_write_bytes(writer, framing.header, framing.header_bytes);
    uint64_t words[EXPORT_BUFFER_WORDS];
    for (uint64_t offset = 0; succeeded && offset < framing.body_bytes; offset += sizeof words) {
        const uint64_t chunk_bytes = bl_min_u64(framing.body_bytes - offset, sizeof words);
        const size_t count = bl_div_ceil(chunk_bytes, sizeof words[0]);
        if (format->copy_body != nullptr)
            format->copy_body(filter, offset, chunk_bytes, words);
        else
            memcpy(words, filter->storage.cells + offset, count * sizeof words[0]);
        if (format->convert_bit_order != nullptr)
            format->convert_bit_order(&filter->config, words, count);
        succeeded = bl_write_bytes(writer, words, chunk_bytes);
    }
    return succeeded && bl_write_bytes(writer, framing.trailer, framing.trailer_bytes);
}

uint64_t bl_exported_bytes(const bl_filter *filter) {
    const bl_compat_format *format = filter->config.variant->format;
    if (format == nullptr)
        return 0;
    const bl_framing framing = format->get_framing(filter);
    return get_framed_bytes(&framing);
}

bl_status bl_export(const bl_filter *filter, const char *path, bl_error *error) {
    BL_RETURN_IF_ERROR(check_has_format(&filter->config, error));
    return bl_write_file(filter, serialize_filter, path, error);
}

bl_status bl_export_memory(const bl_filter *filter, void *buffer, size_t capacity_bytes,
                           bl_error *error) {
    BL_RETURN_IF_ERROR(check_has_format(&filter->config, error));
    return bl_write_memory(filter, serialize_filter, bl_exported_bytes(filter), buffer,
                           capacity_bytes, error);
}

static bl_status find_format(const bl_spec *spec, const bl_compat_format **format,
                             bl_error *error) {
    if (spec == nullptr || spec->variant == nullptr)
        return bl_fail(error, BL_INVALID, "an import requires spec.variant");
    bl_config config;
    BL_RETURN_IF_ERROR(bl_init_config_by_name(spec->variant, &config, error));
    *format = config.variant->format;
    return check_has_format(&config, error);
}

static bl_status read_input_edges(bl_reader reader, bl_input_edges *edges, bl_error *error) {
    *edges = (bl_input_edges){.size_bytes = reader.size_bytes - reader.offset};
    const size_t edge_bytes = bl_min_u64(edges->size_bytes, BL_EDGE_BYTES);
    BL_RETURN_IF_ERROR(bl_read_bytes(&reader, edges->first, edge_bytes, error));
    reader.offset = reader.size_bytes - edge_bytes;
    return bl_read_bytes(&reader, edges->last + BL_EDGE_BYTES - edge_bytes, edge_bytes, error);
}

static bl_status check_length(const bl_framing *framing, uint64_t size_bytes, bool is_embedded,
                              bl_error *error) {
    const uint64_t expected_bytes = get_framed_bytes(framing);
    if (expected_bytes > size_bytes)
        return bl_fail_corrupt(error, "truncated: %" PRIu64 " of %" PRIu64 " bytes", size_bytes,
                               expected_bytes);
    if (expected_bytes < size_bytes && !is_embedded)
        return bl_fail_corrupt(error, "%" PRIu64 " trailing bytes", size_bytes - expected_bytes);
    return BL_OK;
}

static bl_status create_imported_filter(bl_spec spec, bl_filter **filter, bl_error *error) {
    const double target_fpr = spec.fpr;
    if (!(target_fpr >= 0 && target_fpr < 1))
        return bl_fail(error, BL_INVALID, "fpr must be above 0 and below 1, not %g", target_fpr);
    spec.fpr = spec.bits_per_key = 0;
    spec.bytes = 0;
    BL_RETURN_IF_ERROR(bl_create(&spec, filter, error));
    (*filter)->config.shape.fpr_target = target_fpr + 0.0; /* never -0 */
    (*filter)->has_other_keys = true;
    return BL_OK;
}

static bl_status read_body(bl_reader *reader, const bl_input_edges *edges,
                           const bl_framing *framing, bl_filter *filter, bl_error *error) {
    const bl_compat_format *format = filter->config.variant->format;
    reader->offset += framing->header_bytes;
    BL_RETURN_IF_ERROR(bl_read_bytes(reader, filter->storage.cells, framing->body_bytes, error));
    if (format->check_body != nullptr)
        BL_RETURN_IF_ERROR(format->check_body(filter->storage.cells, framing->body_bytes,
                                              filter->storage.k, error));
    if (format->convert_bit_order != nullptr)
        format->convert_bit_order(&filter->config, (uint64_t *)filter->storage.cells,
                                  bl_div_ceil(framing->body_bytes, sizeof(uint64_t)));
    if (format->finish_import != nullptr)
        format->finish_import(filter, edges);
    return bl_validate_filter(filter, error);
}

/* A format without a stored length admits the files of other formats. */
static bl_status check_other_formats(const bl_compat_format *format, const bl_input_edges *edges,
                                     bl_error *error) {
    for (size_t i = 0; !format->is_self_delimiting && bl_variant_at(i) != nullptr; i++) {
        bl_spec spec = {.variant = bl_variant_at(i)->name};
        bl_config config;
        BL_RETURN_IF_ERROR(bl_init_config_by_name(spec.variant, &config, error));
        const bl_compat_format *other = config.variant->format;
        bl_framing framing;
        if (other != nullptr && other->is_self_delimiting &&
            other->parse_framing(edges, &framing, &spec, nullptr) == BL_OK &&
            get_framed_bytes(&framing) == edges->size_bytes)
            return bl_fail(error, BL_CORRUPT, "the file has the format %s", bl_variant_at(i)->name);
    }
    return BL_OK;
}

static bl_status import_filter(const bl_spec *spec, bl_reader *reader, bool is_embedded,
                               bl_filter **filter, bl_error *error) {
    const bl_compat_format *format;
    BL_RETURN_IF_ERROR(find_format(spec, &format, error));
    if (is_embedded && !format->is_self_delimiting)
        return bl_fail(error, BL_UNSUPPORTED,
                       "the %s format stores no length, so it cannot be read at an offset",
                       spec->variant);
    bl_spec parsed_spec = *spec;
    bl_input_edges edges;
    bl_framing framing = {};
    BL_RETURN_IF_ERROR(read_input_edges(*reader, &edges, error));
    BL_RETURN_IF_ERROR(format->parse_framing(&edges, &framing, &parsed_spec, error));
    BL_RETURN_IF_ERROR(check_length(&framing, edges.size_bytes, is_embedded, error));
    BL_RETURN_IF_ERROR(check_other_formats(format, &edges, error));
    BL_RETURN_IF_ERROR(create_imported_filter(parsed_spec, filter, error));
    return bl_destroy_on_failure(read_body(reader, &edges, &framing, *filter, error), filter);
}

bl_status bl_import_memory(const bl_spec *spec, const void *bytes, size_t size_bytes,
                           bl_filter **filter, bl_error *error) {
    *filter = nullptr;
    bl_reader reader = {.fd = -1, .memory = bytes, .size_bytes = size_bytes};
    return import_filter(spec, &reader, false, filter, error);
}

static bl_status import_file(const bl_spec *spec, const char *path, bool is_embedded,
                             uint64_t offset, bl_filter **filter, bl_error *error) {
    *filter = nullptr;
    bl_reader reader;
    BL_RETURN_IF_ERROR(bl_open_reader(path, &reader, error));
    reader.offset = offset;
    const bl_status status =
        offset <= reader.size_bytes
            ? import_filter(spec, &reader, is_embedded, filter, error)
            : bl_fail(error, BL_INVALID,
                      "offset %" PRIu64 " exceeds the file size of %" PRIu64 " bytes", offset,
                      reader.size_bytes);
    close(reader.fd);
    return status;
}

bl_status bl_import(const bl_spec *spec, const char *path, bl_filter **filter, bl_error *error) {
    return import_file(spec, path, false, 0, filter, error);
}

bl_status bl_import_at(const bl_spec *spec, const char *path, uint64_t offset, bl_filter **filter,
                       bl_error *error) {
    return import_file(spec, path, true, offset, filter, error);
}

size_t bl_export_config(const bl_filter *filter, bl_setting settings[BL_MAX_SETTINGS]) {
    return (filter->config.shape.capabilities & BL_HAS_CONFIG) != 0
               ? filter->config.variant->format->write_config(bl_shape_of(filter), settings)
               : 0;
}

bl_status bl_import_config(const bl_setting *settings, size_t count, bl_spec *spec,
                           bl_error *error) {
    const bl_compat_format *format;
    BL_RETURN_IF_ERROR(find_format(spec, &format, error));
    if (format->read_config == nullptr)
        return bl_fail(error, BL_UNSUPPORTED, "%s has no configuration", spec->variant);
    return format->read_config(settings, count, spec, error);
}
