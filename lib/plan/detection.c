#include "lib/plan/detection.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/plan/outputs.h"

/* It is called `name` if there is one, and else after `owner`, with the suffix. */
static const pf_output *add_beside(pf_layout *layout, const pf_output *owner, const char *name,
                                   const char *suffix, pf_shape shape, pinfeed_error *err)
{
    char *joined = NULL;
    if (!name && asprintf(&joined, "%s_%s", owner->tensor.name, suffix) < 0) {
        pf_error_set_memory(err);
        return NULL;
    }
    pf_output *added = pf_outputs_add(layout, name ? name : joined, shape, err);
    free(joined);
    return added;
}

static bool add_object_outputs(pf_layout *layout, pf_output *boxes, int keypoints,
                               pinfeed_error *err)
{
    int64_t rows = boxes->shape.dims[0];
    const struct {
        const char *usual_name, *suffix;
        pf_shape shape;
        const pf_output **place;
    } all[PF_MOST_BESIDE] = {
        {"box_labels", "labels", {PINFEED_I64, 1, {rows}}, &boxes->objects.labels},
        {"box_crowd", "crowd", {PINFEED_BOOL, 1, {rows}}, &boxes->objects.crowd},
        {"boxes_length", "length", {PINFEED_I64}, &boxes->objects.length},
        {"keypoints",
         "keypoints",
         {PINFEED_F32, 3, {rows, keypoints, PF_KEYPOINT_VALUES}},
         &boxes->objects.keypoints},
    };
    bool is_usual = strcmp(boxes->tensor.name, "boxes") == 0;
    for (int i = 0; i < PF_MOST_BESIDE - !keypoints; i++) {
        *all[i].place = add_beside(layout, boxes, is_usual ? all[i].usual_name : NULL,
                                   all[i].suffix, all[i].shape, err);
        if (!*all[i].place)
            return false;
    }
    if (keypoints)
        layout->outputs[layout->output_count - 1].tensor.kind = PINFEED_KIND_POINTS;
    return true;
}

static bool add_geometry(pf_layout *layout, pf_output *image, pinfeed_error *err)
{
    if (pf_recipe_has(image->recipe, PF_IN_PERSPECTIVE))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "geometry: a 2 x 3 matrix cannot describe RandomPerspective; leave out one "
                       "of the two. Boxes and points follow that step all the same");
    image->geometry = add_beside(layout, image, image == layout->image ? "geometry" : NULL,
                                 "geometry", (pf_shape){PINFEED_F32, 1, {PF_GEOMETRY_VALUES}}, err);
    return image->geometry != NULL;
}

static bool choose_boxes(pf_pipeline *pipeline, pf_output *image, pf_warnings *warnings,
                         pinfeed_error *err)
{
    pf_layout *layout = &pipeline->layout;
    int count = 0;
    for (const pf_input *each = layout->inputs; each < layout->inputs + layout->input_count;
         each++) {
        if (each->kind->number == PINFEED_KIND_BOXES && count++ == 0)
            layout->boxes = each;
    }
    if (count != 1)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "transform: RandomIoUCrop needs one field of boxes, and there are %d; %s",
                       count,
                       count ? "put them in one, or use RandomResizedCrop"
                             : "set boxes, or use RandomResizedCrop");
    /* A row that the device doubts is drawn again, and by then such boxes have been moved. */
    if (pf_output_has_payloads(image) && !layout->boxes->outputs->objects.labels)
        image->steps->fall_back(image, pipeline, "RandomIoUCrop looks at a table's boxes",
                                warnings);
    return true;
}

bool pf_detection_add_outputs(pf_pipeline *pipeline, pf_warnings *warnings, pinfeed_error *err)
{
    pf_layout *layout = &pipeline->layout;
    bool with_geometry = pipeline->settings.config.geometry;
    if (with_geometry && !layout->image)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "geometry tells what a recipe did to an image, and this loader has none");
    pf_output *end = layout->outputs + layout->output_count;
    for (pf_output *each = layout->outputs; each < end; each++) {
        const pf_field *field = each->input ? &pipeline->source->fields[each->input->field] : NULL;
        if (field && field->kind == PF_FIELD_OBJECTS &&
            !add_object_outputs(layout, each, field->keypoints, err))
            return false;
    }
    for (pf_output *each = layout->outputs; each < end; each++) {
        if (!each->recipe || each->leader)
            continue;
        if (with_geometry && !add_geometry(layout, each, err))
            return false;
        if (pf_recipe_has(each->recipe, PF_NEEDS_BOXES) &&
            !choose_boxes(pipeline, each, warnings, err))
            return false;
    }
    return true;
}
