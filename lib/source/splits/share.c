#include "lib/source/splits/share.h"

#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

void *pf_share_allocate(int64_t count, size_t size, pinfeed_error *err)
{
    void *array = calloc((size_t)count + 1, size);
    if (!array)
        pf_error_set_memory(err);
    return array;
}

pf_moment pf_moment_of(const pinfeed_source *source, int64_t index)
{
    pf_origin at = pf_resolve(source, 0, index);
    const pf_array_source *arrays = pf_as_arrays(at.source);
    if (!arrays)
        return (pf_moment){{(uintptr_t)at.source, {0, at.source->count}},
                           {at.index, at.index, at.index + 1}};
    pf_timeline timeline = pf_array_timeline(arrays);
    pf_timing own = pf_array_timing(arrays, at.index);
    int64_t shift = timeline.array.begin;
    return (pf_moment){timeline, {shift + own.begin, shift + own.first_target, shift + own.end}};
}

static int compare_places(const void *left, const void *right)
{
    const pf_place *a = left, *b = right;
    return a->group != b->group ? COMPARE(a->group, b->group)
           : a->step != b->step ? COMPARE(a->step, b->step)
                                : COMPARE(a->index, b->index);
}

void pf_places_sort(pf_place *places, int64_t count)
{
    qsort(places, (size_t)count, sizeof *places, compare_places);
}

int64_t pf_places_in_group(const pf_place *first, const pf_place *end)
{
    const pf_place *at = first;
    while (at < end && at->group == first->group)
        at++;
    return at - first;
}

static int compare_indices(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void pf_share_sort(pf_samples *share)
{
    qsort(share->indices, (size_t)share->count, sizeof *share->indices, compare_indices);
}
