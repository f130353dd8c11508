/* Distributions, against their moments. The seeds are fixed, and the bounds are 5 standard errors.
 */
#include "workers/transform/chance.h"

#include <criterion/criterion.h>

#include "tests/workers/transform/harness.h"

enum { DRAWS = 100000 };

static void expect_share(int count, int of, double chance, const char *what)
{
    cr_expect_float_eq((double)count / of, chance, 5 * sqrt(chance * (1 - chance) / of),
                       "%s: %d of %d, not %g", what, count, of, chance);
}

Test(chance, normal_numbers_have_the_normal_distribution)
{
    enum { POINTS = 13 };
    int below[POINTS] = {0};
    pf_random random = {1};
    for (int i = 0; i < 10 * DRAWS; i++) {
        double number = pf_random_normal(&random);
        for (int point = 0; point < POINTS; point++)
            below[point] += number < point / 2.0 - 3;
    }
    for (int point = 0; point < POINTS; point++)
        expect_share(below[point], 10 * DRAWS, erfc((3 - point / 2.0) / M_SQRT2) / 2, "normal");
}

Test(chance, beta_numbers_have_its_mean_and_variance)
{
    static const double alphas[] = {1e-6, 0.2, 1, 8, 1e6};
    pf_random random = {2};
    for (size_t i = 0; i < PF_COUNT(alphas); i++) {
        double variance = 1 / (8 * alphas[i] + 4), sum = 0, squares = 0;
        int outside = 0;
        for (int draw = 0; draw < DRAWS; draw++) {
            double offset = pf_random_beta(&random, alphas[i]) - 0.5;
            outside += !(fabs(offset) <= 0.5);
            sum += offset;
            squares += offset * offset;
        }
        cr_expect_eq(outside, 0);
        cr_expect_float_eq(sum / DRAWS, 0, 5 * sqrt(variance / DRAWS), "%g", alphas[i]);
        cr_expect_float_eq(squares / DRAWS / variance, 1, 5 * sqrt(2.0 / DRAWS), "%g", alphas[i]);
    }
}

/* Each way through the recipe adds a width of its own. */
Test(chance, nested_groups_choose_independently)
{
    static const double chances[] = {0.25, 0.75 * 0.7, 0.75 * 0.3};
    pf_recipe *recipe = must_parse("RandomChoice([Identity(), [Pad(1), RandomApply([Pad(1)], .3)]],"
                                   "[1, 3]), RandomApply([Pad(3)], 0.25)",
                                   RGB_OPTIONS);
    int counts[6] = {0};
    for (int key = 0; key < DRAWS; key++) {
        pf_draw draw;
        if (pf_recipe_draw(recipe, key, 1, 1, 1, &draw, NULL))
            counts[draw.width / 2]++;
    }
    for (int i = 0; i < 6; i++)
        expect_share(counts[i], DRAWS, chances[i % 3] * (i < 3 ? 0.75 : 0.25), "padding");
    pf_recipe_free(recipe);
}
