/* A manifest's labels: classes by name or by number, or rows of f32. Where a column can be read in
 * two ways that give different labels, it is refused. */
#pragma once

#include "lib/source/manifest/paths.h"
#include "workers/formats/table/manifest_columns.h"

/* Starts zeroed. Without label columns, it has at most the names of a class list. */
typedef struct pf_labels {
    uint32_t *spellings; /* for each row: which of the distinct labels it has */
    int64_t *classes;    /* for each of those */
    size_t spelling_count;
    int64_t class_count;
    pf_names class_names; /* none if the classes are only numbers */

    float *values; /* instead of all those: `width` for each row */
    size_t width;
} pf_labels;

typedef struct pf_label_request {
    pf_table table; /* before its first row */
    const pf_columns *columns;
    const pf_paths *images; /* of the same rows */
    const char *class_list; /* the option `classes` */
    pf_warnings *warnings;
} pf_label_request;

bool pf_labels_read(pf_labels *labels, const pf_label_request *request, pinfeed_error *err);

static inline int64_t pf_labels_class(const pf_labels *labels, size_t row)
{
    return labels->classes[labels->spellings[row]];
}

uint64_t pf_labels_digest(const pf_labels *labels, size_t rows, uint64_t digest);

/* Gives back spare room, and returns the bytes that remain in use. */
size_t pf_labels_trim(pf_labels *labels, size_t rows);

void pf_labels_free(pf_labels *labels);
