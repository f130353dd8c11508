/* Checks each level's upsampling and colour conversion against the scalar ones. */
#include <string.h>

#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"
#include "workers/kernels/jpeg_color.h"

/* Each of these has its bytes of output for each sample as its value. */
enum { BLEND = 1, WIDEN = 2, TO_RGB = 3 };

static void run(pf_simd level, int kernel, uint8_t *const in[3], uint8_t *out, int count, bool odd)
{
    const pf_jpeg_color_kernels *kernels = pf_jpeg_color_kernels_for(level);
    if (kernel == BLEND)
        kernels->blend(in[0], in[1], out, count, odd ? 2 : 1);
    else if (kernel == WIDEN)
        kernels->widen(in[0] + 1, in[1] + 1, out, count, odd ? 8 : 4, odd ? 7 : 8);
    else
        kernels->to_rgb(in[0], in[1], in[2], out, count);
}

static bool planes_equal(pf_simd level, uint8_t *const in[3], const uint8_t *packed, int count)
{
    pf_ycc_to_planes *to_planes = pf_jpeg_color_kernels_for(level)->to_planes;
    if (!to_planes)
        return true;
    size_t stride = (size_t)count + PF_JPEG_COLOR_OVERRUN;
    uint8_t *planes = guarded_alloc(3 * stride, 3);
    to_planes(in[0], in[1], in[2], planes, (ptrdiff_t)stride, count);
    bool same = true;
    for (int i = 0; i < 3 * count; i++)
        same &= planes[i % 3 * stride + i / 3] == packed[i];
    guarded_free(planes, 3 * stride);
    return same;
}

/* The first 256 seeds go through every pair of Cb and Cr. */
static bool equals_scalar(pf_simd level, uint64_t seed)
{
    bool sweeps = seed < 256;
    int kernel = sweeps ? TO_RGB : 1 + (int)(seed % 3);
    int count = sweeps ? 256 : 1 + (int)(pf_mix(seed) % 200);
    size_t size = (size_t)count + PF_JPEG_COLOR_OVERRUN;
    size_t in_size = size + (kernel == WIDEN ? 2 : 0);
    uint8_t *in[3];
    for (int i = 0; i < 3; i++)
        in[i] = guarded_alloc(in_size, seed * 3 + i);
    for (int i = 0; i < count && sweeps; i++) {
        in[1][i] = (uint8_t)i;
        in[2][i] = (uint8_t)seed;
    }
    uint8_t *expected = guarded_alloc(size * kernel, 1), *actual = guarded_alloc(size * kernel, 2);

    run(PF_SIMD_SCALAR, kernel, in, expected, count, seed % 2);
    run(level, kernel, in, actual, count, seed % 2);
    bool same = memcmp(expected, actual, (size_t)count * kernel) == 0 &&
                (kernel != TO_RGB || planes_equal(level, in, expected, count));

    for (int i = 0; i < 3; i++)
        guarded_free(in[i], in_size);
    guarded_free(expected, size * kernel);
    guarded_free(actual, size * kernel);
    return same;
}

int main(void)
{
    return check_levels("jpeg_color", 2000, equals_scalar);
}
