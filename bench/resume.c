/* The time to a first batch, and to one after resuming, on a shuffled callback source of COUNT
 * samples; and the memory that it all takes. It plays the last of WORLD ranks. */
#include "probe.h"

#include <inttypes.h>

static bool fill(void *user, pinfeed_sample *sample)
{
    (void)user;
    *(int64_t *)sample->fields[0] = sample->index;
    return true;
}

static pinfeed_loader *open_loader(int64_t count, int world, int64_t batch_size)
{
    pinfeed_error err;
    pinfeed_callback_field x = {sizeof x, "x", PINFEED_I64};
    pinfeed_callbacks callbacks = {sizeof callbacks, count, &x, 1, .fill = fill};
    pinfeed_source *source = pinfeed_source_callback(&callbacks, &err);
    pinfeed_config config = {
        .size = sizeof config,
        .batch_size = batch_size,
        .shuffle = true,
        .rank = world - 1,
        .world = world,
    };
    pinfeed_loader *loader = source ? pinfeed_open(source, &config, &err) : NULL;
    if (!loader)
        die(err.message);
    pinfeed_source_close(source);
    return loader;
}

/* Returns the position of its first sample. */
static int64_t take_batch(pinfeed_loader *loader)
{
    pinfeed_error err;
    pinfeed_batch *batch;
    if (pinfeed_next(loader, NULL, &batch, &err) != PINFEED_OK)
        die(err.message);
    pinfeed_sample_info first = {.size = sizeof first};
    pinfeed_describe_sample(batch, 0, &first);
    pinfeed_release(batch, NULL);
    return first.position;
}

/* A job with very many ranks gets far into an epoch in a few steps. */
static pinfeed_state state_near_the_end(int64_t count)
{
    int64_t world = count / 10 < INT32_MAX ? count / 10 : INT32_MAX;
    pinfeed_loader *loader = open_loader(count, (int)world, 9);
    take_batch(loader);
    pinfeed_state state;
    pinfeed_get_state(loader, &state);
    pinfeed_close(loader);
    return state;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        die("usage: resume COUNT WORLD");
    int64_t count = read_number(argv[1]), world = read_number(argv[2]);
    if (world < 1 || world > count / 10 || world > INT32_MAX)
        die("WORLD must be from 1 to a tenth of COUNT");

    double start = seconds_on(CLOCK_MONOTONIC);
    pinfeed_loader *loader = open_loader(count, (int)world, 256);
    take_batch(loader);
    double first_seconds = seconds_on(CLOCK_MONOTONIC) - start;
    pinfeed_close(loader);

    pinfeed_state state = state_near_the_end(count);
    pinfeed_error err;
    start = seconds_on(CLOCK_MONOTONIC);
    loader = open_loader(count, (int)world, 256);
    if (pinfeed_set_state(loader, &state, &err) != PINFEED_OK)
        die(err.message);
    int64_t position = take_batch(loader);
    double resume_seconds = seconds_on(CLOCK_MONOTONIC) - start;
    printf("{\"first_batch_seconds\": %f, \"resume_seconds\": %f, \"resumed_at\": %" PRId64
           ", \"peak_bytes\": %" PRId64 "}\n",
           first_seconds, resume_seconds, position, status_bytes("VmHWM:"));
    pinfeed_close(loader);
    return 0;
}
