/* What an image adds to a dataset's mean and deviation. */
#pragma once

#include "workers/base/image.h"

/* Adds up the values of each channel of a packed image, and their squares. A grey image counts
 * for all three. */
void pf_sum_channels(pf_image image, uint64_t sums[3], uint64_t squares[3]);
