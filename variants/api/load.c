/* Public calls that load a filter file. Every field is validated before it is used. */
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "variants/core/config.h"
#include "variants/core/error.h"
#include "variants/format/reader.h"
#include "variants/format/section.h"
#include "variants/registry.h"

static bl_status read_header_bytes(bl_reader *reader, bl_section_header *header, bl_error *error) {
    *header = (bl_section_header){};
    const bool is_first = reader->offset == 0;
    const size_t magic_bytes = sizeof header->magic;
    if (!is_first || reader->size_bytes >= magic_bytes)
        BL_RETURN_IF_ERROR(bl_read_bytes(reader, header->magic, magic_bytes, error));
    if (is_first && memcmp(header->magic, BL_FILE_MAGIC, magic_bytes) != 0)
        return bl_fail(error, BL_CORRUPT, "not a bloomlab filter: %s",
                       reader->size_bytes == 0 ? "the file is empty" : "wrong magic number");
    return bl_read_bytes(reader, (uint8_t *)header + magic_bytes, sizeof *header - magic_bytes,
                         error);
}

static bl_status check_header(const bl_section_header *header, uint64_t remaining_bytes,
                              bl_error *error) {
    if (header->header_checksum != bl_compute_header_checksum(header))
        return bl_fail_corrupt(error, "header checksum mismatch");
    if (header->version != BL_FILE_VERSION)
        return bl_fail(error, BL_UNSUPPORTED, "unsupported format version %" PRIu32 ", expected %d",
                       header->version, BL_FILE_VERSION);
    if (header->cell_bytes > remaining_bytes)
        return bl_fail_corrupt(error, "truncated: %" PRIu64 " of %" PRIu64 " bytes of cells",
                               remaining_bytes, header->cell_bytes);
    if (header->variant[sizeof header->variant - 1] != '\0')
        return bl_fail_corrupt(error, "header field variant is not NUL-terminated");
    if (header->hash[sizeof header->hash - 1] != '\0')
        return bl_fail_corrupt(error, "header field hash is not NUL-terminated");
    if (header->sections_after > BL_MAX_STAGES)
        return bl_fail_corrupt(error, "sections_after is %" PRIu32 ", maximum is %d",
                               header->sections_after, BL_MAX_STAGES);
    if (signbit(header->fpr_target) || !(header->fpr_target < 1))
        return bl_fail_corrupt(error, "fpr_target is %g, outside [0, 1)", header->fpr_target);
    return BL_OK;
}

static bl_status resolve_stored_config(const bl_section_header *header, bl_config *config,
                                       bl_error *error) {
    bl_error cause;
    bl_status status = bl_init_config_by_name(header->variant, config, &cause);
    if (status == BL_OK)
        status = config->variant->ops->read_header != nullptr
                     ? config->variant->ops->read_header(header, config, &cause)
                     : bl_resolve_header(header, 0, config, &cause);
    if (status != BL_OK)
        return bl_fail(error, BL_UNSUPPORTED, "unsupported filter: %s", cause.message);
    if (bl_has_capability(config, BL_MEASURE_ONLY))
        return bl_fail_corrupt(error, "%s with hash %s is for measurement only", header->variant,
                               header->hash);
    if (header->cell_bytes != config->shape.bytes)
        return bl_fail_corrupt(
            error, "cell_bytes is %" PRIu64 ", but %s with m = %" PRIu64 " requires %" PRIu64,
            header->cell_bytes, config->form, header->m, config->shape.bytes);
    return BL_OK;
}

#define HEADER_FIELD(name) {#name, offsetof(bl_section_header, name)}

/* Returns the name of the first field in which the headers differ, or nullptr. The fields that are
 * not listed are copied from the file, and so cannot differ. */
static const char *find_mismatched_field(const bl_section_header *a, const bl_section_header *b) {
    static const struct {
        const char *name;
        size_t offset;
    } fields[] = {HEADER_FIELD(magic),
                  HEADER_FIELD(variant),
                  HEADER_FIELD(hash),
                  HEADER_FIELD(seed),
                  HEADER_FIELD(m),
                  HEADER_FIELD(k),
                  HEADER_FIELD(key_count),
                  HEADER_FIELD(seed_index),
                  HEADER_FIELD(slot_sixteenths),
                  HEADER_FIELD(reserved),
                  HEADER_FIELD(cells_checksum)};
    for (size_t i = 0; i + 1 < BL_ARRAY_LENGTH(fields); i++) {
        if (memcmp(a, b, fields[i + 1].offset) != 0)
            return fields[i].name;
    }
    return nullptr;
}

static bl_status read_cells(bl_reader *reader, const bl_section_header *header, bl_stage section,
                            bl_error *error) {
    static const uint8_t zeros[BL_FILE_ALIGNMENT];
    uint8_t padding[BL_FILE_ALIGNMENT] = {};
    BL_RETURN_IF_ERROR(
        bl_read_bytes(reader, section.filter->storage.cells, header->cell_bytes, error));
    BL_RETURN_IF_ERROR(
        bl_read_bytes(reader, padding, bl_get_padding_bytes(header->cell_bytes), error));

    /* Comparing with the header that a save would write checks all remaining fields at once. */
    const bl_section_header expected =
        bl_make_header(section.filter, section.key_count, header->sections_after);
    if (expected.cells_checksum != header->cells_checksum)
        return bl_fail_corrupt(error, "cell checksum mismatch");
    const char *invalid_field = find_mismatched_field(header, &expected);
    if (invalid_field != nullptr)
        return bl_fail_corrupt(error, "header field %s is invalid for %s", invalid_field,
                               section.filter->config.form);
    if (memcmp(padding, zeros, sizeof zeros) != 0)
        return bl_fail_corrupt(error, "the padding after the cells is not zero");
    return BL_OK;
}

/* The caller destroys section->filter, even on failure. */
static bl_status read_section(bl_reader *reader, bl_section_header *header, bl_stage *section,
                              bl_error *error) {
    const bool is_stage = reader->offset > 0;
    bl_config config;
    BL_RETURN_IF_ERROR(read_header_bytes(reader, header, error));
    BL_RETURN_IF_ERROR(check_header(header, reader->size_bytes - reader->offset, error));
    BL_RETURN_IF_ERROR(resolve_stored_config(header, &config, error));
    section->key_count = is_stage ? header->key_count : 0;
    uint8_t *cells = reader->mapping != nullptr ? reader->mapping + reader->offset : nullptr;
    BL_RETURN_IF_ERROR(
        bl_create_from_config(&config, bl_get_isa(0), cells, &section->filter, error));
    section->filter->has_other_keys = true;
    return read_cells(reader, header, *section, error);
}

static bl_status read_stage(bl_reader *reader, uint32_t sections_after, bl_filter *parent,
                            bl_error *error) {
    bl_section_header header;
    bl_stage stage = {};
    bl_status status = read_section(reader, &header, &stage, error);
    if (status == BL_OK && header.sections_after != sections_after)
        status = bl_fail_corrupt(error, "sections_after is %" PRIu32 ", expected %" PRIu32,
                                 header.sections_after, sections_after);
    if (status == BL_OK)
        status = bl_validate_filter(stage.filter, error);
    const bl_variant_ops *ops = bl_get_ops(parent);
    if (status == BL_OK && (ops->attach_stage == nullptr || !ops->attach_stage(parent, stage)))
        status = bl_fail_corrupt(error, "stage %s is incompatible with its parent filter",
                                 header.variant);
    return bl_destroy_on_failure(status, &stage.filter);
}

static bl_status read_filter(bl_reader *reader, bl_filter **filter, bl_error *error) {
    bl_section_header header;
    bl_stage section = {};
    bl_status status = read_section(reader, &header, &section, error);
    *filter = section.filter;
    for (uint32_t i = 1; status == BL_OK && i <= header.sections_after; i++)
        status = read_stage(reader, header.sections_after - i, *filter, error);
    if (status == BL_OK && reader->offset != reader->size_bytes)
        status = bl_fail_corrupt(error, "%" PRIu64 " trailing bytes",
                                 reader->size_bytes - reader->offset);
    if (status == BL_OK)
        status = bl_validate_filter(*filter, error);
    return bl_destroy_on_failure(status, filter);
}

bl_status bl_load_memory(const void *bytes, size_t size_bytes, bl_filter **filter,
                         bl_error *error) {
    bl_reader reader = {.fd = -1, .memory = bytes, .size_bytes = size_bytes};
    return read_filter(&reader, filter, error);
}

static bl_status map_filter(bl_reader *reader, bl_filter **filter, bl_error *error) {
    /* MAP_PRIVATE, so that an insert modifies a copy of the page and never the file. */
    void *mapping = mmap(nullptr, reader->size_bytes, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_NORESERVE, reader->fd, 0);
    if (mapping == MAP_FAILED)
        return bl_fail_io(error, "map the file");
    reader->memory = reader->mapping = mapping;
    const bl_status status = read_filter(reader, filter, error);
    if (status == BL_OK) {
        (*filter)->mapping = mapping;
        (*filter)->mapping_bytes = reader->size_bytes;
    } else {
        munmap(mapping, reader->size_bytes);
    }
    return status;
}

static bl_status load_file(const char *path, bool is_zero_copy, bl_filter **filter,
                           bl_error *error) {
    *filter = nullptr;
    bl_reader reader;
    BL_RETURN_IF_ERROR(bl_open_reader(path, &reader, error));
    const bl_status status = is_zero_copy && reader.size_bytes > 0
                                 ? map_filter(&reader, filter, error)
                                 : read_filter(&reader, filter, error);
    close(reader.fd);
    return status;
}

bl_status bl_load(const char *path, bl_filter **filter, bl_error *error) {
    return load_file(path, false, filter, error);
}

bl_status bl_map(const char *path, bl_filter **filter, bl_error *error) {
    return load_file(path, true, filter, error);
}
