/* The variant descriptor. A variant is one file that defines a bl_variant, and one line in
 * variants/meson.build. */
#pragma once

#include "bloomlab.h"
#include "kernels/kernel.h"
#include "variants/hash/hasher.h"

#define BL_MAX_PARAMS 2

typedef struct bl_variant bl_variant;
typedef struct bl_section_header bl_section_header;
typedef struct bl_slot_sizing bl_slot_sizing;
typedef struct bl_compat_sizing bl_compat_sizing;
typedef struct bl_compat_format bl_compat_format;

/* A resolved bl_spec: everything that determines a filter's bytes. */
typedef struct bl_config {
    const bl_variant *variant;
    const char *form; /* one of variant->info.forms */
    bl_layout layout;
    uint32_t options[BL_MAX_PARAMS]; /* values of the parameters that are not part of the layout */
    const bl_hasher *hasher;
    bl_select_kernel_fn *select_kernel;
    bl_variant_state state; /* the initial bl_storage.state */
    bl_shape shape;
} bl_config;

/* A parameter of a variant name, such as "block" in "blocked:block=256". */
typedef struct bl_param {
    const char *name;
    size_t config_offset; /* of the uint32_t in bl_config that receives the value */
    uint32_t default_value;
    const char *value_names[2]; /* for a parameter that is not numeric: the names of 0 and 1 */
} bl_param;

#define BL_PARAM(param_name, member, ...)                                                          \
    {.name = (param_name), .config_offset = offsetof(bl_config, member), __VA_ARGS__}

#define BL_NAME_WITHOUT_PARAMS(variant_name)                                                       \
    .info.name = (variant_name), .info.parameters = "", .info.forms = (const char *const[]) {      \
        variant_name, nullptr                                                                      \
    }

/* A child filter, which is stored in a file section of its own. */
typedef struct bl_stage {
    bl_filter *filter;
    uint64_t key_count;
} bl_stage;

/* The constants behind bl_get_cost_hints(). */
typedef struct bl_cost_traits {
    double extra_hash_ns;
    uint32_t build_scratch_bytes_per_cell;
    uint32_t build_cost_factor;  /* 0 for 1 */
    uint32_t lookup_cache_lines; /* 0 for a Bloom filter, where it follows from the layout and k */
    bool duplicates_use_capacity;
    bool supports_tiling; /* the cells depend neither on their position nor on each other */
    /* Optional: overrides the hints that depend on the shape. `config` has only its parameters. */
    void (*adjust_hints)(const bl_config *config, const bl_shape *shape, bl_cost_hints *hints);
} bl_cost_traits;

/* Operations, which related variants share. Only compute_shape and compute_stats are required.
 * Unless a comment gives a default, a missing operation does nothing or is BL_UNSUPPORTED. */
typedef struct bl_variant_ops {
    /* Checks config->hasher against the request, and may replace it. */
    bl_status (*adapt_to_hash)(const bl_spec *spec, bl_config *config, bl_error *error);
    /* Sets shape.m, shape.k and shape.bytes. The rest of the config is already set. */
    bl_status (*compute_shape)(const bl_spec *spec, bl_config *config, bl_error *error);
    /* The models take config->shape at shape.n keys. Default: 0. */
    double (*compute_model_fpr)(const bl_config *config);
    double (*compute_collision_fpr)(const bl_config *config);
    double (*compute_fpr_deviation)(const bl_config *config);

    /* Completes filter->storage before the kernel is selected and the cells are allocated. */
    bl_status (*init)(bl_filter *filter, bl_error *error);
    void (*destroy)(bl_filter *filter); /* frees what init allocated, even if init failed */
    void (*clear)(bl_filter *filter);   /* after the cells are zeroed and the seed is set */
    void (*copy_state)(bl_filter *target, const bl_filter *source);
    void (*compute_stats)(const bl_filter *filter, bl_stats *stats);
    /* `size_bytes` is a multiple of 8. */
    void (*merge_cells)(const bl_config *config, uint8_t *target, const uint8_t *source,
                        uint64_t size_bytes);
    /* Takes keys.count pre-computed `hashes` unless that is nullptr. Default: reset, then add. */
    bl_status (*build)(bl_filter *filter, bl_key_view keys, const uint64_t *hashes,
                       uint32_t thread_count);
    /* With supports_tiling. Default: repeats the bytes of the tile. */
    void (*fill_by_tiling)(bl_filter *target, const bl_filter *tile);
    /* Adds to *added_count. `new_bits` may be nullptr. */
    bl_status (*add_new)(bl_storage *storage, const uint64_t *hashes, size_t count,
                         uint8_t *new_bits, size_t *added_count);

    /* Sets the variant-specific fields of a file header. */
    void (*write_header)(const bl_filter *filter, bl_section_header *header);
    /* Completes a config that has its variant and form. Default: bl_resolve_header(). */
    bl_status (*read_header)(const bl_section_header *header, bl_config *config, bl_error *error);
    /* Checks the invariants of loaded cells. Default: the bits past the last cell are zero. */
    bl_status (*validate)(const bl_filter *filter, bl_error *error);
    size_t (*get_stages)(const bl_filter *filter, const bl_stage **stages); /* returns the count */
    /* Takes ownership of a loaded stage, or returns false if it is incompatible. */
    bool (*attach_stage)(bl_filter *filter, bl_stage stage);

    bool accepts_weak_hashes;
    bl_cost_traits costs;
} bl_variant_ops;

struct bl_variant {
    bl_variant_info info;
    const bl_variant_ops *ops;
    /* The initial values of a bl_config, which `params` and then `configure` may override. */
    const bl_layout *layout; /* nullptr for unblocked one-bit cells */
    const bl_hasher *hasher; /* with BL_HAS_OWN_HASH */
    bl_select_kernel_fn *select_kernel;
    bl_variant_state state;
    bl_param params[BL_MAX_PARAMS];
    void (*configure)(bl_config *config); /* optional; may also read shape.key_type */
    uint32_t max_k;                       /* 0 for BL_MAX_K */
    const bl_slot_sizing *slot_sizing;    /* with bl_compute_slot_shape() */
    const bl_compat_sizing *sizing;       /* with BL_IS_FOREIGN */
    const bl_compat_format *format;       /* with BL_CAN_EXPORT */
};

static inline uint32_t bl_get_max_k(const bl_config *config) {
    return config->variant->max_k != 0 ? config->variant->max_k : BL_MAX_K;
}

static inline double bl_evaluate_model(double (*model)(const bl_config *),
                                       const bl_config *config) {
    return model != nullptr ? model(config) : 0;
}
