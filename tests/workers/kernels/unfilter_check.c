/* Checks each level's unfiltering against the scalar one. */
#include <stdio.h>
#include <string.h>

#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"
#include "workers/base/size.h"
#include "workers/kernels/unfilter.h"

enum { CASES = 1500 };

static bool same_rows(const pf_scanlines *a, const pf_scanlines *b)
{
    size_t size = (size_t)a->width * a->pixel.kept;
    for (int y = -1; y < a->height; y++)
        if (memcmp(a->out + y * a->out_stride, b->out + y * b->out_stride, size) != 0)
            return false;
    return true;
}

/* Noise seldom makes Paeth's distances tie, so some cases have small residuals and a flat start. */
static void fill(uint8_t *in, size_t size, const pf_scanlines *rows, pf_random *random)
{
    if (pf_random_below(random, 2))
        for (size_t i = 0; i < size; i++)
            in[i] = (uint8_t)(in[i] % 5 - 2);
    bool mixed = pf_random_below(random, 2);
    for (int y = 0; y < rows->height; y++)
        in[y * rows->in_stride] = mixed || y == 0 ? pf_random_below(random, 5) : PF_FILTER_PAETH;
}

static bool check_case(pf_simd level, uint64_t seed)
{
    pf_random random = {pf_mix(seed)};
    static const pf_pixel_bytes pixels[] = {{1, 1}, {2, 1}, {2, 2},       {2, 2, true}, {3, 3},
                                            {4, 3}, {4, 4}, {4, 2, true}, {4, 4, true}};
    pf_pixel_bytes pixel = pixels[pf_random_below(&random, PF_COUNT(pixels))];
    pf_scanlines expected = {.pixel = pixel};
    expected.width = 1 + (int)pf_random_below(&random, seed % 3 ? 130 : 9);
    expected.height = 1 + (int)pf_random_below(&random, 40);
    expected.in_stride = 1 + (expected.width + pf_random_below(&random, 3)) * pixel.stored;
    expected.out_stride = expected.width * pixel.kept + PF_UNFILTER_GAP;

    size_t in_size = expected.in_stride * expected.height + PF_PADDING;
    size_t out_size = expected.out_stride * (expected.height + 1);
    uint8_t *in = guarded_alloc(in_size, seed);
    uint8_t *outs[] = {guarded_alloc(out_size, ~seed), guarded_alloc(out_size, ~seed)};
    fill(in, in_size, &expected, &random);
    expected.in = in;
    pf_scanlines actual = expected;
    expected.out = outs[0] + expected.out_stride;
    actual.out = outs[1] + actual.out_stride;

    pf_unfilter(&expected, PF_SIMD_SCALAR);
    pf_unfilter(&actual, level);
    bool same = same_rows(&expected, &actual);
    if (!same)
        printf("unfilter: %s differs at %d x %d x %d\n", pf_simd_name(level), actual.width,
               actual.height, pixel.stored);
    guarded_free(in, in_size);
    guarded_free(outs[0], out_size);
    guarded_free(outs[1], out_size);
    return same;
}

int main(void)
{
    return check_levels("unfilter", CASES, check_case);
}
