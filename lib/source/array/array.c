#include "lib/source/array/array.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pinfeed_array *pf_array_new(pinfeed_error *err)
{
    pinfeed_array *array = calloc(1, sizeof *array);
    if (array)
        atomic_init(&array->references, 1);
    else
        pf_error_set_memory(err);
    return array;
}

pinfeed_array *pf_array_retain(pinfeed_array *array)
{
    atomic_fetch_add(&array->references, 1);
    return array;
}

static void free_class_names(pinfeed_array *array)
{
    while (array->class_count > 0)
        free(array->class_names[--array->class_count]);
    free(array->class_names);
    array->class_names = NULL;
}

bool pf_array_name_classes(pinfeed_array *array, const pf_names *names, pinfeed_error *err)
{
    free_class_names(array);
    bool ok = names->count == 0 ||
              (array->class_names = calloc(names->count, sizeof *array->class_names));
    for (size_t n = 0; ok && n < names->count; n++)
        ok = (array->class_names[array->class_count++] = strdup(pf_names_at(names, n)));
    return ok || pf_fail_memory(err);
}

void pinfeed_array_close(pinfeed_array *array)
{
    if (!array || atomic_fetch_sub(&array->references, 1) > 1)
        return;
    free_class_names(array);
    free(array->labels);
    free(array->table);
    free(array->name);
    pf_storage_close(&array->bytes);
    free(array);
}

void pf_array_publish(pinfeed_array *array)
{
    const pf_array_view *view = &array->view;
    array->info = (pinfeed_array_info){view->dtype, view->ndim};
    memcpy(array->info.shape, view->shape, (size_t)view->ndim * sizeof *view->shape);
}

const pinfeed_array_info *pinfeed_describe_array(const pinfeed_array *array)
{
    return &array->info;
}

bool pf_array_name(char **name, const char *path, const char *member, pinfeed_error *err)
{
    char *joined;
    if (asprintf(&joined, "%s%s%s", path, member ? ":" : "", member ? member : "") < 0)
        return pf_fail_memory(err);
    free(*name);
    *name = joined;
    return true;
}

static bool set_strides(pf_array_view *view, const int64_t *strides, pinfeed_error *err)
{
    size_t reach = 0;
    for (int axis = 0; axis < view->ndim; axis++) {
        size_t magnitude = strides[axis] < 0 ? -(size_t)strides[axis] : (size_t)strides[axis];
        view->strides[axis] = view->shape[axis] > 1 ? strides[axis] : 0;
        reach = pf_add(reach, pf_mul(magnitude, (size_t)view->shape[axis] - 1));
        if (reach > PTRDIFF_MAX / 2)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "axis %d overflows: it has %" PRId64 " steps of %" PRId64 " bytes", axis,
                           view->shape[axis], strides[axis]);
    }
    return true;
}

static bool describe_memory(pf_array_view *view, const int64_t *shape, const int64_t *strides,
                            pinfeed_error *err)
{
    if (!pinfeed_dtype_size(view->dtype))
        return pf_fail(err, PINFEED_ERROR_USAGE, "dtype %d is not a type", (int)view->dtype);
    if (view->ndim < 1 || view->ndim > PINFEED_MAX_DIMS)
        return pf_fail(err, PINFEED_ERROR_USAGE, "ndim is %d; it must be from 1 to %d", view->ndim,
                       PINFEED_MAX_DIMS);
    memcpy(view->shape, shape, (size_t)view->ndim * sizeof *shape);
    uint64_t size;
    return pf_array_view_make_dense(view, false, &size, err) &&
           (!strides || set_strides(view, strides, err));
}

pinfeed_array *pinfeed_array_wrap(const void *data, pinfeed_dtype dtype, int ndim,
                                  const int64_t *shape, const int64_t *byte_strides,
                                  pinfeed_error *err)
{
    pf_array_view view = {.dtype = dtype, .ndim = ndim};
    bool ok = data && shape
                  ? describe_memory(&view, shape, byte_strides, err)
                  : pf_fail(err, PINFEED_ERROR_USAGE, "%s is NULL", data ? "shape" : "data");
    if (!ok) {
        pf_error_prefix(err, "pinfeed_array_wrap");
        if (err)
            err->status = PINFEED_ERROR_USAGE;
        return NULL;
    }
    pinfeed_array *array = pf_array_new(err);
    if (array) {
        array->bytes.data = data;
        array->view = view;
        pf_array_publish(array);
    }
    return array;
}
