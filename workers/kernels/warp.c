#include "workers/kernels/warp.h"

#include "workers/base/size.h"
#include "workers/kernels/inline.h"

PF_INLINE float blend(const float *values, int taps, float t)
{
    return taps == 2 ? PF_LINEAR(values[0], values[1], t)
                     : PF_CUBIC(values[0], values[1], values[2], values[3], t);
}

PF_INLINE uint8_t interpolate(const uint8_t *corner, const pf_warp_line *line, int taps,
                              pf_point at)
{
    float rows[4], values[4];
    for (int y = 0; y < taps; y++, corner += line->row_stride) {
        for (int x = 0; x < taps; x++)
            values[x] = corner[(ptrdiff_t)x * line->channels];
        rows[y] = blend(values, taps, pf_fraction(at.x));
    }
    int level = (int)blend(rows, taps, pf_fraction(at.y));
    return (uint8_t)PF_CLAMP(level, 0, 255);
}

PF_INLINE void sample_line(uint8_t *to, ptrdiff_t plane_stride, pf_warp_line line, int taps)
{
    for (int i = 0; i < line.count; i++) {
        pf_point at = pf_line_point(&line, i);
        const uint8_t *corner = line.pixels + (at.y >> PF_POINT_BITS) * line.row_stride +
                                (at.x >> PF_POINT_BITS) * line.channels;
        for (int c = 0; c < line.channels; c++)
            to[c * plane_stride + i] =
                taps == 1 ? corner[c] : interpolate(corner + c, &line, taps, at);
    }
}

void pf_warp_scalar(uint8_t *to, ptrdiff_t plane_stride, const pf_warp_line *line)
{
    if (line->taps == 1)
        sample_line(to, plane_stride, *line, 1);
    else if (line->taps == 2)
        sample_line(to, plane_stride, *line, 2);
    else
        sample_line(to, plane_stride, *line, 4);
}

pf_warp_kernel *pf_warp_kernel_for(pf_simd level)
{
    static pf_warp_kernel *const kernels[PF_SIMD_COUNT] = {
        [PF_SIMD_SCALAR] = pf_warp_scalar,
#if defined(__x86_64__)
        [PF_SIMD_AVX2] = pf_warp_avx2,
        [PF_SIMD_AVX512] = pf_warp_avx2,
#elif defined(__aarch64__)
        [PF_SIMD_NEON] = pf_warp_scalar,
#endif
    };
    return kernels[level];
}
