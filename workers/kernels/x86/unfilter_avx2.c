#include <immintrin.h>

#include "workers/kernels/unfilter.h"

enum { BAND = 8, STEPS = 4 };

/* A lane is a row. Paeth serves for three more filters, with some of its inputs masked to zero. */
typedef struct wavefront {
    __m256i uses_left, uses_above, uses_corner, averages;
    __m256i left, corner;
} wavefront;

static wavefront start_wavefront(const uint8_t *in, ptrdiff_t stride)
{
    int32_t types[BAND];
    for (int row = 0; row < BAND; row++)
        types[row] = in[row * stride];
    __m256i filters = _mm256_loadu_si256((const __m256i *)types);
    __m256i paeth = _mm256_cmpeq_epi32(filters, _mm256_set1_epi32(PF_FILTER_PAETH));
    __m256i sub = _mm256_cmpeq_epi32(filters, _mm256_set1_epi32(PF_FILTER_SUB));
    __m256i up = _mm256_cmpeq_epi32(filters, _mm256_set1_epi32(PF_FILTER_UP));
    return (wavefront){
        .uses_left = _mm256_or_si256(paeth, sub),
        .uses_above = _mm256_or_si256(paeth, up),
        .uses_corner = paeth,
        .averages = _mm256_cmpeq_epi32(filters, _mm256_set1_epi32(PF_FILTER_AVERAGE)),
    };
}

/* `a` where it is at least twice `b`, else 0. */
static inline __m256i if_twice(__m256i a, __m256i b)
{
    __m256i shortfall = _mm256_subs_epu8(b, _mm256_subs_epu8(a, b));
    return _mm256_and_si256(a, _mm256_cmpeq_epi8(shortfall, _mm256_setzero_si256()));
}

/* Paeth in 8 bits. From the corner, it rises to the higher neighbour if that is at least twice as
 * far above as the lower one is below, and falls to the lower in the opposite case. */
static inline __m256i add_paeth(__m256i sum, __m256i left, __m256i above, __m256i corner)
{
    __m256i rise = _mm256_subs_epu8(_mm256_max_epu8(left, above), corner);
    __m256i fall = _mm256_subs_epu8(corner, _mm256_min_epu8(left, above));
    sum = _mm256_add_epi8(_mm256_add_epi8(sum, corner), if_twice(rise, fall));
    return _mm256_sub_epi8(sum, if_twice(fall, rise));
}

static inline __m256i average_down(__m256i a, __m256i b)
{
    __m256i odd = _mm256_and_si256(_mm256_xor_si256(a, b), _mm256_set1_epi8(1));
    return _mm256_sub_epi8(_mm256_avg_epu8(a, b), odd);
}

/* One pixel of each row. A row's last pixel is above the next row's; `over_band` is above the
 * first row's. */
static inline __m256i step(wavefront *wave, __m256i filtered, const uint8_t *over_band)
{
    __m256i moved =
        _mm256_permutevar8x32_epi32(wave->left, _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6));
    __m256i above = _mm256_blend_epi32(moved, _mm256_castsi128_si256(_mm_loadu_si32(over_band)), 1);
    __m256i average = _mm256_and_si256(average_down(wave->left, above), wave->averages);
    wave->left =
        add_paeth(_mm256_add_epi8(filtered, average), _mm256_and_si256(wave->left, wave->uses_left),
                  _mm256_and_si256(above, wave->uses_above), wave->corner);
    wave->corner = _mm256_and_si256(above, wave->uses_corner);
    return wave->left;
}

/* Of 4 x 4 lanes, in each half. */
static inline void transpose(__m256i v[STEPS])
{
    __m256i low01 = _mm256_unpacklo_epi32(v[0], v[1]);
    __m256i low23 = _mm256_unpacklo_epi32(v[2], v[3]);
    __m256i high01 = _mm256_unpackhi_epi32(v[0], v[1]);
    __m256i high23 = _mm256_unpackhi_epi32(v[2], v[3]);
    v[0] = _mm256_unpacklo_epi64(low01, low23);
    v[1] = _mm256_unpackhi_epi64(low01, low23);
    v[2] = _mm256_unpacklo_epi64(high01, high23);
    v[3] = _mm256_unpackhi_epi64(high01, high23);
}

/* Rows that have not begun at step `x` get zeros, which is what lies left of an image. */
static inline __m256i mask_unbegun(__m256i pixels, int x)
{
    __m256i rows = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_andnot_si256(_mm256_cmpgt_epi32(rows, _mm256_set1_epi32(x)), pixels);
}

static __m256i load_shuffle(const uint8_t *shuffle)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)shuffle));
}

static void unfilter_band(const pf_scanlines *rows, int top)
{
    int stored = rows->pixel.stored;
    int kept = rows->pixel.kept;
    pf_unfilter_shuffles shuffles = pf_unfilter_shuffles_for(rows->pixel);
    __m256i spread = load_shuffle(shuffles.spread);
    __m256i pack = load_shuffle(shuffles.pack);
    const uint8_t *in = rows->in + top * rows->in_stride;
    uint8_t *out = rows->out + top * rows->out_stride;
    const uint8_t *over_band = out - rows->out_stride;
    wavefront wave = start_wavefront(in++, rows->in_stride);

    /* From a lane's pixel to the next lane's: a row down and a pixel back. */
    ptrdiff_t in_skew = rows->in_stride - stored;
    ptrdiff_t out_skew = rows->out_stride - kept;
    for (int x = 0, end = rows->width + BAND - 1; x < end; x += STEPS) {
        __m256i v[STEPS];
#pragma GCC unroll 4
        for (int i = 0; i < STEPS; i++)
            v[i] =
                _mm256_shuffle_epi8(_mm256_loadu2_m128i((const __m128i *)(in + (i + 4) * in_skew),
                                                        (const __m128i *)(in + i * in_skew)),
                                    spread);
        transpose(v);
#pragma GCC unroll 4
        for (int i = 0; i < STEPS; i++)
            v[i] = step(&wave, x < BAND ? mask_unbegun(v[i], x + i) : v[i], over_band + i * kept);
        transpose(v);
#pragma GCC unroll 4
        for (int i = 0; i < STEPS; i++)
            _mm256_storeu2_m128i((__m128i *)(out + (i + 4) * out_skew),
                                 (__m128i *)(out + i * out_skew), _mm256_shuffle_epi8(v[i], pack));
        in += STEPS * stored;
        out += STEPS * kept;
        over_band += STEPS * kept;
    }
}

const pf_unfilter_kernel pf_unfilter_avx2 = {BAND, unfilter_band};
