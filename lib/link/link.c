/* The public side of a link: opening the GPUs, and summing up a trial. */
#include "lib/link/link.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/config/settings.h"
#include "lib/config/sized.h"
#include "lib/link/pcie.h"
#include "workers/base/size.h"

#define WINDOW_BYTES (2 * PF_MIB)
#define DEFAULT_BYTES (16 * PF_MIB)
#define MOST_BYTES (1024 * PF_GIB)
enum { DEFAULT_REPEATS = 9, MOST_REPEATS = 100000 };

bool pf_link_check_bytes(const pf_link_gpu *gpu, pinfeed_stream stream, const uint8_t *memory,
                         const uint8_t *expected, size_t size, pinfeed_error *err)
{
    pf_device *device = gpu->device;
    pf_event *fetched = pf_event_create(device, false, err);
    bool ok = fetched != NULL;
    for (size_t at = 0; ok && at < size; at += WINDOW_BYTES) {
        size_t piece = PF_MIN(size - at, WINDOW_BYTES);
        ok = pf_stream_fetch(device, stream, gpu->window, memory + at, piece, err) &&
             pf_event_record(device, fetched, stream, err) &&
             pf_event_synchronize(device, fetched, err);
        if (ok && memcmp(gpu->window, expected + at, piece) != 0)
            ok = pf_fail(err, PINFEED_ERROR_DEVICE,
                         "GPU %d: a copy of %zu bytes arrived with wrong ones in it",
                         gpu->info.device, size);
    }
    pf_event_destroy(device, fetched);
    return ok;
}

static bool choose_devices(const char *device, pf_settings *settings, pinfeed_error *err)
{
    pinfeed_config config = {.size = sizeof config, .device = device ? device : "auto"};
    if (!pf_settings_read(settings, &config, err))
        return false;
    if (settings->device_count == 0)
        return pf_fail(err, PINFEED_ERROR_USAGE, "device: a link leads to a GPU, such as \"cuda\"");
    if (!settings->optional_device)
        return !settings->current_device || pf_device_current(&settings->devices[0], err);

    int count;
    if (!pf_device_count(&count, err))
        return false;
    settings->device_count = PF_MIN(count, PINFEED_MAX_DEVICES);
    for (int i = 0; i < settings->device_count; i++)
        settings->devices[i] = i;
    return true;
}

static bool open_gpu(pf_link_gpu *gpu, int ordinal, pinfeed_error *err)
{
    pinfeed_gpu_info *info = &gpu->info;
    size_t free, total;
    gpu->device = pf_device_open(ordinal, err);
    if (!gpu->device || !pf_device_memory(gpu->device, &free, &total, err) ||
        !pf_device_identify(gpu->device, gpu->bus_id, sizeof gpu->bus_id, &info->driver_version,
                            err))
        return false;
    info->device = ordinal;
    info->name = pf_device_name(gpu->device);
    info->bus_id = gpu->bus_id;
    info->memory_bytes = total;
    info->simulated = pf_device_is_simulated(gpu->device);
    gpu->can_spin = pf_stream_spin(gpu->device, pf_device_stream(gpu->device), 0, NULL);
    gpu->window = pf_device_alloc_pinned(gpu->device, WINDOW_BYTES, err);
    if (!gpu->window)
        return false;

    /* An idle card drops its link to the lowest speed, so wake it before looking. */
    double seconds[DEFAULT_REPEATS] = {0};
    pf_trial waking = {gpu, 1, PINFEED_LINK_PINNED, WINDOW_BYTES, 0, DEFAULT_REPEATS, seconds};
    if (!pf_trial_copies(&waking, err))
        return false;
    pf_pcie_read("/sys", gpu->bus_id, info);
    return true;
}

pinfeed_link *pinfeed_link_open(const char *device, pinfeed_error *err)
{
    pf_settings settings;
    if (!choose_devices(device, &settings, err))
        return NULL;
    pinfeed_link *link = calloc(1, sizeof *link);
    bool ok = link || pf_fail_memory(err);
    for (int i = 0; ok && i < settings.device_count; i++)
        ok = open_gpu(&link->gpus[link->count++], settings.devices[i], err);
    if (ok)
        return link;
    pinfeed_link_close(link);
    return NULL;
}

void pinfeed_link_close(pinfeed_link *link)
{
    for (int i = 0; link && i < link->count; i++) {
        pf_device_free_pinned(link->gpus[i].device, link->gpus[i].window);
        pf_device_close(link->gpus[i].device);
    }
    free(link);
}

const pinfeed_gpu_info *pinfeed_link_gpu(const pinfeed_link *link, int number)
{
    return number >= 0 && number < link->count ? &link->gpus[number].info : NULL;
}

static bool read_trial(pinfeed_link *link, const pinfeed_link_trial *theirs, pf_trial *trial,
                       pinfeed_error *err)
{
    pinfeed_link_trial asked;
    if (!pf_sized_read(&asked, sizeof asked, theirs, "pinfeed_link_trial", err))
        return false;
    if ((unsigned)asked.method > PINFEED_LINK_RING_BUSY)
        return pf_fail(err, PINFEED_ERROR_USAGE, "method: %d is not a pinfeed_link_method",
                       asked.method);
    if (!pinfeed_link_gpu(link, asked.gpu))
        return pf_fail(err, PINFEED_ERROR_USAGE, "gpu: %d is not among the link's %d", asked.gpu,
                       link->count);
    if (asked.repeats < 0 || asked.repeats > MOST_REPEATS)
        return pf_fail(err, PINFEED_ERROR_USAGE, "repeats: %d is not from 1 to %d", asked.repeats,
                       MOST_REPEATS);
    if ((uint64_t)asked.bytes > MOST_BYTES)
        return pf_fail(err, PINFEED_ERROR_USAGE, "bytes: %" PRId64 " is not from 1 to %zu",
                       asked.bytes, MOST_BYTES);
    *trial = (pf_trial){
        .gpus = &link->gpus[asked.together ? 0 : asked.gpu],
        .gpu_count = asked.together ? link->count : 1,
        .method = asked.method,
        .bytes = asked.bytes ? (size_t)asked.bytes : DEFAULT_BYTES,
        .seed = ++link->trials,
        .repeats = asked.repeats ? asked.repeats : DEFAULT_REPEATS,
    };
    trial->seconds = calloc(trial->repeats, sizeof *trial->seconds);
    return trial->seconds || pf_fail_memory(err);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static pinfeed_link_result sum_up(const pf_trial *trial)
{
    double *seconds = trial->seconds;
    int count = trial->repeats;
    for (int i = 0; i < count; i++)
        seconds[i] = PF_MAX(seconds[i], 1e-9); /* two events may bear the same time */
    qsort(seconds, count, sizeof *seconds, compare_doubles);
    double median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
    double bytes = (double)trial->bytes * trial->gpu_count;
    return (pinfeed_link_result){
        .lacked_huge_pages = trial->lacked_huge_pages,
        .seconds = median,
        .bytes_per_second = bytes / median,
        .least_bytes_per_second = bytes / seconds[count - 1],
        .most_bytes_per_second = bytes / seconds[0],
    };
}

pinfeed_status pinfeed_link_measure(pinfeed_link *link, const pinfeed_link_trial *trial,
                                    pinfeed_link_result *result, pinfeed_error *err)
{
    pinfeed_error unwanted;
    err = err ? err : &unwanted;
    pf_trial ours;
    if (!read_trial(link, trial, &ours, err))
        return err->status;
    bool ok =
        ours.method >= PINFEED_LINK_RING ? pf_trial_ring(&ours, err) : pf_trial_copies(&ours, err);
    if (ok) {
        pinfeed_link_result summary = sum_up(&ours);
        ok = pf_sized_write(result, &summary, sizeof summary, "pinfeed_link_result", err);
    }
    free(ours.seconds);
    return ok ? PINFEED_OK : err->status;
}
