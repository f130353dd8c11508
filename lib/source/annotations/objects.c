#include "lib/source/annotations/objects.h"

#include <stdio.h>

#include "lib/source/annotations/leaf.h"
#include "workers/codec/upright.h"

/* Tools round, and boxes around hidden parts reach out of the picture. Half of its side is more. */
#define SLACK 1.0F
#define MOST_REACH 0.5F

static const pf_objects_leaf *leaf_of(const pf_objects *objects)
{
    return (const pf_objects_leaf *)objects->leaf.source;
}

static uint32_t image_of(const pf_objects *objects)
{
    return leaf_of(objects)->annotated[objects->leaf.index];
}

static bool fail_in_file(const pf_objects *objects, pinfeed_error *err)
{
    return pf_fail_in(err, "its annotation in %s%s",
                      PF_FILE_OF(leaf_of(objects), image_of(objects)));
}

/* Coordinates are the upright image's, unless the annotation has the size of the stored one. */
static bool choose_frame(pf_objects *objects, const pf_annotated_image *noted,
                         const pf_header *image, pinfeed_error *err)
{
    bool is_turned = noted->width == image->height && noted->height == image->width;
    bool is_upright =
        !noted->width || (noted->width == image->width && noted->height == image->height);
    if (!is_upright && !(is_turned && pf_orientation_transposes(image->orientation)))
        return pf_fail(
            err, PINFEED_ERROR_DATA,
            "it is for an image %d wide and %d high, and this one is %d wide and %d "
            "high; use the image that was annotated%s, or correct the size and the boxes",
            noted->width, noted->height, image->width, image->height,
            is_turned ? ", with its EXIF orientation applied" : "");
    objects->transposes = !is_upright;
    int sides[2] = {is_upright ? image->width : image->height,
                    is_upright ? image->height : image->width};
    pf_rect corner = is_upright
                         ? (pf_rect){0}
                         : pf_stored_region((pf_rect){0}, image->orientation, sides[0], sides[1]);
    objects->offset[0] = corner.x;
    objects->offset[1] = corner.y;
    for (int axis = 0; axis < 2; axis++)
        objects->scale[axis] = (leaf_of(objects)->annotations.in_fractions ? sides[axis] : 1) *
                               (objects->offset[axis] > 0 ? -1 : 1);
    return true;
}

static void place_box(const pf_objects *objects, const float noted[4], float box[4])
{
    for (int i = 0; i < 4; i++) {
        int axis = i % 2, end = (i / 2) ^ (objects->scale[axis] < 0);
        box[2 * end + (axis ^ objects->transposes)] =
            (float)(noted[i] * objects->scale[axis] + objects->offset[axis]);
    }
}

static bool lies_far_outside(float start, float end, float side)
{
    float reach = SLACK + MOST_REACH * side;
    return start > side + SLACK || end < -SLACK || start < -reach || end > side + reach;
}

static bool check_boxes(const pf_objects *objects, const pf_header *image, pinfeed_error *err)
{
    const pf_annotations *all = &leaf_of(objects)->annotations;
    for (const pf_annotation *at = objects->first; at < objects->first + objects->count; at++) {
        float box[4];
        place_box(objects, at->box, box);
        if (lies_far_outside(box[0], box[2], (float)image->width) ||
            lies_far_outside(box[1], box[3], (float)image->height))
            return pf_fail(
                err, PINFEED_ERROR_DATA,
                "%s: its box from (%g, %g) to (%g, %g) lies far outside the image, which "
                "is %d wide and %d high; correct or remove it%s",
                pf_annotations_entry(all, at->entry).text, box[0], box[1], box[2], box[3],
                image->width, image->height,
                all->in_fractions ? " (its numbers are fractions of those sides)" : "");
    }
    return true;
}

bool pf_objects_find(pf_objects *objects, const pinfeed_source *source, int field, int64_t index,
                     const pf_header *image, pinfeed_error *err)
{
    *objects = (pf_objects){.source = source, .leaf = pf_resolve(source, field, index)};
    if (image_of(objects) == PF_NO_ENTRY)
        return true;
    const pf_annotations *all = &leaf_of(objects)->annotations;
    const pf_annotated_image *noted = &all->images[image_of(objects)];
    objects->first = all->objects + noted->first;
    objects->count = (int)noted->count;
    objects->without_area = (int)noted->without_area;
    if (noted->problem != PF_NO_ENTRY)
        pf_error_set(err, PINFEED_ERROR_DATA, "%s", pf_annotations_text(all, noted->problem));
    else if (choose_frame(objects, noted, image, err) && check_boxes(objects, image, err))
        return true;
    return fail_in_file(objects, err);
}

pf_object pf_object_at(const pf_objects *objects, int number)
{
    const pf_annotation *noted = &objects->first[number];
    int64_t label = leaf_of(objects)->labels[noted->category];
    pf_object object = {.label = pf_source_renumber(objects->source, &objects->leaf, label),
                        .is_crowd = noted->is_crowd};
    place_box(objects, noted->box, object.box);
    return object;
}

/* A point is a pixel's number, so a mirror takes it to side - 1 - x, as torchvision's does. */
pf_keypoint pf_keypoint_at(const pf_objects *objects, int number, int point)
{
    const pf_annotation *noted = &objects->first[number];
    if (point >= noted->point_count)
        return (pf_keypoint){0};
    pf_keypoint given = leaf_of(objects)->annotations.points[noted->first_point + (uint32_t)point];
    float place[2] = {given.x, given.y};
    for (int axis = 0; given.visibility && axis < 2; axis++)
        place[axis] = (float)(place[axis] * objects->scale[axis] + objects->offset[axis] -
                              (objects->scale[axis] < 0));
    return (pf_keypoint){place[objects->transposes], place[!objects->transposes], given.visibility};
}

void pf_objects_list_without_area(const pf_objects *objects, char *buffer, size_t size)
{
    const pf_objects_leaf *leaf = leaf_of(objects);
    size_t used = (size_t)snprintf(buffer, size, "%s%s", PF_FILE_OF(leaf, image_of(objects)));
    for (int i = 0; i < objects->without_area && used < size; i++) {
        int64_t entry = objects->first[objects->count + i].entry;
        used += (size_t)snprintf(buffer + used, size - used, "%s %s", i ? "," : ":",
                                 pf_annotations_entry(&leaf->annotations, entry).text);
    }
}

int64_t pinfeed_source_class_id(const pinfeed_source *source, int64_t label)
{
    bool has_id = source->class_ids && label >= 0 && label < source->class_count;
    return has_id ? source->class_ids[label] : -1;
}

int64_t pinfeed_source_sample_id(const pinfeed_source *source, int64_t index)
{
    int field = pf_source_find(source, PF_FIELD_OBJECTS);
    if (field < 0 || index < 0 || index >= source->count)
        return -1;
    pf_objects objects = {.leaf = pf_resolve(source, field, index)};
    uint32_t image = image_of(&objects);
    int64_t id = image == PF_NO_ENTRY ? PF_NO_ID : leaf_of(&objects)->annotations.images[image].id;
    return id == PF_NO_ID ? -1 : id;
}
