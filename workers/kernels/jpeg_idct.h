/* JPEG's inverse DCT, from a block of coefficients to 8x8 samples, or to 4x4, 2x2 or 1x1.
 *
 * The samples equal those of libjpeg-turbo's accurate integer method. Its arithmetic is exact but
 * for one rounding after the columns and one after the rows, so any order of the sums will do. Its
 * own kernels differ from each other on values that no image gives, so these report such values. */
#pragma once

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

#include "workers/base/simd.h"

enum {
    PF_IDCT_LARGEST_INPUT = 1400, /* dequantised. An image's are within 1024, and half a step */
    PF_IDCT_OUTPUT_RANGE = 1024,  /* centred on grey; outside it, libjpeg's clamping wraps */
    PF_IDCT_OVERRUN = 12,         /* bytes that may be written after the end of each line */
};

/* Blocks are stored ready for multiplying pairs: frequencies go in the order 0 4 2 6 1 3 5 7 both
 * ways, and rows are interleaved two by two. This gives the place of each in zigzag order. */
extern const uint8_t pf_idct_places[64];

/* In the order of a stored block. */
typedef struct pf_quant {
    alignas(64) int16_t steps[64];
    uint16_t limits[64]; /* on a coefficient's magnitude */
} pf_quant;

void pf_quant_set(pf_quant *quant, int zigzag_index, int step);

/* Blocks that share a quantisation table, and whose samples go side by side. */
typedef struct pf_idct_run {
    const int16_t *in; /* aligned to 64 bytes */
    ptrdiff_t second;  /* from the first block to the second, */
    ptrdiff_t third;   /* and to the third; then the pattern repeats */
    int count;
    const pf_quant *quant;
    uint8_t *out;
    ptrdiff_t stride;
} pf_idct_run;

static inline const int16_t *pf_idct_block(const pf_idct_run *run, int index)
{
    return run->in + (index >> 1) * run->third + (index & 1) * run->second;
}

/* False, with samples of no meaning, if an input or an output is out of range. */
typedef bool pf_idct(const pf_idct_run *run);

pf_idct *pf_idct_for(pf_simd level, int side);

/* ---- For the kernels ---- */

pf_idct pf_idct_8_avx2, pf_idct_4_avx2, pf_idct_2_avx2;
pf_idct pf_idct_8_avx512, pf_idct_4_avx512;
pf_idct pf_idct_8_neon, pf_idct_4_neon, pf_idct_2_neon;

/* With PF_IDCT_CENTER added, an output is in range if it has no bit above the tenth. */
enum { PF_IDCT_CENTER = PF_IDCT_OUTPUT_RANGE / 2, PF_IDCT_BLACK = PF_IDCT_CENTER - 128 };

/* The weights of frequencies 0 4 2 6 and 1 3 5 7 in the first half of a line's samples. The second
 * half mirrors it, with the odd frequencies negated. The even weights are stored negated, so that
 * 32768 fits. */
static const int16_t pf_idct_weights[7][8] = {
    {-32768, 0, 0, 0, 29692, -10426, 6967, -5906}, /* side 2 */

    {-16384, 0, -15137, 6270, 20995, 7373, -4926, -4176}, /* side 4 */
    {-16384, 0, 15137, -6270, 8697, -17799, 11893, -1730},

    {-8192, -8192, -10703, -4433, 11363, 9633, 6437, 2260}, /* side 8 */
    {-8192, 8192, -4433, 10704, 9633, -2259, -11362, -6436},
    {-8192, 8192, 4433, -10704, 6437, -11362, 2261, 9633},
    {-8192, -8192, 10703, 4433, 2260, -6436, 9633, -11363},
};

static inline const int16_t *pf_idct_weights_of(int side, int sample)
{
    return pf_idct_weights[side / 2 - 1 + sample];
}

/* Two neighbouring weights, as a multiplication of pairs wants them. */
static inline int32_t pf_idct_weight_pair(int side, int sample, int pair)
{
    const int16_t *weights = pf_idct_weights_of(side, sample) + 2 * pair;
    return weights[1] * 65536 + (uint16_t)weights[0];
}

/* What to add before a shift so that it rounds, and its result is higher by `offset`. */
static inline int32_t pf_idct_rounding(int shift, int offset)
{
    return (2 * offset + 1) << (shift - 1);
}

/* The bits to round away after the pass over the columns, and after that over the rows. */
static inline int pf_idct_first_shift(int side)
{
    return 13 - side / 4;
}

static inline int pf_idct_second_shift(int side)
{
    return 20 - side / 4;
}
