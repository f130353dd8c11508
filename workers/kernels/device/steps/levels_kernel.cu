/* Runs the tails' stages on u8. A block takes one row at a time through all its stages, so they
 * need only barriers between them, and scratch for one image a block. Each stage leaves its output
 * where its input was. */
#include "workers/kernels/device/kernel.h"
#include "workers/kernels/device/steps/jobs.h"
#include "workers/kernels/device/steps/moves.h"

typedef struct block_tables {
    uint32_t histograms[3][256];
    uint8_t levels[3][256];
    uint8_t hue_shortfall[256];
} block_tables;

/* A stage, and where it works. */
typedef struct canvas {
    const pf_tail_stage *stage;
    uint8_t *image;
    int16_t *scratch;
    int channels;
} canvas;

PF_DEVICE int given_area(canvas on)
{
    return on.stage->width * on.stage->height;
}

PF_DEVICE int view_area(canvas on)
{
    return on.stage->view.width * on.stage->view.height;
}

PF_DEVICE pf_packed_plane plane_of(canvas on, int c)
{
    pf_packed_plane plane = {on.image + c, on.channels, on.stage->width * on.channels};
    return plane;
}

/* ---- Adjustments ---- */

PF_DEVICE uint8_t gray_of(const uint8_t *pixel, int channels)
{
    return channels == 3 ? pf_luma(pixel[0], pixel[1], pixel[2]) : pixel[0];
}

PF_DEVICE uint8_t changed_level(pf_tail_adjustment how, int level, int gray)
{
    switch (how.change) {
    case PF_CHANGE_BRIGHTNESS:
        return pf_blend(0, level, how.amount);
    case PF_CHANGE_SATURATION:
        return pf_blend(gray, level, how.amount);
    case PF_CHANGE_POSTERIZE:
        return pf_posterized(level, (int)how.amount);
    case PF_CHANGE_SOLARIZE:
        return pf_solarized(level, (int)how.amount);
    case PF_CHANGE_SOLARIZE_ADD:
        return pf_solarized_add(level, (int)how.amount);
    default: /* to gray, which is also all that a hue does to one channel */
        return (uint8_t)gray;
    }
}

PF_DEVICE void change_pixels(canvas on, pf_tail_adjustment how, const block_tables *tables)
{
    PF_ACROSS_BLOCK (i, given_area(on)) {
        uint8_t *pixel = on.image + (ptrdiff_t)i * on.channels;
        if (how.change == PF_CHANGE_HUE && on.channels == 3) {
            pf_turn_hue(pixel, 1, (uint8_t)(int)how.amount, tables->hue_shortfall);
            continue;
        }
        int gray = gray_of(pixel, on.channels);
        for (int c = 0; c < on.channels; c++)
            pixel[c] = changed_level(how, pixel[c], gray);
    }
}

PF_DEVICE void clear_tables(block_tables *tables)
{
    PF_ACROSS_BLOCK (i, 3 * 256) {
        tables->histograms[i / 256][i % 256] = 0;
        tables->levels[i / 256][i % 256] = (uint8_t)i;
    }
}

/* Contrast goes by the image's gray, which is counted as its first channel. */
PF_DEVICE void count_levels(canvas on, pf_level_change change, block_tables *tables)
{
    PF_ACROSS_BLOCK (i, given_area(on)) {
        const uint8_t *pixel = on.image + (ptrdiff_t)i * on.channels;
        if (change == PF_CHANGE_CONTRAST) {
            atomicAdd(&tables->histograms[0][gray_of(pixel, on.channels)], 1U);
            continue;
        }
        for (int c = 0; c < on.channels; c++)
            atomicAdd(&tables->histograms[c][pixel[c]], 1U);
    }
}

PF_DEVICE void contrast_table(const uint32_t *histogram, int area, float factor, uint8_t *table)
{
    uint64_t sum = 0;
    for (int level = 0; level < 256; level++)
        sum += (uint64_t)histogram[level] * level;
    int mean = pf_mean_level(sum, area);
    for (int level = 0; level < 256; level++)
        table[level] = pf_blend(mean, level, factor);
}

PF_DEVICE void autocontrast_table(const uint32_t *histogram, uint8_t *table)
{
    int low = 0, high = 255;
    while (!histogram[low])
        low++;
    while (!histogram[high])
        high--;
    pf_autocontrast_table(low, high, table);
}

PF_DEVICE void make_tables(canvas on, pf_tail_adjustment how, block_tables *tables)
{
    PF_ACROSS_BLOCK (c, on.channels) {
        if (how.change == PF_CHANGE_CONTRAST)
            contrast_table(tables->histograms[0], given_area(on), how.amount, tables->levels[c]);
        else if (how.change == PF_CHANGE_AUTOCONTRAST)
            autocontrast_table(tables->histograms[c], tables->levels[c]);
        else
            pf_equalize_table(tables->histograms[c], given_area(on), tables->levels[c]);
    }
}

PF_DEVICE void look_up(canvas on, const block_tables *tables)
{
    PF_ACROSS_BLOCK (i, given_area(on)) {
        uint8_t *pixel = on.image + (ptrdiff_t)i * on.channels;
        for (int c = 0; c < on.channels; c++)
            pixel[c] = tables->levels[c][pixel[c]];
    }
}

/* ---- Stages that read other pixels ---- */

PF_DEVICE uint8_t moved_value(const pf_tail_stage *stage, pf_packed_plane plane, int x, int y,
                              uint8_t fill)
{
    switch (stage->kind) {
    case PF_TAIL_WARP:
    case PF_TAIL_PERSPECTIVE:
        return pf_warped_value(stage, plane, x, y, fill);
    case PF_TAIL_SHARPEN:
        return pf_sharpened_value(stage, plane, x, y);
    default:
        return pf_copied_value(stage, plane, x, y, fill);
    }
}

PF_DEVICE void make_view(canvas on)
{
    int width = on.stage->view.width;
    PF_ACROSS_BLOCK (i, view_area(on)) {
        uint8_t *pixel = (uint8_t *)on.scratch + (ptrdiff_t)i * on.channels;
        for (int c = 0; c < on.channels; c++)
            pixel[c] =
                moved_value(on.stage, plane_of(on, c), i % width, i / width, on.stage->fill[c]);
    }
}

PF_DEVICE void copy_back(canvas on)
{
    PF_ACROSS_BLOCK (i, view_area(on) * on.channels)
        on.image[i] = ((const uint8_t *)on.scratch)[i];
}

PF_DEVICE void blur_down(canvas on)
{
    int width = on.stage->width;
    PF_ACROSS_BLOCK (i, width * on.stage->view.height) {
        for (int c = 0; c < on.channels; c++)
            on.scratch[i * on.channels + c] =
                pf_blurred_down(on.stage, plane_of(on, c), i % width, i / width);
    }
}

PF_DEVICE void blur_across(canvas on)
{
    int width = on.stage->view.width;
    PF_ACROSS_BLOCK (i, view_area(on)) {
        const int16_t *line = on.scratch + (ptrdiff_t)(i / width) * on.stage->width * on.channels;
        for (int c = 0; c < on.channels; c++)
            on.image[i * on.channels + c] =
                pf_blurred_across(on.stage, line + c, on.channels, i % width);
    }
}

/* Pillow's blur is three passes across and three down. They write the scratch and the image by
 * turns. */
enum { BOX_PASSES = 6 };

PF_DEVICE void box_pass(canvas on, int pass)
{
    const uint8_t *from = pass % 2 ? (const uint8_t *)on.scratch : on.image;
    uint8_t *to = pass % 2 ? on.image : (uint8_t *)on.scratch;
    bool across = pass < BOX_PASSES / 2;
    int step = across ? on.channels : on.channels * on.stage->width;
    int length = across ? on.stage->width : on.stage->height;
    PF_ACROSS_BLOCK (i, given_area(on) * on.channels) {
        int at = i / step % length;
        to[i] = pf_boxed(on.stage->box, from + i - (ptrdiff_t)at * step, step, length, at);
    }
}

/* ---- The phases, in order ---- */

PF_DEVICE void adjust(canvas on, pf_tail_adjustment how, block_tables *tables)
{
    if (how.change < PF_CHANGE_CONTRAST) {
        PF_PHASE(change_pixels(on, how, tables));
        return;
    }
    PF_PHASE(clear_tables(tables));
    PF_PHASE(count_levels(on, how.change, tables));
    PF_PHASE(make_tables(on, how, tables));
    PF_PHASE(look_up(on, tables));
}

PF_DEVICE void run_stage(canvas on, block_tables *tables)
{
    if (on.stage->kind == PF_TAIL_BLUR) {
        PF_PHASE(blur_down(on));
        PF_PHASE(blur_across(on));
        return;
    }
    bool adjusts = on.stage->kind == PF_TAIL_ADJUST, boxes = on.stage->kind == PF_TAIL_BOX_BLUR;
    for (int i = 0; adjusts && i < on.stage->adjust.count; i++)
        adjust(on, on.stage->adjust.list[i], tables);
    for (int pass = 0; boxes && pass < BOX_PASSES; pass++)
        PF_PHASE(box_pass(on, pass));
    /* Those two change all that they are given, and have handed their flips to an earlier stage. */
    if ((adjusts || boxes) && view_area(on) == given_area(on))
        return;
    PF_PHASE(make_view(on));
    PF_PHASE(copy_back(on));
}

PF_KERNEL(PF_LEVELS_THREADS) pinfeed_change_levels(pf_levels_job job)
{
    PF_BLOCK_MEMORY(block_tables, tables);
    PF_PHASE(PF_ACROSS_BLOCK (i, 256) tables.hue_shortfall[i] = job.hue_shortfall[i]);
    for (int64_t row = blockIdx.x; row < job.rows.count; row += gridDim.x) {
        const pf_tail *tail = pf_tail_of(&job.rows, row);
        canvas on = {pf_tail_stages(tail), job.rows.images + row * job.rows.image_bytes,
                     job.scratch + blockIdx.x * job.rows.image_bytes, job.channels};
        for (int i = 0; i < tail->stage_count; i++, on.stage++)
            run_stage(on, &tables);
    }
}
