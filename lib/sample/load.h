/* From a sample's file to its bytes in memory, with the scratch that its header asks for. */
#pragma once

#include "lib/sample/sample.h"

typedef struct pf_load {
    const pf_input *input;
    pf_bytes handed; /* a callback's bytes, if the input has no file */
    size_t least;    /* scratch to keep, however little this file needs */

    /* Reads the header, and gives the scratch for the work: within `limit` if it has the choice. It
     * is called again whenever the bytes have moved. */
    bool (*probe)(void *user, pf_bytes file, size_t limit, size_t *need, pinfeed_error *err);
    void *user;
} pf_load;

/* The scratch takes the place of whatever the worker had reserved. */
bool pf_load_file(pf_sample *sample, const pf_load *load, pf_arena *scratch, pinfeed_error *err);

/* pf_scratch_reserve, whose refusal names the budget that would do. */
bool pf_sample_reserve(pf_sample *sample, size_t size, pf_arena *scratch, pinfeed_error *err);
