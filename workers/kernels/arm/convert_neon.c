/* A row's last pixels are taken by a vector that overlaps the one before. Nothing is streamed: Arm
 * cores notice long runs of stores themselves. */
#include "workers/kernels/convert.h"

#include <arm_neon.h>

#include "workers/base/size.h"
#include "workers/kernels/inline.h"

enum { LANES = 16 };

PF_INLINE uint8x16_t reverse(uint8x16_t bytes)
{
    bytes = vrev64q_u8(bytes);
    return vextq_u8(bytes, bytes, 8);
}

PF_INLINE void to_planes(const pf_planes *to, const pf_image *from, bool packed)
{
    if (from->width < LANES) {
        pf_convert_scalar.copy(to, from);
        return;
    }
    const pf_image image = *from;
    const pf_planes planes = *to;
    int channels = packed ? 3 : image.channels;
    bool mirrored = image.pixel_stride < 0;
    for (int y = 0; y < image.height; y++) {
        for (int x = 0; x < image.width; x += LANES) {
            int left = PF_MIN(x, image.width - LANES);
            const uint8_t *in = image.data + y * image.row_stride +
                                (mirrored ? left + LANES - 1 : left) * image.pixel_stride;
            uint8_t *out = planes.data + y * planes.row_stride + left;
            uint8x16x3_t pixels = packed ? vld3q_u8(in) : (uint8x16x3_t){0};
#pragma GCC unroll 3
            for (int c = 0; c < channels; c++) {
                uint8x16_t bytes = packed ? pixels.val[c] : vld1q_u8(in + c * image.channel_stride);
                vst1q_u8(out + c * planes.plane_stride, mirrored ? reverse(bytes) : bytes);
            }
        }
    }
}

static void split(const pf_planes *to, const pf_image *from)
{
    to_planes(to, from, true);
}

static void copy(const pf_planes *to, const pf_image *from)
{
    to_planes(to, from, false);
}

static void merge(uint8_t *to, const uint8_t *from, ptrdiff_t plane_stride, size_t count)
{
    if (count < LANES) {
        pf_convert_scalar.merge(to, from, plane_stride, count);
        return;
    }
    for (size_t x = 0; x < count; x += LANES) {
        size_t left = PF_MIN(x, count - LANES);
        const uint8_t *red = from + left;
        uint8x16x3_t pixels = {
            {vld1q_u8(red), vld1q_u8(red + plane_stride), vld1q_u8(red + 2 * plane_stride)}};
        vst3q_u8(to + 3 * left, pixels);
    }
}

static void store_u8(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                     bool stream)
{
    pf_convert_scalar.store_u8(to, from, count, map, stream);
}

/* Four values, from `at` on. */
PF_INLINE void store_vector(void *to, size_t at, uint16x4_t levels, const pf_run_map *map,
                            size_t phase, pinfeed_dtype dtype)
{
    float32x4_t values = vfmaq_f32(vld1q_f32(map->bias + phase), vcvtq_f32_u32(vmovl_u16(levels)),
                                   vld1q_f32(map->scale + phase));
    if (dtype == PINFEED_F32) {
        vst1q_f32((float *)to + at, values);
    } else if (dtype == PINFEED_F16) {
        vst1_u16((uint16_t *)to + at, vreinterpret_u16_f16(vcvt_f16_f32(values)));
    } else {
        uint32x4_t bits = vreinterpretq_u32_f32(values);
        uint32x4_t odd = vandq_u32(vshrq_n_u32(bits, 16), vdupq_n_u32(1));
        vst1_u16((uint16_t *)to + at, vaddhn_u32(bits, vaddq_u32(odd, vdupq_n_u32(0x7fff))));
    }
}

PF_INLINE void store_octet(void *to, const uint8_t *from, size_t at, const pf_run_map *map,
                           size_t phase, pinfeed_dtype dtype)
{
    uint16x8_t levels = vmovl_u8(vld1_u8(from + at));
    store_vector(to, at, vget_low_u16(levels), map, phase, dtype);
    store_vector(to, at + 4, vget_high_u16(levels), map, (phase + 4) % 3, dtype);
}

PF_INLINE void store(void *restrict to, const uint8_t *from, size_t count,
                     const pf_run_map *restrict map, pinfeed_dtype dtype)
{
    size_t at = 0;
    for (; at + 24 <= count; at += 24) {
#pragma GCC unroll 3
        for (size_t i = 0; i < 24; i += 8)
            store_octet(to, from, at + i, map, i % 3, dtype);
    }
    for (; at + 8 <= count; at += 8)
        store_octet(to, from, at, map, at % 3, dtype);
    pf_store_rest(to, from, at, count, map, dtype);
}

static void store_f16(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                      bool stream)
{
    (void)stream;
    store(to, from, count, map, PINFEED_F16);
}

static void store_bf16(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                       bool stream)
{
    (void)stream;
    store(to, from, count, map, PINFEED_BF16);
}

static void store_f32(void *to, const uint8_t *from, size_t count, const pf_run_map *map,
                      bool stream)
{
    (void)stream;
    store(to, from, count, map, PINFEED_F32);
}

const pf_convert_kernels pf_convert_neon = {
    split, copy, merge, store_u8, store_f16, store_bf16, store_f32,
};
