#include "cli/filter_tools/parquet_size.h"

#include "cli/output.h"
#include "common/arithmetic.h"
#include "common/format.h"
#include "datasets/parquet/parquet_file.h"

#define ARROW_RULE "Arrow reads only Parquet filters of a power of two bytes, up to 128 MiB"

static constexpr uint64_t MAX_ARROW_BYTES = 128 * MIB;

bool is_parquet_format(const bl_variant_info *format) {
    return format == bl_variant_named(PARQUET_VARIANT);
}

static bool is_arrow_size(uint64_t size_bytes) {
    return (size_bytes & (size_bytes - 1)) == 0 && size_bytes <= MAX_ARROW_BYTES;
}

bool round_to_arrow_size(bl_spec *spec, GError **error) {
    bl_shape shape;
    if (bl_size(spec, &shape, nullptr) != BL_OK || is_arrow_size(shape.m / 8))
        return true;
    const uint64_t size_bytes = shape.m / 8;
    const bool is_budget = spec->bytes > 0;
    const uint64_t rounded_bytes = UINT64_C(1)
                                   << g_bit_storage(is_budget ? size_bytes / 2 : size_bytes - 1);
    if (rounded_bytes > MAX_ARROW_BYTES)
        return set_error(error, ARROW_RULE ", and this one would have %s; --force writes it",
                         format_bytes(size_bytes).text);
    print_diagnostic("rounded %s bytes %s to %s, since " ARROW_RULE "; --force keeps the size",
                     format_count(size_bytes).text, is_budget ? "down" : "up",
                     format_bytes(rounded_bytes).text);
    spec->m = 8 * rounded_bytes;
    spec->bytes = 0;
    spec->bits_per_key = 0;
    return true;
}

void warn_unless_arrow_size(const bl_shape *shape) {
    if (!is_arrow_size(shape->m / 8))
        print_diagnostic("warning: " ARROW_RULE ", and this one has %s bytes",
                         format_count(shape->m / 8).text);
}
