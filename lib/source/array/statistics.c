/* What a source learns from a pass over an array: how to scale it, and how many classes it has. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "lib/config/sized.h"
#include "lib/source/array/source.h"
#include "workers/arrays/summary.h"

enum { SHORT_LINE = 64, MOST_UNROLLED = 1 << 15 };

/* Numbers the cells, row-major over the chosen axes, and gives their count. */
static int64_t number_cells(pf_array_field *field)
{
    const pf_array_view *view = &field->array->view;
    int64_t count = 1;
    for (int axis = view->ndim - 1; axis >= 0; axis--) {
        if (field->scaling.axes >> axis & 1) {
            field->cell_steps[axis] = count;
            count *= view->shape[axis];
        }
    }
    return count;
}

static bool check_request(const pf_array_field *field, pinfeed_error *err)
{
    const pinfeed_scaling *scaling = &field->scaling;
    int ndim = field->array->view.ndim;
    if (scaling->method != PINFEED_Z_SCORE && scaling->method != PINFEED_MAX_ABS)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "scaling method %d is not PINFEED_Z_SCORE or PINFEED_MAX_ABS",
                       (int)scaling->method);
    if (scaling->axes >> ndim)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "scaling axes 0x%x go beyond its %d; bit n stands for axis n", scaling->axes,
                       ndim);
    if (scaling->axes >> field->axis & 1)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "scaling axes 0x%x include axis %d, which counts its samples or steps; name "
                       "the axes that keep their own statistics, bit n for axis n",
                       scaling->axes, field->axis);
    if (scaling->offset && !scaling->spread)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "its saved statistics have an offset but no spread");
    return true;
}

static bool copy_saved(const pinfeed_scaling *saved, int64_t count, double *offsets,
                       double *spreads, pinfeed_error *err)
{
    if (saved->count != count)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "it has %" PRId64 " saved statistics, but its scaling axes need %" PRId64,
                       saved->count, count);
    for (int64_t cell = 0; cell < count; cell++) {
        offsets[cell] = saved->offset ? saved->offset[cell] : 0;
        spreads[cell] = saved->spread[cell];
    }
    return true;
}

static bool fit(const pf_array_field *field, pf_fitting fitting, int64_t count, double *offsets,
                double *spreads, pinfeed_error *err)
{
    if (fitting.count == 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "its range starts late, as one for validation does, and would get other "
                       "statistics than training has; give it the training source's scaling, or "
                       "name the steps to fit to, with fit_begin and fit_end");
    if (field->array->is_held_out && !fitting.is_stated)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "it is a validation or test split, and would get other statistics than "
                       "training has; give it the training source's scaling, or to fit to its own "
                       "steps, set fit_end to their number");
    pf_summary *cells = calloc((size_t)count, sizeof *cells);
    if (!cells)
        return pf_fail_memory(err);
    bool ok = true;
    for (size_t i = 0; ok && i < fitting.count; i++) {
        pf_array_view view = field->array->view;
        view.origin += fitting.stretches[i].begin * view.strides[field->axis];
        view.shape[field->axis] = fitting.stretches[i].end - fitting.stretches[i].begin;
        ok = pf_summarise(&field->array->bytes, &view, field->cell_steps, cells, err);
    }
    for (int64_t cell = 0; ok && cell < count; cell++) {
        const pf_summary *seen = &cells[cell];
        /* Rounding must not give a constant a tiny spread, which would blow other values up. */
        bool constant = seen->low == seen->high;
        if (field->scaling.method == PINFEED_MAX_ABS) {
            spreads[cell] = fmax(-seen->low, seen->high);
        } else {
            offsets[cell] = constant ? seen->low : seen->mean;
            spreads[cell] = constant ? 0 : sqrt(seen->squares / seen->count);
        }
    }
    free(cells);
    return ok;
}

bool pf_array_scale(pf_array_field *field, const pinfeed_scaling *wanted, pf_fitting fitting,
                    pinfeed_error *err)
{
    pinfeed_scaling *scaling = &field->scaling;
    if (!pf_sized_read(scaling, sizeof *scaling, wanted, "pinfeed_scaling", err) ||
        !check_request(field, err))
        return false;
    int64_t count = number_cells(field);
    field->statistics = calloc((size_t)count, 2 * sizeof(double));
    if (!field->statistics)
        return pf_fail_memory(err);
    double *offsets = field->statistics, *spreads = offsets + count;
    field->is_fitted = !scaling->spread;
    if (scaling->spread ? !copy_saved(scaling, count, offsets, spreads, err)
                        : !fit(field, fitting, count, offsets, spreads, err))
        return false;

    for (int64_t cell = 0; cell < count; cell++) {
        if (!isfinite(offsets[cell]) || !isfinite(spreads[cell]))
            return pf_fail(err, scaling->spread ? PINFEED_ERROR_USAGE : PINFEED_ERROR_DATA,
                           "statistic %" PRId64
                           " is not finite: its offset is %g, and its spread %g",
                           cell, offsets[cell], spreads[cell]);
        if (spreads[cell] == 0)
            spreads[cell] = 1;
    }
    *scaling =
        (pinfeed_scaling){sizeof *scaling, scaling->method, scaling->axes, count, offsets, spreads};
    field->recast.offsets = offsets;
    field->recast.spreads = spreads;
    return true;
}

/* When the statistics advance with the elements, the lines join into one. */
bool pf_array_unroll_statistics(pf_array_field *field, pinfeed_error *err)
{
    pf_box *box = &field->box;
    if (field->scaling.count < 2 || box->ndim < 2 || field->elements > MOST_UNROLLED ||
        box->axes[box->ndim - 1].length >= SHORT_LINE)
        return true;
    double *offsets = field->unrolled = calloc((size_t)field->elements, 2 * sizeof(double));
    if (!offsets)
        return pf_fail_memory(err);
    double *spreads = offsets + field->elements;
    for (int64_t element = 0; element < field->elements; element++) {
        int64_t cell = 0;
        for (const pf_box_axis *axis = box->axes; axis < box->axes + box->ndim; axis++)
            cell += element / axis->step.to % axis->length * axis->step.cell;
        offsets[element] = field->scaling.offset[cell];
        spreads[element] = field->scaling.spread[cell];
    }
    for (pf_box_axis *axis = box->axes; axis < box->axes + box->ndim; axis++)
        axis->step.cell = axis->step.to;
    field->recast.offsets = offsets;
    field->recast.spreads = spreads;
    return true;
}

bool pf_array_count_classes(const pinfeed_array *array, bool allow_nan, int64_t *count,
                            pinfeed_error *err)
{
    static const int64_t one_cell[PINFEED_MAX_DIMS];
    pf_summary all = {0};
    if (!pf_summarise(&array->bytes, &array->view, one_cell, &all, err))
        return false;
    bool whole = !all.fractional && (allow_nan || !all.has_nan);
    *count = !whole ? -1 : all.high < 0 ? 0 : (int64_t)all.high + 1;
    return true;
}
