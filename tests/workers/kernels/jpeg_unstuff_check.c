/* Checks each level's unstuffing against the scalar one. */
#include <string.h>

#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"
#include "workers/kernels/jpeg_unstuff.h"

/* Escapes are anything from rare to back to back, and now and then one is a marker. */
static void fill(uint8_t *in, size_t size, pf_random *random)
{
    uint64_t rarity = UINT64_C(1) << pf_random_below(random, 8);
    for (size_t i = 0; i < size; i++) {
        if (in[i] != 0xff && pf_random_below(random, rarity) != 0)
            continue;
        in[i] = 0xff;
        if (++i < size && pf_random_below(random, 1 + 400 / rarity) != 0)
            in[i] = 0;
    }
}

static bool equals_scalar(pf_simd level, uint64_t seed)
{
    pf_random random = {pf_mix(seed)};
    size_t size = 1 + pf_random_below(&random, 400);
    uint8_t *in = guarded_alloc(size, seed);
    fill(in, size, &random);

    uint8_t expected[400];
    const uint8_t *expected_end = in, *actual_end = in;
    size_t count = pf_unstuff_for(PF_SIMD_SCALAR)(&expected_end, in + size, expected);
    uint8_t *actual = guarded_alloc(count + PF_UNSTUFF_OVERRUN, 1);
    bool same = pf_unstuff_for(level)(&actual_end, in + size, actual) == count &&
                actual_end == expected_end && memcmp(expected, actual, count) == 0;

    guarded_free(in, size);
    guarded_free(actual, count + PF_UNSTUFF_OVERRUN);
    return same;
}

int main(void)
{
    return check_levels("jpeg_unstuff", 5000, equals_scalar);
}
