#include "workers/transform/matrix.h"

#include <math.h>

/* ---- Sines and cosines ----
 *
 * Their last bit decides a pixel that lands right on the image's border, as a whole diagonal does
 * in a turn of 45 degrees. So they are worked out to more bits than a double has, and rounded. */

typedef struct wide {
    double high, low; /* the number is their sum */
} wide;

static wide sum_of(double larger, double smaller)
{
    double high = larger + smaller;
    return (wide){high, larger - high + smaller};
}

static wide times(wide a, wide b)
{
    double high = a.high * b.high;
    return sum_of(high, fma(a.high, b.high, -high) + (a.high * b.low + a.low * b.high));
}

static wide over(wide a, wide b)
{
    double high = a.high / b.high;
    return sum_of(high, (fma(-high, b.high, a.high) + (a.low - high * b.low)) / b.high);
}

/* With `odd` 0 the series of cos(x), and with 1 that of sin(x) / x, within 45 degrees of 0. */
static wide series(wide square, int odd)
{
    enum { LAST_POWER = 20, LAST_WIDE_POWER = 6 };
    wide sum = {1};
    int power = LAST_POWER + odd;
    for (; power > LAST_WIDE_POWER; power -= 2)
        sum.high = 1 - sum.high * (square.high / (power * (power - 1)));
    for (; power > 1; power -= 2) {
        wide term = times(sum, over(square, (wide){power * (power - 1)}));
        sum = sum_of(1, -term.high);
        sum = sum_of(sum.high, sum.low - term.low);
    }
    return sum;
}

typedef struct turn {
    wide cosine, sine;
} turn;

static turn turn_by(double radians)
{
    const double quarter = 0x1.921fb54442d18p+0, quarter_tail = 0x1.1a62633145c07p-54;
    if (radians == 0)
        return (turn){{1}};
    int quarters = (int)rint(radians / quarter);
    wide rest = sum_of(fma(-quarters, quarter, radians), -quarters * quarter_tail);
    wide square = times(rest, rest);
    turn result = {series(square, 0), times(rest, series(square, 1))};
    for (int left = quarters & 3; left > 0; left--)
        result = (turn){{-result.sine.high, -result.sine.low}, result.cosine};
    return result;
}

pf_vector pf_direction(double radians)
{
    turn result = turn_by(radians);
    return (pf_vector){result.cosine.high, result.sine.high};
}

static double tangent(double radians)
{
    turn result = turn_by(radians);
    return over(result.sine, result.cosine).high;
}

/* ---- Matrices: each sum is in torchvision's or Pillow's order, for the same reason ---- */

static double radians_of(double degrees)
{
    return degrees * 0x1.1df46a2529d39p-6;
}

/* Pillow keeps 15 decimals, which makes right angles exact, and the sine of 30 a half. */
static double in_decimals(double number)
{
    wide scaled = times((wide){number}, (wide){1e15});
    double whole = floor(scaled.high);
    return (whole + (scaled.high - whole - 0.5 + scaled.low > 0)) / 1e15;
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
    angle = fmod(angle, 360);
    pf_vector exact = pf_direction(radians_of(angle < 0 ? angle + 360 : angle));
    pf_vector across = {in_decimals(exact.x), in_decimals(exact.y)};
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
    double angle = radians_of(motion->angle), shear_y = radians_of(motion->shear.y);
    pf_vector turned = pf_direction(angle);
    pf_vector slanted = shear_y == 0 ? turned : pf_direction(angle - shear_y);
    double stretch = pf_direction(shear_y).x;
    double slope = tangent(radians_of(motion->shear.x));
    pf_vector x_axis = {slanted.x / stretch, slanted.y / stretch};
    pf_vector y_axis = {-slanted.x * slope / stretch - turned.y,
                        -slanted.y * slope / stretch + turned.x};

    double scale = motion->scale;
    pf_matrix inverse = {{y_axis.y / scale, -x_axis.y / scale},
                         {-y_axis.x / scale, x_axis.x / scale}};
    return anchored(inverse, motion->centre, motion->shift);
}
