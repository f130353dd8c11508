#include "workers/transform/matrix.h"

#include <math.h>

pf_vector pf_matrix_apply(const pf_matrix *matrix, double x, double y)
{
    return (pf_vector){matrix->across.x * x + matrix->down.x * y + matrix->offset.x,
                       matrix->across.y * x + matrix->down.y * y + matrix->offset.y};
}

pf_vector pf_direction(double angle)
{
    enum { LAST_POWER = 18 }; /* within 45 degrees of 0, later terms of the series round away */
    const double radians_per_degree = 0x1.1df46a2529d39p-6;
    const double quarter = 0x1.921fb54442d18p+0, quarter_tail = 0x1.1a62633145c07p-54;
    int quarters = (int)rint(angle / 90);
    double rest = fma(-quarters, quarter, angle * radians_per_degree) - quarters * quarter_tail;
    pf_vector result = {1, 1};
    for (int power = LAST_POWER; power > 0; power -= 2) {
        result.x = 1 - result.x * rest * rest / (power * (power - 1));
        result.y = 1 - result.y * rest * rest / (power * (power + 1));
    }
    result.y *= rest;
    for (int turns = quarters & 3; turns > 0; turns--)
        result = (pf_vector){-result.y, result.x};
    return result;
}

/* Sets the offset so that the output shows the input's `centre` at `centre` + `shift`. */
static pf_matrix anchored(pf_matrix matrix, pf_vector centre, pf_vector shift)
{
    pf_vector moved = pf_matrix_apply(&matrix, -centre.x - shift.x, -centre.y - shift.y);
    matrix.offset = (pf_vector){moved.x + centre.x, moved.y + centre.y};
    return matrix;
}

pf_matrix pf_rotation(double angle, pf_vector centre)
{
    /* Pillow keeps 15 decimals, which makes right angles exact, and the sine of 30 a half. */
    pf_vector exact = pf_direction(fmod(angle, 360));
    pf_vector across = {rint(exact.x * 1e15) / 1e15, rint(exact.y * 1e15) / 1e15};
    return anchored((pf_matrix){across, {-across.y, across.x}}, centre, (pf_vector){0});
}

void pf_expand(pf_matrix *rotation, int *width, int *height)
{
    pf_vector low = rotation->offset, high = low;
    for (int i = 1; i < 4; i++) {
        pf_vector corner = pf_matrix_apply(rotation, i & 1 ? *width : 0, i & 2 ? *height : 0);
        low = (pf_vector){fmin(low.x, corner.x), fmin(low.y, corner.y)};
        high = (pf_vector){fmax(high.x, corner.x), fmax(high.y, corner.y)};
    }
    int new_width = (int)(ceil(high.x) - floor(low.x));
    int new_height = (int)(ceil(high.y) - floor(low.y));
    rotation->offset =
        pf_matrix_apply(rotation, (*width - new_width) / 2.0, (*height - new_height) / 2.0);
    *width = new_width;
    *height = new_height;
}

pf_matrix pf_matrix_of(const pf_motion *motion)
{
    /* Where the input's axes go, before scaling. They span a unit area, so inverting is easy. */
    pf_vector turned = pf_direction(motion->angle);
    pf_vector slanted = pf_direction(motion->angle - motion->shear.y);
    pf_vector shear_x = pf_direction(motion->shear.x);
    double stretch = pf_direction(motion->shear.y).x;
    double slope = shear_x.y / shear_x.x;
    pf_vector x_axis = {slanted.x / stretch, slanted.y / stretch};
    pf_vector y_axis = {-turned.y - x_axis.x * slope, turned.x - x_axis.y * slope};

    double scale = motion->scale;
    pf_matrix inverse = {{y_axis.y / scale, -x_axis.y / scale},
                         {-y_axis.x / scale, x_axis.x / scale}};
    return anchored(inverse, motion->centre, motion->shift);
}
