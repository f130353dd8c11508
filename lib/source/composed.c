/* A chain of chains shares their parts, and a choice from a choice is one choice. So however long
 * the loop that made a source, few steps lead from it to a leaf. */
#include "lib/source/composed.h"

#include <stdlib.h>

#include "lib/source/fields/vocabulary.h"
#include "lib/source/images.h"
#include "workers/base/dictionary.h"
#include "workers/base/digest.h"

typedef struct composed {
    pinfeed_source base;
    pf_rope *parts;         /* of sources, each as long as its count */
    int64_t *chosen;        /* places in those; NULL for each in turn */
    pinfeed_source *joined; /* gives the last fields; or NULL */
    int64_t *labels;        /* what each class of the one part becomes; or NULL */
    pf_class_list classes;  /* with `labels` */
    size_t own_bytes;       /* of the resident ones, those that go when only `parts` is kept */
    pf_field fields[];
} composed;

static void resolve(pf_origin *at)
{
    const composed *self = (const composed *)at->source;
    int first_joined = self->joined ? self->base.field_count - self->joined->field_count : INT_MAX;
    if (at->field >= first_joined) {
        at->source = self->joined;
        at->field -= first_joined;
        return;
    }
    if (self->chosen)
        at->index = self->chosen[at->index];
    if (self->labels)
        at->labels = self->labels;
    at->source = pf_rope_at(self->parts, &at->index);
}

static void destroy(pinfeed_source *source)
{
    composed *self = (composed *)source;
    pf_rope_release(source->merged_classes, NULL, NULL);
    for (int i = 0; i < source->field_count; i++)
        pf_vocabulary_release(self->fields[i].vocabulary);
    pf_class_list_free(&self->classes);
    free(self->chosen);
    free(self->labels);
    free(self);
}

static const pf_source_ops ops = {.resolve = resolve, .destroy = destroy};

static composed *as_composed(const pinfeed_source *source)
{
    return source->ops == &ops ? (composed *)source : NULL;
}

/* The source, if it does no more than choose among its parts' samples. */
static const composed *as_plain(const pinfeed_source *source)
{
    const composed *self = as_composed(source);
    return self && !self->joined && !self->labels ? self : NULL;
}

static void drop_part(void *part, void *unused)
{
    pf_source_drop(part, unused);
}

void pf_composed_drop_parts(pinfeed_source *source, pinfeed_source **unused)
{
    pf_rope_release(as_composed(source)->parts, drop_part, unused);
    pf_source_drop(as_composed(source)->joined, unused);
}

const pinfeed_source *pf_sole_leaf(const pinfeed_source *source)
{
    for (const composed *self; source && (self = as_composed(source));)
        source = self->parts->height == 0 ? self->parts->first : NULL;
    return source;
}

const int64_t *pf_places_in_leaf(const pinfeed_source *source)
{
    const composed *self = as_plain(source);
    return self && self->parts->height == 0 && !as_composed(self->parts->first) ? self->chosen
                                                                                : NULL;
}

/* ---- Making one ---- */

static void add_fields(composed *self, const pinfeed_source *from)
{
    for (int i = 0; i < from->field_count; i++) {
        self->fields[self->base.field_count++] = from->fields[i];
        pf_vocabulary_share(from->fields[i].vocabulary);
    }
}

/* With no parts yet, and room for `more` fields than the model's. */
static composed *create(const pinfeed_source *model, int more, pinfeed_error *err)
{
    size_t size = sizeof(composed) + (size_t)(model->field_count + more) * sizeof(pf_field);
    composed *self = calloc(1, size);
    if (!self) {
        pf_error_set_memory(err);
        return NULL;
    }
    pinfeed_source *base = &self->base;
    pf_source_init(base, &ops);
    base->fields = self->fields;
    add_fields(self, model);
    base->class_count = model->class_count;
    base->class_names = model->class_names;
    base->class_ids = model->class_ids;
    base->merged_classes = pf_rope_share(model->merged_classes);
    base->label_field = model->label_field;
    base->resident_bytes = self->own_bytes = size;
    base->sliceable = base->parts_know_labels = true;
    return self;
}

/* Counts what any source that it reads from brings with it. */
static void inherit(pinfeed_source *whole, const pinfeed_source *part, size_t resident_bytes)
{
    uint64_t meaning = pf_source_meaning(part);
    whole->parts_meaning =
        meaning ? pf_digest_number(whole->parts_meaning, meaning) : whole->parts_meaning;
    whole->resident_bytes = pf_add(whole->resident_bytes, resident_bytes);
    whole->scratch_bytes = PF_MAX(whole->scratch_bytes, part->scratch_bytes);
    whole->streams |= part->streams;
    whole->remote |= part->remote;
    whole->sliceable &= part->sliceable || !(part->ops->fill || part->ops->resolve);
    whole->slow |= part->slow;
    whole->corrections |= part->corrections;
}

/* Makes a field suit the part's too. False if there is no memory. */
static bool widen(pf_field *field, const pf_field *part, size_t *bytes)
{
    field->castable &= part->castable;
    if (part->kind == PF_FIELD_VALUES) /* another part's may pass for pixels */
        field->kind = PF_FIELD_VALUES;
    field->image_scratch = PF_MAX(field->image_scratch, part->image_scratch);
    field->joined |= part->joined;
    field->most_objects = PF_MAX(field->most_objects, part->most_objects);
    field->keypoints = PF_MAX(field->keypoints, part->keypoints);
    if (part->like_coordinates)
        field->like_coordinates = part->like_coordinates;
    if (part->beyond_f32)
        field->beyond_f32 = part->beyond_f32;
    if (field->kind == PF_FIELD_TEXT)
        field->shape.dims[0] = PF_MAX(field->shape.dims[0], part->shape.dims[0]);
    pf_vocabulary *own = field->vocabulary;
    if (!own)
        return true;
    pf_vocabulary *both = field->vocabulary = pf_vocabulary_union(own, part->vocabulary);
    *bytes += both == own || both == part->vocabulary ? 0 : pf_vocabulary_bytes(both);
    pf_vocabulary_release(own);
    if (both && field->shape.ndim > 0)
        field->shape.dims[0] = (int64_t)pf_vocabulary_count(both);
    return both != NULL;
}

static bool describe_part(composed *self, const pinfeed_source *part)
{
    pinfeed_source *base = &self->base;
    base->count += part->count;
    base->identity = pf_digest_number(base->identity, part->identity);
    base->identity = pf_digest_number(base->identity, (uint64_t)part->count);
    if (part->label_field != base->label_field)
        base->label_field = 0;
    base->parts_know_labels &= base->label_field && pf_source_knows_labels(part);
    bool ok = true;
    for (int i = 0; ok && i < base->field_count; i++)
        ok = widen(&self->fields[i], &part->fields[i], &base->resident_bytes);
    return ok;
}

/* With `opened`, that source's own parts are added in its place. */
static bool add_part(composed *self, pinfeed_source *part, const composed *opened, bool is_repeat)
{
    size_t bytes = is_repeat ? 0 : part->resident_bytes - (opened ? opened->own_bytes : 0);
    inherit(&self->base, part, pf_add(bytes, opened ? 0 : 2 * sizeof(pf_rope)));
    if (!describe_part(self, part))
        return false;

    pf_rope *before = self->parts;
    pf_rope *added = opened ? pf_rope_share(opened->parts) : pf_rope_of(part, part->count);
    pf_rope *after = before && added ? pf_rope_join(before, added) : pf_rope_share(added);
    pf_rope_release(added, NULL, NULL);
    if (!after)
        return false;
    if (!opened)
        pf_source_retain(part);
    pf_rope_release(before, NULL, NULL);
    self->parts = after;
    return true;
}

static pinfeed_source *finish(composed *self, bool ok, pinfeed_error *err)
{
    if (ok)
        return &self->base;
    pf_error_set_memory(err);
    pinfeed_source_close((pinfeed_source *)self);
    return NULL;
}

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t left = *(const uintptr_t *)a, right = *(const uintptr_t *)b;
    return (left > right) - (left < right);
}

/* A source that comes several times in this list takes its memory once. */
static bool add_parts(composed *self, pinfeed_source *const *sources, int count)
{
    struct seen {
        uintptr_t address;
        int times;
    } *all = calloc((size_t)count, sizeof *all);
    bool ok = all != NULL;
    for (int i = 0; ok && i < count; i++)
        all[i].address = (uintptr_t)sources[i];
    if (ok)
        qsort(all, (size_t)count, sizeof *all, compare_addresses);
    for (int i = 0; ok && i < count; i++) {
        const composed *part = as_plain(sources[i]);
        struct seen *seen = bsearch(&(uintptr_t){(uintptr_t)sources[i]}, all, (size_t)count,
                                    sizeof *all, compare_addresses);
        ok = add_part(self, sources[i], part && !part->chosen ? part : NULL, seen->times++ > 0);
    }
    free(all);
    return ok;
}

pinfeed_source *pf_compose_chain(pinfeed_source *const *sources, int count, pinfeed_error *err)
{
    composed *self = create(sources[0], 0, err);
    return finish(self, self && add_parts(self, sources, count), err);
}

pinfeed_source *pf_composite_choose(pinfeed_source *source, int64_t *chosen, int64_t count,
                                    pinfeed_error *err)
{
    const composed *opened = as_plain(source);
    composed *self = create(source, 0, err);
    if (!self || !add_part(self, source, opened, false)) {
        free(chosen);
        return finish(self, false, err);
    }
    for (int64_t i = 0; i < count; i++) {
        self->base.identity = pf_digest_number(self->base.identity, (uint64_t)chosen[i]);
        if (opened && opened->chosen)
            chosen[i] = opened->chosen[chosen[i]];
    }
    self->chosen = chosen;
    self->base.count = count;
    self->own_bytes += (size_t)count * sizeof *chosen;
    self->base.resident_bytes += (size_t)count * sizeof *chosen;
    return &self->base;
}

/* The same samples: they keep what tells them apart, and what an index file would list. */
static bool wrap(composed *self, pinfeed_source *source)
{
    if (!self || !add_part(self, source, NULL, false))
        return false;
    self->base.identity = source->identity;
    self->base.listing = source->listing;
    self->base.shards = source->shards;
    self->base.warnings = source->warnings;
    return true;
}

static void adopt_classes(pinfeed_source *whole, const pinfeed_source *leaf)
{
    pf_rope_release(whole->merged_classes, NULL, NULL);
    whole->merged_classes = NULL;
    whole->class_count = leaf->class_count;
    whole->class_names = leaf->class_names;
    whole->class_ids = leaf->class_ids;
    if (!leaf->ops->label)
        return;
    whole->label_field = whole->field_count + leaf->label_field;
    whole->parts_know_labels = true;
    whole->identity = pf_digest_number(whole->identity, leaf->fields[leaf->label_field].digest);
}

pinfeed_source *pf_compose_join(pinfeed_source *source, pinfeed_source *more, pinfeed_error *err)
{
    composed *self = create(source, more->field_count, err);
    if (!wrap(self, source))
        return finish(self, false, err);
    pinfeed_source *base = &self->base;
    self->joined = pf_source_retain(more);
    inherit(base, more, more->resident_bytes);
    if (!base->label_field && (more->class_count > 0 || more->ops->label))
        adopt_classes(base, more);
    add_fields(self, more);
    self->fields[source->field_count].joined = true;
    return base;
}

static bool take_classes(composed *self, const pinfeed_source *leaf, const pf_names *classes)
{
    pf_dictionary numbers = {0};
    bool ok = (self->labels = calloc((size_t)leaf->class_count + 1, sizeof *self->labels));
    for (size_t i = 0; ok && i < classes->count; i++)
        ok = pf_dictionary_add(&numbers, pf_names_at(classes, i), &(uint32_t){0}, NULL);
    for (int64_t label = 0; ok && label < leaf->class_count; label++)
        self->labels[label] = pf_dictionary_find(&numbers, leaf->class_names[label]);
    self->base.sliceable = false; /* each slice would renumber the label again */
    self->classes.names = pf_dictionary_finish(&numbers);
    self->base.resident_bytes += (size_t)leaf->class_count * sizeof *self->labels;
    return ok && pf_class_list_give(&self->classes, &self->base, NULL);
}

pinfeed_source *pf_compose_renumber(pinfeed_source *leaf, const pf_names *classes,
                                    pinfeed_error *err)
{
    composed *self = create(leaf, 0, err);
    return finish(self, wrap(self, leaf) && take_classes(self, leaf, classes), err);
}
