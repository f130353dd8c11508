/* A batch's images on a sheet: a sample's views and pairs side by side, its masks over the first.
 */
#pragma once

#include "../feed.h"
#include "sheet.h"

/* A field of f32 images in NHWC. Red, green and blue each show one of its bands. */
typedef struct picture {
    const pinfeed_tensor *field;
    int left; /* in a tile */
    int bands[3];
    double scale[3], bias[3];  /* a stored value v has come as v * scale + bias */
    double black[3], white[3]; /* the stored values that show so */
} picture;

typedef struct picture_row {
    int count;
    picture *pictures; /* the caller frees it */
    int width, height; /* of them all */
    bool stretched;
} picture_row;

/* `bands` count from 1, and may be empty. On failure it complains, or fails the feed. */
bool find_pictures(picture_row *self, batch_feed *feed, const value_list *bands);

void draw_pictures(const picture_row *self, const sheet *page, const pinfeed_batch *batch, int row,
                   int64_t mask_fill);
