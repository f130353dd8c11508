/* Numbers the distinct names of a long sequence, in the order of their first appearance. */
#pragma once

#include "workers/base/names.h"

#define PF_NO_ENTRY UINT32_MAX

/* Starts zeroed. */
typedef struct pf_dictionary {
    pf_names names;
    uint32_t *slots; /* a hash table of numbers, at most half full */
    size_t slot_count;
} pf_dictionary;

/* PF_NO_ENTRY if the name is not there. */
uint32_t pf_dictionary_find(const pf_dictionary *dictionary, const char *name);

/* Gives the name's number, which is new if the name is. */
bool pf_dictionary_add(pf_dictionary *dictionary, const char *name, uint32_t *number,
                       pinfeed_error *err);

/* Frees all but the names, which pass to the caller. */
pf_names pf_dictionary_finish(pf_dictionary *dictionary);

void pf_dictionary_free(pf_dictionary *dictionary);
