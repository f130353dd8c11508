/* The policies that keep a run going past bad samples: skip and replace. A worker notes a bad row
 * in its slot, and the caller's thread counts and reports it on delivery, so that what is counted
 * does not depend on timing or on what was prefetched and dropped. */
#pragma once

#include "lib/ring/ring.h"

/* Whether the sample itself is to blame, and not the budget, the index file or the process. */
bool pf_is_bad_sample(const pinfeed_error *err);

void pf_note_bad_row(pf_slot *slot, int64_t row, const pinfeed_error *why);

/* The sample to try in a bad one's place; -1 once so many have failed that none will do. */
int64_t pf_replacement(const pf_run *run, const pf_sampler *sampler, int attempt);

/* Closes the gaps that a filled slot's bad rows leave. */
void pf_close_gaps(pf_slot *slot);

/* Counts a slot's bad samples as it is delivered, under the ring's lock. */
void pf_count_bad_samples(pinfeed_loader *loader, const pf_slot *slot);

/* False once the epoch has had more of them than it may. Under the ring's lock. */
bool pf_check_bad_share(const pinfeed_loader *loader, pinfeed_error *err);

/* Tells the caller's callback of them, without the lock. */
void pf_report_bad_samples(const pf_slot *slot);
