/* Checks each level's casts against the scalar ones. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"
#include "workers/kernels/cast.h"

enum { CASES = 6000, LONGEST = 100 };

typedef enum kernel { WIDEN, NARROW, SCALE, REPLACE_NAN, STREAM, KERNEL_COUNT } kernel;

/* Noise is nearly always beyond the narrow types' range, so most values are brought near it, and
 * some are cut to a few bits, where rounding ties. */
static void draw_doubles(double *values, size_t count, pf_random *random)
{
    static const double special[] = {NAN, -NAN, INFINITY, -INFINITY, 0.0, -0.0, 65520, 0x1p-25};
    for (size_t at = 0; at < count; at++) {
        uint64_t kind = pf_random_below(random, 10);
        double bits = (double)((int64_t)pf_random_bits(random) >> (kind < 5 ? 10 : 51));
        if (kind == 0)
            values[at] = special[pf_random_below(random, 8)];
        else if (kind > 1)
            values[at] = ldexp(bits, (int)pf_random_below(random, kind % 2 ? 70 : 340) -
                                         (kind % 2 ? 65 : 200));
    }
}

typedef struct trial {
    kernel which;
    pinfeed_dtype type;
    size_t count, step;
    const double *in, *spreads;
} trial;

static void run(const pf_cast_kernels *kernels, const trial *what, void *out)
{
    if (what->which == WIDEN) {
        const uint8_t *end = (const uint8_t *)(what->in + what->count);
        kernels->widen(out, end - what->count * pinfeed_dtype_size(what->type), what->type,
                       what->count);
    } else if (what->which == NARROW) {
        kernels->narrow(out, what->type, what->in, what->count);
    } else if (what->which == STREAM) {
        kernels->stream(out, what->in, what->count * 7);
        kernels->fence();
    } else {
        memcpy(out, what->in, what->count * sizeof(double));
        if (what->which == SCALE)
            kernels->scale(out, what->spreads + 1, what->spreads, what->step, what->count);
        else
            kernels->replace_nan(out, -2.5, what->count);
    }
}

static bool check_case(pf_simd level, uint64_t seed)
{
    pf_random random = {pf_mix(seed)};
    trial what = {
        .which = (kernel)(seed % KERNEL_COUNT),
        .type = (pinfeed_dtype)(1 + pf_random_below(&random, PINFEED_BOOL)),
        .count = 1 + pf_random_below(&random, LONGEST),
        .step = pf_random_below(&random, 3),
    };
    size_t in_size = what.count * sizeof(double);
    size_t out_size = what.which == NARROW   ? what.count * pinfeed_dtype_size(what.type)
                      : what.which == STREAM ? what.count * 7
                                             : in_size;
    size_t cells = (what.count - 1) * what.step + 2;
    double *in = (double *)guarded_alloc(in_size, seed);
    double *spreads = (double *)guarded_alloc(cells * sizeof(double), seed);
    if (what.which != WIDEN)
        draw_doubles(in, what.count, &random);
    for (size_t at = 0; at < cells; at++)
        spreads[at] = 0.01 + pf_random_unit(&random);
    what.in = in;
    what.spreads = spreads;

    uint8_t *expected = guarded_alloc(out_size, 1), *actual = guarded_alloc(out_size, 2);
    run(&pf_cast_scalar, &what, expected);
    run(pf_cast_kernels_for(level), &what, actual);
    bool same = memcmp(expected, actual, out_size) == 0;
    if (!same)
        printf("cast: %s differs in kernel %d on %zu of %s\n", pf_simd_name(level), (int)what.which,
               what.count, pinfeed_dtype_name(what.type));
    guarded_free(in, in_size);
    guarded_free(spreads, cells * sizeof(double));
    guarded_free(expected, out_size);
    guarded_free(actual, out_size);
    return same;
}

int main(void)
{
    return check_levels("cast", CASES, check_case);
}
