/* Boxes and points, which follow an image. An annotation's objects are moved on their way into the
 * slot. Any other field is written there by its source, and then moved where it lies. */
#include "lib/sample/outputs/boxes.h"

#include <inttypes.h>

#include "lib/plan/detection.h"
#include "lib/plan/outputs.h"
#include "lib/sample/outputs/kinds.h"
#include "workers/transform/mix.h"

enum { NO_LABEL = -1 };

static const pf_field *field_of(const pf_pipeline *pipeline, const pf_input *input)
{
    return &pipeline->source->fields[input->field];
}

/* ---- At open ---- */

static bool are_boxes(const pf_pipeline *pipeline, const pf_field *field,
                      const pinfeed_output *wanted)
{
    (void)wanted;
    return field->kind == PF_FIELD_OBJECTS ||
           (field->coordinates == PINFEED_KIND_BOXES && pipeline->layout.image);
}

static bool are_points(const pf_pipeline *pipeline, const pf_field *field,
                       const pinfeed_output *wanted)
{
    (void)wanted;
    return field->coordinates == PINFEED_KIND_POINTS && pipeline->layout.image;
}

static bool follow(pf_output *output, const pinfeed_output *wanted, const pf_layout *layout,
                   pinfeed_error *err)
{
    const pf_output *image =
        wanted->follows ? pf_outputs_find(layout, wanted->follows) : layout->image;
    if (!image || !image->recipe || wanted->transform)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "\"%s\" holds coordinates, so it has no transform of its own, and needs an "
                       "image with one to follow",
                       wanted->name);
    if (wanted->dtype && wanted->dtype != PINFEED_F32)
        return pf_fail(err, PINFEED_ERROR_USAGE, "dtype: \"%s\" can only be f32", wanted->name);
    if (pf_recipe_mixes(image->recipe))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "transform: MixUp and CutMix cannot mix boxes or points, such as \"%s\"; "
                       "take them out of the recipe",
                       wanted->name);
    if (pf_recipe_has(image->recipe, PF_REPEATS_SCENE))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "transform: AugMix, and any padding_mode but constant, show objects a "
                       "second time, where \"%s\" does not mark them; pad with a constant, and use "
                       "RandAugment for AugMix",
                       wanted->name);
    output->leader = image;
    return true;
}

/* A table's columns cannot be reshaped, so they may be several in a row. Another long row could as
 * well be something else, such as points of three numbers. */
static bool shape_rows(pf_output *output, const pf_field *field, int least, int most,
                       const char *row, pinfeed_error *err)
{
    const pf_shape *shape = &field->shape;
    int64_t length = shape->ndim ? shape->dims[shape->ndim - 1] : 1;
    bool is_flat = field->table && length % least == 0;
    if (field->kind != PF_FIELD_VALUES || length < least || (length > most && !is_flat))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "outputs: the last axis of \"%s\" must hold %s; reshape it", field->name,
                       row);
    output->shape.dtype = PINFEED_F32;
    return shape->dtype == PINFEED_F32 || field->castable ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "outputs: \"%s\" is %s, but coordinates that move must be f32; declare it so",
                   field->name, pinfeed_dtype_name(shape->dtype));
}

static bool shape_points(pf_output *output, const pinfeed_output *wanted,
                         const pf_pipeline *pipeline, pf_warnings *warnings, pinfeed_error *err)
{
    (void)warnings;
    return follow(output, wanted, &pipeline->layout, err) &&
           shape_rows(output, field_of(pipeline, output->input), 2, 3,
                      "x and y, and at most one more number", err);
}

static bool shape_boxes(pf_output *output, const pinfeed_output *wanted,
                        const pf_pipeline *pipeline, pf_warnings *warnings, pinfeed_error *err)
{
    (void)warnings;
    const pf_field *field = field_of(pipeline, output->input);
    if (!follow(output, wanted, &pipeline->layout, err))
        return false;
    if (field->kind != PF_FIELD_OBJECTS)
        return shape_rows(output, field, PF_BOX_VALUES, PF_BOX_VALUES, "x0, y0, x1 and y1", err);
    int64_t limit = pipeline->settings.config.max_boxes;
    output->shape =
        (pf_shape){PINFEED_F32, 2, {limit ? limit : field->most_objects, PF_BOX_VALUES}};
    return true;
}

/* ---- For each sample ---- */

static pf_box load_box(const float *from)
{
    return (pf_box){from[0], from[1], from[2], from[3]};
}

static void store_box(float *to, pf_box box)
{
    to[0] = (float)box.x0, to[1] = (float)box.y0, to[2] = (float)box.x1, to[3] = (float)box.y1;
}

static pf_box box_of_object(const void *objects, int number)
{
    pf_object object = pf_object_at(objects, number);
    return load_box(object.box);
}

static pf_box box_of_row(const void *rows, int number)
{
    return load_box((const float *)rows + (size_t)number * PF_BOX_VALUES);
}

/* Whether there are too many must not depend on the draw, so those that it removes count too. */
static bool find_objects(pf_sample *sample, const pf_input *input, const pf_output *image,
                         pf_objects *objects, pinfeed_error *err)
{
    const pf_pipeline *pipeline = sample->pipeline;
    if (!pf_objects_find(objects, pipeline->source, input->field, sample->index,
                         pf_sample_image(sample, image->input), err))
        return false;
    int64_t room = input->outputs->shape.dims[0];
    return objects->count <= room ||
           pf_fail(err, PINFEED_ERROR_DATA,
                   "has %d boxes, but max_boxes is %" PRId64 "; raise it to %d, or leave it out",
                   objects->count, room, field_of(pipeline, input)->most_objects);
}

bool pf_show_boxes(pf_sample *sample, const pf_output *image, pf_objects *objects,
                   pf_subject *subject, pinfeed_error *err)
{
    const pf_input *input = sample->pipeline->layout.boxes;
    if (!pf_recipe_has(image->recipe, PF_NEEDS_BOXES))
        return true;
    if (field_of(sample->pipeline, input)->kind != PF_FIELD_OBJECTS) {
        subject->box_count = (int)(input->outputs->wire_bytes / sizeof(float[PF_BOX_VALUES]));
        subject->box_at = box_of_row;
        subject->boxes = pf_sample_target(sample, input->outputs);
        return true;
    }
    if (!find_objects(sample, input, image, objects, err))
        return false;
    subject->box_count = objects->count;
    subject->box_at = box_of_object;
    subject->boxes = objects;
    return true;
}

void pf_write_geometry(const pf_sample *sample, const pf_output *image,
                       const pinfeed_geometry *geometry)
{
    float *row = pf_sample_target(sample, image->geometry);
    for (size_t i = 0; i < PF_COUNT(geometry->matrix); i++)
        *row++ = (float)geometry->matrix[i] + 0; /* which turns -0 into 0 */
    row[0] = (float)geometry->source_width;
    row[1] = (float)geometry->source_height;
}

static void *cleared_target(const pf_sample *sample, const pf_output *output)
{
    return memset(pf_sample_target(sample, output), 0, output->wire_bytes);
}

/* One that was never labelled stays at 0, 0. One that has left the image is no longer labelled. */
static void store_keypoint(float *to, pf_keypoint keypoint, const pf_draw *draw)
{
    if (!keypoint.visibility)
        return;
    pf_vector point = {keypoint.x, keypoint.y};
    to[2] = pf_move_point(draw, &point) ? (float)keypoint.visibility : 0;
    to[0] = (float)point.x;
    to[1] = (float)point.y;
}

static bool write_objects(pf_sample *sample, const pf_output *output, const pf_draw *draw,
                          pinfeed_error *err)
{
    pf_objects objects;
    if (!find_objects(sample, output->input, output->leader, &objects, err))
        return false;
    const pf_object_outputs *with = &output->objects;
    int points_each = field_of(sample->pipeline, output->input)->keypoints;
    float *boxes = cleared_target(sample, output);
    float *points = points_each ? cleared_target(sample, with->keypoints) : NULL;
    bool *crowd = cleared_target(sample, with->crowd);
    int64_t *labels = pf_sample_target(sample, with->labels), kept = 0;
    for (int number = 0; number < objects.count; number++) {
        pf_object object = pf_object_at(&objects, number);
        pf_box box = load_box(object.box);
        if (!pf_move_box(draw, &box))
            continue;
        store_box(boxes + kept * PF_BOX_VALUES, box);
        labels[kept] = object.label;
        crowd[kept++] = object.is_crowd;
        for (int i = 0; i < points_each; i++, points += PF_KEYPOINT_VALUES)
            store_keypoint(points, pf_keypoint_at(&objects, number, i), draw);
    }
    *(int64_t *)pf_sample_target(sample, with->length) = kept;
    while (kept < output->shape.dims[0])
        labels[kept++] = NO_LABEL;
    return true;
}

/* Other fields may have a row for each box, so a removed box keeps its place. A row that has no
 * area to begin with is padding. */
static void move_box_row(float *row, const pf_draw *draw)
{
    pf_box box = load_box(row);
    if (pf_box_has_area(box))
        store_box(row, pf_move_box(draw, &box) ? box : (pf_box){0});
}

static void move_point_row(float *row, const pf_draw *draw)
{
    pf_vector point = {row[0], row[1]};
    (void)pf_move_point(draw, &point);
    row[0] = (float)point.x;
    row[1] = (float)point.y;
}

static void move_rows(const pf_sample *sample, const pf_output *output, const pf_draw *draw)
{
    const pf_input *input = output->input;
    float *row = pf_sample_target(sample, output), *end = row + output->wire_bytes / sizeof *row;
    if (output != input->outputs)
        memcpy(row, pf_sample_target(sample, input->outputs), output->wire_bytes);
    bool are_triples = output->shape.dims[output->shape.ndim - 1] == PF_KEYPOINT_VALUES;
    for (; row < end && input->kind == &pf_boxes_kind; row += PF_BOX_VALUES)
        move_box_row(row, draw);
    for (; row < end; row += are_triples ? PF_KEYPOINT_VALUES : 2)
        move_point_row(row, draw);
}

/* Most often these are widths and heights, which would move to wrong places or not at all. */
static bool check_corners(const pf_sample *sample, const pf_output *output, pinfeed_error *err)
{
    const float *row = pf_sample_target(sample, output);
    for (const float *end = row + output->wire_bytes / sizeof *row; row < end;
         row += PF_BOX_VALUES) {
        if (row[2] < row[0] || row[3] < row[1])
            return pf_fail(
                err, PINFEED_ERROR_DATA,
                "its box %g, %g, %g, %g in \"%s\" ends before it starts; give x0, y0, x1 "
                "and y1, and no width or height",
                row[0], row[1], row[2], row[3], output->tensor.name);
    }
    return true;
}

/* From the last output to the first, which is where the source has put the values. */
static bool write_coordinates(pf_sample *sample, const pf_input *input, pinfeed_error *err)
{
    bool are_objects = field_of(sample->pipeline, input)->kind == PF_FIELD_OBJECTS;
    if (input->kind == &pf_boxes_kind && !are_objects &&
        !check_corners(sample, input->outputs, err))
        return pf_sample_blame(sample->pipeline->source, sample->index, err);
    for (int i = input->output_count - 1; i >= 0; i--) {
        const pf_output *output = &input->outputs[i];
        const pf_draw *draw = pf_sample_draw(sample, output->leader, err);
        if (!draw || (are_objects && !write_objects(sample, output, draw, err)))
            return pf_sample_blame(sample->pipeline->source, sample->index, err);
        if (!are_objects)
            move_rows(sample, output, draw);
    }
    return true;
}

const pf_output_kind pf_points_kind = {PINFEED_KIND_POINTS, are_points, shape_points,
                                       write_coordinates, .in_place = true};
const pf_output_kind pf_boxes_kind = {PINFEED_KIND_BOXES, are_boxes, shape_boxes, write_coordinates,
                                      .in_place = true};
