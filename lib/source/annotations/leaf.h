/* The leaf that has a dataset's objects. Its samples are those of the images that it is joined to.
 */
#pragma once

#include "lib/source/images.h"
#include "workers/formats/annotations/annotations.h"

typedef struct pf_objects_leaf {
    pinfeed_source base;
    pf_field field;
    pf_annotations annotations;
    char *path;     /* of their file, or of their folder with a slash */
    bool in_folder; /* and then an image's key is its own file's name */
    bool is_yolo;
    bool has_numbered_classes; /* a class's id is its label, and it may have no name */

    uint32_t *annotated; /* each sample's image among the annotations', or PF_NO_ENTRY */

    char *class_list; /* the file that named YOLO's classes, or NULL */
    pf_class_list classes;
    int64_t *class_ids;
    int64_t *labels; /* of each category; -1 for one that is outside the class list */
} pf_objects_leaf;

/* The arguments of "%s%s" for the file that annotates an image. */
#define PF_FILE_OF(leaf, image)                                                                    \
    (leaf)->path, (leaf)->in_folder ? pf_names_at(&(leaf)->annotations.image_keys.names, image) : ""
