#include "lib/source/runs.h"

#include "lib/source/composed.h"

enum { LONGEST_STRETCH = 256, REMEMBERED_LEAVES = 32 };

/* Consecutive rows of a run whose field is all in one leaf, as a run of that leaf. */
typedef struct stretch {
    pf_origin start;
    pf_run run;
    const int64_t *outer_indices;
    int64_t indices[LONGEST_STRETCH];
} stretch;

/* Adds the rows that follow the first in its leaf, and returns how many it then has. */
static int64_t extend_stretch(stretch *self, const pinfeed_source *source, int field, int64_t most)
{
    const int64_t *places = pf_places_in_leaf(source), *outer = self->outer_indices;
    if (places) {
        for (int64_t i = 1; i < most; i++)
            self->indices[i] = places[outer[i]];
        return most;
    }
    for (int64_t i = 1; i < most; i++) {
        pf_origin next = pf_resolve(source, field, outer[i]);
        if (next.source != self->start.source || next.field != self->start.field ||
            next.labels != self->start.labels)
            return i;
        self->indices[i] = next.index;
    }
    return most;
}

static void begin_stretch(stretch *self, const pinfeed_source *source, int field, const pf_run *run,
                          int64_t sample, int64_t most)
{
    self->outer_indices = run->indices + sample;
    self->start = pf_resolve(source, field, self->outer_indices[0]);
    self->indices[0] = self->start.index;
    self->run = *run;
    self->run.columns += field - self->start.field;
    self->run.fields = source->fields + field - self->start.field;
    self->run.first_row += sample;
    self->run.first_position += sample * run->position_step;
    self->run.indices = self->indices;
    self->run.count = most > 1 ? extend_stretch(self, source, field, most) : 1;
}

/* The leaf has blamed a sample by its own number. */
static bool fail_in_stretch(const stretch *self, pinfeed_error *err)
{
    for (int64_t i = 0; err && i < self->run.count; i++) {
        if (self->indices[i] == err->index) {
            err->index = self->outer_indices[i];
            break;
        }
    }
    return false;
}

static bool fill_stretch(const pinfeed_source *source, const stretch *self, pinfeed_error *err)
{
    const pinfeed_source *leaf = self->start.source;
    if (self->start.field != 0 || !leaf->ops->fill)
        return true; /* a leaf writes all its fields at its first */
    if (!leaf->ops->fill(leaf, &self->run, err))
        return fail_in_stretch(self, err);
    bool has_label = source->label_field &&
                     self->run.fields + leaf->label_field == source->fields + source->label_field;
    bool renumbers = (source->merged_classes || self->start.labels) && leaf->ops->label &&
                     has_label && self->run.columns[leaf->label_field].data;
    for (int64_t i = 0; renumbers && i < self->run.count; i++) {
        int64_t *label = pf_run_target(&self->run, leaf->label_field, i);
        *label = pf_source_renumber(source, &self->start, *label);
    }
    return true;
}

bool pf_source_fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    if (!source->ops->resolve)
        return !source->ops->fill || source->ops->fill(source, run, err);
    stretch next;
    for (int field = 0; field < source->field_count; field++) {
        if (field > 0 && !source->fields[field].joined)
            continue;
        for (int64_t done = 0; done < run->count; done += next.run.count) {
            begin_stretch(&next, source, field, run, done,
                          PF_MIN(run->count - done, LONGEST_STRETCH));
            if (!fill_stretch(source, &next, err))
                return false;
        }
    }
    return true;
}

bool pf_source_image(const pinfeed_source *source, int field, const pf_run *run, int64_t sample,
                     pf_image_ref *image, pinfeed_error *err)
{
    if (!source->ops->resolve)
        return source->ops->image(source, run, sample, image, err);
    stretch one;
    begin_stretch(&one, source, field, run, sample, 1);
    const pinfeed_source *leaf = one.start.source;
    return leaf->ops->image(leaf, &one.run, 0, image, err) || fail_in_stretch(&one, err);
}

bool pf_source_drawn(const pinfeed_source *source, int field, const pf_run *run, int64_t sample,
                     const pinfeed_geometry *geometry, pinfeed_error *err)
{
    const pinfeed_source *leaf = pf_resolve(source, field, run->indices[sample]).source;
    if (!leaf->ops->drawn)
        return true;
    stretch one;
    begin_stretch(&one, source, field, run, sample, 1);
    return leaf->ops->drawn(leaf, &one.run, 0, geometry, err) || fail_in_stretch(&one, err);
}

bool pf_source_check(const pinfeed_source *source, const int64_t *indices, int64_t count,
                     pinfeed_error *err)
{
    if (!source->ops->resolve)
        return source->ops->check(source, err);
    const pinfeed_source *checked[REMEMBERED_LEAVES] = {0};
    for (int field = 0; field < source->field_count; field++) {
        for (int64_t i = 0; i < count && (field == 0 || source->fields[field].joined); i++) {
            const pinfeed_source *leaf = pf_resolve(source, field, indices[i]).source;
            const pinfeed_source **note =
                &checked[pf_subkey(0, (uintptr_t)leaf) % REMEMBERED_LEAVES];
            if (leaf->streams && *note != leaf && !leaf->ops->check(leaf, err))
                return false;
            *note = leaf;
        }
    }
    return true;
}
