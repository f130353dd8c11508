/* Where YOLO's tools keep what the label files do not say. */
#pragma once

#include "lib/source/annotations/matching.h"
#include "workers/formats/annotations/yolo.h"

/* The folder of labels that goes with the images: the last "images" in their path is "labels". */
const char *pf_yolo_labels_of(const pf_annotated_images *request, char buffer[static PATH_MAX]);

/* Reads `description`, or if that is NULL, the data.yaml or the class list that lies with the
 * leaf's folder, and lists its classes as the leaf's categories. There may be none. */
bool pf_yolo_describe(pf_objects_leaf *leaf, pf_yolo *yolo, const char *description,
                      const pinfeed_source_options *options, pf_warnings *warnings,
                      pinfeed_error *err);

/* Once all is read: fails if lines were taken for polygons that may as well have keypoints. */
bool pf_yolo_check_long_lines(const pf_objects_leaf *leaf, const pf_yolo *yolo, pinfeed_error *err);
