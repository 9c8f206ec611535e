/* Filters in the formats of other systems. */
#pragma once

#include "bloomlab.h"
#include "common/options/options.h"

extern const option_spec export_options[]; /* --format */
extern const option_spec import_options[]; /* --format --offset */

/* Sets *format to the variant that --format names, or to null for the native format. */
[[nodiscard]] bool read_format_option(const option_set *options, const bl_variant_info **format,
                                      GError **error);

/* Fails if keys are to be read for a foreign `format` without --key-type. */
[[nodiscard]] bool require_key_type_option(const option_set *options, const bl_variant_info *format,
                                           GError **error);

/* Completes the name of a foreign variant with the parameters that the file's name implies. */
const char *resolve_file_variant(const char *variant, const char *path, GError **error);

/* With a foreign `format`: checks spec->variant against it, and completes it for the file -o. */
[[nodiscard]] bool select_export_variant(const option_set *options, const bl_variant_info *format,
                                         bl_spec *spec, GError **error);

/* Reads a file in a foreign --format: all of it, or from *offset unless that is nullptr. */
bl_filter *import_filter_file(const option_set *options, const char *path, bl_key_type key_type,
                              const uint64_t *offset, GError **error);

/* Reads a file in its --format, from its --offset. A native file stores its own key type. */
bl_filter *open_filter_file(const option_set *options, const char *path, bl_key_type key_type,
                            bool should_map, GError **error);
