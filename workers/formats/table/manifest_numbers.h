/* A manifest's labels as f32. */
#pragma once

#include "workers/formats/table/manifest_columns.h"

/* Writes a value for each label column of each row, from the table's next to its last. A missing
 * one is NaN if the type was stated, and otherwise an error. */
bool pf_table_read_numbers(pf_table table, const pf_columns *columns, float *values,
                           pinfeed_error *err);
