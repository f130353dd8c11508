/* A caller's config, checked, with its defaults filled in and its strings understood. */
#pragma once

#include "workers/codec/codec.h"
#include "workers/store/reader.h"

#define PF_LAST_EPOCH (INT64_MAX / 2) /* leaves room to count on */

enum { PF_MOST_THREADS = 1024 };

typedef enum pf_decoder { PF_HOST_DECODES, PF_DEVICE_DECODES, PF_EITHER_DECODES } pf_decoder;

typedef struct pf_settings {
    pinfeed_config config; /* its strings are the caller's, and good only during their call */
    pf_simd simd;
    pf_io io;
    pf_decoder decoder;
    bool current_device; /* devices[0] stands for the calling thread's */
    bool optional_device;
    bool any_threads; /* their number was left to us, and may yet fall */
    int device_count;
    int devices[PINFEED_MAX_DEVICES];
} pf_settings;

/* `config` may be NULL. It does not touch CUDA. */
bool pf_settings_read(pf_settings *settings, const pinfeed_config *config, pinfeed_error *err);

/* The part of that which understands `config.device`. */
bool pf_settings_read_device(pf_settings *settings, pinfeed_error *err);

pf_probe_options pf_settings_probe(const pf_settings *settings);

/* Whether the library copies batches to GPUs itself. */
static inline bool pf_settings_managed(const pf_settings *settings)
{
    return settings->device_count > 0 && !settings->config.manual_copy;
}
