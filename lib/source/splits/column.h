/* A table's column of splits, whose rows must not be mixed unasked. */
#pragma once

#include "workers/formats/table/table.h"

typedef struct pf_split_column {
    size_t at;     /* or PF_NO_COLUMN */
    pf_cell first; /* in the first row */
} pf_split_column;

/* At the first row: a column that is not taken, and is named so or says "train2017" or the like.
 * None if `where` has chosen among the splits. */
pf_split_column pf_find_split_column(const pf_table *table);

/* Fails if the row that was read last is of another split than the first. */
bool pf_check_split_column(pf_table *table, const pf_split_column *column);

/* Whether `where` leaves only rows of a validation or test split. */
bool pf_selects_held_out(const pf_table *table);
