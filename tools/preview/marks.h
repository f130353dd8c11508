/* Boxes and points, drawn over a sample's first picture. */
#pragma once

#include "pinfeed.h"
#include "sheet.h"

/* Of a class's red, green or blue. Its hue lies far from its neighbours'. */
double class_level(int64_t class, int channel);

/* `image` is the field that they follow. */
void draw_marks(const sheet *page, const pinfeed_source *source, const pinfeed_batch *batch,
                const pinfeed_tensor *image, int row);
