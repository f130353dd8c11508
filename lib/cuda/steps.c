/* Loads and launches the kernels of the device's steps. */
#include "lib/cuda/steps.h"

#include <string.h>

#include "lib/cuda/program.h"
#include "lib/cuda/steps/trial.h"
#include "workers/kernels/colour.h"
#include "workers/kernels/device/steps/jobs.h"

#ifdef HAVE_CUDA
static const char levels_ptx[] = {
#include "lib/cuda/steps/levels_kernel.ptx.inc"
};

static const char finish_ptx[] = {
#include "lib/cuda/steps/finish_kernel.ptx.inc"
};
#else
static const char levels_ptx[] = "", finish_ptx[] = "";
#endif

enum { FINISH, FINISH_NOISE };

static const pf_program levels = {levels_ptx, {"pinfeed_change_levels"}};
static const pf_program finish = {finish_ptx, {"pinfeed_finish", "pinfeed_finish_noise"}};

/* More blocks than this would only queue, on the largest GPU. */
enum { MOST_LEVELS_BLOCKS = 512 };

static size_t image_values(const pf_tail_plan *plan)
{
    return (size_t)plan->form.width * plan->form.height * plan->form.channels;
}

static size_t block_scratch(const pf_tail_plan *plan)
{
    return image_values(plan) * sizeof(int16_t);
}

static size_t levels_blocks(const pf_tail_plan *plan, int64_t rows, size_t scratch)
{
    return PF_MIN((size_t)PF_MIN(rows, MOST_LEVELS_BLOCKS), scratch / block_scratch(plan));
}

size_t pf_steps_scratch(const pf_tail_plan *plan, int64_t rows, size_t most)
{
    size_t blocks = levels_blocks(plan, rows, most);
    return plan->level_stages ? PF_MAX(blocks, 1) * block_scratch(plan) : 0;
}

bool pf_device_prepare_steps(pf_device *device, const pf_tail_plan *plan, pinfeed_error *err)
{
    return (!plan->level_stages || pf_device_load(device, &levels, err)) &&
           pf_device_load(device, &finish, err) && pf_try_steps(device, plan, err);
}

static pf_step_rows for_kernels(const pf_tail_plan *plan, const pf_device_rows *rows)
{
    return (pf_step_rows){rows->heads, rows->tails, image_values(plan), plan->bytes, rows->count};
}

bool pf_device_change_levels(pf_device *device, const pf_tail_plan *plan,
                             const pf_device_rows *rows, void *scratch, size_t scratch_size,
                             pinfeed_error *err)
{
    if (!plan->level_stages || rows->count == 0)
        return true;
    pf_levels_job job = {for_kernels(plan, rows), scratch, plan->form.channels};
    memcpy(job.hue_shortfall, pf_hue_shortfall, sizeof job.hue_shortfall);
    pf_launch launch = {&levels, 0, levels_blocks(plan, rows->count, scratch_size), 1,
                        PF_LEVELS_THREADS};
    return pf_stream_launch(device, pf_device_stream(device), launch, &job, err);
}

/* With a thread for each of a row's `items`, as far as a grid goes. */
static bool launch_finish(pf_device *device, int kernel, int threads, int64_t items,
                          pf_finish_job *job, pinfeed_error *err)
{
    int64_t blocks = pf_div_up(items, threads);
    pf_launch launch = {&finish, kernel, PF_MIN(blocks, PF_MOST_GRID_SIDE),
                        PF_MIN(job->rows.count, PF_MOST_GRID_SIDE), threads};
    return pf_stream_launch(device, pf_device_stream(device), launch, job, err);
}

bool pf_device_finish_images(pf_device *device, const pf_tail_plan *plan,
                             const pf_device_rows *rows, const pf_row_mix *mixes, void *to,
                             pinfeed_error *err)
{
    if (rows->count == 0)
        return true;
    pf_finish_job job = {for_kernels(plan, rows), mixes, to, plan->form};
    int64_t height = plan->form.height;
    return launch_finish(device, FINISH, PF_FINISH_THREADS, height * plan->form.width, &job, err) &&
           (!plan->erasures || launch_finish(device, FINISH_NOISE, PF_NOISE_THREADS,
                                             height * plan->form.channels, &job, err));
}
