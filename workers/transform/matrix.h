/* The matrices of warps, as torchvision and Pillow make them. Angles are in degrees. Only
 * arithmetic is used, which unlike sin and cos gives the same result on every platform. */
#pragma once

typedef struct pf_vector {
    double x, y;
} pf_vector;

/* Takes a point of the output to the input: to (x, y) goes x * across + y * down + offset. */
typedef struct pf_matrix {
    pf_vector across, down, offset;
} pf_matrix;

#define PF_IDENTITY ((pf_matrix){{1, 0}, {0, 1}})

static inline pf_vector pf_matrix_apply(const pf_matrix *matrix, double x, double y)
{
    return (pf_vector){matrix->across.x * x + matrix->down.x * y + matrix->offset.x,
                       matrix->across.y * x + matrix->down.y * y + matrix->offset.y};
}

/* The cosine and the sine, to the nearest double in all but the closest calls. */
pf_vector pf_direction(double radians);

/* Turns the image anticlockwise around `centre`. Right angles are exact. */
pf_matrix pf_rotation(double angle, pf_vector centre);

/* Grows an output of the input's size around its middle, until it could hold the turned input. */
void pf_expand(pf_matrix *rotation, int *width, int *height);

/* Shears the image, turns it clockwise and scales it, all around `centre`, and then shifts it. */
typedef struct pf_motion {
    pf_vector centre, shear, shift;
    double angle, scale;
} pf_motion;

pf_matrix pf_matrix_of(const pf_motion *motion);
