#include "workers/transform/ops/gaussian.h"

#include "workers/base/size.h"

/* e^-x, for x >= 0: a short series for a small part of x, squared back up. */
static double decay(double x)
{
    enum { HALVINGS = 16 };
    if (x > 64)
        return 0;
    double part = x / (1 << HALVINGS);
    double result = 1 - part * (1 - part / 2 * (1 - part / 3));
    for (int i = 0; i < HALVINGS; i++)
        result *= result;
    return result;
}

/* Fills in the curve's height at 0 to `radius`, and gives the sum over both sides. */
static double sample_bell(double sigma, int radius, double heights[])
{
    /* From i - 1 to i, the curve falls by a factor of first^(2i - 1). */
    double first = decay(0.5 / sigma / sigma), fall = first, total = 1;
    heights[0] = 1;
    for (int i = 1; i <= radius; i++) {
        heights[i] = heights[i - 1] * fall;
        fall *= first * first;
        total += 2 * heights[i];
    }
    return total;
}

int pf_gaussian_radius(double sigma, int radius)
{
    if (radius > PF_GAUSSIAN_REACH * sigma + 1)
        radius = (int)(PF_GAUSSIAN_REACH * sigma) + 1;
    radius = PF_MIN(radius, PF_MAX_BLUR_RADIUS);
    double heights[PF_MAX_BLUR_RADIUS + 1];
    double spare = sample_bell(sigma, radius, heights) / (4 * 256);
    for (; radius > 0 && 2 * heights[radius] <= spare; radius--)
        spare -= 2 * heights[radius];
    return radius;
}

void pf_gaussian_taps(double sigma, int radius, pf_blur_taps *taps)
{
    double heights[PF_MAX_BLUR_RADIUS + 1];
    double scale = PF_BLUR_ONE / sample_bell(sigma, radius, heights);
    /* Rounding the running sum keeps the errors of many small weights from adding up. */
    double due = 0;
    int given = 0;
    for (int i = radius; i > 0; i--) {
        due += heights[i] * scale;
        taps->weights[i] = (int16_t)((int)(due + 0.5) - given);
        given += taps->weights[i];
    }
    /* A weight just short of one fits an int16_t, and rounds every value back to itself. */
    taps->weights[0] = (int16_t)PF_MIN(PF_BLUR_ONE - 2 * given, INT16_MAX);
    taps->radius = radius;
}

int pf_gaussian_float_radius(double sigma, int radius)
{
    enum { REACH = 6 };
    return (int)PF_MIN(PF_MIN(radius, PF_MAX_BLUR_RADIUS), REACH * sigma);
}

void pf_gaussian_weights(double sigma, int radius, float *weights)
{
    double heights[PF_MAX_BLUR_RADIUS + 1];
    double total = sample_bell(sigma, radius, heights);
    for (int i = 0; i <= radius; i++)
        weights[radius - i] = weights[radius + i] = (float)(heights[i] / total);
}
