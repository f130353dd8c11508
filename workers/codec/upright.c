#include "workers/codec/upright.h"

#include "workers/codec/format.h"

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

/* An RGB pixel is written as one word, so a row ends with a spare byte. */
static size_t row_size(int width, int channels)
{
    return (size_t)width * channels + 1;
}

static void copy_run(const uint8_t *in, ptrdiff_t step, int in_channels, uint8_t *out,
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

size_t pf_upright_size(int width, int height, int channels)
{
    return pf_padded_rows(row_size(width, channels), height);
}

pf_image pf_upright_copy(pf_image stored, int orientation, int channels, uint8_t *memory)
{
    pf_image view = pf_upright_view(stored, orientation);
    ptrdiff_t stride = (ptrdiff_t)row_size(view.width, channels);
    int strip = turns[orientation].transpose ? STRIP : view.width;
    for (int x = 0; x < view.width; x += strip)
        for (int y = 0; y < view.height; y++)
            copy_run(view.data + y * view.row_stride + x * view.pixel_stride, view.pixel_stride,
                     view.channels, memory + y * stride + x * channels, channels,
                     PF_MIN(strip, view.width - x));
    return pf_image_packed(memory, view.width, view.height, channels, stride);
}
