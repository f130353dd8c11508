/* Reading and checking what the caller asks of an array source. */
#include <inttypes.h>
#include <string.h>

#include "lib/config/sized.h"
#include "lib/source/array/source.h"

/* ---- The fields ---- */

static int64_t steps_of(const pinfeed_array_field *field)
{
    return field->array->view.shape[field->axis];
}

bool pf_array_fail_in_field(const pinfeed_array_field *field, pinfeed_error *err)
{
    if (field->array && field->array->name)
        return pf_fail_in(err, "%s", field->array->name);
    return pf_fail_in(err, "field \"%s\"", field->name);
}

static bool check_field(pinfeed_array_field *field, pinfeed_error *err)
{
    if (!field->array)
        return pf_fail(err, PINFEED_ERROR_USAGE, "its array is NULL");
    const pf_array_view *view = &field->array->view;
    if (field->axis < -view->ndim || field->axis >= view->ndim)
        return pf_fail(err, PINFEED_ERROR_USAGE, "there is no axis %d among the %d of %s",
                       field->axis, view->ndim, pf_shape_text_of(view).text);
    if (field->axis < 0)
        field->axis += view->ndim;
    if ((unsigned)field->role > PINFEED_LABEL)
        return pf_fail(err, PINFEED_ERROR_USAGE, "%d is not a role", (int)field->role);
    if (field->dtype && !pinfeed_dtype_size(field->dtype))
        return pf_fail(err, PINFEED_ERROR_USAGE, "dtype %d is not a type", (int)field->dtype);
    if (field->role == PINFEED_LABEL && field->scaling)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "class labels cannot be scaled; use PINFEED_TARGET");
    return true;
}

static bool check_name(const pinfeed_array_field *fields, int number, pinfeed_error *err)
{
    const char *name = fields[number].name;
    if (!name || !name[0])
        return pf_fail(err, PINFEED_ERROR_USAGE, "field %d has no name", number);
    bool taken = strcmp(name, "index") == 0;
    for (int other = 0; other < number; other++)
        taken |= strcmp(name, fields[other].name) == 0;
    return !taken || pf_fail(err, PINFEED_ERROR_USAGE, "a batch already has a field \"%s\"", name);
}

static bool check_agreement(const pinfeed_array_field *field, const pinfeed_array_field *first,
                            pinfeed_error *err)
{
    if (steps_of(field) == steps_of(first))
        return true;
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "the shapes disagree: it has %" PRId64 " steps or samples on axis %d of %s, but "
                   "%s has %" PRId64 " on axis %d of %s",
                   steps_of(field), field->axis, pf_shape_text_of(&field->array->view).text,
                   first->array->name ? first->array->name : first->name, steps_of(first),
                   first->axis, pf_shape_text_of(&first->array->view).text);
}

/* The caller's structs may be of another size than ours, so their own size steps through them. */
bool pf_array_read_fields(pinfeed_array_field *fields, const pinfeed_array_field *theirs, int count,
                          pinfeed_error *err)
{
    for (int number = 0; number < count; number++) {
        pinfeed_array_field *field = &fields[number];
        const void *next = (const uint8_t *)theirs + (size_t)number * fields[0].size;
        if (!pf_sized_read(field, sizeof *field, next, "pinfeed_array_field", err) ||
            !check_name(fields, number, err))
            return false;
        if (!check_field(field, err) || !check_agreement(field, &fields[0], err))
            return pf_array_fail_in_field(field, err);
    }
    return true;
}

/* ---- The options ---- */

static bool check_options(const pinfeed_array_options *options, pinfeed_error *err)
{
    const struct {
        const char *name;
        int64_t value;
    } counts[] = {
        {"window", options->window},
        {"horizon", options->horizon == PINFEED_OFF ? 0 : options->horizon},
        {"target_steps", options->target_steps},
        {"stride", options->stride},
        {"begin", options->begin},
        {"end", options->end},
        {"fit_begin", options->fit_begin},
        {"fit_end", options->fit_end},
    };
    for (size_t n = 0; n < PF_COUNT(counts); n++) {
        if (counts[n].value < 0)
            return pf_fail(err, PINFEED_ERROR_USAGE, "%s is %" PRId64 "; it cannot be negative",
                           counts[n].name, counts[n].value);
    }
    if (!options->window && (options->horizon || options->target_steps))
        return pf_fail(err, PINFEED_ERROR_USAGE, "%s needs a window",
                       options->horizon ? "horizon" : "target_steps");
    return true;
}

static bool plan_cutting(const pinfeed_array_options *options, const pinfeed_array_field *first,
                         pf_cutting *cut, pinfeed_error *err)
{
    int64_t steps = steps_of(first);
    *cut = (pf_cutting){
        .window = options->window,
        .horizon = options->horizon == PINFEED_OFF ? 0 : PF_MAX(options->horizon, 1),
        .target_steps = options->target_steps,
        .stride = PF_CLAMP(options->stride, 1, steps),
        .range = {options->begin, options->end ? options->end : steps},
    };
    int64_t span = PF_MAX(cut->target_steps, 1);
    size_t lead = cut->window ? pf_add((size_t)cut->window - 1, (size_t)cut->horizon) : 0;
    if (pf_add(lead, (size_t)span) > (size_t)steps)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "a window of %" PRId64 " with a horizon of %" PRId64 " needs %zu steps, but "
                       "axis %d of %s has %" PRId64,
                       cut->window, cut->horizon, pf_add(lead, (size_t)span), first->axis,
                       pf_shape_text_of(&first->array->view).text, steps);
    if (cut->range.end > steps)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the range ends at %" PRId64 ", but there are %" PRId64 " steps",
                       cut->range.end, steps);
    cut->lead = (int64_t)lead;
    cut->first_target = PF_MAX(cut->range.begin, cut->lead);
    if (cut->first_target > cut->range.end - span)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the range from %" PRId64 " up to %" PRId64
                       " holds no sample: targets start "
                       "at step %zu, and a sample has %" PRId64,
                       cut->range.begin, cut->range.end, lead, span);
    cut->count = (cut->range.end - span - cut->first_target) / cut->stride + 1;
    return true;
}

static bool plan_fitting(const pinfeed_array_options *options, int64_t steps, pf_cutting *cut,
                         pinfeed_error *err)
{
    if (!options->fit_begin && !options->fit_end)
        return true;
    cut->fitted = (pf_steps){options->fit_begin, options->fit_end ? options->fit_end : steps};
    return (cut->fitted.begin < cut->fitted.end && cut->fitted.end <= steps) ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "fit_begin is %" PRId64 " and fit_end is %" PRId64
                   "; they must rise, within the %" PRId64 " steps",
                   cut->fitted.begin, cut->fitted.end, steps);
}

bool pf_array_read_options(pf_cutting *cut, const pinfeed_array_options *theirs,
                           const pinfeed_array_field *first, pinfeed_error *err)
{
    pinfeed_array_options options;
    return pf_sized_read(&options, sizeof options, theirs, "pinfeed_array_options", err) &&
           check_options(&options, err) &&
           ((plan_cutting(&options, first, cut, err) &&
             plan_fitting(&options, steps_of(first), cut, err)) ||
            pf_array_fail_in_field(first, err));
}
