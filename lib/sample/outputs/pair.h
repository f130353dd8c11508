/* What the writing of an image does otherwise for a pair. */
#pragma once

#include "lib/sample/sample.h"

/* Turns a pair's header as its image lies, and fails unless it then has the right size. */
bool pf_pair_fit(pf_sample *sample, const pf_output *pair, pf_header *header, pinfeed_error *err);

/* Its image's draw, made to suit it. */
const pf_draw *pf_pair_draw(pf_sample *sample, const pf_output *pair, pinfeed_error *err);
