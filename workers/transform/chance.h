/* Distributions. They use only arithmetic and square roots, which unlike exp and log give the same
 * result on every platform. */
#pragma once

#include "workers/kernels/normal.h"

typedef struct pf_range {
    double low, high;
} pf_range;

static inline double pf_random_in(pf_random *random, pf_range range)
{
    return range.low + (range.high - range.low) * pf_random_unit(random);
}

enum { PF_LOG_RANGE_BITS = 24 };

typedef struct pf_log_range {
    double low, high;
    double roots[PF_LOG_RANGE_BITS]; /* high / low, to the powers 1/2, 1/4, 1/8... */
} pf_log_range;

/* `range` lies above 0. */
pf_log_range pf_log_range_of(pf_range range);

/* A number whose logarithm is uniform. */
double pf_random_log_in(pf_random *random, const pf_log_range *range);

/* Beta(alpha, alpha), for an alpha above 0. */
double pf_random_beta(pf_random *random, double alpha);

/* Dirichlet(alpha, alpha, ...): `count` shares that add up to 1. */
void pf_random_shares(pf_random *random, double alpha, int count, double shares[]);
