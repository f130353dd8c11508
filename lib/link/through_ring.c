/* Timing batches through a real loader, one sample to each GPU, as its trainer's stream sees them
 * arrive. The samples cost next to nothing to make, so the link or the ring is the limit. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/link/link.h"
#include "lib/source/source.h"
#include "workers/base/clock.h"
#include "workers/base/size.h"

/* A lap is long enough to hide the ring's head start of two batches. */
#define LAP_BYTES (16 * PF_MIB)
#define STAMP_SPACING (64 * PF_KIB)
enum { LEAST_LAP_BATCHES = 4, MOST_LAP_BATCHES = 64 };

typedef struct stamp_source {
    pinfeed_source base;
    pf_field field;
} stamp_source;

/* Marks a sample here and there with its number, so that a stale copy fails the check. */
static bool stamp(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    (void)source, (void)err;
    for (int64_t i = 0; i < run->count; i++) {
        uint8_t *sample = pf_run_target(run, 0, i);
        for (size_t at = 0; at < run->columns[0].sample_bytes; at += STAMP_SPACING)
            sample[at] = (uint8_t)(run->indices[i] % 251 + 1);
    }
    return true;
}

static void destroy_source(pinfeed_source *source)
{
    free(source);
}

static pinfeed_loader *open_loader(const pf_trial *trial, pinfeed_error *err)
{
    static const pf_source_ops ops = {.fill = stamp, .destroy = destroy_source};
    stamp_source *source = calloc(1, sizeof *source);
    if (!source) {
        pf_error_set_memory(err);
        return NULL;
    }
    pf_source_init(&source->base, &ops);
    source->field = (pf_field){"x", PF_FIELD_VALUES, {PINFEED_U8, 1, {(int64_t)trial->bytes}}};
    source->base.count = INT32_MAX;
    source->base.field_count = 1;
    source->base.fields = &source->field;

    char device[16 * PINFEED_MAX_DEVICES];
    for (int i = 0, length = 0; i < trial->gpu_count; i++)
        length += snprintf(device + length, sizeof device - length, "%s%d",
                           i ? "," : "cuda:", trial->gpus[i].info.device);
    pinfeed_config config = {
        .size = sizeof config, .batch_size = trial->gpu_count, .device = device, .threads = 1};
    pinfeed_loader *loader = pinfeed_open(&source->base, &config, err);
    pinfeed_source_close(&source->base);
    return loader;
}

typedef struct trainer {
    const pf_trial *trial;
    pinfeed_loader *loader;
    pinfeed_stream streams[PINFEED_MAX_DEVICES];
    pf_event **marks; /* where each lap starts, on each GPU */
    int laps, lap_batches;
    int64_t step_nanoseconds;
} trainer;

static pf_event **mark_of(const trainer *self, int lap, int gpu)
{
    return &self->marks[lap * self->trial->gpu_count + gpu];
}

static bool open_trainer(trainer *self, pinfeed_error *err)
{
    const pf_trial *trial = self->trial;
    self->marks = calloc((size_t)(self->laps + 1) * trial->gpu_count, sizeof(pf_event *));
    if (!self->marks)
        return pf_fail_memory(err);
    for (int gpu = 0; gpu < trial->gpu_count; gpu++) {
        self->streams[gpu] = pf_stream_create(trial->gpus[gpu].device, err);
        if (!self->streams[gpu])
            return false;
        for (int lap = 0; lap <= self->laps; lap++) {
            *mark_of(self, lap, gpu) = pf_event_create(trial->gpus[gpu].device, true, err);
            if (!*mark_of(self, lap, gpu))
                return false;
        }
    }
    self->loader = open_loader(trial, err);
    return self->loader != NULL;
}

static void close_trainer(trainer *self)
{
    pinfeed_close(self->loader);
    for (int gpu = 0; self->marks && gpu < self->trial->gpu_count; gpu++) {
        pf_device *device = self->trial->gpus[gpu].device;
        for (int lap = 0; lap <= self->laps; lap++)
            pf_event_destroy(device, *mark_of(self, lap, gpu));
        pf_stream_destroy(device, self->streams[gpu]);
    }
    free(self->marks);
}

/* What the trainer does with one GPU's part of a batch. `number` counts the timed batches from 0.
 */
static bool use_part(const trainer *self, int gpu, const pinfeed_batch *part, int number,
                     pinfeed_error *err)
{
    const pf_link_gpu *on = &self->trial->gpus[gpu];
    pinfeed_stream stream = self->streams[gpu];
    int lap = number / self->lap_batches;
    if (number >= 0 && number % self->lap_batches == 0 &&
        !pf_event_record(on->device, *mark_of(self, lap, gpu), stream, err))
        return false;
    if (lap < self->laps)
        return !self->step_nanoseconds ||
               pf_stream_spin(on->device, stream, self->step_nanoseconds, err);
    const pinfeed_tensor *sample = pinfeed_field_at(part, 0);
    return pf_link_check_bytes(on, stream, sample->data, sample->host, sample->bytes, err);
}

static bool take_batch(const trainer *self, int number, pinfeed_error *err)
{
    pinfeed_batch *parts[PINFEED_MAX_DEVICES];
    if (pinfeed_next_parts(self->loader, self->streams, parts, err) != PINFEED_OK)
        return false;
    bool ok = true;
    for (int gpu = 0; gpu < self->trial->gpu_count; gpu++) {
        ok = ok && use_part(self, gpu, parts[gpu], number, err);
        if (pinfeed_release(parts[gpu], self->streams[gpu]) != PINFEED_OK && ok)
            ok = pf_fail(err, PINFEED_ERROR_DEVICE, "GPU %d failed as a batch was released",
                         self->trial->gpus[gpu].info.device);
    }
    return ok;
}

/* The marks are read only at the end, as waiting for one would let the ring get ahead. */
static bool time_laps(const trainer *self, double *seconds, pinfeed_error *err)
{
    for (int number = -self->lap_batches; number <= self->laps * self->lap_batches; number++) {
        if (!take_batch(self, number, err))
            return false;
    }
    for (int lap = 0; lap < self->laps; lap++) {
        seconds[lap] = 0;
        for (int gpu = 0; gpu < self->trial->gpu_count; gpu++) {
            int64_t nanoseconds;
            if (!pf_event_elapsed(self->trial->gpus[gpu].device, *mark_of(self, lap, gpu),
                                  *mark_of(self, lap + 1, gpu), &nanoseconds, err))
                return false;
            seconds[lap] = PF_MAX(seconds[lap], pf_seconds(nanoseconds) / self->lap_batches);
        }
    }
    return true;
}

/* If copies overlap steps that are shorter than they are, the steps cost nothing. */
static bool add_steps(trainer *self, double *seconds, pinfeed_error *err)
{
    double quickest = seconds[0];
    for (int lap = 1; lap < self->laps; lap++)
        quickest = PF_MIN(quickest, seconds[lap]);
    self->step_nanoseconds = (int64_t)(quickest * 0.75 * PF_NS_PER_SECOND) + 1;
    return time_laps(self, seconds, err);
}

bool pf_trial_ring(pf_trial *trial, pinfeed_error *err)
{
    trainer self = {
        .trial = trial,
        .laps = trial->repeats,
        .lap_batches = (int)PF_CLAMP(LAP_BYTES / trial->bytes, LEAST_LAP_BATCHES, MOST_LAP_BATCHES),
    };
    bool ok = open_trainer(&self, err) && time_laps(&self, trial->seconds, err) &&
              (trial->method == PINFEED_LINK_RING || add_steps(&self, trial->seconds, err));
    close_trainer(&self);
    return ok;
}
