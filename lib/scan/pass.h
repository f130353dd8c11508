/* Reading every image file of a source. Threads examine the files side by side, and the caller
 * takes what they found in order, so the result does not depend on the threads. */
#pragma once

#include "lib/sample/examiner.h"

typedef struct pf_pass {
    const pinfeed_source *source;
    int threads; /* 0 for the cores that the process may use */
    pf_probe_options limits;
    int64_t max_file_bytes;
    size_t finding_size;

    /* On any thread: fills a zeroed finding from the file that the examiner has in hand. */
    bool (*examine)(const void *user, pf_examiner *examiner, void *finding, pinfeed_error *err);
    /* On the caller's thread. */
    bool (*take)(void *user, int64_t index, void *finding, pinfeed_error *err);
    /* Optional: on the caller's thread, now and then while it has nothing to take. */
    bool (*idle)(void *user, int64_t taken, pinfeed_error *err);
    /* Optional: frees what a finding owns, taken or not. It must accept a zeroed one. */
    void (*discard)(void *finding);
    void *user;
} pf_pass;

/* Stops at the first failure of one of those. `err` must not be NULL. */
bool pf_pass_run(const pf_pass *pass, pinfeed_error *err);

bool pf_pass_check_threads(int threads, pinfeed_error *err);
