#include "lib/source/folder/classes.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/source/folder/walk.h"
#include "lib/source/images.h"
#include "lib/source/splits/words.h"
#include "workers/base/dictionary.h"
#include "workers/base/size.h"
#include "workers/codec/extensions.h"
#include "workers/formats/table/text.h"
#include "workers/store/zip/zip.h"

#define LONGEST_LIST (256 * PF_MIB)

static bool add_classes_of(const pf_listing *listing, pf_names *classes, pinfeed_error *err)
{
    for (size_t i = 0; i < listing->paths.count; i++) {
        const char *path = pf_names_at(&listing->paths, i);
        if (pf_path_is_class(path) && !pf_names_add(classes, path, err))
            return false;
    }
    return true;
}

/* ---- Lists ---- */

typedef struct span {
    const char *start, *end;
} span;

/* With the no-break and zero-width spaces, and the byte order marks of files that were joined. */
static span trim(span text)
{
    static const char *const marks[] = {
        " ", "\t", "\f", "\xc2\xa0", "\xe2\x80\x8b", "\xef\xbb\xbf", NULL,
    };
    for (const char *const *mark = marks; *mark;) {
        size_t length = strlen(*mark);
        bool fits = (size_t)(text.end - text.start) >= length;
        if (fits && memcmp(text.end - length, *mark, length) == 0) {
            text.end -= length;
            mark = marks;
        } else if (fits && memcmp(text.start, *mark, length) == 0) {
            text.start += length;
            mark = marks;
        } else {
            mark++;
        }
    }
    return text;
}

/* Drops the space around a name, the slash that `ls` adds, and a spreadsheet's quotes. */
static bool add_line(span line, pf_names *classes, pinfeed_error *err)
{
    line = trim(line);
    line.end -= line.end > line.start && line.end[-1] == '/';
    bool quoted = line.end - line.start >= 2 && line.start[0] == '"' && line.end[-1] == '"';
    if (quoted)
        line = trim((span){line.start + 1, line.end - 1});
    if (line.end - line.start > NAME_MAX)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "\"%.40s...\" is too long for a folder's name; put one name on each line",
                       line.start);

    char name[NAME_MAX + 1];
    size_t length = 0;
    for (const char *at = line.start; at < line.end; at++) {
        name[length++] = *at;
        at += quoted && at[0] == '"' && at[1] == '"';
    }
    name[length] = '\0';
    return length == 0 || pf_names_add(classes, name, err);
}

static bool add_lines(pf_storage *file, const char *encoding, pf_names *classes, pinfeed_error *err)
{
    span text = {0};
    if (file->size <= LONGEST_LIST && !pf_text_load(file, encoding, &text.start, &text.end, err))
        return false;
    if (!text.start || memchr(text.start, '\0', (size_t)(text.end - text.start)))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "not a list of classes; save it as plain text, with a name on each line, or "
                       "set encoding to utf-16");
    for (span line = {text.start, text.start}; line.start < text.end; line.start = line.end) {
        while (line.end < text.end && *line.end != '\n' && *line.end != '\r')
            line.end++;
        if (!add_line(line, classes, err))
            return false;
        line.end += line.end < text.end;
    }
    return true;
}

/* Fills `labels`, which the caller frees. */
static bool number_classes(const pf_names *classes, pf_dictionary *labels, pinfeed_error *err)
{
    for (uint32_t i = 0, label; i < classes->count; i++) {
        const char *name = pf_names_at(classes, i);
        if (!pf_dictionary_add(labels, name, &label, err))
            return false;
        if (label != i)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "\"%s\" is listed twice; each class needs a name of its own", name);
    }
    return true;
}

static bool read_file(const char *path, const char *encoding, pf_names *classes, pinfeed_error *err)
{
    pf_storage file;
    pf_dictionary labels = {0};
    bool ok = pf_storage_open(&file, path, err) && add_lines(&file, encoding, classes, err) &&
              number_classes(classes, &labels, err);
    pf_dictionary_free(&labels);
    pf_storage_close(&file);
    return ok || pf_fail_in(err, "the class list %s", path);
}

/* By a walk, so that the classes are just those that a source on that folder has. */
bool pf_classes_in_folder(const char *path, pf_names *classes, pinfeed_error *err)
{
    char prefix[PATH_MAX + 1];
    snprintf(prefix, sizeof prefix, "%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/");
    pf_store *root = pf_store_open(path, err);
    if (!root)
        return pf_fail_in(err, "%s", path);
    pf_listing listing = {0};
    const pf_listing none = {0};
    pf_walk walk = {
        .root = root, .prefix = prefix, .known = &none, .classes_only = true, .listing = &listing};
    bool ok = pf_walk_root(&walk, err) && add_classes_of(&listing, classes, err);
    pf_listing_free(&listing);
    pf_store_close(root);
    return ok;
}

bool pf_classes_read(const char *path, const char *encoding, pf_names *classes, pinfeed_error *err)
{
    bool ok = *path && pf_store_stat(NULL, path).type == PF_FILE_FOLDER
                  ? pf_classes_in_folder(path, classes, err)
                  : read_file(path, encoding, classes, err);
    if (ok && classes->count == 0)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the class list %s is empty; give a file with a name on each line, or a "
                       "folder with a subfolder for each class",
                       path);
    return ok;
}

/* ---- Folders that are no classes ---- */

/* More folders than this are classes, even if some are trains and tests. */
enum { MOST_PARTS = 16 };

/* If the folders look like a dataset's splits, the one to open; otherwise NULL. */
static const char *find_training_split(const pf_labelling *self)
{
    const pf_names *classes = self->classes;
    const char *first[PF_TEST + 1] = {0};
    size_t splits = 0;
    for (size_t i = classes->count; i-- > 0;) {
        pf_split split = pf_split_word_in(pf_names_at(classes, i)).split;
        first[split] = pf_names_at(classes, i);
        splits += split != PF_NO_SPLIT;
    }
    const char *training = first[PF_TRAINING];
    const char *held_out = first[PF_VALIDATION] ? first[PF_VALIDATION] : first[PF_TEST];
    /* A single folder of images is a dummy class, whatever its name. */
    if (classes->count == 1)
        return self->listing->paths.count > 1 ? training : NULL;
    if (!training)
        return first[PF_TEST] && splits == classes->count ? first[PF_VALIDATION] : NULL;
    bool are_twins =
        held_out && classes->count <= MOST_PARTS && pf_kinship_of(training, held_out) == PF_TWINS;
    return are_twins || (held_out && 2 * splits >= classes->count) ? training : NULL;
}

/* `has_images` is by label. An empty class that is allowed labels nothing wrongly. */
static bool check_not_annotated(const pf_labelling *self, const bool *has_images, bool may_be_empty,
                                pinfeed_error *err)
{
    size_t count = self->classes->count;
    for (size_t pair = 0; count <= MOST_PARTS && pair < count * count; pair++) {
        const char *images = pf_names_at(self->classes, pair / count);
        const char *other = pf_names_at(self->classes, pair % count);
        bool are_masks = has_images[pair % count];
        if ((are_masks || !may_be_empty) && pf_are_images_and_annotations(images, other))
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "%s: \"%s\" and \"%s\" look like images and their annotations, but "
                           "would be taken for classes; open %s%s%s%s%s, or " PF_SET_OWN_CLASSES,
                           self->prefix, images, other, self->prefix, images,
                           are_masks ? " with masks set to " : "", are_masks ? self->prefix : "",
                           are_masks ? other : "");
    }
    return true;
}

static bool ends_in_name(const char *path, const char *name)
{
    size_t length = strlen(name), end = strlen(path);
    end -= end > 0 && path[end - 1] == '/';
    return end >= length && strncmp(path + end - length, name, length) == 0 &&
           (end == length || path[end - length - 1] == '/');
}

/* As "flowers/flowers", which Kaggle and "Extract all" leave. "." hides the name. */
static bool is_doubled(const pf_labelling *self)
{
    const char *only = pf_names_at(self->classes, 0);
    char real[PATH_MAX];
    return ends_in_name(self->prefix, only) ||
           (realpath(self->prefix, real) && ends_in_name(real, only));
}

/* A folder that only wraps the classes would be the class of every image. Outside a zip, a lone
 * folder of another name may well be the dummy class that ImageFolder asks for. Folders of images
 * with masks are seldom classes, so then only a zip's top counts, which seems to be unwrapped. */
static bool check_not_wrapped(const pf_labelling *self, bool has_masks, pinfeed_error *err)
{
    size_t zip_end = pf_zip_file_end(self->prefix);
    if (self->classes->count != 1 || self->listing->paths.count == 1)
        return true;
    if (has_masks ? zip_end == 0 || strcmp(self->prefix + zip_end, "/") != 0
                  : zip_end == 0 && !is_doubled(self))
        return true;
    const char *only = pf_names_at(self->classes, 0);
    return pf_fail(err, PINFEED_ERROR_DATA,
                   "%s: its only class would be \"%s\", so every label would be 0; open %s%s for "
                   "the classes in that, or " PF_SET_OWN_CLASSES,
                   self->prefix, only, self->prefix, only);
}

static bool check_are_classes(const pf_labelling *self, const bool *has_images,
                              const pinfeed_source_options *options, pinfeed_error *err)
{
    const char *training = find_training_split(self);
    if (training)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "%s: its folders look like a dataset's splits, but would be taken for its "
                       "classes; open one, such as %s%s, or " PF_SET_OWN_CLASSES,
                       self->prefix, self->prefix, training);
    return (options->masks ||
            check_not_annotated(self, has_images, options->allow_empty_classes, err)) &&
           check_not_wrapped(self, options->masks, err);
}

/* ---- Labelling a listing ---- */

/* The classes that have no images. */
typedef struct empty_classes {
    bool *has_images; /* by label; from malloc */
    size_t count;
    const char *first;
} empty_classes;

static bool find_empty_classes(const pf_labelling *self, empty_classes *empty, pinfeed_error *err)
{
    const pf_listing *listing = self->listing;
    empty->has_images = calloc(self->classes->count + 1, sizeof *empty->has_images);
    if (!empty->has_images)
        return pf_fail_memory(err);
    for (size_t i = 0; i < listing->paths.count; i++) {
        if (listing->folders[i].file_count > 0)
            empty->has_images[listing->folders[i].label] = true;
    }
    for (size_t label = 0; label < self->classes->count; label++) {
        if (!empty->has_images[label] && empty->count++ == 0)
            empty->first = pf_names_at(self->classes, label);
    }
    return true;
}

static bool take_own_classes(const pf_labelling *self, const pinfeed_source_options *options,
                             empty_classes *empty, pinfeed_error *err)
{
    if (!add_classes_of(self->listing, self->classes, err) ||
        !find_empty_classes(self, empty, err) ||
        (!options->classes && !check_are_classes(self, empty->has_images, options, err)))
        return false;
    if (empty->count == 0 || options->allow_empty_classes)
        return true;

    char others[64] = "";
    if (empty->count > 1)
        snprintf(others, sizeof others, ", one of %zu such classes", empty->count);
    pf_file_filter filter;
    return pf_file_filter_read(options->extensions, &filter, err) &&
           pf_fail(err, PINFEED_ERROR_DATA,
                   "%s%s: a class with no images (%s)%s; remove the folder, or set "
                   "allow_empty_classes to keep its number",
                   self->prefix, empty->first, pf_extensions_text_of(filter.listed).text, others);
}

/* Labels each folder by its class's place in the list, or with -1 if the class is not there. */
static bool assign_labels(const pf_labelling *self, pinfeed_error *err)
{
    pf_listing *listing = self->listing;
    pf_dictionary labels = {0};
    bool ok = number_classes(self->classes, &labels, err);
    uint32_t label = PF_NO_ENTRY;
    for (size_t i = 0; ok && i < listing->paths.count; i++) {
        const char *path = pf_names_at(&listing->paths, i);
        label = pf_path_is_class(path) ? pf_dictionary_find(&labels, path) : label;
        listing->folders[i].label = label == PF_NO_ENTRY ? -1 : (int64_t)label;
    }
    pf_dictionary_free(&labels);
    return ok;
}

static bool take_listed_classes(const pf_labelling *self, const pinfeed_source_options *options,
                                empty_classes *empty, pinfeed_error *err)
{
    const char *list = options->classes, *first = pf_names_at(self->classes, 0);
    const pf_listing *listing = self->listing;
    if (!assign_labels(self, err))
        return false;
    for (size_t i = 0; i < listing->paths.count; i++) {
        const char *path = pf_names_at(&listing->paths, i);
        if (listing->folders[i].label < 0 && listing->folders[i].file_count > 0)
            return pf_fail(err, PINFEED_ERROR_DATA,
                           "%s%.*s: this class is not in the class list %s, which starts with "
                           "\"%s\"; add it there, or move the folder away",
                           self->prefix, (int)strcspn(path, "/"), path, list, first);
    }

    if (!find_empty_classes(self, empty, err))
        return false;
    if (!empty->has_images[0] && !options->allow_empty_classes && pf_is_heading_of_classes(first))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the class list %s starts with \"%s\", which looks like a heading and would "
                       "shift every label; remove that line, or set allow_empty_classes",
                       list, first);
    /* It is what a list is for, but it is also how a misspelling shows. */
    if (empty->count > 0)
        pf_warn(self->warnings,
                "%s: no images for %zu of the %zu classes in %s, such as \"%s\"; each keeps its "
                "label",
                self->prefix, empty->count, self->classes->count, list, empty->first);
    return true;
}

bool pf_classes_settle(const pf_labelling *self, const pinfeed_source_options *options,
                       pinfeed_error *err)
{
    if (pf_listing_is_flat(self->listing))
        return true;
    empty_classes empty = {0};
    bool ok = pf_class_list_path(options) ? take_listed_classes(self, options, &empty, err)
                                          : take_own_classes(self, options, &empty, err);
    free(empty.has_images);
    if (!ok || self->loose_images == 0)
        return ok;
    pinfeed_error loss;
    pf_error_set(&loss, PINFEED_ERROR_DATA,
                 "%s: %zu image%s beside the class folders, in no class; move %s into one",
                 self->prefix, self->loose_images, self->loose_images == 1 ? " is" : "s are",
                 self->loose_images == 1 ? "it" : "them");
    return pf_accept_loss(&loss, options, self->warnings, err);
}
