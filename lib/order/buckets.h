/* Aspect-ratio buckets. An epoch's positions run through them one after another, and each bucket is
 * shuffled on its own. Each is cut into batches, which are then shuffled too, so the ranks play no
 * part in what a position or a batch holds. Stored runs depend on it: it must never change. */
#pragma once

#include "workers/base/error.h"
#include "workers/base/random.h"

enum { PF_MOST_BUCKETS = 256 };

typedef struct pf_size {
    int width, height; /* 0 if the image cannot be read */
} pf_size;

typedef struct pf_buckets {
    int count;
    pinfeed_bucket list[PF_MOST_BUCKETS];

    /* Once they are filled */
    uint64_t seed;
    bool shuffle;
    uint64_t digest;
    int fullest;      /* it takes the images that cannot be read, as it can best replace them */
    int64_t *members; /* the samples, bucket by bucket, and in the source's order within each */
    int64_t starts[PF_MOST_BUCKETS + 1]; /* of each bucket's members, and so of its positions */
} pf_buckets;

/* From the config's text. NULL on failure. */
pf_buckets *pf_buckets_parse(const char *text, pinfeed_error *err);

/* Accepts NULL. */
void pf_buckets_free(pf_buckets *buckets);

/* The one that cuts off the least of such an image, or for one of no size, the fullest. */
int pf_buckets_nearest(const pf_buckets *buckets, pf_size image);

/* Gives each of `count` samples its bucket. */
bool pf_buckets_fill(pf_buckets *buckets, const pf_size *images, int64_t count,
                     const pinfeed_config *config, pinfeed_error *err);

/* Replaces each of `count` positions, which are all that bucket's, by the sample there. */
void pf_buckets_map(const pf_buckets *buckets, int bucket, int64_t epoch, int64_t *positions,
                    int64_t count);

/* Which of an epoch's `count` batches, as they are cut, comes in the place `number`. */
int64_t pf_buckets_shuffle_batch(const pf_buckets *buckets, int64_t epoch, int64_t number,
                                 int64_t count);
