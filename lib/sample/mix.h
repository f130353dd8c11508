/* MixUp and CutMix for a loader: the fields that they add, and their work on a filled slot. */
#pragma once

#include "lib/config/settings.h"

enum { PF_MIX_FIELDS = 3 }; /* the most that are added */

/* The numbers of the fields. All are 0 if the recipe does not mix. */
typedef struct pf_mix_fields {
    int own, other, weight;
    int soft; /* 0 without num_classes */
} pf_mix_fields;

struct pf_layout;
struct pf_slot;

/* If the layout's recipe mixes, checks that it can, and adds the fields before `index`. */
bool pf_mix_add_fields(struct pf_layout *layout, const pinfeed_source *source,
                       const pf_settings *settings, pinfeed_error *err);

/* Mixes a slot that has no gaps, over all its parts. Fails on a label that num_classes lacks. */
bool pf_mix_slot(const struct pf_slot *slot, pinfeed_error *err);
