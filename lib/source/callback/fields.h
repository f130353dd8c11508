/* The fields that a callback source declares, checked and laid out as the loader's. */
#pragma once

#include "lib/source/source.h"

typedef struct pf_declared_field {
    int column; /* its number among the loader's fields; if padded, its length is the next */
    bool padded;
    uint8_t pad[8]; /* one element */
} pf_declared_field;

/* Starts zeroed. */
typedef struct pf_callback_fields {
    int declared_count, count;
    pf_declared_field declared[PINFEED_MAX_CALLBACK_FIELDS];
    pf_field all[1 + 2 * PINFEED_MAX_CALLBACK_FIELDS]; /* their names are from malloc */
} pf_callback_fields;

bool pf_callback_fields_read(pf_callback_fields *fields, const pinfeed_callbacks *callbacks,
                             pinfeed_error *err);

/* Also after a failure. */
void pf_callback_fields_free(pf_callback_fields *fields);
