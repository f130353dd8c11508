/* Reading, probing and decoding one file at a time, with blocking calls: for a pass over a dataset,
 * and for what a loader must know at open. */
#pragma once

#include <pthread.h>

#include "workers/base/pages.h"
#include "workers/codec/mask/fit.h"
#include "workers/store/store.h"

/* Starts zeroed, but for the first group of members. */
typedef struct pf_examiner {
    const pinfeed_source *source;
    int64_t max_file_bytes;
    pf_probe_options limits;
    size_t most_scratch;   /* 0 for no limit */
    pthread_mutex_t *turn; /* optional; held by the one examiner that may have huge buffers */

    bool has_turn;
    pf_pages file_buffer, scratch;

    /* The file in hand */
    int field;
    int64_t index;
    uint64_t bytes;        /* its size, if it could be opened */
    pf_bytes file;         /* padded; empty if it could not be read */
    pinfeed_error problem; /* with it, without its path; or PINFEED_OK */
} pf_examiner;

/* Starts the disk on a sample that will be read soon. */
void pf_examiner_expect(const pf_examiner *self, int64_t index);

/* These take a file in hand. They fail only if the system is to blame, never for a bad file. */
bool pf_examiner_read(pf_examiner *self, int field, int64_t index, pinfeed_error *err);
bool pf_examiner_take(pf_examiner *self, pf_bytes file, pinfeed_error *err);

/* After a read that `most_scratch` refused: takes in hand what a probe needs of that file. */
bool pf_examiner_read_ends(pf_examiner *self, pinfeed_error *err);

/* These two return false if there is a problem. A mask is checked against `image`, unless that is
 * NULL, and its plane lies in the scratch. */
bool pf_examiner_probe(pf_examiner *self, pf_header *header);
bool pf_examiner_decode_mask(pf_examiner *self, const pf_masked_image *image, pf_mask_job *job);

/* Each of these ends the life of the scratch before. The second runs the job in its scratch. */
bool pf_examiner_scratch(pf_examiner *self, size_t size, pf_arena *scratch, pinfeed_error *err);
bool pf_examiner_decode(pf_examiner *self, pf_decode_job *job, pinfeed_error *err);

/* Must follow each file, whatever became of it. */
void pf_examiner_put_down(pf_examiner *self);

/* Maps padded room for `size` bytes, and reads only the first and the last of them, where headers
 * and directories lie. The hole between them takes no memory. */
bool pf_read_ends(const pf_file *file, uint64_t offset, size_t size, pf_pages *room,
                  pinfeed_error *err);

void pf_examiner_free(pf_examiner *self);
