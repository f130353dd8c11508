#include "workers/base/permutation.h"

#include <criterion/criterion.h>
#include <math.h>

TestSuite(order, .timeout = 300);

static int64_t sample_at(int64_t count, uint64_t seed, int64_t epoch, int64_t position)
{
    pf_order order;
    int64_t index;
    pf_order_init(&order, count, true, seed, epoch);
    pf_order_fill(&order, position, 1, &index);
    return index;
}

/* How many standard deviations a chi-squared statistic is from its mean. */
static double unevenness(const int *counts, int cells, int trials)
{
    double expected = (double)trials / cells;
    double sum = 0;
    for (int i = 0; i < cells; i++)
        sum += (counts[i] - expected) * (counts[i] - expected) / expected;
    return fabs(sum - (cells - 1)) / sqrt(2.0 * (cells - 1));
}

Test(order, is_a_permutation_however_it_is_asked_for)
{
    static int64_t indices[5000];
    static const int64_t counts[] = {1, 2, 3, 255, 256, 257, 511, 512, 513, 1000, 4097, 5000};
    for (size_t c = 0; c < sizeof counts / sizeof *counts; c++) {
        bool seen[5000] = {0};
        pf_order order;
        pf_order_init(&order, counts[c], true, 7, 3);
        pf_order_fill(&order, 0, counts[c], indices);
        for (int64_t i = 0; i < counts[c]; i++) {
            bool fresh = indices[i] >= 0 && indices[i] < counts[c] && !seen[indices[i]];
            if (!fresh || indices[i] != sample_at(counts[c], 7, 3, i))
                cr_assert_fail("position %ld of %ld", i, counts[c]);
            seen[indices[i]] = true;
        }
    }
}

Test(order, without_shuffle_is_the_sources)
{
    pf_order order;
    int64_t indices[2];
    pf_order_init(&order, 1000, false, 7, 3);
    pf_order_fill(&order, 998, 2, indices);
    cr_assert(indices[0] == 998 && indices[1] == 999);
}

Test(order, gives_each_order_of_four_samples_equally_often)
{
    enum { TRIALS = 24000 };
    int counts[24] = {0};
    for (int epoch = 0; epoch < TRIALS; epoch++) {
        int64_t a = sample_at(4, 0, epoch, 0);
        int64_t b = sample_at(4, 0, epoch, 1);
        int64_t c = sample_at(4, 0, epoch, 2);
        counts[a * 6 + (b - (b > a)) * 2 + (c - (c > a) - (c > b))]++;
    }
    cr_assert_lt(unevenness(counts, 24, TRIALS), 4);
}

/* Just past the table is where the network has the fewest bits to work with. */
Test(order, spreads_samples_and_their_neighbours_evenly)
{
    enum { COUNT = 300, TRIALS = 60000 };
    int places[COUNT] = {0};
    int gaps[COUNT] = {0};
    for (int seed = 0; seed < TRIALS; seed++) {
        int64_t first = sample_at(COUNT, (uint64_t)seed, 0, 0);
        places[first]++;
        gaps[(sample_at(COUNT, (uint64_t)seed, 0, 1) - first + COUNT) % COUNT]++;
    }
    cr_expect_lt(unevenness(places, COUNT, TRIALS), 4);
    cr_expect_lt(unevenness(gaps + 1, COUNT - 1, TRIALS), 4);
}

Test(order, does_not_confuse_seed_and_epoch)
{
    const int64_t count = INT64_MAX;
    cr_expect_neq(sample_at(count, 1, 0, 0), sample_at(count, 0, 1, 0));
    cr_expect_neq(sample_at(count, 0, 0, 0), sample_at(count, 1, 1, 0));
}

Test(order, never_changes)
{
    cr_expect_eq(sample_at(100, 1, 2, 3), 92);
    cr_expect_eq(sample_at(1281167, 1, 2, 3), 933801);
    cr_expect_eq(sample_at(10000000000, 1, 2, 3), 6196040418);
}
