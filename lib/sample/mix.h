/* MixUp and CutMix: their work on a filled slot. */
#pragma once

#include "lib/ring/slot.h"

/* Mixes a slot that has no gaps, over all its parts. Fails on a label that num_classes lacks. */
bool pf_mix_slot(const pf_slot *slot, pinfeed_error *err);
