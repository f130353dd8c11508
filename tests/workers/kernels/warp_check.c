/* Checks each level's sampling along a line against the scalar one. */
#include <string.h>

#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"
#include "workers/base/size.h"
#include "workers/kernels/warp.h"

enum { CASES = 3000, MOST_POINTS = 70 };

/* Any point of an image of that size. Now and then it is on a pixel's border, or just short of it.
 */
static pf_point any_point(pf_random *random, int width, int height)
{
    pf_point point = {(int64_t)pf_random_below(random, (uint64_t)width << PF_POINT_BITS),
                      (int64_t)pf_random_below(random, (uint64_t)height << PF_POINT_BITS)};
    if (pf_random_below(random, 4) == 0)
        point = (pf_point){point.x | UINT32_MAX, point.y & ~(int64_t)UINT32_MAX};
    return point;
}

static bool check_case(pf_simd level, uint64_t seed)
{
    pf_random random = {pf_mix(seed)};
    pf_warp_line line = {.channels = seed % 2 ? 3 : 1, .taps = 1 << seed % 3};
    int width = 1 + (int)pf_random_below(&random, 50);
    int height = 1 + (int)pf_random_below(&random, 50);
    line.row_stride = (width + line.taps - 1) * line.channels + (int)pf_random_below(&random, 3);
    line.count = (int)pf_random_below(&random, MOST_POINTS);
    line.start = any_point(&random, width, height);
    pf_point end = any_point(&random, width, height);
    int steps = PF_MAX(line.count - 1, 1);
    line.step = (pf_point){(end.x - line.start.x) / steps, (end.y - line.start.y) / steps};

    int64_t xs[MOST_POINTS], ys[MOST_POINTS];
    for (int i = 0; i < line.count && seed % 5 == 0; i++) {
        pf_point point = any_point(&random, width, height);
        xs[i] = point.x;
        ys[i] = point.y;
        line.xs = xs;
        line.ys = ys;
    }

    size_t in_size = (size_t)line.row_stride * (height + line.taps - 1) + PF_PADDING;
    ptrdiff_t plane_stride = line.count + (int)pf_random_below(&random, 3);
    size_t out_size = (line.channels - 1) * plane_stride + line.count;
    uint8_t *in = guarded_alloc(in_size, seed);
    uint8_t *expected = guarded_alloc(out_size, ~seed);
    uint8_t *actual = guarded_alloc(out_size, ~seed);
    line.pixels = in;

    pf_warp_scalar(expected, plane_stride, &line);
    pf_warp_kernel_for(level)(actual, plane_stride, &line);
    bool same = memcmp(expected, actual, out_size) == 0;
    guarded_free(in, in_size);
    guarded_free(expected, out_size);
    guarded_free(actual, out_size);
    return same;
}

int main(void)
{
    return check_levels("warp", CASES, check_case);
}
