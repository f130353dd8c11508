/* Which samples come when, and how a caller's loop may go. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/lib/expect.h"
#include "tests/lib/loading.h"
#include "workers/base/random.h"
#include "workers/base/size.h"

TestSuite(delivery, .timeout = 300);

static void check_epoch(pinfeed_loader *loader, const pinfeed_config *config, int64_t count,
                        int64_t epoch)
{
    int64_t length = config->drop_last ? count - count % config->batch_size : count;
    int64_t micro = config->micro_batch ? config->micro_batch : config->batch_size;
    bool seen[700] = {0};
    pinfeed_batch *batch;
    for (int64_t position = 0; position < length; pinfeed_release(batch, NULL)) {
        batch = must_get(loader);
        const pinfeed_batch_info *info = pinfeed_describe_batch(batch);
        int64_t into = position % config->batch_size;
        int64_t whole = PF_MIN(config->batch_size, length - (position - into));
        bool right = info->epoch == epoch && info->number == position / config->batch_size &&
                     info->whole_count == whole && info->count == PF_MIN(micro, whole - into) &&
                     info->micro_number == into / micro &&
                     info->last == (into + info->count == whole) && is_numbered_right(batch);
        const int64_t *indices = pinfeed_field(batch, "index")->data;
        for (int64_t row = 0; row < info->count; row++, position++) {
            right = right && !seen[indices[row]] && (config->shuffle || indices[row] == position);
            seen[indices[row]] = true;
        }
        if (!right)
            cr_assert_fail("before position %ld of %ld", position, count);
    }
    cr_assert_eq(pinfeed_next(loader, NULL, &batch, NULL), PINFEED_END);
    cr_assert_null(batch);
    cr_assert_eq(pinfeed_describe(loader)->batches_per_epoch,
                 pf_div_up(length, config->batch_size));
}

Test(delivery, gives_each_sample_once_an_epoch)
{
    pf_random random = {1};
    for (int trial = 0; trial < 40; trial++) {
        int64_t count = 1 + (int64_t)pf_random_below(&random, trial % 2 ? 699 : 20);
        pinfeed_config config = {
            .size = sizeof config,
            .batch_size = 1 + (int64_t)pf_random_below(&random, 40),
            .micro_batch = trial % 3 ? 0 : 1 + (int64_t)pf_random_below(&random, 12),
            .shuffle = trial % 4 != 0,
            .epoch = trial,
            .threads = 1 + (int)pf_random_below(&random, 7),
            .slots = (int)pf_random_below(&random, 4),
        };
        config.drop_last = trial % 5 == 0 && count >= config.batch_size;
        pinfeed_source *source = numbered_source(count, 5, NULL);
        pinfeed_loader *loader = must_open(source, &config);
        pinfeed_source_close(source);
        for (int epoch = 0; epoch < 3; epoch++)
            check_epoch(loader, &config, count, trial + epoch);
        pinfeed_close(loader);
    }
}

Test(delivery, sets_repeats_and_leaves_epochs)
{
    pinfeed_source *source = numbered_source(100, 4, NULL);
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = 8, .shuffle = true));
    uint64_t first = digest_epoch(loader);
    uint64_t second = digest_epoch(loader);
    cr_expect_neq(first, second);

    pinfeed_release(must_get(loader), NULL);
    cr_assert_eq(pinfeed_set_epoch(loader, 0, NULL), PINFEED_OK);
    cr_expect_eq(digest_epoch(loader), first);

    /* Leaving after the last batch, before PINFEED_END, must not lose the next epoch. */
    pinfeed_set_epoch(loader, 0, NULL);
    for (int i = 0; i < 13; i++)
        pinfeed_release(must_get(loader), NULL);
    pinfeed_set_epoch(loader, 1, NULL);
    cr_expect_eq(digest_epoch(loader), second);

    pinfeed_error err;
    pinfeed_set_epoch(loader, -1, &err);
    expect_error(&err, PINFEED_ERROR_USAGE, "epoch: -1");
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(delivery, fields_are_aligned_and_lie_within_the_batch)
{
    pinfeed_source *source = numbered_source(10, 3, NULL);
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = 7));
    for (int64_t count = 7; count > 0; count -= 4) {
        pinfeed_batch *batch = must_get(loader);
        const pinfeed_batch_info *info = pinfeed_describe_batch(batch);
        cr_expect_leq(info->bytes, pinfeed_describe(loader)->batch_bytes);
        for (int i = 0; i < 2; i++) {
            const pinfeed_tensor *field = pinfeed_field_at(batch, i);
            cr_expect_eq(field->shape[0], count);
            cr_expect_eq((uintptr_t)field->data % 256, 0);
            cr_expect_eq(field->data, (char *)info->base + field->offset);
            cr_expect_leq(field->offset + field->bytes, info->bytes);
            cr_expect_eq(field->offset, pinfeed_describe_field_at(loader, i)->offset);
        }
        cr_expect_null(pinfeed_field_at(batch, 2));
        cr_expect_null(pinfeed_field(batch, "image"));
        pinfeed_release(batch, NULL);
    }
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(delivery, holding_every_slot_is_an_error_and_not_a_deadlock)
{
    pinfeed_source *source = numbered_source(100, 4, NULL);
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = 4, .slots = 2));
    pinfeed_batch *first = must_get(loader);
    pinfeed_batch *second = must_get(loader);
    pinfeed_batch *third;
    pinfeed_error err;
    pinfeed_next(loader, NULL, &third, &err);
    expect_error(&err, PINFEED_ERROR_USAGE, "pinfeed_release");

    cr_expect_eq(pinfeed_release(second, NULL), PINFEED_OK);
    third = must_get(loader);
    cr_expect_eq(pinfeed_describe_batch(third)->number, 2);

    pinfeed_close(loader);
    pinfeed_source_close(source);
    cr_expect(is_numbered_right(first) && is_numbered_right(third), "held batches outlive close");
    pinfeed_release(first, NULL);
    pinfeed_release(third, NULL);
}

static bool fail_from_9_to_20(pinfeed_sample *sample)
{
    if (sample->index == 9)
        usleep(20000); /* the first bad row is the last to fail */
    return sample->index < 9 || sample->index > 20 || pinfeed_sample_fail(sample, "no good");
}

Test(delivery, errors_come_in_order_and_the_epoch_goes_on)
{
    pinfeed_source *source = numbered_source(32, 4, fail_from_9_to_20);
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = 8, .threads = 7));
    pinfeed_release(must_get(loader), NULL);
    pinfeed_batch *batch;
    pinfeed_error err;
    for (int64_t bad = 9; bad <= 16; bad += 7) {
        pinfeed_next(loader, NULL, &batch, &err);
        expect_error(&err, PINFEED_ERROR_CALLBACK, "no good");
        cr_expect_eq(err.index, bad);
        cr_expect_null(batch);
    }
    batch = must_get(loader);
    cr_expect(pinfeed_describe_batch(batch)->number == 3 && is_numbered_right(batch));
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static sem_t gate;

static bool wait_at_gate(pinfeed_sample *sample)
{
    (void)sample;
    sem_wait(&gate);
    return sem_post(&gate) == 0;
}

static void *cancel_soon(void *loader)
{
    usleep(20000);
    pinfeed_cancel(loader);
    return NULL;
}

Test(delivery, a_timeout_or_a_cancel_loses_nothing)
{
    sem_init(&gate, 0, 0);
    pinfeed_source *source = numbered_source(10, 4, wait_at_gate);
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = 4));
    pinfeed_batch *batch;
    for (int milliseconds = 0; milliseconds <= 10; milliseconds += 10) {
        pinfeed_set_timeout(loader, milliseconds);
        cr_expect_eq(pinfeed_next(loader, NULL, &batch, NULL), PINFEED_TIMEOUT);
    }
    pinfeed_set_timeout(loader, PINFEED_OFF);
    pthread_t thread;
    pthread_create(&thread, NULL, cancel_soon, loader);
    cr_expect_eq(pinfeed_next(loader, NULL, &batch, NULL), PINFEED_CANCELLED);
    pthread_join(thread, NULL);

    sem_post(&gate);
    cr_expect_eq(pf_subkey(0, digest_epoch(loader)), digest_run(source, NULL, 1));
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

static atomic_int calls;

static bool count_call(pinfeed_sample *sample)
{
    (void)sample;
    return ++calls > 0;
}

Test(delivery, prefetches_across_epochs_and_stops_when_the_ring_is_full)
{
    pinfeed_source *source = numbered_source(6, 4, count_call);
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = 4, .slots = 5));
    while (must_get_stats(loader).slots_ready < 5)
        usleep(1000);
    usleep(20000);
    cr_expect_eq(calls, 6 + 6 + 4);

    /* Naming the epoch that is next anyway keeps what was prefetched. */
    pinfeed_set_epoch(loader, 0, NULL);
    pinfeed_close(loader);
    cr_expect_eq(calls, 6 + 6 + 4);
    pinfeed_source_close(source);
}

Test(delivery, a_forked_child_gets_an_error_and_the_parent_goes_on)
{
    pinfeed_source *source = numbered_source(100, 4, NULL);
    pinfeed_loader *loader = must_open(source, CONFIG(.batch_size = 4));
    pinfeed_batch *held = must_get(loader);
    pid_t child = fork();
    if (child == 0) {
        pinfeed_batch *batch;
        bool refused = pinfeed_next(loader, NULL, &batch, NULL) == PINFEED_ERROR_USAGE &&
                       pinfeed_release(held, NULL) == PINFEED_ERROR_USAGE;
        pinfeed_close(loader);
        _exit(!refused);
    }
    int status;
    waitpid(child, &status, 0);
    cr_expect_eq(status, 0);
    pinfeed_release(held, NULL);
    held = must_get(loader);
    cr_expect(is_numbered_right(held));
    pinfeed_release(held, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}

Test(delivery, a_huge_source_needs_nothing_for_each_sample)
{
    pinfeed_source *source = numbered_source(INT64_MAX, 4, NULL);
    pinfeed_loader *loader = must_open(source, CONFIG(.shuffle = true));
    pinfeed_batch *batch = must_get(loader);
    cr_expect(is_numbered_right(batch));
    pinfeed_release(batch, NULL);
    pinfeed_close(loader);
    pinfeed_source_close(source);
}
