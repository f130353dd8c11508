/* Checks each level's resize kernels against the scalar ones. */
#include "workers/kernels/resize.h"

#include "tests/support/guarded.h"
#include "tests/workers/kernels/levels.h"
#include "workers/base/random.h"

enum { CASES = 3000, MAX_BLOCKS = 5, MAX_PAIRS = 11 };

typedef struct table {
    pf_weights weights;
    size_t first_bytes, value_bytes;
    int highest; /* first tap */
} table;

static int below(pf_random *random, int bound)
{
    return (int)pf_random_below(random, bound);
}

/* A tap's part of what is `left` of one: often none or all, or one with the largest fine part. */
static int share(pf_random *random, int left)
{
    int some = below(random, left + 1);
    int shares[] = {0, left, some, PF_MIN(some | ((1 << PF_FINE_BITS) - 1), left)};
    return shares[below(random, PF_COUNT(shares))];
}

/* Scales from 1/16 to 12, which cross each kernel's limits on spacing. Half the tables have a few
 * weights that are shares of one, and the rest take some sums out of range on either side. */
static table make_table(pf_random *random)
{
    bool shares = below(random, 2);
    table made = {{1 + below(random, MAX_BLOCKS), 1 + below(random, shares ? 3 : MAX_PAIRS)}};
    int width = made.weights.blocks * PF_BLOCK;
    int pairs = made.weights.pairs;
    made.first_bytes = width * sizeof(int32_t);
    made.value_bytes = sizeof(pf_weight_pairs) * made.weights.blocks * pairs;
    int32_t *first = (int32_t *)guarded_alloc(made.first_bytes, 0);
    pf_weight_pairs *values = (pf_weight_pairs *)guarded_alloc(made.value_bytes, 0);

    int sixteenths = 1 + below(random, (shares ? 3 : 12) * 16);
    int phase = below(random, 16);
    bool falling = below(random, 2);
    for (int x = 0; x < width; x++) {
        made.highest = (phase + x * sixteenths) / 16;
        first[falling ? width - 1 - x : x] = made.highest;
        for (int tap = 0, left = 1 << PF_WEIGHT_BITS; tap < 2 * pairs; tap++) {
            int weight = !shares                ? (below(random, 32000) - 8000) / pairs
                         : tap == 2 * pairs - 1 ? left
                                                : share(random, left);
            values[x / PF_BLOCK * pairs + tap / 2].of[x % PF_BLOCK][tap % 2] = (int16_t)weight;
            left -= weight;
        }
    }
    made.weights.first = first;
    made.weights.values = values;
    pf_measure_spreads(&made.weights);
    return made;
}

/* Random levels, or only black and white, which give the largest sums. */
static uint8_t *make_input(size_t size, pf_random *random)
{
    uint8_t *in = guarded_alloc(size, pf_random_bits(random));
    for (size_t i = below(random, 2) * size; i < size; i++)
        in[i] = in[i] < 128 ? 0 : 255;
    return in;
}

static bool check_across(const pf_resize_kernels *kernels, const table *made, pf_random *random)
{
    int planes = below(random, 2) ? 3 : 1;
    size_t plane = made->highest + 2 * made->weights.pairs;
    size_t in_bytes = planes * plane + PF_ACROSS_SLACK;
    size_t out_bytes = (size_t)planes * made->weights.blocks * PF_BLOCK;
    uint8_t *in = make_input(in_bytes, random);
    uint8_t *out = guarded_alloc(out_bytes, 0);
    uint8_t expected[3 * MAX_BLOCKS * PF_BLOCK];

    pf_resize_scalar.across(expected, in, plane, planes, &made->weights);
    kernels->across(out, in, plane, planes, &made->weights);
    bool same = memcmp(out, expected, out_bytes) == 0;
    guarded_free(in, in_bytes);
    guarded_free(out, out_bytes);
    return same;
}

static bool check_down(const pf_resize_kernels *kernels, const table *made, pf_random *random)
{
    size_t count = (size_t)(1 + below(random, 3)) * PF_DOWN_UNIT;
    int taps = 2 * made->weights.pairs;
    int y = below(random, made->weights.blocks * PF_BLOCK);
    uint8_t *in = make_input(taps * count, random);
    uint8_t *out = guarded_alloc(count, 0);
    uint8_t expected[3 * PF_DOWN_UNIT];
    const uint8_t *rows[2 * MAX_PAIRS];
    for (int tap = 0; tap < taps; tap++)
        rows[tap] = in + (tap + y) % taps * count;

    pf_resize_scalar.down(expected, rows, count, &made->weights, y);
    kernels->down(out, rows, count, &made->weights, y);
    bool same = memcmp(out, expected, count) == 0;
    guarded_free(in, taps * count);
    guarded_free(out, count);
    return same;
}

static bool equals_scalar(pf_simd level, uint64_t seed)
{
    const pf_resize_kernels *kernels = pf_resize_kernels_for(level);
    pf_random random = {pf_mix(seed)};
    table made = make_table(&random);
    pf_byte_block room[MAX_BLOCKS];
    if (kernels->add_bytes)
        kernels->add_bytes(&made.weights, room);
    bool same = check_across(kernels, &made, &random) && check_down(kernels, &made, &random);
    guarded_free((void *)made.weights.first, made.first_bytes);
    guarded_free((void *)made.weights.values, made.value_bytes);
    return same;
}

int main(void)
{
    return check_levels("resize", CASES, equals_scalar);
}
