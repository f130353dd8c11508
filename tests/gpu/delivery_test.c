/* Batches reach a trainer intact, however it takes them. */
#include <string.h>

#include "tests/gpu/suite.h"

enum { SAMPLES = 38, BATCH = 4, BATCHES = 10, SAMPLE_BYTES = 5000 };

GPU_SUITE(delivery);

static feed run;

static void open_run(const char *device, bool manual, int epochs)
{
    pinfeed_config config = {
        .batch_size = BATCH, .shuffle = true, .device = device, .manual_copy = manual, .slots = 3};
    cr_assert(feed_open(&run, numbered_source(SAMPLES, SAMPLE_BYTES), config, epochs * BATCHES),
              "%s", run.err.message);
    run.step_nanoseconds = MILLISECOND;
}

static pinfeed_batch *take(void)
{
    pinfeed_batch *batch;
    cr_assert_eq(pinfeed_next(run.loader, run.streams[0], &batch, &run.err), PINFEED_OK, "%s",
                 run.err.message);
    return batch;
}

static void read_and_release(pinfeed_batch *batch)
{
    feed_read(&run, 0, batch);
    cr_assert_eq(pinfeed_release(batch, run.streams[0]), PINFEED_OK);
}

Test(delivery, on_every_kind_of_stream)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    pinfeed_stream streams[] = {trainer_stream(0), NULL, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD};
    for (int i = 0; i < 8; i++) {
        open_run("cuda", i % 2, 2);
        run.streams[0] = streams[i / 2];
        cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
        cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
        cr_assert_eq(feed_close(&run), 2 * SAMPLES, "case %d", i);
    }
}

Test(delivery, fields_say_where_they_are)
{
    for (int manual = 0; manual < 2; manual++) {
        open_run("cuda", manual, 1);
        pinfeed_batch *batch = take();
        const pinfeed_batch_info *info = pinfeed_describe_batch(batch);
        const pinfeed_tensor *field;
        for (int i = 0; (field = pinfeed_field_at(batch, i)); i++) {
            cr_assert_eq(field->device, manual ? -1 : 0);
            cr_assert_eq((uintptr_t)field->data % 256, 0);
            cr_assert_eq(field->data, (char *)info->base + field->offset);
            cr_assert_leq(field->offset + field->bytes, info->bytes);
            cr_assert_eq(field->host == field->data, manual);
        }
        int64_t indices[BATCH];
        memcpy(indices, pinfeed_field(batch, "index")->host, sizeof indices);
        read_and_release(batch);
        cr_assert_eq(feed_close(&run), BATCH);
        cr_assert_arr_eq(run.seen + BATCH * SAMPLE_BYTES, indices, sizeof indices);
    }
}

Test(delivery, held_batches_outlive_their_loader)
{
    for (int manual = 0; manual < 2; manual++) {
        open_run("cuda", manual, 1);
        read_and_release(take());
        pinfeed_batch *first = take();
        pinfeed_batch *second = take();
        pinfeed_close(run.loader);
        run.loader = NULL;
        read_and_release(second);
        read_and_release(first);
        cr_assert_eq(feed_close(&run), 3 * BATCH);
    }
}

Test(delivery, a_held_batch_survives_changes_of_epoch)
{
    for (int manual = 0; manual < 2; manual++) {
        open_run("cuda", manual, 2);
        pinfeed_batch *held = take();
        for (int epoch = 7; epoch > 2; epoch--) {
            cr_assert_eq(pinfeed_set_epoch(run.loader, epoch, NULL), PINFEED_OK);
            for (int i = 0; i < 2; i++) {
                pinfeed_batch *batch = take();
                cr_assert_eq(pinfeed_describe_batch(batch)->epoch, epoch);
                cr_assert_eq(pinfeed_describe_batch(batch)->number, i);
                read_and_release(batch);
            }
        }
        read_and_release(held);
        cr_assert_eq(feed_close(&run), 11 * BATCH);
    }
}

Test(delivery, holding_every_device_slot_is_an_error_and_no_deadlock)
{
    open_run("cuda", false, 1);
    pinfeed_batch *first = take();
    pinfeed_batch *second = take();
    cr_assert_eq(feed_step(&run), PINFEED_ERROR_USAGE);
    cr_assert(strstr(run.err.message, "pinfeed_release"), "%s", run.err.message);
    read_and_release(first);
    read_and_release(second);
    cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
    cr_assert_eq(feed_close(&run), SAMPLES);
}

Test(delivery, two_gpus_share_each_batch)
{
    if (cu.device_count < 2)
        cr_skip_test("there is one GPU");
    for (int manual = 0; manual < 2; manual++) {
        open_run("cuda:1,0", manual, 1);
        cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
        cr_assert_eq(feed_close(&run), SAMPLES);
    }
}

Test(delivery, another_gpus_stream_is_refused)
{
    if (cu.device_count < 2)
        cr_skip_test("there is one GPU");
    open_run("cuda:0", false, 1);
    pinfeed_batch *batch;
    cr_assert_eq(pinfeed_next(run.loader, trainer_stream(1), &batch, &run.err),
                 PINFEED_ERROR_USAGE);
    cr_assert(strstr(run.err.message, "another GPU"), "%s", run.err.message);
    cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
    cr_assert_eq(feed_close(&run), SAMPLES);
}
