/* The leaves that give a source of images one more field. Each of the functions that make one
 * leaves naming the field to the caller, and sets err->index if a sample is to blame. */
#pragma once

#include "lib/source/fields/requests.h"

/* What each of them starts with. */
typedef struct pf_field_leaf {
    pinfeed_source base;
    pf_field fields[2]; /* only a text has the second */
    char *names;        /* of both */
} pf_field_leaf;

/* A zeroed leaf of `size` bytes, with one field of values under the request's name. Its `destroy`
 * must end with pf_field_leaf_free. */
void *pf_field_leaf_new(size_t size, const pf_source_ops *ops, const pf_request *request,
                        int64_t count, pinfeed_error *err);
void pf_field_leaf_free(pinfeed_source *leaf);

/* The leaf if `ok`; or else NULL, and it is closed. */
pinfeed_source *pf_field_leaf_finish(void *leaf, bool ok);

/* Gives a field of numbers the type, and for coordinates the shape, that was asked for. */
bool pf_field_declare(pf_field *field, pf_field_type type, pinfeed_error *err);

/* Fails with a sample's cell, and then the cause. */
PINFEED_PRINTF(4)
bool pf_fail_cell(const pf_request *request, size_t row, pinfeed_error *err, const char *cause,
                  ...);

/* From the request's cells. The first takes them over. */
pinfeed_source *pf_text_leaf(pf_request *request, pinfeed_error *err);
pinfeed_source *pf_classes_leaf(const pf_request *request, pf_warnings *warnings,
                                pinfeed_error *err);
pinfeed_source *pf_numbers_leaf(const pf_request *request, pinfeed_error *err);

/* Whether cells of no stated type are numbers. It fails if most are, and some are not. */
bool pf_cells_are_numbers(const pf_request *request, bool *are_numbers, pinfeed_error *err);

/* The classes that the cells name, as pf_classes_leaf would number them by itself. */
bool pf_cells_list_classes(const pf_request *request, pf_names *classes, pinfeed_error *err);

/* From the request's files. */
pinfeed_source *pf_pair_leaf(const pf_request *request, pinfeed_error *err);
pinfeed_source *pf_npy_leaf(const pf_request *request, pinfeed_error *err);

/* Reads a sample's array as a loader would. True too if the field is no such leaf's. */
bool pf_npy_check(const pinfeed_source *source, int field, int64_t index, pinfeed_error *err);

/* From the caller's array. */
pinfeed_source *pf_array_leaf(const pf_request *request, pinfeed_array *array, pinfeed_error *err);
