/* A caller's own transforms. */
#pragma once

#include "workers/transform/transform.h"

typedef struct pf_custom {
    pf_transform transform; /* first, so that a step's leads here */
    bool (*apply)(void *user, const pinfeed_canvas *canvas);
    void *user;
    struct pf_custom *next;
    char name[];
} pf_custom;

/* Checks them, and adds them to an empty list, which is to be freed even on failure. */
bool pf_customs_copy(pf_custom **list, const pinfeed_custom_transform *given, int count,
                     pinfeed_error *err);
void pf_customs_free(pf_custom *list);
