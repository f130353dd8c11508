/* A loader on GPUs beside its twin on the host, and files to try them on. */
#pragma once

#include "pinfeed.h"

#define TRAINING "RandomResizedCrop(24), RandomHorizontalFlip(), Normalize(imagenet)"

typedef struct twins_result {
    pinfeed_stats stats; /* of the loader on GPUs, which counts what it prefetched too */
    char warning[512];   /* its first, or empty */
} twins_result;

/* Asserts that both give the same batches, samples and errors for so many epochs. The config's
 * device is "cuda" unless it names others. Takes over the source. */
twins_result compare_twins(pinfeed_source *source, pinfeed_config config, int epochs);

typedef enum file_mix {
    ORDINARY_FILES, /* baseline JPEGs of every sampling, restart interval and orientation */
    ANY_FILES,      /* every other one is a JPEG of any kind, or a PNG */
    DAMAGED_FILES,  /* half are damaged within their scans, and a quarter cut short */
} file_mix;

/* Makes a folder of seeded files in two classes, and returns its path. */
const char *seeded_folder(file_mix mix, int count, int most_side, uint64_t seed);
