/* A share of a source's samples, from which nothing leaks into another share. */
#include <inttypes.h>
#include <stdlib.h>

#include "lib/config/sized.h"
#include "lib/source/array/source.h"
#include "lib/source/composed.h"
#include "lib/source/corrections.h"
#include "lib/source/splits/share.h"

typedef struct splitting {
    pinfeed_source *source;
    pinfeed_split_options options; /* training_end is 0 if nobody knows which share trains */
    bool has_windows, has_fitted_statistics;
    bool shares_statistics; /* it trains, and other shares are scaled to match */
} splitting;

static bool check_range(double begin, double end, const char *whose, pinfeed_error *err)
{
    return (0 <= begin && begin < end && end <= 1) ||
           pf_fail(err, PINFEED_ERROR_USAGE,
                   "split: %sbegin is %g and %send is %g; they must rise, from 0 to 1", whose,
                   begin, whose, end);
}

static bool read_options(pinfeed_split_options *split, const pinfeed_split_options *theirs,
                         pinfeed_error *err)
{
    if (!pf_sized_read(split, sizeof *split, theirs, "pinfeed_split_options", err))
        return false;
    if ((unsigned)split->by > PINFEED_SPLIT_BY_SAMPLE)
        return pf_fail(err, PINFEED_ERROR_USAGE, "split: %d is not a pinfeed_split_by",
                       (int)split->by);
    split->end = split->end == 0 ? 1 : split->end;
    if (!check_range(split->begin, split->end, "", err))
        return false;
    if (split->training_begin != 0 || split->training_end != 0) {
        split->training_end = split->training_end == 0 ? 1 : split->training_end;
        return check_range(split->training_begin, split->training_end, "training_", err);
    }
    if (split->end - split->begin > 0.5 || (split->begin == 0 && split->end == 0.5)) {
        split->training_begin = split->begin;
        split->training_end = split->end;
    }
    return true;
}

static void look_at_leaves(splitting *self)
{
    const pinfeed_source *source = self->source;
    int64_t count = pf_sole_leaf(source) || pf_source_has_files(source) ? 1 : source->count;
    for (int64_t i = 0; i < count; i++) {
        const pf_array_source *arrays = pf_as_arrays(pf_resolve(source, 0, i).source);
        self->has_windows |= arrays && arrays->cut.window;
        self->has_fitted_statistics |= arrays && arrays->fits_itself;
        self->shares_statistics |= arrays && arrays->fits_itself && arrays->is_refitted;
    }
}

static bool is_training(const pinfeed_split_options *split)
{
    return split->begin == split->training_begin && split->end == split->training_end;
}

static bool choose(const splitting *self, const pinfeed_split_options *split, pf_samples *share,
                   pinfeed_error *err)
{
    bool ok = self->has_windows && split->by != PINFEED_SPLIT_BY_SAMPLE
                  ? pf_share_by_time(share, self->source, split, is_training(split), err)
                  : pf_share_by_chance(share, self->source, split, err);
    if (ok && share->count == 0)
        return pf_fail(
            err, PINFEED_ERROR_DATA,
            "split: the share from %g to %g%s has none of the %" PRId64 " samples; make it wider",
            split->begin, split->end, split->stratify ? " of each class" : "", self->source->count);
    return ok;
}

static pinfeed_source *rescale(const splitting *self, const pf_samples *share, pinfeed_error *err)
{
    if (self->shares_statistics) {
        pf_error_set(err, PINFEED_ERROR_USAGE,
                     "split: this is a training share, and fitting its scaling again would leave "
                     "the other shares on another scale; make all the shares in one split of the "
                     "whole, or give the whole saved statistics or fit_end");
        return NULL;
    }
    for (int i = 0; i < self->source->field_count; i++) {
        if (!self->source->fields[i].joined)
            continue;
        pf_error_set(err, PINFEED_ERROR_USAGE,
                     "split: fitting the scaling anew would lose the joined field `%s`; give it to "
                     "the source as one of its arrays, or join it after the split",
                     self->source->fields[i].name);
        return NULL;
    }
    pinfeed_split_options training = self->options;
    if (is_training(&training))
        return pf_share_rescaled(self->source, share, share, err);
    if (training.training_end == 0) {
        pf_error_set(err, PINFEED_ERROR_USAGE,
                     "split: the source's scaling was fitted to all its samples, validation's too; "
                     "say which share trains, with training_end (in Python, training=), or give "
                     "the source saved statistics");
        return NULL;
    }
    training.begin = training.training_begin;
    training.end = training.training_end;
    pf_samples seen = {0};
    pinfeed_source *result = choose(self, &training, &seen, err)
                                 ? pf_share_rescaled(self->source, share, &seen, err)
                                 : NULL;
    free(seen.indices);
    return result;
}

/* Takes over the share's indices. */
static pinfeed_source *make(const splitting *self, pf_samples *share, pinfeed_error *err)
{
    pinfeed_source *rescaled = self->has_fitted_statistics ? rescale(self, share, err) : NULL;
    if (self->has_fitted_statistics && !rescaled) {
        free(share->indices);
        return NULL;
    }
    pinfeed_source *plain = pf_composite_choose(self->source, share->indices, share->count, err);
    if (plain && share->kept_together)
        plain->corrections |= PF_CORRECTED_SPLIT;
    if (!plain || !rescaled) {
        pinfeed_source_close(rescaled);
        return plain;
    }
    /* They are the same samples, so a state serves both. */
    rescaled->identity = plain->identity;
    rescaled->corrections = plain->corrections;
    pinfeed_source_close(plain);
    return rescaled;
}

pinfeed_source *pinfeed_source_split(pinfeed_source *source, const pinfeed_split_options *options,
                                     pinfeed_error *err)
{
    splitting self = {source};
    if (!source)
        pf_error_set(err, PINFEED_ERROR_USAGE, "a split needs a source");
    if (!source || !read_options(&self.options, options, err))
        return NULL;
    look_at_leaves(&self);
    pf_samples share = {0};
    if (choose(&self, &self.options, &share, err))
        return make(&self, &share, err);
    free(share.indices);
    return NULL;
}
