/* Windows overlap, so a share of them is a stretch of time, as a range is. */
#include <stdlib.h>

#include "lib/source/splits/share.h"
#include "workers/base/growth.h"

/* How many places from the first on belong to one array, or to arrays that overlap. */
static int64_t places_in_series(const pinfeed_source *source, const pf_place *first,
                                const pf_place *end)
{
    const pf_place *at = first;
    for (int64_t reach = INT64_MIN; at < end && at->group == first->group; at++) {
        pf_steps array = pf_moment_of(source, at->index).timeline.array;
        if (at > first && array.begin >= reach)
            break;
        reach = PF_MAX(reach, array.end);
    }
    return at - first;
}

/* The first target step of the series' later part, whose samples are in the order of those. */
static int64_t cut_at(double share, const pf_place *series, int64_t size)
{
    int64_t number = pf_share_boundary(share, size);
    return number == 0 ? INT64_MIN : number < size ? series[number].step : INT64_MAX;
}

bool pf_share_by_time(pf_samples *share, const pinfeed_source *source,
                      const pinfeed_split_options *split, bool trains, pinfeed_error *err)
{
    if (split->stratify)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "split: windows are split by time, which cannot be stratified; leave that "
                       "out, or if they do not overlap, split by sample (--split-by sample)");
    pf_place *places = pf_share_allocate(source->count, sizeof *places, err);
    share->indices = places ? pf_share_allocate(source->count, sizeof *share->indices, err) : NULL;
    if (!share->indices) {
        free(places);
        return false;
    }
    for (int64_t i = 0; i < source->count; i++) {
        pf_moment when = pf_moment_of(source, i);
        places[i] = (pf_place){when.timeline.line, when.timing.first_target, i};
    }
    pf_places_sort(places, source->count);

    for (const pf_place *at = places, *end = places + source->count; at < end;) {
        int64_t size = places_in_series(source, at, end);
        pf_steps ours = {cut_at(split->begin, at, size), cut_at(split->end, at, size)};
        for (; size > 0; size--, at++) {
            pf_timing timing = pf_moment_of(source, at->index).timing;
            if ((trains ? timing.begin : timing.first_target) >= ours.begin &&
                timing.end <= ours.end)
                share->indices[share->count++] = at->index;
        }
    }
    free(places);
    size_t capacity;
    share->indices =
        pf_trim(share->indices, &capacity, (size_t)share->count, sizeof *share->indices);
    pf_share_sort(share);
    share->kept_together = true;
    return true;
}
