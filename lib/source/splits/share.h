/* The ways in which a split chooses its share of a source's samples. */
#pragma once

#include "lib/source/array/source.h"

/* Samples of a source, in its order. Starts zeroed; the caller frees `indices`, even on failure. */
typedef struct pf_samples {
    int64_t *indices;
    int64_t count;
    bool kept_together; /* some samples could not be chosen each on its own */
} pf_samples;

/* Where one share ends the next begins, because both round alike. */
static inline int64_t pf_share_boundary(double share, int64_t size)
{
    double place = share * (double)size + 0.5;
    return place < (double)size ? (int64_t)place : size;
}

/* A seeded share. Unless it is by sample, those that repeat one file or row go together. */
bool pf_share_by_chance(pf_samples *share, const pinfeed_source *source,
                        const pinfeed_split_options *split, pinfeed_error *err);

/* Sets `firsts` to a list of the first sample that has each one's file or row, or leaves it NULL
 * if none repeats. The caller frees it. */
bool pf_find_repeats(const pinfeed_source *source, int64_t **firsts, pinfeed_error *err);

/* A stretch of time from each series. If it `trains`, it sees no target of an earlier share. */
bool pf_share_by_time(pf_samples *share, const pinfeed_source *source,
                      const pinfeed_split_options *split, bool trains, pinfeed_error *err);

/* A source of the share's samples whose statistics are fitted to the samples of `training`, which
 * may be the share itself. */
pinfeed_source *pf_share_rescaled(const pinfeed_source *source, const pf_samples *share,
                                  const pf_samples *training, pinfeed_error *err);

/* ---- What they have in common ---- */

/* Zeroed, with room for at least one. */
void *pf_share_allocate(int64_t count, size_t size, pinfeed_error *err);

typedef struct pf_moment {
    pf_timeline timeline;
    pf_timing timing; /* on that line */
} pf_moment;

/* A sample that is not of arrays stands alone, at its own number. */
pf_moment pf_moment_of(const pinfeed_source *source, int64_t index);

/* A sample's place in some group of samples. */
typedef struct pf_place {
    uint64_t group;
    int64_t step, index;
} pf_place;

/* By their members, in that order. */
void pf_places_sort(pf_place *places, int64_t count);

/* How many places from the first on are in its group. */
int64_t pf_places_in_group(const pf_place *first, const pf_place *end);

void pf_share_sort(pf_samples *share);
