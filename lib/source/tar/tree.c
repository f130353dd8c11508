#include "lib/source/tar/tree.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/folder/classes.h"
#include "lib/source/images.h"
#include "workers/base/dictionary.h"

/* An image below the root. */
typedef struct leaf {
    const char *folder; /* from the root; empty for the root itself */
    const char *name;
    size_t shard, image;
} leaf;

typedef struct arranging {
    pf_tar_tree *tree;
    pinfeed_error *err;
    char root[PATH_MAX + 1];       /* empty, or ending in a slash */
    char prefix[2 * PATH_MAX + 2]; /* the root as messages show it */
    char *folder_text;             /* what the leaves' folders point into */
    leaf *leaves;
    size_t count;
    size_t loose_images;
    pf_listing classes; /* a folder for each, with its number of files but not their names */
} arranging;

/* The rest of the path, if it lies below the root; otherwise NULL. */
static const char *below(const arranging *self, const char *path)
{
    size_t length = self->tree->root_length;
    return strncmp(path, self->root, length) == 0 && path[length] ? path + length : NULL;
}

/* ---- The root ---- */

static bool all_are_in(const arranging *self, const pf_names *paths, const char *name,
                       size_t length)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *rest = below(self, pf_names_at(paths, i));
        if (rest && (strcspn(rest, "/") != length || memcmp(rest, name, length) != 0))
            return false;
    }
    return true;
}

/* Whether this is the root's only folder, holds all the images, and is no listed class. */
static bool is_wrapper(const arranging *self, const char *name, size_t length)
{
    const pf_tar_tree *tree = self->tree;
    for (size_t i = 0; i < tree->classes->count; i++) {
        const char *listed = pf_names_at(tree->classes, i);
        if (strlen(listed) == length && memcmp(listed, name, length) == 0)
            return false;
    }
    for (size_t i = 0; i < tree->set->names.count; i++) {
        const pf_shard *shard = &tree->set->shards[i];
        if (!all_are_in(self, &shard->images, name, length) ||
            !all_are_in(self, &shard->folders, name, length))
            return false;
    }
    return true;
}

static void descend_through_wrappers(arranging *self)
{
    pf_tar_tree *tree = self->tree;
    const pf_shard *shard = tree->set->shards;
    while (shard->images.count == 0)
        shard++;
    const char *rest = pf_names_at(&shard->images, 0);
    for (size_t length; rest[length = strcspn(rest, "/")] && is_wrapper(self, rest, length);) {
        memcpy(self->root + tree->root_length, rest, length + 1);
        tree->root_length += length + 1;
        rest += length + 1;
    }
}

static void descend_as_told(arranging *self)
{
    pf_tar_tree *tree = self->tree;
    const char *within = tree->within;
    for (size_t length; *within; within += length + (within[length] == '/')) {
        length = strcspn(within, "/");
        if (length == 0 || (length == 1 && *within == '.'))
            continue;
        *(char *)mempcpy(self->root + tree->root_length, within, length) = '/';
        tree->root_length += length + 1;
    }
}

static void choose_root(arranging *self)
{
    const pf_tar_tree *tree = self->tree;
    (tree->within ? descend_as_told : descend_through_wrappers)(self);
    int tars = (int)(tree->within ? (size_t)(tree->within - 1 - tree->path) : strlen(tree->path));
    snprintf(self->prefix, sizeof self->prefix, "%.*s:%s", tars, tree->path, self->root);
}

/* ---- The order ---- */

static bool gather_leaves(arranging *self)
{
    const pf_shards *set = self->tree->set;
    size_t images = 0;
    size_t text_size = 0;
    for (size_t i = 0; i < set->names.count; i++) {
        images += set->shards[i].images.count;
        text_size += set->shards[i].images.text_size;
    }
    self->leaves = calloc(images + 1, sizeof *self->leaves);
    char *text = self->folder_text = malloc(text_size + 1);
    if (!self->leaves || !text)
        return pf_fail_memory(self->err);

    for (size_t i = 0; i < set->names.count; i++) {
        const pf_shard *shard = &set->shards[i];
        for (size_t j = 0; j < shard->images.count; j++) {
            const char *path = below(self, pf_names_at(&shard->images, j));
            if (!path)
                continue;
            const char *name = pf_path_last_name(path);
            self->leaves[self->count++] = (leaf){text, name, i, shard->first + j};
            text = mempcpy(text, path, name > path ? (size_t)(name - path) - 1 : 0);
            *text++ = '\0';
        }
    }
    return self->count > 0 ||
           pf_fail(self->err, PINFEED_ERROR_DATA,
                   "%s: no images in this folder of the tar; give its whole path there",
                   self->tree->path);
}

static int compare_paths(const leaf *a, const leaf *b)
{
    int order = pf_folder_compare(a->folder, b->folder);
    return order ? order : pf_name_compare(a->name, b->name);
}

static int by_path(const void *left, const void *right)
{
    const leaf *a = left;
    const leaf *b = right;
    int order = compare_paths(a, b);
    return order ? order : (a->image > b->image) - (a->image < b->image);
}

/* Drops the images that are beside the classes, and those that `tar --update` has replaced. */
static void sort_leaves(arranging *self)
{
    qsort(self->leaves, self->count, sizeof *self->leaves, by_path);
    const leaf *last = &self->leaves[self->count - 1];
    self->tree->has_classes &= *last->folder != '\0';
    self->count = 0;
    for (const leaf *at = self->leaves; at <= last; at++) {
        if (at < last && at->shard == at[1].shard && compare_paths(at, at + 1) == 0)
            continue;
        if (self->tree->has_classes && !*at->folder)
            self->loose_images++;
        else
            self->leaves[self->count++] = *at;
    }
}

/* ---- The classes ---- */

/* Adds the first name below the root of each path that has one. An image's own name is none. */
static bool add_subfolders(const arranging *self, const pf_names *paths, bool are_folders,
                           pf_dictionary *found)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = below(self, pf_names_at(paths, i));
        if (!path || !(are_folders || strchr(path, '/')))
            continue;
        char name[PATH_MAX];
        *(char *)mempcpy(name, path, strcspn(path, "/")) = '\0';
        if (!pf_dictionary_add(found, name, &(uint32_t){0}, self->err))
            return false;
    }
    return true;
}

static bool find_subfolders(const arranging *self, pf_names *names)
{
    const pf_shards *set = self->tree->set;
    pf_dictionary found = {0};
    bool ok = true;
    for (const pf_shard *shard = set->shards; ok && shard < set->shards + set->names.count; shard++)
        ok = add_subfolders(self, &shard->images, false, &found) &&
             add_subfolders(self, &shard->folders, true, &found);
    *names = pf_dictionary_finish(&found);
    pf_names_sort(names, 0);
    return ok;
}

bool pf_tar_subfolders(const pf_shards *set, const char *within, pf_names *names,
                       pinfeed_error *err)
{
    arranging self = {&(pf_tar_tree){set, .within = within}, err};
    if (strlen(within) >= PATH_MAX)
        return true;
    descend_as_told(&self);
    return find_subfolders(&self, names);
}

static bool is_in_class(const leaf *image, const char *name)
{
    size_t length = strcspn(image->folder, "/");
    return strncmp(image->folder, name, length) == 0 && !name[length];
}

static bool list_classes(arranging *self, const pf_names *names)
{
    size_t next = 0;
    for (size_t i = 0; i < names->count; i++) {
        const char *name = pf_names_at(names, i);
        if (!pf_listing_add_folder(&self->classes, name, 0, self->err))
            return false;
        pf_folder *folder = &self->classes.folders[self->classes.paths.count - 1];
        for (; next < self->count && is_in_class(&self->leaves[next], name); next++)
            folder->file_count++;
    }
    return true;
}

static bool settle_classes(arranging *self)
{
    const pf_tar_tree *tree = self->tree;
    if (!tree->has_classes)
        return true;
    pf_names names = {0};
    pf_labelling labelling = {&self->classes, tree->classes, self->prefix, tree->warnings,
                              self->loose_images};
    bool ok = find_subfolders(self, &names) && list_classes(self, &names) &&
              pf_classes_settle(&labelling, tree->options, self->err);
    pf_names_free(&names);
    return ok;
}

/* ---- The samples ---- */

static bool make_samples(const arranging *self)
{
    pf_tar_tree *tree = self->tree;
    tree->samples = calloc(self->count + 1, sizeof *tree->samples);
    if (!tree->samples)
        return pf_fail_memory(self->err);
    for (; tree->count < self->count; tree->count++)
        tree->samples[tree->count] = (pf_tree_sample){self->leaves[tree->count].image, PF_NO_LABEL};

    pf_tree_sample *sample = tree->samples;
    for (size_t i = 0; i < self->classes.paths.count; i++) {
        for (size_t left = self->classes.folders[i].file_count; left > 0; left--)
            sample++->label = self->classes.folders[i].label;
    }
    return true;
}

static bool check_no_links(const pf_tar_tree *tree, pinfeed_error *err)
{
    size_t shard = 0;
    while (shard < tree->set->names.count && !tree->set->shards[shard].has_links)
        shard++;
    if (shard == tree->set->names.count)
        return true;
    pinfeed_error loss;
    pf_error_set(&loss, PINFEED_ERROR_DATA,
                 "%s: %s has symbolic links, and any folders of images that they lead to are not "
                 "in it; make the tar again with --dereference",
                 tree->path, pf_names_at(&tree->set->names, shard));
    return pf_accept_loss(&loss, tree->options, tree->warnings, err);
}

bool pf_tar_tree_arrange(pf_tar_tree *tree, pinfeed_error *err)
{
    arranging self = {tree, err};
    choose_root(&self);
    bool ok = gather_leaves(&self);
    if (ok)
        sort_leaves(&self);
    ok = ok && settle_classes(&self) && check_no_links(tree, err) && make_samples(&self);
    pf_listing_free(&self.classes);
    free(self.leaves);
    free(self.folder_text);
    return ok;
}
