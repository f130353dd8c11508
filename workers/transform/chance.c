#include "workers/transform/chance.h"

#include <math.h>

#include "workers/base/size.h"

pf_log_range pf_log_range_of(pf_range range)
{
    pf_log_range result = {range.low, range.high};
    double root = range.high / range.low;
    for (int bit = 0; bit < PF_LOG_RANGE_BITS; bit++)
        result.roots[bit] = root = sqrt(root);
    return result;
}

/* low * (high / low)^u, taking u's binary digits one at a time. */
double pf_random_log_in(pf_random *random, const pf_log_range *range)
{
    uint64_t digits = pf_random_bits(random);
    double result = range->low;
    for (int bit = 0; bit < PF_LOG_RANGE_BITS; bit++) {
        const double factors[] = {1, range->roots[bit]};
        result *= factors[digits >> bit & 1];
    }
    return result;
}

/* Of a number above 0, by the series for 2 atanh((m - 1) / (m + 1)). */
static double logarithm(double number)
{
    int exponent;
    double mantissa = frexp(number * M_SQRT2, &exponent) * M_SQRT2;
    double ratio = (mantissa - 1) / (mantissa + 1);
    double sum = 0;
    for (int odd = 21; odd > 0; odd -= 2)
        sum = sum * ratio * ratio + 1.0 / odd;
    return 2 * ratio * sum + (exponent - 1) * M_LN2;
}

/* Powers beyond 500 count as that, so the result is finite and above 0. */
static double exponential(double power)
{
    power = PF_CLAMP(power, -500, 500);
    double doublings = rint(power / M_LN2);
    double rest = power - doublings * M_LN2;
    double sum = 1;
    for (int term = 13; term > 0; term--)
        sum = 1 + sum * rest / term;
    return ldexp(sum, (int)doublings);
}

static double above_zero(pf_random *random)
{
    return 1 - pf_random_unit(random);
}

/* A ratio of uniforms. Leva's two ellipses settle all but 1% of the points without a logarithm. */
double pf_random_normal(pf_random *random)
{
    for (;;) {
        uint64_t bits = pf_random_bits(random);
        double u = ((double)(uint32_t)bits + 0.5) * 0x1p-32;
        double v = ((double)(int32_t)(bits >> 32) + 0.5) * (1.7156 * 0x1p-32);
        double x = u - 0.449871;
        double y = fabs(v) + 0.386595;
        double ellipse = x * x + y * (0.196 * y - 0.25472 * x);
        if (ellipse < 0.27597 || (ellipse <= 0.27846 && v * v <= -4 * u * u * logarithm(u)))
            return v / u;
    }
}

/* Marsaglia and Tsang's method, for a shape of 1 or more. */
static double random_gamma(pf_random *random, double shape)
{
    double d = shape - 1.0 / 3;
    for (;;) {
        double x = pf_random_normal(random);
        double root = 1 + x / sqrt(9 * d);
        double v = root * root * root;
        if (v > 0 && logarithm(above_zero(random)) < x * x / 2 + d * (1 - v + logarithm(v)))
            return d * v;
    }
}

/* A / (A + B) for two gammas. Each is one of shape alpha + 1, times uniform^(1 / alpha). For a
 * small alpha both of those powers would underflow, so only their ratio is computed. */
double pf_random_beta(pf_random *random, double alpha)
{
    double a = random_gamma(random, alpha + 1);
    double b = random_gamma(random, alpha + 1);
    double u = above_zero(random);
    return a / (a + b * exponential(logarithm(above_zero(random) / u) / alpha));
}
