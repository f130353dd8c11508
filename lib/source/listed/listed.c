/* Image files that the caller lists, by their paths or in its memory, with their labels. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/config/sized.h"
#include "lib/source/images.h"
#include "workers/base/digest.h"
#include "workers/base/url.h"
#include "workers/store/memory.h"
#include "workers/store/remote/remote.h"
#include "workers/store/zip/zip.h"

enum { MOST_CLASSES = 1 << 24 };

typedef struct held_file {
    const void *data; /* NULL if the file is at its path */
    size_t size;
} held_file;

typedef struct listed_source {
    pinfeed_source base;
    pf_source_ops ops; /* `label` only if there are labels */
    pf_store *here;
    pf_names paths;
    held_file *held; /* or NULL */
    int64_t *labels;
    pf_class_list classes;
} listed_source;

static const listed_source *as_listed(const pinfeed_source *source)
{
    return (const listed_source *)source;
}

/* ---- The operations ---- */

static int64_t label_of(const pinfeed_source *source, int64_t index)
{
    return as_listed(source)->labels[index];
}

static size_t name_of(const pinfeed_source *source, int64_t index, char *buffer, size_t size)
{
    const char *path = pf_names_at(&as_listed(source)->paths, (size_t)index);
    return pf_print_stripped(path, buffer, size);
}

static size_t path_of(pf_origin file, char *buffer, size_t size)
{
    /* The names of files in memory need not differ. */
    const listed_source *self = as_listed(file.source);
    const char *name = pf_names_at(&self->paths, (size_t)file.index);
    if (!self->held || !self->held[file.index].data)
        return name_of(file.source, file.index, buffer, size);
    return (size_t)snprintf(buffer, size, "%s%s<image %" PRId64 ">", name, *name ? " " : "",
                            file.index);
}

static bool locate(pf_origin file, pf_location *location)
{
    const listed_source *self = as_listed(file.source);
    const held_file *held = self->held ? &self->held[file.index] : NULL;
    if (held && held->data) {
        pf_locate_in_memory(held->data, held->size, location);
        return true;
    }
    return pf_store_locate(self->here, NULL, pf_names_at(&self->paths, (size_t)file.index),
                           location);
}

static void destroy(pinfeed_source *source)
{
    listed_source *self = (listed_source *)source;
    pf_store_close(self->here);
    pf_names_free(&self->paths);
    free(self->held);
    free(self->labels);
    pf_class_list_free(&self->classes);
    free(self);
}

/* ---- Opening ---- */

static bool check_list(const pinfeed_image_list *list, pinfeed_error *err)
{
    if (!(list->paths || list->data) || list->count < 1)
        return pf_fail(err, PINFEED_ERROR_USAGE, "a list of images needs at least one path");
    if (!list->data != !list->sizes)
        return pf_fail(err, PINFEED_ERROR_USAGE, "`data` and `sizes` go together; set both");
    if (list->class_count < 0 || list->class_count > MOST_CLASSES)
        return pf_fail(err, PINFEED_ERROR_USAGE, "class_count: %" PRId64 " is not from 1 to %d",
                       list->class_count, MOST_CLASSES);
    if (list->class_names && !list->class_count)
        return pf_fail(err, PINFEED_ERROR_USAGE, "class_names: say in class_count how many");
    return list->labels || !list->class_count ||
           pf_fail(err, PINFEED_ERROR_USAGE, "there are classes, but no labels; give those too");
}

static bool copy_names(pf_names *copy, const char *member, const char *const *names, int64_t count,
                       pinfeed_error *err)
{
    for (int64_t i = 0; i < count; i++) {
        if (!names[i] || !*names[i])
            return pf_fail(err, PINFEED_ERROR_USAGE, "%s[%" PRId64 "] is empty", member, i);
        if (!pf_names_add(copy, names[i], err))
            return false;
    }
    return true;
}

static bool add_labels(listed_source *self, const pinfeed_image_list *list, pinfeed_error *err)
{
    pinfeed_source *source = &self->base;
    if (!(self->labels = calloc((size_t)list->count, sizeof *self->labels)))
        return pf_fail_memory(err);
    int64_t limit = list->class_count ? list->class_count : MOST_CLASSES;
    source->class_count = list->class_count;
    for (int64_t i = 0; i < list->count; i++) {
        int64_t label = self->labels[i] = list->labels[i];
        if (label < -1 || label >= limit) {
            char path[PATH_MAX];
            path_of((pf_origin){source, 0, i}, path, sizeof path);
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "%s has the label %" PRId64 "; classes run from 0 to %" PRId64
                           ", and -1 is none",
                           path, label, limit - 1);
        }
        source->class_count = PF_MAX(source->class_count, label + 1);
        source->identity = pf_digest_number(source->identity, (uint64_t)label);
    }
    source->resident_bytes += (size_t)list->count * sizeof *self->labels;
    self->ops.label = label_of;
    return !list->class_names || copy_names(&self->classes.names, "class_names", list->class_names,
                                            list->class_count, err);
}

static bool admit(pf_store *store, const char *path, pinfeed_error *err)
{
    return (pf_store_admit(store, path, err) && pf_zip_mount(store, path, err)) ||
           pf_fail_in(err, "%s", path);
}

static bool add_file(listed_source *self, const pinfeed_image_list *list, int64_t index,
                     pinfeed_error *err)
{
    const char *path = list->paths && list->paths[index] ? list->paths[index] : "";
    bool is_held = list->data && list->data[index];
    if (is_held ? list->sizes[index] < 0 : !*path)
        return pf_fail(err, PINFEED_ERROR_USAGE, "%s[%" PRId64 "] is %s",
                       is_held ? "sizes" : "paths", index, is_held ? "negative" : "empty");
    /* Without their folders, so that a run resumes wherever the files are mounted. */
    uint64_t *identity = &self->base.identity;
    char shown[PATH_MAX];
    bool is_url = pf_is_url(path) && pf_print_stripped(path, shown, sizeof shown);
    *identity = pf_digest_text(*identity, pf_path_last_name(is_url ? shown : path));
    self->base.remote |= is_url && !is_held;
    if (is_held) {
        self->held[index] = (held_file){list->data[index], (size_t)list->sizes[index]};
        *identity = pf_digest_number(*identity, (uint64_t)list->sizes[index]);
    }
    return (is_held || admit(self->here, path, err)) && pf_names_add(&self->paths, path, err);
}

static bool load(listed_source *self, const pinfeed_image_list *list, pinfeed_error *err)
{
    pinfeed_source *source = &self->base;
    size_t held = list->data ? (size_t)list->count : 0;
    if (held && !(self->held = calloc(held, sizeof *self->held)))
        return pf_fail_memory(err);
    if (!(self->here = pf_store_open("", err)))
        return false;
    for (int64_t i = 0; i < list->count; i++) {
        if (!add_file(self, list, i, err))
            return false;
    }
    source->count = list->count;
    source->resident_bytes = sizeof *self + pf_names_trim(&self->paths) + held * sizeof *self->held;
    return (!list->labels || add_labels(self, list, err)) &&
           pf_images_describe(source, list->labels != NULL, &self->classes, err);
}

pinfeed_source *pinfeed_source_images(const pinfeed_image_list *list, pinfeed_error *err)
{
    pinfeed_image_list ours;
    if (!pf_sized_read(&ours, sizeof ours, list, "pinfeed_image_list", err) ||
        !check_list(&ours, err))
        return NULL;
    listed_source *self = calloc(1, sizeof *self);
    if (!self) {
        pf_error_set_memory(err);
        return NULL;
    }
    self->ops = (pf_source_ops){
        .fill = pf_fill_labels,
        .path = path_of,
        .name = name_of,
        .locate = locate,
        .destroy = destroy,
    };
    pf_source_init(&self->base, &self->ops);
    /* Only a path into a zip is looked at now. */
    pf_opening remote;
    pf_zip_visit zips;
    pinfeed_source_options none = {0};
    pf_zip_visit_begin(&zips, 0);
    bool ok =
        pf_opening_begin(&remote, &(const char *){NULL}, &none, err) && load(self, &ours, err);
    self->base.resident_bytes += pf_zip_visit_end(&zips);
    if (pf_opening_end(&remote, ok, err))
        return &self->base;
    pinfeed_source_close(&self->base);
    return NULL;
}
