/* The samples of a source that the caller lists. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/composed.h"

static bool check_indices(const pinfeed_source *source, const int64_t *indices, int64_t count,
                          pinfeed_error *err)
{
    if (!source || !indices || count < 1)
        return pf_fail(err, PINFEED_ERROR_USAGE, "a subset needs a source and at least one index");
    for (int64_t i = 0; i < count; i++) {
        if (indices[i] < 0 || indices[i] >= source->count)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "subset: indices[%" PRId64 "] is %" PRId64
                           ", and the samples run from 0 to %" PRId64,
                           i, indices[i], source->count - 1);
    }
    return true;
}

pinfeed_source *pinfeed_source_subset(pinfeed_source *source, const int64_t *indices, int64_t count,
                                      pinfeed_error *err)
{
    if (!check_indices(source, indices, count, err))
        return NULL;
    int64_t *chosen = calloc((size_t)count, sizeof *chosen);
    if (!chosen) {
        pf_error_set_memory(err);
        return NULL;
    }
    memcpy(chosen, indices, (size_t)count * sizeof *chosen);
    return pf_composite_choose(source, chosen, count, err);
}
