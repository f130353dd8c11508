#include "lib/cuda/decoder_check.h"

#include <stdlib.h>

#include "lib/cuda/context.h"
#include "lib/cuda/decoder.h"
#include "lib/cuda/host_memory.h"
#include "workers/codec/baseline/specimen.h"
#include "workers/codec/upright.h"
#include "workers/transform/wire.h"

/* Between them they take every sampling, every scale and both orders of the resize. */
static const struct example {
    pf_specimen_kind file;
    int orientation, shrink, channels;
    const char *recipe; /* for the shrunk image */
} examples[] = {
    {{2, 2}, 1, 1, 3, "CenterCrop(61), Resize(24), RandomHorizontalFlip(1)"},
    {{2, 1, 30}, 6, 1, 3, "Resize((16, 32), interpolation=bicubic)"},
    {{1, 2, 2}, 3, 1, 3, "CenterCrop((21, 27))"},
    {{1, 1}, 1, 2, 1, "Resize(20)"},
    {{2, 2}, 1, 4, 3, ""},
    {{2, 2}, 8, 8, 3, ""},
    {{0, 0}, 2, 1, 3, "Resize((24, 32))"},
};

enum {
    ROWS = PF_COUNT(examples),
    STRIDE = 24 * 32 * 3,
    DEVICE_SCRATCH = 96 << 10, /* too little for one chunk */
};

typedef struct results {
    uint8_t images[ROWS][STRIDE];
    uint8_t doubts[ROWS];
} results;

/* The host and the device each have one. */
typedef struct trial {
    _Alignas(PF_WIRE_ALIGN) uint8_t payloads[ROWS * PF_SPECIMEN_ROOM];
    pf_wire_row rows[ROWS];
    results got;
    _Alignas(PF_WIRE_ALIGN) union {
        uint8_t scratch[DEVICE_SCRATCH];
        struct { /* on the host */
            results expected;
            uint8_t file[PF_SPECIMEN_ROOM];
        };
    };
} trial;

static bool out_of_memory(pinfeed_error *err)
{
    pf_error_set_memory(err);
    return false;
}

static bool plan_job(trial *host, const struct example *example, const pf_recipe *recipe,
                     pf_decode_job *job, pf_draw *draw, pinfeed_error *err)
{
    pf_bytes file = pf_specimen_make(example->file, host->file);
    *job = (pf_decode_job){file, .channels = example->channels, .err = err};
    if (file.size == 0)
        return out_of_memory(err);
    pf_header *header = &job->header;
    if (!pf_probe(file, &(pf_probe_options){0}, header, err))
        return false;
    header->orientation = example->orientation;
    if (pf_orientation_transposes(header->orientation)) {
        header->width = PF_SPECIMEN_HEIGHT;
        header->height = PF_SPECIMEN_WIDTH;
    }
    job->shrink = example->shrink;
    if (!pf_recipe_draw(recipe, 0, pf_shrunk(header->width, job->shrink),
                        pf_shrunk(header->height, job->shrink), 1, draw, err))
        return false;
    job->region = draw->region;
    return true;
}

/* Makes a row, and the image that it must give. */
static bool add_row(trial *host, int row, const pf_recipe *recipe, pinfeed_error *err)
{
    pf_decode_job job;
    pf_draw draw;
    if (!plan_job(host, &examples[row], recipe, &job, &draw, err))
        return false;
    size_t decoding = pf_arena_cost(PF_MAX(pf_wire_scratch(&job, &draw), pf_decode_scratch(&job)));
    size_t applying = pf_recipe_scratch(recipe, &draw);
    void *memory;
    if (posix_memalign(&memory, PF_ARENA_ALIGN, decoding + applying) != 0)
        return out_of_memory(err);
    job.scratch = (pf_arena){memory, decoding};

    /* A row that was refused stays absent, which the comparison notices. */
    pf_wire_image image;
    if (pf_wire_prepare(&image, &job, &draw, PF_SIMD_SCALAR) &&
        image.row.payload_size <= PF_SPECIMEN_ROOM)
        host->rows[row] = pf_wire_write(&image, host->payloads, (size_t)row * PF_SPECIMEN_ROOM);
    pf_decode(&job, PF_SIMD_SCALAR);
    bool ok = job.ok && pf_recipe_apply(recipe, &draw, &job.pixels,
                                        (pf_arena){job.scratch.next + decoding, applying},
                                        &(pf_destination){host->expected.images[row], true}, err);
    free(memory);
    return ok;
}

static bool add_rows(trial *host, pinfeed_error *err)
{
    bool ok = true;
    for (int row = 0; ok && row < ROWS; row++) {
        pf_recipe_options options = {.channels = examples[row].channels};
        pf_recipe *recipe = pf_recipe_parse(examples[row].recipe, &options, err);
        ok = recipe && add_row(host, row, recipe, err);
        pf_recipe_free(recipe);
    }
    return ok;
}

static bool run_trial(pf_device *device, trial *host, trial *on_device, pinfeed_error *err)
{
    pf_wire_batch batch = {
        .rows = on_device->rows,
        .count = ROWS,
        .payloads = on_device->payloads,
        .payloads_size = sizeof host->payloads,
        .images = (uint8_t *)on_device->got.images,
        .stride = STRIDE,
        .doubts = on_device->got.doubts,
        .scratch = on_device->scratch,
        .scratch_size = DEVICE_SCRATCH,
    };
    /* The first wait frees the pinned bytes that the results come back into. */
    if (!pf_device_copy(device, on_device, host, offsetof(trial, scratch), err) ||
        !pf_device_decode(device, &batch, host->rows, err) || !pf_device_drain(device, err) ||
        !pf_stream_fetch(device, device->stream, &host->got, &on_device->got, sizeof host->got,
                         err) ||
        !pf_device_drain(device, err))
        return false;
    if (memcmp(&host->got, &host->expected, sizeof host->got) != 0)
        return pf_fail(err, PINFEED_ERROR_DEVICE,
                       "GPU %d: the decoding kernels' bytes differ from the host's",
                       device->ordinal);
    return true;
}

bool pf_check_decoder(pf_device *device, pinfeed_error *err)
{
    pf_host_memory host;
    bool made = pf_host_memory_make(&host, &device, 1, sizeof(trial), err) &&
                add_rows((trial *)host.base, err);
    trial *on_device = made ? pf_device_alloc(device, sizeof(trial), err) : NULL;
    bool ok = on_device && run_trial(device, (trial *)host.base, on_device, err);
    pf_device_free(device, on_device);
    pf_host_memory_free(&host);
    return ok;
}
