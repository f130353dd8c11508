#include "lib/cuda/decoder.h"

#include <inttypes.h>

#include "lib/cuda/decoder_check.h"
#include "lib/cuda/program.h"

static const char ptx[] = {
#include "lib/cuda/decode/decoder.ptx.inc"
};

#define NAME_OF(kernel, threads) #kernel,
#define THREADS_OF(kernel, threads) threads,

static const pf_program decoder = {ptx, {PF_DECODE_KERNELS(NAME_OF)}};
static const unsigned threads[PF_DECODE_KERNEL_COUNT] = {PF_DECODE_KERNELS(THREADS_OF)};

bool pf_device_prepare_decoder(pf_device *device, pinfeed_error *err)
{
    return pf_device_load(device, &decoder, err) && pf_check_decoder(device, err);
}

bool pf_device_decode(pf_device *device, const pf_wire_batch *batch, const pf_wire_row *rows,
                      pinfeed_error *err)
{
    pf_chunk chunk;
    for (int64_t first = 0; first < batch->count; first += chunk.batch.count) {
        unsigned blocks[PF_DECODE_KERNEL_COUNT];
        if (!pf_chunk_at(batch, rows, first, &chunk, blocks))
            return pf_fail(err, PINFEED_ERROR_DEVICE,
                           "row %" PRId64 " does not fit the memory of the GPU's decoder", first);
        for (int i = 0; i < PF_DECODE_KERNEL_COUNT; i++) {
            pf_launch launch = {&decoder, i, blocks[i], (unsigned)chunk.batch.count, threads[i]};
            if (blocks[i] > 0 &&
                !pf_stream_launch(device, pf_device_stream(device), launch, &chunk, err))
                return false;
        }
    }
    return true;
}
