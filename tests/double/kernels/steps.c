#include "tests/double/kernels.h"

#include "workers/kernels/device/steps/finish_kernel.cu"
#include "workers/kernels/device/steps/levels_kernel.cu"

static void declare_tails(launch *call, pf_step_rows *rows)
{
    kernel_reads(call, &rows->tails, rows->count * rows->tail_bytes, _Alignof(pf_tail_stage));
}

static void declare_levels(launch *call, void *argument)
{
    pf_levels_job *job = argument;
    size_t values = job->rows.image_bytes;
    declare_tails(call, &job->rows);
    kernel_writes(call, &job->rows.images, job->rows.count * values, 1);
    kernel_writes(call, &job->scratch, call->work.blocks_x * values * sizeof(int16_t),
                  sizeof(int16_t));
}

static void declare_finish(launch *call, void *argument)
{
    pf_finish_job *job = argument;
    size_t values = job->rows.image_bytes;
    size_t element = job->form.dtype == PINFEED_F32 ? 4 : job->form.dtype == PINFEED_U8 ? 1 : 2;
    declare_tails(call, &job->rows);
    kernel_reads(call, &job->rows.images, job->rows.count * values, 1);
    kernel_reads(call, &job->mixes, job->mixes ? job->rows.count * sizeof *job->mixes : 0,
                 _Alignof(pf_row_mix));
    kernel_writes(call, &job->to, job->rows.count * values * element, element);
}

static void declare_conversion(launch *call, void *argument)
{
    declare_finish(call, argument);
    call->work.spoiled = world.settings.wrong_kernel;
    world.counts.device[ordinal_of(call->context)].conversions++;
}

DOUBLE_KERNEL(pinfeed_change_levels, pf_levels_job, declare_levels);
DOUBLE_KERNEL(pinfeed_finish, pf_finish_job, declare_conversion);
DOUBLE_KERNEL(pinfeed_finish_noise, pf_finish_job, declare_finish);
