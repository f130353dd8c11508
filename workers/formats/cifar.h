/* CIFAR's binary batches. They have no header: each record is a class number (for CIFAR-100 a
 * coarse one and a fine one), then the red, green and blue planes of a 32 x 32 image. */
#pragma once

#include "workers/arrays/storage.h"
#include "workers/arrays/view.h"

enum { PF_CIFAR_IMAGE_BYTES = 3 * 32 * 32 };

typedef struct pf_cifar {
    int label_count; /* in each record: 1 for CIFAR-10, 2 for CIFAR-100 */
    int64_t count;   /* of records */
} pf_cifar;

/* Whether a file of this size can be one. */
bool pf_cifar_detect(uint64_t size);

/* Tells the two kinds apart, and checks every class number. */
bool pf_cifar_parse(const pf_storage *file, pf_cifar *cifar, pinfeed_error *err);

pf_array_view pf_cifar_images(const pf_cifar *cifar);

/* The last label of a record is the usual one. */
pf_array_view pf_cifar_labels(const pf_cifar *cifar, int label);
