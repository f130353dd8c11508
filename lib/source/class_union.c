#include "lib/source/class_union.h"

#include <string.h>

#include "workers/base/names.h"

int64_t pf_classes_up_to(const pf_rope *names, const char *name)
{
    int64_t before = 0;
    while (names->height > 0) {
        bool is_right = pf_name_compare(names->sides[1]->first, name) <= 0;
        before += is_right ? names->sides[0]->length : 0;
        names = names->sides[is_right];
    }
    return before > 0 || pf_name_compare(names->first, name) <= 0 ? before + 1 : 0;
}

static bool same_classes(const pinfeed_source *a, const pinfeed_source *b)
{
    bool same = a->class_count == b->class_count;
    for (int64_t i = 0; same && i < a->class_count; i++)
        same = strcmp(pinfeed_source_class_name(a, i), pinfeed_source_class_name(b, i)) == 0;
    return same;
}

static bool same_ids(pinfeed_source *const *sources, int count)
{
    const pinfeed_source *first = sources[0];
    bool same = first->class_ids;
    for (int i = 1; same && i < count; i++)
        same = sources[i]->class_ids && sources[i]->class_count == first->class_count &&
               memcmp(sources[i]->class_ids, first->class_ids,
                      (size_t)first->class_count * sizeof *first->class_ids) == 0;
    return same;
}

static bool add_name(pinfeed_source *whole, const char *name)
{
    pf_rope *before = whole->merged_classes;
    int64_t place = before ? pf_classes_up_to(before, name) : 0;
    if (place > 0 && strcmp(pf_rope_at(before, &(int64_t){place - 1}), name) == 0)
        return true;
    pf_rope *single = pf_rope_of((char *)name, 1);
    pf_rope *after =
        before && single ? pf_rope_insert(before, place, single) : pf_rope_share(single);
    pf_rope_release(single, NULL, NULL);
    pf_rope_release(before, NULL, NULL);
    whole->merged_classes = after;
    whole->class_count = after ? after->length : 0;
    whole->resident_bytes += 2 * sizeof(pf_rope);
    return after != NULL;
}

/* It starts from the largest union that one of the sources has already. */
static bool unite(pinfeed_source *whole, pinfeed_source *const *sources, int count)
{
    pf_rope *start = NULL;
    for (int i = 0; i < count; i++) {
        pf_rope *names = sources[i]->merged_classes;
        start = names && (!start || names->length > start->length) ? names : start;
    }
    pf_rope_release(whole->merged_classes, NULL, NULL);
    whole->sliceable = false; /* each slice would renumber the label again */
    whole->merged_classes = pf_rope_share(start);
    whole->class_count = start ? start->length : 0;
    for (int i = 0; i < count; i++) {
        bool is_in = start && sources[i]->merged_classes == start;
        for (int64_t label = 0; !is_in && label < sources[i]->class_count; label++) {
            if (!add_name(whole, pinfeed_source_class_name(sources[i], label)))
                return false;
        }
    }
    return true;
}

bool pf_merge_classes(pinfeed_source *whole, pinfeed_source *const *sources, int count,
                      int *culprit, pinfeed_error *err)
{
    bool agree = true;
    for (int i = 1; i < count; i++) {
        if (whole->class_names)
            agree = agree && !sources[i]->merged_classes && same_classes(whole, sources[i]);
        else
            whole->class_count = PF_MAX(whole->class_count, sources[i]->class_count);
    }
    if (!agree || !same_ids(sources, count))
        whole->class_ids = NULL;
    if (agree)
        return true;
    if (!unite(whole, sources, count))
        return pf_fail_memory(err);
    for (int i = 0; i < count; i++) {
        bool can_renumber = sources[i]->label_field
                                ? pf_source_knows_labels(sources[i])
                                : pf_source_find(sources[i], PF_FIELD_OBJECTS) >= 0;
        if (!can_renumber && !same_classes(sources[i], whole)) {
            *culprit = i;
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "its labels cannot be renumbered; give every source the same classes");
        }
    }
    return true;
}
