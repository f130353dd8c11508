/* The loops over a block's lanes have no branches, so that compilers vectorise them. They use only
 * operations that IEEE 754 defines exactly, so every platform gets the same weights. */
#include "workers/transform/ops/taps.h"

#include <math.h>

static bool is_nearest(pf_filter filter)
{
    return filter == PF_NEAREST || filter == PF_TORCH_NEAREST || filter == PF_TORCH_NEAREST_EXACT;
}

static bool is_cubic(pf_filter filter)
{
    return filter == PF_BICUBIC || filter == PF_TORCH_BICUBIC;
}

/* An antialiasing filter widens as the image shrinks. */
static double stretch(const pf_axis *axis)
{
    bool antialias = !is_nearest(axis->filter) && axis->filter != PF_TORCH_BILINEAR &&
                     axis->filter != PF_TORCH_BICUBIC;
    return antialias ? PF_MAX(axis->scaling.scale, 1) : 1;
}

static double support(const pf_axis *axis)
{
    pf_filter filter = axis->filter;
    return stretch(axis) * (filter == PF_LANCZOS ? 3
                            : is_cubic(filter)   ? 2
                            : filter == PF_BOX   ? 0.5
                                                 : 1);
}

static int round_down(double value)
{
    int truncated = (int)value;
    return truncated - (truncated > value);
}

/* A box does not fade out, so a pixel whose middle is on its edge counts fully or not at all, by
 * the last bit of a sum. It gets a spare tap, and Pillow's very sums. */
int pf_tap_count(const pf_axis *axis)
{
    return is_nearest(axis->filter) ? 1 : (axis->filter == PF_BOX) - round_down(-2 * support(axis));
}

static int first_tap(pf_filter filter, double middle, double support)
{
    return round_down(filter == PF_BOX ? middle - support + 0.5 : middle - (support - 0.5));
}

static double centre(const pf_axis *axis, int output)
{
    return axis->scaling.start + (output + 0.5) * axis->scaling.scale;
}

/* Pillow finds its nearest pixel by adding up steps, and the rounding errors show. Outputs must be
 * asked for in rising order. */
typedef struct nearest_walk {
    int output;
    double position;
} nearest_walk;

static int nearest(const pf_axis *axis, nearest_walk *walk, int output)
{
    int input;
    if (axis->filter == PF_NEAREST) {
        for (; walk->output < output; walk->output++)
            walk->position += axis->scaling.scale;
        input = (int)walk->position;
    } else {
        double offset = axis->filter == PF_TORCH_NEAREST_EXACT ? 0.5 : 0;
        input = (int)(float)((output + offset) * (float)axis->scaling.scale);
    }
    return PF_CLAMP(input, 0, axis->in_length - 1);
}

void pf_axis_needs(const pf_axis *axis, int *start, int *count)
{
    int last = axis->from + axis->count - 1;
    int low, high;
    if (is_nearest(axis->filter)) {
        nearest_walk walk = {0, centre(axis, 0)};
        low = nearest(axis, &walk, axis->from);
        high = nearest(axis, &walk, last) + 1;
    } else {
        low = first_tap(axis->filter, centre(axis, axis->from), support(axis));
        high = first_tap(axis->filter, centre(axis, last), support(axis)) + pf_tap_count(axis);
    }
    *start = PF_MAX(low, 0);
    *count = PF_MIN(high, axis->in_length) - *start;
}

/* Finds each output's first tap, and how far that tap's middle is from the output's. */
static void place(const pf_axis *axis, size_t lanes, int32_t *restrict first,
                  float *restrict offsets)
{
    nearest_walk walk = {0, centre(axis, 0)};
    double reach = support(axis);
    for (int i = 0; i < axis->count; i++) {
        int lane = axis->flip ? axis->count - 1 - i : i;
        if (is_nearest(axis->filter)) {
            first[lane] = nearest(axis, &walk, axis->from + i);
            offsets[lane] = 0; /* where any filter gives the one tap all the weight */
        } else {
            double middle = centre(axis, axis->from + i);
            first[lane] = first_tap(axis->filter, middle, reach);
            offsets[lane] = (float)(first[lane] + 0.5 - middle);
        }
    }
    for (size_t lane = axis->count; lane < lanes; lane++) {
        first[lane] = first[lane - 1];
        offsets[lane] = offsets[lane - 1];
    }
}

static float positive_part(float value)
{
    return (value + fabsf(value)) * 0.5F;
}

/* Keys's cubic with slope `a` at 1, written as a sum of pieces that end at 1 and at 2. */
static float cubic(float distance, float a)
{
    float outer = positive_part(2 - distance);
    float inner = positive_part(1 - distance);
    return a * outer * outer * (1 - outer) + inner * inner * (3 + 4 * a - 2 * inner);
}

/* sin(pi x) / (pi x), for x from 0 to 1, as (1 - x^2) times a polynomial fitted to 1e-6. */
static float sinc(float x)
{
    float square = x * x;
    float rest = 0.0018875F;
    rest = rest * square - 0.0236877F;
    rest = rest * square + 0.1667264F;
    rest = rest * square - 0.6449260F;
    return (1 - square) * (rest * square + 1);
}

/* Three lobes. sin(3a) = sin(a) (3 - 4 sin(a)^2) makes both of its sincs from the wider one. */
static float lanczos(float distance)
{
    float x = 1 - positive_part(1 - distance / 3);
    float window = sinc(x);
    float sine = window * x * (float)M_PI;
    return window * window * (1 - sine * sine * (4.0F / 3));
}

/* The window, 0.54 + 0.46 cos(pi x), is 1 - 0.92 sin(pi x / 2)^2. */
static float hamming(float distance)
{
    float x = 1 - positive_part(1 - distance);
    float sine = sinc(x / 2) * x * (float)M_PI_2;
    return sinc(x) * (1 - 0.92F * sine * sine);
}

static float box(const pf_axis *axis, size_t lane, int pixel)
{
    int place = (int)PF_MIN(lane, (size_t)axis->count - 1);
    double middle = centre(axis, axis->from + (axis->flip ? axis->count - 1 - place : place));
    double distance = (pixel - middle + 0.5) * (1 / stretch(axis));
    return distance > -0.5 && distance <= 0.5 && pixel < round_down(middle + support(axis) + 0.5);
}

static float share_inside(const pf_scaling *scaling, int pixel)
{
    return positive_part((float)(PF_MIN(pixel + 1, scaling->end) - PF_MAX(pixel, scaling->start)));
}

static void weigh_block(const pf_axis *axis, size_t lane, int taps, const int32_t *restrict first,
                        const float *restrict offsets, float (*restrict weights)[PF_BLOCK])
{
    float shrink = (float)(1 / stretch(axis));
    float slope = axis->filter == PF_BICUBIC ? -0.5F : -0.75F;
    /* What lies outside the box is dropped, but by the one filter that repeats the edge. */
    bool at_edge = axis->filter != PF_TORCH_BICUBIC &&
                   (PF_MIN(first[0], first[PF_BLOCK - 1]) <= 0 ||
                    PF_MAX(first[0], first[PF_BLOCK - 1]) + taps >= axis->in_length);
    float totals[PF_BLOCK] = {0};
    for (int tap = 0; tap < taps; tap++) {
        float *weight = weights[tap];
        if (is_cubic(axis->filter)) {
            for (int i = 0; i < PF_BLOCK; i++)
                weight[i] = cubic(fabsf(offsets[i] + (float)tap) * shrink, slope);
        } else if (axis->filter == PF_LANCZOS) {
            for (int i = 0; i < PF_BLOCK; i++)
                weight[i] = lanczos(fabsf(offsets[i] + (float)tap) * shrink);
        } else if (axis->filter == PF_HAMMING) {
            for (int i = 0; i < PF_BLOCK; i++)
                weight[i] = hamming(fabsf(offsets[i] + (float)tap) * shrink);
        } else if (axis->filter == PF_BOX) {
            for (int i = 0; i < PF_BLOCK; i++)
                weight[i] = box(axis, lane + i, first[i] + tap);
        } else {
            for (int i = 0; i < PF_BLOCK; i++)
                weight[i] = positive_part(1 - fabsf(offsets[i] + (float)tap) * shrink);
        }
        if (at_edge) {
            for (int i = 0; i < PF_BLOCK; i++)
                weight[i] *= share_inside(&axis->scaling, first[i] + tap);
        }
        for (int i = 0; i < PF_BLOCK; i++)
            totals[i] += weight[i];
    }
    for (int tap = 0; tap < taps; tap++) {
        for (int i = 0; i < PF_BLOCK; i++)
            weights[tap][i] /= totals[i];
    }
}

size_t pf_taps_scratch(const pf_axis *axis)
{
    /* Four bytes a lane, which fills whole arena units: first, offset, weights and their pairs. */
    size_t taps = pf_tap_count(axis);
    return pf_mul(pf_align(axis->count, PF_BLOCK) * 4, 2 + taps + (taps + 1) / 2);
}

pf_taps pf_make_taps(const pf_axis *axis, int first_needed, pf_arena *scratch)
{
    int taps = pf_tap_count(axis);
    size_t lanes = pf_align(axis->count, PF_BLOCK);
    int32_t *first = pf_must_take(scratch, lanes * sizeof *first);
    float *offsets = pf_must_take(scratch, lanes * sizeof *offsets);
    float(*weights)[PF_BLOCK] = pf_must_take(scratch, lanes * taps * sizeof(float));

    place(axis, lanes, first, offsets);
    for (size_t lane = 0; lane < lanes; lane += PF_BLOCK) {
        weigh_block(axis, lane, taps, first + lane, offsets + lane,
                    weights + lane / PF_BLOCK * taps);
        for (int i = 0; i < PF_BLOCK; i++)
            first[lane + i] -= first_needed;
    }
    return (pf_taps){taps, first, (const float(*)[PF_BLOCK])weights};
}

/* Rounds running totals rather than weights, so that each output's add up to exactly one. */
static void round_block(const float (*restrict weights)[PF_BLOCK], int taps,
                        pf_weight_pairs *restrict pairs)
{
    enum { ONE = 1 << PF_WEIGHT_BITS };
    static const float none[PF_BLOCK];
    float totals[PF_BLOCK] = {0};
    int32_t given[PF_BLOCK] = {0};
    for (int tap = 0; tap < taps; tap += 2, pairs++) {
        const float *second = tap + 1 < taps ? weights[tap + 1] : none;
        for (int i = 0; i < PF_BLOCK; i++) {
            /* A cubic's totals dip below zero, where truncating would round the other way. */
            float total = totals[i] + weights[tap][i];
            totals[i] = total + second[i];
            int32_t middle = (int32_t)(total * ONE + (ONE + 0.5F)) - ONE;
            int32_t end = (int32_t)(totals[i] * ONE + (ONE + 0.5F)) - ONE;
            pairs->of[i][0] = (int16_t)(middle - given[i]);
            pairs->of[i][1] = (int16_t)(end - middle);
            given[i] = end;
        }
    }
}

pf_weights pf_make_weights(const pf_axis *axis, int first_needed, pf_arena *scratch)
{
    pf_taps taps = pf_make_taps(axis, first_needed, scratch);
    size_t blocks = pf_div_up(axis->count, PF_BLOCK);
    size_t pairs = pf_div_up(taps.count, 2);
    pf_weight_pairs *values = pf_must_take(scratch, blocks * pairs * sizeof *values);
    for (size_t block = 0; block < blocks; block++)
        round_block(taps.weights + block * taps.count, taps.count, values + block * pairs);
    pf_weights weights = {(int)blocks, (int)pairs, .first = taps.first, .values = values};
    pf_measure_spreads(&weights);
    return weights;
}
