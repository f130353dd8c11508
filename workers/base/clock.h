/* Monotonic time, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define PF_NS_PER_SECOND INT64_C(1000000000)

static inline int64_t pf_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * PF_NS_PER_SECOND + now.tv_nsec;
}

static inline double pf_seconds(int64_t nanoseconds)
{
    return (double)nanoseconds / (double)PF_NS_PER_SECOND;
}
