/* No slot is rewritten while a copy or the trainer can still read it, and each wait is needed. */
#include "tests/lib/cuda/suite.h"
#include "workers/base/random.h"

enum { SAMPLES = 22, BATCH = 3, BATCHES = 8, SAMPLE_BYTES = 3000 };

typedef enum mode { MANAGED, CONVERTED, DECODED, MANUAL, MODES } mode;

DOUBLE_SUITE(protocol);

static void open_mode(mode how, pinfeed_config config, int batches)
{
    config.batch_size = BATCH;
    config.shuffle = true;
    config.device = config.device ? config.device : "cuda";
    config.manual_copy = how == MANUAL;
    if (how == CONVERTED)
        config.transform = "RandomResizedCrop(12), Normalize(imagenet)";
    if (how == DECODED) {
        config.transform = "RandomResizedCrop(12), RandomEqualize(), ToTensor(), RandomErasing()";
        config.decode = "device";
        config.device_memory = 20 << 20;
    }
    open_run(how == CONVERTED ? photo_source(SAMPLES)
             : how == DECODED ? doubtful_source(SAMPLES)
                              : numbered_source(SAMPLES, SAMPLE_BYTES),
             config, batches);
}

static int64_t run_two_epochs(mode how, int64_t step_nanoseconds)
{
    open_mode(how, (pinfeed_config){.slots = 3, .threads = 2}, 2 * BATCHES + 1);
    run.step_nanoseconds = step_nanoseconds;
    double_forbid_allocation(true);
    cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
    cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);

    /* No prefetched copy can follow a read that comes after closing, and wait for it by luck. */
    pinfeed_batch *last;
    cr_assert_eq(pinfeed_next(run.loader, run.streams[0], &last, NULL), PINFEED_OK);
    pinfeed_close(run.loader);
    run.loader = NULL;
    feed_read(&run, 0, last);
    cr_assert_eq(pinfeed_release(last, run.streams[0]), PINFEED_OK);
    return feed_close(&run);
}

Test(protocol, holds_under_every_schedule_with_a_slow_trainer_or_a_slow_link)
{
    for (mode how = 0; how < MODES; how++) {
        for (double_schedule schedule = 0; schedule <= SCHEDULE_RANDOM; schedule++) {
            for (int slow = 0; slow < 3; slow++) {
                start_double((double_settings){.schedule = schedule,
                                               .seed = slow,
                                               .link_latency = slow == 1 ? MILLISECOND : 0});
                cr_assert_eq(run_two_epochs(how, slow == 2 ? MILLISECOND : 0), 2 * SAMPLES + BATCH);
                assert_clean();
            }
        }
    }
}

Test(protocol, fails_without_any_one_of_its_waits)
{
    static const struct {
        mode how;
        double_wait ignored;
        double_breach expected;
    } cases[] = {
        {MANAGED, WAIT_BY_TRAINER, BREACH_RACE},   /* for the copy */
        {CONVERTED, WAIT_BY_TRAINER, BREACH_RACE}, /* for the kernel */
        {MANAGED, WAIT_BY_LIBRARY, BREACH_RACE},   /* for the device slot's last reader */
        {DECODED, WAIT_BY_LIBRARY, BREACH_RACE},
        {MANAGED, WAIT_HOST_FOR_LIBRARY, BREACH_SOURCE}, /* before refilling a pinned slot */
        {MANUAL, WAIT_HOST_FOR_TRAINER, BREACH_SOURCE},  /* the same, for the caller's copy */
        {MANAGED, WAIT_HOST_FOR_TRAINER, BREACH_FREE},   /* before freeing a device slot */
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start_double((double_settings){.ignored_waits = cases[i].ignored});
        run_two_epochs(cases[i].how, 0);
        cr_assert(double_breaches(NULL) & cases[i].expected, "case %zu", i);
    }
}

static void release_at(pinfeed_batch **parts)
{
    for (int part = 0; part < run.parts; part++) {
        if (parts[part]) {
            feed_read(&run, part, parts[part]);
            cr_assert_eq(pinfeed_release(parts[part], run.streams[part]), PINFEED_OK);
        }
        parts[part] = NULL;
    }
}

/* Holds batches, releases them out of order and on other streams, and changes the epoch. */
static void wander(pf_random *random, int moves)
{
    pinfeed_batch *held[2][PINFEED_MAX_DEVICES] = {0};
    for (int move = 0; move < moves; move++) {
        pinfeed_batch **parts = held[pf_random_below(random, 2)];
        if (pf_random_below(random, 6) == 0)
            pinfeed_set_epoch(run.loader, (int64_t)pf_random_below(random, 3), NULL);
        if (!held[0][0] && !held[1][0] && pf_random_below(random, 4) == 0)
            run.streams[0] = trainer_stream(run.devices[0]);
        release_at(parts);
        if (pf_random_below(random, 4) != 0)
            cr_assert_geq(pinfeed_next_parts(run.loader, run.streams, parts, &run.err), PINFEED_OK,
                          "%s", run.err.message);
    }
    pinfeed_close(run.loader);
    run.loader = NULL;
    release_at(held[1]);
    release_at(held[0]);
}

Test(protocol, holds_whatever_the_trainer_does)
{
    enum { MOVES = 24 };
    for (uint64_t seed = 0; seed < 120; seed++) {
        pf_random random = {seed};
        start_double((double_settings){.devices = 3, .schedule = seed / MODES % 3, .seed = seed});
        pinfeed_config config = {
            .device = (const char *[]){"cuda:1", "cuda:2,0"}[pf_random_below(&random, 2)],
            .threads = 1 + (int)pf_random_below(&random, 3),
            .slots = 2 + (int)pf_random_below(&random, 3),
            .device_slots = 2 + (int)pf_random_below(&random, 2),
            .micro_batch = (int64_t)pf_random_below(&random, 3),
        };
        open_mode(seed % MODES, config, MOVES);
        run.step_nanoseconds = (int64_t)pf_random_below(&random, 100000);
        wander(&random, MOVES);
        cr_assert_gt(feed_close(&run), 0, "seed %d", (int)seed);
        assert_clean();
    }
}

static bool copies_overlap_steps(void)
{
    start_double((double_settings){.link_latency = 10 * MILLISECOND});
    open_mode(MANAGED, (pinfeed_config){0}, BATCHES);
    run.step_nanoseconds = 30 * MILLISECOND;
    cr_assert_eq(feed_epoch(&run), PINFEED_END);
    cr_assert_eq(feed_close(&run), SAMPLES);

    double_span spans[64], copies[64], steps[64];
    size_t copy_count = 0, step_count = 0;
    for (size_t i = 0, count = double_timeline(spans, 64); i < count; i++)
        *(spans[i].is_copy ? &copies[copy_count++] : &steps[step_count++]) = spans[i];
    cr_assert(step_count == BATCHES && copy_count >= BATCHES);
    bool overlap = true;
    for (int i = 1; i < BATCHES; i++)
        overlap &= copies[i].start < steps[i - 1].end && copies[i].end > steps[i - 1].start;
    return overlap;
}

/* The times are the model's, but a starved host can still be late. A serial ring never passes. */
Test(protocol, each_copy_overlaps_the_step_before_it)
{
    int attempts = 1;
    while (!copies_overlap_steps())
        cr_assert_leq(++attempts, 10);
}
