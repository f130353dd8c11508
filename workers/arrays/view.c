#include "workers/arrays/view.h"

#include <inttypes.h>
#include <stdio.h>

#include "workers/base/size.h"

/* Leaves room to widen every element to 8 bytes. */
#define LARGEST_ARRAY (UINT64_C(1) << 59)

pf_shape_text pf_shape_text_of(const pf_array_view *view)
{
    pf_shape_text shape = {"[]"};
    size_t used = 1;
    for (int axis = 0; axis < view->ndim; axis++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%" PRId64 "%s",
                                 view->shape[axis], axis + 1 < view->ndim ? ", " : "]");
    return shape;
}

bool pf_array_view_make_dense(pf_array_view *view, bool column_major, uint64_t *size,
                              pinfeed_error *err)
{
    if (view->ndim == 0)
        return pf_fail(err, PINFEED_ERROR_DATA, "it is a single number, with no axis of samples");
    *size = pinfeed_dtype_size(view->dtype);
    for (int step = 0; step < view->ndim; step++) {
        int axis = column_major ? step : view->ndim - 1 - step;
        if (view->shape[axis] < 1)
            return pf_fail(err, PINFEED_ERROR_DATA, "the shape %s has no elements",
                           pf_shape_text_of(view).text);
        view->strides[axis] = (int64_t)*size;
        *size = pf_mul(*size, (size_t)view->shape[axis]);
        if (*size > LARGEST_ARRAY)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "the size of %s %s overflows: the limit is %" PRIu64 " bytes",
                           pinfeed_dtype_name(view->dtype), pf_shape_text_of(view).text,
                           LARGEST_ARRAY);
    }
    return true;
}

bool pf_array_view_fill_file(pf_array_view *view, bool column_major, uint64_t file_size,
                             pinfeed_error *err)
{
    uint64_t stated;
    if (!pf_array_view_make_dense(view, column_major, &stated, err))
        return false;
    uint64_t found = file_size - (uint64_t)view->origin;
    if (found != stated)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%sthe header says %s %s, which is %" PRIu64 " bytes, but %" PRIu64
                       " follow it",
                       found < stated ? "truncated: " : "", pinfeed_dtype_name(view->dtype),
                       pf_shape_text_of(view).text, stated, found);
    return true;
}

static bool is_grey_or_rgb(int64_t channels)
{
    return channels == 1 || channels == 3;
}

bool pf_has_channels_first(int64_t first, int64_t middle, int64_t last)
{
    if (is_grey_or_rgb(first) || is_grey_or_rgb(last))
        return !is_grey_or_rgb(last);
    bool either = first <= PINFEED_MAX_CHANNELS && last <= PINFEED_MAX_CHANNELS;
    bool square = (first == middle) != (middle == last);
    return either && square ? middle == last : first < last;
}
