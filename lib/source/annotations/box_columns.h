/* Which columns of a table of boxes hold what. */
#pragma once

#include "workers/formats/table/table.h"

typedef enum pf_box_form { PF_CORNERS, PF_CORNER_AND_SIZE, PF_CENTRE_AND_SIZE } pf_box_form;

/* A column is PF_NO_COLUMN if the table has none such. */
typedef struct pf_box_columns {
    size_t path, class_name, class_id, crowd, width, height;
    size_t box[4], list; /* the second has all four numbers in one cell */
    pf_box_form form;
} pf_box_columns;

/* Marks them as taken. `found` starts zeroed. */
bool pf_box_columns_find(pf_box_columns *found, pf_table *table);

/* Reads a cell such as "[834.0, 222.0, 56.0, 36.0]", and gives how many numbers it has. */
size_t pf_box_in_cell(pf_cell cell, double box[4]);
