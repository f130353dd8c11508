/* From the numbers that files store to the three types of decoded pixels: u8, u16 and f32. */
#pragma once

#include "workers/codec/codec.h"

/* Numbers that lie `step` bytes apart, with no alignment. */
typedef struct pf_values {
    const uint8_t *data;
    ptrdiff_t step;
    pinfeed_dtype dtype;
    bool swapped; /* in the other byte order */
} pf_values;

/* u8 and u16 stay, bool becomes u8, and every other type f32. */
pinfeed_dtype pf_decoded_dtype(pinfeed_dtype stored);

/* Writes `count` of them in that type, `step` bytes apart. True becomes 255. */
void pf_copy_values(pf_values in, size_t count, uint8_t *out, ptrdiff_t step, pf_simd simd);

/* Writes `count` pixels of `channels` values, which lie `channel_step` bytes apart in the input and
 * side by side in the output. */
void pf_copy_pixels(pf_values in, ptrdiff_t channel_step, int channels, size_t count, uint8_t *out,
                    ptrdiff_t step, pf_simd simd);

/* One value of a decoded image. */
static inline double pf_value_at(const uint8_t *at, pinfeed_dtype dtype)
{
    if (dtype == PINFEED_F32)
        return *(const float *)at;
    return dtype == PINFEED_U16 ? *(const uint16_t *)at : *at;
}

/* The top 8 bits of packed, padded pixels, in `memory` of pf_narrowed_size. */
pf_image pf_narrow(pf_image deep, const pf_header *header, uint8_t *memory);
size_t pf_narrowed_size(pf_rect region, int channels);

typedef struct pf_palette {
    uint8_t colours[256][4]; /* RGBA */
} pf_palette;

/* Writes 3 or 4 channels for each index. With 3, it overwrites one byte past the last pixel. */
void pf_look_up(const pf_palette *palette, const uint8_t *indices, int count, int channels,
                uint8_t *out);
