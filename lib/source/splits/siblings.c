#include "lib/source/splits/siblings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/annotations/annotated.h"
#include "lib/source/array/array.h"
#include "lib/source/folder/classes.h"
#include "lib/source/images.h"
#include "lib/source/manifest/manifest.h"
#include "lib/source/manifest/rows.h"
#include "lib/source/tar/paths.h"
#include "lib/source/tar/series.h"
#include "lib/source/tar/tar.h"
#include "lib/source/tar/tree.h"
#include "workers/base/url.h"
#include "workers/store/zip/zip.h"

/* The split may be named this far from the path's end, as in "val/images/labels.csv". */
enum { MOST_LEVELS = 3 };

typedef struct search {
    const pinfeed_source *source;
    const pinfeed_source_options *options;
    pf_sibling_fn *visit;
    void *user;
    pinfeed_error *err;
    pf_sibling_reader *read; /* NULL for the label's classes */
    bool has_found;

    /* The source's path is `parent`, `name` and `rest`. */
    char parent[PATH_MAX], name[PATH_MAX];
    const char *rest;
    const char *within; /* the part of `parent` that is inside the source's own tar, or NULL */
} search;

/* As UCI's "adult.test" is. */
static bool is_split_by_extension(const search *self)
{
    return pf_split_hint_in(pf_table_extension(self->name)).split;
}

/* ---- A sibling's classes ---- */

static bool add_all(pf_names *classes, const char *const *names, int64_t count, pinfeed_error *err)
{
    bool ok = true;
    for (int64_t i = 0; ok && names && i < count; i++)
        ok = pf_names_add(classes, names[i], err);
    return ok;
}

static bool read_tars(const search *self, const char *path, pf_names *classes, pinfeed_error *err)
{
    pinfeed_source_options options = {
        .size = sizeof options,
        .classes = PF_OWN_CLASSES,
        .allow_empty_classes = true,
        .memory = self->options->memory,
        .image_member = self->options->image_member,
        .label_member = self->options->label_member,
    };
    pinfeed_source *tars = pf_tar_open(path, &options, err);
    bool ok = tars && add_all(classes, tars->class_names, tars->class_count, err);
    pinfeed_source_close(tars);
    return ok;
}

/* Without looking for its images, which may have a root of their own. */
static bool read_manifest_with(const pinfeed_source_options *options, const char *path,
                               pf_names *classes, pinfeed_error *err)
{
    pf_manifest_rows rows = {0};
    bool ok = pf_manifest_rows_load(&rows, path, options, &(pf_warnings){0}, err);
    *classes = rows.labels.class_names;
    rows.labels.class_names = (pf_names){0};
    pf_manifest_rows_free(&rows);
    return ok || pf_fail_in(err, "%s", path);
}

/* What was stated of the source's form or rows need not hold for a file that was saved apart. */
static bool read_manifest(const search *self, const char *path, pf_names *classes,
                          pinfeed_error *err)
{
    const pinfeed_source_options *stated = self->options;
    bool ok = read_manifest_with(stated, path, classes, err);
    if ((ok && classes->count > 0) || !(stated->delimiter || stated->encoding || stated->where ||
                                        stated->skip_rows || stated->header))
        return ok;
    pinfeed_source_options bare = *stated;
    bare.delimiter = bare.encoding = bare.where = NULL;
    bare.skip_rows = bare.header = 0;
    pf_names_free(classes);
    if (read_manifest_with(&bare, path, classes, &(pinfeed_error){0}))
        return true;
    pf_names_free(classes);
    return ok;
}

static bool read_array(const search *self, const char *path, pf_names *classes, pinfeed_error *err)
{
    pinfeed_array *array =
        pf_array_read((pf_array_request){path, true, PF_ARRAY_LOAD_LIMIT, self->options}, err);
    bool ok =
        array && add_all(classes, (const char *const *)array->class_names, array->class_count, err);
    pinfeed_array_close(array);
    return ok;
}

static bool has_class(const pinfeed_source *source, const char *name)
{
    for (int64_t label = 0; source->class_names && label < source->class_count; label++) {
        if (strcmp(source->class_names[label], name) == 0)
            return true;
    }
    return false;
}

/* A lone folder may only wrap the classes, as in "train/train". */
static bool read_folder(const search *self, const char *path, pf_names *classes, pinfeed_error *err)
{
    if (!pf_classes_in_folder(path, classes, err))
        return false;
    if (classes->count != 1 || has_class(self->source, pf_names_at(classes, 0)))
        return true;
    char inner[4 * PATH_MAX];
    pf_names within = {0};
    snprintf(inner, sizeof inner, "%s/%s", path, pf_names_at(classes, 0));
    bool ok = pf_classes_in_folder(inner, &within, err);
    pf_names_free(within.count > 0 ? classes : &within);
    *classes = within.count > 0 ? within : *classes;
    return ok;
}

/* Without the columns that may follow a table's name. */
static bool is_array_missing(const char *path)
{
    char file[3 * PATH_MAX];
    const char *name = pf_path_last_name(path);
    snprintf(file, sizeof file, "%.*s", (int)(strchrnul(name, ':') - path), path);
    return pf_store_stat(NULL, file).type == PF_FILE_MISSING;
}

/* Adds none if there is no such dataset. Scripts and logs are named after training too. */
static bool read_classes(const search *self, const char *path, pf_names *classes,
                         pinfeed_error *err)
{
    if (self->within)
        return pf_tar_subfolders(self->source->shards, path + (self->within - self->parent),
                                 classes, err);
    pf_file_type type = pf_store_stat(NULL, path).type;
    bool is_absent = type == PF_FILE_MISSING && *self->rest == '/';
    if (self->options->boxes)
        return type == PF_FILE_MISSING || pf_annotated_classes(path, self->options, classes, err);
    if (!pf_source_has_files(self->source))
        return (is_absent && is_array_missing(path)) || read_array(self, path, classes, err);
    if (pf_tar_is_at(path))
        return is_absent || read_tars(self, path, classes, err);
    if (type == PF_FILE_FOLDER)
        return read_folder(self, path, classes, err);
    bool is_like_the_source =
        !self->source->listing && !self->source->shards &&
        (*self->rest || is_split_by_extension(self) ||
         strcmp(pf_table_extension(path), pf_table_extension(self->name)) == 0);
    return type != PF_FILE_REGULAR || !(is_like_the_source || pf_is_named_like_a_table(path)) ||
           read_manifest(self, path, classes, err);
}

/* ---- The siblings at one level ---- */

/* The word that names the split may come again further down, as in "seg_test/seg_test". */
static void path_through(const search *self, const char *entry, char *path, size_t size)
{
    pf_split_word ours = pf_split_hint_in(self->name), theirs = pf_split_hint_in(entry);
    pf_split_word again = pf_split_word_in(self->rest);
    if (again.split != ours.split)
        snprintf(path, size, "%s%s%s", self->parent, entry, self->rest);
    else
        snprintf(path, size, "%s%s%.*s%.*s%s", self->parent, entry, (int)again.start, self->rest,
                 (int)(theirs.end - theirs.start), entry + theirs.start, self->rest + again.end);
}

static bool try_path(search *self, const char *path, pf_kinship kinship)
{
    pf_names classes = {0};
    pinfeed_error why;
    bool ok = self->read ? self->read(self->user, path, &classes, &why)
                         : read_classes(self, path, &classes, &why);
    if (ok && classes.count > 0) {
        self->has_found = true;
        pf_sibling sibling = {path, kinship, pf_split_hint_in(self->name).split, &classes};
        ok = self->visit(self->user, &sibling, self->err);
    } else if (!ok && (kinship == PF_TWINS || why.status == PINFEED_ERROR_MEMORY)) {
        pf_error_set(self->err, why.status,
                     "its labels should follow the training split's, which cannot be read (%s); "
                     "mend that, or " PF_SET_OWN_CLASSES " or to a class list",
                     why.message);
    } else {
        ok = true;
    }
    pf_names_free(&classes);
    return ok;
}

static bool try_entry(search *self, const char *entry, pf_kinship kinship)
{
    char path[3 * PATH_MAX];
    path_through(self, entry, path, sizeof path);
    if (!try_path(self, path, kinship))
        return false;
    /* "val/labels.csv" may stand beside class folders in "train". */
    snprintf(path, sizeof path, "%s%s", self->parent, entry);
    return self->has_found || *self->rest != '/' || try_path(self, path, PF_COUSINS);
}

/* Where a server lists nothing, it is asked for the likely names, one at a time. */
static bool guess_entry(const search *self, pf_names *entries)
{
    static const char *const words[] = {"train",    "training", "Train",
                                        "Training", "trainval", "trn"};
    pf_split_word ours = pf_split_word_in(self->name);
    char entry[PATH_MAX + sizeof "training"], path[3 * PATH_MAX], refused[256] = "";
    for (size_t n = 0; ours.split && n < PF_COUNT(words); n++) {
        snprintf(entry, sizeof entry, "%.*s%s%s", (int)ours.start, self->name, words[n],
                 self->name + ours.end);
        path_through(self, entry, path, sizeof path);
        pf_stat found = pf_store_stat(NULL, path);
        if (found.type == PF_FILE_MISSING && pf_zip_file_end(path) > strlen(self->parent)) {
            path[pf_zip_file_end(path)] = '\0'; /* its classes may lie at its top */
            found = pf_store_stat(NULL, path);
        }
        if (!found.cause)
            return pf_names_add(entries, entry, self->err);
        if (found.type == PF_FILE_UNREACHABLE && !*refused)
            snprintf(refused, sizeof refused, "%.255s", path);
    }
    /* Further up, "test-bucket" is more likely no split at all. */
    bool is_a_split = !*self->rest || ours.end - ours.start == strcspn(self->name, ".");
    return !*refused || !is_a_split ||
           pf_fail(self->err, PINFEED_ERROR_DATA,
                   "its labels should follow the training split's, but the server does not tell "
                   "whether there is a %s; give both one class list, or " PF_SET_OWN_CLASSES,
                   refused);
}

/* A local folder that is not ours to list shows no sibling. Nor does a host or a bucket have any.
 */
static bool list_parent(const search *self, pf_names *entries)
{
    if (self->within)
        return pf_tar_subfolders(self->source->shards, self->within, entries, self->err);
    pf_file folder = {0};
    pinfeed_error why;
    if (!pf_file_open_folder(&folder, NULL, *self->parent ? self->parent : ".", &why)) {
        bool is_closed =
            pf_store_lacks(&why) || why.system_error == EACCES || why.system_error == EKEYREJECTED;
        if (!is_closed)
            return pf_fail(self->err, why.status, "%s: %s", self->parent, why.message);
        return !pf_is_url(self->parent) || *pf_url_split(self->parent).path != '/' ||
               guess_entry(self, entries);
    }
    pf_entry entry;
    pinfeed_status status;
    while ((status = pf_file_next_entry(&folder, &entry, self->err)) == PINFEED_OK) {
        char series[PATH_MAX];
        if (pf_name_is_hidden(entry.name) || pf_split_hint_in(entry.name).split != PF_TRAINING)
            continue;
        pf_tar_series_of(entry.name, series);
        if (!pf_names_add(entries, series, self->err))
            break;
    }
    pf_file_close(&folder);
    pf_names_sort(entries, 0);
    return status == PINFEED_END;
}

static bool search_level(search *self)
{
    char series[PATH_MAX];
    pf_tar_series_of(self->name, series);
    pf_names entries = {0};
    bool ok = list_parent(self, &entries);
    for (pf_kinship kinship = PF_TWINS; kinship != PF_UNRELATED && !self->has_found; kinship--) {
        for (size_t i = 0; ok && i < entries.count; i++) {
            const char *entry = pf_names_at(&entries, i);
            bool is_new = i == 0 || strcmp(entry, pf_names_at(&entries, i - 1)) != 0;
            if (is_new && pf_kinship_of(entry, series) == kinship)
                ok = try_entry(self, entry, kinship);
        }
    }
    pf_names_free(&entries);
    if (!ok || self->has_found || !is_split_by_extension(self))
        return ok;
    char data[PATH_MAX + sizeof ".data"];
    snprintf(data, sizeof data, "%.*s.data", (int)(pf_table_extension(self->name) - self->name),
             self->name);
    return try_entry(self, data, PF_COUSINS);
}

/* ---- The levels ---- */

/* Either side of it may have colons of its own. */
static const char *colon_before_member(const char *path)
{
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s", path);
    const char *member = strchr(path, ':') ? pf_array_cut_member(file, &(pf_stat){0}) : NULL;
    return member ? path + (member - file) - 1 : NULL;
}

static bool search_path(search *self, const char *path, pf_split_word (*word_in)(const char *),
                        bool *names_a_split)
{
    bool is_array = !pf_source_has_files(self->source) && !self->options->boxes;
    const char *colon = self->source->shards ? pf_tar_colon_in(path)
                        : is_array           ? colon_before_member(path)
                                             : NULL;
    const char *end = colon && !self->source->shards ? colon : path + strlen(path);
    for (int level = 0; level < MOST_LEVELS && !self->has_found; level++) {
        while (end > path && (end[-1] == '/' || end - 1 == colon))
            end--;
        const char *start = end;
        while (start > path && start[-1] != '/' && start - 1 != colon)
            start--;
        snprintf(self->parent, sizeof self->parent, "%.*s", (int)(start - path), path);
        snprintf(self->name, sizeof self->name, "%.*s", (int)(end - start), start);
        self->rest = end[strspn(end, "/")] ? end : "";
        self->within = colon && colon < start ? self->parent + (colon + 1 - path) : NULL;

        pf_split split = word_in(self->name).split;
        *names_a_split |= split != PF_NO_SPLIT;
        if (split == PF_TRAINING)
            break;
        if (split != PF_NO_SPLIT && !search_level(self))
            return false;
        end = start;
    }
    return true;
}

static bool search_names(search *self, const char *path)
{
    if (strlen(path) >= PATH_MAX)
        return true;
    bool names_a_split = false;
    bool ok = search_path(self, path, pf_split_word_in, &names_a_split);
    /* "." and links hide the name. */
    char real[PATH_MAX];
    if (ok && !names_a_split && realpath(path, real))
        ok = search_path(self, real, pf_split_word_in, &names_a_split);
    return ok && (names_a_split || search_path(self, path, pf_split_hint_in, &names_a_split));
}

bool pf_visit_siblings(const pinfeed_source *source, const char *path,
                       const pinfeed_source_options *options, pf_sibling_fn *visit, void *user,
                       pinfeed_error *err)
{
    return search_names(&(search){source, options, visit, user, err}, path);
}

bool pf_visit_siblings_by(const pinfeed_source *source, const char *path, pf_sibling_reader *read,
                          pf_sibling_fn *visit, void *user, pinfeed_error *err)
{
    const pinfeed_source_options none = {0};
    return search_names(&(search){source, &none, visit, user, err, read}, path);
}
