/* YOLO's text files, one for each image, and the data.yaml that describes them. */
#pragma once

#include "workers/formats/annotations/annotations.h"

/* Starts zeroed. */
typedef struct pf_yolo {
    /* From a description */
    bool is_described;
    pf_names classes;
    int keypoints, numbers_a_point;

    /* From the lines that have more numbers than a box */
    size_t fewest_numbers, most_numbers;
    uint32_t long_line_image;
} pf_yolo;

/* YAML with none of `names`, `nc` and `kpt_shape` describes nothing. */
bool pf_yolo_read_description(pf_yolo *yolo, pf_cell yaml, pinfeed_error *err);

bool pf_yolo_read(pf_yolo *yolo, pf_annotations *annotations, uint32_t image, pf_cell text);
