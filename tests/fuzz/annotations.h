/* What the targets for annotations share. */
#pragma once

#include <math.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "workers/arrays/storage.h"
#include "workers/formats/annotations/annotations.h"

static inline const char *check_object(const pf_annotations *all, const pf_annotation *object,
                                       bool should_have_area)
{
    const float *box = object->box;
    if (object->category >= pf_annotations_category_count(all) ||
        object->first_point + object->point_count > all->point_count)
        return "an object's class or keypoints are out of range";
    bool is_box = isfinite(box[0]) && isfinite(box[1]) && isfinite(box[2]) && isfinite(box[3]) &&
                  box[0] <= box[2] && box[1] <= box[3];
    return is_box && (box[0] < box[2] && box[1] < box[3]) == should_have_area
               ? NULL
               : "a box is not finite, is reversed, or is in the wrong group";
}

/* They were refused as bad input, or each object is a sound one of its image. Frees them. */
static inline void fuzz_check_annotations(pf_annotations *all, bool ok)
{
    if (!ok && all->err->status != PINFEED_ERROR_DATA && all->err->status != PINFEED_ERROR_USAGE)
        fuzz_report(all->err->message);
    size_t next = 0;
    ok = ok && pf_annotations_group(all);
    for (uint32_t number = 0; ok && number < pf_annotations_image_count(all); number++) {
        const pf_annotated_image *image = &all->images[number];
        for (uint32_t i = 0; i < image->count + image->without_area; i++, next++) {
            const pf_annotation *object = &all->objects[image->first + i];
            fuzz_report(object->image != number ? "an object is among another image's"
                                                : check_object(all, object, i < image->count));
        }
    }
    fuzz_report(ok && next != all->object_count ? "an object is in no image" : NULL);
    pf_annotations_free(all);
}

static inline int fuzz_write_texts(int argc, char **argv, const char *const *texts)
{
    for (int n = 0; argc == 2 && texts[n]; n++)
        fuzz_write_seed(argv[1], n, test_blob_copy(texts[n], strlen(texts[n])));
    return argc == 2 ? 0 : 2;
}
