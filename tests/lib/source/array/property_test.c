/* Seeded array sources against a reference that works one element at a time, on a dense copy. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/source.h"
#include "tests/lib/source/array/arrays.h"
#include "workers/kernels/cast.h"

enum { MOST_AXES = 4, FIELDS = 2 };

typedef struct drawn_field {
    pinfeed_dtype dtype;
    int ndim;
    int64_t shape[MOST_AXES], count;
    double *values; /* row-major */
    uint8_t *memory;
    pinfeed_scaling scaling;
    pinfeed_array_field request;
} drawn_field;

static int64_t below(pf_random *random, int64_t bound)
{
    return (int64_t)pf_random_below(random, (uint64_t)bound);
}

static void coordinates_of(int64_t flat, int ndim, const int64_t *shape, int64_t *at)
{
    for (int axis = ndim - 1; axis >= 0; flat /= shape[axis--])
        at[axis] = flat % shape[axis];
}

/* Values that every type holds exactly. */
static void draw_values(drawn_field *field, pf_random *random)
{
    bool is_float = pf_dtype_is_float(field->dtype);
    bool constant = below(random, 12) == 0;
    field->values = malloc((size_t)field->count * sizeof(double));
    for (int64_t n = 0; n < field->count; n++) {
        double whole = constant ? 1 : (double)below(random, field->dtype == PINFEED_BOOL ? 2 : 128);
        field->values[n] = !is_float ? whole : below(random, 20) ? (whole - 70) / 4 : NAN;
    }
}

static void lay_out(const drawn_field *field, uint8_t *first, const int64_t *strides, bool swapped)
{
    size_t size = pinfeed_dtype_size(field->dtype);
    for (int64_t n = 0; n < field->count; n++) {
        int64_t at[MOST_AXES] = {0}, offset = 0;
        coordinates_of(n, field->ndim, field->shape, at);
        for (int axis = 0; axis < field->ndim; axis++)
            offset += at[axis] * strides[axis];
        uint8_t element[8];
        pf_cast_scalar.narrow(element, field->dtype, &field->values[n], 1);
        for (size_t byte = 0; byte < size; byte++)
            first[offset + (int64_t)byte] = element[swapped ? size - 1 - byte : byte];
    }
}

/* Dense, or with the axes in any order, in either direction, with gaps and out of alignment. */
static pinfeed_array *in_memory(drawn_field *field, pf_random *random)
{
    bool dense = below(random, 2);
    int order[MOST_AXES] = {0};
    for (int n = 0; n < field->ndim; n++) {
        int other = dense ? n : (int)below(random, n + 1);
        order[n] = order[other];
        order[other] = n;
    }
    int64_t strides[MOST_AXES], size = (int64_t)pinfeed_dtype_size(field->dtype), origin = 0;
    for (int n = field->ndim - 1; n >= 0; n--) {
        int axis = order[n];
        int64_t step = size + (dense || below(random, 2) ? 0 : below(random, 5));
        bool backwards = !dense && below(random, 4) == 0;
        strides[axis] = backwards ? -step : step;
        origin += backwards ? step * (field->shape[axis] - 1) : 0;
        size += step * (field->shape[axis] - 1);
    }
    field->memory = malloc((size_t)size);
    lay_out(field, field->memory + origin, strides, false);
    return pinfeed_array_wrap(field->memory + origin, field->dtype, field->ndim, field->shape,
                              dense ? NULL : strides, NULL);
}

static pinfeed_array *in_file(drawn_field *field, pf_random *random)
{
    bool fortran = below(random, 2), swapped = below(random, 2);
    int64_t strides[MOST_AXES], size = (int64_t)pinfeed_dtype_size(field->dtype);
    char header[200];
    int used =
        sprintf(header, "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (", swapped ? '>' : '<',
                pinfeed_dtype_name(field->dtype)[0], (int)size, fortran ? "True" : "False");
    for (int n = 0; n < field->ndim; n++) {
        int axis = fortran ? n : field->ndim - 1 - n;
        strides[axis] = size;
        size *= field->shape[axis];
        used += sprintf(header + used, "%d,", (int)field->shape[n]);
    }
    memcpy(header + used, ")}", sizeof ")}");
    field->memory = malloc((size_t)size);
    lay_out(field, field->memory, strides, swapped);
    char name[32];
    sprintf(name, "%s.npy", field->request.name);
    const char *path =
        saved(name, test_npy(1 + (int)below(random, 3), header, field->memory, (size_t)size));
    return pf_array_read((pf_array_request){path, .load_limit = below(random, 4) ? 0 : PF_MIB},
                         NULL);
}

static void draw_field(drawn_field *field, const char *name, int64_t steps, int64_t room,
                       pf_random *random)
{
    *field = (drawn_field){
        .dtype = below(random, 3) ? 1 + below(random, PINFEED_BOOL) : PINFEED_F64,
        .ndim = 1 + (int)below(random, MOST_AXES),
        .count = steps,
        .request = {sizeof field->request, name, .replace_nan = below(random, 3) == 0,
                    .nan_value = 3},
    };
    int time_axis = field->request.axis = (int)below(random, field->ndim);
    for (int axis = 0; axis < field->ndim; axis++) {
        int64_t longest = axis + 1 == field->ndim ? room : (int64_t)sqrt((double)room);
        field->shape[axis] = axis == time_axis ? steps : 1 + below(random, longest);
        if (axis != time_axis) {
            room /= field->shape[axis];
            field->count *= field->shape[axis];
        }
    }
    if (below(random, 2))
        field->request.dtype = 1 + below(random, PINFEED_BOOL);
    if (below(random, 2)) {
        unsigned axes = (unsigned)below(random, 1 << field->ndim) & ~(1U << time_axis);
        field->scaling = (pinfeed_scaling){sizeof field->scaling, below(random, 2), axes};
        field->request.scaling = &field->scaling;
    }
    draw_values(field, random);
    bool has_file_type = field->dtype != PINFEED_BF16;
    field->request.array = (has_file_type && below(random, 2) ? in_file : in_memory)(field, random);
    cr_assert(field->request.array);
}

/* ---- The reference ---- */

static int64_t cell_of(const drawn_field *field, const int64_t *at)
{
    int64_t cell = 0;
    for (int axis = 0; axis < field->ndim; axis++)
        cell = field->scaling.axes >> axis & 1 ? cell * field->shape[axis] + at[axis] : cell;
    return cell;
}

static void check_statistics(const drawn_field *field, const pinfeed_array_options *options,
                             const pinfeed_scaling *fitted)
{
    struct {
        double count, sum, squares, largest;
    } *cells = calloc((size_t)fitted->count, sizeof *cells);
    for (int64_t n = 0; n < field->count; n++) {
        int64_t at[MOST_AXES] = {0};
        coordinates_of(n, field->ndim, field->shape, at);
        int64_t step = at[field->request.axis], cell = cell_of(field, at);
        double value = field->values[n];
        if (step < options->begin || step >= options->end || isnan(value))
            continue;
        cells[cell].count++; /* these sums are exact */
        cells[cell].sum += value;
        cells[cell].squares += value * value;
        cells[cell].largest = fmax(cells[cell].largest, fabs(value));
    }
    bool same = true;
    for (int64_t cell = 0; cell < fitted->count; cell++) {
        double count = fmax(cells[cell].count, 1), sum = cells[cell].sum;
        bool centred = fitted->method == PINFEED_Z_SCORE;
        double spread =
            centred ? sqrt(cells[cell].squares * count - sum * sum) / count : cells[cell].largest;
        same &= fabs(fitted->offset[cell] - (centred ? sum / count : 0)) < 1e-10 &&
                fabs(fitted->spread[cell] - (spread == 0 ? 1 : spread)) < 1e-10;
    }
    free(cells);
    cr_assert(same);
}

/* `length` is 0 where the field loses its time axis. */
static bool is_sample(const uint8_t *sample, pinfeed_dtype dtype, const drawn_field *field,
                      int64_t first_step, int64_t length, const pinfeed_scaling *scaling)
{
    int time_axis = field->request.axis;
    int64_t shape[MOST_AXES];
    memcpy(shape, field->shape, sizeof shape);
    shape[time_axis] = PF_MAX(length, 1);
    size_t size = pinfeed_dtype_size(dtype);
    for (int64_t n = 0; n < field->count / field->shape[time_axis] * shape[time_axis]; n++) {
        int64_t at[MOST_AXES] = {0}, flat = 0;
        coordinates_of(n, field->ndim, shape, at);
        at[time_axis] += first_step;
        for (int axis = 0; axis < field->ndim; axis++)
            flat = flat * field->shape[axis] + at[axis];
        double value = field->values[flat];
        if (scaling)
            value =
                (value - scaling->offset[cell_of(field, at)]) / scaling->spread[cell_of(field, at)];
        if (isnan(value) && field->request.replace_nan)
            value = field->request.nan_value;
        uint8_t expected[8];
        pf_cast_scalar.narrow(expected, dtype, &value, 1);
        if (memcmp(expected, sample + (size_t)n * size, size) != 0)
            return false;
    }
    return true;
}

/* ---- The cases ---- */

typedef struct drawn_case {
    uint64_t seed;
    pf_random random;
    pinfeed_array_options options;
    drawn_field fields[FIELDS];
    int64_t horizon, first_target, count;
    pinfeed_source *source;
} drawn_case;

static void draw_case(drawn_case *drawn, uint64_t seed, int64_t room)
{
    *drawn = (drawn_case){seed, {pf_mix(seed)}, {sizeof drawn->options}};
    pf_random *random = &drawn->random;
    pinfeed_array_options *options = &drawn->options;
    if (below(random, 3)) {
        options->window = 1 + below(random, 9);
        drawn->horizon = below(random, 4);
        options->horizon = drawn->horizon ? drawn->horizon : PINFEED_OFF;
        options->target_steps = below(random, 4);
        drawn->first_target = options->window + drawn->horizon - 1;
    }
    int64_t span = PF_MAX(options->target_steps, 1);
    options->stride = 1 + below(random, 3) * below(random, 2);
    options->begin = below(random, 2) * below(random, 12);
    drawn->first_target = PF_MAX(drawn->first_target, options->begin);
    options->end = drawn->first_target + span + below(random, 12);
    options->fit_begin = options->begin;
    options->fit_end = options->end;
    for (int64_t t = drawn->first_target; t + span <= options->end; t += options->stride)
        drawn->count++;

    int64_t steps = options->end + below(random, 4);
    draw_field(&drawn->fields[0], "x", steps, room, random);
    draw_field(&drawn->fields[1], "y", steps, 6, random);
    drawn->fields[1].request.role = PINFEED_TARGET;
    pinfeed_error err;
    drawn->source = pinfeed_source_arrays(
        (pinfeed_array_field[]){drawn->fields[0].request, drawn->fields[1].request}, FIELDS,
        options, &err);
    cr_assert(drawn->source, "seed %d: %s", (int)seed, err.message);
    cr_assert_eq(pinfeed_source_count(drawn->source), drawn->count, "seed %d", (int)seed);
    for (const drawn_field *field = drawn->fields; field < drawn->fields + FIELDS; field++) {
        pinfeed_array_close(field->request.array);
        if (field->request.scaling)
            check_statistics(field, options,
                             pinfeed_source_scaling(drawn->source, field->request.name));
    }
}

static void free_case(drawn_case *drawn)
{
    pinfeed_source_close(drawn->source);
    for (int number = 0; number < FIELDS; number++) {
        free(drawn->fields[number].values);
        free(drawn->fields[number].memory);
    }
}

static void check_rows(const drawn_case *drawn, int number, const uint8_t *rows,
                       const int64_t *indices, int64_t count)
{
    const drawn_field *field = &drawn->fields[number];
    const pf_shape *shape = &drawn->source->fields[number].shape;
    int64_t length = number == 0 ? drawn->options.window : drawn->options.target_steps;
    bool same = shape->ndim == field->ndim - (length == 0);
    for (int64_t row = 0; same && row < count; row++) {
        int64_t step = drawn->first_target + indices[row] * drawn->options.stride;
        if (number == 0 && length)
            step = step - drawn->horizon + 1 - length;
        same = is_sample(rows + (size_t)row * pf_shape_bytes(shape), shape->dtype, field, step,
                         length, pinfeed_source_scaling(drawn->source, field->request.name));
    }
    cr_assert(same, "seed %d, field %d", (int)drawn->seed, number);
}

static void check_run(drawn_case *drawn, int slices, int64_t count)
{
    const pinfeed_source *source = drawn->source;
    int64_t indices[64];
    for (int64_t row = 0; row < count; row++) {
        bool follows = row > 0 && below(&drawn->random, 3);
        indices[row] =
            follows ? (indices[row - 1] + 1) % drawn->count : below(&drawn->random, drawn->count);
    }
    pf_column columns[FIELDS];
    for (int number = 0; number < FIELDS; number++) {
        const pf_shape *shape = &source->fields[number].shape;
        size_t size = pf_shape_bytes(shape);
        columns[number] =
            (pf_column){memset(malloc(size * count), 0xa5, size * count), size, shape->dtype};
    }
    pf_run run = {columns,
                  0,
                  count,
                  indices,
                  .slices = slices,
                  .simd = below(&drawn->random, 2) ? pf_simd_best() : PF_SIMD_SCALAR,
                  .cold = below(&drawn->random, 2),
                  .scratch = {malloc(source->scratch_bytes + 1), source->scratch_bytes}};
    pinfeed_error err;
    for (run.slice = slices - 1; run.slice >= 0; run.slice--)
        cr_assert(source->ops->fill(source, &run, &err), "%s", err.message);
    for (int number = 0; number < FIELDS; number++) {
        check_rows(drawn, number, columns[number].data, indices, count);
        free(columns[number].data);
    }
    free(run.scratch.next);
}

Test(array_properties, runs_of_small_samples)
{
    for (uint64_t seed = 0; seed < 1500; seed++) {
        drawn_case drawn;
        draw_case(&drawn, seed, seed % 10 ? 24 : 700);
        check_run(&drawn, 1, 1 + below(&drawn.random, 40));
        free_case(&drawn);
    }
}

Test(array_properties, slices_of_samples_of_many_tiles)
{
    for (uint64_t seed = 10000; seed < 10040; seed++) {
        drawn_case drawn;
        draw_case(&drawn, seed, 50000);
        check_run(&drawn, 2 + (int)below(&drawn.random, 9), 1);
        check_run(&drawn, 1, 3);
        free_case(&drawn);
    }
}

Test(array_properties, shuffled_epochs_of_a_loader)
{
    for (uint64_t seed = 20000; seed < 20060; seed++) {
        drawn_case drawn;
        draw_case(&drawn, seed, 200);
        pinfeed_config config = {.batch_size = 6,
                                 .micro_batch = (int64_t)seed % 4,
                                 .seed = seed,
                                 .shuffle = seed % 3,
                                 .threads = 3};
        test_blob indices = delivered(drawn.source, config, "index");
        cr_assert_eq(indices.size, (size_t)drawn.count * sizeof(int64_t));
        for (int number = 0; number < FIELDS; number++) {
            test_blob rows = delivered(drawn.source, config, drawn.fields[number].request.name);
            check_rows(&drawn, number, rows.data, (const int64_t *)indices.data, drawn.count);
            free(rows.data);
        }
        free(indices.data);
        free_case(&drawn);
    }
}
