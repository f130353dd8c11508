#include "workers/transform/mix.h"

#include "workers/kernels/blend.h"
#include "workers/transform/steps/mixup.h"

enum { ALPHA, NUM_CLASSES, LABELS_GETTER };
enum { PIECE_BYTES = 1 << 15 };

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
            pf_read_whole(call, NUM_CLASSES, 1, PF_MAX_MIX_CLASSES, &mix->classes)) &&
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
        if (step->transform == &pf_timm_mixup)
            return pf_fail_at(group->scanner, group->name.start,
                              "%.*s cannot hold timm's Mixup; put it last, and use its prob and "
                              "switch_prob",
                              PF_TEXT(group->name));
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

/* NULL unless the recipe ends in timm's. */
static const pf_mixup *mixup_of(const pf_recipe *recipe)
{
    if (recipe->image_steps == recipe->step_count)
        return NULL;
    const pf_recipe_step *last = &recipe->steps[recipe->step_count - 1];
    return last->transform == &pf_timm_mixup ? last->arguments : NULL;
}

bool pf_recipe_mixes_mirrored(const pf_recipe *recipe)
{
    return mixup_of(recipe) != NULL;
}

double pf_recipe_label_smoothing(const pf_recipe *recipe)
{
    return mixup_of(recipe) ? mixup_of(recipe)->smoothing : 0;
}

int pf_recipe_mix_classes(const pf_recipe *recipe)
{
    if (mixup_of(recipe))
        return mixup_of(recipe)->classes;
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

int64_t pf_mix_partner(const pf_batch_mix *mix, int64_t row)
{
    return mixup_of(mix->recipe) ? mix->rows - 1 - row : (row + mix->rows - 1) % mix->rows;
}

pf_mix_draw pf_mix_of_row(const pf_batch_mix *mix, int64_t row)
{
    const pf_mixup *mixup = mixup_of(mix->recipe);
    return mixup ? pf_draw_mixup(mixup, mix, row)
                 : pf_recipe_draw_mix(mix->recipe, mix->key, mix->width, mix->height);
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

static mixer mixer_for(const pf_mix_draw *draw, const pf_mix_batch *batch, pf_simd simd)
{
    size_t element = pinfeed_dtype_size(batch->dtype);
    return (mixer){batch,
                   element,
                   element * batch->channels * batch->width * batch->height,
                   draw->kind == PF_MIX_BLEND ? pf_blend_kernel_for(simd, batch->dtype) : NULL,
                   (float)draw->weight,
                   (float)(1 - draw->weight)};
}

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
    mixer work = mixer_for(draw, batch, simd);
    int planes = batch->layout == PINFEED_NCHW ? batch->channels : 1;
    size_t pixel = work.element * batch->channels / planes;
    size_t row = pixel * batch->width;
    size_t plane = row * batch->height;
    if (draw->kind == PF_MIX_BLEND)
        mix_in_pieces(&work, (piece){0, work.image_bytes, 0, 1});
    pf_rect box = draw->box;
    for (int c = 0; c < planes && pf_rect_area(box); c++)
        mix_in_pieces(&work, (piece){c * plane + box.y * row + box.x * pixel, box.width * pixel,
                                     row, box.height});
}

/* ---- Mirrored images ----
 *
 * Two partners take from each other, a line at a time. What the second takes is saved first. */

/* The bytes that a draw changes in a line, among those from `start` on that a piece holds. */
static piece changed_in_line(const pf_mix_draw *draw, int y, size_t start, size_t pixel, int width)
{
    pf_rect box = draw->kind == PF_MIX_BLEND ? (pf_rect){0, y, width, 1} : draw->box;
    size_t first = PF_MAX(box.x * pixel, start);
    size_t end = PF_MIN((box.x + box.width) * pixel, start + PIECE_BYTES);
    bool changed = y >= box.y && y < box.y + box.height && first < end;
    return changed ? (piece){first, end - first, 0, 1} : (piece){0};
}

static uint8_t *image_at(const mixer *work, int64_t row)
{
    int part = 0;
    for (; row >= work->batch->parts[part].count; part++)
        row -= work->batch->parts[part].count;
    return work->batch->parts[part].data + row * work->image_bytes;
}

static void mix_partners(const pf_batch_mix *mix, const pf_mix_batch *batch, int64_t row,
                         pf_simd simd)
{
    _Alignas(64) uint8_t saved[PIECE_BYTES];
    int64_t partner = pf_mix_partner(mix, row);
    const pf_mix_draw draws[] = {pf_mix_of_row(mix, row), pf_mix_of_row(mix, partner)};
    const mixer work[] = {mixer_for(&draws[0], batch, simd), mixer_for(&draws[1], batch, simd)};
    uint8_t *first = image_at(work, row), *second = image_at(work, partner);
    int planes = batch->layout == PINFEED_NCHW ? batch->channels : 1;
    size_t pixel = work->element * batch->channels / planes, line = pixel * batch->width;
    for (int i = 0; i < planes * batch->height; i++, first += line, second += line) {
        for (size_t at = 0; at < line; at += PIECE_BYTES) {
            piece a = changed_in_line(&draws[0], i % batch->height, at, pixel, batch->width);
            piece b = changed_in_line(&draws[1], i % batch->height, at, pixel, batch->width);
            save_runs(b, saved, first + b.offset);
            mix_runs(&work[0], a, first + a.offset, second + a.offset, 0);
            mix_runs(&work[1], b, second + b.offset, saved, 0);
        }
    }
}

void pf_mix_rows(const pf_batch_mix *mix, const pf_mix_batch *batch, pf_simd simd)
{
    if (!mixup_of(mix->recipe)) {
        pf_mix_draw draw = pf_mix_of_row(mix, 0);
        pf_mix_images(&draw, batch, simd);
        return;
    }
    for (int64_t row = 0; row < mix->rows / 2; row++)
        mix_partners(mix, batch, row, simd);
}
