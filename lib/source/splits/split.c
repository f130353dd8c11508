/* A seeded share of a source's samples. */
#include <inttypes.h>
#include <stdlib.h>

#include "lib/config/sized.h"
#include "lib/source/classes.h"
#include "lib/source/composed.h"
#include "workers/base/permutation.h"

/* No loader has this epoch, so a split is unrelated to any shuffle with its seed. */
enum { SPLIT_EPOCH = -1 };

static int64_t *new_indices(int64_t count, pinfeed_error *err)
{
    int64_t *indices = calloc((size_t)count, sizeof *indices);
    if (!indices)
        pf_error_set_memory(err);
    return indices;
}

/* A split shuffles each group of samples, and takes the same range of each. */
typedef struct groups {
    int64_t count;
    int64_t *sizes;
    int64_t *members; /* group after group; NULL if the one group is the whole source */
} groups;

static bool group_by_class(groups *self, const pinfeed_source *source, pinfeed_error *err)
{
    self->count = source->class_count;
    self->sizes = pf_class_sizes(source, "stratify", err);
    self->members = self->sizes ? new_indices(source->count, err) : NULL;
    int64_t *next = self->members ? new_indices(self->count, err) : NULL;
    bool ok = next != NULL;
    for (int64_t label = 1; ok && label < self->count; label++)
        next[label] = next[label - 1] + self->sizes[label - 1];
    for (int64_t i = 0, label; ok && i < source->count; i++) {
        ok = pf_class_of(source, i, "stratify", &label, err);
        if (ok)
            self->members[next[label]++] = i;
    }
    free(next);
    return ok;
}

static bool group_as_one(groups *self, const pinfeed_source *source, pinfeed_error *err)
{
    *self = (groups){1, new_indices(1, err)};
    if (self->sizes)
        self->sizes[0] = source->count;
    return self->sizes != NULL;
}

/* Where one range ends the next begins, because both round alike. */
static int64_t boundary(double share, int64_t size)
{
    double place = share * (double)size + 0.5;
    return place < (double)size ? (int64_t)place : size;
}

static int64_t share_of(const pinfeed_split_options *split, int64_t size)
{
    return boundary(split->end, size) - boundary(split->begin, size);
}

static int compare_indices(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static pinfeed_source *take_shares(pinfeed_source *source, const groups *from,
                                   const pinfeed_split_options *split, pinfeed_error *err)
{
    int64_t total = 0;
    for (int64_t group = 0; group < from->count; group++)
        total += share_of(split, from->sizes[group]);
    if (total == 0) {
        pf_error_set(
            err, PINFEED_ERROR_DATA,
            "split: the share from %g to %g%s has none of the %" PRId64 " samples; make it wider",
            split->begin, split->end, split->stratify ? " of each class" : "", source->count);
        return NULL;
    }
    int64_t *chosen = new_indices(total, err);
    if (!chosen)
        return NULL;

    int64_t *next = chosen;
    for (int64_t group = 0, first = 0; group < from->count; first += from->sizes[group++]) {
        int64_t size = from->sizes[group], count = share_of(split, size);
        pf_order order;
        pf_order_init(&order, size, true, pf_subkey(split->seed, (uint64_t)group), SPLIT_EPOCH);
        pf_order_fill(&order, boundary(split->begin, size), count, next);
        for (int64_t i = 0; from->members && i < count; i++)
            next[i] = from->members[first + next[i]];
        next += count;
    }
    qsort(chosen, (size_t)total, sizeof *chosen, compare_indices);
    return pf_composite_choose(source, chosen, total, err);
}

static bool read_split(pinfeed_split_options *split, const pinfeed_split_options *theirs,
                       const pinfeed_source *source, pinfeed_error *err)
{
    if (!source)
        return pf_fail(err, PINFEED_ERROR_USAGE, "a split needs a source");
    if (!pf_sized_read(split, sizeof *split, theirs, "pinfeed_split_options", err))
        return false;
    if (split->end == 0)
        split->end = 1;
    bool rises = 0 <= split->begin && split->begin < split->end && split->end <= 1;
    return rises || pf_fail(err, PINFEED_ERROR_USAGE,
                            "split: begin is %g and end is %g; they must rise, from 0 to 1",
                            split->begin, split->end);
}

pinfeed_source *pinfeed_source_split(pinfeed_source *source, const pinfeed_split_options *options,
                                     pinfeed_error *err)
{
    pinfeed_split_options split;
    groups from = {0};
    bool grouped = read_split(&split, options, source, err) &&
                   (split.stratify ? group_by_class : group_as_one)(&from, source, err);
    pinfeed_source *result = grouped ? take_shares(source, &from, &split, err) : NULL;
    free(from.sizes);
    free(from.members);
    return result;
}
