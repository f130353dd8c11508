/* A table's chosen columns as labels: classes by name or by number, or rows of f32. Where a column
 * can be read in two ways that give different labels, it is refused. */
#pragma once

#include "workers/formats/table/table.h"

/* Starts zeroed. With no column chosen, it has at most the names of a class list. */
typedef struct pf_labels {
    uint32_t *spellings; /* for each row: which of the distinct labels it has */
    int64_t *classes;    /* for each of those */
    int64_t class_count;
    pf_names class_names; /* none if the classes are only numbers */

    float *values; /* instead of all those: `width` for each row */
    size_t width;
    size_t bytes; /* of it all */
} pf_labels;

typedef enum pf_label_type { PF_AS_FOUND, PF_AS_NAMES, PF_AS_I64, PF_AS_F32 } pf_label_type;

/* Takes ":names", ":i64" or ":f32" off the end of an option. */
pf_label_type pf_cut_label_type(pf_cell *columns);

/* `paths` is the column of a manifest's paths; if that is the chosen one, their folders are the
 * labels. Classes are numbered over all rows, so that each `where` gets the same. */
bool pf_labels_read(pf_labels *labels, pf_table *table, size_t rows, size_t paths,
                    pf_label_type type);

static inline int64_t pf_labels_class(const pf_labels *labels, size_t row)
{
    return labels->classes[labels->spellings[row]];
}

void pf_labels_free(pf_labels *labels);
