/* The caller's thread counts and reports bad samples on delivery, so that what is counted does not
 * depend on timing or on what was prefetched and dropped. */
#pragma once

#include "lib/loader/loader.h"

/* Counts a slot's bad samples as it is delivered, under the ring's lock. */
void pf_count_bad_samples(pinfeed_loader *loader, const pf_slot *slot);

/* False once the epoch has had more of them than it may. Under the ring's lock. */
bool pf_check_bad_share(const pinfeed_loader *loader, pinfeed_error *err);

/* Tells the caller's callback of them, without the lock. */
void pf_report_bad_samples(const pf_slot *slot);
