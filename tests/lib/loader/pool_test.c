/* Loaders that share a pool, on the host. */
#include <pthread.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "tests/support/photos.h"
#include "workers/base/random.h"

static pinfeed_pool *pool;
static pinfeed_source *small, *large;

static void set_up(void)
{
    pool = pinfeed_pool_create(NULL);
    small = numbered_source(50, 4, NULL);
    large = numbered_source(90, 20000, NULL);
}

static void tear_down(void)
{
    pinfeed_pool_close(pool);
    pinfeed_source_close(small);
    pinfeed_source_close(large);
}

TestSuite(pool, .init = set_up, .fini = tear_down, .timeout = 300);

static void expect_same_batch(pinfeed_loader *shared, pinfeed_loader *alone)
{
    pinfeed_batch *ours;
    pinfeed_batch *theirs;
    pinfeed_error err = {0};
    pinfeed_status status = pinfeed_next(shared, NULL, &ours, &err);
    cr_assert_eq(status, pinfeed_next(alone, NULL, &theirs, NULL), "%s", err.message);
    for (int64_t row = 0; ours && row < pinfeed_describe_batch(ours)->count; row++) {
        if (digest_row(ours, row) != digest_row(theirs, row))
            cr_assert_fail("row %ld differs", row);
    }
    pinfeed_release(ours, NULL);
    pinfeed_release(theirs, NULL);
}

Test(pool, switching_at_any_point_gives_each_loader_its_own_bytes)
{
    pinfeed_source *photos = must_open_folder(test_folder("photos", 20, 2, 30, 60));
    pinfeed_source *sources[] = {small, photos, large};
    pinfeed_config configs[] = {
        *CONFIG(.batch_size = 7, .shuffle = true, .threads = 1),
        *CONFIG(.batch_size = 3, .shuffle = true, .transform = TRAINING_RECIPE, .threads = 3),
        *CONFIG(.batch_size = 4, .micro_batch = 3, .threads = 2),
    };
    pinfeed_loader *alone[3];
    pinfeed_loader *shared[3];
    for (int i = 0; i < 3; i++) {
        alone[i] = must_open(sources[i], &configs[i]);
        configs[i].pool = pool;
        shared[i] = must_open(sources[i], &configs[i]);
        expect_same_batch(shared[0], alone[0]);
    }
    pf_random random = {3};
    for (int turn = 0; turn < 100; turn++) {
        uint64_t which = pf_random_below(&random, 3);
        for (uint64_t run = 1 + pf_random_below(&random, 5); run > 0; run--)
            expect_same_batch(shared[which], alone[which]);
    }
    for (int i = 0; i < 3; i++) {
        pinfeed_close(alone[i]);
        pinfeed_close(shared[i]);
    }
    pinfeed_source_close(photos);
}

Test(pool, takes_the_larger_loaders_memory)
{
    pinfeed_loader *alone = must_open(large, CONFIG(.batch_size = 20, .threads = 2));
    pinfeed_loader *first = must_open(small, CONFIG(.pool = pool, .threads = 2));
    pinfeed_loader *second = must_open(large, CONFIG(.batch_size = 20, .threads = 2, .pool = pool));
    cr_expect_eq(must_get_stats(second).host_bytes, must_get_stats(alone).host_bytes);
    pinfeed_close(alone);
    pinfeed_close(first);
    pinfeed_close(second);
}

Test(pool, a_held_batch_survives_the_pools_growth)
{
    pinfeed_loader *first = must_open(small, CONFIG(.batch_size = 5, .pool = pool));
    pinfeed_batch *held = must_get(first);
    pinfeed_loader *second = must_open(large, CONFIG(.batch_size = 5, .pool = pool));
    digest_epoch(second);
    cr_expect(is_numbered_right(held));
    pinfeed_release(held, NULL);

    held = must_get(first);
    cr_expect(pinfeed_describe_batch(held)->number == 1 && is_numbered_right(held));
    pinfeed_release(held, NULL);
    pinfeed_close(first);
    pinfeed_close(second);
}

Test(pool, a_loader_with_no_room_is_told_whose_the_batches_are)
{
    pinfeed_loader *first = must_open(large, CONFIG(.batch_size = 9, .slots = 2, .pool = pool));
    pinfeed_loader *second = must_open(small, CONFIG(.pool = pool));
    pinfeed_batch *held[] = {must_get(first), must_get(first)};
    pinfeed_batch *batch;
    pinfeed_error err;
    pinfeed_next(second, NULL, &batch, &err);
    expect_error(&err, PINFEED_ERROR_USAGE, "loader number 1 (batch_size 9)");

    pinfeed_release(held[0], NULL);
    cr_expect_eq(pf_subkey(0, digest_epoch(second)), digest_run(small, NULL, 1));
    pinfeed_release(held[1], NULL);
    pinfeed_close(first);
    pinfeed_close(second);
}

Test(pool, a_loader_that_cannot_join_leaves_the_others_working)
{
    pinfeed_source *huge = numbered_source(1000, INT64_C(1) << 50, NULL);
    pinfeed_error err;
    cr_expect_null(pinfeed_open(huge, CONFIG(.pool = pool), NULL));
    pinfeed_loader *loader = must_open(small, CONFIG(.pool = pool, .threads = 1));
    cr_expect_null(pinfeed_open(huge, CONFIG(.pool = pool, .threads = 2), &err));
    expect_error(&err, PINFEED_ERROR_MEMORY, "cannot map");
    cr_expect_null(pinfeed_open(small, CONFIG(.pool = pool, .device = "cuda:1"), &err));
    expect_error(&err, PINFEED_ERROR_USAGE, "the same devices");

    cr_expect_eq(pf_subkey(0, digest_epoch(loader)), digest_run(small, NULL, 1));
    pinfeed_close(loader);
    pinfeed_source_close(huge);
}

/* One loader polls `calls` times for each of the other's, while `holds` batches are held. */
static void poll_in_turn(int slots, int calls, bool holds)
{
    pinfeed_loader *loaders[2];
    for (int i = 0; i < 2; i++)
        loaders[i] = must_open(large, CONFIG(.batch_size = 30, .slots = slots, .pool = pool));
    pinfeed_batch *held = holds ? must_get(loaders[0]) : NULL;
    pinfeed_set_timeout(loaders[0], calls > 1 ? PINFEED_OFF : 0);
    pinfeed_set_timeout(loaders[1], 0);
    int batches[2] = {0};
    for (int turn = 0; batches[0] < 10 || batches[1] < 10; turn = (turn + 1) % (calls + 1)) {
        pinfeed_batch *batch;
        if (pinfeed_next(loaders[turn == calls], NULL, &batch, NULL) < 0)
            cr_assert_fail("a poll failed");
        batches[turn == calls] += batch != NULL;
        pinfeed_release(batch, NULL);
    }
    pinfeed_release(held, NULL);
    pinfeed_close(loaders[0]);
    pinfeed_close(loaders[1]);
}

Test(pool, loaders_that_poll_in_turn_both_get_on)
{
    poll_in_turn(2, 1, false);
    poll_in_turn(2, 1, true);
    poll_in_turn(4, 4, false);
}

Test(pool, loaders_together_stay_within_the_largest_budget)
{
    const int64_t budget = 20 << 20;
    pinfeed_loader *first =
        must_open(large, CONFIG(.batch_size = 20, .threads = 2, .memory = budget, .pool = pool));
    pinfeed_error err;
    cr_expect_null(pinfeed_open(small, CONFIG(.slots = 32, .memory = budget, .pool = pool), &err));
    expect_error(&err, PINFEED_ERROR_MEMORY, "memory: with the loaders that are on its pool");
    cr_expect_leq(must_get_stats(first).peak_host_bytes, budget);
    pinfeed_close(first);
}

Test(pool, a_larger_loader_with_one_slot_leaves_the_other_two)
{
    pinfeed_loader *first = must_open(small, CONFIG(.batch_size = 5, .pool = pool));
    pinfeed_loader *second = must_open(large, CONFIG(.slots = 1, .pool = pool));
    cr_expect_eq(must_get_stats(first).slots, 2);
    pinfeed_close(first);
    pinfeed_close(second);
}

static void *run_epochs(void *digest)
{
    *(uint64_t *)digest = digest_run(small, CONFIG(.batch_size = 3, .slots = 2, .pool = pool), 20);
    return NULL;
}

Test(pool, loaders_on_two_threads_both_get_on)
{
    uint64_t digests[2];
    pthread_t thread;
    pthread_create(&thread, NULL, run_epochs, &digests[0]);
    run_epochs(&digests[1]);
    pthread_join(thread, NULL);
    cr_expect_eq(digests[0], digest_run(small, NULL, 20));
    cr_expect_eq(digests[1], digests[0]);
}
