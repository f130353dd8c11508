/* A share of scaled arrays lies over new leaves, whose statistics have seen only training. */
#include <stdlib.h>

#include "lib/source/array/source.h"
#include "lib/source/composed.h"
#include "lib/source/splits/share.h"

/* Each place is a leaf, a sample there, and its number in the share or else this. */
enum { TRAINS = -1 };

typedef struct rescaling {
    bool trains;      /* the share is the training share */
    pf_names classes; /* of the source that is split */
    pf_place *places;
    int64_t count;
    pf_steps *seen;          /* room for the steps that one leaf's training samples hold */
    pinfeed_source **leaves; /* the new ones */
    int leaf_count;
    int64_t total;   /* of their samples */
    int64_t *chosen; /* the share's samples among those */
} rescaling;

static pf_place place_of(const pinfeed_source *source, int64_t index, int64_t number)
{
    pf_origin at = pf_resolve(source, 0, index);
    return (pf_place){(uintptr_t)at.source, at.index, number};
}

static pinfeed_source *refit(const rescaling *self, const pf_array_source *arrays,
                             const pf_place *places, int64_t count, pinfeed_error *err)
{
    size_t used = 0;
    for (const pf_place *at = places; at < places + count; at++) {
        pf_timing timing = pf_array_timing(arrays, at->step);
        if (at->index != TRAINS)
            continue;
        if (used == 0 || timing.begin > self->seen[used - 1].end)
            self->seen[used++].begin = timing.begin;
        self->seen[used - 1].end = timing.end;
    }
    if (used > 0)
        return pf_array_refit(arrays, (pf_fitting){self->seen, used, !self->trains}, err);
    pf_error_set(err, PINFEED_ERROR_DATA,
                 "split: one of the scaled sources has no sample in the training share to fit its "
                 "statistics to; give it saved ones");
    return NULL;
}

static bool add_leaf(rescaling *self, const pf_place *places, int64_t count, pinfeed_error *err)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): place_of made it from a pointer */
    pinfeed_source *leaf = (pinfeed_source *)(uintptr_t)places->group;
    const pf_array_source *arrays = pf_as_arrays(leaf);
    leaf = arrays && arrays->fits_itself ? refit(self, arrays, places, count, err)
                                         : pf_source_retain(leaf);
    if (leaf && self->classes.count > 0) {
        pinfeed_source *own = leaf;
        leaf = pf_compose_renumber(own, &self->classes, err);
        pinfeed_source_close(own);
    }
    if (!leaf)
        return false;
    self->leaves[self->leaf_count++] = leaf;
    for (const pf_place *at = places; at < places + count; at++) {
        if (at->index != TRAINS)
            self->chosen[at->index] = self->total + at->step;
    }
    self->total += leaf->count;
    return true;
}

static bool add_leaves(rescaling *self, pinfeed_error *err)
{
    const pf_place *end = self->places + self->count;
    int64_t leaves = 0, count;
    for (const pf_place *at = self->places; at < end; at += pf_places_in_group(at, end))
        leaves++;
    bool ok = (self->leaves = pf_share_allocate(leaves, sizeof(pinfeed_source *), err));
    for (const pf_place *at = self->places; ok && at < end; at += count) {
        count = pf_places_in_group(at, end);
        ok = add_leaf(self, at, count, err);
    }
    return ok;
}

static bool prepare(rescaling *self, const pinfeed_source *source, const pf_samples *share,
                    const pf_samples *training, pinfeed_error *err)
{
    for (int64_t label = 0; pinfeed_source_class_name(source, label); label++) {
        if (!pf_names_add(&self->classes, pinfeed_source_class_name(source, label), err))
            return false;
    }
    self->count = share->count + training->count;
    self->places = pf_share_allocate(self->count, sizeof *self->places, err);
    self->seen = pf_share_allocate(training->count, sizeof *self->seen, err);
    self->chosen = pf_share_allocate(share->count, sizeof *self->chosen, err);
    if (!self->places || !self->seen || !self->chosen)
        return false;
    for (int64_t i = 0; i < share->count; i++)
        self->places[i] = place_of(source, share->indices[i], i);
    for (int64_t i = 0; i < training->count; i++)
        self->places[share->count + i] = place_of(source, training->indices[i], TRAINS);
    pf_places_sort(self->places, self->count);
    return true;
}

pinfeed_source *pf_share_rescaled(const pinfeed_source *source, const pf_samples *share,
                                  const pf_samples *training, pinfeed_error *err)
{
    rescaling self = {share == training};
    bool ok = prepare(&self, source, share, training, err) && add_leaves(&self, err);
    pinfeed_source *whole = ok ? pinfeed_source_concat(self.leaves, self.leaf_count, err) : NULL;
    if (whole)
        whole->class_count = source->class_count;
    pinfeed_source *result =
        whole ? pf_composite_choose(whole, self.chosen, share->count, err) : NULL;
    if (!whole)
        free(self.chosen);
    pinfeed_source_close(whole);
    while (self.leaf_count > 0)
        pinfeed_source_close(self.leaves[--self.leaf_count]);
    pf_names_free(&self.classes);
    free(self.leaves);
    free(self.places);
    free(self.seen);
    return result;
}
