#include "lib/source/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/index/reader.h"
#include "lib/sized.h"
#include "lib/source/folder_walk.h"
#include "lib/source/source.h"

typedef struct folder_source {
    pinfeed_source base;
    pf_listing listing;
    const char **class_names;
    pf_index *index; /* NULL without an index file */
    char prefix[];   /* the root as it was given, ending in a slash */
} folder_source;

enum { IMAGE, LABEL };

static const pf_field fields[] = {
    [IMAGE] = {.name = "image", .kind = PF_FIELD_FILES, .shape = {PINFEED_U8}},
    [LABEL] = {.name = "label", .kind = PF_FIELD_VALUES, .shape = {PINFEED_I64}},
};

static const folder_source *as_folder(const pinfeed_source *source)
{
    return (const folder_source *)source;
}

static bool fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    (void)err;
    const pf_listing *listing = &as_folder(source)->listing;
    for (int64_t i = 0; i < run->count; i++) {
        int64_t *label = pf_run_target(run, LABEL, i);
        *label = pf_listing_folder_of(listing, (size_t)run->indices[i])->label;
    }
    return true;
}

static size_t path_of(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    const pf_listing *listing = &as_folder(source)->listing;
    const pf_folder *folder = pf_listing_folder_of(listing, (size_t)index);
    return (size_t)snprintf(buffer, size, "%s%s/%s", as_folder(source)->prefix,
                            pf_listing_path(listing, folder),
                            pf_names_at(&listing->files, (size_t)index));
}

static size_t table_size(const pinfeed_source *source, int64_t index)
{
    return pf_index_table_size(as_folder(source)->index, (size_t)index);
}

static bool read_table(const pinfeed_source *source, int64_t index, uint8_t *table,
                       pinfeed_error *err)
{
    return pf_index_read_table(as_folder(source)->index, (size_t)index, table, err);
}

static void expect_table(const pinfeed_source *source, int64_t index)
{
    pf_index_expect_table(as_folder(source)->index, (size_t)index);
}

static void destroy(pinfeed_source *source)
{
    folder_source *self = (folder_source *)source;
    if (source->root >= 0)
        close(source->root);
    pf_index_close(self->index);
    pf_listing_free(&self->listing);
    free(self->class_names);
    free(self);
}

static const pf_source_ops plain_ops = {.fill = fill, .path = path_of, .destroy = destroy};

static const pf_source_ops indexed_ops = {
    .fill = fill,
    .path = path_of,
    .table_size = table_size,
    .read_table = read_table,
    .expect_table = expect_table,
    .destroy = destroy,
};

const pf_listing *pf_source_listing(const pinfeed_source *source)
{
    return source->ops->destroy == destroy ? &as_folder(source)->listing : NULL;
}

static bool check_options(const char *path, const pinfeed_source_options *options,
                          pinfeed_error *err)
{
    if (!path || !*path)
        return pf_fail(err, PINFEED_ERROR_USAGE, "no folder was named; give the dataset's path");
    const char *foreign = options->labels      ? "labels"
                          : options->targets   ? "targets"
                          : options->window    ? "window"
                          : options->horizon   ? "horizon"
                          : options->time_axis ? "time_axis"
                                               : NULL;
    if (foreign)
        return pf_fail(
            err, PINFEED_ERROR_USAGE,
            "%s: the option `%s` is for array files, not a folder of images; leave it out", path,
            foreign);
    return true;
}

static bool open_root(folder_source *self, const char *path, pinfeed_error *err)
{
    self->base.root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->base.root >= 0)
        return true;
    const char *problem = errno == ENOENT    ? "no such folder; check the path"
                          : errno == ENOTDIR ? "not a folder; give the one that holds the classes"
                          : errno == EACCES
                              ? "no permission to list this folder; make it readable (chmod +rx)"
                              : NULL;
    return problem ? pf_fail(err, PINFEED_ERROR_IO, "%s: %s", path, problem)
                   : pf_fail_errno(err, errno, "%s: cannot list this folder", path);
}

static bool check_not_empty(const pf_walk *walk, const char *path, pinfeed_error *err)
{
    if (walk->listing->files.count > 0)
        return true;
    if (walk->loose_images > 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s: its images are in no class folder; move them into one subfolder for "
                       "each class, or give the folder above if this is itself a class",
                       path);
    if (walk->listing->class_count == 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s: no images and no class folders here; give a folder that has one "
                       "subfolder of images for each class",
                       path);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s: no images in any class folder; their names must end in one of %s", path,
                   PF_IMAGE_EXTENSIONS);
}

static bool list_files(folder_source *self, const char *path, const char *index, pinfeed_error *err)
{
    pf_listing known = {0};
    pf_walk walk = {
        .root = self->base.root,
        .prefix = self->prefix,
        .known = &known,
        .warnings = &self->base.warnings,
        .listing = &self->listing,
    };
    if (index)
        self->index = pf_index_open(index, &known, err);
    bool ok = (!index || self->index) && pf_walk_root(&walk, err) &&
              check_not_empty(&walk, path, err) &&
              (!index || pf_index_match(self->index, &known, &self->listing, walk.warnings, err));
    pf_listing_free(&known);
    return ok;
}

static bool name_classes(folder_source *self, pinfeed_error *err)
{
    const pf_listing *listing = &self->listing;
    self->class_names = calloc((size_t)listing->class_count, sizeof *self->class_names);
    if (!self->class_names)
        return pf_fail_memory(err);
    /* Backwards, because a class's own folder is the first that has its label. */
    for (size_t i = listing->paths.count; i-- > 0;)
        self->class_names[listing->folders[i].label] = pf_names_at(&listing->paths, i);
    return true;
}

static bool check_classes(const folder_source *self, pinfeed_error *err)
{
    const pf_listing *listing = &self->listing;
    const char *first_empty = NULL;
    int64_t empty_count = 0;
    size_t folder = 0;
    for (int64_t label = 0; label < listing->class_count; label++) {
        size_t files = 0;
        for (; folder < listing->paths.count && listing->folders[folder].label == label; folder++)
            files += listing->folders[folder].file_count;
        if (files == 0 && empty_count++ == 0)
            first_empty = self->class_names[label];
    }
    if (empty_count == 0)
        return true;

    char others[64] = "";
    if (empty_count > 1)
        snprintf(others, sizeof others, ", one of %lld such classes", (long long)empty_count);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s%s: a class with no images (%s)%s; remove the folder, or set "
                   "allow_empty_classes to keep its number",
                   self->prefix, first_empty, PF_IMAGE_EXTENSIONS, others);
}

static bool load(folder_source *self, const char *path, const pinfeed_source_options *options,
                 pinfeed_error *err)
{
    if (!open_root(self, path, err) || !list_files(self, path, options->index_file, err))
        return false;
    size_t listing_bytes = pf_listing_trim(&self->listing);
    if (!name_classes(self, err) || !(options->allow_empty_classes || check_classes(self, err)))
        return false;

    pinfeed_source *source = &self->base;
    source->count = (int64_t)self->listing.files.count;
    source->field_count = PF_COUNT(fields);
    source->fields = fields;
    source->class_count = self->listing.class_count;
    source->class_names = self->class_names;
    source->root_length = strlen(self->prefix);
    source->resident_bytes = sizeof *self + source->root_length + listing_bytes +
                             (size_t)source->class_count * sizeof *self->class_names +
                             (self->index ? pf_index_resident_bytes(self->index) : 0);
    return true;
}

pinfeed_source *pinfeed_source_folder(const char *path, const pinfeed_source_options *options,
                                      pinfeed_error *err)
{
    pinfeed_source_options ours;
    if (!pf_sized_read(&ours, sizeof ours, options, "pinfeed_source_options", err) ||
        !check_options(path, &ours, err))
        return NULL;

    size_t length = strlen(path);
    folder_source *self = calloc(1, sizeof *self + length + sizeof "/");
    if (!self) {
        (void)pf_fail_memory(err);
        return NULL;
    }
    pf_source_init(&self->base, ours.index_file ? &indexed_ops : &plain_ops);
    snprintf(self->prefix, length + sizeof "/", "%s%s", path, path[length - 1] == '/' ? "" : "/");
    if (!load(self, path, &ours, err)) {
        destroy(&self->base);
        return NULL;
    }
    return &self->base;
}
