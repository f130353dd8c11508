/* A Gaussian blur's weights along one axis, the same on every platform. */
#pragma once

#include "workers/kernels/colour.h"

/* No tap that matters is further out than this many sigmas. */
enum { PF_GAUSSIAN_REACH = 4, PF_MAX_SIGMA = PF_MAX_BLUR_RADIUS / PF_GAUSSIAN_REACH };

/* What is left of a kernel's radius without the outer taps that together move no pixel by a quarter
 * of a level. Either `radius` is at most PF_MAX_BLUR_RADIUS, or `sigma` at most PF_MAX_SIGMA. */
int pf_gaussian_radius(double sigma, int radius);

/* For a radius that the above gave. The weights add up to one. */
void pf_gaussian_taps(double sigma, int radius, pf_blur_taps *taps);

/* The same two for floats, where only taps that no f32 would show are left out. There are
 * 2 * radius + 1 weights. */
int pf_gaussian_float_radius(double sigma, int radius);
void pf_gaussian_weights(double sigma, int radius, float *weights);
