#include "tests/double/kernels.h"

#include "workers/kernels/device/convert_kernel.cu"

static void declare(launch *call, void *argument)
{
    pf_convert_job *job = argument;
    size_t values = job->images * job->pixels * job->channels;
    size_t element = job->dtype == PINFEED_F32 ? 4 : 2;
    kernel_reads(call, &job->from, values, 1);
    kernel_writes(call, &job->to, values * element, element);
    call->work.spoiled = world.settings.wrong_kernel;
    world.counts.device[ordinal_of(call->context)].conversions++;
}

DOUBLE_KERNEL(pinfeed_convert, pf_convert_job, declare);
