/* The columns of a manifest that the options `fields` and `pairs` name. */
#pragma once

#include "lib/source/fields/requests.h"
#include "lib/source/manifest/paths.h"

/* For one request. It has none if it names files beside the images, or in a folder. */
typedef struct pf_named_columns {
    size_t *all, count;
    pf_paths files; /* of a pair, or of arrays */
} pf_named_columns;

/* Before any other column is chosen. It takes none, as a field may repeat the path or the label. */
bool pf_columns_find(pf_named_columns *columns, const pf_request *request, pf_table *table);

/* Keeps them from being taken for something else. */
void pf_columns_take(const pf_named_columns *columns, pf_table *table);

/* Gives the request its cells, or the columns their files. */
bool pf_columns_read(pf_named_columns *columns, pf_request *request, pf_table *table);

void pf_columns_free(pf_named_columns *columns);

/* For the columns of one field or of the labels: fails if their names belie the type, and sets
 * `like_coordinates` as in pf_field. */
bool pf_columns_judge_names(const pf_table *table, const size_t *columns, size_t count,
                            pf_field_type type, const char **like_coordinates);
