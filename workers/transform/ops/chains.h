/* AugMix's stage: a weighted sum of the image, and of what several chains of operations make of it.
 */
#pragma once

#include "workers/transform/transform.h"

/* A link may add two stages. */
enum { PF_MAX_CHAINS = 32, PF_MAX_LINKS = PF_MAX_STAGES / 2 };

typedef struct pf_chain_shape {
    int count;
    int links;    /* of each; under 1 for a random number from 1 to 3 */
    double alpha; /* of the weights' distributions */
} pf_chain_shape;

#define PF_USUAL_CHAINS ((pf_chain_shape){3, -1, 1})

/* Links keep the image's size and channels. */
bool pf_draw_chains(pf_draw *draw, pf_chains chains, pinfeed_error *err);
