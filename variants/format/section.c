#include "variants/format/section.h"

#include <stdio.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "variants/core/config.h"
#include "variants/core/key_type.h"

uint64_t bl_compute_header_checksum(const bl_section_header *header) {
    return XXH3_64bits(header, offsetof(bl_section_header, header_checksum));
}

bl_section_header bl_make_header(const bl_filter *filter, uint64_t key_count,
                                 uint32_t sections_after) {
    const bl_shape *shape = &filter->config.shape;
    bl_section_header header = {
        .version = BL_FILE_VERSION,
        .key_type = bl_infer_key_type(filter),
        .seed = shape->seed,
        .n = shape->n,
        .fpr_target = shape->fpr_target,
        .m = filter->storage.m,
        .k = filter->storage.k,
        .sections_after = sections_after,
        .cell_bytes = filter->storage.bytes,
        .key_count = key_count,
        .first_key = shape->first_key,
        .cells_checksum = XXH3_64bits(filter->storage.cells, filter->storage.bytes),
    };
    memcpy(header.magic, BL_FILE_MAGIC, sizeof header.magic);
    (void)snprintf(header.variant, sizeof header.variant, "%s", shape->variant);
    (void)snprintf(header.hash, sizeof header.hash, "%s", shape->hash);
    if (bl_get_ops(filter)->write_header != nullptr)
        bl_get_ops(filter)->write_header(filter, &header);
    header.header_checksum = bl_compute_header_checksum(&header);
    return header;
}

bl_status bl_resolve_header(const bl_section_header *header, double sizing_fpr, bl_config *config,
                            bl_error *error) {
    const bl_spec spec = {.n = header->n,
                          .m = header->m,
                          .k = header->k,
                          .key_type = (bl_key_type)header->key_type,
                          .fpr = sizing_fpr,
                          .seed = header->seed,
                          .hash = header->hash,
                          .first_key = header->first_key,
                          .slot_bits = header->slot_sixteenths / 16.0};
    const bl_status status = bl_resolve_config(&spec, config, error);
    config->shape.fpr_target = header->fpr_target;
    return status;
}
