/* One value of a stage's output, for the stages that read other pixels than their own. `x` and `y`
 * are in the output, and `plane` is one channel of the packed image that the stage is given. */
#pragma once

#include "workers/kernels/colour_math.h"
#include "workers/kernels/device/steps/tail.h"

typedef struct pf_packed_plane {
    const uint8_t *first;
    int across, down;
} pf_packed_plane;

PF_SHARED_INLINE const uint8_t *pf_plane_at(pf_packed_plane plane, int x, int y)
{
    return plane.first + (ptrdiff_t)y * plane.down + (ptrdiff_t)x * plane.across;
}

PF_SHARED_INLINE int pf_viewed_x(const pf_tail_stage *stage, int x)
{
    return stage->view.x + (stage->flip_x ? stage->view.width - 1 - x : x);
}

PF_SHARED_INLINE int pf_viewed_y(const pf_tail_stage *stage, int y)
{
    return stage->view.y + (stage->flip_y ? stage->view.height - 1 - y : y);
}

PF_SHARED_INLINE uint8_t pf_copied_value(const pf_tail_stage *stage, pf_packed_plane plane, int x,
                                         int y, uint8_t fill)
{
    pf_rect image = {0, 0, stage->width, stage->height};
    x = pf_viewed_x(stage, x);
    y = pf_viewed_y(stage, y);
    bool erased = stage->kind == PF_TAIL_COPY && pf_rect_holds(stage->hole, x, y);
    return pf_rect_holds(image, x, y) && !erased ? *pf_plane_at(plane, x, y) : fill;
}

/* A filter is given a margin wherever the whole image has one, so its edges are that image's. */
PF_SHARED_INLINE uint8_t pf_sharpened_value(const pf_tail_stage *stage, pf_packed_plane plane,
                                            int x, int y)
{
    pf_rect inner = {1, 1, stage->width - 2, stage->height - 2};
    x = pf_viewed_x(stage, x);
    y = pf_viewed_y(stage, y);
    const uint8_t *centre = pf_plane_at(plane, x, y);
    return pf_rect_holds(inner, x, y)
               ? pf_sharpened(centre, plane.across, plane.down, stage->sharpness)
               : *centre;
}

PF_SHARED_INLINE int pf_mirrored(int at, int length)
{
    return at < 0 ? -at : at < length ? at : 2 * (length - 1) - at;
}

/* A blur's first pass makes the view's rows, at the width of the image that it is given. */
PF_SHARED_INLINE int16_t pf_blurred_down(const pf_tail_stage *stage, pf_packed_plane plane, int x,
                                         int y)
{
    const pf_tail_taps *taps = &stage->blur.down;
    y = pf_viewed_y(stage, y);
    int sum = pf_blur_term(*pf_plane_at(plane, x, y) << PF_BLUR_BITS, taps->weights[0]);
    for (int i = 1; i <= taps->radius; i++) {
        int pair = *pf_plane_at(plane, x, pf_mirrored(y - i, stage->height)) +
                   *pf_plane_at(plane, x, pf_mirrored(y + i, stage->height));
        sum += pf_blur_term(pair << PF_BLUR_BITS, taps->weights[i]);
    }
    return (int16_t)sum;
}

/* `line` is one channel of a row that the first pass made. */
PF_SHARED_INLINE uint8_t pf_blurred_across(const pf_tail_stage *stage, const int16_t *line,
                                           ptrdiff_t step, int x)
{
    const pf_tail_taps *taps = &stage->blur.across;
    x = pf_viewed_x(stage, x);
    int sum = pf_blur_term(line[x * step], taps->weights[0]);
    for (int i = 1; i <= taps->radius; i++) {
        int pair = line[pf_mirrored(x - i, stage->width) * step] +
                   line[pf_mirrored(x + i, stage->width) * step];
        sum += pf_blur_term(pair, taps->weights[i]);
    }
    return pf_blur_level(sum);
}

/* One pass of a box blur, along a line of `length` values that repeats its ends. */
PF_SHARED_INLINE uint8_t pf_boxed(pf_box_taps taps, const uint8_t *line, ptrdiff_t step, int length,
                                  int at)
{
    uint32_t inner = 0;
    for (int i = at - taps.radius; i <= at + taps.radius; i++)
        inner += line[PF_CLAMP(i, 0, length - 1) * step];
    uint32_t outer = line[PF_MAX(at - taps.radius - 1, 0) * step] +
                     line[PF_MIN(at + taps.radius + 1, length - 1) * step];
    return pf_box_level(inner, outer, taps);
}

PF_SHARED_INLINE bool pf_grid_reaches(int64_t coordinate, int length, int64_t slack)
{
    return coordinate >= -slack && coordinate < ((int64_t)length << PF_POINT_BITS) + slack;
}

/* These two find where a pixel falls in the image, and are false if it shows the fill. */
PF_SHARED_INLINE bool pf_find_by_matrix(const pf_tail_stage *stage, int x, int y, pf_point *at)
{
    const pf_tail_warp *warp = &stage->warp;
    double middle_x = pf_viewed_x(stage, x) + 0.5, middle_y = pf_viewed_y(stage, y) + 0.5;
    double column =
        warp->matrix[0][0] * middle_x + warp->matrix[0][1] * middle_y + warp->matrix[0][2];
    double row = warp->matrix[1][0] * middle_x + warp->matrix[1][1] * middle_y + warp->matrix[1][2];
    if (stage->kind == PF_TAIL_PERSPECTIVE) {
        double depth = warp->depth[0] * middle_x + warp->depth[1] * middle_y + 1;
        column /= depth;
        row /= depth;
    }
    if (!(column >= 0 && column < warp->whole_width && row >= 0 && row < warp->whole_height))
        return false;
    const double pixel = (double)(INT64_C(1) << PF_POINT_BITS);
    at->x = (int64_t)(column * pixel);
    at->y = (int64_t)(row * pixel);
    return true;
}

PF_SHARED_INLINE bool pf_find_on_grid(const pf_tail_stage *stage, int x, int y, pf_point *at)
{
    const pf_tail_warp *warp = &stage->warp;
    int64_t slack = pf_warp_slack(warp->taps);
    pf_point exact;
    *at = pf_point_step(pf_point_step(warp->origin, warp->down, y), warp->across, x);
    return pf_grid_reaches(at->x, stage->width, slack) &&
           pf_grid_reaches(at->y, stage->height, slack) &&
           (!slack || pf_find_by_matrix(stage, x, y, &exact));
}

/* Taps outside the image repeat its edge. */
PF_SHARED_INLINE float pf_tap(const pf_tail_stage *stage, pf_packed_plane plane, int x, int y)
{
    return *pf_plane_at(plane, PF_CLAMP(x, 0, stage->width - 1), PF_CLAMP(y, 0, stage->height - 1));
}

/* Along row `y`, at `t` of the way from pixel `x` to the next. */
PF_SHARED_INLINE float pf_between(const pf_tail_stage *stage, pf_packed_plane plane, int x, int y,
                                  float t)
{
    float b = pf_tap(stage, plane, x, y), c = pf_tap(stage, plane, x + 1, y);
    if (stage->warp.taps == 2)
        return PF_LINEAR(b, c, t);
    float a = pf_tap(stage, plane, x - 1, y), d = pf_tap(stage, plane, x + 2, y);
    return PF_CUBIC(a, b, c, d, t);
}

PF_SHARED_INLINE uint8_t pf_interpolated(const pf_tail_stage *stage, pf_packed_plane plane,
                                         pf_point at)
{
    const int64_t half = INT64_C(1) << (PF_POINT_BITS - 1);
    int x = (int)((at.x + half) >> PF_POINT_BITS) - 1;
    int y = (int)((at.y + half) >> PF_POINT_BITS) - 1;
    float across = pf_fraction(at.x + half), down = pf_fraction(at.y + half);
    float b = pf_between(stage, plane, x, y, across),
          c = pf_between(stage, plane, x, y + 1, across);
    if (stage->warp.taps == 2)
        return (uint8_t)PF_LINEAR(b, c, down);
    float a = pf_between(stage, plane, x, y - 1, across);
    float d = pf_between(stage, plane, x, y + 2, across);
    int level = (int)PF_CUBIC(a, b, c, d, down);
    return (uint8_t)PF_CLAMP(level, 0, 255);
}

PF_SHARED_INLINE uint8_t pf_warped_value(const pf_tail_stage *stage, pf_packed_plane plane, int x,
                                         int y, uint8_t fill)
{
    pf_point at = {0, 0};
    if (stage->kind == PF_TAIL_WARP ? !pf_find_on_grid(stage, x, y, &at)
                                    : !pf_find_by_matrix(stage, x, y, &at))
        return fill;
    if (stage->warp.taps == 1)
        return *pf_plane_at(plane, (int)(at.x >> PF_POINT_BITS), (int)(at.y >> PF_POINT_BITS));
    return pf_interpolated(stage, plane, at);
}
