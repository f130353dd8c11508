#include "lib/cuda/steps/trial.h"

#include <string.h>

#include "lib/cuda/host_memory.h"

/* An image has more pixels than a block has threads. The first half of the rows are blended, and
 * the second half cut. */
enum { ROWS = 64, HALF = ROWS / 2, WIDTH = 27, HEIGHT = 21, MOST_VALUES = WIDTH * HEIGHT * 3 };
enum { MOST_TAIL_BYTES = 12 * sizeof(pf_tail_stage) }; /* ample for the recipe below */
enum { SCRATCH_ROWS = 8, HOST_SCRATCH_BYTES = 1 << 17 };

#define ON_LEVELS                                                                                  \
    "RandomChoice([TrivialAugmentWide(), TrivialAugmentWide(interpolation=bilinear),"              \
    "              RandomRotation(40, interpolation=bicubic, fill=99), GaussianBlur(5),"           \
    "              RandomPerspective(0.5, 1), GaussianBlur(radius=2)]),"                           \
    "RandomApply([ColorJitter(0.4, 0.4, 0.4, 0.3)]), RandomEqualize(0.2), RandomGrayscale(0.1),"   \
    "RandomAutocontrast(0.2), RandomAdjustSharpness(2, 0.2), RandomErasing(0.2, value=7),"         \
    "RandomHorizontalFlip(),"
#define ON_FLOATS "Normalize([0.45], [0.23]), RandomErasing(value='random'), RandomErasing()"

typedef struct trial_input {
    _Alignas(8) uint8_t tails[ROWS * MOST_TAIL_BYTES];
    pf_row_mix mixes[ROWS];
    uint8_t heads[ROWS * MOST_VALUES];
} trial_input;

typedef struct on_device {
    trial_input input;
    float output[ROWS * MOST_VALUES];
    int16_t scratch[SCRATCH_ROWS * MOST_VALUES];
} on_device;

typedef struct on_host {
    _Alignas(PF_ARENA_ALIGN) uint8_t scratch[HOST_SCRATCH_BYTES];
    trial_input input;
    float output[ROWS * MOST_VALUES], expected[ROWS * MOST_VALUES];
    pf_draw draw;
} on_host;

static size_t row_values(const pf_tail_plan *plan)
{
    return (size_t)WIDTH * HEIGHT * plan->form.channels;
}

static size_t row_bytes(const pf_tail_plan *plan)
{
    return row_values(plan) * pinfeed_dtype_size(plan->form.dtype);
}

static bool apply(const pf_recipe *recipe, on_host *host, const pf_image *whole, pf_destination out,
                  pinfeed_error *err)
{
    pf_image region = pf_image_crop(*whole, host->draw.region);
    pf_arena scratch = {host->scratch, sizeof host->scratch};
    return pf_recipe_apply(recipe, &host->draw, &region, scratch, &out, err);
}

/* Makes the row both ways: whole, and as a head with its tail. */
static bool make_row(const pf_recipe *recipe, const pf_tail_plan *plan, on_host *host, int row,
                     pinfeed_error *err)
{
    uint8_t pixels[MOST_VALUES];
    pf_random random = {row};
    for (int i = 0; i < MOST_VALUES; i++)
        pixels[i] = (uint8_t)(row + pf_random_below(&random, 256 - ROWS));
    int channels = plan->form.channels;
    pf_image whole = pf_image_packed(pixels, WIDTH, HEIGHT, channels, (ptrdiff_t)WIDTH * channels);
    whole.padded = false;

    uint8_t *expected = (uint8_t *)host->expected + row * row_bytes(plan);
    if (!pf_recipe_draw(recipe, row, WIDTH, HEIGHT, 1, &host->draw, err) ||
        !apply(recipe, host, &whole, (pf_destination){expected}, err))
        return false;
    pf_cut_tail(plan, &host->draw, (void *)(host->input.tails + row * plan->bytes));
    uint8_t *head = host->input.heads + row * row_values(plan);
    return apply(recipe, host, &whole, (pf_destination){head, .before_map = true}, err);
}

static void mix_half(const pf_tail_plan *plan, on_host *host, int first, pf_mix_draw draw)
{
    const pf_delivered_form *form = &plan->form;
    pf_mix_batch batch = {WIDTH, HEIGHT, form->channels, form->dtype, form->layout, 1};
    batch.parts[0].data = (uint8_t *)host->expected + first * row_bytes(plan);
    batch.parts[0].count = HALF;
    pf_mix_images(&draw, &batch, PF_SIMD_SCALAR);
    for (int i = 0; i < HALF; i++)
        host->input.mixes[first + i] = pf_row_mix_of(&draw, first + (i + HALF - 1) % HALF);
}

static bool run_on_host(const pf_recipe *recipe, const pf_tail_plan *plan, on_host *host,
                        pinfeed_error *err)
{
    for (int row = 0; row < ROWS; row++) {
        if (!make_row(recipe, plan, host, row, err))
            return false;
    }
    if (plan->form.dtype != PINFEED_U8)
        mix_half(plan, host, 0, (pf_mix_draw){PF_MIX_BLEND, 0.3});
    mix_half(plan, host, HALF, (pf_mix_draw){PF_MIX_CUT, .box = {3, 5, 14, 9}});
    return true;
}

static bool run_on_device(pf_device *device, const pf_tail_plan *plan, on_host *host,
                          on_device *there, pinfeed_error *err)
{
    pf_device_rows rows = {there->input.heads, there->input.tails, ROWS};
    size_t bytes = ROWS * row_bytes(plan);
    if (!pf_device_copy(device, &there->input, &host->input, sizeof host->input, err) ||
        !pf_device_change_levels(device, plan, &rows, there->scratch, sizeof there->scratch, err) ||
        !pf_device_finish_images(device, plan, &rows, there->input.mixes, there->output, ROWS,
                                 err) ||
        !pf_stream_fetch(device, pf_device_stream(device), host->output, there->output, bytes,
                         err) ||
        !pf_device_drain(device, err))
        return false;
    return memcmp(host->output, host->expected, bytes) == 0 ||
           pf_fail(err, PINFEED_ERROR_DEVICE,
                   "the bytes of the GPU's transforms differ from the host's");
}

static bool run_trial(pf_device *device, const pf_recipe *recipe, const pf_tail_plan *plan,
                      pinfeed_error *err)
{
    pf_host_memory host;
    on_device *there = pf_host_memory_make(&host, device, sizeof(on_host), err)
                           ? pf_device_alloc(device, sizeof *there, err)
                           : NULL;
    bool ok = there && run_on_host(recipe, plan, (void *)host.base, err) &&
              run_on_device(device, plan, (void *)host.base, there, err);
    pf_device_free(device, there);
    pf_host_memory_free(&host);
    return ok;
}

bool pf_try_steps(pf_device *device, const pf_tail_plan *plan, pinfeed_error *err)
{
    const pf_delivered_form *form = &plan->form;
    pf_recipe_options options = {form->channels, form->dtype, form->layout, PF_SIMD_SCALAR};
    pf_recipe *recipe =
        pf_recipe_parse(form->dtype == PINFEED_U8 ? ON_LEVELS : ON_LEVELS ON_FLOATS, &options, err);
    if (!recipe)
        return false;
    pf_tail_plan small;
    pf_plan_tails(recipe, WIDTH, HEIGHT, plan->level_stages > 0, &small);
    bool ok = run_trial(device, recipe, &small, err);
    pf_recipe_free(recipe);
    return ok;
}
