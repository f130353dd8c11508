#include "lib/order/sampler.h"

#include <math.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"

TestSuite(sampler, .timeout = 300);

/* Class 0 has one sample, class 1 none, and class 2 the rest. */
static int64_t lopsided_label(const pinfeed_source *source, int64_t index)
{
    (void)source;
    return index == 4 ? 0 : 2;
}

static pinfeed_source source_of(int64_t count)
{
    static const pf_source_ops ops = {.label = lopsided_label};
    return (pinfeed_source){.ops = &ops, .count = count, .class_count = 3};
}

/* The first `count` samples of an epoch. */
static void take(int64_t samples, const pinfeed_config *config, int64_t epoch, int64_t count,
                 int64_t *indices)
{
    pinfeed_source source = source_of(samples);
    pinfeed_error err;
    pf_sampler sampler;
    cr_assert(pf_sampler_check(&source, config, &err) &&
                  pf_sampler_init(&sampler, &source, config, &err),
              "%s", err.message);
    pf_sampler_fill(&sampler, epoch, 0, 1, count, indices);
    pf_sampler_destroy(&sampler);
}

enum { DRAWS = 40000 };

static void expect_shares(const pinfeed_config *config, const double *shares, int count)
{
    static int64_t indices[DRAWS];
    take(count, config, 0, DRAWS, indices);
    for (int sample = 0; sample < count; sample++) {
        int seen = 0;
        for (int i = 0; i < DRAWS; i++)
            seen += indices[i] == sample;
        double mean = DRAWS * shares[sample];
        cr_expect_leq(fabs(seen - mean), 4 * sqrt(mean), "sample %d came %d times", sample, seen);
    }
}

Test(sampler, draws_by_the_weights_at_any_scale)
{
    static const double shares[] = {0, 0.5, 0, 0.125, 0.375, 0};
    static const double scales[] = {1, 1e-300, 1e308};
    for (size_t s = 0; s < PF_COUNT(scales); s++) {
        double weights[6];
        for (int i = 0; i < 6; i++)
            weights[i] = shares[i] * scales[s];
        expect_shares(CONFIG(.weights = weights, .epoch_samples = DRAWS), shares, 6);
    }
}

Test(sampler, balances_the_classes_that_have_samples)
{
    expect_shares(CONFIG(.balance = true, .epoch_samples = DRAWS),
                  (double[]){0.1, 0.1, 0.1, 0.1, 0.5, 0.1}, 6);
}

Test(sampler, blocks_are_runs_and_cover_each_sample_once)
{
    static const int64_t blocks[] = {1, 2, 7, 100, 999, 1000, 5000};
    for (size_t b = 0; b < PF_COUNT(blocks); b++) {
        int64_t indices[1000];
        bool seen[1000] = {0};
        take(1000, CONFIG(.shuffle = true, .shuffle_block = blocks[b]), 3, 1000, indices);
        for (int i = 0; i < 1000; i++) {
            cr_assert(!seen[indices[i]]);
            seen[indices[i]] = true;
            cr_assert(i % blocks[b] == 0 || indices[i] == (indices[i - 1] + 1) % 1000);
        }
    }
}

Test(sampler, never_changes)
{
    int64_t got[3];
    take(1000, CONFIG(.shuffle = true, .shuffle_block = 10, .seed = 1), 2, 1, &got[0]);
    take(1000, CONFIG(.balance = true, .seed = 1), 2, 2, &got[1]);
    cr_expect_arr_eq(got, ((int64_t[]){963, 877, 4}), sizeof got);
}

static void expect_refusal(const pinfeed_config *config, const char *words)
{
    pinfeed_source *source = numbered_source(2, 3, NULL);
    pinfeed_error err;
    cr_assert_not(pf_sampler_check(source, config, &err));
    expect_error(&err, PINFEED_ERROR_USAGE, words);
    pinfeed_source_close(source);
}

Test(sampler, says_what_is_wrong)
{
    expect_refusal(CONFIG(.weights = (double[]){1, -1}), "sample 1 has -1");
    expect_refusal(CONFIG(.weights = (double[]){NAN, 1}), "sample 0 has nan");
    expect_refusal(CONFIG(.weights = (double[]){0, 0}), "all are 0");
    expect_refusal(CONFIG(.balance = true), "knows each sample's class");
    expect_refusal(CONFIG(.epoch_samples = 5), "needs balance or weights");
    expect_refusal(CONFIG(.shuffle_block = 5), "turn shuffle on");
}
