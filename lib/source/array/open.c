/* From a path and the command line's options to a source of array files. */
#include "lib/source/array/open.h"

#include <stdlib.h>
#include <string.h>

#include "lib/source/array/source.h"

static bool check_array_options(const pinfeed_array *x, const pinfeed_source_options *options,
                                pinfeed_error *err)
{
    if (!x->table && (options->where || options->row_order))
        return pf_fail(err, PINFEED_ERROR_USAGE, "%s: the option `%s` is for a table; leave it out",
                       x->name, options->where ? "where" : "row_order");
    if (options->labels && options->targets)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "labels and targets are both the field y; give one");
    if (options->time_axis && !options->window)
        return pf_fail(err, PINFEED_ERROR_USAGE, "a time axis needs a window");
    return true;
}

/* One whole number for each sample is a class label. Text has no type, so its values tell. */
static bool choose_role(pinfeed_array_field *y, pinfeed_error *err)
{
    const pinfeed_array *array = y->array;
    const pf_array_view *view = &array->view;
    if (view->ndim > 2 || (view->ndim == 2 && view->shape[1] > 1))
        return true;
    int64_t classes = pf_dtype_is_float(view->dtype) ? -1 : 0;
    if (array->table && !pf_array_count_classes(array, false, &classes, err))
        return false;
    if (classes >= 0) {
        y->role = PINFEED_LABEL;
        y->array->view.ndim = 1; /* a loss function wants [N], not [N, 1] */
    }
    return true;
}

/* Leaves y's array NULL if there is nothing to go with x. */
static bool open_y(pinfeed_array_field *y, const pinfeed_array_field *x,
                   const pinfeed_source_options *options, pf_allowance *allowance,
                   pinfeed_error *err)
{
    const char *path = options->labels    ? options->labels
                       : options->targets ? options->targets
                                          : x->array->labels;
    if (!path) {
        y->array = options->window ? pf_array_retain(x->array) : NULL;
        y->axis = x->axis;
        return true;
    }
    y->array =
        pf_array_read((pf_array_request){path, true, PF_ARRAY_LOAD_LIMIT, options, allowance}, err);
    bool may_be_classes = options->labels || (!options->targets && !options->window);
    return y->array && (!may_be_classes || choose_role(y, err));
}

bool pf_arrays_probe(const char *path, const pinfeed_source_options *options, bool *found,
                     pinfeed_error *err)
{
    (void)options;
    char *file = strdup(path);
    pf_stat there;
    if (!file)
        return pf_fail_memory(err);
    pf_array_cut_member(file, &there);
    *found = !there.cause;
    free(file);
    return true;
}

pinfeed_source *pf_arrays_open(const char *path, const pinfeed_source_options *options,
                               pinfeed_error *err)
{
    pf_allowance allowance = {options->memory};
    pf_array_request inputs = {path, false, PF_ARRAY_LOAD_LIMIT, options, &allowance};
    pinfeed_array_field fields[] = {
        {sizeof *fields, "x", pf_array_read(inputs, err), PINFEED_INPUT, options->time_axis},
        {sizeof *fields, "y", NULL, PINFEED_TARGET},
    };
    pinfeed_array_options cutting = {sizeof cutting, options->window, options->horizon};
    pinfeed_source *source = NULL;
    if (fields[0].array && check_array_options(fields[0].array, options, err) &&
        open_y(&fields[1], &fields[0], options, &allowance, err))
        source = pinfeed_source_arrays(fields, fields[1].array ? 2 : 1, &cutting, err);
    pinfeed_array_close(fields[0].array);
    pinfeed_array_close(fields[1].array);
    return source;
}
