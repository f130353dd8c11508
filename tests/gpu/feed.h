/* A loader on GPUs, a trainer that keeps all that it reads, and a check of that against a second
 * loader on the host. It needs no test framework. */
#pragma once

#include "tests/gpu/trainer.h"

typedef struct feed_reading {
    int64_t epoch, position, count;
    size_t offset; /* in `seen`, where the batch's fields follow each other */
} feed_reading;

typedef struct feed {
    pinfeed_source *source;
    pinfeed_config config;
    pinfeed_loader *loader; /* a test that closes it sets this to NULL */
    int parts, devices[PINFEED_MAX_DEVICES];
    pinfeed_stream streams[PINFEED_MAX_DEVICES]; /* the trainer's own at first */
    int64_t step_nanoseconds;
    pinfeed_error err;

    uint8_t *seen;
    size_t seen_bytes, seen_capacity;
    feed_reading readings[1024];
    int reading_count;
} feed;

/* `count` samples whose `x`, of `bytes`, differs with each sample and each epoch. */
pinfeed_source *numbered_source(int64_t count, int64_t bytes);

pinfeed_source *folder_source(const char *path);

/* `count` small photos. */
pinfeed_source *photo_source(int count);

/* `count` small JPEGs, every third with damage in its scan that a GPU is likely to doubt. */
pinfeed_source *doubtful_source(int count);

/* Takes over the source, and sets config.size. The trainer has room for `batches`. Close the feed
 * even if this fails. */
bool feed_open(feed *self, pinfeed_source *source, pinfeed_config config, int batches);

/* Has the trainer read one GPU's part of a batch. */
void feed_read(feed *self, int part, const pinfeed_batch *batch);

/* Take, read and release one batch, or all that are left in the epoch. */
pinfeed_status feed_step(feed *self);
pinfeed_status feed_epoch(feed *self);

/* Closes the loader, and only then waits for the trainer. Returns how many samples the trainer
 * read, or -1 if any byte of them differs from the host's. */
int64_t feed_close(feed *self);
