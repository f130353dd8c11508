/* What the writing of an image does otherwise for a pair. */
#pragma once

#include "lib/sample/sample.h"

/* How many times the image's size the pair has, whichever way it lies. 0 if no whole number. */
int pf_pair_scale(const pf_header *image, const pf_header *pair, pinfeed_error *err);

/* Turns a pair's header as its image lies, and fails unless it then has the right size. */
bool pf_pair_fit(pf_sample *sample, const pf_output *pair, pf_header *header, pinfeed_error *err);

/* Its image's draw, made to suit it. */
const pf_draw *pf_pair_draw(pf_sample *sample, const pf_output *pair, pinfeed_error *err);
