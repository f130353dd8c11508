#include <arm_neon.h>

#define VECTOR_BYTES 16
#include "workers/kernels/colour_vectors.h"

PF_INLINE words to_words(bytes levels, int half)
{
    return half ? vmovl_high_u8(levels) : vmovl_u8(vget_low_u8(levels));
}

PF_INLINE ints to_ints(words levels, int half)
{
    return (ints)(half ? vmovl_high_u16(levels) : vmovl_u16(vget_low_u16(levels)));
}

PF_INLINE bytes narrow_words(words first, words second)
{
    return vqmovun_high_s16(vqmovun_s16((int16x8_t)first), (int16x8_t)second);
}

PF_INLINE words narrow_ints(ints first, ints second)
{
    return (words)vqmovn_high_s32(vqmovn_s32(first), second);
}

PF_INLINE bytes deal(bytes levels)
{
    return levels;
}

PF_INLINE bytes collect(bytes levels)
{
    return levels;
}

PF_INLINE bytes lesser(bytes a, bytes b)
{
    return vminq_u8(a, b);
}

PF_INLINE bytes greater(bytes a, bytes b)
{
    return vmaxq_u8(a, b);
}

PF_INLINE longs sum_eights(bytes levels)
{
    return vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(levels)));
}

PF_INLINE words multiply_high(words a, uint16_t b)
{
    return vuzp2q_u16((words)vmull_n_u16(vget_low_u16(a), b), (words)vmull_high_n_u16(a, b));
}

PF_INLINE words multiply_rounded(words a, int16_t b)
{
    return (words)vqrdmulhq_n_s16((int16x8_t)a, b);
}

PF_INLINE words weigh(words a, int16_t a_weight, words b, int16_t b_weight)
{
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    ints first = vmlal_n_s16(vmull_n_s16(vget_low_s16(x), a_weight), vget_low_s16(y), b_weight);
    ints second = vmlal_high_n_s16(vmull_high_n_s16(x, a_weight), y, b_weight);
    return (words)vrshrn_high_n_s32(vrshrn_n_s32(first, 16), second, 16);
}

struct table {
    uint8x16x4_t quarters[4];
};

PF_INLINE void load_table(table *to, const uint8_t entries[256])
{
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        to->quarters[i] = vld1q_u8_x4(entries + 64 * i);
}

PF_INLINE bytes entries_at(const table *from, bytes levels)
{
    bytes found = vqtbl4q_u8(from->quarters[0], levels);
    found = vqtbx4q_u8(found, from->quarters[1], levels - 64);
    found = vqtbx4q_u8(found, from->quarters[2], levels - 128);
    return vqtbx4q_u8(found, from->quarters[3], levels - 192);
}

#include "workers/kernels/colour_loops.h"

const pf_colour_kernels pf_colour_neon = PF_COLOUR_LOOPS;
