/* One sample's objects, from a field of kind PF_FIELD_OBJECTS. Whatever the annotations' format,
 * they come in pixels of the upright image, with the labels of the source that is asked. */
#pragma once

#include "lib/source/source.h"
#include "workers/codec/codec.h"
#include "workers/formats/annotations/annotations.h"

typedef struct pf_object {
    float box[4]; /* x0, y0, x1, y1, with x0 < x1 and y0 < y1; it may reach a little outside */
    int64_t label;
    bool is_crowd; /* COCO's `iscrowd`, or VOC's `difficult` */
} pf_object;

typedef struct pf_objects {
    int count;        /* up to the field's `most_objects` */
    int without_area; /* more that the annotation has, which are left out */

    /* For the functions below */
    const pinfeed_source *source;
    pf_origin leaf;
    const pf_annotation *first;
    double scale[2], offset[2]; /* along each of the annotation's axes */
    bool transposes;
} pf_objects;

/* Finds the objects of the image that has this header. It fails, with PINFEED_ERROR_DATA, if their
 * annotation is broken or does not suit the image: the sample is then a bad one. The message names
 * the annotation's file and entry, and the caller adds the image's path. */
bool pf_objects_find(pf_objects *objects, const pinfeed_source *source, int field, int64_t index,
                     const pf_header *image, pinfeed_error *err);

pf_object pf_object_at(const pf_objects *objects, int number);

/* Each object has as many as the field's `keypoints`. */
pf_keypoint pf_keypoint_at(const pf_objects *objects, int number, int point);

/* Names the annotation's file, and the entries that have no area, as far as they fit. */
void pf_objects_list_without_area(const pf_objects *objects, char *buffer, size_t size);
