/* Checks each level's IDCT against the scalar one: its samples, and what it finds out of range. */
#include <string.h>

#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"
#include "workers/kernels/jpeg_idct.h"

static int below(pf_random *random, int bound)
{
    return (int)pf_random_below(random, bound);
}

/* Magnitudes run from those of a photo to any that fit, and one coefficient may be at its limit. */
static void fill(int16_t *in, size_t count, pf_quant *quant, pf_random *random)
{
    int largest_step = 1 << below(random, 6);
    for (int i = 0; i < 64; i++)
        pf_quant_set(quant, i, 1 + below(random, largest_step));
    int divisor = below(random, 8) ? largest_step << (6 + below(random, 5)) : 1 << below(random, 6);
    for (size_t i = 0; i < count; i++)
        in[i] = (int16_t)(in[i] / divisor);
    int place = below(random, 64);
    if (below(random, 2))
        in[count - 64 + place] =
            (int16_t)((quant->limits[place] + below(random, 2)) * (below(random, 2) * 2 - 1));
}

static bool equals_scalar(pf_simd level, uint64_t seed)
{
    pf_random random = {pf_mix(seed)};
    int side = 1 << seed % 4;
    pf_quant quant;
    pf_idct_run run = {.second = 64 * (1 + below(&random, 3)), .quant = &quant};
    run.third = run.second + 64 * (1 + below(&random, 3));
    run.count = 1 + below(&random, 9);
    run.stride = run.count * side + PF_IDCT_OVERRUN + below(&random, 5);

    size_t coefficients = (run.count - 1) / 2 * run.third + (run.count - 1) % 2 * run.second + 64;
    size_t out_size = run.stride * (side - 1) + run.count * side + PF_IDCT_OVERRUN;
    int16_t *in = (int16_t *)guarded_alloc(2 * coefficients, seed);
    uint8_t *expected = guarded_alloc(out_size, 1), *actual = guarded_alloc(out_size, 2);
    fill(in, coefficients, &quant, &random);

    run.in = in;
    run.out = expected;
    bool in_range = pf_idct_for(PF_SIMD_SCALAR, side)(&run);
    run.out = actual;
    bool same = pf_idct_for(level, side)(&run) == in_range;
    for (int y = 0; y < side && in_range; y++)
        same &= memcmp(expected + y * run.stride, actual + y * run.stride, run.count * side) == 0;

    guarded_free(in, 2 * coefficients);
    guarded_free(expected, out_size);
    guarded_free(actual, out_size);
    return same;
}

int main(void)
{
    return check_levels("jpeg_idct", 6000, equals_scalar);
}
