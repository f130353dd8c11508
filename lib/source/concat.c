/* One source after another, with their classes merged by name. */
#include <string.h>

#include "lib/source/array/table.h"
#include "lib/source/class_union.h"
#include "lib/source/composed.h"

static bool is_filled(const pf_field *field)
{
    return field->kind == PF_FIELD_VALUES || field->kind == PF_FIELD_PIXELS;
}

static const char *difference(const pf_field *a, const pf_field *b)
{
    if (a->kind != b->kind && !(is_filled(a) && is_filled(b)))
        return "is stored in another way";
    if (a->shape.dtype != b->shape.dtype)
        return "has another type";
    if (!a->vocabulary != !b->vocabulary || a->coordinates != b->coordinates)
        return "has another type";
    bool same = a->shape.ndim == b->shape.ndim;
    bool may_widen = a->kind == PF_FIELD_TEXT || a->vocabulary;
    for (int axis = may_widen; same && axis < a->shape.ndim; axis++)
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
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "it has no `%s` where the first has one; all need the same fields, in "
                           "the same order",
                           wanted->name);
        const char *how = difference(wanted, &other->fields[i]);
        if (how)
            return pf_fail(err, PINFEED_ERROR_USAGE, "its `%s` %s than the first one's%s",
                           wanted->name, how,
                           wanted->joined && is_filled(wanted) &&
                                   wanted->shape.dtype != other->fields[i].shape.dtype
                               ? "; state one type for both, such as :f32 or :text"
                               : "");
        if (!pf_array_tables_agree(wanted->table, other->fields[i].table, err))
            return false;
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

pinfeed_source *pinfeed_source_concat(pinfeed_source *const *sources, int count, pinfeed_error *err)
{
    if (!check_sources(sources, count, err))
        return NULL;
    pinfeed_source *whole = pf_compose_chain(sources, count, err);
    int culprit = -1;
    if (whole && pf_merge_classes(whole, sources, count, &culprit, err))
        return whole;
    if (culprit >= 0)
        fail_in_source(culprit, count, err);
    pinfeed_source_close(whole);
    return NULL;
}
