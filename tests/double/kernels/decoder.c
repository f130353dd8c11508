#include "tests/double/threads.h"

#include "workers/kernels/device/decode/decoder.cu"

#include "tests/double/kernels.h" /* last, or the kernels' names would shadow the double's */

static void declare(launch *call, void *job)
{
    pf_wire_batch *batch = &((pf_chunk *)job)->batch;
    size_t count = (size_t)batch->count;
    kernel_reads(call, &batch->rows, count * sizeof *batch->rows, _Alignof(pf_wire_row));
    kernel_reads(call, &batch->payloads, batch->payloads_size, PF_WIRE_ALIGN);
    kernel_writes(call, &batch->images, count * batch->stride, 1);
    kernel_writes(call, &batch->doubts, count, 1);
    kernel_writes(call, &batch->scratch, batch->scratch_size, PF_WIRE_ALIGN);
    if (strcmp(call->work.name, "pinfeed_make_image") == 0) {
        call->work.spoiled = world.settings.wrong_decoder;
        world.counts.device[ordinal_of(call->context)].decodes++;
    }
}

#define KNOW(kernel, threads) DOUBLE_KERNEL(kernel, pf_chunk, declare);
PF_DECODE_KERNELS(KNOW)
