/* Making an array source: checking the fields, and working out where each one's samples lie. */
#include "lib/source/array_source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/sized.h"

/* An image in a file is read whole into a worker's scratch. */
#define LARGEST_IMAGE (256 * PF_MIB)

static void destroy(pinfeed_source *source)
{
    pf_array_source *self = (pf_array_source *)source;
    for (int number = 0; number < source->field_count; number++) {
        pinfeed_array_close(self->arrays[number].array);
        free(self->arrays[number].name);
        free(self->arrays[number].statistics);
        free(self->arrays[number].unrolled);
    }
    free(self->arrays);
    free(self->fields);
    free(self);
}

static const pf_source_ops ops = {
    .fill = pf_array_fill, .image = pf_array_image, .destroy = destroy};

/* ---- The fields as they were asked for ---- */

static int64_t steps_of(const pinfeed_array_field *field)
{
    return field->array->view.shape[field->axis];
}

static bool fail_in_field(const pinfeed_array_field *field, pinfeed_error *err)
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
static bool read_fields(pinfeed_array_field *fields, const pinfeed_array_field *theirs, int count,
                        pinfeed_error *err)
{
    for (int number = 0; number < count; number++) {
        pinfeed_array_field *field = &fields[number];
        const void *next = (const uint8_t *)theirs + (size_t)number * fields[0].size;
        if (!pf_sized_read(field, sizeof *field, next, "pinfeed_array_field", err) ||
            !check_name(fields, number, err))
            return false;
        if (!check_field(field, err) || !check_agreement(field, &fields[0], err))
            return fail_in_field(field, err);
    }
    return true;
}

/* ---- The samples ---- */

/* The options with their defaults filled in, and what follows from them. */
typedef struct cutting {
    int64_t window, horizon, target_steps, stride;
    pf_steps range;
    int64_t first_target, count;
} cutting;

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
                         cutting *cut, pinfeed_error *err)
{
    int64_t steps = steps_of(first);
    *cut = (cutting){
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
    cut->first_target = PF_MAX(cut->range.begin, (int64_t)lead);
    if (cut->first_target > cut->range.end - span)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the range from %" PRId64 " up to %" PRId64
                       " holds no sample: targets start "
                       "at step %zu, and a sample has %" PRId64,
                       cut->range.begin, cut->range.end, lead, span);
    cut->count = (cut->range.end - span - cut->first_target) / cut->stride + 1;
    return true;
}

static pinfeed_dtype delivered_type(const pinfeed_array_field *wanted)
{
    pinfeed_dtype stored = wanted->array->view.dtype;
    if (wanted->dtype)
        return wanted->dtype;
    if (wanted->role == PINFEED_LABEL)
        return PINFEED_I64;
    bool becomes_f32 = stored == PINFEED_F64 || (wanted->scaling && !pf_dtype_is_float(stored));
    return becomes_f32 ? PINFEED_F32 : stored;
}

static bool place_samples(pf_array_field *field, pf_shape *shape, pinfeed_role role,
                          const cutting *cut, pinfeed_error *err)
{
    const pf_array_view *view = &field->array->view;
    bool windowed = cut->window && role == PINFEED_INPUT;
    int64_t steps = windowed ? cut->window : role == PINFEED_INPUT ? 0 : cut->target_steps;
    int64_t first = cut->first_target - (windowed ? cut->horizon + cut->window - 1 : 0);
    field->origin = view->origin + first * view->strides[field->axis];
    field->pitch = cut->stride * view->strides[field->axis];
    if (steps && view->ndim == PINFEED_MAX_DIMS)
        return pf_fail(err, PINFEED_ERROR_DATA, "a batch would have %d axes, and the limit is %d",
                       view->ndim + 1, PINFEED_MAX_DIMS);

    pf_box *box = &field->box;
    box->element_size = pinfeed_dtype_size(view->dtype);
    for (int axis = 0; axis < view->ndim; axis++) {
        int64_t length = axis == field->axis ? steps : view->shape[axis];
        if (length > 0)
            box->axes[box->ndim++] =
                (pf_box_axis){length, {view->strides[axis], 0, field->cell_steps[axis]}};
    }
    shape->ndim = box->ndim;
    field->elements = 1;
    for (int axis = box->ndim - 1; axis >= 0; axis--) {
        shape->dims[axis] = box->axes[axis].length;
        box->axes[axis].step.to = field->elements;
        field->elements *= box->axes[axis].length;
    }
    return true;
}

/* ---- Images and labels ---- */

static bool is_channel_count(int64_t length)
{
    return length == 1 || length == 3;
}

/* Takes the box before it is simplified. An image from a file reaches the recipe dense. */
static void offer_as_images(pf_array_source *self)
{
    const pf_array_field *field = &self->arrays[0];
    const pf_box_axis *axes = field->box.axes;
    int ndim = field->box.ndim;
    bool interleaved = ndim == 3 && is_channel_count(axes[2].length);
    bool planar = ndim == 3 && !interleaved && is_channel_count(axes[0].length);
    if ((ndim != 2 && !interleaved && !planar) || (size_t)field->elements > LARGEST_IMAGE)
        return;

    bool in_file = field->array->bytes.in_file;
    ptrdiff_t strides[3] = {0, 0, 1};
    for (int axis = 0; axis < ndim; axis++)
        strides[axis] = in_file ? axes[axis].step.to : axes[axis].step.from;
    int rows = planar ? 1 : 0, channels = planar ? 0 : 2;
    pf_field *offer = &self->fields[0];
    offer->kind = PF_FIELD_PIXELS;
    offer->height = (int)axes[rows].length;
    offer->width = (int)axes[rows + 1].length;
    offer->channels = ndim == 3 ? (int)axes[channels].length : 1;
    self->image = (pf_image){NULL,
                             offer->width,
                             offer->height,
                             offer->channels,
                             strides[rows],
                             strides[rows + 1],
                             offer->channels > 1 ? strides[channels] : 1};
    if (in_file)
        self->base.scratch_bytes += pf_arena_cost((size_t)field->elements);
}

static bool add_classes(pinfeed_source *source, const pinfeed_array_field *labels,
                        pinfeed_error *err)
{
    const pinfeed_array *array = labels->array;
    int64_t count;
    bool whole;
    if (!pf_array_count_classes(array, &count, &whole, err))
        return false;
    if (!whole && !labels->replace_nan)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "class labels must be whole numbers, and some are not; use PINFEED_TARGET");
    if (source->class_count == 0) {
        source->class_count = PF_MAX(count, array->class_count);
        source->class_names =
            array->class_count >= count ? (const char *const *)array->class_names : NULL;
    }
    return true;
}

/* ---- The source ---- */

static void account_for(pf_array_source *self, int number)
{
    const pf_array_field *field = &self->arrays[number];
    const pinfeed_array *array = field->array;
    int64_t pairs = field->scaling.count + (field->unrolled ? field->elements : 0);
    self->base.resident_bytes += (size_t)pairs * 2 * sizeof(double);
    for (int other = 0; other < number; other++) {
        if (self->arrays[other].array == array)
            return;
    }
    self->base.resident_bytes += array->bytes.owned ? array->bytes.size : 0;
    if (array->bytes.in_file)
        self->base.scratch_bytes = PF_MAX(self->base.scratch_bytes, PF_TILE_BYTES);
    for (int n = 0; n < array->warnings.count; n++)
        pf_warn(&self->base.warnings, "%s: %s", array->name, array->warnings.text[n]);
}

static bool add_field(pf_array_source *self, const pinfeed_array_field *wanted, const cutting *cut,
                      pinfeed_error *err)
{
    int number = self->base.field_count++;
    const pf_array_view *view = &wanted->array->view;
    pf_array_field *field = &self->arrays[number];
    *field = (pf_array_field){
        .array = pf_array_retain(wanted->array),
        .name = strdup(wanted->name),
        .axis = wanted->axis,
        .recast =
            {
                .from = view->dtype,
                .swapped = view->swapped,
                .replace_nan = wanted->replace_nan && pf_dtype_is_float(view->dtype),
                .nan_value = wanted->nan_value,
            },
    };
    if (!field->name)
        return pf_fail_memory(err);
    pf_field *offer = &self->fields[number];
    *offer = (pf_field){field->name, PF_FIELD_VALUES, {delivered_type(wanted)}, .castable = true};
    if ((wanted->scaling && !pf_array_scale(field, wanted->scaling, cut->range, err)) ||
        (wanted->role == PINFEED_LABEL && !add_classes(&self->base, wanted, err)) ||
        !place_samples(field, &offer->shape, wanted->role, cut, err) ||
        !pf_array_unroll_statistics(field, err))
        return false;

    account_for(self, number);
    if (number == 0 && !cut->window && !wanted->scaling && view->dtype == PINFEED_U8 &&
        offer->shape.dtype == PINFEED_U8)
        offer_as_images(self);
    pf_box_simplify(&field->box);
    return true;
}

static bool build(pf_array_source *self, const pinfeed_array_field *fields, int count,
                  const pinfeed_array_options *theirs, pinfeed_error *err)
{
    pinfeed_array_options options;
    cutting cut;
    if (!pf_sized_read(&options, sizeof options, theirs, "pinfeed_array_options", err) ||
        !check_options(&options, err))
        return false;
    if (!plan_cutting(&options, &fields[0], &cut, err))
        return fail_in_field(&fields[0], err);

    self->arrays = calloc((size_t)count, sizeof *self->arrays);
    self->fields = calloc((size_t)count, sizeof *self->fields);
    if (!self->arrays || !self->fields)
        return pf_fail_memory(err);
    self->base.fields = self->fields;
    self->base.count = cut.count;
    self->base.sliceable = true;
    for (int number = 0; number < count; number++) {
        if (!add_field(self, &fields[number], &cut, err))
            return fail_in_field(&fields[number], err);
    }
    return true;
}

pinfeed_source *pinfeed_source_arrays(const pinfeed_array_field *fields, int count,
                                      const pinfeed_array_options *options, pinfeed_error *err)
{
    if (!fields || count < 1) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "an array source needs at least one field");
        return NULL;
    }
    pf_array_source *self = calloc(1, sizeof *self);
    pinfeed_source *source = (pinfeed_source *)self;
    if (source)
        pf_source_init(source, &ops);
    pinfeed_array_field *ours = calloc((size_t)count, sizeof *ours);
    bool ok = self && ours
                  ? read_fields(ours, fields, count, err) && build(self, ours, count, options, err)
                  : pf_fail_memory(err);
    free(ours);
    if (ok)
        return source;
    pinfeed_source_close(source);
    return NULL;
}

const pinfeed_scaling *pinfeed_source_scaling(const pinfeed_source *source, const char *field)
{
    const pf_array_source *self = (const pf_array_source *)source;
    for (int number = 0; source->ops == &ops && field && number < source->field_count; number++) {
        const pf_array_field *candidate = &self->arrays[number];
        if (candidate->statistics && strcmp(candidate->name, field) == 0)
            return &candidate->scaling;
    }
    return NULL;
}
