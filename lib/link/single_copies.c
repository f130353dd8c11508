/* Timing single copies between two events. As in NVIDIA's nvbandwidth, a kernel holds the stream up
 * until all three are enqueued, so that the time is the link's and not that of the calls. */
#include "lib/link/buffer.h"
#include "lib/link/link.h"
#include "workers/base/clock.h"
#include "workers/base/random.h"
#include "workers/base/size.h"
#include "workers/base/threads.h"

enum { WARM_UP_COPIES = 2, HOLD_NANOSECONDS = 1000000 };

/* One GPU's share of a trial. A pageable copy blocks its caller, so each has its own thread. */
typedef struct lane {
    const pf_trial *trial;
    const pf_link_gpu *gpu;
    pf_link_buffer buffer;
    uint8_t *memory;
    pf_event *started, *ended;

    /* Of the copy in progress */
    int64_t start_at; /* the same for all lanes */
    int64_t nanoseconds;
    bool ok;
    pinfeed_error error;
} lane;

static bool open_lane(lane *self, pinfeed_error *err)
{
    const pf_trial *trial = self->trial;
    pf_device *device = self->gpu->device;
    self->memory = pf_device_alloc(device, trial->bytes, err);
    self->started = self->memory ? pf_event_create(device, true, err) : NULL;
    self->ended = self->started ? pf_event_create(device, true, err) : NULL;
    return self->ended && pf_link_buffer_make(&self->buffer, device, trial->method, trial->bytes,
                                              pf_subkey(trial->seed, self->gpu->info.device), err);
}

static void close_lane(lane *self)
{
    pf_device *device = self->gpu->device;
    pf_link_buffer_free(&self->buffer, device);
    pf_event_destroy(device, self->ended);
    pf_event_destroy(device, self->started);
    pf_device_free(device, self->memory);
}

/* The driver stages a pageable copy inside the call, and a held stream would hide that cost. The
 * host waits instead, and does not sleep, because threads would wake at different times. */
static bool await_start(lane *self)
{
    pf_device *device = self->gpu->device;
    int64_t left = self->start_at - pf_now();
    if (self->gpu->can_spin && self->trial->method != PINFEED_LINK_PAGEABLE)
        return pf_stream_spin(device, pf_device_stream(device), PF_MAX(left, 0), &self->error);
    while (pf_now() < self->start_at)
        continue;
    return true;
}

static void *time_copy(void *argument)
{
    lane *self = argument;
    pf_device *device = self->gpu->device;
    pinfeed_stream stream = pf_device_stream(device);
    pinfeed_error *err = &self->error;
    self->ok = await_start(self) && pf_event_record(device, self->started, stream, err) &&
               pf_device_copy(device, self->memory, self->buffer.bytes, self->trial->bytes, err) &&
               pf_event_record(device, self->ended, stream, err) &&
               pf_event_synchronize(device, self->ended, err) &&
               pf_event_elapsed(device, self->started, self->ended, &self->nanoseconds, err);
    return NULL;
}

static bool time_lanes(lane *lanes, int count, double *slowest, pinfeed_error *err)
{
    int64_t start_at = pf_now() + HOLD_NANOSECONDS;
    for (int i = 0; i < count; i++)
        lanes[i].start_at = start_at;
    pthread_t threads[PINFEED_MAX_DEVICES];
    int running = 1; /* the first lane is this thread's */
    while (running < count &&
           pf_thread_start(&threads[running], "pinfeed-link", time_copy, &lanes[running], err))
        running++;
    time_copy(&lanes[0]);
    for (int i = 1; i < running; i++)
        pthread_join(threads[i], NULL);

    for (int i = 0; i < running; i++) {
        if (!lanes[i].ok)
            return pf_fail(err, lanes[i].error.status, "%s", lanes[i].error.message);
        *slowest = PF_MAX(*slowest, pf_seconds(lanes[i].nanoseconds));
    }
    return running == count;
}

bool pf_trial_copies(pf_trial *trial, pinfeed_error *err)
{
    lane lanes[PINFEED_MAX_DEVICES];
    int count = 0;
    bool ok;
    do {
        lanes[count] = (lane){trial, &trial->gpus[count]};
        ok = open_lane(&lanes[count++], err);
    } while (ok && count < trial->gpu_count);

    for (int i = -WARM_UP_COPIES; ok && i < trial->repeats; i++)
        ok = time_lanes(lanes, count, i < 0 ? &(double){0} : &trial->seconds[i], err);
    for (lane *each = lanes; each < lanes + count; each++) {
        ok = ok && pf_link_check_bytes(each->gpu, pf_device_stream(each->gpu->device), each->memory,
                                       each->buffer.bytes, trial->bytes, err);
        trial->lacked_huge_pages |= each->buffer.lacked_huge_pages;
        close_lane(each);
    }
    return ok;
}
