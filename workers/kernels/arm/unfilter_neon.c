#include <arm_neon.h>
#include <string.h>

#include "workers/kernels/unfilter.h"

enum { BAND = 4, STEPS = 4 };

/* A lane is a row. Paeth serves for three more filters, with some of its inputs masked to zero. */
typedef struct wavefront {
    uint8x16_t uses_left, uses_above, uses_corner, averages;
    uint8x16_t left, corner;
} wavefront;

static uint8x16_t lanes_with(uint32x4_t filters, uint32_t filter)
{
    return vreinterpretq_u8_u32(vceqq_u32(filters, vdupq_n_u32(filter)));
}

static wavefront start_wavefront(const uint8_t *in, ptrdiff_t stride)
{
    uint32x4_t filters = {in[0], in[stride], in[2 * stride], in[3 * stride]};
    uint8x16_t paeth = lanes_with(filters, PF_FILTER_PAETH);
    return (wavefront){
        .uses_left = vorrq_u8(paeth, lanes_with(filters, PF_FILTER_SUB)),
        .uses_above = vorrq_u8(paeth, lanes_with(filters, PF_FILTER_UP)),
        .uses_corner = paeth,
        .averages = lanes_with(filters, PF_FILTER_AVERAGE),
    };
}

/* From the corner, Paeth rises to the higher neighbour if that is at least twice as far above as
 * the lower one is below, and falls to the lower in the opposite case. */
static inline uint8x16_t paeth(uint8x16_t left, uint8x16_t above, uint8x16_t corner)
{
    uint8x16_t high = vmaxq_u8(left, above);
    uint8x16_t low = vminq_u8(left, above);
    uint8x16_t rise = vqsubq_u8(high, corner);
    uint8x16_t fall = vqsubq_u8(corner, low);
    uint8x16_t rises = vcgeq_u8(vshrq_n_u8(rise, 1), fall);
    uint8x16_t falls = vcgeq_u8(vshrq_n_u8(fall, 1), rise);
    return vbslq_u8(rises, high, vbslq_u8(falls, low, corner));
}

/* One pixel of each row. A row's last pixel is above the next row's; `over_band` is above the
 * first row's. */
static inline uint8x16_t step(wavefront *wave, uint8x16_t filtered, const uint8_t *over_band)
{
    uint32_t first;
    memcpy(&first, over_band, sizeof first);
    uint8x16_t above = vextq_u8(vreinterpretq_u8_u32(vdupq_n_u32(first)), wave->left, 12);
    uint8x16_t average = vandq_u8(vhaddq_u8(wave->left, above), wave->averages);
    wave->left = vaddq_u8(vaddq_u8(filtered, average),
                          paeth(vandq_u8(wave->left, wave->uses_left),
                                vandq_u8(above, wave->uses_above), wave->corner));
    wave->corner = vandq_u8(above, wave->uses_corner);
    return wave->left;
}

static inline uint32x4x2_t zip(uint8x16_t a, uint8x16_t b)
{
    return vzipq_u32(vreinterpretq_u32_u8(a), vreinterpretq_u32_u8(b));
}

/* Of 4 x 4 lanes. */
static inline void transpose(uint8x16_t v[STEPS])
{
    uint32x4x2_t even = zip(v[0], v[2]);
    uint32x4x2_t odd = zip(v[1], v[3]);
    v[0] = vreinterpretq_u8_u32(vzip1q_u32(even.val[0], odd.val[0]));
    v[1] = vreinterpretq_u8_u32(vzip2q_u32(even.val[0], odd.val[0]));
    v[2] = vreinterpretq_u8_u32(vzip1q_u32(even.val[1], odd.val[1]));
    v[3] = vreinterpretq_u8_u32(vzip2q_u32(even.val[1], odd.val[1]));
}

/* Rows that have not begun at step `x` get zeros, which is what lies left of an image. */
static inline uint8x16_t mask_unbegun(uint8x16_t pixels, int x)
{
    int32x4_t rows = {0, 1, 2, 3};
    return vandq_u8(pixels, vreinterpretq_u8_u32(vcleq_s32(rows, vdupq_n_s32(x))));
}

static void unfilter_band(const pf_scanlines *rows, int top)
{
    int stored = rows->pixel.stored;
    int kept = rows->pixel.kept;
    pf_unfilter_shuffles shuffles = pf_unfilter_shuffles_for(rows->pixel);
    uint8x16_t spread = vld1q_u8(shuffles.spread);
    uint8x16_t pack = vld1q_u8(shuffles.pack);
    const uint8_t *in = rows->in + top * rows->in_stride;
    uint8_t *out = rows->out + top * rows->out_stride;
    const uint8_t *over_band = out - rows->out_stride;
    wavefront wave = start_wavefront(in++, rows->in_stride);

    /* From a lane's pixel to the next lane's: a row down and a pixel back. */
    ptrdiff_t in_skew = rows->in_stride - stored;
    ptrdiff_t out_skew = rows->out_stride - kept;
    for (int x = 0, end = rows->width + BAND - 1; x < end; x += STEPS) {
        uint8x16_t v[STEPS];
#pragma GCC unroll 4
        for (int i = 0; i < STEPS; i++)
            v[i] = vqtbl1q_u8(vld1q_u8(in + i * in_skew), spread);
        transpose(v);
#pragma GCC unroll 4
        for (int i = 0; i < STEPS; i++)
            v[i] = step(&wave, x < BAND ? mask_unbegun(v[i], x + i) : v[i], over_band + i * kept);
        transpose(v);
#pragma GCC unroll 4
        for (int i = 0; i < STEPS; i++)
            vst1q_u8(out + i * out_skew, vqtbl1q_u8(v[i], pack));
        in += STEPS * stored;
        out += STEPS * kept;
        over_band += STEPS * kept;
    }
}

const pf_unfilter_kernel pf_unfilter_neon = {BAND, unfilter_band};
