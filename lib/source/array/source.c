/* Making an array source: where each field's samples lie, and what the loader is told of them. */
#include "lib/source/array/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/array/table.h"
#include "lib/source/corrections.h"
#include "workers/base/digest.h"
#include "workers/store/remote/remote.h"

/* In values. An image in a file is read whole into a worker's scratch. */
#define LARGEST_IMAGE (256 * PF_MIB)

enum { IDENTITY_PROBES = 64 };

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

static const pinfeed_scaling *scaling_of(const pinfeed_source *source, const char *field)
{
    const pf_array_source *self = (const pf_array_source *)source;
    for (int number = 0; number < source->field_count; number++) {
        const pf_array_field *candidate = &self->arrays[number];
        if (candidate->statistics && strcmp(candidate->name, field) == 0)
            return &candidate->scaling;
    }
    return NULL;
}

static const pf_source_ops plain_ops = {.fill = pf_array_fill,
                                        .image = pf_array_image,
                                        .check = pf_array_check,
                                        .scaling = scaling_of,
                                        .destroy = destroy};

static const pf_source_ops labelled_ops = {
    .fill = pf_array_fill,
    .image = pf_array_image,
    .check = pf_array_check,
    .label = pf_array_label,
    .scaling = scaling_of,
    .destroy = destroy,
};

/* ---- The samples ---- */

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
                          const pf_cutting *cut, pinfeed_error *err)
{
    const pf_array_view *view = &field->array->view;
    bool windowed = cut->window && role == PINFEED_INPUT;
    int64_t steps = windowed ? cut->window : role == PINFEED_INPUT ? 0 : cut->target_steps;
    int64_t first = cut->first_target - (windowed ? cut->lead : 0);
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

/* Takes the box before it is simplified. An image that is copied reaches the recipe dense. */
static void offer_as_images(pf_array_source *self)
{
    const pf_array_field *field = &self->arrays[0];
    const pf_box_axis *axes = field->box.axes;
    int ndim = field->box.ndim;
    bool planar =
        ndim == 3 && pf_has_channels_first(axes[0].length, axes[1].length, axes[2].length);
    int rows = planar ? 1 : 0, channels = planar ? 0 : 2;
    if ((ndim != 2 && (ndim != 3 || axes[channels].length > PF_MAX_CHANNELS)) ||
        (size_t)field->elements > LARGEST_IMAGE)
        return;

    pinfeed_dtype stored = field->recast.from;
    bool as_is = stored == PINFEED_U8 || stored == PINFEED_U16 || stored == PINFEED_I16;
    pinfeed_dtype dtype = as_is ? stored : PINFEED_F32;
    self->copies_image = field->array->bytes.in_file || dtype != stored || field->recast.swapped ||
                         field->recast.replace_nan;
    ptrdiff_t size = pf_value_size(dtype), strides[3] = {0};
    for (int axis = 0; axis < ndim; axis++)
        strides[axis] = self->copies_image ? axes[axis].step.to * size : axes[axis].step.from;
    pf_field *offer = &self->fields[0];
    offer->kind = PF_FIELD_PIXELS;
    offer->height = (int)axes[rows].length;
    offer->width = (int)axes[rows + 1].length;
    offer->channels = ndim == 3 ? (int)axes[channels].length : 1;
    offer->image_scratch = self->copies_image ? pf_arena_cost((size_t)(field->elements * size)) : 0;
    self->image = (pf_image){NULL,
                             offer->width,
                             offer->height,
                             offer->channels,
                             strides[rows],
                             strides[rows + 1],
                             offer->channels > 1 ? strides[channels] : size,
                             .dtype = dtype};
}

static bool add_classes(pinfeed_source *source, const pinfeed_array_field *labels,
                        pinfeed_error *err)
{
    const pinfeed_array *array = labels->array;
    int64_t count;
    if (!pf_array_count_classes(array, labels->replace_nan, &count, err))
        return false;
    if (count < 0)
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

/* Reading all of an array would take too long, so its shape and a few values stand for it. Takes
 * the box before it is simplified. */
static bool add_to_identity(pinfeed_source *source, const pf_array_field *field, pinfeed_error *err)
{
    const pf_box *box = &field->box;
    uint64_t digest = source->identity;
    for (int axis = 0; axis < box->ndim; axis++)
        digest = pf_digest_number(digest, (uint64_t)box->axes[axis].length);
    pf_random random = {0};
    for (int probe = 0; probe < IDENTITY_PROBES; probe++) {
        int64_t sample = (int64_t)pf_random_below(&random, (uint64_t)source->count);
        int64_t at = field->origin + sample * field->pitch;
        for (const pf_box_axis *axis = box->axes; axis < box->axes + box->ndim; axis++)
            at += (int64_t)pf_random_below(&random, (uint64_t)axis->length) * axis->step.from;
        uint8_t value[sizeof(double)];
        if (!pf_array_read_element(field, at, value, err))
            return false;
        digest = pf_digest_bytes(digest, value, box->element_size);
    }
    source->identity = digest;
    return true;
}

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
    self->base.streams |= array->bytes.in_file;
    self->base.remote |= pf_file_is_remote(&array->bytes.file);
    if (array->bytes.in_file)
        self->base.scratch_bytes = PF_MAX(self->base.scratch_bytes, PF_TILE_BYTES);
    for (int n = 0; n < array->warnings.count; n++)
        pf_warn(&self->base.warnings, "%s: %s", array->name, array->warnings.text[n]);
}

static bool add_field(pf_array_source *self, const pinfeed_array_field *wanted, pf_fitting fitting,
                      pinfeed_error *err)
{
    const pf_cutting *cut = &self->cut;
    int number = self->base.field_count++;
    const pf_array_view *view = &wanted->array->view;
    pf_array_field *field = &self->arrays[number];
    *field = (pf_array_field){
        .array = pf_array_retain(wanted->array),
        .name = strdup(wanted->name),
        .axis = wanted->axis,
        .request = *wanted,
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
    field->request.name = field->name;
    field->request.scaling = NULL;
    pf_field *offer = &self->fields[number];
    *offer = (pf_field){field->name, PF_FIELD_VALUES, {delivered_type(wanted)}, .castable = true};
    offer->table = wanted->array->table;
    if (offer->table && offer->table->overflow.status && !wanted->dtype && !wanted->scaling)
        offer->beyond_f32 = offer->table->overflow.message;
    self->base.corrections |= offer->table && offer->table->is_narrowed ? PF_CORRECTED_COLUMNS : 0;
    bool gives_classes = wanted->role == PINFEED_LABEL && self->base.class_count == 0;
    if ((wanted->scaling && !pf_array_scale(field, wanted->scaling, fitting, err)) ||
        (wanted->role == PINFEED_LABEL && !add_classes(&self->base, wanted, err)) ||
        !place_samples(field, &offer->shape, wanted->role, cut, err) ||
        !pf_array_unroll_statistics(field, err) || !add_to_identity(&self->base, field, err))
        return false;

    if (gives_classes && number > 0 && offer->shape.ndim == 0 &&
        offer->shape.dtype == PINFEED_I64) {
        self->base.label_field = number;
        self->base.ops = &labelled_ops;
    }

    self->fits_itself |= field->is_fitted && !fitting.is_stated;
    account_for(self, number);
    pinfeed_dtype kept = view->dtype == PINFEED_F64 ? PINFEED_F32 : view->dtype;
    if (number == 0 && !cut->window && !wanted->scaling && offer->shape.dtype == kept &&
        kept != PINFEED_BOOL)
        offer_as_images(self);
    pf_box_simplify(&field->box);
    return true;
}

static pinfeed_source *build(const pinfeed_array_field *fields, int count, const pf_cutting *cut,
                             pf_fitting fitting, pinfeed_error *err)
{
    pf_array_source *self = calloc(1, sizeof *self);
    if (!self) {
        pf_error_set_memory(err);
        return NULL;
    }
    pf_source_init(&self->base, &plain_ops);
    self->cut = *cut;
    self->arrays = calloc((size_t)count, sizeof *self->arrays);
    self->base.fields = self->fields = calloc((size_t)count, sizeof *self->fields);
    self->base.count = cut->count;
    self->base.sliceable = true;
    bool ok = (self->arrays && self->fields) || pf_fail_memory(err);
    for (int number = 0; ok && number < count; number++) {
        pinfeed_array_field field = fields[number];
        field.array = pf_array_for_field(&field, fields, count, cut->window, err);
        ok = (field.array && add_field(self, &field, fitting, err)) ||
             pf_array_fail_in_field(&fields[number], err);
        pinfeed_array_close(field.array);
    }
    if (ok)
        return &self->base;
    pinfeed_source_close(&self->base);
    return NULL;
}

/* A range that leaves out earlier samples may be for validation, whose rows must not count. */
static pf_fitting fitting_for(const pf_cutting *cut)
{
    if (cut->fitted.end)
        return (pf_fitting){&cut->fitted, 1, .is_stated = true};
    return (pf_fitting){&cut->range, cut->first_target == cut->lead};
}

pinfeed_source *pinfeed_source_arrays(const pinfeed_array_field *fields, int count,
                                      const pinfeed_array_options *options, pinfeed_error *err)
{
    if (!fields || count < 1) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "an array source needs at least one field");
        return NULL;
    }
    pinfeed_array_field *ours = calloc((size_t)count, sizeof *ours);
    pf_cutting cut;
    bool ok = (ours || pf_fail_memory(err)) && pf_array_read_fields(ours, fields, count, err) &&
              pf_array_read_options(&cut, options, &ours[0], err);
    pinfeed_source *source = ok ? build(ours, count, &cut, fitting_for(&cut), err) : NULL;
    free(ours);
    return source;
}

/* ---- For splits ---- */

const pf_array_source *pf_as_arrays(const pinfeed_source *source)
{
    return source->ops->destroy == destroy ? (const pf_array_source *)source : NULL;
}

pf_timing pf_array_timing(const pf_array_source *self, int64_t index)
{
    int64_t target = self->cut.first_target + index * self->cut.stride;
    return (pf_timing){
        .begin = target - self->cut.lead,
        .first_target = target,
        .end = target + PF_MAX(self->cut.target_steps, 1),
    };
}

/* In the caller's memory a step's address is its time, so that views of one array fall in line. */
pf_timeline pf_array_timeline(const pf_array_source *self)
{
    const pinfeed_array *array = self->arrays[0].array;
    int64_t steps = array->view.shape[self->arrays[0].axis];
    int64_t stride = array->view.strides[self->arrays[0].axis];
    int64_t address = (int64_t)(uintptr_t)array->bytes.data + array->view.origin;
    if (array->name || stride == 0)
        return (pf_timeline){array->name ? array->origin : (uint64_t)address, {0, steps}};
    uint64_t line = pf_digest_number(pf_mix((uint64_t)stride), (uint64_t)(address % stride));
    return (pf_timeline){line, {address / stride, address / stride + steps}};
}

pinfeed_source *pf_array_refit(const pf_array_source *self, pf_fitting fitting, pinfeed_error *err)
{
    int count = self->base.field_count;
    pinfeed_array_field *fields = calloc((size_t)count, sizeof *fields);
    pinfeed_scaling *unfitted = calloc((size_t)count, sizeof *unfitted);
    bool ok = (fields && unfitted) || pf_fail_memory(err);
    for (int number = 0; ok && number < count; number++) {
        const pf_array_field *field = &self->arrays[number];
        unfitted[number] =
            (pinfeed_scaling){sizeof *unfitted, field->scaling.method, field->scaling.axes};
        fields[number] = field->request;
        if (field->statistics)
            fields[number].scaling = field->is_fitted ? &unfitted[number] : &field->scaling;
    }
    pinfeed_source *source = ok ? build(fields, count, &self->cut, fitting, err) : NULL;
    if (source)
        ((pf_array_source *)source)->is_refitted = true;
    free(fields);
    free(unfitted);
    return source;
}
