#include "workers/transform/moves.h"

#include <math.h>

#include "workers/transform/recipe.h"

#define ROUNDING 1e-6 /* by which a point on the border may seem to be outside */

static bool is_affine(const pf_move *move)
{
    return move->map[2][0] == 0 && move->map[2][1] == 0;
}

static pf_vector map_point(const pf_move *move, double x, double y)
{
    const double(*map)[3] = move->map;
    pf_vector to = {map[0][0] * x + map[0][1] * y + map[0][2],
                    map[1][0] * x + map[1][1] * y + map[1][2]};
    if (is_affine(move))
        return to;
    double depth = map[2][0] * x + map[2][1] * y + map[2][2];
    return (pf_vector){to.x / depth, to.y / depth};
}

static bool keeps_axes(const pf_move *move)
{
    return is_affine(move) && move->map[0][1] == 0 && move->map[1][0] == 0;
}

/* NaN becomes 0. */
static double clamp(double value, double length)
{
    return PF_CLAMP(value, 0, length);
}

static pf_box clamp_box(pf_box box, int width, int height)
{
    return (pf_box){clamp(box.x0, width), clamp(box.y0, height), clamp(box.x1, width),
                    clamp(box.y1, height)};
}

static pf_box stretch(pf_box box, pf_vector to)
{
    return (pf_box){PF_MIN(box.x0, to.x), PF_MIN(box.y0, to.y), PF_MAX(box.x1, to.x),
                    PF_MAX(box.y1, to.y)};
}

/* The bounds of its corners. What a crop has left of a box outside it is a line, which a turn must
 * not give an area again. */
static pf_box map_box(const pf_move *move, pf_box box)
{
    pf_vector first = map_point(move, box.x0, box.y0);
    pf_box bounds = {first.x, first.y, first.x, first.y};
    if (keeps_axes(move))
        return stretch(bounds, map_point(move, box.x1, box.y1));
    for (int i = 1; i < 4 && pf_box_has_area(box); i++)
        bounds = stretch(bounds, map_point(move, i & 1 ? box.x1 : box.x0, i & 2 ? box.y1 : box.y0));
    return bounds;
}

static void follow_in_geometry(pinfeed_geometry *geometry, const pf_move *move)
{
    double *matrix = geometry->matrix, *visible = geometry->visible;
    for (int column = 0; column < 3; column++) {
        double x = matrix[column], y = matrix[3 + column], w = column == 2;
        for (int row = 0; row < 2; row++) {
            const double *by = move->map[row];
            matrix[3 * row + column] = is_affine(move) ? by[0] * x + by[1] * y + by[2] * w : NAN;
        }
    }
    pf_box shown = map_box(move, (pf_box){visible[0], visible[1], visible[2], visible[3]});
    shown = clamp_box(shown, move->width, move->height);
    visible[0] = shown.x0, visible[1] = shown.y0, visible[2] = shown.x1, visible[3] = shown.y1;
}

void pf_draw_move(pf_draw *draw, pf_move move)
{
    move.width = draw->width;
    move.height = draw->height;
    draw->moves[draw->move_count++] = move;
    if (move.kind != PF_MOVE_SANITIZE)
        follow_in_geometry(&draw->geometry, &move);
}

/* `visible` has the axis's low end, and two further on its high end. */
static inline void follow_axis(double row[3], double *visible, double scale, double shift,
                               int length)
{
    row[0] *= scale;
    row[1] *= scale;
    row[2] = row[2] * scale + shift;
    double one = visible[0] * scale + shift, other = visible[2] * scale + shift;
    visible[0] = clamp(PF_MIN(one, other), length);
    visible[2] = clamp(PF_MAX(one, other), length);
}

void pf_draw_move_axes(pf_draw *draw, pf_move_kind kind, pf_vector scale, pf_vector shift)
{
    pinfeed_geometry *geometry = &draw->geometry;
    draw->moves[draw->move_count++] =
        (pf_move){kind, draw->width, draw->height,
                  .map = {{scale.x, 0, shift.x}, {0, scale.y, shift.y}, {0, 0, 1}}};
    follow_axis(geometry->matrix, geometry->visible, scale.x, shift.x, draw->width);
    follow_axis(geometry->matrix + 3, geometry->visible + 1, scale.y, shift.y, draw->height);
}

pf_move pf_move_of_warp(const pf_matrix *matrix, pf_vector depth)
{
    const double back[3][3] = {{matrix->across.x, matrix->down.x, matrix->offset.x},
                               {matrix->across.y, matrix->down.y, matrix->offset.y},
                               {depth.x, depth.y, 1}};
    /* The adjugate, scaled so that an affine map ends in 1. */
    double last = back[0][0] * back[1][1] - back[0][1] * back[1][0];
    pf_move move = {PF_MOVE_MAP};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            const double *upper = back[(column + 1) % 3], *lower = back[(column + 2) % 3];
            int left = (row + 1) % 3, right = (row + 2) % 3;
            move.map[row][column] =
                (upper[left] * lower[right] - upper[right] * lower[left]) / last;
        }
    }
    return move;
}

static bool has_centre_within(pf_box box, const pf_move *move)
{
    double x = (box.x0 + box.x1) / 2, y = (box.y0 + box.y1) / 2;
    return x > 0 && x < move->width && y > 0 && y < move->height;
}

static bool is_large_enough(pf_box box, const pf_move *move)
{
    double width = box.x1 - box.x0, height = box.y1 - box.y0;
    return PF_MIN(width, height) >= move->least.size && width * height >= move->least.area;
}

bool pf_move_box(const pf_draw *draw, pf_box *box)
{
    *box = clamp_box(*box, draw->geometry.source_width, draw->geometry.source_height);
    for (const pf_move *move = draw->moves; move < draw->moves + draw->move_count; move++) {
        if (move->kind == PF_MOVE_SANITIZE) {
            if (!is_large_enough(*box, move))
                return false;
            continue;
        }
        pf_box moved = map_box(move, *box);
        bool is_zeroed = move->kind == PF_MOVE_CENTRES && !has_centre_within(moved, move);
        *box = is_zeroed ? (pf_box){0} : clamp_box(moved, move->width, move->height);
    }
    return true;
}

bool pf_move_point(const pf_draw *draw, pf_vector *point)
{
    /* The scene is judged by where it really goes, which after a flip is a pixel further. */
    pf_vector scene = {clamp(point->x, draw->geometry.source_width),
                       clamp(point->y, draw->geometry.source_height)};
    bool is_shown = true;
    for (const pf_move *move = draw->moves; move < draw->moves + draw->move_count; move++) {
        if (move->kind == PF_MOVE_SANITIZE)
            continue;
        *point = map_point(move, point->x, point->y);
        if (move->kind == PF_MOVE_FLIP) {
            point->x -= move->map[0][0] < 0;
            point->y -= move->map[1][1] < 0;
        }
        scene = map_point(move, scene.x, scene.y);
        is_shown &= scene.x > -ROUNDING && scene.x < move->width + ROUNDING &&
                    scene.y > -ROUNDING && scene.y < move->height + ROUNDING;
    }
    return is_shown;
}
