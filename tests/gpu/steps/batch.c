#include "tests/gpu/steps/batch.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "lib/cuda/host_memory.h"
#include "tests/support/photos.h"
#include "tests/workers/transform/harness.h"

typedef struct row {
    test_blob whole, head; /* as the host makes them, before mixing */
    pf_tail *tail;
} row;

typedef struct batch {
    step_case how;
    pf_recipe *recipe;
    pf_tail_plan plan;
    size_t values; /* in an image */
    row *rows;
    pf_batch_mix mix;
    uint8_t *expected; /* the whole batch, mixed */
    step_counts counts;
} batch;

static test_blob apply(const batch *all, const pf_draw *draw, const pf_image *source, bool head)
{
    return apply_guarded(all->recipe, draw, draw->channels, source, PACKED,
                         (pf_destination){.before_map = head});
}

static void make_row(batch *all, int number, pf_random *random)
{
    row *made = &all->rows[number];
    const pf_delivered_form *form = &all->plan.form;
    int width = 8 + (int)pf_random_below(random, 90), height = 8 + (int)pf_random_below(random, 90);
    uint64_t key = pf_random_bits(random);
    uint8_t *pixels = test_pixels(width, height, key).data;
    pf_image source = pf_image_packed(pixels, width, height, 3, (ptrdiff_t)width * 3);
    pf_draw draw = must_draw(all->recipe, key, width, height, 1);
    made->whole = apply(all, &draw, &source, false);

    made->tail = calloc(1, all->plan.bytes);
    pf_cut_tail(&all->plan, &draw, made->tail);
    cr_assert(draw.width <= form->width && draw.height <= form->height);
    made->head = apply(all, &draw, &source, true);
    free(pixels);
    all->counts.stages += made->tail->stage_count;
    all->counts.erasures += made->tail->erasure_count;
    all->counts.host_stages +=
        draw.stage_count - (draw.stage_count && draw.stages->operation == &pf_resample_operation);
}

static void mix_on_host(batch *all)
{
    const pf_delivered_form *form = &all->plan.form;
    size_t size = all->rows->whole.size;
    all->mix = (pf_batch_mix){all->recipe, all->how.seed, form->width, form->height, all->how.rows};
    all->expected = malloc(all->how.rows * size);
    for (int i = 0; i < all->how.rows; i++)
        memcpy(all->expected + i * size, all->rows[i].whole.data, size);
    pf_mix_batch images = {form->width,
                           form->height,
                           form->channels,
                           form->dtype,
                           form->layout,
                           1,
                           {{all->expected, all->how.rows}}};
    if (pf_recipe_mixes(all->recipe))
        pf_mix_rows(&all->mix, &images, pf_simd_best());
}

static void check_row(const batch *all, int number, const uint8_t *delivered)
{
    const pf_delivered_form *form = &all->plan.form;
    size_t size = all->rows->whole.size;
    if (memcmp(delivered, all->expected + number * size, size) != 0)
        cr_assert_fail("%s: row %d of seed %d, as %s in layout %d", all->how.recipe, number,
                       (int)all->how.seed, pinfeed_dtype_name(form->dtype), form->layout);
}

/* Each has an allocation of its exact size, so that the driver sees a kernel leave it. */
typedef struct buffer {
    pf_host_memory host;
    void *there;
    size_t size;
} buffer;

static buffer make_buffer(pf_device *device, size_t size)
{
    pinfeed_error err;
    buffer made = {.size = size};
    cr_assert(pf_host_memory_make(&made.host, &device, 1, size, &err), "%s", err.message);
    made.there = pf_device_alloc(device, size, &err);
    cr_assert_not_null(made.there, "%s", err.message);
    return made;
}

enum { HEADS, TAILS, MIXES, SCRATCH, OUTPUT, BUFFERS };

static void run_kernels(pf_device *device, const batch *all, buffer *buffers)
{
    int count = all->how.rows;
    pinfeed_error err;
    const pf_tail_plan *plan = &all->plan;
    for (int i = HEADS; i <= MIXES; i++)
        cr_assert(
            pf_device_copy(device, buffers[i].there, buffers[i].host.base, buffers[i].size, &err));
    pf_device_rows rows = {buffers[HEADS].there, buffers[TAILS].there, count};
    const pf_row_mix *mixes = pf_recipe_mixes(all->recipe) ? buffers[MIXES].there : NULL;
    const buffer *scratch = &buffers[SCRATCH], *output = &buffers[OUTPUT];
    cr_assert(pf_device_change_levels(device, plan, &rows, scratch->there, scratch->size, &err) &&
                  pf_device_finish_images(device, plan, &rows, mixes, output->there, &err) &&
                  pf_stream_fetch(device, pf_device_stream(device), output->host.base,
                                  output->there, output->size, &err) &&
                  pf_device_drain(device, &err),
              "%s", err.message);
}

static void compare_rows(pf_device *device, const batch *all)
{
    int count = all->how.rows;
    const pf_tail_plan *plan = &all->plan;
    size_t image_bytes = all->rows->whole.size;
    size_t scratch = pf_steps_scratch(plan, PF_MAX(all->how.scratch_rows, 1), SIZE_MAX);
    buffer buffers[BUFFERS] = {
        [HEADS] = make_buffer(device, count * all->values),
        [TAILS] = make_buffer(device, count * plan->bytes),
        [MIXES] = make_buffer(device, count * sizeof(pf_row_mix)),
        [SCRATCH] = make_buffer(device, PF_MAX(scratch, 1)),
        [OUTPUT] = make_buffer(device, count * image_bytes),
    };
    pf_row_mix *mixes = (void *)buffers[MIXES].host.base;
    for (int i = 0; i < count && pf_recipe_mixes(all->recipe); i++) {
        pf_mix_draw draw = pf_mix_of_row(&all->mix, i);
        mixes[i] = pf_row_mix_of(&draw, pf_mix_partner(&all->mix, i));
    }
    for (int i = 0; i < count; i++) {
        const row *sent = &all->rows[i];
        memcpy(buffers[HEADS].host.base + i * all->values, sent->head.data, sent->head.size);
        memcpy(buffers[TAILS].host.base + i * plan->bytes, sent->tail, plan->bytes);
    }
    run_kernels(device, all, buffers);
    for (int i = 0; i < count; i++)
        check_row(all, i, buffers[OUTPUT].host.base + i * image_bytes);
    for (int i = 0; i < BUFFERS; i++) {
        pf_device_free(device, buffers[i].there);
        pf_host_memory_free(&buffers[i].host);
    }
}

step_counts compare_steps(pf_device *device, step_case how)
{
    batch all = {how, must_parse(how.recipe, how.options), .rows = calloc(how.rows, sizeof(row))};
    int width, height;
    cr_assert(pf_recipe_fixed_size(all.recipe, &width, &height), "%s", how.recipe);
    const char *lacking = pf_plan_tails(all.recipe, width, height, !how.levels_on_host, &all.plan);
    cr_assert_null(lacking, "%s: the device lacks %s", how.recipe, lacking);
    all.values = (size_t)width * height * all.plan.form.channels;

    pf_random random = {how.seed};
    for (int i = 0; i < how.rows; i++)
        make_row(&all, i, &random);
    mix_on_host(&all);
    compare_rows(device, &all);
    for (int i = 0; i < how.rows; i++) {
        free(all.rows[i].whole.data);
        free(all.rows[i].head.data);
        free(all.rows[i].tail);
    }
    free(all.rows);
    free(all.expected);
    pf_recipe_free(all.recipe);
    return all.counts;
}
