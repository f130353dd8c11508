#include "tests/workers/transform/reference.h"

#include <math.h>
#include <stdlib.h>

#include "workers/base/size.h"

static plain_image blank_like(plain_image model, int width, int height)
{
    double *values = calloc((size_t)width * height * model.channels, sizeof *values);
    if (!values)
        abort();
    return (plain_image){width, height, model.channels, model.tensor, values};
}

double *plain_at(const plain_image *image, int c, int y, int x)
{
    return &image->values[((size_t)c * image->height + y) * image->width + x];
}

plain_image plain_from(const pf_image *image, int channels)
{
    plain_image out = blank_like((plain_image){.channels = channels}, image->width, image->height);
    for (int y = 0; y < out.height; y++) {
        for (int x = 0; x < out.width; x++) {
            const uint8_t *pixel = image->data + y * image->row_stride + x * image->channels;
            for (int c = 0; c < channels; c++)
                *plain_at(&out, c, y, x) = channels < image->channels
                                               ? pf_luma(pixel[0], pixel[1], pixel[2])
                                               : pixel[c % image->channels];
        }
    }
    return out;
}

/* Bounces off the edges until it is inside; -1 for the fill. */
static int bounce(int at, int length, pf_border border)
{
    int repeats = border == PF_BORDER_SYMMETRIC;
    while (at < 0 || at >= length) {
        if (border == PF_BORDER_CONSTANT)
            return -1;
        if (border == PF_BORDER_EDGE || length == 1)
            return PF_CLAMP(at, 0, length - 1);
        at = at < 0 ? -at - repeats : 2 * (length - 1) - at + repeats;
    }
    return at;
}

plain_image plain_crop(plain_image in, pf_rect rect, pf_border border, double fill)
{
    plain_image out = blank_like(in, rect.width, rect.height);
    for (int y = 0; y < out.height; y++) {
        for (int x = 0; x < out.width; x++) {
            int row = bounce(rect.y + y, in.height, border);
            int column = bounce(rect.x + x, in.width, border);
            for (int c = 0; c < in.channels; c++)
                *plain_at(&out, c, y, x) =
                    row < 0 || column < 0 ? fill : *plain_at(&in, c, row, column);
        }
    }
    free(in.values);
    return out;
}

plain_image plain_flip(plain_image in, bool flip_x, bool flip_y)
{
    pf_rect mirror_image = {flip_x ? in.width : 0, flip_y ? in.height : 0, in.width, in.height};
    return plain_crop(in, mirror_image, PF_BORDER_SYMMETRIC, 0);
}

static double kernel(double x, pf_filter filter, double a)
{
    x = fabs(x);
    if (filter == PF_BILINEAR)
        return x < 1 ? 1 - x : 0;
    if (x < 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

static double filtered(const double *row, int length, double centre, double scale, pf_filter filter,
                       bool antialias)
{
    double stretch = antialias ? fmax(scale, 1) : 1;
    double sum = 0, total = 0;
    for (int x = (int)(centre - 2 * stretch) - 2; x < centre + 2 * stretch + 1; x++) {
        if (antialias && (x < 0 || x >= length))
            continue;
        double weight = kernel((x + 0.5 - centre) / stretch, filter, antialias ? -0.5 : -0.75);
        sum += weight * row[PF_CLAMP(x, 0, length - 1)];
        total += weight;
    }
    return sum / total;
}

/* Resizes the rows, and makes columns of them. */
static plain_image resize_and_turn(plain_image in, int length, pf_filter filter, bool antialias)
{
    plain_image out = blank_like(in, in.height, length);
    double scale = (double)in.width / length;
    double walked = scale / 2;
    for (int x = 0; x < length; x++) {
        int nearest = in.tensor ? (int)((float)x * (float)scale) : (int)walked;
        walked += scale;
        for (int line = 0; line < in.channels * in.height; line++) {
            const double *row = in.values + (size_t)line * in.width;
            double value = filter == PF_NEAREST ? row[nearest]
                                                : filtered(row, in.width, (x + 0.5) * scale, scale,
                                                           filter, antialias || !in.tensor);
            *plain_at(&out, line / in.height, x, line % in.height) =
                in.tensor ? value : fmin(fmax(floor(value + 0.5), 0), 255);
        }
    }
    free(in.values);
    return out;
}

plain_image plain_resize(plain_image in, int width, int height, pf_filter filter, bool antialias)
{
    bool down_first = in.height > height && in.height - height > 2 * (in.width - width);
    if (down_first) /* a resize to the same length only turns the image */
        in =
            resize_and_turn(resize_and_turn(in, in.width, filter, true), height, filter, antialias);
    in = resize_and_turn(in, width, filter, antialias);
    return resize_and_turn(in, height, filter, antialias);
}

plain_image plain_normalize(plain_image in, const double *mean, const double *std)
{
    size_t area = (size_t)in.width * in.height;
    for (size_t i = 0; i < area * in.channels; i++)
        in.values[i] = (in.values[i] / (in.tensor ? 1 : 255) - mean[i / area]) / std[i / area];
    in.tensor = true;
    return in;
}
