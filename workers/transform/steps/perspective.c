/* RandomPerspective. */
#include "workers/transform/steps/warp_draw.h"

enum { DISTORTION_SCALE, P, INTERPOLATION, FILL };

typedef struct perspective_arguments {
    double distortion, chance;
    pf_sampling sampling;
} perspective_arguments;

static bool read_perspective(const pf_call *call, void *arguments, pf_flow *flow)
{
    perspective_arguments *perspective = arguments;
    perspective->distortion = perspective->chance = 0.5;
    flow->traits |= PF_IN_PERSPECTIVE;
    if (pf_is_given(call, P) && pf_may_be_unprinted(call, DISTORTION_SCALE) &&
        pf_may_be_unprinted(call, INTERPOLATION) && pf_may_be_unprinted(call, FILL))
        return pf_fail_unprinted(call, DISTORTION_SCALE,
                                 "v1 prints neither it, interpolation nor fill, so add them, as in "
                                 "distortion_scale=0.5");
    bool printed = pf_is_given(call, P) && pf_is_given(call, DISTORTION_SCALE) &&
                   pf_is_given(call, INTERPOLATION);
    return (!printed || pf_check_printed_fill(call, FILL)) &&
           pf_read_number(call, DISTORTION_SCALE, 0, 1, &perspective->distortion) &&
           pf_read_number(call, P, 0, 1, &perspective->chance) &&
           pf_read_sampling(call, INTERPOLATION, PF_MODE_BILINEAR, FILL, flow,
                            &perspective->sampling);
}

/* One coordinate of a corner, which moves inwards by whole pixels. */
static double draw_corner(pf_random *random, double distortion, int length, bool far)
{
    int half = length / 2;
    int moved = (int)pf_random_below(random, (int)(distortion * half) + 1);
    return far ? length - 1 - moved : moved;
}

/* A point or a line, in homogeneous coordinates. */
typedef struct triple {
    double x, y, w;
} triple;

static triple line_through(triple a, triple b)
{
    return (triple){a.y * b.w - a.w * b.y, a.w * b.x - a.x * b.w, a.x * b.y - a.y * b.x};
}

static double distance(triple line, triple point)
{
    return line.x * point.x + line.y * point.y + line.w * point.w;
}

static triple scaled(triple line, double factor)
{
    return (triple){line.x * factor, line.y * factor, line.w * factor};
}

/* torchvision hands Pillow floats, which decides the pixels that lie right on the border. Without
 * `volatile`, GCC 12's vectoriser drops the rounding of such a pair. */
static pf_vector as_floats(double x, double y)
{
    volatile float rounded[] = {(float)x, (float)y};
    return (pf_vector){rounded[0], rounded[1]};
}

/* Takes the corners, clockwise from the top left, to the input's. In the input, x is the distance
 * from the left side, y that from the top, and 1 - x - y that from the diagonal between their ends.
 * So the three lines, each scaled to give 1, 1 and -1 at the last corner, make up the map. False if
 * the corners span no area. */
static bool solve(const triple corners[4], int width, int height, pf_warp *warp)
{
    triple lines[] = {line_through(corners[0], corners[3]), line_through(corners[0], corners[1]),
                      line_through(corners[1], corners[3])};
    for (int i = 0; i < 3; i++) {
        double far = distance(lines[i], corners[2]);
        if (far == 0)
            return false;
        lines[i] = scaled(lines[i], 1 / far);
    }
    triple depth = {lines[0].x + lines[1].x - lines[2].x, lines[0].y + lines[1].y - lines[2].y,
                    lines[0].w + lines[1].w - lines[2].w};
    if (depth.w == 0)
        return false;
    triple x = scaled(lines[0], (width - 1) / depth.w),
           y = scaled(lines[1], (height - 1) / depth.w);
    warp->matrix = (pf_matrix){as_floats(x.x, y.x), as_floats(x.y, y.y), as_floats(x.w, y.w)};
    warp->depth = as_floats(depth.x / depth.w, depth.y / depth.w);
    return true;
}

static bool draw_perspective(const pf_recipe_step *step, pf_random *random, pf_draw *draw,
                             pinfeed_error *err)
{
    const perspective_arguments *perspective = step->arguments;
    if (pf_random_unit(random) >= perspective->chance)
        return true;
    triple corners[4];
    for (int i = 0; i < 4; i++) {
        corners[i].x = draw_corner(random, perspective->distortion, draw->width, i == 1 || i == 2);
        corners[i].y = draw_corner(random, perspective->distortion, draw->height, i >= 2);
        corners[i].w = 1;
    }
    pf_warp warp = {.taps = perspective->sampling.taps};
    if (!solve(corners, draw->width, draw->height, &warp))
        return true;
    if (!pf_check_warp_input(draw, err))
        return false;
    pf_map_fill(step, perspective->sampling.fill, warp.fill);
    pf_draw_stage(draw, step, &pf_perspective_operation, draw->width, draw->height)->warp = warp;
    draw->geometry.warped = true;
    pf_draw_move(draw, pf_move_of_warp(&warp.matrix, warp.depth));
    return true;
}

const pf_transform pf_random_perspective = {
    .name = "RandomPerspective",
    .parameters = {"distortion_scale", "p", "interpolation", "fill"},
    .arguments_size = sizeof(perspective_arguments),
    .read = read_perspective,
    .draw = draw_perspective,
    .moves_pixels = true,
};
