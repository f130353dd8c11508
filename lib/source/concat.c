/* One source after another, with their classes merged by name. */
#include <stdlib.h>
#include <string.h>

#include "lib/source/composite.h"
#include "workers/base/names.h"

/* ---- Which sources go together ---- */

static const char *difference(const pf_field *a, const pf_field *b)
{
    if (a->kind != b->kind)
        return "is stored in another way";
    if (a->shape.dtype != b->shape.dtype)
        return "has another type";
    bool same = a->shape.ndim == b->shape.ndim;
    for (int axis = 0; same && axis < a->shape.ndim; axis++)
        same = a->shape.dims[axis] == b->shape.dims[axis];
    return same ? NULL : "has another shape";
}

static bool check_fields(const pinfeed_source *first, const pinfeed_source *other,
                         pinfeed_error *err)
{
    for (int i = 0; i < PF_MAX(first->field_count, other->field_count); i++) {
        if (i == first->field_count)
            return pf_fail(err, PINFEED_ERROR_USAGE, "it has a field `%s`, and the first has not",
                           other->fields[i].name);
        const pf_field *wanted = &first->fields[i];
        if (i == other->field_count || strcmp(wanted->name, other->fields[i].name) != 0)
            return pf_fail(err, PINFEED_ERROR_USAGE, "it has no `%s` where the first has one",
                           wanted->name);
        const char *how = difference(wanted, &other->fields[i]);
        if (how)
            return pf_fail(err, PINFEED_ERROR_USAGE, "its `%s` %s than the first one's",
                           wanted->name, how);
    }
    if (!first->class_names != !other->class_names)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "its classes have %s, and the first one's have %s, so they cannot be merged",
                       other->class_names ? "names" : "no names",
                       first->class_names ? "names" : "none");
    return true;
}

static bool fail_in_source(int number, int count, pinfeed_error *err)
{
    return pf_fail_in(err, "concat: source %d of %d", number + 1, count);
}

static bool check_sources(pinfeed_source *const *sources, int count, pinfeed_error *err)
{
    if (!sources || count < 1)
        return pf_fail(err, PINFEED_ERROR_USAGE, "concat needs at least one source");
    int64_t total = 0;
    for (int i = 0; i < count; i++) {
        if (!sources[i])
            return pf_fail(err, PINFEED_ERROR_USAGE, "concat: sources[%d] is NULL", i);
        if (__builtin_add_overflow(total, sources[i]->count, &total))
            return pf_fail(err, PINFEED_ERROR_USAGE, "concat: more than 2^63 samples in all");
        if (!check_fields(sources[0], sources[i], err))
            return fail_in_source(i, count, err);
    }
    return true;
}

/* ---- Classes ---- */

static bool same_classes(const pinfeed_source *a, const pinfeed_source *b)
{
    bool same = a->class_count == b->class_count;
    for (int64_t i = 0; same && i < a->class_count; i++)
        same = strcmp(a->class_names[i], b->class_names[i]) == 0;
    return same;
}

static int compare_names(const void *a, const void *b)
{
    return pf_name_compare(*(const char *const *)a, *(const char *const *)b);
}

/* Every part's class names, sorted and each once. */
static bool unite_classes(pf_composite *self, pinfeed_error *err)
{
    size_t total = 0;
    for (int i = 0; i < self->part_count; i++)
        total += (size_t)self->parts[i].source->class_count;
    const char **names = calloc(total + 1, sizeof *names);
    if (!names)
        return pf_fail_memory(err);
    const char **next = names;
    for (int i = 0; i < self->part_count; i++) {
        const pinfeed_source *source = self->parts[i].source;
        next = mempcpy(next, source->class_names, (size_t)source->class_count * sizeof *names);
    }
    qsort(names, total, sizeof *names, compare_names);
    size_t count = 0;
    for (size_t i = 0; i < total; i++) {
        if (count == 0 || strcmp(names[count - 1], names[i]) != 0)
            names[count++] = names[i];
    }
    self->base.class_names = self->class_names = names;
    self->base.class_count = (int64_t)count;
    self->base.resident_bytes += total * (sizeof *names + sizeof *self->parts->labels);
    return true;
}

static bool renumber(pf_part *part, const pinfeed_source *whole, pinfeed_error *err)
{
    const pinfeed_source *source = part->source;
    if (same_classes(source, whole))
        return true;
    if (!source->ops->label || !source->label_field)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "its labels cannot be renumbered; give every source the same classes");
    part->labels = calloc((size_t)source->class_count + 1, sizeof *part->labels);
    if (!part->labels)
        return pf_fail_memory(err);
    for (int64_t label = 0; label < source->class_count; label++) {
        const char *const *name = bsearch(&source->class_names[label], whole->class_names,
                                          (size_t)whole->class_count, sizeof *name, compare_names);
        part->labels[label] = name - whole->class_names;
    }
    return true;
}

static bool merge_classes(pf_composite *self, pinfeed_error *err)
{
    pinfeed_source *whole = &self->base;
    bool agree = true;
    for (int i = 1; i < self->part_count; i++) {
        const pinfeed_source *source = self->parts[i].source;
        if (whole->class_names)
            agree &= same_classes(whole, source);
        else
            whole->class_count = PF_MAX(whole->class_count, source->class_count);
    }
    if (agree)
        return true;
    if (!unite_classes(self, err))
        return false;
    for (int i = 0; i < self->part_count; i++) {
        if (!renumber(&self->parts[i], whole, err))
            return fail_in_source(i, self->part_count, err);
    }
    return true;
}

pinfeed_source *pinfeed_source_concat(pinfeed_source *const *sources, int count, pinfeed_error *err)
{
    if (!check_sources(sources, count, err))
        return NULL;
    pf_composite *self = pf_composite_create(sources, count, err);
    if (self && merge_classes(self, err))
        return &self->base;
    pinfeed_source_close((pinfeed_source *)self);
    return NULL;
}
