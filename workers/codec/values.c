#include "workers/codec/values.h"

#include <math.h>

#include "workers/codec/format.h"
#include "workers/kernels/cast.h"
#include "workers/kernels/inline.h"

/* Compilers turn a loop of this fixed length into SIMD. */
enum { LANES = 16 };

pinfeed_dtype pf_decoded_dtype(pinfeed_dtype stored)
{
    if (stored == PINFEED_U8 || stored == PINFEED_BOOL)
        return PINFEED_U8;
    return stored == PINFEED_U16 ? PINFEED_U16 : PINFEED_F32;
}

PF_INLINE void move_each(pf_values in, size_t size, bool swap, size_t count, uint8_t *out,
                         ptrdiff_t step)
{
#pragma GCC unroll 4
    for (; count > 0; count--, in.data += in.step, out += step) {
        uint64_t value = 0;
        memcpy(&value, in.data, size);
        if (swap)
            value = __builtin_bswap64(value) >> (64 - 8 * size);
        memcpy(out, &value, size);
    }
}

PF_INLINE void move_sized(pf_values in, size_t size, size_t count, uint8_t *out, ptrdiff_t step)
{
    if (in.swapped)
        move_each(in, size, true, count, out, step);
    else if (in.step == (ptrdiff_t)size && step == in.step)
        memcpy(out, in.data, count * size);
    else
        move_each(in, size, false, count, out, step);
}

/* Keeps their type, and gives them the host's byte order. */
static void move(pf_values in, size_t count, uint8_t *out, ptrdiff_t step)
{
    size_t size = pinfeed_dtype_size(in.dtype);
    if (size == 1)
        move_sized(in, 1, count, out, step);
    else if (size == 2)
        move_sized(in, 2, count, out, step);
    else if (size == 4)
        move_sized(in, 4, count, out, step);
    else
        move_sized(in, 8, count, out, step);
}

static void make_floats(pf_values in, size_t count, uint8_t *out, ptrdiff_t step, pf_simd simd)
{
    enum { RUN = 256 };
    const pf_cast_kernels *cast = pf_cast_kernels_for(simd);
    uint8_t dense[RUN * sizeof(double)];
    double wide[RUN];
    for (size_t run; count > 0; count -= run, in.data += RUN * in.step, out += RUN * step) {
        run = PF_MIN(count, RUN);
        move(in, run, dense, (ptrdiff_t)pinfeed_dtype_size(in.dtype));
        cast->widen(wide, dense, in.dtype, run);
        cast->narrow(dense, PINFEED_F32, wide, run);
        move((pf_values){dense, sizeof(float), PINFEED_F32}, run, out, step);
    }
}

void pf_copy_values(pf_values in, size_t count, uint8_t *out, ptrdiff_t step, pf_simd simd)
{
    if (in.dtype == PINFEED_BOOL) {
        for (; count > 0; count--, in.data += in.step, out += step)
            *out = *in.data ? UINT8_MAX : 0;
    } else if (pf_decoded_dtype(in.dtype) == in.dtype) {
        move(in, count, out, step);
    } else {
        make_floats(in, count, out, step, simd);
    }
}

void pf_copy_pixels(pf_values in, ptrdiff_t channel_step, int channels, size_t count, uint8_t *out,
                    ptrdiff_t step, pf_simd simd)
{
    ptrdiff_t size = (ptrdiff_t)pinfeed_dtype_size(pf_decoded_dtype(in.dtype));
    if (in.step == channels * channel_step && step == channels * size) {
        in.step = channel_step;
        pf_copy_values(in, count * channels, out, size, simd);
        return;
    }
    for (int c = 0; c < channels; c++, in.data += channel_step)
        pf_copy_values(in, count, out + c * size, step, simd);
}

/* ---- To 8 bits ---- */

/* Runs past the row's end, into the next or the padding. */
static void shift_row(const uint16_t *restrict in, size_t count, int shift, uint8_t *restrict out)
{
    for (size_t at = 0; at < count; at += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            out[at + lane] = (uint8_t)(in[at + lane] >> shift);
}

/* A PNM is rounded as in Pillow, which takes grey to 16 bits. */
static uint8_t top_bits(double value, const pf_header *header)
{
    if (header->format != PF_FORMAT_PNM)
        return (uint8_t)PF_MIN(value * 256 / (header->white + 1), UINT8_MAX);
    double share = value / header->white;
    return (uint8_t)(header->channels == 1 ? lrint(share * 65535) >> 8 : lrint(share * 255));
}

size_t pf_narrowed_size(pf_rect region, int channels)
{
    return pf_padded_rows((size_t)region.width * channels, region.height);
}

pf_image pf_narrow(pf_image deep, const pf_header *header, uint8_t *memory)
{
    size_t count = (size_t)deep.width * deep.channels;
    for (int y = 0; y < deep.height; y++) {
        const uint8_t *in = deep.data + y * deep.row_stride;
        uint8_t *out = memory + y * count;
        if (deep.dtype == PINFEED_U16 && header->format != PF_FORMAT_PNM)
            shift_row((const uint16_t *)in, count, header->depth - 8, out);
        else
            for (size_t i = 0; i < count; i++, in += deep.channel_stride)
                out[i] = top_bits(pf_value_at(in, deep.dtype), header);
    }
    return pf_image_packed(memory, deep.width, deep.height, deep.channels, (ptrdiff_t)count);
}

/* ---- Palettes ---- */

void pf_look_up(const pf_palette *palette, const uint8_t *indices, int count, int channels,
                uint8_t *out)
{
    for (int x = 0; x < count; x++, out += channels)
        memcpy(out, palette->colours[indices[x]], 4);
}
