/* Where YOLO's tools keep what the label files do not say. */
#pragma once

#include "lib/source/annotations/matching.h"
#include "workers/formats/annotations/yolo.h"

/* Starts zeroed. */
typedef struct pf_yolo_labels {
    char root[PATH_MAX];
    pf_names folders; /* for a list: those under the root that go with its images; else none */
} pf_yolo_labels;

/* The last "images" in an image's path is "labels" in its file's. Free the folders either way. */
bool pf_yolo_find_labels(pf_yolo_labels *labels, const pf_annotated_images *request,
                         pinfeed_error *err);

/* Reads `description`, or if that is NULL, the data.yaml or the class list that lies with the
 * leaf's folder, and lists its classes as the leaf's categories. There may be none. */
bool pf_yolo_describe(pf_objects_leaf *leaf, pf_yolo *yolo, const char *description,
                      const pinfeed_source_options *options, pf_warnings *warnings,
                      pinfeed_error *err);

/* Once all is read: fails if lines were taken for polygons that may as well have keypoints. */
bool pf_yolo_check_long_lines(const pf_objects_leaf *leaf, const pf_yolo *yolo, pinfeed_error *err);
