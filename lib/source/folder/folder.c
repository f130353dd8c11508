#include "lib/source/folder/folder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/array/array.h"
#include "lib/source/corrections.h"
#include "lib/source/folder/classes.h"
#include "lib/source/folder/walk.h"
#include "lib/source/images.h"
#include "lib/source/indexed.h"
#include "workers/base/digest.h"

typedef struct folder_source {
    pinfeed_source base;
    pf_store *root;
    pf_listing listing;
    pf_class_list classes;
    char prefix[]; /* the root as it was given, ending in a slash */
} folder_source;

static const folder_source *as_folder(const pinfeed_source *source)
{
    return (const folder_source *)source;
}

static int64_t label_of(const pinfeed_source *source, int64_t index)
{
    return pf_listing_folder_of(&as_folder(source)->listing, (size_t)index)->label;
}

/* NULL for the root itself. */
static const char *folder_of(const pf_listing *listing, int64_t index)
{
    if (pf_listing_is_flat(listing))
        return NULL;
    return pf_listing_path(listing, pf_listing_folder_of(listing, (size_t)index));
}

static size_t print_path(const pf_listing *listing, const char *prefix, int64_t index, char *buffer,
                         size_t size)
{
    const char *folder = folder_of(listing, index);
    return (size_t)snprintf(buffer, size, "%s%s%s%s", prefix, folder ? folder : "",
                            folder ? "/" : "", pf_names_at(&listing->files, (size_t)index));
}

static size_t path_of(pf_origin file, char *buffer, size_t size)
{
    const folder_source *self = as_folder(file.source);
    return print_path(&self->listing, self->prefix, file.index, buffer, size);
}

static size_t name_of(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    return print_path(&as_folder(source)->listing, "", index, buffer, size);
}

static bool locate(pf_origin file, pf_location *location)
{
    const folder_source *self = as_folder(file.source);
    return pf_store_locate(self->root, folder_of(&self->listing, file.index),
                           pf_names_at(&self->listing.files, (size_t)file.index), location);
}

static void destroy(pinfeed_source *source)
{
    folder_source *self = (folder_source *)source;
    pf_store_close(self->root);
    pf_listing_free(&self->listing);
    pf_class_list_free(&self->classes);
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

static bool check_options(const pinfeed_source_options *options, pinfeed_error *err)
{
    if (options->max_depth < PINFEED_OFF)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "max_depth is %d; it must be positive, or PINFEED_OFF", options->max_depth);
    return true;
}

static bool open_root(folder_source *self, const char *path, pinfeed_error *err)
{
    pinfeed_error why;
    self->root = pf_store_open(path, &why);
    if (self->root)
        return true;
    int cause = why.system_error;
    const char *problem = cause == ENOENT    ? "no such folder; check the path"
                          : cause == ENOTDIR ? "not a folder; give the one that holds the classes"
                          : cause == EACCES
                              ? "no permission to list this folder; make it readable (chmod +rx)"
                              : NULL;
    if (problem)
        return pf_fail(err, PINFEED_ERROR_IO, "%s: %s", path, problem);
    if (err)
        *err = why;
    return pf_fail_in(err, "%s", path);
}

static bool check_not_empty(const pf_walk *walk, const char *path, pinfeed_error *err)
{
    if (walk->listing->files.count > 0)
        return true;
    if (*walk->lost_class)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s: no images here, and %s is a link that leads nowhere", path,
                       walk->lost_class);
    if (*walk->left_out)
        return pf_fail(err, PINFEED_ERROR_DATA, "%s: no images here; %s", path, walk->left_out);
    if (walk->listing->class_count == 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s: no images and no class folders here; give a folder of images, or one "
                       "that has a subfolder of them for each class",
                       path);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s: no images in any class folder; their names must end in one of %s", path,
                   pf_extensions_text_of(walk->filter.listed).text);
}

/* Beside images, arrays are more likely their labels or features than samples. So by default they
 * are listed only if there is nothing else. */
static bool walk_images_or_arrays(pf_walk *walk, const pinfeed_source_options *options,
                                  pinfeed_error *err)
{
    pf_walk again = *walk;
    if (!pf_walk_root(walk, err))
        return false;
    again.filter.listed = pf_extensions_of(PF_OF_ARRAYS);
    if (options->extensions || walk->listing->files.count > 0 ||
        !(walk->seen & again.filter.listed))
        return true;
    pf_listing_free(walk->listing);
    *walk = again;
    return pf_walk_root(walk, err);
}

static void note_default_listing(pinfeed_source *source, const pf_walk *walk, const char *path,
                                 const pinfeed_source_options *options)
{
    if (walk->seen & walk->filter.listed & pf_extensions_of(PF_OF_OTHER_IMAGES))
        source->corrections |= PF_CORRECTED_EXTENSIONS;
    if ((walk->seen & ~walk->filter.listed) && !options->field_count && !options->masks)
        pf_warn(&source->warnings,
                "%s: its .npy files are not samples, since it has images too; --extensions says "
                "which files are",
                path);
}

static bool list_files(folder_source *self, const char *path, const pf_listing *known,
                       const pinfeed_source_options *options, pinfeed_error *err)
{
    pf_allowance allowance = {options->memory};
    pf_walk walk = {
        .root = self->root,
        .prefix = self->prefix,
        .known = known,
        .max_depth = options->max_depth ? PF_MAX(options->max_depth, 0) : PF_DEFAULT_MAX_DEPTH,
        .allowance = &allowance,
        .listing = &self->listing,
    };
    if (!pf_file_filter_read(options->extensions, &walk.filter, err) ||
        !walk_images_or_arrays(&walk, options, err) || !check_not_empty(&walk, path, err))
        return false;
    if (!options->extensions)
        note_default_listing(&self->base, &walk, path, options);
    if (*walk.left_out)
        pf_warn(&self->base.warnings, "%s: %s", path, walk.left_out);
    pf_labelling labelling = {&self->listing, &self->classes.names, self->prefix,
                              &self->base.warnings, walk.ignored_images};
    if (!pf_classes_settle(&labelling, options, err))
        return false;
    if (!*walk.lost_class || pf_listing_is_flat(&self->listing))
        return true;
    pinfeed_error loss;
    pf_error_set(&loss, PINFEED_ERROR_DATA,
                 "%s%s is a link that leads nowhere, and if it was a class, the later ones have "
                 "other labels now; mend or remove it",
                 self->prefix, walk.lost_class);
    return pf_accept_loss(&loss, options, &self->base.warnings, err);
}

static uint64_t identity_of(const pf_listing *listing)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < listing->paths.count; i++) {
        const pf_folder *folder = &listing->folders[i];
        if (folder->file_count == 0)
            continue;
        digest = pf_digest_text(digest, pf_names_at(&listing->paths, i));
        digest = pf_digest_number(digest, (uint64_t)folder->label);
        for (size_t j = 0; j < folder->file_count; j++)
            digest = pf_digest_text(digest, pf_names_at(&listing->files, folder->first_file + j));
    }
    return digest;
}

static bool describe(folder_source *self, pinfeed_error *err)
{
    pinfeed_source *source = &self->base;
    source->count = (int64_t)self->listing.files.count;
    source->listing = &self->listing;
    source->identity = identity_of(&self->listing);
    source->resident_bytes = sizeof *self + strlen(self->prefix) + pf_listing_trim(&self->listing);
    return pf_images_describe(source, !pf_listing_is_flat(&self->listing), &self->classes, err);
}

static bool load(folder_source *self, const char *path, const pinfeed_source_options *options,
                 pinfeed_error *err)
{
    pf_listing known = {0};
    const char *list = pf_class_list_path(options);
    bool ok = open_root(self, path, err) &&
              (!list || pf_classes_read(list, options->encoding, &self->classes.names, err)) &&
              pf_source_open_index(&self->base, options->index_file, &known, NULL, err) &&
              list_files(self, path, &known, options, err) && describe(self, err) &&
              pf_source_match_index(&self->base, &known, err);
    pf_listing_free(&known);
    return ok;
}

bool pf_folder_probe(const char *path, const pinfeed_source_options *options, bool *found,
                     pinfeed_error *err)
{
    (void)options, (void)err;
    *found = pf_store_stat(NULL, path).type == PF_FILE_FOLDER && !pf_array_is_at(path);
    return true;
}

pinfeed_source *pf_folder_open(const char *path, const pinfeed_source_options *options,
                               pinfeed_error *err)
{
    if (!check_options(options, err))
        return NULL;

    size_t length = strlen(path);
    folder_source *self = calloc(1, sizeof *self + length + sizeof "/");
    if (!self) {
        (void)pf_fail_memory(err);
        return NULL;
    }
    pf_source_init(&self->base, &ops);
    snprintf(self->prefix, length + sizeof "/", "%s%s", path, path[length - 1] == '/' ? "" : "/");
    if (!load(self, path, options, err)) {
        pinfeed_source_close(&self->base);
        return NULL;
    }
    return &self->base;
}
