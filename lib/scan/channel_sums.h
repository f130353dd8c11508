/* What a check adds up over an image's values. */
#pragma once

#include "workers/base/image.h"

typedef struct pf_channel_sums {
    /* A value that is not finite counts as the mean of those that are, and in no other member. */
    double sum, sum_of_squares;
    double least, most;                       /* INFINITY and its negative if no value is finite */
    uint64_t level_sum, level_sum_of_squares; /* of the values as 8-bit levels */
} pf_channel_sums;

/* Fills one for each channel. `white` is as in pf_header. */
void pf_sum_channels(pf_image image, double white, pf_channel_sums *sums);
