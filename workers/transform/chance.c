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

/* Marsaglia and Tsang's method, for a shape of 1 or more. */
static double random_gamma(pf_random *random, double shape)
{
    double d = shape - 1.0 / 3;
    for (;;) {
        double x = pf_random_normal(random);
        double root = 1 + x / sqrt(9 * d);
        double v = root * root * root;
        if (v > 0 && pf_logarithm(above_zero(random)) < x * x / 2 + d * (1 - v + pf_logarithm(v)))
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
    return a / (a + b * exponential(pf_logarithm(above_zero(random) / u) / alpha));
}

/* Gammas, made as above, over their sum. They are kept as logarithms until the largest is known. */
void pf_random_shares(pf_random *random, double alpha, int count, double shares[])
{
    double largest = -INFINITY, total = 0;
    for (int i = 0; i < count; i++) {
        shares[i] = pf_logarithm(random_gamma(random, alpha + 1));
        shares[i] += pf_logarithm(above_zero(random)) / alpha;
        largest = fmax(largest, shares[i]);
    }
    for (int i = 0; i < count; i++)
        total += shares[i] = exponential(shares[i] - largest);
    for (int i = 0; i < count; i++)
        shares[i] /= total;
}
