/* From a u8 pixel to a float, written once for the scalar kernels, the GPU kernel and the driver
 * double. It compiles as C and as CUDA. One fused multiply-add rounds alike on all of them. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "workers/base/shared_inline.h"

/* Channel c's value v becomes v * scale[c] + bias[c]. */
typedef struct pf_pixel_map {
    float scale[3], bias[3];
} pf_pixel_map;

PF_SHARED_INLINE float pf_map_pixel(uint8_t value, float scale, float bias)
{
    return fmaf((float)value, scale, bias);
}

PF_SHARED_INLINE uint32_t pf_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PF_SHARED_INLINE float pf_float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PF_SHARED_INLINE float pf_from_bf16(uint16_t half)
{
    return pf_float_of((uint32_t)half << 16);
}

PF_SHARED_INLINE float pf_from_f16(uint16_t half)
{
    uint32_t bits = (half & 0x8000U) << 16 | (half & 0x7fffU) << 13;
    if ((half & 0x7c00) == 0x7c00)
        return pf_float_of(bits | 0x7f800000U);
    return pf_float_of(bits) * pf_float_of((127U + 112) << 23); /* rebiases subnormals too */
}

/* Drops `shift` bits, rounding to nearest and ties to even. */
PF_SHARED_INLINE uint32_t pf_round_off(uint32_t bits, uint32_t shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

PF_SHARED_INLINE uint16_t pf_to_bf16(float value)
{
    uint32_t bits = pf_float_bits(value);
    int is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    return (uint16_t)(is_nan ? bits >> 16 | 0x40 : pf_round_off(bits, 16));
}

/* As F16C and NEON convert, subnormals and NaN included. */
PF_SHARED_INLINE uint16_t pf_to_f16(float value)
{
    uint32_t bits = pf_float_bits(value);
    uint32_t sign = bits >> 16 & 0x8000;
    uint32_t magnitude = bits & 0x7fffffffU;
    uint32_t exponent = magnitude >> 23;
    if (magnitude > 0x7f800000U)
        return (uint16_t)(sign | 0x7e00 | (magnitude >> 13 & 0x3ff));
    if (exponent >= 127 + 16)
        return (uint16_t)(sign | 0x7c00);
    if (exponent >= 127 - 14)
        return (uint16_t)(sign | pf_round_off(magnitude - ((127U - 15) << 23), 13));
    if (exponent >= 127 - 25)
        return (uint16_t)(sign | pf_round_off((magnitude & 0x7fffff) | 0x800000, 126 - exponent));
    return (uint16_t)sign;
}

/* As in torch, both products are rounded before they are added. */
PF_SHARED_INLINE float pf_weighted_sum(float a, float own, float b, float other)
{
    return a * own + b * other;
}
