#include "lib/source/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/index/reader.h"
#include "lib/source/folder_classes.h"
#include "lib/source/folder_walk.h"
#include "lib/source/source.h"
#include "workers/base/digest.h"

typedef struct folder_source {
    pinfeed_source base;
    int root;
    pf_listing listing;
    pf_names classes;
    const char **class_names; /* point into `classes` */
    pf_index *index;          /* NULL without an index file */
    char prefix[];            /* the root as it was given, ending in a slash */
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

static int64_t label_of(const pinfeed_source *source, int64_t index)
{
    return pf_listing_folder_of(&as_folder(source)->listing, (size_t)index)->label;
}

static bool fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    (void)err;
    for (int64_t i = 0; source->label_field && i < run->count; i++)
        *(int64_t *)pf_run_target(run, LABEL, i) = label_of(source, run->indices[i]);
    return true;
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

static size_t path_of(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    return print_path(&as_folder(source)->listing, as_folder(source)->prefix, index, buffer, size);
}

static size_t name_of(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    return print_path(&as_folder(source)->listing, "", index, buffer, size);
}

static bool locate(const pinfeed_source *source, int64_t index, pf_location *location)
{
    const pf_listing *listing = &as_folder(source)->listing;
    return pf_location_set(location, as_folder(source)->root, folder_of(listing, index),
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
    if (self->root >= 0)
        close(self->root);
    pf_index_close(self->index);
    pf_listing_free(&self->listing);
    pf_names_free(&self->classes);
    free(self->class_names);
    free(self);
}

static const pf_source_ops plain_ops = {
    .fill = fill,
    .label = label_of,
    .path = path_of,
    .name = name_of,
    .locate = locate,
    .destroy = destroy,
};

static const pf_source_ops indexed_ops = {
    .fill = fill,
    .label = label_of,
    .path = path_of,
    .name = name_of,
    .locate = locate,
    .table_size = table_size,
    .read_table = read_table,
    .expect_table = expect_table,
    .destroy = destroy,
};

const pf_listing *pf_source_listing(const pinfeed_source *source)
{
    return source->ops->destroy == destroy ? &as_folder(source)->listing : NULL;
}

static bool check_options(const pinfeed_source_options *options, pinfeed_error *err)
{
    if (options->max_depth < PINFEED_OFF)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "max_depth is %d; it must be positive, or PINFEED_OFF", options->max_depth);
    return true;
}

static bool open_root(folder_source *self, const char *path, pinfeed_error *err)
{
    self->root = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->root >= 0)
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
    if (*walk->left_out)
        return pf_fail(err, PINFEED_ERROR_DATA, "%s: no images here; %s", path, walk->left_out);
    if (walk->listing->class_count == 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s: no images and no class folders here; give a folder of images, or one "
                       "that has a subfolder of them for each class",
                       path);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s: no images in any class folder; their names must end in one of %s", path,
                   PF_IMAGE_EXTENSIONS);
}

static bool list_files(folder_source *self, const char *path, const pinfeed_source_options *options,
                       pinfeed_error *err)
{
    const char *index = options->index_file;
    pf_warnings *warnings = &self->base.warnings;
    pf_listing known = {0};
    pf_walk walk = {
        .root = self->root,
        .prefix = self->prefix,
        .known = &known,
        .max_depth = options->max_depth ? PF_MAX(options->max_depth, 0) : PF_DEFAULT_MAX_DEPTH,
        .listing = &self->listing,
    };
    if (index)
        self->index = pf_index_open(index, &known, err);
    bool ok = (!index || self->index) && pf_walk_root(&walk, err) &&
              check_not_empty(&walk, path, err) &&
              (!index || pf_index_match(self->index, &known, &self->listing, warnings, err));
    pf_listing_free(&known);
    if (*walk.left_out)
        pf_warn(warnings, "%s: %s", path, walk.left_out);
    if (walk.ignored_images > 0)
        pf_warn(warnings, "%s: ignored %zu image%s beside the class folders, in no class", path,
                walk.ignored_images, walk.ignored_images == 1 ? "" : "s");
    return ok;
}

/* Counts the classes that have no images, and names the first. */
static bool find_empty_classes(const folder_source *self, size_t *count, const char **first,
                               pinfeed_error *err)
{
    const pf_listing *listing = &self->listing;
    bool *has_images = calloc(self->classes.count + 1, sizeof *has_images);
    if (!has_images)
        return pf_fail_memory(err);
    for (size_t i = 0; i < listing->paths.count; i++) {
        if (listing->folders[i].file_count > 0)
            has_images[listing->folders[i].label] = true;
    }
    *count = 0;
    for (size_t label = 0; label < self->classes.count; label++) {
        if (!has_images[label] && (*count)++ == 0)
            *first = pf_names_at(&self->classes, label);
    }
    free(has_images);
    return true;
}

static bool take_own_classes(folder_source *self, bool may_be_empty, pinfeed_error *err)
{
    size_t empty;
    const char *first = NULL;
    if (!pf_classes_of(&self->listing, &self->classes, err) ||
        !find_empty_classes(self, &empty, &first, err))
        return false;

    const char *training = pf_classes_training_split(&self->classes);
    bool refused = empty > 0 && !may_be_empty;
    if (training) {
        static const char format[] = "%s: its folders look like a dataset's splits, but would be "
                                     "taken for its classes; did you mean %s%s?";
        if (refused)
            return pf_fail(err, PINFEED_ERROR_DATA, format, self->prefix, self->prefix, training);
        pf_warn(&self->base.warnings, format, self->prefix, self->prefix, training);
    }
    if (!refused)
        return true;

    char others[64] = "";
    if (empty > 1)
        snprintf(others, sizeof others, ", one of %zu such classes", empty);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s%s: a class with no images (%s)%s; remove the folder, or set "
                   "allow_empty_classes to keep its number",
                   self->prefix, first, PF_IMAGE_EXTENSIONS, others);
}

static bool take_listed_classes(folder_source *self, const char *list, pinfeed_error *err)
{
    pf_listing *listing = &self->listing;
    if (!pf_classes_assign(&self->classes, listing, err))
        return false;
    for (size_t i = 0; i < listing->paths.count; i++) {
        const char *path = pf_names_at(&listing->paths, i);
        if (listing->folders[i].label < 0 && listing->folders[i].file_count > 0)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "%s%.*s: this class is not in the class list %s, which starts with "
                           "\"%s\"; add it there, or move the folder away",
                           self->prefix, (int)strcspn(path, "/"), path, list,
                           pf_names_at(&self->classes, 0));
    }

    /* It is what a list is for, but it is also how a heading or a misspelling shows. */
    size_t empty;
    const char *first = NULL;
    if (!find_empty_classes(self, &empty, &first, err))
        return false;
    if (empty > 0)
        pf_warn(&self->base.warnings,
                "%s: no images for %zu of the %zu classes in %s, such as \"%s\"; each keeps its "
                "label",
                self->prefix, empty, self->classes.count, list, first);
    return true;
}

static bool take_classes(folder_source *self, const pinfeed_source_options *options,
                         pinfeed_error *err)
{
    if (pf_listing_is_flat(&self->listing))
        return true;
    return options->classes ? take_listed_classes(self, options->classes, err)
                            : take_own_classes(self, options->allow_empty_classes, err);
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

static bool load(folder_source *self, const char *path, const pinfeed_source_options *options,
                 pinfeed_error *err)
{
    if (!open_root(self, path, err) ||
        (options->classes && !pf_classes_read(options->classes, &self->classes, err)) ||
        !list_files(self, path, options, err) || !take_classes(self, options, err))
        return false;
    size_t name_bytes = pf_listing_trim(&self->listing) + pf_names_trim(&self->classes);
    self->class_names = calloc(self->classes.count + 1, sizeof *self->class_names);
    if (!self->class_names)
        return pf_fail_memory(err);
    for (size_t i = 0; i < self->classes.count; i++)
        self->class_names[i] = pf_names_at(&self->classes, i);

    pinfeed_source *source = &self->base;
    source->count = (int64_t)self->listing.files.count;
    source->field_count = pf_listing_is_flat(&self->listing) ? 1 : PF_COUNT(fields);
    source->fields = fields;
    source->class_count = (int64_t)self->classes.count;
    source->class_names = self->class_names;
    source->label_field = pf_listing_is_flat(&self->listing) ? 0 : LABEL;
    source->identity = identity_of(&self->listing);
    source->resident_bytes = sizeof *self + strlen(self->prefix) + name_bytes +
                             self->classes.count * sizeof *self->class_names +
                             (self->index ? pf_index_resident_bytes(self->index) : 0);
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
    pf_source_init(&self->base, options->index_file ? &indexed_ops : &plain_ops);
    snprintf(self->prefix, length + sizeof "/", "%s%s", path, path[length - 1] == '/' ? "" : "/");
    if (!load(self, path, options, err)) {
        destroy(&self->base);
        return NULL;
    }
    return &self->base;
}
