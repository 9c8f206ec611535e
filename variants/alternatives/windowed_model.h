/* The exact FPR model of the windowed cuckoo filter. */
#pragma once

#include "variants/variant.h"

/* A key maps to an entry: a nonzero fingerprint and a pair of windows in one table. A query hits if
 * a key has the same entry. */
typedef struct bl_windowed_table_model {
    double share; /* of all keys and queries */
    double entry_probability;
} bl_windowed_table_model;

bl_windowed_table_model bl_get_windowed_table_model(const bl_config *config, uint32_t table_index);

double bl_compute_windowed_fpr(const bl_config *config);
double bl_compute_windowed_fpr_deviation(const bl_config *config);
