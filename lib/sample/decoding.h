/* Decoding a region of a sample's image at one scale, with the help of its seek table, and for the
 * benefit of the caches. */
#pragma once

#include "lib/sample/sample.h"

typedef struct pf_decoding {
    /* The caller gives its file, header, shrink, region and channels. The region may grow. */
    pf_decode_job job;
    size_t stored_table; /* the size of its table in the index file, if that is the one to use */
    bool fills_cache;
} pf_decoding;

/* Settles what to decode, and returns the scratch for it. Using the caches is an extra, taken on
 * only if it fits within `limit`. If nothing does, the result is enough for any region. */
size_t pf_decoding_plan(pf_decoding *self, const pf_sample *sample, const pf_input *input,
                        size_t limit);

/* If the job's table is the index file's, reads it into what it takes from the scratch. */
bool pf_decoding_read_table(pf_decoding *self, const pf_sample *sample, const pf_input *input,
                            pf_arena *scratch, pinfeed_error *err);

/* Does that too. The job's pixels are in what it takes from the scratch. Errors say whose they are.
 */
bool pf_decoding_run(pf_decoding *self, const pf_sample *sample, const pf_input *input,
                     pf_arena *scratch, pinfeed_error *err);
