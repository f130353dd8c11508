/* Arrays: numbers that the source writes straight into the slot. */
#include <string.h>

#include "lib/sample/outputs/kinds.h"
#include "lib/source/array/table.h"
#include "lib/source/fields/coordinates.h"

static bool suits(const pf_pipeline *pipeline, const pf_field *field, const pinfeed_output *wanted)
{
    (void)pipeline, (void)field, (void)wanted;
    return true;
}

/* A table of arrays takes no types, so only `outputs` can declare its columns. */
static bool check_table(const pf_field *field, const pf_output *image, pinfeed_error *err)
{
    for (size_t at = 0; field->table && at < field->table->width; at++) {
        const char *name = field->table->columns[at].name;
        if (pf_named_like_coordinates(pf_cell_of(name)))
            return pf_fail(
                err, PINFEED_ERROR_USAGE,
                "the column \"%s\" of \"%s\" is named like coordinates, and would stay "
                "still while the recipe moves the pixels of \"%s\"; give the field's kind "
                "in outputs: points or boxes to move it too, or array to leave it",
                name, field->name, image->tensor.name);
    }
    return true;
}

/* A depth map or a target image that stayed still while its image moved would be a wrong label. */
static bool check_may_stay(const pf_field *field, const pf_output *image,
                           const pf_pipeline *pipeline, pinfeed_error *err)
{
    if (pf_rows_axis(&field->shape, pipeline, image) >= 0)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the field \"%s\" has the height and width of \"%s\", whose pixels the "
                       "recipe moves; give its kind in outputs: mask to move it too, or array to "
                       "leave it",
                       field->name, image->tensor.name);
    if (field->like_coordinates)
        return pf_fail(
            err, PINFEED_ERROR_USAGE,
            "the field \"%s\" %s, and would stay still while the recipe moves the pixels "
            "of \"%s\"; give it the type points or boxes to move it too, or numbers to leave it, "
            "as in x,y:points or Column(values, \"points\"); give an image as a pair or a mask",
            field->name, field->like_coordinates, image->tensor.name);
    if (!check_table(field, image, err))
        return false;
    pf_origin from = pf_resolve(pipeline->source, image->input->field, 0);
    if (from.source->ops->drawn)
        return true;
    bool are_boxes = strcmp(field->name, "boxes") == 0;
    if (field->shape.ndim > 0 && (are_boxes || strcmp(field->name, "keypoints") == 0))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the field \"%s\" would stay still while the recipe moves the pixels of "
                       "\"%s\"; give its kind in outputs: %s, in pixels, or array to leave it",
                       field->name, image->tensor.name,
                       are_boxes ? "boxes to move rows of x0, y0, x1, y1"
                                 : "points to move rows of x, y");
    if (field->shape.ndim < 2 || strcmp(field->name, "mask") != 0)
        return true;
    bool in_array = from.source->fields[from.field].kind == PF_FIELD_PIXELS;
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "the field \"mask\" cannot move with \"%s\"%s, or give its kind in outputs as "
                   "array, to leave it",
                   image->tensor.name,
                   in_array ? ", as it lacks the height and width; resize it"
                            : " by itself; move it in `annotate`");
}

static bool shape(pf_output *output, const pinfeed_output *wanted, const pf_pipeline *pipeline,
                  pf_warnings *warnings, pinfeed_error *err)
{
    (void)warnings;
    const pf_field *field = &pipeline->source->fields[output->input->field];
    const char *problem = NULL;
    if (field->kind != PF_FIELD_VALUES && field->kind != PF_FIELD_PIXELS)
        problem = field->kind == PF_FIELD_TEXT ? "is text, so it cannot be an array"
                                               : "is encoded, so it cannot be an array";
    else if (output->input->output_count > 1)
        problem = "is an array, which has one output";
    else if (!pf_recipe_is_blank(wanted->transform) || wanted->follows)
        problem = "is an array, which takes no transform and follows nothing";
    if (problem)
        return pf_fail(err, PINFEED_ERROR_USAGE, "outputs: the field \"%s\" %s", field->name,
                       problem);

    /* Labels are renumbered, and mixed, as i64. */
    bool is_class =
        pipeline->source->label_field && output->input->field == pipeline->source->label_field;
    if (wanted->dtype && wanted->dtype != field->shape.dtype && (!field->castable || is_class))
        return pf_fail(err, PINFEED_ERROR_USAGE, "dtype: the field \"%s\" can only be %s",
                       field->name, pinfeed_dtype_name(field->shape.dtype));
    if (wanted->dtype)
        output->shape.dtype = wanted->dtype;
    if (field->beyond_f32 && output->shape.dtype == PINFEED_F32)
        return pf_fail(err, PINFEED_ERROR_DATA, "%s", field->beyond_f32);
    for (int i = 0; !wanted->kind && !field->coordinates && i < pipeline->layout.output_count;
         i++) {
        const pf_output *image = &pipeline->layout.outputs[i];
        if (image->recipe && pf_recipe_moves_pixels(image->recipe) &&
            !check_may_stay(field, image, pipeline, err))
            return false;
    }
    return true;
}

const pf_output_kind pf_array_kind = {PINFEED_KIND_ARRAY, suits, shape};
