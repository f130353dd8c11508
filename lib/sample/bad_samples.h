/* The workers' side of the policies that keep a run going past bad samples: skip and replace. */
#pragma once

#include "lib/ring/ring.h"

/* Whether the sample itself is to blame, and not the budget, the index file or the process. */
bool pf_is_bad_sample(const pinfeed_error *err);

void pf_note_bad_row(pf_slot *slot, int64_t row, const pinfeed_error *why);

/* The sample to try in a bad one's place; -1 once so many have failed that none will do. */
int64_t pf_replacement(const pf_run *run, const pf_sampler *sampler, int attempt);

/* Closes the gaps that a filled slot's bad rows leave. */
void pf_close_gaps(pf_slot *slot);
