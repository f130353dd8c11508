/* timm's Mixup: a blend or a cut, drawn for the batch, for each pair or for each row. */
#pragma once

#include "workers/transform/mix.h"

enum { PF_MAX_MIX_CLASSES = 1 << 24 };

typedef struct pf_mixup {
    double blend_alpha, cut_alpha;
    pf_range cut_sides; /* as shares of the image's; both 0 if they follow from the weight */
    double chance, cut_chance, smoothing;
    int mode, classes;
    bool weighs_by_area;
} pf_mixup;

pf_mix_draw pf_draw_mixup(const pf_mixup *mixup, const pf_batch_mix *mix, int64_t row);
