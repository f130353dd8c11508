#include "lib/source/subset.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/composed.h"

bool pf_check_indices(const char *subject, const int64_t *indices, int64_t count, int64_t samples,
                      pinfeed_error *err)
{
    for (int64_t i = 0; i < count; i++) {
        if (indices[i] < 0 || indices[i] >= samples)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "%s: indices[%" PRId64 "] is %" PRId64
                           ", and the samples run from 0 to %" PRId64,
                           subject, i, indices[i], samples - 1);
    }
    return true;
}

pinfeed_source *pinfeed_source_subset(pinfeed_source *source, const int64_t *indices, int64_t count,
                                      pinfeed_error *err)
{
    if (!source || !indices || count < 1) {
        pf_error_set(err, PINFEED_ERROR_USAGE, "a subset needs a source and at least one index");
        return NULL;
    }
    if (!pf_check_indices("subset", indices, count, source->count, err))
        return NULL;
    int64_t *chosen = calloc((size_t)count, sizeof *chosen);
    if (!chosen) {
        pf_error_set_memory(err);
        return NULL;
    }
    memcpy(chosen, indices, (size_t)count * sizeof *chosen);
    return pf_composite_choose(source, chosen, count, err);
}
