#include "lib/source/annotations/numbering.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/source/folder/classes.h"
#include "lib/source/splits/training.h"

static const char *name_of(const pf_annotations *all, uint32_t category)
{
    const char *name = pf_annotations_text(all, all->categories[category].name);
    return name ? name : pf_names_at(&all->category_keys.names, category);
}

static bool is_unlisted(const pf_annotations *all, uint32_t category)
{
    return all->lists_categories && all->categories[category].name == PF_NO_ENTRY;
}

static int compare(const void *left, const void *right, void *annotations)
{
    const pf_annotations *all = annotations;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int64_t a_id = all->categories[a].id, b_id = all->categories[b].id;
    return a_id != b_id ? (a_id > b_id) - (a_id < b_id)
                        : pf_name_compare(name_of(all, a), name_of(all, b));
}

/* Of two with one name, the earlier gets its key too: Roboflow starts with a heading of that kind.
 */
static bool make_names_distinct(pf_annotations *all, const uint32_t *order, uint32_t count)
{
    pf_dictionary seen = {0};
    bool ok = true;
    for (uint32_t i = count, number; ok && i-- > 0;) {
        char name[2 * PATH_MAX];
        const char *key = pf_names_at(&all->category_keys.names, order[i]);
        if (pf_dictionary_find(&seen, name_of(all, order[i])) != PF_NO_ENTRY) {
            snprintf(name, sizeof name, "%s (%s)", name_of(all, order[i]), key);
            ok = pf_annotations_name_category(all, order[i], name);
        }
        ok = ok && pf_dictionary_add(&seen, name_of(all, order[i]), &number, all->err);
    }
    pf_dictionary_free(&seen);
    return ok;
}

bool pf_own_classes(pf_annotations *all, pf_names *classes)
{
    uint32_t count = 0, total = pf_annotations_category_count(all);
    uint32_t *order = calloc((size_t)total + 1, sizeof *order);
    if (!order)
        return pf_fail_memory(all->err);
    for (uint32_t category = 0; category < total; category++) {
        if (!is_unlisted(all, category))
            order[count++] = category;
    }
    qsort_r(order, count, sizeof *order, compare, all);
    bool ok = make_names_distinct(all, order, count);
    for (uint32_t i = 0; ok && i < count; i++)
        ok = pf_names_add(classes, name_of(all, order[i]), all->err);
    free(order);
    return ok;
}

/* ---- The classes ---- */

static bool follow_training(pf_objects_leaf *leaf, const pinfeed_source_options *options,
                            pinfeed_error *err)
{
    pinfeed_source own = leaf->base;
    pf_class_list names = {leaf->classes.names};
    pf_names theirs = {0};
    bool ok = pf_class_list_give(&names, &own, err) &&
              pf_training_classes(&own, options->boxes, options, &theirs, err);
    leaf->classes.names = theirs.count ? theirs : names.names;
    names.names = theirs.count ? names.names : theirs;
    pf_class_list_free(&names);
    return ok;
}

static bool choose_classes(pf_objects_leaf *leaf, const pinfeed_source_options *options,
                           pinfeed_error *err)
{
    pf_annotations *all = &leaf->annotations;
    pf_names *classes = &leaf->classes.names;
    const char *list = pf_class_list_path(options);
    if (leaf->has_numbered_classes)
        return !all->lists_categories || pf_own_classes(all, classes);
    if (!pf_own_classes(all, classes))
        return false;
    if (!list)
        return options->classes || classes->count == 0 || follow_training(leaf, options, err);
    pf_names_free(classes);
    return pf_classes_read(list, options->encoding, classes, err);
}

/* ---- The labels ---- */

/* A category that is only a number may also be a place in the list. */
static int64_t label_of(const pf_objects_leaf *leaf, const pf_dictionary *labels, uint32_t number)
{
    const pf_annotations *all = &leaf->annotations;
    const pf_category *category = &all->categories[number];
    uint32_t label = pf_dictionary_find(labels, name_of(all, number));
    if (is_unlisted(all, number))
        return -1;
    if (leaf->has_numbered_classes)
        return category->id;
    if (label != PF_NO_ENTRY)
        return label;
    char id[24];
    snprintf(id, sizeof id, "%lld", (long long)category->id);
    bool is_place = strcmp(id, name_of(all, number)) == 0 && category->id >= 0 &&
                    category->id < leaf->base.class_count &&
                    !pf_annotation_id(pf_cell_of(leaf->base.class_names[0]), &(int64_t){0});
    return is_place ? category->id : -1;
}

static bool label_categories(pf_objects_leaf *leaf, pinfeed_error *err)
{
    const pf_annotations *all = &leaf->annotations;
    pinfeed_source *base = &leaf->base;
    uint32_t count = pf_annotations_category_count(all);
    for (uint32_t i = 0; leaf->has_numbered_classes && !all->lists_categories && i < count; i++)
        base->class_count = PF_MAX(base->class_count, all->categories[i].id + 1);
    leaf->labels = calloc((size_t)count + 1, sizeof *leaf->labels);
    base->class_ids = leaf->class_ids = calloc((size_t)base->class_count + 1, sizeof(int64_t));
    base->resident_bytes += (size_t)(count + base->class_count) * sizeof(int64_t);
    bool ok = (leaf->labels && leaf->class_ids) || pf_fail_memory(err);

    pf_dictionary labels = {0};
    for (int64_t label = 0; ok && label < base->class_count; label++) {
        leaf->class_ids[label] = leaf->has_numbered_classes ? label : -1;
        ok = !base->class_names ||
             pf_dictionary_add(&labels, base->class_names[label], &(uint32_t){0}, err);
    }
    for (uint32_t i = 0; ok && i < count; i++) {
        int64_t label = leaf->labels[i] = label_of(leaf, &labels, i);
        if (label >= 0 && all->categories[i].id != PF_NO_ID)
            leaf->class_ids[label] = all->categories[i].id;
    }
    pf_dictionary_free(&labels);
    return ok;
}

static bool blame_strangers(pf_objects_leaf *leaf, const char *list)
{
    pf_annotations *all = &leaf->annotations;
    const char *own_list = leaf->class_list ? leaf->class_list : "\"categories\"";
    for (const pf_annotation *at = all->objects; at < all->objects + all->object_count; at++) {
        if (leaf->labels[at->category] < 0 &&
            !pf_annotations_fault(
                all, at->image, at->entry,
                "its class \"%.60s\" is not in %s; add it there, or correct the entry",
                name_of(all, at->category), is_unlisted(all, at->category) ? own_list : list))
            return false;
    }
    return true;
}

bool pf_number_objects(pf_objects_leaf *leaf, const pinfeed_source_options *options,
                       pinfeed_error *err)
{
    return choose_classes(leaf, options, err) &&
           pf_class_list_give(&leaf->classes, &leaf->base, err) && label_categories(leaf, err) &&
           blame_strangers(leaf, options->classes);
}
