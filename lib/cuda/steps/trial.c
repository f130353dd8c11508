#include "lib/cuda/steps/trial.h"

#include <string.h>

#include "lib/cuda/host_memory.h"

/* An image has more pixels than a block has threads. The first half of the rows are blended, and
 * the second half cut. It takes many rows to meet every operation on levels, but a loader that has
 * those also has a scratch far larger than this trial. */
enum { FEW_ROWS = 8, MANY_ROWS = 64, WIDTH = 27, HEIGHT = 21, MOST_VALUES = WIDTH * HEIGHT * 3 };
enum { SCRATCH_ROWS = 8, HOST_SCRATCH_BYTES = 1 << 17 };

#define ON_LEVELS                                                                                  \
    "RandomChoice([TrivialAugmentWide(), TrivialAugmentWide(interpolation=bilinear),"              \
    "              RandomRotation(40, interpolation=bicubic, fill=99), GaussianBlur(5),"           \
    "              RandomPerspective(0.5, 1), GaussianBlur(radius=2)]),"                           \
    "RandomApply([ColorJitter(0.4, 0.4, 0.4, 0.3)]), RandomEqualize(0.2), RandomGrayscale(0.1),"   \
    "RandomAutocontrast(0.2), RandomAdjustSharpness(2, 0.2), RandomErasing(0.2, value=7),"         \
    "RandomHorizontalFlip(),"
#define ON_FLOATS "Normalize([0.45], [0.23]), RandomErasing(value='random'), RandomErasing()"

/* The device's memory has the offsets of the pinned memory, and then the scratch. */
typedef struct trial {
    _Alignas(PF_ARENA_ALIGN) uint8_t host_scratch[HOST_SCRATCH_BYTES];
    float expected[MANY_ROWS * MOST_VALUES];
    pf_draw draw;

    int rows;
    size_t mixes_at, heads_at, output_at, scratch_at, end; /* the tails come first */
    uint8_t *pinned, *there;
} trial;

static size_t row_values(const pf_tail_plan *plan)
{
    return (size_t)WIDTH * HEIGHT * plan->form.channels;
}

static size_t row_bytes(const pf_tail_plan *plan)
{
    return row_values(plan) * pinfeed_dtype_size(plan->form.dtype);
}

static void lay_out(trial *self, const pf_tail_plan *plan)
{
    size_t rows = self->rows = plan->level_stages ? MANY_ROWS : FEW_ROWS;
    self->mixes_at = rows * plan->bytes;
    self->heads_at = self->mixes_at + rows * sizeof(pf_row_mix);
    self->output_at = self->heads_at + rows * row_values(plan);
    self->scratch_at = self->output_at + rows * row_bytes(plan);
    self->end = self->scratch_at + pf_steps_scratch(plan, SCRATCH_ROWS, SIZE_MAX);
}

static bool apply(const pf_recipe *recipe, trial *self, const pf_image *whole, pf_destination out,
                  pinfeed_error *err)
{
    pf_image region = pf_image_crop(*whole, self->draw.region);
    pf_arena scratch = {self->host_scratch, sizeof self->host_scratch};
    return pf_recipe_apply(recipe, &self->draw, &region, scratch, &out, err);
}

/* Makes the row both ways: whole, and as a head with its tail. */
static bool make_row(const pf_recipe *recipe, const pf_tail_plan *plan, trial *self, int row,
                     pinfeed_error *err)
{
    uint8_t pixels[MOST_VALUES];
    pf_random random = {row};
    for (int i = 0; i < MOST_VALUES; i++)
        pixels[i] = (uint8_t)(row + pf_random_below(&random, 256 - MANY_ROWS));
    int channels = plan->form.channels;
    pf_image whole = pf_image_packed(pixels, WIDTH, HEIGHT, channels, (ptrdiff_t)WIDTH * channels);
    whole.padded = false;

    uint8_t *expected = (uint8_t *)self->expected + row * row_bytes(plan);
    if (!pf_recipe_draw(recipe, row, WIDTH, HEIGHT, 1, &self->draw, err) ||
        !apply(recipe, self, &whole, (pf_destination){expected}, err))
        return false;
    pf_cut_tail(plan, &self->draw, (void *)(self->pinned + row * plan->bytes));
    uint8_t *head = self->pinned + self->heads_at + row * row_values(plan);
    return apply(recipe, self, &whole, (pf_destination){head, .before_map = true}, err);
}

static void mix_half(const pf_tail_plan *plan, trial *self, int first, pf_mix_draw draw)
{
    const pf_delivered_form *form = &plan->form;
    int half = self->rows / 2;
    pf_mix_batch batch = {WIDTH, HEIGHT, form->channels, form->dtype, form->layout, 1};
    batch.parts[0].data = (uint8_t *)self->expected + first * row_bytes(plan);
    batch.parts[0].count = half;
    pf_mix_images(&draw, &batch, PF_SIMD_SCALAR);
    pf_row_mix *mixes = (void *)(self->pinned + self->mixes_at);
    for (int i = 0; i < half; i++)
        mixes[first + i] = pf_row_mix_of(&draw, first + (i + half - 1) % half);
}

static bool run_on_host(const pf_recipe *recipe, const pf_tail_plan *plan, trial *self,
                        pinfeed_error *err)
{
    memset(self->pinned, 0, self->output_at);
    for (int row = 0; row < self->rows; row++) {
        if (!make_row(recipe, plan, self, row, err))
            return false;
    }
    if (plan->form.dtype != PINFEED_U8)
        mix_half(plan, self, 0, (pf_mix_draw){PF_MIX_BLEND, 0.3});
    mix_half(plan, self, self->rows / 2, (pf_mix_draw){PF_MIX_CUT, .box = {3, 5, 14, 9}});
    return true;
}

static bool run_on_device(pf_device *device, const pf_tail_plan *plan, const trial *self,
                          pinfeed_error *err)
{
    uint8_t *there = self->there, *output = self->pinned + self->output_at;
    pf_device_rows rows = {there + self->heads_at, there, self->rows};
    size_t bytes = self->scratch_at - self->output_at;
    if (!pf_device_copy(device, there, self->pinned, self->output_at, err) ||
        !pf_device_change_levels(device, plan, &rows, there + self->scratch_at,
                                 self->end - self->scratch_at, err) ||
        !pf_device_finish_images(device, plan, &rows, (void *)(there + self->mixes_at),
                                 there + self->output_at, err) ||
        !pf_stream_fetch(device, pf_device_stream(device), output, there + self->output_at, bytes,
                         err) ||
        !pf_device_drain(device, err))
        return false;
    return memcmp(output, self->expected, bytes) == 0 ||
           pf_fail(err, PINFEED_ERROR_DEVICE,
                   "the bytes of the GPU's transforms differ from the host's");
}

static bool run_trial(pf_device *device, const pf_recipe *recipe, const pf_tail_plan *plan,
                      pinfeed_error *err)
{
    pf_pages pages = {0};
    if (!pf_pages_map(&pages, sizeof(trial), err))
        return false;
    trial *self = (void *)pages.base;
    lay_out(self, plan);
    pf_host_memory host;
    self->there = pf_host_memory_make(&host, &device, 1, self->scratch_at, err)
                      ? pf_device_alloc(device, self->end, err)
                      : NULL;
    self->pinned = host.base;
    bool ok = self->there && run_on_host(recipe, plan, self, err) &&
              run_on_device(device, plan, self, err);
    pf_device_free(device, self->there);
    pf_host_memory_free(&host);
    pf_pages_unmap(&pages);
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
