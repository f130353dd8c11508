#include "workers/kernels/jpeg_color.h"

#include "workers/base/size.h"

static void blend(const uint8_t *near, const uint8_t *far, uint8_t *out, int count, int bias)
{
    for (int i = 0; i < count; i++)
        out[i] = (uint8_t)((3 * near[i] + far[i] + bias) >> 2);
}

static void widen(const uint8_t *near, const uint8_t *far, uint8_t *out, int count, int left_bias,
                  int right_bias)
{
    int left = 3 * near[-1] + far[-1];
    int middle = 3 * near[0] + far[0];
    for (int i = 0; i < count; i++) {
        int right = 3 * near[i + 1] + far[i + 1];
        out[2 * i] = (uint8_t)((3 * middle + left + left_bias) >> 4);
        out[2 * i + 1] = (uint8_t)((3 * middle + right + right_bias) >> 4);
        left = middle;
        middle = right;
    }
}

/* `change` is in 65536ths. */
static inline uint8_t tint(int luma, int change)
{
    int level = luma + ((change + 32768) >> 16);
    return (uint8_t)PF_CLAMP(level, 0, 255);
}

static void to_rgb(const uint8_t *luma, const uint8_t *cb, const uint8_t *cr, uint8_t *out,
                   int count)
{
    for (int i = 0; i < count; i++, out += 3) {
        int level = luma[i];
        int blueness = cb[i] - 128;
        int redness = cr[i] - 128;
        out[0] = tint(level, 91881 * redness);
        out[1] = tint(level, -22554 * blueness - 46802 * redness);
        out[2] = tint(level, 116130 * blueness);
    }
}

const pf_jpeg_color_kernels *pf_jpeg_color_kernels_for(pf_simd level)
{
    static const pf_jpeg_color_kernels kernels[PF_SIMD_COUNT] = {
        [PF_SIMD_SCALAR] = {blend, widen, to_rgb},
#if defined(__x86_64__)
        [PF_SIMD_AVX2] = {pf_chroma_blend_avx2, pf_chroma_widen_avx2, pf_ycc_to_rgb_avx2,
                          pf_ycc_to_planes_avx2},
        [PF_SIMD_AVX512] = {pf_chroma_blend_avx2, pf_chroma_widen_avx2, pf_ycc_to_rgb_avx512},
#elif defined(__aarch64__)
        [PF_SIMD_NEON] = {pf_chroma_blend_neon, pf_chroma_widen_neon, pf_ycc_to_rgb_neon},
#endif
    };
    return &kernels[level];
}
