/* The transforms done plainly: one at a time, on whole images, in doubles. Each frees its input. */
#pragma once

#include "workers/transform/stage.h"

typedef struct plain_image {
    int width, height, channels;
    bool tensor;    /* values are neither rounded nor clamped */
    double *values; /* planes */
} plain_image;

plain_image plain_from(const pf_image *image, int channels);
double *plain_at(const plain_image *image, int c, int y, int x);

/* `rect` may reach outside the image. */
plain_image plain_crop(plain_image in, pf_rect rect, pf_border border, double fill);
plain_image plain_flip(plain_image in, bool flip_x, bool flip_y);

/* `filter` is one of Pillow's three. A tensor is resized as torch would. */
plain_image plain_resize(plain_image in, int width, int height, pf_filter filter, bool antialias);

/* Makes it a tensor, if it is not one, then normalises. */
plain_image plain_normalize(plain_image in, const double *mean, const double *std);
