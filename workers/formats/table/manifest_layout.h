/* Works out how a manifest that is not JSON is written: the delimiter, the header, and where the
 * rows start. Names of images are the landmarks, as numbers are in csv_layout.h. */
#pragma once

#include "workers/formats/table/manifest_table.h"

typedef struct pf_table_layout {
    pf_csv_cursor header; /* in its row, if there is one */
    bool lists_images;
} pf_table_layout;

/* Fills all of the table but its names and cells. With no row of data, the width stays 0. */
pf_table_layout pf_table_lay_out(pf_table *table, const char *start, const char *end,
                                 const char *path_name);

/* pf_csv_next_cell, for a row of data in either format. */
bool pf_table_next_cell(const pf_table *table, pf_csv_cursor *row, size_t column,
                        pf_csv_cell *cell);
