#include "workers/kernels/cast.h"

#include "workers/base/size.h"
#include "workers/kernels/inline.h"
#include "workers/kernels/pixel_math.h"

typedef __int128_t any_integer;

typedef union element {
    uint8_t u8;
    int8_t i8;
    uint16_t u16;
    int16_t i16;
    uint32_t u32;
    int32_t i32;
    uint64_t u64;
    int64_t i64;
    float f32;
    double f64;
} element;

static const struct {
    size_t size;
    int64_t low;
    uint64_t high;
} types[] = {
    [PINFEED_U8] = {1, 0, UINT8_MAX},
    [PINFEED_I8] = {1, INT8_MIN, INT8_MAX},
    [PINFEED_U16] = {2, 0, UINT16_MAX},
    [PINFEED_I16] = {2, INT16_MIN, INT16_MAX},
    [PINFEED_U32] = {4, 0, UINT32_MAX},
    [PINFEED_I32] = {4, INT32_MIN, INT32_MAX},
    [PINFEED_U64] = {8, 0, UINT64_MAX},
    [PINFEED_I64] = {8, INT64_MIN, INT64_MAX},
    [PINFEED_F16] = {2},
    [PINFEED_BF16] = {2},
    [PINFEED_F32] = {4},
    [PINFEED_F64] = {8},
    [PINFEED_BOOL] = {1, 0, 1},
};

PF_INLINE element load(const void *in, size_t at, pinfeed_dtype type)
{
    element value = {.u64 = 0};
    const uint8_t *bytes = in;
    switch (types[type].size) {
    case 1:
        value.u8 = bytes[at];
        break;
    case 2:
        memcpy(&value, bytes + 2 * at, 2);
        break;
    case 4:
        memcpy(&value, bytes + 4 * at, 4);
        break;
    default:
        memcpy(&value, bytes + 8 * at, 8);
    }
    return value;
}

/* Stores the low bytes of `bits`. */
PF_INLINE void store(void *out, size_t at, pinfeed_dtype type, uint64_t bits)
{
    uint8_t *bytes = out;
    switch (types[type].size) {
    case 1:
        bytes[at] = (uint8_t)bits;
        break;
    case 2:
        memcpy(bytes + 2 * at, &(uint16_t){(uint16_t)bits}, 2);
        break;
    case 4:
        memcpy(bytes + 4 * at, &(uint32_t){(uint32_t)bits}, 4);
        break;
    default:
        memcpy(bytes + 8 * at, &bits, 8);
    }
}

PF_INLINE any_integer integer_of(element value, pinfeed_dtype type)
{
    switch (type) {
    case PINFEED_BOOL:
        return value.u8 != 0;
    case PINFEED_I8:
        return value.i8;
    case PINFEED_I16:
        return value.i16;
    case PINFEED_I32:
        return value.i32;
    case PINFEED_I64:
        return value.i64;
    default:
        return value.u64;
    }
}

PF_INLINE double double_of(element value, pinfeed_dtype type)
{
    switch (type) {
    case PINFEED_F16:
        return pf_from_f16(value.u16);
    case PINFEED_BF16:
        return pf_from_bf16(value.u16);
    case PINFEED_F32:
        return value.f32;
    case PINFEED_U64:
        return (double)value.u64;
    default:
        return (double)(int64_t)integer_of(value, type);
    }
}

static inline float round_to_odd(element value)
{
    value.u64 = (value.u64 | ((value.u64 & PF_BELOW_F32) + PF_BELOW_F32)) & ~PF_BELOW_F32;
    return (float)value.f64;
}

PF_INLINE uint64_t bits_of(element value, pinfeed_dtype type)
{
    switch (type) {
    case PINFEED_F16:
        return pf_to_f16(round_to_odd(value));
    case PINFEED_BF16:
        return pf_to_bf16(round_to_odd(value));
    case PINFEED_F32:
        return pf_float_bits((float)value.f64);
    case PINFEED_BOOL:
        return value.f64 != 0;
    default:
        if (isnan(value.f64))
            return 0;
        if (value.f64 >= (double)types[type].high)
            return types[type].high;
        if (value.f64 <= (double)types[type].low)
            return (uint64_t)types[type].low;
        return value.f64 < 0 ? (uint64_t)(int64_t)value.f64 : (uint64_t)value.f64;
    }
}

PF_INLINE void widen_from(double *out, const void *in, pinfeed_dtype from, size_t count)
{
    for (size_t at = 0; at < count; at++)
        out[at] = double_of(load(in, at, from), from);
}

static void widen(double *out, const void *in, pinfeed_dtype from, size_t count)
{
    if (from == PINFEED_F64)
        memcpy(out, in, count * sizeof *out);
    else if (from == PINFEED_F32)
        widen_from(out, in, PINFEED_F32, count);
    else if (from == PINFEED_U8)
        widen_from(out, in, PINFEED_U8, count);
    else
        widen_from(out, in, from, count);
}

PF_INLINE void narrow_to(void *out, pinfeed_dtype to, const void *in, size_t count)
{
    for (size_t at = 0; at < count; at++)
        store(out, at, to, bits_of(load(in, at, PINFEED_F64), to));
}

static void narrow(void *out, pinfeed_dtype to, const void *in, size_t count)
{
    if (to == PINFEED_F64)
        memcpy(out, in, count * sizeof(double));
    else if (to == PINFEED_F32)
        narrow_to(out, PINFEED_F32, in, count);
    else
        narrow_to(out, to, in, count);
}

PF_INLINE void cast_integers(void *out, pinfeed_dtype to, const void *in, pinfeed_dtype from,
                             size_t count)
{
    for (size_t at = 0; at < count; at++) {
        any_integer value = integer_of(load(in, at, from), from);
        if (to == PINFEED_BOOL)
            value = value != 0;
        store(out, at, to, (uint64_t)PF_CLAMP(value, types[to].low, types[to].high));
    }
}

/* Labels and tokens are what is cast most. */
void pf_cast_integers(void *out, pinfeed_dtype to, const void *in, pinfeed_dtype from, size_t count)
{
    if (to == PINFEED_I64 && from == PINFEED_U8)
        cast_integers(out, PINFEED_I64, in, PINFEED_U8, count);
    else if (to == PINFEED_I64 && from == PINFEED_U16)
        cast_integers(out, PINFEED_I64, in, PINFEED_U16, count);
    else if (to == PINFEED_I64 && from == PINFEED_I32)
        cast_integers(out, PINFEED_I64, in, PINFEED_I32, count);
    else
        cast_integers(out, to, in, from, count);
}

static void scale(double *values, const double *offsets, const double *spreads, size_t step,
                  size_t count)
{
    for (size_t at = 0; at < count; at++)
        values[at] = (values[at] - offsets[at * step]) / spreads[at * step];
}

static void replace_nan(double *values, double replacement, size_t count)
{
    for (size_t at = 0; at < count; at++)
        values[at] = isnan(values[at]) ? replacement : values[at];
}

static void stream(void *out, const void *in, size_t size)
{
    memcpy(out, in, size);
}

static void fence(void)
{
}

const pf_cast_kernels pf_cast_scalar = {widen, narrow, scale, replace_nan, stream, fence};

const pf_cast_kernels *pf_cast_kernels_for(pf_simd level)
{
    switch (level) {
#if defined(__x86_64__)
    case PF_SIMD_AVX2:
    case PF_SIMD_AVX512:
        return &pf_cast_avx2;
#elif defined(__aarch64__)
    case PF_SIMD_NEON:
        return &pf_cast_neon;
#endif
    default:
        return &pf_cast_scalar;
    }
}
