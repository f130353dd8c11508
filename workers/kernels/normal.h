/* Normal numbers, written once for the host and the GPU. They use only arithmetic, which unlike log
 * gives the same result everywhere. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "workers/base/random.h"

/* Of a number above 0, by the series for 2 atanh((m - 1) / (m + 1)). */
PF_SHARED_INLINE double pf_logarithm(double number)
{
    int exponent;
    double mantissa = frexp(number * M_SQRT2, &exponent) * M_SQRT2;
    double ratio = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (int odd = 21; odd > 0; odd -= 2)
        sum = sum * ratio * ratio + 1.0 / odd;
    return 2 * ratio * sum + (exponent - 1) * M_LN2;
}

/* A try at a normal number, by a ratio of uniforms. */
typedef struct pf_normal_try {
    double value;
    bool kept;
} pf_normal_try;

/* Leva's two ellipses settle all but 1% of the points without a logarithm. */
PF_SHARED_INLINE pf_normal_try pf_try_normal(pf_random *random)
{
    uint64_t bits = pf_random_bits(random);
    double u = ((double)(uint32_t)bits + 0.5) * 0x1p-32;
    double v = ((double)(int32_t)(bits >> 32) + 0.5) * (1.7156 * 0x1p-32);
    double x = u - 0.449871;
    double y = fabs(v) + 0.386595;
    double ellipse = x * x + y * (0.196 * y - 0.25472 * x);
    bool kept = ellipse < 0.27597;
    if (kept != (ellipse <= 0.27846))
        kept = v * v <= -4 * u * u * pf_logarithm(u);
    pf_normal_try result = {v / u, kept};
    return result;
}

/* With a mean of 0 and a standard deviation of 1. */
PF_SHARED_INLINE double pf_random_normal(pf_random *random)
{
    for (;;) {
        pf_normal_try next = pf_try_normal(random);
        if (next.kept)
            return next.value;
    }
}
