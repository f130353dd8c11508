/* The outputs that MixUp and CutMix add. lib/sample/mix.c fills them. */
#pragma once

#include "lib/plan/pipeline.h"

enum { PF_MIX_OUTPUTS = 3 }; /* the most that are added */

/* If a recipe mixes, checks that it can, and adds them. */
bool pf_mixing_add_outputs(pf_pipeline *pipeline, pinfeed_error *err);
