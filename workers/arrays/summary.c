#include "workers/arrays/summary.h"

#include <math.h>
#include <stdlib.h>

#include "workers/arrays/recast.h"
#include "workers/base/size.h"

enum { CHUNK = 512 };

typedef struct summing {
    pf_recast to_double;
    pf_summary *cells;
} summing;

static bool is_fractional(double value)
{
    return !isnan(value) && (fabs(value) >= 0x1p63 || value != (double)(int64_t)value);
}

/* Chan's update, which never subtracts one large sum from another. */
static inline void merge(pf_summary *into, pf_summary more)
{
    into->has_nan |= more.has_nan;
    into->fractional |= more.fractional;
    if (more.count == 0)
        return;
    if (into->count == 0)
        into->low = into->high = more.low;
    double distance = more.mean - into->mean;
    double weight = more.count / (into->count + more.count);
    into->mean += distance * weight;
    into->squares += more.squares + into->count * weight * distance * distance;
    into->count += more.count;
    into->low = PF_MIN(into->low, more.low);
    into->high = PF_MAX(into->high, more.high);
}

static pf_summary summary_of(const double *values, int64_t count)
{
    pf_summary all = {.low = INFINITY, .high = -INFINITY};
    double sum = 0;
    for (int64_t at = 0; at < count; at++) {
        all.fractional = all.fractional || is_fractional(values[at]);
        all.has_nan |= isnan(values[at]) != 0;
        if (!isfinite(values[at]))
            continue;
        all.count++;
        sum += values[at];
        all.low = PF_MIN(all.low, values[at]);
        all.high = PF_MAX(all.high, values[at]);
    }
    all.mean = sum / PF_MAX(all.count, 1);
    for (int64_t at = 0; at < count; at++) {
        if (isfinite(values[at]))
            all.squares += (values[at] - all.mean) * (values[at] - all.mean);
    }
    return all;
}

static void add_line(void *context, const pf_line *line)
{
    summing *sums = context;
    for (int64_t done = 0; done < line->length; done += CHUNK) {
        double values[CHUNK];
        pf_line part = pf_line_part(line, done, PF_MIN(CHUNK, line->length - done));
        pf_recast_line(&sums->to_double, &part, values);
        if (part.step.cell == 0) {
            merge(&sums->cells[part.cell], summary_of(values, part.length));
            continue;
        }
        for (int64_t at = 0; at < part.length; at++) {
            double value = values[at];
            merge(&sums->cells[part.cell + at * part.step.cell],
                  (pf_summary){isfinite(value) ? 1 : 0, value, 0, value, value, isnan(value),
                               is_fractional(value)});
        }
    }
}

bool pf_summarise(const pf_storage *bytes, const pf_array_view *view, const int64_t *cell_steps,
                  pf_summary *cells, pinfeed_error *err)
{
    pf_box box = {pinfeed_dtype_size(view->dtype), view->ndim};
    for (int axis = 0; axis < view->ndim; axis++)
        box.axes[axis] =
            (pf_box_axis){view->shape[axis], {view->strides[axis], 0, cell_steps[axis]}};
    pf_box_sort(&box);
    pf_tiling tiling;
    pf_tiling_plan(&tiling, box, bytes->in_file);

    summing sums = {
        .to_double = {view->dtype, PINFEED_F64, view->swapped,
                      .kernels = pf_cast_kernels_for(pf_simd_best())},
        .cells = cells,
    };
    pf_box_walk walk = {&tiling, bytes, view->origin, 0, 1, malloc(PF_TILE_BYTES), add_line, &sums};
    if (!walk.tile)
        return pf_fail_memory(err);
    bool ok = pf_box_walk_run(&walk, err);
    free(walk.tile);
    return ok;
}
