#include "lib/source/tar/tar.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/corrections.h"
#include "lib/source/fields/join.h"
#include "lib/source/fields/leaf.h"
#include "lib/source/folder/classes.h"
#include "lib/source/images.h"
#include "lib/source/indexed.h"
#include "lib/source/tar/keys.h"
#include "lib/source/tar/listing.h"
#include "lib/source/tar/series.h"
#include "lib/source/tar/tree.h"
#include "workers/base/digest.h"
#include "workers/codec/extensions.h"

/* No shard is held open: each read opens its own, as it would a file in a folder. */
typedef struct tar_source {
    pinfeed_source base;
    pf_tar_paths paths;
    pf_shards set;
    pf_shard *companions; /* what pf_shards_list gives */
    size_t request_count;
    pf_class_list classes;
    pf_tree_sample *tree; /* NULL if the samples are the images, in the shards' order */
    size_t root_length;   /* of the tree's root, at the start of its members' names */
} tar_source;

typedef struct tar_image {
    const char *shard_name, *name;
    const pf_shard *shard;
    const pf_member *member;
} tar_image;

static const tar_source *as_tar(const pinfeed_source *source)
{
    return (const tar_source *)source;
}

static tar_image image_at(const tar_source *self, int64_t index)
{
    /* The last shard that starts at or before it: earlier ones with the same start are empty. */
    size_t image = self->tree ? self->tree[index].image : (size_t)index;
    size_t low = 0;
    for (size_t high = self->set.names.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (self->set.shards[middle].first <= image)
            low = middle;
        else
            high = middle;
    }
    const pf_shard *shard = &self->set.shards[low];
    image -= shard->first;
    return (tar_image){pf_names_at(&self->set.names, low), pf_names_at(&shard->images, image),
                       shard, &shard->members[image]};
}

/* The image, or the member that goes with it. */
static tar_image file_at(pf_origin file)
{
    const tar_source *self = as_tar(file.source);
    tar_image image = image_at(self, file.index);
    if (file.field < PF_FIRST_COMPANION)
        return image;
    size_t shard = (size_t)(image.shard - self->set.shards);
    size_t number = (size_t)(image.member - image.shard->members);
    const pf_shard *list =
        &self->companions[shard * self->request_count + (size_t)(file.field - PF_FIRST_COMPANION)];
    return (tar_image){image.shard_name, pf_names_at(&list->images, number), image.shard,
                       &list->members[number]};
}

static int64_t label_of(const pinfeed_source *source, int64_t index)
{
    const tar_source *self = as_tar(source);
    if (!source->label_field)
        return -1;
    return self->tree ? self->tree[index].label : image_at(self, index).member->label;
}

static size_t path_of(pf_origin file, char *buffer, size_t size)
{
    const tar_source *self = as_tar(file.source);
    tar_image image = file_at(file);
    return (size_t)snprintf(buffer, size, "%s%s:%s", self->paths.prefix, image.shard_name,
                            image.name);
}

static size_t name_of(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    const tar_source *self = as_tar(source);
    return (size_t)snprintf(buffer, size, "%s", image_at(self, index).name + self->root_length);
}

static bool locate(pf_origin file, pf_location *location)
{
    const tar_source *self = as_tar(file.source);
    tar_image image = file_at(file);
    bool fits = pf_store_locate(self->paths.root, NULL, image.shard_name, location);
    location->extent =
        (pf_file_extent){image.member->offset, image.member->size, image.shard->edition};
    return fits;
}

static void destroy(pinfeed_source *source)
{
    tar_source *self = (tar_source *)source;
    pf_store_close(self->paths.root);
    for (size_t i = 0; self->companions && i < self->set.names.count * self->request_count; i++)
        pf_shard_free(&self->companions[i]);
    free(self->companions);
    pf_shards_free(&self->set);
    pf_class_list_free(&self->classes);
    free(self->tree);
    free(self);
}

static const pf_source_ops ops = {
    .fill = pf_fill_labels,
    .label = label_of,
    .path = path_of,
    .name = name_of,
    .locate = locate,
    .destroy = destroy,
};

/* ---- What the members are ---- */

typedef struct census {
    int64_t images;
    int64_t labelled;
    int64_t first_unlabelled;
    int64_t highest; /* an image with the highest label */
    int32_t highest_label;
    bool has_label_files, has_other_labels, is_keyed;
    bool has_folders, has_folder_headers;
    pf_extensions extensions;
} census;

static census take_census(const pf_shards *set)
{
    census found = {.first_unlabelled = -1, .highest_label = PF_NO_LABEL};
    for (const pf_shard *shard = set->shards; shard < set->shards + set->names.count; shard++) {
        found.has_folder_headers |= shard->folders.count > 0;
        found.has_folders |= found.has_folder_headers;
        found.has_other_labels |= shard->has_other_labels;
        found.is_keyed |= shard->is_keyed;
        for (size_t i = 0; i < shard->images.count; i++, found.images++) {
            int32_t label = shard->members[i].label;
            found.has_folders = found.has_folders || strchr(pf_names_at(&shard->images, i), '/');
            found.extensions |= pf_extension_of(pf_names_at(&shard->images, i));
            found.has_label_files |= label != PF_NO_LABEL_FILE;
            found.labelled += label >= 0;
            if (label < 0 && found.first_unlabelled < 0)
                found.first_unlabelled = found.images;
            if (label > found.highest_label) {
                found.highest_label = label;
                found.highest = found.images;
            }
        }
    }
    return found;
}

static bool blame(const tar_source *self, int64_t index, pinfeed_error *err)
{
    char path[sizeof err->message];
    pinfeed_source_sample_path(&self->base, index, path, sizeof path);
    return pf_fail_in(err, "%s", path);
}

static bool take_labels(tar_source *self, const census *found, const char *list, pinfeed_error *err)
{
    if (found->labelled < found->images) {
        bool has_file = image_at(self, found->first_unlabelled).member->label == PF_NO_LABEL;
        pf_error_set(err, PINFEED_ERROR_DATA,
                     "this sample has no label (%s), though %lld of the %lld have one; label all "
                     "of them or none",
                     has_file ? "its label holds -1" : "its key has no .cls in its shard",
                     (long long)found->labelled, (long long)found->images);
        return blame(self, found->first_unlabelled, err);
    }
    if (list && (size_t)found->highest_label >= self->classes.names.count) {
        pf_error_set(err, PINFEED_ERROR_DATA,
                     "its label is %d, but the class list %s has only %zu names, numbered from 0",
                     found->highest_label, list, self->classes.names.count);
        return blame(self, found->highest, err);
    }
    self->base.class_count = found->highest_label + 1;
    return true;
}

static bool take_tree(tar_source *self, const char *path, const pinfeed_source_options *options,
                      bool has_classes, pinfeed_error *err)
{
    pf_tar_tree tree = {
        .set = &self->set,
        .path = path,
        .within = self->paths.within,
        .options = options,
        .warnings = &self->base.warnings,
        .classes = &self->classes.names,
        .has_classes = has_classes,
    };
    bool ok = pf_tar_tree_arrange(&tree, err);
    self->tree = tree.samples;
    self->root_length = tree.root_length;
    self->base.count = (int64_t)tree.count;
    self->base.resident_bytes += tree.count * sizeof *tree.samples;
    return ok;
}

/* The folders in a key only keep it apart from others, unless the user says otherwise. */
static bool are_folders_classes(const census *found, const pinfeed_source_options *options)
{
    if (options->label_member)
        return pf_option_is(options->label_member, PF_FOLDER_LABELS);
    bool names_image = options->image_member && !pf_option_is(options->image_member, PF_EACH_IMAGE);
    return pf_class_list_path(options) || !(found->is_keyed || names_image);
}

static bool has_several_folders(const tar_source *self)
{
    const char *first = image_at(self, 0).name;
    size_t length = (size_t)(pf_path_last_name(first) - first);
    for (int64_t i = 1; i < self->base.count; i++) {
        const char *name = image_at(self, i).name;
        if (strncmp(name, first, length) != 0 || strchr(name + length, '/'))
            return true;
    }
    return false;
}

static bool check_members(const tar_source *self, const census *found, const char *path,
                          const pinfeed_source_options *options, pinfeed_error *err)
{
    const char *label = options->label_member;
    pf_file_filter filter;
    if (found->images == 0)
        return pf_file_filter_read(options->extensions, &filter, err) &&
               pf_fail(err, PINFEED_ERROR_DATA,
                       "%s: no member is an image; their paths must end in one of %s, and have no "
                       "part that starts with a dot; --extensions names others",
                       path, pf_extensions_text_of(filter.listed).text);
    if (label && !found->has_label_files && !pf_option_is(label, PF_NO_MEMBER) &&
        !pf_option_is(label, PF_FOLDER_LABELS))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s: its samples have no member \"%s\"; set label_member to what follows "
                       "their key, as in cls, or to " PF_NO_MEMBER,
                       path, label);
    if (found->has_label_files && self->paths.within)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "%s: these are shards with labels, which are read whole; leave out the "
                       "colon and the folder, or set label_member to " PF_FOLDER_LABELS,
                       path);
    return true;
}

static bool take_samples(tar_source *self, const char *path, const pinfeed_source_options *options,
                         pinfeed_error *err)
{
    census found = take_census(&self->set);
    self->base.count = found.images;
    if (!check_members(self, &found, path, options, err))
        return false;

    if (found.extensions & pf_extensions_of(PF_OF_OTHER_IMAGES))
        self->base.corrections |= PF_CORRECTED_EXTENSIONS;
    bool has_classes = are_folders_classes(&found, options);
    bool loses_folders = !found.has_label_files && found.has_folders && !has_classes;
    if (found.has_other_labels || loses_folders)
        self->base.corrections |= PF_CORRECTED_TAR_LABELS;
    /* WebDataset's writer gives folders no headers, but `tar` does. */
    if (loses_folders && found.has_folder_headers && !options->label_member &&
        has_several_folders(self))
        pf_warn(&self->base.warnings,
                "%s: its samples have several members, as WebDataset's do, so it has no "
                "labels; if its folders are classes, set label_member to " PF_FOLDER_LABELS,
                path);

    bool is_tree =
        !found.has_label_files && (self->paths.within || (found.has_folders && has_classes));
    if (is_tree && !take_tree(self, path, options, has_classes, err))
        return false;
    if (found.labelled > 0 && !take_labels(self, &found, pf_class_list_path(options), err))
        return false;
    bool is_labelled = is_tree ? self->tree[0].label >= 0 : found.labelled > 0;
    return pf_images_describe(&self->base, is_labelled, &self->classes, err);
}

/* ---- Opening ---- */

/* Sizes count too, since shards often number their keys from 0 whatever is in them. */
static uint64_t identity_of(const tar_source *self)
{
    uint64_t digest = 0;
    for (int64_t i = 0; i < self->base.count; i++) {
        tar_image image = image_at(self, i);
        digest = pf_digest_text(digest, image.name + self->root_length);
        digest = pf_digest_number(digest, image.member->size);
        digest = pf_digest_number(digest, (uint64_t)label_of(&self->base, i));
    }
    return digest;
}

static size_t trim_shard(pf_shard *shard)
{
    return sizeof *shard + pf_names_trim(&shard->images) + pf_names_trim(&shard->folders) +
           shard->images.count * sizeof *shard->members;
}

static size_t trim(tar_source *self)
{
    size_t bytes = pf_names_trim(&self->set.names), count = self->set.names.count;
    for (size_t i = 0; i < count; i++)
        bytes += trim_shard(&self->set.shards[i]);
    for (size_t i = 0; i < count * self->request_count; i++)
        bytes += trim_shard(&self->companions[i]);
    return bytes;
}

static bool make_room(tar_source *self, const pf_requests *requests, pinfeed_error *err)
{
    self->request_count = (size_t)(requests->end - requests->all);
    self->companions =
        calloc(self->set.names.count * self->request_count + 1, sizeof *self->companions);
    return self->companions || pf_fail_memory(err);
}

static void add_companions(tar_source *self, pf_request *request, int number)
{
    request->files = (pf_companions){pf_source_retain(&self->base), PF_FIRST_COMPANION + number};
    for (int64_t index = self->base.count - 1; index >= 0; index--) {
        if (*file_at((pf_origin){&self->base, request->files.field, index}).name)
            continue;
        request->cells.absent_count++;
        request->cells.first_absent = index;
    }
}

static bool find_shards(tar_source *self, const char *path, const pinfeed_source_options *options,
                        pinfeed_error *err)
{
    if (!pf_tar_paths_find(&self->paths, path, &self->set.names, err))
        return false;
    return !self->paths.were_listed || pf_option_is(options->classes, PF_OWN_CLASSES) ||
           pf_tar_series_check(&self->set.names, self->paths.prefix, err) ||
           pf_fail_in(err, "%s", path);
}

static bool load(tar_source *self, const char *path, const pinfeed_source_options *options,
                 pf_requests *requests, pinfeed_error *err)
{
    pinfeed_source *source = &self->base;
    pf_shards known = {0};
    const char *list = pf_class_list_path(options);
    bool ok =
        find_shards(self, path, options, err) &&
        (!list || pf_classes_read(list, options->encoding, &self->classes.names, err)) &&
        pf_source_open_index(source, options->index_file, NULL, &known, err) &&
        make_room(self, requests, err) &&
        pf_shards_list(&self->set, self->companions, &self->paths, &known, requests, options, err);
    pf_shards_free(&known);
    if (!ok || !take_samples(self, path, options, err))
        return false;
    self->paths.within = NULL; /* it is the caller's */
    source->shards = &self->set;
    source->identity = identity_of(self);
    source->resident_bytes += sizeof *self + trim(self);
    for (pf_request *at = requests->all; at < requests->end; at++) {
        if (pf_request_is_member(at))
            add_companions(self, at, (int)(at - requests->all));
    }
    return pf_source_match_index(source, NULL, err);
}

bool pf_tar_probe(const char *path, const pinfeed_source_options *options, bool *found,
                  pinfeed_error *err)
{
    (void)options, (void)err;
    *found = pf_tar_is_at(path);
    return true;
}

pinfeed_source *pf_tar_open(const char *path, const pinfeed_source_options *options,
                            pinfeed_error *err)
{
    tar_source *self = calloc(1, sizeof *self);
    if (!self) {
        pf_error_set_memory(err);
        return NULL;
    }
    pf_source_init(&self->base, &ops);
    /* A key in a member is a field like any other. */
    const char *label = options->label_member;
    pinfeed_source_options ours = *options;
    pf_requests requests = {0};
    bool has_key = label && pf_key_in(label);
    bool ok = pf_requests_read(&requests, options, has_key ? label : NULL, err);
    if (has_key || (ok && !label && pf_requests_have_label(&requests)))
        ours.label_member = PF_NO_MEMBER;
    pinfeed_source *source =
        pf_field_leaf_finish(self, ok && load(self, path, &ours, &requests, err));
    source = pf_source_with_fields(source, &requests, path, options, err);
    pf_requests_free(&requests);
    return source;
}
