/* Arithmetic on sizes. It saturates: an overflow gives SIZE_MAX, which then fits nowhere, so a
 * chain of operations needs one check at its end. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PF_KIB ((size_t)1 << 10)
#define PF_MIB ((size_t)1 << 20)
#define PF_GIB ((size_t)1 << 30)

#define PF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define PF_CLAMP(value, low, high) PF_MIN(PF_MAX(value, low), high)

static inline size_t pf_add(size_t a, size_t b)
{
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t pf_mul(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

/* Rounds up to a multiple of `alignment`, a power of two. */
static inline size_t pf_align(size_t size, size_t alignment)
{
    return size > SIZE_MAX - alignment ? SIZE_MAX : (size + alignment - 1) & ~(alignment - 1);
}

/* For a >= 0 and b > 0. */
static inline int64_t pf_div_up(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}
