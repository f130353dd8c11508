#include "lib/config/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/config/sized.h"
#include "workers/base/threads.h"

enum { MOST_SLOTS = 1024, MOST_ORDINAL = 1023 };

static bool check_ranges(const pinfeed_config *config, pinfeed_error *err)
{
    const struct {
        const char *name;
        int64_t value, least, most;
    } ranges[] = {
        {"batch_size", config->batch_size, 0, INT64_MAX},
        {"micro_batch", config->micro_batch, 0, INT64_MAX},
        {"epoch", config->epoch, 0, PF_LAST_EPOCH},
        {"rank", config->rank, 0, INT32_MAX},
        {"world", config->world, 0, INT32_MAX},
        {"tail", config->tail, 0, PINFEED_TAIL_EXACT},
        {"dtype", config->dtype, 0, PINFEED_BOOL},
        {"layout", config->layout, 0, PINFEED_NHWC},
        {"channels", config->channels, 0, PINFEED_MAX_CHANNELS},
        {"max_pixels", config->max_pixels, 0, INT64_MAX},
        {"max_file_bytes", config->max_file_bytes, 0, INT64_MAX},
        {"max_recipe_bytes", config->max_recipe_bytes, 0, INT32_MAX},
        {"max_scans", config->max_scans, 0, INT32_MAX},
        {"on_error", config->on_error, 0, PINFEED_REPLACE},
        {"output_count", config->output_count, 0, PINFEED_MAX_OUTPUTS},
        {"max_boxes", config->max_boxes, 0, INT32_MAX},
        {"threads", config->threads, 0, PF_MOST_THREADS},
        {"slots", config->slots, 0, MOST_SLOTS},
        {"device_slots", config->device_slots, 0, MOST_SLOTS},
        {"memory", config->memory, PINFEED_OFF, INT64_MAX},
        {"device_memory", config->device_memory, PINFEED_OFF, INT64_MAX},
        {"seek_cache", config->seek_cache, PINFEED_OFF, INT64_MAX},
        {"cache", config->cache, PINFEED_OFF, INT64_MAX},
    };
    for (size_t i = 0; i < PF_COUNT(ranges); i++) {
        if (ranges[i].value < ranges[i].least)
            return pf_fail(err, PINFEED_ERROR_USAGE, "%s: %" PRId64 " is negative", ranges[i].name,
                           ranges[i].value);
        if (ranges[i].value > ranges[i].most)
            return pf_fail(err, PINFEED_ERROR_USAGE, "%s: %" PRId64 " is over the most, %" PRId64,
                           ranges[i].name, ranges[i].value, ranges[i].most);
    }
    double share = config->max_bad_share;
    if (!(share >= 0 && share <= 1) && share != PINFEED_OFF)
        return pf_fail(err, PINFEED_ERROR_USAGE, "max_bad_share: %g is not between 0 and 1", share);
    return true;
}

static bool read_io(pf_settings *settings, pinfeed_error *err)
{
    const char *io = settings->config.io;
    if (!io)
        settings->io = PF_IO_ANY;
    else if (strcmp(io, "uring") == 0)
        settings->io = PF_IO_URING;
    else if (strcmp(io, "pread") == 0)
        settings->io = PF_IO_PREAD;
    else
        return pf_fail(err, PINFEED_ERROR_USAGE, "io: \"%s\" is not uring or pread", io);
    return true;
}

static bool read_decode(pf_settings *settings, pinfeed_error *err)
{
    const char *decode = settings->config.decode;
    if (!decode || strcmp(decode, "host") == 0)
        settings->decoder = PF_HOST_DECODES;
    else if (strcmp(decode, "device") == 0)
        settings->decoder = PF_DEVICE_DECODES;
    else if (strcmp(decode, "auto") == 0)
        settings->decoder = PF_EITHER_DECODES;
    else
        return pf_fail(err, PINFEED_ERROR_USAGE, "decode: \"%s\" is not host, device or auto",
                       decode);
    return true;
}

static bool fail_device(const char *device, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "device: \"%s\" is not cpu, auto, cuda, cuda:N or a list such as cuda:0,1",
                   device);
}

static bool add_device(pf_settings *settings, int ordinal, pinfeed_error *err)
{
    for (int i = 0; i < settings->device_count; i++) {
        if (settings->devices[i] == ordinal)
            return pf_fail(err, PINFEED_ERROR_USAGE, "device: GPU %d is listed twice", ordinal);
    }
    if (settings->device_count == PINFEED_MAX_DEVICES)
        return pf_fail(err, PINFEED_ERROR_USAGE, "device: more than %d GPUs are listed",
                       PINFEED_MAX_DEVICES);
    settings->devices[settings->device_count++] = ordinal;
    return true;
}

/* "cuda:0,1" or "cuda:0,cuda:1", and the same with "auto". */
static bool read_device_list(pf_settings *settings, const char *device, pinfeed_error *err)
{
    const char *prefix = settings->optional_device ? "auto:" : "cuda:";
    for (const char *at = device;;) {
        if (strncmp(at, prefix, strlen(prefix)) == 0)
            at += strlen(prefix);
        else if (at == device)
            return fail_device(device, err);
        char *end;
        long ordinal = strtol(at, &end, 10);
        if (!isdigit((unsigned char)*at) || ordinal > MOST_ORDINAL || (*end && *end != ','))
            return fail_device(device, err);
        if (!add_device(settings, (int)ordinal, err))
            return false;
        if (!*end)
            return true;
        at = end + 1 + strspn(end + 1, " ");
    }
}

bool pf_settings_read_device(pf_settings *settings, pinfeed_error *err)
{
    const char *device = settings->config.device;
    if (!device || strcmp(device, "cpu") == 0)
        return true;
    settings->optional_device = strncmp(device, "auto", strlen("auto")) == 0;
    settings->current_device = strcmp(device, "auto") == 0 || strcmp(device, "cuda") == 0;
    return settings->current_device ? add_device(settings, 0, err)
                                    : read_device_list(settings, device, err);
}

bool pf_settings_read(pf_settings *settings, const pinfeed_config *config, pinfeed_error *err)
{
    *settings = (pf_settings){0};
    pinfeed_config *ours = &settings->config;
    if (!pf_sized_read(ours, sizeof *ours, config, "pinfeed_config", err) ||
        !check_ranges(ours, err))
        return false;
    if (!ours->world)
        ours->world = 1;
    settings->any_threads = !ours->threads;
    if (!ours->threads) {
        int cores = pf_usable_cores();
        ours->threads = PF_MIN(cores, PF_MOST_THREADS);
    }
    if (!ours->max_file_bytes)
        ours->max_file_bytes = PF_DEFAULT_MAX_FILE_BYTES;
    if (!ours->max_pixels)
        ours->max_pixels = PF_DEFAULT_MAX_PIXELS;
    return read_io(settings, err) && read_decode(settings, err) &&
           pf_settings_read_device(settings, err) &&
           pf_simd_choose(ours->simd, &settings->simd, err);
}

pf_probe_options pf_settings_probe(const pf_settings *settings)
{
    const pinfeed_config *config = &settings->config;
    return (pf_probe_options){config->max_pixels, config->ignore_exif, config->max_scans};
}
