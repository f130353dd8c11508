#include "lib/source/composite.h"

#include <stdlib.h>

#include "workers/base/digest.h"

enum { LONGEST_STRETCH = 256 };

static const pf_composite *as_composite(const pinfeed_source *source)
{
    return (const pf_composite *)source;
}

/* The part that has the sample, whose number there replaces `*index`. */
static const pf_part *part_of(const pinfeed_source *source, int64_t *index)
{
    const pf_composite *self = as_composite(source);
    int64_t overall = self->chosen ? self->chosen[*index] : *index;
    const pf_part *part = self->parts;
    for (int left = self->part_count; left > 1; left -= left / 2)
        part += part[left / 2].first <= overall ? left / 2 : 0;
    *index = overall - part->first;
    return part;
}

static int64_t merged_label(const pf_part *part, int64_t label)
{
    bool moves = part->labels && label >= 0 && label < part->source->class_count;
    return moves ? part->labels[label] : label;
}

/* ---- Runs ---- */

/* Consecutive rows of a run that are all one part's, as a run of that part. */
typedef struct stretch {
    const pf_part *part;
    pf_run run;
    const int64_t *outer_indices;
    int64_t indices[LONGEST_STRETCH];
} stretch;

static void begin_stretch(stretch *self, const pinfeed_source *source, const pf_run *run,
                          int64_t sample, int64_t most)
{
    self->outer_indices = run->indices + sample;
    self->indices[0] = self->outer_indices[0];
    self->part = part_of(source, &self->indices[0]);
    int64_t count = 1;
    for (; count < most; count++) {
        self->indices[count] = self->outer_indices[count];
        if (part_of(source, &self->indices[count]) != self->part)
            break;
    }
    self->run = *run;
    self->run.first_row += sample;
    self->run.first_position += sample * run->position_step;
    self->run.indices = self->indices;
    self->run.count = count;
}

/* The part has blamed a sample by its own number. */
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

static void write_merged_labels(const stretch *self)
{
    const pinfeed_source *source = self->part->source;
    for (int64_t i = 0; i < self->run.count; i++) {
        int64_t *label = pf_run_target(&self->run, source->label_field, i);
        *label = merged_label(self->part, *label);
    }
}

static bool fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    stretch next;
    for (int64_t done = 0; done < run->count; done += next.run.count) {
        begin_stretch(&next, source, run, done, PF_MIN(run->count - done, LONGEST_STRETCH));
        const pinfeed_source *inner = next.part->source;
        if (!inner->ops->fill(inner, &next.run, err))
            return fail_in_stretch(&next, err);
        if (next.part->labels)
            write_merged_labels(&next);
    }
    return true;
}

static bool give_image(const pinfeed_source *source, const pf_run *run, int64_t sample,
                       pf_image_ref *image, pinfeed_error *err)
{
    stretch one;
    begin_stretch(&one, source, run, sample, 1);
    const pinfeed_source *inner = one.part->source;
    return inner->ops->image(inner, &one.run, 0, image, err) || fail_in_stretch(&one, err);
}

static bool drawn(const pinfeed_source *source, const pf_run *run, int64_t sample,
                  const pinfeed_geometry *geometry, pinfeed_error *err)
{
    stretch one;
    begin_stretch(&one, source, run, sample, 1);
    const pinfeed_source *inner = one.part->source;
    return !inner->ops->drawn || inner->ops->drawn(inner, &one.run, 0, geometry, err) ||
           fail_in_stretch(&one, err);
}

/* ---- Single samples ---- */

static int64_t label_of(const pinfeed_source *source, int64_t index)
{
    const pf_part *part = part_of(source, &index);
    return merged_label(part, pinfeed_source_sample_label(part->source, index));
}

static size_t path_of(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    const pinfeed_source *inner = part_of(source, &index)->source;
    return pinfeed_source_sample_path(inner, index, buffer, size);
}

static size_t name_of(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    const pinfeed_source *inner = part_of(source, &index)->source;
    return inner->ops->name(inner, index, buffer, size);
}

static bool locate(const pinfeed_source *source, int64_t index, pf_location *location)
{
    const pinfeed_source *inner = part_of(source, &index)->source;
    return inner->ops->locate(inner, index, location);
}

static size_t mask_path(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    const pinfeed_source *inner = part_of(source, &index)->source;
    return inner->ops->mask_path(inner, index, buffer, size);
}

static bool locate_mask(const pinfeed_source *source, int64_t index, pf_location *location)
{
    const pinfeed_source *inner = part_of(source, &index)->source;
    return inner->ops->locate_mask(inner, index, location);
}

static const pf_mask_map *mask_map(const pinfeed_source *source, int64_t index)
{
    const pinfeed_source *inner = part_of(source, &index)->source;
    return inner->ops->mask_map ? inner->ops->mask_map(inner, index) : NULL;
}

static size_t table_size(const pinfeed_source *source, int64_t index)
{
    const pinfeed_source *inner = part_of(source, &index)->source;
    return inner->ops->table_size ? inner->ops->table_size(inner, index) : 0;
}

static bool read_table(const pinfeed_source *source, int64_t index, uint8_t *table,
                       pinfeed_error *err)
{
    int64_t inner_index = index;
    const pinfeed_source *inner = part_of(source, &inner_index)->source;
    if (inner->ops->read_table(inner, inner_index, table, err))
        return true;
    if (err && err->index >= 0)
        err->index = index;
    return false;
}

static void expect_table(const pinfeed_source *source, int64_t index)
{
    const pinfeed_source *inner = part_of(source, &index)->source;
    if (inner->ops->expect_table)
        inner->ops->expect_table(inner, index);
}

/* ---- The source ---- */

/* Several parts may each have statistics of their own. */
static const pinfeed_scaling *scaling_of(const pinfeed_source *source, const char *field)
{
    const pf_composite *self = as_composite(source);
    return self->part_count == 1 ? pinfeed_source_scaling(self->parts[0].source, field) : NULL;
}

void pf_composite_destroy(pinfeed_source *source)
{
    pf_composite *self = (pf_composite *)source;
    for (int i = 0; i < self->part_count; i++) {
        pinfeed_source_close(self->parts[i].source);
        free(self->parts[i].labels);
    }
    free(self->parts);
    free(self->chosen);
    free(self->fields);
    free(self->class_names);
    free(self);
}

static const pf_source_ops all_ops = {
    .fill = fill,
    .image = give_image,
    .drawn = drawn,
    .label = label_of,
    .path = path_of,
    .name = name_of,
    .locate = locate,
    .mask_path = mask_path,
    .locate_mask = locate_mask,
    .mask_map = mask_map,
    .table_size = table_size,
    .read_table = read_table,
    .expect_table = expect_table,
    .scaling = scaling_of,
    .destroy = pf_composite_destroy,
};

static bool is_repeat(const pf_composite *self, const pinfeed_source *source)
{
    for (int i = 0; i < self->part_count; i++) {
        if (self->parts[i].source == source)
            return true;
    }
    return false;
}

static void add_part(pf_composite *self, pinfeed_source *source)
{
    pinfeed_source *base = &self->base;
    if (!is_repeat(self, source))
        base->resident_bytes += source->resident_bytes;
    self->parts[self->part_count++] = (pf_part){pf_source_retain(source), base->count};
    base->count += source->count;
    base->identity = pf_digest_number(base->identity, source->identity);
    base->identity = pf_digest_number(base->identity, (uint64_t)source->count);
    base->scratch_bytes = PF_MAX(base->scratch_bytes, source->scratch_bytes);
    base->sliceable &= source->sliceable;
    base->slow |= source->slow;
    base->corrections |= source->corrections;
    if (source->label_field != base->label_field)
        base->label_field = 0;
    for (int i = 0; i < base->field_count; i++)
        self->fields[i].castable &= source->fields[i].castable;

    /* Callers take these three to mean that every sample has one. */
    if (!source->ops->label || !base->label_field)
        self->ops.label = NULL;
    if (!source->ops->name)
        self->ops.name = NULL;
    if (!source->ops->locate)
        self->ops.locate = NULL;
}

bool pf_composite_init(pf_composite *self, pinfeed_source *const *sources, int count,
                       pinfeed_error *err)
{
    const pinfeed_source *first = sources[0];
    size_t parts_size = (size_t)count * sizeof(pf_part);
    size_t fields_size = (size_t)first->field_count * sizeof(pf_field);
    pf_part *parts = malloc(parts_size);
    pf_field *fields = malloc(fields_size);
    if (!parts || !fields) {
        free(parts);
        free(fields);
        return pf_fail_memory(err);
    }
    self->parts = parts;
    self->ops = all_ops;
    self->fields = memcpy(fields, first->fields, fields_size);

    pinfeed_source *base = &self->base;
    pf_source_init(base, &self->ops);
    base->field_count = first->field_count;
    base->fields = fields;
    base->class_count = first->class_count;
    base->class_names = first->class_names;
    base->label_field = first->label_field;
    base->resident_bytes = sizeof *self + parts_size + fields_size;
    base->sliceable = true;
    for (int i = 0; i < count; i++)
        add_part(self, sources[i]);
    return true;
}

pf_composite *pf_composite_create(pinfeed_source *const *sources, int count, pinfeed_error *err)
{
    pf_composite *self = calloc(1, sizeof *self);
    if (self ? pf_composite_init(self, sources, count, err) : pf_fail_memory(err))
        return self;
    free(self);
    return NULL;
}

pinfeed_source *pf_composite_choose(pinfeed_source *source, int64_t *chosen, int64_t count,
                                    pinfeed_error *err)
{
    pf_composite *self = pf_composite_create(&source, 1, err);
    if (!self) {
        free(chosen);
        return NULL;
    }
    self->chosen = chosen;
    self->base.count = count;
    self->base.resident_bytes += (size_t)count * sizeof *chosen;
    for (int64_t i = 0; i < count; i++)
        self->base.identity = pf_digest_number(self->base.identity, (uint64_t)chosen[i]);
    return &self->base;
}
