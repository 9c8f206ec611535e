/* The properties of a filter that the harness depends on. Code above this header reads traits,
 * never variant names or capability flags. */
#pragma once

#include "bloomlab.h"

/* The capability flags that only plugins have. They are stored in results, and use the highest bits
 * so that they never collide with bl_capability. */
constexpr uint32_t CAPABILITY_IS_PLUGIN = UINT32_C(1) << 31;
constexpr uint32_t CAPABILITY_IS_SINGLE_THREADED = UINT32_C(1) << 30;

typedef enum variant_group {
    GROUP_LAYOUTS, /* native Bloom filters with an exact model */
    GROUP_ALTERNATIVES,
    GROUP_SYSTEMS, /* bit-compatible with another system, such as Guava */
    GROUP_PLUGINS,
} variant_group;

typedef enum insert_mode {
    INSERT_INCREMENTAL,
    INSERT_GROWING, /* adds stages beyond n keys */
    INSERT_STATIC,  /* takes all keys in one build call */
} insert_mode;

typedef struct filter_traits {
    variant_group group;
    insert_mode insert_mode;
    bool is_bloom; /* k is a free parameter, and fpr_textbook applies */
    bool is_exact;
    bool is_unverified;
    bool is_measure_only; /* cannot be saved */
    bool has_model;       /* fpr_model is exact, not calibrated */
    bool has_seed;
    bool has_key_range; /* holds only the m integers from first_key */
    bool stores_keys;
    bool can_remove;
    bool may_reject_keys;
    bool is_plugin;          /* a black box: it sizes itself, and cannot report its cells */
    bool is_single_threaded; /* no two calls may overlap, even on different filters */
    bool has_parallel_insert;
    bl_cost_hints costs; /* set only by filter_engine.get_traits; results do not store them */
} filter_traits;

/* `capabilities` is that of a bl_variant_info, a bl_shape or a stored case_shape. */
filter_traits decode_capabilities(uint32_t capabilities);

/* Marks the model and textbook FPRs of `shape` as not applicable. */
void discard_model(bl_shape *shape);

/* The model FPR plus the hash collision FPR. `shape` points to a bl_shape or a case_shape. */
#define get_expected_fpr(shape) ((shape)->fpr_model + (shape)->fpr_floor)
