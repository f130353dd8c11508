/* From an item's file to its bytes in memory, with the scratch that its header asks for. */
#pragma once

#include "lib/sample/worker.h"

typedef struct pf_intake {
    pf_item *item;
    pf_bytes handed; /* a callback's bytes, if the item has no file */
    size_t least;    /* scratch to keep, however little this file needs */

    /* Reads the header, and gives the scratch for the work: within `limit` if it has the choice. It
     * is called again whenever the bytes have moved. */
    bool (*probe)(void *user, pf_bytes file, size_t limit, size_t *need, pinfeed_error *err);
    void *user;
} pf_intake;

/* Takes the place of whatever the worker had reserved. The item's file has been awaited. */
bool pf_take_in(pf_worker *worker, const pf_intake *intake, pf_arena *scratch, pinfeed_error *err);
