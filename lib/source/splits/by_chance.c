/* A seeded share. Resume states depend on which samples it has: that must never change. */
#include <stdlib.h>

#include "lib/source/classes.h"
#include "lib/source/splits/share.h"
#include "workers/base/permutation.h"

/* No loader has this epoch, so a split is unrelated to any shuffle with its seed. */
enum { SPLIT_EPOCH = -1 };

/* Each stratum is shuffled, and gives the same range of its members. A sample that repeats an
 * earlier one is no member, and follows that one. */
typedef struct strata {
    const pinfeed_source *source;
    int64_t *firsts; /* for each sample, the first like it; NULL if none repeats */
    int64_t count;
    int64_t *sizes;
    int64_t *members; /* stratum after stratum; NULL if the one stratum is the whole source */
} strata;

/* ---- Repeats ---- */

static bool is_repeat(const strata *self, int64_t index)
{
    return self->firsts && self->firsts[index] != index;
}

static bool add_repeats(pf_samples *share, const strata *from, pinfeed_error *err)
{
    int64_t total = from->source->count;
    bool *is_chosen = pf_share_allocate(total, sizeof *is_chosen, err);
    if (!is_chosen)
        return false;
    for (int64_t i = 0; i < share->count; i++)
        is_chosen[share->indices[i]] = true;
    share->count = 0;
    for (int64_t i = 0; i < total; i++)
        share->count += is_chosen[from->firsts[i]];

    free(share->indices);
    share->indices = pf_share_allocate(share->count, sizeof *share->indices, err);
    for (int64_t i = 0, *next = share->indices; next && i < total; i++) {
        if (is_chosen[from->firsts[i]])
            *next++ = i;
    }
    free(is_chosen);
    share->kept_together = true;
    return share->indices;
}

/* ---- Strata ---- */

static int64_t stratum_of(const strata *self, int64_t index)
{
    return self->count > 1 ? pinfeed_source_sample_label(self->source, index) : 0;
}

static bool count_members(strata *self, bool by_class, pinfeed_error *err)
{
    const pinfeed_source *source = self->source;
    self->count = by_class ? source->class_count : 1;
    self->sizes = by_class ? pf_class_sizes(source, "stratify", err)
                           : pf_share_allocate(1, sizeof *self->sizes, err);
    if (!self->sizes)
        return false;
    if (!by_class)
        self->sizes[0] = source->count;
    for (int64_t i = 0; self->firsts && i < source->count; i++)
        self->sizes[stratum_of(self, i)] -= is_repeat(self, i);
    return true;
}

static bool list_members(strata *self, pinfeed_error *err)
{
    if (self->count == 1 && !self->firsts)
        return true;
    self->members = pf_share_allocate(self->source->count, sizeof *self->members, err);
    int64_t *next = self->members ? pf_share_allocate(self->count, sizeof *next, err) : NULL;
    if (!next)
        return false;
    for (int64_t stratum = 1; stratum < self->count; stratum++)
        next[stratum] = next[stratum - 1] + self->sizes[stratum - 1];
    for (int64_t i = 0; i < self->source->count; i++) {
        if (!is_repeat(self, i))
            self->members[next[stratum_of(self, i)]++] = i;
    }
    free(next);
    return true;
}

static int64_t share_of(const pinfeed_split_options *split, int64_t size)
{
    return pf_share_boundary(split->end, size) - pf_share_boundary(split->begin, size);
}

static bool draw(pf_samples *share, const strata *from, const pinfeed_split_options *split,
                 pinfeed_error *err)
{
    for (int64_t stratum = 0; stratum < from->count; stratum++)
        share->count += share_of(split, from->sizes[stratum]);
    int64_t *next = share->indices = pf_share_allocate(share->count, sizeof *next, err);
    if (!next)
        return false;
    for (int64_t stratum = 0, first = 0; stratum < from->count; first += from->sizes[stratum++]) {
        int64_t size = from->sizes[stratum], count = share_of(split, size);
        pf_order order;
        pf_order_init(&order, size, true, pf_subkey(split->seed, (uint64_t)stratum), SPLIT_EPOCH);
        pf_order_fill(&order, pf_share_boundary(split->begin, size), count, next);
        for (int64_t i = 0; from->members && i < count; i++)
            next[i] = from->members[first + next[i]];
        next += count;
    }
    pf_share_sort(share);
    return true;
}

bool pf_share_by_chance(pf_samples *share, const pinfeed_source *source,
                        const pinfeed_split_options *split, pinfeed_error *err)
{
    strata from = {source};
    bool minds_repeats = split->by != PINFEED_SPLIT_BY_SAMPLE;
    bool ok = (!minds_repeats || pf_find_repeats(source, &from.firsts, err)) &&
              count_members(&from, split->stratify, err) && list_members(&from, err) &&
              draw(share, &from, split, err) && (!from.firsts || add_repeats(share, &from, err));
    free(from.firsts);
    free(from.sizes);
    free(from.members);
    return ok;
}
