#include "workers/transform/mix.h"

#include "workers/kernels/blend.h"

enum { ALPHA, NUM_CLASSES, LABELS_GETTER };
enum { MAX_CLASSES = 1 << 24, PIECE_BYTES = 1 << 15 };

typedef struct mix_arguments {
    double alpha;
    int classes;
} mix_arguments;

static bool read_mix(const pf_call *call, mix_arguments *mix)
{
    static const char *const getters[] = {"default", NULL};
    int getter;
    mix->alpha = 1;
    return pf_read_number(call, ALPHA, 1e-6, 1e6, &mix->alpha) &&
           (!pf_is_given(call, NUM_CLASSES) ||
            pf_read_whole(call, NUM_CLASSES, 1, MAX_CLASSES, &mix->classes)) &&
           pf_read_choice(call, LABELS_GETTER, getters, &getter);
}

static bool read_mix_up(const pf_call *call, void *arguments, pf_flow *flow)
{
    flow->mixing = PF_MIX_BLEND;
    flow->floats = true;
    return read_mix(call, arguments);
}

static bool read_cut_mix(const pf_call *call, void *arguments, pf_flow *flow)
{
    flow->mixing = PF_MIX_CUT;
    return read_mix(call, arguments);
}

const pf_transform pf_mix_up = {
    "MixUp",
    {"alpha", "num_classes", "labels_getter"},
    sizeof(mix_arguments),
    read_mix_up,
};

const pf_transform pf_cut_mix = {
    "CutMix",
    {"alpha", "num_classes", "labels_getter"},
    sizeof(mix_arguments),
    read_cut_mix,
};

bool pf_check_mixes(const pf_call *group, const pf_recipe_step *steps, int count)
{
    const mix_arguments *before = NULL;
    for (const pf_recipe_step *step = steps; step < steps + count; step++) {
        if (step->transform == &pf_branching)
            continue;
        if (step->transform->draw)
            return pf_fail_at(group->scanner, group->name.start,
                              "%.*s cannot hold both %s, which acts on an image, and MixUp or "
                              "CutMix, which act on the batch",
                              PF_TEXT(group->name), step->transform->name);
        const mix_arguments *mix = step->arguments;
        if (before && before->classes != mix->classes)
            return pf_fail_at(group->scanner, group->name.start,
                              "%.*s: num_classes must be the same for all that it holds",
                              PF_TEXT(group->name));
        before = mix;
    }
    return true;
}

bool pf_recipe_mixes(const pf_recipe *recipe)
{
    return recipe->flow.mixing != PF_MIX_NONE;
}

int pf_recipe_mix_classes(const pf_recipe *recipe)
{
    for (int i = recipe->image_steps; i < recipe->step_count; i++) {
        if (recipe->steps[i].transform != &pf_branching)
            return ((const mix_arguments *)recipe->steps[i].arguments)->classes;
    }
    return 0;
}

/* Cuts one axis of the box, around a centre anywhere in the image. */
static void draw_extent(pf_random *random, int length, double reach, int *start, int *count)
{
    int centre = (int)pf_random_below(random, length);
    int half = (int)(reach * length);
    *start = PF_MAX(centre - half, 0);
    *count = PF_MIN(centre + half, length) - *start;
}

pf_mix_draw pf_recipe_draw_mix(const pf_recipe *recipe, uint64_t key, int width, int height)
{
    int chosen = pf_next_step(recipe, key, recipe->image_steps);
    if (chosen == recipe->step_count)
        return (pf_mix_draw){PF_MIX_NONE, 1};
    const pf_recipe_step *step = &recipe->steps[chosen];
    pf_random random = {pf_subkey(key, chosen)};
    double weight = pf_random_beta(&random, ((const mix_arguments *)step->arguments)->alpha);
    if (step->transform == &pf_mix_up)
        return (pf_mix_draw){PF_MIX_BLEND, weight};
    pf_rect box;
    double reach = sqrt(1 - weight) / 2;
    draw_extent(&random, width, reach, &box.x, &box.width);
    draw_extent(&random, height, reach, &box.y, &box.height);
    return (pf_mix_draw){PF_MIX_CUT, 1 - (double)pf_rect_area(box) / ((double)width * height), box};
}

/* ---- The images ----
 *
 * They are mixed a piece at a time, from the last image to the first. So a piece is read from
 * memory once, as the other image's, and is still in the cache when its own turn comes. Only the
 * last image's must be saved, for the first. */

/* The same runs of bytes in every image. */
typedef struct piece {
    size_t offset, size, stride;
    size_t count;
} piece;

typedef struct mixer {
    const pf_mix_batch *batch;
    size_t element, image_bytes;
    pf_blend_kernel *blend; /* NULL to copy */
    float own, other;
} mixer;

static void mix_runs(const mixer *work, piece runs, uint8_t *to, const uint8_t *from,
                     size_t from_stride)
{
    for (size_t i = 0; i < runs.count; i++, to += runs.stride, from += from_stride) {
        if (work->blend)
            work->blend(to, from, runs.size / work->element, work->own, work->other);
        else
            memcpy(to, from, runs.size);
    }
}

static void save_runs(piece runs, uint8_t *to, const uint8_t *from)
{
    for (size_t i = 0; i < runs.count; i++)
        memcpy(to + i * runs.size, from + i * runs.stride, runs.size);
}

static void mix_piece(const mixer *work, piece runs)
{
    _Alignas(64) uint8_t last[PIECE_BYTES];
    uint8_t *later = NULL;
    int64_t passed = 0;
    for (int part = work->batch->part_count - 1; part >= 0; part--) {
        for (int64_t row = work->batch->parts[part].count - 1; row >= 0; row--) {
            uint8_t *at = work->batch->parts[part].data + row * work->image_bytes + runs.offset;
            if (passed++)
                mix_runs(work, runs, later, at, runs.stride);
            else
                save_runs(runs, last, at);
            later = at;
        }
    }
    if (passed)
        mix_runs(work, runs, later, last, runs.size);
}

static void mix_in_pieces(const mixer *work, piece all)
{
    size_t band = PF_MAX(PIECE_BYTES / all.size, 1);
    for (size_t run = 0; run < all.count; run += band) {
        for (size_t at = 0; at < all.size; at += PIECE_BYTES)
            mix_piece(work, (piece){all.offset + run * all.stride + at,
                                    PF_MIN(all.size - at, PIECE_BYTES), all.stride,
                                    PF_MIN(all.count - run, band)});
    }
}

void pf_mix_images(const pf_mix_draw *draw, const pf_mix_batch *batch, pf_simd simd)
{
    size_t element = pinfeed_dtype_size(batch->dtype);
    int planes = batch->layout == PINFEED_NCHW ? batch->channels : 1;
    size_t pixel = element * batch->channels / planes;
    size_t row = pixel * batch->width;
    size_t plane = row * batch->height;
    mixer work = {batch, element, plane * planes};
    if (draw->kind == PF_MIX_BLEND) {
        work.blend = pf_blend_kernel_for(simd, batch->dtype);
        work.own = (float)draw->weight;
        work.other = (float)(1 - draw->weight);
        mix_in_pieces(&work, (piece){0, work.image_bytes, 0, 1});
    }
    pf_rect box = draw->box;
    for (int c = 0; c < planes && pf_rect_area(box); c++)
        mix_in_pieces(&work, (piece){c * plane + box.y * row + box.x * pixel, box.width * pixel,
                                     row, box.height});
}
