#include <arm_neon.h>

#include "workers/kernels/jpeg_unstuff.h"

/* Four bits for each byte that is 0xff. */
static inline uint64_t find_escapes(uint8x16_t bytes)
{
    uint16x8_t matches = vreinterpretq_u16_u8(vceqq_u8(bytes, vdupq_n_u8(0xff)));
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(matches, 4)), 0);
}

size_t pf_unstuff_neon(const uint8_t **in, const uint8_t *end, uint8_t *out)
{
    uint8_t *to = out;
    while (end - *in > 16) {
        const uint8_t *from = *in;
        uint8x16_t bytes = vld1q_u8(from);
        vst1q_u8(to, bytes);
        uint64_t escapes = find_escapes(bytes);
        int copied = escapes ? __builtin_ctzll(escapes) / 4 + 1 : 16;
        if (escapes && from[copied] != 0)
            break;
        *in = from + copied + (escapes != 0);
        to += copied;
    }
    return (size_t)(to - out) + pf_unstuff_scalar(in, end, to);
}
