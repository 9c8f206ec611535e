#include "plots/figures/dimension_names.h"

#include "common/text.h"

static const struct {
    const char *column;
    dimension index;
    dimension_unit unit; /* UNIT_NONE for any */
} dimension_columns[] = {
    {"variant", DIMENSION_VARIANT, UNIT_NONE},
    {"n", DIMENSION_SIZE, UNIT_NONE},
    {"bits_per_key", DIMENSION_BITS_OR_FPR, UNIT_BITS_PER_KEY},
    {"fpr_target", DIMENSION_BITS_OR_FPR, UNIT_TARGET_FPR},
    {"m", DIMENSION_BITS_OR_FPR, UNIT_CELLS},
    {"bytes", DIMENSION_BITS_OR_FPR, UNIT_BYTES},
    {"k", DIMENSION_K, UNIT_NONE},
    {"load", DIMENSION_LOAD, UNIT_NONE},
    {"hash", DIMENSION_HASH, UNIT_NONE},
    {"op", DIMENSION_OP, UNIT_NONE},
    {"hit_rate", DIMENSION_HIT_RATE, UNIT_NONE},
    {"threads", DIMENSION_THREADS, UNIT_NONE},
    {"isa", DIMENSION_ISA, UNIT_NONE},
#define OPTIONAL_AXIS(NAME, member, TYPE, key, ...) {key, DIMENSION_##NAME, UNIT_NONE},
#include "harness/results/sweep_axes.def"
};

dimension_set find_column_dimension(const char *column) {
    for (size_t i = 0; i < G_N_ELEMENTS(dimension_columns); i++)
        if (g_str_equal(dimension_columns[i].column, column))
            return UINT32_C(1) << dimension_columns[i].index;
    return 0;
}

char *format_dimension_columns(dimension_set dimensions, const dimension_value *row_values) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(dimension_columns); i++) {
        const dimension index = dimension_columns[i].index;
        const dimension_unit unit = dimension_columns[i].unit;
        if (dimensions >> index & 1 && (!row_values || !unit || unit == row_values[index].unit))
            g_ptr_array_add(names, (void *)dimension_columns[i].column);
    }
    return join_as_list(names, names->len);
}
