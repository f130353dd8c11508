/* The subkeys of a sample's random key. Stored runs depend on them: they must never change. */
#pragma once

enum {
    PF_RECIPE_BRANCH = 0,
    /* A callback source takes 1. */
    PF_REPLACEMENT_BRANCH = 2,
    PF_MIX_BRANCH = 3,  /* of the key of a batch's first position */
    PF_VIEW_BRANCH = 4, /* for every recipe but the first */
};
