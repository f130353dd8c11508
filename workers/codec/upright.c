#include "workers/codec/upright.h"

#include "workers/codec/format.h"
#include "workers/codec/values.h"

/* What makes a stored image upright: mirrors of its own axes first, then a transposition. */
static const struct turn {
    bool mirror_x, mirror_y, transpose;
} turns[] = {
    [1] = {false, false, false}, [2] = {true, false, false}, [3] = {true, true, false},
    [4] = {false, true, false},  [5] = {false, false, true}, [6] = {false, true, true},
    [7] = {true, true, true},    [8] = {true, false, true},
};

/* A transposition reads this many stored rows side by side, so that their lines stay in cache. */
enum { STRIP = 64 };

bool pf_orientation_transposes(int orientation)
{
    return turns[orientation].transpose;
}

int pf_upright_max_shrink(const pf_header *stored)
{
    struct turn turn = turns[stored->orientation];
    int shrink = stored->max_shrink;
    while ((turn.mirror_x && stored->width % shrink) || (turn.mirror_y && stored->height % shrink))
        shrink /= 2;
    return shrink;
}

pf_rect pf_stored_region(pf_rect upright, int orientation, int width, int height)
{
    struct turn turn = turns[orientation];
    pf_rect region = upright;
    if (turn.transpose)
        region = (pf_rect){upright.y, upright.x, upright.height, upright.width};
    if (turn.mirror_x)
        region.x = width - region.x - region.width;
    if (turn.mirror_y)
        region.y = height - region.y - region.height;
    return region;
}

pf_image pf_upright_view(pf_image stored, int orientation)
{
    struct turn turn = turns[orientation];
    pf_image image = stored;
    if (turn.mirror_x) {
        image.data += (image.width - 1) * image.pixel_stride;
        image.pixel_stride = -image.pixel_stride;
    }
    if (turn.mirror_y) {
        image.data += (image.height - 1) * image.row_stride;
        image.row_stride = -image.row_stride;
    }
    pf_image view = image;
    if (turn.transpose) {
        view.width = image.height;
        view.height = image.width;
        view.pixel_stride = image.row_stride;
        view.row_stride = image.pixel_stride;
    }
    return view;
}

/* An RGB pixel is written as one word, so a row ends with a spare value. */
static size_t row_size(int width, int channels, pinfeed_dtype dtype)
{
    return ((size_t)width * channels + 1) * pinfeed_dtype_size(dtype);
}

/* Of 8-bit grey or RGB. */
static void copy_picture(const uint8_t *in, ptrdiff_t step, int in_channels, uint8_t *out,
                         int out_channels, int count)
{
    if (in_channels == 3 && out_channels == 3) {
        for (ptrdiff_t i = 0; i < count; i++)
            memcpy(out + 3 * i, in + i * step, 4);
    } else if (in_channels == 3) {
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = pf_luma(in[i * step], in[i * step + 1], in[i * step + 2]);
    } else if (out_channels == 3) {
        for (ptrdiff_t i = 0; i < count; i++)
            memset(out + 3 * i, in[i * step], 4);
    } else {
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = in[i * step];
    }
}

static void put_value(uint8_t *out, pinfeed_dtype dtype, double value)
{
    if (dtype == PINFEED_F32)
        *(float *)out = (float)value;
    else if (dtype == PINFEED_U16)
        *(uint16_t *)out = (uint16_t)(value + 0.5);
    else
        *out = (uint8_t)value;
}

static void copy_deep_luma(pf_image run, uint8_t *out)
{
    ptrdiff_t size = run.channel_stride;
    for (int x = 0; x < run.width; x++, run.data += run.pixel_stride, out += size)
        put_value(out, run.dtype,
                  0.299 * pf_value_at(run.data, run.dtype) +
                      0.587 * pf_value_at(run.data + size, run.dtype) +
                      0.114 * pf_value_at(run.data + 2 * size, run.dtype));
}

static void copy_bands(pf_image run, uint8_t *out, int channels, double opaque)
{
    ptrdiff_t size = run.channel_stride;
    bool is_grey = run.channels <= 2 && channels > run.channels;
    _Alignas(float) uint8_t opaque_value[sizeof(float)];
    put_value(opaque_value, run.dtype, opaque);
    for (int c = 0; c < channels; c++) {
        int from = is_grey ? c / 3 : c;
        pf_values in = {opaque_value, 0, run.dtype};
        if (from < run.channels)
            in = (pf_values){run.data + from * size, run.pixel_stride, run.dtype};
        pf_copy_values(in, run.width, out + c * size, channels * size, PF_SIMD_SCALAR);
    }
}

static bool is_picture(int channels)
{
    return channels == 1 || channels == 3;
}

/* Of one row. */
static void copy_run(pf_image run, uint8_t *out, int channels, double opaque)
{
    if (run.dtype == PINFEED_U8 && is_picture(run.channels) && is_picture(channels))
        copy_picture(run.data, run.pixel_stride, run.channels, out, channels, run.width);
    else if (channels < run.channels)
        copy_deep_luma(run, out);
    else
        copy_bands(run, out, channels, opaque);
}

size_t pf_upright_size(pf_rect region, int channels, pinfeed_dtype dtype)
{
    return pf_padded_rows(row_size(region.width, channels, dtype), region.height);
}

pf_image pf_upright_copy(pf_image stored, int orientation, int channels, double opaque,
                         uint8_t *memory)
{
    pf_image view = pf_upright_view(stored, orientation);
    pf_image copy = pf_dense_image(memory, view.width, view.height, channels, view.dtype);
    copy.row_stride = (ptrdiff_t)row_size(view.width, channels, view.dtype);
    int strip = turns[orientation].transpose ? STRIP : view.width;
    for (int x = 0; x < view.width; x += strip)
        for (int y = 0; y < view.height; y++)
            copy_run(pf_image_crop(view, (pf_rect){x, y, PF_MIN(strip, view.width - x), 1}),
                     memory + y * copy.row_stride + x * copy.pixel_stride, channels, opaque);
    return copy;
}
