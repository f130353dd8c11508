/* One thread's part in a pass: reading and decoding a file at a time. */
#pragma once

#include <pthread.h>

#include "workers/base/pages.h"
#include "workers/codec/codec.h"

/* Starts zeroed, but for the first three members. */
typedef struct pf_examiner {
    const pinfeed_source *source;
    int64_t max_file_bytes;
    pthread_mutex_t *turn; /* shared; held by the one examiner that may have huge buffers */
    bool has_turn;
    pf_pages file_buffer, scratch;

    /* The file in hand */
    int64_t index;
    uint64_t bytes;        /* its size, if it could be opened */
    pf_bytes file;         /* padded; empty if there is a problem */
    pinfeed_error problem; /* why it could not be read, without its path; or PINFEED_OK */
} pf_examiner;

/* Starts the disk on a sample that will be read soon. */
void pf_examiner_expect(const pf_examiner *self, int64_t index);

/* These fail only if the system is to blame, never for a bad file. */
bool pf_examiner_read(pf_examiner *self, int64_t index, pinfeed_error *err);

/* Takes the sample's mask in hand instead of its image. */
bool pf_examiner_read_mask(pf_examiner *self, pinfeed_error *err);

/* Each of these ends the life of the scratch before. The second runs the job in its scratch. */
bool pf_examiner_scratch(pf_examiner *self, size_t size, pf_arena *scratch, pinfeed_error *err);
bool pf_examiner_decode(pf_examiner *self, pf_decode_job *job, pinfeed_error *err);

/* Must follow each file, whatever became of it. */
void pf_examiner_put_down(pf_examiner *self);

void pf_examiner_free(pf_examiner *self);
