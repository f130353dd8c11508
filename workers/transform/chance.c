#include "workers/transform/chance.h"

#include <math.h>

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
