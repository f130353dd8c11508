/* From a matrix to stages. Pillow finds the nearest pixel in three ways, each with rounding errors
 * of its own, which show where a point lies on the border of two pixels. So do these. */
#include "workers/transform/steps/warp_draw.h"

#include <math.h>

enum {
    MOST_COORDINATE = 1 << 29, /* so that sums and differences of points fit */
    MOST_FRAMED_PIXELS = 1 << 29,
    COARSE_BITS = 16,
};

const pf_transform *const pf_warp_transforms[] = {
    &pf_random_rotation,
    &pf_random_affine,
    &pf_random_perspective,
    &pf_rand_augment,
    &pf_trivial_augment_wide,
    &pf_auto_augment,
    &pf_aug_mix,
    NULL,
};

bool pf_read_sampling(const pf_call *call, int interpolation, pf_interpolation mode, int fill,
                      pf_flow *flow, pf_sampling *sampling)
{
    static const int taps[] = {
        1, 1, [PF_MODE_BILINEAR] = 2, [PF_MODE_BICUBIC] = 4, [PF_MODE_RANDOM] = 0};
    pf_interpolation usual = mode;
    if (!pf_read_interpolation(call, interpolation, &mode))
        return false;
    if (mode > PF_MODE_BICUBIC && mode != usual)
        return pf_fail_argument(call, interpolation, "nearest, bilinear or bicubic");
    if (mode == PF_MODE_BICUBIC && flow->tensor)
        return pf_fail_argument(call, interpolation, "nearest or bilinear after ToTensor");
    sampling->taps = taps[mode];
    flow->floats |= flow->tensor;
    return pf_read_fill(call, fill, flow, sampling->fill);
}

void pf_draw_shift(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                   pf_rect rect)
{
    if (!rect.x && !rect.y && rect.width == draw->width && rect.height == draw->height)
        return;
    pf_pad *pad = &pf_draw_stage(draw, step, &pf_pad_operation, draw->width, draw->height)->pad;
    pad->border = PF_BORDER_CONSTANT;
    pf_map_fill(step, sampling->fill, pad->fill);
    pf_draw_crop(draw, rect);
}

/* Which of `count` outputs lie on the input, by the same sums as the nearest filter's. */
static void find_shown(pf_scaling scaling, int length, int *start, int *count)
{
    double position = scaling.start + 0.5 * scaling.scale;
    int end = 0;
    for (*start = 0; end < *count && position < length; end++) {
        *start += position < 0;
        position += scaling.scale;
    }
    *count = end - *start;
}

static void zoom(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                 const pf_matrix *matrix, int width, int height)
{
    pf_vector end = pf_matrix_apply(matrix, width, height);
    pf_resample how = {
        .filter = PF_NEAREST,
        .x = {matrix->offset.x, end.x, matrix->across.x},
        .y = {matrix->offset.y, end.y, matrix->down.y},
    };
    pf_rect shown = {0, 0, width, height};
    find_shown(how.x, draw->width, &shown.x, &shown.width);
    find_shown(how.y, draw->height, &shown.y, &shown.height);
    if (!pf_rect_area(shown)) {
        pf_draw_shift(draw, step, sampling, (pf_rect){-width, 0, width, height});
        return;
    }
    pf_draw_stage(draw, step, &pf_resample_operation, width, height)->resample = how;
    pf_draw_crop(draw, shown);
    pf_draw_shift(draw, step, sampling, (pf_rect){-shown.x, -shown.y, width, height});
}

static pf_point to_point(pf_vector vector, int bits)
{
    double steps = (double)(INT64_C(1) << bits);
    int64_t unit = INT64_C(1) << (PF_POINT_BITS - bits);
    return (pf_point){(int64_t)floor(vector.x * steps + 0.5) * unit,
                      (int64_t)floor(vector.y * steps + 0.5) * unit};
}

/* The largest coordinate that the output's corners have in the input. */
static double farthest(const pf_matrix *matrix, int width, int height)
{
    double most = 0;
    for (int i = 0; i < 4; i++) {
        pf_vector corner = pf_matrix_apply(matrix, i & 1 ? width : 0, i & 2 ? height : 0);
        most = fmax(most, fmax(fabs(corner.x), fabs(corner.y)));
    }
    return most;
}

static void warp(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                 const pf_matrix *matrix, int width, int height)
{
    bool coarse = sampling->taps == 1 && farthest(matrix, width, height) <= INT16_MAX;
    int bits = coarse ? COARSE_BITS : PF_POINT_BITS;
    pf_warp *how = &pf_draw_stage(draw, step, &pf_warp_operation, width, height)->warp;
    how->matrix = *matrix;
    how->grid = (pf_grid){to_point(pf_matrix_apply(matrix, 0.5, 0.5), bits),
                          to_point(matrix->across, bits), to_point(matrix->down, bits)};
    how->taps = sampling->taps;
    pf_map_fill(step, sampling->fill, how->fill);
}

static bool fail_too_large(const pf_draw *draw, pinfeed_error *err)
{
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "a %dx%d image is too large to be warped this far; resize it first", draw->width,
                   draw->height);
}

bool pf_check_warp_input(const pf_draw *draw, pinfeed_error *err)
{
    return (draw->width + INT64_C(4)) * (draw->height + 4) <= MOST_FRAMED_PIXELS ||
           fail_too_large(draw, err);
}

bool pf_draw_warp(pf_draw *draw, const pf_recipe_step *step, const pf_sampling *sampling,
                  const pf_matrix *matrix, int width, int height, pinfeed_error *err)
{
    if (!pf_check_warp_input(draw, err))
        return false;
    if (PF_MAX(width, height) > PF_MAX_SIDE || farthest(matrix, width, height) > MOST_COORDINATE)
        return fail_too_large(draw, err);

    pf_vector offset = matrix->offset;
    bool upright = matrix->across.y == 0 && matrix->down.x == 0 && matrix->across.x > 0;
    bool whole = matrix->across.x == 1 && matrix->down.y == 1 && offset.x == rint(offset.x) &&
                 offset.y == rint(offset.y);
    pinfeed_geometry geometry = draw->geometry;
    int stages = draw->stage_count, moves = draw->move_count;
    if (upright && whole)
        pf_draw_shift(draw, step, sampling, (pf_rect){(int)offset.x, (int)offset.y, width, height});
    else if (upright && sampling->taps == 1)
        zoom(draw, step, sampling, matrix, width, height);
    else
        warp(draw, step, sampling, matrix, width, height);
    geometry.warped |= draw->stage_count > stages;
    draw->geometry = geometry;
    draw->move_count = moves;
    pf_draw_move(draw, pf_move_of_warp(matrix, (pf_vector){0}));
    return true;
}
